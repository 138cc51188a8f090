//! Expressions, by precedence climbing.

use crate::parser::{Enclosure, WORD_OPERATORS};
use crate::{Binary, Expr, ExprKind, Mistake, Name, Parser, Span, TokenKind, Unary};

const MOST_NESTING: usize = 200;
const MOST_HEIGHT: usize = 1000;

/// From the loosest to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Level {
    Implication,
    Conditional,
    Or,
    And,
    Not,
    Comparison,
    Cast,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Negation,
    Power,
}

#[derive(Clone, Copy)]
enum Infix {
    /// With the level of its right operand.
    Binary(Binary, Level),
    Cast,
    Question,
}

fn infix(text: &str) -> Option<(Level, Infix)> {
    let binary = |level, operator, right| Some((level, Infix::Binary(operator, right)));
    let comparison = |operator| binary(Level::Comparison, operator, Level::Cast);
    match text.to_ascii_lowercase().as_str() {
        "=>" => binary(Level::Implication, Binary::Implies, Level::Implication),
        "?" => Some((Level::Conditional, Infix::Question)),
        "or" | "||" => binary(Level::Or, Binary::Or, Level::And),
        "and" | "&&" => binary(Level::And, Binary::And, Level::Not),
        "==" => comparison(Binary::Equal),
        "!=" => comparison(Binary::NotEqual),
        "<" => comparison(Binary::Less),
        "<=" => comparison(Binary::AtMost),
        ">" => comparison(Binary::Greater),
        ">=" => comparison(Binary::AtLeast),
        "as" => Some((Level::Cast, Infix::Cast)),
        "|" => binary(Level::BitOr, Binary::BitOr, Level::BitXor),
        "xor" => binary(Level::BitXor, Binary::BitXor, Level::BitAnd),
        "&" => binary(Level::BitAnd, Binary::BitAnd, Level::Shift),
        "<<" => binary(Level::Shift, Binary::ShiftLeft, Level::Sum),
        ">>" => binary(Level::Shift, Binary::ShiftRight, Level::Sum),
        "+" => binary(Level::Sum, Binary::Add, Level::Product),
        "-" => binary(Level::Sum, Binary::Subtract, Level::Product),
        "*" => binary(Level::Product, Binary::Multiply, Level::Negation),
        "/" => binary(Level::Product, Binary::Divide, Level::Negation),
        "div" => binary(Level::Product, Binary::Quotient, Level::Negation),
        "%" => binary(Level::Product, Binary::Remainder, Level::Negation),
        "^" => binary(Level::Power, Binary::Power, Level::Negation),
        _ => None,
    }
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expr, Mistake> {
        self.at_level(Level::Implication)
    }

    /// The node runs from `start` to the last token that was taken.
    pub(crate) fn node(&self, start: Span, kind: ExprKind) -> Result<Expr, Mistake> {
        let height = 1 + kind.children().iter().map(|child| child.height).max().unwrap_or(0);
        if height > MOST_HEIGHT {
            return Err(Mistake::new(
                self.last_span(),
                format!("an expression may be at most {MOST_HEIGHT} operations deep"),
            ));
        }
        Ok(Expr { kind, span: start.to(self.last_span()), height })
    }

    /// The operator that goes on with the expression, perhaps on the next line, and how far ahead it is.
    fn next_infix(&self) -> Option<(usize, Level, Infix)> {
        let ahead = self.newlines();
        let token = self.peek(ahead);
        let is_sign = token.is("-") && token.is_spaced && !self.peek(ahead + 1).is_spaced;
        let is_among = |words: &[&str]| words.iter().any(|word| token.is(word));
        let starts_anew = match self.enclosure {
            Enclosure::None => (is_sign || is_among(&WORD_OPERATORS)) && ahead > 0,
            Enclosure::Parentheses => false,
            Enclosure::List => is_sign || is_among(&self.operators_as_names),
        };
        infix(token.text).filter(|_| !starts_anew).map(|(level, infix)| (ahead, level, infix))
    }

    pub(crate) fn is_at_comparison(&self) -> bool {
        self.next_infix().is_some_and(|(_, level, _)| level == Level::Comparison)
    }

    fn at_level(&mut self, least: Level) -> Result<Expr, Mistake> {
        self.nesting += 1;
        if self.nesting > MOST_NESTING {
            return Err(Mistake::new(self.peek(0).span, format!("expressions may nest at most {MOST_NESTING} deep")));
        }
        let was_compared = self.is_compared;
        self.is_compared = least == Level::Cast || (was_compared && least > Level::Cast);
        let (mut left, mut has_compared) = (self.prefixed()?, false);
        self.examine_comment();
        while let Some((ahead, level, infix)) = self.next_infix().filter(|&(_, level, _)| level >= least) {
            self.position += ahead + 1;
            if level == Level::Comparison && std::mem::replace(&mut has_compared, true) {
                return Err(Mistake::new(
                    self.last_span(),
                    "comparisons do not chain. Join them with `and`, or use parentheses",
                ));
            }
            let start = left.span;
            let kind = match infix {
                Infix::Binary(operator, right) => ExprKind::Binary(operator, left.into(), self.operand(right)?),
                Infix::Cast => ExprKind::Cast(left.into(), self.type_name()?),
                Infix::Question => self.branches(left.into(), ":")?,
            };
            left = self.node(start, kind)?;
            self.examine_comment();
        }
        self.is_compared = was_compared;
        self.nesting -= 1;
        Ok(left)
    }

    pub(crate) fn operand(&mut self, level: Level) -> Result<Box<Expr>, Mistake> {
        let line_end = self.expected("an expression");
        let ahead = self.newlines();
        if ahead > 0 && (self.peek(ahead).kind == TokenKind::End || self.peek(ahead).is("law")) {
            return Err(line_end);
        }
        self.position += ahead;
        self.at_level(level).map(Box::new)
    }

    fn expect_on_any_line(&mut self, text: &str) -> Result<(), Mistake> {
        if self.peek(self.newlines()).is(text) {
            self.skip_newlines();
        }
        self.expect(text)
    }

    fn branches(&mut self, condition: Box<Expr>, separator: &str) -> Result<ExprKind, Mistake> {
        let then = self.operand(Level::Implication)?;
        self.expect_on_any_line(separator)?;
        Ok(ExprKind::Conditional(condition, then, self.operand(Level::Conditional)?))
    }

    pub(crate) fn type_name(&mut self) -> Result<Name, Mistake> {
        self.name("a type").map(|name| Name { text: name.text.to_lowercase(), ..name })
    }

    fn enclosed<T>(
        &mut self,
        enclosure: Enclosure,
        close: &str,
        inside: impl FnOnce(&mut Self) -> Result<T, Mistake>,
    ) -> Result<T, Mistake> {
        let outer = std::mem::replace(&mut self.enclosure, enclosure);
        self.skip_newlines();
        let result = inside(self).and_then(|result| self.expect_on_any_line(close).map(|()| result));
        self.enclosure = outer;
        result
    }

    /// In a list, commas may be left out.
    fn items(&mut self, enclosure: Enclosure, close: &str) -> Result<Vec<Expr>, Mistake> {
        self.enclosed(enclosure, close, |parser| {
            let mut items = Vec::new();
            while !parser.peek(parser.newlines()).is(close) {
                items.push(*parser.operand(Level::Implication)?);
                if !parser.eat(",") && close != "]" {
                    break;
                }
            }
            Ok(items)
        })
    }

    fn prefixed(&mut self) -> Result<Expr, Mistake> {
        let start = self.peek(0).span;
        let literal = match &self.peek(0).kind {
            TokenKind::Integer(value) => Some(ExprKind::Integer(value.clone())),
            TokenKind::Float(value) => Some(ExprKind::Float(*value)),
            _ => ["false", "true"]
                .iter()
                .position(|word| self.peek(0).is(word))
                .map(|value| ExprKind::Integer(value.into())),
        };
        let kind = if let Some(literal) = literal {
            self.advance();
            literal
        } else if self.eat("-") {
            ExprKind::Unary(Unary::Negate, self.operand(Level::Negation)?)
        } else if self.eat("~") {
            ExprKind::Unary(Unary::Complement, self.operand(Level::Negation)?)
        } else if self.peek(1).kind == TokenKind::Word && matches!(self.peek(2).text, "=" | ":=") && self.eat("let") {
            return self.bindings(start);
        } else if self.eat("not") {
            ExprKind::Unary(Unary::Not, self.operand(Level::Not)?)
        } else if self.eat("if") {
            let condition = self.operand(Level::Implication)?;
            self.expect_on_any_line("then")?;
            self.branches(condition, "else")?
        } else if self.eat("(") {
            self.enclosed(Enclosure::Parentheses, ")", Self::expression)?.kind
        } else if self.eat("[") {
            ExprKind::List(self.items(Enclosure::List, "]")?)
        } else if self.peek(0).is("!") {
            return Err(Mistake::new(start, "write `not` to negate a condition"));
        } else {
            self.named()?
        };
        let mut whole = self.node(start, kind)?;
        while matches!(self.token_before().text, ")" | "]") && !self.peek(0).is_spaced && self.eat("[") {
            let index = self.enclosed(Enclosure::Parentheses, "]", Self::expression)?;
            whole = self.node(start, ExprKind::Index(whole.into(), index.into()))?;
        }
        Ok(whole)
    }

    /// What follows `let`, which is no keyword either.
    fn bindings(&mut self, start: Span) -> Result<Expr, Mistake> {
        let mut bindings = Vec::new();
        while bindings.is_empty() || self.eat(",") {
            self.skip_newlines();
            let name = self.name("the name of a variable")?;
            self.expect("=")?;
            bindings.push((name, self.operand(Level::Implication)?));
        }
        self.expect_on_any_line("in")?;
        let body = *self.operand(Level::Implication)?;
        let bind = |body: Expr, (name, value)| self.node(start, ExprKind::Let(name, value, body.into()));
        bindings.into_iter().rev().try_fold(body, bind)
    }

    /// Whether the bracket that was just opened has `..` directly in it.
    fn is_in_range(&self) -> bool {
        let mut depth = 0;
        for ahead in 0.. {
            match self.peek(ahead).text {
                ".." if depth == 0 => return true,
                "(" | "[" => depth += 1,
                ")" | "]" if depth > 0 => depth -= 1,
                ")" | "]" | "" => break,
                _ => {}
            }
        }
        false
    }

    fn named(&mut self) -> Result<ExprKind, Mistake> {
        let name = self.name("an expression")?;
        let is_spaced = self.peek(0).is_spaced;
        Ok(if is_spaced && self.enclosure == Enclosure::List {
            ExprKind::Variable(name.text)
        } else if self.eat("(") {
            ExprKind::Call(name, self.items(Enclosure::Parentheses, ")")?)
        } else if !self.eat("[") {
            ExprKind::Variable(name.text)
        } else if self.is_in_range() {
            self.enclosed(Enclosure::Parentheses, "]", |parser| {
                let first = parser.operand(Level::Implication)?;
                parser.expect_on_any_line("..")?;
                Ok(ExprKind::Range(name, first, parser.operand(Level::Implication)?))
            })?
        } else {
            let enclosure = if is_spaced { Enclosure::List } else { Enclosure::Parentheses };
            ExprKind::Bracketed(name, self.items(enclosure, "]")?)
        })
    }
}
