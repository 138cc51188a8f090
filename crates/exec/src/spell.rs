//! Terms as text for people. Widths are left out, so the text is a reading aid and not a definition.

use crate::Machine;
use crate::Place;
use crate::state::{Key, Location};
use everypath_term::{Op, Role, Term, Terms, U256, Var, is_negative, mask};
use std::cell::Cell;

/// The rest of a larger term is left out.
const MOST_NODES: usize = 120;

/// How tightly a text holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Choice,
    Or,
    And,
    Comparison,
    Bits,
    Sum,
    Product,
    Atom,
}

struct Speller<'a> {
    terms: &'a Terms,
    name: &'a dyn Fn(Term) -> Option<String>,
    nodes: Cell<usize>,
}

/// `name` may give a text for any term.
pub fn spell(terms: &Terms, term: Term, name: &dyn Fn(Term) -> Option<String>) -> String {
    Speller { terms, name, nodes: Cell::new(0) }.at(term, Level::Choice)
}

pub fn name_of_location<M: Machine>(machine: &M, location: Location<M::Cell>) -> String {
    match location {
        Location::Stack(depth) => format!("stack[{depth}]"),
        Location::Local(bank, index) => {
            machine.name_of(Place::Local { bank, index }).unwrap_or_else(|| format!("local[{index}]"))
        }
        Location::Cell(Key::Cell(cell)) => machine.name_of(Place::Cell(cell)).unwrap_or_else(|| format!("{cell:?}")),
        Location::Input(index, _) => format!("input{}", index + 1),
        Location::Cell(counter) => format!("{counter:?}"),
    }
}

/// The size of a number that is better read as negative.
fn as_negative(width: u16, value: U256) -> Option<U256> {
    let size = value.wrapping_neg() & mask(width);
    (width > 8 && is_negative(width, value) && size.bit_len() + 2 < usize::from(width)).then_some(size)
}

fn number(value: U256) -> String {
    match value.checked_add(U256::ONE) {
        _ if value.bit_len() > 24 && value.is_power_of_two() => format!("2^{}", value.bit_len() - 1),
        next if value.bit_len() > 24 && next.is_none_or(|next| next.is_power_of_two()) => {
            format!("(2^{} - 1)", value.bit_len())
        }
        _ if value.bit_len() > 128 => format!("{value:#x}"),
        _ => value.to_string(),
    }
}

impl Speller<'_> {
    fn at(&self, term: Term, least: Level) -> String {
        let (text, level) = self.bare(term);
        if level < least { format!("({text})") } else { text }
    }

    fn joined(&self, args: &[Term], operator: &str, level: Level, least: Level) -> (String, Level) {
        (args.iter().map(|&arg| self.at(arg, least)).collect::<Vec<_>>().join(operator), level)
    }

    fn call(&self, name: &str, args: &[Term]) -> (String, Level) {
        (format!("{name}({})", self.joined(args, ", ", Level::Atom, Level::Choice).0), Level::Atom)
    }

    fn negation(&self, term: Term) -> (String, Level) {
        match (self.terms.op(term), self.terms.args(term)) {
            (Some(Op::Not), &[inner]) => self.bare(inner),
            (Some(Op::Eq), args) => self.joined(args, " != ", Level::Comparison, Level::Bits),
            (Some(Op::Ult), &[a, b]) => self.comparison(b, " <= ", a),
            (Some(Op::All), args) => (sorted(args.iter().map(|&arg| self.negation(arg).0), " or "), Level::Or),
            _ => (format!("not {}", self.at(term, Level::Atom)), Level::And),
        }
    }

    /// The narrow term and the bias, if `term` is how a sign extension begins.
    fn sign_extended(&self, term: Term) -> Option<(Term, U256)> {
        let [_, biased] = self.terms.matching(term, Op::Concat).filter(|[top, _]| top.is_zero())?;
        let [bias, factor, narrow] = self.terms.matching(biased, Op::Sum)?;
        let half = U256::ONE << (biased.width() - 1);
        (self.terms.value(bias)? == half && factor.as_small() == Some(1)).then_some((narrow, half))
    }

    /// A signed comparison adds half the range to both sides. This takes it off again.
    fn unbiased(&self, term: Term) -> Option<String> {
        let (width, half) = (term.width(), U256::ONE << (term.width() - 1));
        let args =
            if self.terms.op(term) == Some(Op::Sum) { self.terms.args(term) } else { std::slice::from_ref(&term) };
        let constant = self.terms.value(args[0])?;
        (width > 8 && constant.abs_diff(half) < half >> 2).then(|| self.sum(width, constant ^ half, &args[1..]).0)
    }

    fn comparison(&self, a: Term, operator: &str, b: Term) -> (String, Level) {
        match self.unbiased(a).zip(self.unbiased(b)) {
            Some((a, b)) => (format!("{a}{operator}{b} (signed)"), Level::Comparison),
            None => self.joined(&[a, b], operator, Level::Comparison, Level::Bits),
        }
    }

    fn sum(&self, width: u16, mut constant: U256, pairs: &[Term]) -> (String, Level) {
        let mut summands = Vec::new();
        for pair in pairs.chunks(2) {
            let factor = self.terms.value(pair[0]).unwrap_or_default();
            let (term, bias) = self.sign_extended(pair[1]).unwrap_or((pair[1], U256::ZERO));
            constant = constant.wrapping_add(bias.wrapping_mul(factor)) & mask(width);
            summands.push((factor, Some(term)));
        }
        match summands[..] {
            [(U256::ONE, Some(only))] if constant.is_zero() => return self.bare(only),
            _ => summands.extend((!constant.is_zero() || pairs.is_empty()).then_some((constant, None))),
        }
        let signed = summands.into_iter().map(|(factor, term)| {
            let negative = as_negative(width, factor).or((factor == mask(width)).then_some(U256::ONE));
            let text = match (negative.unwrap_or(factor), term) {
                (size, None) => number(size),
                (U256::ONE, Some(term)) => self.at(term, Level::Product),
                (size, Some(term)) => format!("{} * {}", number(size), self.at(term, Level::Atom)),
            };
            (negative.is_some(), text)
        });
        let mut signed: Vec<(bool, String)> = signed.collect();
        signed.sort_by_key(|&(is_negative, _)| is_negative);
        let text: String = signed
            .iter()
            .map(|(is_negative, text)| format!(" {} {text}", if *is_negative { '-' } else { '+' }))
            .collect();
        (text.strip_prefix(" + ").map_or_else(|| text.replacen(" - ", "-", 1), String::from), Level::Sum)
    }

    fn bare(&self, term: Term) -> (String, Level) {
        let (terms, args) = (self.terms, self.terms.args(term));
        self.nodes.set(self.nodes.get() + 1);
        let op = match ((self.name)(term), terms.value(term), terms.op(term)) {
            (Some(name), ..) => return (name, Level::Atom),
            (_, Some(value), _) if term.is_bool() => return ((!value.is_zero()).to_string(), Level::Atom),
            (_, Some(value), _) => {
                return (
                    as_negative(term.width(), value).map_or_else(|| number(value), |size| format!("-{}", number(size))),
                    Level::Atom,
                );
            }
            (_, _, Some(op)) if self.nodes.get() <= MOST_NODES => op,
            _ => return ("...".into(), Level::Atom),
        };
        let product = |operator| self.joined(args, operator, Level::Product, Level::Atom);
        let bits = |operator| self.joined(args, operator, Level::Bits, Level::Product);
        match (op, args) {
            (Op::Var(Var { role: Role::Input, index }), _) => (format!("input{}", index + 1), Level::Atom),
            (Op::Var(Var { index, .. }), _) => (format!("some{}", index % 10_000), Level::Atom),
            (Op::Not, &[inner]) => self.negation(inner),
            (Op::All, _) => (sorted(args.iter().map(|&arg| self.at(arg, Level::And)), " and "), Level::And),
            (Op::Ite, &[condition, a, b]) => (
                format!(
                    "{} ? {} : {}",
                    self.at(condition, Level::Or),
                    self.at(a, Level::Or),
                    self.at(b, Level::Choice)
                ),
                Level::Choice,
            ),
            (Op::Eq, _) => self.joined(args, " == ", Level::Comparison, Level::Bits),
            (Op::Ult, &[a, b]) => self.comparison(a, " < ", b),
            (Op::Sum, _) => self.sum(term.width(), terms.value(args[0]).unwrap_or_default(), &args[1..]),
            (Op::Mul, _) => product(" * "),
            (Op::Udiv, _) => product(" / "),
            (Op::Urem, _) => product(" % "),
            (Op::And, _) => bits(" & "),
            (Op::Or, _) => bits(" | "),
            (Op::Xor, _) => bits(" xor "),
            (Op::Shl, _) => bits(" << "),
            (Op::Lshr, _) => bits(" >> "),
            (Op::Extract(0), &[whole]) if term.width() >= 32 => self.bare(whole),
            (Op::Extract(low), &[whole]) => {
                (format!("{}[bits {low}..{}]", self.at(whole, Level::Atom), low + term.width() - 1), Level::Atom)
            }
            (Op::Concat, &[top, rest]) if top.is_zero() => self.bare(rest),
            (Op::Select, &[array, index]) => {
                (format!("{}[{}]", self.at(array, Level::Atom), self.at(index, Level::Choice)), Level::Atom)
            }
            (Op::Apply(function), _) => self.call(terms.function(function).name, args),
            (Op::Declared, [function, args @ ..]) => self.call(&self.bare(*function).0, args),
            (Op::MulDiv, _) => self.call("mul_div", args),
            (Op::MulDivHigh, _) => self.call("mul_div_high", args),
            (Op::ProductOverflows, _) => self.call("product_overflows", args),
            _ => self.call(&format!("{op:?}").to_lowercase(), args),
        }
    }
}

/// The arena's own order changes with the numbers of variables.
fn sorted(parts: impl Iterator<Item = String>, joint: &str) -> String {
    let mut parts: Vec<String> = parts.collect();
    parts.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    parts.join(joint)
}
