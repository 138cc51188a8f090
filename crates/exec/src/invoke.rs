//! Calls and subroutines: run the body, or use a summary where that is known to pay.

use crate::cx::Reach;
use crate::explore::{Activation, Explorer, Halt, States};
use crate::state::{Frame, State};
use crate::summary::Imported;
use crate::summary_cache::{Advice, SummaryCache, SummaryKey, WORTH_A_LOOK};
use crate::summary_store::SummaryStore;
use crate::{BANKS, Bound, Callee, Ending, Engine, Gap, Machine, Pc};
use everypath_term::Preimages;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;

/// Each level takes some of the host's stack; see `STACK_BYTES`.
const MOST_NESTING: usize = 20_000;

/// What one job knows about one body.
struct Experience<M: Machine> {
    /// The most work that running its body took.
    work: Option<u64>,
    summaries: Vec<Rc<Imported<M>>>,
}

pub struct Calls<'e, M: Machine> {
    pub(crate) cache: &'e SummaryCache<M>,
    pub(crate) store: Option<&'e SummaryStore<M>>,
    pub(crate) summarises_all: bool,
    experience: FxHashMap<SummaryKey<M>, Experience<M>>,
    /// The calls under way that were made after a split, for noticing recursion that nothing concrete ends.
    pub(crate) conditional: Vec<SummaryKey<M>>,
    pub uses_summaries: bool,
    /// Whether any summary was made or tried.
    has_met_summaries: bool,
}

impl<'e, M: Machine> Calls<'e, M> {
    pub(crate) fn new(engine: &'e Engine<M>) -> Calls<'e, M> {
        Calls {
            cache: &engine.summaries,
            store: engine.store.as_ref(),
            summarises_all: engine.options.summarise_all,
            experience: FxHashMap::default(),
            conditional: Vec::new(),
            uses_summaries: false,
            has_met_summaries: false,
        }
    }
}

impl<M: Machine> Explorer<'_, M> {
    pub fn enter(&mut self, run: &mut Activation<'_, M>, mut state: Box<State<M>>, entry: Pc) -> Result<(), Halt<M>> {
        let key: SummaryKey<M> = SummaryKey { routine: run.routine.clone(), entry, variant: None, open_banks: u8::MAX };
        let progress = std::mem::take(&mut state.control);
        let (mut left, exited): (States<M>, States<M>) = self
            .invoke(run, (self.context.routines.len() - 1, progress.pc), &key, true, state)?
            .into_iter()
            .partition(|state| matches!(state.ending, Some(Ending::Leave)));
        run.ended.extend(exited);
        left = self.merge_all(left);
        left.iter_mut().for_each(|state| state.control = progress.clone());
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
        let key: SummaryKey<M> =
            SummaryKey { routine: callee.routine, entry: callee.pc, variant: callee.variant, open_banks };
        let frame = std::mem::replace(&mut state.frame, Frame::with_banks(callee.banks));
        let (progress, world, reach) = (std::mem::take(&mut state.control), state.world.clone(), self.context.reach);

        let caller = self.context.routines.len() - 1;
        self.context.routines.push(key.routine.clone());
        let ended = self.invoke(run, (caller, progress.pc), &key, callee.variant.is_some(), state);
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
        let frames = std::iter::repeat_n((frame, progress), ended.len());
        for (mut state, frame) in ended.into_iter().zip(frames) {
            (state.frame, state.control) = frame;
            run.ready.push(state);
        }
        Ok(())
    }

    fn invoke(
        &mut self,
        run: &Activation<'_, M>,
        site: (usize, Pc),
        key: &SummaryKey<M>,
        may_summarise: bool,
        state: Box<State<M>>,
    ) -> Result<States<M>, Halt<M>> {
        let (waiting, conditional) = (self.waiting, self.calls.conditional.len());
        self.waiting += run.waiting();
        self.context.sites.push(site);
        let surveying = self.surveying;
        self.note_call(key, may_summarise.then_some(&state));
        let by_hypothesis = self.by_induction(key, &state);
        let may_descend = if by_hypothesis.is_some() { Ok(false) } else { self.may_descend(run, key, &state) };
        let ended = match may_descend {
            Ok(true) if may_summarise => self.run_or_replace(key, state),
            Ok(true) => self.run(&key.routine, key.entry, state),
            refusal => by_hypothesis.unwrap_or_else(|| refusal.map(|_| Vec::new())),
        };
        self.context.sites.pop();
        self.calls.conditional.truncate(conditional);
        (self.waiting, self.surveying) = (waiting, surveying);
        ended
    }

    fn may_descend(&mut self, run: &Activation<'_, M>, key: &SummaryKey<M>, state: &State<M>) -> Result<bool, Halt<M>> {
        if self.context.sites.len() > MOST_NESTING {
            self.record_gap(state, Gap::TooDeep(MOST_NESTING));
            return Ok(false);
        } else if state.path.is(&run.path) {
            return Ok(true);
        }
        let count = self.calls.conditional.iter().filter(|&other| other == key).count();
        self.calls.conditional.push(key.clone());
        if count > self.bound() && !self.ledger.cut_recursions.contains(key) {
            self.ledger.cut_recursions.push(key.clone());
        }
        if count == 0 { Ok(true) } else { self.may_repeat(state, &run.path, count, Bound::Recursion) }
    }

    /// Which hashes are computed and compared depends on the summaries at hand, and so on what other jobs did. To be the
    /// same in every run, a proof that assumes a constant to be no hash does without them.
    fn may_use_summaries(&self) -> bool {
        self.calls.uses_summaries && !self.context.is_metered && self.terms.assumed_apart().next().is_none()
    }

    /// If what was assumed of hashes does not stand: what to know in a fresh arena, for a run without summaries.
    pub fn hashes_for_another_run(&self) -> Option<Preimages> {
        if self.calls.has_met_summaries && self.terms.assumed_apart().next().is_some() {
            return Some(Preimages::default());
        }
        self.terms.hash_assumption_violated().then(|| self.terms.preimages())
    }

    /// Has a summary ready for callers like `state`. Returns whether there is one.
    pub fn prepare_summary(&mut self, key: &SummaryKey<M>, state: &State<M>) -> bool {
        let (summaries, advice) = self.summaries_of(key);
        summaries.iter().any(|summary| self.fits(summary, state))
            || (self.engine.machine.may_have_contract(key) && matches!(self.make_contract(key, state), Ok(true)))
            || matches!(self.make_summary(key, state, advice), Ok(true))
    }

    /// Returns whether the cache has gained one.
    fn make_summary(&mut self, key: &SummaryKey<M>, state: &State<M>, advice: Advice) -> Result<bool, Halt<M>> {
        let Advice::Summarise { most_work } = advice else { return Ok(false) };
        let Some(claim) = self.calls.cache.claim(key) else { return Ok(false) };
        self.calls.has_met_summaries = true;
        let made = self.summarise(key, state, most_work, 0).map(|made| made.map(Arc::new));
        let is_kept = claim.deliver(made.as_ref().ok().cloned().flatten(), self.calls.summarises_all);
        if let (Some(summary), Some(store), true) = (made?, self.calls.store, is_kept) {
            (store.save)(self.engine, key, &summary);
        }
        Ok(is_kept)
    }

    fn run_or_replace(&mut self, key: &SummaryKey<M>, state: Box<State<M>>) -> Result<States<M>, Halt<M>> {
        if self.may_use_contract(key, &state)
            && let Some(ended) = self.use_contract(key, &state)?
        {
            return Ok(ended);
        }
        if self.may_use_summaries() {
            self.run_or_summarise(key, state)
        } else {
            self.run(&key.routine, key.entry, state)
        }
    }

    fn run_or_summarise(&mut self, key: &SummaryKey<M>, state: Box<State<M>>) -> Result<States<M>, Halt<M>> {
        let is_cheap =
            self.calls.experience.get(key).and_then(|known| known.work).is_some_and(|work| work < WORTH_A_LOOK);
        if self.calls.summarises_all || !is_cheap {
            let (summaries, advice) = self.summaries_of(key);
            for summary in &summaries {
                if let Some(ended) = self.apply(key, summary, &state)? {
                    self.calls.cache.count_use(key);
                    return Ok(ended);
                }
            }
            if self.make_summary(key, &state, advice)?
                && let Some(summary) = self.summaries_of(key).0.last()
                && let Some(ended) = self.apply(key, summary, &state)?
            {
                self.calls.cache.count_use(key);
                return Ok(ended);
            }
        }
        let (work, splits) = (self.work, self.effort.splits);
        let ended = self.run(&key.routine, key.entry, state)?;
        let work = self.work - work;
        let known = &mut self.experience_of(key).work;
        *known = Some(work).max(*known);
        if work >= WORTH_A_LOOK {
            self.calls.cache.count_run(key, work, self.effort.splits > splits);
        }
        Ok(ended)
    }

    fn experience_of(&mut self, key: &SummaryKey<M>) -> &mut Experience<M> {
        self.calls.experience.entry(key.clone()).or_insert_with(|| Experience { work: None, summaries: Vec::new() })
    }

    pub(crate) fn contracts_of(&mut self, key: &SummaryKey<M>) -> Vec<Rc<Imported<M>>> {
        let mut all = self.import(key, true).0;
        all.retain(|imported| imported.summary.is_contract);
        all
    }

    fn summaries_of(&mut self, key: &SummaryKey<M>) -> (Vec<Rc<Imported<M>>>, Advice) {
        // Most subroutines are too small to have a summary, so the disk is not asked until one proves large.
        let may_be_kept = self.calls.summarises_all || key.variant.is_some() || self.experience_of(key).work.is_some();
        let (all, advice) = self.import(key, may_be_kept);
        self.calls.has_met_summaries |= all.iter().any(|imported| !imported.summary.is_contract);
        (all, advice)
    }

    /// Brings in what other jobs have added since the last look.
    fn import(&mut self, key: &SummaryKey<M>, may_be_kept: bool) -> (Vec<Rc<Imported<M>>>, Advice) {
        let seen = self.experience_of(key).summaries.len();
        if let Some(store) = self.calls.store.filter(|_| may_be_kept) {
            self.calls.cache.load_once(key, || (store.load)(self.engine, key));
        }
        let (new, advice) = self.calls.cache.consult(key, seen, self.calls.summarises_all);
        let new: Vec<Rc<Imported<M>>> =
            new.into_iter().map(|summary| Rc::new(Imported::new(&mut self.terms, summary))).collect();
        let summaries = &mut self.experience_of(key).summaries;
        summaries.extend(new);
        (summaries.clone(), advice)
    }
}
