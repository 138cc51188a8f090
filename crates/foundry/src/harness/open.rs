//! Calldata whose `bytes`, strings and arrays of numbers have a symbolic length, so that one run covers every length.

use super::values::{any_values, record_arguments};
use super::{Cell, Cx, cell};
use crate::project::Project;
use crate::settings::Settings;
use alloy_dyn_abi::{DynSolType, Specifier};
use alloy_json_abi::{Function, InternalType, Param};
use everypath_evm::{Data, Host, Layer, Message, ONE, OpenData, word};
use everypath_exec::Stop;
use everypath_term::{Op, Sort, Term, Terms};

pub const ANY_LENGTH_BITS: u16 = 32;
pub const RUNNABLE_LENGTH_BITS: u16 = 13;
pub const LENGTHS_FIT: &str = "calldata and its arrays are shorter than 2^32, which no block has the gas to exceed";
const MOST_BYTES_TO_RUN: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Static,
    Bytes,
    /// Of unsigned values this wide.
    Array(u16),
}

fn shape(param: &Param) -> Option<Shape> {
    match param.resolve().ok()? {
        kind if !kind.is_dynamic() => Some(Shape::Static),
        DynSolType::Bytes | DynSolType::String => Some(Shape::Bytes),
        _ if matches!(param.internal_type, Some(InternalType::Enum { .. })) => None,
        DynSolType::Array(element) => match *element {
            DynSolType::Bool => Some(Shape::Array(1)),
            DynSolType::Address => Some(Shape::Array(160)),
            DynSolType::Uint(bits) => Some(Shape::Array(bits as u16)),
            DynSolType::Int(256) | DynSolType::FixedBytes(32) => Some(Shape::Array(256)),
            _ => None,
        },
        _ => None,
    }
}

pub fn is_dynamic(param: &Param) -> bool {
    shape(param) != Some(Shape::Static)
}

/// Whether some of `params` are dynamic, and all of those can be given a symbolic length.
pub fn applies(params: &[Param]) -> bool {
    let shapes: Option<Vec<Shape>> = params.iter().map(shape).collect();
    shapes.is_some_and(|shapes| shapes.iter().any(|&shape| shape != Shape::Static))
}

/// Any contents, from `start` on. Returns the number of items too.
pub fn any_contents<H: Host>(
    start: Term,
    item_bits: Option<u16>,
    length_bits: u16,
    cx: &mut everypath_evm::Cx<'_, H>,
) -> Result<(Term, Layer), Stop> {
    cx.note(LENGTHS_FIT);
    let length = cx.input(Sort::Bits(length_bits))?;
    let length = cx.terms.resize(length, 256);
    let source = cx.input(Sort::Array { index: 256, value: item_bits.unwrap_or(256) })?;
    let size = cx.terms.mul(length, word(if item_bits.is_some() { 32 } else { 1 }));
    Ok((length, Layer { start, end: cx.terms.add(start, size), origin: start, source }))
}

/// In a replay the length is concrete, and the layers follow each other.
fn flattened(terms: &mut Terms, open: &OpenData, length: usize) -> Data {
    let mut data = Data::default();
    for layer in &open.layers {
        let [start, end] = [layer.start, layer.end].map(|position| position.as_small().unwrap_or_default() as usize);
        let item = |index| {
            let value = terms.select(layer.source, word(index));
            terms.resize(value, 256)
        };
        let words = (0..(end - start).div_ceil(32)).map(item).collect();
        let contents = Data::truncated(terms, words, end - start);
        data = Data::truncated(terms, data.words, start);
        data.append(terms, &contents);
    }
    Data::truncated(terms, data.words, length)
}

pub fn set_input(message: &mut Message, open: OpenData, terms: &mut Terms) -> Result<(), Stop> {
    match terms.value(open.length).map(|length| length.saturating_to()) {
        Some(length @ ..=MOST_BYTES_TO_RUN) => message.input = flattened(terms, &open, length),
        Some(_) => return Err(Stop::gave_up("the calldata is longer than 1 MB")),
        None => message.open_input = Some(open),
    }
    Ok(())
}

/// Gives `message` the usual encoding of a call to `function`, to whose parameters this `applies`.
pub fn any_call(
    project: &Project,
    function: &Function,
    length_bits: u16,
    message: &mut Message,
    cx: &mut Cx<'_>,
) -> Result<(), Stop> {
    cx.set(cell(Cell::CoversEveryLength), ONE);
    let (mut head, mut dynamic) = (Vec::new(), Vec::new());
    for param in &function.inputs {
        match shape(param) {
            Some(Shape::Static) => head.extend(
                any_values(Some(project), &Settings::default(), std::slice::from_ref(param), cx)?.0.remove(0).words,
            ),
            shape => {
                dynamic.push((head.len(), if let Some(Shape::Array(bits)) = shape { Some(bits) } else { None }));
                head.push(word(0));
            }
        }
    }
    let (mut offset, mut layers, whole_words) = (word(32 * head.len()), Vec::new(), cx.terms.complement(word(31)));
    for (place, item_bits) in dynamic {
        head[place] = offset;
        let [length_at, start] = [4, 36].map(|skip| cx.terms.add(offset, word(skip)));
        let (length, contents) = any_contents(start, item_bits, length_bits, cx)?;
        layers.extend([Layer::of(cx.terms, length_at, &Data::from_words(vec![length])), contents]);
        let mut size = cx.terms.sub(contents.end, start);
        if item_bits.is_none() {
            let padded = cx.terms.add(size, word(31));
            size = cx.terms.binary(Op::And, padded, whole_words);
        }
        let past_length = cx.terms.add(offset, word(32));
        offset = cx.terms.add(past_length, size);
    }
    let selector = Data::from_bytes(cx.terms, function.selector().as_slice());
    layers
        .splice(0..0, [Layer::of(cx.terms, word(0), &selector), Layer::of(cx.terms, word(4), &Data::from_words(head))]);
    let length = cx.terms.add(offset, word(4));
    set_input(message, OpenData { layers, length }, cx.terms)?;
    if cx.is_tracing() {
        record_arguments(&function.inputs, message.input.known_bytes(cx.terms).get(4..).unwrap_or_default(), cx);
    }
    Ok(())
}

/// Gives `message` any calldata at all that selects `function`. Only a proof can use it, since most is malformed.
pub fn any_calldata(function: &Function, message: &mut Message, cx: &mut Cx<'_>) -> Result<(), Stop> {
    cx.set(cell(Cell::CoversEveryLength), ONE);
    let (selector, (_, rest)) =
        (Data::from_bytes(cx.terms, &*function.selector()), any_contents(word(4), None, ANY_LENGTH_BITS, cx)?);
    message.open_input =
        Some(OpenData { layers: vec![Layer::of(cx.terms, word(0), &selector), rest], length: rest.end });
    Ok(())
}
