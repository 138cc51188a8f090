//! Finds recursive methods that only compute a number, so that a call of one can be replaced by an unknown.

use super::Program;
use super::class::Method;
use super::code::{Arithmetic, Constant, Dispatch, Instruction};
use super::types::Kind;

impl Program {
    /// Whether `method` can call itself, and neither it nor its callees can throw or touch the heap.
    pub fn is_pure_recursion(&self, method: &'static Method) -> bool {
        *method.is_pure_recursion.get_or_init(|| {
            let (mut reached, mut pending) = (Vec::new(), vec![method]);
            while let Some(caller) = pending.pop() {
                let Some(callees) = self.callees_if_pure(caller) else { return false };
                for callee in callees {
                    if !reached.contains(&callee) {
                        reached.push(callee);
                        pending.push(callee);
                    }
                }
            }
            reached.contains(&method)
        })
    }

    /// Calls stay within the class, which is initialised already.
    fn callees_if_pure(&self, method: &'static Method) -> Option<Vec<&'static Method>> {
        use Instruction as I;
        let (instructions, mut callees) = (&self.code(method)?.instructions, Vec::new());
        for (pc, instruction) in instructions.iter().enumerate() {
            let is_pure = match instruction {
                I::Push(constant) => matches!(**constant, Constant::Bits(..)),
                I::Arithmetic(Kind::Int | Kind::Long, Arithmetic::Divide | Arithmetic::Remainder) => {
                    matches!(instructions[..pc].last(), Some(I::Push(divisor)) if matches!(**divisor, Constant::Bits(_, 1..)))
                }
                I::Invoke(call) => {
                    let callee = self.link_method(&call.method).ok()?;
                    callees.push(callee);
                    call.dispatch == Dispatch::Static && callee.class.id == method.class.id
                }
                I::Load(..) | I::Store(..) | I::Increment(..) | I::Drop(_) | I::Duplicate { .. } | I::Swap => true,
                I::Arithmetic(..) | I::Negate(_) | I::Convert(..) | I::Compare(..) | I::Return(_) => true,
                other => other.jumps(),
            };
            is_pure.then_some(())?;
        }
        Some(callees)
    }
}
