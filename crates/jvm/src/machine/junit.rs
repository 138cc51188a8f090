//! What the machine knows of test frameworks. Their assertions are otherwise code like any other.

use super::calls::ASSERTION_ERROR;
use super::{Run, Trap, frames};
use crate::program::TEST_RUNNER;
use crate::program::class::Method;
use crate::program::code::Instruction;

const FRAMEWORKS: [&str; 9] = [
    "com/code_intelligence/jazzer/",
    "com/google/common/truth/",
    "junit/",
    "net/jqwik/",
    "org/apiguardian/",
    "org/assertj/",
    "org/hamcrest/",
    "org/junit/",
    "org/opentest4j/",
];

pub fn is_in_framework(class: &str) -> bool {
    FRAMEWORKS.iter().any(|package| class.starts_with(package))
}

/// Whether the method only words a failure and throws it.
fn reports_failure(method: &Method) -> bool {
    match method.class.name.strip_prefix("org/junit/") {
        Some("jupiter/api/AssertionFailureBuilder") => method.name == "buildAndThrow",
        Some("jupiter/api/AssertionUtils" | "Assert") => method.name.starts_with("fail"),
        _ => false,
    }
}

impl Run<'_, '_> {
    /// Whether a proof may count a call of `method` as the test's failure, and so skip a message about symbolic values.
    /// A mistake here costs only the proof, since the replay runs all the code.
    pub(super) fn is_sure_to_fail(&mut self, method: &Method) -> Result<bool, Trap> {
        if !reports_failure(method) || !self.cx.is_symbolic() {
            return Ok(false);
        }
        self.cx.refuse_in_summary()?;
        let (program, error) = (self.jvm.program, self.jvm.program.class(ASSERTION_ERROR)?);
        for site in frames(program, &self.cx.backtrace()) {
            let (code, class) = (program.code(site.routine).expect("it has a frame"), &site.routine.class.name);
            if code.instructions.iter().any(|each| matches!(each, Instruction::Uncaught)) {
                return Ok(true);
            }
            let throws_again =
                class == "org/junit/jupiter/api/AssertAll" || (class == TEST_RUNNER && site.routine.name != "expect");
            for handler in code.handlers.iter().filter(|handler| handler.range.contains(&site.pc) && !throws_again) {
                let caught = handler.class.as_ref().map(|link| program.link_class(link)).transpose()?;
                if caught.is_some_and(|caught| caught.is_a(error) || error.is_a(caught)) {
                    return Ok(false);
                }
            }
        }
        Ok(false)
    }
}
