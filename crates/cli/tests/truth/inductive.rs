//! Programs that return zero if a claim about a recursion, or about all the cells of an array, holds. Many have a
//! fault that only a deep call or a late cell shows, and which a careless induction would miss.

use crate::programs::{Condition, Expression, Function, Operator, Statement, binary};
use Expression::{Constant, Global, Variable};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Past what the first three rounds of unrolling reach.
pub const LONGEST: i32 = 400;

const PLUS: Operator = ("+", "add");
const MINUS: Operator = ("-", "sub");
const TIMES: Operator = ("*", "mul");
const AND: Operator = ("&", "and");
const LESS: Operator = ("<", "lt_s");
const EQUAL: Operator = ("==", "eq");
const DIFFERS: Operator = ("!=", "ne");

fn plus(variable: &'static str, constant: i32) -> Expression {
    binary(PLUS, Variable(variable), Constant(constant))
}

fn times(variable: &'static str, constant: i32) -> Expression {
    binary(TIMES, Variable(variable), Constant(constant))
}

fn cell(index: Expression) -> Expression {
    Expression::Element(Box::new(index))
}

fn only_if(test: Operator, sides: [Expression; 2], then: Statement) -> Statement {
    Statement::If(Condition(test, sides), [vec![then], Vec::new()])
}

fn fail_if(test: Operator, sides: [Expression; 2]) -> Statement {
    Statement::ReturnIf(Condition(test, sides), Constant(1))
}

/// Happens once, if `counter` gets so far, which it sometimes just does not.
fn late(rng: &mut SmallRng, counter: &'static str, fault: Statement) -> Option<Statement> {
    let anywhere = rng.random_range(262..LONGEST);
    let when = *[anywhere, anywhere, LONGEST - 2, LONGEST - 1, LONGEST].choose(rng).unwrap();
    rng.random_bool(0.5).then(|| only_if(EQUAL, [Variable(counter), Constant(when)], fault))
}

/// Two functions that call themselves or each other. Each level adds the same to the result, and to the global.
fn recursion(rng: &mut SmallRng) -> Vec<Function> {
    let (gain, counted, is_mutual) = (rng.random_range(-2..4), rng.random_range(0..3), rng.random_bool(0.5));
    let function = |number: usize| {
        let (passed_on, callee) = (rng.random_range(-1..3), if is_mutual { 1 - number } else { number });
        let fault = match rng.random_range(0..6) {
            0 => Statement::SetGlobal(binary(PLUS, Global, Constant(1))),
            1 => Statement::Assign("y", plus("y", 1)),
            2 => Statement::Assign("a", plus("a", 1)),
            3 => Statement::Store([Constant(0), Constant(1)]),
            4 => Statement::Assign("b", binary(("/", "div_s"), Constant(1), plus("y", -1))),
            _ => Statement::Assign("b", Variable("y")),
        };
        let mut body = vec![Statement::ReturnIf(Condition(LESS, [Variable("x"), Constant(1)]), Variable("y"))];
        body.extend((number == 0).then(|| late(rng, "x", fault)).flatten());
        let call = Expression::Call(callee, Box::new([plus("x", -1), plus("y", passed_on)]));
        let mut steps = [Statement::Assign("b", call), Statement::SetGlobal(binary(PLUS, Global, Constant(counted)))];
        steps.rotate_left(rng.random_range(0..2));
        body.extend(steps);
        Function { body, result: binary(PLUS, Variable("a"), plus("b", gain - passed_on)) }
    };
    let mut functions: Vec<Function> = (0..2).map(function).collect();
    let body = vec![
        Statement::Assign("a", Expression::Call(0, Box::new([Variable("x"), Variable("y")]))),
        fail_if(DIFFERS, [Variable("a"), binary(PLUS, Variable("y"), times("x", gain))]),
        fail_if(DIFFERS, [Global, binary(PLUS, times("x", counted), Constant(1))]),
    ];
    functions.push(Function { body, result: cell(Constant(0)) });
    functions
}

/// One loop fills the cells, another may change or scan them, and the last looks at each.
fn cells(rng: &mut SmallRng) -> Vec<Function> {
    let kind = rng.random_range(0..4);
    let item = || match kind {
        0 => Variable("y"),
        1 => times("i", 2),
        2 => binary(PLUS, Variable("i"), Variable("y")),
        _ => binary(AND, Variable("i"), Constant(7)),
    };
    let fault = match rng.random_range(0..4) {
        0 => Statement::Store([Variable("i"), Constant(1000)]),
        1 => Statement::Store([plus("i", -rng.random_range(1..260)), Constant(1000)]),
        2 => Statement::Store([plus("i", 1), Constant(1000)]),
        _ => Statement::Assign("a", Constant(-5)),
    };
    let (this, each) = (|| cell(Variable("i")), |body| Statement::Loop(Variable("x"), body));
    let (mut first, mut second) = (vec![Statement::Store([Variable("i"), item()])], Vec::new());
    let check = match rng.random_range(0..3) {
        0 => fail_if(DIFFERS, [this(), item()]),
        1 => {
            second.push(Statement::Store([Variable("i"), binary(MINUS, this(), Constant(3))]));
            fail_if(DIFFERS, [this(), binary(MINUS, item(), Constant(3))])
        }
        _ => {
            second.push(only_if(LESS, [Variable("a"), this()], Statement::Assign("a", this())));
            fail_if(LESS, [Variable("a"), this()])
        }
    };
    if second.is_empty() || rng.random_bool(0.3) { &mut first } else { &mut second }.extend(late(rng, "i", fault));
    let body = [first, second, vec![check]].into_iter().filter(|body| !body.is_empty()).map(each).collect();
    let idle = || Function { body: Vec::new(), result: Constant(0) };
    vec![idle(), idle(), Function { body, result: Constant(0) }]
}

pub fn random(seed: u64) -> Vec<Function> {
    let rng = &mut SmallRng::seed_from_u64(seed);
    if seed.is_multiple_of(2) { recursion(rng) } else { cells(rng) }
}
