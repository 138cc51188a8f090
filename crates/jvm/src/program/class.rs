//! Classes and their members. They stay loaded until the process ends, so all references to them are `'static`.

use super::code::{Body, Member};
use super::pool::Unusable;
use super::types::{Kind, split_descriptor};
use noak::AccessFlags;
use rustc_hash::FxHashSet;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

pub type Attributes = noak::reader::DecodeMany<'static, noak::reader::Attribute<'static>, u16>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The code under analysis.
    Program,
    Library,
    /// Ours: a model, or code made for a bootstrap method.
    Model,
}

pub struct Class {
    pub id: u32,
    /// As in `java/lang/String`, `[I` or `int`.
    pub name: String,
    pub origin: Origin,
    pub flags: AccessFlags,
    pub parent: Option<&'static Class>,
    pub interfaces: Vec<&'static Class>,
    /// For an array.
    pub component: Option<&'static Class>,
    pub kind: Kind,
    /// The ids of the class and of all that it extends or implements.
    pub ancestors: FxHashSet<u32>,
    pub file: Option<noak::reader::Class<'static>>,
    pub members: OnceLock<Members>,
    /// `None` if initialising the class does nothing.
    pub initialiser: OnceLock<Option<&'static Method>>,
}

#[derive(Default)]
pub struct Members {
    pub fields: Vec<Field>,
    pub methods: Vec<Method>,
    /// As in `java/lang/String.java`.
    pub source: Option<String>,
    /// Whether the program gives the class a `finalize` method, here or in a superclass.
    pub overrides_finalize: bool,
}

pub struct Field {
    pub id: u32,
    pub class: &'static Class,
    pub name: String,
    pub descriptor: String,
    pub kind: Kind,
    pub flags: AccessFlags,
    /// Where the constant pool has its initial value.
    pub constant: Option<u16>,
    pub access: Access,
    pub attributes: Option<Attributes>,
}

/// What it means for the library's own code to use a field.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Plain,
    /// The bytes of a string, which are made from its text on demand.
    StringValue,
    /// Always UTF-16, as under `-XX:-CompactStrings`.
    StringCoder,
    /// The buckets of a hash table, whose order may rest on stand-ins for identity hashes.
    HashTable,
    /// The machine, a model or the real JVM owns it, so the library may neither read nor write it.
    Sealed,
}

pub struct Method {
    pub class: &'static Class,
    pub name: String,
    pub descriptor: String,
    pub flags: AccessFlags,
    /// With the receiver first, if there is one.
    pub parameters: Vec<Kind>,
    pub result: Kind,
    /// Its place among the class's methods.
    pub number: usize,
    /// The one that has its code.
    pub attribute: Option<noak::reader::Attribute<'static>>,
    pub attributes: Option<Attributes>,
    pub body: OnceLock<Body>,
    /// The model that runs in its place.
    pub model: OnceLock<Option<&'static Method>>,
    pub is_pure_recursion: OnceLock<bool>,
}

impl Class {
    pub fn fields(&self) -> &[Field] {
        self.members.get().map_or(&[], |members| &members.fields)
    }

    pub fn methods(&self) -> &[Method] {
        self.members.get().map_or(&[], |members| &members.methods)
    }

    pub fn source(&self) -> Option<&str> {
        self.members.get()?.source.as_deref()
    }

    pub fn is_interface(&self) -> bool {
        self.flags.contains(AccessFlags::INTERFACE)
    }

    pub fn dotted(&self) -> String {
        self.name.replace('/', ".")
    }

    pub fn package(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(package, _)| package)
    }

    /// The class and its superclasses.
    pub fn lineage(&'static self) -> impl Iterator<Item = &'static Class> {
        std::iter::successors(Some(self), |class| class.parent)
    }

    pub fn is_a(&self, other: &Class) -> bool {
        match (self.component, other.component) {
            (Some(own), Some(others)) => own.is_a(others),
            _ => self.ancestors.contains(&other.id),
        }
    }

    /// Whether it is a model's, for objects that on `java` are of its superclass or of some library class below that.
    pub fn is_stand_in(&self) -> bool {
        self.origin == Origin::Model && self.parent.is_some_and(|parent| parent.parent.is_some())
    }

    pub fn unknown_kind(&self) -> Unusable {
        Unusable(format!("the exact class of this {} is not modelled", self.parent.unwrap_or(self).dotted()))
    }

    /// Like `is_a`, for the class of an object.
    #[inline]
    pub fn fits(&self, other: &Class) -> Result<bool, Unusable> {
        let may_be = |parent: &Class| other.origin == Origin::Library && other.is_a(parent);
        match self.is_a(other) {
            false if self.is_stand_in() && self.parent.is_some_and(may_be) => Err(self.unknown_kind()),
            fits => Ok(fits),
        }
    }

    pub fn overrides_finalize(&self) -> bool {
        self.members.get().is_some_and(|members| members.overrides_finalize)
    }

    pub fn declared(&'static self, name: &str, descriptor: &str) -> Option<&'static Method> {
        self.methods().iter().find(|method| method.name == name && method.descriptor == descriptor)
    }

    /// Field resolution, JVMS 5.4.3.2.
    pub fn field(&'static self, name: &str, descriptor: Option<&str>) -> Option<&'static Field> {
        let fits = |field: &&Field| field.name == name && descriptor.is_none_or(|wanted| wanted == field.descriptor);
        let inherited = || self.interfaces.iter().chain(&self.parent).find_map(|class| class.field(name, descriptor));
        self.fields().iter().find(fits).or_else(inherited)
    }

    /// Method resolution, JVMS 5.4.3.3.
    pub fn method(&'static self, name: &str, descriptor: &str) -> Option<&'static Method> {
        let of_class = self.lineage().find_map(|class| class.declared(name, descriptor));
        of_class.or_else(|| self.interface_method(name, descriptor))
    }

    /// Every interface that the class implements, each after those that it extends.
    pub fn all_interfaces(&'static self) -> Vec<&'static Class> {
        let mut found: Vec<&'static Class> = Vec::new();
        for &direct in self.lineage().flat_map(|class| &class.interfaces) {
            for interface in direct.all_interfaces().into_iter().chain([direct]) {
                if found.iter().all(|known| known.id != interface.id) {
                    found.push(interface);
                }
            }
        }
        found
    }

    /// Among the most specific declarations, one with a body if there is one.
    fn interface_method(&'static self, name: &str, descriptor: &str) -> Option<&'static Method> {
        let declared = self.all_interfaces().into_iter().filter_map(|class| class.declared(name, descriptor));
        let all: Vec<&Method> = declared.filter(|method| method.is_virtual()).collect();
        let is_hidden = |method: &Method| all.iter().any(|&other| other != method && other.class.is_a(method.class));
        all.iter().copied().filter(|method| !is_hidden(method)).min_by_key(|method| method.is_abstract())
    }

    /// Method selection, JVMS 5.4.6.
    pub fn select(&'static self, resolved: &'static Method) -> Option<&'static Method> {
        if !resolved.is_virtual() {
            return Some(resolved);
        }
        let declared = self.lineage().filter_map(|class| class.declared(&resolved.name, &resolved.descriptor));
        let mut candidates: Vec<&Method> = declared.filter(|method| method.is_virtual()).collect();
        if !resolved.flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED) {
            // Another package overrides it only through a method that made it visible there.
            let mut chain = vec![resolved];
            for &method in candidates.iter().rev().filter(|method| method.class.is_a(resolved.class)) {
                let is_visible = |above: &&Method| {
                    above.flags.intersects(AccessFlags::PUBLIC | AccessFlags::PROTECTED)
                        || above.class.package() == method.class.package()
                };
                if chain.iter().any(is_visible) {
                    chain.push(method);
                }
            }
            candidates.retain(|method| chain.contains(method));
        }
        candidates.first().copied().or_else(|| self.interface_method(&resolved.name, &resolved.descriptor))
    }
}

impl Field {
    pub fn member(&self) -> Member {
        Member::new(&self.class.name, &self.name, &self.descriptor)
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }
}

impl Method {
    /// `None` if the descriptor is malformed.
    pub fn new(class: &'static Class, name: &str, descriptor: &str, flags: AccessFlags) -> Option<Method> {
        let (parameters, result) = split_descriptor(descriptor)?;
        let receiver = (!flags.contains(AccessFlags::STATIC)).then_some(Kind::Reference);
        Some(Method {
            class,
            name: name.into(),
            descriptor: descriptor.into(),
            flags,
            parameters: receiver.into_iter().chain(parameters.into_iter().map(Kind::of)).collect(),
            result: Kind::of(result),
            number: 0,
            attribute: None,
            attributes: None,
            body: OnceLock::new(),
            model: OnceLock::new(),
            is_pure_recursion: OnceLock::new(),
        })
    }

    pub fn is_static(&self) -> bool {
        self.flags.contains(AccessFlags::STATIC)
    }

    pub fn is_abstract(&self) -> bool {
        self.flags.contains(AccessFlags::ABSTRACT)
    }

    pub fn is_virtual(&self) -> bool {
        !self.flags.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE)
    }

    /// The descriptors of the parameters without the receiver, and of the result.
    pub fn signature(&self) -> (Vec<&str>, &str) {
        split_descriptor(&self.descriptor).expect("it was split when the method was made")
    }

    pub fn member(&self) -> Member {
        Member::new(&self.class.name, &self.name, &self.descriptor)
    }

    pub fn title(&self) -> String {
        format!("{}.{}", self.class.dotted(), self.name)
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Method) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Method {}

impl Hash for Method {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
