//! Bytes on disk, by key. An entry is a checksum and a payload in a file, which is renamed into place when whole.

use crate::version::ENGINE_VERSION;
use everypath_exec::Store;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

/// All that we ever delete is under this name, whatever folder the user chose.
const ENTRIES: &str = "everypath-entries";
const IGNORE_FILE: &str = ".gitignore";

#[derive(Debug)]
pub struct Folder {
    entries: PathBuf,
    most_bytes: u64,
    /// Set by the first write.
    is_created: OnceLock<bool>,
    first_failure: OnceLock<io::Error>,
}

/// It covers the file's name, so that an entry is worthless under any other.
fn checksum(name: &blake3::Hash, payload: &[u8]) -> [u8; 32] {
    blake3::keyed_hash(name.as_bytes(), payload).into()
}

impl Folder {
    pub fn new(place: &Path, most_bytes: u64) -> Folder {
        Folder { entries: place.join(ENTRIES), most_bytes, is_created: OnceLock::new(), first_failure: OnceLock::new() }
    }

    pub fn mark_used(&self) {
        File::open(&self.entries).and_then(|entries| entries.set_modified(SystemTime::now())).ok();
    }

    pub fn last_used(&self) -> Option<SystemTime> {
        self.entries.metadata().ok()?.modified().ok()
    }

    /// We make it private, and a checkout does not.
    pub fn is_open_to_others(&self) -> bool {
        #[cfg(unix)]
        return self.entries.symlink_metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o077 != 0);
        #[cfg(not(unix))]
        false
    }

    fn create(&self) -> io::Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.entries)?;
        fs::write(self.entries.join(IGNORE_FILE), "*\n")
    }

    pub fn builds(&self) -> io::Result<PathBuf> {
        self.create()?;
        self.mark_used();
        Ok(self.entries.canonicalize()?.join("builds"))
    }

    fn locate(&self, key: &[u8; 32]) -> (blake3::Hash, PathBuf) {
        let name = blake3::keyed_hash(key, ENGINE_VERSION.as_bytes());
        (name, self.entries.join(name.to_hex().as_str()))
    }

    fn succeeds(&self, outcome: io::Result<()>) -> bool {
        outcome.map_err(|cause| self.first_failure.set(cause)).is_ok()
    }

    fn write(&self, key: &[u8; 32], payload: &[u8]) -> io::Result<()> {
        let (name, path) = self.locate(key);
        // Unlike a plain temporary file, it gets the usual permissions, so that a team can open up the folder and share it.
        let mut file = tempfile::Builder::new().make_in(&self.entries, |path| File::create_new(path))?;
        file.write_all(&[&checksum(&name, payload), payload].concat())?;
        file.persist(path)?;
        Ok(())
    }

    /// When each was last used, its size and its path. Those that a killed run left half written count too.
    fn list(&self) -> Vec<(SystemTime, u64, PathBuf)> {
        let describe = |entry: fs::DirEntry| {
            let facts = entry.metadata().ok().filter(|_| entry.file_name() != IGNORE_FILE)?;
            Some((facts.modified().ok()?, facts.len(), entry.path()))
        };
        fs::read_dir(&self.entries).into_iter().flatten().flatten().filter_map(describe).collect()
    }

    /// Keeps to the size limit. Returns a warning if something could not be written.
    pub fn close(&self) -> Option<String> {
        self.is_created.get()?;
        let mut entries = self.list();
        entries.sort();
        let mut total: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, path) in entries {
            if total > self.most_bytes && fs::remove_file(path).is_ok() {
                total -= bytes;
            }
        }
        self.first_failure.get().map(|cause| format!("results were not kept in {}: {cause}", self.entries.display()))
    }

    /// Returns how many bytes it held.
    pub fn empty(&self) -> io::Result<u64> {
        let bytes = self.list().iter().map(|(_, bytes, _)| bytes).sum();
        match fs::remove_dir_all(&self.entries) {
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
            _ => Ok(bytes),
        }
    }
}

impl Store for Folder {
    fn load(&self, key: &[u8; 32]) -> Option<Vec<u8>> {
        let ((name, path), mut bytes) = (self.locate(key), Vec::new());
        let mut file = File::open(path).ok()?;
        file.read_to_end(&mut bytes).ok()?;
        let (sum, payload) = bytes.split_first_chunk::<32>()?;
        file.set_modified(SystemTime::now()).ok();
        (*sum == checksum(&name, payload)).then(|| payload.to_vec())
    }

    fn save(&self, key: &[u8; 32], payload: &[u8]) {
        if *self.is_created.get_or_init(|| self.succeeds(self.create())) {
            self.succeeds(self.write(key, payload));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    #[test]
    fn an_altered_truncated_or_misplaced_entry_is_not_returned() {
        let place = tempfile::tempdir().unwrap();
        let folder = Folder::new(place.path(), 1000);
        folder.save(&[1; 32], b"proved");
        assert_eq!(folder.load(&[1; 32]).unwrap(), b"proved");
        let path = folder.locate(&[1; 32]).1;
        let whole = fs::read(&path).unwrap();
        for at in 0..whole.len() {
            let mut altered = whole.clone();
            altered[at] ^= 1;
            for bytes in [&altered, &whole[..at]] {
                fs::write(&path, bytes).unwrap();
                assert_eq!(folder.load(&[1; 32]), None);
            }
        }
        fs::write(folder.locate(&[2; 32]).1, whole).unwrap();
        assert_eq!(folder.load(&[2; 32]), None);
    }

    #[test]
    fn the_least_recently_used_go_first() {
        let place = tempfile::tempdir().unwrap();
        let folder = Folder::new(place.path(), 300);
        for number in 0..4 {
            folder.save(&[number; 32], &[0; 100]);
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
            File::open(folder.locate(&[number; 32]).1).unwrap().set_modified(long_ago).unwrap();
        }
        folder.load(&[0; 32]);
        assert_eq!(folder.close(), None);
        assert_eq!([0, 1, 2, 3].map(|number| folder.load(&[number; 32]).is_some()), [true, false, false, true]);
    }

    #[test]
    fn emptying_spares_the_users_own_files() {
        let place = tempfile::tempdir().unwrap();
        fs::write(place.path().join("notes"), "mine").unwrap();
        let folder = Folder::new(place.path(), 1000);
        folder.save(&[1; 32], b"12345678");
        assert_eq!(folder.empty().unwrap(), 40);
        assert_eq!(folder.load(&[1; 32]), None);
        assert!(place.path().join("notes").exists());
    }
}
