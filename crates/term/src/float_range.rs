//! How floating-point operators carry ranges of bit patterns. Between two numbers of one sign each operator is
//! monotonic, so its results lie between those at the ends.

use crate::float::fold;
use crate::{FloatOp, Range, U256, float_bits, float_value};

/// The numbers in `range` as an interval for each sign, and whether it has a NaN.
fn by_sign(op: FloatOp, width: u16, range: &Range) -> (Vec<[u64; 2]>, bool) {
    let (sign, low, high) = (1 << (width - 1), range.low.to::<u64>(), range.high.to::<u64>());
    let is_integer = matches!(op, FloatOp::FromSigned | FloatOp::FromUnsigned);
    let most = if is_integer { sign - 1 } else { float_bits(width, f64::INFINITY) };
    let meets = |[first, last]: [u64; 2]| Some([low.max(first), high.min(last)]).filter(|[low, high]| low <= high);
    let has_nan = most + 1 < sign && [0, sign].iter().any(|it| meets([it + most + 1, it + (sign - 1)]).is_some());
    ([0, sign].iter().filter_map(|it| meets([*it, it + most])).collect(), has_nan)
}

fn between(a: u64, b: u64) -> Range {
    Range::between(U256::from(a.min(b)), U256::from(a.max(b)))
}

/// Of the results on one interval for each operand. `None` if any may come of it.
fn on_intervals(op: FloatOp, [from, to]: [u16; 2], a: [u64; 2], b: [u64; 2]) -> Option<Range> {
    let at_corners = |op| [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(x, y)| fold(op, from, to, a[x], b[y]));
    if op == FloatOp::Eq {
        let is_apart = at_corners(FloatOp::Lt) == [1; 4] || at_corners(FloatOp::Le) == [0; 4];
        return is_apart.then(|| between(0, 0));
    }
    let corners = at_corners(op);
    let (least, most) = (*corners.iter().min()?, *corners.iter().max()?);
    if op.returns_float() && corners.iter().any(|&bits| float_value(to, bits).is_nan()) {
        return None;
    } else if op.is_comparison() || op == FloatOp::ToUnsigned || least >> (to - 1) == most >> (to - 1) {
        return Some(between(least, most));
    }
    // From a negative float to a positive one, the patterns are all the smaller ones.
    op.returns_float().then(|| between(0, most))
}

/// Operands have `from` bits, and the result `to`.
pub(crate) fn transfer(op: FloatOp, [from, to]: [u16; 2], ranges: &[Range]) -> Option<Range> {
    (op != FloatOp::Rem).then_some(())?;
    let (left, is_left_nan) = by_sign(op, from, &ranges[0]);
    let (right, is_right_nan) = ranges.get(1).map_or((vec![[0, 0]], false), |range| by_sign(op, from, range));
    let nan = float_bits(from, f64::NAN);
    let of_nan = (is_left_nan || is_right_nan).then(|| fold(op, from, to, nan, nan)).map(|it| Some(between(it, it)));
    let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| on_intervals(op, [from, to], a, b)));
    pairs.chain(of_nan).reduce(|a, b| Some(a?.join(&b?)))?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::special_floats;
    use FloatOp::*;
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    fn pattern(rng: &mut SmallRng, width: u16) -> u64 {
        let near = match rng.random_range(0..4) {
            0 => rng.random(),
            1 => float_bits(width, f64::from(rng.random_range(-20..20)) / 4.0),
            _ => special_floats(width)[rng.random_range(0..16)],
        };
        near.wrapping_add_signed([0, 0, 1, -1, 1 << 20][rng.random_range(0..5)]) & u64::MAX >> (64 - width)
    }

    #[test]
    fn a_range_has_the_result_of_any_operands_in_theirs() {
        let (mut rng, mut narrow) = (SmallRng::seed_from_u64(0), 0);
        let arithmetic = [Add, Sub, Mul, Div, Rem, Sqrt, Ceil, Floor, Trunc, Nearest, Eq, Lt, Le];
        for op in arithmetic.into_iter().chain([Resize, FromSigned, FromUnsigned, ToSigned, ToUnsigned]) {
            for _ in 0..20_000 {
                let [from, other] = [(); 2].map(|()| [32, 64][rng.random_range(0..2)]);
                let to = if op.is_conversion() { other } else { from * u16::from(!op.is_comparison()) };
                let [a, b] = [(); 2].map(|()| {
                    let mut three = [(); 3].map(|()| pattern(&mut rng, from));
                    three.sort_unstable();
                    (three[1], between(three[rng.random_range(0..2)], three[rng.random_range(1..3)]))
                });
                if let Some(range) = transfer(op, [from, to], &[a.1, b.1][..op.arity()]) {
                    let result = U256::from(fold(op, from, to, a.0, b.0));
                    assert!(range.contains(result), "{op:?} from {from} to {to} of {a:x?} and {b:x?}");
                    narrow += usize::from(range != Range::full(to));
                }
            }
        }
        assert!(narrow > 100_000, "{narrow}");
    }
}
