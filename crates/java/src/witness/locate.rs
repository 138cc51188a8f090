//! Finds the instructions that an edge's location and operation stand for.

use super::automaton::{Edge, Operation, Timing};
use super::claim::Claim;
use super::condition::{Condition, Conditions};
use super::expression::RESULT;
use super::guide::Place;
use super::parse::parse;
use super::source::{Source, children, last_line};
use super::spot::{Point, Spot};
use crate::files::read_text;
use crate::input::Subject;
use everypath_exec::Pc;
use everypath_jvm::program::class::Origin;
use everypath_jvm::program::code::Instruction;

pub type Found<T> = Result<T, &'static str>;

const NO_SOURCE: &str = "its source file is needed to place it";
const NO_CODE: &str = "its line has no code";

/// The code of a source file, or of the whole program.
pub struct File {
    pub spots: Vec<Spot>,
    source: Option<(Source, Conditions)>,
}

/// Producers qualify a function's name in several ways.
fn is_named(function: &str, name: &str) -> bool {
    function.split('(').next().unwrap_or_default().trim_end_matches(':').rsplit(['.', ':']).next() == Some(name)
}

fn targets(spot: Spot) -> Vec<Pc> {
    match spot.instruction() {
        &Instruction::Branch { taken, otherwise, .. } => vec![otherwise, taken],
        Instruction::Switch { cases, default } => cases.iter().map(|case| case.1).chain([*default]).collect(),
        &Instruction::Goto(target) => vec![target],
        _ => Vec::new(),
    }
}

impl File {
    pub fn open(subject: &Subject, name: Option<&str>) -> File {
        let spots = subject.spots(name);
        let class = spots.first().map(|spot| spot.method.class).filter(|_| name.is_some());
        let class = class.filter(|class| spots.iter().all(|spot| spot.method.class.source() == class.source()));
        let source = class.and_then(|class| read_text(subject.code.source_of(class)?).ok()).map(Source::new);
        File { spots, source: source.map(|source| (Conditions::of(&source), source)).map(|(a, b)| (b, a)) }
    }

    /// The edge, with its offset as a line and a column.
    pub fn settle(&self, edge: &Edge) -> Found<Edge> {
        let mut edge = edge.clone();
        match (edge.offsets[0].or(edge.offsets[1]), &self.source) {
            _ if self.spots.is_empty() => return Err("its file is no part of the program"),
            (Some(offset), Some((source, _))) => {
                let (line, column) = source.position(source.byte_at(offset).ok_or("its offset is past the end")?);
                // Offsets shift with line ends, and then the line has to do.
                edge.column = Some(column).filter(|_| *edge.line.get_or_insert(line) == line);
            }
            (Some(_), None) if edge.line.is_none() => return Err(NO_SOURCE),
            _ => {}
        }
        Ok(edge)
    }

    fn on_line(&self, line: Option<u16>) -> impl Iterator<Item = Spot> {
        self.spots.iter().copied().filter(move |spot| spot.line() > 0 && line.is_none_or(|line| spot.line() == line))
    }

    /// Class files tell lines apart, but not the statements of one line.
    pub fn check_column(&self, edge: &Edge) -> Found<()> {
        let (Some((line, column)), Some((source, _))) = (edge.line.zip(edge.column), &self.source) else {
            return Ok(());
        };
        match source.statements(line).get(1).is_some_and(|second| source.column(second.start_byte()) <= column) {
            true => Err("its statement is not the first of its line"),
            false => Ok(()),
        }
    }

    /// Where a run comes to the line, or to any. It passes through the line's other operations.
    pub fn visits(&self, subject: &Subject, line: Option<u16>) -> Found<Place> {
        let mut entered = rustc_hash::FxHashSet::default();
        for &jump in &self.spots {
            let leaves = |&pc: &Pc| pc <= jump.pc || jump.code.lines[pc as usize] != jump.line_in_effect();
            entered.extend(targets(jump).into_iter().filter(leaves).map(|pc| (std::ptr::from_ref(jump.method), pc)));
        }
        let mut place = Place::at(self.on_line(line).next().ok_or(NO_CODE)?, Timing::Before);
        for spot in self.on_line(line) {
            let previous = spot.previous().filter(|previous| previous.line() > 0 || previous.pc > 0);
            let has_run_program = |call: Spot| {
                let class = call.callee().and_then(|callee| subject.code.program.class(&callee.class).ok());
                !call.is_nondet()
                    && class.is_some_and(|class| class.origin == Origin::Program && !class.name.ends_with("/Verifier"))
            };
            use Instruction::*;
            match previous.map(|previous| (previous, previous.instruction())) {
                _ if entered.contains(&(std::ptr::from_ref(spot.method), spot.pc)) => place.points.push(spot.point()),
                None => place.points.push(spot.point()),
                Some((previous, _)) if previous.line_in_effect() != spot.line() || has_run_program(previous) => {
                    place.points.push(spot.point())
                }
                Some((_, Invoke(_) | Store(..) | Increment(..) | Put(_) | StoreElement(_) | Branch { .. })) => {
                    place.passing.push(spot.point())
                }
                _ => {}
            }
        }
        Ok(place)
    }

    /// Where the conditions at the edge's location turn out to have `value`.
    pub fn branch(&self, edge: &Edge, value: bool, is_waypoint: bool) -> Found<Place> {
        let (source, conditions) = self.source.as_ref().ok_or(NO_SOURCE)?;
        let is_here = |condition: &Condition| {
            let has = |line| condition.keywords.iter().any(|word| word.0 == line);
            edge.line.is_none_or(|line| has(line) || (condition.lines.0..=condition.lines.1).contains(&line))
        };
        let mut numbers: Vec<usize> = (0..conditions.all.len()).filter(|&it| is_here(&conditions.all[it])).collect();
        let position = edge.line.zip(edge.column);
        if let (Some(_), [Some(start), end]) = (position, edge.offsets) {
            // A part of a condition is no branch of the source.
            let [start, end] = [Some(start), end].map(|offset| offset.and_then(|offset| source.byte_at(offset)));
            numbers.retain(|&number| {
                let Condition { bytes, keywords, .. } = &conditions.all[number];
                let begins = start.is_some_and(|start| start == bytes.start || start + 1 == bytes.start);
                (begins && end.is_none_or(|end| end + 1 >= bytes.end))
                    || position.is_some_and(|it| keywords.contains(&it))
            });
        } else if let Some(position) = position.filter(|_| numbers.len() > 1) {
            numbers.retain(|&number| conditions.all[number].keywords.contains(&position));
        } else if is_waypoint {
            let order = |&number: &usize| (conditions.all[number].is_assertion, conditions.all[number].keywords.last());
            numbers = Vec::from_iter(numbers.into_iter().min_by_key(order));
        } else if numbers.iter().any(|&number| !conditions.all[number].is_assertion) {
            numbers.retain(|&number| !conditions.all[number].is_assertion);
        }
        let outcomes: Option<Vec<_>> = numbers.iter().map(|&it| conditions.outcomes(it, value, &self.spots)).collect();
        let outcomes = outcomes.ok_or("its condition cannot be told from the other jumps of its line")?.concat();
        let mut place = Place::at(outcomes.first().ok_or("there is no condition at its location")?.0, Timing::After);
        place.outcomes.extend(outcomes.iter().map(|(spot, is_taken)| (spot.point(), *is_taken)));
        Ok(place)
    }

    /// `label` is a number or `default`.
    pub fn case(&self, edge: &Edge, label: &str) -> Found<(Place, Claim)> {
        let is_switch = |spot: &Spot| matches!(spot.instruction(), Instruction::Switch { .. });
        let [spot] = self.on_line(edge.line).filter(is_switch).collect::<Vec<Spot>>()[..] else {
            return Err("its line does not have exactly one switch over a number");
        };
        let is_translated = |spot: Spot| {
            matches!(spot.instruction(), Instruction::InvokeDynamic(_))
                || spot.callee().is_some_and(|it| it.name == "ordinal")
        };
        let text = match (spot.instruction(), label.parse::<i32>()) {
            _ if self.on_line(edge.line).any(is_translated) => return Err("its switch is not over a number"),
            (_, Ok(key)) => format!("{RESULT} == {key}"),
            (Instruction::Switch { cases, default }, _) if label == "default" => {
                let labelled = cases.iter().filter(|case| case.1 != *default);
                labelled.fold("true".into(), |text, case| format!("{text} & {RESULT} != {}", case.0))
            }
            _ => return Err("its branch is neither a truth value, a number nor `default`"),
        };
        let claim = Claim::Holds(parse(&text).ok_or("its switch has too many cases")?);
        Ok((Place { results: vec!["I"], ..Place::before(&[spot], Timing::Ready)? }, claim))
    }

    /// The call whose parenthesis closes at the column, or else the first to close on the line.
    pub fn call(&self, edge: &Edge) -> Found<Spot> {
        let (source, line) = (&self.source.as_ref().ok_or(NO_SOURCE)?.0, edge.line.ok_or("it has no line")?);
        let mut calls = source.calls(line);
        if let Some(column) = edge.column.filter(|_| calls.len() > 1) {
            calls.retain(|call| call.end == (line, column));
        }
        let call = calls.first().ok_or("no call ends at its location")?;
        let written: Vec<_> =
            source.calls(call.line).into_iter().filter(|it| (it.name, it.line) == (call.name, call.line)).collect();
        let is_alike = |spot: &Spot| spot.callee().is_some_and(|callee| callee.name == call.name);
        let found: Vec<Spot> = self.on_line(Some(call.line)).filter(is_alike).collect();
        let is_regular = found.len() == written.len() && found.iter().all(|spot| spot.method == found[0].method);
        let position = written.iter().position(|other| other.end == call.end).filter(|_| is_regular);
        Ok(found[position.ok_or("its call cannot be told from the others of its line")?])
    }

    /// For an edge that enters or leaves a function, or enters a loop.
    pub fn crossing(&self, edge: &Edge) -> Found<Place> {
        let calls = |function: &Option<String>| -> Found<Vec<Spot>> {
            let Some(function) = function else { return Ok(vec![self.call(edge)?]) };
            let is_it = |spot: &Spot| spot.callee().is_some_and(|callee| is_named(function, &callee.name));
            Ok(self.on_line(edge.line).filter(|spot| edge.line.is_some() && is_it(spot)).collect())
        };
        let is_in = |function: &Option<String>, spot: &Spot| {
            function.as_ref().is_some_and(|it| is_named(it, &spot.method.name))
        };
        match &edge.operation {
            Operation::Enter(function) => match calls(function)? {
                // An assumption is about the frame that was entered.
                calls if !calls.is_empty() && edge.text.is_empty() => Place::before(&calls, Timing::Ready),
                _ => self.starts(edge, |spot| is_in(function, spot)),
            },
            Operation::Return(function) => match calls(function)? {
                calls if !calls.is_empty() => {
                    Ok(Place { points: calls.iter().map(Spot::after).collect(), ..Place::at(calls[0], Timing::After) })
                }
                _ => {
                    let returns =
                        |spot: &Spot| is_in(function, spot) && matches!(spot.instruction(), Instruction::Return(_));
                    Place::before(&Vec::from_iter(self.on_line(edge.line).filter(returns)), Timing::Ready)
                }
            },
            _ => self.loop_entries(edge.line),
        }
    }

    /// Of the functions whose header or first statement is on the edge's line.
    fn starts(&self, edge: &Edge, is_wanted: impl Fn(&Spot) -> bool) -> Found<Place> {
        let is_first = |spot: &Spot| spot.previous().is_none_or(|previous| previous.line_in_effect() == 0);
        let is_near = |spot: &Spot| {
            let is_blank = |line| self.on_line(Some(line)).next().is_none();
            edge.line.is_none_or(|line| line <= spot.line() && (line..spot.line()).all(is_blank))
        };
        let firsts: Vec<Spot> = self.on_line(None).filter(is_wanted).filter(is_first).filter(is_near).collect();
        // The first statement may be a loop, which comes back to its own start.
        let points = firsts.iter().map(|first| (first.method, Pc::from(!first.code.handlers.is_empty()))).collect();
        let timing = if edge.text.is_empty() { Timing::After } else { Timing::Before };
        Ok(Place { points, ..Place::before(&firsts, timing)? })
    }

    fn loop_entries(&self, line: Option<u16>) -> Found<Place> {
        let back =
            |jump: Spot| targets(jump).into_iter().filter(move |&pc| pc <= jump.pc).map(move |pc| (jump.method, pc));
        let heads: Vec<Point> = self.on_line(None).flat_map(back).collect();
        let mut place = None;
        for &jump in self.spots.iter().filter(|jump| line.is_none_or(|line| jump.line_in_effect() == line)) {
            for (way, _) in targets(jump).into_iter().enumerate().filter(|&(_, pc)| heads.contains(&(jump.method, pc)))
            {
                let place = place.get_or_insert_with(|| Place::at(jump, Timing::Ready));
                match jump.instruction() {
                    Instruction::Branch { .. } => place.outcomes.push((jump.point(), way == 1)),
                    Instruction::Goto(_) => place.points.push(jump.point()),
                    _ => return Err("a switch leads straight to its loop"),
                }
            }
        }
        place.ok_or("no loop is entered from its line")
    }

    /// The instructions of the statement that a run must fail in.
    pub fn target(&self, edge: &Edge) -> Found<Vec<Point>> {
        let line = edge.line.ok_or("it has no line")?;
        let statements = self.source.as_ref().map_or(Vec::new(), |(source, _)| source.statements(line));
        let ends = statements.iter().filter(|&&node| {
            !children(node).iter().any(|it| it.kind() == "block" || it.kind().ends_with("_statement"))
        });
        let lines = line..=ends.map(|&node| last_line(node)).max().unwrap_or(line);
        let is_inside = |spot: &&Spot| match *spot.instruction() {
            Instruction::FailAssertion(first) if (first..=spot.line()).contains(&line) => true,
            _ => lines.contains(&spot.line()),
        };
        let mut spots: Vec<Spot> = self.spots.iter().filter(is_inside).copied().collect();
        if let (Some(column), Some((source, _)), 2..) = (edge.column, &self.source, statements.len()) {
            let named = statements.iter().rfind(|node| source.column(node.start_byte()) <= column);
            let assertions: Vec<_> = statements.iter().filter(|node| node.kind() == "assert_statement").collect();
            spots.retain(|spot| matches!(spot.instruction(), Instruction::FailAssertion(_)));
            let is_regular = spots.len() == assertions.len() && spots.iter().all(|spot| spot.method == spots[0].method);
            let position = assertions.iter().position(|&node| Some(node) == named).filter(|_| is_regular);
            let end = spots[position.ok_or("its statement cannot be told from the others of its line")?];
            let is_start = |spot: &Spot| matches!(spot.instruction(), Instruction::Get(it) if it.name.name == "$assertionsDisabled");
            spots = std::iter::successors(Some(end), |spot| spot.previous().filter(|_| !is_start(spot))).collect();
        }
        if spots.is_empty() { Err(NO_CODE) } else { Ok(spots.iter().map(Spot::point).collect()) }
    }
}
