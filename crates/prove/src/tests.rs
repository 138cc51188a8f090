//! The scheduler and the algebra of reports, on strategies that only pretend to work.

use crate::{Budget, Domain, Proof, Report, Standing, Strategy, Verdict, decide};
use everypath_exec::{Assumption, Bound, Gap};
use std::cell::{Cell, RefCell};
use std::time::Duration;

struct Toy;

impl Domain for Toy {
    type Counterexample = ();
    type Site = u32;
}

fn proved() -> Report<Toy> {
    Report::of(Verdict::Proved(Proof::unconditional()))
}

fn bounded(calls: usize) -> Report<Toy> {
    let mut report = proved().within(Bound::Calls(calls));
    report.proof_mut().unwrap().depth = calls;
    report
}

fn run<'a>(strategies: impl IntoIterator<Item = Strategy<'a, Toy>>) -> Report<Toy> {
    decide(&Budget::new(Duration::from_secs(60)), strategies)
}

fn saying<'a>(report: Report<Toy>) -> Strategy<'a, Toy> {
    Strategy::new(|_| report)
}

/// Never ends. It says when it is dropped.
fn endless(is_dropped: &Cell<bool>) -> Strategy<'_, Toy> {
    struct Guard<'g>(&'g Cell<bool>);
    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            self.0.set(true);
        }
    }
    Strategy::new(move |budget| {
        let _guard = Guard(is_dropped);
        loop {
            budget.pause();
        }
    })
}

#[test]
fn a_strategy_that_never_ends_neither_blocks_another_nor_leaks() {
    let is_dropped = Cell::new(false);
    assert!(run([endless(&is_dropped), saying(proved())]).is_decisive());
    assert!(is_dropped.get());
}

#[test]
fn a_scheduler_inside_a_strategy_pauses_with_it() {
    let is_dropped = Cell::new(false);
    let nested = Strategy::new(|budget| decide(&budget, [endless(&is_dropped)]));
    assert!(run([nested, saying(Report::refuted(()))]).is_refuted());
    assert!(is_dropped.get());
}

#[test]
fn strategies_resume_where_they_paused() {
    let count = Cell::new(0);
    let counting = |parity| {
        let count = &count;
        Strategy::new(move |budget| {
            while count.get() < 6 {
                count.set(count.get() + u32::from(count.get() % 2 == parity));
                budget.pause();
            }
            proved()
        })
    };
    assert!(run([counting(0), counting(1)]).is_decisive());
    assert_eq!(count.get(), 6);
}

#[test]
fn strategies_that_wait_to_be_needed_run_last_and_in_order() {
    let order = RefCell::new(Vec::new());
    let noting = |name| {
        let order = &order;
        Strategy::new(move |_| {
            order.borrow_mut().push(name);
            Report::unknown(Gap::TooManyPaths)
        })
    };
    let if_idle = |standing: &Standing<'_, Toy>| f32::from(u8::from(standing.is_idle));
    let never = noting("never").with_share(|_| 0.0);
    run([never, noting("second").with_share(if_idle), noting("third").with_share(if_idle), noting("first")]);
    assert_eq!(*order.borrow(), ["first", "second", "third"]);
}

#[test]
fn the_deepest_bound_is_reported_in_any_order() {
    for depths in [[1, 3, 2], [3, 1, 2], [1, 2, 3]] {
        let others = [Report::tested(5), Report::unknown(Gap::OutOfTime)];
        let best = run(depths.map(bounded).into_iter().chain(others).map(saying));
        assert!(matches!(best.verdict(), Verdict::Bounded(proof) if proof.bounds[0].0 == Bound::Calls(3)));
    }
}

#[test]
fn passed_tests_keep_the_reason_that_there_is_no_proof() {
    let best = run([Report::tested(5), Report::unknown(Gap::TooManyPaths)].map(saying));
    assert!(matches!(best.verdict(), Verdict::Tested(5, located) if located.gap == Gap::TooManyPaths));
}

#[test]
fn two_cases_say_no_more_than_the_weaker_and_assume_what_either_does() {
    let cases: [fn() -> Report<Toy>; 6] = [
        || Report::refuted(()),
        || Report::unknown(Gap::OutOfTime),
        || Report::tested(5),
        || bounded(2),
        proved,
        || proved().into_vacuous(),
    ];
    let assumptions = ["left", "right"].map(|text| Assumption::Stated(text.into()));
    for (left, right) in (0..cases.len()).flat_map(|left| (0..cases.len()).map(move |right| (left, right))) {
        let both = cases[left]().assuming(assumptions[0].clone()).and(cases[right]().assuming(assumptions[1].clone()));
        let is_right = matches!(
            (left.min(right), both.verdict()),
            (0, Verdict::Refuted(_))
                | (1 | 2, Verdict::Unknown(_))
                | (3, Verdict::Bounded(_))
                | (4, Verdict::Proved(_))
                | (5, Verdict::Vacuous(_))
        );
        assert!(is_right, "cases {left} and {right}");
        assert!(both.proof().is_none_or(|proof| proof.premises.assumptions == assumptions.clone().into()));
    }
}

#[test]
fn two_cases_keep_the_narrowest_bound_of_each_place() {
    let cut = |iterations, line| {
        let bounds = vec![(Bound::Iterations(iterations), vec![line])];
        Report::<Toy>::of(Verdict::Bounded(Proof { bounds, ..Proof::unconditional() }))
    };
    let all = cut(32, 5).and(cut(32, 6)).and(cut(4, 5)).and(cut(260, 6));
    assert_eq!(all.proof().unwrap().bounds, [(Bound::Iterations(32), vec![6]), (Bound::Iterations(4), vec![5])]);
}

#[test]
fn a_bound_on_lengths_gives_way_only_to_a_part_of_it() {
    let [arrays, bytes, few] = [vec![0..=2], vec![0..=1, 32..=33], vec![0..=0, 1..=1]]
        .map(|ranges| (Bound::Lengths("lengths inside `x`".into(), ranges.into()), vec![1]));
    let cut = |bound: &(Bound, Vec<u32>)| {
        Report::<Toy>::of(Verdict::Bounded(Proof { bounds: vec![bound.clone()], ..Proof::unconditional() }))
    };
    let both = cut(&arrays).and(cut(&bytes));
    assert_eq!(both.proof().unwrap().bounds, [arrays, bytes]);
    assert_eq!(both.and(cut(&few)).proof().unwrap().bounds, [few]);
}
