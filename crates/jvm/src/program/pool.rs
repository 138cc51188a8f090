//! Reads a class file's constant pool.

use super::class::Class;
use super::code::{Constant, Link, Member};
use noak::error::DecodeError;
use noak::reader::attributes::InnerClasses;
use noak::reader::cpool::{self, ConstantPool, Index, Item, MethodKind};

/// Why a class cannot be used, as a whole sentence.
#[derive(Clone, Debug)]
pub struct Unusable(pub String);

impl From<DecodeError> for Unusable {
    fn from(cause: DecodeError) -> Unusable {
        malformed(&cause.to_string())
    }
}

pub fn malformed(what: &str) -> Unusable {
    Unusable(format!("the class file is malformed: {what}"))
}

#[derive(Clone, Copy)]
pub struct Pool(pub &'static ConstantPool<'static>);

impl Pool {
    pub fn item(self, index: u16) -> Result<&'static Item<'static>, Unusable> {
        Ok(self.0.get(Index::<Item>::new(index)?)?)
    }

    pub fn text(self, index: Index<cpool::Utf8<'static>>) -> Result<String, Unusable> {
        let content = self.0.get(index)?.content;
        Ok(content.to_str().map_or_else(|| content.chars_lossy().collect(), String::from))
    }

    pub fn units(self, index: Index<cpool::Utf8<'static>>) -> Result<Vec<u16>, Unusable> {
        Ok(utf16(self.0.get(index)?.content.as_bytes()))
    }

    pub fn class(self, index: Index<cpool::Class<'static>>) -> Result<String, Unusable> {
        self.text(self.0.get(index)?.name)
    }

    pub fn name_and_type(self, index: Index<cpool::NameAndType<'static>>) -> Result<(String, String), Unusable> {
        let pair = self.0.get(index)?;
        Ok((self.text(pair.name)?, self.text(pair.descriptor)?))
    }

    pub fn member<T>(self, index: u16) -> Result<Link<Member, T>, Unusable> {
        let (class, pair) = match self.item(index)? {
            Item::FieldRef(member) => (member.class, member.name_and_type),
            Item::MethodRef(member) => (member.class, member.name_and_type),
            Item::InterfaceMethodRef(member) => (member.class, member.name_and_type),
            _ => return Err(malformed("a constant should name a field or a method")),
        };
        let (name, descriptor) = self.name_and_type(pair)?;
        Ok(Link::to(Member { class: self.class(class)?, name, descriptor }))
    }

    pub fn handle(self, index: u16) -> Result<(MethodKind, Member), Unusable> {
        match self.item(index)? {
            Item::MethodHandle(handle) => Ok((handle.kind, self.member::<()>(handle.reference.as_u16())?.name)),
            _ => Err(malformed("a constant should be a method handle")),
        }
    }

    pub fn method_type(self, index: u16) -> Result<String, Unusable> {
        match self.item(index)? {
            Item::MethodType(method) => self.text(method.descriptor),
            _ => Err(malformed("a constant should be a method type")),
        }
    }

    pub fn constant(self, index: u16) -> Result<Constant, Unusable> {
        Ok(match self.item(index)? {
            Item::Integer(number) => Constant::int(number.value),
            Item::Long(number) => Constant::Bits(64, number.value as u64),
            Item::Float(number) => Constant::Bits(32, number.value.to_bits().into()),
            Item::Double(number) => Constant::Bits(64, number.value.to_bits()),
            Item::String(string) => Constant::Text(Link::to(self.units(string.string)?)),
            Item::Class(class) => Constant::Class(Link::to(self.text(class.name)?)),
            _ => Constant::Unmodelled,
        })
    }
}

/// Modified UTF-8 encodes each UTF-16 unit by itself, so lone surrogates survive.
fn utf16(bytes: &[u8]) -> Vec<u16> {
    let mut units: Vec<u16> = Vec::new();
    for &byte in bytes {
        match (byte, units.last_mut()) {
            (0x80..0xc0, Some(last)) => *last = *last << 6 | u16::from(byte & 0x3f),
            (0xe0.., _) => units.push((byte & 0x0f).into()),
            (0xc0.., _) => units.push((byte & 0x1f).into()),
            _ => units.push(byte.into()),
        }
    }
    units
}

/// How a class was declared within another.
pub struct Nesting {
    pub class: String,
    /// `None` for a local or an anonymous class.
    pub outer: Option<String>,
    /// Empty for an anonymous class.
    pub name: String,
    pub flags: noak::AccessFlags,
}

impl Class {
    /// Of this class, its members, and the other nested classes that it names.
    pub fn nestings(&'static self) -> Vec<Nesting> {
        let read = |file: &'static noak::reader::Class<'static>| {
            let (pool, table) = (Pool(file.pool()), file.attributes().find_attribute::<InnerClasses>(file.pool()));
            let nestings = table.ok()??.classes().into_iter().flatten().filter_map(|entry| {
                Some(Nesting {
                    class: pool.class(entry.inner_class()).ok()?,
                    outer: entry.outer_class().and_then(|outer| pool.class(outer).ok()),
                    name: entry.inner_name().and_then(|name| pool.text(name).ok()).unwrap_or_default(),
                    flags: entry.inner_access_flags(),
                })
            });
            Some(nestings.collect())
        };
        self.file.as_ref().and_then(read).unwrap_or_default()
    }

    /// `None` for a top-level class.
    pub fn nesting(&'static self) -> Option<Nesting> {
        self.nestings().into_iter().find(|nesting| nesting.class == self.name)
    }

    pub fn simple_name(&'static self) -> String {
        if let Some(component) = self.component {
            return component.simple_name() + "[]";
        }
        self.nesting().map_or_else(|| self.name.rsplit('/').next().unwrap_or_default().into(), |nesting| nesting.name)
    }
}
