//! Finds the tests in a codebase. One that cannot be run as its framework would is kept, with the reason.

use super::container::{Container, Level, TEST_CASE};
use super::marks::{Framework, Marks};
use super::plan::Plan;
use super::settings::Settings;
use crate::input::{Codebase, parameters_of};
use everypath_jvm::program::class::{Class, Method};
use everypath_jvm::program::pool::Unusable;
use noak::AccessFlags;
use std::collections::BTreeMap;

pub struct Test {
    /// Of the outermost class.
    pub package: String,
    /// As in `Outer.Inner.method`.
    pub name: String,
    pub plan: Result<Plan, Unusable>,
}

#[derive(Default)]
pub struct Discovery {
    pub tests: Vec<Test>,
    pub disabled: usize,
}

struct Finder<'c> {
    code: &'c Codebase,
    wants_all_values: bool,
    settings: Result<Settings, Unusable>,
    found: Discovery,
}

/// With the classes around it.
fn title(class: &str) -> String {
    class.rsplit('/').next().unwrap_or(class).replace('$', ".")
}

impl Finder<'_> {
    fn add(&mut self, class: &str, rest: &str, plan: Result<Plan, Unusable>) {
        let package = class.rsplit_once('/').map(|(package, _)| package.replace('/', ".")).unwrap_or_default();
        self.found.tests.push(Test { package, name: title(class) + rest, plan });
    }

    fn search(&mut self, outer: &[&Container], container: &Container) -> Result<(), Unusable> {
        let (program, framework, chain) = (self.code.program, container.framework, [outer, &[container]].concat());
        let is_disabled = chain.iter().any(|container| container.is_disabled());
        let path: String = chain[1..].iter().map(|container| format!(".{}", container.class.simple_name())).collect();
        let mut tests: Vec<_> = container.tests().collect();
        tests.sort_by_key(|(method, _)| {
            (std::cmp::Reverse(method.class.ancestors.len()), &method.class.name, method.number)
        });
        let settings = if framework == Framework::Jupiter { self.settings.clone() } else { Ok(Settings::default()) };
        let level = |(depth, it): (usize, &&Container)| it.level(program, depth > 0, settings.clone()?.is_shared);
        let levels: Result<Vec<Level>, _> = chain.iter().enumerate().filter(|_| !tests.is_empty()).map(level).collect();
        for &test in &tests {
            if is_disabled || test.1.has_any(framework, &["Disabled", "Ignore"]) {
                self.found.disabled += 1;
                continue;
            }
            let is_overloaded = tests.iter().filter(|other| other.0.name == test.0.name).count() > 1;
            let parameters = if is_overloaded { format!("({})", parameters_of(test.0)) } else { String::new() };
            let plan = levels.clone().and_then(|levels| {
                Plan::new(self.code, (&chain, levels), test, &settings.clone()?, self.wants_all_values)
            });
            self.add(&chain[0].class.name, &format!("{path}.{}{parameters}", test.0.name), plan);
        }
        for owner in container.class.lineage().filter(|_| framework != Framework::Junit4) {
            let members = owner.nestings().into_iter().filter(|it| it.outer.as_ref() == Some(&owner.name));
            for member in members
                .filter(|it| !it.flags.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE | AccessFlags::ABSTRACT))
            {
                let class = program.class(&member.class)?;
                let is_new = chain.iter().all(|container| container.class.id != class.id);
                if is_new && Marks::of_class(program, class)?.has_any(framework, &["Nested", "Group"]) {
                    self.search(&chain, &Container::new(program, framework, class)?)?;
                }
            }
        }
        Ok(())
    }

    /// Adds the tests that a framework which is not supported would find.
    fn search_for_others(&mut self, container: &Container) {
        let class = container.class;
        let is_of_junit3 = class.lineage().any(|class| class.name == TEST_CASE);
        let of_class = container.marks.iter().find_map(Marks::foreign_test);
        let has_runner = |marks: &Marks| {
            let runner = marks.find(Framework::Junit4, "RunWith").and_then(|it| it.text("value"));
            runner.is_some_and(|runner| !["/Suite", "/Enclosed", "/Categories"].iter().any(|it| runner.ends_with(it)))
        };
        let is_found = |marks: &Marks| Framework::ALL.iter().any(|&it| marks.has_any(it, it.tests()));
        for (method, marks) in container.methods.iter().filter(|(_, marks)| !is_found(marks)) {
            let is_plain = |method: &Method| method.flags.contains(AccessFlags::PUBLIC) && method.descriptor == "()V";
            let feature = match marks.foreign_test() {
                None if is_of_junit3 && is_plain(method) && method.name.starts_with("test") => "JUnit 3's TestCase",
                None => continue,
                Some(title) => title,
            };
            self.add(&class.name, &format!(".{}", method.name), Err(Unusable(format!("{feature} is not supported"))));
        }
        if container.methods.iter().any(|(_, marks)| is_found(marks)) {
            return;
        }
        if let Some(Err(refusal)) =
            container.marks.iter().find(|it| has_runner(it)).map(|it| it.check(Framework::Junit4))
        {
            self.add(&class.name, "", Err(refusal));
        } else if let Some(title) = of_class.filter(|&title| title != "@Suite") {
            self.add(&class.name, "", Err(Unusable(format!("{title} is not supported"))));
        }
    }

    fn search_class(&mut self, class: &'static Class) -> Result<(), Unusable> {
        let is_outermost = class.nesting().is_none_or(|it| {
            it.outer.is_some() && it.flags.contains(AccessFlags::STATIC) && !it.flags.contains(AccessFlags::PRIVATE)
        });
        for framework in
            Framework::ALL.into_iter().filter(|_| is_outermost && !class.flags.contains(AccessFlags::ABSTRACT))
        {
            let container = Container::new(self.code.program, framework, class)?;
            self.search(&[], &container)?;
            if framework == Framework::Jupiter {
                self.search_for_others(&container);
            }
        }
        Ok(())
    }
}

pub fn discover(code: &Codebase, wants_all_values: bool) -> Discovery {
    let mut finder = Finder { code, wants_all_values, settings: Settings::of(code), found: Discovery::default() };
    for name in code.class_path.candidates() {
        if let Err(cause) = code.program.class(name).and_then(|class| finder.search_class(class)) {
            // A library may have classes that need what is optional.
            if !code.class_path.is_in_jar(name) || name.ends_with("Test") {
                finder.add(name, "", Err(cause));
            }
        }
    }
    let (mut found, mut counts) = (finder.found, BTreeMap::<String, usize>::new());
    found.tests.iter().for_each(|test| *counts.entry(test.name.clone()).or_default() += 1);
    for test in found.tests.iter_mut().filter(|test| counts[&test.name] > 1 && !test.package.is_empty()) {
        test.name = format!("{}.{}", test.package, test.name);
    }
    found
}
