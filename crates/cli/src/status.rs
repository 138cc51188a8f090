//! The exit statuses, which scripts rely on.

#[derive(Clone, Copy)]
pub enum Status {
    Passed = 0,
    Refuted = 1,
    BadInput = 2,
    Short = 3,
    Interrupted = 130,
}
