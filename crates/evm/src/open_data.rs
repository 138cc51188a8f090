//! Return data and code for a creation whose length is symbolic, in a run that covers every length.

use crate::frame::{self, CODE, MEMORY, RETURNDATA};
use crate::layers::{self, FAR, Layer, OpenData};
use crate::machine::Trap;
use crate::{Code, Cx, Data, Evm, Exit, Host, Outcome, Slot, ZERO, set_context, word};
use everypath_exec::{Flow, Stop};
use everypath_term::{Sort, Term};

/// In an `Exit`, of an output whose results are its length and then its layers.
pub(crate) const LAYERED_LENGTH: usize = usize::MAX - 1;
const MOST_KNOWN_CODE: usize = 1 << 20;

/// Ends the current frame, which is not metered, and returns `output`.
pub fn return_open<H: Host>(output: &OpenData) -> Flow<Evm<H>> {
    let fields = output.layers.iter().flat_map(|layer| [layer.start, layer.end, layer.origin, layer.source]);
    let exit = Exit { outcome: Outcome::Return, length: LAYERED_LENGTH, rolls_back: false };
    Flow::Exit(exit, [output.length].into_iter().chain(fields).collect())
}

pub(crate) fn of_results(results: &[Term]) -> OpenData {
    let layer = |&[start, end, origin, source]: &[Term; 4]| Layer { start, end, origin, source };
    OpenData { layers: results[1..].as_chunks().0.iter().map(layer).collect(), length: results[0] }
}

/// Makes `output` the frame's return data. Returns what a call leaves in `room` bytes of memory.
pub(crate) fn receive<H: Host>(cx: &mut Cx<'_, H>, output: &OpenData, room: usize) -> Result<Data, Stop> {
    set_context(cx, Slot::ReturndataSize, output.length);
    for layer in [zeros(cx)].iter().chain(&output.layers) {
        layers::push(cx, RETURNDATA, *layer)?;
    }
    let length = frame::at_most(cx, output.length, room, "the length of an output")?;
    layers::read(cx, RETURNDATA, ZERO, length)
}

/// It hides whatever the bank holds.
fn zeros<H: Host>(cx: &mut Cx<'_, H>) -> Layer {
    Layer { start: ZERO, end: word(4 * FAR), origin: ZERO, source: cx.terms.filled(256, ZERO) }
}

/// Code with arguments of any length behind it: the part that runs, and the whole.
pub(crate) fn creation_code<H: Host>(
    cx: &mut Cx<'_, H>,
    code: &Code,
    [offset, length]: [Term; 2],
) -> Result<(Data, OpenData), Trap> {
    let start = frame::reach(cx, code, offset, length)?;
    let mut whole = layers::read_open(cx, MEMORY, start, length)?;
    whole.layers.insert(0, zeros(cx));
    let mut words = Vec::new();
    while 32 * (words.len() + 1) <= cx.range(length).low.saturating_to::<usize>().min(MOST_KNOWN_CODE)
        && words.last().is_none_or(|last: &Term| last.is_constant())
    {
        let position = cx.terms.add(start, word(32 * words.len()));
        words.extend(frame::read(cx, MEMORY, position, 32)?.words);
    }
    // These holes end the instructions that are known, even past the data of a `PUSH32`.
    words.extend([cx.unknown(Sort::Bits(256))?, cx.unknown(Sort::Bits(256))?]);
    Ok((Data::from_words(words), whole))
}

/// Whether the frame runs such code.
pub(crate) fn has_open_code<H: Host>(cx: &mut Cx<'_, H>, code: &Code) -> Result<bool, Stop> {
    Ok(!code.holes.is_empty() && layers::count(cx, CODE)? > 0)
}
