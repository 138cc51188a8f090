//! Storage and interning. The constructors are in `build`.

use crate::build::arrays::Arrays;
use crate::build::cases::CaseTable;
use crate::build::functions::Function;
use crate::build::hashes::Hashes;
use crate::fold::mask;
use crate::meter::Mark;
use crate::totals::Totals;
use crate::{Image, Op, Range, Role, Sort, Term, U256, Var};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

const LOOKUPS_BETWEEN_CHECKS: u64 = 1 << 14;
const MOST_COMPARISONS: usize = 1 << 14;
const MOST_BYTES: isize = 2 << 30;
/// Within this, a job has the chance to stop in good order.
const SPARE_BYTES: isize = 256 << 20;

/// One step may build exponentially many terms, or fill a huge array. The arena then unwinds with this reason.
#[derive(Clone, Copy, Debug)]
pub enum ResourceExhausted {
    Memory,
    Time,
}

impl ResourceExhausted {
    /// Nothing that `work` has changed may be believed after an error.
    pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, ResourceExhausted> {
        catch_unwind(AssertUnwindSafe(work))
            .map_err(|payload| *payload.downcast::<ResourceExhausted>().unwrap_or_else(|other| resume_unwind(other)))
    }
}

pub(crate) type Args = SmallVec<[Term; 3]>;

pub(crate) struct Node {
    pub op: Op,
    pub sort: Sort,
    pub args: Args,
    /// Holds for every assignment: no fact of a path ever enters it.
    pub range: Range,
    /// Depends on structure alone, so it orders operands the same way in every arena.
    pub fingerprint: u64,
    /// One bit per variable below, modulo 64.
    pub variable_bits: u64,
    /// For a tree of if-then-else over constants, its number of leaves; otherwise zero.
    pub leaves: u16,
    /// Whether variables occur only in conditions of if-then-else.
    pub finite: bool,
    pub has_parameter: bool,
}

/// An arena of terms. Each job has its own.
#[derive(Default)]
pub struct Terms {
    nodes: Vec<Node>,
    node_table: HashTable<u32>,
    constants: Vec<U256>,
    constant_table: HashTable<u32>,
    pub(crate) temporaries: Vec<U256>,
    /// The results of `apply_to_pair`.
    pub(crate) applications: FxHashMap<(u8, [Term; 2]), Term>,
    memory_at_start: Mark,
    lookups: u64,
    /// It unwinds if terms are still being built after this.
    pub alarm: Option<Instant>,
    /// Once this is set, an alarm goes off early.
    pub interrupt: Option<Arc<AtomicBool>>,
    pub images: Vec<Arc<Image>>,
    /// While they are watched, the constants that were compared.
    comparisons: Option<Vec<[Term; 2]>>,
    pub(crate) functions: &'static [Function],
    pub(crate) arrays: Arrays,
    pub(crate) hashes: Hashes,
    pub(crate) totals: Totals,
    pub(crate) lists_in_storage: crate::listed::Lists,
    pub(crate) case_table: CaseTable,
    /// Results of rewrites that descend into both sides of an if-then-else.
    pub(crate) descents: FxHashMap<(Op, Term, Term), Term>,
}

fn mix(state: u64, value: u64) -> u64 {
    let product = u128::from(state ^ value ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    (product >> 64) as u64 ^ product as u64
}

impl Terms {
    pub fn new(functions: &'static [Function]) -> Terms {
        Terms { functions, ..Terms::default() }
    }

    /// Counts all that this thread has come to hold since it made the arena.
    pub fn is_out_of_memory(&self) -> bool {
        self.memory_at_start.growth() > MOST_BYTES
    }

    /// Leaves this arena's job only one in `parts` of the usual memory.
    pub fn limit_memory(&mut self, parts: isize) {
        self.memory_at_start.count(MOST_BYTES - MOST_BYTES / parts);
    }

    /// How many terms it holds.
    pub fn size(&self) -> usize {
        self.nodes.len() + self.constants.len()
    }

    pub fn watch_comparisons(&mut self) {
        self.comparisons = Some(Vec::new());
    }

    #[inline]
    pub fn watches_comparisons(&self) -> bool {
        self.comparisons.is_some()
    }

    /// Ends the watch, and returns each pair of different constants once.
    pub fn take_comparisons(&mut self) -> Vec<[U256; 2]> {
        let pairs = self.comparisons.take().unwrap_or_default().into_iter();
        let mut pairs: Vec<_> = pairs.filter_map(|[a, b]| Some([self.value(a)?, self.value(b)?])).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }

    #[inline(always)]
    pub(crate) fn note_comparison(&mut self, a: Term, b: Term) {
        if let Some(pairs) = &mut self.comparisons
            && a != b
            && pairs.len() < MOST_COMPARISONS
        {
            pairs.push([a, b]);
        }
    }

    /// Counts the work of building terms, new or not.
    pub fn lookups(&self) -> u64 {
        self.lookups
    }

    /// Counts as one lookup. It may unwind with [`ResourceExhausted`].
    #[inline]
    pub fn tick(&mut self) {
        self.lookups += 1;
        if self.lookups.is_multiple_of(LOOKUPS_BETWEEN_CHECKS) {
            self.unwind_if_exhausted();
        }
    }

    /// For work that is slow, but builds no terms.
    #[cold]
    pub fn unwind_if_exhausted(&self) {
        let is_interrupted = self.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed));
        let reason = match self.alarm {
            _ if self.memory_at_start.growth() > MOST_BYTES + SPARE_BYTES => ResourceExhausted::Memory,
            Some(alarm) if is_interrupted || Instant::now() > alarm => ResourceExhausted::Time,
            _ => return,
        };
        resume_unwind(Box::new(reason));
    }

    /// The constant `value`, cut to `width` bits.
    #[inline]
    pub fn constant(&mut self, width: u16, value: U256) -> Term {
        let value = if width < 256 { value & mask(width) } else { value };
        match *value.as_limbs() {
            [low, 0, 0, 0] if low < Term::SMALL_LIMIT => Term::small(width, low),
            _ => Term::large(width, self.intern_constant(value)),
        }
    }

    pub fn number(&mut self, width: u16, value: u64) -> Term {
        self.constant(width, U256::from(value))
    }

    pub fn ones(&mut self, width: u16) -> Term {
        self.constant(width, U256::MAX)
    }

    fn intern_constant(&mut self, value: U256) -> u32 {
        let hash = |value: &U256| value.as_limbs().iter().fold(0, |state, &limb| mix(state, limb));
        let constants = &mut self.constants;
        let entry = self.constant_table.entry(
            hash(&value),
            |&index| constants[index as usize] == value,
            |&index| hash(&constants[index as usize]),
        );
        let next = constants.len() as u32;
        let index = *entry.or_insert(next).get();
        if index == next {
            constants.push(value);
        }
        index
    }

    /// A constant of the same sort as `like`.
    pub fn constant_like(&mut self, like: Term, value: U256) -> Term {
        if like.is_bool() { Term::bool(!value.is_zero()) } else { self.constant(like.width(), value) }
    }

    pub fn var(&mut self, role: Role, index: u32, sort: Sort) -> Term {
        self.intern(Op::Var(Var { role, index }), sort, &[])
    }

    /// The value of a constant; 0 or 1 for a Bool.
    #[inline(always)]
    pub fn value(&self, term: Term) -> Option<U256> {
        match term.as_small() {
            Some(value) => Some(U256::from_limbs([value, 0, 0, 0])),
            None if term.is_constant() => Some(self.constants[term.index()]),
            None => None,
        }
    }

    #[inline]
    pub(crate) fn node(&self, term: Term) -> Option<&Node> {
        (!term.is_constant()).then(|| &self.nodes[term.index()])
    }

    /// `None` for a constant.
    #[inline]
    pub fn op(&self, term: Term) -> Option<Op> {
        self.node(term).map(|node| node.op)
    }

    pub fn args(&self, term: Term) -> &[Term] {
        self.node(term).map_or(&[], |node| &node.args)
    }

    /// The arguments of `term`, if it applies `op`.
    pub fn matching<const N: usize>(&self, term: Term, op: Op) -> Option<[Term; N]> {
        self.node(term).filter(|node| node.op == op).and_then(|node| node.args[..].try_into().ok())
    }

    pub fn sort(&self, term: Term) -> Sort {
        match self.node(term) {
            Some(node) => node.sort,
            None if term.is_bool() => Sort::Bool,
            None => Sort::Bits(term.width()),
        }
    }

    pub fn range(&self, term: Term) -> Range {
        match self.node(term) {
            Some(node) => node.range,
            None => Range::exactly(self.value(term).unwrap_or_default()),
        }
    }

    pub fn has_parameter(&self, term: Term) -> bool {
        self.node(term).is_some_and(|node| node.has_parameter)
    }

    /// Whether deciding the conditions inside `term` is enough to make it a constant.
    pub fn is_finite(&self, term: Term) -> bool {
        self.node(term).is_none_or(|node| node.finite)
    }

    pub(crate) fn leaves(&self, term: Term) -> u16 {
        self.node(term).map_or(1, |node| node.leaves)
    }

    /// The same in every arena. Different terms may share one.
    pub fn fingerprint(&self, term: Term) -> u64 {
        match self.node(term) {
            Some(node) => node.fingerprint,
            None => self.value(term).unwrap_or_default().as_limbs().iter().fold(term.width().into(), |s, &l| mix(s, l)),
        }
    }

    /// The key by which commutative operands are sorted. Constants come last.
    pub(crate) fn order(&self, term: Term) -> (bool, u64, Term) {
        (term.is_constant(), self.fingerprint(term), term)
    }

    pub(crate) fn ordered(&self, a: Term, b: Term) -> [Term; 2] {
        if self.order(a) <= self.order(b) { [a, b] } else { [b, a] }
    }

    /// Adds a node as it is, unless its range leaves one value.
    pub(crate) fn intern(&mut self, op: Op, sort: Sort, args: &[Term]) -> Term {
        self.tick();
        let seed = mix(0, FxBuildHasher.hash_one((op, sort)));
        let fingerprint = args.iter().fold(seed, |state, &arg| mix(state, self.fingerprint(arg)));
        let same = |&index: &u32| {
            let node = &self.nodes[index as usize];
            node.op == op && node.sort == sort && node.args[..] == *args
        };
        if let Some(&index) = self.node_table.find(fingerprint, same) {
            return Term::node(sort, index);
        }
        let index = self.nodes.len() as u32;
        let term = Term::node(sort, index);
        let range = if !term.is_scalar() {
            Range::full(1)
        } else {
            let ranges: SmallVec<[Range; 3]> = args.iter().map(|&arg| self.range(arg)).collect();
            self.transfer(op, term.width(), args, &ranges)
        };
        if let Some(value) = range.single() {
            return self.constant_like(term, value);
        }
        let below = args.iter().filter_map(|&arg| self.node(arg));
        let (variable_bits, has_parameter) = match op {
            Op::Var(var) => (1 << (fingerprint % 64), var.role == Role::Parameter),
            _ => below.fold((0, false), |(bits, any), node| (bits | node.variable_bits, any | node.has_parameter)),
        };
        let (leaves, finite) = match (op, args) {
            (Op::Ite, &[_, a, b]) => {
                let both = self.leaves(a) > 0 && self.leaves(b) > 0;
                let leaves = if both { self.leaves(a).saturating_add(self.leaves(b)) } else { 0 };
                (leaves, self.is_finite(a) && self.is_finite(b))
            }
            (Op::Var(_) | Op::Int(_) | Op::List(_), _) => (0, false),
            _ => (0, args.iter().all(|&arg| self.is_finite(arg))),
        };
        let args = args.into();
        self.nodes.push(Node { op, sort, args, range, fingerprint, variable_bits, leaves, finite, has_parameter });
        let nodes = &self.nodes;
        self.node_table.insert_unique(fingerprint, index, |&index| nodes[index as usize].fingerprint);
        term
    }
}
