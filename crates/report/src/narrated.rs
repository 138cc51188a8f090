//! Reports that are already in the user's words, and so outlive the machine that they were about.

use crate::{Counterexample, Narrator, SourceLine};
use everypath_prove::{Domain, Report};

pub struct Narrated;

impl Domain for Narrated {
    type Counterexample = (String, Option<SourceLine>, Counterexample);
    type Site = SourceLine;
}

impl Narrated {
    pub fn of<D: Domain>(report: Report<D>, narrator: &impl Narrator<D>) -> Report<Narrated> {
        report.translate(|sites| Vec::from_iter(narrator.locate(sites)), |refutation| narrator.explain(refutation))
    }
}

impl Narrator<Narrated> for Narrated {
    fn locate(&self, sites: &[SourceLine]) -> Option<SourceLine> {
        sites.first().cloned()
    }

    fn explain(&self, explanation: &<Narrated as Domain>::Counterexample) -> <Narrated as Domain>::Counterexample {
        explanation.clone()
    }
}
