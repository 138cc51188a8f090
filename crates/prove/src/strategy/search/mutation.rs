//! Small changes to the inputs of a call.

use everypath_exec::{BOUNDS, Generator, Input, Tape};
use everypath_term::{Sort, U256};
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::{BuildHasher, Hash, Hasher};

/// Elements past this are seldom within an array's length.
const LAST_INDEX: u64 = 15;
const MOST_REMEMBERED: usize = 1 << 18;

/// `comparisons` has the operands that were compared when `tape` was run.
pub fn mutate(tape: &Tape, comparisons: &[[U256; 2]], generator: &mut Generator) -> Tape {
    let mut tape = tape.clone();
    for _ in 0..1 << generator.rng.random_range(0..6u8).saturating_sub(3) {
        if tape.inputs.is_empty() {
            break;
        }
        let [at, other] = [(); 2].map(|()| generator.rng.random_range(0..tape.inputs.len()));
        if tape.inputs[at].is_choice {
            // Only the run knows what the choices are.
            tape.inputs.remove(at);
            tape.round = tape.round.max(generator.rng.random_range(0..2 * BOUNDS.len()).saturating_sub(BOUNDS.len()));
            continue;
        }
        let (other, input) = (tape.inputs[other].value, &mut tape.inputs[at]);
        let (width, number) = (input.width(), any_number(input, generator));
        *number = vary(*number, other, width, comparisons, generator) & (U256::MAX >> usize::from(256 - width));
    }
    tape
}

/// The digests of recent mutants. Most changes are small, so the same ones come up again and again.
#[derive(Default)]
pub struct Mutants(FxHashSet<u64>);

impl Mutants {
    /// If `tape` has been tried, one of its inputs becomes any number at all.
    pub fn make_new(&mut self, tape: &mut Tape, rng: &mut impl Rng) {
        if self.0.len() >= MOST_REMEMBERED {
            self.0.clear();
        }
        let mut hasher = FxBuildHasher.build_hasher();
        tape.inputs.iter().for_each(|input| (input.value, &input.table).hash(&mut hasher));
        if !self.0.insert(hasher.finish())
            && let Some(input) = tape.inputs.iter_mut().filter(|input| !input.is_choice).choose(rng)
        {
            input.value = U256::from_limbs(rng.random()) >> usize::from(256 - input.width());
        }
    }
}

/// With a number of just so many `bits` for each that has more.
pub fn narrowed(tape: &Tape, bits: usize, generator: &mut Generator) -> Tape {
    let mut tape = tape.clone();
    for input in tape.inputs.iter_mut().filter(|input| !input.is_choice && input.value.bit_len() > bits) {
        input.value = U256::from(generator.rng.random_range(1u64 << (bits - 1)..1 << bits));
    }
    tape
}

fn any_number<'i>(input: &'i mut Input, generator: &mut Generator) -> &'i mut U256 {
    match input.sort {
        Sort::Array { .. } if generator.rng.random_ratio(3, 4) => {
            let index = generator.rng.random_range(0..=LAST_INDEX) >> generator.rng.random_range(0..4);
            input.table.entry(U256::from(index)).or_insert(input.value)
        }
        _ => &mut input.value,
    }
}

fn vary(value: U256, other: U256, width: u16, comparisons: &[[U256; 2]], generator: &mut Generator) -> U256 {
    let rng = &mut generator.rng;
    let nudge = [U256::ZERO, U256::ZERO, U256::ONE, U256::MAX][rng.random_range(0..4)];
    match rng.random_range(0..11) {
        0 => value.wrapping_add(U256::from(rng.random_range(1..=16))),
        1 => value.wrapping_sub(U256::from(rng.random_range(1..=16))),
        2 => value ^ (U256::ONE << rng.random_range(0..usize::from(width))),
        3 => value >> rng.random_range(1..=usize::from(width).div_ceil(2)),
        4 => other.wrapping_add(nudge),
        5..8 => {
            let sides = comparisons.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
            let rivals: Vec<U256> = sides.filter(|&(own, _)| own == value).map(|(_, rival)| rival).collect();
            // The operand may be the input plus something, so moving by the difference may close it.
            let moved =
                comparisons.choose(rng).map(|&[a, b]| if rng.random() { a.wrapping_sub(b) } else { b.wrapping_sub(a) });
            let found = rivals.choose(rng).copied().or(moved.map(|difference| value.wrapping_add(difference)));
            found.map_or_else(|| generator.draw(width), |found| found.wrapping_add(nudge))
        }
        8 => comparisons.choose(rng).map_or(value, |&pair| spliced(value, width, pair, rng)),
        _ => generator.draw(width),
    }
}

/// A part of the input may have been compared, such as a selector or a character. It becomes the other operand.
fn spliced(value: U256, width: u16, [a, b]: [U256; 2], rng: &mut impl Rng) -> U256 {
    let bits = 8 * a.byte_len().max(b.byte_len());
    let mask = U256::MAX >> (256 - bits);
    let shifts = (0..=usize::from(width).saturating_sub(bits)).step_by(8);
    let places: Vec<usize> = shifts.filter(|&shift| [a, b].contains(&(value >> shift & mask))).collect();
    places.choose(rng).map_or(value, |&shift| value ^ (a ^ b) << shift)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn a_mutant_that_was_tried_changes_but_keeps_its_choices() {
        let input = |name, is_choice| Input {
            name,
            sort: Sort::Bits(64),
            value: U256::ONE,
            table: Default::default(),
            is_choice,
        };
        let original = Tape { inputs: vec![input(0, true), input(1, false)], round: 0 };
        let (mut mutants, mut rng) = (Mutants::default(), rand::rngs::SmallRng::seed_from_u64(0));
        let mut tapes = [original.clone(), original.clone()];
        tapes.iter_mut().for_each(|tape| mutants.make_new(tape, &mut rng));
        let [first, second] = tapes;
        assert!(first == original && second != original && second.inputs[0] == original.inputs[0]);
        assert!(second.inputs[1].value.bit_len() <= 64);
    }
}
