//! Inputs that are drawn as a run asks for them, and kept so that it can be repeated or varied.

use crate::{Assignment, text};
use everypath_term::{Sort, Table, U256, interesting_value};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

const ADDRESS_BITS: u16 = 160;
const MOST_RECENT: usize = 64;
const MOST_WORDS: usize = 4096;
const DRAWN_ELEMENTS: usize = 24;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub name: u32,
    pub sort: Sort,
    /// For an array, at every index that its table lacks.
    pub value: U256,
    pub table: Table,
    /// Whether it is one of a list that the machine gave, such as of functions or lengths.
    pub is_choice: bool,
}

impl Input {
    /// Of the number, or of each element.
    pub fn width(&self) -> u16 {
        width_of(self.sort)
    }
}

fn width_of(sort: Sort) -> u16 {
    match sort {
        Sort::Bool => 1,
        Sort::Bits(width) | Sort::Array { value: width, .. } => width,
        Sort::Int | Sort::List(_) | Sort::Function => unreachable!("no machine has an input of {sort:?}"),
    }
}

/// The inputs of one run, in the order of their names.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tape {
    pub inputs: Vec<Input>,
    /// It decides which lengths are among the choices.
    pub round: usize,
}

impl Tape {
    fn position(&self, name: u32) -> Result<usize, usize> {
        self.inputs.binary_search_by_key(&name, |input| input.name)
    }

    /// Adds its inputs to `assignment`, under other names.
    pub fn assign(&self, assignment: &mut Assignment, rename: impl Fn(u32) -> u32) {
        for Input { name, sort, value, table, .. } in &self.inputs {
            assignment.set(rename(*name), *sort, *value, table.clone());
        }
    }
}

/// Keeps the latest values, up to a number.
#[derive(Default)]
struct Ring<T> {
    values: Vec<T>,
    added: usize,
}

impl<T> Ring<T> {
    fn push(&mut self, value: T, most: usize) {
        match self.values.get_mut(self.added % most) {
            Some(oldest) => *oldest = value,
            None => self.values.push(value),
        }
        self.added += 1;
    }
}

pub struct Generator {
    pub rng: SmallRng,
    /// Whether each input that is not given is the least that it can be.
    pub takes_least: bool,
    /// What to use where it fits. The rest is drawn.
    pub given: Tape,
    pub taken: Tape,
    /// The names of those that are variables instead.
    pub symbolic: Vec<u32>,
    dictionary: Ring<U256>,
    /// Inputs of earlier calls, with their widths. Accounts and ids matter only if they come again.
    recent: Ring<(u16, U256)>,
}

impl Generator {
    pub fn new(rng: SmallRng) -> Generator {
        let (given, taken, symbolic, dictionary, recent) = Default::default();
        Generator { rng, takes_least: false, given, taken, symbolic, dictionary, recent }
    }

    pub fn learn(&mut self, word: U256) {
        self.dictionary.push(word, MOST_WORDS);
    }

    pub fn remember(&mut self, tape: &Tape) {
        for input in tape.inputs.iter().filter(|input| !input.is_choice && input.width() > 8).take(MOST_RECENT / 4) {
            self.recent.push((input.width(), input.value), MOST_RECENT);
        }
    }

    pub fn forget(&mut self) {
        self.recent = Ring::default();
    }

    pub fn draw(&mut self, width: u16) -> U256 {
        let Generator { rng, recent, dictionary, takes_least, .. } = self;
        if *takes_least {
            return U256::ZERO;
        }
        let known = match rng.random_range(0..8) {
            0..4 => (0..4).find_map(|_| recent.values.choose(rng).filter(|it| it.0 == width)).map(|it| it.1),
            4 => dictionary.values.choose(rng).copied(),
            5 => dictionary
                .values
                .choose(rng)
                .map(|word| word.wrapping_add(U256::from(rng.random_range(0..2) * 2)).wrapping_sub(U256::ONE)),
            // Most accounts are far from any small number.
            6 if width == ADDRESS_BITS => Some(U256::from_limbs(rng.random()) >> (256 - usize::from(width))),
            _ => None,
        };
        known.filter(|value| value.bit_len() <= width.into()).unwrap_or_else(|| interesting_value(rng, width))
    }

    /// The first elements of a string or an array, which are otherwise all the same. Slots of storage lie too far apart.
    fn elements(&mut self, sort: Sort) -> Table {
        let Sort::Array { index: ..=32, value: width } = sort else { return Table::new() };
        let indices = (0..DRAWN_ELEMENTS).map(U256::from);
        match self.rng.random_range(0..4) {
            _ if self.takes_least => Table::new(),
            0 => Table::new(),
            1 | 2 if [8, 16].contains(&width) => {
                indices.zip(text::draw(&mut self.rng, DRAWN_ELEMENTS).bytes().map(U256::from)).collect()
            }
            _ => indices.map(|index| (index, self.draw(width))).collect(),
        }
    }

    /// Often the leading bytes of a given input of another width. The end of a string changes with its length.
    fn resized(&mut self, name: u32, sort: Sort) -> Option<U256> {
        let given = &self.given.inputs[self.given.position(name).ok()?];
        let (Sort::Bits(old), Sort::Bits(new), false) = (given.sort, sort, given.is_choice) else {
            return None;
        };
        (self.takes_least || self.rng.random()).then(|| given.value << usize::from(256 - old) >> usize::from(256 - new))
    }

    /// The tape gets the shorter length too, so that a replay agrees.
    pub(crate) fn take_length(&mut self, name: u32, sort: Sort, most: u64) {
        if self.take(name, sort, &[]).value > U256::from(most) {
            let at = self.taken.position(name).expect("it was just taken");
            self.taken.inputs[at].value %= U256::from(DRAWN_ELEMENTS + 1);
        }
    }

    /// An instruction that is run again asks again, and gets the same.
    pub(crate) fn take(&mut self, name: u32, sort: Sort, choices: &[u64]) -> &Input {
        let fits = |input: &Input| {
            input.sort == sort && (choices.is_empty() || choices.contains(&input.value.saturating_to()))
        };
        let at = match self.taken.position(name) {
            Ok(at) if fits(&self.taken.inputs[at]) => return &self.taken.inputs[at],
            Ok(at) => {
                self.taken.inputs.remove(at);
                at
            }
            Err(at) => at,
        };
        // A solver's model may have inputs of several sorts under one name.
        let first = self.given.inputs.partition_point(|input| input.name < name);
        let given = self.given.inputs[first..].iter().take_while(|input| input.name == name).find(|input| fits(input));
        let (value, table) = match (given, choices) {
            (Some(input), _) => (input.value, input.table.clone()),
            (None, []) => (self.resized(name, sort).unwrap_or_else(|| self.draw(width_of(sort))), self.elements(sort)),
            (None, [first, ..]) if self.takes_least => (U256::from(*first), Table::new()),
            (None, _) => (U256::from(choices[self.rng.random_range(0..choices.len())]), Table::new()),
        };
        self.taken.inputs.insert(at, Input { name, sort, value, table, is_choice: !choices.is_empty() });
        &self.taken.inputs[at]
    }
}
