//! `abs`, `min`, `max` and `sum`, over numbers and over ranges of cells.

use super::evaluate::{Arguments, Evaluation};
use super::{Number, bank_named};
use crate::program::WORDS;
use everypath_exec::Stop;
use everypath_syntax::{Expr, ExprKind};
use everypath_term::Term;
use num_bigint::BigInt;

impl<'a> Evaluation<'a, '_, '_> {
    /// The numbers that `operand` may stand for, each with whether it does.
    fn items(&mut self, operand: &'a Expr, arguments: &Arguments<'a>) -> Result<Vec<(Term, Number)>, Stop> {
        let ExprKind::Range(bank, first, last) = &operand.kind else {
            return Ok(vec![(Term::TRUE, self.exact(operand, arguments)?)]);
        };
        let (first, last) = (self.exact(first, arguments)?, self.exact(last, arguments)?);
        for end in [&first, &last] {
            let word = end.word(self.cx);
            self.cx.split_if_small(word, "the end of a range")?;
        }
        let outside = [first.is_below(&0.into(), self.cx)?, Number::from(WORDS - 1).is_below(&last, self.cx)?];
        let is_empty = last.is_below(&first, self.cx)?;
        let (is_outside, has_cells) = (self.cx.terms.any(outside), self.cx.terms.not(is_empty));
        let traps = self.cx.terms.and(has_cells, is_outside);
        self.trap_if(traps);
        let (bank, mut items) = (bank_named(&bank.text).expect("it was checked"), Vec::new());
        for cell in (0..WORDS).filter(|&cell| (&first.low..=&last.high).contains(&&BigInt::from(cell))) {
            let misses = [Number::from(cell).is_below(&first, self.cx)?, last.is_below(&cell.into(), self.cx)?];
            let (is_missed, word) = (self.cx.terms.any(misses), self.cx.local(bank, cell));
            items.push((self.cx.terms.not(is_missed), Number::of_word(self.cx, word)));
        }
        Ok(items)
    }

    /// What `sum` adds up.
    pub(super) fn summands(&mut self, given: &'a [Expr], arguments: &Arguments<'a>) -> Result<Vec<Number>, Stop> {
        let mut summands = Vec::new();
        for operand in given {
            for (is_there, item) in self.items(operand, arguments)? {
                summands.push(item.choose(is_there, &0.into(), self.cx)?);
            }
        }
        Ok(summands)
    }

    pub(super) fn built_in(
        &mut self,
        name: &str,
        given: &'a [Expr],
        arguments: &Arguments<'a>,
    ) -> Result<Number, Stop> {
        let zero = Number::from(0);
        if name == "sum" {
            return self.summands(given, arguments)?.iter().try_fold(zero, |sum, item| sum.add(item, self.cx));
        } else if name == "abs" {
            let value = self.exact(&given[0], arguments)?;
            let is_negative = value.is_below(&zero, self.cx)?;
            return zero.subtract(&value, self.cx)?.choose(is_negative, &value, self.cx);
        }
        let (mut is_empty, mut best) = (Term::TRUE, zero);
        for operand in given {
            for (is_there, item) in self.items(operand, arguments)? {
                let is_better =
                    if name == "min" { item.is_below(&best, self.cx)? } else { best.is_below(&item, self.cx)? };
                let (is_missing, is_preferred) = (self.cx.terms.not(is_there), self.cx.terms.or(is_empty, is_better));
                let is_taken = self.cx.terms.and(is_there, is_preferred);
                (is_empty, best) = (self.cx.terms.and(is_empty, is_missing), item.choose(is_taken, &best, self.cx)?);
            }
        }
        self.trap_if(is_empty);
        Ok(best)
    }
}
