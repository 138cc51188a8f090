//! No verdict contradicts concrete runs: on mutants of the examples.

use everypath_assembly::{Ending, IamSuite, Simulation};
use everypath_exec::{Backend, Options, STACK_BYTES};
use everypath_iam::Program;
use everypath_report::{Finding, Level, Suite};
use everypath_syntax::Source;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

static BACKEND: LazyLock<Arc<Backend>> =
    LazyLock::new(|| Arc::new(Backend::new(everypath_solver::find_program("z3").unwrap(), 2048, Arc::default())));
const MNEMONICS: [&str; 8] = ["load", "store", "loadMI", "add", "sub", "mul", "div", "mod"];

fn assemble(text: &str) -> Program {
    Program::assemble(&Source::new("test.iam", text)).unwrap()
}

/// Without generated tests, which would hide a false proof behind their own counterexample.
fn verify(text: &str, seconds: f64) -> Finding {
    let options = Options { timeout: Duration::from_secs_f64(seconds), random_tests: 0, ..Options::default() };
    let suite = IamSuite::of_laws(assemble(text), false, BACKEND.clone(), options).unwrap();
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || suite.verify(0)).unwrap().join().unwrap()
}

fn mutants(line: &str) -> Vec<String> {
    let (label, instruction) = line.split_at(line.find(':').map_or(0, |colon| colon + 1));
    let changed = match instruction.split_whitespace().collect::<Vec<_>>()[..] {
        [mnemonic, register, address] if MNEMONICS.contains(&mnemonic) => vec![
            format!("{} {register} {address}", if mnemonic == "add" { "sub" } else { "add" }),
            format!("{mnemonic} {} {address}", if register == "r3" { "r0" } else { "r3" }),
            format!("{mnemonic} {register} {}", address.parse::<u8>().unwrap() ^ 1),
        ],
        ["jumpZero", target] => vec![format!("goto {target}"), "jumpZero 0".into()],
        ["goto", target] => vec![format!("jumpZero {target}"), "jump -2".into()],
        _ => Vec::new(),
    };
    changed.into_iter().map(|instruction| format!("{label} {instruction}")).collect()
}

#[test]
fn no_mutant_of_an_example_loop_is_proved_if_a_run_refutes_it() {
    let examples = [
        (include_str!("../../../examples/iam/sum.iam"), ["n=#", "mem[1]=7", "mem[2]=#"].as_slice()),
        (include_str!("../../../examples/iam/multiply.iam"), &["n=#", "x=-3"]),
        (include_str!("../../../examples/iam/triangle.iam"), &["n=#"]),
        (include_str!("../../../examples/iam/digits.iam"), &["n=#"]),
        (include_str!("../../../examples/iam/gcd.iam"), &["a=360", "b=#"]),
    ];
    let mut refuted = 0;
    for (text, settings) in examples {
        assert_eq!(verify(text, 60.0).level(), Level::Proved, "{text}");
        let lines: Vec<&str> = text.lines().collect();
        for (index, line) in
            lines.iter().enumerate().flat_map(|(index, line)| mutants(line).into_iter().map(move |line| (index, line)))
        {
            let mutant = [&lines[..index], &[&line], &lines[index + 1..]].concat().join("\n");
            let fails = [1, 2, 3, 9, 10, 47].iter().any(|value| {
                let settings: Vec<String> =
                    settings.iter().map(|setting| setting.replace('#', &value.to_string())).collect();
                !matches!(Simulation::new(assemble(&mutant), &settings).unwrap().run(20_000).0, Ending::Halted)
            });
            let level = if fails { verify(&mutant, 0.4).level() } else { continue };
            assert!(level != Level::Proved && level != Level::Vacuous, "{mutant}");
            refuted += usize::from(level == Level::Refuted);
        }
    }
    assert!(refuted > 30, "only {refuted} were refuted");
}
