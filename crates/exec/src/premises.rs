//! What a result rests on. Whatever stands in for execution carries it, and whoever uses that thing adds it to their own.

use everypath_term::U256;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeSet;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Dependency {
    /// The id of some code, and which part of it. Both mean what the machine says.
    Code(U256, u64),
    /// What the machine's dictionary says of the input of this hash.
    Preimage(U256),
    Named(String),
}

pub type Dependencies = FxHashSet<Dependency>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Assumption {
    /// In the words of the machine or the front end.
    Stated(Cow<'static, str>),
    /// Some input gets to the end, which was neither shown nor ruled out.
    Reachable,
    /// No input hashes to this constant.
    NoPreimage(U256),
}

#[derive(Clone, Debug, Default)]
pub struct Premises {
    pub assumptions: BTreeSet<Assumption>,
    /// The code that was touched.
    pub code: Dependencies,
}

impl Premises {
    pub fn add(&mut self, other: Premises) {
        let Premises { assumptions, code } = other;
        self.assumptions.extend(assumptions);
        self.code.extend(code);
    }
}
