//! Reads one side of a comparison: a contract of a Foundry project, an artifact, or runtime code in hexadecimal.

use crate::Error;
use crate::naming::Layout;
use crate::project::{self, Artifact, Config, Contract, Project};
use alloy_json_abi::JsonAbi;
use alloy_primitives::hex;
use everypath_exec::{at_most, has_extension};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// A contract's name, and its storage.
type NamedLayout = (String, Layout);

pub struct Program {
    pub runtime: Vec<u8>,
    /// Empty for bare bytecode.
    pub creation: Vec<u8>,
    pub abi: JsonAbi,
    /// Then only the constructor knows the runtime code.
    pub has_immutables: bool,
    /// Finding it out takes a compiler, so it waits for a counterexample.
    pub layout: LazyLock<NamedLayout, Box<dyn FnOnce() -> NamedLayout + Send>>,
}

/// The file and the contract's name in `File.sol:Name` or `File.sol`.
pub fn contract_in(path: &Path) -> Option<(PathBuf, String)> {
    match path.to_str()?.rsplit_once(".sol")? {
        (_, "") => Some((path.into(), path.file_stem()?.to_str()?.into())),
        (stem, name) => Some((format!("{stem}.sol").into(), name.strip_prefix(':')?.into())),
    }
}

fn literal(path: &Path) -> Option<&str> {
    path.to_str().filter(|text| text.starts_with("0x") && !path.exists())
}

pub fn is_program(path: &Path) -> bool {
    contract_in(path).is_some()
        || literal(path).is_some()
        || has_extension(path, &["json", "hex", "bin", "bin-runtime", "evm"])
}

impl Program {
    pub fn read(path: &Path) -> Result<Program, Error> {
        let refused = |cause: String| Error::Incomparable { path: path.into(), cause };
        let unreadable = |cause| Error::Unreadable { path: path.into(), cause };
        if let Some((file, name)) = contract_in(path) {
            let file = file.canonicalize().map_err(unreadable)?;
            let root = file.ancestors().find(|folder| folder.join("foundry.toml").is_file());
            let root = root.ok_or_else(|| refused("it is not in a Foundry project".into()))?;
            project::build(root)?;
            let project = Project::open(root, Config::read(root)?)?;
            let is_it = |contract: &Contract| contract.name == name && root.join(&contract.source) == file;
            let missing = || refused(format!("it has no contract {name}. Name one, as in File.sol:Name"));
            let position = project.contracts.iter().position(is_it).ok_or_else(missing)?;
            let program = Program::of(project.contracts[position].artifact()?).map_err(refused)?;
            return Ok(program.laid_out(move || (name, Layout::of(&project, &project.contracts[position], true))));
        } else if has_extension(path, &["json"]) {
            let program = Artifact::read(path).and_then(|artifact| Program::of(&artifact)).map_err(refused)?;
            let (name, path) = (path.file_stem().unwrap_or_default().to_string_lossy().into(), path.to_owned());
            return Ok(program.laid_out(move || (name, Layout::in_artifact(&path).unwrap_or_default())));
        }
        let read = || at_most(project::MOST_MEGABYTES, path).and_then(std::fs::read_to_string);
        let text = literal(path).map_or_else(read, |text| Ok(text.into())).map_err(unreadable)?;
        let digits: String = text.trim_start_matches('\u{feff}').split_whitespace().collect();
        let runtime =
            hex::decode(digits.to_lowercase()).map_err(|cause| refused(format!("it is not hexadecimal ({cause})")))?;
        if runtime.is_empty() {
            return Err(refused("it has no code".into()));
        }
        let layout = LazyLock::new(Box::new(Default::default) as _);
        Ok(Program { runtime, creation: Vec::new(), abi: JsonAbi::new(), has_immutables: false, layout })
    }

    fn laid_out(self, layout: impl FnOnce() -> NamedLayout + Send + 'static) -> Program {
        Program { layout: LazyLock::new(Box::new(layout)), ..self }
    }

    fn of(artifact: &Artifact) -> Result<Program, String> {
        let Artifact { abi, creation, runtime, .. } = artifact;
        match creation.links.first() {
            Some(link) => Err(format!("it must be linked with the library {}", link.library)),
            None if runtime.bytes.is_empty() => Err("it has no code".into()),
            None => Ok(Program {
                runtime: runtime.bytes.clone(),
                creation: creation.bytes.clone(),
                abi: abi.clone(),
                has_immutables: runtime.has_blanks(),
                layout: LazyLock::new(Box::new(Default::default)),
            }),
        }
    }
}
