//! The natives with which `everypath.Any` makes arguments, and reports how it made them.

use super::native::{Native, VOID, words};
use crate::machine::{Event, Part, Run, Trap, ill_typed, int};
use crate::program::class::Method;
use crate::program::code::Member;
use crate::program::types::{Kind, descriptor_of};
use crate::program::value::Value;
use everypath_exec::{Bound, Stop};
use everypath_term::Term;

/// A range of sizes that is no wider than this is explored to its end, if there is time.
const NEAR: u64 = 32;
/// The search goes so many times as far as a proof.
const FURTHER: u64 = 3;

pub fn find(name: &str) -> Option<Native> {
    Some(match name {
        "anyBoolean" | "anyByte" | "anyChar" | "anyShort" | "anyInt" | "anyLong" | "anyFloat" | "anyDouble" => {
            |run, method, _| Ok(run.primitive(method.result)?.0)
        }
        "anySequence" => |run, _, arguments| {
            let descriptor = descriptor_of(&run.mirrored(arguments[0])?.name);
            Ok(run.sequence(&descriptor, [number(arguments[1])?, number(arguments[2])?])?.0.term())
        },
        "choose" => choose,
        "isWithin" => |run, _, arguments| {
            let terms = &mut *run.cx.terms;
            let bounds = [terms.sle(arguments[1], arguments[0]), terms.sle(arguments[0], arguments[2])];
            Ok(terms.all(bounds))
        },
        "isProving" => |run, _, _| Ok(Term::bool(run.cx.is_symbolic())),
        "part" => part,
        "row" => |run, _, arguments| {
            if run.cx.is_tracing() {
                let elements = (0..).map_while(|index| {
                    let (kind, element) = run.element_at(arguments[0], index)?;
                    Some(run.value(kind, element))
                });
                let row = Event::Row(elements.collect());
                run.cx.observe(|_| row);
            }
            Ok(VOID)
        },
        _ => return None,
    })
}

fn number(term: Term) -> Result<u64, Trap> {
    term.as_small().ok_or_else(ill_typed)
}

fn choose(run: &mut Run<'_, '_>, _: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    let (least, most, few) = (number(arguments[0])?, number(arguments[1])?, number(arguments[2])?);
    let last = most.min(match run.cx.is_symbolic() {
        false => least + few * FURTHER,
        true if most <= least + NEAR => least + (few << run.cx.round()),
        true => least + few,
    });
    let beyond = match last == most {
        true => Stop::Pruned,
        false => Stop::Cut(Box::new(Bound::Stated(format!("at most {last} {}", words(run, arguments[3])?).into()))),
    };
    let chosen = run.cx.choose(&Vec::from_iter(least..=last), || beyond)?;
    if (least..=most).contains(&chosen) { Ok(int(chosen)) } else { Err(Stop::Pruned.into()) }
}

fn part(run: &mut Run<'_, '_>, _: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    if run.cx.is_symbolic() || run.cx.is_searching() {
        return Ok(VOID);
    }
    let (detail, count) = (run.value(Kind::Reference, arguments[1]), number(arguments[2])? as usize);
    let member = || {
        let Value::Objects(_, words) = &detail else { return None };
        let [class, name, descriptor] = &words[..] else { return None };
        Some(Member { class: class.text()?, name: name.text()?, descriptor: descriptor.text()? })
    };
    let part = match &words(run, arguments[0])?[..] {
        "array" => detail.text().map(|component| Part::Objects(component, count)),
        "made" => member().map(|member| Part::Made(member, count)),
        "changed" => member().map(|member| Part::Changed(member, count)),
        "argument" => detail.text().map(Part::Argument),
        _ => Some(Part::Plain(detail)),
    };
    let event = Event::Part(part.ok_or_else(ill_typed)?);
    run.cx.observe(|_| event);
    Ok(VOID)
}
