//! Code in words, free of the numbers in a constant pool. Two methods that read alike behave alike.

use super::Program;
use super::bootstrap::CallSite;
use super::class::{Class, Method, Origin};
use super::code::{Body, Constant, Instruction, Member, Trigger};
use super::pool::{Pool, Unusable};
use super::types::class_name;
use super::value::Value;
use noak::reader::cpool::Item;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

/// Dynamic constants may refer to each other.
const DEEPEST_CONSTANT: usize = 8;

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} {}", self.class.replace('/', "."), self.name, self.descriptor)
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Constant::Bits(32, bits) => write!(f, "{}", *bits as i32),
            Constant::Bits(64, bits) => write!(f, "{}L", *bits as i64),
            Constant::Bits(..) => f.write_str("null"),
            Constant::Text(link) => write!(f, "{}", Value::Text(link.name.clone())),
            Constant::Class(link) => write!(f, "{}.class", link.name),
            Constant::Unmodelled => f.write_str("a dynamic constant"),
        }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Instruction as I;
        match self {
            I::Nothing | I::MarkStack => f.write_str("nop"),
            I::Push(constant) => write!(f, "push {constant}"),
            I::Load(kind, slot) => write!(f, "load {} {slot}", kind.keyword()),
            I::Store(kind, slot) => write!(f, "store {} {slot}", kind.keyword()),
            I::Increment(slot, by) => write!(f, "increment {slot} by {by}"),
            I::Drop(slots) => write!(f, "pop {slots}"),
            I::Duplicate { slots, under } => write!(f, "duplicate {slots} under {under}"),
            I::Swap => f.write_str("swap"),
            I::Arithmetic(kind, operation) => {
                write!(f, "{} {}", format!("{operation:?}").to_lowercase(), kind.keyword())
            }
            I::Negate(kind) => write!(f, "negate {}", kind.keyword()),
            I::Convert(from, to) => write!(f, "convert {} to {}", from.keyword(), to.keyword()),
            I::Compare(kind, unordered) => write!(f, "compare {}, {unordered} if unordered", kind.keyword()),
            I::Branch { kind, test, against_zero, taken, otherwise } => {
                let (sign, zero) =
                    (["==", "!=", "<", ">=", ">", "<="][*test as usize], ["", " 0"][usize::from(*against_zero)]);
                write!(f, "if {} {sign}{zero} go to {taken}, else {otherwise}", kind.keyword())
            }
            I::Switch { cases, default } => write!(f, "switch {cases:?}, else {default}"),
            I::Goto(target) => write!(f, "go to {target}"),
            I::Return(kind) => write!(f, "return {}", kind.keyword()),
            I::Throw => f.write_str("throw"),
            I::FailAssertion(_) => f.write_str("fail the assertion"),
            I::Initialise(trigger) => write!(f, "initialise {}", trigger.class().replace('/', ".")),
            I::SetClassState(class, state) => write!(f, "set the state of {} to {}", class.dotted(), *state as u8),
            I::Get(field) => write!(f, "get {}", field.name),
            I::Put(field) => write!(f, "put {}", field.name),
            I::Invoke(call) => {
                write!(f, "invoke{} {}", ["static", "special", "virtual"][call.dispatch as usize], call.method.name)
            }
            I::InvokeDynamic(_) => f.write_str("invokedynamic"),
            I::New(class) => write!(f, "new {}", class.name),
            I::Closure(class) => write!(f, "new {}", class.name),
            I::Singleton(class) => write!(f, "the one {}", class.name),
            I::NewArray(class, dimensions) => write!(f, "new array {} of {dimensions} dimensions", class.name),
            I::ArrayLength => f.write_str("array length"),
            I::LoadElement => f.write_str("load element"),
            I::StoreElement(kind) => write!(f, "store element {}", kind.keyword()),
            I::CheckCast(class) => write!(f, "cast to {}", class.name),
            I::InstanceOf(class) => write!(f, "instanceof {}", class.name),
            I::Monitor => f.write_str("monitor"),
            I::Argument(name, descriptor) => write!(f, "any {descriptor} for {name}"),
            I::Uncaught => f.write_str("uncaught"),
            I::Unsupported(what) => f.write_str(what),
        }
    }
}

impl Trigger {
    fn class(&self) -> &str {
        match self {
            Trigger::Class(link) => &link.name,
            Trigger::Field(link) => &link.name.class,
            Trigger::Method(link) => &link.name.class,
        }
    }
}

struct Description<'p> {
    program: &'p Program,
    text: String,
    /// The classes that the text names.
    classes: BTreeSet<String>,
}

impl Description<'_> {
    fn line(&mut self, text: impl fmt::Display) {
        writeln!(self.text, "{text}").expect("a string takes any text");
    }

    /// With what it resolves to. Fields are all in the outline of their class.
    fn member(&mut self, member: &Member) {
        let found = self.program.class(&member.class).ok().and_then(|it| it.method(&member.name, &member.descriptor));
        self.line(format_args!("{member} is {:?}", found.map(|method| (&method.class.name, method.flags.bits()))));
        self.classes.insert(member.class.clone());
    }

    fn constant(&mut self, constant: &Constant) {
        self.line(constant);
        if let Constant::Class(link) = constant {
            self.classes.insert(link.name.clone());
        }
    }

    /// The code that is made for a call site casts to the types in these.
    fn descriptor(&mut self, descriptor: &str) {
        self.line(descriptor);
        let names = descriptor.split(';').filter_map(|part| part.split_once('L'));
        self.classes.extend(names.map(|(_, name)| name.to_owned()));
    }

    fn call_site(&mut self, class: &'static Class, index: u16, depth: usize) -> Result<(), Unusable> {
        let CallSite { class: _, pool, bootstrap, arguments, name, descriptor } = CallSite::read(class, index)?;
        self.line(format_args!("{bootstrap} {name} {}", arguments.len()));
        self.descriptor(&descriptor);
        for argument in arguments {
            match pool.item(argument)? {
                Item::MethodHandle(_) => {
                    let (kind, member) = pool.handle(argument)?;
                    self.line(format_args!("{kind:?}"));
                    self.member(&member);
                    self.descriptor(&member.descriptor);
                }
                Item::MethodType(_) => self.descriptor(&pool.method_type(argument)?),
                Item::Dynamic(_) if depth < DEEPEST_CONSTANT => self.call_site(class, argument, depth + 1)?,
                _ => self.constant(&pool.constant(argument)?),
            }
        }
        Ok(())
    }

    fn instruction(&mut self, method: &'static Method, instruction: &Instruction) {
        use Instruction as I;
        self.line(instruction);
        match instruction {
            I::Push(constant) => self.constant(constant),
            I::Get(field) | I::Put(field) => _ = self.classes.insert(field.name.class.clone()),
            I::Invoke(call) => self.member(&call.method.name),
            I::New(link) | I::NewArray(link, _) | I::CheckCast(link) | I::InstanceOf(link) => {
                self.classes.insert(link.name.clone());
            }
            I::InvokeDynamic(link) => {
                if let Err(Unusable(why)) = self.call_site(method.class, link.name, 0) {
                    self.line(why);
                }
            }
            _ => {}
        }
    }
}

impl Program {
    /// What a method does, and the classes whose outlines that depends on. Its lines and variables are left out.
    pub fn describe(&self, method: &'static Method) -> (String, BTreeSet<String>) {
        let classes = BTreeSet::from([method.class.name.clone()]);
        let mut description = Description { program: self, text: String::new(), classes };
        description.line(method.flags.bits());
        match self.body(method) {
            Body::Native(_) => {}
            Body::Missing(why) => description.line(why),
            Body::Code(code) => {
                code.instructions.iter().for_each(|instruction| description.instruction(method, instruction));
                for handler in &code.handlers {
                    let class = handler.class.as_ref().map(|link| link.name.clone());
                    description.line(format_args!("{:?}", (&handler.range, handler.target, &class)));
                    description.classes.extend(class);
                }
            }
        }
        (description.text, description.classes)
    }

    /// All that the machine reads of a class and its ancestors, apart from the methods that are called by name. So it
    /// changes with a field or an override, but not with a new test, lambda or helper.
    pub fn outline(&self, name: &str) -> String {
        let class = match self.class(class_name(name.trim_start_matches('['))) {
            Ok(class) if class.origin == Origin::Program => class,
            other => return other.err().map(|Unusable(why)| why).unwrap_or_default(),
        };
        let (mut lines, mut declarers) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for each in class.lineage().chain(class.all_interfaces()) {
            for method in each.methods().iter().filter(|method| method.is_virtual()) {
                declarers
                    .entry((&method.name, &method.descriptor))
                    .or_default()
                    .push((&each.name, method.flags.bits()));
            }
            let Some(file) = each.file.as_ref().filter(|_| each.origin == Origin::Program) else { continue };
            let above: Vec<&String> = each.parent.iter().chain(&each.interfaces).map(|class| &class.name).collect();
            let has_default =
                each.is_interface() && each.methods().iter().any(|it| !it.is_abstract() && !it.is_static());
            let nesting = each.nesting().map(|nesting| (nesting.outer, nesting.name, nesting.flags.bits()));
            let has_initialiser = each.declared("<clinit>", "()V").is_some();
            lines.push(format!("{:?}", (&each.name, each.flags.bits(), above, nesting, has_default, has_initialiser)));
            for field in each.fields() {
                let constant =
                    field.constant.and_then(|index| Some(Pool(file.pool()).constant(index).ok()?.to_string()));
                lines.push(format!("{:?}", (&field.name, &field.descriptor, field.flags.bits(), constant)));
            }
        }
        declarers.retain(|_, declarers| declarers.len() > 1);
        format!("{:?}", (lines, declarers, class.overrides_finalize() && self.has_finalizer(class)))
    }
}
