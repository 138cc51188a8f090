//! Makes a failing sequence short, and its numbers small.

use super::fuel::MOST_FUEL;
use super::runner::{Runner, Subject};
use everypath_exec::{BOUNDS, Machine, Refutation, Run, State, Tape};
use everypath_term::U256;
use std::rc::Rc;

/// In steps, so that the result does not depend on the machine's load.
const MOST_WORK: u64 = 3_000_000;
/// One number may be held up by another, until that is lowered.
const MOST_PASSES: usize = 3;
const FIRST_STEPS: usize = 4;
const LEAST_CHOICES_FOR_SPANS: usize = 5;
const MOST_CHOICES_IN_SPAN: usize = 12;

/// The set-up and the calls, and last of all the check.
type Sequence = Vec<Tape>;

struct Shrinker<'r, 'e, M: Machine> {
    runner: &'r mut Runner<'e, M>,
    best: Sequence,
    /// After each of its calls but the last.
    states: Vec<Rc<State<M>>>,
    most_work: u64,
}

impl<M: Machine> Shrinker<'_, '_, M> {
    fn is_spent(&self) -> bool {
        let explorer = &self.runner.explorer;
        explorer.work > self.most_work || explorer.limits.time_left().is_zero()
    }

    /// Keeps `candidate` if it fails. Up to `from` it is the same as the best.
    fn accepts(&mut self, candidate: &[Tape], from: usize) -> bool {
        let (Some((check, calls)), false) = (candidate.split_last(), self.is_spent()) else { return false };
        let from = from.min(self.states.len());
        let (mut states, mut kept) = (self.states[..from].to_vec(), calls[..from].to_vec());
        let mut failure = None;
        for tape in &calls[from..] {
            let trial = self.runner.call(states.last().map(|state| &**state), tape.clone());
            match (trial.run, trial.state) {
                (Run::Failed, _) => failure = Some(Tape::default()),
                (_, Some(state)) => states.push(state),
                _ if states.is_empty() => return false,
                _ => continue,
            }
            kept.push(trial.tape);
            if failure.is_some() {
                break;
            }
        }
        if failure.is_none() && kept.len() > 1 && matches!(self.runner.subject, Subject::Calls(_)) {
            let trial = self.runner.check(&states.pop().expect("each kept call has one"), check.clone());
            failure = (trial.run == Run::Failed).then_some(trial.tape);
        }
        let Some(check) = failure else { return false };
        kept.push(check);
        (self.best, self.states) = (kept, states);
        true
    }

    fn drop_calls(&mut self) {
        let mut size = self.best.len().next_power_of_two() / 2;
        while size > 0 {
            let mut start = 1;
            while start + size < self.best.len() {
                let shorter = [&self.best[..start], &self.best[start + size..]].concat();
                if !self.accepts(&shorter, start) {
                    start += size;
                }
            }
            size /= 2;
        }
    }

    /// Calls that are made inside one call take their inputs in turn, each from a choice on. So to drop one is to move
    /// the inputs from a later choice up to its own.
    fn drop_spans(&mut self, call: usize) {
        let mut first = 0;
        while let Some(tape) = self.best.get(call).filter(|_| !self.is_spent()).cloned() {
            let choices = Vec::from_iter((0..tape.inputs.len()).filter(|&at| tape.inputs[at].is_choice));
            let Some((&start, later)) = choices.get(first..).and_then(<[_]>::split_first) else { return };
            let is_dropped = |&end: &usize| {
                let (mut shorter, distance) = (self.best.clone(), tape.inputs[end].name - tape.inputs[start].name);
                shorter[call].inputs.drain(start..end);
                shorter[call].inputs[start..].iter_mut().for_each(|input| input.name -= distance);
                self.accepts(&shorter, call) && self.best.get(call).is_none_or(|it| it.inputs.len() < tape.inputs.len())
            };
            let may_drop = choices.len() >= LEAST_CHOICES_FOR_SPANS && !tape.inputs[start].value.is_zero();
            first += usize::from(!(may_drop && later.iter().take(MOST_CHOICES_IN_SPAN).any(is_dropped)));
        }
    }

    fn value(&self, call: usize, position: usize) -> Option<U256> {
        Some(self.best.get(call)?.inputs.get(position)?.value)
    }

    /// `candidate` differs from the best in one call alone. Mostly that call shows how the rest would go.
    fn accepts_call(&mut self, candidate: &[Tape], call: usize) -> bool {
        if call > 0 && call < self.states.len() && !self.is_spent() {
            let trial = self.runner.call(Some(&self.states[call - 1]), candidate[call].clone());
            if trial.state.is_some_and(|state| state.has_cells_of(&self.states[call])) {
                self.best[call] = trial.tape;
                return true;
            } else if trial.run == Run::Discarded {
                return false;
            }
        }
        self.accepts(candidate, call)
    }

    /// An account or an id must often change everywhere at once.
    fn accepts_value(&mut self, call: usize, position: usize, value: U256) -> bool {
        let Some(old) = self.best.get(call).and_then(|tape| tape.inputs.get(position)).cloned() else { return false };
        let (mut alone, mut everywhere) = (self.best.clone(), self.best.clone());
        alone[call].inputs[position].value = value;
        for input in everywhere[call..].iter_mut().flat_map(|tape| &mut tape.inputs) {
            if (input.sort, input.value, input.is_choice) == (old.sort, old.value, false) {
                input.value = value;
            }
        }
        self.accepts_call(&alone, call) || (!old.is_choice && everywhere != alone && self.accepts(&everywhere, call))
    }

    /// To a power of two, or to the greatest number of so many bits.
    fn shorten(&mut self, call: usize, position: usize) {
        let (mut few, mut many) = (1, self.value(call, position).map_or(0, |value| value.bit_len()));
        while few < many {
            let bits = (few + many) / 2;
            let values = [U256::ONE << (bits - 1), U256::MAX >> (256 - bits)];
            match values.into_iter().any(|value| self.accepts_value(call, position, value)) {
                true => many = bits,
                false => few = bits + 1,
            }
        }
    }

    fn bisect(&mut self, call: usize, position: usize) {
        let Some(mut high) = self.value(call, position) else { return };
        let (mut low, mut has_fallen) = (U256::MAX >> (257 - high.bit_len()), false);
        // Where no step down fails, as with a hash, the first few say so.
        if self.accepts_value(call, position, high - U256::ONE) {
            (high, has_fallen) = (high - U256::ONE, true);
        }
        for step in 0.. {
            if high <= low + U256::ONE || self.is_spent() || (step == FIRST_STEPS && !has_fallen) {
                break;
            }
            let middle = low + ((high - low) >> 1);
            match self.accepts_value(call, position, middle) {
                true => (high, has_fallen) = (middle, true),
                false => low = middle,
            }
        }
    }

    /// Gives the elements at `indices` the value that the rest of the array has, as far as the failure stays.
    fn drop_elements(&mut self, call: usize, position: usize, indices: &[U256]) {
        let mut candidate = self.best.clone();
        let Some(input) = candidate.get_mut(call).and_then(|tape| tape.inputs.get_mut(position)) else { return };
        input.table.retain(|index, _| !indices.contains(index));
        if !self.accepts_call(&candidate, call) && indices.len() > 1 && !self.is_spent() {
            let (low, high) = indices.split_at(indices.len() / 2);
            [high, low].into_iter().for_each(|half| self.drop_elements(call, position, half));
        }
    }

    fn level_arrays(&mut self) {
        for (call, tape) in self.best.clone().into_iter().enumerate() {
            for (position, input) in tape.inputs.into_iter().enumerate().filter(|(_, input)| !input.table.is_empty()) {
                self.drop_elements(call, position, &Vec::from_iter(input.table.into_keys()));
            }
        }
    }

    fn for_each_input(&mut self, shrink: impl Fn(&mut Self, usize, usize)) {
        for call in 0..self.best.len() {
            let mut position = 0;
            while let Some(value) = self.value(call, position).filter(|_| !self.is_spent()) {
                if !value.is_zero() {
                    shrink(self, call, position);
                }
                position += 1;
            }
        }
    }
}

impl<'r, 'e, M: Machine> Shrinker<'r, 'e, M> {
    fn new(runner: &'r mut Runner<'e, M>) -> Self {
        (runner.fuel, runner.generator().takes_least) = (MOST_FUEL, true);
        runner.count_costs(true);
        Shrinker { most_work: runner.explorer.work + MOST_WORK, runner, best: Vec::new(), states: Vec::new() }
    }

    /// `None` unless a replay confirms a smaller one.
    fn shrink(mut self) -> Option<(Box<Refutation<M>>, Vec<Tape>)> {
        let original = self.best.clone();
        for _ in 0..MOST_PASSES {
            let before = self.best.clone();
            self.drop_calls();
            (0..self.best.len()).for_each(|call| self.drop_spans(call));
            for value in [U256::ZERO, U256::ONE] {
                self.for_each_input(|shrinker, call, position| {
                    _ = shrinker.value(call, position) > Some(value) && shrinker.accepts_value(call, position, value);
                });
            }
            self.for_each_input(Shrinker::shorten);
            self.for_each_input(Shrinker::bisect);
            self.level_arrays();
            if self.best == before {
                break;
            }
        }
        let (check, calls) = self.best.split_last().filter(|_| self.best != original)?;
        Some((self.runner.confirm(calls, check).ok()?, calls.to_vec()))
    }
}

/// A smaller counterexample if there is any, and the calls of the smallest.
type Improved<M> = (Option<Box<Refutation<M>>>, Vec<Tape>);

pub fn improve<M: Machine>(runner: &mut Runner<'_, M>, refutation: &Refutation<M>) -> Option<Improved<M>> {
    let mut shrinker = Shrinker::new(runner);
    // Its lengths are among the choices of some round, and the last has the most.
    (0..BOUNDS.len()).rev().find(|&round| {
        let (calls, check) = shrinker.runner.tapes_of(refutation, round);
        shrinker.accepts(&[calls, vec![check]].concat(), 0)
    })?;
    let calls = shrinker.best[..shrinker.best.len() - 1].to_vec();
    Some(shrinker.shrink().map_or((None, calls), |(smaller, calls)| (Some(smaller), calls)))
}
