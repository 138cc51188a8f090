//! The quantities that facts may be about, and what the program compares them with.

use super::fact::{Field, List, MOST_KEYS, Quantity};
use super::footprint::{Variables, differing};
use super::survey::Survey;
use everypath_exec::Machine;
use everypath_term::{MAX_WIDTH, Op, Pattern, Summand, Term, Terms, U256, is_negative};
use rustc_hash::FxHashSet;

const MOST_QUANTITIES: usize = 56;
const MOST_CONSTANTS: usize = 8;
/// A field of this width names an account, so its entries are counted and not added up.
const ADDRESS_BITS: u16 = 160;

pub struct Word<C> {
    pub quantity: Quantity<C>,
    /// The constants that its field is compared with, each with whether for equality.
    pub constants: Vec<(U256, bool)>,
    /// Those that its field is multiplied by.
    pub factors: Vec<U256>,
    /// For each key, the most bits that one was seen to have.
    pub key_bits: [usize; MOST_KEYS],
}

impl<C> Word<C> {
    pub fn new(quantity: Quantity<C>) -> Self {
        Word { quantity, constants: Vec::new(), factors: Vec::new(), key_bits: Default::default() }
    }

    pub fn is_address(&self) -> bool {
        self.quantity.summand.is_none() && self.quantity.field.bits.1 == ADDRESS_BITS
    }

    pub fn is_keyed_by_address(&self) -> bool {
        self.key_bits[0] == ADDRESS_BITS.into()
    }

    /// Whether no key is an address for one, and something wider for the other.
    pub fn has_keys_like(&self, other: &Word<C>) -> bool {
        let differ = |(&a, &b): (&usize, &usize)| a.min(b) == ADDRESS_BITS.into() && a != b;
        !self.key_bits.iter().zip(&other.key_bits).any(differ)
    }
}

pub struct Vocabulary<C> {
    pub words: Vec<Word<C>>,
    /// The positions of those that are compared with each other.
    pub compared: Vec<[usize; 2]>,
    /// The mappings that are read at the items of a list.
    pub listed: Vec<(Field<C>, List<C>)>,
}

struct Reader<'r, M: Machine> {
    terms: &'r mut Terms,
    variables: &'r Variables<M::Cell>,
    vocabulary: Vocabulary<M::Cell>,
    /// Only those that the claim reads matter.
    finds_lists: bool,
}

impl<M: Machine> Reader<'_, M> {
    /// `term` is `bits` of the result, or else the whole of it.
    fn field(&mut self, term: Term, bits: Option<(u16, u16)>) -> Option<usize> {
        let read = self.terms.matching::<2>(term, Op::Select);
        let cell =
            *self.variables.cells.get(&read.map_or(term, |[array, _]| array)).filter(|&&it| M::holds_variables(it))?;
        let pattern = match read {
            Some([_, index]) => Some(Pattern::of(self.terms, index).filter(|it| it.key_count() <= MOST_KEYS)?),
            None => None,
        };
        // A call to any address may pay a precompile, whose balance is of no interest.
        if matches!(pattern, Some(Pattern::Constant { width: ..MAX_WIDTH, value }) if value.bit_len() <= 16) {
            return None;
        }
        let bits = bits.filter(|_| !self.variables.counters.contains_key(&term)).unwrap_or((0, term.width()));
        let fit = pattern.as_ref().zip(read).and_then(|(pattern, [_, index])| pattern.fit(self.terms, index));
        let (quantity, words) =
            (Quantity { field: Field { cell, pattern, bits }, summand: None, list: None }, &mut self.vocabulary.words);
        let position = words.iter().position(|word| word.quantity == quantity).unwrap_or_else(|| {
            words.push(Word::new(quantity));
            words.len() - 1
        });
        let keys = fit.map(|fit| fit.keys).unwrap_or_default();
        for (most, &key) in words[position].key_bits.iter_mut().zip(&keys) {
            *most = self.terms.range(key).high.bit_len().max(*most);
        }
        for item in if let ([key], true) = (&keys[..], self.finds_lists) { self.fields(*key) } else { Vec::new() } {
            let Vocabulary { words, listed, .. } = &mut self.vocabulary;
            let found =
                List::of_item(&words[item].quantity.field).map(|list| (words[position].quantity.field.clone(), list));
            listed.extend(found.filter(|found| !listed.contains(found)));
        }
        Some(position)
    }

    /// The fields that `term` may be, or that it adds up.
    fn fields(&mut self, term: Term) -> Vec<usize> {
        let (mut pending, mut seen, mut found) = (vec![(term, None)], FxHashSet::default(), Vec::new());
        while let Some((term, bits)) = pending.pop() {
            match (self.terms.op(term), self.terms.args(term), bits) {
                _ if term.is_bool() || !seen.insert((term, bits)) => {}
                (Some(Op::Ite), &[_, a, b], _) => pending.extend([(a, bits), (b, bits)]),
                (Some(Op::Sum), parts, None) => pending.extend(parts.iter().map(|&part| (part, None))),
                (Some(Op::Concat), &[high, low], None) if high.is_zero() => pending.push((low, None)),
                (Some(Op::Extract(low)), &[whole], None) => pending.push((whole, Some((low, term.width())))),
                (Some(Op::Select | Op::Var(_)), ..) => found.extend(self.field(term, bits)),
                _ => {}
            }
        }
        found
    }

    fn read(&mut self, node: Term) {
        let (Some(op), arguments) = (self.terms.op(node), self.terms.args(node).to_vec()) else { return };
        let is_arithmetic = matches!(op, Op::Sum | Op::Mul | Op::Udiv | Op::Urem | Op::ProductOverflows | Op::Apply(_));
        if !is_arithmetic && !matches!(op, Op::Eq | Op::Ult) {
            return;
        }
        let fields: Vec<Vec<usize>> = arguments.iter().map(|&argument| self.fields(argument)).collect();
        let values: Vec<Option<U256>> = arguments.iter().map(|&argument| self.terms.value(argument)).collect();
        let Vocabulary { words, compared, .. } = &mut self.vocabulary;
        if op == Op::Sum {
            for at in (1..arguments.len()).step_by(2) {
                let factor = values[at].filter(|&it| it > U256::ONE && !is_negative(node.width(), it));
                for (&word, factor) in fields[at + 1].iter().zip(std::iter::repeat(factor).map_while(|it| it)) {
                    let known = &mut words[word].factors;
                    known.extend((!known.contains(&factor)).then_some(factor));
                }
            }
        } else if !is_arithmetic {
            for (own, other) in [(0, 1), (1, 0)] {
                // Each stands for the greatest value on its side of the comparison.
                let value =
                    values[other].map(|it| if op == Op::Ult && own == 0 { it.saturating_sub(U256::ONE) } else { it });
                for (&word, value) in fields[own].iter().zip(std::iter::repeat(value).map_while(|it| it)) {
                    let (known, constant) = (&mut words[word].constants, (value, op == Op::Eq));
                    known.extend((known.len() < MOST_CONSTANTS && !known.contains(&constant)).then_some(constant));
                }
            }
            if let ([a], [b]) = (&fields[0][..], &fields[1][..]) {
                let pair = [*a, *b];
                compared.extend((op == Op::Ult && a != b && !compared.contains(&pair)).then_some(pair));
            }
        }
    }
}

impl<C: Copy + Ord> Vocabulary<C> {
    /// What the failures are about comes first.
    pub fn of<M: Machine<Cell = C>>(survey: &mut Survey<'_, M>) -> Vocabulary<C> {
        let Survey { explorer, checker, clauses, failures } = survey;
        let mut roots: Vec<Term> = failures.iter().flat_map(|path| path.conditions().into_iter().rev()).collect();
        let of_failures = explorer.terms.nodes(&roots).len();
        for goal in &clauses.goals {
            roots.extend(goal.now.path.conditions());
            roots.extend(differing(explorer, &goal.on_arrival, &goal.now).into_iter().map(|(.., new)| new));
        }
        let (terms, (words, compared, listed)) = (&mut explorer.terms, Default::default());
        let vocabulary = Vocabulary { words, compared, listed };
        let mut reader = Reader::<M> { terms, variables: &checker.variables.borrow(), vocabulary, finds_lists: true };
        for (position, node) in reader.terms.nodes(&roots).into_iter().enumerate() {
            reader.finds_lists = position < of_failures;
            reader.read(node);
        }
        let mut vocabulary = reader.vocabulary;
        vocabulary.words.truncate(MOST_QUANTITIES / 2);
        vocabulary.compared.retain(|pair| pair.iter().all(|&at| at < MOST_QUANTITIES / 2));
        let totals =
            |Word { quantity: Quantity { field, .. }, constants, factors, key_bits }: &Word<C>| -> Vec<Word<C>> {
                let summands = match field.key_count() {
                    0 => Vec::new(),
                    _ if field.bits.1 == ADDRESS_BITS => vec![Summand::Occurrence, Summand::Nonzero],
                    count => (0..count).map(Summand::Value).collect(),
                };
                let word = |summand: Summand| Word {
                    quantity: Quantity { field: field.clone(), summand: Some(summand), list: None },
                    constants: constants.clone(),
                    factors: factors.clone(),
                    key_bits: std::array::from_fn(|at| match summand {
                        _ if at >= summand.arity() => 0,
                        Summand::Value(_) => key_bits[at],
                        _ => ADDRESS_BITS.into(),
                    }),
                };
                summands.into_iter().map(word).collect()
            };
        let totals: Vec<Word<C>> = vocabulary.words.iter().flat_map(totals).collect();
        vocabulary.words.extend(totals);
        vocabulary.words.truncate(MOST_QUANTITIES);
        vocabulary
    }

    /// The keys of `index`, in each mapping that it may lie in. Those that it lacks are the last that it has.
    pub fn keys_of(&self, terms: &mut Terms, index: Term) -> Vec<[Term; MOST_KEYS]> {
        let patterns = self.words.iter().filter(|word| word.quantity.summand.is_none());
        let patterns = patterns.filter_map(|word| word.quantity.field.pattern.as_ref().filter(|it| it.key_count() > 0));
        let fits = patterns.filter(|_| index.width() == MAX_WIDTH).filter_map(|pattern| pattern.fit(terms, index));
        let fits = fits.filter(|fit| fit.condition != Term::FALSE);
        fits.map(|fit| std::array::from_fn(|at| fit.keys[at.min(fit.keys.len() - 1)])).collect()
    }
}
