//! ABI encoding of values whose lengths are known and whose contents need not be.

use everypath_evm::{Data, word};
use everypath_term::{Term, Terms};

/// An encoding, and whether it goes in the tail of the sequence that holds it.
pub struct Encoded {
    pub words: Vec<Term>,
    is_dynamic: bool,
}

impl Encoded {
    pub fn word(value: Term) -> Encoded {
        Encoded { words: vec![value], is_dynamic: false }
    }

    pub fn bytes(data: Data) -> Encoded {
        Encoded::counted(data.length, data.words)
    }

    pub fn array(items: Vec<Encoded>) -> Encoded {
        Encoded::counted(items.len(), Encoded::sequence(items).words)
    }

    pub fn words(items: impl IntoIterator<Item = Term>) -> Encoded {
        Encoded::array(items.into_iter().map(Encoded::word).collect())
    }

    fn counted(length: usize, words: Vec<Term>) -> Encoded {
        Encoded { words: [vec![word(length)], words].concat(), is_dynamic: true }
    }

    pub fn sequence(parts: Vec<Encoded>) -> Encoded {
        let head_words: usize = parts.iter().map(|part| if part.is_dynamic { 1 } else { part.words.len() }).sum();
        let (mut head, mut tail, is_dynamic) = (Vec::new(), Vec::new(), parts.iter().any(|part| part.is_dynamic));
        for part in parts {
            if part.is_dynamic {
                head.push(word(32 * (head_words + tail.len())));
                tail.extend(part.words);
            } else {
                head.extend(part.words);
            }
        }
        head.extend(tail);
        Encoded { words: head, is_dynamic }
    }
}

/// `parts` as a function's results.
pub fn results(parts: Vec<Encoded>) -> Data {
    Data::from_words(Encoded::sequence(parts).words)
}

/// `parts` as the arguments of a call or an error.
pub fn with_selector(terms: &mut Terms, selector: &[u8], parts: Vec<Encoded>) -> Data {
    let mut data = Data::from_bytes(terms, selector);
    data.append(terms, &results(parts));
    data
}

pub fn starts_with(terms: &mut Terms, data: &Data, start: &Data) -> Term {
    if data.length < start.length { Term::FALSE } else { data.slice(terms, 0, start.length).equals(terms, start) }
}
