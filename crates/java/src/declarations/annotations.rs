//! Annotations that reflection would see.

use everypath_jvm::program::Program;
use everypath_jvm::program::class::{Attributes, Class};
use everypath_jvm::program::pool::{Pool, Unusable};
use everypath_jvm::program::types::{Kind, class_name};
use everypath_jvm::program::value::{Value, short_name};
use noak::reader::DecodeMany;
use noak::reader::attributes::RuntimeVisibleAnnotations;
use noak::reader::attributes::annotations::{self, ElementValue, ElementValuePair};
use noak::reader::cpool::{Index, Utf8};

#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    Constant(Value),
    Class(String),
    /// The name of an enum's constant.
    Enum(String),
    Annotation(Annotation),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    pub class: String,
    /// Only those that were written. A single value is a list of one.
    pub elements: Vec<(String, Vec<Element>)>,
}

impl Annotation {
    pub(super) fn read(
        pool: Pool,
        class: Index<Utf8<'static>>,
        pairs: DecodeMany<'static, ElementValuePair<'static>, u16>,
    ) -> Result<Annotation, Unusable> {
        let mut annotation = Annotation { class: class_name(&pool.text(class)?).into(), elements: Vec::new() };
        for pair in pairs {
            let pair = pair?;
            annotation.elements.push((pool.text(pair.name())?, elements(pool, pair.value())?));
        }
        Ok(annotation)
    }

    pub(super) fn read_all(
        pool: Pool,
        all: DecodeMany<'static, annotations::Annotation<'static>, u16>,
    ) -> Result<Vec<Annotation>, Unusable> {
        all.into_iter()
            .map(|each| each.map_err(Unusable::from).and_then(|it| Annotation::read(pool, it.type_(), it.pairs())))
            .collect()
    }

    /// As it is written in source.
    pub fn title(&self) -> String {
        format!("@{}", short_name(&self.class))
    }

    pub fn list(&self, name: &str) -> &[Element] {
        self.elements.iter().find(|element| element.0 == name).map_or(&[], |element| &element.1)
    }

    pub fn constants(&self, name: &str) -> impl Iterator<Item = &Value> {
        self.list(name)
            .iter()
            .filter_map(|element| if let Element::Constant(value) = element { Some(value) } else { None })
    }

    pub fn whole(&self, name: &str) -> Option<i64> {
        self.constants(name).next()?.whole()
    }

    pub fn real(&self, name: &str) -> Option<f64> {
        let Value::Primitive(_, bits) = self.constants(name).next()?.as_type("D")? else { return None };
        Some(f64::from_bits(bits))
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.constants(name).next().map(|value| *value == true.into())
    }

    /// Of strings, classes and enums.
    pub fn texts(&self, name: &str) -> Vec<String> {
        let text = |element: &Element| match element {
            Element::Constant(value) => value.text(),
            Element::Class(text) | Element::Enum(text) => Some(text.clone()),
            Element::Annotation(_) => None,
        };
        self.list(name).iter().filter_map(text).collect()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.texts(name).pop()
    }
}

fn elements(pool: Pool, value: ElementValue<'static>) -> Result<Vec<Element>, Unusable> {
    let primitive = |kind: Kind, bits: u64| {
        Element::Constant(Value::Primitive(kind, bits & (u64::MAX >> (64 - kind.packed_width()))))
    };
    Ok(vec![match value {
        ElementValue::Boolean(index) => primitive(Kind::Boolean, pool.0.get(index)?.value as u64),
        ElementValue::Byte(index) => primitive(Kind::Byte, pool.0.get(index)?.value as u64),
        ElementValue::Char(index) => primitive(Kind::Char, pool.0.get(index)?.value as u64),
        ElementValue::Short(index) => primitive(Kind::Short, pool.0.get(index)?.value as u64),
        ElementValue::Int(index) => primitive(Kind::Int, pool.0.get(index)?.value as u64),
        ElementValue::Long(index) => primitive(Kind::Long, pool.0.get(index)?.value as u64),
        ElementValue::Float(index) => primitive(Kind::Float, pool.0.get(index)?.value.to_bits().into()),
        ElementValue::Double(index) => primitive(Kind::Double, pool.0.get(index)?.value.to_bits()),
        ElementValue::String(index) => Element::Constant(Value::Text(pool.units(index)?)),
        ElementValue::Class(index) => Element::Class(class_name(&pool.text(index)?).into()),
        ElementValue::Enum { const_name, .. } => Element::Enum(pool.text(const_name)?),
        ElementValue::Annotation(inner) => Element::Annotation(Annotation::read(pool, inner.type_(), inner.pairs())?),
        ElementValue::Array(values) => {
            let each = values.into_iter().map(|value| elements(pool, value?));
            return Ok(each.collect::<Result<Vec<Vec<Element>>, Unusable>>()?.concat());
        }
    }])
}

/// Of the member of `class` that has these attributes.
pub fn annotations_of(class: &'static Class, attributes: &Option<Attributes>) -> Result<Vec<Annotation>, Unusable> {
    let (Some(file), Some(attributes)) = (&class.file, attributes) else { return Ok(Vec::new()) };
    let found = attributes.find_attribute::<RuntimeVisibleAnnotations>(file.pool())?;
    found.map_or(Ok(Vec::new()), |found| Annotation::read_all(Pool(file.pool()), found.annotations()))
}

pub fn annotations_of_class(class: &'static Class) -> Result<Vec<Annotation>, Unusable> {
    annotations_of(class, &class.file.as_ref().map(|file| file.attributes()))
}

/// Each of `written`, and what stands on it or is repeated in it, with the title of the written one that leads there.
/// It does not look behind one that `is_known`.
pub fn with_meta_annotations(
    program: &Program,
    written: Vec<Annotation>,
    is_known: impl Fn(&Annotation) -> bool,
) -> Result<Vec<(Annotation, String)>, Unusable> {
    let mut pending: Vec<_> = written.into_iter().rev().map(|annotation| (annotation.title(), annotation)).collect();
    let (mut found, mut opened) = (Vec::new(), Vec::new());
    while let Some((title, annotation)) = pending.pop() {
        if let ([_], repeated @ [Element::Annotation(_), ..]) = (&annotation.elements[..], annotation.list("value")) {
            let inner = repeated
                .iter()
                .rev()
                .filter_map(|each| if let Element::Annotation(it) = each { Some(it) } else { None });
            pending.extend(
                inner.map(|it| (if title == annotation.title() { it.title() } else { title.clone() }, it.clone())),
            );
            continue;
        }
        if !is_known(&annotation) && !annotation.class.starts_with("java/") && !opened.contains(&annotation.class) {
            opened.push(annotation.class.clone());
            // Reflection leaves out an annotation whose class is missing.
            let above = program.class(&annotation.class).map_or(Ok(Vec::new()), annotations_of_class)?;
            pending.extend(above.into_iter().rev().map(|it| (title.clone(), it)));
        }
        found.push((annotation, title));
    }
    Ok(found)
}
