//! From text to tokens.

use crate::{Mistake, Span};
use num_bigint::BigInt;

const MOST_DIGITS: usize = 10_000;

/// Longer ones come before their prefixes.
const SYMBOLS: [&str; 32] = [
    ":=", "==", "!=", "<=", ">=", "=>", "..", "&&", "||", "<<", ">>", "(", ")", "[", "]", ",", ":", ";", "?", "^", "*",
    "/", "%", "+", "-", "<", ">", "=", "!", "&", "|", "~",
];

#[derive(Clone, Debug, PartialEq)]
pub enum TokenKind {
    Word,
    Integer(BigInt),
    Float(f64),
    /// In double quotes.
    Text,
    Symbol,
    Newline,
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'s> {
    pub kind: TokenKind,
    pub text: &'s str,
    pub span: Span,
    /// Whether a space or a comment comes just before it.
    pub is_spaced: bool,
    /// The `//` or `--` comment that comes just before it.
    pub(crate) comment: Option<Span>,
}

impl Token<'_> {
    /// Whether it is this symbol, or this word in any letter case.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn run(text: &str, continues: impl Fn(char) -> bool) -> usize {
    text.find(|letter| !continues(letter)).unwrap_or(text.len())
}

fn number_length(text: &str) -> usize {
    let then_digit = |rest: &str, marks: &[char]| {
        rest.strip_prefix(marks).is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    let mut length = run(text, is_word);
    if then_digit(&text[length..], &['.']) {
        length += 1 + run(&text[length + 1..], is_word);
    }
    if text[..length].ends_with(['e', 'E'])
        && !text[..length].contains(['x', 'X'])
        && then_digit(&text[length..], &['+', '-'])
    {
        length += 1 + run(&text[length + 1..], is_word);
    }
    length
}

fn number(text: &str) -> Result<TokenKind, String> {
    let digits = text.replace('_', "").to_ascii_lowercase();
    let kind = match digits.strip_prefix("0x") {
        _ if digits.len() > MOST_DIGITS => return Err(format!("a number may have at most {MOST_DIGITS} digits")),
        Some(hexadecimal) => BigInt::parse_bytes(hexadecimal.as_bytes(), 16).map(TokenKind::Integer),
        None => digits.parse().map(TokenKind::Integer).ok().or_else(|| digits.parse().ok().map(TokenKind::Float)),
    };
    kind.ok_or_else(|| format!("`{text}` is not a number"))
}

/// Dashes that touch an operand are signs, as in `a--1`.
fn is_dashed_comment(rest: &str) -> bool {
    rest.starts_with("--") && rest.trim_start_matches('-').chars().next().is_none_or(char::is_whitespace)
}

/// The length of what `rest` starts with, and its kind unless it is a space or a comment.
fn next(rest: &str, first: char, is_assembly: bool) -> (usize, Result<Option<TokenKind>, String>) {
    match first {
        '\n' => (1, Ok(Some(TokenKind::Newline))),
        _ if first.is_whitespace() => (first.len_utf8(), Ok(None)),
        _ if first == '#' || rest.starts_with("//") || (is_assembly && is_dashed_comment(rest)) => {
            (run(rest, |letter| letter != '\n'), Ok(None))
        }
        _ if rest.starts_with("/*") => {
            rest[2..].find("*/").map_or((2, Err("this comment is never closed".into())), |end| (end + 4, Ok(None)))
        }
        '"' => match run(&rest[1..], |letter| letter != '"' && letter != '\n') + 1 {
            end if rest[end..].starts_with('"') => (end + 1, Ok(Some(TokenKind::Text))),
            _ => (1, Err("this quote is never closed".into())),
        },
        '0'..='9' => (number_length(rest), number(&rest[..number_length(rest)]).map(Some)),
        _ if is_word(first) => (run(rest, is_word), Ok(Some(TokenKind::Word))),
        '\0' => (1, Err("the text has a zero byte, as UTF-16 does. Save the file as UTF-8".into())),
        _ => match SYMBOLS.iter().find(|symbol| rest.starts_with(*symbol)) {
            Some(symbol) => (symbol.len(), Ok(Some(TokenKind::Symbol))),
            None => (first.len_utf8(), Err(format!("the character {first:?} has no meaning here"))),
        },
    }
}

/// Those in `part` of `text`. The last is `End`.
pub fn tokens(text: &str, part: Span, is_assembly: bool) -> Result<Vec<Token<'_>>, Mistake> {
    let (text, mut start) = (&text[..part.end], part.start);
    let (mut tokens, mut is_spaced, mut comment) = (Vec::new(), false, None);
    while let Some(first) = text[start..].chars().next() {
        let (length, kind) = next(&text[start..], first, is_assembly);
        let (span, spelling) = (Span { start, end: start + length }, &text[start..start + length]);
        let kind = kind.map_err(|message| Mistake::new(span, message))?;
        let was_spaced = std::mem::replace(&mut is_spaced, matches!(kind, None | Some(TokenKind::Newline)));
        match kind {
            Some(kind) => {
                tokens.push(Token { kind, text: spelling, span, is_spaced: was_spaced, comment: comment.take() })
            }
            None => comment = (spelling.starts_with("//") || spelling.starts_with("--")).then_some(span),
        }
        start = span.end;
    }
    let end = text.trim_end().len();
    tokens.push(Token { kind: TokenKind::End, text: "", span: Span { start: end, end }, is_spaced, comment });
    Ok(tokens)
}
