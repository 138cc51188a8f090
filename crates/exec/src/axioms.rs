//! Facts about all the cells of an array, and definitions by recursion. Each query gets the instances that bear on it,
//! so it stays free of quantifiers. Every instance is true, so choosing them cannot make a proof wrong.

use crate::{Cx, Explorer, Machine, Stop};
use everypath_term::{Facts, MAX_WIDTH, Op, Role, Sort, Substitution, Term, Terms, U256, Var, is_negative};
use rustc_hash::{FxHashMap, FxHashSet};

/// Clear of the declared functions of machines.
const FIRST_FUNCTION: u32 = 3 << 24;
const MOST_FUNCTIONS: u32 = 1 << 16;
/// Induction over loops numbers its variables from here, clear of those that machines ask for.
pub const FIRST_OF_INDUCTION: u32 = 1 << 31;
/// An instance may read a cell of which another fact speaks.
const ROUNDS: usize = 3;
const MOST_INSTANCES_OF_EACH: usize = 24;
/// A call is unfolded so deep, or further while an argument is a constant.
const UNFOLDINGS: [usize; 2] = [2, 8];
const MOST_UNFOLDED: usize = 96;
const MOST_EVALUATED: usize = 128;
const MOST_TABULATED: u64 = 100;

/// A function that is defined by recursion, and may be partial.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function(u32);

impl Function {
    /// In a definition, the function that is being defined.
    pub const ITSELF: Function = Function(FIRST_FUNCTION);

    pub fn is_defined_at(self, terms: &mut Terms, args: &[Term]) -> Term {
        terms.declared(self.0, args, Sort::Bool)
    }

    /// A bit-vector, which means nothing where the function is not defined.
    pub fn value(self, terms: &mut Terms, args: &[Term], sort: Sort) -> Term {
        terms.declared(self.0 + 1, args, sort)
    }

    /// What `term` says of a call, if it does.
    pub fn called_by(terms: &Terms, term: Term) -> Option<(Function, &[Term])> {
        let (number, args) = terms.as_declared(term)?;
        (FIRST_FUNCTION..FIRST_FUNCTION + 2 * MOST_FUNCTIONS).contains(&number).then_some((Function(number & !1), args))
    }

    pub fn parameter(terms: &mut Terms, position: usize, sort: Sort) -> Term {
        terms.var(Role::Parameter, position as u32, sort)
    }
}

/// `is_defined` must imply that each call is defined whose value it, or `value`, then depends on. Only so is there
/// such a function, whether or not the recursion ends.
#[derive(Clone, PartialEq)]
pub struct Definition {
    pub parameters: Vec<Term>,
    pub is_defined: Term,
    pub value: Term,
}

/// A read at `base + stride * variable`.
#[derive(PartialEq)]
struct Trigger {
    array: Term,
    base: Term,
    stride: U256,
}

/// If `guard` holds, so does `body`, for all values of `variable`.
struct Universal {
    guard: Term,
    variable: Term,
    body: Term,
    triggers: Vec<Trigger>,
    /// Whether it reads a cell at an index that it has read. Each instance then has a read for the next.
    follows_links: bool,
}

/// Whether `body` reads a cell at an index that it has read at `variable`.
pub fn follows_links(terms: &Terms, variable: Term, body: Term) -> bool {
    let indices = |root: Term| {
        terms.nodes(&[root]).into_iter().filter_map(|it| terms.matching(it, Op::Select)).map(|[_, index]| index)
    };
    indices(body).flat_map(indices).any(|index| terms.variables(&[index]).contains(&variable))
}

impl Universal {
    fn new(terms: &mut Terms, guard: Term, variable: Term, body: Term, arrays: &[Term]) -> Universal {
        let mut triggers = Vec::new();
        for node in terms.nodes(&[body]) {
            triggers.extend(Trigger::of(terms, node, variable).filter(|new| !triggers.contains(new)));
        }
        if triggers.iter().any(|trigger| arrays.contains(&trigger.array)) {
            triggers.retain(|trigger| arrays.contains(&trigger.array));
        }
        Universal { guard, variable, body, triggers, follows_links: follows_links(terms, variable, body) }
    }
}

impl Trigger {
    fn of(terms: &mut Terms, read: Term, variable: Term) -> Option<Trigger> {
        let [array, index] = terms.matching(read, Op::Select)?;
        let [base, next] = [0, 1]
            .map(|at| Substitution::from_iter([(variable, Term::small(variable.width(), at))]).apply(terms, index));
        let stride = terms.sub(next, base);
        Some(Trigger { array, base, stride: terms.value(stride).filter(|stride| !stride.is_zero())? })
    }

    /// The value of the variable for which this is `read`.
    fn solve(&self, terms: &mut Terms, read: Term) -> Option<Term> {
        let [_, index] = terms.matching(read, Op::Select).filter(|&[array, _]| array == self.array)?;
        let (mut distance, mut stride) = (terms.sub(index, self.base), terms.constant(index.width(), self.stride));
        if is_negative(index.width(), self.stride) {
            (distance, stride) = (terms.neg(distance), terms.neg(stride));
        }
        let left_over = terms.binary(Op::Urem, distance, stride);
        terms.range(left_over).low.is_zero().then(|| terms.binary(Op::Udiv, distance, stride))
    }
}

#[derive(Default)]
pub struct Axioms {
    universals: Vec<Universal>,
    definitions: Vec<Definition>,
    /// Whether a machine may stand a definition in for a recursion, and whether it has asked.
    pub allows_definitions: bool,
    pub wants_definitions: bool,
    /// Whether a machine has asked `Cx::may_describe_array`.
    pub wants_arrays: bool,
}

impl Axioms {
    pub fn is_empty(&self) -> bool {
        self.universals.is_empty() && self.definitions.is_empty()
    }

    /// Equal definitions give one function.
    pub fn define(&mut self, definition: Definition) -> Option<Function> {
        let known = self.definitions.iter().position(|known| *known == definition);
        let number =
            u32::try_from(known.unwrap_or(self.definitions.len()) + 1).ok().filter(|&it| it < MOST_FUNCTIONS)?;
        self.definitions.extend(known.is_none().then_some(definition));
        Some(Function(FIRST_FUNCTION + 2 * number))
    }

    fn definition(&self, function: Function) -> Option<&Definition> {
        self.definitions.get((((function.0 - FIRST_FUNCTION) / 2) as usize).checked_sub(1)?)
    }

    pub fn sort_of(&self, terms: &Terms, function: Function) -> Option<Sort> {
        self.definition(function).map(|definition| terms.sort(definition.value))
    }

    /// When the call is defined, and its value, in terms of further calls.
    pub fn body(&self, terms: &mut Terms, function: Function, args: &[Term]) -> Option<[Term; 2]> {
        let Definition { parameters, is_defined, value } = self.definition(function)?;
        let names = [0, 1]
            .map(|at| [Function::ITSELF, function].map(|it| terms.var(Role::Function, it.0 + at, Sort::Function)));
        let pairs = parameters.iter().copied().zip(args.iter().copied()).chain(names.map(|[from, to]| (from, to)));
        let mut substitution: Substitution = pairs.collect();
        Some([*is_defined, *value].map(|term| substitution.apply(terms, term)))
    }

    /// `term`, with the calls on constants worked out, as far as a few unfoldings go. It serves only for guesses.
    pub fn evaluate(&self, terms: &mut Terms, term: Term) -> Term {
        self.evaluate_with(terms, term, &mut FxHashMap::default())
    }

    fn evaluate_with(&self, terms: &mut Terms, term: Term, known: &mut FxHashMap<Term, Term>) -> Term {
        let mut substitution = Substitution::default();
        for node in terms.nodes(&[term]) {
            let Some((function, args)) = Function::called_by(terms, node) else { continue };
            let mut args = args.to_vec();
            args.iter_mut().for_each(|arg| *arg = substitution.apply(terms, *arg));
            if !args.iter().all(|arg| arg.is_constant()) {
                continue;
            }
            let call = if node.is_bool() {
                function.is_defined_at(terms, &args)
            } else {
                function.value(terms, &args, terms.sort(node))
            };
            if !known.contains_key(&call) && known.len() < MOST_EVALUATED {
                known.insert(call, call);
                let body = self.body(terms, function, &args).map_or(call, |body| body[usize::from(!node.is_bool())]);
                let result = self.evaluate_with(terms, body, known);
                known.insert(call, if result.is_constant() { result } else { call });
            }
            substitution.insert(node, *known.get(&call).unwrap_or(&call));
        }
        substitution.apply(terms, term)
    }

    fn unfold(&self, terms: &mut Terms, function: Function, args: &[Term]) -> Option<Term> {
        let [condition, result] = self.body(terms, function, args)?;
        let (is_defined, value) =
            (function.is_defined_at(terms, args), function.value(terms, args, terms.sort(result)));
        let (same_domain, same_value) = (terms.eq(is_defined, condition), terms.eq(value, result));
        let where_defined = terms.implies(is_defined, same_value);
        Some(terms.and(same_domain, where_defined))
    }

    fn add_unfoldings(&self, terms: &mut Terms, all: &mut Vec<Term>) {
        let (mut done, mut seen) = (0, FxHashSet::default());
        for depth in 0..UNFOLDINGS[1] {
            let nodes = terms.nodes(&all[done..]);
            done = all.len();
            for node in nodes {
                let Some((function, args)) = Function::called_by(terms, node) else { continue };
                let (args, is_due) = (args.to_vec(), depth < UNFOLDINGS[0] || args.iter().any(|arg| arg.is_constant()));
                if is_due && seen.len() < MOST_UNFOLDED && seen.insert((function, args.clone())) {
                    all.extend(self.unfold(terms, function, &args));
                }
            }
        }
    }

    /// A function of one input that is known to be small is unfolded at each of its natural values.
    fn tables(&self, terms: &mut Terms, conditions: &[Term]) -> Vec<Term> {
        let (mut facts, mut tables) = (Facts::default(), Vec::new());
        if !conditions.iter().all(|&condition| facts.assume(terms, condition)) {
            return tables;
        }
        let is_input = |terms: &Terms, it: Term| matches!(terms.op(it), Some(Op::Var(Var { role: Role::Input, .. })));
        for node in terms.nodes(conditions).into_iter().filter(|node| !node.is_bool()) {
            let Some((function, &[arg])) = Function::called_by(terms, node) else { continue };
            if arg.is_constant()
                || !arg.is_scalar()
                || arg.is_bool()
                || !terms.variables(&[arg]).iter().all(|&it| is_input(terms, it))
            {
                continue;
            }
            let half = U256::ONE << (arg.width() - 1);
            let signed = terms.offset(arg, half);
            let most = facts.range(terms, arg).high.min(facts.range(terms, signed).high.wrapping_sub(half));
            let most = u64::try_from(most).ok().filter(|&most| most <= MOST_TABULATED);
            for value in most.into_iter().flat_map(|most| 0..=most) {
                tables.extend(self.unfold(terms, function, &[Term::small(arg.width(), value)]));
            }
        }
        tables
    }

    fn add_instances(&self, terms: &mut Terms, all: &mut Vec<Term>) {
        let mentioned: FxHashSet<Term> = terms.variables(all).into_iter().collect();
        let universals = self.universals.iter().filter(|universal| mentioned.contains(&universal.guard));
        let mut taken: Vec<(&Universal, bool, Vec<Term>)> =
            universals.map(|it| (it, all.contains(&it.guard), Vec::new())).collect();
        let (mut done, mut asked) = (0, FxHashSet::default());
        for round in (0..ROUNDS).filter(|_| !self.universals.is_empty()) {
            let mut reads = terms.nodes(&all[done..]);
            reads.retain(|&node| terms.op(node) == Some(Op::Select));
            done = all.len();
            if round == 0 {
                asked.extend(reads.iter().map(|&read| terms.args(read)[1]));
            }
            for (Universal { guard, variable, body, triggers, follows_links }, is_assumed, values) in &mut taken {
                // A goal about the variable itself needs the fact at just that value.
                let mut found: Vec<Term> = mentioned.get(variable).copied().into_iter().collect();
                for &read in reads.iter().filter(|_| !triggers.is_empty()) {
                    if *follows_links && !asked.contains(&terms.args(read)[1]) {
                        continue;
                    }
                    let is_own = terms.variables(&[read]).contains(variable);
                    for trigger in triggers.iter().filter(|_| !is_own || round == 0) {
                        let Some(value) = trigger.solve(terms, read) else { continue };
                        let value = terms.resize(value, variable.width());
                        // A goal may be about a cell that was copied from afar. Its neighbours would never end.
                        found.extend((!is_own || !terms.sub(value, *variable).is_constant()).then_some(value));
                    }
                }
                for value in found {
                    if values.len() < MOST_INSTANCES_OF_EACH && !values.contains(&value) {
                        values.push(value);
                        let instance = Substitution::from_iter([(*variable, value)]).apply(terms, *body);
                        all.push(if *is_assumed { instance } else { terms.implies(*guard, instance) });
                    }
                }
            }
        }
    }

    /// `conditions`, with the instances that bear on them.
    pub(crate) fn instantiate(&self, terms: &mut Terms, conditions: &[Term]) -> Vec<Term> {
        let mut all = conditions.to_vec();
        self.add_instances(terms, &mut all);
        if !self.definitions.is_empty() {
            self.add_unfoldings(terms, &mut all);
            all.extend(self.tables(terms, conditions));
        }
        narrowed(terms, all)
    }
}

/// The same query, with a narrow variable for each count that is known to be small. Counts of iterations are as wide
/// as a term can be, and instances are full of them.
fn narrowed(terms: &mut Terms, conditions: Vec<Term>) -> Vec<Term> {
    let (mut facts, mut substitution, mut links) = (Facts::default(), Substitution::default(), Vec::new());
    if !conditions.iter().all(|&condition| facts.assume(terms, condition)) {
        return conditions;
    }
    for wide in terms.variables(&conditions).into_iter().filter(|variable| variable.width() == MAX_WIDTH) {
        let bits = facts.range(terms, wide).high.bit_len().max(1) as u16;
        if let Some(Op::Var(Var { role: Role::Unknown, index: index @ FIRST_OF_INDUCTION.. })) = terms.op(wide)
            && bits <= MAX_WIDTH / 4
        {
            // Variables of different sorts are unrelated, and no other has this number.
            let narrow = terms.var(Role::Unknown, index, Sort::Bits(bits));
            let value = terms.resize(narrow, MAX_WIDTH);
            substitution.insert(wide, value);
            links.push(terms.eq(wide, value));
        }
    }
    conditions.into_iter().map(|condition| substitution.apply(terms, condition)).chain(links).collect()
}

impl<M: Machine> Explorer<'_, M> {
    /// A condition that stands for `body` with all values of `variable`. A query gets the instances for the cells that
    /// it reads: those of `arrays`, if `body` reads any.
    pub fn for_all_cells(&mut self, variable: Term, body: Term, arrays: &[Term]) -> Term {
        let guard = self.fresh(Sort::Bool);
        self.context.axioms.universals.push(Universal::new(&mut self.terms, guard, variable, body, arrays));
        guard
    }
}

impl<M: Machine> Cx<'_, M> {
    /// Whether to give all the cells of an array of unknown length by one term, and not each length a path.
    pub fn may_describe_array(&mut self) -> bool {
        self.context.axioms.wants_arrays = true;
        self.context.is_inducting && self.context.scopes.is_empty()
    }

    /// Discards the runs in which `fact` is false of some index of `array`.
    pub fn assume_for_all(&mut self, array: Term, fact: impl FnOnce(&mut Terms, Term) -> Term) -> Result<(), Stop> {
        self.refuse_in_summary()?;
        let Sort::Array { index: width, .. } = self.terms.sort(array) else { unreachable!("it is an array") };
        let [guard, index] = [Sort::Bool, Sort::Bits(width)].map(|sort| self.context.fresh(self.terms, sort));
        let body = fact(self.terms, index);
        self.context.axioms.universals.push(Universal::new(self.terms, guard, index, body, &[array]));
        self.assume(guard)
    }

    /// Whether to use `define` for a recursion on symbolic arguments, and not to unroll it.
    pub fn may_define(&mut self) -> bool {
        self.context.axioms.wants_definitions = true;
        self.context.axioms.allows_definitions && self.context.scopes.is_empty()
    }

    /// `make` sees none of the path's conditions, so that all paths get the same function.
    pub fn define(&mut self, make: impl FnOnce(&mut Self) -> Option<Definition>) -> Option<Function> {
        let path = std::mem::take(&mut self.state.path);
        let definition = make(self);
        self.state.path = path;
        self.context.axioms.define(definition?)
    }
}
