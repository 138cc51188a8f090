//! Where classes come from: the program, the models, and the JDK.

use super::jdk::Jdk;
use crate::Error;
use crate::files::files_under;
use everypath_exec::{at_most, has_extension};
use everypath_jvm::program::ClassSource;
use everypath_jvm::program::class::Origin;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The most bytes that a jar's classes may unpack to.
const MOST_UNPACKED: u64 = 1 << 30;

pub struct ClassPath {
    pub jdk: Jdk,
    pub support: PathBuf,
    /// The program's classes, as `java` would be given them.
    pub roots: Vec<PathBuf>,
    /// What the first manifest names.
    pub main_class: Option<String>,
    program: BTreeMap<String, &'static [u8]>,
}

/// Checks the structure of a class file, down to its instructions, and returns the name of its class.
fn inspect(bytes: &[u8]) -> Result<String, noak::error::DecodeError> {
    let class = noak::reader::Class::new(bytes)?;
    for method in class.methods() {
        if let Some(code) = method?.attributes().find_attribute::<noak::reader::attributes::Code>(class.pool())? {
            code.raw_instructions().try_for_each(|instruction| instruction.map(drop))?;
        }
    }
    Ok(class.pool().retrieve(class.this_class())?.name.chars_lossy().collect())
}

impl ClassPath {
    pub fn open(jdk: Jdk, sources: &[PathBuf], binaries: &[PathBuf]) -> Result<ClassPath, Error> {
        let support = jdk.support()?;
        let mut path = ClassPath { jdk, support, roots: Vec::new(), main_class: None, program: BTreeMap::new() };
        for file in binaries {
            if has_extension(file, &["jar"]) { path.add_jar(file)? } else { path.add_class_file(file)? }
        }
        if !sources.is_empty() {
            let libraries = [&path.roots[..], std::slice::from_ref(&path.support)].concat();
            let compiled = path.jdk.compile(path.digest(), sources, &libraries)?;
            // The sources come first.
            let (classes, roots) = (std::mem::take(&mut path.program), std::mem::take(&mut path.roots));
            files_under(&compiled).flatten().try_for_each(|file| path.add_class_file(&file))?;
            classes.into_iter().for_each(|(name, bytes)| _ = path.program.entry(name).or_insert(bytes));
            path.roots.extend(roots);
            path.main_class = None;
        }
        Ok(path)
    }

    fn add(&mut self, bytes: Vec<u8>, place: &Path) -> Result<String, Error> {
        let name = inspect(&bytes).map_err(|cause| Error::at(place, format!("the class file is broken: {cause}")))?;
        self.program.entry(name.clone()).or_insert_with(|| bytes.leak());
        Ok(name)
    }

    fn add_class_file(&mut self, file: &Path) -> Result<(), Error> {
        let name = self.add(crate::files::read_bytes(file)?, file)?;
        let file = std::path::absolute(file).map_err(|cause| Error::at(file, cause))?;
        let root = file.ancestors().nth(name.split('/').count()).map(Path::to_owned);
        self.roots.extend(root.filter(|root| !self.roots.contains(root)));
        Ok(())
    }

    fn add_jar(&mut self, jar: &Path) -> Result<(), Error> {
        let broken = |cause: &dyn std::fmt::Display| Error::at(jar, format!("the jar is broken: {cause}"));
        let file =
            at_most(MOST_UNPACKED >> 20, jar).and_then(std::fs::File::open).map_err(|cause| Error::at(jar, cause))?;
        let mut archive = zip::ZipArchive::new(std::io::BufReader::new(file)).map_err(|cause| broken(&cause))?;
        let (mut room, mut classes, mut is_multi_release) = (MOST_UNPACKED, Vec::new(), false);
        for index in 0..archive.len() {
            let entry = archive.by_index(index).map_err(|cause| broken(&cause))?;
            let (name, mut bytes) = (entry.name().to_owned(), Vec::new());
            let release = match name.strip_prefix("META-INF/") {
                Some(rest) => rest.strip_prefix("versions/").and_then(|rest| rest.split('/').next()?.parse().ok()),
                None => Some(0),
            };
            let is_class = name.ends_with(".class") && release.is_some_and(|release| release <= self.jdk.major());
            if is_class || name == "META-INF/MANIFEST.MF" {
                room -= entry.take(room).read_to_end(&mut bytes).map_err(|cause| broken(&cause))? as u64;
            }
            if room == 0 {
                return Err(Error::at(jar, "its classes take more than 1 GB"));
            } else if is_class {
                classes.push((release, name, bytes));
            } else {
                let manifest = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace("\n ", "");
                let setting = |key: &str| manifest.lines().find_map(|line| Some(line.strip_prefix(key)?.trim()));
                self.main_class = self.main_class.take().or(setting("Main-Class:").map(|name| name.replace('.', "/")));
                is_multi_release |= setting("Multi-Release:").is_some_and(|value| value.eq_ignore_ascii_case("true"));
            }
        }
        classes.retain(|class| is_multi_release || class.0 == Some(0));
        classes.sort_by_key(|class| std::cmp::Reverse(class.0));
        classes.into_iter().try_for_each(|(_, name, bytes)| self.add(bytes, &jar.join(name)).map(drop))?;
        self.roots.push(std::path::absolute(jar).map_err(|cause| Error::at(jar, cause))?);
        Ok(())
    }

    /// Of the program's own classes.
    pub fn digest(&self) -> blake3::Hasher {
        let mut digest = blake3::Hasher::new();
        self.program.values().for_each(|bytes| _ = digest.update(blake3::hash(bytes).as_bytes()));
        digest
    }

    fn model_file(&self, name: &str) -> PathBuf {
        self.support.join(format!("{name}.class"))
    }
}

impl ClassSource for ClassPath {
    fn find(&self, name: &str) -> Option<(Origin, &'static [u8])> {
        let ours = || {
            let bytes = std::fs::read(self.model_file(name)).ok().filter(|_| !name.contains('.'))?;
            Some((Origin::Model, &*bytes.leak()))
        };
        let of_library = || Some((Origin::Library, &*self.jdk.library_class(name)?.leak()));
        let of_program = || self.program.get(name).map(|&bytes| (Origin::Program, bytes));
        match name.split('/').next() {
            Some("everypath") => ours().or_else(of_program),
            Some("java" | "javax" | "jdk" | "sun") => of_library().or_else(of_program),
            _ => of_program().or_else(ours).or_else(of_library),
        }
    }

    fn has_model(&self, name: &str) -> bool {
        self.model_file(name).is_file()
    }

    fn program_classes(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        Box::new(self.program.keys().map(String::as_str))
    }
}
