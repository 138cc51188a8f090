//! The evidence that no path was left open, but for those beyond a bound that it names.

use everypath_exec::{Bound, Premises};

/// A loop that was proved for any number of iterations.
#[derive(Clone)]
pub struct Induction<S> {
    pub sites: Vec<S>,
    /// Claims in which `k` counts the iterations since the entry.
    pub invariant: Vec<String>,
    /// What falls with each iteration, if the loop is claimed to end.
    pub measure: Option<String>,
}

/// Something that a proof needed.
#[derive(Clone)]
pub enum Method<S> {
    LoopInduction(Induction<S>),
    /// With the function's name. The claims are its postconditions.
    RecursionInduction(Option<String>, Induction<S>),
    /// The most iterations of a loop that were unrolled on unknown conditions.
    Unrolling(usize),
    /// The most values that a term was split into.
    Cases(usize),
    CallInduction {
        with_peers: bool,
    },
    /// A fact that an induction over calls found and proved, and where it holds.
    Inferred(String),
    /// The name of a property that was assumed, having been proved.
    Lemma(String),
    /// In the words of the front end.
    Stated(String),
}

#[derive(Clone)]
pub struct Proof<S> {
    pub(crate) premises: Premises,
    pub(crate) methods: Vec<Method<S>>,
    /// Each with where it was met, innermost first.
    pub(crate) bounds: Vec<(Bound, Vec<S>)>,
    /// Of two bounded proofs of one claim, the deeper covers more.
    pub(crate) depth: usize,
}

impl<S> Proof<S> {
    pub(crate) fn unconditional() -> Proof<S> {
        Proof { premises: Premises::default(), methods: Vec::new(), bounds: Vec::new(), depth: 0 }
    }

    pub(crate) fn translate<T>(self, locate: impl Fn(&[S]) -> Vec<T>) -> Proof<T> {
        let Proof { premises, methods, bounds, depth } = self;
        let method = |method| match method {
            Method::LoopInduction(Induction { sites, invariant, measure }) => {
                Method::LoopInduction(Induction { sites: locate(&sites), invariant, measure })
            }
            Method::Unrolling(most) => Method::Unrolling(most),
            Method::Cases(most) => Method::Cases(most),
            Method::CallInduction { with_peers } => Method::CallInduction { with_peers },
            Method::Inferred(text) => Method::Inferred(text),
            Method::Lemma(name) => Method::Lemma(name),
            Method::RecursionInduction(name, Induction { sites, invariant, measure }) => {
                Method::RecursionInduction(name, Induction { sites: locate(&sites), invariant, measure })
            }
            Method::Stated(text) => Method::Stated(text),
        };
        let bounds = bounds.into_iter().map(|(bound, sites)| (bound, locate(&sites))).collect();
        Proof { premises, methods: methods.into_iter().map(method).collect(), bounds, depth }
    }

    pub fn premises(&self) -> &Premises {
        &self.premises
    }

    pub fn methods(&self) -> &[Method<S>] {
        &self.methods
    }

    pub fn bounds(&self) -> &[(Bound, Vec<S>)] {
        &self.bounds
    }
}

impl<S: PartialEq> Proof<S> {
    /// For a claim whose inputs fall into two cases.
    pub(crate) fn and(mut self, other: Proof<S>) -> Proof<S> {
        let depths = [&self, &other].into_iter().filter(|proof| !proof.bounds.is_empty()).map(|proof| proof.depth);
        self.depth = depths.min().unwrap_or(0);
        self.rest_on(other);
        self
    }

    /// Makes this rest on all that `other` does.
    pub(crate) fn rest_on(&mut self, other: Proof<S>) {
        let Proof { premises, methods, bounds, depth: _ } = other;
        self.premises.add(premises);
        self.methods.extend(methods);
        for (bound, sites) in bounds {
            let is_here = |known: &Vec<S>| known.first() == sites.first();
            if !self.bounds.iter().any(|(known, at)| is_here(at) && known.implies(&bound)) {
                self.bounds.retain(|(known, at)| !(is_here(at) && bound.implies(known)));
                self.bounds.push((bound, sites));
            }
        }
    }
}
