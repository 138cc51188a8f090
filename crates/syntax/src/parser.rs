//! A cursor over tokens. A language with lines of its own drives it directly.

use crate::lexer::tokens;
use crate::{Mistake, Name, Span, Token, TokenKind};

const KEYWORDS: [&str; 10] = ["and", "as", "else", "false", "if", "law", "not", "or", "then", "true"];

pub struct Parser<'s> {
    text: &'s str,
    tokens: Vec<Token<'s>>,
    pub(crate) position: usize,
    pub(crate) nesting: usize,
    pub(crate) enclosure: Enclosure,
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

impl<'s> Parser<'s> {
    pub fn new(text: &'s str) -> Result<Parser<'s>, Mistake> {
        Ok(Parser { text, tokens: tokens(text)?, position: 0, nesting: 0, enclosure: Enclosure::None })
    }

    pub fn peek(&self, ahead: usize) -> &Token<'s> {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn advance(&mut self) -> Token<'s> {
        let token = self.peek(0).clone();
        self.position += usize::from(token.kind != TokenKind::End);
        token
    }

    /// The span of the last token that was taken.
    pub fn last_span(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].span
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.peek(0).is(text);
        self.position += usize::from(is_next);
        is_next
    }

    pub fn expected(&self, what: &str) -> Mistake {
        let token = self.peek(0);
        match token.kind {
            TokenKind::Newline | TokenKind::End => Mistake::new(
                Span { end: token.span.start, ..token.span },
                format!("expected {what} before the end of the line"),
            ),
            _ => Mistake::new(token.span, format!("expected {what}, but found `{}`", token.text)),
        }
    }

    pub fn expect(&mut self, text: &str) -> Result<(), Mistake> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// A word that is no keyword. `what` is for the message.
    pub fn name(&mut self, what: &str) -> Result<Name, Mistake> {
        let token = self.peek(0);
        if token.kind != TokenKind::Word || KEYWORDS.iter().any(|keyword| token.is(keyword)) {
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
        let line = self.text[..self.peek(ahead).span.start].rsplit('\n').next().unwrap_or_default();
        line.chars().take_while(|letter| letter.is_whitespace()).count()
    }

    /// Moves to the next statement. Returns false if there is none.
    pub fn next_statement(&mut self) -> bool {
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
