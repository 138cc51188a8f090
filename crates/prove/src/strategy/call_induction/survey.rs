//! Dry runs, until the certificate's cuts and footprints cover all that they meet.

use super::certificate::Certificate;
use super::checker::{Checker, Clauses, Purpose};
use super::fact::Fact;
use super::{Induction, Main};
use crate::Budget;
use everypath_exec::{Abstraction, Deferred, Explorer, Gap, Halt, Inputs, Machine, Path};
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};

const MOST_RUNS: usize = 64;

/// What the last dry run from one first state showed.
pub struct Survey<'e, M: Machine> {
    pub explorer: Explorer<'e, M>,
    pub checker: Rc<Checker<M>>,
    pub clauses: Clauses<M>,
    pub failures: Vec<Path>,
}

/// The certificate of the last survey among invariants whose calls do the same. The next one begins with it.
pub struct Surveyed<M: Machine>(Mutex<Option<Certificate<M>>>);

impl<M: Machine> Default for Surveyed<M> {
    fn default() -> Self {
        Surveyed(Mutex::default())
    }
}

impl<M: Machine> Surveyed<M> {
    fn last(&self) -> MutexGuard<'_, Option<Certificate<M>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn no_clauses<M: Machine>() -> Clauses<M> {
    Clauses { premises: Vec::new(), goals: Vec::new(), met: Vec::new(), has_widened: false, is_stuck: false }
}

pub fn gap_of<M: Machine>(halt: Halt<M>) -> Gap {
    if let Halt::Exhausted(gap) = halt { gap } else { Gap::NotInductive }
}

impl<'e, M: Machine + 'static> Induction<'e, M> {
    pub(super) fn first_certificate(&self) -> Certificate<M> {
        match (self.surveyed.and_then(|surveyed| surveyed.last().clone()), &self.main) {
            (Some(mut certificate), Main::Invariant { body, .. }) if !certificate.cuts.is_empty() => {
                (certificate.cuts[0].body, certificate.cuts[0].facts) = (body.clone(), vec![Fact::Claim(0)]);
                certificate
            }
            _ => Certificate { abstraction: Abstraction::Repetition, cuts: Vec::new() },
        }
    }

    /// Leaves `certificate` with no facts but the claim itself.
    pub(super) fn survey(&self, certificate: &mut Certificate<M>, budget: &Budget) -> Result<Survey<'e, M>, Gap> {
        for (number, cut) in certificate.cuts.iter_mut().enumerate() {
            cut.facts.retain(|fact| number == 0 && matches!(fact, Fact::Claim(0) | Fact::Consequence));
        }
        let (mut explorer, mut is_metered) = (None, false);
        for _ in 0..MOST_RUNS {
            let mut own =
                explorer.take().unwrap_or_else(|| Explorer::new(self.engine, Inputs::Symbolic, budget.limits()));
            (own.calls.uses_summaries, own.context.is_metered) = (self.engine.options.summaries, is_metered);
            own.clear_ledger();
            own.lemmas.clear();
            own.ledger.deferred = Some(Deferred::default());
            let checker = match self.run_dry(&mut own, certificate) {
                Ok(checker) => checker,
                Err(_) if own.ledger.needs_metering => {
                    is_metered = true;
                    continue;
                }
                Err(halt) => return Err(gap_of(halt)),
            };
            let Purpose::Survey(clauses) = &checker.purpose else { unreachable!("it was made for a survey") };
            let (clauses, count) = (clauses.replace(no_clauses()), certificate.cuts.len());
            // Once more is forgotten, fewer values are constant, and some cuts are met no longer.
            let mut numbers = 0..;
            certificate.cuts.retain(|_| numbers.next().is_some_and(|number| clauses.met.contains(&number)));
            if budget.time_left().is_zero() {
                return Err(Gap::OutOfTime);
            } else if clauses.is_stuck && certificate.abstraction == Abstraction::Allocation {
                break;
            } else if clauses.is_stuck {
                *certificate = Certificate { abstraction: Abstraction::Allocation, cuts: Vec::new() };
            } else if !clauses.has_widened && certificate.cuts.len() == count {
                let failures = own.ledger.deferred.replace(Deferred::default()).unwrap_or_default().failures;
                self.surveyed.inspect(|surveyed| *surveyed.last() = Some(certificate.clone()));
                return Ok(Survey { explorer: own, checker, clauses, failures });
            }
            explorer = Some(own);
        }
        Err(Gap::LeftFootprint)
    }

    /// Only from the first of the first states. The proof widens the certificate for any others.
    fn run_dry(
        &self,
        explorer: &mut Explorer<'e, M>,
        certificate: &mut Certificate<M>,
    ) -> Result<Rc<Checker<M>>, Halt<M>> {
        let firsts = self.first_states(explorer, certificate.abstraction)?;
        let first = firsts.into_iter().next().ok_or(Halt::Exhausted(Gap::Untried))?;
        let purpose = Purpose::Survey(no_clauses().into());
        let checker = Rc::new(Checker::new(certificate.clone(), &self.claims, &first, purpose));
        explorer.repeater = Some(checker.clone());
        self.run_main(explorer, &checker, first)?;
        let Purpose::Survey(clauses) = &checker.purpose else { unreachable!("it was made for a survey") };
        for position in 0.. {
            let Some(number) = clauses.borrow().met.get(position).copied() else { break };
            checker.step(explorer, number)?;
        }
        *certificate = checker.certificate.borrow().clone();
        Ok(checker)
    }
}
