//! From a checked program to a WebAssembly module, by way of the text format.
//!
//! With assertions, each function is compiled twice. The program calls the copies that assert laws, and laws call the
//! plain ones, so that checking one instance never starts another check.

mod assertions;
mod body;

use crate::program::{Expr, Function, Op, Program, Type};
use assertions::{Pattern, patterns};
use body::{Body, quoted, wasm_type};
use everypath_wasm::Kind;
use std::collections::BTreeSet;

/// A law's export returns this where its premise is false.
pub const DISCARDED: i32 = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    /// Exports the program and its functions.
    Run { asserts: bool },
    /// Exports one function.
    Function(usize),
    /// Exports one law.
    Test(usize),
    /// Exports one law, for the WebAssembly machine.
    Prove(usize),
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
    } else if let Target::Function(function) = target {
        entries = program.reached([&Op::Call(function).of([])]);
        body.line(format!("(export \"function\" (func $f{function}))"));
    } else {
        let imports =
            asserted.iter().filter_map(|(_, it)| if let Op::Import(at) = it.callee { Some(at) } else { None });
        body.asserted_imports = imports.collect();
        body.prefix = if asserts { "asserting" } else { "f" };
        let plain = program.functions.iter().enumerate().filter(|(_, function)| function.is_plain);
        let calls: Vec<Expr> = plain.clone().map(|(number, _)| Op::Call(number).of([])).collect();
        entries = program.reached(calls.iter().chain(program.statements.iter().map(|(expr, _)| expr)));
        for (number, function) in plain {
            body.line(format!("(export {} (func ${}{number}))", quoted(&function.name), body.prefix));
        }
        main(&mut body);
    }
    let of = |callee: Op| asserted.iter().filter(move |(_, pattern)| pattern.callee == callee);
    for &number in entries.iter().filter(|_| asserts) {
        function(&mut body, &format!("asserting{number}"), &program.functions[number], of(Op::Call(number)));
    }
    body.prefix = "f";
    for number in std::mem::take(&mut body.asserted_imports) {
        function(&mut body, &format!("asserting_import{number}"), &program.wrapper(number), of(Op::Import(number)));
    }
    let mut plain =
        program.reached(laws.iter().flat_map(|&law| [&program.laws[law].premise, &program.laws[law].claim]));
    plain.extend(entries.into_iter().filter(|_| !asserts));
    for number in plain {
        function(&mut body, &format!("f{number}"), &program.functions[number], std::iter::empty());
    }
    laws.into_iter().for_each(|number| law(&mut body, number));
    wat::parse_str(body.finish()).expect("the compiler writes well-formed text")
}

fn main(body: &mut Body<'_>) {
    let program = body.program;
    let Some(((last, ty), earlier)) = program.statements.split_last() else { return };
    body.line(format!("(func (export \"@main\") {}", signature(program.inputs.iter().map(|input| input.ty), *ty)));
    body.declare_locals(program.statements.iter().map(|(expr, _)| expr));
    for (expr, _) in earlier {
        body.expression(expr);
        body.line("drop");
    }
    body.expression(last);
    body.line(")");
}

fn function<'p>(
    body: &mut Body<'_>,
    label: &str,
    function: &Function,
    asserted: impl Iterator<Item = &'p (usize, Pattern)>,
) {
    let program = body.program;
    let signature = signature(function.parameters.iter().map(|&(_, ty)| ty), function.result);
    body.line(format!("(func ${label} (@name {}) {signature}", quoted(&function.name)));
    body.declare_locals([&function.body]);
    if function.is_bitwise_and {
        body.bitwise_and_of_words();
    }
    for (law, pattern) in asserted {
        let types = || program.laws[*law].variables.iter().map(|variable| wasm_type(variable.ty)).enumerate();
        body.expression(&pattern.condition);
        body.line("if");
        for (at, ty) in types() {
            body.line(format!("i32.const {}", at * 8));
            body.expression(&pattern.variables[at]);
            body.line(format!("{ty}.store"));
        }
        body.line(format!("i32.const {} global.set $asserting", law + 1));
        types().for_each(|(at, ty)| body.line(format!("i32.const {} {ty}.load", at * 8)));
        body.line(format!(
            "call $law{law} i32.eqz if i32.const 0 call $fail end i32.const 0 global.set $asserting end"
        ));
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
    body.declare_locals([&law.premise, &law.claim]);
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
