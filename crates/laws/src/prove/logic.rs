//! The meaning of expressions, as terms.
//!
//! An expression has a value, and a condition under which it returns without a trap. Calls of recursive functions stay
//! as applications, which `unfold` explains one at a time; all other calls are written out.
//!
//! A float is its bits. No expression can tell two NaNs apart, so it does not matter which of them an operator gives.

use super::symbols::{FLOAT_WIDTH, Symbol, axioms};
use crate::alarm::Alarm;
use crate::decide::Report;
use crate::program::{Expr, Op, POWER, Program, Relation, Type};
use crate::value::to_float;
use everypath_prove::by_solver;
use everypath_solver::{Answer, Backend, Solver};
use everypath_term::{FloatOp, IntOp, Item, Model, ResourceExhausted, Role, Sort, Substitution, Term, Terms};
use num_traits::ToPrimitive;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A power with a larger exponent is an application.
const MOST_FACTORS: u32 = 64;
const MOST_SHIFT: u32 = 1024;
/// A few lines can make exponentially many calls.
const MOST_INLINED: usize = 1 << 17;
/// Formulas get one part in so many of a job's memory. No solver could use more, and tests need the rest.
const PARTS_OF_MEMORY: isize = 4;

/// A recursive function, and its arguments.
pub type Application = (usize, Vec<Term>);

#[derive(Clone, Default)]
pub struct Recursion {
    pub is_recursive: bool,
    /// False only if every call is known to return.
    pub may_fail: bool,
    /// Outside this, a call counts as not returning.
    pub domain: Option<Expr>,
    /// Falls, in lexicographic order, at every recursive call. `None` until that is proved.
    pub measure: Option<Vec<Expr>>,
}

pub struct Logic<'p> {
    pub program: &'p Program,
    pub recursion: Vec<Recursion>,
    pub terms: Terms,
    pub solver: Solver,
    inlined: FxHashMap<(usize, Vec<Term>), (Term, Term)>,
    /// While this is set, each application is recorded with the condition under which it is reached.
    pub calls: Option<Vec<(Application, Term)>>,
    /// An induction along `&` needs its inner call with the operands in the same order.
    pub is_unfolding_and: bool,
}

fn item(list: Type) -> Item {
    if list.element() == Type::Float { Item::Bits(FLOAT_WIDTH) } else { Item::Int }
}

fn sort(ty: Type) -> Sort {
    match ty {
        Type::Bool => Sort::Bool,
        Type::Int | Type::Unknown => Sort::Int,
        Type::Float => Sort::Bits(FLOAT_WIDTH),
        Type::Ints | Type::Floats | Type::Empty => Sort::List(item(ty)),
    }
}

impl<'p> Logic<'p> {
    pub fn new(program: &'p Program, backend: &Arc<Backend>, deadline: Instant) -> Logic<'p> {
        let mut terms = Terms::new(&[]);
        Alarm { at: terms.alarm, interrupt: terms.interrupt } = Alarm::after(deadline, backend);
        terms.limit_memory(PARTS_OF_MEMORY);
        Logic {
            program,
            recursion: vec![Recursion::default(); program.functions.len()],
            terms,
            solver: Solver::new(backend.clone()),
            inlined: FxHashMap::default(),
            calls: None,
            is_unfolding_and: false,
        }
    }

    /// Whether all `facts` can hold at once.
    pub fn check(&mut self, facts: &[Term], timeout: Duration) -> Answer {
        let axioms = axioms(&mut self.terms, facts);
        self.solver.check(&mut self.terms, &[facts, &axioms].concat(), timeout)
    }

    /// Whether `formula` is shown to hold for all values of its variables.
    /// As `check`, for facts that hold wherever a claim fails.
    pub fn refute(&mut self, facts: &[Term], timeout: Duration) -> Result<Report, Rc<Model>> {
        let axioms = axioms(&mut self.terms, facts);
        by_solver(&mut self.solver, &mut self.terms, &[facts, &axioms].concat(), timeout)
    }

    pub fn is_valid(&mut self, formula: Term, timeout: Duration) -> bool {
        let denial = self.terms.not(formula);
        matches!(self.check(&[denial], timeout), Answer::Unsat)
    }

    /// One of each type, numbered by its position.
    pub fn variables(&mut self, types: impl IntoIterator<Item = Type>) -> Vec<Term> {
        types.into_iter().zip(0..).map(|(ty, at)| self.terms.var(Role::Input, at, sort(ty))).collect()
    }

    pub fn parameters(&mut self, function: usize) -> Vec<Term> {
        self.variables(self.program.functions[function].parameters.iter().map(|&(_, ty)| ty))
    }

    pub fn call(&mut self, function: usize, args: &[Term]) -> Term {
        Symbol::Call(function).apply(&mut self.terms, args, sort(self.program.functions[function].result))
    }

    pub fn returns(&mut self, function: usize, args: &[Term]) -> Term {
        match self.recursion[function].may_fail {
            true => Symbol::Returns(function).apply(&mut self.terms, args, Sort::Bool),
            false => Term::TRUE,
        }
    }

    /// The length of a list, or an integer itself.
    pub fn size(&mut self, value: Term) -> Term {
        match self.terms.sort(value) {
            Sort::List(_) => Symbol::Size.apply(&mut self.terms, &[value], Sort::Int),
            _ => value,
        }
    }

    pub fn compare(&mut self, a: Term, relation: Relation, b: Term) -> Term {
        let terms = &mut self.terms;
        match (relation, terms.sort(a) == sort(Type::Float)) {
            (Relation::Greater, _) => self.compare(b, Relation::Less, a),
            (Relation::AtLeast, _) => self.compare(b, Relation::AtMost, a),
            (Relation::Less, true) => terms.float(FloatOp::Lt, &[a, b]),
            (Relation::AtMost, true) => terms.float(FloatOp::Le, &[a, b]),
            (Relation::Equal, true) => terms.float(FloatOp::Eq, &[a, b]),
            (Relation::Less, false) => terms.int(IntOp::Lt, &[a, b]),
            (Relation::AtMost, false) => terms.int_le(a, b),
            (Relation::Equal, false) => terms.eq(a, b),
        }
    }

    /// What `op` gives, if it returns.
    fn value(&mut self, op: &Op, args: &[Term]) -> Term {
        let terms = &mut self.terms;
        match *op {
            Op::Bool(value) => Term::bool(value),
            Op::Int(ref value) => terms.integer(value.clone()),
            Op::Float(bits) => terms.number(FLOAT_WIDTH, bits),
            Op::Add(Type::Float) => terms.float(FloatOp::Add, args),
            Op::Subtract(Type::Float) => terms.float(FloatOp::Sub, args),
            Op::Multiply(Type::Float) => terms.float(FloatOp::Mul, args),
            Op::Divide => terms.float(FloatOp::Div, args),
            Op::NegateFloat => terms.float_neg(args[0]),
            Op::Add(_) => terms.int(IntOp::Add, args),
            Op::Subtract(_) => terms.int(IntOp::Sub, args),
            Op::Multiply(_) => terms.int(IntOp::Mul, args),
            Op::Quotient => terms.int(IntOp::Div, args),
            Op::Remainder => terms.int(IntOp::Rem, args),
            Op::Wrap(bits) => terms.int(IntOp::Wrap(bits as u16), args),
            Op::Power => match terms.integer_value(args[1]).and_then(|exponent| exponent.to_u32()) {
                Some(count) if count <= MOST_FACTORS || (count <= MOST_SHIFT && args[0] == terms.integer(2)) => {
                    (0..count).fold(terms.integer(1), |product, _| terms.int(IntOp::Mul, &[product, args[0]]))
                }
                _ => self.call(POWER, args),
            },
            Op::Compare(relation, _) => self.compare(args[0], relation, args[1]),
            Op::Not => terms.not(args[0]),
            Op::ToFloat => match terms.integer_value(args[0]) {
                Some(value) => terms.float_constant(FLOAT_WIDTH, to_float(&value)),
                None => Symbol::ToFloat.apply(terms, args, sort(Type::Float)),
            },
            Op::Truncate => Symbol::Truncate.apply(terms, args, Sort::Int),
            Op::Nil(list) => terms.nil(item(list)),
            Op::Cons(_) => terms.cons(args[0], args[1]),
            Op::First(_) => terms.first(args[0]),
            Op::Rest(_) => terms.rest(args[0]),
            Op::IsNil(_) => terms.is_nil(args[0]),
            Op::Call(function) => self.call(function, args),
            Op::Free(number) => Symbol::Free(number).apply(terms, args, Sort::Int),
            Op::Variable(_) | Op::Let(..) | Op::Bound(..) | Op::If(_) | Op::Import(_) => {
                unreachable!("{op:?} is no function of its operands")
            }
        }
    }

    /// Whether `op` returns, given that its operands did.
    fn is_defined(&mut self, op: &Op, args: &[Term]) -> Term {
        let terms = &mut self.terms;
        let zero = terms.integer(0);
        match *op {
            Op::Call(function) => self.returns(function, args),
            Op::Power => terms.int_le(zero, args[1]),
            Op::Quotient | Op::Remainder => terms.ne(args[1], zero),
            Op::Truncate => {
                let [low, high] = [f64::NEG_INFINITY, f64::INFINITY].map(|it| terms.float_constant(FLOAT_WIDTH, it));
                let is_between = [[low, args[0]], [args[0], high]].map(|pair| terms.float(FloatOp::Lt, &pair));
                terms.all(is_between)
            }
            Op::First(_) | Op::Rest(_) => {
                let is_empty = terms.is_nil(args[0]);
                terms.not(is_empty)
            }
            _ => Term::TRUE,
        }
    }

    /// The value of `expr` and whether it returns.
    pub fn meaning(&mut self, expr: &Expr, variables: &[Term]) -> (Term, Term) {
        self.meaning_where(Term::TRUE, expr, variables)
    }

    fn meaning_where(&mut self, mut reached: Term, expr: &Expr, variables: &[Term]) -> (Term, Term) {
        let is_recording = self.calls.is_some();
        let narrowed = |logic: &mut Self, reached: Term, by: Term| {
            if is_recording { logic.terms.and(reached, by) } else { Term::TRUE }
        };
        if let Op::Variable(at) | Op::Bound(at, _) = expr.op {
            return (variables[at], Term::TRUE);
        } else if let (&Op::Let(at, _), [value, body]) = (&expr.op, &expr.args[..]) {
            let (value, returns) = self.meaning_where(reached, value, variables);
            reached = narrowed(self, reached, returns);
            let (result, body_returns) = self.meaning_where(reached, body, &[&variables[..at], &[value]].concat());
            return (result, self.terms.and(returns, body_returns));
        } else if let (Op::If(_), [condition, a, b]) = (&expr.op, &expr.args[..]) {
            let (condition, returns) = self.meaning_where(reached, condition, variables);
            reached = narrowed(self, reached, returns);
            let [a, b] = [(condition, a), (self.terms.not(condition), b)].map(|(taken, side)| {
                let reached = narrowed(self, reached, taken);
                self.meaning_where(reached, side, variables)
            });
            let side_returns = self.terms.ite(condition, a.1, b.1);
            return (self.terms.ite(condition, a.0, b.0), self.terms.and(returns, side_returns));
        }
        let (mut args, mut returns) = (Vec::new(), Term::TRUE);
        for arg in &expr.args {
            let (value, arg_returns) = self.meaning_where(reached, arg, variables);
            (returns, reached) = (self.terms.and(returns, arg_returns), narrowed(self, reached, arg_returns));
            args.push(value);
        }
        if let Op::Call(function) = expr.op {
            if let Some(value) =
                self.program.functions[function].is_bitwise_and.then(|| self.bitwise_and(function, &args)).flatten()
            {
                return (value, returns);
            } else if !self.recursion[function].is_recursive {
                let (value, body_returns) = self.inline(function, args);
                return (value, self.terms.and(returns, body_returns));
            } else if let Some(calls) = &mut self.calls {
                calls.push(((function, args.clone()), reached));
            }
        }
        let is_defined = self.is_defined(&expr.op, &args);
        (self.value(&expr.op, &args), self.terms.and(returns, is_defined))
    }

    /// A function that is not recursive cannot call back into its caller, so no call inside it is recorded.
    fn inline(&mut self, function: usize, args: Vec<Term>) -> (Term, Term) {
        let key = (function, args);
        if let Some(&known) = self.inlined.get(&key) {
            return known;
        } else if self.inlined.len() >= MOST_INLINED {
            std::panic::resume_unwind(Box::new(ResourceExhausted::Memory));
        }
        let calls = self.calls.take();
        let meaning = self.meaning(&self.program.functions[function].body, &key.1);
        self.calls = calls;
        self.inlined.insert(key, meaning);
        meaning
    }

    /// The meaning of the body of a recursive function.
    pub fn body(&mut self, function: usize, args: &[Term]) -> (Term, Term) {
        self.is_unfolding_and = self.program.functions[function].is_bitwise_and;
        let meaning = self.meaning(&self.program.functions[function].body, args);
        self.is_unfolding_and = false;
        meaning
    }

    /// What the definition says about one application. It is true whether or not the function always returns.
    pub fn unfold(&mut self, function: usize, args: &[Term]) -> Term {
        let (body, mut body_returns) = self.body(function, args);
        if let Some(domain) = self.recursion[function].domain.clone() {
            let is_inside = self.meaning(&domain, args).0;
            body_returns = self.terms.and(is_inside, body_returns);
        }
        let (value, returns) = (self.call(function, args), self.returns(function, args));
        let (same_value, same_ending) = (self.terms.eq(value, body), self.terms.eq(returns, body_returns));
        let if_it_returns = self.terms.implies(returns, same_value);
        self.terms.and(same_ending, if_it_returns)
    }

    /// The value of one part of a measure.
    pub fn measured(&mut self, measure: &Expr, args: &[Term]) -> Term {
        if let (Op::Add(Type::Int), [a, b]) = (&measure.op, &measure.args[..]) {
            let parts = [a, b].map(|part| self.measured(part, args));
            return self.terms.int(IntOp::Add, &parts);
        }
        let value = self.meaning(measure, args).0;
        self.size(value)
    }

    /// A well-founded order: the first part that changes falls, from a value that is not negative.
    pub fn precedes(&mut self, smaller: &[Term], larger: &[Term]) -> Term {
        smaller.iter().zip(larger).rev().fold(Term::FALSE, |later, (&a, &b)| {
            let zero = self.terms.integer(0);
            let (is_less, is_bounded) = (self.compare(a, Relation::Less, b), self.compare(b, Relation::AtLeast, zero));
            let (falls, stays) = (self.terms.and(is_less, is_bounded), self.compare(a, Relation::AtMost, b));
            let later_falls = self.terms.and(stays, later);
            self.terms.or(falls, later_falls)
        })
    }

    /// The calls of recursive functions, each once and after those in its arguments.
    pub fn applications(&self, roots: &[Term]) -> Vec<Application> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for term in self.terms.nodes(roots) {
            if let Some((Symbol::Call(function) | Symbol::Returns(function), args)) = Symbol::of(&self.terms, term)
                && seen.insert((function, args))
            {
                found.push((function, args.to_vec()));
            }
        }
        found
    }

    /// `root`, with `values` in the places of `variables`.
    pub fn substitute(&mut self, root: Term, variables: &[Term], values: &[Term]) -> Term {
        let pairs = variables.iter().copied().zip(values.iter().copied());
        Substitution::from_iter(pairs).apply(&mut self.terms, root)
    }
}
