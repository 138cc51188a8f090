//! Counterexamples in the terms of Java's source: inputs by name, stack traces, tests, and replay on a real JVM.

mod narrator;
mod real;
mod story;
mod tests_in_java;

pub use narrator::Narrator;
pub use real::replay_on_java;
pub use story::{Story, Target};
pub use tests_in_java::{feed_inputs, runtime_for, write_test};
