//! Decides a query without a solver, by dividing the ranges of its variables until intervals settle each part.
//!
//! That ends soon for a function that is constant between a few hundred thresholds, such as a logarithm. Where the
//! variables have few values, it comes down to trying them all, whatever is computed from them.

use crate::intervals::Intervals;
use crate::race::Outcome;
use everypath_term::{Evaluator, Facts, Model, Op, Range, Term, Terms, U256};

const MOST_VARIABLES: usize = 6;
const MOST_FLOATS: usize = 4;
/// So many bits can be tried out.
const FEW_BITS: usize = 20;
/// Halving more bits than that may never end, so each step then counts as many.
const PRICE_OF_GUESSWORK: usize = 64;
const STEPS_BETWEEN_QUESTIONS: usize = 1 << 14;

struct Search<'a> {
    terms: &'a Terms,
    conditions: &'a [Term],
    intervals: Intervals,
    goals: Vec<usize>,
    /// By position, the part of its range that is being looked at, for those that are divided.
    parts: Vec<Option<Range>>,
    is_needed: Vec<bool>,
    /// Signs and magnitudes settle most of what is asked about floats, so all variables are narrowed in turn.
    takes_turns: bool,
    steps: usize,
    since_question: usize,
    is_wanted: &'a mut dyn FnMut() -> bool,
}

fn bits(range: &Range) -> usize {
    (range.high - range.low).bit_len()
}

pub fn suits(terms: &Terms, conditions: &[Term], facts: &Facts) -> bool {
    let variables = terms.variables(conditions);
    let wide = variables.iter().filter(|&&variable| bits(&facts.range(terms, variable)) > FEW_BITS);
    variables.len() <= MOST_VARIABLES && wide.count() <= if has_floats(terms, conditions) { MOST_FLOATS } else { 1 }
}

fn has_floats(terms: &Terms, conditions: &[Term]) -> bool {
    terms.nodes(conditions).into_iter().any(|node| matches!(terms.op(node), Some(Op::Float(_))))
}

/// `facts` follow from `conditions`, which hold no arrays. Gives up after `steps`, or soon after `is_wanted` says no.
pub fn decide(
    terms: &Terms,
    conditions: &[Term],
    facts: &Facts,
    steps: usize,
    is_wanted: &mut dyn FnMut() -> bool,
) -> Option<Outcome> {
    let intervals = Intervals::of(terms, conditions);
    // A small remainder is how tests bring a wide input into a range. While its dividend is wide, it counts as a variable.
    let is_divided = |term: Term| match (terms.op(term), terms.args(term)) {
        (Some(Op::Urem), &[dividend, modulus]) => {
            let is_wide = |term: Term| bits(&facts.range(terms, term)) > FEW_BITS;
            modulus.is_constant() && !is_wide(term) && is_wide(dividend)
        }
        (op, _) => matches!(op, Some(Op::Var(_))),
    };
    let parts = intervals.terms.iter().map(|&term| is_divided(term).then(|| facts.range(terms, term))).collect();
    let goals = conditions.iter().map(|&condition| intervals.position(condition)).collect();
    let (all, is_needed) = (Vec::from_iter(0..intervals.terms.len()), vec![false; intervals.terms.len()]);
    let (takes_turns, since_question) = (has_floats(terms, conditions), 0);
    Search { terms, conditions, intervals, goals, parts, is_needed, takes_turns, steps, since_question, is_wanted }
        .run(&all, 1)
}

impl Search<'_> {
    /// `open` has the nodes whose ranges may yet narrow. Each costs `price` steps.
    fn run(&mut self, open: &[usize], mut price: usize) -> Option<Outcome> {
        self.steps = self.steps.checked_sub(open.len() * price)?;
        self.since_question += open.len();
        if self.since_question > STEPS_BETWEEN_QUESTIONS {
            self.since_question = (self.is_wanted)().then_some(0)?;
        }
        for &position in open {
            self.intervals.update(self.terms, position);
            if let Some(part) = self.parts[position] {
                let Some(both) = part.meet(&self.intervals.ranges[position]) else { return Some(Outcome::Unsat) };
                self.intervals.ranges[position] = both;
            }
        }
        if self.goals.iter().any(|&goal| self.intervals.ranges[goal].high.is_zero()) {
            return Some(Outcome::Unsat);
        }
        let open = self.still_open(open);
        let divided = || open.iter().filter_map(|&position| Some((position, self.divided(position)?)));
        let order = |range: &Range| if self.takes_turns && bits(range) > 1 { !bits(range) } else { bits(range) };
        let Some((first, range)) = divided().min_by_key(|(_, range)| order(range)) else { return self.model() };
        let (position, pieces) = self.threshold(&open).unwrap_or_else(|| {
            let narrow = divided().map(|(_, range)| bits(&range)).filter(|&bits| bits <= FEW_BITS);
            if bits(&range) > FEW_BITS || narrow.sum::<usize>() > FEW_BITS {
                price = PRICE_OF_GUESSWORK;
            }
            let middle = middle(&range);
            (first, vec![(range.low, middle - U256::ONE), (middle, range.high)])
        });
        let whole = self.parts[position].expect("it is divided");
        for part in pieces.into_iter().filter_map(|(low, high)| Range::between(low, high).meet(&whole)) {
            self.parts[position] = Some(part);
            if let found @ Outcome::Sat(_) = self.run(&open, price)? {
                return Some(found);
            }
        }
        self.parts[position] = Some(whole);
        Some(Outcome::Unsat)
    }

    /// The range of what is at `position`, if that is to be divided.
    fn divided(&self, position: usize) -> Option<Range> {
        let Intervals { args, ranges, .. } = &self.intervals;
        let is_free = args[position].first().is_none_or(|&dividend| bits(&ranges[dividend]) > FEW_BITS);
        self.parts[position].and(Some(ranges[position]).filter(|_| is_free))
    }

    /// Those of `open` that have several values, and that a goal hangs on.
    fn still_open(&mut self, open: &[usize]) -> Vec<usize> {
        let Intervals { terms, args, ranges, .. } = &self.intervals;
        open.iter().for_each(|&position| self.is_needed[position] = false);
        self.goals.iter().for_each(|&goal| self.is_needed[goal] = true);
        let mut kept = Vec::with_capacity(open.len());
        for &position in open.iter().rev() {
            if !self.is_needed[position] || ranges[position].single().is_some() {
                continue;
            }
            kept.push(position);
            let own = &args[position][..];
            let needed = match (self.terms.op(terms[position]), own.first().and_then(|&it| ranges[it].single())) {
                (Some(Op::Ite), Some(U256::ZERO)) => &own[2..],
                (Some(Op::Ite), Some(_)) => &own[1..2],
                _ => own,
            };
            needed.iter().for_each(|&arg| self.is_needed[arg] = true);
        }
        kept.reverse();
        kept
    }

    /// Something that is divided, with its pieces below, at and above a number that it is compared with.
    fn threshold(&self, open: &[usize]) -> Option<(usize, Vec<(U256, U256)>)> {
        let Intervals { terms, args, ranges, .. } = &self.intervals;
        let unpadded = |position: usize| match (self.terms.op(terms[position]), &args[position][..]) {
            (Some(Op::Concat), &[top, rest]) if terms[top].is_zero() => rest,
            _ => position,
        };
        let comparisons = open.iter().filter(|&&at| matches!(self.terms.op(terms[at]), Some(Op::Eq | Op::Ult)));
        let mut sides = comparisons.flat_map(|&at| [(args[at][0], args[at][1]), (args[at][1], args[at][0])]);
        sides.find_map(|(own, other)| {
            let (position, value) = (unpadded(own), ranges[other].single()?);
            let Range { low, high, .. } =
                self.divided(position).filter(|it| it.single().is_none() && it.contains(value))?;
            let below = (low < value).then(|| (low, value - U256::ONE));
            let above = (value < high).then(|| (value + U256::ONE, high));
            Some((position, below.into_iter().chain([(value, value)]).chain(above).collect()))
        })
    }

    /// Every goal holds throughout the parts at hand, but a remainder may not go with its dividend.
    fn model(&self) -> Option<Outcome> {
        let values = self.intervals.terms.iter().zip(&self.parts).filter_map(|(&term, part)| {
            part.filter(|_| matches!(self.terms.op(term), Some(Op::Var(_)))).map(|part| (term, part.low))
        });
        let (model, mut evaluator) = (Model { values: values.collect(), ..Model::default() }, Evaluator::default());
        let holds = self.conditions.iter().all(|&condition| evaluator.holds(self.terms, &model, condition));
        holds.then_some(Outcome::Sat(model))
    }
}

/// Where the upper part begins: first by the number of bits, and then so that each part has one more known bit.
pub fn middle(&Range { low, high, .. }: &Range) -> U256 {
    if low.bit_len() < high.bit_len() {
        return U256::ONE << ((low.bit_len() + high.bit_len() - 1) / 2);
    }
    let varying = (low ^ high).bit_len() - 1;
    high >> varying << varying
}
