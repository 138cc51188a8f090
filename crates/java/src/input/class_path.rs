//! Where classes come from: the program, the models, and the JDK.

use super::javac::Compiler;
use super::jdk::Jdk;
use super::library::{Library, MOST_BYTES, MOST_UNPACKED};
use crate::Error;
use crate::files::files_under;
use everypath_exec::{Store, has_extension};
use everypath_jvm::machine::is_in_framework;
use everypath_jvm::program::ClassSource;
use everypath_jvm::program::class::Origin;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const MAIN: &str = "([Ljava/lang/String;)V";

pub struct ClassPath {
    pub jdk: Jdk,
    pub support: Library,
    /// The program's classes, as `java` would be given them.
    pub roots: Vec<PathBuf>,
    /// What the manifests name, each with its jar.
    pub main_classes: Vec<(String, PathBuf)>,
    program: BTreeMap<String, Definition>,
    /// Searched in turn, for what the program lacks.
    libraries: Vec<Library>,
    /// The jars whose classes are all in `program`.
    jars: Vec<Library>,
    /// Of every class that was read. `None` if a manifest's `Class-Path` leads javac to others.
    digest: Option<blake3::Hasher>,
}

pub struct Definition {
    bytes: &'static [u8],
    pub has_main: bool,
    /// The jar or folder that it was found in first, unless it was compiled from the sources.
    pub root: Option<PathBuf>,
    file: PathBuf,
    /// A later file that has another class of this name.
    rival: Option<PathBuf>,
}

/// The code among the files that a user named.
#[derive(Default)]
pub struct Code {
    pub sources: Vec<PathBuf>,
    pub binaries: Vec<PathBuf>,
    /// Jars and folders that are searched in turn, as `java` would.
    pub libraries: Vec<PathBuf>,
    /// Folders whose other files the code may read.
    pub resources: Vec<PathBuf>,
    /// The folders whose classes are all among the `binaries`, as absolute paths.
    pub whole_folders: Vec<PathBuf>,
}

/// Checks the structure of a class file, down to its instructions, and returns the name of its class and whether
/// that declares `main`.
fn inspect(bytes: &[u8]) -> Result<(String, bool), noak::error::DecodeError> {
    let class = noak::reader::Class::new(bytes)?;
    let mut has_main = false;
    for method in class.methods() {
        let method = method?;
        has_main |= method.access_flags().contains(noak::AccessFlags::STATIC)
            && *class.pool().retrieve(method.name())? == *"main"
            && *class.pool().retrieve(method.descriptor())? == *MAIN;
        if let Some(code) = method.attributes().find_attribute::<noak::reader::attributes::Code>(class.pool())? {
            code.raw_instructions().try_for_each(|instruction| instruction.map(drop))?;
        }
    }
    Ok((class.pool().retrieve(class.this_class())?.name.chars_lossy().collect(), has_main))
}

impl ClassPath {
    /// What is compiled goes into `scratch`.
    pub fn open(jdk: Jdk, code: &Code, cache: Option<&dyn Store>, scratch: &Path) -> Result<ClassPath, Error> {
        let support = Compiler { jdk: &jdk, cache, scratch }.support()?;
        let (roots, main_classes, program, libraries, jars) = Default::default();
        let digest = Some(Default::default());
        let mut path = ClassPath { jdk, support, roots, main_classes, program, libraries, jars, digest };
        for file in &code.binaries {
            if has_extension(file, &["jar"]) { path.add_jar(file)? } else { path.add_class_file(file)? }
        }
        code.libraries.iter().try_for_each(|library| path.add_library(library))?;
        if !code.sources.is_empty() {
            for library in &path.libraries {
                if let Some(digest) = &mut path.digest {
                    let file = std::fs::File::open(&library.root);
                    file.and_then(|file| digest.update_reader(file).map(drop))
                        .map_err(|cause| Error::at(&library.root, cause))?;
                }
            }
            // javac sees all of a root, and copies constants out of classes that we were not given.
            let was_read = |root: &PathBuf| root.is_file() || code.whole_folders.iter().any(|it| root.starts_with(it));
            let digest = path.digest.take().filter(|_| path.roots.iter().all(was_read)).map(|all| all.finalize());
            let libraries = [&path.roots[..], std::slice::from_ref(&path.support.root)].concat();
            let compiled = Compiler { jdk: &path.jdk, cache, scratch }.compile(&code.sources, &libraries, digest)?;
            // The sources come first.
            let (classes, roots) = (std::mem::take(&mut path.program), std::mem::take(&mut path.roots));
            files_under(&compiled).flatten().try_for_each(|file| path.add_class_file(&file))?;
            path.program.values_mut().for_each(|class| class.root = None);
            classes.into_iter().for_each(|(name, class)| _ = path.program.entry(name).or_insert(class));
            path.roots.extend(roots);
        }
        for folder in code.resources.iter().filter_map(|folder| std::path::absolute(folder).ok()) {
            path.roots.extend((!path.roots.contains(&folder)).then_some(folder));
        }
        // Each jar may describe its module and its packages, and those descriptions have no code.
        for (name, class) in path.program.iter().filter(|(name, _)| !name.ends_with("-info")) {
            if let Some(rival) = &class.rival {
                let (name, first, second) = (name.replace('/', "."), class.file.display(), rival.display());
                return Err(Error(format!(
                    "{first} and {second} have different classes named {name}. Give only one of them"
                )));
            }
        }
        Ok(path)
    }

    pub fn definitions(&self) -> impl Iterator<Item = (&str, &Definition)> {
        self.program.iter().map(|(name, class)| (&name[..], class))
    }

    /// `root_of` is given the name of the class.
    fn add(&mut self, bytes: Vec<u8>, place: &Path, root_of: impl FnOnce(&str) -> PathBuf) -> Result<(), Error> {
        let (name, has_main) =
            inspect(&bytes).map_err(|cause| Error::at(place, format!("the class file is broken: {cause}")))?;
        let root = root_of(&name);
        self.roots.extend((!self.roots.contains(&root)).then(|| root.clone()));
        if let Some(digest) = &mut self.digest {
            // javac finds a class by its place.
            let place = (self.roots.iter().position(|known| *known == root), place.strip_prefix(&root));
            digest.update(format!("{place:?}").as_bytes()).update(blake3::hash(&bytes).as_bytes());
        }
        match self.program.get_mut(&name) {
            Some(first) if first.bytes != bytes => first.rival = Some(place.into()),
            Some(_) => {}
            None => {
                let class =
                    Definition { bytes: bytes.leak(), has_main, root: Some(root), file: place.into(), rival: None };
                self.program.insert(name, class);
            }
        }
        Ok(())
    }

    fn add_class_file(&mut self, file: &Path) -> Result<(), Error> {
        let bytes = crate::files::read_bytes(file)?;
        let file = std::path::absolute(file).map_err(|cause| Error::at(file, cause))?;
        self.add(bytes, &file, |name| file.ancestors().take(name.split('/').count() + 1).last().unwrap_or(&file).into())
    }

    fn add_jar(&mut self, jar: &Path) -> Result<(), Error> {
        let (library, mut room) = (Library::open(jar, self.jdk.major())?, MOST_UNPACKED);
        let root = &library.root;
        self.roots.push(root.clone());
        self.main_classes.extend(library.setting("Main-Class").map(|name| (name.replace('.', "/"), root.clone())));
        self.digest.take_if(|_| library.setting("Class-Path").is_some());
        for file in library.classes.values() {
            let bytes = library.read(file, room)?.unwrap_or_default();
            room -= bytes.len() as u64;
            if room == 0 {
                return Err(Error::at(jar, "its classes take more than 1 GB"));
            }
            self.add(bytes, &root.join(file), |_| root.clone())?;
        }
        self.jars.push(library);
        Ok(())
    }

    fn add_library(&mut self, path: &Path) -> Result<(), Error> {
        let real = path.canonicalize().map_err(|cause| Error::at(path, cause))?;
        if self.libraries.iter().any(|known| known.root == real) {
            return Ok(());
        }
        let library = Library::open(&real, self.jdk.major())?;
        let companions: Vec<PathBuf> = library.companions().collect();
        self.roots.extend((!self.roots.contains(&real)).then_some(real));
        self.libraries.push(library);
        companions.iter().try_for_each(|companion| self.add_library(companion))
    }

    fn library_with(&self, class: &str) -> Option<&Library> {
        self.libraries
            .iter()
            .find(|library| library.classes.contains_key(class))
            .filter(|_| !self.program.contains_key(class))
    }

    pub fn bytes_of(&self, class: &str) -> Option<Cow<'static, [u8]>> {
        let of_library = || self.library_with(class)?.class(class);
        self.program.get(class).map(|class| Cow::Borrowed(class.bytes)).or_else(|| of_library().map(Cow::Owned))
    }

    pub fn is_in_jar(&self, class: &str) -> bool {
        let root = self.program.get(class).and_then(|class| class.root.as_ref());
        root.is_some_and(|root| has_extension(root, &["jar"])) || self.library_with(class).is_some_and(Library::is_jar)
    }

    /// The classes that lie in no library's jar, or in the one that has `class`.
    pub fn classes_near(&self, class: &str) -> impl Iterator<Item = &str> {
        let near = self.libraries.iter().filter(move |it| !it.is_jar() || it.classes.contains_key(class));
        let others = near.flat_map(|library| library.classes.keys()).filter(|name| !self.program.contains_key(*name));
        self.program.keys().chain(others).map(String::as_str)
    }

    /// Where tests are looked for: in the sources if there are any, or else in the classes, or else in the jars.
    pub fn candidates(&self) -> Vec<&str> {
        let compiled = self.definitions().filter(|(_, class)| class.root.is_none()).map(|(name, _)| name);
        let choices: [Vec<&str>; 3] =
            [compiled.collect(), self.program.keys().map(String::as_str).collect(), self.program_classes().collect()];
        let mut names = choices.into_iter().find(|names| !names.is_empty()).unwrap_or_default();
        names.retain(|name| !name.ends_with("-info") && !is_in_framework(name));
        names
    }
}

impl ClassSource for ClassPath {
    fn find(&self, name: &str) -> Option<(Origin, &'static [u8])> {
        let ours = || Some((Origin::Model, &*self.support.class(name)?.leak()));
        let of_library = || Some((Origin::Library, &*self.jdk.library_file(&format!("{name}.class"))?.leak()));
        let of_program = || match self.bytes_of(name)? {
            Cow::Borrowed(bytes) => Some((Origin::Program, bytes)),
            Cow::Owned(bytes) => {
                inspect(&bytes).is_ok_and(|it| it.0 == name).then(|| (Origin::Program, &*bytes.leak()))
            }
        };
        match name.split('/').next() {
            Some("everypath") => ours().or_else(of_program),
            Some("java" | "javax" | "jdk" | "sun") => of_library().or_else(of_program),
            _ => of_program().or_else(ours).or_else(of_library),
        }
    }

    fn has_model(&self, name: &str) -> bool {
        self.support.classes.contains_key(name)
    }

    fn resources(&self, name: &str) -> Vec<Vec<u8>> {
        let read = |root: &PathBuf| match self.libraries.iter().chain(&self.jars).find(|library| library.root == *root)
        {
            Some(library) => library.read(name, MOST_BYTES).ok()?,
            None => Library::folder(root.clone()).read(name, MOST_BYTES).ok()?,
        };
        let of_jdk = name.starts_with("jdk/internal/icu/").then(|| self.jdk.library_file(name)).flatten();
        of_jdk.into_iter().chain(self.roots.iter().filter_map(read)).collect()
    }

    fn java(&self) -> std::process::Command {
        let mut java = self.jdk.tool("java");
        java.args(super::QUICK_START).arg("-cp").arg(&self.support.root);
        java
    }

    fn program_classes(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        let others = self.libraries.iter().flat_map(|library| library.classes.keys());
        Box::new(self.program.keys().chain(others.filter(|name| !self.program.contains_key(*name))).map(String::as_str))
    }
}
