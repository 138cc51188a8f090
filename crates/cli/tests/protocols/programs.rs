//! Small protocols, and claims about them.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

/// A write of more than this reverts, and so does a greater amount.
pub const MOST_VALUE: u8 = 3;
pub const MOST_AMOUNT: u8 = 2;
/// The only keys that the functions take.
pub const MEMBERS: [u64; 2] = [0xA11CE, 0xB0B00];

/// In the order of their slots. The mapping `held` comes next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Left,
    Right,
    Total,
    Phase,
    Lock,
}

pub const SCALARS: [Scalar; 5] = [Scalar::Left, Scalar::Right, Scalar::Total, Scalar::Phase, Scalar::Lock];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    /// The sender or the first argument. In a claim, its parameter.
    Own,
    Other,
    Member(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    Of(Scalar),
    Held(Key),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Number(u8),
    At(Place),
    Amount,
    /// A local variable, which a call may make stale.
    Cached,
    /// Of `held`, by `ep.sum`.
    Sum,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Equal,
    Unequal,
    AtMost,
}

/// The sum of the values on the left is so related to that on the right.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition(pub Vec<Value>, pub Relation, pub Vec<Value>);

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Require(Condition),
    Set(Place, Value),
    Raise(Place, Value),
    Lower(Place, Value),
    Cache(Value),
    CallSender { must_succeed: bool },
}

#[derive(Debug)]
pub struct Protocol {
    pub is_keyed_by_sender: bool,
    /// What the constructor puts in `Left`.
    pub start: u8,
    pub functions: Vec<Vec<Statement>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Claim {
    Invariant {
        given: Option<Condition>,
        holds: Condition,
    },
    /// It relates `Cached`, which is the value before any one call, to the state after it.
    Rule(Value, Condition),
}

use Place::{Held, Of};
use Relation::{AtMost, Equal, Unequal};
use Scalar::{Left, Lock, Phase, Right, Total};
use Statement::{Cache, CallSender, Lower, Raise, Require, Set};
use Value::{Amount, At, Cached, Number, Sum};

fn is(scalar: Scalar, number: u8) -> Condition {
    Condition(vec![At(Of(scalar))], Equal, vec![Number(number)])
}

fn body(rng: &mut SmallRng) -> Vec<Statement> {
    let (own, other, total, phase) = (Held(Key::Own), Held(Key::Other), Of(Total), rng.random_range(0..2));
    match rng.random_range(0..10) {
        0 => vec![Lower(own, Amount), Lower(total, Amount)],
        1 => vec![Cache(At(own)), Set(own, Number(0)), Lower(total, Cached)],
        2 => vec![Cache(At(own)), Lower(total, Cached), Set(own, Number(0))],
        3 => vec![Lower(own, Amount), Raise(other, Amount)],
        4 => vec![Cache(At(other)), Lower(own, Amount), Set(other, Cached), Raise(other, Amount)],
        5 => vec![Require(is(Phase, phase)), Set(Of(Phase), Number(phase + 1)), Set(Of(Right), At(total))],
        6 => {
            let is_reached = Condition(vec![Number(rng.random_range(1..=MOST_VALUE))], AtMost, vec![At(total)]);
            vec![Require(is(Phase, phase)), Require(is_reached), Set(Of(Phase), Number(phase + 1))]
        }
        7 => vec![Lower(Of(Left), Amount), Raise(Of(Right), Amount)],
        8 => vec![Cache(At(Of(Left))), Set(Of(Left), Cached), Lower(Of(Left), Amount), Raise(Of(Right), Amount)],
        _ => vec![Require(is(Phase, 0)), Set(Of(Phase), Number(1)), Set(Of(Phase), Number(0))],
    }
}

impl Protocol {
    pub fn new(rng: &mut SmallRng) -> Protocol {
        let deposit = vec![Raise(Held(Key::Own), Amount), Raise(Of(Total), Amount)];
        let mut functions = vec![deposit];
        functions.extend((0..rng.random_range(1..4)).map(|_| body(rng)));
        let has_lock = rng.random_bool(0.4);
        for function in &mut functions {
            if rng.random_ratio(1, 12) {
                function.remove(rng.random_range(0..function.len()));
            }
            if rng.random() {
                function.insert(rng.random_range(0..=function.len()), CallSender { must_succeed: rng.random() });
            }
            if rng.random_ratio(1, 5) {
                function.insert(0, Require(is(Phase, rng.random_range(0..2))));
            }
            if has_lock && rng.random_ratio(5, 6) {
                function.splice(..0, [Require(is(Lock, 0)), Set(Of(Lock), Number(1))]);
                function.push(Set(Of(Lock), Number(0)));
            }
        }
        Protocol { is_keyed_by_sender: rng.random(), start: rng.random_range(1..=MOST_VALUE), functions }
    }
}

fn variable(rng: &mut SmallRng) -> Value {
    match rng.random_range(0..8) {
        0 => Sum,
        1 => At(Held(Key::Own)),
        2 => At(Held(Key::Member(rng.random_range(0..MEMBERS.len())))),
        _ => At(Of(*SCALARS.choose(rng).unwrap())),
    }
}

impl Claim {
    pub fn new(rng: &mut SmallRng) -> Claim {
        let relation = *[Equal, Unequal, AtMost, AtMost].choose(rng).unwrap();
        let (one, number) = (variable(rng), Number(rng.random_range(0..=MOST_VALUE)));
        let [left, right] = match rng.random_range(0..7) {
            0 => {
                let [left, right] = if rng.random() { [Cached, one] } else { [one, Cached] };
                let slack = Number(rng.random_range(0..=MOST_AMOUNT));
                return Claim::Rule(one, Condition(vec![left], AtMost, vec![right, slack]));
            }
            1 => [vec![Sum], vec![At(Of(Total))]],
            2 => [[0, 1].map(|member| At(Held(Key::Member(member)))).into(), vec![At(Of(Total))]],
            3 => [vec![At(Of(Left)), At(Of(Right))], vec![number]],
            4 => [vec![one], vec![number]],
            _ => [vec![one], vec![variable(rng)]],
        };
        let holds = if rng.random() { Condition(left, relation, right) } else { Condition(right, relation, left) };
        Claim::Invariant { given: rng.random_ratio(1, 4).then(|| is(Phase, rng.random_range(0..3))), holds }
    }

    pub fn has_parameter(&self) -> bool {
        let (Claim::Invariant { holds, .. } | Claim::Rule(_, holds)) = self;
        holds.0.iter().chain(&holds.2).any(|&value| value == At(Held(Key::Own)))
    }
}
