//! Chooses the machine for a path.

use crate::Complaint;
use crate::arguments::Verify;
use everypath_engine::{Backend, Options, Suite};
use everypath_foundry::FoundrySuite;
use std::path::Path;
use std::sync::Arc;

pub fn open(path: &Path, arguments: &Verify, backend: &Arc<Backend>) -> Result<Box<dyn Suite>, Complaint> {
    let options = Options {
        timeout: arguments.timeout,
        merge: !arguments.no_merge,
        summaries: !arguments.no_summaries,
        summarise_all: arguments.summarise_all,
        ..Options::default()
    };
    let absolute = path.canonicalize().map_err(|cause| format!("cannot read {}: {cause}", path.display()))?;
    let project = absolute.ancestors().find(|folder| folder.join("foundry.toml").is_file());
    match project {
        Some(root) if root == absolute => {
            Ok(Box::new(FoundrySuite::open(root, !arguments.no_build, backend.clone(), options)?))
        }
        Some(root) => Err(format!(
            "{} is inside a Foundry project. Give its folder, {}, and choose tests with --match",
            path.display(),
            root.display()
        )
        .into()),
        None => Err(format!("{} is not a folder with a foundry.toml", path.display()).into()),
    }
}
