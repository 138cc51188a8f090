//! Linear forms over numbered atoms. Atom zero is the number one.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use std::collections::{BTreeMap, BTreeSet};

/// No coefficient is zero.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Form(BTreeMap<usize, BigInt>);

impl Form {
    pub fn atom(atom: usize) -> Form {
        Form([(atom, 1.into())].into())
    }

    pub fn terms(&self) -> impl Iterator<Item = (usize, &BigInt)> {
        self.0.iter().map(|(&atom, coefficient)| (atom, coefficient))
    }

    /// Without the number one.
    pub fn atoms(&self) -> impl Iterator<Item = usize> {
        self.0.keys().copied().filter(|&atom| atom != 0)
    }

    pub fn len(&self) -> usize {
        self.atoms().count()
    }

    pub fn is_constant(&self) -> bool {
        self.len() == 0
    }

    pub fn plus(&self, factor: &BigInt, other: &Form) -> Form {
        let mut sum = self.0.clone();
        other.terms().for_each(|(atom, coefficient)| *sum.entry(atom).or_default() += factor * coefficient);
        sum.retain(|_, coefficient| !coefficient.is_zero());
        Form(sum)
    }

    pub fn minus(&self, other: &Form) -> Form {
        self.plus(&(-1).into(), other)
    }

    pub fn negated(&self) -> Form {
        Form::default().minus(self)
    }

    pub fn offset(&self, by: BigInt) -> Form {
        self.plus(&by, &Form::atom(0))
    }
}

/// Few atoms in terms of which some forms can be written, found by Gaussian elimination.
#[derive(Default)]
pub struct Basis {
    atoms: BTreeSet<usize>,
    /// Each is an atom, and a form that is zero in which its coefficient is one.
    pivots: Vec<(usize, Form)>,
}

impl Basis {
    fn reduced(&self, form: &Form) -> Form {
        self.pivots.iter().fold(form.clone(), |form, (atom, zero)| match form.0.get(atom) {
            Some(coefficient) => form.plus(&-coefficient, zero),
            None => form,
        })
    }

    pub fn express(&self, form: &Form) -> Option<Form> {
        Some(self.reduced(form)).filter(|form| form.atoms().all(|atom| self.atoms.contains(&atom)))
    }

    /// Makes `form` expressible, if need be by taking in `atom`, which equals it.
    pub fn extend(&mut self, form: &Form, atom: usize) -> Form {
        let reduced = self.reduced(form);
        let foreign = Vec::from_iter(reduced.atoms().filter(|atom| !self.atoms.contains(atom)));
        match foreign.iter().find(|pivot| reduced.0[pivot].abs().is_one()).filter(|_| !reduced.0.contains_key(&atom)) {
            Some(&pivot) => {
                self.pivots.push((pivot, Form::default().plus(&reduced.0[&pivot], &reduced.minus(&Form::atom(atom)))));
                self.atoms.insert(atom);
                Form::atom(atom)
            }
            None => {
                self.atoms.extend(foreign);
                reduced
            }
        }
    }
}
