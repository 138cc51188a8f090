//! Small polynomials whose unknowns are terms. Each operation gives up when its result would not be small.

use crate::{Term, U256};
use std::collections::BTreeMap;

const MOST_MONOMIALS: usize = 64;
/// How many terms a reader may look at.
pub const MOST_STEPS: usize = 200;

pub trait Coefficient: Copy + Default + PartialEq {
    fn plus_product(self, a: Self, b: Self) -> Option<Self>;
}

impl Coefficient for i64 {
    fn plus_product(self, a: i64, b: i64) -> Option<i64> {
        self.checked_add(a.checked_mul(b)?)
    }
}

/// Modulo 2^256.
impl Coefficient for U256 {
    fn plus_product(self, a: U256, b: U256) -> Option<U256> {
        Some(self.wrapping_add(a.wrapping_mul(b)))
    }
}

/// From the sorted factors of each monomial to its coefficient.
pub type Polynomial<C> = BTreeMap<Vec<Term>, C>;

/// Leaves no coefficient that is zero.
pub fn add<C: Coefficient>(mut sum: Polynomial<C>, other: &Polynomial<C>, times: C) -> Option<Polynomial<C>> {
    for (factors, &coefficient) in other {
        let own = sum.entry(factors.clone()).or_default();
        *own = own.plus_product(coefficient, times)?;
    }
    sum.retain(|_, coefficient| *coefficient != C::default());
    (sum.len() <= MOST_MONOMIALS).then_some(sum)
}

pub fn multiply<C: Coefficient>(a: &Polynomial<C>, b: &Polynomial<C>) -> Option<Polynomial<C>> {
    a.iter().try_fold(Polynomial::new(), |sum, (left, &times)| {
        let product = |(right, &coefficient): (&Vec<Term>, &C)| {
            let mut factors = [&left[..], right].concat();
            factors.sort_unstable();
            (factors, coefficient)
        };
        let is_small = b.keys().all(|right| left.len() + right.len() <= MOST_MONOMIALS);
        add(sum, &is_small.then(|| b.iter().map(product).collect())?, times)
    })
}
