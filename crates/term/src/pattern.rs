//! The indices of a mapping's entries. A mapping is known only by its hashes, so any layout serves.

use crate::{MAX_WIDTH, Op, Role, Sort, Term, Terms, U256, mask};
use serde::{Deserialize, Serialize};

const MOST_NESTING: usize = 5;

/// How an index is computed from keys, free of any arena.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Pattern {
    Constant {
        width: u16,
        value: U256,
    },
    /// A word with any `bits` from `low` up, and those of `rest` around them.
    Key {
        width: u16,
        low: u16,
        bits: u16,
        rest: U256,
    },
    Hash {
        function: u8,
        words: Vec<Pattern>,
        offset: U256,
    },
}

/// An index fits a pattern if `condition` holds. The keys are whole words, those of outer mappings first.
#[derive(Clone)]
pub struct Fit {
    pub condition: Term,
    pub keys: Vec<Term>,
}

/// The function, the words and the offset, if `term` is a hash plus a constant.
fn as_hash(terms: &mut Terms, term: Term) -> Option<(u8, Vec<Term>, U256)> {
    if term.width() != MAX_WIDTH {
        return None;
    } else if let Some(value) = terms.value(term) {
        let (hash, function, input) = terms.preimage_near(value).map(|(hash, by, input)| (hash, by, input.to_vec()))?;
        return Some((function, terms.words_of(&input), value.wrapping_sub(hash)));
    }
    let linear = terms.linear(term);
    let &[(hash, U256::ONE)] = &linear.summands[..] else { return None };
    match terms.op(hash) {
        Some(Op::Apply(function)) if terms.is_hash(hash) => Some((function, terms.args(hash).into(), linear.constant)),
        _ => None,
    }
}

/// The positions of `words`, with those of inner hashes first.
fn in_order(words: &[Pattern]) -> impl Iterator<Item = usize> {
    let is_hash = |at: &usize| matches!(words[*at], Pattern::Hash { .. });
    (0..words.len()).filter(is_hash).chain((0..words.len()).filter(move |at| !is_hash(at)))
}

impl Pattern {
    /// `None` for an index that is neither constant nor in a mapping.
    pub fn of(terms: &mut Terms, index: Term) -> Option<Pattern> {
        Some(Pattern::of_word(terms, index, MOST_NESTING)).filter(|pattern| !matches!(pattern, Pattern::Key { .. }))
    }

    fn of_word(terms: &mut Terms, word: Term, depth: usize) -> Pattern {
        let width = word.width();
        if let Some((function, words, offset)) = as_hash(terms, word).filter(|_| depth > 0) {
            // A hash is where an inner mapping lies, or else a key. The last word says where.
            let inner = |(at, &word): (usize, &Term)| {
                Pattern::of_word(terms, word, if at + 1 == words.len() { depth - 1 } else { 0 })
            };
            return Pattern::Hash { function, words: words.iter().enumerate().map(inner).collect(), offset };
        } else if let Some(value) = terms.value(word) {
            return Pattern::Constant { width, value };
        }
        // Zeros say only that this key is narrow, while set bits are a seed that was packed beside it.
        let (rest, mut below, mut open) = (terms.range(word).always, width, Vec::new());
        for &part in terms.args(word).iter().filter(|_| terms.op(word) == Some(Op::Concat)) {
            below -= part.width();
            open.extend((!part.is_constant()).then_some((below, part.width())));
        }
        match open[..] {
            [(low, bits)] if !rest.is_zero() => {
                Pattern::Key { width, low, bits, rest: rest & !(mask(bits) << usize::from(low)) }
            }
            _ => Pattern::Key { width, low: 0, bits: width, rest: U256::ZERO },
        }
    }

    pub fn key_count(&self) -> usize {
        match self {
            Pattern::Constant { .. } => 0,
            Pattern::Key { .. } => 1,
            Pattern::Hash { words, .. } => words.iter().map(Pattern::key_count).sum(),
        }
    }

    /// `keys` are whole words, and there may be more than it needs.
    pub fn index(&self, terms: &mut Terms, keys: &[Term]) -> Term {
        self.build(terms, &mut keys.iter().copied())
    }

    fn build(&self, terms: &mut Terms, keys: &mut impl Iterator<Item = Term>) -> Term {
        match self {
            &Pattern::Constant { width, value } => terms.constant(width, value),
            &Pattern::Key { width, low, bits, rest } => {
                let (key, top) = (terms.resize(keys.next().expect("there are keys enough"), bits), low + bits);
                let above = (top < width).then(|| terms.constant(width - top, rest >> usize::from(top)));
                let below = (low > 0).then(|| terms.constant(low, rest));
                terms.concat(&Vec::from_iter(above.into_iter().chain([key]).chain(below)))
            }
            Pattern::Hash { function, words, offset } => {
                let mut made = vec![Term::FALSE; words.len()];
                in_order(words).for_each(|at| made[at] = words[at].build(terms, keys));
                let hash = terms.apply(*function, &made);
                terms.offset(hash, *offset)
            }
        }
    }

    /// `None` unless `index` was computed in this way.
    pub fn fit(&self, terms: &mut Terms, index: Term) -> Option<Fit> {
        let (mut conditions, mut keys) = (Vec::new(), Vec::new());
        self.unify(terms, index, &mut conditions, &mut keys)?;
        Some(Fit { condition: terms.all(conditions), keys })
    }

    fn unify(&self, terms: &mut Terms, word: Term, conditions: &mut Vec<Term>, keys: &mut Vec<Term>) -> Option<()> {
        match self {
            Pattern::Hash { function, words, offset } if self.key_count() > 0 => {
                let is_like =
                    |(by, own, at): &(u8, Vec<Term>, U256)| (by, own.len(), at) == (function, words.len(), offset);
                let (_, own, _) = as_hash(terms, word).filter(is_like)?;
                return in_order(words).try_for_each(|at| words[at].unify(terms, own[at], conditions, keys));
            }
            &Pattern::Key { width, low, bits, .. } if width == word.width() => {
                let key = terms.extract(word, low, bits);
                keys.push(terms.resize(key, MAX_WIDTH));
            }
            Pattern::Key { .. } => return None,
            _ => {}
        }
        let expected = self.index(terms, keys.last_chunk::<1>().map_or(&[], |last| last));
        (expected.width() == word.width()).then(|| conditions.push(terms.eq(word, expected)))
    }

    /// Like `fit`, but it also knows merged indices, and those that are no entry. `None` if that cannot be told.
    pub fn decide(&self, terms: &mut Terms, index: Term) -> Option<Fit> {
        if let Some([condition, a, b]) = terms.matching(index, Op::Ite) {
            let (a, b) = (self.decide(terms, a)?, self.decide(terms, b)?);
            let keys = a.keys.iter().zip(&b.keys).map(|(&a, &b)| terms.ite(condition, a, b)).collect();
            return Some(Fit { condition: terms.ite(condition, a.condition, b.condition), keys });
        } else if let Some(fit) = self.fit(terms, index) {
            return Some(fit);
        }
        let any = |position| terms.var(Role::Input, u32::MAX - position as u32, Sort::Bits(MAX_WIDTH));
        let any: Vec<Term> = (0..self.key_count()).map(any).collect();
        let any = self.index(terms, &any);
        match if index.width() == any.width() { terms.eq(index, any) } else { Term::FALSE } {
            Term::FALSE => Some(Fit { condition: Term::FALSE, keys: vec![Term::zero(MAX_WIDTH); self.key_count()] }),
            // The comparison may have found the input of a constant hash.
            _ => self.fit(terms, index),
        }
    }
}
