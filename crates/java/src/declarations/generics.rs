//! Types as source code declares them, with their arguments and annotations.

use super::annotations::Annotation;
use everypath_jvm::program::OBJECT;
use everypath_jvm::program::class::{Attributes, Class, Field, Method};
use everypath_jvm::program::pool::{Pool, Unusable};
use everypath_jvm::program::types::{class_name, descriptor_of, source_name};
use noak::reader::attributes::annotations::{TargetInfo, TypePathSegmentKind};
use noak::reader::attributes::{
    AttributeContent, RuntimeVisibleParameterAnnotations, RuntimeVisibleTypeAnnotations, Signature,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    /// As a class is named. A variable that nothing binds is `Object`.
    pub class: String,
    /// For an array, its component.
    pub arguments: Vec<Type>,
    pub annotations: Vec<Annotation>,
}

type Bindings = Vec<(String, Type)>;

/// Reads the grammar of JVMS 4.7.9.1, of which descriptors are a part.
struct Parser<'a> {
    rest: &'a str,
    bindings: &'a [(String, Type)],
}

impl<'a> Parser<'a> {
    fn takes(&mut self, prefix: char) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, ends: &[char]) -> Option<&'a str> {
        let (word, rest) = self.rest.split_at(self.rest.find(ends)?);
        self.rest = rest;
        Some(word)
    }

    /// The names of the variables that a class or a method declares.
    fn variables(&mut self) -> Option<Vec<String>> {
        let (mut names, has_any) = (Vec::new(), self.takes('<'));
        while has_any && !self.takes('>') {
            names.push(self.until(&[':'])?.to_owned());
            while self.takes(':') {
                if !self.rest.starts_with(':') {
                    self.next()?;
                }
            }
        }
        Some(names)
    }

    fn next(&mut self) -> Option<Type> {
        let letter = self.rest.get(..1)?;
        self.rest = &self.rest[1..];
        match letter {
            "*" => Some(Type::named(OBJECT)),
            "-" => self.next().map(|_| Type::named(OBJECT)),
            "+" => self.next(),
            "[" => self.next().map(|it| Type {
                arguments: vec![it.clone()],
                ..Type::named(&format!("[{}", descriptor_of(&it.class)))
            }),
            "T" => {
                let name = self.until(&[';']).filter(|_| self.takes(';'))?;
                Some(
                    self.bindings
                        .iter()
                        .find(|bound| bound.0 == name)
                        .map_or(Type::named(OBJECT), |bound| bound.1.clone()),
                )
            }
            "L" => {
                let mut found = Type::named("");
                loop {
                    found.class += self.until(&['<', '.', ';'])?;
                    let has_arguments = self.takes('<');
                    found.arguments.clear();
                    while has_arguments && !self.takes('>') {
                        found.arguments.push(self.next()?);
                    }
                    if !self.takes('.') {
                        return self.takes(';').then_some(found);
                    }
                    found.class.push('$');
                }
            }
            _ => Some(Type::named(class_name(letter))),
        }
    }

    fn parameters(&mut self) -> Option<Vec<Type>> {
        let (own, mut types) = (self.variables().filter(|_| self.takes('('))?, Vec::new());
        let bindings: Bindings = self.bindings.iter().filter(|bound| !own.contains(&bound.0)).cloned().collect();
        let mut parser = Parser { rest: self.rest, bindings: &bindings };
        while !parser.takes(')') {
            types.push(parser.next()?);
        }
        Some(types)
    }
}

fn signature(class: &'static Class, attributes: &Option<Attributes>) -> Option<String> {
    let pool = class.file.as_ref()?.pool();
    Pool(pool).text(attributes.as_ref()?.find_attribute::<Signature>(pool).ok()??.signature()).ok()
}

/// The variables of a class, and its direct supertypes if it is given these arguments.
fn heading(class: &'static Class, arguments: &[Type]) -> Option<(Bindings, Vec<Type>)> {
    let text = signature(class, &class.file.as_ref().map(|file| file.attributes()))?;
    let mut parser = Parser { rest: &text, bindings: &[] };
    let bindings: Bindings = parser.variables()?.into_iter().zip(arguments.iter().cloned()).collect();
    let mut parser = Parser { rest: parser.rest, bindings: &bindings };
    let above = std::iter::from_fn(|| parser.next()).collect();
    Some((bindings, above))
}

impl Type {
    pub fn named(class: &str) -> Type {
        Type { class: class.into(), arguments: Vec::new(), annotations: Vec::new() }
    }

    pub fn title(&self) -> String {
        source_name(&descriptor_of(&self.class))
    }

    pub fn argument(&self, position: usize) -> Type {
        self.arguments.get(position).cloned().unwrap_or_else(|| Type::named(OBJECT))
    }

    /// The values of this type that are of `class`, which extends or implements it directly.
    pub fn narrowed(&self, class: &'static Class) -> Type {
        let marks: Vec<Type> = (0..u8::MAX).map(|position| Type::named(&position.to_string())).collect();
        let (variables, above) = heading(class, &marks).unwrap_or_default();
        let passed = above.into_iter().find(|it| it.class == self.class).map(|it| it.arguments).unwrap_or_default();
        let argument =
            |(_, mark): &(String, Type)| self.argument(passed.iter().position(|it| it == mark).unwrap_or(usize::MAX));
        Type { arguments: variables.iter().map(argument).collect(), ..Type::named(&class.name) }
    }

    /// What the variables of `owner` are in this type, which is of `class`.
    fn bindings(&self, class: &'static Class, owner: &Class) -> Bindings {
        let (bindings, above) = heading(class, &self.arguments).unwrap_or_default();
        match class.parent.filter(|_| class.id != owner.id) {
            Some(parent) => above.first().unwrap_or(&Type::named(&parent.name)).bindings(parent, owner),
            None => bindings,
        }
    }

    pub fn of_field(&self, class: &'static Class, field: &Field) -> Option<Type> {
        let text = signature(field.class, &field.attributes).unwrap_or_else(|| field.descriptor.clone());
        Parser { rest: &text, bindings: &self.bindings(class, field.class) }.next()
    }
}

/// Of a method of `class`, when that has the arguments of `owner`.
pub fn parameter_types(owner: &Type, class: &'static Class, method: &Method) -> Result<Vec<Type>, Unusable> {
    let bindings = owner.bindings(class, method.class);
    let parse = |text: &str| Parser { rest: text, bindings: &bindings }.parameters();
    let erased = parse(&method.descriptor).unwrap_or_default();
    // A signature leaves out the parameters that the compiler adds.
    let generic = signature(method.class, &method.attributes).and_then(|text| parse(&text));
    let mut types = generic.filter(|types| types.len() == erased.len()).unwrap_or(erased);
    let (Some(file), Some(attributes)) = (&method.class.file, &method.attributes) else { return Ok(types) };
    let pool = Pool(file.pool());
    if let Some(found) = attributes.find_attribute::<RuntimeVisibleParameterAnnotations>(pool.0)? {
        let lists = found.parameters().into_iter().collect::<Result<Vec<_>, _>>()?;
        for (declared, list) in types.iter_mut().rev().zip(lists.into_iter().rev()) {
            declared.annotations.extend(Annotation::read_all(pool, list.annotations())?);
        }
    }
    let declared = types.clone();
    for found in
        attributes.find_attribute::<RuntimeVisibleTypeAnnotations>(pool.0)?.iter().flat_map(|it| it.annotations())
    {
        let found = found?;
        let &TargetInfo::FormalParameter { formal_parameter_index } = found.target_info() else { continue };
        let (position, mut is_at_head) = (usize::from(formal_parameter_index), true);
        let mut target = types.get_mut(position);
        for step in found.target_path().clone() {
            let step = step?;
            is_at_head &= step.kind() != TypePathSegmentKind::TypeArgument;
            if matches!(step.kind(), TypePathSegmentKind::TypeArgument | TypePathSegmentKind::ArrayElement) {
                target = target.and_then(|it| it.arguments.get_mut(usize::from(step.type_argument_index())));
            }
        }
        // One that can stand on both is recorded for the parameter and for its innermost component.
        let annotation = Annotation::read(pool, found.type_(), found.pairs())?;
        if let Some(target) = target.filter(|_| !(is_at_head && declared[position].annotations.contains(&annotation))) {
            target.annotations.push(annotation);
        }
    }
    Ok(types)
}

/// `None` unless the class is sealed.
pub fn permitted_subclasses(class: &'static Class) -> Result<Option<Vec<String>>, Unusable> {
    let Some(file) = &class.file else { return Ok(None) };
    for attribute in file.attributes() {
        let (attribute, pool) = (attribute?, Pool(file.pool()));
        if pool.text(attribute.name())? == "PermittedSubclasses"
            && let AttributeContent::PermittedSubclasses(found) = attribute.read_content(pool.0)?
        {
            return found.classes().into_iter().map(|class| pool.class(class?).map(Some)).collect();
        }
    }
    Ok(None)
}
