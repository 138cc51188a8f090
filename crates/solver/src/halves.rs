//! Gives each half of a pair a variable of its own, as for a reference, which is an object's number above its tag.
//! Taken apart by slices, such pairs would make a query about equalities into one about bits.

use everypath_term::{Op, Role, Sort, Substitution, Term, Terms};
use std::collections::BTreeMap;

/// Clear of the variables that stand for reads.
const FIRST_HALF: u32 = 1 << 30;

/// For each odd width whose values are cut in one place only, that place.
fn cuts(terms: &Terms, nodes: &[Term]) -> BTreeMap<u16, Option<u16>> {
    let mut cuts = BTreeMap::new();
    for &node in nodes {
        let (Some(Op::Extract(low)), &[whole]) = (terms.op(node), terms.args(node)) else { continue };
        let (width, top) = (whole.width(), low + node.width());
        if width > 64 && !width.is_power_of_two() && width != 160 {
            let cut = if low == 0 { Some(top) } else { Some(low).filter(|_| top == width) };
            cuts.entry(width)
                .and_modify(|known: &mut Option<u16>| *known = known.filter(|_| *known == cut))
                .or_insert(cut);
        }
    }
    cuts
}

/// The same conditions, and what ties each pair to its halves.
pub fn split(terms: &mut Terms, conditions: Vec<Term>) -> Vec<Term> {
    let nodes = terms.nodes(&conditions);
    let cuts = cuts(terms, &nodes);
    if cuts.values().all(Option::is_none) {
        return conditions;
    }
    let (mut substitution, mut ties) = (Substitution::default(), Vec::new());
    for node in nodes.into_iter().filter(|node| node.is_bit_vector()) {
        let Some(&Some(cut)) = cuts.get(&node.width()) else { continue };
        let places = [(cut, node.width() - cut), (0, cut)];
        let halves = match (terms.op(node), terms.args(node)) {
            (Some(Op::Var(_)), _) => {
                let first = FIRST_HALF + 2 * ties.len() as u32;
                [0, 1].map(|half| terms.var(Role::Auxiliary, first + half, Sort::Bits(places[half as usize].1)))
            }
            (Some(Op::Ite), &[condition, a, b]) => {
                let [condition, a, b] = [condition, a, b].map(|it| substitution.apply(terms, it));
                places.map(|(low, width)| {
                    let [a, b] = [a, b].map(|side| terms.extract(side, low, width));
                    terms.ite(condition, a, b)
                })
            }
            _ => continue,
        };
        let pair = terms.concat(&halves);
        if matches!(terms.op(node), Some(Op::Var(_))) {
            ties.push(terms.eq(node, pair));
        }
        substitution.insert(node, pair);
    }
    conditions.into_iter().map(|condition| substitution.apply(terms, condition)).chain(ties).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use everypath_term::{Evaluator, Model, U256};
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    #[test]
    fn the_halves_of_a_model_satisfy_the_same_conditions() {
        for seed in 0..200 {
            let (terms, rng) = (&mut Terms::default(), &mut SmallRng::seed_from_u64(seed));
            let variables = [0, 1, 2].map(|index| terms.var(Role::Input, index, Sort::Bits(112)));
            let (mut pairs, mut condition) = (variables.to_vec(), Term::TRUE);
            for _ in 0..6 {
                let [a, b] = [(); 2].map(|()| *pairs.choose(rng).unwrap());
                let (low, width) = *[(0, 48), (48, 64), (0, 112)].choose(rng).unwrap();
                let [x, y] = [a, b].map(|it| terms.extract(it, low, width));
                let test = if rng.random() { terms.eq(x, y) } else { terms.ult(x, y) };
                pairs.push(terms.ite(test, a, b));
                condition = terms.eq(condition, test);
            }
            let (mut model, split) = (Model::default(), split(terms, vec![condition]));
            model.values.extend(
                variables
                    .map(|it| (it, U256::from(rng.random_range(0..2u8)) << 48 | U256::from(rng.random_range(0..2u8)))),
            );
            // Each tie is one equation, with a variable on one side.
            for &tie in &split[1..] {
                let named = terms.variables(&[tie]);
                let whole = model.values[named.iter().find(|it| it.width() == 112).unwrap()];
                let half =
                    |it: &Term| (*it, if it.width() == 48 { whole & everypath_term::mask(48) } else { whole >> 48 });
                model.values.extend(named.iter().filter(|it| it.width() < 112).map(half));
            }
            let holds = |it: Term| Evaluator::default().holds(terms, &model, it);
            assert_eq!(holds(split[0]), holds(condition), "seed {seed}");
            assert!(split[1..].iter().all(|&tie| holds(tie)), "seed {seed}");
        }
    }
}
