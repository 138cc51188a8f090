//! Random functions of two integers, with branches, loops, calls, a global and a small array.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

pub const FUNCTIONS: usize = 3;
/// The parameters, and then the locals, which start at zero.
const VARIABLES: [&str; 4] = ["x", "y", "a", "b"];
pub const CELLS: i32 = 8;

/// An operator in Java, and in WebAssembly.
pub type Operator = (&'static str, &'static str);

const LINEAR: [Operator; 3] = [("+", "add"), ("+", "add"), ("-", "sub")];
const BITWISE: [Operator; 6] =
    [("&", "and"), ("|", "or"), ("^", "xor"), ("<<", "shl"), (">>", "shr_s"), (">>>", "shr_u")];
const DIVISIONS: [Operator; 2] = [("/", "div_s"), ("%", "rem_s")];
const COMPARISONS: [Operator; 4] = [("<", "lt_s"), ("==", "eq"), ("!=", "ne"), (">=", "ge_s")];

pub enum Expression {
    Constant(i32),
    Variable(&'static str),
    Global,
    Element(Box<Expression>),
    Binary(Operator, Box<[Expression; 2]>),
    /// Through a signed byte.
    Narrow(Box<Expression>),
    Call(usize, Box<[Expression; 2]>),
}

pub struct Condition(pub Operator, pub [Expression; 2]);

pub enum Statement {
    Assign(&'static str, Expression),
    SetGlobal(Expression),
    Store([Expression; 2]),
    If(Condition, [Vec<Statement>; 2]),
    /// Counts `i` up to the value that the expression has at the start.
    Loop(Expression, Vec<Statement>),
    ReturnIf(Condition, Expression),
}

pub struct Function {
    pub body: Vec<Statement>,
    pub result: Expression,
}

pub fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
    Expression::Binary(operator, Box::new([left, right]))
}

struct Writer {
    rng: SmallRng,
    /// It calls only those before it.
    function: usize,
    is_in_loop: bool,
}

/// The last is the entry point.
pub fn random(seed: u64) -> Vec<Function> {
    let mut writer = Writer { rng: SmallRng::seed_from_u64(seed), function: 0, is_in_loop: false };
    let function = |function| {
        writer.function = function;
        let body = writer.block(1 + u32::from(function == FUNCTIONS - 1));
        let locals = binary(LINEAR[2], Expression::Variable("a"), Expression::Variable("b"));
        Function { body, result: binary(LINEAR[0], locals, writer.expression(2)) }
    };
    (0..FUNCTIONS).map(function).collect()
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn index(&mut self) -> Expression {
        // Now and then it lies outside the array.
        let mask = if self.rng.random_ratio(1, 12) { 2 * CELLS - 1 } else { CELLS - 1 };
        binary(BITWISE[0], self.expression(0), Expression::Constant(mask))
    }

    fn pair(&mut self, depth: u32) -> [Expression; 2] {
        [self.expression(depth), self.expression(depth)]
    }

    fn expression(&mut self, depth: u32) -> Expression {
        match self.rng.random_range(0..if depth == 0 { 8 } else { 20 }) {
            0 => Expression::Constant(self.pick(&[i32::MIN, i32::MAX, -1, 37, 1000, 1 << 27])),
            1 => Expression::Constant(self.rng.random_range(0..6)),
            2 => Expression::Global,
            3 | 4 if self.is_in_loop => Expression::Variable("i"),
            3..=7 => Expression::Variable(self.pick(&VARIABLES)),
            8..=11 => Expression::Binary(self.pick(&LINEAR), Box::new(self.pair(depth - 1))),
            12 | 13 => Expression::Binary(self.pick(&BITWISE), Box::new(self.pair(depth - 1))),
            14 => binary(("*", "mul"), self.expression(depth - 1), self.expression(0)),
            15 if self.rng.random_ratio(1, 4) => Expression::Binary(self.pick(&DIVISIONS), Box::new(self.pair(0))),
            15 => {
                binary(self.pick(&DIVISIONS), self.expression(depth - 1), Expression::Constant(self.pick(&[3, -7, 8])))
            }
            16 => Expression::Element(Box::new(self.index())),
            17..=19 if self.function > 0 => {
                Expression::Call(self.rng.random_range(0..self.function), Box::new(self.pair(depth - 1)))
            }
            _ => Expression::Narrow(Box::new(self.expression(depth - 1))),
        }
    }

    fn condition(&mut self) -> Condition {
        Condition(self.pick(&COMPARISONS), [self.expression(1), self.expression(0)])
    }

    fn block(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.rng.random_range(1..3)).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        match self.rng.random_range(0..if depth == 0 { 7 } else { 13 }) {
            0 | 1 => Statement::Assign(self.pick(&VARIABLES), self.expression(2)),
            2 | 3 => {
                let variable = self.pick(&VARIABLES[2..]);
                Statement::Assign(variable, binary(LINEAR[0], Expression::Variable(variable), self.expression(0)))
            }
            4 => Statement::SetGlobal(self.expression(1)),
            5 => Statement::Store([self.index(), self.expression(1)]),
            6 => Statement::ReturnIf(self.condition(), self.expression(1)),
            7..=9 if !self.is_in_loop => {
                let most = Expression::Constant(if self.function == FUNCTIONS - 1 { 63 } else { 3 });
                self.is_in_loop = true;
                let body = self.block(depth - 1);
                self.is_in_loop = false;
                Statement::Loop(binary(BITWISE[0], Expression::Variable("x"), most), body)
            }
            _ => Statement::If(self.condition(), [self.block(depth - 1), self.block(depth - 1)]),
        }
    }
}
