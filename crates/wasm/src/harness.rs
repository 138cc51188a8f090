//! The functions that our `kani` crate imports.

use crate::instruction::{HarnessOp, Host, Width};
use crate::instructions::memory::read_all;
use crate::machine::{Cell, Context, Event, operands};
use crate::{Kind, Signature};
use everypath_exec::Stop;
use everypath_term::{Sort, Term};

/// Skipping only helps paths to merge, so a count that is too large is left out.
const MOST_SKIPPED: u64 = 1 << 16;
const LONGEST_TEXT: u64 = 4096;

fn number(cx: Context<'_, '_>, term: Term) -> Result<u64, Stop> {
    Ok(cx.concrete(term, "an argument of the kani crate")?.to())
}

fn text(cx: Context<'_, '_>) -> Result<String, Stop> {
    cx.refuse_in_summary()?;
    let [start, length] = operands(cx);
    let (start, length) = (Term::small(32, number(cx, start)?), number(cx, length)?.min(LONGEST_TEXT));
    let memory = cx.get(Cell::Memory(0));
    let bytes = read_all(cx.terms, memory, start, length).into_iter().map(|byte| Ok(number(cx, byte)? as u8));
    Ok(String::from_utf8_lossy(&bytes.collect::<Result<Vec<u8>, Stop>>()?).into_owned())
}

impl HarnessOp {
    pub fn named(name: &str) -> Option<(Host, Signature)> {
        let (host, parameters) = match name.strip_prefix("everypath_")? {
            "any" => (Host::Harness(HarnessOp::Any(Width::Fixed)), 1),
            "any_usize" => (Host::Harness(HarnessOp::Any(Width::Usize)), 1),
            "any_isize" => (Host::Harness(HarnessOp::Any(Width::Isize)), 1),
            "skip" => (Host::Harness(HarnessOp::Skip), 1),
            "assume" => (Host::Assume, 1),
            "cover" => (Host::Harness(HarnessOp::Cover), 3),
            "refuse" => (Host::Harness(HarnessOp::Refuse), 2),
            _ => return None,
        };
        let results = Vec::from_iter(matches!(host, Host::Harness(HarnessOp::Any(_))).then_some(Kind::I64));
        Some((host, Signature { parameters: vec![Kind::I32; parameters], results }))
    }

    pub(crate) fn run(self, cx: Context<'_, '_>) -> Result<(), Stop> {
        match self {
            HarnessOp::Any(width) => {
                let bits = cx.pop();
                let bits = number(cx, bits)?.clamp(1, 64) as u16;
                let input = cx.input(Sort::Bits(bits))?;
                cx.observe(|cx| Event::Any(cx.terms.value(input).unwrap_or_default().to(), width));
                let input = cx.terms.resize(input, 64);
                cx.push(input);
            }
            HarnessOp::Skip => {
                let count = cx.pop();
                for _ in 0..Some(number(cx, count)?).filter(|&count| count <= MOST_SKIPPED).unwrap_or(0) {
                    cx.input(Sort::Bool)?;
                }
            }
            HarnessOp::Cover => {
                let (name, condition) = (text(cx)?, cx.pop());
                let holds = cx.terms.is_nonzero(condition);
                let is_hit = cx.decide(holds)?;
                cx.cover(&name, is_hit);
            }
            HarnessOp::Refuse => return Err(Stop::unsupported(format!("{} is not supported", text(cx)?))),
            HarnessOp::ExpectPanic => cx.set(Cell::ExpectsPanic, Term::TRUE),
        }
        Ok(())
    }
}
