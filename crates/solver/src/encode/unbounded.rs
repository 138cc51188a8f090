//! Unbounded integers, lists and declared functions, each in the solver's own theory.

use super::bitvectors::BitVectors;
use super::integers::{numeral, power};
use super::{Profile, Script, Theory};
use everypath_term::{IntOp, Item, ListOp, Op, Sort, Term, U256};
use rustc_hash::FxHashSet;

/// How Z3 is to go about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tactic {
    Usual,
    /// Multiplies products out first, and keeps to its core solver.
    Expand,
    /// Its older arithmetic solver, which is far quicker on products of applications.
    Simplex,
}

impl Tactic {
    /// The likelier first.
    pub(super) fn ranked(has_floats: bool, has_functions: bool) -> [Tactic; 2] {
        match (has_floats, has_functions) {
            (true, _) => [Tactic::Usual, Tactic::Expand],
            (_, true) => [Tactic::Simplex, Tactic::Expand],
            _ => [Tactic::Expand, Tactic::Usual],
        }
    }
}

pub struct Unbounded {
    tactic: Tactic,
    words: BitVectors,
    lists: FxHashSet<Item>,
}

fn list_name(item: Item) -> String {
    if let Item::Bits(width) = item { format!("Words{width}") } else { "Ints".into() }
}

impl Theory for Unbounded {
    /// Z3 is to write a long list in full, and without `let`.
    fn preamble(&self, _: &Profile) -> &'static str {
        "(set-option :pp.min_alias_size 1000000)\n(set-option :pp.max_depth 1000000)\n"
    }

    fn check(&self) -> &'static str {
        match self.tactic {
            Tactic::Usual => "(check-sat-using default)",
            Tactic::Simplex => "(check-sat-using (! smt :arith.solver 2))",
            Tactic::Expand => {
                "(check-sat-using (then (! simplify :som true) propagate-values solve-eqs (! simplify :som true) smt))"
            }
        }
    }

    fn sort(width: u16) -> String {
        BitVectors::sort(width)
    }

    fn declare_sort(&mut self, script: &mut Script<'_>, sort: Sort) -> String {
        let item = match sort {
            Sort::Int => return "Int".into(),
            Sort::List(item) => item,
            _ => return self.words.declare_sort(script, sort),
        };
        let list = list_name(item);
        if self.lists.insert(item) {
            let fields = format!("(first{list} {}) (rest{list} {list})", self.declare_sort(script, item.sort()));
            script.line(format_args!("(declare-datatype {list} ((nil{list}) (cons{list} {fields})))"));
        }
        list
    }

    fn numeral(width: u16, value: U256) -> String {
        BitVectors::numeral(width, value)
    }

    fn at_most(a: &str, b: &str) -> String {
        BitVectors::at_most(a, b)
    }

    fn restrict_to_width(_: &mut Script<'_>, _: &str, _: u16) {}

    fn operation(&mut self, script: &mut Script<'_>, term: Term, op: Op, args: &[String]) -> String {
        match op {
            Op::Int(op) => integer(script, term, op, args),
            Op::List(op) => list(script, term, op, args),
            _ => self.words.operation(script, term, op, args),
        }
    }
}

impl Unbounded {
    pub fn new(tactic: Tactic) -> Unbounded {
        Unbounded { tactic, words: BitVectors::default(), lists: FxHashSet::default() }
    }
}

fn applied(function: &str, args: &[String]) -> String {
    if args.is_empty() { function.into() } else { format!("({function} {})", args.join(" ")) }
}

fn integer(script: &mut Script<'_>, term: Term, op: IntOp, args: &[String]) -> String {
    let (terms, a, b) = (script.terms, &args[0], &args[args.len() - 1]);
    match op {
        IntOp::Numeral { .. } => numeral(&terms.integer_value(term).expect("a numeral")),
        IntOp::Add => applied("+", args),
        IntOp::Sub => applied("-", args),
        IntOp::Mul => applied("*", args),
        IntOp::Eq => applied("=", args),
        IntOp::Lt => applied("<", args),
        IntOp::Wrap(width) => format!("(- (mod (+ {a} {0}) {1}) {0})", power(width - 1), power(width)),
        // SMT-LIB's remainder is never negative, and by zero it and the quotient are any function of the dividend.
        IntOp::Div | IntOp::Rem => {
            let name = if op == IntOp::Div { "div" } else { "mod" };
            let result = script.define("Int", format!("(ite (>= {a} 0) ({name} {a} {b}) (- ({name} (- {a}) {b})))"));
            if terms.integer_value(terms.args(term)[1]).is_none() {
                script.assert(format_args!("(=> (= {b} 0) (= {result} 0))"));
            }
            result
        }
    }
}

fn list(script: &mut Script<'_>, term: Term, op: ListOp, args: &[String]) -> String {
    let operand = script.terms.args(term).last().copied().unwrap_or(term);
    let Sort::List(item) = script.terms.sort(operand) else { unreachable!("{op:?} has a list last") };
    let list = list_name(item);
    let is_nil = applied(&format!("(_ is nil{list})"), args);
    let (field, of_nil) = match (op, item) {
        (ListOp::Nil, _) => return format!("nil{list}"),
        (ListOp::Cons, _) => return applied(&format!("cons{list}"), args),
        (ListOp::IsNil, _) => return is_nil,
        (ListOp::Eq, _) => return applied("=", args),
        (ListOp::Rest, _) => ("rest", format!("nil{list}")),
        (ListOp::First, Item::Int) => ("first", "0".into()),
        (ListOp::First, Item::Bits(width)) => ("first", BitVectors::numeral(width, U256::ZERO)),
    };
    // SMT-LIB leaves the fields of the empty list open.
    let field = applied(&format!("{field}{list}"), args);
    script.assert(format_args!("(=> {is_nil} (= {field} {of_nil}))"));
    field
}
