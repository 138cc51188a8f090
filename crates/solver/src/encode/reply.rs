//! The values in a solver's model. Their sorts are known, so brackets say nothing.

use everypath_term::{Sort, U256, Value, mask};
use num_bigint::BigInt;

pub fn tokens(reply: &str) -> impl Iterator<Item = &str> {
    reply.split(|c: char| c.is_whitespace() || c == '(' || c == ')').filter(|token| !token.is_empty())
}

pub fn value<'t>(tokens: &mut impl Iterator<Item = &'t str>, sort: Sort) -> Option<Value> {
    let mut token = tokens.next()?;
    Some(match (sort, token) {
        (Sort::Bool, "true" | "false") => Value::Word(U256::from(token == "true")),
        (Sort::Bits(width), _) => Value::Word(token.replacen('#', "0", 1).parse::<U256>().ok()? & mask(width)),
        (Sort::Int, "-") => Value::Int(-tokens.next()?.parse::<BigInt>().ok()?),
        (Sort::Int, _) => Value::Int(token.parse().ok()?),
        (Sort::List(item), _) => {
            let mut items = Vec::new();
            while token.starts_with("cons") {
                items.push(value(tokens, item.sort())?);
                token = tokens.next()?;
            }
            token.starts_with("nil").then_some(Value::List(items))?
        }
        _ => return None,
    })
}

/// An integer, or a real that is rounded towards zero.
pub fn rounded<'t>(tokens: &mut impl Iterator<Item = &'t str>) -> Option<BigInt> {
    match tokens.next()? {
        "-" => Some(-rounded(tokens)?),
        "/" => rounded(tokens)?.checked_div(&rounded(tokens)?),
        digits => digits.trim_end_matches(".0").parse().ok(),
    }
}
