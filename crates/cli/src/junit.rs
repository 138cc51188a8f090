//! The report as JUnit XML. A property that falls short of `--require` is an error, and a refuted one a failure.

use crate::jobs::Done;
use crate::text::{details, harmless};
use everypath_report::Level;
use maud::{PreEscaped, html};
use std::collections::BTreeMap;

pub fn report(results: &[Done], required: Level) -> String {
    let mut suites = BTreeMap::<&str, Vec<(&str, &Done)>>::new();
    for done in results {
        // A law's text may hold a full stop too, but then also spaces.
        let (suite, name) =
            done.name.rsplit_once('.').filter(|_| !done.name.contains(' ')).unwrap_or(("everypath", &done.name));
        suites.entry(suite).or_default().push((name, done));
    }
    let is_short = |level: Level| level > Level::Refuted && level < required;
    let totals = |results: &mut dyn Iterator<Item = &Done>| {
        results.fold((0, 0, 0, 0.0), |(tests, failures, errors, time), Done { finding, took, .. }| {
            (
                tests + 1,
                failures + usize::from(finding.level == Level::Refuted),
                errors + usize::from(is_short(finding.level)),
                time + took.as_secs_f64(),
            )
        })
    };
    let seconds = |time: f64| format!("{time:.3}");
    let (tests, failures, errors, time) = totals(&mut results.iter());
    let document = html! {
        (PreEscaped("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"))
        testsuites name="everypath" tests=(tests) failures=(failures) errors=(errors) time=(seconds(time)) {
            @for (suite, cases) in &suites {
                @let (tests, failures, errors, time) = totals(&mut cases.iter().map(|&(_, done)| done));
                testsuite name=(harmless(suite)) tests=(tests) failures=(failures) errors=(errors) skipped="0" time=(seconds(time)) {
                    @for (name, Done { finding, took, .. }) in cases {
                        @let (verdict, message) = (finding.level.name(), harmless(&finding.reason));
                        @let text = details(finding).iter().map(|line| harmless(line) + "\n").collect::<String>();
                        testcase name=(harmless(name)) classname=(harmless(suite)) time=(seconds(took.as_secs_f64())) {
                            @if finding.level == Level::Refuted {
                                failure type=(verdict) message=(message) { (text) }
                            } @else if is_short(finding.level) {
                                error type=(verdict) message=(message) { (text) }
                            } @else {
                                system-out { (verdict) "\n" (text) }
                            }
                        }
                    }
                }
            }
        }
    };
    document.into_string() + "\n"
}
