//! Byte strings of known length and any content, held as words.

use everypath_term::{Term, Terms, U256};

pub const ZERO: Term = word(0);
pub const ONE: Term = word(1);

/// A small number as a word.
#[inline(always)]
pub const fn word(value: usize) -> Term {
    Term::small(256, value as u64)
}

/// The bytes of the last word that lie past `length` are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub words: Vec<Term>,
    pub length: usize,
}

pub(crate) fn straddle_values(high: U256, low: U256, skip: usize) -> U256 {
    high << (8 * skip) | low >> (256 - 8 * skip)
}

pub(crate) fn splice_values(old: U256, new: U256, from: usize, to: usize) -> U256 {
    let mask = (U256::MAX >> (8 * from)) & !(U256::MAX >> (8 * to));
    old & !mask | new & mask
}

/// The word that starts `skip` bytes into `high` and goes on in `low`.
pub(crate) fn straddle(terms: &mut Terms, high: Term, low: Term, skip: usize) -> Term {
    if skip == 0 {
        return high;
    } else if let (Some(high), Some(low)) = (terms.value(high), terms.value(low)) {
        return terms.constant(256, straddle_values(high, low, skip));
    }
    let bits = 8 * skip as u16;
    let parts = [terms.extract(high, 0, 256 - bits), terms.extract(low, 256 - bits, bits)];
    terms.concat(&parts)
}

/// `old`, with its bytes `from..to` taken from `new`.
pub(crate) fn splice(terms: &mut Terms, old: Term, new: Term, from: usize, to: usize) -> Term {
    if let (Some(old), Some(new)) = (terms.value(old), terms.value(new)) {
        return terms.constant(256, splice_values(old, new, from, to));
    }
    let pieces = [(old, 0, from), (new, from, to), (old, to, 32)].into_iter().filter(|(_, from, to)| from < to);
    let cut =
        |(source, from, to): (Term, usize, usize)| terms.extract(source, 256 - 8 * to as u16, 8 * (to - from) as u16);
    let parts: smallvec::SmallVec<[Term; 3]> = pieces.map(cut).collect();
    terms.concat(&parts)
}

impl Data {
    pub fn from_words(words: Vec<Term>) -> Data {
        Data { length: 32 * words.len(), words }
    }

    /// The first `length` bytes of `words`.
    pub fn truncated(terms: &mut Terms, mut words: Vec<Term>, length: usize) -> Data {
        words.resize(length.div_ceil(32), ZERO);
        if let Some(last) = words.last_mut().filter(|_| !length.is_multiple_of(32)) {
            *last = splice(terms, ZERO, *last, 0, length % 32);
        }
        Data { words, length }
    }

    pub fn from_bytes(terms: &mut Terms, bytes: &[u8]) -> Data {
        let padded = |chunk: &[u8]| terms.constant(256, U256::from_be_slice(chunk) << (256 - 8 * chunk.len()));
        Data { words: bytes.chunks(32).map(padded).collect(), length: bytes.len() }
    }

    /// The bytes of one term, whose width is a multiple of eight.
    pub fn from_term(terms: &mut Terms, term: Term) -> Data {
        let padded = if term.width() == 256 { term } else { terms.concat(&[term, Term::zero(256 - term.width())]) };
        Data { words: vec![padded], length: usize::from(term.width() / 8) }
    }

    /// The word at a byte offset. Everything outside the data is zero.
    pub fn word_at(&self, terms: &mut Terms, offset: isize) -> Term {
        let at =
            |index: isize| usize::try_from(index).ok().and_then(|index| self.words.get(index).copied()).unwrap_or(ZERO);
        let index = offset.div_euclid(32);
        straddle(terms, at(index), at(index + 1), offset.rem_euclid(32) as usize)
    }

    pub fn slice(&self, terms: &mut Terms, offset: usize, length: usize) -> Data {
        let words = (0..length.div_ceil(32)).map(|index| self.word_at(terms, (offset + 32 * index) as isize)).collect();
        Data::truncated(terms, words, length)
    }

    pub fn append(&mut self, terms: &mut Terms, other: &Data) {
        let (start, used) = (self.length, self.length % 32);
        self.length += other.length;
        if let Some(last) = self.words.last_mut().filter(|_| used > 0) {
            let first = other.word_at(terms, -(used as isize));
            *last = splice(terms, *last, first, used, 32);
        }
        for index in self.words.len()..self.length.div_ceil(32) {
            self.words.push(other.word_at(terms, (32 * index - start) as isize));
        }
    }

    /// The words, with the last one cut to its bytes: the form that an opaque function takes.
    pub fn chunks(&self, terms: &mut Terms) -> Vec<Term> {
        let mut chunks = self.words.clone();
        if let Some(last) = chunks.last_mut().filter(|_| !self.length.is_multiple_of(32)) {
            let bits = 8 * (self.length % 32) as u16;
            *last = terms.extract(*last, 256 - bits, bits);
        }
        chunks
    }

    /// `None` unless every byte is a constant.
    pub fn to_bytes(&self, terms: &Terms) -> Option<Vec<u8>> {
        self.words.iter().all(|word| word.is_constant()).then(|| self.known_bytes(terms))
    }

    /// The bytes, with zero for each bit that is not known.
    pub fn known_bytes(&self, terms: &Terms) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(32 * self.words.len());
        for &word in &self.words {
            bytes.extend_from_slice(&terms.value(word).unwrap_or_else(|| terms.range(word).always).to_be_bytes::<32>());
        }
        bytes.truncate(self.length);
        bytes
    }

    pub fn equals(&self, terms: &mut Terms, other: &Data) -> Term {
        if self.length == other.length { terms.all_equal(&self.words, &other.words) } else { Term::FALSE }
    }
}
