//! Sums in a normal form: a constant plus multiples of distinct terms, modulo the width.

use crate::arena::Args;
use crate::fold::{is_negative, mask};
use crate::range::sum_interval;
use crate::{Op, Range, Term, Terms, U256};
use smallvec::{SmallVec, smallvec};

/// A longer sum is kept as one summand, so that building a sum of n terms is not quadratic without end.
const MOST_SUMMANDS: usize = 512;
const MOST_LEAVES_IN_SUM: u16 = 8;

#[derive(Clone, Debug)]
pub struct Linear {
    pub width: u16,
    pub constant: U256,
    /// Each term with its coefficient, which is not zero.
    pub summands: SmallVec<[(Term, U256); 3]>,
}

impl Linear {
    fn of_constant(width: u16, constant: U256) -> Linear {
        Linear { width, constant, summands: SmallVec::new() }
    }

    pub fn scaled(mut self, factor: U256) -> Linear {
        let mask = mask(self.width);
        self.constant = self.constant.wrapping_mul(factor) & mask;
        self.summands.retain(|(_, coefficient)| {
            *coefficient = coefficient.wrapping_mul(factor) & mask;
            !coefficient.is_zero()
        });
        self
    }

    pub fn negated(self) -> Linear {
        self.scaled(U256::MAX)
    }

    /// Call `Terms::normalise` afterwards.
    fn append(&mut self, other: Linear) {
        self.constant = self.constant.wrapping_add(other.constant) & mask(self.width);
        self.summands.extend(other.summands);
    }

    /// The summands that `chosen` accepts, without a constant, and the rest.
    pub(crate) fn split(mut self, mut chosen: impl FnMut(Term, U256) -> bool) -> (Linear, Linear) {
        let mut taken = Linear::of_constant(self.width, U256::ZERO);
        self.summands.retain(|&mut (term, coefficient)| {
            let take = chosen(term, coefficient);
            if take {
                taken.summands.push((term, coefficient));
            }
            !take
        });
        (taken, self)
    }
}

impl Terms {
    #[inline]
    pub fn add(&mut self, a: Term, b: Term) -> Term {
        debug_assert_eq!(a.width(), b.width());
        match (self.value(a), self.value(b)) {
            (Some(x), Some(y)) => self.constant(a.width(), x.wrapping_add(y)),
            _ if a.is_zero() => b,
            _ if b.is_zero() => a,
            _ => self.symbolic_add(a, b),
        }
    }

    fn symbolic_add(&mut self, a: Term, b: Term) -> Term {
        let mut total = self.linear(a);
        total.append(self.linear(b));
        self.normalise(&mut total);
        self.sum(total)
    }

    #[inline]
    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        debug_assert_eq!(a.width(), b.width());
        match (self.value(a), self.value(b)) {
            (Some(x), Some(y)) => self.constant(a.width(), x.wrapping_sub(y)),
            _ if b.is_zero() => a,
            _ => {
                let difference = self.difference(a, b);
                self.sum(difference)
            }
        }
    }

    pub fn neg(&mut self, a: Term) -> Term {
        self.sub(Term::zero(a.width()), a)
    }

    /// Flips every bit.
    pub fn complement(&mut self, a: Term) -> Term {
        let ones = self.ones(a.width());
        self.sub(ones, a)
    }

    pub fn offset(&mut self, a: Term, by: U256) -> Term {
        let by = self.constant(a.width(), by);
        self.add(a, by)
    }

    pub fn difference(&mut self, a: Term, b: Term) -> Linear {
        let mut difference = self.linear(a);
        difference.append(self.linear(b).negated());
        self.normalise(&mut difference);
        difference
    }

    pub fn linear(&mut self, term: Term) -> Linear {
        let width = term.width();
        if let Some(constant) = self.value(term) {
            return Linear::of_constant(width, constant);
        }
        let args = self.args(term);
        let value = |term: Term| self.value(term).unwrap_or_default();
        match self.op(term) {
            Some(Op::Sum) if args.len() <= 2 * MOST_SUMMANDS => {
                let summands = args[1..].chunks(2).map(|pair| (pair[1], value(pair[0]))).collect();
                Linear { width, constant: value(args[0]), summands }
            }
            Some(Op::Ite) if self.leaves(term) == 2 => {
                let (condition, taken, constant) = (args[0], value(args[1]), value(args[2]));
                let step = taken.wrapping_sub(constant) & mask(width);
                Linear { width, constant, summands: smallvec![(self.bit(condition, width), step)] }
            }
            _ => Linear { width, constant: U256::ZERO, summands: smallvec![(term, U256::ONE)] },
        }
    }

    fn normalise(&self, linear: &mut Linear) {
        let mask = mask(linear.width);
        linear.summands.sort_by_key(|&(term, _)| self.order(term));
        linear.summands.dedup_by(|later, earlier| {
            let same = later.0 == earlier.0;
            if same {
                earlier.1 = earlier.1.wrapping_add(later.1) & mask;
            }
            same
        });
        linear.summands.retain(|(_, coefficient)| !coefficient.is_zero());
    }

    /// The sum of many terms, without the partial sums.
    pub fn total(&mut self, width: u16, parts: &[Term]) -> Term {
        let mut linear = Linear::of_constant(width, U256::ZERO);
        parts.iter().for_each(|&part| linear.append(self.linear(part)));
        self.normalise(&mut linear);
        self.sum(linear)
    }

    pub fn sum(&mut self, linear: Linear) -> Term {
        let Linear { width, constant, ref summands } = linear;
        match summands[..] {
            [] => self.constant(width, constant),
            [(term, U256::ONE)] if constant.is_zero() => term,
            [(term, factor)] if (1..=MOST_LEAVES_IN_SUM).contains(&self.leaves(term)) => {
                self.map_branches(term, |terms, side| {
                    let product = terms.scale(side, factor);
                    terms.offset(product, constant)
                })
            }
            _ => {
                let mut args: Args = smallvec![self.constant(width, constant)];
                for &(term, coefficient) in summands {
                    args.extend([self.constant(width, coefficient), term]);
                }
                self.bits_node(Op::Sum, &args)
            }
        }
    }

    pub(super) fn scale(&mut self, a: Term, factor: U256) -> Term {
        let scaled = self.scaled(a, factor);
        self.sum(scaled)
    }

    fn scaled(&mut self, a: Term, factor: U256) -> Linear {
        let linear = self.linear(a);
        let is_unit = factor == U256::ONE || factor == mask(a.width());
        // Multiplying out a sum that may wrap would hide from the solver what the path knows about that sum.
        if linear.summands.len() > 1 && !is_unit && !self.is_plain_sum(a) {
            return Linear { constant: U256::ZERO, summands: smallvec![(a, U256::ONE)], ..linear }.scaled(factor);
        }
        linear.scaled(factor)
    }

    /// Whether `term` is a sum that never wraps around.
    pub(super) fn is_plain_sum(&self, term: Term) -> bool {
        let ranges = || self.args(term).iter().map(|&arg| self.range(arg)).collect::<SmallVec<[Range; 5]>>();
        self.op(term) == Some(Op::Sum) && sum_interval(term.width(), &ranges()).is_some()
    }

    pub(super) fn rebuild_sum(&mut self, args: &[Term]) -> Term {
        let mut total = self.linear(args[0]);
        for pair in args[1..].chunks(2) {
            total.append(self.scaled(pair[1], self.value(pair[0]).expect("a constant coefficient")));
        }
        self.normalise(&mut total);
        self.sum(total)
    }

    /// `ite(c, r + 1, r)` becomes `r + ite(c, 1, 0)`, which solvers find far easier.
    pub(super) fn lift_shared_summands(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        if a.is_constant() || b.is_constant() {
            return None;
        }
        let (left, right) = (self.linear(a), self.linear(b));
        let (shared, left) = left.split(|term, coefficient| right.summands.contains(&(term, coefficient)));
        if shared.summands.is_empty() {
            return None;
        }
        let (_, right) = right.split(|term, coefficient| shared.summands.contains(&(term, coefficient)));
        let (left, right) = (self.sum(left), self.sum(right));
        // A remainder that looks negative would wrap, and the sum would lose its interval.
        let is_small = |side: Term| !is_negative(side.width(), self.range(side).high);
        if !(left.is_constant() && right.is_constant() || is_small(left) && is_small(right)) {
            return None;
        }
        let (shared, choice) = (self.sum(shared), self.ite(condition, left, right));
        Some(self.add(shared, choice))
    }
}
