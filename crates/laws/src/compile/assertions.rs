//! Which calls of a running program are instances of which laws.

use crate::program::{Expr, Law, Op, Program, Relation, Type};

/// The runtime has room for no more.
const MOST_VARIABLES: usize = 512;

/// A call in a law whose arguments give all the law's variables. The expressions are over the callee's parameters.
pub struct Pattern {
    pub callee: Op,
    /// Whether a call matches.
    pub condition: Expr,
    pub variables: Vec<Expr>,
}

/// Solves `argument == value` for a variable that has no value yet, and returns whether it could.
fn invert(argument: &Expr, value: Expr, variables: &mut [Option<Expr>]) -> bool {
    let is_constant = |expr: &Expr| matches!(expr.op, Op::Int(_));
    let (plus, minus) = (Op::Add(Type::Int), Op::Subtract(Type::Int));
    let (inner, value) = match (&argument.op, &argument.args[..]) {
        (&Op::Variable(at), _) if variables[at].is_none() => return variables[at].replace(value).is_none(),
        (Op::NegateFloat, [inner]) => (inner, Op::NegateFloat.of([value])),
        (Op::Add(Type::Int), [inner, by] | [by, inner]) if is_constant(by) => (inner, minus.of([value, by.clone()])),
        (Op::Subtract(Type::Int), [inner, by]) if is_constant(by) => (inner, plus.of([value, by.clone()])),
        (Op::Subtract(Type::Int), [from, inner]) if is_constant(from) => (inner, minus.of([from.clone(), value])),
        _ => return false,
    };
    invert(inner, value, variables)
}

fn substituted(expr: &Expr, variables: &[Expr]) -> Expr {
    match expr.op {
        Op::Variable(at) => variables[at].clone(),
        _ => Expr { op: expr.op.clone(), args: expr.args.iter().map(|arg| substituted(arg, variables)).collect() },
    }
}

fn pattern(program: &Program, law: &Law, call: &Expr) -> Option<Pattern> {
    let parameters = match call.op {
        Op::Call(function) if program.functions[function].is_plain => program.functions[function].parameters.clone(),
        Op::Import(import) => program.wrapper(import).parameters,
        _ => return None,
    };
    let (mut variables, parameter) = (vec![None; law.variables.len()], |at| Op::Variable(at).of([]));
    let mut others: Vec<(usize, &Expr)> = call.args.iter().enumerate().collect();
    others.retain(|&(at, argument)| !invert(argument, parameter(at), &mut variables));
    let variables: Vec<Expr> = variables.into_iter().collect::<Option<_>>()?;
    // An argument that calls or may trap is not worked out, and matches anything.
    let is_simple = |part: &&Expr| !part.is_partial() && !matches!(part.op, Op::Call(_) | Op::Import(_));
    others.retain(|(_, argument)| argument.parts().iter().all(is_simple) && argument.is_without_let());
    let equal = |ty: Type, a: Expr, b: Expr| Op::Compare(Relation::Equal, ty).of([a, b]);
    let agree = others.iter().map(|&(at, it)| equal(parameters[at].1, parameter(at), substituted(it, &variables)));
    let in_range = law.variables.iter().zip(&variables).filter_map(|(variable, value)| {
        Some(equal(Type::Int, Op::Wrap(variable.kind?.width().into()).of([value.clone()]), value.clone()))
    });
    let both = |a, b| Op::If(Type::Bool).of([a, b, Op::Bool(false).of([])]);
    let condition = agree.chain(in_range).reduce(both).unwrap_or(Op::Bool(true).of([]));
    Some(Pattern { callee: call.op.clone(), condition, variables })
}

/// Of patterns that match the same calls, that on plain variables is kept, so that a report names the call's own values.
pub fn patterns(program: &Program, law: &Law) -> Vec<Pattern> {
    // Checking a law must not change what the program computes.
    let changes_state = program.parts_of(law).iter().any(
        |part| matches!(part.op, Op::Import(import) if !program.modules[program.imports[import].module].is_stateless()),
    );
    if changes_state || !law.free_functions.is_empty() || law.variables.len() > MOST_VARIABLES {
        return Vec::new();
    }
    let calls = [&law.premise, &law.claim].into_iter().flat_map(Expr::parts);
    let mut found: Vec<Pattern> = calls.filter_map(|call| pattern(program, law, call)).collect();
    found.sort_by_key(|it| it.variables.iter().chain([&it.condition]).map(|expr| expr.parts().len()).sum::<usize>());
    let mut kept = Vec::<Pattern>::new();
    for new in found {
        let covers = |old: &Pattern| old.condition == new.condition || old.condition.op == Op::Bool(true);
        if !kept.iter().any(|old| old.callee == new.callee && covers(old)) {
            kept.push(new);
        }
    }
    kept
}
