//! The range of each node under some roots, for working out again and again with other ranges of the variables.

use everypath_term::{Op, Range, Term, Terms, U256, mask};
use rustc_hash::FxHashMap;

/// Nodes and constants are known by their positions, which are after those of their arguments.
pub struct Intervals {
    pub terms: Vec<Term>,
    pub args: Vec<Vec<usize>>,
    pub ranges: Vec<Range>,
    positions: FxHashMap<Term, usize>,
    operands: Vec<Range>,
}

impl Intervals {
    /// `roots` hold only words and conditions.
    pub fn of(terms: &Terms, roots: &[Term]) -> Intervals {
        let nodes = terms.nodes(roots);
        let used = nodes.iter().flat_map(|&node| terms.args(node)).chain(roots);
        let all: Vec<Term> = used.copied().filter(|term| term.is_constant()).chain(nodes.iter().copied()).collect();
        let positions: FxHashMap<Term, usize> = all.iter().copied().zip(0..).collect();
        Intervals {
            args: all.iter().map(|&term| terms.args(term).iter().map(|arg| positions[arg]).collect()).collect(),
            ranges: all.iter().map(|&term| terms.range(term)).collect(),
            terms: all,
            positions,
            operands: Vec::new(),
        }
    }

    pub fn position(&self, term: Term) -> usize {
        self.positions[&term]
    }

    pub fn range(&self, term: Term) -> Range {
        self.ranges[self.position(term)]
    }

    /// From the ranges of its arguments.
    pub fn update(&mut self, terms: &Terms, position: usize) {
        let term = self.terms[position];
        let Some(op) = terms.op(term) else { return };
        self.operands.clear();
        self.operands.extend(self.args[position].iter().map(|&arg| self.ranges[arg]));
        self.ranges[position] = match op {
            Op::Ult if self.denies_carry(terms, position) => Range::exactly(U256::ZERO),
            _ => terms.transfer(op, term.width(), terms.args(term), &self.operands),
        };
    }

    /// Whether this comparison is `a + b < a`, of a sum that does not wrap.
    fn denies_carry(&self, terms: &Terms, position: usize) -> bool {
        let (sum, summand) = (self.args[position][0], self.args[position][1]);
        let (Some(Op::Sum), &[constant, first, a, second, b]) = (terms.op(self.terms[sum]), &self.args[sum][..]) else {
            return false;
        };
        let is_plain =
            self.terms[constant].is_zero() && [first, second].map(|at| self.terms[at].as_small()) == [Some(1); 2];
        let most = self.ranges[a].high.checked_add(self.ranges[b].high);
        is_plain && [a, b].contains(&summand) && most.is_some_and(|most| most <= mask(self.terms[sum].width()))
    }
}
