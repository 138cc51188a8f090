//! A claim that no path of some run fails, and the strategies that are tried on it.

use crate::strategy::{Board, cases, loop_induction, search, unrolling};
use crate::{Budget, Corpus, ProvedLemma, Report, decide};
use everypath_exec::{Assignment, Case, Engine, Explorer, Gap, Halt, Machine, Script, Start, States};
use std::cell::Cell;
use std::sync::atomic::AtomicBool;

/// Returns the states that reach the end.
pub(crate) type Exploring<'e, M> = &'e (dyn Fn(&mut Explorer<'_, M>) -> Result<States<M>, Halt<M>> + Sync);

/// Hears of the inputs with which a part of an induction fails, and in which round.
pub(crate) type Listener<'e> = &'e (dyn Fn(&Assignment, usize) + Sync);

pub(crate) enum Goal<'e, M: Machine> {
    Script(&'e Start<M>, &'e Script<M>),
    /// A part of an induction. A failure of it is no counterexample.
    Inductive(Exploring<'e, M>, Listener<'e>),
}

impl<M: Machine> Clone for Goal<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Machine> Copy for Goal<'_, M> {}

pub struct Obligation<'e, M: Machine> {
    pub(crate) engine: &'e Engine<M>,
    pub(crate) goal: Goal<'e, M>,
    /// The cell whose least and greatest final value a proof has to come with.
    pub(crate) measured: Option<M::Cell>,
    /// If set, the claim is only about these inputs.
    pub(crate) case: Option<Case<'e>>,
    /// Whether to count costs from the start, and not only once they are observed.
    pub(crate) is_metered: bool,
    pub(crate) tests: usize,
    pub(crate) corpus: Option<&'e Corpus>,
    pub(crate) lemmas: &'e [ProvedLemma],
    pub(crate) is_stuck: Option<&'e Cell<bool>>,
    pub(crate) is_inexact: Option<&'e AtomicBool>,
}

impl<'e, M: Machine> Obligation<'e, M> {
    /// It holds if every path of `script` exits, or is discarded.
    pub fn new(engine: &'e Engine<M>, start: &'e Start<M>, script: &'e Script<M>) -> Obligation<'e, M> {
        Obligation::of(engine, Goal::Script(start, script)).with_tests(engine.options.random_tests)
    }

    pub(crate) fn of(engine: &'e Engine<M>, goal: Goal<'e, M>) -> Obligation<'e, M> {
        Obligation {
            engine,
            goal,
            measured: None,
            case: None,
            is_metered: false,
            tests: 0,
            corpus: None,
            lemmas: &[],
            is_stuck: None,
            is_inexact: None,
        }
    }

    pub(crate) fn inductive(
        engine: &'e Engine<M>,
        exploring: Exploring<'e, M>,
        listener: Listener<'e>,
    ) -> Obligation<'e, M> {
        Obligation::of(engine, Goal::Inductive(exploring, listener))
    }

    /// Values are unsigned.
    pub fn with_extremes_of(self, cell: M::Cell) -> Obligation<'e, M> {
        Obligation { measured: Some(cell), ..self }
    }

    pub fn metered(self, is_metered: bool) -> Obligation<'e, M> {
        Obligation { is_metered, ..self }
    }

    /// So many generated inputs make it `tested`. With none, there is no search.
    pub fn with_tests(self, tests: usize) -> Obligation<'e, M> {
        Obligation { tests, ..self }
    }

    pub fn with_corpus(self, corpus: &'e Corpus) -> Obligation<'e, M> {
        Obligation { corpus: Some(corpus), ..self }
    }

    /// The functions that they speak of are opaque, so a failure may be none.
    pub fn assuming(self, lemmas: &'e [ProvedLemma]) -> Obligation<'e, M> {
        Obligation { lemmas, ..self }
    }

    /// Sets `is_stuck` once a way to a proof has ended without one, while the search goes on.
    pub fn telling(self, is_stuck: &'e Cell<bool>) -> Obligation<'e, M> {
        Obligation { is_stuck: Some(is_stuck), ..self }
    }

    /// Once `is_inexact` is set, a counterexample is not shrunk. The smallest would fail by its last bit alone.
    pub fn estimating(self, is_inexact: &'e AtomicBool) -> Obligation<'e, M> {
        Obligation { is_inexact: Some(is_inexact), ..self }
    }

    pub(crate) fn script(&self) -> Option<(&'e Start<M>, &'e Script<M>)> {
        match self.goal {
            Goal::Script(start, script) => Some((start, script)),
            Goal::Inductive(..) => None,
        }
    }

    /// Within the engine's timeout.
    pub fn verify(&self) -> Report<M> {
        self.decide(&Budget::new(self.engine.options.timeout))
    }

    /// Its search starts from what the last one under this `name` has kept.
    pub fn resume(self, name: &str, budget: &Budget) -> Report<M> {
        let corpus = Corpus::kept_in(self.engine.options.store.clone(), name);
        let report = Obligation { corpus: Some(&corpus), ..self }.decide(budget);
        corpus.save();
        report
    }

    pub fn decide(&self, budget: &Budget) -> Report<M> {
        let (board, own_corpus): (Board<M>, Corpus) = Default::default();
        let mut strategies = unrolling::strategies(self, &board);
        strategies.extend(loop_induction::strategies(self, &board));
        strategies.extend(cases::strategy(self, &board));
        let Some(search) = search::Goal::of_inputs(self, self.corpus.unwrap_or(&own_corpus)) else {
            return decide(budget, strategies);
        };
        search.decide(budget, strategies, &board.is_reachable, |standing| {
            self.is_stuck.inspect(|is_stuck| is_stuck.set(standing.best.gap() != Some(&Gap::Untried)));
            board.need_for_search(standing)
        })
    }
}
