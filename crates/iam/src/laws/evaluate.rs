//! Evaluates an expression on the current state, to terms. It splits the path only where a recursion would not end otherwise.

use super::define::{Defining, Precision};
use super::number::MOST_KNOWN_BITS;
use super::{Number, Quantity, bank_named};
use crate::machine::Cx;
use crate::program::{Functions, Input, WORDS};
use crate::state::{CLOCK, INPUTS, LAST_RESULT, OVERFLOW, PROCESSOR, STEPS, WIDTH, read_memory};
use everypath_exec::Stop;
use everypath_syntax::{Binary, Definition, Expr, ExprKind, Unary};
use everypath_term::{Op, Term, U256};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

const MOST_DEPTH: usize = 60_000;
/// A definition writes out only the calls that lead back to its function.
const MOST_DEPTH_IN_DEFINITION: usize = 400;
const FUEL: usize = 20_000_000;
/// Known numbers build no terms, so the arena does not see the time and memory that they take.
const STEPS_BETWEEN_CHECKS: usize = 64;

pub type Bindings<'a> = Vec<(&'a str, Number)>;
/// The values of the `let`s, innermost first, and the arguments of the function that is being evaluated.
pub type Arguments<'a> = [(&'a str, Number)];
/// No variable has this name.
const END_OF_LETS: &str = "";

/// The result of a call, when it traps, and when it is undefined.
type Outcome = (Number, [Term; 2]);

pub struct Evaluation<'a, 'x, 'c> {
    pub(super) functions: &'a Functions,
    pub(super) inputs: &'a [Input],
    pub cx: &'x mut Cx<'c>,
    /// When the current subexpression is evaluated at all.
    guard: Term,
    pub traps: Term,
    /// When it rests on a definition that says nothing. Neither the value nor `traps` has a meaning then.
    pub is_undefined: Term,
    pub(super) defining: Option<Defining<'a>>,
    results: FxHashMap<(&'a str, Vec<Number>), Outcome>,
    decisions: usize,
    depth: usize,
    spent: usize,
}

impl<'a, 'x, 'c> Evaluation<'a, 'x, 'c> {
    pub fn new(functions: &'a Functions, inputs: &'a [Input], cx: &'x mut Cx<'c>) -> Self {
        let results = FxHashMap::default();
        Evaluation {
            functions,
            inputs,
            cx,
            guard: Term::TRUE,
            traps: Term::FALSE,
            is_undefined: Term::FALSE,
            defining: None,
            results,
            decisions: 0,
            depth: 0,
            spent: 0,
        }
    }

    pub(super) fn undefined_if(&mut self, condition: Term) {
        let is_undefined = self.cx.terms.and(self.guard, condition);
        self.is_undefined = self.cx.terms.or(self.is_undefined, is_undefined);
    }

    pub(super) fn trap_if(&mut self, condition: Term) {
        let traps = self.cx.terms.and(self.guard, condition);
        self.traps = self.cx.terms.or(self.traps, traps);
        if condition == Term::TRUE {
            self.guard = Term::FALSE;
        }
    }

    fn deeper<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        (self.depth, self.spent) = (self.depth + 1, self.spent + 1);
        let most_depth = if self.defining.is_some() { MOST_DEPTH_IN_DEFINITION } else { MOST_DEPTH };
        if self.depth > most_depth || self.spent > FUEL {
            return Err(Stop::gave_up("a function of a law does not return within the limits on depth and work"));
        }
        let result = work(self);
        self.depth -= 1;
        // On the way out, since a deep recursion does its arithmetic there.
        if (self.spent - self.depth).is_multiple_of(STEPS_BETWEEN_CHECKS) {
            self.cx.terms.unwind_if_exhausted();
        }
        result
    }

    fn under<T>(&mut self, condition: Term, work: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        let narrower = self.cx.terms.and(self.guard, condition);
        let outer = std::mem::replace(&mut self.guard, narrower);
        let result = work(self);
        self.guard = outer;
        result
    }

    /// The condition that selects among `branches`. It is made constant if they recurse on symbolic arguments.
    fn condition(&mut self, condition: &'a Expr, branches: &[&Expr], arguments: &Arguments<'a>) -> Result<Term, Stop> {
        let truth = self.truth(condition, arguments)?;
        let is_known = arguments
            .iter()
            .rev()
            .take_while(|(name, _)| *name != END_OF_LETS)
            .all(|(_, value)| value.known().is_some());
        if truth.is_constant()
            || is_known
            || self.defining.is_some()
            || !branches.iter().any(|branch| self.functions.may_recurse(branch))
        {
            return Ok(truth);
        }
        self.cx.split_if_small(truth, "the argument of a recursion")?;
        self.decisions += 1;
        if self.decisions > self.cx.bound() {
            return Err(Stop::Cut(format!("at most {} levels of recursion in a law", self.cx.bound()).into()));
        }
        self.cx.decide(truth).map(Term::bool)
    }

    fn bind(
        &mut self,
        name: &str,
        given: &'a [Expr],
        arguments: &Arguments<'a>,
    ) -> Result<(&'a Definition, Bindings<'a>), Stop> {
        let definition = &self.functions.definitions[name];
        let bound = definition
            .parameters
            .iter()
            .zip(given)
            .map(|(parameter, value)| Ok((&parameter.name.text[..], self.exact(value, arguments)?)));
        Ok((definition, bound.collect::<Result<_, Stop>>()?))
    }

    fn call(&mut self, name: &'a str, given: &'a [Expr], arguments: &Arguments<'a>) -> Result<Number, Stop> {
        if !self.functions.definitions.contains_key(name) {
            return self.built_in(name, given, arguments);
        }
        let (definition, bound) = self.bind(name, given, arguments)?;
        self.call_with(definition, bound)
    }

    fn call_with(&mut self, definition: &'a Definition, bound: Bindings<'a>) -> Result<Number, Stop> {
        let name = &definition.name.text[..];
        let key = (name, bound.iter().map(|(_, value)| value.clone()).collect());
        if self.guard == Term::FALSE {
            return Ok(0.into());
        } else if let Some(word) = self.by_definition(name, &bound, Precision::Exact)? {
            return Ok(Number::of_word(self.cx, word));
        } else if !self.results.contains_key(&key) {
            let outer = (self.guard, self.traps, self.is_undefined);
            (self.guard, self.traps, self.is_undefined) = (Term::TRUE, Term::FALSE, Term::FALSE);
            let value = self.exact(&definition.body, &bound)?;
            self.results.insert(key.clone(), (value, [self.traps, self.is_undefined]));
            (self.guard, self.traps, self.is_undefined) = outer;
        }
        let (value, [traps, is_undefined]) = self.results[&key].clone();
        self.undefined_if(is_undefined);
        self.trap_if(traps);
        Ok(value)
    }

    /// The arguments in the body of a `let`.
    fn binding(&mut self, name: &'a str, value: &'a Expr, arguments: &Arguments<'a>) -> Result<Bindings<'a>, Stop> {
        Ok([&[(name, self.exact(value, arguments)?), (END_OF_LETS, 0.into())], arguments].concat())
    }

    fn variable(&mut self, name: &'a str, arguments: &Arguments<'a>) -> Result<Number, Stop> {
        if let Some((_, value)) = arguments.iter().find(|(own, _)| *own == name) {
            return Ok(value.clone());
        } else if let Some(Quantity(index)) = Quantity::named(name) {
            let term = self.cx.local(PROCESSOR, index);
            let term = if index == LAST_RESULT { self.cx.terms.is_zero(term) } else { term };
            return Ok(match index {
                LAST_RESULT | OVERFLOW => Number::of_truth(self.cx, term),
                CLOCK | STEPS => Number::of_unsigned(self.cx, term),
                _ => Number::of_word(self.cx, term),
            });
        }
        let Some(position) = self.inputs.iter().position(|input| input.name == name) else {
            return self.call(name, &[], arguments);
        };
        let word = self.cx.local(INPUTS, position);
        Ok(Number::of_word(self.cx, word))
    }

    fn cell(&mut self, bank: &str, index: &'a Expr, arguments: &Arguments<'a>) -> Result<Term, Stop> {
        let index = self.exact(index, arguments)?;
        let outside = [index.is_below(&0.into(), self.cx)?, Number::from(WORDS - 1).is_below(&index, self.cx)?];
        let (is_outside, address) = (self.cx.terms.any(outside), index.word(self.cx));
        self.trap_if(is_outside);
        self.cx.split_if_small(address, "an address")?;
        Ok(read_memory(self.cx, bank_named(bank).expect("it was checked"), address))
    }

    /// Each value gets a path. A negative one traps.
    fn natural(&mut self, number: &Number, what: &'static str) -> Result<U256, Stop> {
        let is_negative = number.is_below(&0.into(), self.cx)?;
        if self.cx.decide(is_negative)? {
            self.trap_if(Term::TRUE);
            return Ok(U256::ZERO);
        }
        let number = number.wide(self.cx)?;
        self.cx.concrete(number, what)
    }

    fn power(&mut self, base: &Number, exponent: &Number) -> Result<Number, Stop> {
        let exponent = self.natural(exponent, "an exponent")?;
        if base
            .known()
            .is_some_and(|base| BigInt::from(exponent) * base.bits().saturating_sub(1) > MOST_KNOWN_BITS.into())
        {
            return Err(Stop::gave_up("a power in a law is too large"));
        }
        (0..exponent.bit_len()).rev().try_fold(Number::from(1), |power, bit| {
            let square = power.multiply(&power, self.cx)?;
            if exponent.bit(bit) { square.multiply(base, self.cx) } else { Ok(square) }
        })
    }

    /// A deep recursion has a frame of this for each level, so the work is done elsewhere.
    pub fn exact(&mut self, expr: &'a Expr, arguments: &Arguments<'a>) -> Result<Number, Stop> {
        self.deeper(|this| match &expr.kind {
            ExprKind::Variable(name) => this.variable(name, arguments),
            ExprKind::Call(name, given) => this.call(&name.text, given, arguments),
            ExprKind::Conditional(condition, then, otherwise) => {
                match this.condition(condition, &[then, otherwise], arguments)? {
                    Term::TRUE => this.exact(then, arguments),
                    Term::FALSE => this.exact(otherwise, arguments),
                    truth => this.either(truth, [then, otherwise], arguments),
                }
            }
            ExprKind::Binary(operator, a, b) if operator.is_arithmetic() => {
                let (a, b) = (this.exact(a, arguments)?, this.exact(b, arguments)?);
                this.arithmetic(*operator, &a, &b)
            }
            _ => this.other(expr, arguments),
        })
    }

    #[inline(never)]
    fn either(
        &mut self,
        truth: Term,
        [then, otherwise]: [&'a Expr; 2],
        arguments: &Arguments<'a>,
    ) -> Result<Number, Stop> {
        let (then, denial) = (self.under(truth, |this| this.exact(then, arguments))?, self.cx.terms.not(truth));
        then.choose(truth, &self.under(denial, |this| this.exact(otherwise, arguments))?, self.cx)
    }

    #[inline(never)]
    fn arithmetic(&mut self, operator: Binary, a: &Number, b: &Number) -> Result<Number, Stop> {
        match operator {
            Binary::Add => a.add(b, self.cx),
            Binary::Subtract => a.subtract(b, self.cx),
            Binary::Multiply => a.multiply(b, self.cx),
            Binary::Power => self.power(a, b),
            Binary::ShiftLeft => a.multiply(&self.power(&2.into(), b)?, self.cx),
            Binary::ShiftRight => a.shifted_right(self.natural(b, "a shift")?, self.cx),
            Binary::BitAnd => a.bitwise(Op::And, b, self.cx),
            Binary::BitOr => a.bitwise(Op::Or, b, self.cx),
            Binary::BitXor => a.bitwise(Op::Xor, b, self.cx),
            Binary::Quotient | Binary::Remainder => {
                let by_zero = b.equals(&0.into(), self.cx)?;
                self.trap_if(by_zero);
                if operator == Binary::Quotient { a.quotient(b, self.cx) } else { a.remainder(b, self.cx) }
            }
            _ => unreachable!("it was refused"),
        }
    }

    #[inline(never)]
    fn other(&mut self, expr: &'a Expr, arguments: &Arguments<'a>) -> Result<Number, Stop> {
        let word = match &expr.kind {
            ExprKind::Integer(value) => return Ok(value.clone().into()),
            ExprKind::Bracketed(bank, items) => self.cell(&bank.text, &items[0], arguments),
            ExprKind::Cast(inner, kind) if kind.text == "int" => return self.exact(inner, arguments),
            ExprKind::Cast(inner, _) => self.wrapped(inner, arguments),
            ExprKind::Unary(operator @ (Unary::Negate | Unary::Complement), inner) => {
                let from = Number::from(if *operator == Unary::Negate { 0 } else { -1 });
                return from.subtract(&self.exact(inner, arguments)?, self.cx);
            }
            ExprKind::Let(name, value, body) => {
                return self.binding(&name.text, value, arguments).and_then(|inner| self.exact(body, &inner));
            }
            ExprKind::Binary(..) | ExprKind::Unary(Unary::Not, _) => {
                self.truth(expr, arguments).map(|truth| self.cx.terms.bit(truth, WIDTH))
            }
            _ => unreachable!("it was refused, or is handled by `exact`"),
        };
        word.map(|word| Number::of_word(self.cx, word))
    }

    /// Whether `expr` is not zero.
    pub fn truth(&mut self, expr: &'a Expr, arguments: &Arguments<'a>) -> Result<Term, Stop> {
        let (opposite, is_denied) = match &expr.kind {
            ExprKind::Unary(Unary::Not, inner) => (self.truth(inner, arguments)?, true),
            ExprKind::Binary(operator @ (Binary::And | Binary::Or | Binary::Implies), left, right) => {
                let left = self.condition(left, &[right], arguments)?;
                let goes_on = if *operator == Binary::Or { self.cx.terms.not(left) } else { left };
                let right = if goes_on == Term::FALSE {
                    goes_on
                } else {
                    self.under(goes_on, |this| this.truth(right, arguments))?
                };
                return Ok(if *operator == Binary::And {
                    self.cx.terms.and(goes_on, right)
                } else {
                    self.cx.terms.implies(goes_on, right)
                });
            }
            ExprKind::Binary(operator @ (Binary::Equal | Binary::NotEqual), a, b) => {
                (self.exact(a, arguments)?.equals(&self.exact(b, arguments)?, self.cx)?, *operator == Binary::NotEqual)
            }
            ExprKind::Binary(operator @ (Binary::Less | Binary::AtLeast), a, b)
            | ExprKind::Binary(operator @ (Binary::Greater | Binary::AtMost), b, a) => (
                self.exact(a, arguments)?.is_below(&self.exact(b, arguments)?, self.cx)?,
                matches!(operator, Binary::AtLeast | Binary::AtMost),
            ),
            _ => (self.exact(expr, arguments)?.equals(&0.into(), self.cx)?, true),
        };
        Ok(if is_denied { self.cx.terms.not(opposite) } else { opposite })
    }

    /// `expr` modulo 2^64, computed in words as far as that distributes.
    pub fn wrapped(&mut self, expr: &'a Expr, arguments: &Arguments<'a>) -> Result<Term, Stop> {
        let mut summands = Vec::new();
        self.add_summands(expr, arguments, &mut summands)?;
        Ok(self.cx.terms.total(WIDTH, &summands))
    }

    fn add_summands(
        &mut self,
        expr: &'a Expr,
        arguments: &Arguments<'a>,
        summands: &mut Vec<Term>,
    ) -> Result<(), Stop> {
        self.deeper(|this| {
            let last = match &expr.kind {
                _ if this.guard == Term::FALSE => return Ok(()),
                ExprKind::Binary(Binary::Add, a, b) => {
                    return [a, b].into_iter().try_for_each(|part| this.add_summands(part, arguments, summands));
                }
                ExprKind::Cast(inner, _) => return this.add_summands(inner, arguments, summands),
                ExprKind::Let(name, value, body) => {
                    let inner = this.binding(&name.text, value, arguments)?;
                    return this.add_summands(body, &inner, summands);
                }
                ExprKind::Call(name, given) if this.functions.definitions.contains_key(&name.text) => {
                    let (definition, bound) = this.bind(&name.text, given, arguments)?;
                    match this.by_definition(&name.text, &bound, Precision::Wrapped)? {
                        Some(word) => word,
                        None if this.is_linear_recursion(&name.text) => {
                            return this.add_summands(&definition.body, &bound, summands);
                        }
                        None => this.call_with(definition, bound)?.word(this.cx),
                    }
                }
                ExprKind::Call(name, given) if name.text == "sum" => {
                    let items = this.summands(given, arguments)?;
                    summands.extend(items.iter().map(|item| item.word(this.cx)));
                    return Ok(());
                }
                ExprKind::Bracketed(bank, items) => this.cell(&bank.text, &items[0], arguments)?,
                ExprKind::Binary(operator @ (Binary::Subtract | Binary::Multiply), a, b) => {
                    let (a, b) = (this.wrapped(a, arguments)?, this.wrapped(b, arguments)?);
                    if *operator == Binary::Subtract { this.cx.terms.sub(a, b) } else { this.cx.terms.mul(a, b) }
                }
                ExprKind::Unary(Unary::Negate, inner) => {
                    this.wrapped(inner, arguments).map(|word| this.cx.terms.neg(word))?
                }
                ExprKind::Conditional(condition, then, otherwise) => {
                    match this.condition(condition, &[then, otherwise], arguments)? {
                        Term::TRUE => return this.add_summands(then, arguments, summands),
                        Term::FALSE => return this.add_summands(otherwise, arguments, summands),
                        truth => {
                            let (then, denial) =
                                (this.under(truth, |this| this.wrapped(then, arguments))?, this.cx.terms.not(truth));
                            this.under(denial, |this| this.wrapped(otherwise, arguments))
                                .map(|otherwise| this.cx.terms.ite(truth, then, otherwise))?
                        }
                    }
                }
                _ => this.exact(expr, arguments)?.word(this.cx),
            };
            summands.push(last);
            Ok(())
        })
    }

    /// A body with several recursive calls is better evaluated exactly, where calls are remembered.
    fn is_linear_recursion(&self, name: &str) -> bool {
        fn calls(functions: &Functions, expr: &Expr) -> usize {
            let own = matches!(&expr.kind, ExprKind::Call(name, _) if functions.recursive.contains(&name.text));
            usize::from(own) + expr.kind.children().into_iter().map(|child| calls(functions, child)).sum::<usize>()
        }
        !self.functions.recursive.contains(name) || calls(self.functions, &self.functions.definitions[name].body) <= 1
    }
}
