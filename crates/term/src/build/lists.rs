//! Lists of any length.

use crate::{Item, ListOp, Op, Sort, Term, Terms};

impl Terms {
    pub fn nil(&mut self, item: Item) -> Term {
        self.intern(Op::List(ListOp::Nil), Sort::List(item), &[])
    }

    pub fn cons(&mut self, first: Term, rest: Term) -> Term {
        debug_assert_eq!(self.sort(first), self.item(rest).sort());
        self.intern(Op::List(ListOp::Cons), self.sort(rest), &[first, rest])
    }

    /// Zero for the empty list.
    pub fn first(&mut self, list: Term) -> Term {
        match (self.op(list), self.item(list)) {
            (Some(Op::List(ListOp::Cons)), _) => self.args(list)[0],
            (Some(Op::List(ListOp::Nil)), Item::Int) => self.integer(0),
            (Some(Op::List(ListOp::Nil)), Item::Bits(width)) => Term::zero(width),
            (_, item) => self.intern(Op::List(ListOp::First), item.sort(), &[list]),
        }
    }

    /// Empty for the empty list.
    pub fn rest(&mut self, list: Term) -> Term {
        match self.op(list) {
            Some(Op::List(ListOp::Cons)) => self.args(list)[1],
            Some(Op::List(ListOp::Nil)) => list,
            _ => self.intern(Op::List(ListOp::Rest), self.sort(list), &[list]),
        }
    }

    pub fn is_nil(&mut self, list: Term) -> Term {
        match self.op(list) {
            Some(Op::List(ListOp::Cons)) => Term::FALSE,
            Some(Op::List(ListOp::Nil)) => Term::TRUE,
            _ => self.intern(Op::List(ListOp::IsNil), Sort::Bool, &[list]),
        }
    }

    pub(super) fn eq_of_lists(&mut self, a: Term, b: Term) -> Term {
        match (self.op(a), self.op(b)) {
            (Some(Op::List(ListOp::Nil)), _) => self.is_nil(b),
            (_, Some(Op::List(ListOp::Nil))) => self.is_nil(a),
            _ => self.intern(Op::List(ListOp::Eq), Sort::Bool, &self.ordered(a, b)),
        }
    }

    pub(super) fn list_node(&mut self, op: ListOp, sort: Sort, args: &[Term]) -> Term {
        match op {
            ListOp::Nil => self.intern(Op::List(op), sort, &[]),
            ListOp::Cons => self.cons(args[0], args[1]),
            ListOp::First => self.first(args[0]),
            ListOp::Rest => self.rest(args[0]),
            ListOp::IsNil => self.is_nil(args[0]),
            ListOp::Eq => self.eq(args[0], args[1]),
        }
    }

    fn item(&self, list: Term) -> Item {
        match self.sort(list) {
            Sort::List(item) => item,
            sort => unreachable!("{sort:?} is no list"),
        }
    }
}
