//! The annotations of each test framework. One of its own that is not listed here makes a test unknown.

use crate::declarations::{Annotation, Element, annotations_of, annotations_of_class, with_meta_annotations};
use everypath_jvm::program::Program;
use everypath_jvm::program::class::{Attributes, Class};
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::value::short_name;

const JUPITER: &str = "org/junit/jupiter/api/";
const SOURCES: &str = "org/junit/jupiter/params/provider/";
const JQWIK: &str = "net/jqwik/api/";
const LIFECYCLE: &str = "net/jqwik/api/lifecycle/";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Framework {
    /// With Jazzer, which extends it.
    Jupiter,
    Junit4,
    Jqwik,
}

/// By package, the annotations that are supported or change no outcome.
const KNOWN: [(Framework, &str, &str); 9] = [
    (
        Framework::Jupiter,
        JUPITER,
        "Test RepeatedTest TestFactory BeforeAll BeforeEach AfterEach AfterAll Nested Disabled Tag TestInstance Timeout \
         DisplayName DisplayNameGeneration IndicativeSentencesGeneration Order",
    ),
    (Framework::Jupiter, "org/junit/jupiter/api/parallel/", "Execution Isolated ResourceLock"),
    (Framework::Jupiter, "org/junit/jupiter/params/", "ParameterizedTest"),
    (
        Framework::Jupiter,
        SOURCES,
        "ValueSource CsvSource EnumSource MethodSource NullSource EmptySource NullAndEmptySource",
    ),
    (Framework::Jupiter, "com/code_intelligence/jazzer/junit/", "FuzzTest DictionaryEntries DictionaryFile"),
    (Framework::Junit4, "org/junit/", "Test BeforeClass Before After AfterClass Ignore"),
    (Framework::Junit4, "org/junit/experimental/categories/", "Category"),
    (Framework::Jqwik, JQWIK, "Property Example ForAll Group Disabled Label Tag Report PropertyDefaults Provide"),
    (
        Framework::Jqwik,
        LIFECYCLE,
        "BeforeContainer BeforeProperty BeforeExample BeforeTry AfterTry AfterProperty AfterExample AfterContainer",
    ),
];

impl Framework {
    pub const ALL: [Framework; 3] = [Framework::Jupiter, Framework::Junit4, Framework::Jqwik];

    pub fn name(self) -> &'static str {
        ["JUnit 5", "JUnit 4", "jqwik"][self as usize]
    }

    fn of(class: &str) -> Option<Framework> {
        match class {
            _ if class.starts_with("org/junit/platform/") => None,
            _ if class.starts_with("org/junit/jupiter/") => Some(Framework::Jupiter),
            _ if class.starts_with("com/code_intelligence/jazzer/junit/") => Some(Framework::Jupiter),
            _ if class.starts_with("org/junit/") => Some(Framework::Junit4),
            // Constraints are read with their parameter.
            _ if class.starts_with("net/jqwik/") && !class.contains("/api/constraints/") => Some(Framework::Jqwik),
            _ => None,
        }
    }

    /// What makes a method a test.
    pub fn tests(self) -> &'static [&'static str] {
        match self {
            Framework::Jupiter => {
                &["Test", "RepeatedTest", "TestFactory", "ParameterizedTest", "FuzzTest", "TestTemplate"]
            }
            Framework::Junit4 => &["Test", "Theory"],
            Framework::Jqwik => &["Property", "Example"],
        }
    }

    /// What runs before all tests, before each, after each and after all, in this order within each list.
    pub fn life_cycle(self) -> [&'static [&'static str]; 4] {
        match self {
            Framework::Jupiter => [&["BeforeAll"], &["BeforeEach"], &["AfterEach"], &["AfterAll"]],
            Framework::Junit4 => [&["BeforeClass"], &["Before"], &["After"], &["AfterClass"]],
            Framework::Jqwik => [
                &["BeforeContainer"],
                &["BeforeProperty", "BeforeExample", "BeforeTry"],
                &["AfterTry", "AfterProperty", "AfterExample"],
                &["AfterContainer"],
            ],
        }
    }

    /// What a failed assumption throws.
    pub fn aborts(self) -> &'static [&'static str] {
        const ABORTS: [&str; 2] =
            ["org/opentest4j/TestAbortedException", "org/junit/internal/AssumptionViolatedException"];
        [&ABORTS[..], &ABORTS[1..], &ABORTS[..1]][self as usize]
    }
}

fn simple(annotation: &Annotation) -> &str {
    annotation.class.rsplit('/').next().unwrap_or_default()
}

fn is_known(annotation: &Annotation) -> bool {
    let name = simple(annotation);
    let is_in = |package: &str| annotation.class.strip_prefix(package) == Some(name);
    KNOWN.iter().any(|(_, package, names)| is_in(package) && names.split_whitespace().any(|known| known == name))
}

/// Any other would be given reflection's view of a test, and could fail it.
pub fn is_junits_generator(class: &str) -> bool {
    let name = class.strip_prefix("org/junit/jupiter/api/DisplayNameGenerator$");
    matches!(name, Some("Standard" | "Simple" | "ReplaceUnderscores" | "IndicativeSentences"))
}

fn has_own_generator(annotation: &Annotation) -> bool {
    let generator = match simple(annotation) {
        "DisplayNameGeneration" => annotation.text("value"),
        "IndicativeSentencesGeneration" => annotation.text("generator"),
        _ => None,
    };
    generator.is_some_and(|class| !is_junits_generator(&class))
}

/// The annotations of one declaration, with those that stand on them. Each has the title of the one that was written.
#[derive(Clone, Default)]
pub struct Marks(Vec<(Annotation, String)>);

impl Marks {
    pub fn new(program: &Program, written: Vec<Annotation>) -> Result<Marks, Unusable> {
        with_meta_annotations(program, written, is_known).map(Marks)
    }

    pub fn of_class(program: &Program, class: &'static Class) -> Result<Marks, Unusable> {
        Marks::new(program, annotations_of_class(class)?)
    }

    pub fn of_member(
        program: &Program,
        class: &'static Class,
        attributes: &Option<Attributes>,
    ) -> Result<Marks, Unusable> {
        Marks::new(program, annotations_of(class, attributes)?)
    }

    /// With their simple names.
    pub fn all(&self, framework: Framework) -> impl Iterator<Item = (&str, &Annotation)> {
        let own = self.0.iter().filter(move |(annotation, _)| Framework::of(&annotation.class) == Some(framework));
        own.map(|(annotation, _)| (simple(annotation), annotation))
    }

    pub fn find(&self, framework: Framework, name: &str) -> Option<&Annotation> {
        self.all(framework).find(|found| found.0 == name).map(|found| found.1)
    }

    pub fn has_any(&self, framework: Framework, names: &[&str]) -> bool {
        self.all(framework).any(|(name, _)| names.contains(&name))
    }

    /// The title of an annotation that makes this a test of some other engine.
    pub fn foreign_test(&self) -> Option<&str> {
        let is_test = |class: &str| {
            matches!(class, "org/junit/platform/commons/annotation/Testable" | "org/testng/annotations/Test")
        };
        self.0.iter().find(|(annotation, _)| is_test(&annotation.class)).map(|(_, title)| &title[..])
    }

    /// Fails at the first of the framework's annotations that is not supported.
    pub fn check(&self, framework: Framework) -> Result<(), Unusable> {
        let is_plain_runner = |annotation: &Annotation| {
            let plain = ["org/junit/runners/JUnit4", "org/junit/runners/BlockJUnit4ClassRunner"];
            simple(annotation) == "RunWith"
                && annotation.text("value").is_some_and(|runner| plain.contains(&&runner[..]))
        };
        let is_foreign = |it: &Annotation| {
            let is_supported = (is_known(it) && !has_own_generator(it)) || is_plain_runner(it);
            Framework::of(&it.class) == Some(framework) && !is_supported
        };
        let Some((annotation, title)) = self.0.iter().find(|(annotation, _)| is_foreign(annotation)) else {
            return Ok(());
        };
        Err(Unusable(match annotation.list("value").iter().chain(annotation.list("generator")).next() {
            Some(Element::Class(class)) if *title == annotation.title() => {
                format!("{title}({}.class) is not supported", short_name(class))
            }
            _ => format!("{title} is not supported"),
        }))
    }

    pub fn without(mut self, is_dropped: impl Fn(&Annotation) -> bool) -> Marks {
        self.0.retain(|(annotation, _)| !is_dropped(annotation));
        self
    }
}
