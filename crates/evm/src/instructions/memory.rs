//! Memory, and copying into it.

use crate::frame::{self, CALLDATA, CALLDATA_SHIFT, MEMORY, RETURNDATA, Span, at_most, context_number};
use crate::machine::Trap;
use crate::opcode::*;
use crate::world::as_address;
use crate::{Code, Cx, Data, Evm, Fault, Host, ONE, Opaque, Slot, word};
use everypath_term::Term;

#[inline(always)]
pub fn load<H: Host>(code: &Code, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let offset = cx.pop();
    let span = Span::new(cx, code, offset, word(32))?;
    let value = frame::read_word(cx, MEMORY, span.offset);
    cx.push(value);
    Ok(())
}

#[inline(always)]
pub fn store<H: Host>(code: &Code, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let (offset, value) = (cx.pop(), cx.pop());
    let span = Span::new(cx, code, offset, word(32))?;
    if span.offset.is_multiple_of(32) {
        cx.set_local(MEMORY, span.offset / 32, value);
    } else {
        span.write(cx, &Data::from_words(vec![value]));
    }
    Ok(())
}

fn calldata_offset<H: Host>(cx: &mut Cx<'_, H>, offset: Term) -> Result<usize, Trap> {
    let size = context_number(cx, Slot::CalldataSize)?;
    Ok(CALLDATA_SHIFT + at_most(cx, offset, size, "an offset in calldata")?)
}

pub fn load_calldata<H: Host>(cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let offset = cx.pop();
    let offset = calldata_offset(cx, offset)?;
    let value = frame::read_word(cx, CALLDATA, offset);
    cx.push(value);
    Ok(())
}

#[inline(never)]
pub fn execute<H: Host>(evm: &Evm<H>, code: &Code, opcode: u8, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let account = (opcode == EXTCODECOPY).then(|| cx.pop());
    let (first, second) = (cx.pop(), cx.pop());
    if opcode == KECCAK256 {
        let mut input = Span::new(cx, code, first, second)?.read(cx);
        for word in input.words.iter_mut().filter(|word| !word.is_constant()) {
            *word = cx.range(*word).single().map_or(*word, |value| cx.terms.constant(256, value));
        }
        let hash = Opaque::Keccak.of(cx, &input);
        cx.push(hash);
        return Ok(());
    } else if opcode == MSTORE8 {
        let byte = cx.terms.extract(second, 0, 8);
        let byte = Data::from_term(cx.terms, byte);
        Span::new(cx, code, first, ONE)?.write(cx, &byte);
        return Ok(());
    }
    let (source, length) = (second, cx.pop());
    let destination = Span::new(cx, code, first, length)?;
    let length = destination.length;
    let copy_code = |cx: &mut Cx<'_, H>, code: &Code, holes: &[Term]| {
        let offset = at_most(cx, source, code.bytes().len(), "an offset in code")?;
        Ok::<Data, Trap>(code.slice(cx.terms, holes, offset, length))
    };
    let data = match (opcode, account) {
        (RETURNDATACOPY, _) => {
            let size = context_number(cx, Slot::ReturndataSize)?;
            let offset = at_most(cx, source, size + 1, "an offset in return data")?;
            if offset + length > size {
                return Err(Fault::PastReturnData.into());
            }
            frame::read(cx, RETURNDATA, offset, length)
        }
        _ if length == 0 => return Ok(()),
        (MCOPY, _) => Span::new(cx, code, source, word(length))?.read(cx),
        (CALLDATACOPY, _) => {
            let offset = calldata_offset(cx, source)?;
            frame::read(cx, CALLDATA, offset, length)
        }
        (_, None) => {
            let holes = frame::holes(cx, code);
            copy_code(cx, code, &holes)?
        }
        (_, Some(account)) => {
            let account = as_address(cx.terms, account);
            match Evm::resolve(cx, account)? {
                Some(account) => {
                    evm.code(cx, account).map_err(Trap::from).and_then(|(code, holes)| copy_code(cx, &code, &holes))?
                }
                None => Data::truncated(cx.terms, Vec::new(), length),
            }
        }
    };
    destination.write(cx, &data);
    Ok(())
}
