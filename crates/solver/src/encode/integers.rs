//! Bit-vectors as integers in a range. A result wraps only where intervals cannot rule that out.
//! Wide bitwise operators are described by their arithmetic laws alone, which makes the encoding inexact.

use super::outline::Outline;
use super::{CHECK, Profile, Script, Theory};
use everypath_term::{Op, Term, U256, is_negative, mask};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Bitwise operators on at most this many bits are spelt out bit by bit.
const MOST_EXACT_BITS: usize = 8;

/// An integer expression and its interval.
#[derive(Clone)]
struct Number {
    text: String,
    low: BigInt,
    high: BigInt,
}

impl Number {
    fn magnitude(&self) -> BigInt {
        self.low.abs().max(self.high.abs())
    }

    fn is_constant(&self) -> bool {
        self.low == self.high
    }

    fn times(&self, other: &Number) -> Number {
        let corners = [&self.low, &self.high].map(|a| [&other.low, &other.high].map(|b| a * b)).concat();
        let [low, high] =
            [corners.iter().min(), corners.iter().max()].map(|corner| corner.cloned().unwrap_or_default());
        Number { text: format!("(* {} {})", self.text, other.text), low, high }
    }

    fn plus(&self, other: &Number) -> Number {
        Number {
            text: format!("(+ {} {})", self.text, other.text),
            low: &self.low + &other.low,
            high: &self.high + &other.high,
        }
    }

    fn constant(value: BigInt) -> Number {
        Number { text: numeral(&value), low: value.clone(), high: value }
    }
}

pub fn numeral(value: &BigInt) -> String {
    if value.is_negative() { format!("(- {})", -value) } else { value.to_string() }
}

pub fn power(bits: impl Into<usize>) -> BigInt {
    BigInt::one() << bits.into()
}

pub fn signed_value(width: u16, value: U256) -> BigInt {
    if is_negative(width, value) { BigInt::from(value) - power(width) } else { value.into() }
}

#[derive(Default)]
pub struct Integers {
    /// For a term that wraps, a number congruent to it.
    unwrapped: FxHashMap<Term, Number>,
    divisions: FxHashMap<(String, String), (String, String)>,
    conjunctions: FxHashMap<(Term, Term), String>,
    /// Each number with its square root.
    roots: Vec<(String, String)>,
    /// For each pair that the query compares, whether the first is less.
    orders: Option<FxHashMap<[Term; 2], bool>>,
    /// The pairs whose product the query says does not overflow, unsigned or signed.
    safe_products: Option<BTreeSet<(bool, Term, Term)>>,
    /// Kept if products are left to linearisation.
    outline: Option<Outline>,
}

impl Theory for Integers {
    fn preamble(&self, _: &Profile) -> &'static str {
        // In a scope, Z3 keeps what it learns for the next check.
        if self.outline.is_some() { "(push)\n" } else { "" }
    }

    fn check(&self) -> &'static str {
        if self.outline.is_some() { CHECK } else { "(check-sat-using (then simplify propagate-values solve-eqs smt))" }
    }

    fn note(&mut self, script: &Script<'_>, term: Term, args: &[String]) {
        let unwrapped = self.unwrapped.get(&term).map(|number| &number.text);
        self.outline.iter_mut().for_each(|outline| outline.note(script, term, args, unwrapped));
    }

    fn into_outline(self) -> Option<Outline> {
        self.outline
    }

    fn sort(_: u16) -> String {
        "Int".into()
    }

    fn numeral(_: u16, value: U256) -> String {
        value.to_string()
    }

    fn at_most(a: &str, b: &str) -> String {
        format!("(<= {a} {b})")
    }

    fn restrict_to_width(script: &mut Script<'_>, name: &str, width: u16) {
        script.assert(format_args!("(and (<= 0 {name}) (<= {name} {}))", mask(width)));
    }

    fn operation(&mut self, script: &mut Script<'_>, term: Term, op: Op, args: &[String]) -> String {
        let operands = script.terms.args(term);
        let width = operands[0].width();
        let number = |(&operand, text): (&Term, &String)| {
            let range = script.range(operand);
            Number { text: text.clone(), low: range.low.into(), high: range.high.into() }
        };
        let numbers: Vec<Number> = operands.iter().zip(args).map(number).collect();
        let (a, b) = (&numbers[0], numbers.get(1).unwrap_or(&numbers[0]));
        match op {
            Op::Sum => {
                if let Some(exact) = self.with_known_carry(script, term, &numbers) {
                    return exact;
                }
                let sum = self.sum(script, operands, &numbers);
                self.wrap(script, term, sum)
            }
            Op::Mul => {
                let product = self.product(script, operands, a, b);
                self.wrap(script, term, product)
            }
            Op::ProductOverflows => format!("(> {} {})", self.multiply(script, a, b).text, mask(width)),
            Op::SignedProductOverflows => {
                let product = self.signed_product(script, operands, a, b);
                format!("(or (> {product} {}) (< {product} (- {})))", mask(width - 1), power(width - 1))
            }
            Op::Udiv => self.divide(script, &a.text, b).0,
            Op::Urem => self.divide(script, &a.text, b).1,
            Op::AddMod => self.divide(script, &a.plus(b).text, &numbers[2]).1,
            Op::MulMod => {
                let product = self.multiply(script, a, b).text;
                self.divide(script, &product, &numbers[2]).1
            }
            Op::MulDiv | Op::MulDivHigh => {
                let (product, divisor) = (self.multiply(script, a, b).text, &numbers[2]);
                let quotient = if divisor.text == "1" { product } else { self.divide(script, &product, divisor).0 };
                let (high, low) = self.divide(script, &quotient, &Number::constant(power(width)));
                self.outline.iter_mut().for_each(|outline| outline.note_congruent(&low, &quotient));
                if op == Op::MulDiv { low } else { high }
            }
            Op::Sqrt => self.square_root(script, a),
            Op::Sdiv | Op::Srem => {
                let result = self.divide_signed(script, op, operands, a, b);
                self.wrap(script, term, result)
            }
            Op::And => self.conjunction(script, operands, a, b),
            Op::Or => format!("(- {} {})", a.plus(b).text, self.conjunction(script, operands, a, b)),
            Op::Xor => format!("(- {} (* 2 {}))", a.plus(b).text, self.conjunction(script, operands, a, b)),
            Op::Shl | Op::Lshr | Op::Ashr => self.shift(script, term, op, a, b),
            Op::Extract(low) => {
                let text = if low == 0 { a.text.clone() } else { format!("(div {} {})", a.text, power(low)) };
                let shifted = Number { text, low: &a.low >> low, high: &a.high >> low };
                let small = self.unwrapped.get(&operands[0]).filter(|small| low == 0 && small.magnitude() < a.high);
                self.wrap(script, term, small.cloned().unwrap_or(shifted))
            }
            Op::Concat => {
                let mut below = term.width();
                let weighted = operands.iter().zip(args).filter_map(|(operand, text)| {
                    below -= operand.width();
                    (!operand.is_zero())
                        .then(|| if below == 0 { text.clone() } else { format!("(* {} {text})", power(below)) })
                });
                match &weighted.collect::<Vec<String>>()[..] {
                    [only] => only.clone(),
                    parts => format!("(+ {})", parts.join(" ")),
                }
            }
            // Left open, which still settles a query that does not hang on its floats.
            Op::Float(_) => {
                script.out.is_exact = false;
                let result = script.declare(if term.is_bool() { "Bool" } else { "Int" });
                if !term.is_bool() {
                    Self::restrict_to_width(script, &result, term.width());
                }
                result
            }
            _ => unreachable!("{op:?} was flattened away"),
        }
    }
}

impl Integers {
    pub fn linearised() -> Integers {
        Integers { outline: Some(Outline::default()), ..Integers::default() }
    }

    fn multiply(&mut self, script: &mut Script<'_>, a: &Number, b: &Number) -> Number {
        let mut product = a.times(b);
        let Some(outline) = &mut self.outline else { return product };
        if a.is_constant() || b.is_constant() {
            let (constant, other) = if a.is_constant() { (a, b) } else { (b, a) };
            product.text = format!("(* {} {})", numeral(&constant.low), other.text);
        } else {
            product.text = outline.product(script, [&a.text, &b.text], false);
            script.assert(format_args!("(<= {} {} {})", numeral(&product.low), product.text, numeral(&product.high)));
        }
        product
    }

    fn signed_product(&mut self, script: &mut Script<'_>, operands: &[Term], a: &Number, b: &Number) -> String {
        let (a, b) = (self.signed(script, operands[0], a), self.signed(script, operands[1], b));
        self.multiply(script, &a, &b).text
    }

    /// `number` modulo the width of `term`.
    fn wrap(&mut self, script: &mut Script<'_>, term: Term, number: Number) -> String {
        let modulus = power(term.width());
        let (first, last) = (number.low.div_floor(&modulus), number.high.div_floor(&modulus));
        let name = script.define("Int", number.text);
        let minus = |wraps: &BigInt| {
            if wraps.is_zero() { name.clone() } else { format!("(- {name} {})", numeral(&(wraps * &modulus))) }
        };
        if first == last {
            return minus(&first);
        }
        self.unwrapped.insert(term, Number { text: name.clone(), ..number });
        if &last - &first == BigInt::one() {
            format!("(ite (< {name} {}) {} {})", numeral(&(&last * &modulus)), minus(&first), minus(&last))
        } else if self.outline.is_some() {
            // Z3's incremental solver is lost on a modulus, and a sum that was checked at each step wraps at most once.
            let wrapped = script.declare("Int");
            script.out.is_exact = false;
            Self::restrict_to_width(script, &wrapped, term.width());
            for value in
                [-1, 0, 1].map(BigInt::from).iter().filter(|&wraps| (&first..=&last).contains(&wraps)).map(minus)
            {
                script.assert(format_args!("(=> (and (<= 0 {value}) (< {value} {modulus})) (= {wrapped} {value}))"));
            }
            wrapped
        } else {
            format!("(ite (and (<= 0 {name}) (< {name} {modulus})) {name} (mod {name} {modulus}))")
        }
    }

    /// A sum or difference of two words, if the query says whether it wraps.
    fn with_known_carry(&mut self, script: &mut Script<'_>, term: Term, numbers: &[Number]) -> Option<String> {
        let &[constant, first, a, second, b] = script.terms.args(term) else { return None };
        let orders = self.orders.get_or_insert_with(|| {
            let decided = script.facts.bounds().filter(|&(_, low, high)| low == high);
            decided.filter_map(|(it, low, _)| Some((script.terms.matching(it, Op::Ult)?, low == Term::TRUE))).collect()
        });
        let (x, y, width) = (&numbers[2].text, &numbers[4].text, term.width());
        let sign = |it: Term| script.terms.value(it).and_then(|it| i8::try_from(signed_value(width, it)).ok());
        let (wraps, text, back) = match (constant.is_zero(), sign(first)?, sign(second)?) {
            (true, 1, 1) => (orders.get(&[term, a]).or(orders.get(&[term, b]))?, format!("(+ {x} {y})"), '-'),
            (true, 1, -1) => (orders.get(&[a, b])?, format!("(- {x} {y})"), '+'),
            (true, -1, 1) => (orders.get(&[b, a])?, format!("(- {y} {x})"), '+'),
            _ => return None,
        };
        let name = script.define("Int", if *wraps { format!("({back} {text} {})", power(width)) } else { text });
        // The comparison that this rests on may now be trivial, so this says it instead.
        Self::restrict_to_width(script, &name, width);
        Some(name)
    }

    /// The number nearest zero that is known to be congruent to `term`.
    fn smallest(&self, script: &Script<'_>, term: Term, plain: &Number) -> Number {
        match (script.terms.value(term), self.unwrapped.get(&term)) {
            (Some(value), _) => Number::constant(signed_value(term.width(), value)),
            (_, Some(small)) if small.magnitude() * 2 <= plain.high => small.clone(),
            _ => plain.clone(),
        }
    }

    fn signed(&mut self, script: &mut Script<'_>, term: Term, plain: &Number) -> Number {
        let half = power(term.width() - 1);
        let smallest = self.smallest(script, term, plain);
        if smallest.low >= -&half && smallest.high < half {
            return smallest;
        }
        let text = format!("(ite (< {0} {half}) {0} (- {0} {1}))", plain.text, power(term.width()));
        let text = script.define("Int", text);
        self.outline.iter_mut().for_each(|outline| outline.note_congruent(&text, &plain.text));
        Number { text, low: -&half, high: half - 1 }
    }

    fn sum(&self, script: &Script<'_>, operands: &[Term], numbers: &[Number]) -> Number {
        let mut total = self.smallest(script, operands[0], &numbers[0]);
        let mut parts = vec![total.text.clone()];
        for at in (1..operands.len()).step_by(2) {
            let coefficient = self.smallest(script, operands[at], &numbers[at]);
            let summand = self.smallest(script, operands[at + 1], &numbers[at + 1]);
            let product = if coefficient.low.is_one() { summand } else { coefficient.times(&summand) };
            (total.low, total.high) = (total.low + product.low, total.high + product.high);
            parts.push(product.text);
        }
        Number { text: format!("(+ {})", parts.join(" ")), ..total }
    }

    fn product(&mut self, script: &mut Script<'_>, operands: &[Term], a: &Number, b: &Number) -> Number {
        let (x, y, width) = (operands[0], operands[1], operands[0].width());
        let safe = self.safe_products.get_or_insert_with(|| {
            let denied = script.facts.bounds().filter(|&(_, _, high)| high == Term::FALSE);
            let pairs = denied.filter_map(|(term, ..)| match (script.terms.op(term)?, script.terms.args(term)) {
                (Op::ProductOverflows, &[x, y]) => Some((false, x, y)),
                (Op::SignedProductOverflows, &[x, y]) => Some((true, x, y)),
                _ => None,
            });
            pairs.collect()
        });
        // Sound because the overflow test is encoded from the operands, and is asserted to be false.
        let [is_safe, is_safe_if_signed] = [false, true].map(|is_signed| safe.contains(&(is_signed, x, y)));
        if is_safe {
            let product = self.multiply(script, a, b);
            Number { high: product.high.min(mask(width).into()), low: BigInt::zero(), ..product }
        } else if is_safe_if_signed {
            let text = self.signed_product(script, operands, a, b);
            Number { text, low: -power(width - 1), high: power(width - 1) - 1 }
        } else {
            let (a, b) = (self.smallest(script, x, a), self.smallest(script, y, b));
            self.multiply(script, &a, &b)
        }
    }

    /// The quotient and remainder of non-negative numbers.
    fn divide(&mut self, script: &mut Script<'_>, dividend: &str, divisor: &Number) -> (String, String) {
        let (d, key) = (&divisor.text, (dividend.to_string(), divisor.text.clone()));
        if let Some(known) = self.divisions.get(&key) {
            return known.clone();
        }
        let (quotient, remainder) = (script.declare("Int"), script.declare("Int"));
        let multiple = match &mut self.outline {
            Some(outline) if divisor.is_constant() => {
                outline.note_remainder(script.define("Int", dividend.into()), &quotient, &divisor.low);
                format!("(* {quotient} {})", divisor.low)
            }
            Some(outline) => outline.product(script, [&quotient, d], true),
            None => format!("(* {quotient} {d})"),
        };
        script.assert(format_args!("(and (<= 0 {quotient}) (<= {quotient} {dividend}) (<= 0 {remainder}))"));
        let exact = format!("(and (= {dividend} (+ {multiple} {remainder})) (< {remainder} {d}))");
        if divisor.low.is_positive() {
            script.assert(format_args!("{exact}"));
        } else {
            script.assert(format_args!("(ite (= {d} 0) (and (= {quotient} 0) (= {remainder} 0)) {exact})"));
        }
        self.divisions.entry(key).or_insert((quotient, remainder)).clone()
    }

    fn square_root(&mut self, script: &mut Script<'_>, Number { text: x, high, .. }: &Number) -> String {
        let root = script.declare("Int");
        script.assert(format_args!("(<= 0 {root} {})", high.sqrt()));
        let square = self.outline.as_mut().map(|outline| outline.product(script, [&root, &root], false));
        let square = square.unwrap_or_else(|| format!("(* {root} {root})"));
        script.assert(format_args!("(<= {square} {x} (+ {square} (* 2 {root})))"));
        for (y, other) in &self.roots {
            script.assert(format_args!(
                "(and (=> (<= {x} {y}) (<= {root} {other})) (=> (<= {y} {x}) (<= {other} {root})))"
            ));
        }
        self.roots.push((x.clone(), root.clone()));
        root
    }

    fn divide_signed(&mut self, script: &mut Script<'_>, op: Op, operands: &[Term], a: &Number, b: &Number) -> Number {
        let (a, b) = (self.signed(script, operands[0], a), self.signed(script, operands[1], b));
        let size = |number: &Number| {
            if number.is_constant() {
                return Number::constant(number.magnitude());
            }
            let text = format!("(ite (< {0} 0) (- {0}) {0})", number.text);
            Number { text, low: BigInt::zero(), high: number.magnitude() }
        };
        let (quotient, remainder) = self.divide(script, &size(&a).text, &size(&b));
        let text = if op == Op::Sdiv {
            format!("(ite (= (< {} 0) (< {} 0)) {quotient} (- {quotient}))", a.text, b.text)
        } else {
            format!("(ite (< {} 0) (- {remainder}) {remainder})", a.text)
        };
        Number { text, low: -a.magnitude(), high: a.magnitude() }
    }

    /// `a & b`, from which `|` and `^` follow.
    fn conjunction(&mut self, script: &mut Script<'_>, operands: &[Term], a: &Number, b: &Number) -> String {
        let conjunction = || {
            let (left, right) = (script.range(operands[0]).maybe, script.range(operands[1]).maybe);
            let (a, b, common) = (&a.text, &b.text, left & right);
            if common.count_ones() <= MOST_EXACT_BITS {
                let bits = (0..256).filter(|&bit| common.bit(bit)).map(power).map(|weight| {
                    format!(" (ite (= 1 (mod (div {a} {weight}) 2) (mod (div {b} {weight}) 2)) {weight} 0)")
                });
                return script.define("Int", format!("(+ 0 0{})", bits.collect::<String>()));
            }
            script.out.is_exact = false;
            let both = script.declare("Int");
            script.assert(format_args!("(and (<= 0 {both} {common}) (<= {both} {a}) (<= {both} {b}))"));
            script.assert(format_args!("(<= (- (+ {a} {b}) {both}) {})", left | right));
            script.assert(format_args!("(=> (= {a} {b}) (= {both} {a}))"));
            let sign = power(operands[0].width() - 1);
            script.assert(format_args!("(= (<= {sign} {both}) (and (<= {sign} {a}) (<= {sign} {b})))"));
            both
        };
        self.conjunctions.entry((operands[0], operands[1])).or_insert_with(conjunction).clone()
    }

    /// A product or quotient with a power of two that is looked up by the amount.
    fn shift(&mut self, script: &mut Script<'_>, term: Term, op: Op, a: &Number, amount: &Number) -> String {
        let width = usize::from(term.width());
        let capped = |bound: &BigInt| usize::try_from(bound).map_or(width, |bound| bound.min(width));
        let (least, most) = (capped(&amount.low), capped(&amount.high));
        let lookup = (least..most).rev().fold(power(most).to_string(), |otherwise, by| {
            format!("(ite (<= {} {by}) {} {otherwise})", amount.text, power(by))
        });
        let factor = Number { text: script.define("Int", lookup), low: power(least), high: power(most) };
        match op {
            Op::Shl => {
                let product = self.multiply(script, a, &factor);
                self.wrap(script, term, product)
            }
            Op::Lshr => self.divide(script, &a.text, &factor).0,
            _ => {
                let (a, ones) = (&a.text, mask(term.width()));
                let negative = format!("(>= {a} {})", power(width - 1));
                let quotient = self.divide(script, &format!("(ite {negative} (- {ones} {a}) {a})"), &factor).0;
                format!("(ite {negative} (- {ones} {quotient}) {quotient})")
            }
        }
    }
}
