//! Runs one call on our machine.

use crate::calls::Call;
use everypath_exec::{Assignment, Backend, Engine, Explorer, Inputs, Limits, Options, Run, Script, Start};
use everypath_jvm::machine::{Jvm, Property};
use everypath_jvm::program::Program;
use everypath_jvm::program::class::Method;
use everypath_term::{Sort, U256};
use std::sync::Arc;
use std::time::Duration;

/// Enough for any call but one that fills a huge array.
const MOST_WORK: u64 = 150_000;

/// Which of a model's code runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Constant,
    /// As if each value were symbolic.
    Exact,
    /// The same, where a model may answer with unknowns.
    Approximate,
}

pub enum Answer {
    /// The outcome, if there is only one and it is known.
    Returned(Option<String>),
    /// With the reason. The call may be one that is not safe to make on a real JVM.
    Withheld(String),
}

pub struct Ours {
    program: &'static Program,
    backend: Arc<Backend>,
    tell: &'static Method,
    matches: &'static Method,
}

impl Ours {
    pub fn new(program: &'static Program) -> Ours {
        let backend = Arc::new(Backend::new(everypath_solver::find_program("z3").unwrap(), 2048, Arc::default()));
        let check = program.class("Check").ok().unwrap();
        let harness = |name| program.harness(check, check.declared(name, "()V").unwrap(), &[]).ok().unwrap();
        Ours { program, backend, tell: harness("tell"), matches: harness("match") }
    }

    fn run(&self, entry: &'static Method, mode: Mode, call: &Call, texts: &[Vec<u16>]) -> (Run, Answer) {
        let mut numbers = vec![usize::from(mode != Mode::Constant), call.target, call.values.len()];
        numbers.extend(&call.values);
        for text in texts {
            numbers.push(text.len());
            numbers.extend(text.iter().map(|&unit| usize::from(unit)));
        }
        let inputs: Assignment = numbers.into_iter().map(|number| (Sort::Bits(32), U256::from(number))).collect();
        let jvm = Jvm::new(self.program, Property::Assert, None, mode != Mode::Exact);
        let engine = Engine::new(jvm, self.backend.clone(), Options::default());
        // A path that the solver cannot rule out at once counts as feasible.
        let limits =
            Limits { work: MOST_WORK, timeout: Duration::from_millis(500), ..Limits::within(Duration::from_secs(3)) };
        let mut explorer = Explorer::concrete(&engine, Inputs::Given(inputs), limits);
        let run = explorer.run_concretely(&Start::empty(), &Script::Body(entry));
        let answer = match &run {
            Run::CutShort(gap) => Answer::Withheld(format!("{gap:?}")),
            Run::Passed | Run::Ambiguous => Answer::Withheld("it ends the program".into()),
            Run::Failed | Run::Discarded => {
                let message = explorer.ledger.failure.take().and_then(|(failure, _)| failure.message);
                Answer::Returned(message.filter(|_| explorer.effort().splits == 0))
            }
        };
        (run, answer)
    }

    pub fn answer(&self, mode: Mode, call: &Call) -> Answer {
        self.run(self.tell, mode, call, &[]).1
    }

    /// Whether a proof would cover the given facts and message, for some values of what the models leave unknown.
    pub fn allows(&self, mode: Mode, call: &Call, outcome: &[Vec<u16>; 2]) -> bool {
        !matches!(self.run(self.matches, mode, call, outcome).0, Run::Passed | Run::Discarded)
    }
}
