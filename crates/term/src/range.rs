//! Unsigned intervals and known bits, and how each operator carries them.

use crate::build::hashes::{HASH_MARGIN_BITS, LEAST_HASH};
use crate::fold::{is_negative, magnitude, mask, shift_amount, square_root, wide_quotient};
use crate::{Op, Term, Terms, U256, float_range};
use smallvec::SmallVec;

/// Room for a sum of many products of two words.
type Wide = ruint::Uint<576, 9>;

/// A set of values. Each of the two views is kept as tight as the other allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: U256,
    pub high: U256,
    /// The bits that are set in every value.
    pub always: U256,
    /// The bits that may be set in some value.
    pub maybe: U256,
}

impl Range {
    pub fn exactly(value: U256) -> Range {
        Range { low: value, high: value, always: value, maybe: value }
    }

    /// A Bool counts as one bit.
    pub fn full(width: u16) -> Range {
        Range::up_to(mask(width.max(1)))
    }

    fn up_to(high: U256) -> Range {
        Range::between(U256::ZERO, high)
    }

    pub fn between(low: U256, high: U256) -> Range {
        let varying = mask((low ^ high).bit_len() as u16);
        Range { low, high, always: low & !varying, maybe: low | varying }
    }

    fn of_bits(always: U256, maybe: U256) -> Range {
        Range { low: always, high: maybe, always, maybe }
    }

    pub fn single(&self) -> Option<U256> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn contains(&self, value: U256) -> bool {
        self.low <= value && value <= self.high && value & self.always == self.always && value & self.maybe == value
    }

    /// The values in both; `None` if it is plain that there are none.
    pub fn meet(&self, other: &Range) -> Option<Range> {
        let (always, maybe) = (self.always | other.always, self.maybe & other.maybe);
        let (low, high) = (self.low.max(other.low).max(always), self.high.min(other.high).min(maybe));
        let interval = Range::between(low, high);
        let (always, maybe) = (always | interval.always, maybe & interval.maybe);
        let (low, high) = (low.max(always), high.min(maybe));
        (low <= high && always & maybe == always).then_some(Range { low, high, always, maybe })
    }

    /// Like `meet`, for two descriptions of one value. They can only conflict where no value exists.
    fn refined(self, other: Range) -> Range {
        self.meet(&other).unwrap_or(self)
    }

    pub(crate) fn join(&self, other: &Range) -> Range {
        Range {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            always: self.always & other.always,
            maybe: self.maybe | other.maybe,
        }
    }

    fn truth(certainly: bool, never: bool) -> Range {
        if certainly || never { Range::exactly(U256::from(certainly)) } else { Range::full(1) }
    }

    fn with_low_bits(self, count: usize, bits: U256) -> Range {
        let known = mask(count.min(256) as u16);
        self.refined(Range::of_bits(bits & known, bits | !known))
    }
}

/// The interval of a sum with the arguments of [`Op::Sum`], unless it may wrap around.
pub(crate) fn sum_interval(width: u16, ranges: &[Range]) -> Option<(U256, U256)> {
    // The bias is a multiple of the modulus that keeps the running totals positive.
    let mut low = (Wide::ONE << 560) + Wide::from(ranges[0].low);
    let mut high = low;
    for pair in ranges[1..].chunks(2) {
        let (coefficient, atom) = (pair[0].low, &pair[1]);
        let size = magnitude(width, coefficient);
        let times =
            |value: U256| if size == U256::ONE { Wide::from(value) } else { Wide::from(value) * Wide::from(size) };
        if is_negative(width, coefficient) {
            (low, high) = (low - times(atom.high), high - times(atom.low));
        } else {
            (low, high) = (low + times(atom.low), high + times(atom.high));
        }
    }
    let wrapped = |value: Wide| value.wrapping_to::<U256>() & mask(width);
    (low >> usize::from(width) == high >> usize::from(width)).then(|| (wrapped(low), wrapped(high)))
}

fn sum(width: u16, ranges: &[Range]) -> Range {
    let interval = sum_interval(width, ranges).map_or(Range::full(width), |(low, high)| Range::between(low, high));
    let zeros = ranges[1..].chunks(2).map(|pair| pair[0].low.trailing_zeros() + pair[1].maybe.trailing_zeros());
    interval.with_low_bits(zeros.min().unwrap_or(0), ranges[0].low)
}

fn extract(width: u16, low_bit: u16, of: &Range) -> Range {
    let cut = |value: U256| (value >> usize::from(low_bit)) & mask(width);
    let bits = Range::of_bits(cut(of.always), cut(of.maybe));
    let above = usize::from(low_bit + width);
    if of.low >> above == of.high >> above { bits.refined(Range::between(cut(of.low), cut(of.high))) } else { bits }
}

fn quotient(op: Op, width: u16, [a, b, divisor]: [&Range; 3]) -> Range {
    let high = wide_quotient(op, width, [a.high, b.high, divisor.low.max(U256::ONE)]);
    let low = wide_quotient(op, width, [a.low, b.low, if divisor.low.is_zero() { U256::ZERO } else { divisor.high }]);
    if high.bit_len() > width.into() { Range::full(width) } else { Range::between(low.to(), high.to()) }
}

fn binary(op: Op, width: u16, a: &Range, b: &Range) -> Range {
    let product = |a: U256, b: U256| a.checked_mul(b).filter(|&product| product <= mask(width));
    let non_negative = || !is_negative(width, a.high) && !is_negative(width, b.high);
    match op {
        Op::Eq => Range::truth(false, a.meet(b).is_none()),
        Op::Ult => Range::truth(a.high < b.low, a.low >= b.high),
        Op::ProductOverflows => Range::truth(product(a.low, b.low).is_none(), product(a.high, b.high).is_some()),
        Op::SignedProductOverflows => {
            Range::truth(false, non_negative() && product(a.high, b.high).is_some_and(|p| !is_negative(width, p)))
        }
        Op::Mul => product(a.high, b.high)
            .map_or(Range::full(width), |high| Range::between(a.low * b.low, high))
            .with_low_bits(a.maybe.trailing_zeros() + b.maybe.trailing_zeros(), U256::ZERO),
        Op::Udiv if b.low.is_zero() => Range::up_to(a.high),
        Op::Udiv => Range::between(a.low / b.high, a.high / b.low),
        Op::Urem if a.high < b.low => *a,
        Op::Urem => Range::up_to(a.high.min(b.high.saturating_sub(U256::ONE))),
        Op::Sdiv if non_negative() => binary(Op::Udiv, width, a, b),
        Op::Srem if !is_negative(width, a.high) => Range::up_to(a.high),
        Op::And => Range::of_bits(a.always & b.always, a.maybe & b.maybe).refined(Range::up_to(a.high.min(b.high))),
        Op::Or => Range::of_bits(a.always | b.always, a.maybe | b.maybe)
            .refined(Range::between(a.low.max(b.low), mask(width))),
        Op::Xor => {
            let always = (a.always & !b.maybe) | (b.always & !a.maybe);
            Range::of_bits(always, (a.maybe | b.maybe) & !(a.always & b.always))
        }
        Op::Shl if a.high.bit_len() + shift_amount(b.high) <= usize::from(width) => {
            Range::between(a.low << shift_amount(b.low), a.high << shift_amount(b.high))
        }
        Op::Ashr if is_negative(width, a.high) => Range::full(width),
        Op::Lshr | Op::Ashr => Range::between(a.low >> shift_amount(b.high), a.high >> shift_amount(b.low)),
        _ => Range::full(width),
    }
}

impl Terms {
    /// The range of `op` when `args` lie in `ranges`.
    pub fn transfer(&self, op: Op, width: u16, args: &[Term], ranges: &[Range]) -> Range {
        match op {
            Op::Apply(function) if self.function(function).is_hash => {
                return Range::between(LEAST_HASH, mask(width) - (U256::ONE << HASH_MARGIN_BITS));
            }
            Op::Filled | Op::Lambda | Op::Store | Op::Copy => return Range::full(width),
            _ if op.hides_ranges() => return Range::full(width),
            _ => {}
        }
        if let Some(values) = ranges.iter().map(Range::single).collect::<Option<SmallVec<[U256; 3]>>>() {
            return Range::exactly(self.fold(op, width, args, &values));
        }
        match op {
            Op::Not => Range::full(width),
            Op::Float(op) => float_range::transfer(op, [args[0].width(), width], ranges).unwrap_or(Range::full(width)),
            Op::All => Range::truth(false, ranges.iter().any(|range| range.high.is_zero())),
            Op::Ite => match ranges[0].single() {
                Some(condition) => ranges[if condition.is_zero() { 2 } else { 1 }],
                None => ranges[1].join(&ranges[2]),
            },
            Op::Sum => sum(width, ranges),
            Op::AddMod | Op::MulMod => Range::up_to(ranges[2].high.saturating_sub(U256::ONE)),
            Op::MulDiv | Op::MulDivHigh => quotient(op, width, [&ranges[0], &ranges[1], &ranges[2]]),
            Op::Sqrt => Range::between(square_root(ranges[0].low), square_root(ranges[0].high)),
            Op::Extract(low) => extract(width, low, &ranges[0]),
            Op::Concat => args.iter().zip(ranges).fold(Range::exactly(U256::ZERO), |top, (arg, part)| {
                let width = usize::from(arg.width());
                Range {
                    low: top.low << width | part.low,
                    high: top.high << width | part.high,
                    always: top.always << width | part.always,
                    maybe: top.maybe << width | part.maybe,
                }
            }),
            _ => binary(op, args[0].width(), &ranges[0], &ranges[1]),
        }
    }
}
