//! Facts that may be worth proving, the likeliest first. Quantities are given by their positions in the vocabulary.

use super::fact::{Comparison, Fact, Operand, Relation, Side};
use super::samples::Samples;
use super::vocabulary::{Vocabulary, Word};
use Operand::{Constant, FirstKey, Now, OnArrival};
use Relation::{AtMost, Equal, Unequal};
use Side::{Only, Product, Sum};
use everypath_term::{Summand, U256, mask};

/// Of so many quantities, every three are tried together.
const MOST_IN_TRIPLES: usize = 24;
const MOST_IN_GUARDED_TRIPLES: usize = 8;
const MOST_GUARDS: usize = 64;
const MOST_CANDIDATES: usize = 60_000;
const ZERO: Side<usize> = Only(Constant(U256::ZERO));
const NOUGHT: Number = Number { value: [U256::ZERO; 2], is_known: true };

#[derive(Clone, Copy)]
pub struct Number {
    /// The high word first.
    pub value: [U256; 2],
    /// If not, it could as well be any other.
    pub is_known: bool,
}

pub struct Point {
    pub first_key: U256,
    /// The value of each quantity for some keys, on arrival and now.
    pub numbers: [Vec<Number>; 2],
}

impl Point {
    fn operand(&self, operand: &Operand<usize>) -> Number {
        match *operand {
            Constant(value) => Number { value: [U256::ZERO, value], is_known: true },
            OnArrival(quantity) => self.numbers[0][quantity],
            Now(quantity) => self.numbers[1][quantity],
            FirstKey => Number { value: [U256::ZERO, self.first_key], is_known: true },
        }
    }

    fn side(&self, side: &Side<usize>) -> [U256; 2] {
        let (Only(a) | Sum(a, _) | Product(a, _), Only(b) | Sum(_, b) | Product(_, b)) = (side, side);
        let ([high, low], [other_high, other_low]) = (self.operand(a).value, self.operand(b).value);
        let (high, (low, is_over)) = match side {
            Only(_) => (high, (low, false)),
            Sum(..) => (high.wrapping_add(other_high), low.overflowing_add(other_low)),
            Product(..) => (U256::ZERO, low.overflowing_mul(other_low)),
        };
        [high.wrapping_add(U256::from(is_over)), low]
    }

    fn holds(&self, Comparison(left, relation, right): &Comparison<usize>) -> bool {
        match (relation, self.side(left).cmp(&self.side(right))) {
            (Equal, order) => order.is_eq(),
            (Unequal, order) => order.is_ne(),
            (AtMost, order) => order.is_le(),
        }
    }

    fn knows(&self, comparison: &Comparison<usize>) -> bool {
        comparison.operands().all(|operand| self.operand(operand).is_known)
    }

    /// If `is_bold`, one known quantity is enough.
    pub fn refutes(&self, fact: &Fact<usize>, is_bold: bool) -> bool {
        let Fact::Implication(premise, conclusion) = fact else { return false };
        let is_known = match is_bold {
            true => conclusion.operands().any(|it| matches!(it, Now(_)) && self.operand(it).is_known),
            // No word makes up for a total that needs two.
            false => {
                self.knows(conclusion)
                    || matches!(conclusion, Comparison(Only(total), ..) if self.operand(total).value[0] != U256::ZERO)
            }
        };
        is_known && premise.as_ref().is_none_or(|it| self.knows(it) && self.holds(it)) && !self.holds(conclusion)
    }
}

fn now(quantity: usize) -> Side<usize> {
    Only(Now(quantity))
}

fn pairs(count: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..count).flat_map(move |a| (0..count).filter(move |&b| b != a).map(move |b| (a, b)))
}

impl<C: Copy> Word<C> {
    /// Whether it is small, so that it may be a flag or a phase.
    fn is_flag(&self) -> bool {
        self.quantity.summand.is_none() && self.quantity.field.bits.1 <= 8
    }

    fn limits(&self) -> impl Iterator<Item = U256> {
        let mut limits = Vec::from_iter(self.constants.iter().map(|&(value, _)| value).chain([U256::ZERO]));
        limits.retain(|&limit| limit < mask(self.quantity.field.bits.1) || self.quantity.summand.is_some());
        limits.sort_unstable();
        limits.dedup();
        limits.into_iter()
    }
}

impl<C: Copy + PartialEq> Vocabulary<C> {
    fn arity(&self, comparison: &Comparison<usize>) -> usize {
        let quantities = comparison.operands().filter_map(Operand::quantity);
        quantities.map(|&at| self.words[at].quantity.arity()).max().unwrap_or(0)
    }

    /// The keys must agree, an address is neither added nor ordered, and a count of addresses only equals a number.
    fn is_well_typed(&self, fact: &Fact<usize>) -> bool {
        let Fact::Implication(premise, conclusion) = fact else { return true };
        let is_fit = |comparison: &Comparison<usize>| {
            let mut words = comparison.operands().filter_map(Operand::quantity).map(|&at| &self.words[at]);
            let is_plain = match comparison {
                Comparison(Only(Constant(U256::ONE)), AtMost, Only(_)) | Comparison(Only(_), AtMost, ZERO) => true,
                Comparison(Only(_), relation, Only(_)) => *relation != AtMost,
                _ => false,
            };
            let is_count =
                |word: &Word<C>| matches!(word.quantity.summand, Some(Summand::Occurrence | Summand::Nonzero));
            if words.clone().any(is_count) && !matches!(comparison, Comparison(Only(_), Equal, Only(_))) {
                return false;
            }
            words.clone().all(|word| !word.is_address()) || (is_plain && words.all(Word::is_address))
        };
        let agrees = |&a: &usize| fact.quantities().all(|&b| self.words[a].has_keys_like(&self.words[b]));
        premise.iter().chain([conclusion]).all(is_fit) && fact.quantities().all(agrees)
    }

    fn simple_comparisons(&self) -> Vec<Comparison<usize>> {
        let (count, quantity) = (self.words.len(), |at: usize| &self.words[at].quantity);
        let is_total = |at: usize| quantity(at).summand.is_some();
        let is_flag = |at: usize| self.words[at].is_flag();
        let alike = pairs(count).filter(|&(a, b)| a > b && quantity(a).arity() == quantity(b).arity());
        let (of_totals, of_others): (Vec<_>, Vec<_>) = alike.partition(|&(a, _)| is_total(a));
        let mut all = Vec::from_iter(of_totals.into_iter().map(|(a, b)| Comparison(now(a), Equal, now(b))));
        all.extend((0..count).map(|at| Comparison(now(at), Equal, Only(OnArrival(at)))));
        all.extend(of_others.into_iter().map(|(a, b)| Comparison(now(a), Equal, now(b))));
        // A total is at least each of its entries, so a bound on it says more.
        let mut ordered = Vec::from_iter(pairs(count).filter(|&(a, b)| quantity(a).arity() >= quantity(b).arity()));
        ordered.sort_by_key(|&(a, b)| (!is_total(a), is_total(b), quantity(a).arity() - quantity(b).arity()));
        ordered.retain(|&(a, b)| quantity(a).field != quantity(b).field && is_flag(a) == is_flag(b));
        all.extend(ordered.into_iter().map(|(a, b)| Comparison(now(a), AtMost, now(b))));
        for (at, word) in self.words.iter().enumerate() {
            all.extend(word.limits().map(|limit| Comparison(now(at), AtMost, Only(Constant(limit)))));
            let above = word.limits().map(|limit| limit.saturating_add(U256::ONE)).collect::<Vec<_>>();
            all.extend(above.into_iter().rev().map(|least| Comparison(Only(Constant(least)), AtMost, now(at))));
            all.push(Comparison(Only(OnArrival(at)), AtMost, now(at)));
            all.push(Comparison(now(at), AtMost, Only(OnArrival(at))));
        }
        all
    }

    /// Of the quantities at these `positions`.
    fn compound_comparisons(&self, positions: &[usize]) -> Vec<Comparison<usize>> {
        let arity = |at: usize| self.words[at].quantity.arity();
        let all_pairs = pairs(positions.len()).map(|(a, b)| (positions[a], positions[b]));
        let (mut equations, mut bounds) = (Vec::new(), Vec::new());
        let mut add = |left: Side<usize>, right: Side<usize>| {
            equations.push(Comparison(left, Equal, right));
            bounds.extend([Comparison(left, AtMost, right), Comparison(right, AtMost, left)]);
        };
        for (a, b) in all_pairs.clone().filter(|&(a, b)| arity(a) == arity(b)) {
            self.words[a].factors.iter().for_each(|&factor| add(Product(Now(a), Constant(factor)), now(b)));
            if a < b {
                add(Sum(Now(a), Now(b)), Sum(OnArrival(a), OnArrival(b)));
                add(Sum(Now(a), OnArrival(b)), Sum(Now(b), OnArrival(a)));
            }
        }
        for (a, b) in all_pairs.filter(|(a, b)| a < b) {
            for &c in positions.iter().filter(|&&c| c != a && c != b && arity(c) == arity(a).max(arity(b))) {
                if arity(a) == arity(b) {
                    add(Sum(Now(a), Now(b)), now(c));
                }
                add(Product(Now(a), Now(b)), now(c));
            }
        }
        let is_linear = |comparison: &Comparison<usize>| {
            ![comparison.0, comparison.2].iter().any(|side| matches!(side, Product(Now(_), Now(_))))
        };
        bounds.retain(is_linear);
        [equations, bounds].concat()
    }

    fn guards(&self) -> Vec<Comparison<usize>> {
        let mut words =
            Vec::from_iter(self.words.iter().enumerate().filter(|(_, word)| word.quantity.summand.is_none()));
        words.sort_by_key(|(_, word)| !word.is_flag());
        let mut all = Vec::new();
        for (at, word) in words {
            for &(value, is_equation) in word.constants.iter().chain(&[(U256::ZERO, true)]) {
                let (limit, above) = (Only(Constant(value)), Only(Constant(value.saturating_add(U256::ONE))));
                let both = match is_equation || value.is_zero() {
                    true => [Comparison(now(at), Unequal, limit), Comparison(now(at), Equal, limit)],
                    false => [Comparison(now(at), AtMost, limit), Comparison(above, AtMost, now(at))],
                };
                all.extend(both.into_iter().filter(|_| value.bit_len() < 128));
            }
        }
        let mut known = Vec::new();
        all.retain(|guard| {
            !known.contains(guard) && {
                known.push(*guard);
                true
            }
        });
        let flags =
            all.iter().take_while(|it| it.operands().filter_map(Operand::quantity).all(|&at| self.words[at].is_flag()));
        let (after_flags, one) = (flags.count(), Constant(U256::ONE));
        let compared = self
            .compared
            .iter()
            .flat_map(|&[a, b]| [Comparison(Sum(Now(a), one), AtMost, now(b)), Comparison(now(b), AtMost, now(a))]);
        all.splice(after_flags..after_flags, compared);
        all.truncate(MOST_GUARDS);
        all
    }

    /// That nothing is written for the zero address, or for an identifier that a counter has yet to reach.
    fn untouched_entries(&self) -> Vec<Fact<usize>> {
        let plain = self.words.iter().enumerate().filter(|(_, word)| word.quantity.summand.is_none());
        let (entries, scalars): (Vec<_>, Vec<_>) = plain.partition(|(_, word)| word.quantity.arity() > 0);
        let counters = scalars.into_iter().filter(|(_, word)| !word.is_address() && !word.is_flag());
        let past = |at: usize| [now(at), Sum(Now(at), Constant(U256::ONE))];
        let is_past =
            Vec::from_iter(counters.flat_map(|it| past(it.0)).map(|it| Comparison(it, AtMost, Only(FirstKey))));
        let (is_nobody, mut all) = ([Comparison(Only(FirstKey), Equal, ZERO)], Vec::new());
        for (at, word) in entries {
            let guards = if word.is_keyed_by_address() { &is_nobody[..] } else { &is_past };
            let is_kept = Comparison(now(at), Equal, Only(OnArrival(at)));
            all.extend(guards.iter().map(|&guard| Fact::Implication(Some(guard), is_kept)));
        }
        all
    }

    /// Those that hold in all `samples`.
    pub fn candidates(&self, samples: &Samples) -> Vec<Fact<usize>> {
        let Samples { points, claims } = samples;
        let is_idle = |at: usize| points.iter().all(|point| point.holds(&Comparison(now(at), Equal, ZERO)));
        let is_amount = |word: &Word<C>| !word.is_flag() && !word.is_address() && word.quantity.arity() <= 1;
        let mut amounts =
            Vec::from_iter((0..self.words.len()).filter(|&at| is_amount(&self.words[at]) && !is_idle(at)));
        amounts.sort_by_key(|&at| self.words[at].quantity.arity());
        let first = |count: usize| self.compound_comparisons(&amounts[..amounts.len().min(count)]);
        let (simple, compound) = (self.simple_comparisons(), first(MOST_IN_TRIPLES));
        let holds = |fact: &Fact<usize>, points: &[&Point]| !points.iter().any(|point| point.refutes(fact, false));
        let every: Vec<&Point> = points.iter().collect();
        let mut all = Vec::from_iter((0..claims.len()).filter(|&number| claims[number]).map(Fact::Claim));
        let mut plain =
            Vec::from_iter(simple.iter().chain(&compound).filter(|&&it| holds(&Fact::Implication(None, it), &every)));
        // An equation says more, and few hold by chance.
        plain.sort_by_key(|comparison| comparison.1 != Equal);
        all.extend(plain.into_iter().map(|&comparison| Fact::Implication(None, comparison)));
        all.extend(self.untouched_entries().into_iter().filter(|fact| holds(fact, &every)));
        let (mut likely, mut unlikely) = (Vec::new(), Vec::new());
        let conclusions = [simple, first(MOST_IN_GUARDED_TRIPLES)].concat();
        let is_general: Vec<bool> = conclusions.iter().map(|&it| holds(&Fact::Implication(None, it), &every)).collect();
        let unused = Point { first_key: U256::MAX, numbers: [0, 1].map(|_| vec![NOUGHT; self.words.len()]) };
        for guard in self.guards() {
            let applies: Vec<&Point> =
                points.iter().filter(|point| point.knows(&guard) && point.holds(&guard)).collect();
            // Then it guards nothing that does not depend on its keys.
            let holds_of_unused_keys = unused.holds(&guard);
            let is_about_guard = |conclusion: &Comparison<usize>| {
                let is_its = |&at: &usize| guard.operands().any(|operand| operand.quantity() == Some(&at));
                conclusion.operands().filter_map(Operand::quantity).all(is_its)
            };
            for (&conclusion, &is_general) in conclusions.iter().zip(&is_general).filter(|it| !is_about_guard(it.0)) {
                let fact = Fact::Implication(Some(guard), conclusion);
                if holds_of_unused_keys && self.arity(&guard) > self.arity(&conclusion) {
                    continue;
                } else if is_general || applies.is_empty() {
                    unlikely.push(fact);
                } else if holds(&fact, &applies) {
                    likely.push(fact);
                }
            }
        }
        all.extend(likely.into_iter().chain(unlikely));
        all.retain(|fact| self.is_well_typed(fact));
        all.truncate(MOST_CANDIDATES);
        all
    }
}
