//! Reduced ordered binary decision diagrams. Unlike a library's, an operation here can be given up half-way.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// A function of the levels. Equal functions have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bit(u32);

impl Bit {
    pub const ZERO: Bit = Bit(0);
    pub const ONE: Bit = Bit(1);

    pub fn known(value: bool) -> Bit {
        Bit(value.into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    /// The lowest level is at the root.
    level: u32,
    low: Bit,
    high: Bit,
}

/// Each operation returns `None` once the steps have run out.
pub struct Graph<'a> {
    nodes: Vec<Node>,
    handles: HashTable<Bit>,
    /// Recent results of `ite`, each at the hash of its arguments.
    results: Vec<([Bit; 3], Bit)>,
    steps_left: usize,
    is_wanted: &'a mut dyn FnMut() -> bool,
}

const STEPS_BETWEEN_CHECKS: usize = 1 << 13;
const LEAST_RESULTS: usize = 1 << 10;
const MOST_RESULTS: usize = 1 << 18;
/// Fills the empty places, and is true.
const NO_RESULT: ([Bit; 3], Bit) = ([Bit::ZERO; 3], Bit::ZERO);

impl<'a> Graph<'a> {
    pub fn new(steps: usize, is_wanted: &'a mut dyn FnMut() -> bool) -> Graph<'a> {
        let leaves = [Bit::ZERO, Bit::ONE].map(|leaf| Node { level: u32::MAX, low: leaf, high: leaf });
        let results = vec![NO_RESULT; LEAST_RESULTS];
        Graph { nodes: leaves.into(), handles: HashTable::new(), results, steps_left: steps, is_wanted }
    }

    fn node(&mut self, node: Node) -> Bit {
        if node.low == node.high {
            return node.low;
        } else if self.results.len() < self.nodes.len().min(MOST_RESULTS) {
            self.results.extend_from_within(..);
        }
        let (nodes, hash) = (&self.nodes, |node: Node| FxBuildHasher.hash_one(node));
        let entry =
            self.handles.entry(hash(node), |bit| nodes[bit.0 as usize] == node, |bit| hash(nodes[bit.0 as usize]));
        let add = || {
            self.nodes.push(node);
            Bit(self.nodes.len() as u32 - 1)
        };
        *entry.or_insert_with(add).get()
    }

    pub fn variable(&mut self, level: u32) -> Bit {
        self.node(Node { level, low: Bit::ZERO, high: Bit::ONE })
    }

    pub fn spend(&mut self, steps: usize) -> Option<()> {
        let checks_left = self.steps_left / STEPS_BETWEEN_CHECKS;
        self.steps_left = self.steps_left.checked_sub(steps)?;
        (self.steps_left / STEPS_BETWEEN_CHECKS == checks_left || (self.is_wanted)()).then_some(())
    }

    pub fn ite(&mut self, condition: Bit, a: Bit, b: Bit) -> Option<Bit> {
        self.spend(1)?;
        let (a, b) = (if a == condition { Bit::ONE } else { a }, if b == condition { Bit::ZERO } else { b });
        let key = match (condition, a, b) {
            (Bit::ONE, ..) => return Some(a),
            (Bit::ZERO, ..) => return Some(b),
            (_, Bit::ONE, Bit::ZERO) => return Some(condition),
            _ if a == b => return Some(a),
            _ => [condition, a, b],
        };
        let place = FxBuildHasher.hash_one(key) as usize & (self.results.len() - 1);
        if self.results[place].0 == key {
            return Some(self.results[place].1);
        }
        let [c, a, b] = key.map(|bit| (bit, self.nodes[bit.0 as usize]));
        let level = c.1.level.min(a.1.level).min(b.1.level);
        let [c, a, b] = [c, a, b].map(|(bit, node)| if node.level == level { [node.low, node.high] } else { [bit; 2] });
        let (low, high) = (self.ite(c[0], a[0], b[0])?, self.ite(c[1], a[1], b[1])?);
        let result = self.node(Node { level, low, high });
        self.results[place] = (key, result);
        Some(result)
    }

    pub fn not(&mut self, a: Bit) -> Option<Bit> {
        self.ite(a, Bit::ZERO, Bit::ONE)
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.ite(a, b, Bit::ZERO)
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        self.ite(a, Bit::ONE, b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Option<Bit> {
        let not_b = self.not(b)?;
        self.ite(a, not_b, b)
    }

    /// The levels that are set in the least assignment under which `bit` is one. It must have one.
    pub fn least_witness(&self, mut bit: Bit) -> Vec<u32> {
        let mut set = Vec::new();
        while bit != Bit::ONE {
            let Node { level, low, high } = self.nodes[bit.0 as usize];
            set.extend((low == Bit::ZERO).then_some(level));
            bit = if low == Bit::ZERO { high } else { low };
        }
        set
    }
}
