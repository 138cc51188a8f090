//! `everypath init`.

use crate::arguments::standards::Init;
use crate::error::Error;
use crate::machines;
use crate::status::Status;
use everypath_report::say;

pub fn run(Init { project }: &Init) -> Result<Status, Error> {
    if !machines::is_project(project) {
        return Err(format!("{} has no foundry.toml", project.display()).into());
    }
    let path = everypath_foundry::add_library(project)?;
    say!("wrote {0}. In a test:\n\n    import {{ep}} from \"{0}\";", path.display());
    Ok(Status::Passed)
}
