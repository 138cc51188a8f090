//! From the paths that a user gives to a program, its entry point and its properties.

mod class_path;
mod jdk;
mod task;

pub use class_path::ClassPath;
pub use jdk::{Jdk, QUICK_START, RUNTIME, describe_jdk};
pub use task::{formula, parse_yaml, specified_by};

use crate::Error;
use crate::files::files_under;
use everypath_exec::has_extension;
use everypath_jvm::machine::Property;
use everypath_jvm::program::Program;
use everypath_jvm::program::class::{Class, Method, Origin};
use everypath_jvm::program::types::source_name;
use std::path::{Path, PathBuf};

const MAIN: &str = "([Ljava/lang/String;)V";

#[derive(Default)]
pub struct Request {
    pub paths: Vec<PathBuf>,
    /// `Class.method`, perhaps with its parameters.
    pub entry: Option<String>,
    /// Property files, or names of properties.
    pub properties: Vec<PathBuf>,
}

/// One program, ready to run.
pub struct Subject {
    pub program: &'static Program,
    pub class_path: &'static ClassPath,
    /// The class that the user named, which may have inherited the entry point.
    pub class: &'static Class,
    pub entry: &'static Method,
    /// SV-COMP's `init(Main.main())` starts the program with an empty command line.
    pub has_no_arguments: bool,
    pub properties: Vec<Property>,
    pub sources: Vec<PathBuf>,
    /// All that was read to open it.
    pub files: Vec<PathBuf>,
    /// The task file, if there is one.
    pub task: Option<PathBuf>,
}

pub fn is_java(path: &Path) -> bool {
    match path.is_dir() {
        true => files_under(path).flatten().any(|file| has_extension(&file, &["java", "class"])),
        false => has_extension(path, &["java", "class", "jar", "yml", "yaml"]),
    }
}

impl Request {
    /// Each task file is a program of its own, and all other paths make up one.
    pub(crate) fn open(&self) -> Result<Vec<Subject>, Error> {
        let (tasks, others): (Vec<PathBuf>, Vec<PathBuf>) =
            self.paths.iter().cloned().partition(|path| has_extension(path, &["yml", "yaml"]));
        let mut subjects = Vec::new();
        for path in tasks {
            let task = task::Task::read(&path)?;
            subjects.push(Subject { task: Some(path), ..self.open_one(&task.inputs, &task.properties)? });
        }
        if !others.is_empty() {
            subjects.push(self.open_one(&others, &[])?);
        }
        Ok(subjects)
    }

    fn open_one(&self, paths: &[PathBuf], of_task: &[PathBuf]) -> Result<Subject, Error> {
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
        properties.extend(properties.is_empty().then_some(Property::Assert));
        properties.sort();
        properties.dedup();

        let (mut sources, mut binaries) = (Vec::new(), Vec::new());
        for path in paths {
            let files =
                files_under(path).collect::<Result<Vec<PathBuf>, _>>().map_err(|cause| Error(cause.to_string()))?;
            let (java, rest): (Vec<PathBuf>, _) = files.into_iter().partition(|file| has_extension(file, &["java"]));
            // Classes beside sources are what an earlier compilation left.
            let kinds: &[&str] = if java.is_empty() { &["class", "jar"] } else { &["jar"] };
            binaries.extend(rest.into_iter().filter(|file| has_extension(file, kinds)));
            sources.extend(java);
        }
        // A task may name a folder, and also files in it.
        let mut seen = std::collections::BTreeSet::new();
        sources.retain(|source| seen.insert(source.canonicalize().unwrap_or_else(|_| source.clone())));
        if sources.is_empty() && binaries.is_empty() {
            return Err(Error::at(paths.first().map_or(Path::new("the task"), |path| path), "there is no Java code"));
        }
        let class_path: &ClassPath = Box::leak(Box::new(ClassPath::open(Jdk::find()?, &sources, &binaries)?));
        let program = everypath_jvm::load(class_path)?;
        let named = self.entry.clone().or_else(|| specifications.iter().find_map(|each| each.entry.clone()));
        let (class, entry) = named.map_or_else(|| find_main(program, class_path), |name| find_entry(program, &name))?;
        let has_no_arguments = self.entry.is_none() && specifications.iter().any(|each| each.entry.is_some());
        let files = [&sources[..], &binaries, of_task].concat();
        Ok(Subject { program, class_path, class, entry, has_no_arguments, properties, sources, files, task: None })
    }
}

type Entry = (&'static Class, &'static Method);

fn find_main(program: &'static Program, class_path: &ClassPath) -> Result<Entry, Error> {
    let main = |name: &str| {
        let class = program.class(name).ok()?;
        Some((class, class.method("main", MAIN).filter(|method| method.is_static())?))
    };
    if let Some(entry) = class_path.main_class.as_deref().and_then(main).or_else(|| main("Main")) {
        return Ok(entry);
    }
    let all: Vec<Entry> = program.source.program_classes().filter_map(main).collect();
    match all[..] {
        [only] => Ok(only),
        [] => Err(Error("no class has a main method. Name the entry point with --entry Class.method".into())),
        [(first, _), (second, _), ..] => {
            let (first, second) = (first.dotted(), second.dotted());
            Err(Error(format!("both {first} and {second} have a main method. Choose one with --entry {first}.main")))
        }
    }
}

fn find_entry(program: &'static Program, text: &str) -> Result<Entry, Error> {
    let (path, parameters) = text.split_once('(').map_or((text, None), |(path, rest)| (path, Some(rest)));
    let missing = |why: String| Error(format!("there is no entry point {text}: {why}"));
    let (class_name, name) = path.trim().rsplit_once('.').ok_or_else(|| missing("write it as Class.method".into()))?;
    let spelt = |class: &str| class.replace(['/', '$'], ".");
    let mut classes: Vec<&str> =
        program.source.program_classes().filter(|class| spelt(class) == spelt(class_name)).collect();
    if classes.is_empty() {
        classes
            .extend(program.source.program_classes().filter(|class| spelt(class).ends_with(&format!(".{class_name}"))));
    }
    let class = match classes[..] {
        [only] => program.class(only)?,
        [] => return Err(missing(format!("there is no class {class_name}"))),
        _ => return Err(missing(format!("{} classes are named {class_name}, so give its package", classes.len()))),
    };
    let listed =
        |method: &Method| method.signature().0.iter().map(|each| source_name(each)).collect::<Vec<_>>().join(",");
    let plain = |list: &str| list.replace([' ', ')'], "").replace("java.lang.", "");
    let fits = |method: &&Method| {
        method.name == name
            && !method.flags.contains(noak::AccessFlags::SYNTHETIC)
            && parameters.is_none_or(|wanted| plain(wanted) == plain(&listed(method)))
    };
    let own = class.lineage().filter(|class| class.origin == Origin::Program);
    let mut found = own.map(|class| class.methods().iter().filter(fits).collect::<Vec<_>>());
    let methods = found.find(|methods| !methods.is_empty()).unwrap_or_default();
    let entry = match (&methods[..], methods.iter().find(|method| name == "main" && method.descriptor == MAIN)) {
        (_, Some(&only)) | (&[only], _) => only,
        ([], _) => return Err(missing(format!("{} has no such method", class.dotted()))),
        _ => {
            let choices: Vec<String> = methods.iter().map(|method| format!("{path}({})", listed(method))).collect();
            return Err(Error(format!("{text} is overloaded. Choose one of {}", choices.join(", "))));
        }
    };
    let is_abstract = class.flags.contains(noak::AccessFlags::ABSTRACT);
    if !entry.is_static() && (is_abstract || class.declared("<init>", "()V").is_none()) {
        return Err(missing("it is not static, and no constructor without parameters makes a receiver".into()));
    }
    Ok((class, entry))
}
