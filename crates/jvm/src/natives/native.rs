//! What all native methods share.

use crate::machine::{Run, Trap};
use crate::program::class::Method;
use everypath_exec::Stop;
use everypath_term::Term;

/// Gets the receiver first. It may return a Bool for a `boolean`, and anything for `void`.
pub type Native = fn(&mut Run<'_, '_>, &'static Method, &[Term]) -> Result<Term, Trap>;

pub const VOID: Term = Term::FALSE;

/// The text of an argument that the model makes sure is constant.
pub fn words(run: &mut Run<'_, '_>, string: Term) -> Result<String, Trap> {
    let string = run.object(string)?;
    let text = run.constant_text(string).ok_or_else(|| Stop::unsupported("a name is symbolic"))?;
    Ok(String::from_utf16_lossy(&text))
}
