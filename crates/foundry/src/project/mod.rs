//! A project on disk: its configuration, artifacts and sources.

mod artifact;
mod config;
mod headings;
mod index;
mod linking;
mod outline;
mod resolved;
mod sources;
mod written;

pub use artifact::{Artifact, Bytecode, Span};
pub use config::Config;
pub use headings::{created, headings};
pub use index::Contract;
pub use linking::LIBRARY_DEPLOYER;
pub use outline::Declaration;
pub use resolved::Authority;
pub use sources::{Excerpt, Sources};

use crate::Error;
use alloy_json_abi::Function;
use everypath_exec::at_most;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

const MOST_MEGABYTES_OF_CONFIGURATION: u64 = 4;
/// Of an artifact or a bytecode.
pub const MOST_MEGABYTES: u64 = 512;
/// Of the bytes of code that forge still takes for an artifact's.
const MOST_THOUSANDTHS_CHANGED: usize = 850;

pub struct Project {
    pub root: PathBuf,
    pub config: Config,
    /// Sorted by source and name.
    pub contracts: Vec<Contract>,
    pub sources: Sources,
    /// The positions of `contracts`, with those of dependencies last.
    own_first: Vec<usize>,
    libraries: OnceLock<linking::Libraries>,
}

/// What forge prints. The inner error is its complaint.
fn forge(root: &Path, arguments: &[&str]) -> Result<Result<Vec<u8>, String>, Error> {
    forge_with(root, arguments, |command| command)
}

fn forge_with(
    root: &Path,
    arguments: &[&str],
    extend: impl FnOnce(&mut Command) -> &mut Command,
) -> Result<Result<Vec<u8>, String>, Error> {
    let forge = which::which("forge").map_err(|_| Error::NoForge)?;
    let mut command = Command::new(&forge);
    // Lints take time, and nobody would see them.
    command.args(arguments).current_dir(root).env("FOUNDRY_LINT_LINT_ON_BUILD", "false").stdin(Stdio::null());
    let done = extend(&mut command).output().map_err(|cause| Error::Unreadable { path: forge, cause })?;
    if done.status.success() {
        return Ok(Ok(done.stdout));
    }
    Ok(Err(String::from_utf8_lossy(if done.stderr.is_empty() { &done.stdout } else { &done.stderr }).trim_end().into()))
}

/// Runs `forge build` with the project's own settings.
pub fn build(root: &Path) -> Result<(), Error> {
    forge(root, &["build"])?.map(drop).map_err(|output| Error::Build { root: root.into(), output })
}

/// Builds only `files` and what they import, with storage layouts, into the folders that `config` has.
pub fn build_apart(root: &Path, config: &Config, files: &[PathBuf]) -> Result<(), Error> {
    let places = [("OUT", &config.out), ("CACHE_PATH", &config.cache), ("BUILD_INFO_PATH", &config.build_info)];
    let places = places.map(|(name, place)| (format!("FOUNDRY_{name}"), place));
    // A forced build would also remove what the project's tests have saved.
    let switches = [("FOUNDRY_FORCE", "false"), ("FOUNDRY_CACHE", "true"), ("FOUNDRY_DYNAMIC_TEST_LINKING", "false")];
    let arguments = ["build", "--extra-output", "storageLayout", "--"];
    let built = forge_with(root, &arguments, |command| command.args(files).envs(places).envs(switches))?;
    built.map(drop).map_err(|output| Error::Build { root: root.into(), output })
}

pub fn read_configuration(path: &Path) -> Result<String, Error> {
    at_most(MOST_MEGABYTES_OF_CONFIGURATION, path)
        .and_then(std::fs::read_to_string)
        .map_err(|cause| Error::Unreadable { path: path.into(), cause })
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let broken = |cause: String| Error::Broken { path: path.into(), cause };
    let text =
        at_most(MOST_MEGABYTES, path).and_then(std::fs::read_to_string).map_err(|cause| broken(cause.to_string()))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| broken(cause.to_string()))
}

/// In thousandths of the bytes. `None` if the lengths are too far apart for forge to compare them.
pub fn distance(a: &[u8], b: &[u8]) -> Option<usize> {
    let (extra, longest) = (a.len().abs_diff(b.len()), a.len().max(b.len()));
    let changed = || a.iter().zip(b).filter(|(a, b)| a != b).count();
    (extra <= 32 || extra * 10 <= longest).then(|| ((extra + changed()) * 1000).div_ceil(longest.max(1)))
}

impl Project {
    pub fn open(root: &Path, config: Config) -> Result<Project, Error> {
        let contracts = index::contracts(root, &config)?;
        let files: Vec<PathBuf> = contracts.iter().map(|contract| contract.source.clone()).collect();
        let mut own_first: Vec<usize> = (0..contracts.len()).collect();
        own_first.sort_by_cached_key(|&position| config.is_dependency(&files[position]));
        let sources = Sources::new(root, &config, files);
        Ok(Project { root: root.into(), sources, config, contracts, own_first, libraries: OnceLock::new() })
    }

    /// For runs without forge. One that misses them says so, and this one needs no copy.
    pub fn keep_settings(&self) {
        self.config.resolved.save(&self.root.join(&self.config.out)).ok();
    }

    /// All that `open` and a run may read, but for `.env`, which often holds secrets.
    pub fn files(&self) -> Vec<PathBuf> {
        let within =
            |folder: &Path| self.root.join(folder).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<PathBuf> =
            within(Path::new("")).filter(|path| path.extension().is_some_and(|it| it == "toml")).collect();
        files.extend(self.config.files.iter().cloned());
        files.push(resolved::Resolved::place(&self.root.join(&self.config.out)));
        files.push(self.root.join(&self.config.cache).join("solidity-files-cache.json"));
        files.extend(within(&self.config.build_info));
        files.extend(self.contracts.iter().map(|contract| contract.path().into()));
        files.extend(self.sources.files().into_iter().map(|file| self.root.join(file)));
        files.retain(|file| file.is_file());
        files
    }

    /// Those that can be read. Only for hints and for wording. The project's own come first, as they are read already.
    pub fn artifacts(&self) -> impl Iterator<Item = (&Contract, &Artifact)> {
        let contracts = self.own_first.iter().map(|&position| &self.contracts[position]);
        contracts.filter_map(|contract| Some((contract, contract.artifact().ok()?)))
    }

    /// The contract that `code` was compiled from, and which of its two bytecodes it is.
    pub fn identify(&self, code: &[u8]) -> Option<(&Contract, &Artifact, &Bytecode)> {
        self.artifacts().find_map(|(contract, artifact)| {
            let is_runtime = artifact.runtime.bytes.len() == code.len() && artifact.runtime.begins(code);
            let bytecode = if is_runtime { &artifact.runtime } else { &artifact.creation };
            (is_runtime || bytecode.begins(code)).then_some((contract, artifact, bytecode))
        })
    }

    /// The contract whose runtime code is most like `code`, as forge finds one that a constructor has altered.
    pub fn nearest(&self, code: &[u8]) -> Option<(&Contract, &Artifact)> {
        let scored = self.artifacts().filter_map(|found| Some((distance(&found.1.runtime.bytes, code)?, found)));
        let (distance, found) = scored.min_by_key(|&(distance, _)| distance)?;
        (distance < MOST_THOUSANDTHS_CHANGED).then_some(found)
    }

    /// Any function in the project that has this selector.
    pub fn function(&self, selector: &[u8]) -> Option<&Function> {
        self.artifacts().find_map(|(_, artifact)| artifact.function(selector))
    }
}
