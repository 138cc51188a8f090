//! Counterexamples as tests for `cargo test`.

use super::harness::Harness;
use super::toolchain::KANI;
use super::workspace::Target;
use everypath_report::Finding;
use everypath_report::output::write_sources;
use std::path::Path;

const REPLAY: &str = include_str!("../../kani/replay.rs");

/// The compiler refuses some characters even in a comment.
fn comment(text: &str) -> String {
    let letter = |it: char| if "\"'\\".contains(it) { it.to_string() } else { it.escape_debug().to_string() };
    format!("// {}\n", String::from_iter(text.chars().map(letter)))
}

pub fn test(target: &Target, harness: &Harness, finding: &Finding, numbers: &[u64]) -> String {
    let inputs =
        finding.counterexample.iter().flat_map(|it| &it.inputs).map(|(name, value)| format!("{name} = {value}"));
    let comments = String::from_iter([finding.reason.clone()].into_iter().chain(inputs).map(|line| comment(&line)));
    let name = harness
        .path
        .split("::")
        .skip(1)
        .map(|part| part.trim_start_matches("r#"))
        .collect::<Vec<_>>()
        .join("__")
        .replace('@', "_");
    let options = [vec![format!("--package={}", target.package)], target.options.clone()].concat();
    let Harness { path, should_panic, .. } = harness;
    format!(
        "\n{comments}#[test]\nfn counterexample_to_{name}() {{\n    let target = {options:?};\n    \
        replay::replay(&target, {path:?}, {should_panic}, &{numbers:?});\n}}\n"
    )
}

/// One file for the crate, and beside it the folder that all such files need.
pub fn write(folder: &Path, target: &Target, tests: &str) -> std::io::Result<()> {
    let head = "//! Counterexamples to harnesses. This file belongs in a package's `tests`, beside the folder `everypath`.\n\
        #![allow(non_snake_case)]\n\n#[path = \"everypath/replay.rs\"]\nmod replay;\n";
    let kind = if target.is_library { "" } else { "_main" };
    let mut sources = vec![(format!("everypath_{}{kind}.rs", target.name), format!("{head}{tests}"))];
    let support = KANI.iter().filter(|(name, _)| *name != "wasm.rs").chain(&[("replay.rs", REPLAY)]);
    sources.extend(support.map(|(name, text)| (format!("everypath/{name}"), text.to_string())));
    write_sources(folder, &sources)
}
