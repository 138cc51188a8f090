//! Calldata whose `bytes`, strings and arrays have a symbolic length, so that one run covers every length.

use super::items::{MOST_WORDS_OF_ITEM, any_dynamic, any_static, head_words};
use super::values::{any_unsigned, any_values, record_arguments};
use super::{Cell, Cx, Evm, cell};
use crate::project::Project;
use crate::settings::Settings;
use alloy_dyn_abi::{DynSolType, Specifier};
use alloy_json_abi::{Function, InternalType, Param};
use everypath_evm::{Data, Host, Layer, Message, ONE, OpenData, return_open, word};
use everypath_exec::{Flow, Stop};
use everypath_term::{Op, Sort, Term, Terms};

pub const ANY_LENGTH_BITS: u16 = 32;
pub const RUNNABLE_LENGTH_BITS: u16 = 13;
pub const LENGTHS_FIT: &str = "calldata and its arrays are shorter than 2^32, which no block has the gas to exceed";
const MOST_BYTES_TO_RUN: usize = 1 << 20;

#[derive(PartialEq)]
enum Shape {
    Static,
    Bytes,
    /// Of unsigned values this wide.
    Array(u16),
    /// An array of anything else.
    Items(DynSolType),
    /// A struct with some of the others in it.
    Tuple,
}

fn shape(param: &Param) -> Option<Shape> {
    match param.resolve().ok()? {
        kind if !kind.is_dynamic() => Some(Shape::Static),
        DynSolType::Bytes | DynSolType::String => Some(Shape::Bytes),
        DynSolType::Array(element) => match *element {
            item @ DynSolType::Uint(_) if matches!(param.internal_type, Some(InternalType::Enum { .. })) => {
                Some(Shape::Items(item))
            }
            DynSolType::Bool => Some(Shape::Array(1)),
            DynSolType::Address => Some(Shape::Array(160)),
            DynSolType::Uint(bits) => Some(Shape::Array(bits as u16)),
            DynSolType::Int(256) | DynSolType::FixedBytes(32) => Some(Shape::Array(256)),
            item => (1..=MOST_WORDS_OF_ITEM).contains(&head_words(&item)).then_some(Shape::Items(item)),
        },
        DynSolType::Tuple(_) | DynSolType::CustomStruct { .. } => applies(&param.components).then_some(Shape::Tuple),
        _ => None,
    }
}

pub fn is_dynamic(param: &Param) -> bool {
    shape(param) != Some(Shape::Static)
}

/// Whether some of `params` are dynamic, and all of those can be given a symbolic length.
pub fn applies(params: &[Param]) -> bool {
    let shapes: Option<Vec<Shape>> = params.iter().map(shape).collect();
    shapes.is_some_and(|shapes| shapes.iter().any(|shape| *shape != Shape::Static))
}

fn any_length<H: Host>(length_bits: u16, cx: &mut everypath_evm::Cx<'_, H>) -> Result<Term, Stop> {
    cx.note(LENGTHS_FIT);
    any_unsigned(cx, length_bits.into())
}

/// Any contents, from `start` on. Returns the number of items too.
pub fn any_contents<H: Host>(
    start: Term,
    item_bits: Option<u16>,
    length_bits: u16,
    cx: &mut everypath_evm::Cx<'_, H>,
) -> Result<(Term, Layer), Stop> {
    let length = any_length(length_bits, cx)?;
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

/// `None` if its length is symbolic.
pub fn as_data(open: &OpenData, terms: &mut Terms) -> Result<Option<Data>, Stop> {
    match terms.value(open.length).map(|length| length.saturating_to()) {
        Some(length @ ..=MOST_BYTES_TO_RUN) => Ok(Some(flattened(terms, open, length))),
        Some(_) => Err(Stop::gave_up("the calldata is longer than 1 MB")),
        None => Ok(None),
    }
}

pub fn set_input(message: &mut Message, open: OpenData, terms: &mut Terms) -> Result<(), Stop> {
    match as_data(&open, terms)? {
        Some(data) => message.input = data,
        None => message.open_input = Some(open),
    }
    Ok(())
}

/// Rounded up to whole words.
pub fn padded(size: Term, terms: &mut Terms) -> Term {
    let (longer, whole_words) = (terms.add(size, word(31)), terms.complement(word(31)));
    terms.binary(Op::And, longer, whole_words)
}

/// The usual encoding of any values for `params`, from `start` on. Returns where it ends too.
fn any_sequence(
    project: &Project,
    params: &[Param],
    (start, length_bits): (Term, u16),
    cx: &mut Cx<'_>,
) -> Result<(Vec<Layer>, Term), Stop> {
    let (mut head, mut dynamic) = (Vec::new(), Vec::new());
    for param in params {
        if is_dynamic(param) {
            dynamic.push((head.len(), param));
            head.push(word(0));
        } else {
            head.extend(
                any_values(Some(project), &Settings::default(), std::slice::from_ref(param), cx)?.0.remove(0).words,
            );
        }
    }
    let (mut end, mut layers) = (cx.terms.add(start, word(32 * head.len())), Vec::new());
    for (place, param) in dynamic {
        head[place] = cx.terms.sub(end, start);
        let item_bits = match shape(param) {
            Some(Shape::Array(bits)) => Some(bits),
            Some(Shape::Bytes) => None,
            Some(Shape::Items(kind)) => {
                let (count, first) = (any_length(length_bits, cx)?, cx.terms.add(end, word(32)));
                layers.push(Layer::of(cx.terms, end, &Data::from_words(vec![count])));
                match kind.is_dynamic() {
                    true => layers.extend(any_dynamic(&kind, [first, count], length_bits, cx)?),
                    false => layers.push(any_static(project, (&kind, param), [first, count], cx)?),
                }
                end = layers[layers.len() - 1].end;
                continue;
            }
            _ => {
                let (inner, inner_end) = any_sequence(project, &param.components, (end, length_bits), cx)?;
                layers.extend(inner);
                end = inner_end;
                continue;
            }
        };
        let first = cx.terms.add(end, word(32));
        let (length, contents) = any_contents(first, item_bits, length_bits, cx)?;
        layers.extend([Layer::of(cx.terms, end, &Data::from_words(vec![length])), contents]);
        let size = if item_bits.is_none() { padded(length, cx.terms) } else { cx.terms.sub(contents.end, first) };
        end = cx.terms.add(first, size);
    }
    layers.insert(0, Layer::of(cx.terms, start, &Data::from_words(head)));
    Ok((layers, end))
}

/// Any call to `function`, to whose parameters this `applies` unless they are all static.
pub fn any_input(project: &Project, function: &Function, length_bits: u16, cx: &mut Cx<'_>) -> Result<OpenData, Stop> {
    let (mut layers, length) = any_sequence(project, &function.inputs, (word(4), length_bits), cx)?;
    let selector = Data::from_bytes(cx.terms, function.selector().as_slice());
    layers.insert(0, Layer::of(cx.terms, word(0), &selector));
    Ok(OpenData { layers, length })
}

/// Gives `message` such a call.
pub fn any_call(
    project: &Project,
    function: &Function,
    length_bits: u16,
    message: &mut Message,
    cx: &mut Cx<'_>,
) -> Result<(), Stop> {
    cx.set(cell(Cell::CoversEveryLength), ONE);
    set_input(message, any_input(project, function, length_bits, cx)?, cx.terms)?;
    if cx.is_tracing() {
        record_arguments(&function.inputs, message.input.known_bytes(cx.terms).get(4..).unwrap_or_default(), cx);
    }
    Ok(())
}

/// Ends a cheatcode that returns `bytes`, whose length is symbolic.
pub fn return_bytes(bytes: &OpenData, terms: &mut Terms) -> Flow<Evm> {
    let mut layers = vec![Layer::of(terms, word(0), &Data::from_words(vec![word(32), bytes.length]))];
    layers.extend(bytes.layers.iter().map(|layer| layer.shifted(terms, word(64))));
    let size = padded(bytes.length, terms);
    return_open(&OpenData { layers, length: terms.add(size, word(64)) })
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
