//! A summary as rules that a person can read: when, how it ends, and what it writes.

use crate::spell::{name_of_location, spell};
use crate::summary::{Case, Summary};
use crate::summary_cache::SummaryKey;
use crate::{Engine, Key, Location, Machine};
use everypath_solver::named_functions;
use everypath_term::{MAX_WIDTH, Op, Sort, Term, Terms, U256};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Rule {
    pub when: String,
    /// Such as "returns x + 1".
    pub ending: String,
    pub writes: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Rules {
    /// What a caller must meet.
    pub given: Vec<String>,
    pub rules: Vec<Rule>,
    /// When no rule applies, and the body is run.
    pub otherwise: Option<String>,
}

/// The lowest bit and the width of a part of a word.
pub type Field = (u16, u16);

/// The places that must hold a given value.
pub type Pinned<M> = FxHashMap<Location<<M as Machine>::Cell>, U256>;

pub type Spelling<'a> = &'a dyn Fn(Term) -> String;

/// The source's names for what one function uses.
pub trait Vocabulary<M: Machine> {
    /// `None` for the machine's bookkeeping, whose writes and pins are left out. `items` is how deep the function
    /// reaches into the stack.
    fn name(&self, location: Location<M::Cell>, items: usize) -> Option<String>;

    /// The named parts of an array's element. None leaves it whole and unnamed.
    fn fields(&self, _terms: &Terms, _cell: M::Cell, _index: Term, _spell: Spelling<'_>) -> Vec<(Field, String)> {
        Vec::new()
    }

    /// `exit` is `None` for a subroutine, whose `values` replace the items that it reached.
    fn ending(&self, terms: &mut Terms, exit: Option<M::Exit>, values: &[Term]) -> (String, Vec<Term>);
}

/// For a machine that passes arguments in its first bank, and has no names beyond theirs and its [`Machine`]'s.
pub struct PlainVocabulary<'m, M: Machine> {
    pub machine: &'m M,
    /// By place in the bank.
    pub parameters: Vec<(usize, String)>,
    /// Such as "returns".
    pub verb: fn(M::Exit) -> &'static str,
}

impl<M: Machine> Vocabulary<M> for PlainVocabulary<'_, M> {
    fn name(&self, location: Location<M::Cell>, _: usize) -> Option<String> {
        let parameter = self.parameters.iter().find(|&&(index, _)| location == Location::Local(0, index));
        Some(parameter.map_or_else(|| name_of_location(self.machine, location), |(_, name)| name.clone()))
    }

    fn ending(&self, _: &mut Terms, exit: Option<M::Exit>, values: &[Term]) -> (String, Vec<Term>) {
        (exit.map_or("returns", self.verb).into(), values.to_vec())
    }
}

struct Writer<'v, M: Machine> {
    machine: &'v M,
    vocabulary: &'v dyn Vocabulary<M>,
    terms: Terms,
    roots: Vec<Term>,
    parameters: FxHashMap<Term, Location<M::Cell>>,
    /// In a contract, the terms that are a named function of a parameter.
    functions: FxHashMap<Term, (&'static str, Term)>,
    items: usize,
}

impl<M: Machine> Writer<'_, M> {
    fn spell(&self, term: Term) -> String {
        spell(&self.terms, term, &|term| self.name(term))
    }

    fn fields(&self, cell: M::Cell, index: Term) -> Vec<(Field, String)> {
        self.vocabulary.fields(&self.terms, cell, index, &|term| self.spell(term))
    }

    fn name(&self, term: Term) -> Option<String> {
        if let Some(&(function, argument)) = self.functions.get(&term) {
            return Some(format!("{function}({})", self.spell(argument)));
        } else if let Some(&location) = self.parameters.get(&term) {
            return self
                .vocabulary
                .name(location, self.items)
                .or_else(|| Some(name_of_location(self.machine, location)));
        }
        let (low, whole) = match (self.terms.op(term)?, self.terms.args(term)) {
            (Op::Extract(low), &[whole]) => (low, whole),
            _ => (0, term),
        };
        let [array, index] = self.terms.matching(whole, Op::Select)?;
        let &Location::Cell(Key::Cell(cell)) = self.parameters.get(&array)? else { return None };
        self.fields(cell, index).into_iter().find(|&(field, _)| field == (low, term.width())).map(|(_, name)| name)
    }

    /// The indices at which `array` was stored to, first to last.
    fn written(&self, array: Term) -> Vec<Term> {
        let (mut indices, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![array]);
        while let Some(array) = pending.pop() {
            match (self.terms.op(array), self.terms.args(array)) {
                _ if !seen.insert(array) => {}
                (Some(Op::Store), &[inner, index, _]) => {
                    indices.retain(|&other| other != index);
                    indices.push(index);
                    pending.push(inner);
                }
                (Some(Op::Ite), &[_, a, b]) => pending.extend([a, b]),
                _ => {}
            }
        }
        indices.into_iter().rev().collect()
    }

    fn writes(&mut self, key: Key<M::Cell>, value: Term) -> Vec<String> {
        let (Key::Cell(cell), Some(name)) = (key, self.vocabulary.name(Location::Cell(key), self.items)) else {
            return Vec::new();
        };
        let Sort::Array { value: width, .. } = self.terms.sort(value) else {
            return vec![format!("{name} = {}", self.spell(value))];
        };
        let mut writes = Vec::new();
        for index in self.written(value) {
            let (element, mut fields) = (self.terms.select(value, index), self.fields(cell, index));
            fields.extend(fields.is_empty().then(|| ((0, width), format!("{name}[{}]", self.spell(index)))));
            for ((low, width), name) in fields {
                let field = self.terms.extract(element, low, width);
                writes.extend(
                    Some(self.spell(field)).filter(|value| *value != name).map(|value| format!("{name} = {value}")),
                );
            }
        }
        writes
    }

    fn rule(&mut self, case: &Case<M>) -> Rule {
        let values: Vec<Term> = case.values.iter().map(|&root| self.roots[root]).collect();
        let (how, results) = self.vocabulary.ending(&mut self.terms, case.exit, &values);
        let results: Vec<String> = results.into_iter().map(|result| self.spell(result)).collect();
        Rule {
            when: self.spell(self.roots[case.condition]),
            ending: format!("{how} {}", results.join(", ")).trim_end().into(),
            writes: case.cells.iter().flat_map(|&(key, root)| self.writes(key, self.roots[root])).collect(),
        }
    }

    fn rules(mut self, summary: &Summary<M>) -> Rules {
        let is_named = |variable: &Term| {
            self.parameters.get(variable).is_some_and(|&at| self.vocabulary.name(at, self.items).is_some())
        };
        let pins = summary.pins.iter().map(|&(term, value)| (self.roots[term], self.roots[value]));
        let given = pins.filter(|&(term, _)| self.terms.variables(&[term]).iter().all(is_named)).map(
            |(term, value)| match value {
                Term::TRUE => self.spell(term),
                Term::FALSE => format!("not ({})", self.spell(term)),
                _ => format!("{} == {}", self.spell(term), self.spell(value)),
            },
        );
        let (given, residual) = (given.collect(), self.roots[summary.residual]);
        let mut cases: Vec<&Case<M>> = summary.cases.iter().collect();
        cases.retain(|case| self.roots[case.condition] != Term::FALSE);
        cases.sort_by_key(|case| case.exit.is_some_and(M::rolls_back));
        let rules = cases.into_iter().map(|case| self.rule(case)).collect();
        Rules { given, rules, otherwise: (residual != Term::FALSE).then(|| self.spell(residual)) }
    }
}

impl<M: Machine> Engine<M> {
    /// Those of the summaries of `function` that are at hand. Of one that is called from outside too, only those.
    pub fn rules<V: Vocabulary<M>>(
        &self,
        function: &str,
        vocabulary: impl Fn(&SummaryKey<M>, Pinned<M>) -> V,
    ) -> Vec<Rules> {
        let mut found = self.summaries.all();
        found.retain(|(subject, _)| self.machine.name_of_subject(subject).as_deref() == Some(function));
        let has_frame = found.iter().any(|(subject, _)| subject.variant.is_some());
        let mut all = Vec::new();
        for (subject, summary) in found.iter().filter(|(subject, _)| subject.variant.is_some() == has_frame) {
            let mut terms = self.machine.terms();
            let roots = terms.import(&summary.wire).expect("an arena's own export is well formed");
            let parameters: FxHashMap<Term, Location<M::Cell>> =
                summary.parameters.iter().map(|&(location, root)| (roots[root], location)).collect();
            let pinned =
                |&(term, value): &(usize, usize)| Some((*parameters.get(&roots[term])?, terms.value(roots[value])?));
            let pinned = summary.pins.iter().filter_map(pinned).collect();
            let (machine, vocabulary) = (&self.machine, &vocabulary(subject, pinned));
            let (mut functions, items) = (FxHashMap::default(), summary.items);
            for &word in parameters.keys().filter(|word| summary.is_contract && word.width() == MAX_WIDTH) {
                functions
                    .extend(named_functions(&mut terms, word).into_iter().map(|(name, term)| (term, (name, word))));
            }
            all.push(Writer { machine, vocabulary, terms, roots, parameters, functions, items }.rules(summary));
        }
        all.sort();
        all.dedup();
        all
    }
}
