//! Which rules `everypath check` makes, and where it puts them.

use crate::support::run;
use crate::{project, under_forge};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    entries.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

#[test]
fn bad_input_is_refused_and_the_project_stays_as_it_is() {
    let folder = project();
    let before = contents(folder.path());
    let check = |arguments: &[&str]| run(folder.path(), &[&["check"], arguments].concat());
    check(&["src"]).assert_refused("name a contract");
    check(&["src/Missing.sol:Token"]).assert_refused("cannot read src/Missing.sol");
    check(&["src/Others.sol"]).assert_refused("it has no contract Others, but Configured, Feed, Silent");
    check(&["src/Others.sol:Feed"]).assert_refused("abstract or an interface");
    check(&["src/Others.sol:Silent"]).assert_refused("no transfer(address,uint256) that returns bool");
    let configured = |arguments: &[&str]| check(&[&["src/Others.sol:Configured"], arguments].concat());
    configured(&["--no-build"]).assert_refused("needs an earlier check");
    configured(&["--constructor-args", "1"]).assert_refused("but 1 values were given");
    configured(&["--constructor-args", "_", "256", "_", "_", "_"]).assert_refused(r#""256" is no uint8"#);
    configured(&["--match", "isNoRule"]).assert_refused("matches");

    let ran = configured(&["--no-build", "--timeout", "0.1"]);
    let rules: Vec<&str> = ran.out.lines().filter_map(|line| line.strip_prefix("  Configured_Ownable.")).collect();
    assert_eq!(rules, ["check_transferOwnership", "check_onlyOwnerChangesOwner"], "{}", ran.err);
    for warning in ["Configured is not ERC-20", "who may use acceptOwnership", "who may use delegateBySig"] {
        assert!(ran.err.contains(warning), "{}", ran.err);
    }
    assert_eq!(contents(folder.path()), before);
}

#[test]
fn written_rules_keep_the_users_text_as_text_and_are_skipped_by_forge() {
    let folder = project();
    let title = "([1,2],\"*/ `CONTRACT`\n\n SPDX-License-Identifier: é\u{202e}\")";
    let arguments =
        ["--emit-rules", "test/rules", "--timeout", "0.1", "--constructor-args", title, "_", "_", "_", "-3"];
    let check = || run(folder.path(), &[&["check", "src/Others.sol:Configured"], &arguments[..]].concat());
    let ran = check();
    assert!(ran.out.starts_with("Configured is checked as Ownable"), "{}", ran.err);
    let path = folder.path().join("test/rules/Configured.Setup.sol");
    let source = fs::read_to_string(&path).unwrap();
    assert!(
        source.is_ascii() && source.contains("// code = -3") && source.contains("ep.unknownContract()"),
        "{source}"
    );

    run(folder.path(), &["check", "src/Tokens.sol:Coin", "--emit-rules", "test/rules", "--timeout", "0.1"]);
    let source = fs::read_to_string(folder.path().join("test/rules/Coin.ERC20.t.sol")).unwrap();
    assert!(source.contains(r#"ep.sum(subject, "accounts.tokens")"#), "{source}");
    fs::write(folder.path().join("foundry.toml"), "[profile.default]\nmatch_contract = 'ERC20'").unwrap();
    assert_eq!(Vec::from_iter(under_forge(folder.path()).into_values()), ["Skipped"]);

    fs::write(&path, "// Mine.").unwrap();
    check().assert_refused("is not source as Everypath wrote it");
}
