//! The queries of one proof that have no model. After an edit, only those that changed are sent again.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Digest = [u8; 32];

#[derive(Default)]
pub struct UnsatCache {
    earlier: BTreeSet<Digest>,
    current: Mutex<BTreeSet<Digest>>,
}

impl UnsatCache {
    /// `bytes` are trusted, so they must be what `to_bytes` gave in this version.
    pub fn from_bytes(bytes: &[u8]) -> UnsatCache {
        UnsatCache { earlier: bytes.as_chunks().0.iter().copied().collect(), current: Mutex::default() }
    }

    /// Of the queries that were asked this time.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.current().iter().flatten().copied().collect()
    }

    fn current(&self) -> MutexGuard<'_, BTreeSet<Digest>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn had(&self, digest: &Digest) -> bool {
        self.earlier.contains(digest)
    }

    pub(crate) fn add(&self, digest: Digest) {
        self.current().insert(digest);
    }
}
