//! Any value of an ABI type, encoded. Each length of a dynamic one gets a path, up to a bound that grows by round.

use super::{Cx, Event, observe};
use crate::explain::spell;
use crate::project::Project;
use alloy_dyn_abi::{DynSolType, JsonAbiExt, Specifier};
use alloy_json_abi::{Function, InternalType, Param};
use everypath_engine::Stop;
use everypath_evm::{Data, word};
use everypath_term::{Sort, Term};
use std::ops::RangeInclusive;

/// No function gets more words of arguments than this.
const MOST_WORDS: usize = 1 << 16;

type Lengths = &'static [RangeInclusive<u64>];

/// By round. Lengths inside an array multiply, so fewer are tried there.
const ARRAY_LENGTHS: [Lengths; 4] = [&[0..=2], &[0..=4], &[0..=8], &[0..=32]];
const INNER_ARRAY_LENGTHS: [Lengths; 4] = [&[0..=1], &[0..=2], &[0..=2], &[0..=3]];
const BYTES_LENGTHS: [Lengths; 4] =
    [&[0..=1, 32..=32, 65..=65], &[0..=4, 20..=20, 31..=33, 64..=65], &[0..=68, 1024..=1024], &[0..=260, 1024..=1024]];
const INNER_BYTES_LENGTHS: [Lengths; 4] = [&[0..=1], &[0..=1, 32..=33], &[0..=1, 32..=33], &[0..=4, 32..=33, 65..=65]];

/// An encoding, and whether it goes in the tail of the sequence that holds it.
struct Encoded {
    words: Vec<Term>,
    is_dynamic: bool,
}

fn sequence(parts: Vec<Encoded>) -> Encoded {
    let head_words: usize = parts.iter().map(|part| if part.is_dynamic { 1 } else { part.words.len() }).sum();
    let (mut head, mut tail, is_dynamic) = (Vec::new(), Vec::new(), parts.iter().any(|part| part.is_dynamic));
    for part in parts {
        if part.is_dynamic {
            head.push(word(32 * (head_words + tail.len())));
            tail.extend(part.words);
        } else {
            head.extend(part.words);
        }
    }
    head.extend(tail);
    Encoded { words: head, is_dynamic }
}

fn counted(length: usize, words: Vec<Term>) -> Encoded {
    Encoded { words: [vec![word(length)], words].concat(), is_dynamic: true }
}

/// `data` as the one result of a function.
pub fn returned_bytes(data: Data) -> Data {
    Data::from_words(sequence(vec![counted(data.length, data.words)]).words)
}

pub fn any_unsigned(cx: &mut Cx<'_>, bits: usize) -> Result<Term, Stop> {
    let value = cx.input(Sort::Bits(bits as u16))?;
    Ok(cx.terms.resize(value, 256))
}

pub fn any_signed(cx: &mut Cx<'_>, bits: usize) -> Result<Term, Stop> {
    let value = cx.input(Sort::Bits(bits as u16))?;
    Ok(cx.terms.sign_extend(value, 256))
}

pub fn any_bytes(cx: &mut Cx<'_>, length: usize) -> Result<Data, Stop> {
    let mut words = Vec::new();
    for start in (0..length).step_by(32) {
        let value = cx.input(Sort::Bits(8 * (length - start).min(32) as u16))?;
        words.extend(Data::from_term(cx.terms, value).words);
    }
    Ok(Data { words, length })
}

struct Maker<'a, 'c> {
    project: &'a Project,
    cx: &'a mut Cx<'c>,
    /// The argument being made.
    name: String,
    is_in_array: bool,
    made: usize,
}

impl Maker<'_, '_> {
    fn length(&mut self, outer: &[Lengths; 4], inner: &[Lengths; 4]) -> Result<usize, Stop> {
        let ranges = if self.is_in_array { inner } else { outer }[self.cx.round()];
        let choices: Vec<u64> = ranges.iter().cloned().flatten().collect();
        let beyond = || {
            let spelled = |range: &RangeInclusive<u64>| match (range.start(), range.end()) {
                (start, end) if start == end => start.to_string(),
                (start, end) => format!("{start} to {end}"),
            };
            let whose = if self.is_in_array { "lengths inside" } else { "the length of" };
            Stop::Cut(
                format!("{whose} `{}`: {}", self.name, ranges.iter().map(spelled).collect::<Vec<_>>().join(", "))
                    .into(),
            )
        };
        Ok(self.cx.choose(&choices, beyond)? as usize)
    }

    fn elements(&mut self, kind: &DynSolType, param: &Param, count: usize) -> Result<Encoded, Stop> {
        let outer = std::mem::replace(&mut self.is_in_array, true);
        let elements: Result<Vec<Encoded>, Stop> = (0..count).map(|_| self.value(kind, param)).collect();
        self.is_in_array = outer;
        elements.map(sequence)
    }

    /// The ABI calls it a `uint8`, but a value past the last member is none of the enum's.
    fn member(&mut self, name: &str) -> Result<Term, Stop> {
        let (value, name) = (any_unsigned(self.cx, 8)?, name.split('[').next().unwrap_or(name));
        let Some(size) = self.project.sources.enum_size(name) else { return Ok(value) };
        let is_member = self.cx.terms.ult(value, word(size));
        Ok(self.cx.terms.ite(is_member, value, word(size - 1)))
    }

    /// `param` is the declaration that `kind` is, or is an element of.
    fn value(&mut self, kind: &DynSolType, param: &Param) -> Result<Encoded, Stop> {
        self.made += 1;
        let single = match (kind, &param.internal_type) {
            _ if self.made > MOST_WORDS => {
                return Err(Stop::gave_up(format!("the arguments exceed {MOST_WORDS} words")));
            }
            (DynSolType::Uint(8), Some(InternalType::Enum { ty, .. })) => self.member(ty)?,
            (&DynSolType::Uint(bits), _) => any_unsigned(self.cx, bits)?,
            (&DynSolType::Int(bits), _) => any_signed(self.cx, bits)?,
            (DynSolType::Address, _) => any_unsigned(self.cx, 160)?,
            (DynSolType::Bool, _) => {
                let truth = self.cx.input(Sort::Bool)?;
                self.cx.terms.bit(truth, 256)
            }
            (&DynSolType::FixedBytes(length), _) => any_bytes(self.cx, length)?.words[0],
            (DynSolType::Function, _) => any_bytes(self.cx, 24)?.words[0],
            (DynSolType::Bytes | DynSolType::String, _) => {
                let length = self.length(&BYTES_LENGTHS, &INNER_BYTES_LENGTHS)?;
                return Ok(counted(length, any_bytes(self.cx, length)?.words));
            }
            (DynSolType::Array(element), _) => {
                let length = self.length(&ARRAY_LENGTHS, &INNER_ARRAY_LENGTHS)?;
                return Ok(counted(length, self.elements(element, param, length)?.words));
            }
            (DynSolType::FixedArray(element, length), _) => return self.elements(element, param, *length),
            (DynSolType::Tuple(kinds), _) => {
                let fields = kinds.iter().zip(&param.components).map(|(kind, field)| self.value(kind, field));
                return fields.collect::<Result<_, _>>().map(sequence);
            }
        };
        Ok(Encoded { words: vec![single], is_dynamic: false })
    }
}

fn name_of(position: usize, param: &Param) -> String {
    if param.name.is_empty() { format!("argument {}", position + 1) } else { param.name.clone() }
}

/// Calldata for `function`, with any arguments.
pub fn any_call(project: &Project, function: &Function, cx: &mut Cx<'_>) -> Result<Data, Stop> {
    let mut maker = Maker { project, cx, name: String::new(), is_in_array: false, made: 0 };
    let mut arguments = Vec::new();
    for (position, param) in function.inputs.iter().enumerate() {
        let kind = param
            .resolve()
            .map_err(|_| Stop::unsupported(format!("an argument of type {} is not supported", param.ty)))?;
        maker.name = name_of(position, param);
        arguments.push(maker.value(&kind, param)?);
    }
    let mut input = Data::from_bytes(cx.terms, function.selector().as_slice());
    input.append(cx.terms, &Data::from_words(sequence(arguments).words));
    Ok(input)
}

/// Lists each argument in the counterexample, if this is a replay.
pub fn record_arguments(function: &Function, input: &Data, cx: &mut Cx<'_>) {
    if cx.is_tracing() {
        let values = function.abi_decode_input(&input.known_bytes(cx.terms)[4..]).unwrap_or_default();
        for (position, (param, value)) in function.inputs.iter().zip(values).enumerate() {
            observe(cx, |_| Event::Input { name: name_of(position, param), value: spell(&value, &param.components) });
        }
    }
}
