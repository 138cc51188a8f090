//! The table of signatures, against forge and against the manual.

use crate::Project;
use crate::support::repository;
use everypath_foundry::{Cheatcode, cheatcodes};
use std::collections::{BTreeMap, BTreeSet};

/// They share the address of forge's.
const KONTROLS: [&str; 10] = [
    "expectDelegateCall",
    "expectRegularCall",
    "expectStaticCall",
    "freshAddress",
    "freshBool",
    "freshBytes",
    "freshUInt",
    "infiniteGas",
    "setGas",
    "symbolicStorage",
];
/// They came after the forge that the tests run.
const LATER_GROUP: &str = "Storage hooks";
const HEADING: &str = "## List\n";

#[test]
fn forge_knows_each_signature() {
    let [of_vm, _] = cheatcodes();
    let forges =
        of_vm.iter().filter(|cheatcode| !KONTROLS.contains(&cheatcode.name()) && cheatcode.group != LATER_GROUP);
    let signatures: Vec<&str> = forges.map(|cheatcode| &*cheatcode.signature).chain(["madeUp(uint256)"]).collect();
    // Those without arguments do run, and one of them hides the error of the next.
    let lines: Vec<String> =
        signatures.iter().flat_map(|signature| [format!("{signature} words"), "addr(uint256) | 0".into()]).collect();
    let replies = Project::new().replies_of_forge("signatures", &lines.iter().map(String::as_str).collect::<Vec<_>>());
    let is_unknown = |reply: &[u8]| String::from_utf8_lossy(reply).contains("unknown cheatcode");
    let unknown = signatures.iter().zip(replies.chunks(2)).filter(|(_, pair)| is_unknown(&pair[0]));
    assert_eq!(unknown.map(|(signature, _)| *signature).collect::<Vec<_>>(), ["madeUp(uint256)"]);
}

fn rows(cheatcodes: &[&Cheatcode], heading: impl Fn(&Cheatcode) -> Option<&'static str>) -> String {
    let mut rows = BTreeMap::<&str, BTreeSet<String>>::new();
    for (heading, name) in cheatcodes.iter().filter_map(|cheatcode| Some((heading(cheatcode)?, cheatcode.name()))) {
        let prefix = if KONTROLS.contains(&name) { "kevm." } else { "" };
        rows.entry(heading).or_default().insert(format!("`{prefix}{name}`"));
    }
    rows.into_iter().map(|(heading, names)| format!("| {heading} | {} |\n", Vec::from_iter(names).join(", "))).collect()
}

#[test]
fn the_manual_lists_each_cheatcode() {
    let [of_vm, of_svm] = cheatcodes();
    let supported = |cheatcode: &Cheatcode| cheatcode.obstacle().is_none().then_some(cheatcode.group);
    let list = format!(
        "\n<!-- To generate this section: UPDATE_DOCS=1 cargo test --test cheatcodes manual -->\n\n\
         | Group | Cheatcodes |\n|---|---|\n{}{}\n| Not supported, since | Cheatcodes |\n|---|---|\n{}",
        rows(&of_vm, supported),
        rows(&of_svm, supported),
        rows(&of_vm, Cheatcode::obstacle),
    );
    let path = repository("docs/cheatcodes.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let (start, listed) = page.split_once(HEADING).unwrap();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, format!("{start}{HEADING}{list}")).unwrap();
    } else {
        assert_eq!(listed, list, "the list is out of date; its comment says how to generate it");
    }
}
