//! Miller and Rabin's test.

use everypath_term::U256;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

pub const PROBABLY_PRIME: &str = "a constant that passes 64 rounds of Miller and Rabin's test is prime";
const ROUNDS: u8 = 64;
/// As bases, they make the test exact below 2^64.
const FIRST_PRIMES: [u64; 12] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37];

/// A test takes milliseconds, and each query about a modulus asks again.
static PASSED: Mutex<BTreeSet<U256>> = Mutex::new(BTreeSet::new());

pub fn is_test_exact(number: U256) -> bool {
    number.bit_len() <= 64
}

fn passes(number: U256, base: U256) -> bool {
    let (last, base) = (number - U256::ONE, base % number);
    let first = base.pow_mod(last >> last.trailing_zeros(), number);
    let squares = std::iter::successors(Some(first), |it| Some(it.mul_mod(*it, number)));
    first == U256::ONE || squares.take(last.trailing_zeros()).any(|square| square == last)
}

pub fn is_prime(number: U256) -> bool {
    let (small, mut passed) = (FIRST_PRIMES.map(U256::from), PASSED.lock().unwrap_or_else(PoisonError::into_inner));
    if number <= U256::ONE || small.iter().any(|&prime| (number % prime).is_zero()) {
        return small.contains(&number);
    }
    // A composite number can be made to pass for fixed bases, but not for its own hashes.
    let hashed = |round| U256::from_le_bytes(blake3::keyed_hash(&number.to_le_bytes(), &[round]).into());
    let mut bases = small.into_iter().chain((0..if is_test_exact(number) { 0 } else { ROUNDS }).map(hashed));
    passed.contains(&number) || bases.all(|base| passes(number, base)) && passed.insert(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn primes_are_those_without_a_divisor() {
        for number in 0..20_000u64 {
            let has_divisor = (2..number).take_while(|d| d * d <= number).any(|d| number.is_multiple_of(d));
            assert_eq!(is_prime(U256::from(number)), number > 1 && !has_divisor);
        }
        assert!(is_prime(U256::from(u64::MAX - 58)) && is_prime((U256::ONE << 255) - U256::from(19)));
    }

    #[test]
    fn a_strong_pseudoprime_is_no_prime() {
        // They pass for the nine least bases, and for all twelve.
        for product in [149_491 * 747_451 * 34_233_211u128, 399_165_290_221 * 798_330_580_441] {
            assert!(FIRST_PRIMES[..9].iter().all(|&base| passes(U256::from(product), U256::from(base))));
            assert!(!is_prime(U256::from(product)));
        }
    }
}
