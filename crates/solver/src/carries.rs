//! Splits long sums into steps, so that a solver can be told which of them carry. As an integer, a long sum that may
//! wrap takes a modulus, and products of those are too hard.

use everypath_term::{Op, Substitution, Term, Terms, U256, is_negative, mask};
use rustc_hash::FxHashMap;

const FIRST_FUNCTION: u32 = 3 << 28;
/// With fewer long sums, the query is seldom much harder as it is.
const LEAST_SUMS: usize = 3;
const MOST_SUMS: usize = 100;

/// With whether it is subtracted.
type Summand = (Term, bool);

/// Conditions that have a model just if a query does, in which each sum has two operands.
#[derive(Default)]
pub struct Steps {
    pub conditions: Vec<Term>,
    /// For each new sum, that it carries or borrows.
    pub carries: Vec<Term>,
    /// A variable for each long sum.
    pub replaced: Substitution,
}

/// `None` unless `node` only adds and subtracts.
fn summands(terms: &mut Terms, node: Term) -> Option<Vec<Summand>> {
    let (width, args) = (node.width(), (terms.op(node) == Some(Op::Sum)).then(|| terms.args(node).to_vec())?);
    let mut found = Vec::new();
    for pair in args[1..].chunks(2) {
        let coefficient = terms.value(pair[0]).filter(|it| [U256::ONE, mask(width)].contains(it))?;
        found.push((pair[1], coefficient != U256::ONE));
    }
    let is_subtracted = is_negative(width, terms.value(args[0])?);
    let constant = if is_subtracted { terms.neg(args[0]) } else { args[0] };
    found.extend((!constant.is_zero()).then_some((constant, is_subtracted)));
    Some(found)
}

struct Splitter<'t> {
    terms: &'t mut Terms,
    sums: Vec<Vec<Summand>>,
    variables: FxHashMap<[Summand; 2], Term>,
    steps: Steps,
}

impl Splitter<'_> {
    /// It starts from the longest of the query's other sums that is a part, since the program has likely done so.
    fn total(&mut self, all: &[Summand]) -> Term {
        let parts = self.sums.iter().filter(|part| part.len() < all.len() && part.iter().all(|it| all.contains(it)));
        let part = parts.max_by_key(|part| (part.len(), part.iter().all(|it| !it.0.is_constant()))).cloned();
        let start = part.as_ref().map_or(Term::zero(all[0].0.width()), |part| self.total(part));
        let mut rest = Vec::from_iter(all.iter().filter(|it| part.as_ref().is_none_or(|part| !part.contains(it))));
        rest.sort_by_key(|(term, is_subtracted)| (*is_subtracted, term.is_constant()));
        rest.into_iter().fold(start, |before, &summand| self.step(before, summand))
    }

    fn step(&mut self, before: Term, (operand, is_subtracted): Summand) -> Term {
        let (operand, terms) = (self.steps.replaced.apply(self.terms, operand), &mut *self.terms);
        if before.is_zero() && !is_subtracted {
            return operand;
        }
        let (steps, number) = (&mut self.steps, FIRST_FUNCTION + self.variables.len() as u32);
        *self.variables.entry([(before, false), (operand, is_subtracted)]).or_insert_with(|| {
            let sum = if is_subtracted { terms.sub(before, operand) } else { terms.add(before, operand) };
            let variable = terms.declared(number, &[], terms.sort(before));
            steps.conditions.push(terms.eq(variable, sum));
            steps.carries.push(if is_subtracted { terms.ult(before, operand) } else { terms.ult(sum, before) });
            variable
        })
    }
}

/// It leaves the query as it is, if steps would be no easier.
pub fn in_steps(terms: &mut Terms, conjuncts: &[Term]) -> Steps {
    let nodes = terms.nodes(conjuncts).into_iter();
    let mut sums = Vec::from_iter(nodes.filter_map(|node| Some((node, summands(terms, node)?))));
    sums.retain(|(_, summands)| summands.len() > 1);
    let long = Vec::from_iter(sums.iter().filter(|(_, summands)| summands.len() > 2).cloned());
    let long = if (LEAST_SUMS..=MOST_SUMS).contains(&long.len()) { long } else { Vec::new() };
    let mut sums = Vec::from_iter(sums.into_iter().map(|(_, summands)| summands));
    // A difference that was checked may since have been merged into a longer sum.
    for &conjunct in conjuncts {
        let Some([a, b]) = terms.negated(conjunct).and_then(|it| terms.matching(it, Op::Ult)) else { continue };
        let before = summands(terms, a).unwrap_or_else(|| vec![(a, false)]);
        // Parts are compared as sets.
        sums.extend(before.iter().all(|it| it.0 != b).then(|| [before, vec![(b, true)]].concat()));
    }
    let mut splitter = Splitter { terms, sums, variables: FxHashMap::default(), steps: Steps::default() };
    for (node, summands) in long {
        let variable = splitter.total(&summands);
        splitter.steps.replaced.insert(node, variable);
    }
    let Splitter { terms, mut steps, .. } = splitter;
    steps.conditions.extend(conjuncts.iter().map(|&conjunct| steps.replaced.apply(terms, conjunct)));
    steps
}
