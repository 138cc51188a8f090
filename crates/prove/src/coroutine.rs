//! Work that pauses in the middle of a call, on a stack of its own.

#![expect(unsafe_code, reason = "a coroutine borrows from its caller, and is paused through a pointer")]

use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, Yielder};
use everypath_exec::STACK_BYTES;
use everypath_solver::Pacer;
use everypath_term::swap_memory_count;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Most queries are answered within this, and would be slowed by a turn of other work.
const SHORT_WAIT: Duration = Duration::from_millis(8);

thread_local! {
    /// Mapping a stack costs more than many a proof.
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pause {
    Working,
    /// For a process.
    Waiting,
}

/// What a coroutine shares with whoever resumes it.
pub struct Turn {
    /// Set only while the coroutine runs.
    yielder: Cell<Option<NonNull<Yielder<(), Pause>>>>,
    ends: Cell<Instant>,
    waiting_since: Cell<Option<Instant>>,
    steps: Cell<u64>,
    /// In the earlier turns.
    used: Cell<Duration>,
    began: Cell<Instant>,
}

impl Turn {
    /// Without the pauses.
    pub fn time_used(&self) -> Duration {
        self.used.get() + self.began.get().elapsed()
    }

    fn pause(&self, pause: Pause) {
        // A second panic would abort, and whatever unwinds is about to end anyway.
        if let Some(yielder) = self.yielder.get().filter(|_| !std::thread::panicking()) {
            self.yielder.set(None);
            self.used.set(self.time_used());
            // SAFETY: the pointer is set only while the coroutine runs, and its yielder lives for as long.
            unsafe { yielder.as_ref() }.suspend(pause);
            self.yielder.set(Some(yielder));
        }
    }
}

impl Pacer for Turn {
    fn work(&self, steps: u64) {
        self.steps.set(self.steps.get() + steps);
        self.waiting_since.set(None);
        if Instant::now() >= self.ends.get() {
            self.pause(Pause::Working);
        }
    }

    fn wait(&self) -> Duration {
        let now = Instant::now();
        let since = self.waiting_since.get().unwrap_or(now);
        self.waiting_since.set(Some(since));
        let until = (since + SHORT_WAIT).max(self.ends.get());
        if now < until {
            return until - now;
        }
        self.pause(Pause::Waiting);
        self.ends.get().saturating_duration_since(Instant::now())
    }
}

/// Dropping it unwinds the work. It must not be leaked, since the work borrows for `'a`.
pub struct Coroutine<'a, T: 'a> {
    inner: Option<corosensei::Coroutine<(), Pause, (), DefaultStack>>,
    turn: Rc<Turn>,
    result: Rc<Cell<Option<T>>>,
    /// What it has allocated, so that one that explodes does not count against the others.
    memory: isize,
    borrows: PhantomData<&'a ()>,
}

impl<'a, T: 'a> Coroutine<'a, T> {
    pub fn new(work: impl FnOnce(Rc<Turn>) -> T + 'a) -> std::io::Result<Coroutine<'a, T>> {
        let stack = STACKS.with_borrow_mut(Vec::pop).map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)?;
        let ((yielder, waiting_since, steps, used), now) = (Default::default(), Cell::new(Instant::now()));
        let turn = Rc::new(Turn { yielder, ends: now.clone(), waiting_since, steps, used, began: now });
        let result = Rc::new(Cell::new(None));
        let (own_turn, own_result) = (turn.clone(), result.clone());
        let body = Box::new(move |yielder: &Yielder<(), Pause>, ()| {
            own_turn.yielder.set(Some(NonNull::from(yielder)));
            own_result.set(Some(work(own_turn)));
        });
        // SAFETY: `Drop` unwinds the body before `'a` ends, and the scheduler, the only user, leaks none.
        let inner = unsafe { corosensei::Coroutine::with_stack_unchecked(stack, body) };
        Ok(Coroutine { inner: Some(inner), turn, result, memory: 0, borrows: PhantomData })
    }

    /// Lets it run or wait for about `time`. Also returns the steps that it took.
    pub fn resume(&mut self, time: Duration) -> (Result<T, Pause>, u64) {
        self.turn.began.set(Instant::now());
        self.turn.ends.set(self.turn.began.get() + time);
        let outcome = match self.enter(|inner| inner.resume(())) {
            CoroutineResult::Yield(pause) => Err(pause),
            CoroutineResult::Return(()) => Ok(self.result.take().expect("the body leaves its result")),
        };
        (outcome, self.turn.steps.take())
    }

    fn enter<R>(&mut self, enter: impl FnOnce(&mut corosensei::Coroutine<(), Pause, (), DefaultStack>) -> R) -> R {
        let outer = swap_memory_count(self.memory);
        let result = enter(self.inner.as_mut().expect("only a drop takes it"));
        self.turn.yielder.set(None);
        self.memory = swap_memory_count(outer);
        result
    }
}

impl<T> Drop for Coroutine<'_, T> {
    fn drop(&mut self) {
        self.enter(corosensei::Coroutine::force_unwind);
        STACKS.with_borrow_mut(|stacks| stacks.extend(self.inner.take().map(corosensei::Coroutine::into_stack)));
    }
}
