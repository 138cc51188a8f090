//! Comments that could be read as arithmetic, as in `n // 2`. The parser finds those that have the form of an
//! expression, and whoever knows the names in scope refuses those that are well typed too.

use crate::expression::Level;
use crate::parser::Enclosure;
use crate::{Expr, ExprKind, Mistake, Name, Parser, Span, TokenKind};

#[derive(Clone, Debug)]
pub struct Ambiguity {
    /// Where the operand before the comment ends.
    after: usize,
    comment: Span,
    advice: &'static str,
    /// What would be the right operand.
    pub operand: Expr,
    /// All of the comment, which begins with `operand`.
    pub whole: Expr,
}

impl Ambiguity {
    /// Those of `all` that follow an operand of `expr`.
    pub fn within<'a>(all: &'a [Ambiguity], expr: &Expr) -> &'a [Ambiguity] {
        let [start, end] = [expr.span.start, expr.span.end].map(|at| all.partition_point(|it| it.after <= at));
        &all[start..end]
    }

    /// Those that the `let`s of `expr` have bound before the comment.
    pub fn bound_names<'e>(&self, expr: &'e Expr) -> Vec<&'e Name> {
        let (mut names, mut pending) = (Vec::new(), vec![expr]);
        while let Some(expr) = pending.pop() {
            if let ExprKind::Let(name, _, body) = &expr.kind
                && (body.span.start..=body.span.end).contains(&self.after)
            {
                names.push(name);
            }
            pending.extend(expr.kind.children());
        }
        names
    }

    pub fn refusal(&self) -> Mistake {
        Mistake::new(
            self.comment,
            format!("this is ambiguous: {}. To keep the comment, start it with `#`", self.advice),
        )
    }
}

fn advice(comment: &str) -> &'static str {
    if comment.starts_with("//") {
        "`//` starts a comment, and is no division. To divide integers, write `div`, which rounds towards zero"
    } else {
        "`-- ` starts a comment. To subtract a negation, write `- -`"
    }
}

impl<'s> Parser<'s> {
    pub fn into_ambiguities(self) -> Vec<Ambiguity> {
        self.ambiguities
    }

    /// Call this just after an operand. A comment on a line of its own counts if it is placed as a continuation.
    pub(crate) fn examine_comment(&mut self) {
        if self.is_in_comment || std::mem::replace(&mut self.examined, self.position) == self.position {
            return;
        }
        let mut line_ends = (0..=self.newlines().min(1)).map(|ahead| (ahead, self.peek(ahead).comment));
        let Some((ahead, comment)) = line_ends.find_map(|(ahead, comment)| Some((ahead, comment?))) else { return };
        let (after, indentation) = (self.last_span().end, self.indentation_at(self.last_span().start));
        if ahead > 0 && self.enclosure != Enclosure::Parentheses && self.indentation_at(comment.start) <= indentation {
            return;
        }
        let next_line = self.text[comment.end..].split_inclusive('\n').take(2).map(str::len).sum::<usize>();
        let may_continue = next_line > 1 && self.indentation_at(comment.end + 1) > indentation;
        let ends = [Some(comment.end), may_continue.then_some(comment.end + next_line)];
        for end in ends.into_iter().flatten() {
            let Ok(mut reader) = self.of_comment(Span { start: comment.start + 2, end }) else { continue };
            if reader.notations.iter().any(|notation| !self.notations.contains(notation)) {
                continue;
            }
            let Ok(operand) = reader.operand(Level::Negation) else { continue };
            let advice = advice(&self.text[comment.start..]);
            self.advice = Some(advice);
            if let Some(whole) = reader.as_continuation(self.is_compared) {
                return self.ambiguities.push(Ambiguity { after, comment, advice, operand: *operand, whole });
            }
        }
    }

    /// All the tokens as one expression, if they could go on from an operand and end its statement.
    fn as_continuation(&mut self, is_compared: bool) -> Option<Expr> {
        self.position = 0;
        self.operand(Level::Cast).ok()?;
        let is_truth = self.position == 1 && (self.token_before().is("true") || self.token_before().is("false"));
        if is_truth || (is_compared && self.is_at_comparison()) {
            return None;
        }
        self.position = 0;
        let whole = self.operand(Level::Implication).ok()?;
        self.end_statement().ok()?;
        // The statements of an assembly file are not ours to judge.
        while !self.is_assembly && self.peek(0).kind != TokenKind::Newline && self.next_statement() {
            self.statement().and_then(|_| self.end_statement()).ok()?;
        }
        Some(*whole)
    }
}
