//! Takes one law up the ladder: tests, then the solver, with more tests and more time in turn.

use crate::LawSuite;
use crate::lean::Lean;
use crate::program::Op;
use crate::prove::{Prover, Recursion};
use crate::random_tests::{Tester, Violation};
use everypath_report::{Finding, Level};
use everypath_solver::Doubt;
use everypath_term::ResourceExhausted;
use everypath_wasm::Kind;
use std::time::{Duration, Instant};

pub const NOT_SHOWN_REACHABLE: &str = "some input satisfies the premise, which the solver could neither show nor deny";

/// What the tests and the solver made of a law.
pub struct Decision {
    pub finding: Finding,
    /// Empty unless termination was looked into.
    pub recursion: Vec<Recursion>,
}

pub fn with_level(level: Level, reason: &str) -> Finding {
    Finding { level, ..Finding::unknown(reason.into()) }
}

/// The finding for a law that was neither proved nor refuted.
pub fn open(tester: &Tester<'_>, why: &str) -> Finding {
    let skipped = match tester.skipped {
        0 => String::new(),
        count => format!(" ({count} more ran out of fuel, stack or memory)"),
    };
    match tester.passed {
        0 => Finding::unknown(format!("no generated input got to the claim's end{skipped}, and {why}")),
        passed => with_level(Level::Tested, &format!("held on {passed} generated inputs{skipped}, but {why}")),
    }
}

impl LawSuite {
    pub(crate) fn decide(&self, number: usize) -> Decision {
        let mut recursion = Vec::new();
        let mut finding = match Tester::new(&self.file.program, number, &self.backend) {
            Ok(mut tester) => match ResourceExhausted::catch(|| self.escalate(number, &mut tester, &mut recursion)) {
                Ok(Ok(finding)) => finding,
                Ok(Err(violation)) => self.file.refuted(number, &violation),
                Err(why) => open(&tester, why),
            },
            Err(cause) => Finding::unknown(cause),
        };
        for variable in self.file.program.laws[number].variables.iter().filter(|_| finding.level >= Level::Bounded) {
            finding
                .assumptions
                .extend(variable.kind.map(Kind::name).map(|kind| format!("{} is an {kind}", variable.name)));
        }
        Decision { finding, recursion }
    }

    fn escalate<'p>(
        &'p self,
        number: usize,
        tester: &mut Tester<'p>,
        recursion: &mut Vec<Recursion>,
    ) -> Result<Finding, Violation> {
        let (program, timeout, started) = (&self.file.program, self.options.timeout, Instant::now());
        let law = &program.laws[number];
        tester.test(self.settings.random_tests, started + timeout / 2)?;
        if program.calls_module(law) {
            tester.catch_up(started + timeout / 2)?;
            return self.on_machine(number, tester, timeout.saturating_sub(started.elapsed()));
        }
        let share = if Lean::identity().is_some() { timeout / 2 } else { timeout.mul_f32(0.9) };
        let mut prover = Prover::new(program, law, &self.backend, tester, started + share);
        *recursion = prover.recursion().to_vec();
        // Only the solver may prove a law over a partial function: as a lemma, the law must hold for the domain it chose.
        let is_total = prover.partial_function().is_none();
        if let Some((name, false)) = prover.partial_function() {
            self.search(prover.tester, timeout / 100)?;
            let why = format!("`{name}` may not return: no measure was found that falls at its calls");
            return Ok(open(prover.tester, &why));
        } else if law.is_closed() && prover.tester.passed > 0 && is_total {
            return Ok(proved("by running its only instance".into()));
        }
        let mut proof = prover.prove(&[1, 2], Duration::from_millis(150))?;
        if proof.is_none() {
            self.search(prover.tester, timeout / 600)?;
            self.offer_lemmas(number, &mut prover);
            proof = prover.prove(&[1, 2, 3], Duration::from_millis(500).min(timeout / 40))?;
        }
        if proof.is_none() {
            prover.guess_lemmas()?;
            proof = prover.prove(&[1, 2, 3, 6], Duration::from_secs(1).min(timeout / 20))?;
        }
        // The solver is told little about conversions between Int and Float, but the machine has them exactly.
        let converts = program.parts_of(law).iter().any(|part| matches!(part.op, Op::ToFloat | Op::Truncate));
        if proof.is_none() && converts && is_total {
            let finding = self.on_machine(number, prover.tester, timeout / 3)?;
            if finding.level >= Level::Bounded || finding.level == Level::Vacuous {
                return Ok(finding);
            }
        }
        if proof.is_none() {
            self.search(prover.tester, timeout / 10)?;
            prover.doubt = None;
            proof = prover.prove(&[1, 2], timeout / 6)?;
        }
        let Some(proof) = proof else { return Ok(open(prover.tester, &obstacle(&prover))) };
        let mut finding = proved(proof);
        if prover.tester.passed == 0 && law.premise.op != Op::Bool(true) {
            prover.deadline = prover.deadline.max(Instant::now() + timeout / 5);
            if prover.is_vacuous(timeout / 20)? {
                return Ok(with_level(Level::Vacuous, "no input satisfies the premise, so nothing was checked"));
            }
            let is_reachable = prover.tester.passed > 0 || prover.premise_has_model();
            finding.assumptions.extend((!is_reachable).then(|| NOT_SHOWN_REACHABLE.into()));
        }
        Ok(finding)
    }

    /// More random tests than were asked for, unless none were.
    fn search(&self, tester: &mut Tester<'_>, time: Duration) -> Result<(), Violation> {
        tester.catch_up(Instant::now() + self.options.timeout / 20)?;
        tester.test(self.settings.random_tests.saturating_mul(300), Instant::now() + time / 4)?;
        if self.settings.random_tests > 0 { tester.sweep(Instant::now() + time) } else { Ok(()) }
    }

    /// The time that the earlier laws take is their own.
    fn offer_lemmas<'p>(&'p self, number: usize, prover: &mut Prover<'p, '_>) {
        let (program, started) = (&self.file.program, Instant::now());
        for (earlier, lemma) in program.laws[..number].iter().enumerate() {
            if prover.could_use(lemma) && !program.calls_module(lemma) {
                let Decision { finding, recursion } = self.decision(earlier);
                if finding.level == Level::Proved {
                    prover.learn(lemma, recursion);
                }
            }
        }
        prover.deadline += started.elapsed();
    }
}

pub fn proved(method: String) -> Finding {
    Finding { method: vec![method], ..with_level(Level::Proved, "holds for every input") }
}

fn obstacle(prover: &Prover<'_, '_>) -> String {
    match (prover.partial_function(), &prover.doubt) {
        (_, Some(failure @ Doubt::Failed(_))) => failure.to_string(),
        (Some((name, _)), _) => format!("`{name}` may not return on some inputs, and no proof avoids them"),
        (_, Some(doubt)) => doubt.to_string(),
        _ => "the solver found no proof, and its models are no counterexamples. An earlier law can be a lemma".into(),
    }
}
