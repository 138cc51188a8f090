//! Writes a counterexample as a JUnit test. It makes the calls itself where source code can, and otherwise has
//! `everypath.TestRunner` make them.

use super::container::Level;
use super::marks::Framework;
use super::plan::Plan;
use crate::counterexample::{Story, Target, feed_inputs, replay_on_java, runtime_for};
use crate::input::Codebase;
use everypath_exec::Backend;
use everypath_jvm::program::STRING;
use everypath_jvm::program::class::{Class, Method, Origin};
use everypath_jvm::program::code::Member;
use everypath_jvm::program::types::{Kind, class_name};
use everypath_jvm::program::value::Value;
use everypath_report::output::write_sources;
use noak::AccessFlags;
use std::path::Path;
use std::time::Duration;

/// Statements in the package of a test. Each method gives `None` for what cannot be written there.
struct Source<'a> {
    code: &'a Codebase,
    package: &'a str,
    lines: Vec<String>,
    variables: usize,
}

impl Source<'_> {
    fn can_see(&self, flags: AccessFlags, owner: &Class) -> bool {
        flags.contains(AccessFlags::PUBLIC)
            || (!flags.contains(AccessFlags::PRIVATE) && owner.package() == self.package)
    }

    fn class(&self, name: &str) -> Option<String> {
        let class = self.code.program.class(name).ok().filter(|class| class.origin != Origin::Model)?;
        match (class.component, class.nesting()) {
            (Some(component), _) => Some(self.class(&component.name)? + "[]"),
            (_, Some(nesting)) if self.can_see(nesting.flags, class) => {
                Some(format!("{}.{}", self.class(&nesting.outer?)?, nesting.name))
            }
            (_, None) if class.package() == self.package => Some(class.simple_name()),
            (_, None) => self.can_see(class.flags, class).then(|| class.dotted()),
            _ => None,
        }
    }

    fn variable(&mut self, class: &str, expression: String) -> Option<String> {
        let (class, name) = (self.class(class)?, format!("object{}", self.variables + 1));
        self.variables += 1;
        self.lines.push(format!("{class} {name} = {expression};"));
        Some(name)
    }

    fn operands(&mut self, method: &Method, operands: &[Value]) -> Option<String> {
        let mut spelt = Vec::new();
        for (descriptor, operand) in method.signature().0.into_iter().zip(operands) {
            // A row's argument may be one that JUnit failed to convert.
            let fits = match operand {
                Value::Null => Kind::of(descriptor) == Kind::Reference,
                Value::Text(_) => {
                    ["String;", "CharSequence;", "Object;"].iter().any(|it| descriptor == format!("Ljava/lang/{it}"))
                }
                _ => true,
            };
            fits.then_some(())?;
            let is_overloaded = || method.class.methods().iter().filter(|other| other.name == method.name).count() > 1;
            let is_loose =
                matches!(operand, Value::Null | Value::Primitive(..)) && Kind::of(descriptor) == Kind::Reference;
            spelt.push(match self.value(operand)? {
                text if is_loose && is_overloaded() => format!("({}) ({text})", self.class(class_name(descriptor))?),
                text => text,
            });
        }
        Some(spelt.join(", "))
    }

    /// On `receiver`, or else static.
    fn use_member(&mut self, member: &Member, receiver: Option<&str>, operands: &[Value]) -> Option<String> {
        let class = self.code.program.class(&member.class).ok()?;
        let owner = receiver.map(String::from).or_else(|| self.class(&member.class))?;
        let Some(method) = class.declared(&member.name, &member.descriptor) else {
            class.field(&member.name, None).filter(|field| self.can_see(field.flags, class))?;
            let assignment = match operands.first() {
                Some(value) => format!(" = {}", self.value(value)?),
                None => String::new(),
            };
            return Some(format!("{owner}.{}{assignment}", member.name));
        };
        let is_inner = class.nesting().is_some_and(|nesting| !nesting.flags.contains(AccessFlags::STATIC));
        match (self.can_see(method.flags, class), &member.name[..]) {
            (true, "<init>") if !is_inner => Some(format!("new {owner}({})", self.operands(method, operands)?)),
            (false, _) | (_, "<init>") => None,
            (true, name) => Some(format!("{owner}.{name}({})", self.operands(method, operands)?)),
        }
    }

    fn value(&mut self, value: &Value) -> Option<String> {
        match value {
            Value::Opaque(_) => None,
            Value::Objects(component, elements) => {
                let elements: Vec<String> = elements.iter().map(|it| self.value(it)).collect::<Option<_>>()?;
                Some(format!("new {}[] {{{}}}", self.class(component)?, elements.join(", ")))
            }
            Value::Made(member, operands) => self.use_member(member, None, operands),
            Value::Changed(member, operands) => {
                let mut object = self.value(&operands[0])?;
                if let Value::Made(maker, _) = &operands[0] {
                    object = self.variable(&maker.class, object)?;
                }
                let change = self.use_member(member, Some(&object), &operands[1..])?;
                self.lines.push(change + ";");
                Some(object)
            }
            plain => Some(plain.source()),
        }
    }

    fn calls(&mut self, calls: &[&'static Method], instance: Option<&String>) -> Option<()> {
        for method in calls {
            let call =
                self.use_member(&method.member(), instance.filter(|_| !method.is_static()).map(String::as_str), &[])?;
            self.lines.push(call + ";");
        }
        Some(())
    }

    /// Adds the instances that are missing, up to that of the last of `levels`.
    fn instantiate(&mut self, levels: &[Level], instances: &mut Vec<String>) -> Option<()> {
        for Level { class, constructor, .. } in &levels[instances.len()..] {
            let made = match instances.last() {
                Some(outer) => format!("{outer}.new {}()", class.simple_name()),
                None => format!("new {}()", self.class(&class.name)?),
            };
            let made = self.can_see(constructor.flags, class).then_some(made)?;
            instances.push(self.variable(&class.name, made)?);
        }
        Some(())
    }

    fn test(mut self, plan: &Plan, arguments: &[Value]) -> Option<Vec<String>> {
        let mut instances = Vec::new();
        for (depth, level) in plan.levels.iter().enumerate() {
            if level.is_shared {
                self.instantiate(&plan.levels[..=depth], &mut instances)?;
            }
            self.calls(&level.calls[0], instances.get(depth))?;
        }
        self.instantiate(&plan.levels, &mut instances)?;
        plan.levels
            .iter()
            .zip(&instances)
            .try_for_each(|(level, instance)| self.calls(&level.calls[1], Some(instance)))?;
        let call = self.use_member(&plan.test.member(), instances.last().map(String::as_str), arguments)?;
        let statement = match (plan.framework, plan.test.signature().1) {
            (_, "V") => format!("{call};"),
            (Framework::Jqwik, "Z" | "Ljava/lang/Boolean;") => {
                format!("if (!{call}) throw new AssertionError(\"the property returned false\");")
            }
            _ => return None,
        };
        let mut lines = std::mem::take(&mut self.lines);
        for stage in [2, 3] {
            plan.levels
                .iter()
                .zip(&instances)
                .rev()
                .try_for_each(|(level, it)| self.calls(&level.calls[stage], Some(it)))?;
        }
        if self.lines.is_empty() {
            lines.push(statement);
        } else {
            lines.extend(["try {".into(), format!("  {statement}"), "} finally {".into()]);
            lines.extend(self.lines.iter().map(|line| format!("  {line}")).chain(["}".into()]));
        }
        Some(lines)
    }
}

/// A row may fail only after those before it, or once it has been named. Its strings become literals.
fn fails_alone(code: &Codebase, plan: &Plan, row: &[Value], story: &Story, backend: &Backend) -> bool {
    let target = Target::Test(plan.test, plan.on_row(row).data());
    replay_on_java(code, &target, story, Duration::ZERO, backend).is_ok()
}

/// With each string a new object, as it was in the failing run.
fn without_literals(value: &Value) -> Value {
    let all = |values: &[Value]| values.iter().map(without_literals).collect();
    match value {
        Value::Text(_) => Value::Made(Member::new(STRING, "<init>", "(Ljava/lang/String;)V"), vec![value.clone()]),
        Value::Objects(component, elements) if component != STRING => Value::Objects(component.clone(), all(elements)),
        Value::Made(member, operands) => Value::Made(member.clone(), all(operands)),
        Value::Changed(member, operands) => Value::Changed(member.clone(), all(operands)),
        plain => plain.clone(),
    }
}

pub fn write_test(
    code: &Codebase,
    (title, plan): (&str, &Plan),
    story: &Story,
    folder: &Path,
    backend: &Backend,
) -> std::io::Result<()> {
    let (package, [mut arguments, others, script]) = (plan.levels[0].class.package(), story.values());
    let copies: Vec<Value> = arguments.iter().map(without_literals).collect();
    if copies != arguments && !fails_alone(code, plan, &arguments, story, backend) {
        arguments = copies;
    }
    let given = story.row.clone().unwrap_or(arguments.clone());
    let is_plain = others.is_empty()
        && script.is_empty()
        && plan.expected.is_none()
        && given.len() == plan.test.signature().0.len();
    let direct =
        is_plain.then(|| Source { code, package, lines: Vec::new(), variables: 0 }.test(plan, &given)).flatten();
    let direct = direct.filter(|_| story.row.as_ref().is_none_or(|row| fails_alone(code, plan, row, story, backend)));
    let mut files = if direct.is_some() { Vec::new() } else { runtime_for(&arguments) };
    let lines = direct.unwrap_or_else(|| {
        let recipes = Value::list(arguments.iter().map(Value::recipe));
        let run = format!("everypath.TestRunner.run({}, {});", plan.data().source(), recipes.source());
        feed_inputs(story).into_iter().chain([run]).collect()
    });
    let annotation = match plan.framework {
        Framework::Junit4 => "org.junit.Test",
        Framework::Jqwik if code.program.class("org/junit/jupiter/api/Test").is_err() => "net.jqwik.api.Example",
        _ => "org.junit.jupiter.api.Test",
    };
    let own = title.strip_prefix(&format!("{}.", package.replace('/', "."))).unwrap_or(title);
    let name = own.replace(|letter: char| !letter.is_alphanumeric(), "_") + "_CounterexampleTest";
    let heading =
        if package.is_empty() { String::new() } else { format!("package {};\n\n", package.replace('/', ".")) };
    let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
    let text = format!(
        "{heading}/** Fails on the input that Everypath found. */
@SuppressWarnings({{\"rawtypes\", \"unchecked\"}})
public class {name} {{
  @{annotation}
  public void counterexample() throws Throwable {{
{body}  }}
}}
"
    );
    files.push((Path::new(package).join(format!("{name}.java")), text));
    write_sources(folder, &files)
}
