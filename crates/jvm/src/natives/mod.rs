//! Methods written in Rust: those of `everypath.Vm`, on which the models in Java are built, and natives of the JDK.

mod any;
mod math;
mod memory;
mod native;
mod objects;
mod sequences;
mod strict;
mod transcendental;

pub use strict::lost_answers;
pub use transcendental::FUNCTIONS;

use crate::machine::{Cell, Event, Preference, Property, Run, Trap, Unmodelled, element_kind};
use crate::natives::native::{Native, VOID, words};
use crate::program::class::{Method, Origin};
use crate::program::pool::Unusable;
use crate::program::types::{Kind, class_name};
use crate::program::{ClassSource, Program};
use everypath_exec::Stop;
use everypath_term::{Sort, Term};
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

pub const VERIFIERS: [&str; 2] = ["org/sosy_lab/sv_benchmarks/Verifier", "tools/aqua/concolic/Verifier"];

/// Whether a call of this method returns an input.
pub fn is_nondet(class: &str, name: &str, descriptor: &str) -> bool {
    let is_input = |result: &str| Kind::of(result) != Kind::Reference || result == "Ljava/lang/String;";
    VERIFIERS.contains(&class) && name.starts_with("nondet") && descriptor.strip_prefix("()").is_some_and(is_input)
}

/// The implementations that methods have been bound to.
static BOUND: boxcar::Vec<Native> = boxcar::Vec::new();

/// A program whose native methods are those of this module.
pub fn load(source: &'static dyn ClassSource) -> Result<&'static Program, Unusable> {
    Program::new(source, |method| find(method).map(|native| BOUND.push(native)))
}

#[inline]
pub fn bound(number: usize) -> Native {
    BOUND[number]
}

fn find(method: &Method) -> Option<Native> {
    let (class, name) = (&method.class.name[..], &method.name[..]);
    match (class, name) {
        _ if is_nondet(class, name, &method.descriptor) => Some(|run, method, _| run.input(method.signature().1, None)),
        (_, "assume") if VERIFIERS.contains(&class) && method.descriptor == "(Z)V" => Some(assume),
        ("org/junit/jupiter/api/Assertions", "assertTimeout" | "assertTimeoutPreemptively") => {
            Some(|_, method, _| Err(Stop::unsupported(format!("{} is not supported", method.name)).into()))
        }
        _ if method.class.origin == Origin::Program => None,
        ("everypath/Vm", _) => [control, sequences::find, objects::find, any::find].iter().find_map(|find| find(name)),
        ("java/lang/Math" | "java/lang/StrictMath" | "java/lang/Float" | "java/lang/Double", _) => math::find(method),
        ("java/lang/Throwable", "fillInStackTrace") if method.parameters.len() == 2 => Some(|run, _, arguments| {
            let exception = run.object(arguments[0])?;
            run.cx.observe(|cx| Event::Exception(exception, cx.backtrace()));
            Ok(arguments[0])
        }),
        (_, "registerNatives" | "initIDs") | ("jdk/internal/misc/CDS", _) if method.attribute.is_none() => {
            Some(|_, method, _| Ok(Term::zero(method.result.width())))
        }
        ("jdk/internal/misc/Unsafe", _) => memory::find(name),
        _ => objects::find_in_library(class, name),
    }
}

fn assume(run: &mut Run<'_, '_>, _: &'static Method, arguments: &[Term]) -> Result<Term, Trap> {
    let condition = run.cx.terms.is_nonzero(arguments[0]);
    run.cx.assume(condition)?;
    Ok(VOID)
}

fn kept_forever(text: String) -> &'static str {
    static KEPT: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut kept = KEPT.lock().expect("nothing here panics");
    let text = kept.get(&text[..]).copied().unwrap_or_else(|| text.leak());
    kept.insert(text);
    text
}

/// What an unknown depends on: a topic, the characters of a sequence unless that is null, and a number.
fn key_of(run: &mut Run<'_, '_>, arguments: &[Term]) -> Result<Vec<Term>, Trap> {
    let mut key = vec![arguments[0], arguments[2]];
    if let Some(text) = run.nullable(arguments[1])? {
        key.extend([run.length(text), run.read(Cell::Elements(text))]);
    }
    Ok(key)
}

fn control(name: &str) -> Option<Native> {
    Some(match name {
        "assume" => assume,
        "halt" => |run, _, _| match run.jvm.property {
            Property::Test => Err(Stop::unsupported("the test ends the JVM").into()),
            _ => Err(Trap::Halt),
        },
        "unsupported" => |run, _, arguments| Err(Stop::unsupported(words(run, arguments[0])?).into()),
        "cut" => |run, _, arguments| Err(Stop::Cut(words(run, arguments[0])?.into()).into()),
        "note" => |run, _, arguments| {
            let note = kept_forever(words(run, arguments[0])?);
            run.cx.note(note);
            Ok(VOID)
        },
        "isConstant" => |run, method, arguments| {
            run.cx.refuse_in_summary()?;
            Ok(Term::bool(match method.parameters[0] {
                Kind::Reference => run.nullable(arguments[0])?.is_none_or(|text| run.constant_text(text).is_some()),
                _ => arguments[0].is_constant(),
            }))
        },
        "approximates" => |run, _, _| {
            if run.jvm.approximates {
                run.jvm.has_approximated.store(true, Ordering::Relaxed);
                run.cx.observe(|_| Event::Inexact);
                run.prefer(Preference::Exact, Term::FALSE);
            }
            Ok(Term::bool(run.jvm.approximates))
        },
        "fresh" => |run, _, _| Ok(run.cx.unknown(Sort::Bits(64))?),
        "unknownLong" => |run, _, arguments| {
            let key = key_of(run, arguments)?;
            run.unknown(Unmodelled::Long, &key, Sort::Bits(64))
        },
        "unknownString" | "freshString" | "freshBytes" => |run, method, arguments| {
            let class = run.jvm.program.class(class_name(method.signature().1))?;
            let (string, value) = (run.allocate_as(class, true)?, element_kind(class).packed_width());
            let key = if arguments.is_empty() { vec![string.term()] } else { key_of(run, arguments)? };
            let length = run.unknown(Unmodelled::Length, &key, Sort::Bits(31))?;
            let (length, text) = (
                run.cx.terms.resize(length, 32),
                run.unknown(Unmodelled::Elements, &key, Sort::Array { index: 32, value })?,
            );
            run.write(Cell::Length(string), length);
            run.write(Cell::Elements(string), text);
            Ok(string.term())
        },
        "inputBoolean" | "inputLong" | "inputString" => |run, method, _| run.input(method.signature().1, None),
        _ => return None,
    })
}
