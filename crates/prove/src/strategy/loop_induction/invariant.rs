//! From what a dry run of a loop has shown to an invariant: which candidates there are, and how they are sifted.

use super::candidates::Proposal;
use super::clauses::{Claim, Predicate};
use super::horizon::mentions;
use super::houdini::Guards;
use super::nested::Loop;
use super::orders::is_order;
use super::pass::Effort;
use super::{DryRun, Prover, Step, cells, definitions, history, number_theory, orders, sums};
use everypath_exec::{Halt, Machine, State};
use everypath_term::{Substitution, Term};

/// A loop is compared with at most so many calls of recursive functions.
const MOST_CALLS: usize = 2;

/// The cheap ones first.
pub type Tiers = [Vec<Claim>; 4];

pub struct Invariant {
    /// Each holds on entry.
    pub claims: Vec<Term>,
    /// All of them, as a premise.
    pub assumed: Term,
    /// The variables for all values of which they are made.
    pub bound: Vec<Term>,
    /// What the induction around this one is to add, once it has collected its clauses.
    pub unknown: Option<Predicate>,
}

fn plain(bodies: Vec<Term>) -> Vec<Claim> {
    bodies.into_iter().map(Claim::plain).collect()
}

impl<M: Machine> Prover<'_, '_, M> {
    /// Whether this run only shows an induction around it what is written, so that few claims are worth their time.
    pub(super) fn is_finding_shape(&self) -> bool {
        self.pass.effort == Effort::Joint && self.pass.dry_runs.get() > 0 && !self.is_collecting()
    }

    /// `earlier` iterations ran before the entry. The user has `given` some claims.
    pub(super) fn candidates(
        &mut self,
        Loop { entry, shape, .. }: &Loop<'_, '_, M>,
        start: &State<M>,
        earlier: usize,
        dry_run: &DryRun,
        mut given: Vec<Term>,
        proposal: &mut Proposal,
    ) -> Tiers {
        given.extend(sums::propose(&mut self.explorer.terms, &entry.path, shape, earlier));
        let of_numbers = number_theory::propose(&mut self.explorer.terms, shape, &dry_run.steps);
        if !of_numbers.is_empty() {
            // A theorem speaks of the loop's results themselves, and not of a merge of them.
            self.explorer.merges = false;
            self.pass.uses_theorems.set(true);
        }
        given.extend(of_numbers);
        given.extend(self.propose_references(start, shape, dry_run, &mut proposal.on_values));
        for part in shape.parts.iter().filter(|part| part.gain.is_none()) {
            if self.is_count_of_objects(part.location) && self.pass.effort == Effort::Joint {
                proposal.on_values.retain(|&claim| !mentions(&self.explorer.terms, claim, &[part.value]));
                given.push(self.explorer.terms.ule(part.entry, part.value));
            }
        }
        let [mut on_iterations, mut on_values] =
            [&mut proposal.on_iterations, &mut proposal.on_values].map(std::mem::take);
        let is_uncounted = !self.pass.has_closed_forms.get() && shape.parts.iter().all(|part| part.gain.is_none());
        if is_uncounted {
            on_iterations.clear();
            on_values.retain(|&claim| {
                is_order(&self.explorer.terms, claim) && !mentions(&self.explorer.terms, claim, &[shape.iterations])
            });
            on_values.extend(orders::propose(&mut self.explorer.terms, shape, dry_run));
        }
        let is_joint = self.pass.effort == Effort::Joint;
        if self.pass.is_looking_ahead.get() && (is_joint || !self.explorer.context.tags.is_empty()) {
            return Tiers::default();
        } else if self.is_finding_shape() {
            return [plain(on_iterations), Vec::new(), Vec::new(), Vec::new()];
        } else if self.pass.effort < Effort::Deep {
            let is_worth_it = cells::walks_an_array(&self.explorer.terms, shape, &dry_run.steps);
            self.pass.wants_more.set(self.pass.wants_more.get() || is_worth_it);
            let on_values = if self.pass.effort > Effort::Quick { on_values } else { Vec::new() };
            return [on_iterations, given, on_values, Vec::new()].map(plain);
        }
        if !is_uncounted {
            on_values.extend(history::propose(&mut self.explorer.terms, shape, dry_run));
        }
        let mut calls = self.calls_in(&[&entry.path.conditions()[..], &dry_run.other_conditions].concat());
        calls.extend(self.pass.calls.borrow().iter().filter(|call| !calls.contains(call)).cloned().collect::<Vec<_>>());
        calls.retain(|call| call.args.iter().all(|&arg| shape.is_fixed(&self.explorer.terms, arg, &[])));
        calls.truncate(MOST_CALLS);
        let mut deep = plain(definitions::propose(&mut self.explorer.terms, shape, &dry_run.steps, &calls, earlier));
        let mut universals = self.propose_cells(shape, &dry_run.steps, earlier);
        universals.extend(self.propose_objects(start, shape, dry_run));
        universals.retain(|universal| universal.is_well_formed(&self.explorer.terms, shape));
        for cells::Universal { variable, body } in universals {
            deep.push(match self.pass.effort {
                Effort::Joint => Claim::for_all(&mut self.explorer.terms, variable, body),
                _ => Claim { body, variable: Some(variable) },
            });
        }
        if is_joint {
            deep.extend([self.propose_links(start, shape), self.inherited_claims(start, &shape.parts)].concat());
        }
        deep.retain(|claim| !is_uncounted || !mentions(&self.explorer.terms, claim.body, &[shape.iterations]));
        let mut tiers = [plain(on_iterations), plain(given), plain(on_values), deep];
        self.simulate(&entry.path, shape, &dry_run.steps, &mut tiers[2..]);
        tiers
    }

    pub(super) fn infer(
        &mut self,
        it: &Loop<'_, '_, M>,
        start: &State<M>,
        steps: &[Step],
        tiers: Tiers,
        has_nested: bool,
    ) -> Result<Invariant, Halt<M>> {
        let (Loop { entry, shape, .. }, is_joint) = (it, self.pass.effort == Effort::Joint);
        let mut all = self.well_formed(&shape.horizon, &shape.variables(), tiers.concat());
        let is_alone = !is_joint || self.is_finding_shape() || !(has_nested || self.is_collecting());
        let own = if is_alone { tiers } else { [tiers[0].clone(), Vec::new(), Vec::new(), Vec::new()] };
        let mut universals = own.concat();
        universals.retain(|claim| claim.variable.is_some() && all.contains(claim));
        let premises = self.as_premises(&universals, &mut Substitution::default(), &shape.arrays());
        let mut guards: Guards = universals.iter().map(|claim| claim.body).zip(premises).collect();
        let bodies = own.map(|tier| tier.into_iter().filter(|it| all.contains(it)).map(|it| it.body).collect());
        let mut claims = self.houdini(&entry.path, shape, steps, bodies, &guards);

        let (mut kept, mut assumed, mut unknown) = (all.clone(), Vec::new(), None);
        kept.retain(|claim| claims.contains(&claim.body));
        all.retain(|claim| !claims.contains(&claim.body));
        if self.is_collecting() {
            let (predicate, holds) = self.declare_invariant(it, all);
            (assumed, unknown) = (vec![holds], Some(predicate));
        } else if !is_alone {
            let found = self.infer_with_nested(it, start, &claims, all)?;
            let premises = self.as_premises(&found, &mut Substitution::default(), &shape.arrays());
            guards.extend(found.iter().map(|claim| claim.body).zip(premises));
            claims.extend(found.iter().map(|claim| claim.body));
            kept.extend(found);
        }
        if is_joint && self.pass.dry_runs.get() == 0 {
            self.share_claims(&shape.parts, &kept);
        }
        assumed.extend(claims.iter().map(|claim| *guards.get(claim).unwrap_or(claim)));
        let bound = kept.iter().filter_map(|claim| claim.variable).collect();
        Ok(Invariant { claims, assumed: self.explorer.terms.all(assumed), bound, unknown })
    }
}
