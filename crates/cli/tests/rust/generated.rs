//! Random functions of two bytes over arrays and vectors. The oracle runs each natively on every input.

use crate::{library, run, with_rust};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::process::Command;

const FUNCTIONS: usize = 20;

fn byte(random: &mut SmallRng, depth: u32) -> String {
    let choice = random.random_range(0..if depth == 0 { 4 } else { 12 });
    let constant = random.random::<u8>();
    let mut inner = || byte(random, depth - 1);
    match choice {
        0 => "a".into(),
        1 => "b".into(),
        2 => "x".into(),
        3 => format!("{constant}u8"),
        4 => format!("{}.wrapping_add({})", inner(), inner()),
        5 => format!("({} ^ {})", inner(), inner()),
        6 => format!("cells[usize::from({} % 8)]", inner()),
        7 => format!("(words[usize::from({} % 4)] >> 4).to_le_bytes()[0]", inner()),
        8 => format!("list.get(usize::from({} % 4)).copied().unwrap_or(9)", inner()),
        9 => format!("(black_box(&cells[..usize::from({} % 4)]).cmp(&list) as u8)", inner()),
        10 => format!("((black_box(u128::from({}) << 62) * black_box(5)) >> 63).to_le_bytes()[0]", inner()),
        _ => "(list.len() as u8)".into(),
    }
}

fn statement(random: &mut SmallRng, depth: u32) -> String {
    let (first, second) = (byte(random, 2), byte(random, 1));
    match random.random_range(0..if depth == 0 { 9 } else { 11 }) {
        0 => format!("x = {first};"),
        1 => format!("cells[usize::from({second} % 8)] = {first};"),
        2 => format!("words[usize::from({second} % 4)] = u16::from({first}) * 3;"),
        3 => format!("list.push({first});"),
        4 => "x ^= list.pop().unwrap_or(1);".into(),
        5 => format!("{{ let n = {second} % 5; cells.copy_within(..usize::from(n), 3); }}"),
        6 => format!("{{ let (n, v) = ({second} % 8, {first}); cells[..n.into()].fill(v); }}"),
        7 => format!("list.extend_from_slice(&cells[..usize::from({second} % 8)]);"),
        8 => format!("list = black_box(vec![0; usize::from({second} % 4)]);"),
        _ => format!(
            "if {first} < {second} {{ {} }} else {{ {} }}",
            statement(random, depth - 1),
            statement(random, depth - 1)
        ),
    }
}

#[test]
fn verdicts_agree_with_running_every_input() {
    let seed = std::env::var("EVERYPATH_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut random = SmallRng::seed_from_u64(seed);
    let mut source = String::from("#![allow(warnings)]\nuse std::hint::black_box;\n");
    for number in 0..FUNCTIONS {
        let body = String::from_iter((0..5).map(|_| statement(&mut random, 1)));
        source += &format!(
            "fn f{number}(a: u8, b: u8) -> u16 {{
                let (mut x, mut cells, mut words, mut list) = (a, [1, b, 3, a, 5, 6, 7, 8], [9u16; 4], vec![b]);
                {body} u16::from_le_bytes([{}, cells[usize::from(b % 8)] ^ list.last().unwrap_or(&x)]) }}\n",
            byte(&mut random, 2)
        );
    }
    // It prints each function's rarest result, and then the nearest that it never gives.
    let functions = String::from_iter((0..FUNCTIONS).map(|number| format!("f{number},")));
    let oracle = format!(
        "fn main() {{ for f in [{functions}] {{
            let mut counts = vec![0u32; 1 << 16];
            (0..=u16::MAX).for_each(|n| counts[usize::from(f(n as u8, (n >> 8) as u8))] += 1);
            let rare = (0..1 << 16).filter(|&n| counts[n] > 0).min_by_key(|&n| counts[n]).unwrap();
            let absent = (0..1 << 16).filter(|&n| counts[n] == 0).min_by_key(|&n| n ^ rare).unwrap_or(1 << 16);
            println!(\"{{rare}} {{absent}}\");
        }} }}"
    );
    let folder = library("generated", "");
    std::fs::write(folder.path().join("oracle.rs"), format!("{source}{oracle}")).unwrap();
    let compiled = with_rust(Command::new("rustc")).args(["oracle.rs", "--edition=2024"]).current_dir(&folder).status();
    assert!(compiled.unwrap().success());
    let answers = String::from_utf8(Command::new(folder.path().join("oracle")).output().unwrap().stdout).unwrap();
    for (at, value) in answers.split_whitespace().enumerate() {
        let (number, verdict) = (at / 2, ["refuted", "proved"][at % 2]);
        source += &format!(
            "#[kani::proof] fn {verdict}_{number}() {{ assert!(u32::from(f{number}(kani::any(), kani::any())) != {value}) }}\n"
        );
    }
    std::fs::write(folder.path().join("src/lib.rs"), &source).unwrap();
    let results = run(folder.path(), &["verify", "--json", "--no-cache", "--timeout", "10"]).results();
    assert_eq!(results.len(), 2 * FUNCTIONS);
    for (name, result) in results {
        assert!(name.starts_with(result["verdict"].as_str().unwrap()), "{result}\n{source}");
    }
}
