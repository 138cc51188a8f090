//! Assumptions about every key of a mapping, or every argument of a function. Each query gets the instances for those
//! that it mentions.

use crate::opaque::as_call;
use everypath_term::{Op, Pattern, Substitution, Term, Terms};
use rustc_hash::FxHashSet;

/// An instance may read an entry whose value is the key of another.
const ROUNDS: usize = 2;
const MOST_INSTANCES: usize = 64;

/// If `guard` holds, so does `body`, for all values of `variables`.
#[derive(Clone)]
pub struct Lemma {
    guard: Term,
    body: Term,
    variables: Vec<Term>,
    /// Where the body uses keys, and for each key the position of the variable that it is.
    triggers: Vec<(Trigger, Vec<Option<usize>>)>,
    /// The positions of `more` and `x`, where a function is called on `x` and on `x + more`.
    increments: Vec<(usize, usize)>,
}

#[derive(Clone, PartialEq)]
enum Trigger {
    Entry(Pattern),
    Total(usize),
    /// Of the items of a list.
    Count(usize),
    /// With the digest of the function.
    Call(Term),
}

impl Trigger {
    fn of(terms: &mut Terms, node: Term) -> Option<Trigger> {
        match terms.matching(node, Op::Select) {
            Some([_, index]) => Pattern::of(terms, index).filter(|it| it.key_count() > 0).map(Trigger::Entry),
            None if as_call(terms, node).is_some() => as_call(terms, node).map(|args| Trigger::Call(args[0])),
            None => (terms.as_total(node).map(|(number, _)| Trigger::Total(number)))
                .or_else(|| terms.as_count_of_items(node).map(|(number, _)| Trigger::Count(number))),
        }
    }

    /// For each index that `node` may read.
    fn keys(&self, terms: &mut Terms, node: Term) -> Vec<Vec<Term>> {
        match (self, terms.matching(node, Op::Select)) {
            (Trigger::Entry(pattern), Some([_, index])) => {
                let (mut pending, mut all) = (vec![index], Vec::new());
                while let Some(index) = pending.pop().filter(|_| all.len() < MOST_INSTANCES) {
                    match terms.matching(index, Op::Ite) {
                        Some([_, a, b]) => pending.extend([a, b]),
                        None => all.push(pattern.fit(terms, index).filter(|fit| fit.condition != Term::FALSE)),
                    }
                }
                all.into_iter().flatten().map(|fit| fit.keys).collect()
            }
            (Trigger::Total(own), _) => {
                terms.as_total(node).filter(|it| it.0 == *own).map(|it| it.1[1..].into()).into_iter().collect()
            }
            (Trigger::Count(own), _) => {
                terms.as_count_of_items(node).filter(|it| it.0 == *own).map(|it| vec![it.1]).into_iter().collect()
            }
            (Trigger::Call(own), _) => {
                as_call(terms, node).filter(|args| args[0] == *own).map(|args| args[1..].into()).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Lemma {
    /// `guard` is true, or a variable that paths assume.
    pub fn new(terms: &mut Terms, guard: Term, variables: Vec<Term>, body: Term) -> Lemma {
        let mut triggers = Vec::new();
        for node in terms.nodes(&[body]).into_iter().filter(|_| !variables.is_empty()) {
            let Some(trigger) = Trigger::of(terms, node) else { continue };
            let keys = trigger.keys(terms, node).pop().unwrap_or_default();
            let position = |key: Term| match terms.variables(&[key])[..] {
                [only] => variables.iter().position(|&variable| variable == only),
                _ => None,
            };
            let entry = (trigger, keys.into_iter().map(position).collect::<Vec<_>>());
            if entry.1.iter().any(Option::is_some) && !triggers.contains(&entry) {
                triggers.push(entry);
            }
        }
        let mut lemma = Lemma { guard, body, variables, triggers, increments: Vec::new() };
        let is_key = |position: usize| lemma.triggers.iter().any(|(_, keys)| keys.contains(&Some(position)));
        for sum in lemma.arguments(terms, &terms.nodes(&[body])).into_iter().filter(|&it| terms.op(it) == Some(Op::Sum))
        {
            let positions =
                terms.variables(&[sum]).into_iter().filter_map(|it| lemma.variables.iter().position(|&own| own == it));
            if let [a, b] = positions.filter(|&at| lemma.variables[at].width() > 0).collect::<Vec<_>>()[..] {
                let pairs =
                    [(a, b), (b, a)].into_iter().filter(|&(increment, base)| !is_key(increment) && is_key(base));
                lemma.increments.extend(pairs);
            }
        }
        lemma
    }

    /// Those of the calls among `nodes` that are not constant.
    fn arguments(&self, terms: &Terms, nodes: &[Term]) -> Vec<Term> {
        nodes
            .iter()
            .filter_map(|&node| as_call(terms, node))
            .flatten()
            .copied()
            .filter(|it| !it.is_constant())
            .collect()
    }

    /// The first has the variables themselves, which is what a goal about them needs.
    fn instances(&self, terms: &mut Terms, nodes: &[Term]) -> Vec<Term> {
        let mut values: Vec<Vec<Term>> = self.variables.iter().map(|&variable| vec![variable]).collect();
        for (trigger, positions) in &self.triggers {
            for &node in nodes {
                for (key, &position) in
                    trigger.keys(terms, node).into_iter().flat_map(|keys| keys.into_iter().zip(positions))
                {
                    let Some(position) = position.filter(|&at| self.variables[at].width() > 0) else { continue };
                    let (value, known) = (terms.resize(key, self.variables[position].width()), &mut values[position]);
                    known.extend((!known.contains(&value)).then_some(value));
                }
            }
        }
        for (increment, base) in &self.increments {
            let (sums, bases) = (self.arguments(terms, nodes), values[*base].clone());
            for (sum, base) in sums.into_iter().flat_map(|sum| bases.iter().map(move |&base| (sum, base))) {
                let base = terms.resize(base, sum.width());
                let difference = terms.sub(sum, base);
                let (value, known) =
                    (terms.resize(difference, self.variables[*increment].width()), &mut values[*increment]);
                known.extend((!known.contains(&value) && !value.is_zero()).then_some(value));
            }
        }
        let tuples = values.iter().fold(vec![Vec::new()], |tuples: Vec<Vec<Term>>, choices| {
            let extended = tuples.iter().flat_map(|tuple| choices.iter().map(move |&it| [&tuple[..], &[it]].concat()));
            extended.take(MOST_INSTANCES).collect()
        });
        let instance = |tuple: Vec<Term>| {
            Substitution::from_iter(self.variables.iter().copied().zip(tuple)).apply(terms, self.body)
        };
        tuples.into_iter().map(instance).collect()
    }
}

/// `conditions`, with the instances of `lemmas` and the axioms of totals that bear on them.
pub fn instantiate(terms: &mut Terms, lemmas: &[Lemma], conditions: &[Term]) -> Vec<Term> {
    let (mut all, mut nodes) = (conditions.to_vec(), terms.nodes(conditions));
    let (mentioned, mut known) = (FxHashSet::from_iter(nodes.iter().copied()), FxHashSet::default());
    for _ in 0..ROUNDS {
        nodes.retain(|&node| matches!(terms.op(node), Some(Op::Select | Op::Declared)));
        let before = all.len();
        for lemma in lemmas.iter().filter(|lemma| lemma.guard == Term::TRUE || mentioned.contains(&lemma.guard)) {
            // On most paths the guard is a condition of its own, and then the solver need not see it.
            let is_assumed = conditions.contains(&lemma.guard);
            for instance in lemma.instances(terms, &nodes) {
                all.extend(
                    known
                        .insert(instance)
                        .then(|| if is_assumed { instance } else { terms.implies(lemma.guard, instance) }),
                );
            }
        }
        if all.len() == before {
            break;
        }
        nodes = terms.nodes(&all);
    }
    all.extend(terms.axioms_of_totals(&nodes));
    all
}
