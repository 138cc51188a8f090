use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use std::ops::Range;

const TOKENS: [&str; 32] = [
    "0",
    "-1",
    "255",
    "4294967296",
    "9223372036854775808",
    "99999999999999999999999999999999999999999",
    "1e999",
    "0x",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "\"",
    "'",
    "\\",
    "\\u",
    "\n",
    "\r",
    "\t",
    "\0",
    "\u{feff}",
    "\u{e9}",
    "\u{1f600}",
    ":",
    ";",
    "<",
    "&",
    "-",
    "=",
    ",",
];

fn some_span(bytes: &[u8], rng: &mut SmallRng) -> Range<usize> {
    let start = rng.random_range(0..=bytes.len());
    start..bytes.len().min(start + [0, 1, 1, 3, 12, 80].choose(rng).unwrap())
}

/// A whole word or number, so that the text often stays well formed.
fn some_word(bytes: &[u8], rng: &mut SmallRng) -> Range<usize> {
    let (at, is_word) = (rng.random_range(0..=bytes.len()), |byte: &&u8| byte.is_ascii_alphanumeric());
    at - bytes[..at].iter().rev().take_while(is_word).count()..at + bytes[at..].iter().take_while(is_word).count()
}

pub fn mutate(sample: &[u8], others: &[Vec<u8>], rng: &mut SmallRng) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..*[1, 1, 1, 2, 5].choose(rng).unwrap() {
        let (choose, other) = (if rng.random() { some_span } else { some_word }, others.choose(rng).unwrap());
        let span = choose(&bytes, rng);
        let replacement = match rng.random_range(0..12) {
            0 => Vec::new(),
            1 => vec![rng.random()],
            2 => bytes[span.clone()].repeat(*[2, 2, 3000].choose(rng).unwrap()),
            3 => TOKENS.choose(rng).unwrap().repeat(5000).into(),
            4..=6 => TOKENS.choose(rng).unwrap().as_bytes().into(),
            _ => other[choose(other, rng)].into(),
        };
        bytes.splice(span, replacement);
    }
    bytes
}
