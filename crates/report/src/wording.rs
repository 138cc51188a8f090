//! The engine's reasons, in the user's words.

use everypath_exec::{Assumption, Bound, Gap, Run};

pub const NOT_SHOWN_REACHABLE: &str =
    "some input gets past the assumptions and to the end, which was neither shown nor ruled out";

pub fn assumption(assumption: &Assumption) -> String {
    match assumption {
        Assumption::Stated(text) => text.to_string(),
        Assumption::Reachable => NOT_SHOWN_REACHABLE.into(),
        Assumption::NoPreimage(constant) => format!("no input hashes to {constant:#066x}, for which none is known"),
    }
}

pub fn bound(bound: &Bound) -> String {
    match bound {
        Bound::Iterations(most) => format!("at most {most} iterations of a loop"),
        Bound::Recursion(most) => format!("at most {most} levels of recursion"),
        Bound::Values(most, what) => format!("only {most} of the values of {what}"),
        Bound::Calls(1) => "sequences of at most 1 call".into(),
        Bound::Calls(most) => format!("sequences of at most {most} calls"),
        Bound::Lengths(what, ranges) => {
            let spelled = ranges.iter().map(|range| match (range.start(), range.end()) {
                (start, end) if start == end => start.to_string(),
                (start, end) => format!("{start} to {end}"),
            });
            format!("{what}: {}", spelled.collect::<Vec<_>>().join(", "))
        }
        Bound::Stated(text) => text.to_string(),
    }
}

pub fn gap(gap: &Gap) -> String {
    match gap {
        Gap::Unsupported(text) | Gap::GaveUp(text) => text.to_string(),
        Gap::Bound(limit) => bound(limit),
        Gap::NeverFinishes(limit) => format!("no input was seen to finish within {}", bound(limit)),
        Gap::Untested(limit) => format!("it holds within {}, but too few generated inputs passed", bound(limit)),
        Gap::OutOfTime => "the time ran out".into(),
        Gap::OutOfMemory => "it took more than 2 GB of memory".into(),
        Gap::Unmetered => "the result depends on gas, and there was no time to count it".into(),
        Gap::OutOfFuel => "the run took too many steps".into(),
        Gap::TooManyPaths => "there are too many paths that cannot be merged".into(),
        Gap::TooDeep(most) => format!("calls nest more than {most} deep"),
        Gap::Undecided(doubt) => format!("a failure was not ruled out: {doubt}"),
        Gap::Symbolic(what, doubt) => format!("{what} is symbolic, and {doubt}"),
        Gap::Unconfirmed(replay) => {
            format!("a failure was not ruled out: the input that was found {}", run(replay))
        }
        Gap::NotInductive => "no invariant was found".into(),
        Gap::NoMeasure => "the loop was not shown to end".into(),
        Gap::LeftFootprint => "a call changes something that induction cannot forget".into(),
        Gap::NoExtremes => "the property holds, but its least and greatest values were not found".into(),
        Gap::Untried => "no strategy applies".into(),
    }
}

/// Completes a sentence about an input.
pub fn run(run: &Run) -> String {
    match run {
        Run::Passed | Run::Discarded => "does not fail when it is run".into(),
        Run::Failed => "fails".into(),
        Run::Ambiguous => "fails only for some of the values that are not modelled".into(),
        Run::CutShort(why) => format!("could not be run to the end: {}", gap(why)),
    }
}
