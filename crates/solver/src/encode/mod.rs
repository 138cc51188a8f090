//! SMT-LIB for a query. Only generated names and numerals are written, never a user's text.

mod bitvectors;
mod choices;
mod floats;
mod form;
mod integers;
mod linearisation;
mod outline;
mod reply;
mod unbounded;

use crate::linear::LEAST_OPERATIONS;
use crate::process::RESET;
pub use choices::spread_comparisons;
use everypath_term::{Evaluator, Facts, Model, Op, Range, RangeCache, Sort, Term, Terms, U256};
use linearisation::{Linearisation, MOST_PRODUCTS};
use outline::Outline;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::{Arguments, Write};
pub use unbounded::Tactic;

const CHECK: &str = "(check-sat)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Integers,
    /// Integers, with variables for their products, which lemmas refine.
    Linearised,
    BitVectors,
    /// For a query with unbounded integers or lists. Its words are bit-vectors.
    Unbounded(Tactic),
}

/// What kinds of operation a query holds.
#[derive(Default)]
pub struct Profile {
    bitwise: usize,
    slices: usize,
    arithmetic: usize,
    products: usize,
    /// The products and quotients of two variable operands.
    nonlinear: usize,
    floats: usize,
    unbounded: usize,
    declared: usize,
}

impl Profile {
    pub fn of(terms: &Terms, conditions: &[Term]) -> Profile {
        let mut profile = Profile::default();
        for term in terms.nodes(conditions) {
            profile.nonlinear += usize::from(crate::linear::operator(terms, term).is_some());
            profile.unbounded += usize::from(term.is_unbounded());
            match terms.op(term) {
                Some(Op::Declared) => profile.declared += 1,
                Some(Op::Int(_) | Op::List(_)) => {}
                Some(Op::And | Op::Or | Op::Xor | Op::Shl | Op::Lshr | Op::Ashr) => profile.bitwise += 1,
                // Beside a total, slices are the fields of packed words, and the hard part is to add them up.
                Some(Op::Extract(_)) => profile.slices += usize::from(!terms.has_totals()),
                Some(Op::Float(_)) => profile.floats += 1,
                Some(Op::Sum) => profile.arithmetic += 1,
                Some(Op::Var(_) | Op::Not | Op::All | Op::Ite | Op::Eq | Op::Ult | Op::Concat) => {}
                _ => profile.products += 1,
            }
        }
        profile
    }

    pub fn has_floats(&self) -> bool {
        self.floats > 0
    }

    pub fn has_functions(&self) -> bool {
        self.declared > 0
    }

    fn works_on_bits(&self) -> bool {
        self.bitwise > 0 || self.slices > 4
    }

    /// Whether it needs the theories that only [`Encoding::Unbounded`] has.
    pub fn is_unbounded(&self) -> bool {
        self.unbounded > 0
    }

    /// Whether a reset of the solver is likely to cost more than the query.
    pub fn is_easy_in(&self, encoding: Encoding) -> bool {
        match encoding {
            Encoding::Integers => self.products + self.bitwise + self.floats == 0,
            Encoding::Linearised | Encoding::BitVectors => false,
            Encoding::Unbounded(_) => true,
        }
    }

    pub fn is_mixed(&self) -> bool {
        self.works_on_bits() && self.arithmetic + self.products > 0
    }

    /// Where linearisation goes among the `encodings`, if it is of use.
    pub fn rank_of_linearisation(&self) -> Option<usize> {
        let rank = if self.works_on_bits() { 2 } else { usize::from(self.nonlinear < LEAST_OPERATIONS) };
        ((1..=MOST_PRODUCTS).contains(&self.nonlinear) && !self.is_unbounded() && !self.has_floats()).then_some(rank)
    }

    /// The likelier encoding first.
    pub fn encodings(&self) -> [Encoding; 2] {
        if self.is_unbounded() {
            Tactic::ranked(self.has_floats(), self.has_functions()).map(Encoding::Unbounded)
        } else if self.has_floats() || (self.works_on_bits() && self.products == 0) {
            [Encoding::BitVectors, Encoding::Integers]
        } else {
            [Encoding::Integers, Encoding::BitVectors]
        }
    }
}

pub struct Encoded {
    pub script: String,
    /// With the applications of declared functions, each after those in its arguments.
    variables: Vec<(Term, String)>,
    /// An inexact encoding allows more models than the query has, never fewer.
    pub is_exact: bool,
    linearisation: Option<Linearisation>,
}

impl Encoded {
    pub fn get_values(&self) -> String {
        let variables = self.variables.iter().map(|(_, name)| name.clone());
        let names = Vec::from_iter(variables.chain(self.linearisation.iter().flat_map(Linearisation::names)));
        if names.is_empty() { String::new() } else { format!("(get-value ({}))", names.join(" ")) }
    }

    /// Reads `((name value) ...)`.
    pub fn read_model(&self, terms: &Terms, reply: &str) -> Option<Model> {
        let (mut tokens, mut model, mut evaluator) = (reply::tokens(reply), Model::default(), Evaluator::default());
        for (variable, name) in &self.variables {
            tokens.next().filter(|token| token == name)?;
            model.set(terms, &mut evaluator, *variable, reply::value(&mut tokens, terms.sort(*variable))?);
        }
        Some(model)
    }

    /// Adds lemmas to the script that rule out the model in `reply`, and returns them with the next check.
    pub fn refine(&mut self, reply: &str) -> Option<String> {
        let (linearisation, mut values) = (self.linearisation.as_mut()?, FxHashMap::default());
        let mut tokens = reply::tokens(reply).skip(2 * self.variables.len());
        while let Some(name) = tokens.next() {
            values.insert(name.into(), reply::rounded(&mut tokens)?);
        }
        let commands = format!("{}{CHECK}\n", linearisation.refine(&values)?);
        self.script.replace_range(self.script.rfind(CHECK)?.., &commands);
        Some(commands)
    }
}

/// What the encodings share: names, ranges under the query's own facts, and the connectives.
struct Script<'a> {
    terms: &'a Terms,
    facts: &'a Facts,
    ranges: RangeCache,
    names: FxHashMap<Term, String>,
    definitions: usize,
    /// By their number, and the sorts of the result and of the arguments.
    functions: FxHashMap<(u32, Vec<Sort>), String>,
    /// The results of floating-point operators that something takes as bits.
    bits_are_read: FxHashSet<Term>,
    out: Encoded,
}

impl Script<'_> {
    fn line(&mut self, text: Arguments<'_>) {
        writeln!(self.out.script, "{text}").expect("writing to a string");
    }

    fn assert(&mut self, condition: Arguments<'_>) {
        self.line(format_args!("(assert {condition})"));
    }

    fn fresh_name(&mut self) -> String {
        self.definitions += 1;
        format!("t{}", self.definitions)
    }

    fn declare(&mut self, sort: &str) -> String {
        let name = self.fresh_name();
        self.line(format_args!("(declare-const {name} {sort})"));
        name
    }

    fn define(&mut self, sort: &str, body: String) -> String {
        if !body.starts_with('(') {
            return body;
        }
        let name = self.fresh_name();
        self.line(format_args!("(define-fun {name} () {sort} {body})"));
        name
    }

    /// An encoding may rely on the ranges of a node's arguments, but never on the node's own: that one may come from
    /// the very condition that is being encoded.
    fn range(&mut self, term: Term) -> Range {
        self.facts.range_cached(self.terms, term, &mut self.ranges)
    }
}

/// The part of an encoding that deals with numbers.
trait Theory: Sized {
    fn preamble(&self, profile: &Profile) -> &'static str;
    fn check(&self) -> &'static str;
    fn sort(width: u16) -> String;
    /// The name of a sort, which is declared if it must be.
    fn declare_sort(&mut self, _: &mut Script<'_>, sort: Sort) -> String {
        if let Sort::Bits(width) = sort { Self::sort(width) } else { "Bool".into() }
    }
    fn numeral(width: u16, value: U256) -> String;
    fn at_most(a: &str, b: &str) -> String;
    fn restrict_to_width(script: &mut Script<'_>, name: &str, width: u16);
    fn operation(&mut self, script: &mut Script<'_>, term: Term, op: Op, args: &[String]) -> String;
    /// Is told of each node, once it has its name.
    fn note(&mut self, _: &Script<'_>, _: Term, _args: &[String]) {}
    fn into_outline(self) -> Option<Outline> {
        None
    }
}

pub fn encode(terms: &Terms, conditions: &[Term], facts: &Facts, encoding: Encoding) -> Encoded {
    match encoding {
        Encoding::Integers => encode_in(integers::Integers::default(), terms, conditions, facts),
        Encoding::Linearised => encode_in(integers::Integers::linearised(), terms, conditions, facts),
        Encoding::BitVectors => encode_in(bitvectors::BitVectors::default(), terms, conditions, facts),
        Encoding::Unbounded(tactic) => encode_in(unbounded::Unbounded::new(tactic), terms, conditions, facts),
    }
}

fn application<T: Theory>(theory: &mut T, script: &mut Script<'_>, term: Term, args: &[String]) -> String {
    let terms = script.terms;
    let (number, operands) = terms.as_declared(term).expect("an application");
    let key = (number, [&[term], operands].concat().into_iter().map(|it| terms.sort(it)).collect::<Vec<Sort>>());
    let sorts: Vec<String> = key.1.iter().map(|&sort| theory.declare_sort(script, sort)).collect();
    let function = script.functions.get(&key).cloned().unwrap_or_else(|| {
        let name = script.fresh_name();
        script.line(format_args!("(declare-fun {name} ({}) {})", sorts[1..].join(" "), sorts[0]));
        script.functions.entry(key).or_insert(name).clone()
    });
    let name =
        script.define(&sorts[0], if args.is_empty() { function } else { format!("({function} {})", args.join(" ")) });
    if term.is_bit_vector() {
        T::restrict_to_width(script, &name, term.width());
    }
    script.out.variables.push((term, name.clone()));
    name
}

fn encode_in<T: Theory>(mut theory: T, terms: &Terms, conditions: &[Term], facts: &Facts) -> Encoded {
    let nodes = terms.below(conditions, |terms, term| terms.sort(term) != Sort::Function);
    let is_float = |term: &Term| matches!(terms.op(*term), Some(Op::Float(_)));
    let has_floats = nodes.iter().any(is_float);
    let preamble = theory.preamble(&Profile::of(terms, conditions));
    let readers = nodes.iter().filter(|&&term| has_floats && !terms.op(term).is_some_and(floats::takes_numbers));
    let bits_are_read = readers.flat_map(|&term| terms.args(term)).copied().filter(is_float).collect();
    let out =
        Encoded { script: format!("{RESET}{preamble}"), variables: Vec::new(), is_exact: true, linearisation: None };
    let (ranges, names) = (RangeCache::default(), FxHashMap::default());
    let mut script =
        Script { terms, facts, ranges, names, definitions: 0, functions: FxHashMap::default(), bits_are_read, out };
    let name = |script: &Script<'_>, term: Term| match terms.value(term) {
        Some(value) if term.is_bool() => (!value.is_zero()).to_string(),
        Some(value) => T::numeral(term.width(), value),
        None => script.names[&term].clone(),
    };
    for term in nodes {
        let sort = theory.declare_sort(&mut script, terms.sort(term));
        let args = terms.as_declared(term).map_or(terms.args(term), |(_, args)| args);
        let args: Vec<String> = args.iter().map(|&arg| name(&script, arg)).collect();
        let body = match terms.op(term).expect("a node") {
            Op::Var(_) => {
                let name = script.declare(&sort);
                if !term.is_bool() && term.is_scalar() {
                    T::restrict_to_width(&mut script, &name, term.width());
                }
                script.out.variables.push((term, name.clone()));
                name
            }
            Op::Declared => application(&mut theory, &mut script, term, &args),
            Op::Not => format!("(not {})", args[0]),
            Op::All => format!("(and {})", args.join(" ")),
            Op::Ite => format!("(ite {})", args.join(" ")),
            Op::Eq => format!("(= {})", args.join(" ")),
            Op::Ult => format!("(not {})", T::at_most(&args[1], &args[0])),
            op => theory.operation(&mut script, term, op, &args),
        };
        let defined = script.define(&sort, body);
        script.names.insert(term, defined);
        script.range(term);
        theory.note(&script, term, &args);
    }
    for &condition in conditions {
        let condition = name(&script, condition);
        script.assert(format_args!("{condition}"));
    }
    // The encodings relied on these, so they must hold in every model, whichever condition they came from.
    for (term, low, high) in facts.bounds() {
        let Some(bounded) = script.names.get(&term).cloned() else { continue };
        let (low, high) = (name(&script, low), name(&script, high));
        if term.is_bool() {
            script.assert(format_args!("(= {bounded} {low})"));
        } else {
            script.assert(format_args!("(and {} {})", T::at_most(&low, &bounded), T::at_most(&bounded, &high)));
        }
    }
    script.line(format_args!("{}", theory.check()));
    Encoded { linearisation: theory.into_outline().map(Linearisation::new), ..script.out }
}
