//! Finds where in the bytecode each of a witness's assumptions is to hold.

use super::automaton::{Edge, Operation, Timing};
use super::claim::{Claim, variable_at};
use super::expression::{Expression, RESULT};
use super::guide::Place;
use super::habits::{Habits, OWN_VARIABLE, is_in_verifier, is_temporary};
use super::locate::{File, Found};
use super::parse::parse;
use super::spot::Spot;
use crate::input::Subject;
use everypath_exec::Pc;
use everypath_jvm::program::code::Instruction;
use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;

pub struct Placer<'a> {
    pub subject: &'a Subject,
    pub habits: Habits,
}

impl Placer<'_> {
    pub fn place(&self, file: &File, assumption: &Edge) -> Found<(Place, Claim)> {
        let written = parse(&assumption.text).ok_or("it is no Java expression that can be read")?;
        if self.habits.lists_assignments && assumption.text.contains(" = null") {
            return Err("JBMC writes null for references that it does not know");
        }
        let expression = match written {
            Expression::Literal(_) if assumption.operation != Operation::Statement => {
                Expression::Binary("=", Box::new(Expression::Name(RESULT.into())), Box::new(written.clone()))
            }
            _ => written.clone(),
        };
        let spots = &file.spots;
        if is_in_verifier(assumption) {
            let is_named = |spot: &&Spot| {
                spot.is_nondet() && spot.callee().is_some_and(|callee| assumption.scope.contains(&callee.name))
            };
            let calls: Vec<Spot> = spots.iter().filter(is_named).copied().collect();
            return self.at_calls(&calls, &expression).ok_or("the program makes no such call");
        } else if assumption.operation == Operation::Return(None) && assumption.column.is_some() {
            return self
                .at_calls(&[file.call(assumption)?], &expression)
                .ok_or("it does not fit the result of its call");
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
        let is_parameter = self.habits.lists_assignments && assumption.scope == "java";
        if let Some(placed) = self.at_variables(&on_line, &expression, is_after).filter(|_| !is_parameter) {
            return Ok(placed);
        } else if on_line.is_empty() {
            return Err("its line has no code");
        } else if self.habits.lists_inputs && !is_temporary(assumption) {
            return Err(OWN_VARIABLE);
        }
        let function = match &assumption.operation {
            Operation::Return(Some(function)) => Some(function),
            _ => assumption.function.as_ref(),
        };
        let is_named = |spot: &Spot| {
            let is_in_scope =
                !assumption.scope.contains(":(") || assumption.scope.contains(&format!(".{}:(", spot.method.name));
            is_in_scope && spot.callee().is_some_and(|callee| function.is_none_or(|it| it.contains(&callee.name)))
        };
        let mut calls: Vec<Spot> = on_line.iter().copied().filter(|spot| spot.is_nondet() && is_named(spot)).collect();
        let is_constant = written.names().is_empty() && !matches!(assumption.operation, Operation::Return(_));
        if calls.is_empty() && names == [RESULT] && !(is_constant && function.is_none()) {
            calls.extend(match assumption.operation {
                Operation::Return(None) => file.call(assumption).ok(),
                _ => on_line.iter().rev().copied().find(|spot| spot.result().is_some() && is_named(spot)),
            });
        }
        match self.at_calls(&calls, &expression) {
            Some(placed) => Ok(placed),
            None if is_constant && (calls.is_empty() || names.is_empty()) => {
                Ok((Place { passing: Vec::new(), ..file.visits(self.subject, Some(line))? }, Claim::Holds(written)))
            }
            None => Err("it names no variable of its line, and fits the result of no call there"),
        }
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
        Some((Place { points, results, ..Place::at(*first, Timing::After) }, claim))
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
            names.iter().all(|name| variable_at(self.subject.code.program, spot.method, pc, name).is_some())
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
            None if self.habits.lists_assignments && matches!(expression, Expression::Binary("=", ..)) => return None,
            None => (on_line.iter().find(|spot| is_known(spot, spot.pc)).into_iter().collect(), Timing::Before, 0),
        };
        let first = **spots.first().filter(|_| !names.is_empty())?;
        let descriptor =
            variable_at(self.subject.code.program, first.method, first.pc + offset, &names[0])?.descriptor();
        let claim = self.claim(&expression, descriptor).unwrap_or(Claim::Holds(expression));
        let points = spots.iter().map(|spot| (spot.method, spot.pc + offset)).collect();
        Some((Place { points, names, ..Place::at(first, timing) }, claim))
    }

    /// `None` if it equates a variable of this type with a value that it cannot have.
    fn claim(&self, expression: &Expression, descriptor: &str) -> Option<Claim> {
        let Some((name, value)) = expression.equation() else { return Some(Claim::Holds(expression.clone())) };
        let value = value.as_type(descriptor)?;
        Some(match value {
            Value::Primitive(kind, _) if kind.is_float() && self.habits.rounds_floats => {
                Claim::Near(name.into(), value)
            }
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
