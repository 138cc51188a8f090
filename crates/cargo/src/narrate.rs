//! Puts a refutation in words.

use crate::dwarf::{DebugInfo, Frame};
use everypath_exec::{Engine, Refutation, Site, SummaryUse};
use everypath_prove::Report;
use everypath_report::{Counterexample, Finding, Level, Narrator, SourceLine};
use everypath_wasm::machine::{Event, Routine, Wasm};
use everypath_wasm::{Module, Trap};

pub const HOST_ONLY_CALLS: &str = "the host does not write to the memory, tables or globals that are exported";
pub const COMPILED: [&str; 2] = [
    "the code is as compiled for wasm32, where usize, size_t and pointers have 32 bits",
    "the source has no undefined behaviour, which is not checked",
];
const MOST_TRACE_LINES: usize = 40;
const MOST_INDENT: usize = 20;

pub struct Narration<'w> {
    pub wasm: &'w Wasm,
    /// Only where the program has just one module.
    pub debug: Option<&'w DebugInfo>,
}

impl Narration<'_> {
    /// `assumptions` are listed if it has come to a proof.
    pub fn finding(&self, report: &Report<Wasm>, assumptions: &[impl ToString]) -> Finding {
        let mut finding = Finding::of(report, self);
        if finding.level() >= Level::Bounded {
            finding.assumptions.extend(assumptions.iter().map(ToString::to_string));
        }
        finding
    }

    /// Those in the user's own code, innermost first.
    fn frames(&self, site: &Site<Wasm>) -> Vec<Frame> {
        let (Routine::Function(function), Some(debug)) = (site.routine, self.debug) else { return Vec::new() };
        let offset = self.wasm.program.functions[function as usize].offsets.get(site.pc as usize);
        offset.map_or_else(Vec::new, |&offset| debug.frames(offset))
    }

    /// The user's functions that are under way, inlined or not, outermost first. One alone says nothing new.
    pub fn backtrace(&self, sites: &[Site<Wasm>]) -> Vec<String> {
        // The innermost function comes with its latest jumps.
        let callers = sites.iter().skip_while(|site| site.routine == sites[0].routine);
        let frames = Vec::from_iter(sites.first().into_iter().chain(callers).flat_map(|site| self.frames(site)));
        let line = |frame: &Frame| {
            Some(format!("{} at {}", frame.function, self.debug?.sources.line(&frame.file, frame.line)))
        };
        if frames.len() > 1 { frames.iter().rev().filter_map(line).collect() } else { Vec::new() }
    }

    /// One line for each call, with its results if it returned.
    fn trace(&self, events: &[Event]) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        // For each call under way, its line, if it has one.
        let mut open: Vec<Option<usize>> = Vec::new();
        for event in events {
            let indent = "  ".repeat(open.iter().take(MOST_INDENT).flatten().count());
            match event {
                Event::Call { function, arguments } => {
                    let name = self.wasm.name_of(Routine::Function(*function));
                    open.push(name.map(|_| lines.len()));
                    lines.extend(name.map(|name| format!("{indent}{name}({})", arguments.join(", "))));
                }
                Event::Return(results) => match open.pop().flatten() {
                    Some(line) if !results.is_empty() => lines[line] += &format!(" = {}", results.join(", ")),
                    _ => {}
                },
                Event::Remark(remark) => lines.push(format!("{indent}{remark}")),
                Event::Restart(heading) => {
                    open.clear();
                    lines.push(heading.clone());
                }
                Event::Panicking => break,
                Event::Input(..) | Event::Any(..) | Event::Varied(_) | Event::Panic { .. } => {}
            }
        }
        if lines.len() > MOST_TRACE_LINES {
            let left_out = MOST_TRACE_LINES / 4..lines.len() - MOST_TRACE_LINES * 3 / 4;
            lines.splice(left_out.clone(), [format!("... {} more calls", left_out.len())]);
        }
        lines
    }
}

impl Narrator<Wasm> for Narration<'_> {
    fn locate(&self, sites: &[Site<Wasm>]) -> Option<SourceLine> {
        let frame = sites.iter().find_map(|site| self.frames(site).into_iter().next())?;
        Some(self.debug?.sources.line(&frame.file, frame.line))
    }

    fn explain(&self, refutation: &Refutation<Wasm>) -> (String, Option<SourceLine>, Counterexample) {
        let (failure, events) = (refutation.failure(), refutation.events());
        let (message, location) = match events.iter().find(|event| matches!(event, Event::Panic { .. })) {
            Some(Event::Panic { message, location }) => (message.as_deref(), location.as_ref()),
            _ => (None, None),
        };
        let stated = location.zip(self.debug).and_then(|((file, line), debug)| debug.sources.own_line(file, *line));
        let line = stated.or_else(|| self.locate(&failure.sites));
        let what = match failure.sites.iter().find_map(|site| self.wasm.name_of(site.routine)) {
            _ if failure.trap == Some(Trap::Panic) || message.is_some() => panicked(message.unwrap_or_default()),
            Some(function) => format!("{} in {function}", failure.what),
            None => failure.what.clone(),
        };
        let mut symbols = 0..;
        let inputs = events.iter().filter_map(|event| {
            let Event::Input(name, value) = event else { return None };
            let name = name.clone().or_else(|| symbols.next().map(|number| format!("symbol_{number}")))?;
            Some((name, value.clone()))
        });
        (what, line, Counterexample { inputs: inputs.collect(), trace: self.trace(events) })
    }
}

/// On one line.
pub fn panicked(message: &str) -> String {
    let mut text = String::new();
    for line in message.split(['\n', '\t']).map(str::trim).filter(|line| !line.is_empty()) {
        let is_operand = line.starts_with("left: ") || line.starts_with("right: ");
        text.extend([
            if text.is_empty() {
                ""
            } else if is_operand {
                ", "
            } else {
                " "
            },
            line,
        ]);
    }
    if text.is_empty() { "panicked".into() } else { format!("panicked with \"{text}\"") }
}

/// What a proof about a module leaves open about its source, if that is Rust or C.
pub fn of_compiled_code(module: &Module) -> &'static [&'static str] {
    let sections = if module.is_text() { Default::default() } else { module.custom_sections() };
    let producers = sections.get("producers").map(|bytes| String::from_utf8_lossy(bytes)).unwrap_or_default();
    // A stripped module may still have the last, which only LLVM's linker writes.
    let is_from_llvm =
        producers.contains("rustc") || producers.contains("clang") || sections.contains_key("target_features");
    if is_from_llvm { &COMPILED } else { &[] }
}

pub fn summaries(engine: &Engine<Wasm>) -> Vec<SummaryUse> {
    engine.summary_uses(|subject| engine.machine.name_of(subject.routine).map(String::from))
}
