use crate::support::{copy_of, everypath, finish, folder_with, run};
use crate::{built, verify};

#[test]
fn a_project_that_does_not_compile_shows_the_compiler_s_message() {
    let project = folder_with(&[("foundry.toml", ""), ("test/A.t.sol", "contract A {\n function }")]);
    run(project.path(), &["verify"]).assert_refused("test/A.t.sol:2");
    std::fs::write(project.path().join("foundry.toml"), "[profile.default]\nout = \n").unwrap();
    run(project.path(), &["verify"]).assert_refused("line 2");
}

#[test]
fn a_broken_artifact_is_named() {
    let project = copy_of(built());
    let artifact = project.path().join("out/Basics.t.sol/Verdicts.json");
    let text = std::fs::read_to_string(&artifact).unwrap();
    for broken in [&text[..text.len() / 2], &text.replace("\"object\":\"0x", "\"object\":\"0xz"), ""] {
        std::fs::write(&artifact, broken).unwrap();
        run(project.path(), &["verify", "--no-build"]).assert_refused("Verdicts.json is broken");
    }
    std::fs::remove_dir_all(project.path().join("out")).unwrap();
    run(project.path(), &["verify", "--no-build"]).assert_refused("Run `forge build`");
}

#[test]
fn a_missing_program_says_how_to_get_it() {
    let programs = folder_with(&[]);
    let with_few_programs = |command: &str| finish(everypath(built(), &[command]).env("PATH", programs.path()));
    with_few_programs("verify").assert_refused("pip install z3-solver");
    assert!(with_few_programs("doctor").out.contains("missing  z3"));
    std::os::unix::fs::symlink(everypath_solver::find_program("z3").unwrap(), programs.path().join("z3")).unwrap();
    with_few_programs("verify").assert_refused("Install Foundry");
    assert!(with_few_programs("doctor").out.contains("found    z3"));
}

#[test]
fn nothing_to_verify_is_an_error() {
    verify(&["--match", "nothing"]).assert_refused("matches `nothing`");
    verify(&["--match", "("]).assert_refused("--match");
    verify(&["--timeout", "NaN"]).assert_refused("--timeout");
    verify(&["absent"]).assert_refused("cannot read absent");
    run(folder_with(&[]).path(), &["verify"]).assert_refused("foundry.toml");
}
