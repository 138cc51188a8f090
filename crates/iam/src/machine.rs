//! The machine, its claims, and the positions in its programs.

use crate::program::{Input, Program};
use everypath_exec::{Pc, Rank, rank_blocks};
use everypath_syntax::{Expr, Source};
use rustc_hash::FxHashMap;

pub type Cx<'a> = everypath_exec::Cx<'a, Iam>;

/// How many positions each program has: its start, its instructions, one past them, and its end.
const STRIDE: usize = 2048;

/// What is claimed besides that the programs halt and keep their invariants.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Claim {
    Nothing,
    Law(usize),
    AllLaws,
    SameOutputs,
}

/// The final clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FinalClock;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Point {
    Start,
    /// One past the last is a fault.
    Instruction(usize),
    End,
}

pub struct Iam {
    pub programs: Vec<Program>,
    /// Shared by the programs.
    pub inputs: Vec<Input>,
    /// What two programs must agree on.
    pub outputs: Vec<(Source, Expr)>,
    pub(crate) is_overflow_read: bool,
    pub(crate) ranks: FxHashMap<Pc, Rank>,
}

pub fn pc_of(program: usize, point: Point) -> Pc {
    let offset = match point {
        Point::Start => 0,
        Point::Instruction(index) => index + 1,
        Point::End => STRIDE - 1,
    };
    (program * STRIDE + offset) as Pc
}

/// The program and the point in it.
pub fn locate(pc: Pc) -> (usize, Point) {
    let point = match pc as usize % STRIDE {
        0 => Point::Start,
        offset if offset == STRIDE - 1 => Point::End,
        offset => Point::Instruction(offset - 1),
    };
    (pc as usize / STRIDE, point)
}

/// Ranks each position that can be reached in more than one way, or from a branch.
pub fn rank(programs: &[Program]) -> FxHashMap<Pc, Rank> {
    let (mut found, mut successors) = (vec![0], Vec::<Vec<usize>>::new());
    while let Some(&pc) = found.get(successors.len()) {
        let next: Vec<Pc> = match locate(pc) {
            (program, Point::Start) => vec![pc_of(program, Point::Instruction(0))],
            (program, Point::End) => (program + 1..programs.len()).map(|next| pc_of(next, Point::Start)).collect(),
            (program, Point::Instruction(index)) => programs[program]
                .successors(index)
                .into_iter()
                .map(|next| pc_of(program, next.map_or(Point::End, Point::Instruction)))
                .collect(),
        };
        let number = |pc: Pc| {
            found.extend((!found.contains(&pc)).then_some(pc));
            found.iter().position(|&known| known == pc).expect("it was just added")
        };
        successors.push(next.into_iter().map(number).collect());
    }
    let mut weights = vec![0; found.len()];
    successors.iter().for_each(|next| next.iter().for_each(|&block| weights[block] += next.len()));
    found
        .into_iter()
        .zip(rank_blocks(&successors))
        .zip(weights)
        .filter(|&(_, weight)| weight > 1)
        .map(|(ranked, _)| ranked)
        .collect()
}
