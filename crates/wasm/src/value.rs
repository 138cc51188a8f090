//! Values and types, as users write and read them.

use everypath_term::float_value;
use std::fmt;
use wasmparser::{FuncType, ValType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    I32,
    I64,
    F32,
    F64,
    FuncRef,
    ExternRef,
}

impl Kind {
    pub(crate) fn of(ty: ValType) -> Kind {
        match ty {
            ValType::I32 => Kind::I32,
            ValType::I64 => Kind::I64,
            ValType::F32 => Kind::F32,
            ValType::F64 => Kind::F64,
            ValType::Ref(reference) if reference.is_extern_ref() => Kind::ExternRef,
            ValType::Ref(_) => Kind::FuncRef,
            ValType::V128 => unreachable!("validation refuses SIMD"),
        }
    }

    pub fn width(self) -> u16 {
        if matches!(self, Kind::I64 | Kind::F64) { 64 } else { 32 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Kind::F32 | Kind::F64)
    }

    /// As in the text format.
    pub fn name(self) -> &'static str {
        match self {
            Kind::I32 => "i32",
            Kind::I64 => "i64",
            Kind::F32 => "f32",
            Kind::F64 => "f64",
            Kind::FuncRef => "funcref",
            Kind::ExternRef => "externref",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Kind>,
    pub results: Vec<Kind>,
}

impl Signature {
    pub(crate) fn of(ty: &FuncType) -> Signature {
        let kinds = |types: &[ValType]| types.iter().copied().map(Kind::of).collect();
        Signature { parameters: kinds(ty.params()), results: kinds(ty.results()) }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |kinds: &[Kind]| kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(", ");
        write!(f, "({}) -> ({})", list(&self.parameters), list(&self.results))
    }
}

/// A type of the source language that one integer stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scalar {
    Integer {
        bits: u16,
        is_signed: bool,
        is_nonzero: bool,
    },
    Bool,
    Char,
    /// Its only values, each extended to 64 bits.
    Enum(Vec<(String, u64)>),
}

impl Scalar {
    /// Bits of `value` beyond the type's own do not count.
    pub fn show(&self, value: u64) -> String {
        match *self {
            Scalar::Integer { bits, is_signed: true, .. } => ((value << (64 - bits)) as i64 >> (64 - bits)).to_string(),
            Scalar::Integer { bits, .. } => (value << (64 - bits) >> (64 - bits)).to_string(),
            Scalar::Bool => (value as u8 != 0).to_string(),
            Scalar::Char => char::from_u32(value as u32).map_or_else(|| value.to_string(), |it| format!("{it:?}")),
            Scalar::Enum(ref variants) => {
                let with = |mask: u64| variants.iter().find(|variant| (variant.1 ^ value) & mask == 0);
                with(u64::MAX).or_else(|| with(u32::MAX.into())).map_or_else(|| value.to_string(), |it| it.0.clone())
            }
        }
    }
}

/// A reference is zero if it is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub kind: Kind,
    pub bits: u64,
}

impl Value {
    /// Reads what `Display` writes, and also unsigned and hexadecimal integers.
    pub fn parse(kind: Kind, text: &str) -> Option<Value> {
        let text = text.trim().to_ascii_lowercase();
        let bits = match (kind, text.strip_prefix("nan:0x")) {
            (Kind::F32 | Kind::F64, Some(bits)) => {
                let fits = |&bits: &u64| u128::from(bits) >> kind.width() == 0;
                u64::from_str_radix(bits, 16)
                    .ok()
                    .filter(|bits| fits(bits) && float_value(kind.width(), *bits).is_nan())?
            }
            (Kind::F32, _) => text.parse::<f32>().ok()?.to_bits().into(),
            (Kind::F64, _) => text.parse::<f64>().ok()?.to_bits(),
            (Kind::FuncRef | Kind::ExternRef, _) if text == "null" => 0,
            (Kind::FuncRef, _) => return None,
            _ => {
                let number: i128 = match text.split_once("0x") {
                    Some((sign @ ("" | "-"), digits)) => i128::from_str_radix(&format!("{sign}{digits}"), 16).ok()?,
                    _ => text.parse().ok()?,
                };
                let limit = 1i128 << kind.width();
                (-limit / 2..limit).contains(&number).then_some(number.rem_euclid(limit) as u64)?
            }
        };
        Some(Value { kind, bits })
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Value { kind, bits } = *self;
        let has_payload =
            float_value(kind.width(), bits).is_nan() && bits != everypath_term::canonical_nan(kind.width());
        match kind {
            Kind::I32 => write!(f, "{}", bits as i32),
            Kind::I64 => write!(f, "{}", bits as i64),
            Kind::F32 | Kind::F64 if has_payload => write!(f, "nan:{bits:#x}"),
            Kind::F32 => write!(f, "{:?}", f32::from_bits(bits as u32)),
            Kind::F64 => write!(f, "{:?}", f64::from_bits(bits)),
            _ if bits == 0 => write!(f, "null"),
            _ => write!(f, "{bits}"),
        }
    }
}
