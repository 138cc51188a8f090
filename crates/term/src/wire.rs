//! Terms as one flat list, for crossing between arenas. Equal terms give equal bytes, whatever their arena.

use crate::{IntOp, Item, ListOp, MAX_WIDTH, Op, Preimages, Role, Sort, Term, Terms, U256, mask};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Entry {
    /// A width of zero is a Bool.
    Constant(u16, U256),
    /// Arguments are positions of earlier entries.
    Node(Op, Sort, Vec<u32>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Wire {
    entries: Vec<Entry>,
    roots: Vec<u32>,
    preimages: Preimages,
}

#[derive(Debug, thiserror::Error)]
#[error("the terms are malformed")]
pub struct WireError;

impl Wire {
    /// The number of distinct terms.
    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("terms serialise into memory")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Wire, WireError> {
        postcard::from_bytes(bytes).map_err(|_| WireError)
    }
}

impl Terms {
    pub fn export(&self, roots: &[Term]) -> Wire {
        let mut wire = Wire::default();
        let mut positions = FxHashMap::default();
        let mut position = |wire: &mut Wire, term: Term, entry: Option<Entry>| {
            *positions.entry(term).or_insert_with(|| {
                let constant = || Entry::Constant(term.width(), self.value(term).expect("arguments come first"));
                wire.entries.push(entry.unwrap_or_else(constant));
                wire.entries.len() as u32 - 1
            })
        };
        for term in self.nodes(roots) {
            let args = self.args(term).iter().map(|&arg| position(&mut wire, arg, None)).collect();
            position(&mut wire, term, self.op(term).map(|op| Entry::Node(op, self.sort(term), args)));
        }
        wire.roots = roots.iter().map(|&root| position(&mut wire, root, None)).collect();
        wire
    }

    /// Like `export`, but with the input of every hash that the arena has computed.
    pub fn export_with_all_preimages(&self, roots: &[Term]) -> Wire {
        Wire { preimages: self.preimages(), ..self.export(roots) }
    }

    /// The roots of `wire`, in this arena.
    pub fn import(&mut self, wire: &Wire) -> Result<Vec<Term>, WireError> {
        self.learn_preimages(&wire.preimages);
        let mut built: Vec<Term> = Vec::with_capacity(wire.entries.len());
        let look_up = |built: &[Term], positions: &[u32]| -> Result<Vec<Term>, WireError> {
            positions.iter().map(|&position| built.get(position as usize).copied().ok_or(WireError)).collect()
        };
        for entry in &wire.entries {
            built.push(match *entry {
                Entry::Constant(0, value) if value <= U256::ONE => Term::bool(!value.is_zero()),
                Entry::Constant(width @ 1..=MAX_WIDTH, value) if value <= mask(width) => self.constant(width, value),
                Entry::Constant(..) => return Err(WireError),
                Entry::Node(op, sort, ref positions) => {
                    let args = look_up(&built, positions)?;
                    if !self.is_well_sorted(op, sort, &args) {
                        return Err(WireError);
                    }
                    self.build(op, sort, &args)
                }
            });
        }
        look_up(&built, &wire.roots)
    }

    fn is_well_sorted(&self, op: Op, sort: Sort, args: &[Term]) -> bool {
        use Sort::{Array, Bits, Bool, Function, Int, List};
        let sorts: Vec<Sort> = args.iter().map(|&arg| self.sort(arg)).collect();
        let is_width = |width: u16| (1..=MAX_WIDTH).contains(&width);
        let uniform = sorts.iter().all(|&arg| arg == sort);
        let all_bits = sorts.iter().all(|arg| matches!(arg, Bits(_)));
        match (op, sort, &sorts[..]) {
            (_, Bits(width) | List(Item::Bits(width)), _) if !is_width(width) => false,
            (_, Array { index, value }, _) if !is_width(index) || !is_width(value) => false,
            (Op::Var(var), _, []) if var.role == Role::Image => (var.index as usize) < self.images.len(),
            (Op::Var(var), _, []) => (var.role == Role::Function) == (sort == Function),
            (_, Function, _) => false,
            (Op::Not, Bool, [Bool]) => true,
            (Op::Declared, _, [Function, rest @ ..]) => !rest.contains(&Function),
            (Op::Int(IntOp::Numeral { .. }), Int, _) => {
                args.iter().all(|digit| digit.is_constant() && digit.width() == MAX_WIDTH)
            }
            (Op::Int(IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Div | IntOp::Rem), Int, [Int, Int]) => true,
            (Op::Int(IntOp::Wrap(width)), Int, [Int]) => is_width(width),
            (Op::Int(IntOp::Eq | IntOp::Lt), Bool, [Int, Int]) => true,
            (Op::List(ListOp::Nil), List(_), []) | (Op::List(ListOp::IsNil), Bool, [List(_)]) => true,
            (Op::List(ListOp::Cons), List(item), _) => sorts == [item.sort(), sort],
            (Op::List(ListOp::First), _, [List(item)]) => item.sort() == sort,
            (Op::List(ListOp::Rest), List(_), [_]) => uniform,
            (Op::List(ListOp::Eq), Bool, [List(a), List(b)]) => a == b,
            (Op::All, Bool, _) | (Op::AddMod | Op::MulMod, Bits(_), [_, _, _]) => uniform,
            (Op::MulDiv | Op::MulDivHigh, Bits(_), [_, _, _]) | (Op::Sqrt, Bits(_), [_]) => uniform,
            (Op::Ite, _, &[Bool, a, b]) => a == sort && b == sort,
            (Op::Eq | Op::Ult | Op::ProductOverflows | Op::SignedProductOverflows, Bool, [Bits(a), Bits(b)]) => a == b,
            (Op::Sum, Bits(_), [_, ..]) => {
                let mut coefficients = args[1..].iter().step_by(2);
                uniform && args.len() % 2 == 1 && args[0].is_constant() && coefficients.all(|arg| arg.is_constant())
            }
            (Op::Mul | Op::Udiv | Op::Urem | Op::Sdiv | Op::Srem, Bits(_), [_, _]) => uniform,
            (Op::And | Op::Or | Op::Xor | Op::Shl | Op::Lshr | Op::Ashr, Bits(_), [_, _]) => uniform,
            (Op::Extract(low), Bits(width), &[Bits(whole)]) => low < whole && width <= whole - low,
            (Op::Concat, Bits(width), _) => {
                all_bits && args.iter().map(|arg| usize::from(arg.width())).sum::<usize>() == usize::from(width)
            }
            (Op::Filled | Op::Lambda, Array { value, .. }, &[Bits(width)]) => width == value,
            (Op::Store, Array { index, value }, _) => sorts == [sort, Bits(index), Bits(value)],
            (Op::Copy, Array { index, value }, &[_, _, _, Bits(from), _]) => {
                sorts == [sort, Bits(index), Array { index: from, value }, Bits(from), Bits(index)]
            }
            (Op::Select, Bits(value), &[array, Bits(index)]) => array == Array { index, value },
            (Op::Apply(id), Bits(width), _) => {
                let in_bytes = all_bits && args.iter().all(|arg| arg.width() % 8 == 0);
                in_bytes && self.functions.get(usize::from(id)).is_some_and(|function| function.width == width)
            }
            (Op::Float(op), _, &[first @ Bits(32 | 64), ..]) => {
                let fits = match op {
                    _ if op.is_comparison() => sort == Bool,
                    _ if op.is_conversion() => matches!(sort, Bits(32 | 64)),
                    _ => sort == first,
                };
                fits && sorts.len() == op.arity() && sorts.iter().all(|&arg| arg == first)
            }
            _ => false,
        }
    }
}
