use crate::built;
use crate::support::{everypath, finish, folder_with};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use tempfile::TempDir;

/// Verifies with a script in place of Z3. The script records its process in the file `started`.
fn with_solver(script: &str, arguments: &[&str]) -> (TempDir, Command) {
    let folder =
        folder_with(&[("z3", &format!("#!/bin/sh\nPATH=/bin:/usr/bin\necho $$ >> \"$0.started\"\n{script}\n"))]);
    std::fs::set_permissions(folder.path().join("z3"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = everypath(built(), &[&["verify", "--no-build", "--no-cache"], arguments].concat());
    command.env("PATH", folder.path());
    (folder, command)
}

fn signal(name: &str, process: &str) -> bool {
    Command::new("sh")
        .args(["-c", "kill -s \"$0\" \"$1\"", name, process])
        .stderr(Stdio::null())
        .status()
        .unwrap()
        .success()
}

fn assert_none_is_left(folder: &TempDir) {
    let started = std::fs::read_to_string(folder.path().join("z3.started")).unwrap();
    assert!(started.lines().all(|process| !signal("0", process)));
}

#[test]
fn a_solver_that_crashes_hangs_or_babbles_costs_one_verdict() {
    let answer = |reply: &str| {
        format!("while read -r line; do case $line in *echo*) printf '{reply}\\neverypath-end\\n';; esac; done")
    };
    for script in ["kill -s SEGV $$", "exec sleep 600", &answer("(error \"x\")\\nunsat"), &answer("sat")] {
        let (folder, mut command) = with_solver(script, &["--json", "--timeout", "2", "--match", "check_proved"]);
        let ran = finish(&mut command);
        assert_eq!(ran.verdicts().into_values().collect::<Vec<_>>(), ["tested", "proved"], "{script}: {}", ran.out);
        assert_eq!(ran.status, 3);
        assert_none_is_left(&folder);
    }
}

#[test]
fn an_interrupt_prints_what_is_finished_and_leaves_no_process() {
    let (folder, mut command) =
        with_solver("exec sleep 600", &["--timeout", "600", "--match", "testExample|check_proved$"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut text).unwrap();
    while !folder.path().join("z3.started").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(signal("INT", &child.id().to_string()));
    output.read_to_string(&mut text).unwrap();
    assert!(text.starts_with("proved   Branching.testExample") && text.contains("1 proved, 1 interrupted"), "{text}");
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_none_is_left(&folder);
}
