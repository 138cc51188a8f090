//! All that it takes to run one test, and the form in which `everypath.TestRunner` reads that.

use super::container::{Container, Level};
use super::marks::{Framework, Marks};
use super::names::Naming;
use super::rows::{self, Source};
use super::settings::Settings;
use crate::input::Codebase;
use crate::parameters::{describe, parameters, with_shared_strings};
use everypath_jvm::program::class::Method;
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::types::class_name;
use everypath_jvm::program::value::{Value, short_name};

const ALL_VALUES: &str = "all-values";

#[derive(Clone)]
pub struct Plan {
    pub framework: Framework,
    /// The outermost class first.
    pub levels: Vec<Level>,
    pub test: &'static Method,
    pub sources: Vec<Source>,
    /// Of its rows.
    pub naming: Option<Naming>,
    /// Their descriptions, if they are symbolic.
    pub parameters: Option<Vec<Value>>,
    /// What JUnit 4's `expected` names.
    pub expected: Option<String>,
    pub has_time_limit: bool,
}

fn call(method: &Method) -> Value {
    Value::list([(&method.member()).into(), method.is_static().into()])
}

fn check_for_all(name: &str, marks: &Marks) -> Result<(), Unusable> {
    match marks.find(Framework::Jqwik, "ForAll") {
        None => Err(Unusable(format!("the parameter {name} without @ForAll is not supported"))),
        Some(found) if !found.elements.is_empty() => {
            Err(Unusable(format!("the provider in @ForAll of {name} is not supported")))
        }
        Some(_) => Ok(()),
    }
}

impl Plan {
    /// The test is a method of the last container, and each of those has its level.
    pub fn new(
        code: &Codebase,
        (containers, levels): (&[&Container], Vec<Level>),
        test: &(&'static Method, Marks),
        settings: &Settings,
        wants_all_values: bool,
    ) -> Result<Plan, Unusable> {
        let (container, is_shared) = (containers[levels.len() - 1], levels[levels.len() - 1].is_shared);
        let (framework, method) = (container.framework, test.0);
        let all_marks = containers.iter().flat_map(|container| &container.marks).chain([&test.1]);
        let mut tags = all_marks.flat_map(|marks| marks.all(framework)).filter(|(name, _)| *name == "Tag");
        let is_tagged = tags.any(|(_, tag)| tag.text("value").is_some_and(|tag| tag.trim() == ALL_VALUES));
        let is_table = test.1.has_any(framework, &["ParameterizedTest"]);
        let is_symbolic = test.1.has_any(framework, &["Property", "Example", "FuzzTest"])
            || (is_table && (wants_all_values || is_tagged));
        test.1.check(framework)?;
        container.check_hiding(method)?;
        if framework.tests().iter().filter(|&name| test.1.has_any(framework, &[name])).count() > 1 {
            return Err(container.refusal(method, "is a test of two kinds, which is not supported"));
        }
        if test.1.find(framework, "ParameterizedTest").is_some_and(|it| it.text("argumentCountValidation").is_some()) {
            return Err(Unusable("argumentCountValidation is not supported".into()));
        }
        let unsupported_name = || container.refusal(method, "has a pattern for its name that is not supported");
        let naming = is_table.then(|| Naming::of(test, settings).ok_or_else(unsupported_name)).transpose()?;
        if test.1.find(framework, "RepeatedTest").and_then(|it| it.text("name")).is_some_and(|it| it.trim().is_empty())
        {
            return Err(unsupported_name());
        }
        let has_any =
            |container: &&Container, names: &[&str]| container.methods.iter().any(|it| it.1.has_any(framework, names));
        // jqwik runs all those of a property around all those of a try, and a plan goes class by class.
        let of_property = ["BeforeProperty", "BeforeExample", "AfterProperty", "AfterExample"];
        let is_for_try = |it: &&Container| has_any(it, &["BeforeTry", "AfterTry"]);
        if containers.iter().skip_while(|it| !is_for_try(it)).skip(1).any(|it| has_any(it, &of_property)) {
            return Err(Unusable(
                "@BeforeProperty or @AfterProperty in a @Group, within @BeforeTry or @AfterTry, is not supported"
                    .into(),
            ));
        }

        let mut described = Vec::new();
        for (name, declared) in parameters(code, container.class, method)? {
            let marks = Marks::new(code.program, declared.annotations.clone())?;
            marks.check(framework)?;
            if framework == Framework::Jqwik {
                check_for_all(&name, &marks)?;
            }
            if declared.class.starts_with("org/junit/") || !(is_symbolic || is_table) {
                return Err(Unusable(format!("a parameter of type {} is not supported", short_name(&declared.class))));
            }
            described.extend(is_symbolic.then(|| describe(code, &name, &declared)).transpose()?);
        }
        // A row may have a null, or be longer than a bound, so the rows are run beside the symbolic values.
        let sources = rows::sources(code.program, container, is_shared, test)?;
        if is_table && sources.is_empty() {
            return Err(container.refusal(method, "has no source of arguments"));
        }
        let of_junit4 = test.1.find(Framework::Junit4, "Test").filter(|_| framework == Framework::Junit4);
        let has_time_limit = levels.iter().any(|level| level.has_time_limit)
            || test.1.has_any(framework, &["Timeout"])
            || of_junit4.and_then(|it| it.whole("timeout")).is_some_and(|limit| limit > 0);
        let expected = of_junit4.and_then(|it| it.text("expected")).filter(|class| class != "org/junit/Test$None");
        Ok(Plan {
            framework,
            levels,
            test: method,
            sources,
            naming,
            parameters: is_symbolic.then_some(described),
            expected,
            has_time_limit,
        })
    }

    pub fn is_only_on_rows(&self) -> bool {
        self.parameters.is_none() && !self.test.signature().0.is_empty()
    }

    /// One call of the test, as source code would make it.
    pub fn on_row(&self, row: &[Value]) -> Plan {
        Plan { sources: vec![Source::Listed(vec![row.into()])], naming: None, parameters: None, ..self.clone() }
    }

    /// `None` if no parameter holds a symbolic string.
    pub fn with_shared_strings(&self) -> Option<Plan> {
        let parameters = Some(self.parameters.as_ref()?.iter().map(with_shared_strings).collect());
        (parameters != self.parameters).then(|| Plan { parameters, ..self.clone() })
    }

    pub fn data(&self) -> Value {
        let Plan { framework, levels, test, sources, naming, parameters, expected, has_time_limit: _ } = self;
        let level = |Level { constructor, is_shared, calls, class: _, has_time_limit: _ }: &Level| {
            let calls = calls.iter().map(|calls| Value::list(calls.iter().map(|method| call(method))));
            Value::list([(&constructor.member()).into(), (*is_shared).into()].into_iter().chain(calls))
        };
        let recipes = |rows: &[Vec<Value>]| [Value::list(rows.iter().map(|row| Value::list(row.clone()).recipe()))];
        let source = |source: &Source| match source {
            Source::Listed(rows) => Value::tagged("rows", recipes(rows)),
            Source::Annotated(rows) => Value::tagged("annotated", recipes(rows)),
            Source::Factory(method) => Value::tagged("factory", [call(method)]),
        };
        Value::list([
            framework.name().into(),
            Value::list(framework.aborts().iter().map(|&class| class.into())),
            Value::list(levels.iter().map(level)),
            (&test.member()).into(),
            Value::list(test.signature().0.into_iter().map(|descriptor| class_name(descriptor).into())),
            Value::list(sources.iter().map(source)),
            parameters.clone().map_or(Value::Null, Value::list),
            expected.as_deref().map_or(Value::Null, Value::from),
            naming.as_ref().map_or(Value::Null, Naming::data),
        ])
    }
}
