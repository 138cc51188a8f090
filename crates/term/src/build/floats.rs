//! Floating point. A float is a term of 32 or 64 bits, so it is stored, merged and compared like any other.

use crate::float::{FloatOp, canonical_nan, float_bits, float_value, fold};
use crate::{Op, Sort, Term, Terms, U256};

impl Terms {
    /// `value`, rounded to `width` bits.
    pub fn float_constant(&mut self, width: u16, value: f64) -> Term {
        self.number(width, float_bits(width, value))
    }

    /// Arithmetic, rounding or a comparison, on one or two operands of one width.
    pub fn float(&mut self, op: FloatOp, args: &[Term]) -> Term {
        debug_assert!(!op.is_conversion() && args.len() == op.arity());
        self.float_node(op, if op.is_comparison() { 0 } else { args[0].width() }, args)
    }

    /// A conversion whose result has `width` bits.
    pub fn float_convert(&mut self, op: FloatOp, a: Term, width: u16) -> Term {
        debug_assert!(op.is_conversion());
        self.float_node(op, width, &[a])
    }

    pub fn is_nan(&mut self, a: Term) -> Term {
        let is_number = self.float(FloatOp::Eq, &[a, a]);
        self.not(is_number)
    }

    /// Whether the bits that `a` always has make it a NaN.
    pub fn is_plainly_nan(&self, a: Term) -> bool {
        float_value(a.width(), self.range(a).always.to()).is_nan()
    }

    /// Flips the sign bit, also of a NaN.
    pub fn float_neg(&mut self, a: Term) -> Term {
        let sign = self.constant(a.width(), U256::ONE << usize::from(a.width() - 1));
        self.binary(Op::Xor, a, sign)
    }

    pub fn float_abs(&mut self, a: Term) -> Term {
        self.copy_sign(a, Term::zero(a.width()))
    }

    pub fn copy_sign(&mut self, magnitude: Term, sign: Term) -> Term {
        let top = magnitude.width() - 1;
        let parts = [self.extract(sign, top, 1), self.extract(magnitude, 0, top)];
        self.concat(&parts)
    }

    /// NaN if either is; -0 counts as less than 0.
    pub fn float_min(&mut self, a: Term, b: Term) -> Term {
        self.float_extreme(a, b, true)
    }

    /// NaN if either is; -0 counts as less than 0.
    pub fn float_max(&mut self, a: Term, b: Term) -> Term {
        self.float_extreme(a, b, false)
    }

    fn float_extreme(&mut self, a: Term, b: Term, least: bool) -> Term {
        let [a, b] = self.ordered(a, b);
        let nan = self.number(a.width(), canonical_nan(a.width()));
        let (equal, tie) = (self.float(FloatOp::Eq, &[a, b]), self.binary(if least { Op::Or } else { Op::And }, a, b));
        let (below, above) = (self.float(FloatOp::Lt, &[a, b]), self.float(FloatOp::Lt, &[b, a]));
        let (if_below, if_above) = if least { (a, b) } else { (b, a) };
        let unordered = self.ite(equal, tie, nan);
        let not_below = self.ite(above, if_above, unordered);
        self.ite(below, if_below, not_below)
    }

    /// A width of zero is a Bool.
    pub(super) fn float_node(&mut self, op: FloatOp, width: u16, args: &[Term]) -> Term {
        let (a, b) = (args[0], args[args.len() - 1]);
        let bits = |term: Term| self.value(term).map(|value| value.to::<u64>());
        if let (Some(x), Some(y)) = (bits(a), bits(b)) {
            let value = fold(op, a.width(), width, x, y);
            return if width == 0 { Term::bool(value != 0) } else { self.number(width, value) };
        }
        let takes_integer = matches!(op, FloatOp::FromSigned | FloatOp::FromUnsigned);
        let has_nan = !takes_integer && (self.is_plainly_nan(a) || self.is_plainly_nan(b));
        let sort = if width == 0 { Sort::Bool } else { Sort::Bits(width) };
        let widened = |from: FloatOp| self.matching(a, Op::Float(from)).filter(|[x]| x.width() < a.width());
        // A double holds every 32-bit integer.
        match (op, widened(FloatOp::FromSigned), widened(FloatOp::FromUnsigned)) {
            (FloatOp::ToSigned, Some([x]), _) => return self.sign_extend(x, width),
            (FloatOp::ToUnsigned, _, Some([x])) => return self.resize(x, width),
            _ => {}
        }
        match op {
            _ if has_nan && width == 0 => Term::FALSE,
            _ if has_nan && !op.returns_float() => Term::zero(width),
            _ if has_nan => self.number(width, canonical_nan(width)),
            FloatOp::Lt if a == b => Term::FALSE,
            FloatOp::Le if a == b => self.float(FloatOp::Eq, args),
            FloatOp::Eq
                if a == b && matches!(self.op(a), Some(Op::Float(FloatOp::FromSigned | FloatOp::FromUnsigned))) =>
            {
                Term::TRUE
            }
            _ if (2..=16).contains(&self.leaves(a)) && (a == b || b.is_constant()) => self
                .map_branches(a, |terms, side| {
                    terms.float_node(op, width, &[side, if a == b { side } else { b }][..args.len()])
                }),
            FloatOp::Add | FloatOp::Mul | FloatOp::Eq => {
                let args = self.ordered(a, b);
                self.intern(Op::Float(op), sort, &args)
            }
            _ => self.intern(Op::Float(op), sort, args),
        }
    }
}
