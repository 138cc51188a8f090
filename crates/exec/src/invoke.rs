//! Calls and subroutines: run the body, or use a summary where that is known to pay.

use crate::cx::Reach;
use crate::explore::{Activation, Explorer, Halt, States};
use crate::library::{Advice, Subject, WORTH_A_LOOK};
use crate::state::{Frame, State};
use crate::summary::Imported;
use crate::{BANKS, Callee, Ending, GapKind, Machine, Pc};
use everypath_term::Preimages;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Each level takes some of the host's stack; see `STACK_BYTES`.
const MOST_NESTING: usize = 20_000;

/// What one job knows about a subject.
struct Experience<M: Machine> {
    /// The most work that running its body took.
    work: Option<u64>,
    summaries: Vec<Rc<Imported<M>>>,
}

pub struct Calls<M: Machine> {
    experience: FxHashMap<Subject<M>, Experience<M>>,
    /// The calls under way that were made after a split, for noticing recursion that nothing concrete ends.
    conditional: Vec<Subject<M>>,
    pub uses_summaries: bool,
    /// Whether any summary was made or tried.
    has_met_summaries: bool,
}

impl<M: Machine> Default for Calls<M> {
    fn default() -> Self {
        Calls {
            experience: FxHashMap::default(),
            conditional: Vec::new(),
            uses_summaries: false,
            has_met_summaries: false,
        }
    }
}

impl<M: Machine> Explorer<'_, M> {
    pub fn enter(&mut self, run: &mut Activation<'_, M>, mut state: Box<State<M>>, entry: Pc) -> Result<(), Halt<M>> {
        let subject: Subject<M> = Subject { routine: run.routine.clone(), entry, variant: None, open_banks: u8::MAX };
        let progress = std::mem::take(&mut state.progress);
        let (mut left, exited): (States<M>, States<M>) = self
            .invoke(run, (self.context.routines.len() - 1, progress.pc), &subject, true, state)?
            .into_iter()
            .partition(|state| matches!(state.ending, Some(Ending::Leave)));
        run.ended.extend(exited);
        left = self.merge_all(left);
        left.iter_mut().for_each(|state| state.progress = progress.clone());
        run.ready.extend(left);
        Ok(())
    }

    pub fn call(
        &mut self,
        run: &mut Activation<'_, M>,
        mut state: Box<State<M>>,
        callee: Callee<M>,
    ) -> Result<(), Halt<M>> {
        let is_contested = self.waiting + run.waiting() > 0;
        if callee.variant.is_some() && is_contested && !self.seems_feasible(&state.path) {
            return Ok(());
        }
        let open_banks = (0..BANKS).filter(|&bank| !callee.banks[bank].is_empty()).map(|bank| 1 << bank).sum();
        let subject: Subject<M> =
            Subject { routine: callee.routine, entry: callee.pc, variant: callee.variant, open_banks };
        let frame = std::mem::replace(&mut state.frame, Frame::with_banks(callee.banks));
        let (progress, world, reach) = (std::mem::take(&mut state.progress), state.world.clone(), self.context.reach);

        let caller = self.context.routines.len() - 1;
        self.context.routines.push(subject.routine.clone());
        let ended = self.invoke(run, (caller, progress.pc), &subject, callee.variant.is_some(), state);
        self.context.routines.pop();
        self.context.reach = Reach { frames: self.context.reach.frames, ..reach };

        let mut ended = ended?;
        for state in &mut ended {
            match state.ending {
                Some(Ending::Exit(exit, _)) if M::rolls_back(exit) => state.world = world.clone(),
                Some(Ending::Exit(..)) => {}
                _ => unreachable!("a machine left a subroutine that it never entered"),
            }
        }
        if callee.merge_exits {
            ended = self.merge_all(ended);
        }
        // The ones that roll back come last, so they are taken first: they tend to end soon.
        ended.sort_by_key(|state| state.unwinding);
        for mut state in ended {
            (state.frame, state.progress) = (frame.clone(), progress.clone());
            run.ready.push(state);
        }
        Ok(())
    }

    fn invoke(
        &mut self,
        run: &Activation<'_, M>,
        site: (usize, Pc),
        subject: &Subject<M>,
        may_summarise: bool,
        state: Box<State<M>>,
    ) -> Result<States<M>, Halt<M>> {
        let (waiting, conditional) = (self.waiting, self.calls.conditional.len());
        self.waiting += run.waiting();
        self.context.sites.push(site);
        let surveying = self.surveying;
        self.note_call(subject, may_summarise.then_some(&state));
        let ended = match self.may_descend(run, subject, &state) {
            Ok(true) if may_summarise && self.may_use_summaries() => self.run_or_summarise(subject, state),
            Ok(true) => self.run(&subject.routine, subject.entry, state),
            refusal => refusal.map(|_| Vec::new()),
        };
        self.context.sites.pop();
        self.calls.conditional.truncate(conditional);
        (self.waiting, self.surveying) = (waiting, surveying);
        ended
    }

    fn may_descend(
        &mut self,
        run: &Activation<'_, M>,
        subject: &Subject<M>,
        state: &State<M>,
    ) -> Result<bool, Halt<M>> {
        if self.context.sites.len() > MOST_NESTING {
            self.record_gap(state, GapKind::Undecided, format!("calls nest more than {MOST_NESTING} deep"));
            return Ok(false);
        } else if state.path.is(&run.path) {
            return Ok(true);
        }
        let count = self.calls.conditional.iter().filter(|&other| other == subject).count();
        self.calls.conditional.push(subject.clone());
        if count == 0 { Ok(true) } else { self.may_repeat(state, &run.path, count, "levels of recursion") }
    }

    /// Which hashes are computed and compared depends on the summaries at hand, and so on what other jobs did. To be the
    /// same in every run, a proof that assumes a constant to be no hash does without them.
    fn may_use_summaries(&self) -> bool {
        self.calls.uses_summaries && self.terms.assumed_apart().next().is_none()
    }

    /// If what was assumed of hashes does not stand: what to know in a fresh arena, for a run without summaries.
    pub fn hashes_for_another_run(&self) -> Option<Preimages> {
        if self.calls.has_met_summaries && self.terms.assumed_apart().next().is_some() {
            return Some(Preimages::default());
        }
        self.terms.hash_assumption_violated().then(|| self.terms.preimages())
    }

    /// Has a summary ready for callers like `state`. Returns whether there is one.
    pub fn prepare_summary(&mut self, subject: &Subject<M>, state: &State<M>) -> bool {
        let (summaries, advice) = self.summaries_of(subject);
        summaries.iter().any(|summary| self.fits(summary, state))
            || matches!(self.make_summary(subject, state, advice), Ok(true))
    }

    /// Returns whether the library has gained one.
    fn make_summary(&mut self, subject: &Subject<M>, state: &State<M>, advice: Advice) -> Result<bool, Halt<M>> {
        let Advice::Summarise { most_work } = advice else { return Ok(false) };
        if !self.library.claim(subject) {
            return Ok(false);
        }
        self.calls.has_met_summaries = true;
        let made = self.summarise(subject, state, most_work);
        let is_kept = self.library.deliver(subject, made.as_ref().ok().cloned().flatten(), self.summarises_all);
        if let (Some(summary), Some(archive), true) = (made?, self.archive, is_kept) {
            (archive.save)(self.engine, subject, &summary);
        }
        Ok(is_kept)
    }

    fn run_or_summarise(&mut self, subject: &Subject<M>, state: Box<State<M>>) -> Result<States<M>, Halt<M>> {
        let is_cheap =
            self.calls.experience.get(subject).and_then(|known| known.work).is_some_and(|work| work < WORTH_A_LOOK);
        if self.summarises_all || !is_cheap {
            let (summaries, advice) = self.summaries_of(subject);
            for summary in &summaries {
                if let Some(ended) = self.apply(subject, summary, &state)? {
                    self.library.count_use(subject);
                    return Ok(ended);
                }
            }
            if self.make_summary(subject, &state, advice)?
                && let Some(summary) = self.summaries_of(subject).0.last()
                && let Some(ended) = self.apply(subject, summary, &state)?
            {
                self.library.count_use(subject);
                return Ok(ended);
            }
        }
        let (work, splits) = (self.work, self.effort.splits);
        let ended = self.run(&subject.routine, subject.entry, state)?;
        let work = self.work - work;
        let known = &mut self.experience_of(subject).work;
        *known = Some(work).max(*known);
        if work >= WORTH_A_LOOK {
            self.library.count_run(subject, work, self.effort.splits > splits);
        }
        Ok(ended)
    }

    fn experience_of(&mut self, subject: &Subject<M>) -> &mut Experience<M> {
        self.calls.experience.entry(subject.clone()).or_insert_with(|| Experience { work: None, summaries: Vec::new() })
    }

    /// Brings in what other jobs have added since the last look.
    fn summaries_of(&mut self, subject: &Subject<M>) -> (Vec<Rc<Imported<M>>>, Advice) {
        let seen = self.experience_of(subject).summaries.len();
        // Most subroutines are too small to have a summary, so the disk is not asked until one proves large.
        let may_be_kept =
            self.summarises_all || subject.variant.is_some() || self.experience_of(subject).work.is_some();
        if let Some(archive) = self.archive.filter(|_| may_be_kept) {
            self.library.load_once(subject, || (archive.load)(self.engine, subject));
        }
        let (new, advice) = self.library.consult(subject, seen, self.summarises_all);
        let new: Vec<Rc<Imported<M>>> =
            new.into_iter().map(|summary| Rc::new(Imported::new(&mut self.terms, summary))).collect();
        self.calls.has_met_summaries |= !new.is_empty();
        let summaries = &mut self.experience_of(subject).summaries;
        summaries.extend(new);
        (summaries.clone(), advice)
    }
}
