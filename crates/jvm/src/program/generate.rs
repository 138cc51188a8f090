//! Methods that no class file holds: class initialisation, and what reflection calls.

use super::blocks::Draft;
use super::class::{Class, Method, Origin};
use super::code::{Body, ClassState, Constant, Dispatch, Handler, Instruction, Link, Member, Test};
use super::pool::{Pool, Unusable, malformed};
use super::types::{Kind, class_name, descriptor_of, split_descriptor};
use super::{Program, SUPPORT};
use everypath_exec::Pc;
use noak::AccessFlags;

/// Generated methods have names that no source can give.
pub const GENERATED: &str = "<generated>";
pub const NEEDS_BOOT: &str = "a part of the library that needs the JVM's boot sequence is not modelled";

#[derive(Default)]
pub struct Writer {
    pub draft: Draft,
}

impl Writer {
    pub fn here(&self) -> Pc {
        self.draft.instructions.len() as Pc
    }

    pub fn add(&mut self, instruction: Instruction) {
        self.draft.instructions.push((self.here(), 0, instruction));
    }

    pub fn load_all(&mut self, kinds: &[Kind]) {
        let mut slot = 0;
        for &kind in kinds {
            self.add(Instruction::Load(kind, slot));
            slot += kind.slots();
        }
    }

    pub fn call_static(&mut self, class: &str, name: &str, descriptor: &str) {
        self.add(Instruction::initialise(class));
        self.add(Instruction::invoke(Dispatch::Static, Member::new(class, name, descriptor)));
    }

    /// Leaves two references to the new object on the stack.
    pub fn allocate(&mut self, class: &str) {
        self.add(Instruction::initialise(class));
        self.add(Instruction::New(Box::new(Link::to(class.into()))));
        self.add(Instruction::Duplicate { slots: 1, under: 0 });
    }

    /// Writes code that runs if the int on the stack passes `test` against zero.
    pub fn when(&mut self, test: Test, write: impl FnOnce(&mut Writer)) {
        let branch = self.here();
        self.add(Instruction::Nothing);
        write(self);
        self.draft.instructions[branch as usize].2 = Instruction::Branch {
            kind: Kind::Int,
            test,
            against_zero: true,
            taken: branch + 1,
            otherwise: self.here(),
        };
    }

    /// What follows handles whatever the code so far throws.
    pub fn catch_all(&mut self) {
        self.draft.handlers.push(Handler { range: 0..self.here(), target: self.here(), class: None });
    }

    /// Casts, boxes, unboxes or widens the top of the stack, from one field descriptor to another.
    pub fn convert(&mut self, from: &str, to: &str) {
        match (Kind::of(from), Kind::of(to)) {
            _ if from == to => {}
            (from, Kind::Void) => self.add(Instruction::Drop(from.slots())),
            (Kind::Reference, Kind::Reference) => {
                self.add(Instruction::CheckCast(Box::new(Link::to(class_name(to).into()))));
            }
            (Kind::Reference, wanted) => {
                let boxed = Kind::in_box(class_name(from)).unwrap_or(wanted);
                self.convert(from, &descriptor_of(boxed.box_class()));
                let (name, descriptor) = (format!("{}Value", boxed.keyword()), format!("(){}", boxed.descriptor()));
                self.add(Instruction::invoke(Dispatch::Virtual, Member::new(boxed.box_class(), &name, &descriptor)));
                self.convert(boxed.descriptor(), to);
            }
            (given, Kind::Reference) => {
                self.call_static(given.box_class(), "valueOf", &format!("({from})L{};", given.box_class()));
            }
            (given, wanted) => self.add(Instruction::Convert(given.promoted(), wanted.promoted())),
        }
    }

    /// Where reflection would refuse the arguments or widen them, the verdict is unknown.
    fn use_member(&mut self, class: &'static Class, member: Member, count: usize) -> Result<(), Unusable> {
        let (owner, object) = (descriptor_of(&class.name), Kind::Reference.descriptor());
        let field = |name: &str| class.field(name, Some(&member.descriptor));
        let (is_static, mut taken, result, action) =
            match (class.declared(&member.name, &member.descriptor), field(&member.name)) {
                (Some(method), _) => {
                    let dispatch = if method.is_virtual() && method.name != "<init>" {
                        Dispatch::Virtual
                    } else {
                        Dispatch::Static
                    };
                    (
                        method.is_static(),
                        method.signature().0,
                        method.signature().1,
                        Instruction::invoke(dispatch, member.clone()),
                    )
                }
                (_, Some(field)) => {
                    let link = Box::new(Link::to(member.clone()));
                    match count > usize::from(!field.is_static()) {
                        true => (field.is_static(), vec![&field.descriptor[..]], "V", Instruction::Put(link)),
                        false => (field.is_static(), Vec::new(), &field.descriptor[..], Instruction::Get(link)),
                    }
                }
                _ => return Err(Unusable(format!("there is no member {}.{}", class.dotted(), member.name))),
            };
        // A constructor that is given no receiver gets a new one.
        let allocates = member.name == "<init>" && taken.len() == count;
        let result = if allocates { &owner[..] } else { result };
        if allocates {
            self.allocate(&class.name);
        }
        let start = self.here();
        taken.splice(0..0, (!is_static && !allocates).then_some(&owner[..]));
        if taken.len() != count {
            return Err(Unusable("reflection with the wrong number of arguments is not modelled".into()));
        }
        for (position, descriptor) in taken.iter().enumerate() {
            self.add(Instruction::Load(Kind::Reference, 0));
            self.add(Instruction::push(Constant::int(position as i32)));
            self.add(Instruction::LoadElement);
            self.convert(object, descriptor);
        }
        let conversions = start..self.here();
        self.add(action);
        if result == "V" {
            self.add(Instruction::push(Constant::NULL))
        } else {
            self.convert(result, object)
        }
        self.add(Instruction::Return(Kind::Reference));
        self.draft.handlers.push(Handler { range: conversions, target: self.here(), class: None });
        self.add(Instruction::Unsupported("reflection on arguments of other types is not modelled"));
        Ok(())
    }

    pub fn into_method(
        self,
        class: &'static Class,
        name: &str,
        descriptor: &str,
        flags: AccessFlags,
    ) -> Result<Method, Unusable> {
        let method = Method::new(class, name, descriptor, flags).ok_or_else(|| malformed("a descriptor is wrong"))?;
        let code = self.draft.finish(&method)?;
        method.body.get_or_init(|| Body::Code(code));
        method.model.get_or_init(|| None);
        Ok(method)
    }

    pub fn into_static(self, class: &'static Class, descriptor: &str) -> Result<&'static Method, Unusable> {
        Ok(Box::leak(Box::new(self.into_method(class, GENERATED, descriptor, AccessFlags::STATIC)?)))
    }
}

impl Method {
    pub fn is_generated(&self) -> bool {
        self.name == GENERATED
    }
}

impl Program {
    /// The procedure of JVMS 5.5, for one thread.
    #[inline]
    pub fn initialiser(&self, class: &'static Class) -> Result<Option<&'static Method>, Unusable> {
        match class.initialiser.get() {
            Some(&known) => Ok(known),
            None => self.write_initialiser(class).map(|made| *class.initialiser.get_or_init(|| made)),
        }
    }

    fn write_initialiser(&self, class: &'static Class) -> Result<Option<&'static Method>, Unusable> {
        let mut writer = Writer::default();
        writer.add(Instruction::SetClassState(class, ClassState::Initialised));
        for field in class.fields().iter().filter(|field| field.is_static()) {
            if let (Some(index), Some(file)) = (field.constant, &class.file) {
                writer.add(Instruction::push(Pool(file.pool()).constant(index)?));
                let member = Member::new(&class.name, &field.name, &field.descriptor);
                writer.add(Instruction::Put(Box::new(Link::to(member))));
            }
        }
        let has_default = |interface: &&Class| interface.methods().iter().any(|m| !m.is_abstract() && !m.is_static());
        let above = class.parent.into_iter().chain(class.all_interfaces().into_iter().filter(has_default));
        for other in above.filter(|_| !class.is_interface()) {
            if self.initialiser(other)?.is_some() {
                writer.add(Instruction::initialise(&other.name));
            }
        }
        if class.declared("<clinit>", "()V").is_some() {
            writer.add(Instruction::invoke(Dispatch::Static, Member::new(&class.name, "<clinit>", "()V")));
        }
        if writer.here() == 1 {
            return Ok(None);
        }
        writer.add(Instruction::Return(Kind::Void));
        writer.catch_all();
        if class.origin != Origin::Program {
            // On a real JVM it would not have failed, and a run that ended here would pass unchecked.
            writer.add(Instruction::Unsupported(NEEDS_BOOT));
            return writer.into_static(class, "()V").map(Some);
        }
        writer.add(Instruction::SetClassState(class, ClassState::Failed));
        writer.call_static(SUPPORT, "initialiserError", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;");
        writer.add(Instruction::Throw);
        writer.into_static(class, "()V").map(Some)
    }

    /// A call of a `VarHandle` has a descriptor of its own. It goes to `everypath.Handles`, with its operands boxed.
    pub(super) fn access_mode(
        &self,
        class: &'static Class,
        member: &Member,
    ) -> Result<Option<&'static Method>, Unusable> {
        let is_it =
            |it: &Method| it.name == member.name && it.flags.contains(AccessFlags::NATIVE | AccessFlags::VARARGS);
        if class.name != "java/lang/invoke/VarHandle" || !class.methods().iter().any(is_it) {
            return Ok(None);
        }
        let (parameters, result) =
            split_descriptor(&member.descriptor).ok_or_else(|| malformed("a call has no type"))?;
        let (mut writer, object, mut slot) = (Writer::default(), Kind::Reference.descriptor(), 1);
        writer.add(Instruction::Load(Kind::Reference, 0));
        writer.add(Instruction::push(Constant::text(&member.name)));
        writer.add(Instruction::push(Constant::int(parameters.len() as i32)));
        writer.add(Instruction::NewArray(Box::new(Link::to(format!("[{object}"))), 1));
        for (position, descriptor) in (0..).zip(parameters) {
            writer.add(Instruction::Duplicate { slots: 1, under: 0 });
            writer.add(Instruction::push(Constant::int(position)));
            writer.add(Instruction::Load(Kind::of(descriptor), slot));
            writer.convert(descriptor, object);
            writer.add(Instruction::StoreElement(Kind::Reference));
            slot += Kind::of(descriptor).slots();
        }
        writer.call_static("everypath/Handles", "access", &format!("({object}Ljava/lang/String;[{object}){object}"));
        let start = writer.here();
        writer.convert(object, result);
        writer.add(Instruction::Return(Kind::of(result)));
        writer.draft.handlers.push(Handler { range: start..writer.here(), target: writer.here(), class: None });
        writer.add(Instruction::Unsupported("this use of a variable handle is not modelled"));
        Ok(Some(Box::leak(Box::new(writer.into_method(class, GENERATED, &member.descriptor, AccessFlags::PRIVATE)?))))
    }

    /// Initialises `class`. Then, given a member's name and descriptor and a number of boxed arguments, uses that
    /// member on the arguments in an array.
    pub fn reflector(
        &self,
        class: &'static Class,
        member: Option<(&str, &str, usize)>,
    ) -> Result<&'static Method, Unusable> {
        let key = format!("{} {member:?}", class.id);
        if let Some(known) = self.reflectors.lock().expect("nothing here panics").get(&key) {
            return Ok(known);
        }
        let mut writer = Writer::default();
        writer.add(Instruction::initialise(&class.name));
        match member {
            Some((name, descriptor, count)) => {
                writer.use_member(class, Member::new(&class.name, name, descriptor), count)?
            }
            None => writer.add(Instruction::Return(Kind::Void)),
        }
        let made = writer.into_static(self.class(SUPPORT)?, "([Ljava/lang/Object;)Ljava/lang/Object;")?;
        Ok(self.reflectors.lock().expect("nothing here panics").entry(key).or_insert(made))
    }
}
