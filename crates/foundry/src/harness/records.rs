//! The harness's memory: lists of records, kept in cells so that paths fork, merge and are summarised with them.

use super::{Cell, Cx, cell};
use crate::cheatcodes::hooks;
use everypath_evm::{Data, Log, word};
use everypath_exec::Stop;
use everypath_term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum List {
    Mocks,
    /// Of `mockFunction`.
    Redirects,
    ExpectedRevert,
    AssumedNoRevert,
    /// The reverts that `assumeNoRevert` was given.
    AcceptedReverts,
    ExpectedEmits,
    ExpectedCalls,
    ExpectedCreations,
    /// Those under way, while any is expected.
    Creations,
    /// Of the next creation, which gives its code back.
    Interceptions,
    Broadcast,
    /// Authorities with their nonces, until a broadcast sends them.
    Delegations,
    /// Has one record while a blob waits for a broadcast, and one while a signed transaction runs.
    Blob,
    SignedTransaction,
    /// The entries of `vm.accessList`.
    Prewarmed,
    GasSnapshot,
    SafeMemory,
    /// Of two words each, and the entries of mappings that were written.
    Hashes,
    Entries,
    /// These two are for `cheatcodes::hooks`.
    Hooks,
    HookedHashes,
    /// These three are for `cheatcodes::state_diffs`.
    AccountAccesses,
    StorageAccesses,
    OpenAccesses,
    Logs,
    Accesses,
    Snapshots,
    /// As `forks::pin` says.
    Forks,
    /// Addresses, each with whether it is persistent from then on.
    Persistence,
    /// The pins on which an account has been persistent, each with that account.
    Carried,
    /// The accounts that were used before the first fork was selected, and do not go along.
    Leftovers,
    StorageSnapshots,
    /// Private keys with their addresses.
    Keys,
    /// Each with its digest and its signer.
    Signatures,
    Variables,
    Files,
    /// Where `readLine` is in each file.
    OpenFiles,
    /// What the `serialize` cheatcodes have built.
    Objects,
    /// The keys that `sign` finds by address.
    Wallets,
    /// These three are no lists, and are read with `at`.
    Labels,
    Seed,
    ReadVariable,
    /// What the test contract said of its targets.
    Answers,
    /// The calls to make before a test, the first one last.
    Prelude,
    /// The values of a table test's arguments.
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Record(List, u32);

impl List {
    pub fn len(self, cx: &mut Cx<'_>) -> Result<usize, Stop> {
        let length = super::number(cx, Cell::Count(self))?;
        Ok(if length > 0 && hooks::hides(self, cx)? { 0 } else { length })
    }

    /// Oldest first.
    pub fn records(self, cx: &mut Cx<'_>) -> Result<Vec<Record>, Stop> {
        Ok((0..self.len(cx)? as u32).map(|index| Record(self, index)).collect())
    }

    /// A record that is not counted, so that paths which have written it still merge with those that have not.
    pub fn at(self, index: u32) -> Record {
        Record(self, index)
    }

    pub fn last(self, cx: &mut Cx<'_>) -> Result<Option<Record>, Stop> {
        Ok(self.len(cx)?.checked_sub(1).map(|index| Record(self, index as u32)))
    }

    fn set_len(self, cx: &mut Cx<'_>, length: usize) -> Result<(), Stop> {
        if hooks::hides(self, cx)? {
            return Err(Stop::unsupported("a storage hook's callback sets a mock, an expectation or a recording"));
        }
        cx.set(cell(Cell::Count(self)), word(length));
        Ok(())
    }

    /// The record can be read until the next is added.
    pub fn pop(self, cx: &mut Cx<'_>) -> Result<Option<Record>, Stop> {
        let last = self.last(cx)?;
        last.map_or(Ok(()), |Record(_, index)| self.set_len(cx, index as usize)).map(|()| last)
    }

    pub fn clear(self, cx: &mut Cx<'_>) -> Result<(), Stop> {
        self.set_len(cx, 0)
    }

    pub fn push(self, cx: &mut Cx<'_>, words: &[Term], texts: &[&Data]) -> Result<Record, Stop> {
        let length = self.len(cx)?;
        self.set_len(cx, length + 1)?;
        let record = Record(self, length as u32);
        (0..).zip(words).for_each(|(field, &value)| record.set(cx, field, value));
        (0..).zip(texts).for_each(|(field, data)| record.set_data(cx, field, data));
        Ok(record)
    }
}

/// Words and byte strings are numbered apart.
impl Record {
    pub fn index(self) -> u32 {
        self.1
    }

    pub fn get(self, cx: &mut Cx<'_>, field: u8) -> Term {
        cx.get(cell(Cell::Word(self, field)))
    }

    pub fn words<const N: usize>(self, cx: &mut Cx<'_>) -> [Term; N] {
        std::array::from_fn(|field| self.get(cx, field as u8))
    }

    pub fn number(self, cx: &mut Cx<'_>, field: u8) -> Result<usize, Stop> {
        super::number(cx, Cell::Word(self, field))
    }

    pub fn set(self, cx: &mut Cx<'_>, field: u8, value: Term) {
        cx.set(cell(Cell::Word(self, field)), value);
    }

    pub fn data(self, cx: &mut Cx<'_>, field: u8) -> Result<Data, Stop> {
        let length = super::number(cx, Cell::Length(self, field))?;
        let words = (0..length.div_ceil(32) as u32).map(|index| cx.get(cell(Cell::Bytes(self, field, index))));
        Ok(Data { words: words.collect(), length })
    }

    pub fn set_data(self, cx: &mut Cx<'_>, field: u8, data: &Data) {
        cx.set(cell(Cell::Length(self, field)), word(data.length));
        (0..).zip(&data.words).for_each(|(index, &value)| cx.set(cell(Cell::Bytes(self, field, index)), value));
    }

    /// A log takes the first word and the first two byte strings.
    pub fn log(self, cx: &mut Cx<'_>) -> Result<Log, Stop> {
        Ok(Log { emitter: self.get(cx, 0), topics: self.data(cx, 0)?.words, data: self.data(cx, 1)? })
    }

    pub fn set_log(self, cx: &mut Cx<'_>, log: &Log) {
        self.set(cx, 0, log.emitter);
        self.set_data(cx, 0, &Data::from_words(log.topics.clone()));
        self.set_data(cx, 1, &log.data);
    }
}
