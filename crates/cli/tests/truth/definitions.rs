//! IAM loops against definitions by recursion, which they compute, or all but at one step.

use crate::iam::{Line, decide, interpret};
use crate::inductive::LONGEST;
use crate::{INDUCTIVE, Judge, Outcome, compare};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

fn try_out(judge: &Judge, seed: u64) -> (bool, Outcome) {
    let mut rng = SmallRng::seed_from_u64(seed);
    let (first, constant, last) = (rng.random_range(0..3), rng.random_range(2..9), i64::from(LONGEST));
    // A mnemonic, its cell, and the same in a law.
    let operations =
        [("add", 1, "+ x".into()), ("sub", 3, format!("- {constant}")), ("mul", 3, format!("* {constant}"))];
    let steps: Vec<&(&str, i64, String)> = (0..2).map(|_| operations.choose(&mut rng).unwrap()).collect();
    let body = steps.iter().map(|&&(mnemonic, cell, _)| (mnemonic, 0, cell));
    let ending = [("sub", 3, 2), ("jumpZero", 0, 1), ("jump", 0, -5), ("halt", 0, 0)];
    let lines: Vec<Line> = [("set", 0, first), ("load", 3, 0)].into_iter().chain(body).chain(ending).collect();

    let anywhere = rng.random_range(262..last);
    let (when, fault) = (*[anywhere, last, last + 1].choose(&mut rng).unwrap(), rng.random_range(0..6));
    let definition = steps.iter().fold(String::from("f(k - 1)"), |inner, (.., text)| format!("({inner} {text})"));
    let extra =
        [format!("+ (k == {when})"), format!("+ 0 * (1 div (k - {when}))")].get(fault).cloned().unwrap_or_default();
    let holds = |x: i64| {
        let mut expected = first;
        (1..=last).all(|n| {
            expected = steps.iter().fold(expected, |value, step| match step.0 {
                "add" => value.wrapping_add(x),
                "sub" => value.wrapping_sub(constant),
                _ => value.wrapping_mul(constant),
            });
            expected = expected.wrapping_add((fault == 0 && n == when).into());
            let memory = std::array::from_fn(|cell| [n, x, 1, constant].get(cell).copied().unwrap_or(0));
            interpret(&lines, memory).unwrap().0[0] == expected && !(fault == 1 && n == when)
        })
    };
    let claims = format!("f(k) := k <= 0 ? {first} : {definition} {extra}\nlaw r0 == f(n) as i64");
    ((-2..=2).all(holds), decide(judge, seed, &lines, (last, constant), &claims))
}

#[test]
fn loops_against_definitions_agree_with_a_plain_interpreter() {
    compare("IAM with definitions", &INDUCTIVE, |judge, seeds| seeds.map(|seed| try_out(judge, seed)).collect());
}
