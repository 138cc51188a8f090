//! Cheatcodes on strings and JSON. Only `toString` takes symbolic values.

use super::{Arguments, Table, reply_bytes};
use crate::harness::{Cx, Step};
use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::U256;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use everypath_evm::{Data, Opaque, ZERO, word};
use everypath_term::{Op, Term, Terms};
use serde_json::Value;

/// The types that can be read from text, as cheatcodes name them.
pub const TYPES: [(&str, DynSolType); 7] = [
    ("Bool", DynSolType::Bool),
    ("Uint", DynSolType::Uint(256)),
    ("Int", DynSolType::Int(256)),
    ("Address", DynSolType::Address),
    ("Bytes32", DynSolType::FixedBytes(32)),
    ("String", DynSolType::String),
    ("Bytes", DynSolType::Bytes),
];

pub fn parse(kind: &DynSolType, text: &str) -> Result<DynSolValue, String> {
    match (kind, text) {
        (DynSolType::String, _) => Ok(DynSolValue::String(text.into())),
        (DynSolType::Bool, "0" | "1") => Ok(DynSolValue::Bool(text == "1")),
        (DynSolType::Bool, _) => kind.coerce_str(&text.to_lowercase()),
        _ => kind.coerce_str(text),
    }
    .map_err(|_| format!("failed parsing {text:?} as type `{kind}`"))
}

type Helper = fn(&[&str]) -> DynSolValue;

pub fn register(table: &mut Table) {
    table.add("toString(uint256)", |_, arguments, cx| decimal(arguments.word(0), b"", cx));
    table.add("toString(int256)", |_, arguments, cx| {
        let (is_negative, opposite) = (cx.terms.slt(arguments.word(0), ZERO), cx.terms.neg(arguments.word(0)));
        if cx.decide(is_negative)? { decimal(opposite, b"-", cx) } else { decimal(arguments.word(0), b"", cx) }
    });
    table.add("toString(bool)", |_, arguments, cx| {
        let truth = arguments.truth(0, cx);
        let text = cx.decide(truth)?.to_string();
        let text = Data::from_bytes(cx.terms, text.as_bytes());
        reply_bytes(cx, text)
    });
    table.add("toString(bytes32)", |_, arguments, cx| hexadecimal(&Data::from_words(vec![arguments.word(0)]), cx));
    table.add("toString(bytes)", |_, arguments, cx| hexadecimal(&arguments.bytes(0, cx)?, cx));
    table.add("toString(address)", |_, arguments, cx| checksummed(arguments, cx));

    let helpers: [(&str, Helper); 7] = [
        ("toLowercase(string)", |texts| texts[0].to_lowercase().into()),
        ("toUppercase(string)", |texts| texts[0].to_uppercase().into()),
        ("trim(string)", |texts| texts[0].trim().to_owned().into()),
        ("replace(string,string,string)", |texts| texts[0].replace(texts[1], texts[2]).into()),
        ("split(string,string)", |texts| {
            DynSolValue::Array(texts[0].split(texts[1]).map(|part| part.to_owned().into()).collect())
        }),
        ("indexOf(string,string)", |texts| texts[0].find(texts[1]).map_or(U256::MAX, U256::from).into()),
        ("contains(string,string)", |texts| texts[0].contains(texts[1]).into()),
    ];
    for (signature, helper) in helpers {
        table.add_on_texts(signature, move |_, texts, _| Ok(Ok(helper(texts))));
    }
    for (name, alphabet) in [("toBase64", STANDARD), ("toBase64URL", URL_SAFE)] {
        for kind in ["bytes", "string"] {
            let alphabet = alphabet.clone();
            table.add(&format!("{name}({kind})"), move |_, arguments, cx| {
                let text = alphabet.encode(arguments.known_bytes(0, cx)?);
                let text = Data::from_bytes(cx.terms, text.as_bytes());
                reply_bytes(cx, text)
            });
        }
    }
    for (name, kind) in TYPES {
        let [item, element] = [kind.clone(), kind.clone()];
        table.add_on_texts(&format!("parse{name}(string)"), move |_, texts, _| Ok(parse(&kind, texts[0])));
        table.add_on_texts(&format!("parseJson{name}(string,string)"), move |_, texts, _| {
            Ok(at_path(texts[0], texts[1]).and_then(|found| from_json(&item, &found)))
        });
        table.add_on_texts(&format!("parseJson{name}Array(string,string)"), move |_, texts, _| {
            Ok(at_path(texts[0], texts[1]).and_then(|found| {
                let items = found.as_array().ok_or("expected an array")?.iter();
                items.map(|item| from_json(&element, item)).collect::<Result<_, _>>().map(DynSolValue::Array)
            }))
        });
    }
}

/// `path` is like `.users[0].name`.
fn at_path(json: &str, path: &str) -> Result<Value, String> {
    let whole: Value = serde_json::from_str(json).map_err(|cause| format!("failed parsing JSON: {cause}"))?;
    let steps = path.trim_start_matches('$').split(['.', '[', ']']).filter(|step| !step.is_empty());
    let pointer: String = steps
        .map(|step| format!("/{}", step.trim_matches(['"', '\'']).replace('~', "~0").replace('/', "~1")))
        .collect();
    whole.pointer(&pointer).cloned().ok_or_else(|| format!("path {path:?} must return exactly one JSON value"))
}

fn from_json(kind: &DynSolType, value: &Value) -> Result<DynSolValue, String> {
    parse(kind, &value.as_str().map_or_else(|| value.to_string(), String::from))
}

fn joined(terms: &mut Terms, start: &[u8], letters: &[Term]) -> Data {
    let mut text = Data::from_bytes(terms, start);
    for chunk in letters.chunks(32) {
        let chunk = terms.concat(chunk);
        let chunk = Data::from_term(terms, chunk);
        text.append(terms, &chunk);
    }
    text
}

/// Each number of digits gets a path.
fn decimal(value: Term, sign: &[u8], cx: &mut Cx<'_>) -> Step {
    let mut digits = Vec::new();
    for power in std::iter::successors(Some(U256::ONE), |power| power.checked_mul(U256::from(10))) {
        let power = cx.terms.constant(256, power);
        let is_past = cx.terms.ult(value, power);
        if !digits.is_empty() && cx.decide(is_past)? {
            break;
        }
        let upper = cx.terms.binary(Op::Udiv, value, power);
        let digit = cx.terms.binary(Op::Urem, upper, word(10));
        let digit = cx.terms.resize(digit, 8);
        digits.insert(0, cx.terms.offset(digit, U256::from(b'0')));
    }
    let text = joined(cx.terms, sign, &digits);
    reply_bytes(cx, text)
}

fn nibble(terms: &mut Terms, data: &Data, index: usize) -> Term {
    let nibble = terms.extract(data.words[index / 64], 252 - 4 * (index % 64) as u16, 4);
    terms.resize(nibble, 8)
}

fn hex_digits(terms: &mut Terms, data: &Data, mut is_capital: impl FnMut(&mut Terms, usize) -> Term) -> Vec<Term> {
    let byte = |value: u8| Term::small(8, value.into());
    let digit = |index| {
        let (value, is_capital) = (nibble(terms, data, index), is_capital(terms, index));
        let (is_number, letters) =
            (terms.ult(value, byte(10)), terms.ite(is_capital, byte(b'A' - 10), byte(b'a' - 10)));
        let first = terms.ite(is_number, byte(b'0'), letters);
        terms.add(first, value)
    };
    (0..2 * data.length).map(digit).collect()
}

fn hexadecimal(data: &Data, cx: &mut Cx<'_>) -> Step {
    let digits = hex_digits(cx.terms, data, |_, _| Term::FALSE);
    let text = joined(cx.terms, b"0x", &digits);
    reply_bytes(cx, text)
}

/// As EIP-55 spells it.
fn checksummed(arguments: &Arguments, cx: &mut Cx<'_>) -> Step {
    let address = arguments.0.slice(cx.terms, 12, 20);
    let lower = hex_digits(cx.terms, &address, |_, _| Term::FALSE);
    let lower = joined(cx.terms, b"", &lower);
    let hash = Data::from_words(vec![Opaque::Keccak.of(cx, &lower)]);
    let digits = hex_digits(cx.terms, &address, |terms, index| {
        let value = nibble(terms, &hash, index);
        terms.ult(Term::small(8, 7), value)
    });
    let text = joined(cx.terms, b"0x", &digits);
    reply_bytes(cx, text)
}
