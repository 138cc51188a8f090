//! Puts a refutation in the terms of the source.

use everypath_exec::{Assignment, Refutation, Site};
use everypath_iam::machine::{Claim, Iam, Point, locate};
use everypath_report::{Counterexample, Narrator, SourceLine};
use everypath_syntax::Span;

pub struct Narration<'m>(pub &'m Iam);

impl Narration<'_> {
    /// Cells that are zero are left out, as `run` allows.
    pub fn spell(&self, assignment: &Assignment) -> Vec<(String, String)> {
        let values = self
            .0
            .inputs
            .iter()
            .zip(0..)
            .map(|(input, index)| (input, input.value(assignment.get(index, input.sort()))));
        values
            .filter(|&(input, value)| input.cell.is_none() || value != 0)
            .map(|(input, value)| (input.name.clone(), value.to_string()))
            .collect()
    }

    fn line(&self, program: usize, span: Span) -> SourceLine {
        let source = &self.0.programs[program].source;
        let (number, text) = source.line(span);
        SourceLine { file: source.name.clone(), number, text: text.into() }
    }
}

impl Narrator<Iam> for Narration<'_> {
    fn locate(&self, sites: &[Site<Iam>]) -> Option<SourceLine> {
        match (locate(sites.first()?.pc), sites[0].routine) {
            ((program, Point::Instruction(index)), _) => Some(self.line(program, self.0.programs[program].span(index))),
            ((program, Point::End), Claim::Law(index)) => {
                Some(self.line(program, self.0.programs[program].laws[index].claim.span))
            }
            _ => None,
        }
    }

    fn explain(&self, refutation: &Refutation<Iam>) -> (String, Option<SourceLine>, Counterexample) {
        let failure = refutation.failure();
        let counterexample = Counterexample { inputs: self.spell(refutation.inputs()), trace: failure.state.lines() };
        (failure.what.clone(), Some(self.line(failure.program, failure.span)), counterexample)
    }
}
