//! Operations on words of diagrams, least significant bit first. Operands have the same length.

use super::graph::{Bit, Graph};
use everypath_term::Op;

pub type Word = Vec<Bit>;

fn extended(word: &[Bit], fill: Bit, width: usize) -> Word {
    word.iter().copied().chain(std::iter::repeat(fill)).take(width).collect()
}

fn sign(word: &[Bit]) -> Bit {
    word[word.len() - 1]
}

impl Graph<'_> {
    fn each(&mut self, a: &[Bit], b: &[Bit], gate: impl Fn(&mut Self, Bit, Bit) -> Option<Bit>) -> Option<Word> {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn choose(&mut self, condition: Bit, a: &[Bit], b: &[Bit]) -> Option<Word> {
        self.each(a, b, |graph, a, b| graph.ite(condition, a, b))
    }

    fn any(&mut self, word: &[Bit]) -> Option<Bit> {
        word.iter().try_fold(Bit::ZERO, |any, &bit| self.or(bit, any))
    }

    fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Option<Bit> {
        a.iter().zip(b).try_fold(Bit::ONE, |equal, (&a, &b)| {
            let differ = self.xor(a, b)?;
            self.ite(differ, Bit::ZERO, equal)
        })
    }

    fn less(&mut self, a: &[Bit], b: &[Bit]) -> Option<Bit> {
        a.iter().zip(b).try_fold(Bit::ZERO, |less, (&a, &b)| {
            let differ = self.xor(a, b)?;
            self.ite(differ, b, less)
        })
    }

    pub fn add_or_subtract(&mut self, a: &[Bit], b: &[Bit], subtracts: bool) -> Option<Word> {
        let mut carry = Bit::ZERO;
        let add_column = |(&a, &b): (&Bit, &Bit)| {
            let differ = self.xor(a, b)?;
            let digit = self.xor(differ, carry)?;
            carry = if subtracts { self.ite(differ, b, carry)? } else { self.ite(differ, carry, b)? };
            Some(digit)
        };
        a.iter().zip(b).map(add_column).collect()
    }

    fn negate_if(&mut self, condition: Bit, word: &[Bit]) -> Option<Word> {
        let negated = self.add_or_subtract(&vec![Bit::ZERO; word.len()], word, true)?;
        self.choose(condition, &negated, word)
    }

    /// Cheap if `factor` is a constant with few bits set.
    pub fn multiply(&mut self, word: &[Bit], factor: &[Bit]) -> Option<Word> {
        let mut product = vec![Bit::ZERO; word.len()];
        for (place, &bit) in factor.iter().enumerate().filter(|&(_, &bit)| bit != Bit::ZERO) {
            let row = word[..word.len() - place].iter().map(|&own| self.and(bit, own)).collect::<Option<Word>>()?;
            let upper = self.add_or_subtract(&product[place..], &row, false)?;
            product[place..].copy_from_slice(&upper);
        }
        Some(product)
    }

    /// The quotient and the remainder, which are both zero if `divisor` is. It may be shorter than `dividend`.
    fn divide(&mut self, dividend: &[Bit], divisor: &[Bit]) -> Option<[Word; 2]> {
        let used = divisor.iter().rposition(|&bit| bit != Bit::ZERO).map_or(0, |top| top + 1);
        let (wide, is_nonzero) = (extended(divisor, Bit::ZERO, used + 1), self.any(divisor)?);
        let (mut quotient, mut rest) = (vec![Bit::ZERO; dividend.len()], vec![Bit::ZERO; used + 1]);
        for (place, &bit) in dividend.iter().enumerate().rev() {
            rest.rotate_right(1);
            rest[0] = self.and(bit, is_nonzero)?;
            let (is_short, reduced) = (self.less(&rest, &wide)?, self.add_or_subtract(&rest, &wide, true)?);
            quotient[place] = self.ite(is_short, Bit::ZERO, is_nonzero)?;
            rest = self.choose(is_short, &rest, &reduced)?;
        }
        Some([quotient, extended(&rest, Bit::ZERO, divisor.len())])
    }

    fn shift(&mut self, op: Op, word: &[Bit], amount: &[Bit]) -> Option<Word> {
        let (width, fill) = (word.len(), if op == Op::Ashr { sign(word) } else { Bit::ZERO });
        let (near, far) = amount.split_at(width.next_power_of_two().ilog2() as usize);
        let mut word = word.to_vec();
        for (place, &bit) in near.iter().enumerate() {
            let (by, fills) = (1 << place, vec![fill; 1 << place]);
            let moved = if op == Op::Shl { [&fills, &word[..width - by]] } else { [&word[by..], &fills] }.concat();
            word = self.choose(bit, &moved, &word)?;
        }
        let is_far = self.any(far)?;
        self.choose(is_far, &vec![fill; width], &word)
    }

    /// A condition is a word of one bit. Also `None` for an operation that has no circuit here.
    pub fn apply(&mut self, op: Op, args: &[&[Bit]], width: usize) -> Option<Word> {
        let doubled = |word: &[Bit], fill: Bit| extended(word, fill, 2 * word.len());
        Some(match (op, args) {
            (Op::Not, [a]) => vec![self.not(a[0])?],
            (Op::All, _) => vec![args.iter().try_fold(Bit::ONE, |all, part| self.and(all, part[0]))?],
            (Op::Ite, [condition, a, b]) => self.choose(condition[0], a, b)?,
            (Op::Eq, [a, b]) => vec![self.equal(a, b)?],
            (Op::Ult, [a, b]) => vec![self.less(a, b)?],
            (Op::And, [a, b]) => self.each(a, b, Self::and)?,
            (Op::Or, [a, b]) => self.each(a, b, Self::or)?,
            (Op::Xor, [a, b]) => self.each(a, b, Self::xor)?,
            (Op::Shl | Op::Lshr | Op::Ashr, [word, amount]) => self.shift(op, word, amount)?,
            (Op::Extract(low), [whole]) => whole[low.into()..][..width].into(),
            (Op::Concat, _) => args.iter().rev().flat_map(|part| part.iter().copied()).collect(),
            (Op::Mul, [a, b]) => self.multiply(a, b)?,
            (Op::Udiv | Op::Urem, [a, b]) => {
                let [quotient, rest] = self.divide(a, b)?;
                if op == Op::Udiv { quotient } else { rest }
            }
            (Op::Sdiv | Op::Srem, [a, b]) => {
                let sizes = [self.negate_if(sign(a), a)?, self.negate_if(sign(b), b)?];
                let ([quotient, rest], signs_differ) =
                    (self.divide(&sizes[0], &sizes[1])?, self.xor(sign(a), sign(b))?);
                if op == Op::Sdiv { self.negate_if(signs_differ, &quotient)? } else { self.negate_if(sign(a), &rest)? }
            }
            (Op::ProductOverflows, [a, b]) => {
                let product = self.multiply(&doubled(a, Bit::ZERO), &doubled(b, Bit::ZERO))?;
                vec![self.any(&product[a.len()..])?]
            }
            (Op::SignedProductOverflows, [a, b]) => {
                let product = self.multiply(&doubled(a, sign(a)), &doubled(b, sign(b)))?;
                let wrapped = &product[..a.len()];
                let fits = self.equal(&product, &doubled(wrapped, sign(wrapped)))?;
                vec![self.not(fits)?]
            }
            (Op::AddMod | Op::MulMod, [a, b, modulus]) => {
                let (a, b) = (doubled(a, Bit::ZERO), doubled(b, Bit::ZERO));
                let whole = if op == Op::AddMod { self.add_or_subtract(&a, &b, false) } else { self.multiply(&a, &b) };
                let [_, rest] = self.divide(&whole?, modulus)?;
                rest
            }
            (Op::MulDiv | Op::MulDivHigh, [a, b, divisor]) => {
                let product = self.multiply(&doubled(a, Bit::ZERO), &doubled(b, Bit::ZERO))?;
                let [quotient, _] = self.divide(&product, divisor)?;
                quotient[if op == Op::MulDiv { 0 } else { width }..][..width].into()
            }
            (Op::Sqrt, [a]) => (0..width.div_ceil(2)).rev().try_fold(vec![Bit::ZERO; width], |mut root, place| {
                root[place] = Bit::ONE;
                let wide = doubled(&root, Bit::ZERO);
                let square = self.multiply(&wide, &wide)?;
                let is_too_large = self.less(&doubled(a, Bit::ZERO), &square)?;
                root[place] = self.not(is_too_large)?;
                Some(root)
            })?,
            _ => return None,
        })
    }
}
