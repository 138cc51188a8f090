//! Fits a polynomial to samples of a function, as a guess at its closed form.

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::Zero;

/// How many more samples than unknowns a fit must agree with.
const SPARE_SAMPLES: usize = 4;

/// `scale` times the function is the sum of the terms.
pub struct Polynomial {
    pub scale: BigInt,
    /// Each is a coefficient, and the positions of the arguments to multiply it with.
    pub terms: Vec<(BigInt, Vec<usize>)>,
}

impl Polynomial {
    /// Each sample has the arguments, and the result.
    pub fn fit<'s>(
        samples: impl Iterator<Item = &'s (Vec<usize>, BigInt)>,
        arity: usize,
        degree: usize,
    ) -> Option<Polynomial> {
        let monomials = monomials(arity, degree);
        let row = |(arguments, result): &(Vec<usize>, BigInt)| {
            let products =
                monomials.iter().map(|factors| factors.iter().map(|&at| arguments[at]).product::<usize>().into());
            products.chain([result.clone()]).map(BigRational::from_integer).collect()
        };
        let weights = weights(samples.map(row).collect(), monomials.len())?;
        let scale = weights.iter().fold(BigInt::from(1), |scale, weight| (weight * &scale).denom() * scale);
        let terms = weights.into_iter().zip(monomials).filter(|(weight, _)| !weight.is_zero());
        Some(Polynomial {
            terms: terms.map(|(weight, factors)| ((weight * &scale).to_integer(), factors)).collect(),
            scale,
        })
    }
}

/// Each is a list of parameters to multiply. Lower degrees come first.
fn monomials(parameters: usize, degree: usize) -> Vec<Vec<usize>> {
    let (mut all, mut at) = (vec![Vec::new()], 0);
    while let Some(shorter) = all.get(at).filter(|monomial| monomial.len() < degree).cloned() {
        all.extend((shorter.last().copied().unwrap_or(0)..parameters).map(|next| [&shorter[..], &[next]].concat()));
        at += 1;
    }
    all
}

/// Solves for the weights that make each row's last entry out of its others, by Gauss-Jordan elimination.
fn weights(mut rows: Vec<Vec<BigRational>>, count: usize) -> Option<Vec<BigRational>> {
    let mut pivots = Vec::new();
    for column in 0..count {
        let Some(found) = (pivots.len()..rows.len()).find(|&row| !rows[row][column].is_zero()) else { continue };
        let pivot: Vec<BigRational> = rows[found].iter().map(|entry| entry / &rows[found][column]).collect();
        rows.remove(found);
        for row in &mut rows {
            let factor = row[column].clone();
            row.iter_mut().zip(&pivot).for_each(|(entry, by)| *entry -= by * &factor);
        }
        rows.insert(pivots.len(), pivot);
        pivots.push(column);
    }
    let spare = &rows[pivots.len()..];
    let weight = |column| pivots.iter().position(|&pivot| pivot == column).map(|row| rows[row][count].clone());
    let fits = spare.len() >= SPARE_SAMPLES && spare.iter().all(|row| row[count].is_zero());
    fits.then(|| (0..count).map(|column| weight(column).unwrap_or_default()).collect())
}
