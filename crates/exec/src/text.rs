//! Random text that gets past a parser's first checks, as random characters seldom do.

use rand::Rng;
use rand::seq::IndexedRandom;

const SEPARATORS: [&str; 12] = [" ", " ", " ", " ", "\n", "\r\n", ",", ".", "/", ":", "=", ""];

fn token(rng: &mut impl Rng, kind: u8) -> String {
    let length = rng.random_range(1..=4);
    match kind {
        0 => (rng.random_range(0..10_000) / 10_i32.pow(length - 1)).to_string(),
        1 => rng.random_range(-20..=20).to_string(),
        2 => (0..length).map(|_| rng.random_range('a'..='z')).collect(),
        _ => (0..length).map(|_| rng.random_range(' '..='~')).collect(),
    }
}

/// At least `length` characters: numbers or words, mostly of one kind, with one separator.
pub fn draw(rng: &mut impl Rng, length: usize) -> String {
    let (separator, usual) = (*SEPARATORS.choose(rng).expect("there are some"), rng.random_range(0..4));
    let mut text = String::new();
    while text.len() < length {
        let kind = if rng.random_ratio(1, 4) { rng.random_range(0..4) } else { usual };
        text.extend([&token(rng, kind), separator]);
    }
    text
}
