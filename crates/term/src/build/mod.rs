//! The simplifying constructors, one file per family of operators.

mod arithmetic;
pub(crate) mod arrays;
mod bitwise;
pub(crate) mod cases;
mod compare;
mod congruence;
mod declared;
mod floats;
pub(crate) mod functions;
pub(crate) mod hashes;
mod identities;
mod integers;
pub(crate) mod linear;
mod lists;
mod logic;
mod polynomial;
mod slices;
mod wide;

use crate::{Op, Sort, Term, Terms, fold};

/// An operator is pushed into trees of constants until the result would have more leaves than this.
const MOST_LEAVES_WITH_CONSTANT: u16 = 600;
const MOST_LEAVES_OF_TWO_TREES: u16 = 16;

impl Terms {
    /// Builds `op` on new arguments, simplifying as its own constructor does.
    pub fn build(&mut self, op: Op, sort: Sort, args: &[Term]) -> Term {
        match (op, sort, args) {
            (Op::Var(var), ..) => self.var(var.role, var.index, sort),
            (Op::Not, _, &[a]) => self.not(a),
            (Op::All, ..) => self.all(args.iter().copied()),
            (Op::Ite, _, &[condition, a, b]) => self.ite(condition, a, b),
            (Op::Sum, ..) => self.rebuild_sum(args),
            (Op::AddMod, _, &[a, b, modulus]) => self.add_mod(a, b, modulus),
            (Op::MulMod, _, &[a, b, modulus]) => self.mul_mod(a, b, modulus),
            (Op::MulDiv, _, &[a, b, divisor]) => self.mul_div(a, b, divisor),
            (Op::MulDivHigh, _, &[a, b, divisor]) => self.mul_div_high(a, b, divisor),
            (Op::Sqrt, _, &[a]) => self.square_root(a),
            (Op::Extract(low), Sort::Bits(width), &[a]) => self.extract(a, low, width),
            (Op::Concat, ..) => self.concat(args),
            (Op::Lambda, ..) => self.intern(op, sort, args),
            (Op::Filled, Sort::Array { index, .. }, &[value]) => self.filled(index, value),
            (Op::Store, _, &[array, index, value]) => self.store(array, index, value),
            (Op::Copy, _, &[target, to, source, from, count]) => self.copy(target, to, source, from, count),
            (Op::Select, _, &[array, index]) => self.select(array, index),
            (Op::Apply(function), ..) => self.apply(function, args),
            (Op::Float(op), Sort::Bits(width), _) => self.float_node(op, width, args),
            (Op::Float(op), ..) => self.float_node(op, 0, args),
            (Op::Declared, ..) => self.intern(op, sort, args),
            (Op::Int(op), ..) => self.int(op, args),
            (Op::List(op), ..) => self.list_node(op, sort, args),
            (_, _, &[a, b]) => self.binary(op, a, b),
            _ => unreachable!("{op:?} with {} arguments", args.len()),
        }
    }

    /// Any operator on two operands of one sort.
    #[inline]
    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        debug_assert_eq!(a.width(), b.width(), "{op:?}");
        let (Some(x), Some(y)) = (self.value(a), self.value(b)) else { return self.symbolic_binary(op, a, b) };
        let value = fold::binary(op, a.width(), x, y);
        match op {
            Op::Eq | Op::Ult | Op::ProductOverflows | Op::SignedProductOverflows => Term::bool(!value.is_zero()),
            _ => self.constant(a.width(), value),
        }
    }

    fn symbolic_binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        if let Some(lifted) = self.push_into_choice(op, a, b) {
            return lifted;
        }
        match op {
            Op::Eq => self.symbolic_eq(a, b),
            Op::Ult => self.symbolic_ult(a, b),
            Op::ProductOverflows | Op::SignedProductOverflows => self.symbolic_overflow(op, a, b),
            Op::Mul => self.symbolic_mul(a, b),
            Op::Udiv => self.symbolic_udiv(a, b),
            Op::Urem => self.symbolic_urem(a, b),
            Op::Sdiv | Op::Srem => self.symbolic_signed_division(op, a, b),
            Op::And | Op::Or | Op::Xor => self.symbolic_bitwise(op, a, b),
            Op::Shl | Op::Lshr | Op::Ashr => self.symbolic_shift(op, a, b),
            _ => unreachable!("{op:?} is not binary"),
        }
    }

    /// `op(ite(c, 1, 2), 3)` becomes `ite(c, op(1, 3), op(2, 3))`.
    fn push_into_choice(&mut self, op: Op, a: Term, b: Term) -> Option<Term> {
        let most =
            if a.is_constant() || b.is_constant() { MOST_LEAVES_WITH_CONSTANT } else { MOST_LEAVES_OF_TWO_TREES };
        if !(1..=most).contains(&self.leaves(a).saturating_mul(self.leaves(b))) {
            return None;
        }
        Some(self.descend((op, a, b), |terms| match a.is_constant() {
            true => terms.map_branches(b, |terms, side| terms.binary(op, a, side)),
            false => terms.map_branches(a, |terms, side| terms.binary(op, side, b)),
        }))
    }

    /// Applies `change` to the two sides of an if-then-else.
    fn map_branches(&mut self, ite: Term, mut change: impl FnMut(&mut Terms, Term) -> Term) -> Term {
        let [condition, a, b] = self.matching(ite, Op::Ite).expect("an if-then-else");
        let (a, b) = (change(self, a), change(self, b));
        self.ite(condition, a, b)
    }

    /// Remembers a rewrite that would otherwise visit a shared subterm once per path to it.
    fn descend(&mut self, key: (Op, Term, Term), rewrite: impl FnOnce(&mut Terms) -> Term) -> Term {
        if let Some(&known) = self.descents.get(&key) {
            return known;
        }
        let result = rewrite(self);
        self.descents.insert(key, result);
        result
    }

    fn bits_node(&mut self, op: Op, args: &[Term]) -> Term {
        self.intern(op, Sort::Bits(args[0].width()), args)
    }
}
