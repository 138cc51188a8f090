//! Memory, and copying into it.

use crate::frame::{self, CALLDATA, CALLDATA_SHIFT, CODE, MEMORY, RETURNDATA, Span, at_most, context_number};
use crate::frame::{is_open, require_within_returndata};
use crate::layers::{self, FAR};
use crate::machine::Trap;
use crate::opcode::*;
use crate::open_data::has_open_code;
use crate::world::as_address;
use crate::{Code, Cx, Data, Evm, Fault, Host, ONE, Opaque, Slot, open_hash, word};
use everypath_exec::Stop;
use everypath_term::Term;

#[inline(always)]
pub fn load<H: Host>(code: &Code, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let offset = cx.pop();
    let span = Span::new(cx, code, offset, word(32))?;
    let value = match span.plain(cx)? {
        Some(offset) => frame::read_aligned(cx, MEMORY, offset),
        None => span.read(cx)?.words[0],
    };
    cx.push(value);
    Ok(())
}

#[inline(always)]
pub fn store<H: Host>(code: &Code, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let (offset, value) = (cx.pop(), cx.pop());
    let span = Span::new(cx, code, offset, word(32))?;
    match span.plain(cx)? {
        Some(offset) if offset.is_multiple_of(32) => cx.set_local(MEMORY, offset / 32, value),
        _ => span.write(cx, &Data::from_words(vec![value]))?,
    }
    Ok(())
}

fn among_layers<H: Host>(cx: &mut Cx<'_, H>, offset: Term) -> Result<Term, Stop> {
    if is_open(cx, offset)? { Ok(offset) } else { at_most(cx, offset, FAR, "an offset in some data").map(word) }
}

/// Where `offset` lies in the bank of calldata.
pub fn calldata_position<H: Host>(cx: &mut Cx<'_, H>, offset: Term) -> Result<Term, Stop> {
    let offset = match layers::count(cx, CALLDATA)? {
        0 => context_number(cx, Slot::CalldataSize)
            .and_then(|size| at_most(cx, offset, size, "an offset in calldata"))
            .map(word)?,
        _ => among_layers(cx, offset)?,
    };
    Ok(cx.terms.add(offset, word(CALLDATA_SHIFT)))
}

#[inline]
pub fn calldata_word<H: Host>(cx: &mut Cx<'_, H>, offset: Term) -> Result<Term, Stop> {
    let position = calldata_position(cx, offset)?;
    Ok(frame::read(cx, CALLDATA, position, 32)?.words[0])
}

/// Whether to move this many bytes without fixing how many they are. Then there is at least one.
pub fn is_open_length<H: Host>(cx: &mut Cx<'_, H>, length: Term) -> Result<bool, Stop> {
    if !is_open(cx, length)? {
        return Ok(false);
    }
    let is_empty = cx.terms.is_zero(length);
    Ok(!cx.decide(is_empty)?)
}

fn copy_open<H: Host>(code: &Code, opcode: u8, [to, from, length]: [Term; 3], cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let to = frame::reach(cx, code, to, length)?;
    let (bank, from) = match opcode {
        MCOPY => (MEMORY, frame::reach(cx, code, from, length)?),
        CALLDATACOPY => (CALLDATA, calldata_position(cx, from)?),
        _ => (if opcode == CODECOPY { CODE } else { RETURNDATA }, among_layers(cx, from)?),
    };
    for layer in layers::read_open(cx, bank, from, length)?.layers {
        let layer = layer.shifted(cx.terms, to);
        layers::push(cx, MEMORY, layer)?;
    }
    Ok(())
}

/// Whether to leave `length` open where its values could also get a path each. Then it is not zero.
pub fn stays_open<H: Host>(cx: &mut Cx<'_, H>, length: Term) -> Result<bool, Stop> {
    Ok(!length.is_constant() && H::covers_every_length(cx)? && is_open_length(cx, length)?)
}

fn hash<H: Host>(code: &Code, offset: Term, length: Term, cx: &mut Cx<'_, H>) -> Result<Term, Trap> {
    if stays_open(cx, length)? {
        let start = frame::reach(cx, code, offset, length)?;
        let input = layers::read_open(cx, MEMORY, start, length)?;
        return Ok(open_hash::of(cx, &input)?);
    }
    let input = Span::new(cx, code, offset, length)?.read_settled(cx)?;
    Ok(Opaque::Keccak.of(cx, &input))
}

#[inline(never)]
pub fn execute<H: Host>(evm: &Evm<H>, code: &Code, opcode: u8, cx: &mut Cx<'_, H>) -> Result<(), Trap> {
    let account = (opcode == EXTCODECOPY).then(|| cx.pop());
    let (first, second) = (cx.pop(), cx.pop());
    if opcode == KECCAK256 {
        let hash = hash(code, first, second, cx)?;
        cx.push(hash);
        return Ok(());
    } else if opcode == MSTORE8 {
        let byte = cx.terms.extract(second, 0, 8);
        let byte = Data::from_term(cx.terms, byte);
        Span::new(cx, code, first, ONE)?.write(cx, &byte)?;
        return Ok(());
    }
    let (source, length) = (second, cx.pop());
    let is_layered = match opcode {
        RETURNDATACOPY if crate::abstraction::copy_any(cx, code, [first, source, length])? => return Ok(()),
        RETURNDATACOPY => layers::count(cx, RETURNDATA)? > 0,
        _ => opcode == CODECOPY && has_open_code(cx, code)?,
    };
    if is_layered && opcode == RETURNDATACOPY {
        require_within_returndata(cx, source, length)?;
    }
    if (is_layered || matches!(opcode, CALLDATACOPY | MCOPY)) && is_open_length(cx, length)? {
        return copy_open(code, opcode, [first, source, length], cx);
    }
    let destination = Span::new(cx, code, first, length)?;
    let length = destination.length;
    let copy_code = |cx: &mut Cx<'_, H>, code: &Code, holes: &[Term]| {
        let offset = at_most(cx, source, code.bytes().len(), "an offset in code")?;
        Ok::<Data, Trap>(code.slice(cx.terms, holes, offset, length))
    };
    let data = match (opcode, account) {
        _ if is_layered => {
            let start = among_layers(cx, source)?;
            layers::read(cx, if opcode == CODECOPY { CODE } else { RETURNDATA }, start, length)?
        }
        (RETURNDATACOPY, _) => {
            let size = context_number(cx, Slot::ReturndataSize)?;
            let offset = at_most(cx, source, size + 1, "an offset in return data")?;
            if offset + length > size {
                return Err(Fault::PastReturnData.into());
            }
            frame::read(cx, RETURNDATA, word(offset), length)?
        }
        _ if length == 0 => return Ok(()),
        (MCOPY, _) => Span::new(cx, code, source, word(length))?.read(cx)?,
        (CALLDATACOPY, _) => {
            let offset = calldata_position(cx, source)?;
            frame::read(cx, CALLDATA, offset, length)?
        }
        (_, None) => {
            let holes = frame::holes(cx, code);
            copy_code(cx, code, &holes)?
        }
        (_, Some(account)) => {
            let account = as_address(cx.terms, account);
            evm.look_at_code(cx, account)?;
            if evm.has_unknown_code(cx, account)? {
                return Err(Stop::Cut("unknown code is not copied".into()).into());
            }
            match Evm::resolve(cx, account)? {
                Some(account) => {
                    evm.code(cx, account).map_err(Trap::from).and_then(|(code, holes)| copy_code(cx, &code, &holes))?
                }
                None => Data::truncated(cx.terms, Vec::new(), length),
            }
        }
    };
    Ok(destination.write(cx, &data)?)
}
