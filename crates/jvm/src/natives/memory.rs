//! `Unsafe`'s reads and writes. An offset is the id of a field, the index of a reference, or a count of bytes.

use super::native::{Native, VOID};
use crate::machine::{Run, Trap, element_kind, int};
use crate::program::address::Address;
use crate::program::class::{Class, Field, Method};
use crate::program::types::Kind;
use everypath_exec::Stop;
use everypath_term::{Op, Term};

enum Place {
    Field(&'static Field),
    /// The indices of the elements that hold the value, the least significant first.
    Elements(Vec<Term>),
}

pub fn find(name: &str) -> Option<Native> {
    let is_plain = |kind: &str| ["Byte", "Short", "Char", "Int", "Long", "Reference"].contains(&kind);
    match name.split_at_checked(3)? {
        ("get", kind) if is_plain(kind) => Some(get),
        ("put", kind) if is_plain(kind) => Some(put),
        _ => None,
    }
}

fn place(run: &mut Run<'_, '_>, method: &Method, kind: Kind, arguments: &[Term]) -> Result<(Address, Place), Trap> {
    let refusal = || Trap::from(Stop::unsupported("raw memory is not modelled"));
    if method.parameters[1] != Kind::Reference {
        return Err(refusal());
    }
    let object = run.nullable(arguments[1])?.ok_or_else(refusal)?;
    let class = run.class_of(object)?;
    if class.component.is_none() {
        let is_it = |field: &&Field| Some(field.id.into()) == arguments[2].as_small() && field.kind == kind;
        return Ok((object, Place::Field(class.lineage().flat_map(Class::fields).find(is_it).ok_or_else(refusal)?)));
    }
    let (offset, width) = (run.cx.terms.resize(arguments[2], 32), kind.packed_width());
    let indices = match element_kind(class) {
        Kind::Reference if kind == Kind::Reference => vec![offset],
        _ if kind == Kind::Reference => return Err(refusal()),
        Kind::Byte => (0..u64::from(width / 8)).map(|byte| run.cx.terms.add(offset, int(byte))).collect(),
        element if element.packed_width() == width => {
            let rest = run.cx.terms.binary(Op::Urem, offset, int((width / 8).into()));
            let is_aligned = run.cx.terms.eq(rest, int(0));
            run.cx.decide(is_aligned)?.then_some(()).ok_or_else(refusal)?;
            vec![run.cx.terms.binary(Op::Udiv, offset, int((width / 8).into()))]
        }
        _ => return Err(refusal()),
    };
    Ok((object, Place::Elements(indices)))
}

fn get(run: &mut Run<'_, '_>, method: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    match place(run, method, method.result, arguments)? {
        (object, Place::Field(field)) => run.get_field(object, field),
        (array, Place::Elements(indices)) => {
            let parts: Vec<Term> = indices.into_iter().rev().map(|index| run.element(array, index)).collect();
            let value = if let [only] = parts[..] { only } else { run.cx.terms.concat(&parts) };
            Ok(run.unpack(method.result, value))
        }
    }
}

fn put(run: &mut Run<'_, '_>, method: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    let (kind, value) = (*method.parameters.last().expect("it takes a value"), arguments[arguments.len() - 1]);
    match place(run, method, kind, arguments)? {
        (object, Place::Field(field)) => run.put_field(object, field, value)?,
        (array, Place::Elements(indices)) => {
            let width = kind.packed_width() / indices.len() as u16;
            for (part, index) in (0..).zip(indices) {
                let bits = run.cx.terms.extract(value, part * width, width);
                run.set_element(array, index, bits)?;
            }
        }
    }
    Ok(VOID)
}
