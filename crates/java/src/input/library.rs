//! A jar or a folder on the class path. A file in it is read when it is asked for.

use crate::Error;
use crate::files::{files_under, read_bytes};
use everypath_exec::at_most;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;
use zip::ZipArchive;

/// The most bytes that a jar's classes may unpack to.
pub const MOST_UNPACKED: u64 = 1 << 30;
/// Of a class or a resource that is read on demand.
pub const MOST_BYTES: u64 = 32 << 20;

pub struct Library {
    pub root: PathBuf,
    archive: Option<Mutex<ZipArchive<Buffered>>>,
    /// By the name of each class, the file that has it for this JDK.
    pub classes: BTreeMap<String, String>,
    manifest: String,
}

/// `zip` seeks for each entry of a jar, and a bare `BufReader` would then drop its buffer.
struct Buffered {
    reader: BufReader<File>,
    position: u64,
}

impl Read for Buffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(position) => position.checked_signed_diff(self.position),
            SeekFrom::Current(offset) => Some(offset),
            SeekFrom::End(_) => None,
        };
        self.position = match offset.and_then(|it| Some((it, self.position.checked_add_signed(it)?))) {
            Some((offset, position)) => self.reader.seek_relative(offset).map(|()| position)?,
            None => self.reader.seek(to)?,
        };
        Ok(self.position)
    }
}

impl Library {
    /// Without a list of its classes.
    pub fn folder(root: PathBuf) -> Library {
        Library { root, archive: None, classes: BTreeMap::new(), manifest: String::new() }
    }

    /// `major` is the JDK's version, which chooses among the classes of a multi-release jar.
    pub fn open(path: &Path, major: u32) -> Result<Library, Error> {
        let mut library = Library::folder(std::path::absolute(path).map_err(|cause| Error::at(path, cause))?);
        let names: Vec<String> = if path.is_dir() {
            let relative = |file: PathBuf| Some(file.strip_prefix(path).ok()?.to_str()?.replace('\\', "/"));
            files_under(path).flatten().filter_map(relative).collect()
        } else {
            let file =
                at_most(MOST_UNPACKED >> 20, path).and_then(File::open).map_err(|cause| Error::at(path, cause))?;
            let archive = ZipArchive::new(Buffered { reader: BufReader::new(file), position: 0 })
                .map_err(|cause| broken(path, &cause))?;
            let names = archive.file_names().map(String::from).collect();
            library.archive = Some(Mutex::new(archive));
            let manifest = library.read("META-INF/MANIFEST.MF", MOST_UNPACKED)?.unwrap_or_default();
            library.manifest = String::from_utf8_lossy(&manifest).replace("\r\n", "\n").replace("\n ", "");
            names
        };
        let is_multi_release = library.setting("Multi-Release").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        let version = |file: &String| match file.strip_prefix("META-INF/") {
            Some(rest) => {
                let (release, name) = rest.strip_prefix("versions/").filter(|_| is_multi_release)?.split_once('/')?;
                Some((release.parse().ok().filter(|&release| release <= major)?, name.to_owned(), file.clone()))
            }
            None => Some((0, file.clone(), file.clone())),
        };
        // Of the versions of one class, the newest counts.
        let mut versions: Vec<(u32, String, String)> =
            names.iter().filter(|it| it.ends_with(".class")).filter_map(version).collect();
        versions.sort();
        library
            .classes
            .extend(versions.into_iter().map(|(_, name, file)| (name[..name.len() - ".class".len()].into(), file)));
        Ok(library)
    }

    pub fn is_jar(&self) -> bool {
        self.archive.is_some()
    }

    /// In the manifest.
    pub fn setting(&self, key: &str) -> Option<&str> {
        let mut settings = self.manifest.lines().filter_map(|line| line.split_once(':'));
        settings.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value.trim())
    }

    /// What the manifest adds to the class path.
    pub fn companions(&self) -> impl Iterator<Item = PathBuf> {
        let names = self.setting("Class-Path").unwrap_or_default().split_whitespace();
        let real = self.root.canonicalize().unwrap_or_else(|_| self.root.clone());
        let paths =
            names.map(move |name| real.with_file_name("").join(name.trim_start_matches("file:").replace("%20", " ")));
        paths.filter(|path| path.is_file())
    }

    pub fn class(&self, name: &str) -> Option<Vec<u8>> {
        self.read(self.classes.get(name)?, MOST_BYTES).ok()?
    }

    /// At most `most` bytes of a file in it.
    pub fn read(&self, name: &str, most: u64) -> Result<Option<Vec<u8>>, Error> {
        let Some(archive) = &self.archive else {
            let is_inside = Path::new(name).components().all(|part| matches!(part, Component::Normal(_)));
            let file = self.root.join(name);
            return (is_inside && file.is_file()).then(|| read_bytes(&file)).transpose();
        };
        let (mut archive, mut bytes) = (archive.lock().expect("nothing here panics"), Vec::new());
        let Some(index) = archive.index_for_name(name) else { return Ok(None) };
        let entry = archive.by_index(index).map_err(|cause| broken(&self.root, &cause))?;
        entry.take(most).read_to_end(&mut bytes).map_err(|cause| broken(&self.root, &cause))?;
        Ok(Some(bytes))
    }
}

fn broken(jar: &Path, cause: &dyn std::fmt::Display) -> Error {
    Error::at(jar, format!("the jar is broken: {cause}"))
}
