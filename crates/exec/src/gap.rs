//! Why paths were not accounted for.

use crate::{Machine, Site};
use everypath_solver::Doubt;
use everypath_term::ResourceExhausted;
use std::ops::RangeInclusive;

/// Inputs that were left out, and can be named.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bound {
    Iterations(usize),
    Recursion(usize),
    /// So many of the values of the named thing.
    Values(usize, &'static str),
    /// Steps of a transition system.
    Calls(usize),
    /// What has a length, and those that were tried.
    Lengths(Box<str>, Box<[RangeInclusive<u64>]>),
    /// In the words of the machine or the front end.
    Stated(Box<str>),
}

impl Bound {
    /// Whether all that is within this is within `other`, if both were met at one place.
    pub fn implies(&self, other: &Bound) -> bool {
        match (self, other) {
            (Bound::Iterations(own), Bound::Iterations(most)) | (Bound::Recursion(own), Bound::Recursion(most)) => {
                own <= most
            }
            (Bound::Values(own, what), Bound::Values(most, same)) => what == same && own <= most,
            (Bound::Lengths(what, own), Bound::Lengths(same, most)) => {
                what == same && own.iter().cloned().flatten().all(|length| most.iter().any(|it| it.contains(&length)))
            }
            _ => self == other,
        }
    }
}

impl From<String> for Box<Bound> {
    fn from(text: String) -> Box<Bound> {
        Box::new(Bound::Stated(text.into()))
    }
}

impl From<&str> for Box<Bound> {
    fn from(text: &str) -> Box<Bound> {
        text.to_string().into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Something that the machine does not model.
    Unsupported(Box<str>),
    /// A limit of the machine's own.
    GaveUp(Box<str>),
    Bound(Bound),
    /// No input was seen to get to the end within this bound.
    NeverFinishes(Bound),
    /// The claim holds within this bound, but too few generated inputs passed.
    Untested(Bound),
    /// A path depends on costs that this exploration did not count.
    Unmetered,
    OutOfTime,
    OutOfMemory,
    OutOfFuel,
    TooManyPaths,
    /// Calls nest deeper than this.
    TooDeep(usize),
    /// The solver could not say whether a failing path is feasible.
    Undecided(Doubt),
    /// The solver could not give the values of the named thing.
    Symbolic(&'static str, Doubt),
    /// The input of a solver or a search did not fail in a replay, which ended like this.
    Unconfirmed(Box<Run>),
    /// A failure is feasible from a state that may not be reachable.
    NotInductive,
    /// No measure of a loop was shown to fall.
    NoMeasure,
    /// A step changes something that induction cannot forget.
    LeftFootprint,
    /// The property holds, but the extremes that were asked for were not found.
    NoExtremes,
    /// The strategy has nothing to say.
    Untried,
}

impl Gap {
    /// Whether a solver might close it with more time.
    pub fn is_solver_timeout(&self) -> bool {
        matches!(self, Gap::Undecided(Doubt::TimedOut) | Gap::Symbolic(_, Doubt::TimedOut))
    }
}

impl From<ResourceExhausted> for Gap {
    fn from(resource: ResourceExhausted) -> Gap {
        match resource {
            ResourceExhausted::Memory => Gap::OutOfMemory,
            ResourceExhausted::Time => Gap::OutOfTime,
        }
    }
}

/// How a concrete run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    Passed,
    Failed,
    Discarded,
    /// It fails only for some of the values that the machine does not model.
    Ambiguous,
    CutShort(Gap),
}

/// A gap, and where it arose.
#[derive(Clone)]
pub struct Located<S> {
    pub gap: Gap,
    /// Innermost first.
    pub sites: Vec<S>,
}

impl<S> From<Gap> for Located<S> {
    fn from(gap: Gap) -> Located<S> {
        Located { gap, sites: Vec::new() }
    }
}

impl<M: Machine> Located<Site<M>> {
    pub fn is_like(&self, other: &Located<Site<M>>) -> bool {
        self.gap == other.gap && self.sites.iter().zip(&other.sites).take(1).all(|(a, b)| a == b)
    }
}
