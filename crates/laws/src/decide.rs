//! The strategies for one law: random tests, the solver, and the WebAssembly machine.

use crate::LawSuite;
use crate::lean::Lean;
use crate::program::{Law, Op};
use crate::prove::{Prover, Recursion};
use crate::random_tests::{Tester, Violation};
use everypath_exec::{Assumption, Gap, Run};
use everypath_prove::{Budget, Method, Standing, Strategy, Verdict, by_evaluation, decide};
use everypath_report::{Finding, Level, Narrated, wording};
use everypath_solver::Doubt;
use everypath_term::ResourceExhausted;
use everypath_wasm::Kind;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

pub type Report = everypath_prove::Report<Narrated>;

/// What the tests and the solver made of a law.
pub struct Decision {
    pub finding: Finding,
    /// Empty unless termination was looked into.
    pub recursion: Vec<Recursion>,
    pub time_left: Duration,
}

pub fn gave_up(why: impl Into<Box<str>>) -> Report {
    Report::unknown(Gap::GaveUp(why.into()))
}

pub fn stated(method: impl Into<String>) -> Method<everypath_report::SourceLine> {
    Method::Stated(method.into())
}

/// What the strategies for one law tell each other.
#[derive(Default)]
struct Board {
    /// Whether the tests that were asked for have run.
    is_tested: Cell<bool>,
    passed: Cell<usize>,
    skipped: Cell<usize>,
    /// Whether the solver's first, short queries left the law open.
    is_hard: Cell<bool>,
    /// Whether every function of the law is known to return.
    is_total: Cell<bool>,
    recursion: RefCell<Vec<Recursion>>,
    /// Spent on earlier laws, whose own time that is.
    waited: Cell<Duration>,
}

impl LawSuite {
    pub(crate) fn decide(&self, number: usize, timeout: Duration) -> Decision {
        let (program, board, budget) = (&self.file.program, Board::default(), Budget::new(timeout));
        let law = &program.laws[number];
        let is_wanted = if self.backend.is_cancelled() { Err(wording::gap(&Gap::OutOfTime)) } else { Ok(()) };
        let mut tester = match is_wanted.and_then(|()| Tester::new(program, number, &self.backend)) {
            Ok(tester) => tester,
            Err(cause) => {
                return Decision { finding: Finding::unknown(cause), recursion: Vec::new(), time_left: Duration::ZERO };
            }
        };
        tester.set_deadline(budget.deadline);
        let report = self.run_strategies(number, &RefCell::new(tester), &board, &budget);
        let mut finding = finding(law, &report);
        if let Some(gap) = report.gap() {
            finding.reason = reason_for_open(&board, gap);
        }
        let time_left = (budget.deadline + board.waited.get()).saturating_duration_since(Instant::now());
        Decision { finding, recursion: board.recursion.take(), time_left }
    }

    fn run_strategies<'p>(
        &'p self,
        number: usize,
        tester: &RefCell<Tester<'p>>,
        board: &Board,
        budget: &Budget,
    ) -> Report {
        let program = &self.file.program;
        let law = &program.laws[number];
        let attempt = |run: &dyn Fn() -> Result<Report, Violation>| {
            let outcome = ResourceExhausted::catch(run);
            board.passed.set(tester.borrow().passed);
            board.skipped.set(tester.borrow().skipped);
            match outcome {
                Ok(Ok(report)) => report,
                Ok(Err(violation)) => Report::refuted(self.file.explain(number, &violation)),
                Err(ResourceExhausted::Memory) => gave_up("its formulas are too large, with every call written out"),
                Err(resource) => Report::unknown(Gap::from(resource)),
            }
        };
        let calls_module = program.calls_module(law);
        // The solver is told little about conversions between Int and Float, but the machine has them exactly.
        let converts = program.parts_of(law).iter().any(|part| matches!(part.op, Op::ToFloat | Op::Truncate));
        // Nor is it good at bits, which it sees one at a time.
        let suits_machine = converts || program.uses_bits(law);
        let is_hard = |standing: &Standing<'_, Narrated>| board.is_hard.get() || standing.is_idle;
        let tests = Strategy::new(|budget| {
            let report = attempt(&|| self.test(tester, &budget, calls_module));
            board.is_tested.set(true);
            report
        });
        let solver = Strategy::new(|budget| attempt(&|| self.by_smt(number, tester, &budget, board)))
            .with_share(|_| f32::from(board.is_tested.get() && !calls_module));
        let machine = Strategy::new(|budget| {
            let budget = if calls_module { budget } else { budget.at_most(budget.timeout / 3) };
            let report = attempt(&|| self.on_machine(number, tester, &budget));
            report.filter(|report| calls_module || report.gap().is_none())
        })
        .with_share(|standing| {
            f32::from(
                board.is_tested.get() && (calls_module || (suits_machine && board.is_total.get() && is_hard(standing))),
            )
        });
        let search = Strategy::new(|budget| attempt(&|| self.search(tester, &budget)))
            .with_share(|standing| if !calls_module && is_hard(standing) { 0.5 } else { 0.0 });
        decide(budget, [tests, solver, machine, search])
    }

    fn test(&self, tester: &RefCell<Tester<'_>>, budget: &Budget, catches_up: bool) -> Result<Report, Violation> {
        let (mut tester, deadline) = (tester.borrow_mut(), budget.at_most(budget.timeout / 2).deadline);
        tester.test(self.settings.random_tests, deadline)?;
        if catches_up {
            tester.catch_up(deadline)?;
        }
        Ok(Report::tested(tester.passed))
    }

    /// More random tests than were asked for, unless none were, and then small inputs in order.
    fn search(&self, tester: &RefCell<Tester<'_>>, budget: &Budget) -> Result<Report, Violation> {
        const SLICE: Duration = Duration::from_millis(2);
        let (time, most_tests) = (budget.timeout / 10, self.settings.random_tests.saturating_mul(600));
        let mut used = Duration::ZERO;
        while used < time && !budget.time_left().is_zero() && !self.backend.is_cancelled() {
            let (mut tester, started) = (tester.borrow_mut(), Instant::now());
            tester.catch_up(started + time / 2)?;
            let count = most_tests.saturating_sub(tester.generated());
            let is_testing = tester.test(count, Instant::now() + SLICE / 4)?;
            let is_sweeping = most_tests > 0 && tester.sweep(Instant::now() + SLICE)?;
            if !is_testing && !is_sweeping {
                break;
            }
            used += started.elapsed();
            drop(tester);
            budget.pause();
        }
        let mut tester = tester.borrow_mut();
        tester.catch_up(budget.at_most(time / 2).deadline)?;
        Ok(Report::tested(tester.passed))
    }

    fn by_smt<'p>(
        &'p self,
        number: usize,
        tester: &RefCell<Tester<'p>>,
        budget: &Budget,
        board: &Board,
    ) -> Result<Report, Violation> {
        let (program, timeout) = (&self.file.program, budget.timeout);
        let (law, end) = (&program.laws[number], budget.deadline);
        let budget = budget.at_most(if Lean::identity().is_some() { timeout / 2 } else { timeout });
        let mut prover = Prover::new(program, law, &self.backend, tester, &budget);
        board.recursion.replace(prover.recursion().to_vec());
        // Only the solver may prove a law over a partial function: as a lemma, the law must hold for the domain it chose.
        board.is_total.set(prover.partial_function().is_none());
        let has_passed = || tester.borrow().passed > 0;
        if let Some((name, false)) = prover.partial_function() {
            return Ok(gave_up(format!("`{name}` may not return: no measure was found that falls at its calls")));
        } else if law.is_closed() && has_passed() && board.is_total.get() {
            return Ok(by_evaluation(Run::Passed).by(stated("by running its only instance")));
        }
        let mut proof = prover.prove(&[1, 2], Duration::from_millis(150))?;
        if proof.is_none() {
            board.is_hard.set(true);
            self.offer_lemmas(number, &mut prover, board);
            tester.borrow_mut().set_deadline(end + board.waited.get());
            proof = prover.prove(&[1, 2, 3], Duration::from_millis(500).min(timeout / 40))?;
        }
        let short = Duration::from_secs(1).min(timeout / 20);
        if proof.is_none() {
            proof = prover.prove_more_generally(short)?;
        }
        if proof.is_none() {
            prover.guess_lemmas()?;
            proof = prover.prove(&[1, 2, 3, 6], short)?;
        }
        if proof.is_none() && prover.guess_observations()? {
            proof = prover.prove(&[1, 2, 3], short)?;
        }
        let mut time_per_query = timeout / 6;
        while proof.is_none() {
            prover.doubt = None;
            proof = prover.prove(&[1, 2], time_per_query)?;
            if prover.doubt != Some(Doubt::TimedOut)
                || time_per_query == timeout
                || Instant::now() >= prover.deadline()
                || self.backend.is_cancelled()
            {
                break;
            }
            time_per_query = timeout.min(time_per_query * 4);
        }
        let Some(proof) = proof else { return Ok(gave_up(obstacle(&prover))) };
        if has_passed() || law.premise.op == Op::Bool(true) {
            return Ok(proof);
        }
        prover.set_deadline(prover.deadline().max(Instant::now() + timeout / 10));
        Ok(match prover.prove_premise_false(timeout / 20)? {
            Some(never) => never.into_vacuous(),
            None if has_passed() || prover.premise_has_model() => proof,
            None => proof.assuming(Assumption::Reachable),
        })
    }

    /// An earlier law takes its own time if it was asked for, and otherwise half of what this one has left.
    fn offer_lemmas<'p>(&'p self, number: usize, prover: &mut Prover<'p, '_>, board: &Board) {
        let program = &self.file.program;
        for (earlier, lemma) in program.laws[..number].iter().enumerate() {
            let (started, is_selected) = (Instant::now(), self.selected[earlier]);
            let time = prover.deadline().saturating_duration_since(started) / 2;
            if time.is_zero() || !prover.could_use(lemma) || program.calls_module(lemma) {
                continue;
            }
            let Decision { finding, recursion, .. } =
                self.decision_within(earlier, if is_selected { self.options.timeout } else { time });
            let waited = if is_selected { started.elapsed() } else { Duration::ZERO };
            board.waited.set(board.waited.get() + waited);
            prover.set_deadline(prover.deadline() + waited);
            if finding.level() == Level::Proved {
                prover.learn(lemma, recursion);
            }
        }
    }
}

pub fn finding(law: &Law, report: &Report) -> Finding {
    let mut finding = Finding::of(report, &Narrated);
    match report.verdict() {
        Verdict::Vacuous(_) => finding.reason = "no input satisfies the premise, so nothing was checked".into(),
        // It names the law, so it needs no line.
        Verdict::Refuted(explanation) => finding.reason.clone_from(&explanation.0),
        _ => {}
    }
    for variable in
        law.variables.iter().filter(|_| matches!(report.verdict(), Verdict::Proved(_) | Verdict::Bounded(_)))
    {
        let kind = variable.kind.map(Kind::name);
        finding.assumptions.extend(kind.map(|kind| format!("{} is an {kind}", variable.name)));
    }
    finding
}

fn reason_for_open(board: &Board, gap: &Gap) -> String {
    let why = wording::gap(gap);
    let skipped = match board.skipped.get() {
        0 => String::new(),
        count => format!(" ({count} more ran out of fuel, time, stack or memory)"),
    };
    match board.passed.get() {
        0 => format!("no generated input got to the claim's end{skipped}, and {why}"),
        passed => format!("held on {passed} generated inputs{skipped}, but {why}"),
    }
}

fn obstacle(prover: &Prover<'_, '_>) -> String {
    match (prover.partial_function(), &prover.doubt) {
        (_, Some(failure @ Doubt::Failed(_))) => failure.to_string(),
        (Some((name, _)), _) => format!("`{name}` may not return on some inputs, and no proof avoids them"),
        (_, Some(doubt)) => doubt.to_string(),
        _ => "the solver found no proof, and its models are no counterexamples. An earlier law can be a lemma".into(),
    }
}
