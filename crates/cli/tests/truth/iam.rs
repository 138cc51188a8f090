use crate::{BACKEND, Judge, Outcome, PLAIN, compare};
use everypath_assembly::IamSuite;
use everypath_iam::Program;
use everypath_syntax::Source;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// A mnemonic, a register and an operand.
pub type Line = (&'static str, usize, i64);

/// The registers, the overflow flag and the clock at the end, by an interpreter that shares nothing with the machine.
pub fn interpret(lines: &[Line], mut memory: [i64; 256]) -> Option<([i64; 4], bool, i64)> {
    let (mut registers, mut zero, mut overflow, mut clock, mut next) = ([0i64; 4], false, false, 0, 0);
    for _ in 0..100_000 {
        let (mnemonic, register, operand) = lines[next as usize];
        let (a, b) = (i128::from(registers[register]), i128::from(memory[operand as u8 as usize]));
        next += 1;
        let (cycles, result) = match mnemonic {
            "halt" => return Some((registers, overflow, clock + 2)),
            "jump" | "jumpZero" => {
                next += if mnemonic == "jump" || zero { operand } else { 0 };
                (1, None)
            }
            "store" => {
                memory[operand as usize] = a as i64;
                (4, None)
            }
            "load" | "loadMI" | "set" => {
                let (cycles, value) =
                    [("load", 4, b as i64), ("loadMI", 6, memory[b as u8 as usize]), ("set", 2, operand)]
                        .into_iter()
                        .find(|row| row.0 == mnemonic)
                        .map(|row| (row.1, row.2))?;
                registers[register] = value;
                (cycles, None)
            }
            "abs" => (4, Some(Some(a.abs()))),
            "add" => (6, Some(Some(a + b))),
            "sub" => (6, Some(Some(a - b))),
            "mul" => (6, Some(Some(a * b))),
            "div" => (6, Some(a.checked_div(b))),
            _ => (6, Some(a.checked_rem(b))),
        };
        if let Some(result) = result {
            registers[register] = result.unwrap_or(0) as i64;
            (zero, overflow) =
                (registers[register] == 0, overflow || result.is_none_or(|exact| i64::try_from(exact).is_err()));
        }
        clock += cycles;
    }
    None
}

/// A loop that counts r3 down from the first input. Cells 0 to 3 hold n, x, 1 and a constant, and 4 to 5 are scratch.
fn random_program(rng: &mut SmallRng) -> Vec<Line> {
    let mut body: Vec<Line> = Vec::new();
    for _ in 0..rng.random_range(1..4) {
        let (register, cell) = (rng.random_range(0..3), rng.random_range(0..6));
        match rng.random_range(0..12) {
            0..=4 => body.push((["add", "add", "sub"].choose(rng).unwrap(), register, cell)),
            5 => body.push((["mul", "div", "mod", "load", "loadMI"].choose(rng).unwrap(), register, cell)),
            6 => body.push([("abs", register, 0), ("set", register, cell - 2)].choose(rng).copied().unwrap()),
            7 | 8 => body.push(("store", rng.random_range(0..4), rng.random_range(4..6))),
            // A write that happens on one iteration only, or on all but one.
            _ => {
                body.extend([
                    ("store", 3, 4),
                    ("load", 2, 4),
                    ("sub", 2, [1, 3][cell as usize % 2]),
                    ("jumpZero", 0, 1),
                ]);
                body.extend(rng.random::<bool>().then_some(("jump", 0, 1)));
                body.push(("add", register % 2, cell));
            }
        }
    }
    let back = -(body.len() as i64) - 3;
    [vec![("load", 3, 0)], body, vec![("sub", 3, 2), ("jumpZero", 0, 1), ("jump", 0, back), ("halt", 0, 0)]].concat()
}

fn try_out(judge: &Judge, seed: u64) -> (bool, Outcome) {
    let mut rng = SmallRng::seed_from_u64(seed);
    let (lines, constant) = (random_program(&mut rng), rng.random_range(-2..24));
    // A long loop takes far longer to unroll than an induction does.
    let last = if seed % 4 == 1 { 400 } else { 24 };
    let inputs: Vec<(i64, i64)> = (1..=last).flat_map(|n| (-2..=2).map(move |x| (n, x))).collect();
    let run = |&(n, x): &(i64, i64)| {
        interpret(&lines, std::array::from_fn(|cell| [n, x, 1, constant].get(cell).copied().unwrap_or(0))).unwrap()
    };
    let endings: Vec<([i64; 4], bool, i64)> = inputs.iter().map(run).collect();
    let (name, values): (&str, Vec<i128>) = match rng.random_range(0..5) {
        0 => ("clock", endings.iter().map(|ending| ending.2.into()).collect()),
        1 => ("overflow + r1", endings.iter().map(|ending| i128::from(ending.1) + i128::from(ending.0[1])).collect()),
        2 => (
            "r0 - n * x",
            endings.iter().zip(&inputs).map(|(ending, (n, x))| i128::from(ending.0[0]) - i128::from(n * x)).collect(),
        ),
        _ => ("r0", endings.iter().map(|ending| ending.0[0].into()).collect()),
    };
    let (low, high, is_true) = (*values.iter().min().unwrap(), *values.iter().max().unwrap(), rng.random_ratio(2, 3));
    let (low, high) = if is_true { (low, high) } else { *[(low + 1, high), (low, high - 1)].choose(&mut rng).unwrap() };
    (is_true, decide(judge, seed, &lines, (last, constant), &format!("law {low} <= {name} and {name} <= {high}")))
}

/// `last` is the greatest `n`.
pub fn decide(judge: &Judge, seed: u64, lines: &[Line], (last, constant): (i64, i64), claims: &str) -> Outcome {
    let spell = |&(mnemonic, register, operand): &Line| match mnemonic {
        "halt" => "halt\n".to_owned(),
        "abs" => format!("abs r{register}\n"),
        "jump" | "jumpZero" => format!("{mnemonic} {operand}\n"),
        _ => format!("{mnemonic} r{register} {operand}\n"),
    };
    let code: String = lines.iter().map(spell).collect();
    let text = format!(
        "free n in 1..{last}; free x in -2..2; mem[0] = n; mem[1] = x; mem[2] = 1; mem[3] = {constant}\n{code}{claims}"
    );
    judge.write("a.iam", &text);
    let program = Program::assemble(&Source::new("a.iam", &text)).unwrap();
    let open = |options| Box::new(IamSuite::of_laws(program, false, BACKEND.clone(), options).unwrap()) as _;
    judge.decide(seed, &["a.iam"], open)
}

#[test]
fn verdicts_agree_with_a_plain_interpreter() {
    compare("IAM", &PLAIN, |judge, seeds| seeds.map(|seed| try_out(judge, seed)).collect());
}
