//! Facts for a claim that adds up what a mapping holds for the items of a list, as suites written for forge do.
//!
//! A dry run does not see the end of that loop, so no counterexample asks for them. They are taken up at the start.

use super::certificate::Certificate;
use super::fact::{Comparison, Fact, Field, List, Operand, Quantity, Relation, Side};
use super::inference::Inference;
use super::samples::Samples;
use super::survey::Survey;
use super::vocabulary::{Vocabulary, Word};
use super::{Facts, Induction, Inductive, Main};
use crate::Budget;
use everypath_term::{Pattern, Summand, U256};

const MOST_SEEDS_OF_SUM: usize = 3;

impl<C: Copy + PartialEq> List<C> {
    /// The list of which `field` is an item, in Solidity's layout: the items begin at the hash of the length's slot.
    pub fn of_item(field: &Field<C>) -> Option<List<C>> {
        let Some(Pattern::Hash { function, words, .. }) = field.pattern.as_ref().filter(|it| it.key_count() == 0)
        else {
            return None;
        };
        let [length] = &words[..] else { return None };
        let first = Pattern::Hash { function: *function, words: words.clone(), offset: U256::ZERO };
        Some(List { cell: field.cell, length: length.clone(), first, bits: field.bits })
    }

    fn item(&self) -> Field<C> {
        Field { cell: self.cell, pattern: Some(self.first.clone()), bits: self.bits }
    }
}

impl<C: Copy + PartialEq> Vocabulary<C> {
    /// The sum of each mapping that is read at the items of a list, and the count of each value in that list.
    fn add_lists(&mut self) {
        for (entries, list) in self.listed.clone() {
            let count = Quantity { field: list.item(), summand: Some(Summand::Occurrence), list: Some(list.clone()) };
            let sum = Quantity { field: entries, summand: Some(Summand::Value(0)), list: Some(list) };
            for quantity in [sum, count] {
                if self.words.iter().all(|word| word.quantity != quantity) {
                    self.words.push(Word::new(quantity));
                }
            }
        }
    }

    fn is_listed(&self, at: usize, arity: usize) -> bool {
        self.words[at].quantity.list.is_some() && self.words[at].quantity.arity() == arity
    }

    /// That a key is listed once if it has an entry, and otherwise not at all.
    fn memberships(&self) -> Vec<Fact<usize>> {
        let (positions, mut all) = (0..self.words.len(), Vec::new());
        let is = |at, relation, value| {
            Comparison(Side::Only(Operand::Now(at)), relation, Side::Only(Operand::Constant(value)))
        };
        let is_entry = |&at: &usize| self.words[at].quantity.summand.is_none() && self.words[at].quantity.arity() == 1;
        for count in positions.clone().filter(|&at| self.is_listed(at, 1)) {
            all.push(Fact::Implication(None, is(count, Relation::AtMost, U256::ONE)));
            for entry in positions.clone().filter(is_entry) {
                for (relation, times) in [(Relation::Unequal, U256::ONE), (Relation::Equal, U256::ZERO)] {
                    all.push(Fact::Implication(
                        Some(is(entry, relation, U256::ZERO)),
                        is(count, Relation::Equal, times),
                    ));
                }
            }
        }
        all
    }

    /// Nothing is said of single items, and little of the lists' totals.
    fn candidates_for_lists(&self, samples: &Samples) -> Vec<Fact<usize>> {
        let mut all = self.memberships();
        all.retain(|fact| !samples.points.iter().any(|point| point.refutes(fact, false)));
        let mut others = self.candidates(samples);
        let seeds = Vec::from_iter(self.seeds(&others).into_iter().map(|at| others[at]));
        let is_plain = |&at: &usize| {
            let Quantity { field, list, .. } = &self.words[at].quantity;
            list.is_none() && List::of_item(field).is_none_or(|own| self.listed.iter().all(|(_, list)| *list != own))
        };
        others.retain(|fact| matches!(fact, Fact::Implication(..)) && fact.quantities().all(is_plain));
        let is_summed = |&at: &usize| self.listed.iter().any(|(entries, _)| *entries == self.words[at].quantity.field);
        others.sort_by_key(|fact| !(matches!(fact, Fact::Implication(None, _)) && fact.quantities().any(is_summed)));
        [all, others, seeds].concat()
    }

    /// The positions of the likeliest `candidates` about each sum.
    fn seeds(&self, candidates: &[Fact<usize>]) -> Vec<usize> {
        let is_about = |sum: usize, fact: &Fact<usize>| {
            let Fact::Implication(None, comparison) = fact else { return false };
            let is_plain = |operand: &Operand<usize>| match *operand {
                Operand::Now(at) => {
                    at == sum || (self.words[at].quantity.summand.is_none() && self.words[at].quantity.arity() == 0)
                }
                _ => false,
            };
            let is_linear = ![comparison.0, comparison.2].iter().any(|side| matches!(side, Side::Product(..)));
            is_linear && fact.quantities().any(|&at| at == sum) && comparison.operands().all(is_plain)
        };
        let sums = (0..self.words.len()).filter(|&at| self.is_listed(at, 0));
        sums.flat_map(|sum| {
            (0..candidates.len()).filter(move |&at| is_about(sum, &candidates[at])).take(MOST_SEEDS_OF_SUM)
        })
        .collect()
    }
}

impl<M: Inductive> Induction<'_, M> {
    pub(super) fn infer_for_lists(
        &self,
        survey: &mut Survey<'_, M>,
        certificate: &Certificate<M>,
        budget: &Budget,
    ) -> Option<Facts<M>> {
        Vocabulary::of(survey).listed.first()?;
        // The first iterations of its loop would weigh on every query, if the claim were assumed.
        let mut own = certificate.with_claim_as(Fact::Consequence);
        let survey = &mut self.survey(&mut own, budget).ok().filter(|_| own.cuts.len() == certificate.cuts.len())?;
        let mut vocabulary = Vocabulary::of(survey);
        vocabulary.add_lists();
        let samples = self.sample(&own, &vocabulary, &budget.at_most(budget.time_left() / 4));
        let candidates = Vec::from_iter(samples.iter().map(|samples| vocabulary.candidates_for_lists(samples)));
        let seeds = Some(vocabulary.seeds(candidates.first()?)).filter(|seeds| !seeds.is_empty())?;
        let inference = Inference::new(survey, &vocabulary, candidates);
        let mut facts = inference.for_the_sake_of(seeds).run(&budget.at_most(budget.time_left() / 2)).ok()?;
        facts[0].first()?;
        facts[0].extend(matches!(self.main, Main::Invariant { .. }).then_some(Fact::Consequence));
        Some(facts)
    }
}
