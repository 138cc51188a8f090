//! Finds what cannot be evaluated, before anything runs.

use super::{Quantity, bank_named, mentions};
use crate::program::{Program, WORDS};
use everypath_syntax::{Ambiguity, BUILT_INS, Binary, Expr, ExprKind, Mistake, Name, Parameter, Unary};
use num_bigint::BigInt;
use std::collections::BTreeSet;

const ONLY_INTEGERS: &str = "the laws of an IAM program are about integers";

fn literal(expr: &Expr) -> Option<BigInt> {
    match &expr.kind {
        ExprKind::Integer(value) => Some(value.clone()),
        ExprKind::Unary(Unary::Negate, inner) => literal(inner).map(|value| -value),
        _ => None,
    }
}

fn is_outside_memory(address: &Expr) -> bool {
    literal(address).is_some_and(|cell| !(BigInt::ZERO..WORDS.into()).contains(&cell))
}

fn check_built_in(program: &Program, name: &Name, operands: &[Expr], parameters: &[Parameter]) -> Result<(), Mistake> {
    let is_abs = name.text == "abs";
    if operands.is_empty() || (is_abs && operands.len() > 1) {
        let wanted = if is_abs { "one argument" } else { "numbers, or a range of cells such as `old[1..n]`" };
        return Err(Mistake::new(name.span, format!("`{}` takes {wanted}", name.text)));
    }
    operands.iter().try_for_each(|operand| match &operand.kind {
        ExprKind::Range(bank, first, last) if !is_abs => {
            if bank_named(&bank.text).is_none() || is_outside_memory(first) || is_outside_memory(last) {
                return Err(Mistake::new(
                    operand.span,
                    format!("expected a range of `mem` or `old`, from 0 to at most {}", WORDS - 1),
                ));
            }
            [first, last].into_iter().try_for_each(|end| check_expression(program, end, parameters))
        }
        _ => check_expression(program, operand, parameters),
    })
}

fn check_expression(program: &Program, expr: &Expr, parameters: &[Parameter]) -> Result<(), Mistake> {
    let arity = |name: &str| program.functions.definitions.get(name).map(|definition| definition.parameters.len());
    let is_variable = |name: &str| {
        parameters.iter().any(|parameter| parameter.name.text == name)
            || program.inputs.iter().any(|input| input.name == name)
    };
    let complaint = match &expr.kind {
        ExprKind::Let(name, value, body) => {
            let inner = [parameters, &[Parameter { name: name.clone(), kind: None }]].concat();
            return check_expression(program, value, parameters).and_then(|()| check_expression(program, body, &inner));
        }
        ExprKind::Call(name, operands) if arity(&name.text).is_none() && BUILT_INS.contains(&&name.text[..]) => {
            return check_built_in(program, name, operands, parameters);
        }
        ExprKind::Range(..) => "a range of cells stands only in `sum`, `min` or `max`".into(),
        ExprKind::Float(_) | ExprKind::List(_) | ExprKind::Index(..) => ONLY_INTEGERS.into(),
        ExprKind::Binary(Binary::Divide, ..) => {
            format!("`/` gives a Float, but {ONLY_INTEGERS}. Write `div` to divide them")
        }
        ExprKind::Cast(_, kind) if kind.text != "i64" && kind.text != "int" => {
            format!("{ONLY_INTEGERS}, so only `as i64` applies")
        }
        ExprKind::Variable(name) if !is_variable(name) && Quantity::named(name).is_none() && arity(name) != Some(0) => {
            format!("`{name}` is not known. Declare an input with `free {name}`")
        }
        ExprKind::Call(name, arguments) if arity(&name.text) != Some(arguments.len()) => match arity(&name.text) {
            Some(count) => format!("`{}` takes {count} arguments, not {}", name.text, arguments.len()),
            None => format!("there is no function `{}`", name.text),
        },
        ExprKind::Bracketed(name, items) if bank_named(&name.text).is_none() || items.len() != 1 => {
            "expected `mem[i]` or `old[i]`".into()
        }
        ExprKind::Bracketed(_, items) if is_outside_memory(&items[0]) => {
            format!("an address must be from 0 to {}", WORDS - 1)
        }
        other => {
            return other.children().into_iter().try_for_each(|child| check_expression(program, child, parameters));
        }
    };
    Err(Mistake::new(expr.span, complaint))
}

/// Also refuses a comment in it that would be a number there. `is_allowed` narrows what may be read.
fn check_with_comments(
    program: &Program,
    (expr, parameters): (&Expr, &[Parameter]),
    ambiguities: &[Ambiguity],
    is_allowed: impl Fn(&Expr) -> bool,
) -> Result<(), Mistake> {
    check_expression(program, expr, parameters)?;
    let is_number = |it: &&Ambiguity| {
        let bound = it.bound_names(expr).into_iter().map(|name| Parameter { name: name.clone(), kind: None });
        let parameters: Vec<Parameter> = parameters.iter().cloned().chain(bound).collect();
        check_expression(program, &it.whole, &parameters).is_ok() && is_allowed(&it.whole)
    };
    Ambiguity::within(ambiguities, expr).iter().find(is_number).map_or(Ok(()), |it| Err(it.refusal()))
}

pub fn check_output(program: &Program, output: &Expr, ambiguities: &[Ambiguity]) -> Result<(), Mistake> {
    check_with_comments(program, (output, &[]), ambiguities, |_| true)
}

fn reads_state(expr: &Expr, readers: &BTreeSet<&str>) -> bool {
    matches!(expr.kind, ExprKind::Bracketed(..) | ExprKind::Range(..))
        || matches!(&expr.kind, ExprKind::Variable(name) if Quantity::named(name).is_some() || readers.contains(&name[..]))
        || matches!(&expr.kind, ExprKind::Call(name, _) if readers.contains(&name.text[..]))
        || expr.kind.children().into_iter().any(|child| reads_state(child, readers))
}

fn check_initial_values(program: &Program, ambiguities: &[Ambiguity]) -> Result<(), Mistake> {
    let (definitions, mut readers) = (&program.functions.definitions, BTreeSet::new());
    while let Some((name, _)) = definitions
        .iter()
        .find(|(name, definition)| !readers.contains(&name[..]) && reads_state(&definition.body, &readers))
    {
        readers.insert(name);
    }
    for value in program.initial.values() {
        check_with_comments(program, (value, &[]), ambiguities, |comment| !reads_state(comment, &readers))?;
        if reads_state(value, &readers) {
            return Err(Mistake::new(value.span, "an initial value may depend only on named inputs"));
        } else if literal(value).is_some_and(|value| i64::try_from(&value).is_err() && u64::try_from(&value).is_err()) {
            return Err(Mistake::new(value.span, "this does not fit in a word of 64 bits"));
        }
    }
    Ok(())
}

/// Also works out which functions may recurse.
pub fn check(program: &mut Program, ambiguities: &[Ambiguity]) -> Result<(), Mistake> {
    let definitions = &program.functions.definitions;
    let declared = definitions
        .values()
        .flat_map(|definition| &definition.parameters)
        .chain(program.laws.iter().flat_map(|law| &law.variables));
    if let Some(kind) = declared.filter_map(|parameter| parameter.kind.as_ref()).find(|kind| kind.text != "int") {
        return Err(Mistake::new(kind.span, ONLY_INTEGERS));
    }
    for definition in definitions.values() {
        check_with_comments(program, (&definition.body, &definition.parameters), ambiguities, |_| true)?;
    }
    for claim in program.laws.iter().map(|law| &law.claim).chain(program.invariants.iter().map(|(_, claim)| claim)) {
        check_output(program, claim, ambiguities)?;
    }
    check_initial_values(program, ambiguities)?;
    let mut open: BTreeSet<String> = definitions.keys().cloned().collect();
    while let Some(name) =
        open.iter().find(|name| !mentions(&definitions[*name].body, &|other| open.contains(other))).cloned()
    {
        open.remove(&name);
    }
    program.functions.recursive = open;
    Ok(())
}
