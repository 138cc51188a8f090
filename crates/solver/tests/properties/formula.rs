//! Random formulas, kept as they were written, with a meaning that shares no code with the arena.

use everypath_term::{Model, Op, Role, Sort, Term, Terms, U256, interesting_value};
use num_bigint::{BigInt, BigUint};
use num_traits::{One, Zero};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

pub const VARIABLES: usize = 3;
const MODULAR: [Op; 4] = [Op::AddMod, Op::MulMod, Op::MulDiv, Op::MulDivHigh];
const BINARY: [Op; 11] =
    [Op::Mul, Op::Udiv, Op::Urem, Op::Sdiv, Op::Srem, Op::And, Op::Or, Op::Xor, Op::Shl, Op::Lshr, Op::Ashr];

/// Every node is a word of one width. A condition is one or zero.
#[derive(Clone, Debug)]
pub enum Node {
    Variable(usize),
    Constant(U256),
    Add(usize, usize),
    Sub(usize, usize),
    Binary(Op, usize, usize),
    Modular(Op, usize, usize, usize),
    Sqrt(usize),
    Eq(usize, usize),
    Ult(usize, usize),
    Slt(usize, usize),
    IsZero(usize),
    Both(usize, usize),
    Either(usize, usize),
    Ite(usize, usize, usize),
    SignExtend(usize, u16),
    /// Some bits of the first from a position, then the low bits of the second.
    Splice(usize, u16, u16, usize),
    /// Two stores into an array that is filled with a value, and a read.
    Read([usize; 6]),
}

#[derive(Debug)]
pub struct Formula {
    pub width: u16,
    pub nodes: Vec<Node>,
}

impl Formula {
    pub fn random(seed: u64, width: u16, size: usize) -> (Formula, SmallRng) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut nodes: Vec<Node> = (0..VARIABLES).map(Node::Variable).collect();
        nodes.extend((0..2).map(|_| Node::Constant(interesting_value(&mut rng, width))));
        nodes.push(Node::Constant(U256::from(rng.random_range(0..width))));
        while nodes.len() < size {
            let count = nodes.len();
            let [a, b, c, d, e, f] =
                [(); 6].map(|()| rng.random_range(if rng.clone().random() { 0 } else { count - 3 }..count));
            let bits = rng.random_range(1..width);
            match rng.random_range(0..25) {
                0 | 1 => nodes.push(Node::Add(a, b)),
                2 | 3 => nodes.push(Node::Sub(a, b)),
                4..=8 => nodes.push(Node::Binary(*BINARY.choose(&mut rng).unwrap(), a, b)),
                9 => nodes.push(Node::Modular(*MODULAR.choose(&mut rng).unwrap(), a, b, c)),
                22 => nodes.push(Node::Sqrt(a)),
                // How libraries ask whether a quotient fits, and how Solidity stores a length.
                23 => nodes.extend([
                    Node::Constant(U256::ONE),
                    Node::Modular(Op::MulDivHigh, a, b, count),
                    Node::Ult(count + 1, c),
                    Node::IsZero(count + 1),
                ]),
                24 => nodes.extend([
                    Node::Constant(U256::from(bits)),
                    Node::Binary(Op::Lshr, a, count),
                    Node::Binary(Op::Lshr, count + 1, count),
                    Node::Binary(Op::Shl, count + 2, count),
                    Node::Add(count + 3, *[3, 4, 5].choose(&mut rng).unwrap()),
                    Node::Binary(Op::Lshr, count + 4, count),
                ]),
                10 => nodes.push(Node::Eq(a, b)),
                11 => nodes.push(Node::Ult(a, b)),
                12 => nodes.push(Node::Slt(a, b)),
                13 => nodes
                    .push([Node::IsZero(a), Node::Both(a, b), Node::Either(a, b)].choose(&mut rng).unwrap().clone()),
                14 | 15 => nodes.push(Node::Ite(a, b, c)),
                16 => nodes.push(Node::SignExtend(a, bits)),
                17 => nodes.push(Node::Splice(a, rng.random_range(0..=width - bits), bits, b)),
                18 => nodes.push(Node::Read([a, b, c, d, e, f])),
                // What compilers write to check for overflow, and to clean a narrow value.
                19 => {
                    let divide = *[Op::Udiv, Op::Sdiv].choose(&mut rng).unwrap();
                    nodes.extend([Node::Binary(Op::Mul, a, b), Node::Binary(divide, count, a), Node::Eq(count + 1, b)]);
                    nodes.extend([Node::IsZero(a), Node::Either(count + 2, count + 3)]);
                }
                20 => nodes.extend([
                    if rng.random() { Node::Add(a, b) } else { Node::Sub(a, b) },
                    Node::Ult(a, count),
                    Node::Ult(count, a),
                ]),
                _ => nodes.extend([Node::Constant((U256::ONE << bits) - U256::ONE), Node::Binary(Op::And, a, count)]),
            }
        }
        (Formula { width, nodes }, rng)
    }

    pub fn variable(&self, terms: &mut Terms, index: usize) -> Term {
        terms.var(Role::Input, index as u32, Sort::Bits(self.width))
    }

    pub fn model(&self, terms: &mut Terms, inputs: &[U256]) -> Model {
        let values = inputs.iter().enumerate().map(|(index, &value)| (self.variable(terms, index), value)).collect();
        Model { values, ..Model::default() }
    }

    pub fn inputs(&self, rng: &mut SmallRng) -> [U256; VARIABLES] {
        [(); VARIABLES].map(|()| interesting_value(rng, self.width))
    }

    /// The term of each node.
    pub fn build(&self, terms: &mut Terms) -> Vec<Term> {
        let (width, mut t) = (self.width, Vec::<Term>::new());
        for node in &self.nodes {
            let term = match *node {
                Node::Variable(index) => self.variable(terms, index),
                Node::Constant(value) => terms.constant(width, value),
                Node::Add(a, b) => terms.add(t[a], t[b]),
                Node::Sub(a, b) => terms.sub(t[a], t[b]),
                Node::Binary(op, a, b) => terms.binary(op, t[a], t[b]),
                Node::Modular(op, a, b, m) => terms.build(op, Sort::Bits(width), &[t[a], t[b], t[m]]),
                Node::Sqrt(a) => terms.square_root(t[a]),
                Node::Eq(a, b) => terms.eq(t[a], t[b]),
                Node::Ult(a, b) => terms.ult(t[a], t[b]),
                Node::Slt(a, b) => terms.slt(t[a], t[b]),
                Node::IsZero(a) => terms.is_zero(t[a]),
                Node::Both(a, b) | Node::Either(a, b) => {
                    let parts = [t[a], t[b]].map(|word| terms.is_nonzero(word));
                    if matches!(node, Node::Both(..)) { terms.all(parts) } else { terms.any(parts) }
                }
                Node::Ite(c, a, b) => {
                    let condition = terms.is_nonzero(t[c]);
                    terms.ite(condition, t[a], t[b])
                }
                Node::SignExtend(a, bits) => {
                    let narrow = terms.resize(t[a], bits);
                    terms.sign_extend(narrow, width)
                }
                Node::Splice(a, low, bits, b) => {
                    let parts = [terms.extract(t[a], low, bits), terms.extract(t[b], 0, width - bits)];
                    terms.concat(&parts)
                }
                Node::Read([fill, i, x, j, y, at]) => {
                    let array = terms.filled(width, t[fill]);
                    let array = terms.store(array, t[i], t[x]);
                    let array = terms.store(array, t[j], t[y]);
                    terms.select(array, t[at])
                }
            };
            t.push(if term.is_bool() { terms.bit(term, width) } else { term });
        }
        t
    }

    /// The value of each node.
    pub fn evaluate(&self, inputs: &[U256]) -> Vec<U256> {
        let width = usize::from(self.width);
        let power = |bits: usize| BigInt::one() << bits;
        let wrap = |value: BigInt, bits: usize| value & (power(bits) - 1);
        let signed =
            |value: &BigInt, bits: usize| if value.bit(bits as u64 - 1) { value - power(bits) } else { value.clone() };
        let mut v = Vec::<BigInt>::new();
        for node in &self.nodes {
            let value = match *node {
                Node::Variable(index) => inputs[index].into(),
                Node::Constant(value) => value.into(),
                Node::Add(a, b) => &v[a] + &v[b],
                Node::Sub(a, b) => &v[a] - &v[b],
                Node::Binary(op, a, b) => {
                    let (a, b) = (&v[a], &v[b]);
                    let amount = usize::try_from(b).map_or(width, |amount| amount.min(width));
                    match op {
                        Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem if b.is_zero() => BigInt::zero(),
                        Op::Mul => a * b,
                        Op::Udiv => a / b,
                        Op::Urem => a % b,
                        Op::Sdiv => signed(a, width) / signed(b, width),
                        Op::Srem => signed(a, width) % signed(b, width),
                        Op::And => a & b,
                        Op::Or => a | b,
                        Op::Xor => a ^ b,
                        Op::Shl => a << amount,
                        Op::Lshr => a >> amount,
                        _ => signed(a, width) >> amount,
                    }
                }
                Node::Modular(_, _, _, m) if v[m].is_zero() => BigInt::zero(),
                Node::Modular(Op::AddMod, a, b, m) => (&v[a] + &v[b]) % &v[m],
                Node::Modular(Op::MulMod, a, b, m) => &v[a] * &v[b] % &v[m],
                Node::Modular(Op::MulDiv, a, b, m) => &v[a] * &v[b] / &v[m],
                Node::Modular(_, a, b, m) => (&v[a] * &v[b] / &v[m]) >> width,
                Node::Sqrt(a) => v[a].nth_root(2),
                Node::Eq(a, b) => (v[a] == v[b]).into(),
                Node::Ult(a, b) => (v[a] < v[b]).into(),
                Node::Slt(a, b) => (signed(&v[a], width) < signed(&v[b], width)).into(),
                Node::IsZero(a) => v[a].is_zero().into(),
                Node::Both(a, b) => (!v[a].is_zero() && !v[b].is_zero()).into(),
                Node::Either(a, b) => (!v[a].is_zero() || !v[b].is_zero()).into(),
                Node::Ite(c, a, b) => v[if v[c].is_zero() { b } else { a }].clone(),
                Node::SignExtend(a, bits) => signed(&wrap(v[a].clone(), bits.into()), bits.into()),
                Node::Splice(a, low, bits, b) => {
                    (&v[a] >> low << (self.width - bits)) + wrap(v[b].clone(), width - usize::from(bits))
                }
                Node::Read([fill, i, x, j, y, at]) => {
                    v[[(j, y), (i, x)].iter().find(|(index, _)| v[*index] == v[at]).map_or(fill, |hit| hit.1)].clone()
                }
            };
            v.push(wrap(value, width));
        }
        v.into_iter().map(|value| U256::try_from(BigUint::try_from(value).unwrap()).unwrap()).collect()
    }
}
