//! Kinds of value, and descriptors.

/// References are bit-vectors of this width, which no other value has.
pub const REFERENCE_WIDTH: u16 = 112;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Void,
    Reference,
}

/// Each primitive kind with its descriptor, its keyword and the class of its boxes.
const PRIMITIVES: [(Kind, &str, &str, &str); 9] = [
    (Kind::Boolean, "Z", "boolean", "java/lang/Boolean"),
    (Kind::Byte, "B", "byte", "java/lang/Byte"),
    (Kind::Char, "C", "char", "java/lang/Character"),
    (Kind::Short, "S", "short", "java/lang/Short"),
    (Kind::Int, "I", "int", "java/lang/Integer"),
    (Kind::Long, "J", "long", "java/lang/Long"),
    (Kind::Float, "F", "float", "java/lang/Float"),
    (Kind::Double, "D", "double", "java/lang/Double"),
    (Kind::Void, "V", "void", "java/lang/Void"),
];

impl Kind {
    pub fn of(descriptor: &str) -> Kind {
        PRIMITIVES.iter().find(|entry| entry.1 == descriptor).map_or(Kind::Reference, |entry| entry.0)
    }

    pub fn of_keyword(keyword: &str) -> Option<Kind> {
        PRIMITIVES.iter().find(|entry| entry.2 == keyword).map(|entry| entry.0)
    }

    pub fn in_box(class: &str) -> Option<Kind> {
        PRIMITIVES.iter().find(|entry| entry.3 == class).map(|entry| entry.0)
    }

    pub fn descriptor(self) -> &'static str {
        PRIMITIVES.get(self as usize).map_or("Ljava/lang/Object;", |entry| entry.1)
    }

    pub fn keyword(self) -> &'static str {
        PRIMITIVES.get(self as usize).map_or("Object", |entry| entry.2)
    }

    pub fn box_class(self) -> &'static str {
        PRIMITIVES.get(self as usize).map_or("java/lang/Object", |entry| entry.3)
    }

    /// On the stack, in a local and in a field.
    pub fn width(self) -> u16 {
        match self {
            Kind::Long | Kind::Double => 64,
            Kind::Reference => REFERENCE_WIDTH,
            _ => 32,
        }
    }

    /// In an array.
    pub fn packed_width(self) -> u16 {
        match self {
            Kind::Boolean => 1,
            Kind::Byte => 8,
            Kind::Char | Kind::Short => 16,
            _ => self.width(),
        }
    }

    pub fn slots(self) -> u16 {
        if self.width() == 64 { 2 } else { 1 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Kind::Float | Kind::Double)
    }

    /// The kind that instructions compute in.
    pub fn promoted(self) -> Kind {
        if matches!(self, Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short) { Kind::Int } else { self }
    }
}

/// The parameters and the result of a method descriptor.
pub fn split_descriptor(descriptor: &str) -> Option<(Vec<&str>, &str)> {
    let (mut rest, result) = descriptor.strip_prefix('(')?.split_once(')')?;
    let mut parameters = Vec::new();
    while !rest.is_empty() {
        let dimensions = rest.bytes().take_while(|&byte| byte == b'[').count();
        let length = if *rest.as_bytes().get(dimensions)? == b'L' { rest.find(';')? } else { dimensions };
        let (first, others) = rest.split_at_checked(length + 1)?;
        parameters.push(first);
        rest = others;
    }
    Some((parameters, result))
}

/// The name by which the class of a field descriptor is loaded.
pub fn class_name(descriptor: &str) -> &str {
    match Kind::of(descriptor) {
        Kind::Reference => descriptor.strip_prefix('L').and_then(|rest| rest.strip_suffix(';')).unwrap_or(descriptor),
        primitive => primitive.keyword(),
    }
}

/// The inverse of [`class_name`].
pub fn descriptor_of(class: &str) -> String {
    match Kind::of_keyword(class) {
        Some(primitive) => primitive.descriptor().into(),
        None if class.starts_with('[') => class.into(),
        None => format!("L{class};"),
    }
}

/// A field descriptor as source code writes it.
pub fn source_name(descriptor: &str) -> String {
    match descriptor.strip_prefix('[') {
        Some(component) => source_name(component) + "[]",
        None => class_name(descriptor).replace('/', "."),
    }
}
