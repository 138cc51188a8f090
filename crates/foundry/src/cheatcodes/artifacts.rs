//! Cheatcodes that name the project's contracts.

use super::{Arguments, Table, misused, reply_bytes};
use crate::harness::{Cx, Evm, Step};
use crate::project::Contract;
use everypath_evm::Data;

pub fn register(table: &mut Table) {
    table.add("getCode(string)", |evm, arguments, cx| code(evm, arguments, true, cx));
    table.add("getDeployedCode(string)", |evm, arguments, cx| code(evm, arguments, false, cx));
}

/// The contracts that `File.sol:Name`, `File.sol`, `Name` or `out/File.sol/Name.json` may mean.
pub fn named<'e>(evm: &'e Evm, text: &str) -> Vec<&'e Contract> {
    let mut parts = text.split(':');
    let first = parts.next().unwrap_or_default();
    let (file, name) = match first.strip_suffix(".json").and_then(|path| path.rsplit_once('/')) {
        Some((folder, name)) => (folder.rsplit('/').next().unwrap_or_default(), Some(name)),
        None if first.contains('.') => (first, parts.next().filter(|name| !name.starts_with(char::is_numeric))),
        None => ("", Some(first)),
    };
    let in_file =
        evm.host.project.contracts.iter().filter(|contract| contract.source.ends_with(file.trim_start_matches("./")));
    let mut found: Vec<_> = in_file.filter(|contract| name.is_none_or(|name| contract.name == name)).collect();
    found.dedup_by_key(|contract| (&contract.source, &contract.name));
    if name.is_none() && found.len() > 1 {
        found.retain(|contract| contract.source.file_stem().is_some_and(|stem| *stem == *contract.name));
    }
    found
}

fn code(evm: &Evm, arguments: &Arguments, is_creation: bool, cx: &mut Cx<'_>) -> Step {
    let name = arguments.text(0, cx)?;
    let [contract] = named(evm, &name)[..] else { return misused(cx, &format!("no single artifact matches {name:?}")) };
    let artifact = contract.artifact().map_err(|cause| everypath_engine::Stop::unsupported(cause.to_string()))?;
    let bytecode = if is_creation { &artifact.creation } else { &artifact.runtime };
    if !bytecode.links.is_empty() {
        return Err(everypath_engine::Stop::unsupported(format!("the code of {name:?} needs linked libraries")));
    }
    let code = Data::from_bytes(cx.terms, &bytecode.bytes);
    reply_bytes(cx, code)
}
