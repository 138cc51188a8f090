//! A counterexample, one instruction of the user's code at a time, with its lines and variables.

use crate::input::Codebase;
use crate::search::{Outcome, Search};
use everypath_exec::{Assignment, Engine, Run as Ending, Script, Start};
use everypath_jvm::machine::{Jvm, LOCALS, Run, frames};
use everypath_jvm::program::address::Address;
use everypath_jvm::program::class::Method;
use everypath_jvm::program::code::Local;
use everypath_jvm::program::types::Kind;
use everypath_report::{Finding, Moment, Panel, Playback, Position, View, wording};
use everypath_term::Term;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::Arc;

struct Replay<'s> {
    code: &'s Codebase,
    engine: Engine<Jvm>,
    harness: &'static Method,
    inputs: Assignment,
    /// Why the property fails.
    reason: String,
    /// By the id of a class, the name of its file if it is the user's.
    files: RefCell<FxHashMap<u32, Option<Arc<str>>>>,
}

pub fn playback<'s>(search: Option<Search<'s>>, outcome: Outcome) -> Result<Box<dyn Playback + 's>, Box<Finding>> {
    let (Some(Search { code, verifier, harness, jvm, .. }), Some(inputs)) = (search, outcome.inputs) else {
        return Err(Box::new(outcome.finding));
    };
    let engine = verifier.engine(Jvm { estimates: true, ..jvm(true) }, verifier.options.timeout);
    Ok(Box::new(Replay { code, engine, harness, inputs, reason: outcome.finding.reason, files: RefCell::default() }))
}

impl Playback for Replay<'_> {
    fn play(&self, visit: &mut dyn FnMut(&mut dyn Moment) -> bool) -> Option<String> {
        let (mut goes_on, mut files) = (true, self.files.borrow_mut());
        let (ending, _) = self.engine.watch(&Start::empty(), &Script::Body(self.harness), &self.inputs, |at, cx| {
            let class = at.routine.class;
            let name = || self.code.line(class, 1).filter(|_| self.code.is_users(class)).map(|line| line.file.into());
            if let Some(file) =
                files.entry(class.id).or_insert_with(name).as_ref().filter(|_| !at.routine.is_generated())
            {
                goes_on = visit(&mut Instant { code: self.code, file, run: Run::at(&self.engine.machine, at, cx) });
            }
            goes_on
        });
        goes_on.then(|| match ending {
            Ending::Ambiguous | Ending::CutShort(_) => format!("the input {}", wording::run(&ending)),
            _ => self.reason.clone(),
        })
    }
}

struct Instant<'a, 'c> {
    code: &'a Codebase,
    file: &'a Arc<str>,
    run: Run<'a, 'c>,
}

impl Instant<'_, '_> {
    fn locals(&self) -> impl Iterator<Item = &'static Local> + use<> {
        let pc = self.run.pc;
        self.run.code.locals.iter().filter(move |local| local.range.contains(&pc))
    }

    /// A local variable, or else a field of the running object or class.
    fn variable(&mut self, name: &str) -> Option<(Kind, Term)> {
        if let Some(local) = self.locals().find(|local| local.name == name) {
            let (kind, value) = (Kind::of(&local.descriptor), self.run.cx.local(LOCALS, local.slot.into()));
            return (value.width() == kind.width()).then_some((kind, value));
        }
        let class = self.run.method.class;
        let owner = match class.field(name, None)?.is_static() {
            true => Address::special(class, 0).term(),
            false => self.variable("this")?.1,
        };
        self.run.field_named(owner, name)
    }

    /// As in `order.lines[2].price`.
    fn lookup(&mut self, path: &str) -> Option<(Kind, Term)> {
        let mut steps = path.split(['.', '[']).map(str::trim);
        let first = self.variable(steps.next()?)?;
        steps.try_fold(first, |(kind, object), step| match step.strip_suffix(']') {
            _ if kind != Kind::Reference => None,
            Some(index) => self.run.element_at(object, index.trim().parse().ok()?),
            None => self.run.field_named(object, step),
        })
    }
}

impl Moment for Instant<'_, '_> {
    fn position(&mut self) -> Option<Position> {
        let line = usize::from(self.run.code.lines[self.run.pc as usize]);
        (line > 0).then(|| Position { file: self.file.clone(), line })
    }

    fn is_whole_line(&self) -> bool {
        false
    }

    fn value(&mut self, name: &str) -> Result<String, String> {
        let Some((kind, term)) = self.lookup(name) else {
            let names: Vec<&str> = self.locals().map(|local| &local.name[..]).collect();
            return Err(format!(
                "`{name}` is no variable, field or element here. The variables are: {}",
                names.join(", ")
            ));
        };
        Ok(self.run.value(kind, term).to_string())
    }

    fn view(&mut self) -> View {
        let locals =
            self.locals().filter_map(|local| Some((local.name.clone(), self.value(&local.name).ok()?))).collect();
        let callers = frames(self.code.program, &self.run.cx.backtrace()).into_iter();
        let callers = callers.filter(|site| !site.routine.is_generated() && self.code.is_users(site.routine.class));
        let calls = callers.map(|site| {
            let method = format!("{}.{}", site.routine.class.simple_name(), site.routine.name);
            (method, format!("line {}", self.code.line_of(&site)))
        });
        let text = self.code.source_of(self.run.method.class).and_then(|file| crate::files::read_text(file).ok());
        View {
            instruction: self.run.code.instructions[self.run.pc as usize].to_string(),
            source: text.map(Arc::from),
            panels: vec![Panel { title: "locals", rows: locals }, Panel { title: "calls", rows: calls.collect() }],
        }
    }
}
