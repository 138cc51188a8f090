//! Tests of JUnit 5, JUnit 4, jqwik and Jazzer as properties.

mod container;
mod csv;
mod discovery;
mod emit;
mod marks;
mod names;
mod plan;
mod rows;
mod settings;
mod suite;

pub use suite::TestSuite;
