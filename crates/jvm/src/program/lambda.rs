//! Does the work of `LambdaMetafactory`: a class for each call site.

use super::bootstrap::CallSite;
use super::class::{Members, Origin};
use super::code::{Constant, Dispatch, FieldLink, Instruction, Link, Member};
use super::generate::Writer;
use super::pool::{Unusable, malformed};
use super::types::{Kind, class_name, descriptor_of, split_descriptor};
use super::{OBJECT, Outline, Program};
use noak::AccessFlags;
use noak::reader::cpool::{Index, MethodKind};

const SERIALIZABLE: u64 = 1;
const MARKERS: u64 = 2;
const BRIDGES: u64 = 4;

fn split(descriptor: &str) -> Result<(Vec<&str>, &str), Unusable> {
    split_descriptor(descriptor).ok_or_else(|| malformed("a lambda has no descriptor"))
}

impl Program {
    /// Writes code that makes an instance from the captured values.
    pub(super) fn write_lambda(&self, site: &CallSite, writer: &mut Writer) -> Result<(), Unusable> {
        let (captured, interface) = split(&site.descriptor)?;
        let mut interfaces = vec![self.class(class_name(interface))?];
        let mut descriptors = vec![site.pool.method_type(site.argument(0)?)?];
        let number = |position: usize| match site.pool.constant(site.argument(position)?)? {
            Constant::Bits(_, number) => Ok(number),
            _ => Err(malformed("a lambda's flags are no number")),
        };
        let (flags, mut position) = (if site.arguments.len() > 3 { number(3)? } else { 0 }, 4);
        for list in [MARKERS, BRIDGES].into_iter().filter(|list| flags & list != 0) {
            for _ in 0..number(position)? {
                position += 1;
                match list {
                    MARKERS => interfaces.push(self.class(&site.pool.class(Index::new(site.argument(position)?)?)?)?),
                    _ => descriptors.push(site.pool.method_type(site.argument(position)?)?),
                }
            }
            position += 1;
        }
        if flags & SERIALIZABLE != 0 {
            interfaces.push(self.class("java/io/Serializable")?);
        }
        let parent = Some(self.class(OBJECT)?);
        let mut names = self.names.lock().expect("loading does not panic");
        let class = self.register(Outline {
            name: format!("{}$$Lambda${}", site.class.name, names.len()),
            origin: Origin::Model,
            flags: AccessFlags::FINAL,
            parent,
            interfaces,
            component: None,
            file: None,
        });
        names.insert(class.name.clone(), class);
        drop(names);

        let mut members = Members::default();
        for (position, &descriptor) in captured.iter().enumerate() {
            members.fields.push(self.new_field(class, position.to_string(), descriptor.into(), AccessFlags::FINAL));
        }
        let field = |position: usize| -> Box<FieldLink> {
            Box::new(Link::to(Member::new(&class.name, &position.to_string(), captured[position])))
        };
        for descriptor in &descriptors {
            let body = forward(site, descriptor, captured.len(), field)?;
            members.methods.push(body.into_method(class, &site.name, descriptor, AccessFlags::PUBLIC)?);
        }
        class.members.get_or_init(|| members);

        writer.add(Instruction::initialise(&class.name));
        writer.add(if captured.is_empty() { Instruction::Singleton(class) } else { Instruction::Closure(class) });
        let mut slot = 0;
        for (position, kind) in captured.iter().map(|descriptor| Kind::of(descriptor)).enumerate() {
            writer.add(Instruction::Duplicate { slots: 1, under: 0 });
            writer.add(Instruction::Load(kind, slot));
            writer.add(Instruction::Put(field(position)));
            slot += kind.slots();
        }
        Ok(())
    }
}

/// The interface's method: it passes the captured values and its arguments on to the implementation.
fn forward(
    site: &CallSite,
    descriptor: &str,
    captured: usize,
    field: impl Fn(usize) -> Box<FieldLink>,
) -> Result<Writer, Unusable> {
    let (kind, target) = site.pool.handle(site.argument(1)?)?;
    let instantiated = site.pool.method_type(site.argument(2)?)?;
    let ((given, wanted), (exact, exact_result)) = (split(descriptor)?, split(&instantiated)?);
    let (mut taken, mut result) = split(&target.descriptor)?;
    let owner = descriptor_of(&target.class);
    let mut writer = Writer::default();
    match kind {
        MethodKind::InvokeStatic => writer.add(Instruction::initialise(&target.class)),
        MethodKind::NewInvokeSpecial => {
            writer.allocate(&target.class);
            result = &owner;
        }
        _ => taken.insert(0, &owner),
    }
    if taken.len() != captured + given.len() || exact.len() != given.len() {
        return Err(malformed("a lambda does not fit its interface"));
    }
    for position in 0..captured {
        writer.add(Instruction::Load(Kind::Reference, 0));
        writer.add(Instruction::Get(field(position)));
    }
    let mut slot = 1;
    for ((given, exact), taken) in given.iter().zip(exact).zip(&taken[captured..]) {
        writer.add(Instruction::Load(Kind::of(given), slot));
        writer.convert(given, exact);
        writer.convert(exact, taken);
        slot += Kind::of(given).slots();
    }
    let dispatch = match kind {
        MethodKind::InvokeStatic => Dispatch::Static,
        MethodKind::InvokeVirtual | MethodKind::InvokeInterface => Dispatch::Virtual,
        _ => Dispatch::Special,
    };
    writer.add(Instruction::invoke(dispatch, target.clone()));
    let is_unboxed = Kind::of(result) == Kind::Reference && Kind::of(wanted) != Kind::Reference;
    writer.convert(result, if is_unboxed { exact_result } else { wanted });
    writer.add(Instruction::Return(Kind::of(wanted)));
    Ok(writer)
}
