//! Styles, and writing to the terminal.

use anstyle::{AnsiColor, Style};
use std::io::Write;

pub const ALARM: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBT: Style = AnsiColor::Yellow.on_default().bold();
pub const FAINT: Style = Style::new().dimmed();

/// A reader that has gone away changes neither the work nor the exit status.
pub fn print(text: String) {
    anstream::stdout().write_all(text.as_bytes()).ok();
}

pub fn warn(warning: &str) {
    anstream::eprintln!("{DOUBT}warning{DOUBT:#}: {}", harmless(warning));
}

/// Text from the code under analysis must not steer the terminal, nor hold what XML forbids.
pub fn harmless(text: &str) -> String {
    let is_special = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    text.chars()
        .map(|letter| if is_special(letter) { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}
