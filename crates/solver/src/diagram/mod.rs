//! Decides a query without a solver, by building the decision diagram of each of its bits.
//!
//! With the bits of all variables interleaved, sums, comparisons and masks of a few words have small diagrams at any
//! width. A solver has to search through those. Products of wide unknowns have no small diagrams, and use up the steps.

mod graph;
mod words;

use crate::race::Outcome;
use everypath_term::{Facts, Model, Op, Term, Terms, U256, is_negative, mask};
use graph::{Bit, Graph};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use words::Word;

/// Operations recurse through the levels.
const MOST_LEVELS: usize = 4096;

struct Circuit<'a> {
    terms: &'a Terms,
    graph: Graph<'a>,
    words: FxHashMap<Term, Word>,
}

fn constant(value: U256, width: u16) -> Word {
    (0..width.max(1)).map(|place| Bit::known(value.bit(place.into()))).collect()
}

/// The variables that say how far other variables are shifted. Until they are known, every bit must be remembered.
fn shift_amounts(terms: &Terms, nodes: &[Term]) -> Vec<Term> {
    let (mut amounts, mut shifted) = (Vec::new(), FxHashSet::default());
    for term in nodes.iter().rev() {
        match (terms.op(*term), terms.args(*term)) {
            (Some(Op::Shl | Op::Lshr | Op::Ashr), &[word, amount]) => {
                shifted.insert(word);
                amounts.push(amount);
            }
            (_, args) if shifted.contains(term) => shifted.extend(args.iter().filter(|arg| !arg.is_bool())),
            _ => {}
        }
    }
    terms.variables(&amounts).into_iter().filter(|amount| !shifted.contains(amount)).collect()
}

impl Circuit<'_> {
    /// Returns the variable and the place of each level. Bits that `facts` fix get none, and go into `model`.
    fn declare(&mut self, nodes: &[Term], facts: &Facts, model: &mut Model) -> Option<Vec<(Term, usize)>> {
        let mut levels = Vec::new();
        for &variable in nodes.iter().filter(|&&term| matches!(self.terms.op(term), Some(Op::Var(_)))) {
            let range = facts.range(self.terms, variable);
            model.values.insert(variable, range.always);
            self.words.insert(variable, constant(range.always, variable.width()));
            let open = range.maybe & !range.always;
            levels.extend((0..open.bit_len()).filter(|&place| open.bit(place)).map(|place| (variable, place)));
            if levels.len() > MOST_LEVELS {
                return None;
            }
        }
        let amounts = shift_amounts(self.terms, nodes);
        levels.sort_by_key(|&(variable, place)| Reverse((variable.is_bool() || amounts.contains(&variable), place)));
        for (level, (variable, place)) in (0..).zip(&levels) {
            self.words.get_mut(variable).expect("it was declared")[*place] = self.graph.variable(level);
        }
        Some(levels)
    }

    fn word(&self, term: Term) -> Word {
        self.terms.value(term).map_or_else(|| self.words[&term].clone(), |value| constant(value, term.width()))
    }

    fn sum(&mut self, args: &[Term]) -> Option<Word> {
        let width = args[0].width();
        args[1..].chunks(2).try_fold(self.word(args[0]), |total, pair| {
            let (by, summand) = (self.terms.value(pair[0])?, self.word(pair[1]));
            let subtracts = is_negative(width, by);
            let size = if subtracts { by.wrapping_neg() & mask(width) } else { by };
            let product = self.graph.multiply(&summand, &constant(size, width))?;
            self.graph.add_or_subtract(&total, &product, subtracts)
        })
    }

    fn condition(&mut self, condition: Term) -> Option<Bit> {
        let terms = self.terms;
        for term in terms.below(&[condition], |_, term| !self.words.contains_key(&term)) {
            let word = match terms.op(term)? {
                Op::Sum => self.sum(terms.args(term))?,
                op => {
                    let args: Vec<Word> = terms.args(term).iter().map(|&arg| self.word(arg)).collect();
                    self.graph.apply(op, &args.iter().map(Vec::as_slice).collect::<Vec<_>>(), term.width().into())?
                }
            };
            self.graph.spend(word.len())?;
            self.words.insert(term, word);
        }
        Some(self.word(condition)[0])
    }
}

/// `facts` follow from `conditions`, which hold no arrays. Gives up after `steps`, or soon after `is_wanted` says no.
pub fn decide(
    terms: &Terms,
    conditions: &[Term],
    facts: &Facts,
    steps: usize,
    is_wanted: &mut dyn FnMut() -> bool,
) -> Option<Outcome> {
    let mut circuit = Circuit { terms, graph: Graph::new(steps, is_wanted), words: FxHashMap::default() };
    let mut model = Model::default();
    let levels = circuit.declare(&terms.nodes(conditions), facts, &mut model)?;
    let mut all = Bit::ONE;
    // The newest conditions are the likeliest to contradict each other, and then the rest need no diagrams.
    for &condition in conditions.iter().rev() {
        let holds = circuit.condition(condition)?;
        all = circuit.graph.and(all, holds)?;
        if all == Bit::ZERO {
            return Some(Outcome::Unsat);
        }
    }
    for level in circuit.graph.least_witness(all) {
        let (variable, place) = levels[level as usize];
        model.values.get_mut(&variable)?.set_bit(place, true);
    }
    Some(Outcome::Sat(model))
}
