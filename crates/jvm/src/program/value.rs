//! The value of an input, and its spelling in Java.

use super::code::Member;
use super::types::{Kind, class_name, descriptor_of, source_name};
use super::{OBJECT, STRING};
use everypath_term::{float_bits, float_value};
use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    /// With its bits, as they are packed.
    Primitive(Kind, u64),
    Text(Vec<u16>),
    Array(Kind, Vec<u64>),
    /// An array of references, with the name of its component's class.
    Objects(String, Vec<Value>),
    /// What a constructor, a static method or a static field gives for these operands.
    Made(Member, Vec<Value>),
    /// The first operand, after its method was called or its field set with the others.
    Changed(Member, Vec<Value>),
    /// An object that can only be shown, since how it was made is not known.
    Opaque(String),
}

/// Without its package and the classes around it.
pub fn short_name(class: &str) -> &str {
    class.rsplit(['/', '$']).next().unwrap_or(class)
}

fn listed(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<String>>().join(", ")
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.encode_utf16().collect())
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Primitive(Kind::Boolean, truth.into())
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Value {
        Value::Primitive(Kind::Int, (number as u32).into())
    }
}

impl From<&Member> for Value {
    fn from(Member { class, name, descriptor }: &Member) -> Value {
        Value::list([class, name, descriptor].map(|text| text[..].into()))
    }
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
    /// An `Object[]`, which is how our classes in Java are given their data.
    pub fn list(values: impl IntoIterator<Item = Value>) -> Value {
        Value::Objects(OBJECT.into(), values.into_iter().collect())
    }

    /// A list that begins with a word for what it is.
    pub fn tagged(tag: &str, values: impl IntoIterator<Item = Value>) -> Value {
        Value::list([tag.into()].into_iter().chain(values))
    }

    /// The data from which `everypath.Recipes` makes the value.
    pub fn recipe(&self) -> Value {
        let (tag, head, parts) = match self {
            Value::Objects(component, elements) if component != STRING => ("array", component[..].into(), elements),
            Value::Made(member, operands) => ("made", member.into(), operands),
            Value::Changed(member, operands) => ("changed", member.into(), operands),
            plain => return plain.clone(),
        };
        Value::tagged(tag, [head].into_iter().chain(parts.iter().map(Value::recipe)))
    }

    /// As an `int` or a `long` would hold it.
    pub fn whole(&self) -> Option<i64> {
        let Value::Primitive(_, bits) = self.as_type("J")? else { return None };
        Some(bits as i64)
    }

    pub fn text(&self) -> Option<String> {
        let Value::Text(units) = self else { return None };
        Some(String::from_utf16_lossy(units))
    }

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

    /// An expression of exactly the value's type. Take the `recipe` of one that needs a constructor.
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
            Value::Objects(ref component, ref elements) => {
                let elements: Vec<String> = elements.iter().map(Value::source).collect();
                let name = source_name(&descriptor_of(component));
                format!("new {}[] {{{}}}", name.trim_start_matches("java.lang."), elements.join(", "))
            }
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
            Value::Null => f.write_str("null"),
            Value::Opaque(ref text) => f.write_str(text),
            Value::Objects(_, ref elements) => write!(f, "{{{}}}", listed(elements)),
            Value::Made(Member { ref class, ref name, ref descriptor }, ref operands) => {
                match (&class[..], &name[..], &operands[..]) {
                    ("java/util/Arrays", "asList", [Value::Objects(_, elements)]) => {
                        write!(f, "[{}]", listed(elements))
                    }
                    (_, "<init>", [only]) if class.starts_with("java/util/") => write!(f, "{only}"),
                    (_, "<init>", _) => write!(f, "new {}({})", short_name(class), listed(operands)),
                    _ if descriptor.starts_with('(') => write!(f, "{}.{name}({})", short_name(class), listed(operands)),
                    _ => write!(f, "{}.{name}", short_name(class_name(descriptor))),
                }
            }
            Value::Changed(Member { ref name, ref descriptor, .. }, ref operands) => {
                let (object, rest) = (operands[0].to_string(), listed(&operands[1..]));
                match object.strip_suffix('}').filter(|_| matches!(operands[0], Value::Changed(..))) {
                    Some(open) => f.write_str(open)?,
                    None => write!(f, "{object} {{ ")?,
                }
                if descriptor.starts_with('(') {
                    write!(f, "{name}({rest}); }}")
                } else {
                    write!(f, "{name} = {rest}; }}")
                }
            }
        }
    }
}
