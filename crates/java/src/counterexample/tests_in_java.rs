//! Writes a counterexample as a program that reproduces it.

use super::Story;
use crate::Error;
use crate::files::write_file;
use crate::input::{RUNTIME, Subject};
use everypath_jvm::machine::Value;
use std::path::Path;

/// Writes class `name`, and the classes that feed it the inputs.
pub fn write_test(subject: &Subject, story: &Story, folder: &Path, name: &str) -> Result<(), Error> {
    RUNTIME.iter().try_for_each(|(file, text)| write_file(folder, file, text).map(drop))?;
    let quoted = |text: &str| Value::Text(text.encode_utf16().collect()).to_string();
    let [arguments, _] = story.values(subject);
    let arguments: Vec<String> = arguments.into_iter().map(Value::source).collect();
    let give = |input: &super::Input| {
        let label: String = input.name.chars().filter(|&letter| letter.is_ascii_graphic() && letter != '\\').collect();
        format!("    everypath.Inputs.give({}); // {label}\n", input.value.source())
    };
    let inputs: String = story.inputs.iter().filter(|input| input.call.is_some()).map(give).collect();
    let target = [&subject.class.dotted(), &subject.entry.name, &subject.entry.descriptor].map(|text| quoted(text));
    let text = format!(
        "/** Throws what Everypath found. Put this folder's classes before the program's on the class path. */
public final class {name} {{
  public static void main(String[] ignored) throws Throwable {{
    {name}.class.getClassLoader().setDefaultAssertionStatus(true);
{inputs}    everypath.Replay.call({}, new Object[] {{{}}});
  }}
}}
",
        target.join(", "),
        arguments.join(", "),
    );
    write_file(folder, &format!("{name}.java"), &text).map(drop)
}
