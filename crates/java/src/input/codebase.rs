//! Loaded code, and the source files that it came from.

use super::ClassPath;
use super::class_path::Code;
use super::jdk::Jdk;
use crate::Error;
use crate::files::read_text;
use everypath_exec::{Site, Store};
use everypath_jvm::machine::{Jvm, is_in_framework};
use everypath_jvm::program::Program;
use everypath_jvm::program::class::{Class, Origin};
use everypath_report::SourceLine;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub struct Codebase {
    pub program: &'static Program,
    pub class_path: &'static ClassPath,
    pub sources: Vec<PathBuf>,
    /// All that was read to open it.
    pub files: Vec<PathBuf>,
    /// Reports name a file by its place under the first of these that has it, and otherwise by its package.
    pub bases: Vec<PathBuf>,
    /// Its folder within a project.
    pub module: String,
    /// Holds what was compiled.
    _scratch: TempDir,
}

pub fn scratch() -> Result<TempDir, Error> {
    TempDir::with_prefix("everypath-").map_err(|cause| Error(cause.to_string()))
}

impl Codebase {
    pub fn open(code: Code, cache: Option<&dyn Store>) -> Result<Codebase, Error> {
        let scratch = scratch()?;
        let class_path: &ClassPath = Box::leak(Box::new(ClassPath::open(Jdk::find()?, &code, cache, scratch.path())?));
        Ok(Codebase {
            program: everypath_jvm::load(class_path)?,
            class_path,
            files: [&code.sources[..], &code.binaries, &code.libraries].concat(),
            sources: code.sources,
            bases: Vec::new(),
            module: String::new(),
            _scratch: scratch,
        })
    }

    pub fn line_of(&self, site: &Site<Jvm>) -> u16 {
        self.program.code(site.routine).map_or(0, |code| code.lines[site.pc as usize])
    }

    /// Folders need not mirror packages, so the file that agrees the furthest is taken. A jar's class gets only one that
    /// agrees in full.
    pub fn source_of(&self, class: &Class) -> Option<&PathBuf> {
        let wanted = Path::new(class.source().filter(|_| class.origin == Origin::Program)?);
        let least = if self.class_path.is_in_jar(&class.name) { wanted.iter().count() } else { 1 };
        let agreement = |file: &PathBuf| file.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b).count();
        self.sources
            .iter()
            .filter(|file| agreement(file) >= least)
            .min_by_key(|file| (!agreement(file), file.iter().count()))
    }

    /// Whether it is not a library's, as far as can be told.
    pub fn is_users(&self, class: &Class) -> bool {
        let is_own =
            self.sources.is_empty() || !self.class_path.is_in_jar(&class.name) || self.source_of(class).is_some();
        class.origin == Origin::Program && !is_in_framework(&class.name) && is_own
    }

    pub fn line(&self, class: &Class, number: usize) -> Option<SourceLine> {
        let source = self.source_of(class);
        let text = source.and_then(|file| read_text(file).ok()).unwrap_or_default();
        let under_base = source.and_then(|file| self.bases.iter().find_map(|base| file.strip_prefix(base).ok()));
        let file = under_base.filter(|path| path.file_name().is_some()).map(|path| path.display().to_string());
        let text = text.lines().nth(number.checked_sub(1)?).unwrap_or_default().trim().into();
        Some(SourceLine { file: file.or(class.source().map(String::from))?, number, text })
    }

    /// Those that extend or implement `class` directly, and lie in no jar but its own.
    pub fn subclasses(&self, class: &Class) -> Vec<&'static Class> {
        let near = self.class_path.classes_near(&class.name).filter_map(|name| self.program.class(name).ok());
        near.filter(|it| it.parent.iter().chain(&it.interfaces).any(|above| above.id == class.id)).collect()
    }
}
