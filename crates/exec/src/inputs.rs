//! Where a run's inputs come from. An input is known by its sort and its name: see `script`.

use everypath_term::{Model, Op, Role, Sort, Table, Term, Terms, U256, Var, interesting_value};
use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;

/// The value of an input; for an array, of every index that its table lacks.
type Value = (U256, Table);

/// Values for inputs, free of any arena. One that is missing is zero.
#[derive(Clone, Default)]
pub struct Assignment(FxHashMap<(u32, Sort), Value>);

impl Assignment {
    /// The value of the input that a run takes after `index` others.
    pub fn get(&self, index: u32, sort: Sort) -> U256 {
        self.0.get(&(index, sort)).map_or(U256::ZERO, |(value, _)| *value)
    }

    pub fn of_model(terms: &Terms, model: &Model) -> Assignment {
        let numbers = model.values.iter().map(|(&variable, &value)| (variable, (value, Table::new())));
        let tables = model.tables.iter().map(|(&variable, table)| (variable, (U256::ZERO, table.clone())));
        let inputs = numbers.chain(tables).filter_map(|(variable, value)| match terms.op(variable) {
            Some(Op::Var(Var { role: Role::Input, index })) => Some(((index, terms.sort(variable)), value)),
            _ => None,
        });
        Assignment(inputs.collect())
    }
}

/// From the sort and value of each input, in the order in which a run takes them.
impl FromIterator<(Sort, U256)> for Assignment {
    fn from_iter<I: IntoIterator<Item = (Sort, U256)>>(values: I) -> Assignment {
        Assignment((0..).zip(values).map(|(index, (sort, value))| ((index, sort), (value, Table::new()))).collect())
    }
}

pub enum Inputs {
    Symbolic,
    /// The run must do without.
    Refused,
    Given(Assignment),
    /// Drawn as they are needed, and kept. No number has more bits than the last field.
    Random(Assignment, SmallRng, u16),
}

impl Inputs {
    /// A random input is one of `choices`, if there are any.
    pub fn make(&mut self, terms: &mut Terms, index: u32, sort: Sort, choices: &[u64]) -> Option<Term> {
        let (value, table) = match self {
            Inputs::Symbolic => return Some(terms.var(Role::Input, index, sort)),
            Inputs::Refused => return None,
            Inputs::Given(given) => given.0.get(&(index, sort)).cloned().unwrap_or_default(),
            Inputs::Random(drawn, rng, bits) => {
                drawn.0.entry((index, sort)).or_insert_with(|| (draw(rng, sort, *bits, choices), Table::new())).clone()
            }
        };
        Some(match sort {
            Sort::Bool => Term::bool(!value.is_zero()),
            Sort::Bits(width) => terms.constant(width, value),
            Sort::Array { index, value: width } => {
                let everywhere = terms.constant(width, value);
                let filled = terms.filled(index, everywhere);
                table.into_iter().fold(filled, |array, (at, value)| {
                    let (at, value) = (terms.constant(index, at), terms.constant(width, value));
                    terms.store(array, at, value)
                })
            }
            Sort::Int | Sort::List(_) | Sort::Function => unreachable!("no machine has an input of {sort:?}"),
        })
    }
}

fn draw(rng: &mut SmallRng, sort: Sort, most_bits: u16, choices: &[u64]) -> U256 {
    match sort {
        _ if !choices.is_empty() => U256::from(choices[rng.random_range(0..choices.len())]),
        Sort::Bool => U256::from(rng.random::<bool>()),
        Sort::Bits(width) | Sort::Array { value: width, .. } => interesting_value(rng, width.min(most_bits)),
        Sort::Int | Sort::List(_) | Sort::Function => unreachable!("no machine has an input of {sort:?}"),
    }
}
