use crate::backend;
use everypath_solver::{Answer, Backend, Solver, UnsatCache};
use everypath_term::{Role, Sort, Terms};
use std::sync::Arc;
use std::time::Duration;

/// Whether no numbers of 100 bits have `x * y < x` with `y` above `least`.
fn is_refuted(backend: Arc<Backend>, unsat_cache: &Arc<UnsatCache>, least: u64) -> bool {
    let (terms, mut solver) = (&mut Terms::new(&[]), Solver::new(backend));
    let [x, y] = [0, 1].map(|name| terms.var(Role::Input, name, Sort::Bits(100))).map(|it| terms.resize(it, 256));
    let (product, least) = (terms.mul(x, y), terms.number(256, least));
    let conditions = [terms.ult(least, y), terms.ult(product, x)];
    solver.unsat_cache = Some(unsat_cache.clone());
    matches!(solver.check(terms, &conditions, Duration::from_secs(10)), Answer::Unsat)
}

#[test]
fn a_cached_query_needs_no_solver_and_another_does() {
    let (first, absent) = (Arc::default(), || Arc::new(Backend::new("absent".into(), 0, Arc::default())));
    assert!(is_refuted(backend(), &first, 3));
    let second = Arc::new(UnsatCache::from_bytes(&first.to_bytes()));
    assert!(is_refuted(absent(), &second, 3));
    assert!(!is_refuted(absent(), &second, 4));
    assert_eq!(second.to_bytes(), first.to_bytes());
}
