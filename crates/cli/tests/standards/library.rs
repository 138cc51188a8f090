//! `everypath init`, and what forge makes of tests that use the library.

use crate::support::{folder_with, run};
use crate::under_forge;
use std::fs;

#[test]
fn forge_skips_what_uses_the_library_unless_something_answers() {
    let folder = folder_with(&[("foundry.toml", "[profile.default]"), ("test/Uses.t.sol", include_str!("Uses.t.sol"))]);
    let ran = run(folder.path(), &["init"]);
    assert!(ran.status == 0 && ran.out.contains(r#"import {ep} from "test/Everypath.sol";"#), "{}", ran.err);
    let statuses = under_forge(folder.path());
    assert_eq!(statuses.len(), 13);
    for (name, status) in statuses {
        assert_eq!(status, if name.contains("_passes_") { "Success" } else { "Skipped" }, "{name}");
    }
}

#[test]
fn init_replaces_only_its_own_file() {
    let folder = folder_with(&[("project/foundry.toml", "[profile.default]\ntest = 'spec'")]);
    run(folder.path(), &["init"]).assert_refused("has no foundry.toml");
    assert_eq!([(); 2].map(|()| run(folder.path(), &["init", "project"]).status), [0, 0]);
    let path = folder.path().join("project/spec/Everypath.sol");
    let edited = fs::read_to_string(&path).unwrap().replace("0.8.13", "0.8.20");
    fs::write(&path, &edited).unwrap();
    run(folder.path(), &["init", "project"]).assert_refused("is not source as Everypath wrote it");
    assert_eq!(fs::read_to_string(path).unwrap(), edited);
}
