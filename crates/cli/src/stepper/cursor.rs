//! A place in a run, with the breakpoints and watches that stop a move.

use everypath_report::{Moment, Playback, Position, View};

/// A move that has not stopped after this many steps gives the user control again.
const MOST_STEPS_AT_ONCE: u64 = 5_000_000;

pub struct Cursor<'p> {
    pub playback: &'p dyn Playback,
    /// How many steps lie behind.
    pub step: u64,
    pub position: Option<Position>,
    pub view: View,
    /// How the run ends, if this is its last moment.
    pub ending: Option<String>,
    pub breakpoints: Vec<Position>,
    /// With their values here.
    pub watches: Vec<(String, String)>,
}

impl<'p> Cursor<'p> {
    pub fn new(playback: &'p dyn Playback) -> Result<Cursor<'p>, String> {
        let (breakpoints, watches) = (Vec::new(), Vec::new());
        let mut cursor =
            Cursor { playback, step: 0, position: None, view: View::default(), ending: None, breakpoints, watches };
        if let Some(ending) = playback.play(&mut |_| false) {
            return Err(format!("the run has no step: {ending}"));
        }
        cursor.go_to(0);
        Ok(cursor)
    }

    /// Visits each moment up to `last`. Returns the number of the last one visited, and the ending if it was reached.
    fn scan(&self, last: u64, mut goes_on: impl FnMut(u64, &mut dyn Moment) -> bool) -> (u64, Option<String>) {
        let mut count = 0;
        let ending = self.playback.play(&mut |moment| {
            count += 1;
            count - 1 <= last && goes_on(count - 1, moment)
        });
        ((count - 1).min(last), ending)
    }

    pub fn go_to(&mut self, step: u64) {
        let (step, ending) = self.scan(step.min(self.step + MOST_STEPS_AT_ONCE), |_, _| true);
        let (mut watches, mut seen) = (self.watches.clone(), None);
        self.scan(step, |number, moment| {
            if number == step {
                watches.iter_mut().for_each(|(name, value)| *value = moment.value(name).unwrap_or_default());
                seen = Some((moment.position(), moment.view()));
            }
            number < step
        });
        (self.position, self.view) = seen.unwrap_or_default();
        (self.step, self.ending, self.watches) = (step, ending, watches);
    }

    pub fn value(&self, name: &str) -> Result<String, String> {
        let mut value = Ok(String::new());
        self.scan(self.step, |number, moment| {
            if number == self.step {
                value = moment.value(name);
            }
            true
        });
        value
    }

    /// Moves to the nearest moment that begins a line with a breakpoint, or any line if `at_each_line`, or that
    /// follows a change of a watched value.
    pub fn travel(&mut self, is_forward: bool, at_each_line: bool) {
        let (mut line, mut values, mut found) = (None::<Position>, Vec::new(), None);
        let last = if is_forward { self.step + MOST_STEPS_AT_ONCE } else { self.step.saturating_sub(1) };
        let (reached, _) = self.scan(last, |number, moment| {
            let position = (at_each_line || !self.breakpoints.is_empty()).then(|| moment.position()).flatten();
            // A loop of one line comes to it again and again.
            let begins_line = position.is_some() && (position != line || moment.is_whole_line());
            let is_wanted =
                at_each_line || position.as_ref().is_some_and(|position| self.breakpoints.contains(position));
            let now: Vec<String> = self.watches.iter().filter_map(|(name, _)| moment.value(name).ok()).collect();
            let has_changed = std::mem::replace(&mut values, now) != values && number > 0;
            line = position.or(line.take());
            if ((begins_line && is_wanted) || has_changed) && (!is_forward || number > self.step) {
                found = Some(number);
            }
            !(is_forward && found.is_some())
        });
        self.go_to(found.unwrap_or(if is_forward { reached } else { 0 }));
    }
}
