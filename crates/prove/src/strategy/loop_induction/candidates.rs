//! Guesses at invariants and measures. A wrong guess costs only time.

use super::products::is_nonlinear;
use super::shape::{Memory, Part, Shape};
use super::{DryRun, Step, bisection, roots};
use everypath_term::{Facts, MAX_WIDTH, Op, Role, Substitution, Term, Terms, U256, Var, is_negative, mask};

const MOST_COMPARISONS: usize = 16;
const MOST_RELATED: usize = 6;
const POINTER_BITS: std::ops::Range<usize> = 36..48;

#[derive(Default)]
pub struct Proposal {
    /// Likely numbers of iterations.
    pub counts: Vec<Term>,
    pub on_iterations: Vec<Term>,
    pub on_values: Vec<Term>,
    /// Unsigned terms that may fall with each iteration.
    pub measures: Vec<Term>,
}

/// The comparisons in `conditions` that depend on the iteration, and on nothing that is new in it.
pub fn comparisons<C: Clone>(terms: &Terms, shape: &Shape<C>, conditions: &[Term]) -> Vec<(Term, [Term; 2])> {
    let variables = shape.variables();
    let is_wanted = |&atom: &Term| shape.is_fixed(terms, atom, &variables) && !shape.is_fixed(terms, atom, &[]);
    let sides = |atom: Term| Some((atom, terms.matching(atom, Op::Eq).or_else(|| terms.matching(atom, Op::Ult))?));
    let atoms = terms.below(conditions, |_, term| term.is_bool()).into_iter().filter_map(sides);
    atoms.filter(|(atom, [side, _])| !side.is_bool() && is_wanted(atom)).take(MOST_COMPARISONS).collect()
}

/// After how many iterations `difference` reaches zero, if it keeps its first pace.
fn count<C: Clone>(terms: &mut Terms, shape: &Shape<C>, difference: Term) -> Option<Term> {
    shape.is_fixed(terms, difference, &[shape.iterations]).then_some(())?;
    let (start, pace) = shape.line_through(terms, difference);
    let falls = is_negative(pace.width(), terms.value(pace).filter(|pace| !pace.is_zero())?);
    let (distance, pace) = if falls { (start, terms.neg(pace)) } else { (terms.neg(start), pace) };
    let iterations = terms.binary(Op::Udiv, distance, pace);
    Some(terms.resize(iterations, MAX_WIDTH))
}

pub fn both_ways(terms: &mut Terms, a: Term, b: Term) -> [Term; 4] {
    [terms.ule(a, b), terms.ule(b, a), terms.sle(a, b), terms.sle(b, a)]
}

pub fn bounds<C>(terms: &mut Terms, part: &Part<C>, limits: &[Term]) -> Vec<Term> {
    if part.value.is_bool() {
        return vec![part.value, terms.not(part.value)];
    }
    let width = part.value.width();
    let limits = limits.iter().copied().filter(|limit| limit.width() == width).chain([part.entry, Term::zero(width)]);
    let mut found: Vec<Term> = limits.flat_map(|limit| both_ways(terms, part.value, limit)).collect();
    let [parity, first_parity] = [part.value, part.entry].map(|term| terms.resize(term, 1));
    found.extend([terms.eq(parity, first_parity), terms.is_nonzero(part.value)]);
    found
}

/// A part that gains a little on each iteration gains no more than that times the iterations.
fn paced<C>(terms: &mut Terms, iterations: Term, part: &Part<C>, nexts: impl Iterator<Item = Term>) -> Vec<Term> {
    let (width, reach) = (part.value.width(), U256::ONE << (part.value.width() / 2));
    let gains: Vec<Term> = nexts.map(|next| terms.sub(next, part.value)).collect();
    let losses: Vec<Term> = gains.iter().map(|&gain| terms.neg(gain)).collect();
    let mut found = Vec::new();
    for (changes, moved) in [(gains, terms.sub(part.value, part.entry)), (losses, terms.sub(part.entry, part.value))] {
        let ranges = changes.iter().map(|&change| terms.range(change));
        let (least, most) =
            ranges.fold((U256::MAX, U256::ZERO), |(least, most), range| (least.min(range.low), most.max(range.high)));
        if most < reach && least <= most && width > 1 {
            let [least, most] = [least, most].map(|pace| terms.constant(MAX_WIDTH, pace));
            let (moved, least, most) =
                (terms.resize(moved, MAX_WIDTH), terms.mul(iterations, least), terms.mul(iterations, most));
            found.extend([terms.ule(least, moved), terms.ule(moved, most)]);
        }
    }
    found
}

/// A part that is only ever set to a few values which do not change has one of them, or its first.
fn one_of_few<C: Clone>(terms: &mut Terms, shape: &Shape<C>, part: &Part<C>, mut pending: Vec<Term>) -> Option<Term> {
    let (mut values, mut seen) = (vec![part.entry], vec![part.value, part.entry]);
    while let Some(next) = pending.pop() {
        if seen.contains(&next) {
            continue;
        }
        seen.push(next);
        match terms.matching(next, Op::Ite) {
            _ if shape.is_fixed(terms, next, &[]) && values.len() < MOST_RELATED => values.push(next),
            Some([_, a, b]) if seen.len() < 4 * MOST_RELATED => pending.extend([a, b]),
            _ => return None,
        }
    }
    let ways = Vec::from_iter(values.into_iter().map(|value| terms.eq(part.value, value)));
    Some(terms.any(ways))
}

pub fn relations<C>(terms: &mut Terms, a: &Part<C>, b: &Part<C>) -> Vec<Term> {
    let mut found = both_ways(terms, a.value, b.value).to_vec();
    for combine in [Terms::add, Terms::sub] {
        let (now, first) = (combine(terms, a.value, b.value), combine(terms, a.entry, b.entry));
        found.push(terms.eq(now, first));
    }
    found
}

impl Proposal {
    fn add_guard<C: Clone>(
        &mut self,
        terms: &mut Terms,
        facts: &Facts,
        shape: &Shape<C>,
        (atom, [a, b]): (Term, [Term; 2]),
    ) {
        let difference = terms.sub(a, b);
        self.measures.extend([difference, terms.neg(difference)]);
        let Some(count) = count(terms, shape, difference) else { return };
        let (one_more, most) =
            (terms.offset(count, U256::ONE), facts.range(terms, count).high.saturating_add(U256::ONE));
        let most = terms.constant(MAX_WIDTH, most);
        self.counts.extend([count, one_more]);
        self.on_iterations.extend([count, one_more, most].map(|limit| terms.ule(shape.iterations, limit)));
        let (previous, is_first) = (terms.offset(shape.iterations, U256::MAX), terms.is_zero(shape.iterations));
        let held = Substitution::from_iter([(shape.iterations, previous)]).apply(terms, atom);
        self.on_values.extend([held, terms.not(held)].map(|earlier| terms.or(is_first, earlier)));
    }

    fn add_values<C: Clone>(
        &mut self,
        terms: &mut Terms,
        shape: &Shape<C>,
        steps: &[Step],
        seen: &[(Term, [Term; 2])],
        is_lean: bool,
    ) {
        let limits: Vec<Term> =
            seen.iter().flat_map(|&(_, sides)| sides).filter(|&side| shape.is_fixed(terms, side, &[])).collect();
        let limits: Vec<Term> =
            limits.into_iter().chain(shape.parts.iter().map(|part| part.entry)).take(MOST_COMPARISONS).collect();
        let read = terms.variables(&roots(steps));
        // What the body overwrites unread is most often scratch; a closed form with a product is too hard to bound.
        let matters =
            |part: &Part<C>| !part.value.is_array() && part.gain.map_or(read.contains(&part.value), Term::is_constant);
        let mut related: Vec<&Part<C>> = Vec::new();
        for (position, part) in shape.parts.iter().enumerate().filter(|(_, part)| matters(part)) {
            if is_lean && !part.value.is_bool() && steps.iter().any(|step| is_nonlinear(terms, step.next[position])) {
                self.on_values.push(terms.sle(Term::zero(part.value.width()), part.value));
                self.measures.push(part.value);
                continue;
            } else if !is_lean || part.gain.is_none() {
                self.on_values.extend(bounds(terms, part, if part.gain.is_none() { &limits } else { &[] }));
            }
            if part.value.is_bool() {
                continue;
            } else if part.gain.is_none() {
                self.on_values.extend(paced(
                    terms,
                    shape.iterations,
                    part,
                    steps.iter().map(|step| step.next[position]),
                ));
                let (signed, ones) =
                    (terms.offset(part.value, U256::ONE << (part.value.width() - 1)), mask(part.value.width()));
                let ones = terms.constant(part.value.width(), ones);
                self.measures
                    .extend([part.value, signed].into_iter().flat_map(|measure| [measure, terms.sub(ones, measure)]));
            }
            let is_comparable =
                |other: &&&Part<C>| other.value.width() == part.value.width() && part.gain.and(other.gain).is_none();
            related.iter().filter(is_comparable).for_each(|other| self.on_values.extend(relations(terms, part, other)));
            related.extend((related.len() < MOST_RELATED).then_some(part));
        }
        // What is only written, but always the same as another part or the same constant, such as a flag.
        for (position, part) in
            shape.parts.iter().enumerate().filter(|(_, part)| part.gain.is_none() && !part.value.is_array())
        {
            let twins = shape
                .parts
                .iter()
                .enumerate()
                .filter(|(_, other)| terms.sort(other.value) == terms.sort(part.value))
                .filter(|&(other, _)| steps.iter().all(|step| step.next[other] == step.next[position]));
            let sames: Vec<Term> = twins.map(|(_, twin)| twin.value).chain([part.entry]).collect();
            self.on_values.extend(sames.into_iter().map(|same| terms.eq(part.value, same)));
            self.on_values.extend(one_of_few(
                terms,
                shape,
                part,
                steps.iter().map(|step| step.next[position]).collect(),
            ));
        }
        self.on_values.extend(seen.iter().flat_map(|&(atom, _)| [atom, terms.not(atom)]).collect::<Vec<_>>());
        if terms.variables(&shape.values()).contains(&shape.triangle) {
            let square = terms.mul(shape.iterations, shape.iterations);
            let sum = terms.total(MAX_WIDTH, &[shape.triangle, shape.triangle, shape.iterations]);
            let (is_exact, half) = (terms.eq(sum, square), terms.constant(MAX_WIDTH, U256::ONE << (MAX_WIDTH - 2)));
            self.on_values.extend([is_exact, terms.ult(shape.triangle, half)]);
        }
    }
}

/// Where each step copies one part to a second and computes a third from it alone, the third is that of the second.
fn of_copies<C: Clone>(terms: &mut Terms, shape: &Shape<C>, steps: &[Step]) -> Vec<Term> {
    let [Step { next, .. }] = steps else { return Vec::new() };
    let mut claims = Vec::new();
    for (copy, &original) in
        shape.parts.iter().zip(next).filter(|(copy, _)| copy.gain.is_none() && copy.value.is_scalar())
    {
        for (part, &computed) in shape.parts.iter().zip(next).filter(|(part, _)| part.value.is_scalar()) {
            let is_copy = original != copy.value && shape.values().contains(&original);
            if is_copy
                && computed != original
                && is_nonlinear(terms, computed)
                && shape.is_fixed(terms, computed, &[original])
            {
                let expected = Substitution::from_iter([(original, copy.value)]).apply(terms, computed);
                claims.push(terms.eq(part.value, expected));
            }
        }
    }
    claims
}

/// A pointer into memory that is filled has moved no further than about as far as the body lets it.
fn of_pointers<C: Clone>(terms: &mut Terms, shape: &Shape<C>, conditions: &[Term]) -> Vec<Term> {
    let sides = terms.nodes(conditions).into_iter().filter_map(|node| terms.matching::<2>(node, Op::Ult)).flatten();
    let mut limits = Vec::from_iter(sides.filter_map(|side| terms.value(side)).map(|limit| limit.bit_len() + 1));
    limits.retain(|bits| POINTER_BITS.contains(bits));
    limits.sort_unstable();
    limits.dedup();
    let mut claims = Vec::new();
    for part in shape.parts.iter().filter(|part| part.gain.is_none() && part.value.width() == MAX_WIDTH) {
        let moved = terms.sub(part.value, part.entry);
        claims.extend(limits.iter().map(|bits| terms.ult(moved, Term::small(MAX_WIDTH, 1 << bits))));
    }
    claims
}

/// If it `is_lean`, it leaves out what seldom helps and would slow the queries about other candidates.
pub fn propose<C: Clone>(
    terms: &mut Terms,
    facts: &Facts,
    shape: &Shape<C>,
    dry_run: &DryRun,
    is_lean: bool,
) -> Proposal {
    let mut proposal = Proposal::default();
    let to_go_on: Vec<Term> = dry_run.steps.iter().flat_map(|step| step.conditions.iter().copied()).collect();
    for guard in comparisons(terms, shape, &to_go_on) {
        proposal.add_guard(terms, facts, shape, guard);
    }
    let mut tested = [&to_go_on[..], &dry_run.other_conditions].concat();
    // What is tested of the result of an inner loop or recursion may hold of the part that takes it.
    let pairs = dry_run.steps.iter().flat_map(|step| step.next.iter().copied().zip(shape.values()));
    let is_result = |&(next, _): &(Term, Term)| {
        matches!(terms.op(next), Some(Op::Var(Var { role: Role::Unknown, .. }))) && !shape.variables().contains(&next)
    };
    let mut to_parts: Substitution = pairs.filter(is_result).collect();
    tested.extend(Vec::from_iter(tested.iter().map(|&it| to_parts.apply(terms, it))));
    let seen = comparisons(terms, shape, &tested);
    proposal.add_values(terms, shape, &dry_run.steps, &seen, is_lean);
    bisection::propose(terms, shape, &dry_run.steps, &mut proposal);
    // They hold by their form, so they go with the first candidates.
    proposal.on_iterations.extend(of_copies(terms, shape, &dry_run.steps));
    if matches!(shape.memory, Some(Memory::Filled(_))) {
        proposal.on_iterations.extend(of_pointers(terms, shape, &to_go_on));
    }
    let iterations_left: Vec<Term> = proposal.counts.iter().map(|&count| terms.sub(count, shape.iterations)).collect();
    proposal.measures = [iterations_left, proposal.measures, vec![terms.complement(shape.iterations)]].concat();
    proposal
}
