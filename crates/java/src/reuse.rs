//! What a finding rests on, so that it outlives an edit to anything else.

use crate::counterexample::Target;
use crate::input::Codebase;
use everypath_exec::{Dependencies, Dependency};
use everypath_jvm::program::ClassSource;
use everypath_jvm::program::class::{Class, Method};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Mutex;

type Digest = [u8; 32];

/// A dependency is a kind and a name. No name in a class file has a dot.
fn named(kind: &str, method: &Method) -> String {
    format!("{kind} {}.{}.{}", method.class.name, method.name, method.descriptor)
}

/// A finding that has `quoted` lines also rests on where the lines of all its methods are.
pub fn depends_on(code: &Codebase, target: &Target, touched: &Dependencies, quoted: &[(&Class, usize)]) -> Vec<String> {
    let mut names: BTreeSet<String> =
        quoted.iter().map(|(class, line)| format!("line {}.{line}", class.name)).collect();
    let mut methods: Vec<&Method> = code.methods_in(touched).collect();
    for dependency in touched {
        match dependency {
            Dependency::Named(name) => _ = names.insert(name.clone()),
            Dependency::Code(..) | Dependency::Preimage(_) => {}
        }
    }
    match target {
        Target::Entry(member, _) => _ = names.insert(format!("class {}", member.class)),
        Target::Test(method, _) => methods.push(method),
    }
    names.extend(methods.iter().map(|method| named("method", method)));
    names.extend(methods.iter().filter(|_| !quoted.is_empty()).map(|method| named("lines", method)));
    names.into_iter().collect()
}

#[derive(Default)]
pub struct Digests(Mutex<FxHashMap<String, Option<Digest>>>);

impl Digests {
    pub fn of(&self, code: &Codebase, dependency: &str) -> Option<Digest> {
        let known = self.0.lock().expect("nothing here panics").get(dependency).copied();
        known.unwrap_or_else(|| {
            let digest = self.contents(code, dependency).map(|contents| blake3::hash(&contents).into());
            *self.0.lock().expect("nothing here panics").entry(dependency.into()).or_insert(digest)
        })
    }

    fn contents(&self, code: &Codebase, dependency: &str) -> Option<Vec<u8>> {
        let (program, (kind, name)) = (code.program, dependency.split_once(' ')?);
        let method = || {
            let (class, rest) = name.split_once('.')?;
            rest.split_once('.').and_then(|(name, descriptor)| program.class(class).ok()?.declared(name, descriptor))
        };
        Some(match kind {
            "method" => {
                let (text, classes) = program.describe(method()?);
                let outlines: Option<Vec<Digest>> =
                    classes.iter().map(|it| self.of(code, &format!("class {it}"))).collect();
                [text.as_bytes(), outlines?.as_flattened()].concat()
            }
            "lines" => {
                let method = method()?;
                let locals = program
                    .code(method)
                    .iter()
                    .flat_map(|it| &it.locals)
                    .map(|it| (&it.name, it.slot, &it.range))
                    .collect::<Vec<_>>();
                format!("{:?}", (method.class.source(), program.code(method).map(|it| &it.lines), locals)).into()
            }
            "line" => {
                let (class, number) = name.split_once('.')?;
                format!("{:?}", code.line(program.class(class).ok()?, number.parse().ok()?)).into()
            }
            "class" => program.outline(name).into(),
            "bytes" => code.class_path.bytes_of(name).unwrap_or_default().into(),
            "resource" => {
                code.class_path.resources(name).iter().flat_map(|file| *blake3::hash(file).as_bytes()).collect()
            }
            _ => return None,
        })
    }
}

impl Codebase {
    pub fn methods_in(&self, touched: &Dependencies) -> impl Iterator<Item = &'static Method> {
        touched.iter().filter_map(|dependency| {
            let Dependency::Code(class, number) = dependency else { return None };
            self.program.class_numbered(class.to()).map(|class| &class.methods()[*number as usize])
        })
    }

    /// Of a property that is given by `description`, on this JDK.
    pub fn fingerprint(&self, description: &impl std::fmt::Debug) -> Digest {
        blake3::hash(format!("{:?}", (&self.class_path.jdk.identity, description)).as_bytes()).into()
    }
}
