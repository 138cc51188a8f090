//! Runs a counterexample on `java`. The caller must know that the run touches nothing outside the JVM.

use super::Story;
use crate::input::{QUICK_START, Subject};
use everypath_jvm::machine::Value;
use everypath_jvm::program::STRINGS;
use std::io::{self, Seek, Write};
use std::process::Stdio;
use std::time::Duration;
use wait_timeout::ChildExt;

const PATIENCE: Duration = Duration::from_secs(20);
/// The exit statuses of `everypath.Replay`.
const DIVERGED: i32 = 70;
const REPRODUCED: i32 = 71;

/// In the form that `everypath.Replay` reads.
fn encode<'v>(values: impl ExactSizeIterator<Item = &'v Value>, out: &mut Vec<u8>) {
    out.extend((values.len() as u32).to_be_bytes());
    for value in values {
        let (descriptor, words): (String, Vec<u64>) = match value {
            Value::Primitive(kind, bits) => (kind.descriptor().into(), vec![*bits]),
            Value::Text(units) => ("Ljava/lang/String;".into(), units.iter().map(|&unit| unit.into()).collect()),
            Value::Array(kind, elements) => (format!("[{}", kind.descriptor()), elements.clone()),
            Value::Texts(_) => (STRINGS.into(), Vec::new()),
        };
        out.extend((descriptor.len() as u16).to_be_bytes().into_iter().chain(descriptor.bytes()));
        match value {
            Value::Primitive(..) => {}
            Value::Texts(texts) => encode(texts.iter(), out),
            _ => out.extend((words.len() as u32).to_be_bytes()),
        }
        out.extend(words.iter().flat_map(|word| word.to_be_bytes()));
    }
}

impl Story {
    /// The entry point's arguments, and what the calls of `Verifier` return.
    pub(super) fn values(&self, subject: &Subject) -> [Vec<&Value>; 2] {
        static NO_STRINGS: Value = Value::Texts(Vec::new());
        let values = |of_calls: bool| {
            self.inputs.iter().filter(move |input| input.call.is_some() == of_calls).map(|input| &input.value)
        };
        let (mut given, parameters) = (values(false).peekable(), subject.entry.signature().0);
        // An array of strings that nothing reads is no input.
        let argument = |descriptor: &&str| {
            given.next_if(|value| *descriptor != STRINGS || matches!(value, Value::Texts(_))).unwrap_or(&NO_STRINGS)
        };
        [parameters.iter().map(argument).collect(), values(true).collect()]
    }
}

/// The error completes the sentence "on java, ...".
pub fn replay_on_java(subject: &Subject, story: &Story) -> Result<(), String> {
    match run(subject, story).map_err(|cause| format!("it could not be run: {cause}"))? {
        Some(REPRODUCED) => Ok(()),
        Some(0) => Err("it does not fail".into()),
        Some(DIVERGED) => Err("it takes another path".into()),
        Some(_) => Err("it ends in another way".into()),
        None => Err(format!("it did not end within {} s", PATIENCE.as_secs())),
    }
}

fn run(subject: &Subject, story: &Story) -> io::Result<Option<i32>> {
    let (path, mut bytes, mut values) = (subject.class_path, Vec::new(), tempfile::tempfile()?);
    story.values(subject).into_iter().for_each(|list| encode(list.into_iter(), &mut bytes));
    values.write_all(&bytes)?;
    values.rewind()?;
    let class_path = std::env::join_paths([&path.support].into_iter().chain(&path.roots)).map_err(io::Error::other)?;
    let mut java = path.jdk.tool("java");
    java.args(QUICK_START).args([
        "-ea",
        "-Xss256m",
        "-Duser.language=en",
        "-Duser.country=US",
        "-Dfile.encoding=UTF-8",
    ]);
    java.arg("-cp").arg(class_path).arg("everypath.Replay");
    java.args([&subject.class.dotted(), &subject.entry.name, &subject.entry.descriptor, &story.exception.dotted()]);
    let mut child = java.stdin(values).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let status = child.wait_timeout(PATIENCE)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    Ok(status.map(|status| status.code().unwrap_or(1)))
}
