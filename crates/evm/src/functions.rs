//! The functions that solvers cannot look into. Each is exact on concrete input.

use crate::{Cx, Data, Host};
use alloy_primitives::{Address, keccak256, uint};
use everypath_term::{Function, Term, U256};
use k256::ecdsa::SigningKey;
use revm_context_interface::block::calc_blob_gasprice;
use revm_precompile::{hash, secp256k1};
use revm_primitives::eip4844::{BLOB_BASE_FEE_UPDATE_FRACTION_CANCUN, BLOB_BASE_FEE_UPDATE_FRACTION_PRAGUE};

/// Of secp256k1.
pub const CURVE_ORDER: U256 = uint!(0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141_U256);
/// Up to here, the fee for blobs fits in 64 bits.
pub const MOST_EXCESS_BLOB_GAS: u64 = 1 << 27;
/// Every proof lists this: whether a hash is symbolic depends on what was merged or summarised.
pub const HASHES_ARE_APART: &str =
    "hashes of different inputs lie far from each other and from small numbers, and no hash is as small as an address";

/// In the order of `FUNCTIONS`.
#[derive(Clone, Copy)]
pub enum Opaque {
    Keccak,
    Sha256,
    Ripemd160,
    /// Zero where the precompile returns nothing.
    Recover,
    Power,
    BlockHash,
    AddressOfKey,
    /// The parts of a signature, from a key and a digest.
    SignatureR,
    SignatureS,
    SignatureParity,
    PublicKeyX,
    PublicKeyY,
    /// Of a word of calldata, for its price.
    NonzeroBytes,
    /// From the excess of blob gas, and whether the fork is Prague or later.
    BlobFee,
    ModularPower,
}

const fn opaque(name: &'static str, width: u16, evaluate: fn(&[u8]) -> U256) -> Function {
    Function { name, width, is_hash: false, evaluate }
}

pub(crate) static FUNCTIONS: [Function; 15] = [
    Function { name: "keccak256", width: 256, is_hash: true, evaluate: |input| keccak256(input).into() },
    Function { name: "sha256", width: 256, is_hash: true, evaluate: |input| output(hash::sha256_run(input, u64::MAX)) },
    opaque("ripemd160", 160, |input| output(hash::ripemd160_run(input, u64::MAX))),
    opaque("ecrecover", 160, |input| output(secp256k1::ec_recover_run(input, u64::MAX))),
    opaque("exponentiation", 256, |input| {
        U256::from_be_slice(&input[..32]).wrapping_pow(U256::from_be_slice(&input[32..]))
    }),
    // What revm's empty database answers, and so forge without a fork.
    opaque("blockhash", 256, |input| keccak256(U256::from_be_slice(input).to_string()).into()),
    opaque("the address of a key", 160, |key| {
        secret_key(key).map_or(U256::ZERO, |key| Address::from_private_key(&key).into_word().into())
    }),
    opaque("a signature", 256, |input| sign(input)[0]),
    opaque("a signature", 256, |input| sign(input)[1]),
    opaque("a signature", 1, |input| sign(input)[2]),
    opaque("a public key", 256, |key| coordinate(key, 0)),
    opaque("a public key", 256, |key| coordinate(key, 1)),
    opaque("the price of calldata", 6, |bytes| U256::from(bytes.iter().filter(|&&byte| byte != 0).count())),
    opaque("the fee for blobs", 64, blob_fee),
    opaque("modexp", 256, |input| {
        let [base, exponent, modulus] = [0, 32, 64].map(|start| U256::from_be_slice(&input[start..][..32]));
        base.pow_mod(exponent, modulus)
    }),
];

fn blob_fee(input: &[u8]) -> U256 {
    let (excess, is_prague) = (U256::from_be_slice(&input[..32]).saturating_to::<u64>(), input[63] != 0);
    let fraction = if is_prague { BLOB_BASE_FEE_UPDATE_FRACTION_PRAGUE } else { BLOB_BASE_FEE_UPDATE_FRACTION_CANCUN };
    U256::from(calc_blob_gasprice(excess.min(MOST_EXCESS_BLOB_GAS), fraction))
}

fn output(result: revm_precompile::EthPrecompileResult) -> U256 {
    result.map_or(U256::ZERO, |output| U256::from_be_slice(&output.bytes))
}

/// `None` for zero, and from the order of the curve up.
pub fn secret_key(bytes: &[u8]) -> Option<SigningKey> {
    SigningKey::from_slice(bytes).ok()
}

fn coordinate(key: &[u8], which: usize) -> U256 {
    let point = secret_key(key).map(|key| key.verifying_key().to_encoded_point(false));
    point.map_or(U256::ZERO, |point| U256::from_be_slice(&point.as_bytes()[1 + 32 * which..][..32]))
}

fn sign(key_and_digest: &[u8]) -> [U256; 3] {
    let (key, digest) = key_and_digest.split_at(32);
    secret_key(key).and_then(|key| key.sign_prehash_recoverable(digest).ok()).map_or(
        [U256::ZERO; 3],
        |(signature, id)| {
            let (r, s) = signature.split_bytes();
            [U256::from_be_slice(&r), U256::from_be_slice(&s), U256::from(id.is_y_odd())]
        },
    )
}

impl Opaque {
    /// The result, as a word.
    pub fn of<H: Host>(self, cx: &mut Cx<'_, H>, input: &Data) -> Term {
        let result = match input.to_bytes(cx.terms) {
            Some(bytes) => cx.apply_to_bytes(self as u8, &bytes),
            None => {
                let chunks = input.chunks(cx.terms);
                cx.terms.apply(self as u8, &chunks)
            }
        };
        cx.terms.resize(result, 256)
    }

    pub fn of_words<H: Host>(self, cx: &mut Cx<'_, H>, words: &[Term]) -> Term {
        self.of(cx, &Data::from_words(words.to_vec()))
    }
}
