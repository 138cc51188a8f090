//! Failures and places in the words of a Java programmer.

use super::story::{Story, Target};
use crate::input::Codebase;
use everypath_exec::{Refutation, Site};
use everypath_jvm::machine::{Jvm, is_in_framework, is_in_program};
use everypath_jvm::program::class::Class;
use everypath_jvm::program::code::Local;
use everypath_report::{Counterexample, SourceLine};
use regex::{Captures, Regex};
use std::cell::RefCell;
use std::sync::LazyLock;

const LONGEST_REASON: usize = 300;

pub struct Narrator<'a> {
    code: &'a Codebase,
    target: &'a Target,
    /// Of the failure on `java`.
    message: Option<String>,
    /// The lines that it has given out.
    pub quoted: RefCell<Vec<(&'static Class, usize)>>,
}

impl<'a> Narrator<'a> {
    pub fn new(code: &'a Codebase, target: &'a Target, message: Option<String>) -> Narrator<'a> {
        Narrator { code, target, message, quoted: RefCell::default() }
    }

    fn frame(&self, site: &Site<Jvm>) -> String {
        let file = site.routine.class.source().and_then(|source| source.rsplit('/').next()).unwrap_or("Unknown Source");
        let line =
            Some(self.code.line_of(site)).filter(|&line| line > 0).map(|line| format!(":{line}")).unwrap_or_default();
        format!("  at {}({file}{line})", site.routine.title())
    }

    fn what(&self, story: &Story, message: Option<&String>) -> String {
        let name = story.exception.dotted();
        let is_assertion = story.exception.lineage().any(|class| class.name == "java/lang/AssertionError");
        let words = message
            .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_REASON).collect());
        match (self.target, words.filter(|words: &String| !words.is_empty())) {
            (Target::Test(..), Some(words)) if is_assertion => words,
            (Target::Test(..), Some(words)) => format!("uncaught {name}: {words}"),
            (Target::Test(..), None) if is_assertion => "assertion failed".into(),
            _ if name == "java.lang.AssertionError" => "assertion failed".into(),
            _ => format!("uncaught {name}"),
        }
    }
}

impl everypath_report::Narrator<Jvm> for Narrator<'_> {
    fn locate(&self, sites: &[Site<Jvm>]) -> Option<SourceLine> {
        let mut placed = sites.iter().filter(|site| is_in_program(site.routine) && self.code.line_of(site) > 0);
        let site = placed.clone().find(|site| self.code.is_users(site.routine.class)).or_else(|| placed.next())?;
        let (class, number) = (site.routine.class, usize::from(self.code.line_of(site)));
        self.quoted.borrow_mut().push((class, number));
        self.code.line(class, number)
    }

    /// Only one about the method's own variables, and the fields of objects, is kept.
    fn claim(&self, sites: &[Site<Jvm>], text: &str) -> Option<String> {
        const PLAIN: [&str; 11] = ["k", "j", "and", "or", "else", "not", "more", "for", "all", "signed", "result"];
        static WORD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"local\[(\d+)\]|(count\(\w+\)|\w+\.[A-Za-z]\w*)|[A-Za-z]\w*").expect("it is well formed")
        });
        let (site, mut is_plain) = (sites.first()?, true);
        let locals = &self.code.program.code(site.routine)?.locals;
        let named = WORD.replace_all(text, |word: &Captures<'_>| {
            let is_it = |local: &&Local| word.get(1).is_some_and(|slot| slot.as_str().parse() == Ok(local.slot));
            let local = locals.iter().filter(is_it).find(|local| local.range.contains(&site.pc));
            is_plain &= local.is_some() || word.get(2).is_some() || PLAIN.contains(&&word[0]);
            local.map_or_else(|| word[0].to_owned(), |local| local.name.clone())
        });
        is_plain.then(|| named.into())
    }

    fn explain(&self, refutation: &Refutation<Jvm>) -> (String, Option<SourceLine>, Counterexample) {
        let story = self.code.story(refutation);
        let (name, message) =
            (story.exception.dotted(), self.message.as_ref().or(refutation.failure().message.as_ref()));
        let heading = message.map_or_else(|| name.clone(), |message| format!("{name}: {message}"));
        // A framework's frames, and the library's that it calls back through, only hide the user's.
        let is_shown = |&(depth, _): &(usize, &Site<Jvm>)| {
            let nearest = story.stack[depth..].iter().find(|site| is_in_program(site.routine));
            nearest.is_none_or(|site| !is_in_framework(&site.routine.class.name))
        };
        let frames = story.stack.iter().enumerate().filter(is_shown).map(|(_, site)| self.frame(site));
        let trace = heading.lines().map(|line| line.replace('\t', "  ")).chain(frames).collect();
        let mut inputs: Vec<(String, String)> =
            story.inputs.iter().map(|it| (it.name.clone(), it.value.to_string())).collect();
        let mut sites = story.stack.clone();
        if let &Target::Test(test, _) = self.target {
            let row = self.code.program.parameter_names(test).into_iter().zip(story.row.iter().flatten());
            inputs.splice(0..0, row.map(|(name, value)| (name, value.to_string())));
            // The framework itself may fail a test, as when a property returns false.
            let first = self.code.program.code(test).and_then(|code| code.lines.iter().position(|&line| line > 0));
            sites.extend(first.map(|pc| Site { routine: test, pc: pc as u32 }));
        }
        (self.what(&story, message), self.locate(&sites), Counterexample { inputs, trace })
    }
}
