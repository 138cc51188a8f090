//! A module's DWARF: lines here, then types and variables. What is damaged is as if it were missing.
#![expect(non_upper_case_globals, reason = "the constants are spelled as in the standard")]

mod types;
mod variables;

pub use variables::Locals;

use crate::sources::{Sources, is_library};
use addr2line::Context;
use everypath_wasm::Module;
use gimli::{Dwarf, EndianArcSlice, LittleEndian, SectionId};
use std::path::Path;
use std::sync::Mutex;

type Reader = EndianArcSlice<LittleEndian>;

/// How the names begin under which our `kani` crate exports harnesses.
const WRAPPER: &str = "everypath ";

pub struct DebugInfo {
    context: Option<Mutex<Context<Reader>>>,
    pub sources: Sources,
    /// The text format has only lines.
    pub has_variables: bool,
}

/// A function that is under way, and how far it has come.
pub struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
    /// How many functions it was inlined into.
    pub depth: usize,
}

impl DebugInfo {
    pub fn new(module: &Module, sources: Sources) -> DebugInfo {
        let sections = module.custom_sections();
        let section = |id: SectionId| {
            Ok::<_, gimli::Error>(Reader::new(sections.get(id.name()).cloned().unwrap_or_default(), LittleEndian))
        };
        let context = sections.get(".debug_info").and_then(|_| Dwarf::load(section).and_then(Context::from_dwarf).ok());
        DebugInfo { context: context.map(Mutex::new), sources, has_variables: !module.is_text() }
    }

    /// For a module that the user has built.
    pub fn beside(module: &Module) -> DebugInfo {
        let folder = Path::new(&module.file).parent().unwrap_or(Path::new("."));
        DebugInfo::new(module, Sources::within([".".into(), folder.into()]))
    }

    pub fn exists(&self) -> bool {
        self.context.is_some()
    }

    fn with_context<T>(&self, read: impl FnOnce(&Context<Reader>) -> Option<T>) -> Option<T> {
        read(&*self.context.as_ref()?.lock().ok()?)
    }

    /// Those in the user's own code at an offset of the code section, innermost first.
    pub fn frames(&self, offset: u32) -> Vec<Frame> {
        let own = |(depth, frame): (usize, &addr2line::Frame<'_, Reader>)| {
            let function = frame.function.as_ref().and_then(|name| name.demangle().ok()).unwrap_or_default();
            let location = frame.location.as_ref().filter(|_| !function.starts_with(WRAPPER))?;
            let (file, line) = (location.file.filter(|file| !is_library(file))?, location.line.filter(|&it| it > 0)?);
            Some(Frame { function: function.into_owned(), file: file.into(), line, depth })
        };
        let frames = self.with_context(|context| {
            let mut frames = context.find_frames(offset.into()).skip_all_loads().ok()?;
            let all = Vec::from_iter(std::iter::from_fn(|| frames.next().ok()?));
            Some(all.iter().rev().enumerate().rev().filter_map(own).collect())
        });
        frames.unwrap_or_default()
    }

    /// Whether the code at `offset` was compiled from the user's files or a dependency's, and not with the toolchain.
    pub fn is_from_project(&self, offset: u32) -> bool {
        let folder = self.with_context(|context| {
            let unit = context.find_dwarf_and_unit(offset.into()).skip_all_loads()?;
            Some(gimli::Reader::to_string_lossy(unit.comp_dir.as_ref()?).ok()?.into_owned())
        });
        folder.is_some_and(|folder| !folder.starts_with("/rustc/") && !folder.starts_with("/rust/deps"))
    }
}
