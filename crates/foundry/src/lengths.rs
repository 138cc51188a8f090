//! Tests whose arguments have a length: short ones are tried case by case, and beside that every length at once.

use crate::harness::{Evm, Routine, open};
use crate::properties::Mode;
use everypath_exec::{Bound, Engine, Script, Start};
use everypath_prove::{Budget, Corpus, Method, Obligation, ProvedLemma, Report, Standing, Strategy, Verdict, decide};
use std::cell::Cell;
use std::time::Duration;

/// Most proofs for every length take less than this, and less than the longer lengths would.
const TIME_FOR_QUICK_PROOF: Duration = Duration::from_millis(500);
/// Short lengths come first, since they are quick and give the plainest counterexamples.
const HEAD_START: Duration = Duration::from_millis(2);

/// With lemmas, a proof that assumes them runs beside one that does not.
pub fn verify(
    (engine, start): (&Engine<Evm>, &Start<Evm>),
    corpus: &Corpus,
    (index, lemmas): (usize, &[ProvedLemma]),
    budget: &Budget,
) -> Report<Evm> {
    if lemmas.is_empty() {
        return assuming((engine, start), corpus, (index, &[]), budget);
    }
    let plain = Strategy::new(|budget| assuming((engine, start), corpus, (index, &[]), &budget));
    let by_lemmas =
        Strategy::new(|budget| assuming((engine, start), corpus, (index, lemmas), &budget).filter(is_final));
    let share = |standing: &Standing<'_, Evm>| f32::from(standing.is_idle || standing.spent > HEAD_START);
    decide(budget, [plain.with_share(share), by_lemmas])
}

fn is_final(report: &Report<Evm>) -> bool {
    matches!(report.verdict(), Verdict::Proved(_) | Verdict::Refuted(_))
}

fn assuming(
    (engine, start): (&Engine<Evm>, &Start<Evm>),
    corpus: &Corpus,
    (index, lemmas): (usize, &[ProvedLemma]),
    budget: &Budget,
) -> Report<Evm> {
    let harness = &engine.machine.host;
    let (property, settings) = (&harness.properties[index], &harness.settings[harness.properties[index].settings]);
    // One path costs little to count, and then even the gas limit is as under forge.
    let is_unit_test = property.mode == Mode::Test && property.function.inputs.is_empty();
    let run = |routine, budget: &Budget| {
        Obligation::new(engine, start, &Script::Body(everypath_evm::Routine::Host(routine)))
            .metered(is_unit_test)
            .with_tests(if routine == Routine::Property(index) && lemmas.is_empty() { settings.fuzz_runs } else { 0 })
            .with_corpus(corpus)
            .assuming(lemmas)
            .decide(budget)
    };
    let for_every_length = |budget: &Budget| {
        let report = run(Routine::AnyLength(index, open::ANY_LENGTH_BITS), budget);
        report.by(Method::Stated("for every length of the arguments".into()))
    };
    if !property.has_free_lengths(&harness.settings) {
        let report = run(Routine::Property(index), budget);
        let is_length = |(bound, _): &(Bound, _)| matches!(bound, Bound::Lengths(..));
        let has_lengths = report.proof().is_some_and(|proof| proof.bounds().iter().any(is_length));
        let has_own = property.is_table() || property.function.inputs.iter().any(open::is_dynamic);
        if !has_lengths || has_own || !settings.has_free_lengths() {
            return report;
        }
        // A cheatcode has made them.
        let any = Strategy::new(|budget| for_every_length(&budget).filter(is_final));
        return decide(budget, [Strategy::new(|_| report), any]);
    }
    let is_open = Cell::new(false);
    let short = Strategy::new(|budget| run(Routine::Property(index), &budget.deepening_for(budget.timeout * 3 / 4)));
    let any = Strategy::new(|budget| {
        let report = for_every_length(&budget.at_most(budget.timeout * 3 / 4));
        is_open.set(report.gap().is_some());
        report.filter(is_final)
    });
    let any = any.with_share(|standing: &Standing<'_, Evm>| match standing.spent {
        spent if spent < HEAD_START && !standing.is_idle => 0.0,
        spent if spent < TIME_FOR_QUICK_PROOF => 2.0,
        _ => 1.0,
    });
    // The solver may have picked a length that is too great to run.
    let runnable = Strategy::new(|budget| {
        let budget = budget.at_most(budget.timeout / 4);
        run(Routine::AnyLength(index, open::RUNNABLE_LENGTH_BITS), &budget).filter(Report::is_refuted)
    });
    let runnable = runnable.with_share(|standing: &Standing<'_, Evm>| f32::from(standing.is_idle && is_open.get()));
    decide(budget, [short, any, runnable])
}
