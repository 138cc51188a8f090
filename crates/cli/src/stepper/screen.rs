//! Draws a cursor: as a few lines for a pipe, or as a whole terminal.

use super::cursor::Cursor;
use console::{Alignment, pad_str, style, truncate_str};
use everypath_report::Panel;
use everypath_report::terminal::harmless;

const KEYS: &str = "←/→ step  ↑/↓ line  c/r continue/reverse  b break  w watch  : command  ? help  q quit";
const MOST_ROWS_IN_A_PIPE: usize = 16;
const WIDEST_PANEL: usize = 44;

fn heading(cursor: &Cursor<'_>) -> String {
    let place = cursor
        .position
        .as_ref()
        .map_or_else(String::new, |position| format!(" at {}:{}", position.file, position.line));
    format!("step {}{place}: {}", cursor.step, cursor.view.instruction)
}

fn panels(cursor: &Cursor<'_>) -> Vec<Panel> {
    let watches = Panel { title: "watches", rows: cursor.watches.clone() };
    [watches].into_iter().chain(cursor.view.panels.iter().cloned()).filter(|panel| !panel.rows.is_empty()).collect()
}

pub fn plain(cursor: &Cursor<'_>) -> Vec<String> {
    let text = cursor
        .position
        .as_ref()
        .zip(cursor.view.source.as_ref())
        .and_then(|(position, source)| source.lines().nth(position.line - 1));
    let mut lines = vec![heading(cursor)];
    lines.extend(
        text.filter(|text| !text.contains(&cursor.view.instruction)).map(|text| format!("  | {}", text.trim())),
    );
    for Panel { title, rows } in panels(cursor) {
        let shown = rows.iter().take(MOST_ROWS_IN_A_PIPE).map(|(name, value)| format!("{name} = {value}"));
        let more = (rows.len() > MOST_ROWS_IN_A_PIPE).then(|| format!("{} more", rows.len() - MOST_ROWS_IN_A_PIPE));
        lines.push(format!("  {title}: {}", shown.chain(more).collect::<Vec<_>>().join(", ")));
    }
    lines.extend(cursor.ending.iter().map(|ending| format!("  end: {ending}")));
    lines.iter().map(|line| harmless(line)).collect()
}

fn listing(cursor: &Cursor<'_>, height: usize) -> Vec<String> {
    let Some((position, source)) = cursor.position.as_ref().zip(cursor.view.source.as_ref()) else {
        return vec!["(this code has no source)".into()];
    };
    let first = position.line.saturating_sub(height / 2 + 1).min(source.lines().count().saturating_sub(height));
    let line = |(number, text): (usize, &str)| {
        let is_breakpoint = cursor.breakpoints.iter().any(|other| other.file == position.file && other.line == number);
        let (mark, arrow) = (if is_breakpoint { '●' } else { ' ' }, if number == position.line { '>' } else { ' ' });
        let text = format!("{arrow}{number:4} {}", harmless(&text.replace('\t', "    ")));
        format!("{}{}", style(mark).red(), if number == position.line { style(text).reverse() } else { style(text) })
    };
    (1..).zip(source.lines()).skip(first).take(height).map(line).collect()
}

/// Long panels share the room that the short ones leave.
fn side(cursor: &Cursor<'_>, height: usize, width: usize) -> Vec<String> {
    let panels = panels(cursor);
    let fits = |most: &usize| panels.iter().map(|panel| 1 + panel.rows.len().min(*most)).sum::<usize>() <= height;
    let most = (1..=height).rev().find(fits).unwrap_or(1);
    let row = |(name, value): &(String, String)| {
        let (letters, room): (Vec<char>, usize) =
            (harmless(&format!(" {name} = {value}")).chars().collect(), width.max(12));
        let cut = |kept: &[char]| kept.iter().collect::<String>();
        if letters.len() <= room {
            cut(&letters)
        } else {
            format!("{}…{}", cut(&letters[..room - 9]), cut(&letters[letters.len() - 8..]))
        }
    };
    panels
        .iter()
        .flat_map(|panel| {
            [style(panel.title).bold().to_string()].into_iter().chain(panel.rows.iter().take(most).map(row))
        })
        .collect()
}

pub fn framed(cursor: &Cursor<'_>, title: &str, message: &str, rows: usize, columns: usize) -> Vec<String> {
    let ending = cursor.ending.iter().map(|ending| format!("end: {ending}"));
    let notes: Vec<String> = ending
        .chain(message.lines().map(String::from))
        .map(|note| style(harmless(&note)).yellow().to_string())
        .collect();
    let (height, right) = (rows.saturating_sub(3 + notes.len()), WIDEST_PANEL.min(columns * 2 / 5));
    let (listing, side, blank) = (listing(cursor, height), side(cursor, height, right), String::new());
    let body = (0..height).map(|row| {
        let left =
            pad_str(listing.get(row).unwrap_or(&blank), columns.saturating_sub(right + 3), Alignment::Left, Some("…"));
        format!("{left} │ {}", side.get(row).unwrap_or(&blank))
    });
    let top = [style(harmless(title)).bold().to_string(), harmless(&heading(cursor))];
    let lines = top.into_iter().chain(body).chain(notes).chain([style(KEYS).dim().to_string()]);
    lines.map(|line| truncate_str(&line, columns, "…").into_owned()).collect()
}
