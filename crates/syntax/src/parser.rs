//! A cursor over tokens. A language with lines of its own drives it directly.

use crate::lexer::tokens;
use crate::{Ambiguity, BUILT_INS, Mistake, Name, Span, Token, TokenKind};

const KEYWORDS: [&str; 10] = ["and", "as", "else", "false", "if", "law", "not", "or", "then", "true"];
/// They are no keywords: each may be a name in a list or at the start of a line, and `div` is a mnemonic.
pub(crate) const WORD_OPERATORS: [&str; 2] = ["div", "xor"];

pub struct Parser<'s> {
    pub(crate) text: &'s str,
    tokens: Vec<Token<'s>>,
    pub(crate) position: usize,
    pub(crate) nesting: usize,
    pub(crate) enclosure: Enclosure,
    /// Whether this is the right side of a comparison.
    pub(crate) is_compared: bool,
    /// Whether `-- ` starts a comment.
    pub(crate) is_assembly: bool,
    pub(crate) is_in_comment: bool,
    /// Those of `WORD_OPERATORS` that stand anywhere but between two operands.
    pub(crate) operators_as_names: Vec<&'static str>,
    /// The optional notations that the text uses.
    pub(crate) notations: Vec<&'static str>,
    pub(crate) ambiguities: Vec<Ambiguity>,
    /// The last position at which a comment was looked for.
    pub(crate) examined: usize,
    /// About a comment in this statement, which may be why something is missing.
    pub(crate) advice: Option<&'static str>,
}

/// The innermost bracket around an expression.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Enclosure {
    None,
    /// Line ends mean nothing.
    Parentheses,
    /// Spaces part the items.
    List,
}

fn is_keyword(token: &Token<'_>) -> bool {
    KEYWORDS.iter().any(|keyword| token.is(keyword))
}

fn is_a_name(word: &str, tokens: &[Token<'_>]) -> bool {
    let is_atom = |token: &Token<'_>| match token.kind {
        TokenKind::Word => !is_keyword(token) || token.is("true") || token.is("false"),
        _ => matches!(token.kind, TokenKind::Integer(_) | TokenKind::Float(_)),
    };
    let is_between_operands = |at: usize| {
        let after = &tokens[at + 1];
        let before = tokens[..at].iter().rfind(|token| token.kind != TokenKind::Newline || !is_atom(after));
        before.is_some_and(|before| is_atom(before) || before.is(")") || before.is("]"))
            && (is_atom(after) || (after.is_spaced && (after.is("(") || after.is("-") || after.is("~"))))
    };
    (0..tokens.len()).any(|at| tokens[at].is(word) && !is_between_operands(at))
}

/// Remarks in comments are often written in these, so only a file that computes with one can mean it there.
fn notations(tokens: &[Token<'_>]) -> Vec<&'static str> {
    let notation = |pair: &[Token<'_>]| match (pair[0].text, pair[1].text) {
        ("&" | "|" | "~" | "<<" | ">>", _) => Some("bits"),
        (_, "=") if pair[0].kind == TokenKind::Word => Some("let"),
        (_, "[") if !pair[0].is("mem") && !pair[0].is("old") && pair[0].kind == TokenKind::Word => Some("index"),
        (")" | "]", "[") => Some("index"),
        (name, "(") if BUILT_INS.contains(&name) => BUILT_INS.into_iter().find(|&built_in| built_in == name),
        _ => pair[0].is("xor").then_some("xor"),
    };
    let mut found: Vec<&'static str> = tokens.windows(2).filter_map(notation).collect();
    found.sort_unstable();
    found.dedup();
    found
}

impl<'s> Parser<'s> {
    pub fn new(text: &'s str) -> Result<Parser<'s>, Mistake> {
        Parser::of_part(text, Span { start: 0, end: text.len() }, false)
    }

    /// As `new`, but `-- ` starts a comment too.
    pub fn for_assembly(text: &'s str) -> Result<Parser<'s>, Mistake> {
        Parser::of_part(text, Span { start: 0, end: text.len() }, true)
    }

    pub(crate) fn of_comment(&self, part: Span) -> Result<Parser<'s>, Mistake> {
        Ok(Parser { is_in_comment: true, ..Parser::of_part(self.text, part, self.is_assembly)? })
    }

    fn of_part(text: &'s str, part: Span, is_assembly: bool) -> Result<Parser<'s>, Mistake> {
        let tokens = tokens(text, part, is_assembly)?;
        Ok(Parser {
            text,
            operators_as_names: WORD_OPERATORS.into_iter().filter(|word| is_a_name(word, &tokens)).collect(),
            notations: notations(&tokens),
            tokens,
            position: 0,
            nesting: 0,
            enclosure: Enclosure::None,
            is_compared: false,
            is_assembly,
            is_in_comment: false,
            ambiguities: Vec::new(),
            examined: 0,
            advice: None,
        })
    }

    pub fn peek(&self, ahead: usize) -> &Token<'s> {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token<'s> {
        let token = self.peek(0).clone();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    pub(crate) fn token_before(&self) -> &Token<'s> {
        &self.tokens[self.position.saturating_sub(1)]
    }

    /// The span of the last token that was taken.
    pub fn last_span(&self) -> Span {
        self.token_before().span
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek(0).is(text);
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expected(&self, what: &str) -> Mistake {
        let (token, advice) = (self.peek(0), self.advice.map(|advice| format!(". {advice}")).unwrap_or_default());
        match token.kind {
            TokenKind::Newline | TokenKind::End => Mistake::new(
                Span { end: token.span.start, ..token.span },
                format!("expected {what} before the end of the line{advice}"),
            ),
            _ => Mistake::new(token.span, format!("expected {what}, but found `{}`{advice}", token.text)),
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Mistake> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// A word that is no keyword. `what` is for the message.
    pub fn name(&mut self, what: &str) -> Result<Name, Mistake> {
        let token = self.peek(0);
        if token.kind != TokenKind::Word || is_keyword(token) {
            return Err(self.expected(what));
        }
        let token = self.advance();
        Ok(Name { text: token.text.into(), span: token.span })
    }

    /// How many line ends come next.
    pub(crate) fn newlines(&self) -> usize {
        (0..).take_while(|&ahead| self.peek(ahead).kind == TokenKind::Newline).count()
    }

    pub(crate) fn skip_newlines(&mut self) {
        self.position += self.newlines();
    }

    /// The indentation of the line that the token `ahead` is on.
    pub(crate) fn indentation(&self, ahead: usize) -> usize {
        self.indentation_at(self.peek(ahead).span.start)
    }

    pub(crate) fn indentation_at(&self, at: usize) -> usize {
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |end| end + 1)..];
        line.chars().take_while(|&letter| letter.is_whitespace() && letter != '\n').count()
    }

    /// Moves to the next statement. Returns false if there is none.
    pub fn next_statement(&mut self) -> bool {
        self.advice = None;
        while self.eat(";") || self.eat("\n") {}
        self.peek(0).kind != TokenKind::End
    }

    pub fn is_at_end_of_statement(&self) -> bool {
        matches!(self.peek(0).text, "" | ";" | "\n")
    }

    pub fn end_statement(&mut self) -> Result<(), Mistake> {
        match self.peek(0) {
            _ if self.is_at_end_of_statement() => Ok(()),
            token if token.is("=") => {
                Err(Mistake::new(token.span, "write `==` to compare, or `:=` to define a function"))
            }
            _ => Err(self.expected("the end of the line")),
        }
    }
}
