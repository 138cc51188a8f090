//! Functions and laws over `Int` and its lists, as Lean source. Lean gives `x % 0` a value, so a theorem also states that nothing traps.

use crate::program::{Expr, Law, Op, Program, Type};
use crate::prove::{Recursion, groups};
use std::collections::{BTreeMap, BTreeSet};

/// Every name gets a number, so none is a keyword or hides one of Lean's.
fn identifier(name: &str, number: usize) -> String {
    let plain: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
    format!("{}{plain}_{number}", if plain.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "x" })
}

fn lean_type(ty: Type) -> &'static str {
    if ty.is_list() { "List Int" } else { "Int" }
}

fn binders(names: &[String], types: impl Iterator<Item = Type>) -> String {
    names.iter().zip(types).map(|(name, ty)| format!(" ({name} : {})", lean_type(ty))).collect()
}

/// Whether it speaks only of the variables of its function or law.
fn is_outermost(expr: &&Expr) -> bool {
    expr.is_without_let()
}

/// The name of a law's free function with so many arguments.
fn free(number: usize, arity: usize) -> String {
    format!("free{number}of{arity}")
}

/// It may unfold the `definitions`.
fn grind(definitions: &str) -> String {
    if definitions.is_empty() { "grind".into() } else { format!("grind [{definitions}]") }
}

struct Writer<'p> {
    program: &'p Program,
    /// The functions with a second definition, which says when they return.
    partial: BTreeSet<usize>,
    /// Those of them that take a list, and have a theorem that they always do.
    total: BTreeSet<usize>,
}

impl Writer<'_> {
    fn name(&self, function: usize) -> String {
        identifier(&self.program.functions[function].name, function)
    }

    fn definitions_of(&self, function: usize) -> Vec<String> {
        let has_condition = self.partial.contains(&function) && !self.total.contains(&function);
        [self.name(function)].into_iter().chain(has_condition.then(|| self.name(function) + "_returns")).collect()
    }

    fn term(&self, expr: &Expr, names: &[String]) -> String {
        let args: Vec<String> = expr.args.iter().map(|arg| self.term(arg, names)).collect();
        let infix = |operator: &str| format!("({} {operator} {})", args[0], args[1]);
        match (&expr.op, expr.args.iter().map(|arg| &arg.op).collect::<Vec<_>>().as_slice()) {
            (Op::Bool(value), _) => if *value { "True" } else { "False" }.into(),
            (Op::Int(value), _) => format!("({value} : Int)"),
            (&Op::Variable(at), _) => names[at].clone(),
            (Op::Bound(at, _), _) => format!("bound{at}"),
            (&Op::Let(at, ty), _) => format!("(let bound{at} : {} := {}; {})", lean_type(ty), args[0], args[1]),
            (Op::Nil(_), _) => "([] : List Int)".into(),
            (Op::Cons(_), _) => infix("::"),
            (Op::First(_), _) => format!("(List.headD {} 0)", args[0]),
            (Op::Rest(_), _) => format!("(List.tail {})", args[0]),
            (Op::IsNil(_), _) => format!("({} = [])", args[0]),
            (&Op::Free(number), _) => format!("({} {})", free(number, args.len()), args.join(" ")),
            (Op::Add(_), _) => infix("+"),
            (Op::Subtract(_), [Op::Int(zero), _]) if zero.bits() == 0 => format!("(-{})", args[1]),
            (Op::Subtract(_), _) => infix("-"),
            (Op::Multiply(_), _) => infix("*"),
            (Op::Quotient, _) => format!("(Int.tdiv {} {})", args[0], args[1]),
            (Op::Remainder, _) => format!("(Int.tmod {} {})", args[0], args[1]),
            (Op::Power, [_, Op::Int(exponent)]) if !expr.is_partial() => format!("({} ^ ({exponent} : Nat))", args[0]),
            (Op::Power, _) => format!("({} ^ Int.toNat {})", args[0], args[1]),
            (Op::Wrap(bits), _) => format!("(Int.bmod {} (2 ^ {bits}))", args[0]),
            (&Op::Compare(relation, _), _) => infix(["<", "≤", "=", "≥", ">"][relation as usize]),
            (Op::Not, _) => format!("(¬{})", args[0]),
            (Op::If(Type::Bool), [_, _, Op::Bool(false)]) => infix("∧"),
            (Op::If(Type::Bool), [_, Op::Bool(true), _]) => format!("({} ∨ {})", args[0], args[2]),
            (Op::If(_), _) => format!("(if {} then {} else {})", args[0], args[1], args[2]),
            (&Op::Call(function), _) => format!("({} {})", self.name(function), args.join(" ")),
            (op, _) => unreachable!("{op:?} is not exported"),
        }
    }

    /// `None` if `expr` cannot trap.
    fn returns(&self, expr: &Expr, names: &[String]) -> Option<String> {
        let term = |at: usize| self.term(&expr.args[at], names);
        let mut parts: Vec<Option<String>> = expr.args.iter().map(|arg| self.returns(arg, names)).collect();
        match expr.op {
            Op::If(_) if parts[1..].iter().any(Option::is_some) => {
                let [a, b] = [1, 2].map(|at| parts[at].take().unwrap_or("True".into()));
                parts.push(Some(format!("(if {} then {a} else {b})", term(0))));
            }
            Op::Let(at, ty) => {
                parts[1] =
                    parts[1].take().map(|body| format!("(let bound{at} : {} := {}; {body})", lean_type(ty), term(0)));
            }
            Op::First(_) | Op::Rest(_) => parts.push(Some(format!("({} ≠ [])", term(0)))),
            Op::Call(function) if self.partial.contains(&function) => {
                let args: Vec<String> = (0..expr.args.len()).map(term).collect();
                parts.push(Some(format!("({}_returns {})", self.name(function), args.join(" "))));
            }
            Op::Quotient | Op::Remainder if expr.is_partial() => parts.push(Some(format!("({} ≠ 0)", term(1)))),
            Op::Power if expr.is_partial() => parts.push(Some(format!("({} ≥ 0)", term(1)))),
            _ => {}
        }
        parts.into_iter().flatten().reduce(|a, b| format!("({a} ∧ {b})"))
    }

    /// Facts that tactics do not find by themselves, about the divisions and products in `roots`.
    fn hints(&self, roots: &[&Expr], names: &[String]) -> String {
        let mut hints = BTreeSet::new();
        for part in roots.iter().flat_map(|root| root.parts()).filter(is_outermost) {
            let lemma = match part.op {
                Op::Quotient => "tdiv_cases",
                Op::Remainder => "tmod_bounds",
                Op::Multiply(_) if part.args.iter().all(|arg| !matches!(arg.op, Op::Int(_))) => "product_signs",
                _ => continue,
            };
            hints.insert(format!(
                "have := {lemma} {} {}; ",
                self.term(&part.args[0], names),
                self.term(&part.args[1], names)
            ));
        }
        hints.into_iter().take(6).collect()
    }

    /// A list stands for its length.
    fn size(&self, measure: &Expr, names: &[String], parameters: &[(String, Type)]) -> String {
        match (&measure.op, &measure.args[..]) {
            (&Op::Variable(at), _) if parameters[at].1.is_list() => format!("({}.length : Int)", names[at]),
            (Op::Add(_), [a, b]) => {
                format!("({} + {})", self.size(a, names, parameters), self.size(b, names, parameters))
            }
            _ => self.term(measure, names),
        }
    }

    fn definition(&mut self, function: usize, all: &[Recursion]) -> String {
        let (definition, recursion) = (&self.program.functions[function], &all[function]);
        let names: Vec<String> = definition
            .parameters
            .iter()
            .map(|(name, _)| name)
            .zip(0..)
            .map(|(name, at)| identifier(name, at) + "'")
            .collect();
        let mut ending = String::new();
        if let Some(measure) = recursion.measure.as_ref().filter(|_| recursion.is_recursive) {
            let parts: Vec<String> = measure
                .iter()
                .map(|part| format!("({} + 1).toNat", self.size(part, &names, &definition.parameters)))
                .collect();
            let divisions: Vec<&Expr> = definition
                .body
                .parts()
                .into_iter()
                .filter(|p| matches!(p.op, Op::Quotient | Op::Remainder) && p.calls().next().is_none())
                .collect();
            let lists = names.iter().zip(&definition.parameters).filter(|(_, (_, ty))| ty.is_list());
            let lengths: String = lists.map(|(name, _)| format!("(try have := tail_length {name}); ")).collect();
            let callees = self.program.reached([&definition.body]).into_iter().filter(|&it| !all[it].is_recursive);
            let callees = callees.map(|callee| self.name(callee)).collect::<Vec<_>>().join(", ");
            let hints = self.hints(&divisions, &names);
            let tactics = format!("first | omega | ({hints}{lengths}{}) | (simp_wf; omega)", grind(&callees));
            ending = format!("termination_by ({})\ndecreasing_by all_goals ({tactics})\n", parts.join(", "));
        }
        let (name, binders) = (self.name(function), binders(&names, definition.parameters.iter().map(|it| it.1)));
        let (result, body) = (lean_type(definition.result), self.term(&definition.body, &names));
        let mut text = format!("def {name}{binders} : {result} := {body}\n{ending}\n");
        if self.returns(&definition.body, &names).is_some() {
            self.partial.insert(function);
            let returns = self.returns(&definition.body, &names).unwrap_or_default();
            text += &format!("def {name}_returns{binders} : Prop := {returns}\n{ending}\n");
            if recursion.is_recursive && !recursion.may_fail && definition.parameters.iter().any(|it| it.1.is_list()) {
                let reached = self.program.reached([&definition.body]);
                let known =
                    reached.iter().filter(|callee| self.total.contains(callee)).map(|&it| self.name(it) + "_total");
                let plain = reached.iter().filter(|&&callee| !all[callee].is_recursive);
                let facts: Vec<String> = known.chain(plain.flat_map(|&callee| self.definitions_of(callee))).collect();
                let (call, grind) = (format!("{name}_returns {}", names.join(" ")), grind(&facts.join(", ")));
                text +=
                    &format!("theorem {name}_total{binders} : {call} := by\n  fun_induction {call} <;> {grind}\n\n");
                self.total.insert(function);
            }
        }
        text
    }

    fn theorem(&self, name: &str, law: &Law, recursion: &[Recursion]) -> String {
        let names: Vec<String> =
            law.variables.iter().zip(0..).map(|(variable, at)| identifier(&variable.name, at) + "'").collect();
        let with_returns = |expr: &Expr, then: String| {
            self.returns(expr, &names).map_or(then.clone(), |returns| format!("{returns} ∧ {then}"))
        };
        let mut statement = with_returns(&law.claim, self.term(&law.claim, &names));
        if law.premise.op != Op::Bool(true) {
            statement = with_returns(&law.premise, format!("({} → {statement})", self.term(&law.premise, &names)));
        }
        let reached = self.program.reached([&law.premise, &law.claim]);
        let listed = |is_recursive: bool| -> String {
            let chosen = reached.iter().filter(|&&function| recursion[function].is_recursive == is_recursive);
            chosen.flat_map(|&function| self.definitions_of(function)).collect::<Vec<_>>().join(", ")
        };
        let (plain, recursive) = (listed(false), listed(true));
        let of_kind = |is_list: bool| {
            names.iter().zip(&law.variables).filter(move |(_, it)| it.ty.is_list() == is_list).map(|(name, _)| name)
        };
        let few: Vec<&String> = of_kind(false).take(4).collect();
        let mut squares: String = few.iter().map(|x| format!("have := square_nonneg {x}; ")).collect();
        for (at, x) in few.iter().enumerate() {
            squares.extend(
                few[..at]
                    .iter()
                    .map(|y| format!("have := square_nonneg ({x} - {y}); have := square_nonneg ({x} + {y}); ")),
            );
        }
        let totals = reached.intersection(&self.total).map(|&function| format!(", {}_total", self.name(function)));
        let totals: String = totals.collect();
        let known = if totals.is_empty() { totals } else { format!("(try simp only [true_and, and_true{totals}]); ") };
        let (hints, unfold) = (
            self.hints(&[&law.premise, &law.claim], &names),
            format!("(try simp only [{plain}] at *); {known}").trim_end_matches("; ").to_owned(),
        );
        let grind = grind(&recursive);
        let mut tactics =
            vec![format!("{unfold}; all_goals first | omega | {grind}"), format!("{hints}{unfold}; all_goals grind")];
        tactics.push(format!("{squares}{unfold}; all_goals grind"));
        let by_lists = of_kind(true).take(2).map(|list| {
            let others: String = names.iter().filter(|&name| name != list).map(|name| format!(" {name}")).collect();
            let others = if others.is_empty() { others } else { format!(" generalizing{others}") };
            format!(
                "{unfold}; induction {list}{others} <;> {}",
                self::grind(
                    &[&recursive[..], &plain].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ")
                )
            )
        });
        // Without induction, the search for a proof about lists is long and seldom ends well.
        tactics.splice(0..0, by_lists);
        let mut calls: Vec<&Expr> = [&law.premise, &law.claim].into_iter().flat_map(Expr::parts).collect();
        calls.retain(|call| matches!(call.op, Op::Call(function) if recursion[function].is_recursive));
        calls.retain(is_outermost);
        calls.dedup();
        for call in calls.into_iter().take(3) {
            let call = self.term(call, &names);
            let step =
                format!("first | grind | {grind} | (apply Int.mul_pos <;> grind) | (apply Int.mul_nonneg <;> grind)");
            tactics.push(format!("{unfold}; fun_induction {} <;> ({step})", &call[1..call.len() - 1]));
        }
        let tactics: String = tactics.iter().map(|tactic| format!("  | (({tactic}); done)\n")).collect();
        let binders = binders(&names, law.variables.iter().map(|variable| variable.ty));
        format!("theorem {name}{binders} : {statement} := by\n  first\n{tactics}#print axioms {name}\n\n")
    }
}

/// Why Lean cannot take `law`, if it cannot.
fn obstacle(program: &Program, law: &Law, recursion: &[Recursion]) -> Option<&'static str> {
    let has_float = |ty: Type| matches!(ty, Type::Float | Type::Floats);
    let is_over_integers = |part: &&Expr| match part.op {
        Op::Add(ty) | Op::Subtract(ty) | Op::Multiply(ty) | Op::Compare(_, ty) | Op::If(ty) => !has_float(ty),
        Op::Nil(ty) | Op::Cons(ty) | Op::First(ty) | Op::Rest(ty) | Op::IsNil(ty) => !has_float(ty),
        Op::Let(_, ty) | Op::Bound(_, ty) => !has_float(ty),
        Op::Bool(_) | Op::Int(_) | Op::Variable(_) | Op::Not | Op::Call(_) | Op::Free(_) => true,
        Op::Quotient | Op::Remainder | Op::Power | Op::Wrap(_) => true,
        Op::Float(_) | Op::NegateFloat | Op::Divide | Op::ToFloat | Op::Truncate | Op::Import(_) => false,
    };
    let reached = program.reached([&law.premise, &law.claim]);
    let is_plain_int = law.variables.iter().all(|variable| !has_float(variable.ty) && variable.kind.is_none());
    if !is_plain_int || !program.parts_of(law).iter().all(is_over_integers) || recursion.is_empty() {
        Some("Lean is given only laws over Int and lists of it, without floats or modules")
    } else if reached
        .iter()
        .any(|&f| recursion[f].is_recursive && (recursion[f].measure.is_none() || recursion[f].domain.is_some()))
    {
        Some("Lean is given only functions that always return")
    } else if groups(program, &reached).iter().any(|group| group.len() > 1) {
        Some("Lean is not given functions that call each other")
    } else {
        None
    }
}

/// Each law comes with what is known about the recursion of its functions.
pub fn export(
    program: &Program,
    laws: Vec<(usize, &[Recursion])>,
) -> (String, BTreeMap<usize, Result<String, String>>) {
    let mut writer = Writer { program, partial: BTreeSet::new(), total: BTreeSet::new() };
    let (mut text, mut theorems, mut defined) =
        (String::from(include_str!("prelude.lean")), BTreeMap::new(), BTreeSet::new());
    let mut opaque = BTreeSet::new();
    for (number, recursion) in laws {
        let law = &program.laws[number];
        if let Some(obstacle) = obstacle(program, law, recursion) {
            theorems.insert(number, Err(obstacle.into()));
            continue;
        }
        for part in program.parts_of(law) {
            // Lean knows nothing of an opaque function, so what it proves of one holds of any.
            if let Op::Free(number) = part.op
                && opaque.insert((number, part.args.len()))
            {
                text +=
                    &format!("opaque {} : {}Int\n\n", free(number, part.args.len()), "Int → ".repeat(part.args.len()));
            }
        }
        for function in groups(program, &program.reached([&law.premise, &law.claim])).concat() {
            text.extend(defined.insert(function).then(|| writer.definition(function, recursion)));
        }
        let name =
            identifier(&law.owner.as_ref().map_or("law".into(), |owner| format!("{owner}_law")), number) + "_holds";
        text += &writer.theorem(&name, law, recursion);
        theorems.insert(number, Ok(name));
    }
    (text, theorems)
}
