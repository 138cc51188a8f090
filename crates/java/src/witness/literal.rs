//! The values of literals, as producers write them.

use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;
use everypath_term::float_bits;

fn double(value: f64) -> Value {
    Value::Primitive(Kind::Double, float_bits(64, value))
}

fn whole(value: i64, is_long: bool) -> Value {
    match i32::try_from(value) {
        Ok(value) if !is_long => Value::Primitive(Kind::Int, (value as u32).into()),
        _ => Value::Primitive(Kind::Long, value as u64),
    }
}

pub fn constant(name: &str) -> Option<Value> {
    let float = |value: f32| Value::Primitive(Kind::Float, value.to_bits().into());
    Some(match name.trim_start_matches("java.lang.") {
        "true" | "false" => Value::Primitive(Kind::Boolean, (name == "true").into()),
        "NaN" | "NAN" | "Double.NaN" | "Float.NaN" => double(f64::NAN),
        "Infinity" | "INFINITY" | "Double.POSITIVE_INFINITY" | "Float.POSITIVE_INFINITY" => double(f64::INFINITY),
        "Double.NEGATIVE_INFINITY" | "Float.NEGATIVE_INFINITY" => double(f64::NEG_INFINITY),
        "Double.MAX_VALUE" => double(f64::MAX),
        "Double.MIN_VALUE" => double(f64::from_bits(1)),
        "Float.MAX_VALUE" => float(f32::MAX),
        "Float.MIN_VALUE" => float(f32::from_bits(1)),
        "Integer.MAX_VALUE" => whole(i32::MAX.into(), false),
        "Integer.MIN_VALUE" => whole(i32::MIN.into(), false),
        "Long.MAX_VALUE" => whole(i64::MAX, true),
        "Long.MIN_VALUE" => whole(i64::MIN, true),
        _ => return None,
    })
}

/// An escape that Java does not have stands for itself. SPF writes `\u{fea0}`, with one backslash or two.
pub fn unescape(mut text: &str) -> Vec<u16> {
    let mut units = Vec::new();
    while let Some(first) = text.chars().next() {
        let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
        let braced =
            text.strip_prefix("\\u{").or_else(|| text.strip_prefix("\\\\u{")).and_then(|rest| rest.split_once('}'));
        let escaped = text.strip_prefix('\\').unwrap_or_default();
        let octal = escaped.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let simple = escaped.chars().next().and_then(|letter| "btnfrs\"'\\".find(letter));
        let (point, rest) = if let Some((point, rest)) = braced.and_then(|(digits, rest)| Some((hex(digits)?, rest))) {
            (point, rest)
        } else if let Some(point) = escaped.strip_prefix('u').and_then(|rest| hex(rest.get(..4)?)) {
            (point, &escaped[5..])
        } else if let Ok(point) = u32::from_str_radix(&escaped[..octal], 8) {
            (point, &escaped[octal..])
        } else if let Some(position) = simple {
            (b"\x08\t\n\x0c\r \"'\\"[position].into(), &escaped[1..])
        } else {
            (first.into(), &text[first.len_utf8()..])
        };
        match char::from_u32(point) {
            Some(letter) => units.extend(letter.encode_utf16(&mut [0; 2]).iter()),
            None => units.push(point as u16),
        }
        text = rest;
    }
    units
}

/// One that is too large for its type, which producers leave out, gets the next wider.
pub fn number(text: &str) -> Option<Value> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let (digits, is_long) = (text.trim_end_matches('l'), text.ends_with('l'));
    let radix = [("0x", 16), ("0b", 2), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| u64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok());
    Some(match (radix, digits.parse::<u64>(), text.strip_suffix('f')) {
        (Some(bits), ..) => match u32::try_from(bits) {
            Ok(bits) if !(is_long || (digits.starts_with("0x") && digits.len() > 10)) => {
                whole((bits as i32).into(), false)
            }
            _ => whole(bits as i64, is_long),
        },
        (_, Ok(number), _) if number <= 1 << 63 => whole(number as i64, is_long),
        (.., Some(text)) => Value::Primitive(Kind::Float, text.parse::<f32>().ok()?.to_bits().into()),
        _ => double(text.trim_end_matches('d').parse().ok()?),
    })
}

pub fn negated(value: &Value) -> Option<Value> {
    match *value {
        Value::Primitive(kind, bits) if kind.is_float() => Some(Value::Primitive(kind, bits ^ 1 << (kind.width() - 1))),
        Value::Primitive(Kind::Int, bits) => Some(whole(-i64::from(bits as i32), false)),
        Value::Primitive(Kind::Long, bits) => Some(whole((bits as i64).wrapping_neg(), true)),
        _ => None,
    }
}
