//! The outermost method of a run, which calls an entry point or a test and judges what it throws.

use super::class::{Class, Method};
use super::code::{Constant, Dispatch, Instruction, Link, Member};
use super::generate::Writer;
use super::pool::Unusable;
use super::types::{Kind, descriptor_of};
use super::value::Value;
use super::{ANY, Program, STRING, STRINGS, TEST_RUNNER};

/// Where an argument of the entry point comes from.
#[derive(Clone, Debug)]
pub enum Argument {
    /// Any primitive or string, or an array of those, with its name.
    Plain(String),
    /// What `everypath.Any` makes of this description.
    Described(Value),
    NoStrings,
}

impl Writer {
    fn begin_run(&mut self) {
        // Paths merge only if they have initialised the same classes, and most use these on some branch.
        self.add(Instruction::initialise(STRING));
        self.add(Instruction::initialise("java/lang/System"));
    }

    fn end_run(mut self, class: &'static Class) -> Result<&'static Method, Unusable> {
        self.add(Instruction::Return(Kind::Void));
        self.catch_all();
        self.add(Instruction::Uncaught);
        self.into_static(class, "()V")
    }

    /// A primitive is boxed.
    fn push_data(&mut self, data: &Value) {
        match data {
            Value::Null => self.add(Instruction::push(Constant::NULL)),
            Value::Text(units) => self.add(Instruction::push(Constant::Text(Link::to(units.clone())))),
            &Value::Primitive(kind, bits) => {
                let is_signed = matches!(kind, Kind::Byte | Kind::Short);
                let bits = data.whole().filter(|_| is_signed).map_or(bits, |number| (number as u32).into());
                self.add(Instruction::push(Constant::Bits(kind.width(), bits)));
                self.convert(kind.descriptor(), Kind::Reference.descriptor());
            }
            Value::Objects(component, elements) => {
                self.add(Instruction::push(Constant::int(elements.len() as i32)));
                self.add(Instruction::NewArray(Box::new(Link::to(format!("[{}", descriptor_of(component)))), 1));
                for (index, element) in (0..).zip(elements) {
                    self.add(Instruction::Duplicate { slots: 1, under: 0 });
                    self.add(Instruction::push(Constant::int(index)));
                    self.push_data(element);
                    self.add(Instruction::StoreElement(Kind::Reference));
                }
            }
            Value::Array(..) | Value::Made(..) | Value::Changed(..) | Value::Opaque(_) => {
                unreachable!("data has recipes in place of these")
            }
        }
    }
}

impl Program {
    /// Whether `entry` takes an array of strings and looks at it.
    pub fn reads_strings(&self, entry: &'static Method) -> bool {
        let mut slot = u16::from(!entry.is_static());
        entry.signature().0.into_iter().any(|descriptor| {
            let own = slot;
            slot += Kind::of(descriptor).slots();
            let loads = |each: &Instruction| matches!(*each, Instruction::Load(Kind::Reference, read) if read == own);
            descriptor == STRINGS && self.code(entry).is_some_and(|code| code.instructions.iter().any(loads))
        })
    }

    /// As the debug information has them, and otherwise `arg0` and so on.
    pub fn parameter_names(&self, method: &'static Method) -> Vec<String> {
        let (locals, mut slot) =
            (self.code(method).map_or(&[][..], |code| &code.locals), u16::from(!method.is_static()));
        let name = |(position, descriptor): (usize, &str)| {
            let local = locals.iter().filter(|local| local.slot == slot).min_by_key(|local| local.range.start);
            slot += Kind::of(descriptor).slots();
            local.map_or_else(|| format!("arg{position}"), |local| local.name.clone())
        };
        method.signature().0.into_iter().enumerate().map(name).collect()
    }

    pub fn harness(
        &self,
        class: &'static Class,
        entry: &'static Method,
        arguments: &[Argument],
    ) -> Result<&'static Method, Unusable> {
        let mut writer = Writer::default();
        writer.begin_run();
        writer.add(Instruction::initialise(&class.name));
        if !entry.is_static() {
            writer.allocate(&class.name);
            writer.add(Instruction::invoke(Dispatch::Special, Member::new(&class.name, "<init>", "()V")));
        }
        for (descriptor, argument) in entry.signature().0.into_iter().zip(arguments) {
            match argument {
                Argument::Plain(name) => writer.add(Instruction::Argument(name.clone(), descriptor.into())),
                Argument::Described(description) => {
                    writer.push_data(description);
                    writer.call_static(ANY, "argument", "([Ljava/lang/Object;)Ljava/lang/Object;");
                    writer.convert(Kind::Reference.descriptor(), descriptor);
                }
                Argument::NoStrings => writer.push_data(&Value::Objects(STRING.into(), Vec::new())),
            }
        }
        writer.add(Instruction::invoke(Dispatch::Static, entry.member()));
        writer.end_run(class)
    }

    /// Gives `plan` to `everypath.TestRunner`.
    pub fn test_harness(&self, plan: &Value) -> Result<&'static Method, Unusable> {
        let mut writer = Writer::default();
        writer.begin_run();
        writer.push_data(plan);
        writer.call_static(TEST_RUNNER, "run", "([Ljava/lang/Object;)V");
        writer.end_run(self.class(TEST_RUNNER)?)
    }
}
