//! The tests that are marked `--lemma`. Each is proved with those that were proved before it, so none rests on itself.

use crate::cheatcodes::assume;
use crate::harness::{Evm, Routine};
use crate::lengths;
use crate::properties::Mode;
use everypath_exec::{Assumption, Engine, Functions, Limits, Script, Start, Statement};
use everypath_prove::{Budget, Corpus, ProvedLemma};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Of the timeout, one part in so many is for finding what a test calls.
const PARTS_OF_TIME: u32 = 10;

pub struct Context<'s> {
    pub engine: &'s Engine<Evm>,
    pub start: &'s dyn Fn(usize) -> &'s Start<Evm>,
}

#[derive(Default)]
struct Progress {
    /// In the order of their proofs, each with the position of its property.
    proved: Vec<(usize, ProvedLemma)>,
    /// For each that was not proved, how many lemmas the last attempt had.
    failed: BTreeMap<usize, usize>,
}

#[derive(Default)]
pub struct Lemmas {
    /// By the position of the property.
    statements: OnceLock<BTreeMap<usize, Arc<Statement>>>,
    progress: Mutex<Progress>,
}

/// What one test may assume, and what its report should say of the lemmas that it may not.
#[derive(Default)]
pub struct Usable {
    pub lemmas: Vec<ProvedLemma>,
    pub warnings: Vec<String>,
}

fn script(index: usize) -> Script<Evm> {
    Script::Body(everypath_evm::Routine::Host(Routine::Property(index)))
}

impl Context<'_> {
    fn limits(&self) -> Limits {
        Limits::within(self.engine.options.timeout / PARTS_OF_TIME)
    }

    fn statements(&self) -> BTreeMap<usize, Arc<Statement>> {
        let harness = &self.engine.machine.host;
        let is_plain = |&index: &usize| {
            let property = &harness.properties[index];
            let is_rule = crate::invariants::is_rule(harness, property);
            matches!(property.mode, Mode::Test | Mode::Check) && property.obstacle.is_none() && !is_rule
        };
        let statement = |index| self.engine.statement((self.start)(index), &script(index), self.limits());
        harness.lemmas().filter(is_plain).filter_map(|index| Some((index, Arc::new(statement(index)?)))).collect()
    }
}

impl Lemmas {
    /// The functions with a lemma that the test at `index` calls.
    fn called_by(&self, context: &Context<'_>, index: usize) -> Functions {
        let statements = self.statements.get_or_init(|| context.statements());
        let all: Functions = statements.values().flat_map(|statement| &statement.functions).copied().collect();
        let Some(own) = statements.get(&index) else {
            return context.engine.calls_among((context.start)(index), &script(index), all, context.limits());
        };
        // Its proof may enter the functions that it speaks of, and meet others there.
        let inner =
            context.engine.calls_among((context.start)(index), &script(index), &all - &own.functions, context.limits());
        &inner | &own.functions
    }

    /// Proves the lemmas that the test at `index` may need, unless that has been tried.
    pub fn usable_by(&self, context: &Context<'_>, index: usize) -> Usable {
        let harness = &context.engine.machine.host;
        if harness.lemmas().next().is_none() {
            return Usable::default();
        }
        let mut called = BTreeMap::from([(index, self.called_by(context, index))]);
        let statements = self.statements.get_or_init(|| context.statements());
        let speaks_of = |lemma: usize, functions: &Functions| !statements[&lemma].functions.is_disjoint(functions);
        while let Some(&next) = statements
            .keys()
            .find(|&lemma| !called.contains_key(lemma) && called.values().any(|it| speaks_of(*lemma, it)))
        {
            called.insert(next, self.called_by(context, next));
        }
        let needed = Vec::from_iter(called.keys().copied().filter(|lemma| statements.contains_key(lemma)));
        let mut warnings = Vec::new();
        if harness.lemmas().any(|lemma| lemma == index) && !statements.contains_key(&index) {
            warnings
                .push("no proof can use this lemma, since it says nothing of a costly pure function of words".into());
        }
        if needed.iter().all(|&lemma| lemma == index) {
            return Usable { lemmas: Vec::new(), warnings };
        }
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        // Those about functions that are called come before those about their callers.
        let mut order = needed.clone();
        order.sort_by_key(|lemma| called[lemma].len());
        while let Some((lemma, usable)) = order.iter().find_map(|&lemma| progress.next_attempt(lemma, &called[&lemma]))
        {
            let (start, budget) = ((context.start)(lemma), Budget::new(context.engine.options.timeout));
            let report = lengths::verify((context.engine, start), &Corpus::default(), (lemma, &usable), &budget);
            let discards = Assumption::Stated(assume::REVERT_DISCARDS.into());
            let report =
                report.filter(|it| it.proof().is_some_and(|proof| !proof.premises().assumptions.contains(&discards)));
            match ProvedLemma::new(&harness.properties[lemma].name, statements[&lemma].clone(), &report) {
                Some(proved) => progress.proved.push((lemma, proved)),
                None => _ = progress.failed.insert(lemma, usable.len()),
            }
        }
        let is_unproved =
            |&&lemma: &&usize| lemma != index && speaks_of(lemma, &called[&index]) && !progress.has_proved(lemma);
        warnings.extend(needed.iter().filter(is_unproved).map(|&lemma| {
            let name = &harness.properties[lemma].name;
            format!("the lemma {name} is not used, since it is not proved, or only with a lemma that needs it or an assumption on its own inputs")
        }));
        Usable { lemmas: progress.before(index, &called[&index]), warnings }
    }
}

impl Progress {
    fn has_proved(&self, lemma: usize) -> bool {
        self.proved.iter().any(|&(own, _)| own == lemma)
    }

    /// Those about `functions` that were proved, but for the test at `index` and all after it.
    fn before(&self, index: usize, functions: &Functions) -> Vec<ProvedLemma> {
        let earlier = self.proved.iter().take_while(|&&(own, _)| own != index);
        earlier.filter(|(_, lemma)| lemma.speaks_of(functions)).map(|(_, lemma)| lemma.clone()).collect()
    }

    /// `lemma` with those that it may use, if it is open and has not been tried with them.
    fn next_attempt(&self, lemma: usize, functions: &Functions) -> Option<(usize, Vec<ProvedLemma>)> {
        let usable = self.before(lemma, functions);
        (!self.has_proved(lemma) && self.failed.get(&lemma) != Some(&usable.len())).then_some((lemma, usable))
    }
}
