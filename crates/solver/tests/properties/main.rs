//! Seeded property tests of terms and their encodings.

mod diagrams;
mod encodings;
mod formula;
mod guesses;
mod identities;
mod rewrites;

/// The seeds to try. `EVERYPATH_ROUNDS` multiplies their number.
fn rounds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("EVERYPATH_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}
