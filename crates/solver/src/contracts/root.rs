//! The square root, by a fixed number of Newton's steps from any first guess.
//!
//! Let `s` be the root of `x` rounded down, and `t = s + 1`. A step from `r` gives at least `s`, and less than
//! `t + (r - t)^2 / 2r`. That bounds how far each step overshoots `t`, on a range of `x` where intervals bound the first
//! guess. Once that is zero on every range, what follows is checked for `s` and for `t`.

use super::prover::{Prover, functions_of, substitute_all};
use super::samples::Samples;
use crate::bisection::middle;
use crate::intervals::Intervals;
use everypath_term::{Evaluator, MAX_WIDTH, Model, Op, Range, Term, Terms, U256, square_root};
use num_bigint::BigUint;
use num_integer::Integer;
use rustc_hash::{FxHashMap, FxHashSet};

/// Smaller inputs are run one by one.
const FIRST_LARGE_BIT: usize = 8;
const MOST_EXCEPTIONS: usize = 4;
/// Of a range whose values have as many bits.
const MOST_HALVINGS: usize = 8;

/// By the node of each step, the guess before it and the quotient by that.
type Steps = FxHashMap<Term, [Term; 2]>;

/// What holds for every large input.
struct Convergence {
    /// It is `s` or `t`.
    last: Term,
    /// Whether it is `t` only where `x / t` is `s`.
    is_tight: bool,
    /// The conditions that have one value.
    settled: Option<Vec<(Term, Term)>>,
}

/// Each word that is divided by something that came of dividing it.
pub fn operands(terms: &Terms, nodes: &[Term]) -> Vec<Vec<Term>> {
    let dividend = |node: &Term| terms.matching(*node, Op::Udiv).map(|[dividend, _]| dividend);
    let is_repeated = |&[x, guess]: &[Term; 2]| {
        let mut above = terms.below(&[guess], |_, node| node != x).into_iter();
        !x.is_constant() && terms.op(guess) == Some(Op::Concat) && above.any(|node| dividend(&node) == Some(x))
    };
    let halved = |&[_, guess]: &[Term; 2]| terms.args(guess).first() == Some(&Term::zero(1));
    let divisions = nodes.iter().filter_map(|&node| terms.matching(node, Op::Udiv));
    divisions.filter(halved).filter(is_repeated).map(|[x, _]| vec![x]).collect()
}

/// By how much a step from `guess` may pass `t`, rounded up, and less one for the strict bound.
fn overshoot(guess: U256, t: U256) -> U256 {
    let bound = BigUint::from(guess.abs_diff(t)).pow(2).div_ceil(&(BigUint::from(guess) * 2u8));
    U256::try_from(bound).unwrap_or(U256::MAX).saturating_sub(U256::ONE)
}

impl Convergence {
    /// Takes in the inputs of `range`. `None` if the last step may pass `t` for one of them.
    fn extend(
        &mut self,
        terms: &Terms,
        intervals: &mut Intervals,
        steps: &Steps,
        (x, range): (Term, Range),
    ) -> Option<()> {
        let [least, most] = [range.low, range.high].map(|end| square_root(end) + U256::ONE);
        let mut excesses = FxHashMap::<Term, U256>::default();
        for position in 0..intervals.terms.len() {
            let node = intervals.terms[position];
            intervals.update(terms, position);
            if node == x {
                intervals.ranges[position] = range;
            }
            let Some(&[guess, quotient]) = steps.get(&node) else { continue };
            let (before, own) = (intervals.range(guess), intervals.ranges[position]);
            before.high.checked_add(intervals.range(quotient).high).filter(|_| !before.low.is_zero())?;
            // The bound is convex in both, so it is greatest at a corner. From `s`, a step does not pass `t`.
            let excess = match excesses.get(&guess) {
                Some(&excess) => overshoot(least.checked_add(excess)?, least),
                None => [before.low, before.high]
                    .map(|it| overshoot(it, least).max(overshoot(it, most)))
                    .into_iter()
                    .max()?,
            };
            let excess = excess.min(own.high.saturating_sub(least));
            intervals.ranges[position] = own.meet(&Range::between(least - U256::ONE, most.saturating_add(excess)))?;
            excesses.insert(node, excess);
        }
        excesses[&self.last].is_zero().then_some(())?;
        let before = excesses.get(&steps[&self.last][0]);
        self.is_tight &= before.is_some_and(|excess| excess.checked_mul(*excess).is_some_and(|square| square <= least));
        let truth = |node: Term| intervals.range(node).single().map(|value| Term::bool(!value.is_zero()));
        let all =
            || intervals.terms.iter().filter(|it| it.is_bool()).filter_map(|&it| Some((it, truth(it)?))).collect();
        self.settled.get_or_insert_with(all).retain(|&(node, value)| truth(node) == Some(value));
        Some(())
    }

    fn of(terms: &Terms, nodes: &[Term], steps: &Steps, x: Term, last: Term) -> Option<Convergence> {
        let (mut intervals, mut all) =
            (Intervals::of(terms, nodes), Convergence { last, is_tight: true, settled: None });
        let of_length = |bit: usize| Range::between(U256::ONE << bit, U256::MAX >> (usize::from(MAX_WIDTH) - 1 - bit));
        let mut pending = Vec::from_iter((FIRST_LARGE_BIT..MAX_WIDTH.into()).map(|bit| (of_length(bit), 0)));
        while let Some((range, halvings)) = pending.pop() {
            if all.extend(terms, &mut intervals, steps, (x, range)).is_none() {
                let middle = (halvings < MOST_HALVINGS).then(|| middle(&range))?;
                let halves = [Range::between(range.low, middle - U256::ONE), Range::between(middle, range.high)];
                pending.extend(halves.map(|half| (half, halvings + 1)));
            }
        }
        Some(all)
    }
}

impl Prover<'_> {
    pub fn square_roots(&mut self, roots: Vec<Term>, x: Term) -> Vec<Term> {
        let (terms, mut steps, mut divided) = (&mut *self.terms, Steps::default(), FxHashSet::default());
        let nodes = functions_of(terms, &roots, &[x]);
        for &node in &nodes {
            if let Some([_, guess]) = terms.matching(node, Op::Udiv).filter(|&[dividend, _]| dividend == x) {
                let sum = terms.add(guess, node);
                steps.insert(terms.binary(Op::Lshr, sum, Term::small(MAX_WIDTH, 1)), [guess, node]);
                divided.insert(node);
            } else if terms.args(node).iter().any(|arg| divided.contains(arg)) {
                divided.insert(node);
            }
        }
        let (root, least) = (terms.square_root(x), U256::ONE << FIRST_LARGE_BIT);
        let mut samples = Samples::of([x], |_, [value]| *value = least.max(*value));
        let is_close = |&last: &Term| samples.all(terms, [last, root], |[last, root]| last.abs_diff(root) <= U256::ONE);
        let last = nodes.iter().copied().rfind(|node| steps.contains_key(node)).filter(is_close);
        let Some(last) = last.filter(|last| !self.known.diverging.contains(last)) else { return roots };
        let mut convergence = None;
        self.replace(roots, &[x], |prover, node| {
            let mut meanings = [root, Term::TRUE, Term::FALSE].into_iter().filter(|_| divided.contains(&node));
            let guess = meanings.find(|&meaning| samples.agree(prover.terms, node, meaning))?;
            prover.once(node, |prover| {
                let known = convergence.get_or_insert_with(|| Convergence::of(prover.terms, &nodes, &steps, x, last));
                prover.known.diverging.extend(known.is_none().then_some(last));
                prover.holds_after(known.as_ref()?, x, [node, guess]).then(|| prover.with_exceptions(x, node, guess))?
            })
        })
    }

    /// Whether the two `sides` are equal for every large input.
    fn holds_after(&mut self, convergence: &Convergence, x: Term, sides: [Term; 2]) -> bool {
        let [s, quotient] = self.cut_points(0);
        [false, true].into_iter().all(|is_above| {
            let (terms, last) = (&mut *self.terms, convergence.last);
            let mut plus = |by: i8| terms.offset(s, if by < 0 { U256::MAX } else { U256::from(by) });
            let [guess, least, most] = match (is_above, convergence.is_tight) {
                (false, _) => [0, 0, 2],
                (true, true) => [1, 0, 0],
                (true, false) => [1, -1, 0],
            }
            .map(&mut plus);
            let mut pairs = convergence.settled.clone().unwrap_or_default();
            pairs.extend([(last, guess), (terms.binary(Op::Udiv, x, last), quotient), (terms.square_root(x), s)]);
            let sides = substitute_all(terms, &pairs, &sides);
            let [smallest, largest] =
                [U256::ONE << FIRST_LARGE_BIT, U256::MAX].map(|end| terms.constant(MAX_WIDTH, square_root(end)));
            let order = [(smallest, s), (s, largest), (least, quotient), (quotient, most)];
            let mut given = order.map(|(low, high)| terms.ule(low, high)).to_vec();
            if terms.variables(&sides).contains(&x) {
                let root = terms.square_root(x);
                given.push(terms.eq(s, root));
            }
            self.are_equal(&given, sides[0], sides[1])
        })
    }

    /// `guess`, but the value of `node` at the few small inputs where they differ.
    fn with_exceptions(&mut self, x: Term, node: Term, guess: Term) -> Option<Term> {
        let (mut meaning, mut count) = (guess, 0);
        for input in 0..1u64 << FIRST_LARGE_BIT {
            let model = Model { values: [(x, U256::from(input))].into_iter().collect(), ..Model::default() };
            let [own, other] = [node, guess].map(|term| Evaluator::default().value(self.terms, &model, term));
            if own != other {
                let (is_here, own) =
                    (self.terms.eq(x, Term::small(MAX_WIDTH, input)), self.terms.constant_like(node, own));
                (meaning, count) = (self.terms.ite(is_here, own, meaning), count + 1);
            }
        }
        (count <= MOST_EXCEPTIONS).then_some(meaning)
    }
}
