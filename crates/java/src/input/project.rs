//! Builds a Maven or Gradle project with its own tool, which then tells where its classes are.

use super::jdk::Jdk;
use super::library::Library;
use crate::Error;
use crate::files::read_text;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const GRADLE_FILES: [&str; 4] = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
/// In the folder that the build writes to. `--no-build` reads it.
const RECORD: &str = "everypath-modules.txt";
/// The end of a build's output says why it failed.
const MOST_LINES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    Maven,
    Gradle,
}

#[derive(Default)]
pub struct Module {
    pub folder: PathBuf,
    /// The folders with its compiled tests.
    pub tests: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    /// As its tests have it.
    pub class_path: Vec<PathBuf>,
}

impl Tool {
    pub fn of(folder: &Path) -> Option<Tool> {
        let is_of_gradle = GRADLE_FILES.iter().any(|name| folder.join(name).is_file());
        folder.join("pom.xml").is_file().then_some(Tool::Maven).or(is_of_gradle.then_some(Tool::Gradle))
    }

    fn name(self) -> &'static str {
        ["Maven", "Gradle"][self as usize]
    }

    fn record(self, root: &Path) -> PathBuf {
        root.join(["target", "build"][self as usize]).join(RECORD)
    }

    /// The project's wrapper, which for a module lies above it, or else the one on `PATH`.
    fn program(self, root: &Path) -> Result<PathBuf, Error> {
        let name = ["mvn", "gradle"][self as usize];
        let mut folders = root.ancestors().take_while(|folder| Tool::of(folder).is_some());
        let wrapper = folders.find_map(|folder| which::which(folder.join(format!("{name}w"))).ok());
        wrapper.or_else(|| which::which(name).ok()).ok_or_else(|| {
            let tool = self.name();
            Error(format!(
                "{} is a {tool} project, but there is no {name} on PATH and no {name}w. Install {tool}",
                root.display()
            ))
        })
    }

    /// `support` has our compiled classes, and `scratch` is a folder to write to.
    fn command(self, root: &Path, support: &Library, scratch: &Path) -> Result<Command, Error> {
        let mut command = Command::new(self.program(root)?);
        let write = |name: &str, bytes: &[u8]| {
            let file = scratch.join("extension").join(name);
            let written = std::fs::create_dir_all(file.parent().expect("it was joined"))
                .and_then(|()| std::fs::write(&file, bytes));
            written.map_err(|cause| Error::at(&file, cause)).map(|()| file)
        };
        if self == Tool::Maven {
            write("META-INF/plexus/components.xml", include_bytes!("../../java/builds/components.xml"))?;
            write(
                "everypath/MavenSpy.class",
                &support.class("everypath/MavenSpy").ok_or_else(|| Error::at(&support.root, "it lacks MavenSpy"))?,
            )?;
            let extension = format!("-Dmaven.ext.class.path={}", scratch.join("extension").display());
            command.args(["--batch-mode", "--quiet", &extension, "test-compile"]);
        } else {
            let script = write("init.gradle", include_bytes!("../../java/builds/init.gradle"))?;
            command.args(["--quiet", "--console=plain", "--init-script"]).arg(script).arg("everypathModules");
        }
        Ok(command)
    }

    pub fn build(self, root: &Path, jdk: &Jdk, support: &Library, scratch: &Path) -> Result<(), Error> {
        let (root, draft) = (std::path::absolute(root)?, scratch.join(RECORD));
        let mut command = self.command(&root, support, scratch)?;
        command.current_dir(&root).env("JAVA_HOME", &jdk.home).env("EVERYPATH_MODULES", &draft).stdin(Stdio::null());
        let done = command.output().map_err(|cause| Error(format!("{} could not be run: {cause}", self.name())))?;
        let record = self.record(&root);
        if !done.status.success() {
            // What it lists may be half built.
            std::fs::remove_file(record).ok();
            let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
            let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
            let end = lines[lines.len().saturating_sub(MOST_LINES)..].join("\n");
            return Err(Error(format!("{} could not build {}:\n{end}", self.name(), root.display())));
        }
        let written = std::fs::create_dir_all(record.parent().expect("it was joined"));
        written
            .and_then(|()| std::fs::write(&record, std::fs::read(draft).unwrap_or_default()))
            .map_err(|cause| Error::at(&record, cause))
    }

    /// As the last build recorded them.
    pub fn modules(self, root: &Path) -> Result<Vec<Module>, Error> {
        let text =
            read_text(&self.record(root)).map_err(|cause| Error(format!("{cause}. Run once without --no-build")))?;
        let mut modules: Vec<Module> = Vec::new();
        for (key, path) in text.lines().filter_map(|line| line.split_once(' ')) {
            match (key, modules.last_mut()) {
                ("module", _) => modules.push(Module { folder: path.into(), ..Module::default() }),
                ("tests", Some(module)) => module.tests.push(path.into()),
                ("sources", Some(module)) => module.sources.push(path.into()),
                ("path", Some(module)) => module.class_path.push(path.into()),
                _ => {}
            }
        }
        // Tests may be compiled in several steps, and the last has seen the most.
        modules.reverse();
        modules.sort_by(|a, b| a.folder.cmp(&b.folder));
        modules.dedup_by(|a, b| a.folder == b.folder);
        for module in &mut modules {
            [&mut module.tests, &mut module.sources, &mut module.class_path]
                .into_iter()
                .for_each(|paths| paths.retain(|it| it.exists()));
        }
        Ok(modules)
    }
}
