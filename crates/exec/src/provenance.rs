//! On which paths a value comes from the property's inputs.
//!
//! An assumption such as "a symbolic address is no cheatcode address" is about inputs. A merged value is a constant on
//! some of its paths, and a forgotten cell can stand for any constant, so neither may be restricted as a whole.

use everypath_term::{Op, Role, Term, Terms, Var};
use rustc_hash::FxHashMap;

/// The conditions under which a value depends on an input, and on something that may stand for a constant.
type Sources = [Term; 2];

const CONSTANT: Sources = [Term::FALSE, Term::FALSE];

/// The condition under which `value` depends on inputs, and on no other variable.
pub fn is_from_inputs(terms: &mut Terms, value: Term) -> Term {
    let [on_input, on_other] = Provenance::default().of(terms, value, None);
    let on_no_other = terms.not(on_other);
    terms.and(on_input, on_no_other)
}

#[derive(Default)]
struct Provenance(FxHashMap<(Term, Option<Term>), Sources>);

impl Provenance {
    /// Of `term`, or of its element at `index`. What only chooses among values is no source.
    fn of(&mut self, terms: &mut Terms, term: Term, index: Option<Term>) -> Sources {
        let Some(op) = terms.op(term) else { return CONSTANT };
        if let Some(&known) = self.0.get(&(term, index)) {
            return known;
        }
        let arguments = terms.args(term).to_vec();
        let sources = match (op, &arguments[..], index) {
            (Op::Var(Var { role: Role::Input, .. }), ..) => [Term::TRUE, Term::FALSE],
            (Op::Var(_), ..) => [Term::FALSE, Term::TRUE],
            (Op::Ite, &[condition, then, otherwise], _) => {
                self.either(terms, condition, (then, index), (otherwise, index))
            }
            (Op::Select, &[array, index], _) => self.of(terms, array, Some(index)),
            (Op::Store, &[array, at, value], Some(index)) => {
                let is_hit = terms.eq(at, index);
                self.either(terms, is_hit, (value, None), (array, Some(index)))
            }
            _ => arguments.into_iter().fold(CONSTANT, |all, argument| {
                let own = self.of(terms, argument, None);
                [0, 1].map(|kind| terms.or(all[kind], own[kind]))
            }),
        };
        self.0.insert((term, index), sources);
        sources
    }

    fn either(
        &mut self,
        terms: &mut Terms,
        condition: Term,
        then: (Term, Option<Term>),
        otherwise: (Term, Option<Term>),
    ) -> Sources {
        let (then, otherwise) = (self.of(terms, then.0, then.1), self.of(terms, otherwise.0, otherwise.1));
        [0, 1].map(|kind| terms.ite(condition, then[kind], otherwise[kind]))
    }
}
