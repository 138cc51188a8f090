//! Whether two contracts behave alike: from any state, the same call gives the same result, logs, storage and balances.

mod harness;
mod program;

pub use program::contract_in;

use crate::Error;
use crate::harness::open::{ANY_LENGTH_BITS, RUNNABLE_LENGTH_BITS};
use crate::naming::SlotPath;
use alloy_json_abi::Function;
use alloy_primitives::U256;
use everypath_evm::{Event, Fork, Routine};
use everypath_exec::{Backend, Bound, Engine, Gap, Options, Refutation, Script, Site, Start};
use everypath_prove::{Budget, Obligation, Report, Standing, Strategy, decide};
use everypath_report::{Counterexample, Finding, Narrator, SourceLine, Suite};
use harness::{Calls, EquivalenceHarness, Evm, Note, Subject};
use program::Program;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub struct Equivalence {
    engine: Engine<Evm>,
    timeout: Duration,
    /// Whether both sides have a constructor, with the same parameters.
    constructs: bool,
}

impl Equivalence {
    pub fn takes(path: &Path) -> bool {
        program::is_program(path)
    }

    pub fn open(paths: [&Path; 2], backend: Arc<Backend>, options: Options) -> Result<Equivalence, Error> {
        let programs = [Program::read(paths[0])?, Program::read(paths[1])?];
        let constructor = |program: &Program| {
            let inputs = program.abi.constructor().into_iter().flat_map(|constructor| &constructor.inputs);
            (!program.creation.is_empty())
                .then(|| inputs.map(|param| param.selector_type().into_owned()).collect::<Vec<_>>())
        };
        let constructs = constructor(&programs[0]).is_some() && constructor(&programs[0]) == constructor(&programs[1]);
        if let Some(side) = programs.iter().position(|program| program.has_immutables && !constructs) {
            let cause = "it has immutables, so both sides need a constructor, with the same parameters".into();
            return Err(Error::Incomparable { path: paths[side].into(), cause });
        }
        let functions = programs.iter().rev().flat_map(|program| program.abi.functions());
        let functions: BTreeMap<String, Function> =
            functions.map(|function| (function.signature(), function.clone())).collect();
        let subjects = functions.into_values().map(Subject::Function).chain([Subject::Other]);
        let are_deployed = programs.iter().all(|program| !program.creation.is_empty());
        let subjects = are_deployed.then_some(Subject::Constructor).into_iter().chain(subjects).collect();
        let codes = programs.iter().flat_map(|program| [program.creation.clone(), program.runtime.clone()]);
        let preimages = crate::preimages::of_bytecodes(codes.collect());
        let (evm, timeout) = (
            Evm::new(EquivalenceHarness { programs, subjects, preimages }, Fork::OSAKA..=Fork::OSAKA, BTreeMap::new()),
            options.timeout,
        );
        Ok(Equivalence { engine: Engine::new(evm, backend, options), timeout, constructs })
    }
}

impl Suite for Equivalence {
    fn names(&self) -> Vec<String> {
        let subjects = &self.engine.machine.host.subjects;
        let name = |subject: &Subject| match subject {
            Subject::Constructor => "constructor".into(),
            Subject::Function(function) => function.signature(),
            Subject::Other => if subjects.len() == 1 { "any calldata" } else { "other calldata" }.into(),
        };
        subjects.iter().map(name).collect()
    }

    fn verify(&self, index: usize) -> Finding {
        let (harness, start) = (&self.engine.machine.host, Start::empty());
        let subject = &harness.subjects[index];
        if matches!(subject, Subject::Constructor) && !self.constructs {
            let gap = Gap::Unsupported("the constructors have different parameters, so they were not compared".into());
            return Finding::of(&Report::unknown(gap), harness);
        }
        let judge = |calls: Calls, budget: &Budget| {
            Obligation::new(&self.engine, &start, &Script::Body(Routine::Host((index, calls)))).decide(budget)
        };
        let usual = Strategy::new(|budget| {
            let report = judge(Calls::Usual, &budget);
            let within = |inputs: &str| Bound::Stated(inputs.into());
            match subject {
                Subject::Function(_) => report.within(within("well-formed calldata")),
                Subject::Other if report.is_decisive() => report.within(within("calldata of a few lengths")),
                Subject::Other | Subject::Constructor => report,
            }
        });
        let any = Strategy::new(|budget| judge(Calls::Any(ANY_LENGTH_BITS), &budget).filter(Report::is_decisive));
        // For any length, the solver may pick one that is too great to run.
        let short = Strategy::new(|budget| judge(Calls::Any(RUNNABLE_LENGTH_BITS), &budget).filter(Report::is_refuted));
        let mut strategies = vec![usual];
        if !matches!(subject, Subject::Constructor) {
            let is_due = |standing: &Standing<'_, Evm>| standing.is_idle || standing.spent > self.timeout / 2;
            strategies.extend([any, short.with_share(move |standing| f32::from(is_due(standing)))]);
        }
        Finding::of(&decide(&Budget::new(self.timeout), strategies), harness)
    }
}

impl EquivalenceHarness {
    /// By the layout of the first side that has a variable in the slot.
    fn variables(&self, slot: U256, path: &SlotPath, value: U256) -> Vec<(String, String)> {
        let path = path.completed(&self.preimages);
        let named = |program: &Program| {
            let (contract, layout) = &*program.layout;
            let variables = layout.variables(&path, value).into_iter();
            let named: Vec<_> = variables.map(|(name, value)| (format!("{contract}.{name}"), value)).collect();
            (!named.is_empty()).then_some(named)
        };
        self.programs.iter().find_map(named).unwrap_or_else(|| vec![(format!("slot {slot:#x}"), value.to_string())])
    }
}

impl Narrator<Evm> for EquivalenceHarness {
    fn locate(&self, _: &[Site<Evm>]) -> Option<SourceLine> {
        None
    }

    fn explain(&self, refutation: &Refutation<Evm>) -> (String, Option<SourceLine>, Counterexample) {
        let mut counterexample = Counterexample::default();
        for event in refutation.events() {
            let inputs = match event {
                Event::Host(Note::Input(name, value)) => vec![(name.clone(), value.clone())],
                Event::Host(Note::Slot(slot, path, value)) => self.variables(*slot, path, *value),
                Event::Host(Note::Effect(line)) => {
                    counterexample.trace.push(line.clone());
                    continue;
                }
                _ => continue,
            };
            for input in inputs {
                if counterexample.inputs.iter().all(|(known, _)| *known != input.0) {
                    counterexample.inputs.push(input);
                }
            }
        }
        (refutation.failure().to_string(), None, counterexample)
    }
}
