//! Types, and values in the notation of their source.

use super::Reader;
use everypath_wasm::Scalar;
use gimli::constants::*;
use gimli::{AttributeValue, DebuggingInformationEntry, Reader as _, UnitRef};

const MOST_ITEMS: u64 = 32;
const LONGEST_TEXT: u64 = 200;
/// Pointers, and damaged types, can lead in a circle.
const DEEPEST: usize = 6;
const MOST_LINKS: usize = 16;
const MOST_PARTS: usize = 400;

/// The bytes at an address, unless they are not all known.
pub type Memory<'m> = &'m mut dyn FnMut(u64, u64) -> Option<Vec<u8>>;

#[derive(Clone)]
pub struct Entry<'u> {
    pub unit: UnitRef<'u, Reader>,
    pub die: DebuggingInformationEntry<Reader>,
}

/// Where a value is.
#[derive(Clone)]
pub enum Place {
    Address(u64),
    Bytes(Vec<u8>),
}

impl<'u> Entry<'u> {
    pub fn tag(&self) -> DwTag {
        self.die.tag()
    }

    pub fn children(&self) -> Vec<Entry<'u>> {
        let (unit, mut children) = (self.unit, Vec::new());
        let Ok(mut tree) = unit.unit.entries_tree(Some(self.die.offset())) else { return children };
        let Ok(mut nodes) = tree.root().map(|root| root.children()) else { return children };
        while let Ok(Some(node)) = nodes.next() {
            children.push(Entry { unit, die: node.entry().clone() });
        }
        children
    }

    pub fn children_that_are(&self, tag: DwTag) -> impl Iterator<Item = Entry<'u>> + use<'u> {
        self.children().into_iter().filter(move |child| child.tag() == tag)
    }

    fn at(&self, reference: AttributeValue<Reader>) -> Option<Entry<'u>> {
        let AttributeValue::UnitRef(offset) = reference else { return None };
        Some(Entry { unit: self.unit, die: self.unit.unit.entry(offset).ok()? })
    }

    /// Its own, or that of what it is an instance of.
    fn attribute(&self, name: DwAt) -> Option<AttributeValue<Reader>> {
        let origin = |entry: &Entry<'u>| entry.at(entry.die.attr_value(DW_AT_abstract_origin)?);
        std::iter::successors(Some(self.clone()), origin).take(MOST_LINKS).find_map(|entry| entry.die.attr_value(name))
    }

    pub fn text(&self, name: DwAt) -> Option<String> {
        Some(self.unit.attr_string(self.attribute(name)?).ok()?.to_string_lossy().ok()?.into_owned())
    }

    pub fn name(&self) -> String {
        self.text(DW_AT_name).unwrap_or_default()
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        match self.attribute(name)? {
            AttributeValue::Sdata(number) => Some(number as u64),
            AttributeValue::Encoding(encoding) => Some(encoding.0.into()),
            other => other.udata_value(),
        }
    }

    /// Past aliases and qualifiers.
    pub fn ty(&self) -> Option<Entry<'u>> {
        let next = |entry: &Entry<'u>| entry.at(entry.attribute(DW_AT_type)?);
        let aliases = [DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type];
        std::iter::successors(next(self), next).take(MOST_LINKS).find(|entry| !aliases.contains(&entry.tag()))
    }

    fn size(&self) -> Option<u64> {
        let item = |ty: &Entry<'u>| ty.ty().filter(|_| ty.tag() == DW_TAG_array_type);
        let factor = |ty: Entry<'u>| match ty.tag() {
            DW_TAG_pointer_type | DW_TAG_reference_type => Some(4),
            DW_TAG_array_type => ty.count(),
            _ => ty.number(DW_AT_byte_size),
        };
        std::iter::successors(Some(self.clone()), item)
            .take(MOST_LINKS)
            .try_fold(1u64, |size, ty| size.checked_mul(factor(ty)?))
    }

    /// Of an array, in all its dimensions.
    fn count(&self) -> Option<u64> {
        self.children().iter().try_fold(1u64, |count, range| count.checked_mul(range.number(DW_AT_count)?))
    }

    fn is_rust(&self) -> bool {
        let root = self.unit.unit.entry(self.unit.header.root_offset());
        root.is_ok_and(|root| root.attr_value(DW_AT_language) == Some(AttributeValue::Language(DW_LANG_Rust)))
    }

    /// The values of a type, if one integer holds them. An enum of C's can have any value of its integer.
    pub fn scalar(&self) -> Option<Scalar> {
        let only_field = |ty: &Entry<'u>| match &Vec::from_iter(ty.children_that_are(DW_TAG_member))[..] {
            [field] if ty.tag() == DW_TAG_structure_type && ty.is_rust() => field.ty(),
            _ if ty.tag() == DW_TAG_enumeration_type && !ty.is_rust() => ty.ty(),
            _ => None,
        };
        let layers = Vec::from_iter(std::iter::successors(Some(self.clone()), only_field).take(MOST_LINKS));
        // Only the library's own type is made of this one.
        let is_nonzero = layers.windows(2).any(|pair| {
            pair[0].name().starts_with("NonZero<")
                && pair[1].name().starts_with("NonZero")
                && pair[1].name().ends_with("Inner")
        });
        let ty = layers.last()?;
        let bits = ty.size().filter(|size| (1..=8).contains(size))? as u16 * 8;
        if ty.tag() == DW_TAG_enumeration_type {
            let variant = |entry: Entry<'u>| Some((entry.name(), entry.number(DW_AT_const_value)?));
            let variants: Vec<_> = ty.children_that_are(DW_TAG_enumerator).map(variant).collect::<Option<_>>()?;
            return (!variants.is_empty()).then_some(Scalar::Enum(variants));
        }
        Some(match DwAte(ty.number(DW_AT_encoding)? as u8) {
            DW_ATE_boolean => Scalar::Bool,
            DW_ATE_UTF if ty.is_rust() => Scalar::Char,
            DW_ATE_signed | DW_ATE_signed_char => Scalar::Integer { bits, is_signed: true, is_nonzero },
            DW_ATE_unsigned | DW_ATE_unsigned_char | DW_ATE_UTF => {
                Scalar::Integer { bits, is_signed: false, is_nonzero }
            }
            _ => return None,
        })
    }

    fn field(&self, name: &str) -> Option<Entry<'u>> {
        self.children_that_are(DW_TAG_member).find(|field| field.name() == name)
    }
}

impl Place {
    fn plus(&self, offset: u64) -> Place {
        match self {
            Place::Address(address) => Place::Address(address.wrapping_add(offset)),
            Place::Bytes(bytes) => Place::Bytes(bytes.get(offset as usize..).unwrap_or_default().into()),
        }
    }

    fn of(&self, field: &Entry<'_>) -> Place {
        self.plus(field.number(DW_AT_data_member_location).unwrap_or(0))
    }
}

pub struct Printer<'m> {
    memory: Memory<'m>,
    parts: usize,
}

impl<'m> Printer<'m> {
    pub fn new(memory: Memory<'m>) -> Printer<'m> {
        Printer { memory, parts: 0 }
    }

    fn number(&mut self, place: &Place, size: u64) -> Option<u128> {
        let bytes = match place {
            Place::Address(address) => (self.memory)(*address, size.min(16))?,
            Place::Bytes(bytes) => bytes.get(..size.min(16) as usize)?.into(),
        };
        Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte)))
    }

    fn word(&mut self, place: &Place, field: Option<Entry<'_>>) -> Option<u64> {
        Some(self.number(&place.of(&field?), 4)? as u64)
    }

    pub fn show(&mut self, ty: Option<Entry<'_>>, place: &Place, depth: usize) -> String {
        self.parts += 1;
        if depth > DEEPEST || self.parts > MOST_PARTS {
            return "..".into();
        }
        ty.and_then(|ty| self.value(&ty, place, depth + 1)).unwrap_or_else(|| "?".into())
    }

    fn value(&mut self, ty: &Entry<'_>, place: &Place, depth: usize) -> Option<String> {
        Some(match ty.tag() {
            DW_TAG_base_type | DW_TAG_enumeration_type => {
                let (size, encoding) = (ty.size()?, ty.number(DW_AT_encoding).map(|code| DwAte(code as u8)));
                match (self.number(place, size)?, size, encoding) {
                    (_, 0, _) => "()".into(),
                    (bits, 4, Some(DW_ATE_float)) => format!("{:?}", f32::from_bits(bits as u32)),
                    (bits, 8, Some(DW_ATE_float)) => format!("{:?}", f64::from_bits(bits as u64)),
                    (number, 16, Some(DW_ATE_signed)) => (number as i128).to_string(),
                    (number, 16, Some(DW_ATE_unsigned)) => number.to_string(),
                    (number, ..) => ty.scalar()?.show(number as u64),
                }
            }
            DW_TAG_pointer_type | DW_TAG_reference_type => match self.number(place, 4)? as u64 {
                address if ty.name().starts_with('&') || ty.name().starts_with("alloc::boxed::Box<") => {
                    self.show(ty.ty(), &Place::Address(address), depth)
                }
                address => format!("{address:#x}"),
            },
            DW_TAG_array_type => self.list(&ty.ty()?, place, ty.count()?, depth)?,
            DW_TAG_structure_type | DW_TAG_class_type => match self.sequence(ty, place) {
                Some((None, start, length)) => {
                    let text = String::from_utf8_lossy(&(self.memory)(start, length.min(LONGEST_TEXT))?).into_owned();
                    format!("{text:?}{}", if length > LONGEST_TEXT { ".." } else { "" })
                }
                Some((Some(item), start, length)) => self.list(&item, &Place::Address(start), length, depth)?,
                None => self.structure(ty, place, depth)?,
            },
            _ => return None,
        })
    }

    fn list(&mut self, item: &Entry<'_>, start: &Place, count: u64, depth: usize) -> Option<String> {
        let size = item.size()?;
        let items = (0..count.min(MOST_ITEMS))
            .map(|at| self.show(Some(item.clone()), &start.plus(at.wrapping_mul(size)), depth));
        let more = (count > MOST_ITEMS).then(|| format!("and {} more", count - MOST_ITEMS));
        Some(format!("[{}]", Vec::from_iter(items.chain(more)).join(", ")))
    }

    /// Of a slice, a `Vec` or a string: the type of its items, unless it is text, their address, and their number.
    fn sequence<'u>(&mut self, ty: &Entry<'u>, place: &Place) -> Option<(Option<Entry<'u>>, u64, u64)> {
        let name = ty.name();
        if let Some(pointer) = ty.field("data_ptr") {
            let item = pointer.ty()?.ty().filter(|_| !matches!(&name[..], "&str" | "&mut str"));
            return Some((item, self.word(place, Some(pointer))?, self.word(place, ty.field("length"))?));
        }
        let vector = if name == "String" { ty.field("vec")?.ty()? } else { ty.clone() };
        let mut pointer = (vector.field("buf").filter(|_| vector.name().starts_with("Vec<"))?, place.clone());
        for name in ["inner", "ptr"] {
            pointer = pointer.0.ty()?.field(name).map_or(pointer.clone(), |field| (field, pointer.1.of(&pointer.0)));
        }
        let item = vector.children_that_are(DW_TAG_template_type_parameter).next()?.ty().filter(|_| name != "String");
        Some((item, self.word(&pointer.1, Some(pointer.0))?, self.word(place, vector.field("len"))?))
    }

    fn structure(&mut self, ty: &Entry<'_>, place: &Place, depth: usize) -> Option<String> {
        if let Some(part) = ty.children_that_are(DW_TAG_variant_part).next() {
            let tag = part.children_that_are(DW_TAG_member).next();
            let tag = tag.and_then(|tag| Some(self.number(&place.of(&tag), tag.ty()?.size()?)? as u64));
            let with = |tag| part.children_that_are(DW_TAG_variant).find(|it| it.number(DW_AT_discr_value) == tag);
            let variant = with(tag).or_else(|| with(None))?.children_that_are(DW_TAG_member).next()?;
            return Some(self.show(variant.ty(), &place.of(&variant), depth - 1));
        }
        let (name, fields) = (ty.name(), Vec::from_iter(ty.children_that_are(DW_TAG_member)));
        let name = name.split(['<', '(']).next().unwrap_or_default();
        let is_tuple = fields.first().is_some_and(|first| first.name() == "__0");
        let field = |field: &Entry<'_>| {
            let is_bit_field = field.die.has_attr(DW_AT_bit_size);
            let value = self.show(field.ty().filter(|_| !is_bit_field), &place.of(field), depth);
            if is_tuple { value } else { format!("{}: {value}", field.name()) }
        };
        Some(match Vec::from_iter(fields.iter().map(field)).join(", ") {
            list if list.is_empty() => name.into(),
            list if is_tuple => format!("{name}({list})"),
            list => format!("{name} {{ {list} }}").trim_start().into(),
        })
    }
}
