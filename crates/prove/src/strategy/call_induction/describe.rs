//! Facts, and the counterexamples to induction, in the program's own names.

use super::Names;
use super::checker::Occurrence;
use super::fact::{Comparison, Fact, Field, List, MOST_KEYS, Operand, Quantity, Relation, Side};
use super::inference::{Counterexample, Inference};
use everypath_exec::Machine;
use everypath_term::{MAX_WIDTH, Summand, U256};

const KEYS: [&str; MOST_KEYS] = ["i", "j", "k"];
const MOST_VALUES: usize = 12;

fn number(value: U256) -> String {
    if (140..=160).contains(&value.bit_len()) { format!("{value:#042x}") } else { value.to_string() }
}

fn quantity<M: Machine>(names: &dyn Names<M>, quantity: &Quantity<M::Cell>, keys: [&str; MOST_KEYS]) -> String {
    if let Some(List { cell, length, .. }) = &quantity.list {
        let list = names.field(&Field { cell: *cell, pattern: Some(length.clone()), bits: (0, MAX_WIDTH) }, &[]);
        let item = format!("{}[*]", list.trim_end_matches(".length"));
        return match quantity.arity() {
            0 => format!("sum({})", names.field(&quantity.field, &[&item])),
            _ => format!("count({item} == {})", keys[0]),
        };
    }
    let shared = if quantity.summand == Some(Summand::Occurrence) { 0 } else { quantity.arity() };
    let own: [&str; MOST_KEYS] = std::array::from_fn(|at| if at < shared { keys[at] } else { "*" });
    let field = names.field(&quantity.field, &own);
    match quantity.summand {
        None => field,
        Some(Summand::Value(_)) => format!("sum({field})"),
        Some(Summand::Occurrence) => format!("count({field} == {})", keys[0]),
        Some(Summand::Nonzero) => format!("count({field} != 0)"),
    }
}

fn comparison<Q>(Comparison(left, relation, right): &Comparison<Q>, name: &impl Fn(&Q) -> String) -> String {
    let operand = |operand: &Operand<Q>| match operand {
        &Operand::Constant(value) => number(value),
        Operand::FirstKey => KEYS[0].into(),
        Operand::Now(quantity) => name(quantity),
        Operand::OnArrival(quantity) => format!("old({})", name(quantity)),
    };
    let [left, right] = [left, right].map(|side| match side {
        Side::Only(only) => operand(only),
        Side::Sum(Operand::Constant(a), Operand::Constant(b)) if a.checked_add(*b).is_some() => number(a + b),
        Side::Sum(only, Operand::Constant(U256::ZERO)) => operand(only),
        Side::Sum(a, b) => format!("{} + {}", operand(a), operand(b)),
        Side::Product(a, b) => format!("{} * {}", operand(a), operand(b)),
    });
    let sign = match relation {
        Relation::Equal => "==",
        Relation::Unequal => "!=",
        Relation::AtMost => "<=",
    };
    format!("{left} {sign} {right}")
}

pub fn fact<M: Machine>(names: &dyn Names<M>, claims: &[M::Routine], fact: &Fact<Quantity<M::Cell>>) -> String {
    let (premise, conclusion) = match fact {
        &Fact::Claim(number) => return names.routine(&claims[number]),
        Fact::Consequence => return names.routine(&claims[0]),
        Fact::Implication(premise, conclusion) => (premise, conclusion),
    };
    let name = |own: &Quantity<M::Cell>| quantity(names, own, KEYS);
    let mut text = comparison(conclusion, &name);
    text.extend(premise.iter().map(|premise| format!(" if {}", comparison(premise, &name))));
    let arity = fact.quantities().map(Quantity::arity).max().unwrap_or(0);
    text.extend((arity > 0).then(|| format!(", for all {}", KEYS[..arity].join(", "))));
    text
}

/// The call that breaks the claim, and what it reads of the state. Names may take a compiler to find, so they come later.
pub struct FailedStep<C> {
    call: Option<String>,
    /// Each with its keys, and its value before and after.
    values: Vec<(Quantity<C>, [U256; MOST_KEYS], [U256; 2])>,
}

impl<C> FailedStep<C> {
    pub fn describe<M: Machine<Cell = C>>(&self, names: &dyn Names<M>) -> String {
        let mut texts = Vec::new();
        for (own, keys, [old, new]) in &self.values {
            let name = quantity(names, own, keys.map(number).each_ref().map(String::as_str));
            let mut text = format!("{name} = {}", number(*old));
            text.extend((new != old).then(|| format!(", then {}", number(*new))));
            texts.extend((!texts.contains(&text) && texts.len() < MOST_VALUES).then_some(text));
        }
        let call = self.call.as_ref().map_or_else(|| "it fails".into(), |name| format!("it fails after {name}"));
        let state = if texts.is_empty() { String::new() } else { format!(": {}", texts.join("; ")) };
        format!("induction found no proof, since {call} from a state that is perhaps unreachable{state}")
    }
}

impl<M: Machine> Inference<'_, '_, M> {
    pub fn failed_step(&mut self, seen: &mut Counterexample) -> Option<FailedStep<M::Cell>> {
        let clauses = &self.survey.clauses;
        let (_, Occurrence { now: before, .. }) =
            clauses.premises.iter().find(|(it, _)| seen.passes(self.survey, *it))?;
        let leads_there = |goal: &&Occurrence<M>| goal.now.path.common_start(&seen.path).is(&goal.now.path);
        let last = clauses.goals.iter().filter(leads_there).max_by_key(|goal| goal.now.path.len());
        let after = last.filter(|goal| goal.now.path.len() > before.path.len()).map_or(before, |goal| &goal.now);
        let (points, mut values) = (self.points([&before.clone(), &after.clone()], seen), Vec::new());
        for (point, keys) in points.iter().zip(&seen.keys) {
            let keys = keys.map(|key| seen.value(self.survey, key));
            for (at, word) in self.vocabulary.words.iter().enumerate().filter(|it| it.1.quantity.summand.is_none()) {
                let [old, new] = point.numbers.each_ref().map(|numbers| numbers[at]);
                values.extend(old.is_known.then(|| (word.quantity.clone(), keys, [old.value[1], new.value[1]])));
            }
        }
        let call = self.survey.explorer.context.record.cover_point_before(&seen.path);
        Some(FailedStep { call: call.map(|name| name.to_string()), values })
    }
}
