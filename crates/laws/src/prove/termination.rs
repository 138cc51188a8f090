//! Proves that recursion ends, by finding a measure that falls at every call.

use super::goal::Claim;
use super::logic::{Logic, Recursion};
use crate::program::{Expr, Function, Op, POWER, Program, Relation, Type, int};
use everypath_term::Term;
use petgraph::algo::{is_cyclic_directed, tarjan_scc};
use petgraph::graphmap::DiGraphMap;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(1);
const MOST_CANDIDATES: usize = 32;

/// The groups of `functions` that call each other, callees first.
pub fn groups(program: &Program, functions: &BTreeSet<usize>) -> Vec<Vec<usize>> {
    let mut graph = DiGraphMap::<usize, ()>::new();
    for &function in functions {
        graph.add_node(function);
        graph.extend(program.functions[function].body.calls().map(|callee| (function, callee)));
    }
    tarjan_scc(&graph)
}

/// Fills in what is known about `functions`, which must include all that they call. Returns the lemmas on
/// sizes that were proved on the way, which an induction along the same recursion needs too.
pub fn analyse(logic: &mut Logic<'_>, functions: &BTreeSet<usize>, deadline: Instant) -> Vec<Claim> {
    let (program, mut lemmas) = (logic.program, Vec::new());
    let measure = Some(vec![Op::Variable(1).of([])]);
    logic.recursion[POWER] = Recursion { is_recursive: true, may_fail: false, domain: None, measure };
    for group in groups(program, functions) {
        let bodies = || group.iter().map(|&function| &program.functions[function].body);
        let is_recursive = bodies().flat_map(Expr::calls).any(|callee| group.contains(&callee));
        let calls_failing = bodies().flat_map(Expr::calls).any(|callee| logic.recursion[callee].may_fail);
        let may_trap = calls_failing || bodies().flat_map(Expr::parts).any(Expr::is_partial);
        for &function in &group {
            logic.recursion[function] =
                Recursion { is_recursive, may_fail: is_recursive || may_trap, ..Recursion::default() };
        }
        if is_recursive {
            let mut search = Search { logic: &mut *logic, deadline, group: &group, sizes: None };
            search.run(may_trap);
            lemmas.extend(search.sizes.into_iter().flatten());
        }
    }
    lemmas
}

struct Call {
    from: usize,
    to: usize,
    reached: Term,
    parameters: Vec<Term>,
    arguments: Vec<Term>,
}

struct Search<'s, 'p> {
    logic: &'s mut Logic<'p>,
    deadline: Instant,
    group: &'s [usize],
    /// Lemmas about the functions whose results the group recurses on, once they were needed.
    sizes: Option<Vec<Claim>>,
}

/// Parameters, the gaps that the body compares, and simple sums. A list stands for its length.
fn candidates(function: &Function) -> Vec<Expr> {
    let of_type = |wanted: fn(Type) -> bool| {
        let positions = function.parameters.iter().enumerate().filter(|(_, parameter)| wanted(parameter.1));
        positions.map(|(at, _)| Op::Variable(at).of([])).collect::<Vec<Expr>>()
    };
    let (lists, integers) = (of_type(Type::is_list), of_type(|ty| ty == Type::Int));
    let minus = |a: &Expr, b: &Expr| Op::Subtract(Type::Int).of([a.clone(), b.clone()]);
    let mut found = [&lists[..], &integers].concat();
    for part in function.body.parts() {
        if let (Op::Compare(_, Type::Int), [a, b]) = (&part.op, &part.args[..])
            && part.calls().next().is_none()
            && part.is_without_let()
        {
            found.extend([minus(a, b), minus(b, a)]);
        } else if let (Op::Let(_, Type::Int), [value, _]) = (&part.op, &part.args[..])
            && value.calls().next().is_none()
            && value.is_without_let()
        {
            found.push(value.clone());
        }
    }
    for x in &integers {
        let is_negative = Op::Compare(Relation::Less, Type::Int).of([x.clone(), int(0)]);
        found.extend([Op::If(Type::Int).of([is_negative, minus(&int(0), x), x.clone()]), minus(&int(0), x)]);
    }
    found.extend(
        [lists, integers].into_iter().filter_map(|all| all.into_iter().reduce(|a, b| Op::Add(Type::Int).of([a, b]))),
    );
    let mut seen = rustc_hash::FxHashSet::default();
    found.retain(|candidate| seen.insert(candidate.clone()));
    found.truncate(MOST_CANDIDATES);
    found
}

impl Search<'_, '_> {
    fn run(&mut self, may_trap: bool) {
        let program = self.logic.program;
        let each: Vec<Vec<Expr>> =
            self.group.iter().map(|&function| candidates(&program.functions[function])).collect();
        // A measure has one expression for each function of the group.
        let count = each.iter().map(Vec::len).min().unwrap_or(0);
        let measures: Vec<Vec<Expr>> = (0..count).map(|at| each.iter().map(|own| own[at].clone()).collect()).collect();
        let at_least_zero = |x: &Expr| Op::Compare(Relation::AtLeast, Type::Int).of([x.clone(), int(0)]);
        let all_natural = |&function: &usize| {
            let integers = program.functions[function].parameters.iter().enumerate().filter(|(_, p)| p.1 == Type::Int);
            let conditions = integers.map(|(at, _)| at_least_zero(&Op::Variable(at).of([])));
            conditions
                .fold(Op::Bool(true).of([]), |all, next| Op::If(Type::Bool).of([all, next, Op::Bool(false).of([])]))
        };
        let is_number = |measure: &&Vec<Expr>| {
            measure.iter().zip(self.group).all(|(part, &function)| match part.op {
                Op::Variable(at) => program.functions[function].parameters[at].1 == Type::Int,
                _ => matches!(part.op, Op::Subtract(_)),
            })
        };
        let narrowed =
            measures.iter().filter(is_number).take(6).map(|measure| measure.iter().map(at_least_zero).collect());
        let domains: Vec<Vec<Expr>> = narrowed.chain([self.group.iter().map(all_natural).collect()]).collect();
        for domain in [None].into_iter().chain(domains.iter().map(Some)) {
            let calls = self.calls(domain);
            let Some(order) = self.order(calls, &measures) else { continue };
            for (at, &function) in self.group.iter().enumerate() {
                let (domain, measure) =
                    (domain.map(|all| all[at].clone()), Some(order.iter().map(|part| part[at].clone()).collect()));
                self.logic.recursion[function] =
                    Recursion { is_recursive: true, may_fail: may_trap || domain.is_some(), domain, measure };
            }
            if may_trap && domain.is_none() && self.never_traps() {
                self.group.iter().for_each(|&function| self.logic.recursion[function].may_fail = false);
            }
            return;
        }
    }

    fn calls(&mut self, domain: Option<&Vec<Expr>>) -> Vec<Call> {
        let mut calls = Vec::new();
        for (from, &function) in self.group.iter().enumerate() {
            let parameters = self.logic.parameters(function);
            let is_inside = domain.map_or(Term::TRUE, |domain| self.logic.meaning(&domain[from], &parameters).0);
            self.logic.calls = Some(Vec::new());
            self.logic.body(function, &parameters);
            for ((callee, arguments), reached) in self.logic.calls.take().unwrap_or_default() {
                let Some(to) = self.group.iter().position(|&member| member == callee) else { continue };
                calls.push(Call {
                    from,
                    to,
                    reached: self.logic.terms.and(is_inside, reached),
                    parameters: parameters.clone(),
                    arguments,
                });
            }
        }
        calls
    }

    fn holds(&mut self, claim: Term) -> bool {
        self.logic.is_valid(claim, TIMEOUT.min(self.deadline.saturating_duration_since(Instant::now())))
    }

    /// As `holds`, with what is known of the functions in `measure`, unless one of those is still being looked into.
    fn holds_of(&mut self, claim: Term, call: &Call, measure: Term) -> bool {
        let callees = self.logic.applications(&[measure]);
        if callees.is_empty() || callees.iter().any(|(callee, _)| self.group.contains(callee)) {
            return self.holds(claim);
        }
        let (program, logic) = (self.logic.program, &mut *self.logic);
        let sizes = self.sizes.get_or_insert_with(|| {
            let mut others =
                groups(program, &program.reached(self.group.iter().map(|&it| &program.functions[it].body)));
            others.retain(|group| !self.group.contains(&group[0]) && logic.recursion[group[0]].measure.is_some());
            others
                .iter()
                .take_while(|_| Instant::now() < self.deadline)
                .flat_map(|group| logic.size_lemmas(group))
                .collect()
        });
        let timeout = TIMEOUT.min(self.deadline.saturating_duration_since(Instant::now()));
        logic.follows(&Claim { formula: claim, variables: call.parameters.clone() }, None, sizes, 2, timeout)
    }

    /// Takes out the calls at which a measure falls, if it rises at none, until no cycle is left.
    fn order<'m>(&mut self, mut calls: Vec<Call>, measures: &'m [Vec<Expr>]) -> Option<Vec<&'m Vec<Expr>>> {
        let mut order = Vec::new();
        while is_cyclic_directed(&DiGraphMap::<usize, ()>::from_edges(calls.iter().map(|call| (call.from, call.to)))) {
            let (measure, falls) = measures.iter().find_map(|measure| Some((measure, self.falls(&calls, measure)?)))?;
            calls = calls.into_iter().zip(falls).filter(|(_, falls)| !falls).map(|(call, _)| call).collect();
            order.push(measure);
        }
        Some(order)
    }

    fn falls(&mut self, calls: &[Call], measure: &[Expr]) -> Option<Vec<bool>> {
        let mut falls = Vec::new();
        for call in calls {
            let before = self.logic.measured(&measure[call.from], &call.parameters);
            let after = self.logic.measured(&measure[call.to], &call.arguments);
            let claims =
                [self.logic.precedes(&[after], &[before]), self.logic.compare(after, Relation::AtMost, before)];
            let [strictly, weakly] = claims.map(|claim| self.logic.terms.implies(call.reached, claim));
            falls.push(before != after && self.holds_of(strictly, call, after));
            if before != after
                && falls.last() == Some(&false)
                && (calls.len() == 1 || !self.holds_of(weakly, call, after))
            {
                return None;
            }
        }
        falls.contains(&true).then_some(falls)
    }

    /// By induction along the recursion, which is known to end: no body traps if the calls in it do not.
    fn never_traps(&mut self) -> bool {
        self.group.iter().for_each(|&function| self.logic.recursion[function].may_fail = false);
        let holds = self.group.iter().all(|&function| {
            let parameters = self.logic.parameters(function);
            let returns = self.logic.body(function, &parameters).1;
            self.holds(returns)
        });
        self.group.iter().for_each(|&function| self.logic.recursion[function].may_fail = true);
        holds
    }
}
