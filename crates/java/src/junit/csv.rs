//! The rows of a `@CsvSource`. What JUnit's versions or parsers might read differently is refused.

use crate::declarations::Annotation;
use everypath_jvm::program::value::Value;

const LONGEST_COLUMN: usize = 4096;

struct Format {
    delimiter: String,
    quote: char,
    trims: bool,
    empty: String,
    nulls: Vec<String>,
}

fn is_space(letter: char) -> bool {
    letter <= ' '
}

impl Format {
    /// Takes a column off the front of `rest`, up to its delimiter.
    fn column(&self, rest: &mut &str) -> Option<Value> {
        let is_padding = |letter: char| is_space(letter) && !self.delimiter.contains(letter);
        let text = if let Some(mut inner) = rest.trim_start_matches(is_padding).strip_prefix(self.quote) {
            let mut text = String::new();
            loop {
                let (piece, after) = inner.split_once(self.quote)?;
                text += piece;
                match after.strip_prefix(self.quote) {
                    Some(after) => (text, inner) = (format!("{text}{}", self.quote), after),
                    None => break *rest = after.trim_start_matches(is_padding),
                }
            }
            let is_clear = self.trims && (rest.is_empty() || rest.starts_with(&self.delimiter));
            is_clear.then(|| if text.is_empty() { self.empty.clone() } else { text })?
        } else {
            let (text, after) = rest.split_at(rest.find(&self.delimiter).unwrap_or(rest.len()));
            *rest = after;
            match if self.trims { text.trim_matches(is_space) } else { text } {
                "" => return Some(Value::Null),
                text => text.to_owned(),
            }
        };
        Some(if self.nulls.contains(&text) { Value::Null } else { text[..].into() })
    }

    fn row(&self, mut rest: &str) -> Option<Vec<Value>> {
        let mut row = vec![self.column(&mut rest)?];
        while let Some(after) = rest.strip_prefix(&self.delimiter) {
            rest = after;
            row.push(self.column(&mut rest)?);
        }
        Some(row)
    }
}

pub fn rows(source: &Annotation) -> Option<Vec<Vec<Value>>> {
    let letter = |name: &str| char::from_u32(source.whole(name)? as u32).filter(|&letter| letter != '\0');
    let delimiter =
        letter("delimiter").map(String::from).or(source.text("delimiterString").filter(|it| !it.is_empty()));
    let format = Format {
        delimiter: delimiter.unwrap_or(",".into()),
        quote: letter("quoteCharacter").unwrap_or('\''),
        trims: source.flag("ignoreLeadingAndTrailingWhitespace").unwrap_or(true),
        empty: source.text("emptyValue").unwrap_or_default(),
        nulls: source.texts("nullValues"),
    };
    let is_whole = |value: &Value| matches!(value, Value::Text(units) if String::from_utf16(units).is_ok());
    let is_clear = source.constants("value").chain(source.constants("textBlock")).all(is_whole)
        && letter("commentCharacter").is_none();
    let (listed, block) = (source.texts("value"), source.text("textBlock").unwrap_or_default());
    let has = |name: &str| !source.list(name).is_empty();
    if (has("value") && has("textBlock"))
        || (has("delimiter") && has("delimiterString"))
        || source.whole("maxCharsPerColumn").is_some_and(|most| most <= 0)
    {
        return None;
    }
    let in_block = block.lines().filter(|line| !line.starts_with('#') && !line.is_empty());
    let lines = listed.iter().map(String::as_str).chain(in_block);
    let longest = source.whole("maxCharsPerColumn").map_or(LONGEST_COLUMN, |most| most as usize);
    let is_plain = |line: &&str| {
        let start = line.trim_start_matches(is_space);
        is_clear
            && line.len() <= longest
            && !start.is_empty()
            && !start.starts_with('#')
            && !line.contains(['\n', '\r'])
    };
    let mut rows: Vec<Vec<Value>> =
        lines.map(|line| format.row(Some(line).filter(is_plain)?)).collect::<Option<_>>()?;
    if source.flag("useHeadersInDisplayName") == Some(true) && !rows.is_empty() {
        let headers = rows.remove(0);
        (!headers.contains(&Value::Null) && rows.iter().all(|row| row.len() <= headers.len())).then_some(())?;
    }
    Some(rows)
}
