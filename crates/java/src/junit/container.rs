//! A test class as one framework sees it: which of its methods count, and in which order they run.

use super::marks::{Framework, Marks};
use everypath_jvm::program::Program;
use everypath_jvm::program::class::{Class, Method, Origin};
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::types::Kind;
use noak::AccessFlags;

pub const TEST_CASE: &str = "junit/framework/TestCase";

pub struct Container {
    pub framework: Framework,
    pub class: &'static Class,
    /// Of the class, and then of its ancestors.
    pub marks: Vec<Marks>,
    /// Those that are not overridden, the class's own first.
    pub methods: Vec<(&'static Method, Marks)>,
}

/// What the invocations of a test need of one class.
#[derive(Clone)]
pub struct Level {
    pub class: &'static Class,
    pub constructor: &'static Method,
    /// Whether one instance serves them all.
    pub is_shared: bool,
    /// As `Framework::life_cycle` has them.
    pub calls: [Vec<&'static Method>; 4],
    pub has_time_limit: bool,
}

/// The class and its ancestors in the program. Top down, superclasses come before interfaces.
fn ancestry(class: &'static Class, is_top_down: bool, found: &mut Vec<&'static Class>) {
    if class.origin != Origin::Program || found.iter().any(|known| known.id == class.id) {
        return;
    }
    found.extend((!is_top_down).then_some(class));
    let (first, last) = if is_top_down { (class.parent, None) } else { (None, class.parent) };
    first.iter().chain(&class.interfaces).chain(&last).for_each(|above| ancestry(above, is_top_down, found));
    found.extend(is_top_down.then_some(class));
}

/// Both JUnits go by the hash of a name, so that the order is fixed but not obvious.
fn sorted(class: &'static Class) -> Vec<&'static Method> {
    let hash =
        |name: &str| name.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let is_written = |method: &&Method| !method.flags.contains(AccessFlags::SYNTHETIC) && !method.name.starts_with('<');
    let mut methods: Vec<&Method> = class.methods().iter().filter(is_written).collect();
    methods.sort_by_key(|method| (hash(&method.name), &method.name));
    methods
}

fn is_namesake(a: &Method, b: &Method) -> bool {
    a.name == b.name && a.signature().0 == b.signature().0
}

/// A bridge that only makes an inherited method public overrides nothing.
fn is_overridden(class: &'static Class, method: &'static Method) -> bool {
    let is_real = |other: &Method| {
        other.name == method.name
            && other.parameters == method.parameters
            && !other.flags.contains(AccessFlags::SYNTHETIC)
    };
    class.select(method).is_some_and(|found| found != method && found.class.methods().iter().any(is_real))
}

impl Container {
    pub fn new(program: &Program, framework: Framework, class: &'static Class) -> Result<Container, Unusable> {
        let mut classes = Vec::new();
        ancestry(class, false, &mut classes);
        classes.retain(|class| framework != Framework::Junit4 || !class.is_interface());
        let mut methods: Vec<(&'static Method, Marks)> = Vec::new();
        for method in classes.iter().flat_map(|class| sorted(class)) {
            let mut marks = Marks::of_member(program, method.class, &method.attributes)?;
            if framework == Framework::Junit4 {
                // It keeps an annotation until an override repeats it, and then calls the override.
                let below: Vec<&Marks> =
                    methods.iter().filter(|it| is_namesake(it.0, method)).map(|it| &it.1).collect();
                marks = marks
                    .without(|own| below.iter().flat_map(|it| it.all(framework)).any(|it| it.1.class == own.class));
            } else if is_overridden(class, method) {
                continue;
            }
            methods.push((method, marks));
        }
        let marks = classes.iter().map(|class| Marks::of_class(program, class)).collect::<Result<_, _>>()?;
        Ok(Container { framework, class, marks, methods })
    }

    /// JUnit 5 and jqwik pass over a private or a static one.
    pub fn tests(&self) -> impl Iterator<Item = &(&'static Method, Marks)> {
        let framework = self.framework;
        self.methods.iter().filter(move |(method, marks)| {
            let is_factory = marks.has_any(framework, &["TestFactory"]);
            let fits_result = framework != Framework::Jupiter || is_factory != (method.result == Kind::Void);
            marks.has_any(framework, framework.tests())
                && (framework == Framework::Junit4 || (method.is_virtual() && fits_result))
        })
    }

    pub fn is_disabled(&self) -> bool {
        self.marks.first().is_some_and(|marks| marks.has_any(self.framework, &["Disabled", "Ignore"]))
    }

    pub fn refusal(&self, method: &Method, what: &str) -> Unusable {
        Unusable(format!("{}.{} {what}", method.class.simple_name(), method.name))
    }

    /// Where a method has a namesake that does not override it, it depends on the version whether both run.
    pub fn check_hiding(&self, method: &'static Method) -> Result<(), Unusable> {
        let is_hidden = self.methods.iter().take_while(|it| it.0 != method).any(|it| is_namesake(it.0, method));
        match is_hidden && self.framework != Framework::Junit4 {
            true => Err(self.refusal(method, "is hidden by a subclass, which is not supported")),
            false => Ok(()),
        }
    }

    fn calls(&self, stage: usize, is_shared: bool) -> Result<Vec<&'static Method>, Unusable> {
        let (framework, mut calls, mut top_down) = (self.framework, Vec::new(), Vec::new());
        ancestry(self.class, true, &mut top_down);
        for name in framework.life_cycle()[stage] {
            let mut found: Vec<_> =
                self.methods.iter().filter(|(_, marks)| marks.has_any(framework, &[name])).collect();
            match (stage, framework) {
                (0 | 1, Framework::Junit4) => found.reverse(),
                (0 | 1, _) => {
                    found.sort_by_key(|(method, _)| top_down.iter().position(|class| class.id == method.class.id))
                }
                _ => {}
            }
            for &(method, ref marks) in found {
                marks.check(framework)?;
                self.check_hiding(method)?;
                let fits_static =
                    if matches!(stage, 1 | 2) { !method.is_static() } else { method.is_static() || is_shared };
                let is_visible = match framework {
                    Framework::Junit4 => {
                        method.flags.contains(AccessFlags::PUBLIC) && !marks.has_any(framework, &["Category"])
                    }
                    // Some versions reject a private one.
                    Framework::Jupiter => !method.flags.contains(AccessFlags::PRIVATE),
                    Framework::Jqwik => true,
                };
                if !method.signature().0.is_empty() {
                    return Err(self.refusal(method, "takes parameters, which is not supported"));
                } else if !fits_static || !is_visible || method.result != Kind::Void {
                    return Err(
                        self.refusal(method, &format!("is not a valid @{name} method for {}", framework.name()))
                    );
                }
                calls.push(method);
            }
        }
        Ok(calls)
    }

    /// `is_shared` is the default for that. A nested class's constructor takes the instance around it.
    pub fn level(&self, program: &Program, is_nested: bool, is_shared: bool) -> Result<Level, Unusable> {
        let Container { framework, class, .. } = *self;
        self.marks.iter().try_for_each(|marks| marks.check(framework))?;
        let own = class.lineage().chain(class.all_interfaces()).filter(|class| class.origin == Origin::Program);
        for field in own.flat_map(Class::fields) {
            Marks::of_member(program, field.class, &field.attributes)?.check(framework)?;
        }
        for (_, marks) in
            self.methods.iter().filter(|(_, marks)| marks.has_any(Framework::Junit4, &["Rule", "ClassRule"]))
        {
            marks.check(framework)?;
        }
        let constructors =
            class.methods().iter().filter(|it| it.name == "<init>" && !it.flags.contains(AccessFlags::SYNTHETIC));
        let constructor = match constructors.collect::<Vec<&Method>>()[..] {
            [only] if only.signature().0.len() == usize::from(is_nested) => only,
            _ => {
                return Err(Unusable(format!(
                    "a constructor of {} with parameters is not supported",
                    class.simple_name()
                )));
            }
        };
        if framework == Framework::Junit4 {
            if class
                .lineage()
                .any(|it| it.name == TEST_CASE || it.declared("suite", "()Ljunit/framework/Test;").is_some())
            {
                return Err(Unusable("JUnit 3's TestCase and suite() are not supported".into()));
            }
            let is_valid =
                |it: &Method| it.flags.contains(AccessFlags::PUBLIC) && !it.is_static() && it.descriptor == "()V";
            let tests = self.methods.iter().filter(|(_, marks)| marks.has_any(framework, &["Test"])).map(|it| it.0);
            if let Some(invalid) =
                tests.chain([constructor]).find(|it| !is_valid(it) || !class.flags.contains(AccessFlags::PUBLIC))
            {
                return Err(self.refusal(
                    invalid,
                    "makes JUnit 4 reject its class: it must be public, void and without parameters",
                ));
            }
        }
        let chosen = self.marks.iter().find_map(|marks| marks.find(framework, "TestInstance")?.text("value"));
        let is_shared = chosen.map_or(is_shared && framework == Framework::Jupiter, |chosen| chosen == "PER_CLASS");
        let [before_all, before_each, after_each, after_all] = [0, 1, 2, 3].map(|stage| self.calls(stage, is_shared));
        let mut calls = [before_all?, before_each?, after_each?, after_all?];
        if framework == Framework::Jqwik && class.is_a(program.class("java/lang/AutoCloseable")?) {
            calls[2].extend(class.method("close", "()V"));
        }
        let of_calls =
            self.methods.iter().filter(|it| calls.iter().flatten().any(|call| *call == it.0)).map(|it| &it.1);
        let has_time_limit = self.marks.iter().chain(of_calls).any(|marks| marks.has_any(framework, &["Timeout"]));
        Ok(Level { class, constructor, is_shared, calls, has_time_limit })
    }
}
