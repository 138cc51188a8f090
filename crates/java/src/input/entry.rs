//! Finds the method that a program starts at.

use super::ClassPath;
use super::class_path::{Definition, MAIN};
use crate::Error;
use everypath_jvm::program::Program;
use everypath_jvm::program::class::{Class, Method, Origin};
use everypath_jvm::program::types::source_name;

/// The class that was named, and the method, which it may have inherited.
type Entry = (&'static Class, &'static Method);

/// The one `main` that can be meant. Beside sources, classes and jars are only libraries.
pub fn find_main(program: &'static Program, class_path: &ClassPath, is_competition: bool) -> Result<Entry, Error> {
    let has_sources = class_path.definitions().any(|(_, definition)| definition.root.is_none());
    let is_named = |name: &str| class_path.main_classes.iter().any(|(main, _)| main == name);
    let mut mains: Vec<(&str, &Definition)> = class_path
        .definitions()
        .filter(|(name, class)| (class.has_main || is_named(name)) && (!has_sources || class.root.is_none()))
        .collect();
    if is_competition && mains.iter().any(|main| main.0 == "Main") {
        mains.retain(|main| main.0 == "Main");
    }
    // A manifest speaks only for its own jar.
    for (named, jar) in &class_path.main_classes {
        let is_in_jar = |class: &Definition| class.root.as_ref() == Some(jar);
        if mains.iter().any(|(name, class)| name == named && is_in_jar(class)) {
            mains.retain(|(name, class)| name == named || !is_in_jar(class));
        }
    }
    let dotted = |name: &str| name.replace('/', ".");
    let missing =
        |place: &str| Error(format!("{place}. Name the entry point with --entry Class.method, or give --tests"));
    match mains[..] {
        [(name, _)] => {
            let class = program.class(name)?;
            let main = class.method("main", MAIN).filter(|main| main.is_static());
            Ok((class, main.ok_or_else(|| missing(&format!("{} has no main method", dotted(name))))?))
        }
        [] if has_sources => Err(missing("no class has a main method among the sources")),
        [] => Err(missing("no class has a main method")),
        [(first, _), (second, _), ..] => {
            let (first, second) = (dotted(first), dotted(second));
            Err(Error(format!("both {first} and {second} have a main method. Choose one with --entry {first}.main")))
        }
    }
}

pub fn parameters_of(method: &Method) -> String {
    method.signature().0.iter().map(|each| source_name(each)).collect::<Vec<_>>().join(",")
}

pub fn find_entry(program: &'static Program, text: &str) -> Result<Entry, Error> {
    let (path, parameters) = text.split_once('(').map_or((text, None), |(path, rest)| (path, Some(rest)));
    let missing = |why: String| Error(format!("there is no entry point {text}: {why}"));
    let (class_name, name) = path.trim().rsplit_once('.').ok_or_else(|| missing("write it as Class.method".into()))?;
    let spelt = |class: &str| class.replace(['/', '$'], ".");
    let mut classes: Vec<&str> =
        program.source.program_classes().filter(|class| spelt(class) == spelt(class_name)).collect();
    if classes.is_empty() {
        classes
            .extend(program.source.program_classes().filter(|class| spelt(class).ends_with(&format!(".{class_name}"))));
    }
    let class = match classes[..] {
        [only] => program.class(only)?,
        [] => return Err(missing(format!("there is no class {class_name}"))),
        _ => return Err(missing(format!("{} classes are named {class_name}, so give its package", classes.len()))),
    };
    let plain = |list: &str| list.replace([' ', ')'], "").replace("java.lang.", "");
    let fits = |method: &&Method| {
        method.name == name
            && !method.flags.contains(noak::AccessFlags::SYNTHETIC)
            && parameters.is_none_or(|wanted| plain(wanted) == plain(&parameters_of(method)))
    };
    let own = class.lineage().filter(|class| class.origin == Origin::Program);
    let mut found = own.map(|class| class.methods().iter().filter(fits).collect::<Vec<_>>());
    let methods = found.find(|methods| !methods.is_empty()).unwrap_or_default();
    let entry = match (&methods[..], methods.iter().find(|method| name == "main" && method.descriptor == MAIN)) {
        (_, Some(&only)) | (&[only], _) => only,
        ([], _) => return Err(missing(format!("{} has no such method", class.dotted()))),
        _ => {
            let choices: Vec<String> =
                methods.iter().map(|method| format!("{path}({})", parameters_of(method))).collect();
            return Err(Error(format!("{text} is overloaded. Choose one of {}", choices.join(", "))));
        }
    };
    let is_abstract = class.flags.contains(noak::AccessFlags::ABSTRACT);
    if !entry.is_static() && (is_abstract || class.declared("<init>", "()V").is_none()) {
        return Err(missing("it is not static, and no constructor without parameters makes a receiver".into()));
    }
    Ok((class, entry))
}
