//! Guesses at what a function that builds a list does to one that observes it, such as a count or a test of order.

use super::goal::Claim;
use super::logic::Logic;
use crate::program::{Expr, Function, Op, Relation, Type, int};

/// The positions of its lists, if all its other parameters are integers.
fn lists_of(function: &Function) -> Option<Vec<usize>> {
    let types = || function.parameters.iter().map(|&(_, ty)| ty);
    types()
        .all(|ty| matches!(ty, Type::Int | Type::Ints))
        .then(|| (0..).zip(types()).filter(|it| it.1 == Type::Ints).map(|it| it.0).collect())
}

fn is_predicate(body: &Expr) -> bool {
    match (&body.op, &body.args[..]) {
        (Op::If(_), [_, a, b]) => is_predicate(a) && is_predicate(b),
        (Op::Int(value), _) => value.bits() <= 1,
        (op, _) => matches!(op, Op::Call(_)),
    }
}

fn variable(at: usize) -> Expr {
    Op::Variable(at).of([])
}

fn equal(ty: Type, a: Expr, b: Expr) -> Expr {
    Op::Compare(Relation::Equal, ty).of([a, b])
}

fn is_true(value: Expr) -> Expr {
    Op::Not.of([equal(Type::Int, value, int(0))])
}

fn implies(premise: Expr, claim: Expr) -> Expr {
    Op::If(Type::Bool).of([premise, claim, Op::Bool(true).of([])])
}

fn both(a: Expr, b: Expr) -> Expr {
    Op::If(Type::Bool).of([a, b, Op::Bool(false).of([])])
}

impl Logic<'_> {
    fn claim_of(&mut self, types: &[Type], claim: &Expr) -> Claim {
        let variables = self.variables(types.iter().copied());
        Claim { formula: self.meaning(claim, &variables).0, variables }
    }

    /// That a test of a list against a number stays true as the number moves one way.
    fn monotonicity(&mut self, observer: usize) -> Vec<Claim> {
        let definition = &self.program.functions[observer];
        let (Some(&[list]), 2) = (lists_of(definition).as_deref(), definition.parameters.len()) else {
            return Vec::new();
        };
        let at = |number: usize| {
            let mut args = vec![variable(number)];
            args.insert(list, variable(0));
            is_true(Expr { op: Op::Call(observer), args })
        };
        let claim =
            |relation| implies(both(at(1), Op::Compare(relation, Type::Int).of([variable(1), variable(2)])), at(2));
        let relations = [Relation::AtMost, Relation::AtLeast].into_iter().filter(|_| is_predicate(&definition.body));
        relations.map(|relation| self.claim_of(&[Type::Ints, Type::Int, Type::Int], &claim(relation))).collect()
    }

    /// `builders` may split a list between them.
    fn through(&mut self, observer: usize, builder: usize, builders: &[usize]) -> Option<Vec<Claim>> {
        let [observing, building] = [observer, builder].map(|function| &self.program.functions[function]);
        let (&[position], lists) = (&lists_of(observing)?[..], lists_of(building)?) else { return None };
        let types_of = |function: &Function| function.parameters.iter().map(|&(_, ty)| ty).collect::<Vec<Type>>();
        let (count, others) = (building.parameters.len(), observing.parameters.len() - 1);
        let observed = |list: Expr| {
            let mut args: Vec<Expr> = (count..count + others).map(variable).collect();
            args.insert(position, list);
            Expr { op: Op::Call(observer), args }
        };
        let built_by = |function| Expr { op: Op::Call(function), args: (0..count).map(variable).collect() };
        let (result, given) = (observed(built_by(builder)), lists.iter().map(|&at| observed(variable(at))));
        let add = |a, b| Op::Add(Type::Int).of([a, b]);
        let mut claims = Vec::new();
        if let (&[list], 2) = (&lists[..], count) {
            let with_item = Op::Cons(Type::Ints).of([variable(1 - list), variable(list)]);
            claims.push(equal(Type::Int, result.clone(), observed(with_item)));
        }
        if is_predicate(&observing.body) {
            let all_pass = given.map(is_true).reduce(both)?;
            claims.extend([implies(all_pass.clone(), is_true(result.clone())), is_true(result.clone())]);
            claims.push(implies(is_true(result), all_pass.clone()));
            claims.extend((count == 1).then(|| implies(all_pass, equal(Type::Ints, built_by(builder), variable(0)))));
        } else {
            let total = given.reduce(add)?;
            claims.push(equal(Type::Int, result.clone(), total.clone()));
            let is_twin =
                |&&other: &&usize| other != builder && types_of(&self.program.functions[other]) == types_of(building);
            let earlier = builders.iter().take_while(|&&other| other != builder).filter(is_twin);
            claims.extend(
                earlier.map(|&twin| equal(Type::Int, add(result.clone(), observed(built_by(twin))), total.clone())),
            );
        }
        let types = [types_of(building), vec![Type::Int; others]].concat();
        Some(claims.iter().map(|claim| self.claim_of(&types, claim)).collect())
    }

    /// In the order in which they may need each other, if callees come first in `functions`.
    pub fn observations(&mut self, functions: &[usize]) -> Vec<Claim> {
        let returning = |ty: Type| -> Vec<usize> {
            functions.iter().copied().filter(|&function| self.program.functions[function].result == ty).collect()
        };
        let (observers, builders) = (returning(Type::Int), returning(Type::Ints));
        let mut claims: Vec<Claim> = observers.iter().flat_map(|&observer| self.monotonicity(observer)).collect();
        for &builder in &builders {
            claims
                .extend(observers.iter().filter_map(|&observer| self.through(observer, builder, &builders)).flatten());
        }
        claims
    }
}
