//! Findings that outlive a run.

mod folder;
mod place;

pub use place::cache_folder;

use crate::job::Job;
use crate::settings::Switches;
use everypath_exec::Store;
use everypath_report::{Finding, Lifetime};
use folder::Folder;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// So that undoing an edit, or changing branch and back, costs nothing.
const MOST_VERSIONS_PER_PROPERTY: usize = 4;

type Digest = [u8; 32];

/// A finding, and what must be unchanged for it to stand.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub finding: Finding,
    /// Any one of these lists will do.
    conditions: Vec<Vec<(String, Digest)>>,
    timeout: Duration,
}

impl Record {
    pub fn new(job: &Job<'_>, finding: Finding, timeout: Duration) -> Record {
        let digested = |name: &String| Some((name.clone(), job.suite.digest(job.index, name)?));
        let conditions = finding.depends_on.iter().filter_map(|names| names.iter().map(digested).collect()).collect();
        Record { finding, conditions, timeout }
    }

    pub fn holds(&self, job: &Job<'_>) -> bool {
        let is_unchanged = |(name, digest): &(String, Digest)| job.suite.digest(job.index, name) == Some(*digest);
        self.conditions.iter().any(|condition| condition.iter().all(is_unchanged))
    }

    fn stands_for(&self, timeout: Duration) -> bool {
        match self.finding.lifetime() {
            Lifetime::Any => true,
            Lifetime::NoMoreTime => timeout <= self.timeout,
            Lifetime::None => false,
        }
    }
}

pub struct Cache {
    pub folder: Arc<Folder>,
    switches: Switches,
    timeout: Duration,
}

impl Cache {
    pub fn open(place: &Path, most_bytes: u64, switches: Switches, timeout: Duration) -> Cache {
        place::make_room_for(place);
        let folder = Arc::new(Folder::new(place, most_bytes));
        folder.mark_used();
        Cache { folder, switches, timeout }
    }

    /// The property's key and its records, the newest first.
    fn records(&self, job: &Job<'_>) -> Option<(Digest, Vec<Record>)> {
        let mut key = blake3::Hasher::new_keyed(&job.suite.fingerprint(job.index)?);
        let key = key.update(&postcard::to_stdvec(&(self.switches, &job.name)).ok()?).finalize().into();
        Some((key, self.folder.load(&key).and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()))
    }

    pub fn find(&self, job: &Job<'_>) -> Option<Finding> {
        let record =
            self.records(job)?.1.into_iter().find(|record| record.stands_for(self.timeout) && record.holds(job))?;
        let mut finding = record.finding;
        finding.is_cached = true;
        Some(finding)
    }

    pub fn keep(&self, job: &Job<'_>, finding: &Finding) {
        let Some((key, mut records)) = self.records(job).filter(|_| finding.lifetime() != Lifetime::None) else {
            return;
        };
        let record = Record::new(job, finding.clone(), self.timeout);
        if !record.conditions.is_empty() {
            records.retain(|other| other.conditions != record.conditions);
            records.insert(0, record);
            records.truncate(MOST_VERSIONS_PER_PROPERTY);
            postcard::to_stdvec(&records).iter().for_each(|bytes| self.folder.save(&key, bytes));
        }
    }
}

/// Returns how many bytes the cache at `place` held.
pub fn empty_cache(place: &Path) -> std::io::Result<u64> {
    Folder::new(place, 0).empty()
}

/// For what a compiler makes of generated sources. It goes when the cache at `place` is emptied.
pub fn build_folder(place: &Path) -> std::io::Result<std::path::PathBuf> {
    Folder::new(place, 0).builds()
}
