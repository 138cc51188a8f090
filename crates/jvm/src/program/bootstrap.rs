//! Links `invokedynamic`: for each bootstrap method that `javac` uses, writes the code that it would.

use super::class::{Class, Method};
use super::code::{Arithmetic, Constant, Instruction, Link, Member, Test};
use super::generate::Writer;
use super::pool::{Pool, Unusable, malformed};
use super::types::{Kind, split_descriptor};
use super::{Program, STRING, SUPPORT};
use noak::reader::attributes::BootstrapMethods;
use noak::reader::cpool::Item;

/// In a concatenation's recipe, where the next argument or constant goes.
const ARGUMENT_TAG: u16 = 1;
const CONSTANT_TAG: u16 = 2;

pub struct CallSite {
    pub class: &'static Class,
    pub pool: Pool,
    pub bootstrap: Member,
    pub arguments: Vec<u16>,
    pub name: String,
    pub descriptor: String,
}

impl CallSite {
    /// Reads a dynamic call site or a dynamic constant.
    pub fn read(class: &'static Class, index: u16) -> Result<CallSite, Unusable> {
        let file = class.file.as_ref().expect("only a class file holds invokedynamic");
        let pool = Pool(file.pool());
        let (number, pair) = match pool.item(index)? {
            Item::InvokeDynamic(site) => (site.bootstrap_method_attr, site.name_and_type),
            Item::Dynamic(site) => (site.bootstrap_method_attr, site.name_and_type),
            _ => return Err(malformed("a constant should be a call site")),
        };
        let table = file.attributes().find_attribute::<BootstrapMethods>(pool.0)?;
        let entry = table.and_then(|table| table.methods().into_iter().nth(number.into()));
        let entry = entry.ok_or_else(|| malformed("a bootstrap method is missing"))??;
        let arguments = entry.arguments().into_iter().map(|index| index.map(|index| index.as_u16()));
        let (name, descriptor) = pool.name_and_type(pair)?;
        let (_, bootstrap) = pool.handle(entry.method_ref().as_u16())?;
        Ok(CallSite { class, pool, bootstrap, arguments: arguments.collect::<Result<_, _>>()?, name, descriptor })
    }

    pub fn argument(&self, position: usize) -> Result<u16, Unusable> {
        self.arguments.get(position).copied().ok_or_else(|| malformed("a bootstrap method lacks an argument"))
    }

    fn text(&self, position: usize) -> Result<Vec<u16>, Unusable> {
        match self.pool.constant(self.argument(position)?)? {
            Constant::Text(text) => Ok(text.name),
            _ => Err(malformed("a bootstrap method's argument should be a string")),
        }
    }
}

impl Program {
    pub fn link_call_site(&self, class: &'static Class, index: u16) -> Result<&'static Method, Unusable> {
        let site = CallSite::read(class, index)?;
        let (parameters, result) = split_descriptor(&site.descriptor).ok_or_else(|| malformed("a call has no type"))?;
        let mut writer = Writer::default();
        match (&site.bootstrap.class[..], &site.bootstrap.name[..]) {
            ("java/lang/invoke/LambdaMetafactory", _) => self.write_lambda(&site, &mut writer)?,
            ("java/lang/invoke/StringConcatFactory", name) => {
                let recipe = if name == "makeConcat" { vec![ARGUMENT_TAG; parameters.len()] } else { site.text(0)? };
                concatenate(&site, &recipe, &parameters, &mut writer)?;
            }
            ("java/lang/runtime/ObjectMethods", _) => record_method(&site, &mut writer)?,
            ("java/lang/runtime/SwitchBootstraps", _) => pattern_switch(&site, &mut writer)?,
            (owner, name) => return Err(Unusable(format!("the bootstrap method {owner}.{name} is not modelled"))),
        }
        writer.add(Instruction::Return(Kind::of(result)));
        writer.into_static(class, &site.descriptor)
    }
}

impl Writer {
    fn start_string(&mut self) {
        self.call_static(SUPPORT, "start", "()Ljava/lang/String;");
    }

    /// Appends the value on top of the stack to the string beneath it.
    fn append(&mut self, kind: Kind) {
        let kind = if matches!(kind, Kind::Byte | Kind::Short) { Kind::Int } else { kind };
        self.call_static(STRING, "valueOf", &format!("({})Ljava/lang/String;", kind.descriptor()));
        self.call_static(SUPPORT, "extend", "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
    }

    fn append_constant(&mut self, constant: Constant) {
        self.add(Instruction::push(constant));
        self.append(Kind::Reference);
    }

    fn return_int(&mut self, value: i32) {
        self.add(Instruction::push(Constant::int(value)));
        self.add(Instruction::Return(Kind::Int));
    }
}

fn concatenate(site: &CallSite, recipe: &[u16], parameters: &[&str], writer: &mut Writer) -> Result<(), Unusable> {
    let (mut kinds, mut slot, mut constants) = (parameters.iter().map(|descriptor| Kind::of(descriptor)), 0, 0);
    writer.start_string();
    for piece in recipe.chunk_by(|a, b| [a, b].iter().all(|unit| !matches!(**unit, ARGUMENT_TAG | CONSTANT_TAG))) {
        match piece {
            [ARGUMENT_TAG] => {
                let kind = kinds.next().ok_or_else(|| malformed("a concatenation lacks an argument"))?;
                writer.add(Instruction::Load(kind, slot));
                writer.append(kind);
                slot += kind.slots();
            }
            [CONSTANT_TAG] => {
                constants += 1;
                writer.append_constant(Constant::Text(Link::to(site.text(constants)?)));
            }
            text => writer.append_constant(Constant::Text(Link::to(text.to_vec()))),
        }
    }
    Ok(())
}

fn record_method(site: &CallSite, writer: &mut Writer) -> Result<(), Unusable> {
    let handles = site.arguments.iter().skip(2).map(|&index| Ok(site.pool.handle(index)?.1));
    let fields: Vec<Member> = handles.collect::<Result<_, Unusable>>()?;
    let read = |writer: &mut Writer, slot: u16, field: &Member| {
        writer.add(Instruction::Load(Kind::Reference, slot));
        writer.add(Instruction::Get(Box::new(Link::to(field.clone()))));
        Kind::of(&field.descriptor)
    };
    match &site.name[..] {
        "toString" => {
            writer.start_string();
            writer.append_constant(Constant::text(&format!("{}[", site.class.simple_name())));
            for (position, field) in fields.iter().enumerate() {
                writer.append_constant(Constant::text(&format!("{}{}=", ["", ", "][position.min(1)], field.name)));
                let kind = read(writer, 0, field);
                writer.append(kind);
            }
            writer.append_constant(Constant::text("]"));
        }
        "hashCode" => {
            writer.add(Instruction::push(Constant::int(0)));
            for field in &fields {
                writer.add(Instruction::push(Constant::int(31)));
                writer.add(Instruction::Arithmetic(Kind::Int, Arithmetic::Multiply));
                let kind = read(writer, 0, field);
                let owner = if kind == Kind::Reference { "java/util/Objects" } else { kind.box_class() };
                writer.call_static(owner, "hashCode", &format!("({})I", kind.descriptor()));
                writer.add(Instruction::Arithmetic(Kind::Int, Arithmetic::Add));
            }
        }
        _ => {
            writer.add(Instruction::Load(Kind::Reference, 1));
            writer.add(Instruction::InstanceOf(Box::new(Link::to(site.class.name.clone()))));
            writer.when(Test::Equal, |writer| writer.return_int(0));
            // The JDK compares the last component first.
            for field in fields.iter().rev() {
                let [kind, _] = [0, 1].map(|slot| read(writer, slot, field));
                let (owner, name, result, differs) = match kind {
                    Kind::Reference => ("java/util/Objects", "equals", "Z", Test::Equal),
                    _ => (kind.box_class(), "compare", "I", Test::Unequal),
                };
                writer.call_static(owner, name, &format!("({0}{0}){result}", kind.descriptor()));
                writer.when(differs, |writer| writer.return_int(0));
            }
            writer.add(Instruction::push(Constant::int(1)));
        }
    }
    Ok(())
}

/// Gives the first label that the target matches, from the one that the second argument numbers.
fn pattern_switch(site: &CallSite, writer: &mut Writer) -> Result<(), Unusable> {
    if !site.descriptor.starts_with("(L") {
        return Err(Unusable("patterns on primitive types are not modelled".into()));
    }
    writer.add(Instruction::Load(Kind::Reference, 0));
    writer.call_static("java/util/Objects", "isNull", "(Ljava/lang/Object;)Z");
    writer.when(Test::Unequal, |writer| writer.return_int(-1));
    for (position, &index) in site.arguments.iter().enumerate() {
        writer.add(Instruction::Load(Kind::Int, 1));
        writer.add(Instruction::push(Constant::int(position as i32)));
        writer.add(Instruction::Arithmetic(Kind::Int, Arithmetic::Subtract));
        let (labels, test, types) = match site.pool.constant(index)? {
            label @ Constant::Bits(..) => (vec![label], "matches", "I"),
            label @ Constant::Class(_) => (vec![label], "matches", "Ljava/lang/Class;"),
            label @ Constant::Text(_) if site.bootstrap.name == "enumSwitch" => {
                (vec![Constant::NULL, label], "isConstant", "Ljava/lang/String;Ljava/lang/String;")
            }
            label @ Constant::Text(_) => (vec![label], "matches", "Ljava/lang/String;"),
            Constant::Unmodelled => {
                // `EnumDesc.of(ClassDesc.of(class), name)`.
                let constant = CallSite::read(site.class, index)?;
                let names = [CallSite::read(site.class, constant.argument(1)?)?.text(1)?, constant.text(2)?];
                let labels = names.map(|name| Constant::Text(Link::to(name)));
                (labels.into(), "isConstant", "Ljava/lang/String;Ljava/lang/String;")
            }
        };
        writer.when(Test::AtMost, |writer| {
            writer.add(Instruction::Load(Kind::Reference, 0));
            labels.into_iter().for_each(|label| writer.add(Instruction::push(label)));
            writer.call_static(SUPPORT, test, &format!("(Ljava/lang/Object;{types})Z"));
            writer.when(Test::Unequal, |writer| writer.return_int(position as i32));
        });
    }
    writer.add(Instruction::push(Constant::int(site.arguments.len() as i32)));
    Ok(())
}
