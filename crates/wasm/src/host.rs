//! The functions that a module may import: Owi's, AssemblyScript's, and the integers of laws.

use crate::instruction::{Host, Trap};
use crate::machine::{Cell, Context, Event, Fault, Purpose, Wasm, operands, shown, trap_if};
use crate::{Kind, Signature, Value};
use everypath_exec::Stop;
use everypath_term::{Sort, Term};

pub fn is_owi(module: &str) -> bool {
    matches!(module, "owi" | "symbolic")
}

fn given_symbol(cx: Context<'_, '_>, symbols: &[String], kind: Kind, bits: u16) -> Result<Term, Stop> {
    let taken = cx.get(Cell::SymbolsTaken).as_small().expect("a constant");
    cx.set(Cell::SymbolsTaken, Term::small(32, taken + 1));
    let value = Value::parse(kind, symbols.get(taken as usize).map_or("0", String::as_str)).ok_or(Stop::Pruned)?;
    Ok(cx.terms.number(bits, value.bits))
}

impl Host {
    pub fn named(module: &str, name: &str) -> Option<(Host, Signature)> {
        let (host, parameters) = match name {
            "abort" if module == "env" => (Host::Abort, 4),
            _ if !is_owi(module) => return None,
            "i32_symbol" => (Host::Symbol(Kind::I32, 32), 0),
            "i64_symbol" => (Host::Symbol(Kind::I64, 64), 0),
            "f32_symbol" => (Host::Symbol(Kind::F32, 32), 0),
            "f64_symbol" => (Host::Symbol(Kind::F64, 64), 0),
            "i8_symbol" | "char_symbol" => (Host::Symbol(Kind::I32, 8), 0),
            "bool_symbol" => (Host::Symbol(Kind::I32, 1), 0),
            "range_symbol" => (Host::SymbolInRange, 2),
            "assume" => (Host::Assume, 1),
            "assert" => (Host::Assert, 1),
            _ => return None,
        };
        let results = match host {
            Host::Symbol(kind, _) => vec![kind],
            Host::SymbolInRange => vec![Kind::I32],
            _ => Vec::new(),
        };
        Some((host, Signature { parameters: vec![Kind::I32; parameters], results }))
    }

    pub fn run(self, wasm: &Wasm, cx: Context<'_, '_>) -> Result<(), Fault> {
        match self {
            Host::Symbol(kind, bits) => {
                let symbol = match &wasm.purpose {
                    Purpose::Execute(_, symbols) => given_symbol(cx, symbols, kind, bits)?,
                    Purpose::Compare(_) => {
                        return Err(Stop::unsupported("the symbols of two modules are not paired").into());
                    }
                    Purpose::Verify => cx.input(Sort::Bits(bits))?,
                };
                let symbol = cx.terms.resize(symbol, kind.width());
                cx.observe(|cx| Event::Input(None, shown(cx.terms, kind, symbol)));
                cx.push(symbol);
            }
            Host::SymbolInRange => {
                let [low, limit] = operands(cx);
                Host::Symbol(Kind::I32, 32).run(wasm, cx)?;
                let symbol = cx.peek(0);
                let bounds = [cx.terms.sle(low, symbol), cx.terms.slt(symbol, limit)];
                let is_within = cx.terms.all(bounds);
                cx.assume(is_within)?;
            }
            Host::Assume => {
                let value = cx.pop();
                let holds = cx.terms.is_nonzero(value);
                match wasm.purpose {
                    Purpose::Compare(_) => cx.assume_and_note(holds, "no input breaks an `assume` of either module")?,
                    _ => cx.assume(holds)?,
                }
            }
            Host::Assert => {
                let value = cx.pop();
                let fails = cx.terms.is_zero(value);
                trap_if(cx, fails, Trap::Assertion)?;
            }
            Host::Abort => {
                let [_message, _file, line, column] = operands(cx);
                cx.observe(|cx| {
                    let [line, column] = [line, column].map(|number| shown(cx.terms, Kind::I32, number));
                    Event::Remark(format!("abort at line {line}, column {column}"))
                });
                return Err(Trap::Abort.into());
            }
            Host::Integer(op) => op.run(cx)?,
            Host::Harness(op) => op.run(cx)?,
            Host::ReadPanic => crate::runtime::read_panic(cx),
        }
        Ok(())
    }
}
