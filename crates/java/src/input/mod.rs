//! From the paths that a user gives to a program, its entry point and its properties.

mod class_path;
mod codebase;
mod entry;
mod javac;
mod jdk;
mod library;
mod project;
mod task;

pub use class_path::ClassPath;
pub use codebase::Codebase;
pub use entry::parameters_of;
pub use jdk::{FOR_JAZZER, Jdk, QUICK_START, RUNTIME, STAND_INS, describe_jdk};
pub use task::{formula, parse_yaml, specified_by};

use crate::Error;
use crate::files::files_under;
use class_path::Code;
use entry::{find_entry, find_main};
use everypath_exec::{Store, has_extension};
use everypath_jvm::machine::Property;
use everypath_jvm::program::class::{Class, Method};
use project::Tool;
use regex::Regex;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// `Class.method`, perhaps with its parameters.
    pub entry: Option<String>,
    /// Property files, or names of properties.
    pub properties: Vec<PathBuf>,
    /// Only the properties whose names match will be checked.
    pub filter: Option<Regex>,
    /// As for a task, SV-COMP's convention then makes `Main.main` the entry point.
    pub has_witness: bool,
    /// Whether to verify tests in place of `main`, as is the default in a project.
    pub tests: bool,
    /// Whether the parameters of every `@ParameterizedTest` are symbolic.
    pub all_values: bool,
    /// Whether a project's classes are taken as they are.
    pub no_build: bool,
}

/// One program, ready to run.
pub struct Subject {
    pub code: Codebase,
    /// The class that the user named, which may have inherited the entry point.
    pub class: &'static Class,
    pub entry: &'static Method,
    /// SV-COMP's `init(Main.main())` starts the program with an empty command line.
    pub has_no_arguments: bool,
    /// Whether other code of the program may have run before the entry point.
    pub is_in_the_middle: bool,
    pub properties: Vec<Property>,
    /// Whether a throwable that wraps a runtime exception counts as one, as it does unless SV-COMP's rules apply.
    pub follows_causes: bool,
    /// The task file, if there is one.
    pub task: Option<PathBuf>,
}

pub fn is_java(path: &Path) -> bool {
    match path.is_dir() {
        true if Tool::of(path).is_some() => true,
        true => files_under(path).flatten().any(|file| has_extension(&file, &["java", "class"])),
        false => has_extension(path, &["java", "class", "jar", "yml", "yaml"]),
    }
}

impl Request {
    pub fn wants_tests(&self) -> bool {
        let has_project = self.paths.iter().any(|path| Tool::of(path).is_some());
        self.tests || self.all_values || (has_project && self.entry.is_none() && self.properties.is_empty())
    }

    /// Each module of a project is a codebase of its own, and all other paths make up one.
    pub(crate) fn open_tests(&self, cache: Option<&dyn Store>) -> Result<Vec<Codebase>, Error> {
        let (mut codebases, mut others) = (Vec::new(), Vec::new());
        for path in &self.paths {
            match Tool::of(path) {
                Some(tool) => codebases.extend(self.open_project(path, tool, true, cache)?),
                None => others.push(path.clone()),
            }
        }
        if !others.is_empty() {
            let mut code = code_in(&others)?;
            (code.libraries, code.binaries) = code.binaries.into_iter().partition(|file| has_extension(file, &["jar"]));
            code.resources = others.iter().filter(|path| path.is_dir()).cloned().collect();
            codebases.push(Codebase::open(code, cache).map(|mut codebase| {
                codebase.bases = others;
                codebase
            })?);
        }
        Ok(codebases)
    }

    fn open_project(
        &self,
        root: &Path,
        tool: Tool,
        needs_tests: bool,
        cache: Option<&dyn Store>,
    ) -> Result<Vec<Codebase>, Error> {
        if !self.no_build {
            let (jdk, scratch) = (Jdk::find()?, codebase::scratch()?);
            let support = javac::Compiler { jdk: &jdk, cache, scratch: scratch.path() }.support()?;
            tool.build(root, &jdk, &support, scratch.path())?;
        }
        let (modules, root) = (tool.modules(root)?, root.canonicalize().map_err(|cause| Error::at(root, cause))?);
        let files = |folders: &[PathBuf], kinds: &[&str]| -> Vec<PathBuf> {
            folders
                .iter()
                .flat_map(|folder| files_under(folder).flatten())
                .filter(|file| has_extension(file, kinds))
                .collect()
        };
        let sources: Vec<PathBuf> = modules.iter().flat_map(|module| files(&module.sources, &["java", "kt"])).collect();
        let mut codebases = Vec::new();
        for module in &modules {
            let binaries = files(&module.tests, &["class"]);
            if !binaries.is_empty() || !needs_tests {
                let libraries =
                    module.class_path.iter().filter(|it| it.is_dir() || has_extension(it, &["jar"])).cloned().collect();
                let mut codebase = Codebase::open(Code { binaries, libraries, ..Code::default() }, cache)?;
                // Of two files with one name, the module's own is meant.
                (codebase.sources, codebase.bases) = (sources.clone(), vec![root.clone()]);
                codebase.sources.sort_by_key(|file| !module.sources.iter().any(|folder| file.starts_with(folder)));
                codebase.module = module.folder.strip_prefix(&root).unwrap_or(&module.folder).display().to_string();
                codebases.push(codebase);
            }
        }
        Ok(codebases)
    }

    /// In a project, it is that of the first module which has the entry point.
    fn open_program(
        &self,
        paths: &[PathBuf],
        entry: Option<&String>,
        cache: Option<&dyn Store>,
    ) -> Result<Codebase, Error> {
        let project = paths.first().filter(|_| paths.len() == 1).and_then(|root| Some((root, Tool::of(root)?, entry?)));
        let Some((root, tool, entry)) = project else { return Codebase::open(code_in(paths)?, cache) };
        let mut modules = self.open_project(root, tool, false, cache)?;
        let position = modules.iter().position(|code| find_entry(code.program, entry).is_ok()).unwrap_or(0);
        (!modules.is_empty())
            .then(|| modules.swap_remove(position))
            .ok_or_else(|| Error::at(root, "there is no Java code"))
    }

    /// Each task file is a program of its own, and all other paths make up one.
    pub(crate) fn open(&self, cache: Option<&dyn Store>) -> Result<Vec<Subject>, Error> {
        let (tasks, others): (Vec<PathBuf>, Vec<PathBuf>) =
            self.paths.iter().cloned().partition(|path| has_extension(path, &["yml", "yaml"]));
        let mut subjects = Vec::new();
        for path in tasks {
            let task = task::Task::read(&path)?;
            subjects.push(self.open_one(&task.inputs, &task.properties, Some(path), cache)?);
        }
        if !others.is_empty() {
            subjects.push(self.open_one(&others, &[], None, cache)?);
        }
        Ok(subjects)
    }

    fn open_one(
        &self,
        paths: &[PathBuf],
        of_task: &[PathBuf],
        task: Option<PathBuf>,
        cache: Option<&dyn Store>,
    ) -> Result<Subject, Error> {
        let mut specifications = Vec::new();
        let mut refusal = None;
        for path in if self.properties.is_empty() { of_task } else { &self.properties } {
            match task::Specification::read(path) {
                Ok(specification) => specifications.push(specification),
                Err(cause) => refusal = Some(cause),
            }
        }
        // A task may list properties that are not ours beside those that are.
        if let Some(cause) = refusal.filter(|_| specifications.is_empty() || !self.properties.is_empty()) {
            return Err(cause);
        }
        let mut properties: Vec<Property> = specifications.iter().map(|specification| specification.property).collect();
        if properties.is_empty() {
            properties.extend(Property::ALL);
        }
        properties.sort();
        properties.dedup();

        let mut named: Vec<&String> = specifications.iter().filter_map(|each| each.entry.as_ref()).collect();
        named.dedup();
        if let (None, [first, second, ..]) = (&self.entry, &named[..]) {
            return Err(Error(format!("the properties start at both {first} and {second}. Check one at a time")));
        }

        let chosen = self.entry.as_ref().or(named.first().copied());
        let mut code = self.open_program(paths, chosen, cache)?;
        code.files.extend_from_slice(of_task);
        let (class, entry) = match chosen {
            Some(name) => find_entry(code.program, name)?,
            None => find_main(code.program, code.class_path, task.is_some() || self.has_witness)?,
        };
        Ok(Subject {
            code,
            class,
            entry,
            has_no_arguments: self.entry.is_none() && !named.is_empty(),
            is_in_the_middle: self.entry.is_some() || entry.name != "main",
            properties,
            follows_causes: specifications.is_empty() && task.is_none() && !self.has_witness,
            task,
        })
    }
}

fn code_in(paths: &[PathBuf]) -> Result<Code, Error> {
    let mut code = Code::default();
    for path in paths {
        let files = files_under(path).collect::<Result<Vec<PathBuf>, _>>().map_err(|cause| Error(cause.to_string()))?;
        let (java, rest): (Vec<PathBuf>, _) = files.into_iter().partition(|file| has_extension(file, &["java"]));
        // Classes beside sources are what an earlier compilation left.
        let kinds: &[&str] = if java.is_empty() { &["class", "jar"] } else { &["jar"] };
        code.whole_folders.extend(std::path::absolute(path).ok().filter(|_| java.is_empty()));
        code.binaries.extend(rest.into_iter().filter(|file| has_extension(file, kinds)));
        code.sources.extend(java);
    }
    // A task may name a folder, and also files in it.
    let mut seen = std::collections::BTreeSet::new();
    code.sources.retain(|source| seen.insert(source.canonicalize().unwrap_or_else(|_| source.clone())));
    if code.sources.is_empty() && code.binaries.is_empty() {
        return Err(Error::at(paths.first().map_or(Path::new("the task"), |path| path), "there is no Java code"));
    }
    Ok(code)
}

impl Subject {
    /// As `--entry` takes it.
    pub fn entry_name(&self) -> String {
        let Subject { class, entry, .. } = self;
        let is_overloaded = entry.class.methods().iter().filter(|other| other.name == entry.name).count() > 1;
        let parameters = is_overloaded.then(|| format!("({})", entry::parameters_of(entry)));
        format!("{}.{}{}", class.dotted(), entry.name, parameters.unwrap_or_default())
    }
}
