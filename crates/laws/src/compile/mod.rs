//! From a checked program to a WebAssembly module, by way of the text format.
//!
//! With assertions, each function is compiled twice. The program calls the copies that assert laws, and laws call the
//! plain ones, so that checking one instance never starts another check.

mod body;

use crate::program::{Expr, Law, Op, Program, Type};
use body::{Body, quoted, wasm_type};
use everypath_wasm::Kind;
use std::collections::BTreeSet;

/// A law's export returns this where its premise is false.
pub const DISCARDED: i32 = 2;
const MOST_ASSERTED_VARIABLES: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Exports the program and its functions.
    Run { asserts: bool },
    /// Exports one law.
    Test(usize),
    /// Exports one law, for the WebAssembly machine.
    Prove(usize),
}

/// A call in a law whose arguments give all the law's variables, and how to get them back from the arguments.
struct Pattern {
    function: usize,
    variables: Vec<Expr>,
}

fn invert(argument: &Expr, value: Expr, variables: &mut [Option<Expr>]) {
    match (&argument.op, &argument.args[..]) {
        (&Op::Variable(at), _) => _ = variables[at].get_or_insert(value),
        (Op::NegateFloat, [inner]) => invert(inner, Op::NegateFloat.of([value]), variables),
        (Op::Add(Type::Int), [inner, by @ Expr { op: Op::Int(_), .. }] | [by @ Expr { op: Op::Int(_), .. }, inner]) => {
            invert(inner, Op::Subtract(Type::Int).of([value, by.clone()]), variables);
        }
        (Op::Subtract(Type::Int), [inner, by @ Expr { op: Op::Int(_), .. }]) => {
            invert(inner, Op::Add(Type::Int).of([value, by.clone()]), variables);
        }
        (Op::Subtract(Type::Int), [from @ Expr { op: Op::Int(_), .. }, inner]) => {
            invert(inner, Op::Subtract(Type::Int).of([from.clone(), value]), variables);
        }
        _ => {}
    }
}

/// One for each function. A call on plain variables is preferred, so that a report names the call's own values.
fn patterns(program: &Program, law: &Law) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for call in [&law.premise, &law.claim].into_iter().flat_map(Expr::parts) {
        let Op::Call(function) = call.op else { continue };
        let mut variables = vec![None; law.variables.len()];
        call.args.iter().enumerate().for_each(|(at, arg)| invert(arg, Op::Variable(at).of([]), &mut variables));
        let variables: Option<Vec<Expr>> = variables.into_iter().collect();
        patterns.extend(
            variables.filter(|_| program.functions[function].is_plain).map(|variables| Pattern { function, variables }),
        );
    }
    patterns
        .sort_by_key(|pattern| (pattern.function, pattern.variables.iter().map(|v| v.parts().len()).sum::<usize>()));
    patterns.dedup_by_key(|pattern| pattern.function);
    let has_ranges = law.variables.iter().any(|variable| variable.kind.is_some());
    patterns.retain(|_| law.free_functions.is_empty() && !has_ranges && law.variables.len() <= MOST_ASSERTED_VARIABLES);
    patterns
}

fn signature(parameters: impl Iterator<Item = Type>, result: Type) -> String {
    format!("(param {}) (result {})", parameters.map(wasm_type).collect::<Vec<_>>().join(" "), wasm_type(result))
}

pub fn compile(program: &Program, target: Target) -> Vec<u8> {
    let asserts = target == Target::Run { asserts: true };
    let asserted: Vec<(usize, Pattern)> = (program.laws.iter().enumerate().filter(|_| asserts))
        .flat_map(|(number, law)| patterns(program, law).into_iter().map(move |pattern| (number, pattern)))
        .collect();
    let mut laws: BTreeSet<usize> = asserted.iter().map(|&(number, _)| number).collect();
    let mut body = Body::new(program, matches!(target, Target::Prove(_)));
    let mut entries = BTreeSet::new();
    if let Target::Test(law) | Target::Prove(law) = target {
        laws.insert(law);
        body.line(format!("(export \"law\" (func $law{law}))"));
    } else {
        body.prefix = if asserts { "asserting" } else { "f" };
        let plain = program.functions.iter().enumerate().filter(|(_, function)| function.is_plain);
        let calls: Vec<Expr> = plain.clone().map(|(number, _)| Op::Call(number).of([])).collect();
        entries = program.reached(calls.iter().chain(program.statements.iter().map(|(expr, _)| expr)));
        for (number, function) in plain {
            body.line(format!("(export {} (func ${}{number}))", quoted(&function.name), body.prefix));
        }
        main(&mut body);
    }
    for &number in entries.iter().filter(|_| asserts) {
        function(&mut body, number, asserted.iter().filter(|(_, pattern)| pattern.function == number));
    }
    body.prefix = "f";
    let mut plain =
        program.reached(laws.iter().flat_map(|&law| [&program.laws[law].premise, &program.laws[law].claim]));
    plain.extend(entries.into_iter().filter(|_| !asserts));
    plain.into_iter().for_each(|number| function(&mut body, number, std::iter::empty()));
    laws.into_iter().for_each(|number| law(&mut body, number));
    wat::parse_str(body.finish()).expect("the compiler writes well-formed text")
}

fn main(body: &mut Body<'_>) {
    let program = body.program;
    let Some(((last, ty), earlier)) = program.statements.split_last() else { return };
    body.line(format!("(func (export \"@main\") {}", signature(program.inputs.iter().map(|input| input.ty), *ty)));
    for (expr, _) in earlier {
        body.expression(expr);
        body.line("drop");
    }
    body.expression(last);
    body.line(")");
}

fn function<'p>(body: &mut Body<'_>, number: usize, asserted: impl Iterator<Item = &'p (usize, Pattern)>) {
    let program = body.program;
    let function = &program.functions[number];
    let signature = signature(function.parameters.iter().map(|&(_, ty)| ty), function.result);
    body.line(format!("(func ${}{number} (@name {}) {signature}", body.prefix, quoted(&function.name)));
    for (law, pattern) in asserted {
        let types = || program.laws[*law].variables.iter().map(|variable| wasm_type(variable.ty)).enumerate();
        for (at, ty) in types() {
            body.line(format!("i32.const {}", at * 8));
            body.expression(&pattern.variables[at]);
            body.line(format!("{ty}.store"));
        }
        body.line(format!("i32.const {} global.set $asserting", law + 1));
        types().for_each(|(at, ty)| body.line(format!("i32.const {} {ty}.load", at * 8)));
        body.line(format!("call $law{law} i32.eqz if i32.const 0 call $fail end i32.const 0 global.set $asserting"));
    }
    body.expression(&function.body);
    body.line(")");
}

fn law(body: &mut Body<'_>, number: usize) {
    let law = &body.program.laws[number];
    // The machine takes an `i32` as the integer that it is.
    let is_narrow = |kind: Option<Kind>| body.is_abstract && kind == Some(Kind::I32);
    let types = law.variables.iter().map(|variable| if is_narrow(variable.kind) { Type::Bool } else { variable.ty });
    let signature = signature(types, Type::Bool);
    body.narrow = law.variables.iter().map(|variable| is_narrow(variable.kind)).collect();
    body.line(format!("(func $law{number} (@name \"the law\") {signature}"));
    body.expression(&law.premise);
    body.line(if body.is_abstract {
        "call $assume".into()
    } else {
        format!("i32.eqz if i32.const {DISCARDED} return end")
    });
    body.expression(&law.claim);
    body.line(")");
    body.narrow.clear();
}
