//! Where the rows of a parameterized test come from.

use super::container::Container;
use super::csv;
use super::marks::{Framework, Marks};
use crate::declarations::{Annotation, Element};
use everypath_jvm::program::class::Method;
use everypath_jvm::program::code::Member;
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::types::{Kind, class_name, descriptor_of};
use everypath_jvm::program::value::Value;
use everypath_jvm::program::{MEMBERS, Program, STRING};
use noak::AccessFlags;

#[derive(Clone)]
pub enum Source {
    Listed(Vec<Vec<Value>>),
    /// Its strings were read from an annotation, so each is a new object.
    Annotated(Vec<Vec<Value>>),
    Factory(&'static Method),
}

fn singly(values: impl IntoIterator<Item = Value>) -> Source {
    Source::Listed(values.into_iter().map(|value| vec![value]).collect())
}

fn class_object(name: &str) -> Value {
    Value::Made(Member::new(MEMBERS, "type", "(Ljava/lang/String;)Ljava/lang/Class;"), vec![name.into()])
}

fn empty(descriptor: &str) -> Option<Value> {
    let of_collections =
        |name: &str| Value::Made(Member::new("java/util/Collections", name, &format!("(){descriptor}")), Vec::new());
    Some(match (class_name(descriptor), descriptor.strip_prefix('[')) {
        (STRING, _) => "".into(),
        ("java/util/List", _) => of_collections("emptyList"),
        ("java/util/Set", _) => of_collections("emptySet"),
        ("java/util/Map", _) => of_collections("emptyMap"),
        (_, Some(component)) if Kind::of(component) == Kind::Reference => {
            Value::Objects(class_name(component).into(), Vec::new())
        }
        (_, component) => {
            let make = Member::new("java/lang/reflect/Array", "newInstance", "(Ljava/lang/Class;I)Ljava/lang/Object;");
            Value::Made(make, vec![class_object(class_name(component?)), 0.into()])
        }
    })
}

fn constants(program: &Program, source: &Annotation, first: &str) -> Option<Source> {
    let class = program.class(class_name(&source.text("value").map_or(first.into(), |it| descriptor_of(&it)))).ok()?;
    let all: Vec<_> = class.fields().iter().filter(|field| field.flags.contains(AccessFlags::ENUM)).collect();
    let (names, mode) = (source.texts("names"), source.text("mode").unwrap_or("INCLUDE".into()));
    let is_plain = source.elements.iter().all(|(name, _)| ["value", "names", "mode"].contains(&&name[..]))
        && ["INCLUDE", "EXCLUDE"].contains(&&mode[..])
        && names.iter().enumerate().all(|(at, name)| !names[..at].contains(name))
        && names.iter().all(|name| all.iter().any(|field| field.name == *name));
    let chosen = all.iter().filter(|field| names.is_empty() || names.contains(&field.name) == (mode == "INCLUDE"));
    is_plain.then(|| singly(chosen.map(|field| Value::Made(field.member(), Vec::new()))))
}

fn factory(program: &Program, container: &Container, is_shared: bool, name: &str) -> Option<Source> {
    let name = name.strip_suffix("()").unwrap_or(name);
    let (class, name) = match name.split_once('#') {
        Some((class, name)) => (program.class(&class.replace('.', "/")).ok()?, name),
        None => (container.class, name),
    };
    let methods = class.lineage().chain(class.all_interfaces()).flat_map(|class| class.methods());
    let found: Vec<&'static Method> = methods.filter(|it| it.name == name && it.result != Kind::Void).collect();
    // Versions differ on overloads.
    let method = *found.first().filter(|_| found.iter().all(|it| it.signature().0.is_empty()))?;
    (method.is_static() || (is_shared && class.id == container.class.id)).then_some(Source::Factory(method))
}

/// In the order of the annotations. `is_shared` tells whether there is an instance on which to call a factory.
pub fn sources(
    program: &Program,
    container: &Container,
    is_shared: bool,
    (test, marks): &(&'static Method, Marks),
) -> Result<Vec<Source>, Unusable> {
    let (first, mut sources) = (test.signature().0.first().copied().unwrap_or("V"), Vec::new());
    for (name, source) in marks.all(Framework::Jupiter) {
        let found: Option<Vec<Source>> = match name {
            "ValueSource" => {
                let value = |element: &Element| match element {
                    Element::Constant(value) => Some(value.clone()),
                    Element::Class(name) => Some(class_object(name)),
                    _ => None,
                };
                let values = source.elements.iter().flat_map(|(_, values)| values).filter_map(value);
                (source.elements.len() == 1).then(|| vec![Source::Annotated(values.map(|value| vec![value]).collect())])
            }
            "CsvSource" => csv::rows(source).map(|rows| vec![Source::Annotated(rows)]),
            "EnumSource" => constants(program, source, first).map(|only| vec![only]),
            "NullSource" => (first != "V").then(|| vec![singly([Value::Null])]),
            "EmptySource" => empty(first).map(|empty| vec![singly([empty])]),
            "NullAndEmptySource" => empty(first).map(|empty| vec![singly([Value::Null, empty])]),
            "MethodSource" => {
                let names =
                    Some(source.texts("value")).filter(|names| !names.is_empty()).unwrap_or(vec![String::new()]);
                let find = |name: &String| {
                    factory(program, container, is_shared, if name.is_empty() { &test.name } else { name })
                };
                names.iter().map(find).collect()
            }
            "RepeatedTest" => source
                .whole("value")
                .map(|count| vec![Source::Listed(vec![Vec::new(); count.clamp(0, 1 << 20) as usize])]),
            _ => continue,
        };
        // Versions differ on a source that is there twice, once by way of another annotation.
        let found = found.filter(|_| marks.all(Framework::Jupiter).filter(|other| other.0 == name).count() == 1);
        sources.extend(found.ok_or_else(|| Unusable(format!("this form of {} is not supported", source.title())))?);
    }
    Ok(sources)
}
