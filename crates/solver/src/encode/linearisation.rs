//! Incremental linearisation. Each product is a variable, and a model that gets products wrong is answered with
//! lemmas that it violates: that a product distributes, and that the product of two linear facts is not negative.
//!
//! Each lemma holds of all integers. So the forms of the terms and the model only choose among lemmas.

use super::form::{Basis, Form};
use super::integers::numeral;
use super::outline::{Combination, Outline, Product};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

/// The candidates for lemmas grow with the cube of this.
pub const MOST_PRODUCTS: usize = 40;
const LEMMAS_IN_AN_ORDER: usize = 20;
const MOST_PLAIN_BITS: u64 = 200;
const MOST_ROUNDS: usize = 60;
const MOST_CANDIDATES: usize = 50_000;

pub type Values = FxHashMap<String, BigInt>;

/// Two atoms, the smaller first.
type Monomial = [usize; 2];

pub struct Linearisation {
    outline: Outline,
    /// Atom zero is the number one.
    atoms: Vec<String>,
    monomials: BTreeSet<Monomial>,
    lemmas: FxHashSet<String>,
    /// Whether the plain lemmas have once been of no use, so that choices are followed and any two facts multiplied.
    is_thorough: bool,
    /// The values of the names in each round.
    models: Vec<Values>,
}

fn name_of([a, b]: Monomial) -> String {
    format!("m{a}_{b}")
}

impl Linearisation {
    pub fn new(outline: Outline) -> Linearisation {
        let (monomials, lemmas) = Default::default();
        Linearisation { outline, atoms: vec!["1".into()], monomials, lemmas, is_thorough: false, models: Vec::new() }
    }

    /// Those whose values `refine` needs.
    pub fn names(&self) -> BTreeSet<String> {
        let Outline { products, sums, choices, comparisons } = &self.outline;
        let combined = sums.values().chain(comparisons).flatten().map(|(_, name)| name);
        let multiplied = products.iter().flat_map(|it| it.factors.iter().chain([&it.name]));
        let all = combined.chain(multiplied).chain(sums.keys()).chain(choices.values().flatten());
        let named = all.filter(|it| it.parse::<BigInt>().is_err()).cloned();
        named.chain(self.monomials.iter().copied().map(name_of)).collect()
    }

    /// Commands that rule out a model. `None` if it finds none.
    pub fn refine(&mut self, values: &Values) -> Option<String> {
        (self.models.len() < MOST_ROUNDS).then(|| self.models.push(values.clone()))?;
        loop {
            let mut round = Round { of: self, values, forms: FxHashMap::default(), commands: String::new() };
            round.run();
            if !round.commands.is_empty() {
                return Some(round.commands);
            } else if std::mem::replace(&mut self.is_thorough, true) {
                return None;
            }
        }
    }
}

/// A lemma that a model violates.
struct Candidate<'a> {
    factors: [&'a Form; 2],
    /// How often an earlier model made a factor negative.
    denials: usize,
    /// How many monomials it would add.
    new: usize,
    size: usize,
}

/// The search for lemmas against one model.
struct Round<'a> {
    of: &'a mut Linearisation,
    values: &'a Values,
    forms: FxHashMap<String, Form>,
    commands: String,
}

impl Round<'_> {
    fn run(&mut self) {
        let (basis, factors) = self.basis();
        let (mut operands, mut quotients) = (BTreeSet::new(), BTreeSet::new());
        for at in 0..self.of.outline.products.len() {
            let Product { name, factors: [x, y], is_division } = &self.of.outline.products[at];
            let (name, x, y, is_division) = (name.clone(), x.clone(), y.clone(), *is_division);
            let [a, b] = [&x, &y].map(|factor| factors[factor].clone());
            let premise = format!("(and (= {x} {}) (= {y} {}))", self.spell(&a), self.spell(&b));
            let expanded = self.expand(&a, &b);
            self.add(format!("(=> {premise} (= {name} {expanded}))"));
            if is_division { &mut quotients } else { &mut operands }.insert(a);
            operands.insert(b);
        }
        // The model says nothing of the monomials that are new.
        if self.commands.is_empty() {
            let gaps = self.gaps(&basis, factors.into_keys());
            let facts = self.facts(&basis, &operands, &quotients, &gaps);
            let mut multipliers = BTreeSet::from_iter(operands.iter().map(|it| self.absolute(it)).chain(gaps));
            if self.of.is_thorough {
                multipliers.extend(facts.iter().take(MOST_CANDIDATES / facts.len().max(1)).cloned());
            }
            self.multiply(&facts, &multipliers);
        }
    }

    /// With each factor in terms of it. Long sums would multiply the monomials.
    fn basis(&mut self) -> (Basis, FxHashMap<String, Form>) {
        let products = self.of.outline.products.iter();
        let names = products.flat_map(|it| [(!it.is_division, it.factors[0].clone()), (true, it.factors[1].clone())]);
        let mut factors = Vec::from_iter(
            names.collect::<Vec<_>>().into_iter().map(|(is_late, name)| (is_late, self.form(&name), name)),
        );
        factors.sort_by_key(|(is_late, form, _)| (*is_late, form.len()));
        let mut basis = Basis::default();
        let forms = factors.into_iter().map(|(_, form, name)| (basis.extend(&form, self.atom(&name)), name));
        let forms = forms.map(|(form, name)| (name, form)).collect();
        (basis, forms)
    }

    fn atom(&mut self, name: &str) -> usize {
        self.of.atoms.iter().position(|atom| atom == name).unwrap_or_else(|| {
            self.of.atoms.push(name.into());
            self.of.atoms.len() - 1
        })
    }

    fn value_of_name(&self, name: &str) -> BigInt {
        self.values.get(name).cloned().or_else(|| name.parse().ok()).unwrap_or_default()
    }

    fn value(&self, form: &Form) -> BigInt {
        form.terms().map(|(atom, coefficient)| coefficient * self.value_of_name(&self.of.atoms[atom])).sum()
    }

    fn combine(&mut self, combination: &Combination) -> Form {
        combination.iter().fold(Form::default(), |sum, (coefficient, name)| sum.plus(coefficient, &self.form(name)))
    }

    /// A linear form that has the value of `name` in this model.
    fn form(&mut self, name: &str) -> Form {
        if let Some(form) = self.forms.get(name) {
            return form.clone();
        }
        let (value, outline) = (self.value_of_name(name), &self.of.outline);
        let sides = outline.choices.get(name).filter(|_| self.of.is_thorough).into_iter().flatten();
        let chosen =
            { sides }.find(|side| self.value_of_name(side) == value).map(|side| vec![(1.into(), side.clone())]);
        let form = match outline.sums.get(name).cloned().or(chosen) {
            Some(combination) => self.combine(&combination),
            None if name.parse::<BigInt>().is_ok() => Form::default(),
            None => Form::atom(self.atom(name)),
        };
        let form = form.offset(value - self.value(&form));
        self.forms.insert(name.into(), form.clone());
        form
    }

    fn absolute(&self, form: &Form) -> Form {
        if self.value(form).is_negative() { form.negated() } else { form.clone() }
    }

    /// How far apart factors are that share summands, such as a total before and after a deposit.
    fn gaps(&self, basis: &Basis, names: impl Iterator<Item = String>) -> BTreeSet<Form> {
        let sums = BTreeSet::from_iter(names.map(|name| self.forms[&name].clone()));
        let gaps = pairs(&sums).filter(|(a, b)| a.atoms().any(|atom| b.atoms().any(|other| other == atom)));
        let gaps = gaps.filter_map(|(a, b)| basis.express(&a.minus(b)));
        gaps.filter(|gap| !gap.is_constant()).map(|gap| self.absolute(&gap)).collect()
    }

    /// Forms that are not negative in this model, and as strict as integers allow.
    fn facts(
        &mut self,
        basis: &Basis,
        operands: &BTreeSet<Form>,
        quotients: &BTreeSet<Form>,
        gaps: &BTreeSet<Form>,
    ) -> Vec<Form> {
        let all = operands | quotients;
        let mut signed = Vec::from_iter(all.iter().cloned().chain(pairs(&all).map(|(a, b)| a.minus(b))));
        for change in pairs(quotients).map(|(a, b)| self.absolute(&a.minus(b))) {
            signed.extend(gaps.iter().map(|gap| change.minus(gap)));
        }
        signed.extend(self.of.outline.comparisons.clone().iter().filter_map(|it| basis.express(&self.combine(it))));
        // The limits of words would fill the solver's tableau with long numbers.
        signed.retain(|form| self.of.is_thorough || form.terms().all(|(_, it)| it.bits() <= MOST_PLAIN_BITS));
        let facts =
            signed.into_iter().filter(|form| !form.is_constant()).flat_map(|form| match self.value(&form).is_zero() {
                true => vec![form.negated(), form],
                false => vec![self.absolute(&form), self.absolute(&form).offset((-1).into())],
            });
        let mut facts = Vec::from_iter(BTreeSet::from_iter(facts));
        facts.sort_by_key(Form::len);
        facts
    }

    /// Adds the simplest products of a fact and a multiplier that the model makes negative.
    fn multiply(&mut self, facts: &[Form], multipliers: &BTreeSet<Form>) {
        let atoms = Vec::from_iter(self.of.atoms.iter().map(|atom| self.value_of_name(atom)));
        let monomial = |a: usize, b: usize| {
            let known = self.values.get(&name_of([a.min(b), a.max(b)]));
            known.cloned().unwrap_or_else(|| &atoms[a] * &atoms[b])
        };
        // A fact that has held in every model is likely implied, so that the next cannot evade its lemmas.
        let denials = |form: &Form| {
            let value = |model: &Values| -> BigInt {
                let of_atom = |atom: usize| model.get(&self.of.atoms[atom]).cloned().unwrap_or_else(|| 1.into());
                form.terms().map(|(atom, coefficient)| coefficient * of_atom(atom)).sum()
            };
            self.of.models.iter().filter(|model| value(model).is_negative()).count()
        };
        let (facts, mut violated) = (Vec::from_iter(facts.iter().map(|fact| (fact, denials(fact)))), Vec::new());
        for multiplier in multipliers {
            let own_denials = denials(multiplier);
            let times = |a: usize| multiplier.terms().map(|(b, coefficient)| coefficient * monomial(a, b)).sum();
            let by_atom: Vec<BigInt> = (0..atoms.len()).map(times).collect();
            for &(fact, denials) in &facts {
                if fact.terms().map(|(a, coefficient)| coefficient * &by_atom[a]).sum::<BigInt>().is_negative() {
                    let all = fact.atoms().flat_map(|a| multiplier.atoms().map(move |b| [a.min(b), a.max(b)]));
                    let new = all.filter(|monomial| !self.of.monomials.contains(monomial)).count();
                    let size = fact.len() * multiplier.len();
                    violated.push(Candidate { factors: [fact, multiplier], denials: denials + own_denials, new, size });
                }
            }
        }
        // Neither order is always the better. Of implied facts, the long ones are those that the claim is about.
        let orders: [fn(&Candidate<'_>) -> [usize; 3]; 2] =
            [|it| [it.denials, it.new, !it.size], |it| [it.new, it.denials, it.size]];
        for order in orders {
            violated.sort_by_key(order);
            let enough = self.of.lemmas.len() + LEMMAS_IN_AN_ORDER;
            for &Candidate { factors: [a, b], .. } in &violated {
                if self.of.lemmas.len() < enough {
                    let expanded = self.expand(a, b);
                    self.add(format!("(=> (and (<= 0 {}) (<= 0 {})) (<= 0 {expanded}))", self.spell(a), self.spell(b)));
                }
            }
        }
    }

    fn add(&mut self, lemma: String) {
        let command = format!("(assert {lemma})\n");
        if self.of.lemmas.insert(lemma) {
            self.commands += &command;
        }
    }

    fn spell(&self, form: &Form) -> String {
        sum(form.terms().map(|(atom, coefficient)| (coefficient, self.of.atoms[atom].clone())))
    }

    /// The product as a sum of monomials. They are real, which spares the solver a search for whole numbers.
    fn expand(&mut self, a: &Form, b: &Form) -> String {
        let mut expanded = BTreeMap::<Monomial, BigInt>::new();
        for ((x, first), (y, second)) in a.terms().flat_map(|x| b.terms().map(move |y| (x, y))) {
            *expanded.entry([x.min(y), x.max(y)]).or_default() += first * second;
        }
        sum(expanded.iter().filter(|(_, coefficient)| !coefficient.is_zero()).map(|(&monomial, coefficient)| {
            if let [0, atom] = monomial {
                return (coefficient, self.of.atoms[atom].clone());
            } else if self.of.monomials.insert(monomial) {
                writeln!(self.commands, "(declare-const {} Real)", name_of(monomial)).expect("writing to a string");
            }
            (coefficient, name_of(monomial))
        }))
    }
}

fn pairs(forms: &BTreeSet<Form>) -> impl Iterator<Item = (&Form, &Form)> {
    forms.iter().enumerate().flat_map(|(at, a)| forms.iter().take(at).map(move |b| (a, b)))
}

fn sum<'a>(terms: impl Iterator<Item = (&'a BigInt, String)>) -> String {
    let scaled = terms.map(|(coefficient, name)| format!(" (* {} {name})", numeral(coefficient)));
    format!("(+ 0{})", scaled.collect::<String>())
}
