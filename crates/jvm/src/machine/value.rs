//! The value of an input, and its spelling in Java.

use crate::program::types::{Kind, source_name};
use everypath_term::{float_bits, float_value};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// With its bits, as they are packed.
    Primitive(Kind, u64),
    Text(Vec<u16>),
    Array(Kind, Vec<u64>),
    /// An array of strings.
    Texts(Vec<Value>),
}

fn write_unit(f: &mut fmt::Formatter<'_>, unit: u16, quote: char) -> fmt::Result {
    match char::from_u32(unit.into()) {
        Some(special) if special == quote || special == '\\' => write!(f, "\\{special}"),
        // `javac` would read these as line ends if they were Unicode escapes.
        Some('\n') => f.write_str("\\n"),
        Some('\r') => f.write_str("\\r"),
        Some(plain @ ' '..='~') => write!(f, "{plain}"),
        _ => write!(f, "\\u{unit:04x}"),
    }
}

impl Value {
    /// The literal as a variable of this type would hold it. `None` if no such variable could.
    pub fn as_type(&self, descriptor: &str) -> Option<Value> {
        let wanted = Kind::of(descriptor);
        let &Value::Primitive(kind, bits) = self else {
            return (descriptor == "Ljava/lang/String;").then(|| self.clone());
        };
        let unused = 64 - kind.packed_width();
        let is_signed = !matches!(kind, Kind::Boolean | Kind::Char);
        let number = if is_signed { (bits << unused) as i64 >> unused } else { bits as i64 };
        let width = wanted.packed_width();
        let range = match wanted {
            Kind::Boolean | Kind::Char => 0..=(1 << width) - 1,
            _ => i64::MIN >> (64 - width)..=i64::MAX >> (64 - width),
        };
        let bits = match wanted {
            _ if wanted == kind => bits,
            Kind::Reference | Kind::Void => return None,
            _ if kind == Kind::Boolean => return None,
            Kind::Float | Kind::Double if kind.is_float() => float_bits(width, float_value(kind.width(), bits)),
            Kind::Float | Kind::Double => float_bits(width, number as f64),
            _ if kind.is_float() || !range.contains(&number) => return None,
            _ => number as u64 & (u64::MAX >> (64 - width)),
        };
        Some(Value::Primitive(wanted, bits))
    }

    /// An expression of exactly the value's type.
    pub fn source(&self) -> String {
        match *self {
            Value::Primitive(kind @ (Kind::Byte | Kind::Short), _) => format!("({}) {self}", kind.keyword()),
            Value::Primitive(Kind::Long, _) => format!("{self}L"),
            Value::Primitive(kind @ (Kind::Float | Kind::Double), bits) => {
                let (number, class) = (float_value(kind.width(), bits), source_name(kind.box_class()));
                let class = class.trim_start_matches("java.lang.");
                match kind {
                    _ if number.is_infinite() => {
                        format!("{class}.{}_INFINITY", if number > 0.0 { "POSITIVE" } else { "NEGATIVE" })
                    }
                    _ if number.is_nan() && bits == everypath_term::canonical_nan(kind.width()) => {
                        format!("{class}.NaN")
                    }
                    Kind::Float if number.is_nan() => format!("Float.intBitsToFloat({bits:#x})"),
                    _ if number.is_nan() => format!("Double.longBitsToDouble({bits:#x}L)"),
                    Kind::Float => format!("{self}f"),
                    _ => self.to_string(),
                }
            }
            Value::Array(kind, ref elements) => {
                let elements: Vec<String> =
                    elements.iter().map(|&bits| Value::Primitive(kind, bits).source()).collect();
                format!("new {}[] {{{}}}", kind.keyword(), elements.join(", "))
            }
            Value::Texts(_) => format!("new String[] {self}"),
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Value::Primitive(Kind::Boolean, bits) => write!(f, "{}", bits != 0),
            Value::Primitive(Kind::Char, bits) => {
                f.write_str("'")?;
                write_unit(f, bits as u16, '\'')?;
                f.write_str("'")
            }
            Value::Primitive(kind, bits) if kind.is_float() => {
                let shortest = match kind {
                    Kind::Float => format!("{:?}", f32::from_bits(bits as u32)),
                    _ => format!("{:?}", f64::from_bits(bits)),
                };
                f.write_str(&shortest.replace("inf", "Infinity"))
            }
            Value::Primitive(kind, bits) => {
                let unused = 64 - kind.packed_width();
                write!(f, "{}", (bits << unused) as i64 >> unused)
            }
            Value::Text(ref units) => {
                f.write_str("\"")?;
                units.iter().try_for_each(|&unit| write_unit(f, unit, '"'))?;
                f.write_str("\"")
            }
            Value::Array(kind, ref elements) => {
                let elements: Vec<String> =
                    elements.iter().map(|&bits| Value::Primitive(kind, bits).to_string()).collect();
                write!(f, "{{{}}}", elements.join(", "))
            }
            Value::Texts(ref texts) => {
                write!(f, "{{{}}}", texts.iter().map(Value::to_string).collect::<Vec<String>>().join(", "))
            }
        }
    }
}
