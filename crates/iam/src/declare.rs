//! The lines of a file that are no instructions.

use crate::assemble::Assembler;
use crate::laws::Quantity;
use crate::program::Input;
use everypath_syntax::{Mistake, Span};
use std::ops::RangeInclusive;

const ANY_WORD: RangeInclusive<i64> = i64::MIN..=i64::MAX;
const MOST_INPUTS: usize = 1024;

impl Assembler<'_> {
    /// Returns false if the next line is none of these.
    pub fn declaration(&mut self) -> Result<bool, Mistake> {
        let start = self.parser.peek(0).span;
        if self.parser.is_at_definition() {
            self.program.functions.define(self.parser.definition()?)?;
        } else if self.parser.peek(0).is("law") {
            self.program.laws.push(self.parser.law()?);
        } else if self.parser.eat("free") {
            self.inputs()?;
        } else if self.parser.eat("mem") {
            self.parser.expect("[")?;
            let cell = self.address()?;
            self.parser.expect("]")?;
            self.claim(cell, start.to(self.parser.last_span()))?;
            self.parser.expect("=")?;
            self.program.initial.insert(cell, self.parser.expression()?);
        } else if self.parser.eat("halts") {
            self.parser.expect("within")?;
            let steps = self.number("a number of steps", 0..=i64::MAX)? as u64;
            if !self.parser.eat("step") {
                self.parser.expect("steps")?;
            }
            if self.program.most_steps.replace((steps, start.to(self.parser.last_span()))).is_some() {
                return Err(Mistake::new(start, "there is a limit on steps already"));
            }
        } else if self.parser.eat("invariant") {
            let label = self.parser.name("a label")?;
            self.parser.expect(":")?;
            self.invariants.push((label, self.parser.expression()?));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn claim(&mut self, cell: usize, span: Span) -> Result<(), Mistake> {
        let Some(earlier) = self.set_cells.insert(cell, span) else { return Ok(()) };
        Err(Mistake::new(
            span,
            format!("mem[{cell}] is set twice: line {} sets it too", self.program.source.line(earlier).0),
        ))
    }

    fn not_empty<T: PartialOrd>(&self, start: Span, range: RangeInclusive<T>) -> Result<RangeInclusive<T>, Mistake> {
        if range.is_empty() {
            Err(Mistake::new(start.to(self.parser.last_span()), "this range is empty"))
        } else {
            Ok(range)
        }
    }

    /// Each name with its cell.
    fn names_of_inputs(&mut self) -> Result<Vec<(String, Option<usize>)>, Mistake> {
        let name = self.parser.name("the name of an input")?;
        if name.text.eq_ignore_ascii_case("mem") {
            self.parser.expect("[")?;
            let first = self.address()?;
            let last = if self.parser.eat("..") { self.address()? } else { first };
            self.parser.expect("]")?;
            let span = name.span.to(self.parser.last_span());
            let cells = self.not_empty(span, first..=last)?;
            return cells.map(|cell| self.claim(cell, span).map(|()| (format!("mem[{cell}]"), Some(cell)))).collect();
        } else if Quantity::named(&name.text).is_some()
            || self.program.inputs.iter().any(|input| input.name == name.text)
        {
            return Err(Mistake::new(name.span, format!("the name `{}` is taken", name.text)));
        } else if self.program.inputs.len() >= MOST_INPUTS {
            return Err(Mistake::new(name.span, format!("a program may have at most {MOST_INPUTS} inputs")));
        }
        Ok(vec![(name.text, None)])
    }

    /// A range applies to all the inputs of its line.
    fn inputs(&mut self) -> Result<(), Mistake> {
        let first = self.program.inputs.len();
        while self.program.inputs.len() == first || self.parser.eat(",") {
            let names = self.names_of_inputs()?;
            self.program.inputs.extend(names.into_iter().map(|(name, cell)| Input { name, range: ANY_WORD, cell }));
        }
        if self.parser.eat("in") {
            let (start, low) = (self.parser.peek(0).span, self.number("a bound", ANY_WORD)?);
            self.parser.expect("..")?;
            let high = self.number("a bound", ANY_WORD)?;
            let range = self.not_empty(start, low..=high)?;
            self.program.inputs[first..].iter_mut().for_each(|input| input.range = range.clone());
        }
        Ok(())
    }
}
