//! The declared functions of a law's formulas, and what the solver is told about those that have no definition.

use crate::value::to_float;
use everypath_term::{FloatOp, IntOp, Sort, Term, Terms};

pub const FLOAT_WIDTH: u16 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// The result of a recursive function.
    Call(usize),
    /// Whether that call returns.
    Returns(usize),
    /// One of the law's free functions.
    Free(usize),
    /// The number of items in a list.
    Size,
    ToFloat,
    Truncate,
}

const KINDS: u32 = 6;

impl Symbol {
    pub fn apply(self, terms: &mut Terms, args: &[Term], sort: Sort) -> Term {
        let (kind, index) = match self {
            Symbol::Call(function) => (0, function),
            Symbol::Returns(function) => (1, function),
            Symbol::Free(function) => (2, function),
            Symbol::Size => (3, 0),
            Symbol::ToFloat => (4, 0),
            Symbol::Truncate => (5, 0),
        };
        terms.declared(index as u32 * KINDS + kind, args, sort)
    }

    /// What `term` applies, and to what.
    pub fn of(terms: &Terms, term: Term) -> Option<(Symbol, &[Term])> {
        let (number, args) = terms.as_declared(term)?;
        let index = (number / KINDS) as usize;
        let (call, returns, free) = (Symbol::Call(index), Symbol::Returns(index), Symbol::Free(index));
        Some(([call, returns, free, Symbol::Size, Symbol::ToFloat, Symbol::Truncate][(number % KINDS) as usize], args))
    }

    /// The symbols under `roots`, each with its application.
    pub fn below(terms: &Terms, roots: &[Term]) -> Vec<(Symbol, Term)> {
        terms.nodes(roots).into_iter().filter_map(|term| Some((Symbol::of(terms, term)?.0, term))).collect()
    }
}

/// True facts about the sizes and conversions in `roots`.
pub fn axioms(terms: &mut Terms, roots: &[Term]) -> Vec<Term> {
    let applications = Symbol::below(terms, roots);
    let axiom = |(symbol, term): (Symbol, Term)| {
        let &operand = terms.args(term).last()?;
        match symbol {
            Symbol::Size => Some(about_size(terms, term, operand)),
            Symbol::ToFloat => Some(about_conversion(terms, term, operand)),
            Symbol::Call(_) | Symbol::Returns(_) | Symbol::Free(_) | Symbol::Truncate => None,
        }
    };
    applications.into_iter().filter_map(axiom).collect()
}

fn about_size(terms: &mut Terms, size: Term, list: Term) -> Term {
    let (zero, one, rest, is_nil) = (terms.integer(0), terms.integer(1), terms.rest(list), terms.is_nil(list));
    let of_rest = Symbol::Size.apply(terms, &[rest], Sort::Int);
    let one_more = terms.int(IntOp::Add, &[of_rest, one]);
    let count = terms.ite(is_nil, zero, one_more);
    let facts = [terms.int_le(zero, of_rest), terms.eq(size, count)];
    terms.all(facts)
}

/// Solvers do poorly between integers and floats, so they are told only about signs.
fn about_conversion(terms: &mut Terms, float: Term, integer: Term) -> Term {
    if let Some(value) = terms.integer_value(integer) {
        let value = terms.float_constant(FLOAT_WIDTH, to_float(&value));
        return terms.eq(float, value);
    }
    let (zero, plus_zero) = (terms.integer(0), Term::zero(FLOAT_WIDTH));
    let pairs = [
        (terms.int(IntOp::Lt, &[zero, integer]), terms.float(FloatOp::Lt, &[plus_zero, float])),
        (terms.int(IntOp::Lt, &[integer, zero]), terms.float(FloatOp::Lt, &[float, plus_zero])),
        (terms.eq(integer, zero), terms.eq(float, plus_zero)),
    ];
    let facts = pairs.map(|(of_integer, of_float)| terms.eq(of_integer, of_float));
    terms.all(facts)
}
