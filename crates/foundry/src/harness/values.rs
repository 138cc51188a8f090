//! Any value of an ABI type, encoded. Each length of a dynamic one gets a path, up to a bound that grows by round.

use super::encode::{Encoded, with_selector};
use super::{Cx, Event, Harness, observe};
use crate::explain::spell;
use crate::project::Project;
use crate::settings::{self, Settings};
use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::{Function, InternalType, Param};
use everypath_evm::{Data, Host, word};
use everypath_exec::{BOUNDS, Bound, Stop};
use everypath_term::{Sort, Term};
use std::ops::RangeInclusive;

/// No function gets more words of arguments than this.
const MOST_WORDS: usize = 1 << 16;

pub type Lengths = &'static [RangeInclusive<u64>];

/// By round, and then for the last round of a search. Lengths inside an array multiply, so fewer are tried there.
const ARRAY_LENGTHS: [Lengths; 5] = [&[0..=2], &[0..=4], &[0..=8], &[0..=32], &[0..=256]];
const INNER_ARRAY_LENGTHS: [Lengths; 5] = [&[0..=1], &[0..=2], &[0..=2], &[0..=3], &[0..=8]];
const MOST_BYTES_LENGTHS: Lengths = &[0..=260, 1024..=1024];
const BYTES_LENGTHS: [Lengths; 5] = [
    &[0..=1, 32..=32, 65..=65],
    &[0..=4, 20..=20, 31..=33, 64..=65],
    &[0..=68, 1024..=1024],
    MOST_BYTES_LENGTHS,
    MOST_BYTES_LENGTHS,
];
const INNER_BYTES_LENGTHS: [Lengths; 5] =
    [&[0..=1], &[0..=1, 32..=33], &[0..=1, 32..=33], &[0..=4, 32..=33, 65..=65], &[0..=100]];

/// Ends a path on which `what` is in none of `ranges`.
pub fn beyond_lengths(what: String, ranges: &[RangeInclusive<u64>]) -> Stop {
    Stop::Cut(Box::new(Bound::Lengths(what.into(), ranges.into())))
}

pub fn any_unsigned<H: Host>(cx: &mut everypath_evm::Cx<'_, H>, bits: usize) -> Result<Term, Stop> {
    let value = cx.input(Sort::Bits(bits as u16))?;
    Ok(cx.terms.resize(value, 256))
}

pub fn any_signed<H: Host>(cx: &mut everypath_evm::Cx<'_, H>, bits: usize) -> Result<Term, Stop> {
    let value = cx.input(Sort::Bits(bits as u16))?;
    Ok(cx.terms.sign_extend(value, 256))
}

pub fn any_bytes<H: Host>(cx: &mut everypath_evm::Cx<'_, H>, length: usize) -> Result<Data, Stop> {
    let mut words = Vec::new();
    for start in (0..length).step_by(32) {
        let value = cx.input(Sort::Bits(8 * (length - start).min(32) as u16))?;
        words.extend(Data::from_term(cx.terms, value).words);
    }
    Ok(Data { words, length })
}

/// `name` may be that of an array of the enum.
pub fn enum_size<H: Host>(project: Option<&Project>, name: &str, cx: &mut everypath_evm::Cx<'_, H>) -> Option<usize> {
    cx.depend_on(crate::reuse::Outer::Enums.into());
    project?.sources.enum_size(name.split('[').next().unwrap_or(name))
}

struct Maker<'a, 'c, H: Host> {
    project: Option<&'a Project>,
    settings: &'a Settings,
    cx: &'a mut everypath_evm::Cx<'c, H>,
    /// The argument being made, and the way from it to the current value.
    name: String,
    path: String,
    /// The argument's position, and the indices that lead from it, as in `_0_2`. Forge names values by these.
    position: usize,
    indices: String,
    /// How many of the positional lengths are taken.
    taken: usize,
    is_in_array: bool,
    /// About how many inputs were taken.
    made: usize,
}

impl<H: Host> Maker<'_, '_, H> {
    /// `name` is that of the innermost argument or field.
    fn length(
        &mut self,
        asked: &settings::Lengths,
        name: &str,
        [outer, inner]: [&[Lengths; 5]; 2],
    ) -> Result<usize, Stop> {
        let Maker { position, indices, settings, .. } = &*self;
        let paths = [format!("calldata_{position}{indices}"), format!("{}{indices}", self.name), self.path.clone()];
        let named = paths.iter().find_map(|path| asked.by_path.get(path)).or(asked.by_name.get(name));
        let mut fixed = named.or(asked.default.as_ref()).cloned();
        if fixed.is_none() {
            let next = settings.positional_lengths.get(self.taken).copied();
            fixed = next.or(settings.remaining_length).map(|length| vec![length]);
            self.taken += 1;
        }
        let fixed = fixed.map(|lengths| lengths.into_iter().map(|length| length..=length).collect());
        let round = self.cx.round() + usize::from(self.cx.is_searching() && self.cx.round() + 1 == BOUNDS.len());
        let ranges: Vec<_> = fixed.unwrap_or_else(|| if self.is_in_array { inner } else { outer }[round].to_vec());
        let choices: Vec<u64> = ranges.iter().cloned().flatten().collect();
        let beyond = || {
            let (whose, name) =
                if self.is_in_array { ("lengths inside", &self.name) } else { ("the length of", &self.path) };
            beyond_lengths(format!("{whose} `{name}`"), &ranges)
        };
        Ok(self.cx.choose(&choices, beyond)? as usize)
    }

    fn part(&mut self, index: usize, step: &str, kind: &DynSolType, param: &Param) -> Result<Encoded, Stop> {
        let outer = (self.path.len(), self.indices.len());
        self.path += step;
        self.indices += &format!("_{index}");
        let part = self.value(kind, param);
        self.path.truncate(outer.0);
        self.indices.truncate(outer.1);
        part
    }

    fn elements(&mut self, kind: &DynSolType, param: &Param, count: usize) -> Result<Vec<Encoded>, Stop> {
        let outer = std::mem::replace(&mut self.is_in_array, true);
        let elements = (0..count).map(|index| self.part(index, &format!("[{index}]"), kind, param)).collect();
        self.is_in_array = outer;
        elements
    }

    /// The ABI calls it a `uint8`, but a value past the last member is none of the enum's.
    fn member(&mut self, name: &str) -> Result<Term, Stop> {
        let value = any_unsigned(self.cx, 8)?;
        let Some(size) = enum_size(self.project, name, self.cx) else { return Ok(value) };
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
                let length = self.length(&self.settings.bytes, &param.name, [&BYTES_LENGTHS, &INNER_BYTES_LENGTHS])?;
                self.made += length.div_ceil(32);
                return any_bytes(self.cx, length).map(Encoded::bytes);
            }
            (DynSolType::Array(element), _) => {
                let length = self.length(&self.settings.arrays, &param.name, [&ARRAY_LENGTHS, &INNER_ARRAY_LENGTHS])?;
                return self.elements(element, param, length).map(Encoded::array);
            }
            (DynSolType::FixedArray(element, length), _) => {
                self.made -= 1;
                return self.elements(element, param, *length).map(Encoded::sequence);
            }
            (DynSolType::Tuple(kinds) | DynSolType::CustomStruct { tuple: kinds, .. }, _) => {
                self.made -= 1;
                let fields = kinds.iter().zip(&param.components).enumerate();
                let fields =
                    fields.map(|(index, (kind, field))| self.part(index, &format!(".{}", field.name), kind, field));
                return fields.collect::<Result<_, _>>().map(Encoded::sequence);
            }
        };
        Ok(Encoded::word(single))
    }
}

pub fn name_of(position: usize, param: &Param) -> String {
    if param.name.is_empty() { format!("argument {}", position + 1) } else { param.name.clone() }
}

/// Any values for `params`, and about how many inputs they took.
pub fn any_values<H: Host>(
    project: Option<&Project>,
    settings: &Settings,
    params: &[Param],
    cx: &mut everypath_evm::Cx<'_, H>,
) -> Result<(Vec<Encoded>, usize), Stop> {
    let resolve = |param: &Param| {
        param.resolve().map_err(|_| Stop::unsupported(format!("an argument of type {} is not supported", param.ty)))
    };
    let kinds = cx.memoised(params, |_| params.iter().map(resolve).collect::<Result<Vec<DynSolType>, Stop>>())?;
    let (name, path, indices) = Default::default();
    let mut maker =
        Maker { project, settings, cx, name, path, position: 0, indices, taken: 0, is_in_array: false, made: 0 };
    let mut values = Vec::new();
    for (position, (param, kind)) in params.iter().zip(kinds.iter()).enumerate() {
        (maker.position, maker.name, maker.path) = (position, name_of(position, param), name_of(position, param));
        values.push(maker.value(kind, param)?);
    }
    Ok((values, maker.made))
}

/// Calldata for `function` with any arguments, and about how many inputs it took.
pub fn any_call(harness: &Harness, function: &Function, cx: &mut Cx<'_>) -> Result<(Data, usize), Stop> {
    let (values, inputs) = any_values(Some(&harness.project), harness.settings(cx)?, &function.inputs, cx)?;
    let selector = cx.memoised((&function.name, &function.inputs), |_| Ok(function.selector()))?;
    Ok((with_selector(cx.terms, selector.as_slice(), values), inputs))
}

/// The name and value of each argument.
pub fn spell_arguments(params: &[Param], encoded: &[u8]) -> Vec<(String, String)> {
    let kinds = DynSolType::Tuple(params.iter().filter_map(|param| param.resolve().ok()).collect());
    let Ok(DynSolValue::Tuple(values)) = kinds.abi_decode_params(encoded) else { return Vec::new() };
    let spelled = |(position, (param, value)): (usize, (&Param, DynSolValue))| {
        (name_of(position, param), spell(&value, &param.components))
    };
    params.iter().zip(values).enumerate().map(spelled).collect()
}

/// Lists each argument in the counterexample.
pub fn record_arguments(params: &[Param], encoded: &[u8], cx: &mut Cx<'_>) {
    for (name, value) in spell_arguments(params, encoded) {
        observe(cx, |_| Event::Input { name, value });
    }
}
