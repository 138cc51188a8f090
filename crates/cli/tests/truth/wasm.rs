use crate::programs::{Condition, Expression, FUNCTIONS, Function, Statement};
use crate::{BACKEND, Claim, Family, INDUCTIVE, Judge, Outcome, PLAIN, Y, compare};
use everypath_cargo::ModuleSuite;
use everypath_wasm::Module;

impl Family {
    /// The array ends where the memory does.
    fn base(&self) -> i32 {
        65536 - self.stride * (self.cells - 1) - 4
    }

    fn both(&self, [left, right]: &[Expression; 2]) -> String {
        self.expression(left) + &self.expression(right)
    }

    fn address(&self, index: &Expression) -> String {
        format!("offset={} (i32.shl {} (i32.const {}))", self.base(), self.expression(index), self.stride.ilog2())
    }

    fn expression(&self, it: &Expression) -> String {
        match it {
            Expression::Constant(value) => format!("(i32.const {value})"),
            Expression::Variable(name) => format!("(local.get ${name})"),
            Expression::Global => "(global.get 0)".into(),
            Expression::Element(index) => format!("(i32.load {})", self.address(index)),
            Expression::Binary((_, name), pair) => format!("(i32.{name} {})", self.both(pair)),
            Expression::Narrow(value) => format!("(i32.extend8_s {})", self.expression(value)),
            Expression::Call(function, pair) => format!("(call {function} {})", self.both(pair)),
        }
    }

    fn condition(&self, Condition((_, name), pair): &Condition) -> String {
        format!("(i32.{name} {})", self.both(pair))
    }

    fn block(&self, statements: &[Statement]) -> String {
        let statement = |statement: &Statement| match statement {
            Statement::Assign(name, value) => format!("(local.set ${name} {})", self.expression(value)),
            Statement::SetGlobal(value) => format!("(global.set 0 {})", self.expression(value)),
            Statement::Store([index, value]) => {
                format!("(i32.store {} {})", self.address(index), self.expression(value))
            }
            Statement::If(test, [then, otherwise]) => {
                format!("(if {} (then {}) (else {}))", self.condition(test), self.block(then), self.block(otherwise))
            }
            Statement::Loop(count, body) => format!(
                "(local.set $n {}) (local.set $i (i32.const 0))
             (block (loop (br_if 1 (i32.ge_s (local.get $i) (local.get $n))) {}
               (local.set $i (i32.add (local.get $i) (i32.const 1))) (br 0)))",
                self.expression(count),
                self.block(body)
            ),
            Statement::ReturnIf(test, value) => {
                format!("(if {} (then (return {})))", self.condition(test), self.expression(value))
            }
        };
        statements.iter().map(statement).collect()
    }
}

fn module(family: &Family, seed: u64, export: &str, body: &str) -> Module {
    const HEAD: &str =
        "(param $x i32) (param $y i32) (result i32) (local $a i32) (local $b i32) (local $i i32) (local $n i32)";
    let function = |Function { body, result }: &Function| {
        format!("(func {HEAD} {} {})\n", family.block(body), family.expression(result))
    };
    let functions: String = (family.functions)(seed).iter().map(function).collect();
    let text = format!(
        "(module (memory 1 1) (global (mut i32) (i32.const 1)) {functions} (func (export \"{export}\") {HEAD} {body}))"
    );
    Module::new("generated", text.as_bytes()).unwrap()
}

fn try_out(judge: &Judge, seed: u64) -> (bool, Outcome) {
    let (family, base) = (judge.family, judge.family.base());
    let call = format!("(call {} (local.get $x) (local.get $y))", FUNCTIONS - 1);
    let reset = format!(
        "(global.set 0 (i32.const 1)) (memory.fill (i32.const {base}) (i32.const 0) (i32.const {}))",
        65536 - base
    );
    let mut store = wasmi::Store::new(&wasmi::Engine::default(), ());
    let compiled = wasmi::Module::new(store.engine(), module(family, seed, "run", &(reset + &call)).bytes()).unwrap();
    let instance = wasmi::Instance::new(&mut store, &compiled, &[]).unwrap();
    let run = instance.get_typed_func::<(i32, i32), i32>(&store, "run").unwrap();
    let inputs = family.x.clone().flat_map(|x| Y.map(move |y| (x, y)));
    let results: Option<Vec<i32>> = inputs.map(|input| run.call(&mut store, input).ok()).collect();
    // If an input traps, that alone must refute the law.
    let anything = Claim { low: i32::MIN, high: i32::MAX, absent: 123_456_789, is_true: false };
    let Claim { low, high, absent, is_true } = results.map_or(anything, |results| (family.claim)(&results, seed));
    let leave_if = |name: &str, variable: &str, value: i32, result: i32| {
        format!("(if (i32.{name} (local.get ${variable}) (i32.const {value})) (then (return (i32.const {result}))))")
    };
    let guards = [("x", family.x.clone()), ("y", Y)]
        .map(|(name, range)| leave_if("lt_s", name, range.start, 1) + &leave_if("ge_s", name, range.end, 1));
    let checks = [("lt_s", low), ("gt_s", high), ("eq", absent)].map(|(name, value)| leave_if(name, "a", value, 0));
    let law = module(
        family,
        seed,
        "law_",
        &format!("{} (local.set $a {call}) {} (i32.const 1)", guards.concat(), checks.concat()),
    );
    judge.write("a.wasm", law.bytes());
    let open = |options| Box::new(ModuleSuite::new(&law, &[], BACKEND.clone(), options).unwrap()) as _;
    (is_true, judge.decide(seed, &["a.wasm"], open))
}

#[test]
fn verdicts_agree_with_wasmi() {
    compare("WebAssembly", &PLAIN, |judge, seeds| seeds.map(|seed| try_out(judge, seed)).collect());
}

#[test]
fn recursions_and_arrays_agree_with_wasmi() {
    let try_all = |judge: &Judge, seeds: std::ops::Range<u64>| seeds.map(|seed| try_out(judge, seed)).collect();
    compare("WebAssembly with recursion and arrays", &INDUCTIVE, try_all);
}
