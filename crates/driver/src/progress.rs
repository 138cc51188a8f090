//! The bar that shows how far a run has come.

use indicatif::{ProgressBar, ProgressStyle};
use std::time::Duration;

/// Draws only on a terminal.
pub fn progress(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    let bar = ProgressBar::no_length().with_style(style);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(120));
    }
    bar
}
