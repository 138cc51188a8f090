//! Replaces array reads and function applications by variables, so that solvers see pure arithmetic.
//! Beside unbounded integers, declared functions stay: there are hundreds of applications, and solvers have a theory.
//! For the same reason, an array that is read very often becomes a declared function.

use everypath_term::{Anchor, Evaluator, HASH_MARGIN_BITS, Model, Op, Role, Substitution, Term, Terms, U256, mask};
use std::collections::{BTreeMap, BTreeSet};

/// Up to so many reads at symbolic indices, an axiom for each pair is the quicker.
const MOST_PAIRED_READS: usize = 16;
const FIRST_FUNCTION: u32 = 3 << 28;

/// A read or an application, and the variable that stands for it.
struct Site {
    original: Term,
    op: Op,
    /// The array that is read or the declared function that is applied, and any arrays among the arguments.
    heads: Vec<Term>,
    args: Vec<Term>,
    variable: Term,
}

pub struct Flattened {
    /// The query and the axioms.
    pub conditions: Vec<Term>,
    sites: Vec<Site>,
}

/// Whether two hashes are further apart than any offset reaches.
fn far_apart(terms: &mut Terms, a: Term, b: Term) -> Term {
    let margin = U256::ONE << (HASH_MARGIN_BITS - 1);
    let (a_beyond, b_beyond) = (terms.offset(a, margin), terms.offset(b, margin));
    let (below, above) = (terms.ult(a_beyond, b), terms.ult(b_beyond, a));
    terms.or(below, above)
}

fn is_site(terms: &Terms, term: Term) -> bool {
    matches!(terms.op(term), Some(Op::Select | Op::Apply(_) | Op::Declared)) && !term.is_array()
}

fn have_same_sorts(terms: &Terms, a: Term, b: Term) -> bool {
    let sorts = |term: Term| terms.args(term).iter().map(|&arg| terms.sort(arg));
    terms.sort(a) == terms.sort(b) && sorts(a).eq(sorts(b))
}

/// With a number for a function in the place of each.
fn often_read(terms: &Terms, nodes: &[Term]) -> BTreeMap<Term, u32> {
    let reads = nodes.iter().filter_map(|&node| terms.matching(node, Op::Select)).filter(|[_, at]| !at.is_constant());
    let mut counts = Vec::<(Term, usize)>::new();
    for [array, _] in reads {
        match counts.iter_mut().find(|(known, _)| *known == array) {
            Some((_, count)) => *count += 1,
            None => counts.push((array, 1)),
        }
    }
    counts.into_iter().filter(|&(_, count)| count > MOST_PAIRED_READS).map(|it| it.0).zip(FIRST_FUNCTION..).collect()
}

impl Flattened {
    pub fn new(terms: &mut Terms, query: &[Term]) -> Flattened {
        let nodes = terms.nodes(query);
        let mut substitution = Substitution::default();
        let mut sites: Vec<Site> = Vec::new();
        let mut axioms = Vec::new();
        let mut anchors = Vec::new();
        let keeps_declared = nodes.iter().any(|node| node.is_unbounded());
        let functions = often_read(terms, &nodes);
        for &original in &nodes {
            let Some(op) = terms.op(original).filter(|_| is_site(terms, original)) else { continue };
            let (args, heads): (Vec<Term>, Vec<Term>) =
                terms.args(original).iter().partition(|arg| arg.is_scalar() || arg.is_unbounded());
            if op == Op::Declared && keeps_declared && heads.len() == 1 {
                continue;
            }
            let variable = terms.var(Role::Auxiliary, sites.len() as u32, terms.sort(original));
            let args: Vec<Term> = args.into_iter().map(|arg| substitution.apply(terms, arg)).collect();
            let is_hash = terms.is_hash(original);
            let function = heads.first().filter(|_| op == Op::Select).and_then(|array| functions.get(array));
            if let Some(&function) = function {
                let application = terms.declared(function, &args, terms.sort(original));
                axioms.push(terms.eq(variable, application));
            }
            for other in sites.iter().filter(|other| other.heads == heads && function.is_none()) {
                if op == Op::Declared && !have_same_sorts(terms, original, other.original) {
                    continue;
                }
                if other.op == op || (is_hash && terms.is_hash(other.original)) {
                    let same = if other.op == op { terms.same_input(&args, &other.args) } else { Term::FALSE };
                    let equal = terms.eq(variable, other.variable);
                    let otherwise = if is_hash { far_apart(terms, variable, other.variable) } else { Term::TRUE };
                    axioms.push(terms.ite(same, equal, otherwise));
                }
            }
            if is_hash {
                let range = terms.range(original);
                let [low, high] = [range.low, range.high].map(|bound| terms.constant(variable.width(), bound));
                axioms.extend([terms.ule(low, variable), terms.ule(variable, high)]);
                anchors.push((original, variable));
            }
            substitution.insert(original, variable);
            sites.push(Site { original, op, heads, args, variable });
        }
        let compared = if anchors.is_empty() { BTreeSet::new() } else { compared_constants(terms, &nodes) };
        for (original, variable) in anchors {
            for &(with, constant) in compared.iter().filter(|(with, _)| with.is_none_or(|with| with == original)) {
                let (constant, same_input) = match terms.anchor(original, constant) {
                    Anchor::Known { hash, same_input } => (hash, same_input),
                    Anchor::Apart if with.is_some() => (constant, Term::FALSE),
                    _ => continue,
                };
                // Only what is already flat can be said here; anything else is left open, which is safe.
                let same_input = substitution.apply(terms, same_input);
                if terms.nodes(&[same_input]).iter().all(|&term| !is_site(terms, term)) {
                    let constant = terms.constant(variable.width(), constant);
                    let (equal, far) = (terms.eq(variable, constant), far_apart(terms, variable, constant));
                    axioms.push(terms.ite(same_input, equal, far));
                }
            }
        }
        let mut conditions: Vec<Term> = query.iter().map(|&condition| substitution.apply(terms, condition)).collect();
        conditions.extend(axioms.into_iter().filter(|&axiom| axiom != Term::TRUE));
        if sites.iter().any(|site| site.op == Op::Select) {
            conditions = crate::halves::split(terms, conditions);
        }
        Flattened { conditions, sites }
    }

    /// For each two applications of a function that is no hash, the condition that they have the same input.
    pub fn coincidences(&self, terms: &mut Terms) -> Vec<Term> {
        let sites: Vec<&Site> =
            self.sites.iter().filter(|it| it.heads.is_empty() && !terms.is_hash(it.original)).collect();
        let pairs = sites.iter().enumerate().flat_map(|(at, a)| sites[..at].iter().map(move |b| (a, b)));
        let same = pairs.filter(|(a, b)| a.op == b.op).map(|(a, b)| terms.same_input(&a.args, &b.args));
        same.filter(|condition| !condition.is_constant()).collect()
    }

    /// A model over the original variables.
    pub fn lift(&self, terms: &Terms, flat: &Model) -> Model {
        let mut model = flat.clone();
        let mut on_flat = Evaluator::default();
        // Indices are computed with the real functions, inner reads first, so that an invented hash does no harm.
        let mut on_real = Evaluator::default();
        for site in &self.sites {
            if site.op == Op::Declared {
                let value = on_flat.any_value(terms, flat, site.variable);
                model.set(terms, &mut on_real, site.original, value);
            } else if let [array] = site.heads[..] {
                let index = on_real.value(terms, &model, terms.args(site.original)[1]);
                let value = on_flat.value(terms, flat, site.variable);
                model.tables.entry(array).or_default().entry(index).or_insert(value);
            }
        }
        model
    }

    /// Adds what an image holds around each read that `flat` got wrong, and returns whether there was any.
    pub fn reveal(&mut self, terms: &mut Terms, flat: &Model, runs: usize) -> bool {
        let (mut evaluator, before) = (Evaluator::default(), self.conditions.len());
        for site in self.sites.iter().filter(|site| site.op == Op::Select) {
            let Some(image) = terms.as_image(site.heads[0]) else { continue };
            let read = [site.args[0], site.variable];
            let [index, value] = read.map(|term| evaluator.value(terms, flat, term).to::<u64>());
            if value != u64::from(image.get(index)) {
                self.conditions.push(terms.excerpt(site.heads[0], read, index, runs));
            }
        }
        self.conditions.len() > before
    }

    /// Adds the real value of each application that `flat` got wrong and whose own inputs it got right.
    /// Returns the name of such a function, and conditions that would keep those inputs.
    pub fn correct(&mut self, terms: &mut Terms, flat: &Model) -> Option<(&'static str, Vec<Term>)> {
        let mut evaluator = Evaluator::default();
        let mut wrong = Vec::new();
        let mut result: Option<(&'static str, Vec<Term>)> = None;
        for site in &self.sites {
            let depends_on_wrong = terms.variables(&site.args).iter().any(|variable| wrong.contains(variable));
            let (Op::Apply(function), false) = (site.op, depends_on_wrong) else {
                wrong.extend(depends_on_wrong.then_some(site.variable));
                continue;
            };
            let mut value_of = |terms: &mut Terms, term: Term| {
                let value = evaluator.value(terms, flat, term);
                terms.constant(term.width(), value)
            };
            let inputs: Vec<Term> = site.args.iter().map(|&arg| value_of(terms, arg)).collect();
            let real = terms.apply(function, &inputs);
            if real != value_of(terms, site.variable) {
                let (same_input, has_real_value) =
                    (terms.all_equal(&site.args, &inputs), terms.eq(site.variable, real));
                self.conditions.push(terms.implies(same_input, has_real_value));
                wrong.push(site.variable);
                result.get_or_insert((terms.function(function).name, Vec::new())).1.push(same_input);
            }
        }
        result
    }
}

/// The large constants that hashes may meet: known hashes anywhere, and others where a hash is compared with them.
fn compared_constants(terms: &mut Terms, nodes: &[Term]) -> BTreeSet<(Option<Term>, U256)> {
    let mut found = BTreeSet::new();
    for &node in nodes {
        for value in terms.args(node).iter().filter_map(|&arg| terms.value(arg)) {
            let known = [value, value.wrapping_neg()].map(|value| terms.preimage_near(value));
            found.extend(known.into_iter().flatten().map(|(hash, ..)| (None, hash)));
        }
        let Some([a, b]) = terms.matching(node, Op::Eq) else { continue };
        let difference = terms.difference(a, b);
        let (width, margin) = (difference.width, U256::ONE << HASH_MARGIN_BITS);
        for &(hash, sign) in difference.summands.iter().filter(|&&(summand, _)| terms.is_hash(summand)) {
            let constant = difference.constant.wrapping_mul(sign).wrapping_neg() & mask(width);
            if (sign == U256::ONE || sign == mask(width)) && constant > margin && constant < mask(width) - margin {
                found.insert((Some(hash), constant));
            }
        }
    }
    found
}
