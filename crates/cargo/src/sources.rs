//! The files that debug information names.

use everypath_report::SourceLine;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// Where compilers and Cargo keep code that is not the user's.
const LIBRARY_ROOTS: [&str; 4] = ["/rustc/", "/rust/deps/", "/cargo/registry/", "/usr/include/"];
const LIBRARY_FOLDERS: [&str; 4] = ["/registry/src/", "/git/checkouts/", "/lib/rustlib/", "/lib/clang/"];
const MOST_MEGABYTES: u64 = 16;

pub struct Sources {
    /// Names are relative to the first. A module can name any file, so only those in these folders are read.
    folders: Vec<PathBuf>,
    texts: Mutex<FxHashMap<PathBuf, Option<Arc<str>>>>,
}

pub fn is_library(file: &str) -> bool {
    LIBRARY_ROOTS.iter().any(|root| file.starts_with(root)) || LIBRARY_FOLDERS.iter().any(|it| file.contains(it))
}

impl Sources {
    pub fn within(folders: impl IntoIterator<Item = PathBuf>) -> Sources {
        let folders = folders.into_iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        Sources { folders, texts: Mutex::default() }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folders.first().map_or_else(|| file.into(), |root| root.join(file))
    }

    pub fn name(&self, file: &str) -> String {
        let path = self.path(file);
        let relative = self.folders.first().and_then(|root| path.strip_prefix(root).ok());
        relative.unwrap_or(Path::new(file)).display().to_string()
    }

    pub fn text(&self, file: &str) -> Option<Arc<str>> {
        let read = |path: &PathBuf| {
            let path = path.canonicalize().ok()?;
            let is_allowed = path.is_file() && self.folders.iter().any(|folder| path.starts_with(folder));
            let bytes = everypath_exec::at_most(MOST_MEGABYTES, is_allowed.then_some(&path)?).and_then(std::fs::read);
            Some(String::from_utf8_lossy(&bytes.ok()?).trim_start_matches('\u{feff}').into())
        };
        self.texts.lock().expect("nothing here panics").entry(self.path(file)).or_insert_with_key(read).clone()
    }

    pub fn line(&self, file: &str, number: u32) -> SourceLine {
        let text =
            self.text(file).and_then(|text| Some(text.lines().nth(number.checked_sub(1)? as usize)?.trim().into()));
        SourceLine { file: self.name(file), number: number as usize, text: text.unwrap_or_default() }
    }

    /// The standard library's own panics name its files from `library`.
    pub fn own_line(&self, file: &str, number: u32) -> Option<SourceLine> {
        let is_own = !is_library(file) && (!file.starts_with("library/") || self.text(file).is_some());
        (is_own && number > 0).then(|| self.line(file, number))
    }
}
