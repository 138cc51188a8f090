//! Proofs that Lean's kernel has checked.

use crate::{Domain, Proof, Report, Verdict};
use everypath_exec::Gap;

const STANDARD_AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];

/// For the claim that `theorem` states. `output` is Lean's, on a file that has `#print axioms` for it.
pub fn by_lean<D: Domain>(theorem: &str, output: &str) -> Report<D> {
    if is_accepted(theorem, output) {
        Report::of(Verdict::Proved(Proof::unconditional()))
    } else {
        Report::unknown(Gap::GaveUp("Lean found no proof".into()))
    }
}

/// Lean goes on after an error, and leaves `sorryAx` in whatever it could not prove.
fn is_accepted(theorem: &str, output: &str) -> bool {
    let about = format!("'{theorem}' ");
    let report: String = output.lines().skip_while(|line| !line.starts_with(&about)).collect();
    let report = report.strip_prefix(&about).unwrap_or("");
    let axioms = report.strip_prefix("depends on axioms: [").and_then(|rest| rest.split_once(']'));
    axioms.is_some_and(|(list, _)| list.split(',').all(|axiom| STANDARD_AXIOMS.contains(&axiom.trim())))
        || report.starts_with("does not depend on any axioms")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_standard_axioms_count() {
        let accepts = |output: &str| super::is_accepted("f_law_1", output);
        assert!(accepts(
            "'f_law_1' depends on axioms: [propext,\n Quot.sound]\n'f_law_2' depends on axioms: [sorryAx]"
        ));
        assert!(accepts("'f_law_1' does not depend on any axioms"));
        assert!(!accepts("'f_law_1' depends on axioms: [propext,\n sorryAx]"));
        assert!(!accepts("'f_law_10' does not depend on any axioms"));
        assert!(!accepts(""));
    }
}
