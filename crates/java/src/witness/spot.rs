//! The instructions of the program, by file and line.

use crate::input::Subject;
use everypath_exec::Pc;
use everypath_jvm::is_nondet;
use everypath_jvm::program::class::Method;
use everypath_jvm::program::code::{Code, Instruction, Member};
use everypath_jvm::program::types::split_descriptor;

/// An instruction of the program.
#[derive(Clone, Copy)]
pub struct Spot {
    pub method: &'static Method,
    pub code: &'static Code,
    pub pc: Pc,
}

impl Spot {
    pub fn instruction(&self) -> &'static Instruction {
        &self.code.instructions[self.pc as usize]
    }

    pub fn line(&self) -> u16 {
        self.code.lines[self.pc as usize]
    }

    pub fn callee(&self) -> Option<&'static Member> {
        if let Instruction::Invoke(call) = self.instruction() { Some(&call.method.name) } else { None }
    }

    pub fn is_nondet(&self) -> bool {
        self.callee().is_some_and(|callee| is_nondet(&callee.class, &callee.name, &callee.descriptor))
    }

    pub fn result(&self) -> Option<&'static str> {
        Some(split_descriptor(&self.callee()?.descriptor)?.1).filter(|&result| result != "V")
    }

    pub fn previous(&self) -> Option<Spot> {
        Some(Spot { pc: self.pc.checked_sub(1)?, ..*self })
    }

    /// The instructions that we add have no line, and belong to the one before.
    pub fn line_in_effect(&self) -> u16 {
        self.code.lines[..=self.pc as usize].iter().rfind(|&&line| line > 0).copied().unwrap_or(0)
    }

    pub fn point(&self) -> Point {
        (self.method, self.pc)
    }

    pub fn after(&self) -> Point {
        (self.method, self.pc + 1)
    }
}

/// Where each `nondet...()` in a line of source ends, counted from one.
pub fn nondet_columns(line: &str) -> Vec<usize> {
    let column = |(start, _): (usize, &str)| {
        let rest = line[start..].trim_start_matches(char::is_alphanumeric).trim_start().strip_prefix('(')?.trim_start();
        rest.starts_with(')').then(|| line[..line.len() - rest.len()].chars().count() + 1)
    };
    line.match_indices("nondet").filter_map(column).collect()
}

impl Subject {
    /// The instructions of the source files that `file` names best, or of all.
    pub fn spots(&self, file: Option<&str>) -> Vec<Spot> {
        let classes = self.code.program.source.program_classes().filter_map(|name| self.code.program.class(name).ok());
        let agreement = |source: &str| {
            file.map_or(1, |file| file.rsplit(['/', '\\']).zip(source.rsplit('/')).take_while(|(a, b)| a == b).count())
        };
        let classes: Vec<_> = classes.map(|class| (class.source().map_or(0, agreement), class)).collect();
        let best = classes.iter().map(|entry| entry.0).max().unwrap_or(0).max(1);
        let methods = classes.into_iter().filter(|entry| entry.0 == best).flat_map(|entry| entry.1.methods());
        let coded = methods.filter_map(|method| Some((method, self.code.program.code(method)?)));
        coded
            .flat_map(|(method, code)| (0..code.instructions.len() as Pc).map(move |pc| Spot { method, code, pc }))
            .collect()
    }

    pub fn source_line(&self, spot: Spot) -> Option<String> {
        let text = std::fs::read_to_string(self.code.source_of(spot.method.class)?).ok()?;
        text.lines().nth(usize::from(spot.line()).checked_sub(1)?).map(String::from)
    }
}

/// Just before this instruction.
pub type Point = (&'static Method, Pc);
