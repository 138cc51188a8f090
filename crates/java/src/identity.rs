//! Whether code can tell one string from an equal one.

use crate::input::Codebase;
use everypath_exec::Dependencies;
use everypath_jvm::program::class::Method;
use everypath_jvm::program::code::Instruction;
use everypath_jvm::program::types::Kind;

/// What may go by identity in the library. All else there follows a false `==` with `equals`.
const BY_IDENTITY: [&str; 11] = [
    "java.lang.System.identityHashCode",
    "java.lang.invoke.VarHandle.",
    "java.lang.ref.",
    "java.util.Arrays.compare",
    "java.util.Arrays.mismatch",
    "java.util.IdentityHashMap.",
    "java.util.Objects.compare",
    "java.util.Objects.toIdentityString",
    "java.util.concurrent.atomic.AtomicMarkableReference.",
    "java.util.concurrent.atomic.AtomicReference",
    "java.util.concurrent.atomic.AtomicStampedReference.",
];

fn compares_references(instruction: &Instruction) -> bool {
    matches!(instruction, Instruction::Branch { kind: Kind::Reference, against_zero: false, .. })
}

/// By one of the program's methods that were `touched`.
pub fn may_be_observed(code: &Codebase, touched: &Dependencies) -> bool {
    let observes = |method: &'static Method| {
        // A description also names what a method reference stands for.
        let (text, _) = code.program.describe(method);
        code.program.code(method).is_some_and(|code| code.instructions.iter().any(compares_references))
            || BY_IDENTITY.iter().any(|name| text.contains(name))
    };
    code.methods_in(touched).any(observes)
}
