//! Where the machine's state lives among a frame's locals.

use crate::machine::Cx;
use crate::program::{REGISTERS, WORDS};
use everypath_term::Term;

pub const WIDTH: u16 = 64;
/// Of the clock and the step count, which a loop over all words would overflow at 64 bits.
pub const COUNTER_WIDTH: u16 = 128;

/// The registers, and then the other four below.
pub const PROCESSOR: usize = 0;
/// The result that the Zero flag is about. Tests on it are simpler than on a merged flag.
pub const LAST_RESULT: usize = REGISTERS;
pub const OVERFLOW: usize = REGISTERS + 1;
pub const CLOCK: usize = REGISTERS + 2;
pub const STEPS: usize = REGISTERS + 3;

pub const MEMORY: usize = 1;
pub const OLD_MEMORY: usize = 2;
pub const INPUTS: usize = 3;
/// An earlier state, for noticing that it has come back.
pub const EARLIER: usize = 4;
/// What the first of two programs gave.
pub const OUTPUTS: usize = 5;

pub fn word(cx: &mut Cx<'_>, value: i64) -> Term {
    cx.terms.number(WIDTH, value as u64)
}

/// The word at a symbolic address, given as a word whose low eight bits count.
pub fn read_memory(cx: &mut Cx<'_>, bank: usize, address: Term) -> Term {
    let address = cx.terms.resize(address, 8);
    let range = cx.range(address);
    let (first, last) = (range.low.to::<usize>(), range.high.to::<usize>());
    (first..last).rev().fold(cx.local(bank, last), |otherwise, cell| {
        let (is_this, value) = (cx.terms.eq(address, Term::small(8, cell as u64)), cx.local(bank, cell));
        cx.terms.ite(is_this, value, otherwise)
    })
}

/// The state of a concrete run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub registers: [i64; REGISTERS],
    pub zero: bool,
    pub overflow: bool,
    pub clock: u128,
    pub steps: u128,
    pub memory: Vec<i64>,
    pub old_memory: Vec<i64>,
}

pub fn concrete(cx: &mut Cx<'_>, bank: usize, index: usize) -> u128 {
    let term = cx.local(bank, index);
    cx.terms.value(term).unwrap_or_default().to()
}

impl Snapshot {
    pub fn take(cx: &mut Cx<'_>) -> Snapshot {
        let [memory, old_memory] =
            [MEMORY, OLD_MEMORY].map(|bank| (0..WORDS).map(|cell| concrete(cx, bank, cell) as i64).collect());
        let mut processor = |index| concrete(cx, PROCESSOR, index);
        Snapshot {
            registers: std::array::from_fn(|register| processor(register) as i64),
            zero: processor(LAST_RESULT) == 0,
            overflow: processor(OVERFLOW) != 0,
            clock: processor(CLOCK),
            steps: processor(STEPS),
            memory,
            old_memory,
        }
    }

    pub fn changed_cells(&self) -> impl Iterator<Item = usize> {
        (0..WORDS).filter(|&cell| self.memory[cell] != self.old_memory[cell])
    }

    /// The registers, the flags, the counters and each changed cell.
    pub fn lines(&self) -> Vec<String> {
        let registers: Vec<String> =
            self.registers.iter().enumerate().map(|(register, value)| format!("r{register} = {value}")).collect();
        let lines = [
            registers.join(", "),
            format!("zero = {}, overflow = {}", self.zero, self.overflow),
            format!("clock = {}, steps = {}", self.clock, self.steps),
        ];
        let changed = self
            .changed_cells()
            .map(|cell| format!("mem[{cell}] = {} (was {})", self.memory[cell], self.old_memory[cell]));
        lines.into_iter().chain(changed).collect()
    }
}
