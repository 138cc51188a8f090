//! One property to verify.

use everypath_report::Suite;

pub struct Job<'s> {
    pub name: String,
    pub suite: &'s dyn Suite,
    pub index: usize,
}

impl<'s> Job<'s> {
    /// One for each property of the suite, in its order.
    pub fn all(suite: &'s dyn Suite) -> impl Iterator<Item = Job<'s>> {
        suite.names().into_iter().enumerate().map(move |(index, name)| Job { name, suite, index })
    }
}
