//! One iteration of a loop without branches, from a `JUMPI` back to it, as terms over the items of the stack.

use super::{arithmetic, immediate};
use crate::layers::FAR;
use crate::opcode::{self, *};
use crate::subroutines::label_at;
use crate::{Code, Cx, Evm, Host, ONE, ZERO, word};
use everypath_exec::Pc;
use everypath_term::{Op, Role, Sort, Substitution, Term, Terms};

const MOST_INSTRUCTIONS: usize = 400;
const MOST_ITEMS: usize = 24;
/// Far past the variables of the solver's own.
const FIRST_VARIABLE: u32 = 1 << 29;

#[derive(Clone, Copy)]
pub struct Access {
    pub opcode: u8,
    /// It moves on by one word in each iteration.
    pub place: Term,
}

pub struct Body {
    /// Whether the jump leads into it.
    pub is_taken: bool,
    /// From the top down, the variable for each item, and the constant by which it grows, unless it is overwritten.
    pub items: Vec<(Term, Option<Term>)>,
    /// For each item, what an iteration leaves there, if that follows from the items that grow by constants.
    pub left: Vec<Option<Term>>,
    /// The most that the stack grows by.
    pub growth: usize,
    /// Another iteration follows if `counter < limit`. The first grows by `step`, and the second stays.
    pub counter: Term,
    pub limit: Term,
    pub step: Term,
    pub load: Option<Access>,
    /// The variable for what is loaded.
    pub loaded: Term,
    pub store: Option<Access>,
    pub stored: Term,
    /// Unless this holds, the iteration leaves by another way.
    pub checks: Term,
}

fn variable(terms: &mut Terms, number: usize) -> Term {
    terms.var(Role::Auxiliary, FIRST_VARIABLE + number as u32, Sort::Bits(256))
}

/// A hint: whether the code from `pc` on goes straight to a revert.
fn is_doomed(code: &Code, mut pc: usize) -> bool {
    let mut label = None;
    for _ in 0..MOST_INSTRUCTIONS / 4 {
        let next = match (code.bytes().get(pc), label) {
            (Some(&(REVERT | INVALID)), _) => return true,
            (Some(&JUMP), Some(label)) => label as usize,
            (Some(&(JUMP | JUMPI | RETURN | STOP)) | None, _) => break,
            (Some(&opcode), _) => pc + 1 + opcode::immediate_length(opcode),
        };
        (label, pc) = (label_at(code, pc), next);
    }
    false
}

impl Body {
    /// A variable for the number of an iteration.
    pub fn iteration(terms: &mut Terms) -> Term {
        let number = terms.var(Role::Auxiliary, FIRST_VARIABLE - 1, Sort::Bits(FAR.ilog2() as u16));
        terms.resize(number, 256)
    }

    /// From the variables of the items that grow by constants to their values in the iteration of that `number`.
    pub fn values_in<H: Host>(&self, number: Term, cx: &mut Cx<'_, H>) -> Substitution {
        let value = |(depth, &(item, stride)): (usize, &(Term, Option<Term>))| {
            let growth = cx.terms.mul(number, stride?);
            Some((item, cx.terms.add(cx.peek(depth), growth)))
        };
        self.items.iter().enumerate().filter_map(value).collect()
    }

    /// The operands of the `JUMPI` at `head` have been popped.
    pub fn find<H: Host>(evm: &Evm<H>, code: &Code, head: Pc, target: Term, cx: &mut Cx<'_, H>) -> Option<Body> {
        [false, true].into_iter().filter(|_| target.is_constant()).find_map(|is_taken| {
            let (count, loaded) = (cx.stack().len().min(MOST_ITEMS), variable(cx.terms, MOST_ITEMS));
            let items = (0..count).map(|depth| (variable(cx.terms, depth), None)).collect();
            let (counter, limit, step, stored, checks) = (ZERO, ZERO, ZERO, ZERO, Term::TRUE);
            let mut body = Body {
                is_taken,
                items,
                left: Vec::new(),
                growth: 0,
                counter,
                limit,
                step,
                load: None,
                loaded,
                store: None,
                stored,
                checks,
            };
            let mut stack = body.run(evm, code, (head as usize, target), cx)?;
            let (again, condition) = (stack.pop()?, stack.pop()?);
            (again == target && stack.len() == count).then_some(())?;
            body.with_strides(&stack, condition, cx.terms)
        })
    }

    /// Returns the stack at the next arrival at `head`.
    fn run<H: Host>(
        &mut self,
        evm: &Evm<H>,
        code: &Code,
        (head, target): (usize, Term),
        cx: &mut Cx<'_, H>,
    ) -> Option<Vec<Term>> {
        let landing = |target: Term| Some(target.as_small()? as usize).filter(|&pc| code.target(pc).is_some());
        let mut stack: Vec<Term> = self.items.iter().rev().map(|&(item, _)| item).collect();
        let mut pc = if self.is_taken { landing(target)? } else { head + 1 };
        for _ in 0..MOST_INSTRUCTIONS {
            self.growth = self.growth.max(stack.len().saturating_sub(self.items.len()));
            if pc == head {
                return Some(stack);
            }
            let is_watched = matches!(code.flags.get(pc), Some(Some(_)));
            let opcode = *code.bytes().get(pc).filter(|_| pc < code.known_until && !is_watched)?;
            let shape =
                SHAPES[usize::from(opcode)].filter(|it| evm.is_from(cx, it.since).is_ok_and(|is_from| is_from))?;
            let (lowest, top) = (stack.len().checked_sub(shape.takes.into())?, stack.len().wrapping_sub(1));
            let mut next = pc + 1 + immediate_length(opcode);
            match opcode {
                PUSH0 => stack.push(ZERO),
                PUSH1..=PUSH32 => stack.push(immediate(code, pc + 1, immediate_length(opcode), cx)),
                DUP1..=DUP16 => stack.push(stack[lowest]),
                SWAP1..=SWAP16 => stack.swap(lowest, top),
                POP | JUMPDEST => stack.truncate(lowest),
                JUMP => next = landing(stack.pop()?)?,
                JUMPI => {
                    let (other, is_set) = (landing(stack.pop()?)?, cx.terms.is_nonzero(stack.pop()?));
                    let is_taken = if is_set.is_constant() { is_set == Term::TRUE } else { is_doomed(code, next) };
                    (is_set.is_constant() || is_taken || is_doomed(code, other)).then_some(())?;
                    let check = if is_taken { is_set } else { cx.terms.not(is_set) };
                    (self.checks, next) = (cx.terms.and(self.checks, check), if is_taken { other } else { next });
                }
                MLOAD | CALLDATALOAD | SLOAD if self.load.is_none() && self.store.is_none() => {
                    self.load = Some(Access { opcode, place: std::mem::replace(&mut stack[top], self.loaded) });
                }
                MSTORE | SSTORE if self.store.is_none() => {
                    (self.store, self.stored) = (Some(Access { opcode, place: stack.pop()? }), stack.pop()?);
                }
                ADD..=CLZ if opcode != EXP => {
                    stack.drain(lowest..).for_each(|operand| cx.push(operand));
                    arithmetic::execute(opcode, cx).expect("only a power asks questions");
                    stack.push(cx.pop());
                }
                _ => return None,
            }
            pc = next;
        }
        None
    }

    /// `stack` and `condition` are what the next arrival has.
    fn with_strides(mut self, stack: &[Term], condition: Term, terms: &mut Terms) -> Option<Body> {
        for ((item, stride), &next) in self.items.iter_mut().zip(stack.iter().rev()) {
            *stride = Some(terms.sub(next, *item)).filter(|stride| stride.is_constant());
        }
        let is_known = |variable: &Term| self.items.iter().any(|&(item, stride)| item == *variable && stride.is_some());
        let left = |&next: &Term| terms.variables(&[next]).iter().all(is_known).then_some(next);
        self.left = stack.iter().rev().map(left).collect();
        // What is loaded or overwritten may be anything else the next time.
        let next = |(number, &(item, stride)): (usize, &(Term, Option<Term>))| match stride {
            Some(stride) => (item, terms.add(item, stride)),
            None => (item, variable(terms, MOST_ITEMS + 1 + number)),
        };
        let mut later: Substitution = self.items.iter().chain([&(self.loaded, None)]).enumerate().map(next).collect();
        let mut grows_by = |terms: &mut Terms, term: Term, step: Term| {
            let (next, expected) = (later.apply(terms, term), terms.add(term, step));
            terms.eq(next, expected) == Term::TRUE
        };
        let stays = terms.is_zero(condition);
        let goes_round = if self.is_taken { terms.not(stays) } else { stays };
        [self.counter, self.limit] =
            terms.matching(goes_round, Op::Ult).filter(|[counter, _]| counter.width() == 256)?;
        self.step = [ONE, word(32)].into_iter().find(|&step| grows_by(terms, self.counter, step))?;
        let is_steady = [self.load, self.store].into_iter().flatten().all(|Access { opcode, place }| {
            grows_by(terms, place, if matches!(opcode, SLOAD | SSTORE) { ONE } else { word(32) })
        });
        (is_steady && grows_by(terms, self.limit, ZERO)).then_some(self)
    }
}
