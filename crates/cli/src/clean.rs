//! `everypath clean`.

use crate::arguments::Clean;
use crate::arguments::common::cache_folder;
use crate::error::Error;
use crate::status::Status;
use everypath_driver::empty_cache;
use everypath_report::terminal;

pub fn run(Clean { project, cache_dir }: &Clean) -> Result<Status, Error> {
    project.metadata().map_err(|cause| format!("cannot read {}: {cause}", project.display()))?;
    let place = cache_folder(cache_dir.as_deref(), project);
    let bytes = empty_cache(&place).map_err(|cause| format!("cannot empty {}: {cause}", place.display()))?;
    terminal::print(format!("removed {:.1} MB from {}\n", bytes as f64 / f64::from(1 << 20), place.display()));
    Ok(Status::Passed)
}
