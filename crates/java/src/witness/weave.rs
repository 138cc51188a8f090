//! Writes the program with a witness's assumptions as calls of `Witness.assume`, for a person to read and run.

use super::automaton::Timing;
use super::claim::Claim;
use super::guide::{Guide, Place};
use super::source::Source;
use super::spot::Spot;
use super::write::equation;
use crate::Error;
use crate::files::read_text;
use crate::input::{RUNTIME, Subject};
use crate::search::Outcome;
use everypath_jvm::program::types::Kind;
use everypath_report::output::write_sources;
use std::collections::BTreeMap;
use std::path::Path;
use tree_sitter::Node;

const IMPORT: &str = "import tools.aqua.concolic.Witness;";
/// The name of a call's result in the test of it.
const VALUE: &str = "$value";
/// Static values go before this in `Inputs.java`.
const INPUTS_CONSTRUCTOR: &str = "  private Inputs() {}";

/// Text to insert, by byte offset.
type Edits = Vec<(usize, String)>;

fn source(claim: &Claim, subject: Option<&str>) -> String {
    let spell = |name: &str| subject.unwrap_or(name).to_owned();
    match claim {
        Claim::Is(name, value) => equation(&spell(name), value),
        Claim::Near(name, value) => format!("Math.abs({} - {}) <= 1e-6", spell(name), value.source()),
        Claim::Holds(expression) => expression.source(&spell),
    }
}

pub fn weave(subject: &Subject, guide: &Guide, outcome: &Outcome, folder: &Path) -> Result<(), Error> {
    if subject.code.sources.is_empty() {
        return Err(Error("only sources can be woven, and none were given".into()));
    }
    let classes =
        subject.code.program.source.program_classes().filter_map(|name| subject.code.program.class(name).ok());
    let files: BTreeMap<&str, _> =
        classes.filter_map(|class| Some((class.source()?, subject.code.source_of(class)?))).collect();
    let mut woven = Vec::new();
    for (name, path) in files.into_iter().filter(|(name, _)| name.split('/').all(|part| part != "..")) {
        let source = Source::new(read_text(path)?);
        let (mut text, nodes) = (source.text.clone(), source.nodes());
        let mut edits = Edits::new();
        for (id, place) in
            guide.places.iter().enumerate().filter(|(_, place)| place.spot.method.class.source() == Some(name))
        {
            // A failing run says which visits were free.
            let mut visits: Vec<Option<usize>> =
                super::visits(&outcome.events).iter().filter(|visit| visit.0 == id).map(|visit| visit.1).collect();
            if outcome.story.is_none() {
                visits = (0..guide.claims.len()).filter(|&claim| guide.claims[claim].0 == id).map(Some).collect();
            }
            visits.truncate(visits.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
            let claims: Vec<Option<&Claim>> = visits.iter().map(|visit| Some(&guide.claims[(*visit)?].1)).collect();
            edits.extend(weave_place(&text, &nodes, id, place, &claims));
        }
        if !edits.is_empty() && !text.contains(IMPORT) {
            let header = nodes.iter().rfind(|node| matches!(node.kind(), "package_declaration" | "import_declaration"));
            edits.push(header.map_or((0, format!("{IMPORT}\n")), |node| (node.end_byte(), format!("\n{IMPORT}"))));
        }
        edits.sort_by_key(|edit| edit.0);
        edits.iter().rev().for_each(|(offset, inserted)| text.insert_str(*offset, inserted));
        if folder.join(name).canonicalize().ok() == path.canonicalize().ok() {
            return Err(Error(format!("cannot write {}: it is an input", folder.join(name).display())));
        }
        woven.push((name, text));
    }
    let of_witness = guide.claims.iter().filter_map(|(place, claim)| match claim {
        Claim::Is(_, value) | Claim::Near(_, value) if guide.places[*place].spot.is_nondet() => Some(value),
        _ => None,
    });
    let values: Vec<_> = match &outcome.story {
        Some(story) => story.inputs.iter().filter(|input| input.call.is_some()).map(|input| &input.value).collect(),
        None => of_witness.collect(),
    };
    let given: String = values.iter().map(|value| format!("    give({});\n", value.source())).collect();
    let with_values =
        |text: &str| text.replace(INPUTS_CONSTRUCTOR, &format!("  static {{\n{given}  }}\n\n{INPUTS_CONSTRUCTOR}"));
    woven.extend(RUNTIME.iter().map(|&(name, text)| (name, with_values(text))));
    Ok(write_sources(folder, &woven)?)
}

fn weave_place(text: &str, nodes: &[Node<'_>], id: usize, place: &Place, claims: &[Option<&Claim>]) -> Edits {
    let listed = |prefix: &str, subject: Option<&str>| -> String {
        claims
            .iter()
            .map(|claim| format!(", {prefix}{}", claim.map_or("true".into(), |claim| source(claim, subject))))
            .collect()
    };
    let covers = |node: &&Node<'_>| {
        (node.start_position().row..=node.end_position().row).contains(&(usize::from(place.spot.line()) - 1))
    };
    let is_simple = |node: &&Node<'_>| matches!(node.kind(), "local_variable_declaration" | "expression_statement");
    let is_in_block = |node: &Node<'_>| {
        node.parent().is_some_and(|parent| {
            matches!(parent.kind(), "block" | "constructor_body" | "switch_block_statement_group")
        })
    };
    let statement = |node: &Node<'_>, subject: Option<&str>| {
        let start = text[..node.start_byte()].rsplit('\n').next().unwrap_or_default();
        let gap = format!("\n{}", &start[..start.len() - start.trim_start().len()]);
        let call = format!("Witness.assume({id}{});", listed("", subject));
        let mut edits = match place.timing {
            Timing::After => vec![(node.end_byte(), gap + &call)],
            Timing::Before | Timing::Ready => vec![(node.start_byte(), call + &gap)],
        };
        if !is_in_block(node) {
            edits.insert(0, (node.start_byte(), "{ ".into()));
            edits.push((node.end_byte(), " }".into()));
        }
        edits
    };
    let can_stand_alone = |node: &&Node<'_>| is_in_block(node) || node.kind() != "local_variable_declaration";
    if claims.is_empty() {
        return Edits::new();
    } else if place.results.is_empty() {
        let mentions = |node: &&Node<'_>| place.names.iter().any(|name| text[node.byte_range()].contains(name));
        let begins = |node: &&Node<'_>| {
            (is_simple(node) || node.kind().ends_with("_statement"))
                && node.start_position().row + 1 == usize::from(place.spot.line())
        };
        let found = match place.timing {
            Timing::After => nodes.iter().filter(covers).filter(is_simple).filter(can_stand_alone).rfind(mentions),
            Timing::Before | Timing::Ready => nodes.iter().filter(can_stand_alone).find(begins),
        };
        return found.map(|node| statement(node, None)).unwrap_or_default();
    }
    let mut edits = Edits::new();
    for (&(method, after), result) in place.points.iter().zip(&place.results) {
        let spot = Spot { pc: after - 1, ..place.spot };
        let is_nondet = |node: &&Node<'_>| {
            let name = node.child_by_field_name("name").filter(|_| node.kind() == "method_invocation");
            name.is_some_and(|name| {
                text[name.byte_range()].starts_with("nondet")
                    && name.start_position().row + 1 == usize::from(spot.line())
            })
        };
        if method != spot.method || !spot.is_nondet() {
            continue;
        }
        let earlier =
            (0..spot.pc).map(|pc| Spot { pc, ..spot }).filter(|other| other.line() == spot.line() && other.is_nondet());
        let Some(call) = nodes.iter().filter(is_nondet).nth(earlier.count()) else { continue };
        let is_local = place.variable.as_ref().is_some_and(|name| spot.code.local_named(name, after + 1).is_some());
        let whole = call.parent().and_then(|assignment| assignment.parent());
        match whole.as_ref().filter(is_simple).filter(can_stand_alone).filter(|_| is_local) {
            Some(whole) => edits.extend(statement(whole, place.variable.as_deref())),
            None => {
                let keyword = if Kind::of(result) == Kind::Reference { "string" } else { Kind::of(result).keyword() };
                edits.push((
                    call.start_byte(),
                    format!("Witness.assume{}{}({id}, ", keyword[..1].to_uppercase(), &keyword[1..]),
                ));
                edits.push((call.end_byte(), listed(&format!("{VALUE} -> "), Some(VALUE)) + ")"));
            }
        }
    }
    edits
}
