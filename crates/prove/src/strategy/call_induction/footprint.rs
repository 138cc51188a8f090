//! What may differ between two states. It starts empty, and grows until it covers all that was seen.

use everypath_exec::{Explorer, Key, Location, Machine, State, differences};
use everypath_solver::Answer;
use everypath_term::{Evaluator, MAX_WIDTH, Op, Sort, Term, Terms, U256};
use std::collections::BTreeMap;
use std::time::Duration;

/// With it, what starts below 2^32 and grows by at most `MOST_GROWTH` at a time stays below 2^64.
pub const FEW_CALLS: &str = "a sequence makes fewer than 2^48 calls and writes, which no chain has the time to exceed";
const COUNTER_BITS: u16 = 64;
const MOST_GROWTH: u64 = 256;
const MOST_AT_FIRST: u64 = 1 << 32;
/// Variables that the set-up never wrote may still never change. Compilers put them at the first indices.
const FIRST_INDICES: u64 = 64;
const ALL_BYTES: Bytes = u32::MAX;
/// In a larger query, all that seems to change is taken to, since each look at it is slow.
const MOST_NODES: usize = 1000;
const TIMEOUT: Duration = Duration::from_secs(1);

/// One bit for each byte of a word, from the lowest.
pub type Bytes = u32;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Bytes(Bytes),
    /// The whole word, which only creeps up. So an array's length cannot carry its elements into other variables.
    Counter,
}

#[derive(Clone, Default, PartialEq)]
struct Changes {
    /// Of an array of words.
    listed: BTreeMap<U256, Change>,
    /// Whether all that is not listed changes too.
    is_open: bool,
}

#[derive(Clone, PartialEq)]
pub struct Footprint<C>(BTreeMap<C, Changes>);

/// Those that stand for what was forgotten, in one arena.
pub struct Variables<C> {
    pub cells: BTreeMap<Term, C>,
    /// By the read that each is made of.
    pub counters: BTreeMap<Term, Term>,
}

impl<C> Default for Variables<C> {
    fn default() -> Self {
        Variables { cells: BTreeMap::new(), counters: BTreeMap::new() }
    }
}

impl<C> Default for Footprint<C> {
    fn default() -> Self {
        Footprint(BTreeMap::new())
    }
}

pub fn read<M: Machine>(explorer: &mut Explorer<'_, M>, state: &State<M>, cell: M::Cell) -> Term {
    explorer.read(state, Location::Cell(Key::Cell(cell)))
}

/// The cells that differ, each with its value in `a` and in `b`.
pub fn differing<M: Machine>(explorer: &mut Explorer<'_, M>, a: &State<M>, b: &State<M>) -> Vec<(M::Cell, Term, Term)> {
    // Each step starts with a frame and with names of its own.
    let cell = |location| if let Location::Cell(Key::Cell(cell)) = location { Some(cell) } else { None };
    let cells = differences(a, b).into_iter().filter_map(cell);
    let values = cells.map(|cell| (cell, read(explorer, a, cell), read(explorer, b, cell)));
    values.filter(|(_, old, new)| old != new).collect()
}

/// `None` unless `array` is one of words.
pub fn index_width(terms: &Terms, array: Term) -> Option<u16> {
    if let Sort::Array { index, value: MAX_WIDTH } = terms.sort(array) { Some(index) } else { None }
}

pub fn element(terms: &mut Terms, array: Term, number: U256) -> (Term, Term) {
    let index = terms.constant(index_width(terms, array).expect("only words are listed"), number);
    (index, terms.select(array, index))
}

pub fn constant_indices(terms: &Terms, array: Term) -> Vec<U256> {
    terms.stored_indices(&[array]).0.into_iter().filter_map(|index| terms.value(index)).collect()
}

pub fn byte(terms: &mut Terms, value: Term, position: u16) -> Term {
    terms.extract(value, 8 * position, 8)
}

/// `old`, with these `bytes` of `new`.
pub fn splice(terms: &mut Terms, old: Term, new: Term, bytes: Bytes) -> Term {
    let source = |position: u16| if bytes >> position & 1 == 1 { new } else { old };
    let parts: Vec<Term> = (0..32).rev().map(|at| byte(terms, source(at), at)).collect();
    terms.concat(&parts)
}

/// `None` unless `new` was made from `old` by writes at constant indices.
fn written(terms: &Terms, old: Term, new: Term) -> Option<Vec<U256>> {
    let index = |array: Term| match terms.op(array)? {
        Op::Store => terms.value(terms.args(array)[1]).map(Some),
        Op::Ite => Some(None),
        _ => None,
    };
    let arrays = terms.below(&[new], |_, term| term.is_array() && term != old);
    Some(arrays.into_iter().map(index).collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

/// A number would spread a byte at a time, so a run of bytes that grows upwards is doubled instead.
fn grown(old: Bytes, new: Bytes) -> Bytes {
    let doubled = (1..32).filter(|top| new >> top & 1 == 1).map(|top| {
        let run = (old << (32 - top)).leading_ones();
        (((1u64 << run) - 1) << top) as Bytes
    });
    doubled.fold(old | new, |all, more| all | more)
}

impl Change {
    /// The condition under which a word goes from `old` to `new` in a way that this does not cover, and what would.
    fn excess<C>(self, terms: &mut Terms, [old, new]: [Term; 2], variables: &Variables<C>) -> (Term, Change) {
        let counters = |terms: &Terms| -> Vec<Term> {
            terms.nodes(&[new]).iter().filter_map(|node| variables.counters.get(node).copied()).collect()
        };
        let Change::Bytes(allowed) = self else {
            let mut limits = vec![Term::small(MAX_WIDTH, MOST_AT_FIRST)];
            limits.extend(counters(terms).into_iter().map(|counter| terms.offset(counter, U256::from(MOST_GROWTH))));
            let is_above: Vec<Term> = limits.into_iter().map(|limit| terms.ult(limit, new)).collect();
            return (terms.all(is_above), Change::Bytes(ALL_BYTES));
        };
        if old == new || allowed == ALL_BYTES {
            return (Term::FALSE, self);
        }
        let differs = |&at: &u16| allowed >> at & 1 == 0 && byte(terms, old, at) != byte(terms, new, at);
        let bytes: Bytes = (0..32).filter(differs).map(|at| 1 << at).sum();
        let (kept, growth) = (if allowed == 0 { old } else { splice(terms, new, old, bytes) }, terms.sub(new, old));
        let is_small = |term: Term| terms.range(term).high <= U256::from(MOST_GROWTH);
        let creeps = is_small(old) && ((allowed == 1 && is_small(growth)) || !counters(terms).is_empty());
        let may_count = creeps || (terms.range(old).high <= U256::from(MOST_AT_FIRST) && counters(terms) == [new]);
        // An amount that is added to would take every byte in the end.
        let accumulates = !old.is_constant() && terms.op(new) == Some(Op::Sum);
        let wider = Change::Bytes(if accumulates { ALL_BYTES } else { grown(allowed, bytes) });
        (terms.ne(kept, new), if may_count { Change::Counter } else { wider })
    }
}

impl Changes {
    fn list(&mut self, indices: impl IntoIterator<Item = U256>) {
        indices.into_iter().for_each(|index| _ = self.listed.entry(index).or_insert(Change::Bytes(0)));
    }
}

impl<C: Copy + Ord> Footprint<C> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts a variable for all that may differ.
    pub fn forget<M: Machine<Cell = C>>(
        &self,
        explorer: &mut Explorer<'_, M>,
        state: &mut State<M>,
        variables: &mut Variables<C>,
    ) {
        for (&cell, Changes { listed, is_open }) in &self.0 {
            let before = read(explorer, state, cell);
            // Earlier calls may have left anything here, a hash too, so nothing that holds of inputs is assumed.
            let any = explorer.fresh(explorer.terms.sort(before));
            variables.cells.insert(any, cell);
            if listed.values().any(|&change| change == Change::Counter) {
                explorer.note(FEW_CALLS);
            }
            let (terms, mut after) = (&mut explorer.terms, if *is_open { any } else { before });
            for (&number, &change) in listed {
                let ((index, old), (_, new)) = (element(terms, before, number), element(terms, any, number));
                let value = match (change, is_open) {
                    (Change::Bytes(0), false) | (Change::Bytes(ALL_BYTES), true) => continue,
                    (Change::Bytes(0), true) => old,
                    (Change::Bytes(bytes), _) => splice(terms, old, new, bytes),
                    (Change::Counter, _) => {
                        let low = terms.resize(new, COUNTER_BITS);
                        *variables.counters.entry(new).or_insert(terms.resize(low, MAX_WIDTH))
                    }
                };
                after = terms.store(after, index, value);
            }
            state.write(Key::Cell(cell), Some(after));
        }
    }

    /// Keeps the elements that `state` has written from being forgotten with the rest. Returns whether any is new.
    pub fn list_elements_of<M: Machine<Cell = C>>(&mut self, explorer: &mut Explorer<'_, M>, state: &State<M>) -> bool {
        let before = self.clone();
        for (&cell, changes) in self.0.iter_mut().filter(|(_, changes)| changes.is_open) {
            let array = read(explorer, state, cell);
            if index_width(&explorer.terms, array).is_some() {
                changes.list(constant_indices(&explorer.terms, array));
            }
        }
        *self != before
    }

    /// Grows until `after` is among the states that `forget` makes of `before`. Returns whether it had to.
    pub fn widen<M: Machine<Cell = C>>(
        &mut self,
        explorer: &mut Explorer<'_, M>,
        [before, after]: [&State<M>; 2],
        variables: &Variables<C>,
    ) -> bool {
        let mut wider = self.clone();
        for (cell, old, new) in differing(explorer, before, after).into_iter().filter(|it| M::may_forget(it.0)) {
            let (changes, terms) = (wider.0.entry(cell).or_default(), &explorer.terms);
            match index_width(terms, old).map(|width| (width, written(terms, old, new))) {
                _ if changes.is_open => {}
                Some((_, Some(indices))) => changes.list(indices),
                Some((width, None)) => {
                    changes.is_open = true;
                    changes.list((0..FIRST_INDICES).filter(|_| width == MAX_WIDTH).map(U256::from));
                    changes.list([old, new].into_iter().flat_map(|array| constant_indices(terms, array)));
                }
                None => changes.is_open = true,
            }
        }
        if wider != *self && !explorer.may_be_feasible(&after.path) {
            return false;
        }
        while wider.widen_elements(explorer, [before, after], variables) {}
        std::mem::replace(self, wider) != *self
    }

    /// Returns whether to look again.
    fn widen_elements<M: Machine<Cell = C>>(
        &mut self,
        explorer: &mut Explorer<'_, M>,
        states @ [_, after]: [&State<M>; 2],
        variables: &Variables<C>,
    ) -> bool {
        let mut doubts = Vec::new();
        for (&cell, changes) in &mut self.0 {
            let arrays = states.map(|state| read(explorer, state, cell));
            let is_open = |change: &Change| arrays[0] != arrays[1] || *change == Change::Counter;
            for (&number, change) in changes.listed.iter_mut().filter(|(_, change)| is_open(change)) {
                let words = arrays.map(|array| element(&mut explorer.terms, array, number).1);
                let (excess, mut wider) = change.excess(&mut explorer.terms, words, variables);
                // Nothing is packed in an array with shorter indices, such as that of balances.
                if index_width(&explorer.terms, arrays[0]) != Some(MAX_WIDTH) {
                    wider = Change::Bytes(ALL_BYTES);
                }
                doubts.extend((excess != Term::FALSE && wider != *change).then_some((excess, change, wider)));
            }
        }
        if doubts.is_empty() {
            return false;
        }
        let any = explorer.terms.any(doubts.iter().map(|&(excess, ..)| excess));
        let conditions = [after.path.conditions(), vec![any]].concat();
        let has_counter = doubts.iter().any(|(_, change, _)| **change == Change::Counter);
        let is_worth_asking = has_counter || explorer.terms.nodes(&conditions).len() <= MOST_NODES;
        match is_worth_asking.then(|| explorer.check(&conditions, TIMEOUT)) {
            Some(Answer::Unsat) => return false,
            None | Some(Answer::Unknown(_)) => {}
            Some(Answer::Sat(model)) => {
                let mut evaluator = Evaluator::default();
                let holds = Vec::from_iter(doubts.iter().map(|it| evaluator.holds(&explorer.terms, &model, it.0)));
                if holds.contains(&true) {
                    let mut holds = holds.into_iter();
                    doubts.retain(|_| holds.next() == Some(true));
                }
            }
        }
        doubts.into_iter().for_each(|(_, change, wider)| *change = wider);
        true
    }
}
