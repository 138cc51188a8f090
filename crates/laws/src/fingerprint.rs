//! A digest of all that one law's verdict depends on, so that an edit elsewhere in the file keeps it in the cache.

use crate::program::{Expr, Law, Op, Program};
use crate::prove::groups;
use std::collections::BTreeSet;
use std::fmt::Debug;

struct Digest {
    hasher: blake3::Hasher,
    /// A function is known by its place here, which the file's other functions do not change.
    functions: Vec<usize>,
}

impl Digest {
    fn add(&mut self, part: impl Debug) {
        self.hasher.update(format!("{part:?}\n").as_bytes());
    }

    fn expression(&mut self, expr: &Expr) {
        for part in expr.parts() {
            let op = match part.op {
                Op::Call(function) => {
                    self.functions.extend((!self.functions.contains(&function)).then_some(function));
                    Op::Call(self.functions.iter().position(|&known| known == function).expect("it was added"))
                }
                ref op => op.clone(),
            };
            self.add((op, part.args.len()));
        }
    }

    fn law(&mut self, law: &Law) {
        let variables: Vec<_> = law.variables.iter().map(|v| (&v.name, v.ty, v.kind)).collect();
        self.add((&law.name, variables, &law.free_functions));
        self.expression(&law.premise);
        self.expression(&law.claim);
    }
}

/// Covers the law, the earlier laws that could be its lemmas or theirs, and all that those call.
pub fn fingerprint(program: &Program, number: usize, circumstances: impl Debug) -> [u8; 32] {
    let mut digest = Digest { hasher: blake3::Hasher::new_derive_key("everypath law"), functions: Vec::new() };
    let (law, mut subjects) = (&program.laws[number], program.subjects(&program.laws[number]));
    digest.add(circumstances);
    digest.law(law);
    let is_cycle = |group: &Vec<usize>| program.functions[group[0]].body.calls().any(|callee| group.contains(&callee));
    let all = groups(program, &(0..program.functions.len()).collect());
    let recursive: BTreeSet<usize> = all.into_iter().filter(is_cycle).flatten().collect();
    for earlier in program.laws[..number].iter().rev() {
        let theirs = program.subjects(earlier);
        if theirs.intersection(&subjects).any(|function| recursive.contains(function)) {
            subjects.extend(theirs);
            digest.law(earlier);
        }
    }
    let mut done = 0;
    while let Some(function) = digest.functions.get(done).map(|&function| &program.functions[function]) {
        digest.add((&function.name, &function.parameters, function.result, function.is_bitwise_and));
        digest.expression(&function.body);
        done += 1;
    }
    for module in program.modules.iter().filter(|_| program.calls_module(law)) {
        digest.add(blake3::hash(module.bytes()));
    }
    digest.hasher.finalize().into()
}
