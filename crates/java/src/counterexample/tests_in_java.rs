//! Writes a counterexample as a program that reproduces it.

use super::story::{FUZZED_DATA, Input, Story, Target};
use crate::input::{FOR_JAZZER, RUNTIME};
use everypath_jvm::program::value::Value;
use everypath_report::output::write_sources;
use std::path::{Path, PathBuf};

/// The statements that give a run its inputs, apart from its arguments.
pub fn feed_inputs(story: &Story) -> Vec<String> {
    let label = |input: &Input| input.name.replace(|letter: char| !letter.is_ascii_graphic() || letter == '\\', "");
    let of_verifier = story.inputs.iter().filter(|input| input.call.is_some() && input.operation.is_none());
    let give = |input: &Input| format!("everypath.Inputs.give({}); // {}", input.value.source(), label(input));
    let (mut lines, [.., script]): (Vec<String>, _) = (of_verifier.map(give).collect(), story.values());
    let seeds = story.inputs.iter().filter(|input| input.is_seed());
    lines.extend(
        seeds.map(|seed| format!("// It fails by chance. To be sure, seed its Random with {}.", seed.value.source())),
    );
    if story.inputs.iter().any(|input| input.operation.is_some() && !input.is_seed()) {
        let script: Vec<String> = script.iter().map(Value::source).collect();
        lines.push(format!("everypath.Peer.install({});", script.join(", ")));
    }
    lines
}

/// The sources of ours that a run on these arguments needs.
pub fn runtime_for(arguments: &[Value]) -> Vec<(PathBuf, String)> {
    let has_fuzzed_data =
        arguments.iter().any(|it| matches!(it, Value::Made(member, _) if member.class == FUZZED_DATA));
    let files = RUNTIME.iter().chain(FOR_JAZZER.iter().filter(|_| has_fuzzed_data));
    files.map(|&(file, text)| (file.into(), text.into())).collect()
}

/// Writes class `name`, and the classes that feed it the inputs.
pub fn write_test(target: &Target, story: &Story, folder: &Path, name: &str) -> std::io::Result<()> {
    let Target::Entry(member, _) = target else { return Ok(()) };
    let inputs: String = feed_inputs(story).iter().map(|line| format!("    {line}\n")).collect();
    let entry =
        [&member.class.replace('/', "."), &member.name, &member.descriptor].map(|it| Value::from(&it[..]).source());
    let text = format!(
        "/** Throws what Everypath found. Put this folder's classes before the program's on the class path. */
public final class {name} {{
  public static void main(String[] ignored) throws Throwable {{
    {name}.class.getClassLoader().setDefaultAssertionStatus(true);
{inputs}    everypath.Replay.call({}, {});
  }}
}}
",
        entry.join(", "),
        Value::list(story.recipes(target)).source(),
    );
    let mut files = runtime_for(&story.values()[0]);
    files.push((format!("{name}.java").into(), text));
    write_sources(folder, &files)
}
