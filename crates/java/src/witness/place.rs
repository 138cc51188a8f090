//! Finds where in the bytecode each of a witness's assumptions is to hold.

use super::claim::{Claim, variable_at};
use super::expression::{Expression, RESULT};
use super::guide::{Guide, Place};
use super::parse::parse;
use super::read::{Assumption, Timing, Witness};
use super::spot::{Spot, nondet_columns};
use crate::input::Subject;
use everypath_exec::Pc;
use everypath_jvm::machine::Value;
use everypath_jvm::program::code::Instruction;
use everypath_jvm::program::types::Kind;

struct Placer<'a> {
    subject: &'a Subject,
    /// JBMC lists every assignment that it made, to variables of its own as well.
    lists_assignments: bool,
    /// SPF and Java Ranger print six decimals.
    rounds_floats: bool,
    lists_inputs: bool,
    spots: rustc_hash::FxHashMap<Option<String>, Vec<Spot>>,
}

fn is_in_verifier(assumption: &Assumption) -> bool {
    assumption.scope.contains("Verifier.nondet")
}

/// The guide, and for each assumption why it was not placed.
pub fn place(subject: &Subject, witness: &Witness, path: &[Assumption]) -> (Guide, Vec<Option<&'static str>>) {
    let producer = witness.producer.to_lowercase();
    let mut placer = Placer {
        subject,
        lists_assignments: producer.contains("bmc") || path.iter().any(|each| each.scope.contains(":(")),
        rounds_floats: ["spf", "jpf", "ranger"].iter().any(|name| producer.contains(name)),
        lists_inputs: path.iter().any(is_in_verifier),
        spots: Default::default(),
    };
    let mut guide = Guide::default();
    let is_temporary =
        |assumption: &Assumption| assumption.text.starts_with("return_tmp") && !is_in_verifier(assumption);
    let value = |assumption: &Assumption| assumption.text.split_once('=').map(|(_, value)| value.to_owned());
    let disagree =
        |pair: &[Assumption]| is_in_verifier(&pair[0]) && is_temporary(&pair[1]) && value(&pair[0]) != value(&pair[1]);
    let contradicts_itself = path.windows(2).any(disagree);
    let mut flaws = Vec::new();
    for (position, assumption) in path.iter().enumerate() {
        let follows_input = position > 0 && is_in_verifier(&path[position - 1]);
        let placed = match assumption.flaw {
            Some(flaw) => Err(flaw),
            None if contradicts_itself && (is_in_verifier(assumption) || is_temporary(assumption)) => {
                Err("the producer's temporaries give one call two results, so only named variables are trusted")
            }
            None if is_in_verifier(assumption) && path.get(position + 1).is_some_and(is_temporary) => Err(REPEATED),
            None if is_temporary(assumption) && placer.lists_inputs && !follows_input => Err(OWN_VARIABLE),
            None => placer.place(assumption),
        };
        // The result of a call and the variable that takes it are one visit, not two.
        if let (Ok((place, _)), Some(flaw @ None), Some(&(last, _))) = (&placed, flaws.last_mut(), guide.claims.last())
            && place.variable.is_some()
            && is_temporary(&path[position - 1])
            && guide.places[last].points == place.points
        {
            guide.claims.pop();
            *flaw = Some(REPEATED);
        }
        flaws.push(placed.map(|(place, claim)| guide.add(place, claim)).err());
    }
    let has_target = |(file, line): &(String, u16)| subject.spots(Some(file)).iter().any(|spot| spot.line() == *line);
    guide.target = witness.target.clone().filter(has_target);
    (guide, flaws)
}

const REPEATED: &str = "the next assumption repeats it at the call";
const OWN_VARIABLE: &str = "it is about a variable of the producer's own";

impl Placer<'_> {
    fn place(&mut self, assumption: &Assumption) -> Result<(Place, Claim), &'static str> {
        let expression = parse(&assumption.text).ok_or("it is no Java expression that can be read")?;
        if self.lists_assignments && assumption.text.contains(" = null") {
            return Err("JBMC writes null for references that it does not know");
        }
        let expression = match expression {
            Expression::Literal(_) => {
                Expression::Binary("=", Box::new(Expression::Name(RESULT.into())), Box::new(expression))
            }
            _ => expression,
        };
        let subject = self.subject;
        let file = assumption.file.clone().or_else(|| subject.entry.class.source().map(String::from));
        let file = file.filter(|_| !is_in_verifier(assumption));
        let spots = self.spots.entry(file).or_insert_with_key(|file| subject.spots(file.as_deref()));
        if is_in_verifier(assumption) {
            let is_named = |spot: &&Spot| {
                spot.is_nondet() && spot.callee().is_some_and(|callee| assumption.scope.contains(&callee.name))
            };
            let calls: Vec<Spot> = spots.iter().filter(is_named).copied().collect();
            return self.at_calls(&calls, &expression).ok_or("the program makes no such call");
        } else if spots.is_empty() {
            return Err("its file is no part of the program");
        }
        let line = assumption.line.ok_or("it has no line")?;
        let near: Vec<Spot> =
            spots.iter().filter(|spot| [0, 1].contains(&spot.line().wrapping_sub(line))).copied().collect();
        let on_line: Vec<Spot> = near.iter().filter(|spot| spot.line() == line).copied().collect();
        let names = expression.names();
        let is_after = assumption.timing == Timing::After;

        // A declaration may break its line before the call.
        let feeds =
            |spot: &&Spot| spot.is_nondet() && [spot.code.assigned_at(spot.pc + 1).unwrap_or_default()] == names[..];
        let feeding: Vec<Spot> =
            if on_line.is_empty() { &near } else { &on_line }.iter().filter(feeds).copied().collect();
        if let Some((place, claim)) = self.at_calls(&feeding, &expression).filter(|_| is_after) {
            return Ok((Place { variable: Some(names[0].into()), ..place }, claim));
        }
        let is_parameter = self.lists_assignments && assumption.scope == "java";
        if let Some(placed) = self.at_variables(&on_line, &expression, is_after).filter(|_| !is_parameter) {
            return Ok(placed);
        } else if on_line.is_empty() {
            return Err("its line has no code");
        } else if self.lists_inputs && !assumption.text.starts_with("return_tmp") {
            return Err(OWN_VARIABLE);
        }
        let is_named = |spot: &Spot| {
            let (callee, function) = (spot.callee(), assumption.function.as_ref());
            let is_in_scope =
                !assumption.scope.contains(":(") || assumption.scope.contains(&format!(".{}:(", spot.method.name));
            is_in_scope && callee.is_some_and(|callee| function.is_none_or(|function| function.contains(&callee.name)))
        };
        let mut calls: Vec<Spot> = on_line.iter().copied().filter(|spot| spot.is_nondet() && is_named(spot)).collect();
        let columns =
            calls.first().and_then(|&call| subject.source_line(call)).map_or(Vec::new(), |text| nondet_columns(&text));
        if let Some(which) =
            columns.iter().position(|&column| Some(column) == assumption.column && columns.len() == calls.len())
        {
            calls = vec![calls[which]];
        } else if calls.is_empty() && names == [RESULT] {
            calls.extend(on_line.iter().rev().find(|spot| spot.result().is_some() && is_named(spot)));
        }
        self.at_calls(&calls, &expression)
            .ok_or("it names no variable of its line, and fits the result of no call there")
    }

    /// Its one name stands for the result, whatever the producer called that.
    fn at_calls(&self, calls: &[Spot], expression: &Expression) -> Option<(Place, Claim)> {
        let claim = |call: &Spot| match expression.equation() {
            // Some producers write `true` where they have no value.
            Some((RESULT, Value::Primitive(Kind::Boolean, 1))) if call.result() != Some("Z") => {
                Some(Claim::Holds(Expression::Literal(Value::Primitive(Kind::Boolean, 1))))
            }
            Some((_, Value::Primitive(kind, _)))
                if *kind != Kind::Boolean && Kind::of(call.result()?) != Kind::Reference =>
            {
                Some(self.claim(expression, call.result()?).unwrap_or_else(|| Claim::Holds(expression.clone())))
            }
            _ => self.claim(expression, call.result()?),
        };
        let calls: Vec<(Spot, Claim)> = calls.iter().filter_map(|call| Some((*call, claim(call)?))).collect();
        let (first, _) = calls.first().filter(|_| expression.names().len() == 1)?;
        let points = calls.iter().map(|(call, _)| call.after()).collect();
        let results = calls.iter().filter_map(|(call, _)| call.result()).collect();
        let is_uniform = calls.iter().all(|(call, _)| call.result() == first.result());
        let claim = if is_uniform { calls[0].1.clone() } else { Claim::Holds(expression.clone()) };
        Some((Place { points, results, names: Vec::new(), variable: None, timing: Timing::After, spot: *first }, claim))
    }

    /// After the line assigns one of the variables, or else where it begins.
    fn at_variables(&self, on_line: &[Spot], expression: &Expression, is_after: bool) -> Option<(Place, Claim)> {
        let mut names: Vec<String> = expression.names().into_iter().map(String::from).collect();
        let mut expression = expression.clone();
        if let Some((name, value)) = expression.equation()
            && let Some(real) = named_by_slot(name, on_line)
        {
            names = vec![real.into()];
            expression = Expression::Binary(
                "=",
                Box::new(Expression::Name(real.into())),
                Box::new(Expression::Literal(value.clone())),
            );
        }
        let text = expression.source(&|name| name.into());
        let is_known = |spot: &Spot, pc: Pc| {
            names.iter().all(|name| variable_at(self.subject.program, spot.method, pc, name).is_some())
        };
        let assigned = |spot: &Spot| match spot.instruction() {
            Instruction::StoreElement(_) => text.contains('[').then_some("[]"),
            Instruction::Put(field) if text.contains(&format!(".{}", field.name.name)) => Some(&field.name.name[..]),
            _ => spot.code.assigned_at(spot.pc).filter(|name| names.iter().any(|own| own == name)),
        };
        let stores: Vec<&Spot> =
            on_line.iter().filter(|spot| is_after && assigned(spot).is_some() && is_known(spot, spot.pc + 1)).collect();
        let (spots, timing, offset): (Vec<&Spot>, _, _) = match stores.last() {
            // An array is filled element by element, and the line is done with the last.
            Some(&last) if assigned(last) == Some("[]") => (vec![last], Timing::After, 1),
            Some(&last) => {
                (stores.iter().copied().filter(|spot| assigned(spot) == assigned(last)).collect(), Timing::After, 1)
            }
            None if self.lists_assignments && matches!(expression, Expression::Binary("=", ..)) => return None,
            None => (on_line.iter().find(|spot| is_known(spot, spot.pc)).into_iter().collect(), Timing::Before, 0),
        };
        let first = **spots.first().filter(|_| !names.is_empty())?;
        let descriptor = variable_at(self.subject.program, first.method, first.pc + offset, &names[0])?.descriptor();
        let claim = self.claim(&expression, descriptor).unwrap_or(Claim::Holds(expression));
        let points = spots.iter().map(|spot| (spot.method, spot.pc + offset)).collect();
        Some((Place { points, results: Vec::new(), names, variable: None, timing, spot: first }, claim))
    }

    /// `None` if it equates a variable of this type with a value that it cannot have.
    fn claim(&self, expression: &Expression, descriptor: &str) -> Option<Claim> {
        let Some((name, value)) = expression.equation() else { return Some(Claim::Holds(expression.clone())) };
        let value = value.as_type(descriptor)?;
        Some(match value {
            Value::Primitive(kind, _) if kind.is_float() && self.rounds_floats => Claim::Near(name.into(), value),
            _ => Claim::Is(name.into(), value),
        })
    }
}

/// Without debugging information JBMC writes `anonlocal::1i` for the int in slot 1, or `arg1i` for a parameter.
fn named_by_slot(name: &str, on_line: &[Spot]) -> Option<&'static str> {
    let numbered = name.strip_prefix("anonlocal::").or_else(|| name.strip_prefix("arg"))?;
    let slot: u16 = numbered.strip_suffix(|letter: char| letter.is_ascii_lowercase())?.parse().ok()?;
    let is_store = |spot: &&Spot| matches!(*spot.instruction(), Instruction::Store(_, own) | Instruction::Increment(own, _) if own == slot);
    on_line.iter().filter(is_store).find_map(|spot| spot.code.assigned_at(spot.pc))
}
