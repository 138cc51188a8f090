//! What a stepper needs from a machine. It goes back by running again, since a concrete run is always the same.

use std::path::Path;
use std::sync::Arc;

/// A concrete run that can be watched any number of times.
pub trait Playback {
    /// Calls `visit` before each step, until that returns false. If the run ended first, says how.
    fn play(&self, visit: &mut dyn FnMut(&mut dyn Moment) -> bool) -> Option<String>;

    /// The line that the user means by `place`. The error says which places there are.
    /// A line without a file is one of the first file that the run comes to.
    fn resolve(&self, place: &str) -> Result<Position, String> {
        let (file, line) = place.rsplit_once(':').unwrap_or(("", place));
        let (line, mut found) = (line.parse::<usize>().map_err(|_| "give LINE or FILE:LINE")?, None::<Position>);
        self.play(&mut |moment| {
            let Some(here) = moment.position().filter(|here| Path::new(&*here.file).ends_with(file)) else {
                return true;
            };
            let first = found.get_or_insert_with(|| Position { line: usize::MAX, ..here.clone() });
            if here.file == first.file && (line..first.line).contains(&here.line) {
                first.line = here.line;
            }
            first.line != line
        });
        found
            .filter(|found| found.line != usize::MAX)
            .ok_or_else(|| format!("this run comes to no line at or after {place}"))
    }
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
