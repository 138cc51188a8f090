//! The rules of the standards that a contract implements, as a suite. It is built apart from the project's own artifacts.

mod balances;
mod constructor;
mod generate;
mod recognise;
mod template;

pub use generate::Generated;

use crate::equiv::contract_in;
use crate::naming::Layout;
use crate::project::{self, Config, Contract, Project};
use crate::{Error, FoundrySuite, Request};
use everypath_exec::{Backend, Options};
use everypath_report::output::{Kind, Output, write_sources};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A contract of a Foundry project.
pub struct Subject {
    pub root: PathBuf,
    pub name: String,
    /// Relative to the root.
    file: PathBuf,
    /// As the user named it.
    given: PathBuf,
}

/// What the command line asks for, beyond a [`Request`].
pub struct Plan<'p> {
    /// Ours alone. It takes the artifacts, and the rules unless the user wants those.
    pub builds: &'p Path,
    pub rules_folder: Option<&'p Path>,
    pub constructor_arguments: Option<&'p [String]>,
}

impl Subject {
    /// `given` is `File.sol:Name`, or `File.sol` for the contract of that name.
    pub fn find(given: &Path, root: Option<&Path>) -> Result<Subject, Error> {
        let refused = |cause: &str| Error::Uncheckable { path: given.into(), cause: cause.into() };
        let real = |path: &Path| path.canonicalize().map_err(|cause| Error::Unreadable { path: path.into(), cause });
        let (file, name) = contract_in(given).ok_or_else(|| refused("name a contract, as in src/Token.sol:Token"))?;
        let root = root.map(real).transpose()?;
        let file = real(&root.clone().unwrap_or_default().join(file))?;
        // A dependency has a `foundry.toml` of its own, but is built by the project that the user is in.
        let here = std::env::current_dir().unwrap_or_default();
        let holds_it = |folder: &&Path| file.starts_with(folder) && folder.join("foundry.toml").is_file();
        let root = match &root {
            Some(root) => Some(root.as_path()).filter(holds_it),
            None => here.ancestors().chain(file.ancestors()).find(holds_it),
        };
        let root = root.ok_or_else(|| refused("it is not in a Foundry project"))?;
        let relative = file.strip_prefix(root).expect("the root holds it").into();
        Ok(Subject { root: root.into(), name, file: relative, given: given.into() })
    }

    fn refusal(&self, cause: impl Into<String>) -> Error {
        Error::Uncheckable { path: self.given.clone(), cause: cause.into() }
    }

    /// The project's settings, but for where a build goes. Each way to check a contract has a place of its own.
    fn config(&self, plan: &Plan<'_>, rules_folder: Option<&Path>) -> Result<(Config, PathBuf), Error> {
        let mut config = Config::read(&self.root)?;
        let key =
            (&self.root, &self.file, &self.name, config.active_profile(), rules_folder, plan.constructor_arguments);
        let place = plan.builds.join(&blake3::hash(format!("{key:?}").as_bytes()).to_hex()[..12]);
        (config.out, config.cache, config.build_info) = (place.join("out"), place.join("cache"), place.join("info"));
        config.profile.retain(|key, _| !key.trim_start_matches("no_").starts_with("match_"));
        Ok((config, place))
    }

    fn generate(&self, project: &Project, plan: &Plan<'_>, backend: Arc<Backend>) -> Result<Generated, Error> {
        let in_file: Vec<&Contract> = project.contracts.iter().filter(|it| it.source == self.file).collect();
        let contract = in_file.iter().find(|contract| contract.name == self.name).ok_or_else(|| {
            let names: Vec<&str> = in_file.iter().map(|contract| contract.name.as_str()).collect();
            let others = if names.is_empty() { String::new() } else { format!(", but {}", names.join(", ")) };
            self.refusal(format!("it has no contract {}{others}. Name one, as in src/Token.sol:Token", self.name))
        })?;
        let artifact = contract.artifact()?;
        if artifact.creation.bytes.is_empty() {
            return Err(self.refusal("it is abstract or an interface. Name a contract that can be deployed"));
        }
        let balances = || balances::variable(&artifact.runtime.bytes, &Layout::in_artifact(contract.path())?, backend);
        Generated::new((contract, artifact), plan.constructor_arguments, balances).map_err(|cause| self.refusal(cause))
    }

    /// The suite may hold other properties than the rules, from files that the contract imports.
    pub fn open(
        &self,
        plan: &Plan<'_>,
        mut request: Request,
        backend: Arc<Backend>,
        options: Options,
    ) -> Result<(FoundrySuite, Generated), Error> {
        let wanted = plan.rules_folder.map(|folder| {
            std::fs::create_dir_all(folder)
                .and_then(|()| folder.canonicalize())
                .map_err(|cause| Error::Unwritable(Output { path: folder, kind: Kind::Source }.refusal(cause)))
        });
        let wanted = wanted.transpose()?;
        let (mut config, place) = self.config(plan, wanted.as_deref())?;
        let folder = wanted.unwrap_or_else(|| place.join("rules"));
        let folder = folder.strip_prefix(&self.root).unwrap_or(&folder);
        if request.should_build {
            project::build_apart(&self.root, &config, std::slice::from_ref(&self.file))?;
        } else if !config.out.is_dir() {
            return Err(self.refusal("--no-build needs an earlier check with the same options"));
        }
        let project = Project::open(&self.root, config)?;
        let generated = self.generate(&project, plan, backend.clone())?;
        config = project.config;
        if request.should_build {
            write_sources(&self.root.join(folder), &generated.files).map_err(Error::Unwritable)?;
            let files: Vec<PathBuf> = generated.files.iter().map(|(name, _)| folder.join(name)).collect();
            project::build_apart(&self.root, &config, &[files, vec![self.file.clone()]].concat())?;
        }
        if config.is_dependency(folder) {
            config.tests = folder.into();
        }
        // These take the place of any filters in Halmos's file.
        let filters = [("match-contract", format!("^{}_", regex::escape(&self.name))), ("match-test", String::new())];
        request.forge_flags.splice(..0, filters);
        let premises = |rule: &template::Rule| generated.premises.iter().chain(&rule.premise).cloned().collect();
        request.premises = generated.rules.iter().map(|rule| (rule.name.clone(), premises(rule))).collect();
        Ok((FoundrySuite::open_built(&self.root, config, request, backend, options)?, generated))
    }
}
