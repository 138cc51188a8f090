use everypath_solver::{Answer, Backend, Solver};
use everypath_term::{Role, Sort, Terms};
use std::sync::Arc;
use std::time::Duration;

#[test]
fn a_product_that_wraps_is_found_without_a_solver() {
    for (widths, kept) in [([96, 32], 120), ([256, 256], 256), ([40, 40], 64)] {
        let t = &mut Terms::new(&[]);
        let [a, b] = [0, 1].map(|index| {
            let narrow = t.var(Role::Input, index, Sort::Bits(widths[index as usize]));
            t.resize(narrow, 256)
        });
        let product = t.mul(a, b);
        let product = t.resize(product, kept);
        let product = t.resize(product, 256);
        let conditions = [t.is_nonzero(b), t.ult(product, a)];
        let mut solver = Solver::new(Arc::new(Backend::new("absent".into(), 0, Arc::default())));
        assert!(matches!(solver.check(t, &conditions, Duration::ZERO), Answer::Sat(_)), "{widths:?}");
    }
}
