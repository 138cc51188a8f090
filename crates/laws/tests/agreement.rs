//! Generated programs must mean the same to each prover as they do when their compiled module runs.

use everypath_exec::{Backend, Options, STACK_BYTES};
use everypath_laws::{LawFile, LawSuite, RunFailure, Settings};
use everypath_report::{Finding, Level, Suite};
use everypath_solver::find_program;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::path::PathBuf;
use std::sync::Arc;

/// In a form, `I` is an Int, `F` a Float and `L` a list.
struct Grammar {
    integers: &'static [&'static str],
    floats: &'static [&'static str],
}

const ARITHMETIC: [&str; 33] = [
    "I + I",
    "I - I",
    "I * I",
    "I % I",
    "I % I",
    "I % 6 % I",
    "I div I",
    "I div -1",
    "I div 3",
    "-I",
    "I ^ 2",
    "I as i64",
    "I as i32",
    "I < I",
    "I <= I",
    "I == I",
    "I >= I",
    "I and I",
    "I or I",
    "not I",
    "I => I",
    "I ? I : I",
    "I & I",
    "I | I",
    "I xor I",
    "I & -11",
    "~I",
    "I >> 3",
    "I << 2",
    "abs(I)",
    "min(I, I, I)",
    "max(I, I)",
    "let x = I in I",
];
const LISTS: [&str; 4] = ["[I, I]", "cons(I, L)", "rest(L)", "I ? L : []"];
const EDGES: [&str; 8] = [
    "2147483648",
    "4611686018427387903",
    "4611686018427387904",
    "-4611686018427387904",
    "9223372036854775808",
    "-9223372036854775809",
    "3037000500",
    "-1073741824",
];

impl Grammar {
    fn expand(&self, rng: &mut SmallRng, sort: char, depth: usize) -> String {
        let form = match sort {
            'I' if depth == 0 && rng.random_bool(0.6) => return ["x", "y"].choose(rng).unwrap().to_string(),
            'I' if depth == 0 => return format!("({})", integer(rng)),
            'F' if depth == 0 => {
                return ["0.1", "(-0.0)", "1e308", "5e-324", "2.5", "(-7.75)"].choose(rng).unwrap().to_string();
            }
            'L' if depth == 0 => return "[x, y]".into(),
            'I' if self.integers.is_empty() || rng.random_bool(0.6) => ARITHMETIC.choose(rng),
            'I' => self.integers.choose(rng),
            'F' => self.floats.choose(rng),
            'L' => LISTS.choose(rng),
            other => return other.into(),
        };
        format!("({})", form.unwrap().chars().map(|letter| self.expand(rng, letter, depth - 1)).collect::<String>())
    }
}

fn integer(rng: &mut SmallRng) -> String {
    if rng.random_bool(0.3) { EDGES.choose(rng).unwrap().to_string() } else { rng.random_range(-7..8).to_string() }
}

/// A function `f<number>`, arguments for it, and its result unless it traps.
struct Run {
    definition: String,
    arguments: [String; 2],
    result: Option<String>,
}

fn runs(grammar: &Grammar, count: u64, wrap: impl Fn(u64, String) -> String) -> Vec<Run> {
    let run = |seed| {
        let mut rng = SmallRng::seed_from_u64(seed);
        let (definition, [x, y]) = (wrap(seed, grammar.expand(&mut rng, 'I', 3)), [(); 2].map(|()| integer(&mut rng)));
        let file = LawFile::inline(&format!("{definition}\nf{seed}(x, y)")).unwrap();
        let result = match file.run(&[("x", &x), ("y", &y)], false, 1 << 30) {
            Ok(value) => Some(value),
            Err(RunFailure::Failed(_)) => None,
            Err(RunFailure::BadInput(why) | RunFailure::RanOut(why)) => panic!("{definition}: {why}"),
        };
        Run { definition, arguments: [x, y], result }
    };
    let runs: Vec<Run> = (0..count).map(run).collect();
    assert!(runs.iter().any(|run| run.result.is_none()) && runs.iter().any(|run| run.result.is_some()));
    runs
}

fn plain(number: u64, body: String) -> String {
    format!("f{number}(x, y) := {body}")
}

fn recursive(number: u64, body: String) -> String {
    let (step, repeat) = (format!("step{number}"), format!("repeat{number}"));
    format!(
        "{step}(x, y) := {body}\n{repeat}(n, x) := n <= 0 ? x : {step}({repeat}(n - 1, x), n)\nf{number}(x, y) := {repeat}(2, x)"
    )
}

/// Without random tests, so that only what the prover was told decides.
fn suite(code: &str, emit_lean: Option<PathBuf>) -> LawSuite {
    let backend = Arc::new(Backend::new(find_program("z3").unwrap(), 2048, Arc::default()));
    let settings = Settings { random_tests: 0, confirms: false, emit_lean };
    LawSuite::new(LawFile::inline(code).unwrap(), backend, Options::default(), settings).unwrap()
}

fn verify(code: &str) -> Finding {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, || suite(code, None).verify(0)).unwrap().join().unwrap())
}

/// The result is proved and its denial refuted. Where the run traps, a law that holds for any value is refuted.
fn check(runs: &[Run], preamble: &str, plus: &str) {
    for (number, Run { definition, arguments: [x, y], result }) in runs.iter().enumerate() {
        let claims = match result {
            Some(value) => vec![(format!("== {value}"), true), (format!("!= {value}"), false)],
            None => vec![("== 0 or 1".into(), false)],
        };
        for (claim, holds) in claims {
            let code = format!("{preamble}{definition}\nlaw x == {x} and y == {y} => f{number}(x, y){plus} {claim}");
            let finding = verify(&code);
            let is_past_bounds = finding.level() == Level::Bounded || finding.reason.contains("seen to finish within");
            let expected = if holds { Level::Proved } else { Level::Refuted };
            let is_right =
                finding.level() == expected || (is_past_bounds && (holds || finding.level() == Level::Unknown));
            assert!(is_right, "{code}\n{finding:?}");
        }
    }
}

const INTEGERS: Grammar = Grammar { integers: &[], floats: &[] };

#[test]
fn the_solver_agrees_on_integers_and_recursion() {
    check(&runs(&INTEGERS, 100, plain), "", "");
    check(&runs(&INTEGERS, 25, recursive), "", "");
}

#[test]
fn the_solver_agrees_on_lists_and_floats() {
    let integers =
        &["first(L)", "L[I]", "L[1]", "sum(L)", "min(L)", "length(L)", "L == L", "F < F", "F == F", "F >= F", "not F"];
    let floats = &["F + F", "F - F", "F * F", "F / F", "-F", "I ? F : F", "abs(F)", "max(F, F)"];
    check(&runs(&Grammar { integers, floats }, 60, plain), "", "");
}

/// Bitwise expressions are alike if they are on 0 and -1, which have every combination of bits.
#[test]
fn the_solver_knows_which_bitwise_expressions_are_alike() {
    fn bitwise(rng: &mut SmallRng, depth: usize) -> (String, u8) {
        if depth == 0 {
            let (name, table) = *[("x", 0xaa), ("y", 0xcc), ("z", 0xf0), ("~x", 0x55)].choose(rng).unwrap();
            return (name.into(), table);
        }
        let [(a, p), (b, q)] = [(); 2].map(|()| bitwise(rng, depth - 1));
        let (sign, table) = *[("&", p & q), ("|", p | q), ("xor", p ^ q), ("& ~", p & !q)].choose(rng).unwrap();
        (format!("({a} {sign} {b})"), table)
    }
    let mut rng = SmallRng::seed_from_u64(0);
    let all: Vec<(String, u8)> = (0..300).map(|_| bitwise(&mut rng, 2)).collect();
    for (left, table) in &all[..12] {
        for (distance, level) in [(0, Level::Proved), (1, Level::Refuted)] {
            let (right, _) = all.iter().rfind(|(_, other)| (table ^ other).count_ones() == distance).unwrap();
            let finding = verify(&format!("law {left} == {right}"));
            assert_eq!(finding.level(), level, "{left} == {right}: {finding:?}");
        }
    }
}

#[test]
fn the_machine_agrees() {
    let folder = tempfile::tempdir().unwrap();
    let module = folder.path().join("zero.wat");
    std::fs::write(&module, r#"(module (func (export "zero") (result i32) i32.const 0))"#).unwrap();
    let grammar = Grammar { integers: &["F as int", "F < F"], floats: &["I / I", "F * F", "F + I", "-F"] };
    check(&runs(&grammar, 80, plain), &format!("use \"{}\"\n", module.display()), " + zero()");
}

/// `decide` cannot unfold the recursion of these.
fn has_bits(code: &str) -> bool {
    ["&", "|", "xor"].iter().any(|sign| code.contains(sign))
}

#[test]
fn lean_agrees() {
    let runs =
        runs(&INTEGERS, 60, |number, body| if number % 4 == 0 { recursive(number, body) } else { plain(number, body) });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("Laws.lean");
    // The premise keeps the calls from running, so that the solver is quick and nothing is refuted.
    let law = |(number, run): (usize, &Run)| format!("{}\nlaw 0 => f{number}(x, y) == 0\n", run.definition);
    suite(&runs.iter().enumerate().map(law).collect::<String>(), Some(path.clone())).finish().unwrap();

    let exported = std::fs::read_to_string(&path).unwrap();
    let definitions: Vec<&str> = exported.split("\n\n").filter(|item| !item.contains("_holds")).collect();
    let (mut text, mut expected) = (definitions.join("\n\n") + "\n", String::new());
    for (number, Run { arguments: [x, y], result, .. }) in runs.iter().enumerate() {
        let mut names =
            exported.split(' ').filter(|word| word.starts_with(&format!("f{number}_")) && !word.contains("law"));
        let (value, returns) = (names.next().unwrap(), names.find(|name| name.ends_with("_returns")));
        if let Some(result) = result {
            text += &format!("#eval {value} ({x}) ({y})\n");
            expected += &format!("{result}\n");
        }
        assert!(returns.is_some() || result.is_some(), "f{number} traps");
        if let Some(returns) = returns.filter(|_| number % 4 != 0 && !has_bits(&runs[number].definition)) {
            let sign = if result.is_some() { "" } else { "¬" };
            text += &format!("example : {sign}{returns} ({x}) ({y}) := by unfold {returns}; decide\n");
        }
    }
    std::fs::write(&path, text).unwrap();
    let lean = find_program("lean").expect("`make test` installs Lean");
    let output = std::process::Command::new(lean).arg(&path).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
}
