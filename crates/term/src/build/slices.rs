//! Extraction and concatenation. Zero extension is a concatenation; sign extension is a sum.

use crate::arena::Args;
use crate::fold::mask;
use crate::{Op, Sort, Term, Terms, U256};

impl Terms {
    /// `width` bits of `a`, from bit `low` up.
    #[inline]
    pub fn extract(&mut self, a: Term, low: u16, width: u16) -> Term {
        debug_assert!(width > 0 && low + width <= a.width());
        match self.value(a) {
            _ if width == a.width() => a,
            Some(value) => self.constant(width, value >> usize::from(low)),
            None => self.symbolic_extract(a, low, width),
        }
    }

    fn symbolic_extract(&mut self, a: Term, low: u16, width: u16) -> Term {
        let args: Args = self.args(a).into();
        let is_sliced = |term: Term| matches!(self.op(term), None | Some(Op::Concat));
        match (self.op(a), &args[..]) {
            (Some(Op::Extract(below)), &[whole]) => self.extract(whole, below + low, width),
            (Some(Op::Concat), parts) => {
                let mut kept = Args::new();
                let mut top = a.width();
                for &part in parts {
                    let bottom = top - part.width();
                    let (from, to) = (bottom.max(low), top.min(low + width));
                    if from < to {
                        kept.push(self.extract(part, from - bottom, to - from));
                    }
                    top = bottom;
                }
                self.concat(&kept)
            }
            (Some(Op::Ite), &[_, x, y]) if is_sliced(x) || is_sliced(y) || self.leaves(a) > 0 => {
                let key = (Op::Extract(low), a, Term::zero(width));
                self.descend(key, |terms| terms.map_branches(a, |terms, side| terms.extract(side, low, width)))
            }
            // Undoes a sign extension.
            (Some(Op::Sum), &[constant, factor, term]) if low == 0 && self.extends(term, width) => {
                let narrow = [constant, factor, term].map(|arg| self.extract(arg, 0, width));
                self.rebuild_sum(&narrow)
            }
            _ => self.intern(Op::Extract(low), Sort::Bits(width), &[a]),
        }
    }

    /// Whether `term` is the zero extension of a sum of `width` bits.
    fn extends(&self, term: Term, width: u16) -> bool {
        let parts = self.matching(term, Op::Concat);
        parts.is_some_and(|[top, rest]| top.is_zero() && rest.width() == width && self.op(rest) == Some(Op::Sum))
    }

    /// The most significant part comes first.
    pub fn concat(&mut self, parts: &[Term]) -> Term {
        let width = parts.iter().map(|part| part.width()).sum();
        debug_assert!((1..=crate::MAX_WIDTH).contains(&width));
        let mut joined = Args::new();
        for &part in parts {
            if self.op(part) == Some(Op::Concat) {
                Args::from(self.args(part)).into_iter().for_each(|piece| self.append_slice(&mut joined, piece));
            } else {
                self.append_slice(&mut joined, part);
            }
        }
        match joined[..] {
            [only] => only,
            _ => self.restored(&joined, width).unwrap_or_else(|| self.intern(Op::Concat, Sort::Bits(width), &joined)),
        }
    }

    fn append_slice(&mut self, parts: &mut Args, low: Term) {
        match parts.last().and_then(|&high| self.joined(high, low)) {
            Some(both) => {
                parts.pop();
                self.append_slice(parts, both);
            }
            None => parts.push(low),
        }
    }

    /// Two neighbouring parts as one term that is no concatenation, if there is such a term.
    fn joined(&mut self, high: Term, low: Term) -> Option<Term> {
        let width = high.width() + low.width();
        if let (Some(x), Some(y)) = (self.value(high), self.value(low)) {
            return Some(self.constant(width, x << usize::from(low.width()) | y));
        }
        let is_choice = |term: Term| self.leaves(term) == 2;
        let both = match (self.op(high), self.op(low)) {
            (Some(Op::Extract(above)), Some(Op::Extract(below)))
                if self.args(high) == self.args(low) && above == below + low.width() =>
            {
                self.extract(self.args(low)[0], below, width)
            }
            (Some(Op::Ite), Some(Op::Ite)) if self.args(high)[0] == self.args(low)[0] => {
                self.descend((Op::Concat, high, low), |terms| {
                    let (x, y) = (Args::from(terms.args(high)), Args::from(terms.args(low)));
                    let (taken, other) = (terms.concat(&[x[1], y[1]]), terms.concat(&[x[2], y[2]]));
                    terms.ite(x[0], taken, other)
                })
            }
            (None, _) if is_choice(low) => self.map_branches(low, |terms, side| terms.concat(&[high, side])),
            (_, None) if is_choice(high) => self.map_branches(high, |terms, side| terms.concat(&[side, low])),
            _ => return None,
        };
        (self.op(both) != Some(Op::Concat)).then_some(both)
    }

    /// The term that `parts` were cut from, if the constants among them are its own known bits.
    fn restored(&self, parts: &[Term], width: u16) -> Option<Term> {
        let &slice = parts.iter().find(|part| !part.is_constant())?;
        let [whole] = self.args(slice).try_into().ok().filter(|[whole]: &[Term; 1]| whole.width() == width)?;
        let (range, mut low) = (self.range(whole), width);
        let in_place = |&part: &Term| {
            low -= part.width();
            let cut = |bits: U256| (bits >> usize::from(low)) & mask(part.width());
            match self.value(part) {
                Some(value) => cut(range.always) == value && cut(range.maybe) == value,
                None => self.matching(part, Op::Extract(low)) == Some([whole]),
            }
        };
        parts.iter().all(in_place).then_some(whole)
    }

    /// `a` in `width` bits: cut, or padded with zeros.
    #[inline]
    pub fn resize(&mut self, a: Term, width: u16) -> Term {
        match self.value(a) {
            Some(value) => self.constant(width, value),
            None if width <= a.width() => self.extract(a, 0, width),
            None => self.concat(&[Term::zero(width - a.width()), a]),
        }
    }

    pub fn sign_extend(&mut self, a: Term, width: u16) -> Term {
        let half = U256::ONE << usize::from(a.width() - 1);
        if self.range(a).high < half {
            return self.resize(a, width);
        }
        if let Some([whole]) = self.matching(a, Op::Extract(0)).filter(|[whole]| whole.width() == width) {
            let shifted = self.offset(whole, half);
            if self.range(shifted).high <= mask(a.width()) {
                return whole;
            }
        }
        let shifted = self.offset(a, half);
        let wide = self.resize(shifted, width);
        self.offset(wide, half.wrapping_neg())
    }
}
