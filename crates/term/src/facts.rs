//! What a list of assumed conditions says about intervals. It settles easy questions without a solver.

use crate::{Op, Range, Term, Terms, U256, is_negative, mask};
use imbl::OrdMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How far below a term the facts are looked for, when asked on every branch.
const QUICK_DEPTH: u32 = 8;
const MOST_ORDERS: usize = 4;

/// Cheap to clone.
#[derive(Clone, Default)]
pub struct Facts {
    /// The least and the greatest value of a term, as constants.
    bounds: OrdMap<Term, (Term, Term)>,
    variable_bits: u64,
}

/// Ranges worked out under one set of facts.
#[derive(Default)]
pub struct RangeCache(FxHashMap<Term, Range>);

impl Facts {
    pub fn range(&self, terms: &Terms, term: Term) -> Range {
        self.range_to_depth(terms, term, QUICK_DEPTH, &mut RangeCache::default())
    }

    /// Looks to any depth if terms are asked for after their arguments, with one `cache`.
    pub fn range_cached(&self, terms: &Terms, term: Term, cache: &mut RangeCache) -> Range {
        self.range_to_depth(terms, term, QUICK_DEPTH, cache)
    }

    pub fn value(&self, terms: &Terms, term: Term) -> Option<U256> {
        let by_cases = || (!term.is_bool() && terms.is_finite(term)).then(|| self.resolve(terms, term).ok())?;
        terms.value(term).or_else(|| self.range(terms, term).single()).or_else(by_cases)
    }

    pub fn truth(&self, terms: &Terms, condition: Term) -> Option<bool> {
        self.value(terms, condition).map(|value| !value.is_zero())
    }

    /// Each bounded term with its least and greatest value.
    pub fn bounds(&self) -> impl Iterator<Item = (Term, Term, Term)> {
        self.bounds.iter().map(|(&term, &(low, high))| (term, low, high))
    }

    /// Whether the word `gap` is small, as `n - i` is where `i < n` is known and `n` is small. Ranges alone miss that.
    pub fn is_small(&self, terms: &mut Terms, gap: Term) -> bool {
        let (summands, width, mut ranges) = (terms.linear(gap).summands, gap.width(), RangeCache::default());
        let mut has_at_most =
            |terms: &Terms, bits: u16, term| self.range_cached(terms, term, &mut ranges).high.bit_len() < bits.into();
        summands.into_iter().filter(|&(_, factor)| is_negative(width, factor)).any(|(subtracted, factor)| {
            let factor = terms.constant(width, factor.wrapping_neg());
            self.orders_of(terms, subtracted).into_iter().any(|(low, high, is_strict)| {
                has_at_most(terms, width / 4, factor) && has_at_most(terms, width / 4, high) && {
                    // What is left of `gap` without a multiple of how far the two are apart.
                    let [low, high] = [low, high].map(|side| terms.resize(side, width));
                    let [low, high] = [low, high].map(|side| terms.mul(side, factor));
                    let rest = terms.total(width, &[gap, low, if is_strict { factor } else { Term::zero(width) }]);
                    let rest = terms.sub(rest, high);
                    has_at_most(terms, width / 2, rest)
                }
            })
        })
    }

    /// The latest that are known with `term` in the lesser side. Each has the two sides, and whether it is strict.
    fn orders_of(&self, terms: &Terms, term: Term) -> Vec<(Term, Term, bool)> {
        let narrow = terms.matching(term, Op::Concat).filter(|[top, _]| top.is_zero()).map_or(term, |[_, rest]| rest);
        let has_it = |side: Term| {
            [term, narrow].contains(&side) || (terms.op(side) == Some(Op::Sum) && terms.args(side).contains(&term))
        };
        let compared = self.bounds.iter().rev().filter_map(|(&atom, &(truth, _))| {
            let [a, b] = terms.matching(atom, Op::Ult).filter(|sides| !sides.iter().any(|it| it.is_constant()))?;
            Some(if truth == Term::TRUE { (a, b, true) } else { (b, a, false) }).filter(|&(low, ..)| has_it(low))
        });
        let divisor =
            terms.matching(narrow, Op::Urem).filter(|&[_, divisor]| !self.range(terms, divisor).low.is_zero());
        divisor.map(|[_, divisor]| (narrow, divisor, true)).into_iter().chain(compared).take(MOST_ORDERS).collect()
    }

    fn range_to_depth(&self, terms: &Terms, term: Term, depth: u32, cache: &mut RangeCache) -> Range {
        let Some(node) = terms.node(term).filter(|node| node.variable_bits & self.variable_bits != 0) else {
            return terms.range(term);
        };
        if let Some(&range) = cache.0.get(&term) {
            return range;
        }
        // A conflict means that no value satisfies the facts, and then any range is right.
        let narrowed = |range: Range, by: Range| range.meet(&by).unwrap_or(range);
        let mut range = node.range;
        if let Some(&(low, high)) = self.bounds.get(&term) {
            range = narrowed(range, Range::between(terms.range(low).low, terms.range(high).low));
        }
        if depth == 0 || range.single().is_some() || node.op.hides_ranges() || !term.is_scalar() {
            return range;
        }
        let below: SmallVec<[Range; 3]> =
            node.args.iter().map(|&arg| self.range_to_depth(terms, arg, depth - 1, cache)).collect();
        range = narrowed(range, terms.transfer(node.op, term.width(), &node.args, &below));
        cache.0.insert(term, range);
        range
    }

    /// Returns false if `condition` plainly contradicts the facts.
    #[must_use]
    pub fn assume(&mut self, terms: &mut Terms, condition: Term) -> bool {
        self.settle(terms, condition, true)
    }

    /// Records a value that the assumed conditions imply, however hard that is to see.
    pub fn fix(&mut self, terms: &Terms, term: Term, constant: Term) {
        self.record(terms, term, constant, constant);
    }

    fn settle(&mut self, terms: &mut Terms, condition: Term, holds: bool) -> bool {
        if let Some(opposite) = terms.negated(condition) {
            return self.settle(terms, opposite, !holds);
        }
        if self.truth(terms, condition) == Some(!holds) {
            return false;
        }
        let Some(op) = terms.op(condition) else { return true };
        self.record(terms, condition, Term::bool(holds), Term::bool(holds));
        let args: SmallVec<[Term; 8]> = terms.args(condition).into();
        match (op, &args[..]) {
            (Op::All, _) if holds => args.iter().all(|&part| self.settle(terms, part, true)),
            (Op::All, _) => {
                let mut open = args.iter().filter(|&&part| self.truth(terms, part) != Some(true));
                match (open.next(), open.next()) {
                    (Some(&last), None) => self.settle(terms, last, false),
                    _ => true,
                }
            }
            (Op::Eq, &[a, b]) if holds => self.order(terms, a, b, false) && self.order(terms, b, a, false),
            (Op::Eq, &[a, b]) => {
                let (range, Some(value)) = (self.range(terms, a), self.value(terms, b)) else { return true };
                (range.low != value || self.order(terms, b, a, true))
                    && (range.high != value || self.order(terms, a, b, true))
            }
            (Op::Ult, &[a, b]) if holds => self.order(terms, a, b, true),
            (Op::Ult, &[a, b]) => self.order(terms, b, a, false),
            _ => true,
        }
    }

    /// Learns `a < b`, or `a <= b`.
    fn order(&mut self, terms: &mut Terms, a: Term, b: Term, strictly: bool) -> bool {
        if !a.is_constant() && !b.is_constant() {
            let reverse = terms.ult(b, a);
            let equal = if strictly { terms.eq(a, b) } else { Term::FALSE };
            for refuted in [reverse, equal] {
                if matches!(terms.op(refuted), Some(Op::Ult | Op::Eq)) && !self.bounds.contains_key(&refuted) {
                    self.record(terms, refuted, Term::FALSE, Term::FALSE);
                }
            }
        }
        let gap = U256::from(strictly);
        let (most, least) = (self.range(terms, b).high.checked_sub(gap), self.range(terms, a).low.checked_add(gap));
        let (Some(most), Some(least)) = (most, least) else { return false };
        self.narrow(terms, a, U256::ZERO, most) && self.narrow(terms, b, least, mask(b.width()))
    }

    fn narrow(&mut self, terms: &mut Terms, term: Term, low: U256, high: U256) -> bool {
        let before = self.range(terms, term);
        let (low, high) = (low.max(before.low), high.min(before.high));
        if low > high {
            return false;
        } else if (low, high) == (before.low, before.high) {
            return true;
        }
        let (least, most) = (terms.constant(term.width(), low), terms.constant(term.width(), high));
        self.record(terms, term, least, most);
        match (terms.op(term), terms.args(term)) {
            (Some(Op::Concat), &[top, rest]) if top.is_zero() => self.narrow(terms, rest, low, high),
            (Some(Op::Sum), &[constant, factor, inner]) if factor.as_small() == Some(1) => {
                let undo = |value: U256| value.wrapping_sub(terms.range(constant).low) & mask(term.width());
                let (low, high) = (undo(low), undo(high));
                low > high || self.narrow(terms, inner, low, high)
            }
            _ => true,
        }
    }

    fn record(&mut self, terms: &Terms, term: Term, low: Term, high: Term) {
        self.bounds.insert(term, (low, high));
        self.variable_bits |= terms.node(term).map_or(0, |node| node.variable_bits);
    }

    /// The value of a [finite](Terms::is_finite) term, or else a condition inside it that has yet to be decided.
    pub fn resolve(&self, terms: &Terms, term: Term) -> Result<U256, Term> {
        self.resolve_shared(terms, term, &mut FxHashMap::default())
    }

    fn resolve_shared(&self, terms: &Terms, term: Term, known: &mut FxHashMap<Term, U256>) -> Result<U256, Term> {
        let Some(op) = terms.op(term).filter(|_| !known.contains_key(&term)) else {
            return Ok(terms.value(term).unwrap_or_else(|| known[&term]));
        };
        let args = terms.args(term);
        let value = if op == Op::Ite {
            let taken = self.truth(terms, args[0]).ok_or(args[0])?;
            self.resolve_shared(terms, args[if taken { 1 } else { 2 }], known)?
        } else {
            let values = args.iter().map(|&arg| self.resolve_shared(terms, arg, known));
            terms.fold(op, term.width(), args, &values.collect::<Result<Vec<U256>, Term>>()?)
        };
        known.insert(term, value);
        Ok(value)
    }
}
