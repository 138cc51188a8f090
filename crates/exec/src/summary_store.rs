//! Summaries that outlive a run.

use crate::summary::Summary;
use crate::summary_cache::SummaryKey;
use crate::{Dependency, Engine, Key, Location, Machine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use std::sync::Arc;

/// Older ones are dropped: they were most likely made for callees that have since been edited.
const MOST_KEPT_PER_SUBJECT: usize = 8;

/// Keeps bytes between runs of one version of the engine. It may forget them, but never returns others.
pub trait Store: Debug + Send + Sync {
    fn load(&self, key: &[u8; 32]) -> Option<Vec<u8>>;

    fn save(&self, key: &[u8; 32], bytes: &[u8]);
}

/// What a machine needs for its summaries to be kept.
pub trait Storable: Machine<Cell: Serialize + DeserializeOwned, Exit: Serialize + DeserializeOwned> {
    /// A digest of the subject's own code and of the machine's settings. What it calls must be pinned.
    fn digest(&self, subject: &SummaryKey<Self>) -> Option<[u8; 32]>;

    /// Whether a summary may be kept although it depends on this, which must then be pinned or in the digest.
    fn is_covered(dependency: &Dependency) -> bool;

    /// Whether this cell's values mean the same in the next run.
    fn is_portable(cell: Self::Cell) -> bool;
}

type Summaries<M> = Vec<Arc<Summary<M>>>;
type Encoded = Vec<u8>;

pub struct SummaryStore<M: Machine> {
    pub load: fn(&Engine<M>, &SummaryKey<M>) -> Summaries<M>,
    pub save: fn(&Engine<M>, &SummaryKey<M>, &Summary<M>),
}

impl<M: Storable> Engine<M> {
    /// Keeps summaries in the store of its options, if there is one.
    pub fn with_summary_store(mut self) -> Engine<M> {
        self.store = self.options.store.is_some().then_some(SummaryStore { load: Self::load, save: Self::save });
        self
    }

    /// The store, the subject's key, and the encoded summaries that are kept under it.
    fn shelved(&self, subject: &SummaryKey<M>) -> Option<(&dyn Store, [u8; 32], Vec<Encoded>)> {
        let (store, digest) = (self.options.store.as_deref()?, self.machine.digest(subject)?);
        let kind = [subject.open_banks, self.options.merge.into(), self.options.summarise_all.into()];
        let key = blake3::keyed_hash(&digest, &kind).into();
        Some((store, key, store.load(&key).and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()))
    }

    fn load(&self, subject: &SummaryKey<M>) -> Summaries<M> {
        let encoded = self.shelved(subject).into_iter().flat_map(|(_, _, encoded)| encoded);
        encoded.filter_map(|bytes| postcard::from_bytes(&bytes).ok()).collect()
    }

    fn save(&self, subject: &SummaryKey<M>, summary: &Summary<M>) {
        let is_portable = |location| !matches!(location, Location::Cell(Key::Cell(cell)) if !M::is_portable(cell));
        let may_keep = summary.code.iter().all(M::is_covered)
            && summary.locations().all(is_portable)
            && summary.leaves_as_told(&mut self.machine.terms());
        if may_keep
            && let Some((store, key, mut encoded)) = self.shelved(subject)
            && let Ok(bytes) = postcard::to_stdvec(summary)
        {
            encoded.retain(|other| *other != bytes);
            encoded.insert(0, bytes);
            encoded.truncate(MOST_KEPT_PER_SUBJECT);
            postcard::to_stdvec(&encoded).iter().for_each(|bytes| store.save(&key, bytes));
        }
    }
}
