//! The one loop that chooses between strategies. Each gets a share of the thread's time, until one is decisive.

use crate::coroutine::{Coroutine, Pause, Turn};
use crate::{Core, Domain, Report};
use everypath_exec::{Gap, Limits};
use everypath_solver::Pacer;
use std::rc::Rc;
use std::time::{Duration, Instant};

const TURN: Duration = Duration::from_millis(2);
const TIME_OF_STEP: Duration = Duration::from_nanos(40);
/// Beside a strategy with more, and without an idle core, the others ask their solvers only in their own turns.
const URGENT_SHARE: f32 = 2.0;
/// The least time that an earlier strategy gets to find a counterexample of its own.
const LEAST_GRACE: Duration = Duration::from_millis(50);
/// Paths that have already failed may be reported for so long past the deadline.
const MOST_TIME_TO_WIND_DOWN: Duration = Duration::from_millis(300);

/// The time that a strategy may use.
#[derive(Clone)]
pub struct Budget {
    pub deadline: Instant,
    /// After this, a bound that has been proved is not raised any further.
    pub deepen_until: Instant,
    /// The whole property's.
    pub timeout: Duration,
    end: Instant,
    pacer: Option<Rc<Turn>>,
}

impl Budget {
    pub fn new(timeout: Duration) -> Budget {
        let deadline = Instant::now() + timeout;
        Budget { deadline, deepen_until: deadline, timeout, end: deadline, pacer: None }
    }

    /// For another thread: the deadline, the end of deepening, and the timeout.
    pub(crate) fn until((deadline, deepen_until, timeout): (Instant, Instant, Duration)) -> Budget {
        Budget { deadline, deepen_until, timeout, end: deadline, pacer: None }
    }

    pub(crate) fn paced_by(self, turn: Rc<Turn>) -> Budget {
        Budget { pacer: Some(turn), ..self }
    }

    /// For how long the caller may block on another thread, before it asks again.
    pub(crate) fn wait(&self) -> Duration {
        self.pacer.as_ref().map_or(TURN, |turn| turn.wait())
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// By the strategy that was given this budget.
    pub(crate) fn time_used(&self) -> Duration {
        self.pacer.as_ref().map_or(Duration::ZERO, |turn| turn.time_used())
    }

    pub fn at_most(&self, time: Duration) -> Budget {
        let deadline = self.deadline.min(Instant::now() + time);
        Budget { deadline, deepen_until: self.deepen_until.min(deadline), ..self.clone() }
    }

    pub fn deepening_for(&self, time: Duration) -> Budget {
        Budget { deepen_until: self.deepen_until.min(Instant::now() + time), ..self.clone() }
    }

    /// Lets the other strategies have their turn, if this one's is over.
    pub fn pause(&self) {
        self.pacer.iter().for_each(|turn| turn.work(0));
    }

    pub fn limits(&self) -> Limits {
        let (deadline, grace) = (self.deadline, MOST_TIME_TO_WIND_DOWN.min(self.timeout / 10));
        Limits {
            deadline,
            end: self.end,
            grace,
            timeout: self.timeout,
            work: u64::MAX,
            work_until: None,
            pacer: self.pacer.clone().map(|turn| turn as Rc<dyn Pacer>),
        }
    }
}

/// How the work on a claim stands.
pub struct Standing<'s, D: Domain> {
    /// Of the strategies that have ended.
    pub best: &'s Report<D>,
    /// Set if no strategy wants a turn otherwise. Only the first that then does gets it.
    pub is_idle: bool,
    /// The steps so far as a time, with the waits for solvers. A busy machine hardly changes it.
    pub spent: Duration,
}

type Share<'a, D> = Box<dyn Fn(&Standing<'_, D>) -> f32 + 'a>;

/// One way to a verdict. It is paused whenever it reports to the pacer of its budget.
pub struct Strategy<'a, D: Domain> {
    run: Box<dyn FnOnce(Budget) -> Report<D> + 'a>,
    share: Share<'a, D>,
}

impl<'a, D: Domain> Strategy<'a, D> {
    /// It begins at once, with a share of one.
    pub fn new(run: impl FnOnce(Budget) -> Report<D> + 'a) -> Strategy<'a, D> {
        Strategy { run: Box::new(run), share: Box::new(|_| 1.0) }
    }

    /// `share` is asked before each turn. With zero, the strategy waits.
    pub fn with_share(self, share: impl Fn(&Standing<'_, D>) -> f32 + 'a) -> Strategy<'a, D> {
        Strategy { share: Box::new(share), ..self }
    }
}

enum Stage<'a, D: Domain + 'a> {
    Due(Box<dyn FnOnce(Budget) -> Report<D> + 'a>),
    Begun(Coroutine<'a, Report<D>>, Pause),
    Ended,
}

struct Task<'a, D: Domain> {
    stage: Stage<'a, D>,
    share_of: Share<'a, D>,
    share: f32,
    /// The seconds that it has had, each divided by its share at the time. The lowest goes next.
    pass: f32,
}

impl<D: Domain> Task<'_, D> {
    fn is_waiting(&self) -> bool {
        matches!(self.stage, Stage::Begun(_, Pause::Waiting))
    }

    /// Returns the report if it ends, and the steps that it took.
    fn resume(&mut self, budget: &Budget, time: Duration) -> (Option<Report<D>>, u64) {
        let mut coroutine = match std::mem::replace(&mut self.stage, Stage::Ended) {
            Stage::Begun(coroutine, _) => coroutine,
            Stage::Due(run) => {
                let budget = budget.clone();
                match Coroutine::new(move |turn| run(budget.paced_by(turn))) {
                    Ok(coroutine) => coroutine,
                    Err(_) => return (Some(Report::unknown(Gap::OutOfMemory)), 0),
                }
            }
            Stage::Ended => return (None, 0),
        };
        let (outcome, steps) = coroutine.resume(time);
        (outcome.map_err(|pause| self.stage = Stage::Begun(coroutine, pause)).ok(), steps)
    }
}

/// Runs strategies for one claim. A strategy may call this again, for a part of its proof.
///
/// Where two say as much, the earlier in the list is believed, so that a report does not depend on a race.
pub fn decide<'a, D: Domain + 'a>(budget: &Budget, strategies: impl IntoIterator<Item = Strategy<'a, D>>) -> Report<D> {
    let task = |Strategy { run, share }| Task { stage: Stage::Due(run), share_of: share, share: 0.0, pass: 0.0 };
    let mut tasks: Vec<Task<'a, D>> = strategies.into_iter().map(task).collect();
    let (mut best, mut author) = (Report::unknown(Gap::Untried), usize::MAX);
    let (started, mut spent, mut grace_ends) = (Instant::now(), Duration::ZERO, None);
    while grace_ends.is_none_or(|end| Instant::now() < end) {
        let Some(next) = choose(&mut tasks, &best, spent) else { break };
        let (now, mut steps) = (Instant::now(), 0);
        let are_all_waiting = tasks.iter().all(|task| task.share == 0.0 || task.is_waiting());
        let time = budget.pacer.as_ref().filter(|_| are_all_waiting).map_or(TURN, |outer| outer.wait().min(TURN));
        let (mut ended, mut active) = (Vec::new(), Vec::new());
        // A solver works on while its strategy is paused, so that strategy is charged, and may look for the answer.
        let is_urgent = tasks[next].share > URGENT_SHARE && !tasks[next].is_waiting() && !Core::is_any_idle();
        for (index, task) in tasks.iter_mut().enumerate() {
            if index == next || (task.is_waiting() && task.share > 0.0 && !is_urgent) {
                let (report, taken) = task.resume(budget, if index == next { time } else { Duration::ZERO });
                ended.extend(report.map(|report| (index, report)));
                active.push(index);
                steps += taken;
            }
        }
        let took = now.elapsed();
        active.iter().for_each(|&index| tasks[index].pass += took.as_secs_f32() / tasks[index].share);
        let has_waited = active.iter().any(|&index| tasks[index].is_waiting());
        spent += if has_waited { took } else { (TIME_OF_STEP * steps as u32).max(took / 8) };
        for (index, report) in ended {
            let is_earlier = index < author && report.gap().is_none_or(|gap| *gap != Gap::Untried);
            (best, author) = if is_earlier { (report.or(best), index) } else { (best.or(report), author) };
            if best.is_decisive() && grace_ends.is_none() {
                let grace = if best.is_refuted() { LEAST_GRACE.max(started.elapsed() / 4) } else { Duration::ZERO };
                grace_ends = Some(Instant::now() + grace);
                author = index;
                tasks.iter_mut().skip(index.min(1)).for_each(|task| task.stage = Stage::Ended);
            }
        }
        if let Some(outer) = budget.pacer.as_ref().filter(|_| steps > 0 || !are_all_waiting) {
            outer.work(steps);
        }
    }
    best
}

/// Renews the shares, and returns the task whose turn it is.
fn choose<D: Domain>(tasks: &mut [Task<'_, D>], best: &Report<D>, spent: Duration) -> Option<usize> {
    let least_pass = tasks.iter().filter(|task| task.share > 0.0).map(|task| task.pass).reduce(f32::min);
    let mut is_found = false;
    for is_idle in [false, true] {
        for task in tasks.iter_mut() {
            if is_idle && is_found {
                break;
            }
            // Time that a strategy did not want is not owed to it.
            if task.share == 0.0 {
                task.pass = task.pass.max(least_pass.unwrap_or(0.0));
            }
            let has_ended = matches!(task.stage, Stage::Ended);
            task.share = if has_ended { 0.0 } else { (task.share_of)(&Standing { best, is_idle, spent }) };
            is_found |= task.share > 0.0;
        }
    }
    let wanting = tasks.iter().enumerate().filter(|(_, task)| task.share > 0.0);
    wanting.min_by(|(_, a), (_, b)| a.pass.total_cmp(&b.pass)).map(|(index, _)| index)
}
