//! What a stepper needs from a machine. It goes back by running again, since a concrete run is always the same.

use std::sync::Arc;

/// A concrete run that can be watched any number of times.
pub trait Playback {
    /// Calls `visit` before each step, until that returns false. If the run ended first, says how.
    fn play(&self, visit: &mut dyn FnMut(&mut dyn Moment) -> bool) -> Option<String>;

    /// The line that the user means by `place`. The error says which places there are.
    fn resolve(&self, place: &str) -> Result<Position, String>;
}

/// A line of a file, counted from one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: Arc<str>,
    pub line: usize,
}

/// The state before one step.
pub trait Moment {
    /// `None` in code that has no source.
    fn position(&mut self) -> Option<Position>;

    /// Whether the step is all of its line, and not one of several.
    fn is_whole_line(&self) -> bool;

    /// The value of a register or cell. The error says which there are.
    fn value(&mut self, name: &str) -> Result<String, String>;

    fn view(&mut self) -> View;
}

#[derive(Clone, Debug, Default)]
pub struct View {
    /// The instruction that comes next.
    pub instruction: String,
    /// The text of the position's file.
    pub source: Option<Arc<str>>,
    pub panels: Vec<Panel>,
}

#[derive(Clone, Debug)]
pub struct Panel {
    pub title: &'static str,
    /// Names and values.
    pub rows: Vec<(String, String)>,
}
