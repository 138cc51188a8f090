//! Loads and links classes, each when it is first needed.

pub mod address;
mod assertions;
mod blocks;
mod bootstrap;
pub mod class;
pub mod code;
mod decode;
mod describe;
mod generate;
mod harness;
mod lambda;
mod models;
pub mod pool;
mod purity;
mod sealed;
pub mod types;
pub mod value;

pub use generate::NEEDS_BOOT;
pub use harness::Argument;
pub use models::MODELS;

use crate::program::address::Address;
use class::{Access, Attributes, Class, Field, Members, Method, Origin};
use code::{Body, ClassLink, Code, FieldLink, Link, MethodLink, Trigger};
use noak::AccessFlags;
use noak::reader::AttributeContent;
use noak::reader::cpool::{self, Index};
use pool::{Pool, Unusable, malformed};
use rustc_hash::FxHashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};
use types::{Kind, class_name};

pub const OBJECT: &str = "java/lang/Object";
pub const STRING: &str = "java/lang/String";
pub const STRINGS: &str = "[Ljava/lang/String;";
/// The methods of ours that generated code calls.
pub const SUPPORT: &str = "everypath/Support";
/// How our classes that also run on a real JVM reach the program's.
pub const MEMBERS: &str = "everypath/Members";
pub const TEST_RUNNER: &str = "everypath/TestRunner";
/// Makes the arguments that are objects.
pub const ANY: &str = "everypath/Any";
const DEEPEST_HIERARCHY: usize = 256;

/// Where class files come from.
pub trait ClassSource: Sync {
    fn find(&self, name: &str) -> Option<(Origin, &'static [u8])>;

    fn has_model(&self, name: &str) -> bool;

    /// The names of the classes under analysis.
    fn program_classes(&self) -> Box<dyn Iterator<Item = &str> + '_>;

    /// The files of this name on the class path, in its order.
    fn resources(&self, name: &str) -> Vec<Vec<u8>>;

    /// The real `java`, with the models and nothing of the program on its class path.
    fn java(&self) -> std::process::Command;
}

/// Gives the number of a method's implementation in Rust, if it has one.
type Binder = fn(&Method) -> Option<usize>;

pub struct Program {
    pub source: &'static dyn ClassSource,
    bind: Binder,
    /// The class with id `n` is at `n - 1`.
    classes: boxcar::Vec<&'static Class>,
    names: Mutex<FxHashMap<String, &'static Class>>,
    field_count: AtomicU32,
    literals: boxcar::Vec<Vec<u16>>,
    literal_numbers: Mutex<FxHashMap<Vec<u16>, usize>>,
    reflectors: Mutex<FxHashMap<String, &'static Method>>,
    well_known: OnceLock<[&'static Class; 2]>,
}

/// What a class is before it has an id.
struct Outline {
    name: String,
    origin: Origin,
    flags: AccessFlags,
    parent: Option<&'static Class>,
    interfaces: Vec<&'static Class>,
    component: Option<&'static Class>,
    file: Option<noak::reader::Class<'static>>,
}

type Names = FxHashMap<String, &'static Class>;

impl Program {
    pub(crate) fn new(source: &'static dyn ClassSource, bind: Binder) -> Result<&'static Program, Unusable> {
        let program: &Program = Box::leak(Box::new(Program {
            source,
            bind,
            classes: boxcar::Vec::new(),
            names: Mutex::default(),
            field_count: AtomicU32::new(0),
            literals: boxcar::Vec::new(),
            literal_numbers: Mutex::default(),
            reflectors: Mutex::default(),
            well_known: OnceLock::new(),
        }));
        let classes = [program.class(STRING)?, program.class("java/lang/Class")?];
        program.well_known.get_or_init(|| classes);
        Ok(program)
    }

    pub fn string_class(&self) -> &'static Class {
        self.well_known.wait()[0]
    }

    pub fn class_class(&self) -> &'static Class {
        self.well_known.wait()[1]
    }

    pub fn class_numbered(&self, id: u32) -> Option<&'static Class> {
        self.classes.get((id as usize).checked_sub(1)?).copied()
    }

    pub fn class(&self, name: &str) -> Result<&'static Class, Unusable> {
        self.load(&mut self.names.lock().expect("loading does not panic"), name, 0)
    }

    fn load(&self, names: &mut Names, name: &str, depth: usize) -> Result<&'static Class, Unusable> {
        if let Some(class) = names.get(name) {
            return Ok(class);
        } else if depth > DEEPEST_HIERARCHY {
            return Err(Unusable(format!("class {name} inherits from itself")));
        }
        let mut outline = Outline {
            name: name.into(),
            origin: Origin::Library,
            flags: AccessFlags::PUBLIC | AccessFlags::FINAL,
            parent: None,
            interfaces: Vec::new(),
            component: None,
            file: None,
        };
        let mut load = |name: &str| self.load(names, name, depth + 1);
        if let Some(component) = name.strip_prefix('[') {
            outline.component = Some(load(class_name(component))?);
            outline.parent = Some(load(OBJECT)?);
            outline.interfaces = vec![load("java/lang/Cloneable")?, load("java/io/Serializable")?];
        } else if Kind::of_keyword(name).is_none() {
            let missing = || Unusable(format!("class {} is not on the class path", name.replace('/', ".")));
            let (origin, bytes) = self.source.find(name).ok_or_else(missing)?;
            let file = noak::reader::Class::new(bytes)?;
            let name_of = |class: Index<cpool::Class<'static>>| {
                Ok::<String, Unusable>(file.pool().retrieve(class)?.name.chars_lossy().collect())
            };
            outline.parent = file.super_class().map(|parent| load(&name_of(parent)?)).transpose()?;
            for interface in file.interfaces() {
                outline.interfaces.push(load(&name_of(interface?)?)?);
            }
            (outline.origin, outline.flags, outline.file) = (origin, file.access_flags(), Some(file));
        }
        let class = self.register(outline);
        if let Some(file) = &class.file {
            let members = self.read_members(class, file)?;
            class.members.get_or_init(|| members);
        }
        names.insert(name.into(), class);
        Ok(class)
    }

    fn register(&self, outline: Outline) -> &'static Class {
        let Outline { name, origin, flags, parent, interfaces, component, file } = outline;
        let index = self.classes.push_with(|index| {
            let id = index as u32 + 1;
            let above = parent.iter().chain(&interfaces).flat_map(|class| &class.ancestors);
            let ancestors = above.copied().chain([id]).collect();
            let kind = Kind::of_keyword(&name).unwrap_or(Kind::Reference);
            let (members, initialiser) = (OnceLock::new(), OnceLock::new());
            let class = Class {
                id,
                name,
                origin,
                flags,
                parent,
                interfaces,
                component,
                kind,
                ancestors,
                file,
                members,
                initialiser,
            };
            &*Box::leak(Box::new(class))
        });
        self.classes[index]
    }

    fn new_field(&self, class: &'static Class, name: String, descriptor: String, flags: AccessFlags) -> Field {
        let (id, kind) = (self.field_count.fetch_add(1, Ordering::Relaxed), Kind::of(&descriptor));
        let access = if class.origin == Origin::Library { sealed::access(&class.name, &name) } else { Access::Plain };
        Field { id, class, name, descriptor, kind, flags, constant: None, access, attributes: None }
    }

    fn read_members(
        &self,
        class: &'static Class,
        file: &'static noak::reader::Class<'static>,
    ) -> Result<Members, Unusable> {
        let pool = Pool(file.pool());
        let named = |attributes: Attributes, name: &str| {
            let mut attributes = attributes.into_iter().flatten();
            attributes.find(|attribute| pool.0.get(attribute.name()).is_ok_and(|text| text.content == name))
        };
        let mut members = Members::default();
        for field in file.fields() {
            let field = field?;
            let (name, descriptor) = (pool.text(field.name())?, pool.text(field.descriptor())?);
            let constant = match named(field.attributes(), "ConstantValue").map(|found| found.read_content(pool.0)) {
                Some(Ok(AttributeContent::ConstantValue(constant))) => Some(constant.value().as_u16()),
                _ => None,
            };
            let made = self.new_field(class, name, descriptor, field.access_flags());
            members.fields.push(Field { constant, attributes: Some(field.attributes()), ..made });
        }
        for method in file.methods() {
            let method = method?;
            let (name, descriptor) = (pool.text(method.name())?, pool.text(method.descriptor())?);
            let made = Method::new(class, &name, &descriptor, method.access_flags());
            let made = made.ok_or_else(|| malformed("a method has no descriptor"))?;
            let (number, attribute) = (members.methods.len(), named(method.attributes(), "Code"));
            members.methods.push(Method { number, attribute, attributes: Some(method.attributes()), ..made });
        }
        members.overrides_finalize = class.parent.is_some_and(Class::overrides_finalize)
            || (class.origin == Origin::Program
                && members.methods.iter().any(|method| method.name == "finalize" && method.descriptor == "()V"));
        if let Some(attribute) = named(file.attributes(), "SourceFile")
            && let AttributeContent::SourceFile(source) = attribute.read_content(pool.0)?
        {
            let path = format!("{}/{}", class.package(), pool.text(source.source_file())?);
            members.source = Some(path.trim_start_matches('/').into());
        }
        Ok(members)
    }

    #[inline]
    pub fn body(&self, method: &'static Method) -> &'static Body {
        method.body.get_or_init(|| match (self.bind)(method) {
            Some(native) => Body::Native(native),
            None => self.code_of(method).map_or_else(|Unusable(why)| Body::Missing(why), Body::Code),
        })
    }

    pub fn code(&self, method: &'static Method) -> Option<&'static Code> {
        match self.body(method) {
            Body::Code(code) => Some(code),
            _ => None,
        }
    }

    /// Whether the collector would run code of the program for an object of this class.
    pub fn has_finalizer(&self, class: &Class) -> bool {
        let mut lineage = std::iter::successors(self.class_numbered(class.id), |class| class.parent);
        let is_empty = |code: &Code| matches!(code.instructions[..], [code::Instruction::Return(_)]);
        lineage
            .find_map(|class| class.declared("finalize", "()V"))
            .is_some_and(|it| !self.code(it).is_some_and(is_empty))
    }

    fn code_of(&self, method: &'static Method) -> Result<Code, Unusable> {
        let draft = match &method.class.file {
            Some(file) if method.attribute.is_some() => decode::decode(method, Pool(file.pool()))?,
            _ if method.class.origin == Origin::Model => self.accessor(method)?,
            _ if method.is_abstract() => return Err(Unusable(format!("{} has no implementation", method.title()))),
            _ => return Err(Unusable(format!("the native method {} is not modelled", method.title()))),
        };
        draft.finish(method)
    }

    /// The address of the one string with this text that literals and `intern` give.
    pub fn literal(&self, text: &[u16]) -> Address {
        let mut numbers = self.literal_numbers.lock().expect("nothing here panics");
        let number = *numbers.entry(text.to_vec()).or_insert_with(|| self.literals.push(text.to_vec()));
        Address::special(self.string_class(), number as u32)
    }

    pub fn literal_at(&self, address: Address) -> Option<&[u16]> {
        let is_literal = address.is_special() && address.class_id() == self.string_class().id;
        is_literal.then(|| &self.literals[address.index() as usize][..])
    }

    #[inline]
    pub fn link_class(&self, link: &ClassLink) -> Result<&'static Class, Unusable> {
        linked(link, |name| self.class(name))
    }

    #[inline]
    pub fn link_field(&self, link: &FieldLink) -> Result<&'static Field, Unusable> {
        linked(link, |member| {
            let field = self.class(&member.class)?.field(&member.name, Some(&member.descriptor));
            field.ok_or_else(|| Unusable(format!("there is no field {}.{}", member.class, member.name)))
        })
    }

    #[inline]
    pub fn link_method(&self, link: &MethodLink) -> Result<&'static Method, Unusable> {
        linked(link, |member| {
            let class = self.class(&member.class)?;
            if let Some(access) = self.access_mode(class, member)? {
                return Ok(access);
            }
            let method = class.method(&member.name, &member.descriptor);
            method.ok_or_else(|| {
                let name = format!("{}.{}", member.class.replace('/', "."), member.name);
                Unusable(match member.class.starts_with("java/lang/invoke/") {
                    true => format!("{name} is not modelled"),
                    false => format!("there is no method {name}{}", member.descriptor),
                })
            })
        })
    }

    #[inline]
    pub fn link_trigger(&self, trigger: &Trigger) -> Result<&'static Class, Unusable> {
        match trigger {
            Trigger::Class(class) => self.link_class(class),
            Trigger::Field(field) => Ok(self.link_field(field)?.class),
            Trigger::Method(method) => Ok(self.link_method(method)?.class),
        }
    }
}

#[inline]
pub fn linked<N, T: Copy>(link: &Link<N, T>, find: impl FnOnce(&N) -> Result<T, Unusable>) -> Result<T, Unusable> {
    match link.target.get() {
        Some(&target) => Ok(target),
        None => find(&link.name).map(|target| *link.target.get_or_init(|| target)),
    }
}
