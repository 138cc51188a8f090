//! Induction over calls: wherever any number of calls may happen, facts that each call keeps stand for them all.
//!
//! A `survey` finds those cut points and what the calls change, and `inference` the facts. Neither is trusted: the
//! `checker` runs each part of the `certificate` as an obligation of its own.

mod candidates;
mod certificate;
mod checker;
mod describe;
mod fact;
mod footprint;
mod inference;
mod lists;
mod samples;
mod survey;
mod vocabulary;

pub use describe::FailedStep;
pub use fact::Field;
pub use footprint::FEW_CALLS;
pub use survey::Surveyed;

use super::search::{self, Goal};
use crate::{Budget, Method, Obligation, Report, Verdict};
use certificate::Certificate;
use checker::{BEGIN, BODY, Checker, Purpose, Wider};
use everypath_exec::{Abstraction, Assignment, Assumption, Engine, Explorer, Gap, Group, Halt, Machine};
use everypath_exec::{Script, Start, State, States};
use everypath_solver::UnsatCache;
use everypath_term::ResourceExhausted;
use fact::{Fact, Quantity};
use inference::Inference;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::rc::Rc;
use std::sync::{Arc, PoisonError};
use std::time::Duration;
use survey::Survey;
use vocabulary::Vocabulary;

/// Each has a group of inputs.
const MOST_CLAIMS: usize = Group::MOST as usize / 2;
/// A proof may meet what the survey did not, past the bound on a loop.
const MOST_SURVEYS: usize = 8;

const FACTS: &str = "everypath inferred invariants";
const QUERIES: &str = "everypath refuted queries";

type Facts<M> = Vec<Vec<Fact<Quantity<<M as Machine>::Cell>>>>;

/// Which facts are tried, after any that were kept.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    ClaimAlone,
    Lists,
    Inference,
}

/// A machine whose facts can be kept between runs.
pub trait Inductive: Machine<Cell: Serialize + DeserializeOwned> + 'static {}

impl<M: Machine<Cell: Serialize + DeserializeOwned> + 'static> Inductive for M {}

/// The front end's words for what an induction speaks of.
pub trait Names<M: Machine>: Sync {
    /// Of the property. It should stay the same when the code is edited.
    fn property(&self) -> &str;

    fn field(&self, field: &Field<M::Cell>, keys: &[&str]) -> String;

    /// Of a claim, or of the points where a body repeats.
    fn routine(&self, routine: &M::Routine) -> String;

    /// Hears why no proof was found.
    fn explain(&self, cause: FailedStep<M::Cell>);
}

pub enum Main<'e, M: Machine> {
    /// After `begin`, the first claim holds after any number of runs of `body`. `one_call` is a real run of both.
    Invariant { begin: M::Routine, body: Vec<M::Routine>, one_call: Script<M> },
    /// The machine says where something repeats.
    Script(&'e Script<M>),
}

pub struct Induction<'e, M: Machine> {
    pub engine: &'e Engine<M>,
    pub start: &'e Start<M>,
    pub main: Main<'e, M>,
    /// The user's invariants.
    pub claims: Vec<M::Routine>,
    pub names: &'e dyn Names<M>,
    pub surveyed: Option<&'e Surveyed<M>>,
    /// It is told of the calls that break the claim from some state.
    pub search: Option<&'e Goal<'e, M>>,
    /// It is replaced by that of the last proof.
    pub unsat_cache: Arc<UnsatCache>,
}

/// Of a script in which the machine lets calls repeat without end. The report is a proof, or says nothing.
pub fn by_call_induction<M: Inductive>(
    (engine, start): (&Engine<M>, &Start<M>),
    script: &Script<M>,
    names: &dyn Names<M>,
    budget: &Budget,
) -> Report<M> {
    let (main, claims) = (Main::Script(script), Vec::new());
    Induction { engine, start, main, claims, names, surveyed: None, search: None, unsat_cache: Arc::default() }
        .prove(budget)
}

impl<M: Machine + 'static> Induction<'_, M> {
    fn first_states(&self, explorer: &mut Explorer<'_, M>, abstraction: Abstraction) -> Result<States<M>, Halt<M>> {
        (explorer.repeater, explorer.context.abstraction) = (None, abstraction.min(Abstraction::Repetition));
        explorer.use_unsat_cache(self.unsat_cache.clone());
        let mut states = explorer.set_up(self.start)?;
        explorer.context.abstraction = abstraction;
        if let Main::Invariant { begin, .. } = &self.main {
            states = explorer.close_set_up(states)?;
            states = explorer.run_step(Group::of_step(BEGIN), begin, states)?;
        }
        Ok(states)
    }

    fn run_main(
        &self,
        explorer: &mut Explorer<'_, M>,
        checker: &Checker<M>,
        first: Box<State<M>>,
    ) -> Result<States<M>, Halt<M>> {
        match &self.main {
            Main::Script(script) => explorer.run_script(script, vec![first]),
            Main::Invariant { body, .. } => checker.conclude(explorer, body, &first),
        }
    }
}

impl<M: Inductive> Induction<'_, M> {
    pub fn prove(mut self, budget: &Budget) -> Report<M> {
        self.claims.truncate(MOST_CLAIMS);
        self.unsat_cache = UnsatCache::from_bytes(&self.load(QUERIES).unwrap_or_default()).into();
        let mut certificate = self.first_certificate();
        let mut touched = Report::unknown(Gap::Untried);
        let (mut stored, mut stage) = (self.load_facts(), Stage::ClaimAlone);
        for _ in 0..MOST_SURVEYS {
            let Ok(Ok(mut survey)) = ResourceExhausted::catch(|| self.survey(&mut certificate, budget)) else { break };
            loop {
                let found = ResourceExhausted::catch(|| match stage {
                    _ if stored.is_some() => stored.clone(),
                    Stage::ClaimAlone => Some(Vec::new()),
                    Stage::Lists => self.infer_for_lists(&mut survey, &certificate, budget),
                    Stage::Inference => self.infer(&mut survey, &certificate, budget),
                });
                let facts = match found {
                    Ok(Some(facts)) => facts,
                    _ if stage == Stage::Lists => {
                        stage = Stage::Inference;
                        continue;
                    }
                    _ => return touched,
                };
                let mut whole = certificate.clone();
                for (cut, facts) in whole.cuts.iter_mut().zip(&facts) {
                    cut.facts.retain(|_| !facts.contains(&Fact::Consequence));
                    cut.facts.extend(facts.iter().cloned());
                }
                let wider = Arc::default();
                let mut report = self.check(&whole, &wider, budget);
                if report.is_decisive() {
                    self.name_method(&mut report, &whole, &facts);
                    self.save(&facts);
                    return report.or(touched);
                }
                let is_too_weak = matches!(report.gap(), Some(Gap::NotInductive | Gap::Untried | Gap::Undecided(_)));
                touched = touched.or(report.filter(|_| false));
                if let Some(wider) = wider.lock().unwrap_or_else(PoisonError::into_inner).take() {
                    certificate = wider.with_claim_as(Fact::Claim(0));
                    break;
                }
                stage = match stage {
                    _ if stored.take().is_some() => stage,
                    Stage::ClaimAlone if is_too_weak => Stage::Lists,
                    Stage::Lists => Stage::Inference,
                    _ => return touched,
                };
            }
        }
        touched
    }

    fn infer(&self, survey: &mut Survey<'_, M>, certificate: &Certificate<M>, budget: &Budget) -> Option<Facts<M>> {
        let vocabulary = Vocabulary::of(survey);
        let samples = self.sample(certificate, &vocabulary, &budget.at_most(budget.time_left() / 4));
        let candidates: Vec<Vec<_>> = samples.iter().map(|samples| vocabulary.candidates(samples)).collect();
        for patience in [1, 6] {
            let mut inference = Inference::new(survey, &vocabulary, candidates.clone());
            inference.timeout *= patience;
            match inference.run(budget) {
                Ok(facts) if facts.iter().any(|facts| !facts.is_empty()) => return Some(facts),
                Err(Some(mut seen)) => {
                    inference.failed_step(&mut seen).into_iter().for_each(|it| self.names.explain(it))
                }
                _ => {}
            }
            if !inference.has_doubted {
                break;
            }
        }
        // A dry run does not see the end of a loop, so what the other invariants add may have been missed.
        let peers = (1..self.claims.len()).filter(|&number| samples.first().is_some_and(|it| it.claims[number]));
        Some(vec![peers.map(Fact::Claim).collect::<Vec<_>>()]).filter(|facts| !facts[0].is_empty())
    }

    /// Of the main part, or else of the step of the cut with this `number`. Without `passing`, a proof is vacuous.
    fn check_part(
        &self,
        (certificate, wider): (&Certificate<M>, &Wider<M>),
        (number, keeps_passing): (Option<usize>, bool),
        budget: &Budget,
    ) -> Report<M> {
        let explore = |explorer: &mut Explorer<'_, M>| {
            let mut passing = Vec::new();
            for first in self.first_states(explorer, certificate.abstraction)? {
                let checker =
                    Rc::new(Checker::new(certificate.clone(), &self.claims, &first, Purpose::Proof(wider.clone())));
                explorer.repeater = Some(checker.clone());
                passing.extend(match number {
                    Some(number) => checker.step(explorer, number)?,
                    None => self.run_main(explorer, &checker, first)?,
                });
            }
            Ok(if keeps_passing { passing } else { Vec::new() })
        };
        let suggest = |inputs: &Assignment, round| {
            self.search.filter(|_| number == Some(0)).inspect(|search| search.suggest(inputs, BODY, round));
        };
        // A bound is of no use here, but a higher one may be none.
        Obligation::inductive(self.engine, &explore, &suggest).decide(&budget.deepening_for(budget.time_left() / 3))
    }

    fn check(&self, certificate: &Certificate<M>, wider: &Wider<M>, budget: &Budget) -> Report<M> {
        let (is_invariant, both) = (matches!(self.main, Main::Invariant { .. }), (certificate, wider));
        // For an invariant, the step between transactions says whether anything was checked at all.
        let principal = is_invariant.then_some(0);
        let (mut main, mut others) = (Report::unknown(Gap::Untried), Vec::new());
        for number in [None].into_iter().chain((0..certificate.cuts.len()).map(Some)) {
            let part = self.check_part(both, (number, is_invariant && number.is_none_or(|it| it == 0)), budget);
            let is_empty_base = is_invariant && number.is_none() && matches!(part.verdict, Verdict::Vacuous(_));
            if !part.is_decisive() || is_empty_base {
                return part.filter(|_| !is_empty_base);
            } else if number == principal {
                main = part;
            } else {
                others.push(part);
            }
        }
        if !is_invariant {
            main = self.settle_reachability(main, || self.check_part(both, (None, true), budget), budget);
        }
        for other in others {
            if let (Some(proof), Some(mut other)) = (main.proof_mut(), other.proof().cloned()) {
                other.methods.retain(|method| matches!(method, Method::LoopInduction(_)));
                other.premises.assumptions.remove(&Assumption::Reachable);
                proof.rest_on(other);
            }
            main = main.or(other.filter(|_| false));
        }
        if let (Main::Invariant { one_call, .. }, Some(proof)) = (&self.main, main.proof_mut())
            && proof.premises.assumptions.contains(&Assumption::Reachable)
        {
            let tests = search::first_pass(&Obligation::new(self.engine, self.start, one_call), budget);
            if matches!(tests.verdict, Verdict::Tested(..)) {
                proof.premises.assumptions.remove(&Assumption::Reachable);
            }
            main = main.or(tests);
        }
        main
    }

    /// Facts let through states that no calls reach, so only a real run shows that the script gets to its end.
    fn settle_reachability(
        &self,
        proved: Report<M>,
        with_passing: impl Fn() -> Report<M>,
        budget: &Budget,
    ) -> Report<M> {
        let Main::Script(script) = self.main else { return proved };
        let real = Obligation::new(self.engine, self.start, script);
        let mut run = search::first_pass(&real, budget);
        if matches!(run.verdict, Verdict::Unknown(_)) {
            let again = with_passing();
            if matches!(again.verdict, Verdict::Vacuous(_)) {
                return again;
            }
            run = run
                .or(real.with_tests(0).decide(&budget.at_most(budget.time_left() / 2).deepening_for(Duration::ZERO)));
        }
        let is_real = matches!(run.verdict, Verdict::Tested(..) | Verdict::Bounded(_) | Verdict::Proved(_));
        let verdict =
            if let Verdict::Vacuous(proof) = proved.verdict { Verdict::Proved(proof) } else { proved.verdict };
        let report = Report { verdict, ..proved };
        if is_real { report } else { report.assuming(Assumption::Reachable) }.or(run.filter(Report::is_refuted))
    }

    fn name_method(&self, report: &mut Report<M>, certificate: &Certificate<M>, facts: &Facts<M>) {
        let Some(proof) = report.proof_mut().filter(|_| !certificate.cuts.is_empty()) else { return };
        let with_peers = facts.iter().flatten().any(|fact| matches!(fact, Fact::Claim(1..)));
        proof.methods.push(Method::CallInduction { with_peers });
        for (cut, facts) in certificate.cuts.iter().zip(facts) {
            let place = self.names.routine(&cut.body[0]);
            for fact in facts.iter().filter(|fact| matches!(fact, Fact::Implication(..))) {
                proof
                    .methods
                    .push(Method::Inferred(format!("{place}, {}", describe::fact(self.names, &self.claims, fact))));
            }
        }
    }

    fn key(&self, kind: &str) -> [u8; 32] {
        blake3::derive_key(kind, self.names.property().as_bytes())
    }

    fn load(&self, kind: &str) -> Option<Vec<u8>> {
        self.engine.options.store.as_ref()?.load(&self.key(kind))
    }

    /// They are checked like any others, so those for code that has since been edited cost only time.
    fn load_facts(&self) -> Option<Facts<M>> {
        let mut facts: Facts<M> = postcard::from_bytes(&self.load(FACTS)?).ok()?;
        let exists = |fact: &Fact<_>| match *fact {
            Fact::Claim(number) => number < self.claims.len(),
            Fact::Consequence => matches!(self.main, Main::Invariant { .. }),
            Fact::Implication(..) => true,
        };
        facts.iter_mut().for_each(|facts| facts.retain(exists));
        Some(facts)
    }

    fn save(&self, facts: &Facts<M>) {
        let Some(store) = &self.engine.options.store else { return };
        let of_facts = postcard::to_stdvec(facts).ok().filter(|_| !facts.is_empty()).unwrap_or_default();
        for (kind, bytes) in [(FACTS, of_facts), (QUERIES, self.unsat_cache.to_bytes())] {
            if !bytes.is_empty() {
                store.save(&self.key(kind), &bytes);
            }
        }
    }
}
