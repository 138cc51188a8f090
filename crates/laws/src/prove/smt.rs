//! Formulas as SMT-LIB, and models as values. Only generated names are written, never a user's text.

use super::logic::{Head, Id, Logic};
use crate::program::{Op, Type};
use crate::value::Value;
use everypath_solver::{Dialogue, Doubt};
use num_bigint::BigInt;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

fn sort(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "Bool",
        Type::Int | Type::Unknown => "Int",
        Type::Float => "Float64",
        Type::Ints | Type::Empty => "Ints",
        Type::Floats => "Floats",
    }
}

fn numeral(value: &BigInt) -> String {
    if *value < BigInt::ZERO { format!("(- {})", -value) } else { value.to_string() }
}

fn script(logic: &Logic<'_>, facts: &[Id], variables: &[Id]) -> String {
    let (mut declarations, mut text) = (BTreeSet::new(), String::new());
    let name = |id: &Id| logic.constant(*id).map_or_else(|| format!("t{}", id.0), numeral);
    for id in logic.below(&[facts, variables].concat()).into_iter().filter(|&id| logic.constant(id).is_none()) {
        let node = &logic.nodes[id.0];
        let (own, ty, args) = (name(&id), sort(node.ty), node.args.iter().map(name).collect::<Vec<_>>());
        if node.ty.is_list() {
            let item = sort(node.ty.element());
            declarations
                .insert(format!("(declare-datatype {ty} ((nil{ty}) (cons{ty} (first{ty} {item}) (rest{ty} {ty}))))\n"));
        }
        let apply =
            |function: &str| if args.is_empty() { function.into() } else { format!("({function} {})", args.join(" ")) };
        let mut unknown = |function: String| {
            let sorts: Vec<&str> = node.args.iter().map(|arg| sort(logic.nodes[arg.0].ty)).collect();
            declarations.insert(format!("(declare-fun {function} ({}) {ty})\n", sorts.join(" ")));
            apply(&function)
        };
        let mut axiom = String::new();
        let body = match &node.head {
            Head::Returns(function) => unknown(format!("returns{function}")),
            Head::Same => apply("="),
            Head::IsFinite => format!("(not (or {} {}))", apply("fp.isNaN"), apply("fp.isInfinite")),
            Head::Size(list) => {
                let (list, xs) = (sort(*list), &args[0]);
                let of_rest = format!("(size{list} (rest{list} {xs}))");
                axiom = format!("(and (>= {of_rest} 0) (= {own} (ite ((_ is nil{list}) {xs}) 0 (+ 1 {of_rest}))))");
                unknown(format!("size{list}"))
            }
            Head::Op(op) => match *op {
                Op::Variable(_) => {
                    text += &format!("(declare-const {own} {ty})\n");
                    continue;
                }
                Op::Bool(value) => value.to_string(),
                Op::Float(bits) => format!("((_ to_fp 11 53) #x{bits:016x})"),
                Op::Add(Type::Float) => apply("fp.add RNE"),
                Op::Subtract(Type::Float) => apply("fp.sub RNE"),
                Op::Multiply(Type::Float) => apply("fp.mul RNE"),
                Op::Divide => apply("fp.div RNE"),
                Op::NegateFloat => apply("fp.neg"),
                Op::Add(_) => apply("+"),
                Op::Subtract(_) => apply("-"),
                Op::Multiply(_) => apply("*"),
                // SMT-LIB's remainder is never negative, and ours has the sign of the dividend.
                Op::Remainder => format!("(ite (>= {0} 0) (mod {0} {1}) (- (mod (- {0}) {1})))", args[0], args[1]),
                Op::Compare(relation, Type::Float) => {
                    apply(["fp.lt", "fp.leq", "fp.eq", "fp.geq", "fp.gt"][relation as usize])
                }
                Op::Compare(relation, _) => apply(["<", "<=", "=", ">=", ">"][relation as usize]),
                Op::Not => apply("not"),
                Op::If(_) => apply("ite"),
                Op::Wrap(bits) => {
                    let half = BigInt::from(1) << (bits - 1);
                    format!("(- (mod (+ {} {half}) {}) {half})", args[0], &half * 2)
                }
                // Solvers do poorly between integers and floats, so they are told only about signs.
                Op::ToFloat => {
                    let x = &args[0];
                    let signs =
                        format!("(= (> {x} 0) (fp.gt {own} (_ +zero 11 53))) (= (< {x} 0) (fp.isNegative {own}))");
                    axiom = format!("(and (not (fp.isNaN {own})) {signs} (= (= {x} 0) (fp.isZero {own})))");
                    unknown("float".into())
                }
                Op::Truncate => unknown("truncate".into()),
                Op::Nil(list) => format!("nil{}", sort(list)),
                Op::Cons(list) => apply(&format!("cons{}", sort(list))),
                Op::First(list) => apply(&format!("first{}", sort(list))),
                Op::Rest(list) => apply(&format!("rest{}", sort(list))),
                Op::IsNil(list) => apply(&format!("(_ is nil{})", sort(list))),
                Op::Call(function) => unknown(format!("f{function}")),
                Op::Free(number) => unknown(format!("free{number}_{}", args.len())),
                Op::Int(_) | Op::Power | Op::Import(_) => unreachable!("{op:?} does not reach the solver"),
            },
        };
        text += &format!("(define-fun {own} () {ty} {body})\n");
        text.extend((!axiom.is_empty()).then(|| format!("(assert {axiom})\n")));
    }
    text.extend(facts.iter().map(|fact| format!("(assert {})\n", name(fact))));
    String::from_iter(declarations) + &text
}

/// How Z3 is to go about it.
#[derive(Clone, Copy, PartialEq)]
pub enum Tactic {
    Usual,
    /// Multiplies products out first, and keeps to its core solver.
    Expand,
    /// Its older arithmetic solver, which is far quicker on products of calls.
    Simplex,
}

/// The values of `wanted` if all `facts` can hold, as far as they can be read.
pub fn solve(
    dialogue: &mut Dialogue<'_>,
    logic: &Logic<'_>,
    (facts, wanted): (&[Id], &[Id]),
    tactic: Tactic,
    patience: Duration,
) -> Result<Option<BTreeMap<Id, Value>>, Doubt> {
    const EXPAND: &str = "(! simplify :som true)";
    let tactic = match tactic {
        Tactic::Usual => "default".into(),
        Tactic::Simplex => "(! smt :arith.solver 2)".into(),
        Tactic::Expand => format!("(then {EXPAND} propagate-values solve-eqs {EXPAND} smt)"),
    };
    let asked: Vec<Id> = wanted.iter().copied().filter(|&id| logic.constant(id).is_none()).collect();
    let names: Vec<String> = asked.iter().map(|id| format!("t{}", id.0)).collect();
    let no_lets = "(set-option :pp.min_alias_size 1000000)(set-option :pp.max_depth 1000000)";
    let get_values =
        if names.is_empty() { String::new() } else { format!("{no_lets}(get-value ({}))", names.join(" ")) };
    let script = format!("{}(check-sat-using {tactic})", script(logic, facts, wanted));
    let Some(reply) = dialogue.ask(&script, &get_values, patience)? else { return Ok(None) };
    let mut words = reply.split(|c: char| c.is_whitespace() || c == '(' || c == ')').filter(|word| !word.is_empty());
    let values = asked.iter().map_while(|&id| Some((id, words.next().and(read(&mut words, logic.nodes[id.0].ty))?)));
    let constants = wanted.iter().filter_map(|&id| Some((id, Value::Int(logic.constant(id)?.clone()))));
    Ok(Some(values.chain(constants).collect()))
}

fn read<'t>(words: &mut impl Iterator<Item = &'t str>, ty: Type) -> Option<Value> {
    let mut word = words.next()?;
    match ty {
        Type::Float if word == "fp" => {
            let mut bits = 0;
            for width in [1, 11, 52] {
                let (radix, digits) = words.next()?.split_at_checked(2)?;
                bits = bits << width | u64::from_str_radix(digits, if radix == "#b" { 2 } else { 16 }).ok()?;
            }
            Some(Value::Float(f64::from_bits(bits)))
        }
        Type::Float => {
            let name = words.next()?.replace("zero", "0").replace("oo", "inf");
            words.nth(1).and(name.parse().ok()).map(Value::Float)
        }
        Type::Int if word == "-" => words.next()?.parse::<BigInt>().ok().map(|value| Value::Int(-value)),
        Type::Int => word.parse().ok().map(Value::Int),
        _ => {
            let mut items = Vec::new();
            while word.starts_with("cons") {
                items.push(read(words, ty.element())?);
                word = words.next()?;
            }
            word.starts_with("nil").then_some(Value::List(items))
        }
    }
}
