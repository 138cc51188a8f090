//! Laws and WebAssembly from end to end.

mod arguments;
mod data;
mod division;
mod equiv;
mod lean;
mod levels;
mod limits;
mod modules;
mod notation;
#[path = "../support/mod.rs"]
mod support;

use support::{Ran, folder_with, repository, run};

fn inline(command: &str, code: &str, arguments: &[&str]) -> Ran {
    run(folder_with(&[]).path(), &[&[command, "-e", code], arguments].concat())
}

fn verdicts(ran: &Ran) -> Vec<String> {
    ran.json()["results"].as_array().unwrap().iter().map(|result| result["verdict"].as_str().unwrap().into()).collect()
}

fn cases(prefix: &str) -> Vec<String> {
    let files = std::fs::read_dir(repository("cases/laws")).unwrap();
    let names = files.map(|file| file.unwrap().file_name().into_string().unwrap());
    let names: Vec<String> = names.filter(|name| name.starts_with(prefix)).collect();
    assert!(!names.is_empty());
    names
}

fn verify_case(name: &str, arguments: &[&str]) -> Ran {
    run(&repository("cases/laws"), &[&["verify", "--json", "--no-cache", name], arguments].concat())
}
