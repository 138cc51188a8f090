use crate::support::{Ran, copy_of, folder_with, run};
use crate::{PROJECT, result, verify};

fn verify_with(file: &str, text: &str, arguments: &[&str]) -> Ran {
    let project = copy_of(&PROJECT);
    std::fs::write(project.path().join(file), text).unwrap();
    verify(project.path(), arguments)
}

#[test]
fn a_halmos_file_is_honoured_however_it_is_saved_and_flags_win() {
    let text = "[global]\n\ncontract = \"Halmos\"\nmatch-test = \"Discarded\"\npanic-error-codes = \"*\"\nloop = 3\n";
    for text in
        [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n").replace("panic-error-", "panic_error_"))]
    {
        let ran = verify_with("halmos.toml", &text, &[]);
        assert_eq!(ran.verdicts().into_values().collect::<Vec<_>>(), ["refuted"]);
        assert!(ran.err.contains("halmos.toml: ignoring loop"), "{}", ran.err);
    }
    assert_eq!(verify_with("halmos.toml", text, &["--panic-error-codes", "1"]).status, 0);
    assert_eq!(result("Halmos.check_bug_overflow", &["--panic-error-codes", "1"])["verdict"], "proved");
}

#[test]
fn a_kontrol_file_chooses_tests() {
    let text =
        "[build.default]\nregen = true\n[prove.default]\nmatch-test = ['Cheatcodes.check_ok_kontrol()']\nworkers = 4\n";
    let ran = verify_with("kontrol.toml", text, &[]);
    assert_eq!(ran.verdicts().into_keys().collect::<Vec<_>>(), ["Cheatcodes.check_ok_kontrol"]);
    assert!(ran.err.contains("kontrol.toml: ignoring workers"), "{}", ran.err);
}

#[test]
fn a_misspelt_option_names_its_file_and_the_nearest_one() {
    let files = [
        (
            "halmos.toml",
            "[global]\ninvariant-dpeth = 3\n",
            "halmos.toml:2: there is no option `invariant-dpeth`. Did you mean `invariant-depth`?",
        ),
        (
            "halmos.toml",
            "[global]\ndefault-bytes-lengths = '1,x'\n",
            "halmos.toml:2: `default-bytes-lengths` is not valid: `x` is not a number",
        ),
        ("halmos.toml", "loop = 3\n", "under `[global]`"),
        (
            "kontrol.toml",
            "[prove.default]\nbmc-deth = 3\n",
            "kontrol.toml:2: there is no option `bmc-deth`. Did you mean `bmc-depth`?",
        ),
        (
            "foundry.toml",
            "[profile.default.symbolic]\nmax_path = 3\n",
            "foundry.toml: there is no option `max_path`. Did you mean `max_paths`?",
        ),
    ];
    for (file, text, message) in files {
        verify_with(file, text, &[]).assert_refused(message);
    }
    let source =
        "pragma solidity ^0.8.0;\ncontract T {\n/// @custom:halmos --looop 3\nfunction check_it() external {}\n}\n";
    let project = folder_with(&[("foundry.toml", ""), ("test/T.t.sol", source)]);
    run(project.path(), &["verify"]).assert_refused("test/T.t.sol:3: there is no option `looop`. Did you mean `loop`?");
}

#[test]
fn forges_flags_choose_tests() {
    let (elsewhere, root) = (folder_with(&[]), PROJECT.to_str().unwrap());
    let flags = [
        "--root",
        root,
        "--match-path",
        "test/Sym*",
        "--no-match-contract",
        "Cheat",
        "--match-test",
        "setUp",
        "--nmt",
        "bug",
    ];
    assert_eq!(verify(elsewhere.path(), &flags).verdicts().into_keys().collect::<Vec<_>>(), ["Halmos.check_ok_setUp"]);
}
