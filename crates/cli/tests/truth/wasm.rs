use crate::programs::{CELLS, Condition, Expression, FUNCTIONS, Function, Statement, random};
use crate::{BACKEND, Claim, Judge, Outcome, X, Y, compare};
use everypath_cargo::ModuleSuite;
use everypath_wasm::Module;

/// The array ends where the memory does. Its elements overlap, since they are two bytes apart.
const BASE: i32 = 65536 - 2 * CELLS - 2;

fn both([left, right]: &[Expression; 2]) -> String {
    expression(left) + &expression(right)
}

fn address(index: &Expression) -> String {
    format!("offset={BASE} (i32.shl {} (i32.const 1))", expression(index))
}

fn expression(it: &Expression) -> String {
    match it {
        Expression::Constant(value) => format!("(i32.const {value})"),
        Expression::Variable(name) => format!("(local.get ${name})"),
        Expression::Global => "(global.get 0)".into(),
        Expression::Element(index) => format!("(i32.load {})", address(index)),
        Expression::Binary((_, name), pair) => format!("(i32.{name} {})", both(pair)),
        Expression::Narrow(value) => format!("(i32.extend8_s {})", expression(value)),
        Expression::Call(function, pair) => format!("(call {function} {})", both(pair)),
    }
}

fn condition(Condition((_, name), pair): &Condition) -> String {
    format!("(i32.{name} {})", both(pair))
}

fn block(statements: &[Statement]) -> String {
    let statement = |statement: &Statement| match statement {
        Statement::Assign(name, value) => format!("(local.set ${name} {})", expression(value)),
        Statement::SetGlobal(value) => format!("(global.set 0 {})", expression(value)),
        Statement::Store([index, value]) => format!("(i32.store {} {})", address(index), expression(value)),
        Statement::If(test, [then, otherwise]) => {
            format!("(if {} (then {}) (else {}))", condition(test), block(then), block(otherwise))
        }
        Statement::Loop(count, body) => format!(
            "(local.set $n {}) (local.set $i (i32.const 0))
             (block (loop (br_if 1 (i32.ge_s (local.get $i) (local.get $n))) {}
               (local.set $i (i32.add (local.get $i) (i32.const 1))) (br 0)))",
            expression(count),
            block(body)
        ),
        Statement::ReturnIf(test, value) => format!("(if {} (then (return {})))", condition(test), expression(value)),
    };
    statements.iter().map(statement).collect()
}

fn module(seed: u64, export: &str, body: &str) -> Module {
    const HEAD: &str =
        "(param $x i32) (param $y i32) (result i32) (local $a i32) (local $b i32) (local $i i32) (local $n i32)";
    let function =
        |Function { body, result }: &Function| format!("(func {HEAD} {} {})\n", block(body), expression(result));
    let functions: String = random(seed).iter().map(function).collect();
    let text = format!(
        "(module (memory 1 1) (global (mut i32) (i32.const 1)) {functions} (func (export \"{export}\") {HEAD} {body}))"
    );
    Module::new("generated", text.as_bytes()).unwrap()
}

fn try_out(judge: &Judge, seed: u64) -> (bool, Outcome) {
    let call = format!("(call {} (local.get $x) (local.get $y))", FUNCTIONS - 1);
    let reset = format!(
        "(global.set 0 (i32.const 1)) (memory.fill (i32.const {BASE}) (i32.const 0) (i32.const {}))",
        65536 - BASE
    );
    let mut store = wasmi::Store::new(&wasmi::Engine::default(), ());
    let compiled = wasmi::Module::new(store.engine(), module(seed, "run", &(reset + &call)).bytes()).unwrap();
    let instance = wasmi::Instance::new(&mut store, &compiled, &[]).unwrap();
    let run = instance.get_typed_func::<(i32, i32), i32>(&store, "run").unwrap();
    let inputs = X.flat_map(|x| Y.map(move |y| (x, y)));
    let results: Option<Vec<i32>> = inputs.map(|input| run.call(&mut store, input).ok()).collect();
    // If an input traps, that alone must refute the law.
    let anything = Claim { low: i32::MIN, high: i32::MAX, absent: 123_456_789, is_true: false };
    let Claim { low, high, absent, is_true } = results.map_or(anything, |results| Claim::about(&results, seed));
    let leave_if = |name: &str, variable: &str, value: i32, result: i32| {
        format!("(if (i32.{name} (local.get ${variable}) (i32.const {value})) (then (return (i32.const {result}))))")
    };
    let guards = [("x", X), ("y", Y)]
        .map(|(name, range)| leave_if("lt_s", name, range.start, 1) + &leave_if("ge_s", name, range.end, 1));
    let checks = [("lt_s", low), ("gt_s", high), ("eq", absent)].map(|(name, value)| leave_if(name, "a", value, 0));
    let law =
        module(seed, "law_", &format!("{} (local.set $a {call}) {} (i32.const 1)", guards.concat(), checks.concat()));
    judge.write("a.wasm", law.bytes());
    let open = |options| Box::new(ModuleSuite::new(&law, &[], BACKEND.clone(), options).unwrap()) as _;
    (is_true, judge.decide(seed, &["a.wasm"], open))
}

#[test]
fn verdicts_agree_with_wasmi() {
    compare("WebAssembly", |judge, seeds| seeds.map(|seed| try_out(judge, seed)).collect());
}
