//! What `everypath check` finds in small tokens.

use crate::support::{Ran, run};
use crate::{project, under_forge};
use std::path::Path;

fn check(folder: &Path, contract: &str, options: &[&str]) -> Ran {
    run(folder, &[&["check", &format!("src/Tokens.sol:{contract}"), "--json"], options].concat())
}

fn assert_proved(contract: &str, rules: usize) -> Ran {
    let ran = check(project().path(), contract, &["--require", "proved"]);
    let verdicts = ran.verdicts();
    assert!(ran.status == 0 && verdicts.len() == rules, "{verdicts:#?}");
    ran
}

fn assert_refuted(folder: &Path, contract: &str, rules: &[&str], options: &[&str]) {
    let ran = check(folder, contract, &[&["--match", &format!(r"\.({})$", rules.join("|"))], options].concat());
    let verdicts = ran.verdicts();
    assert!(ran.status == 1 && verdicts.values().filter(|&it| it == "refuted").count() == rules.len(), "{verdicts:#?}");
}

#[test]
fn a_token_that_its_owner_mints_burns_and_pauses_is_proved() {
    let results = assert_proved("Coin", 15).results();
    let assumptions = results["Coin_ERC20.invariant_balancesAddUpToSupply"]["assumptions"].as_array().unwrap();
    assert!(assumptions.contains(&r#"Coin is deployed with name = "Token""#.into()), "{assumptions:?}");
}

#[test]
fn an_nft_is_proved() {
    assert_proved("Deed", 15);
}

#[test]
fn a_vault_is_proved_with_its_shares() {
    assert_proved("Pool", 22);
}

#[test]
fn flaws_are_refuted() {
    let folder = project();
    assert_refuted(folder.path(), "BadDeed", &["check_transfer", "check_noApprovalOutlivesItsOwner"], &[]);
    assert_refuted(folder.path(), "BadPool", &["check_mintAndWithdrawFavourVault"], &[]);
}

#[test]
fn a_counterexample_fails_under_forge() {
    let folder = project();
    let rules = ["invariant_balancesAddUpToSupply", "check_transfer", "check_onlyOwnerNominates"];
    assert_refuted(folder.path(), "BadCoin", &rules, &["--emit-tests", "test"]);
    std::fs::write(folder.path().join("foundry.toml"), "[profile.default]\nmatch_test = 'counterexample'").unwrap();
    assert_eq!(Vec::from_iter(under_forge(folder.path()).into_values()), ["Failure"; 3]);
}
