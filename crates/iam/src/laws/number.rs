//! Unbounded integers. A symbolic one is a 256-bit term with an interval that shows it cannot have wrapped.

use crate::machine::Cx;
use crate::state::WIDTH;
use everypath_exec::Stop;
use everypath_term::{MAX_WIDTH, Op, Term, Terms, U256, is_negative};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

const MOST_SYMBOLIC_BITS: u64 = 254;
pub const MOST_KNOWN_BITS: u64 = 1 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Number {
    pub low: BigInt,
    pub high: BigInt,
    /// Signed, and of a word's width or the widest. A known number needs none.
    term: Option<Term>,
}

fn constant(terms: &mut Terms, width: u16, value: &BigInt) -> Term {
    let bits = value & ((BigInt::from(1) << width) - 1);
    terms.constant(width, U256::try_from(bits).expect("it was cut to the width"))
}

fn too_large() -> Stop {
    Stop::gave_up(format!(
        "a law computes with numbers of over {MOST_SYMBOLIC_BITS} bits, or known ones of over {MOST_KNOWN_BITS}"
    ))
}

impl<T: Into<BigInt>> From<T> for Number {
    fn from(value: T) -> Number {
        let value = value.into();
        Number { low: value.clone(), high: value, term: None }
    }
}

impl Number {
    /// The value of a constant that `wide` gave.
    pub fn of_wide(terms: &Terms, term: Term) -> BigInt {
        let value = terms.value(term).unwrap_or_default();
        if is_negative(MAX_WIDTH, value) { -BigInt::from(value.wrapping_neg()) } else { value.into() }
    }

    pub fn of_word(cx: &mut Cx<'_>, word: Term) -> Number {
        let half = U256::ONE << (WIDTH - 1);
        let mut range = cx.range(word);
        let mut bias = 0;
        if range.high >= half {
            let shifted = cx.terms.offset(word, half);
            (range, bias) = (cx.range(shifted), 1i128 << (WIDTH - 1));
        }
        Number {
            low: (range.low.to::<i128>() - bias).into(),
            high: (range.high.to::<i128>() - bias).into(),
            term: Some(word),
        }
    }

    pub fn of_unsigned(cx: &mut Cx<'_>, term: Term) -> Number {
        let range = cx.range(term);
        Number { low: range.low.into(), high: range.high.into(), term: Some(cx.terms.resize(term, MAX_WIDTH)) }
    }

    pub fn of_truth(cx: &mut Cx<'_>, truth: Term) -> Number {
        let bit = cx.terms.bit(truth, WIDTH);
        Number::of_word(cx, bit)
    }

    pub fn known(&self) -> Option<&BigInt> {
        (self.low == self.high).then_some(&self.low)
    }

    fn size(&self) -> BigInt {
        self.low.abs().max(self.high.abs())
    }

    /// Modulo 2^64.
    pub fn word(&self, cx: &mut Cx<'_>) -> Term {
        match self.term.filter(|_| self.known().is_none()) {
            Some(term) => cx.terms.resize(term, WIDTH),
            None => constant(cx.terms, WIDTH, &self.low),
        }
    }

    /// The word, and whether that is the number.
    pub fn as_word(&self, cx: &mut Cx<'_>) -> Result<(Term, Term), Stop> {
        let outside = [self.is_below(&i64::MIN.into(), cx)?, Number::from(i64::MAX).is_below(self, cx)?];
        let is_outside = cx.terms.any(outside);
        Ok((self.word(cx), cx.terms.not(is_outside)))
    }

    pub fn wide(&self, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        match self.term.filter(|_| self.known().is_none()) {
            _ if self.size().bits() > MOST_SYMBOLIC_BITS => Err(too_large()),
            None => Ok(constant(cx.terms, MAX_WIDTH, &self.low)),
            Some(term) if term.width() == MAX_WIDTH || !self.low.is_negative() => Ok(cx.terms.resize(term, MAX_WIDTH)),
            Some(term) => Ok(cx.terms.sign_extend(term, MAX_WIDTH)),
        }
    }

    /// Both as words if both fit in one, which keeps a claim in the theory that the program computes in.
    fn terms_with(&self, other: &Number, cx: &mut Cx<'_>) -> Result<(Term, Term), Stop> {
        let fits =
            [&self.low, &self.high, &other.low, &other.high].into_iter().all(|bound| i64::try_from(bound).is_ok());
        if fits { Ok((self.word(cx), other.word(cx))) } else { Ok((self.wide(cx)?, other.wide(cx)?)) }
    }

    /// `build` must be exact wherever the result lies between `low` and `high`.
    fn combine(
        &self,
        other: &Number,
        [low, high]: [BigInt; 2],
        cx: &mut Cx<'_>,
        build: impl FnOnce(&mut Terms, Term, Term) -> Term,
    ) -> Result<Number, Stop> {
        let mut result = Number { low, high, term: None };
        if result.size().bits() > if result.known().is_some() { MOST_KNOWN_BITS } else { MOST_SYMBOLIC_BITS } {
            return Err(too_large());
        } else if result.known().is_none() {
            let fits = i64::try_from(&result.low).is_ok() && i64::try_from(&result.high).is_ok();
            let (a, b) = if fits { self.terms_with(other, cx)? } else { (self.wide(cx)?, other.wide(cx)?) };
            result.term = Some(build(cx.terms, a, b));
        }
        Ok(result)
    }

    pub fn add(&self, other: &Number, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        self.combine(other, [&self.low + &other.low, &self.high + &other.high], cx, Terms::add)
    }

    pub fn subtract(&self, other: &Number, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        self.combine(other, [&self.low - &other.high, &self.high - &other.low], cx, Terms::sub)
    }

    pub fn multiply(&self, other: &Number, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        let mut corners = [&self.low, &self.high].map(|a| [&other.low, &other.high].map(|b| a * b)).concat();
        corners.sort();
        self.combine(other, [corners[0].clone(), corners[3].clone()], cx, Terms::mul)
    }

    /// Truncating, and zero where `other` is.
    pub fn quotient(&self, other: &Number, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        if let (Some(a), Some(b)) = (self.known(), other.known()) {
            return Ok(a.checked_div(b).unwrap_or_default().into());
        }
        let (bounds, op) = match self.low.is_negative() || other.low.is_negative() {
            _ if other.low.is_positive() && self.low.is_negative() => {
                ([self.low.clone(), self.high.clone().max(BigInt::ZERO)], Op::Sdiv)
            }
            true => ([-self.size(), self.size()], Op::Sdiv),
            false => ([BigInt::ZERO, self.high.clone()], Op::Udiv),
        };
        self.combine(other, bounds, cx, |terms, a, b| terms.binary(op, a, b))
    }

    /// Truncating, and zero where `other` is.
    pub fn remainder(&self, other: &Number, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        if let (Some(a), Some(b)) = (self.known(), other.known()) {
            return Ok(if b.is_zero() { b.clone() } else { a % b }.into());
        }
        let most = (other.size() - 1u8).max(BigInt::ZERO);
        let bounds = [self.low.clone().clamp(-&most, BigInt::ZERO), self.high.clone().clamp(BigInt::ZERO, most)];
        let op = if self.low.is_negative() || other.low.is_negative() { Op::Srem } else { Op::Urem };
        self.combine(other, bounds, cx, |terms, a, b| terms.binary(op, a, b))
    }

    /// `op` is `And`, `Or` or `Xor`, on two's complement.
    pub fn bitwise(&self, op: Op, other: &Number, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        if let (Some(a), Some(b)) = (self.known(), other.known()) {
            return Ok(match op {
                Op::And => a & b,
                Op::Or => a | b,
                _ => a ^ b,
            }
            .into());
        }
        let ends = [&self.low, &self.high, &other.low, &other.high];
        let bits = ends.map(|end| if end.is_negative() { (!end).bits() } else { end.bits() }).into_iter().max();
        let limit = BigInt::from(1) << bits.unwrap_or(0);
        let natural: Vec<&BigInt> =
            [self, other].into_iter().filter(|it| !it.low.is_negative()).map(|it| &it.high).collect();
        let bounds = match natural.iter().min() {
            Some(&least) if op == Op::And => [BigInt::ZERO, least.clone()],
            _ if natural.len() == 2 => [BigInt::ZERO, limit - 1],
            _ => [-&limit, limit - 1],
        };
        self.combine(other, bounds, cx, |terms, a, b| terms.binary(op, a, b))
    }

    /// It rounds down.
    pub fn shifted_right(&self, by: U256, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        let by = by.saturating_to::<u64>().min(self.size().bits());
        self.combine(&by.into(), [&self.low >> by, &self.high >> by], cx, |terms, a, b| terms.binary(Op::Ashr, a, b))
    }

    pub fn choose(&self, condition: Term, other: &Number, cx: &mut Cx<'_>) -> Result<Number, Stop> {
        if condition.is_constant() {
            return Ok(if condition == Term::TRUE { self } else { other }.clone());
        }
        let bounds = [(&self.low).min(&other.low).clone(), (&self.high).max(&other.high).clone()];
        self.combine(other, bounds, cx, |terms, a, b| terms.ite(condition, a, b))
    }

    pub fn equals(&self, other: &Number, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        let overlaps = self.low <= other.high && other.low <= self.high;
        if !overlaps || self.known().and(other.known()).is_some() {
            return Ok(Term::bool(overlaps));
        }
        self.terms_with(other, cx).map(|(a, b)| cx.terms.eq(a, b))
    }

    pub fn is_below(&self, other: &Number, cx: &mut Cx<'_>) -> Result<Term, Stop> {
        if self.high < other.low || self.low >= other.high {
            return Ok(Term::bool(self.high < other.low));
        }
        let (a, b) = self.terms_with(other, cx)?;
        Ok(if self.low.is_negative() || other.low.is_negative() { cx.terms.slt(a, b) } else { cx.terms.ult(a, b) })
    }
}
