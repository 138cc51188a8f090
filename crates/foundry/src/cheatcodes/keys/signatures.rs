//! What a proof knows of the signatures that a test has made.

use crate::harness::Cx;
use crate::harness::records::List;
use everypath_evm::{CURVE_ORDER, Opaque, word};
use everypath_exec::{Abstraction, Stop};
use everypath_term::Term;

const ONE_DIGEST: &str =
    "a signature recovers its signer for one digest only, as different keys have different addresses";

/// The `v`, `r` and `s` of a signature, and of its mirror image.
fn both_forms([v, r, s]: [Term; 3], cx: &mut Cx<'_>) -> [[Term; 3]; 2] {
    let order = cx.terms.constant(256, CURVE_ORDER);
    [[v, r, s], [cx.terms.sub(word(27 + 28), v), r, cx.terms.sub(order, s)]]
}

/// Its `v`, `r` and `s`. `signer` is the key's `owner`.
pub fn signature(key: Term, signer: Term, digest: Term, cx: &mut Cx<'_>) -> Result<[Term; 3], Stop> {
    let [r, s, parity] =
        [Opaque::SignatureR, Opaque::SignatureS, Opaque::SignatureParity].map(|part| part.of_words(cx, &[key, digest]));
    let [order, half] = [CURVE_ORDER, CURVE_ORDER >> 1].map(|bound| cx.terms.constant(256, bound));
    let v = cx.terms.add(parity, word(27));
    // True of every signature that forge makes, so no input is lost.
    let recovered = both_forms([v, r, s], cx).map(|[v, r, s]| Opaque::Recover.of_words(cx, &[digest, v, r, s]));
    let mut facts = vec![cx.terms.all_equal(&recovered, &[signer; 2]), cx.terms.ule(s, half), cx.terms.ult(r, order)];
    facts.extend([r, s].map(|part| cx.terms.is_nonzero(part)));
    let facts = cx.terms.all(facts);
    cx.assume(facts)?;
    // An induction over calls could not forget the list.
    if cx.is_symbolic() && cx.abstraction()? == Abstraction::None {
        List::Signatures.push(cx, &[digest, v, r, s, signer], &[])?;
    }
    Ok([v, r, s])
}

/// With one signature, digests that differ modulo the order of the curve give different public keys.
pub fn on_recover([digest, v, r, s]: [Term; 4], signer: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
    for made in List::Signatures.records(cx)? {
        let [own_digest, own_v, own_r, own_s, own_signer] = made.words(cx);
        let is_same = both_forms([own_v, own_r, own_s], cx).map(|form| cx.terms.all_equal(&form, &[v, r, s]));
        let (is_same, has_signer) = (cx.terms.any(is_same), cx.terms.eq(signer, own_signer));
        let (is_reused, order) = (cx.terms.and(is_same, has_signer), cx.terms.constant(256, CURVE_ORDER));
        let [digest, own_digest] = [digest, own_digest].map(|digest| {
            let (is_reduced, less) = (cx.terms.ult(digest, order), cx.terms.sub(digest, order));
            cx.terms.ite(is_reduced, digest, less)
        });
        let has_digest = cx.terms.eq(digest, own_digest);
        let fact = cx.terms.implies(is_reused, has_digest);
        if fact != Term::TRUE {
            cx.note(ONE_DIGEST);
            cx.assume(fact)?;
        }
    }
    Ok(())
}
