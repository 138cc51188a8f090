//! Runs a counterexample on `java`, in a sandbox.

use super::story::{Story, Target};
use crate::input::{Codebase, QUICK_START, STAND_INS};
use everypath_exec::Backend;
use everypath_jvm::program::code::Member;
use everypath_jvm::program::value::Value;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

/// What a replay gets even if the search has used up the time.
const LEAST_TIME: Duration = Duration::from_secs(3);
const SETTINGS: [&str; 5] = ["-ea", "-Xss256m", "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"];
/// The exit statuses of `everypath.Replay`.
const DIVERGED: i32 = 70;
const REPRODUCED: i32 = 71;
const THREW_ANOTHER: i32 = 72;

/// Debian links parts of a JDK to elsewhere, and conda puts libraries beside it.
fn parts_of(jdk: &Path) -> impl Iterator<Item = PathBuf> {
    let within = ["lib", "conf"].into_iter().flat_map(|folder| walkdir::WalkDir::new(jdk.join(folder))).flatten();
    let beside = jdk.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let is_library = |name: &str| name.starts_with("lib") && name.contains(".so");
    let libraries = beside.filter(move |entry| entry.file_name().to_str().is_some_and(is_library));
    let links = within.filter(|entry| entry.path_is_symlink()).map(|entry| entry.into_path());
    links.chain(libraries.map(|entry| entry.path())).chain([jdk.to_owned()])
}

/// In the form that `everypath.Replay` reads.
fn encode<'v>(values: impl ExactSizeIterator<Item = &'v Value>, out: &mut Vec<u8>) {
    out.extend((values.len() as u32).to_be_bytes());
    for value in values {
        let (descriptor, words): (String, Vec<u64>) = match value {
            Value::Primitive(kind, bits) => (kind.descriptor().into(), vec![*bits]),
            Value::Text(units) => ("Ljava/lang/String;".into(), units.iter().map(|&unit| unit.into()).collect()),
            Value::Array(kind, elements) => (format!("[{}", kind.descriptor()), elements.clone()),
            Value::Objects(component, _) => (format!("[L{component};"), Vec::new()),
            // A recipe has none of the others.
            Value::Null | Value::Made(..) | Value::Changed(..) | Value::Opaque(_) => Default::default(),
        };
        out.extend((descriptor.len() as u16).to_be_bytes().into_iter().chain(descriptor.bytes()));
        match value {
            Value::Objects(_, elements) => encode(elements.iter(), out),
            Value::Text(_) | Value::Array(..) => out.extend((words.len() as u32).to_be_bytes()),
            _ => {}
        }
        out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    }
}

/// Gives the message with which a test fails. The error completes the sentence "on java, ...".
pub fn replay_on_java(
    code: &Codebase,
    target: &Target,
    story: &Story,
    time_left: Duration,
    backend: &Backend,
) -> Result<Option<String>, String> {
    let deadline = Instant::now() + time_left.max(LEAST_TIME);
    let is_over = || Instant::now() >= deadline || backend.is_cancelled();
    match run(code, target, story, is_over).map_err(|cause| format!("it could not be run: {cause}"))? {
        Some((REPRODUCED, message)) => Ok((!message.is_empty()).then_some(message)),
        Some((0, _)) => Err("it does not fail".into()),
        Some((DIVERGED, _)) => Err("it takes another path".into()),
        Some((THREW_ANOTHER, _)) => Err("it throws something else".into()),
        Some((status, _)) => Err(format!("the JVM ends with status {status}")),
        None => Err("the time ran out".into()),
    }
}

/// The options that put the stand-ins in the JDK, by way of `folder`. That slows the start, so most runs get none.
fn stand_ins(code: &Codebase, story: &Story, folder: &Path) -> io::Result<Vec<OsString>> {
    let Some(site) = story.stack.first().filter(|_| story.may_be_caught) else { return Ok(Vec::new()) };
    let (class, line) = (site.routine.class.dotted(), code.line_of(site));
    let assertion = format!("-Deverypath.assertion={class} {} {line}", site.routine.name);
    let package = regex::bytes::Regex::new("mock/").expect("it is well formed");
    for (source, _) in STAND_INS {
        let class = code.class_path.support.class(source.trim_end_matches(".java")).ok_or(io::ErrorKind::NotFound)?;
        let file = folder.join(source.replace("mock/", "java/")).with_extension("class");
        std::fs::create_dir_all(file.parent().unwrap_or(folder))?;
        // The two names are equally long, so the class file stays well formed.
        std::fs::write(file, package.replace_all(&class, b"java/"))?;
    }
    Ok(vec![assertion.into(), ["--patch-module=java.base=".as_ref(), folder.as_os_str()].into_iter().collect()])
}

fn command(code: &Codebase, target: &Target, story: &Story, scratch: &Path) -> Result<Command, Box<dyn Error>> {
    let (path, mut bytes, mut values) = (code.class_path, Vec::new(), tempfile::tempfile()?);
    let (called, output) = match target {
        Target::Entry(member, _) => {
            (Value::from(&Member { class: member.class.replace('/', "."), ..member.clone() }), Stdio::null())
        }
        Target::Test(_, plan) => (plan.clone(), Stdio::piped()),
    };
    let (Value::Objects(_, called), [_, inputs, _]) = (called, story.values()) else { unreachable!("both are lists") };
    [story.recipes(target), inputs, called].iter().for_each(|list| encode(list.iter(), &mut bytes));
    values.write_all(&bytes)?;
    values.rewind()?;
    let roots: Vec<PathBuf> = [&path.support.root].into_iter().chain(&path.roots).cloned().collect();
    let mut java = path.jdk.tool("java");
    // Variables may hold secrets, or options that load agents. The locale lets names be other than ASCII.
    java.env_clear().env("LC_ALL", "C.UTF-8");
    java.args(QUICK_START).args(SETTINGS).args(stand_ins(code, story, scratch)?);
    java.arg("-cp").arg(std::env::join_paths(&roots)?).arg("everypath.Replay");
    java.arg(story.exception.dotted()).stdin(values).stdout(output).stderr(Stdio::null());
    let jdk: Vec<PathBuf> = parts_of(&path.jdk.home.canonicalize()?).collect();
    everypath_sandbox::confine(&mut java, &[&jdk[..], &roots, &code.files, &[scratch.into()]].concat())?;
    Ok(java)
}

/// The exit status and the output, unless it was still running when its time was over.
fn run(
    code: &Codebase,
    target: &Target,
    story: &Story,
    is_over: impl Fn() -> bool,
) -> Result<Option<(i32, String)>, Box<dyn Error>> {
    let scratch = tempfile::tempdir()?;
    let mut child = command(code, target, story, scratch.path())?.spawn()?;
    while !is_over() {
        if let Some(status) = child.wait_timeout(Duration::from_millis(50))? {
            let mut output = Vec::new();
            child.stdout.take().map(|mut pipe| pipe.read_to_end(&mut output)).transpose()?;
            return Ok(Some((status.code().unwrap_or(-1), String::from_utf8_lossy(&output).into())));
        }
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}
