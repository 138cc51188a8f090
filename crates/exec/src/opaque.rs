//! What a property says of pure functions, for other proofs to assume. There, those functions are opaque.
//!
//! One declared function says whether a call returns, and one what each result is. Read as what the code really does,
//! they make each failing path of a property that was proved infeasible, and that is the statement.

use crate::explore::Explorer;
use crate::inputs::Inputs;
use crate::{Cx, Deferred, Engine, Lemma, Limits, Machine, Script, Start};
use everypath_term::{MAX_WIDTH, Op, ResourceExhausted, Role, Sort, Term, Terms, U256, Var, Wire};
use std::collections::BTreeSet;

/// Clear of the declared functions of machines.
const RETURNS: u32 = 2 << 24;
const RESULT: u32 = RETURNS + 1;

/// The digests of functions.
pub type Functions = BTreeSet<U256>;

#[derive(Clone, Copy, PartialEq)]
pub enum Opacity {
    /// The run only finds a statement, so a path may be dropped.
    InLemma,
    InProof,
}

/// Which functions an exploration does not enter.
#[derive(Default)]
pub struct Opaque {
    /// `None` for all.
    functions: Option<Functions>,
    pub met: Functions,
}

/// It is true, for all values of its variables, if its property is proved.
pub struct Statement {
    formula: Wire,
    pub functions: Functions,
}

/// The arguments, if `term` says whether a call returns. The function's digest comes first.
pub(crate) fn as_call(terms: &Terms, term: Term) -> Option<&[Term]> {
    terms.as_declared(term).filter(|&(number, _)| number == RETURNS).map(|(_, args)| args)
}

impl<M: Machine> Cx<'_, M> {
    #[inline(always)]
    pub fn has_opaque_functions(&self) -> bool {
        self.context.opaque.is_some()
    }

    /// If the pure function with this `digest` is opaque: why, and the condition that it returns on `arguments`.
    pub fn opaque_call(&mut self, digest: U256, arguments: &[Term]) -> Option<(Opacity, Term)> {
        let opaque = self.context.opaque.as_mut().filter(|_| self.context.scopes.is_empty())?;
        let opacity = match &opaque.functions {
            None => Opacity::InLemma,
            Some(functions) if functions.contains(&digest) && !arguments.iter().all(|it| it.is_constant()) => {
                Opacity::InProof
            }
            Some(_) => return None,
        };
        opaque.met.insert(digest);
        let args = [&[self.terms.constant(MAX_WIDTH, digest)], arguments].concat();
        Some((opacity, self.terms.declared(RETURNS, &args, Sort::Bool)))
    }

    /// Of the call that `returns` is about.
    pub fn result_of(&mut self, returns: Term, position: usize) -> Term {
        let args = as_call(self.terms, returns).expect("it is about a call").to_vec();
        self.terms.declared(RESULT + position as u32, &args, Sort::Bits(MAX_WIDTH))
    }
}

impl<M: Machine> Explorer<'_, M> {
    /// Their properties must have been proved.
    pub fn assume_statements<'s>(&mut self, statements: impl IntoIterator<Item = &'s Statement>) {
        let mut functions = Functions::new();
        for statement in statements {
            let formula = self.terms.import(&statement.formula).expect("an arena's own export is well formed")[0];
            let mut variables = self.terms.variables(&[formula]);
            variables.retain(|variable| variable.is_scalar());
            self.lemmas.push(Lemma::new(&mut self.terms, Term::TRUE, variables, formula));
            functions.extend(&statement.functions);
        }
        self.make_opaque(Some(functions));
    }

    fn make_opaque(&mut self, functions: Option<Functions>) {
        // A summary would hide the calls.
        (self.context.opaque, self.calls.uses_summaries) = (Some(Opaque { functions, met: Functions::new() }), false);
    }
}

impl<M: Machine> Engine<M> {
    /// Explores within the first bounds, and judges nothing.
    fn run_dry(
        &self,
        start: &Start<M>,
        script: &Script<M>,
        functions: Option<Functions>,
        limits: Limits,
    ) -> Explorer<'_, M> {
        let mut explorer = Explorer::new(self, Inputs::Symbolic, limits);
        explorer.make_opaque(functions);
        explorer.ledger.deferred = Some(Deferred::default());
        if ResourceExhausted::catch(|| explorer.run_property(start, script).ok()).is_err() {
            explorer.ledger.deferred = None;
        }
        explorer.terms.alarm = None;
        explorer
    }

    /// Those of `functions` that the property is seen to call.
    pub fn calls_among(&self, start: &Start<M>, script: &Script<M>, functions: Functions, limits: Limits) -> Functions {
        self.run_dry(start, script, Some(functions), limits).context.opaque.take().unwrap_or_default().met
    }

    /// `None` if the property says nothing of a pure function.
    pub fn statement(&self, start: &Start<M>, script: &Script<M>, limits: Limits) -> Option<Statement> {
        let mut explorer = self.run_dry(start, script, None, limits);
        // That restricts the property's own inputs, and no others.
        let assumes_hashes_apart = explorer.terms.assumed_apart().next().is_some();
        let failures = explorer.ledger.deferred.take().filter(|_| !assumes_hashes_apart)?.failures;
        let (terms, mut functions, mut denials) = (&mut explorer.terms, Functions::new(), Vec::new());
        for path in failures {
            let fails = terms.all(path.conditions());
            let nodes = terms.nodes(&[fails]);
            // On what the machine only approximates, a failure may be none.
            let is_foreign = |&node: &Term| {
                terms.as_declared(node).is_some_and(|(number, _)| number >> 16 != RETURNS >> 16)
                    || matches!(terms.op(node), Some(Op::Select | Op::Var(Var { role: Role::Unknown, .. })))
            };
            if !nodes.iter().any(is_foreign) {
                functions.extend(nodes.iter().filter_map(|&node| terms.value(as_call(terms, node)?[0])));
                denials.push(terms.not(fails));
            }
        }
        let formula = terms.all(denials);
        (!functions.is_empty()).then(|| Statement { formula: terms.export(&[formula]), functions })
    }
}
