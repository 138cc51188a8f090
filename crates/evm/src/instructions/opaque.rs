//! Calls of the pure functions that a lemma speaks of. Declared functions say whether one returns, and what.

use super::control::go_to_top;
use crate::frame::context_number;
use crate::machine::Trap;
use crate::signatures::{self, MOST_ITEMS, Signature};
use crate::{Code, Cx, Data, Evm, Host, Outcome, Slot, exit_with, pure_functions, word};
use everypath_exec::{Flow, Opacity, Pc};
use everypath_term::{Role, Sort, Term, Terms};

/// The return address of a call that is known not to return. No code can make this term.
pub fn nowhere(terms: &mut Terms) -> Term {
    terms.var(Role::Auxiliary, u32::MAX, Sort::Bits(256))
}

fn signature(code: &Code, target: Term) -> Option<Signature> {
    let entry = target.as_small().filter(|&target| code.target(target as usize).is_some())? as Pc + 1;
    let plan = code.subroutines().plan(code, entry);
    let is_costly = || plan.has_loop() || pure_functions::may_have_contract(code, entry);
    *plan.signature.get_or_init(|| is_costly().then(|| signatures::of(code, entry)).flatten())
}

/// The target of the call is on top of the stack. `None` if the body has to run.
#[inline(never)]
pub fn call<H: Host>(evm: &Evm<H>, code: &Code, cx: &mut Cx<'_, H>) -> Result<Option<Flow<Evm<H>>>, Trap> {
    let Some(Signature { digest, arguments, results }) = signature(code, cx.peek(0)) else { return Ok(None) };
    if cx.is_metered() || !cx.reserve(arguments + 2, MOST_ITEMS)? {
        return Ok(None);
    }
    let mut given = Vec::from_iter((1..=arguments).map(|depth| cx.peek(depth)));
    given.push(word(evm.fork(cx)? as usize));
    let Some((opacity, returns)) = cx.opaque_call(digest, &given) else { return Ok(None) };
    if cx.decide(returns)? {
        (0..=arguments).for_each(|_| _ = cx.pop());
        let back = cx.pop();
        for position in 0..results {
            let result = cx.result_of(returns, position);
            cx.push(result);
        }
        cx.push(back);
        return Ok(Some(Flow::Jump(go_to_top(code, cx)?)));
    }
    match opacity {
        Opacity::InProof => {
            cx.confirm_path()?;
            let nowhere = nowhere(cx.terms);
            cx.replace(arguments + 1, nowhere);
            Ok(None)
        }
        // Only here does the ending of the lemma not hang on what the function reverts with.
        Opacity::InLemma if context_number(cx, Slot::Depth)? == 0 && !H::reads_output(cx)? => {
            Ok(Some(exit_with(cx, Outcome::Revert, Data::default())))
        }
        Opacity::InLemma => Err(everypath_exec::Stop::Pruned.into()),
    }
}
