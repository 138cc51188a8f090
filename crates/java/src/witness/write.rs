//! Writes a counterexample as a violation witness.

use super::expression::RESULT;
use super::spot::{Spot, nondet_columns};
use crate::Error;
use crate::counterexample::Story;
use crate::input::{Subject, formula};
use everypath_exec::has_extension;
use everypath_jvm::machine::{Property, is_in_program};
use everypath_jvm::program::code::Instruction;
use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;
use everypath_report::output;
use everypath_term::float_value;
use sha2::{Digest, Sha256};
use std::path::Path;

const PRODUCER: &str = "Everypath";
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The call that returns an input, or the start of the entry point with its arguments.
struct Waypoint {
    spot: Spot,
    /// Where the result is `\result`.
    constraint: String,
    /// Where it goes by the name of its variable, if it has one.
    assumption: String,
    callee: Option<String>,
}

pub fn equation(name: &str, value: &Value) -> String {
    match *value {
        Value::Text(_) => format!("{name}.equals({value})"),
        Value::Primitive(kind, bits) if kind.is_float() && float_value(kind.width(), bits).is_nan() => {
            format!("{}.isNaN({name})", if kind == Kind::Float { "Float" } else { "Double" })
        }
        Value::Primitive(..) => format!("{name} == {}", value.source()),
        Value::Array(kind, ref elements) => {
            of_array(name, &elements.iter().map(|&bits| Value::Primitive(kind, bits)).collect::<Vec<Value>>())
        }
        Value::Objects(_, ref elements) => of_array(name, elements),
        Value::Null => format!("{name} == null"),
        Value::Made(..) | Value::Changed(..) | Value::Opaque(_) => format!("{name} != null"),
    }
}

fn of_array(name: &str, elements: &[Value]) -> String {
    let each = elements.iter().enumerate().map(|(index, element)| equation(&format!("{name}[{index}]"), element));
    [format!("{name}.length == {}", elements.len())].into_iter().chain(each).collect::<Vec<_>>().join(" && ")
}

fn waypoints(subject: &Subject, story: &Story) -> Vec<Waypoint> {
    let arguments = story.inputs.iter().filter(|input| input.call.is_none());
    let arguments = arguments.map(|input| equation(&input.name, &input.value)).collect::<Vec<_>>().join(" && ");
    let start = subject.code.program.code(subject.entry).filter(|_| !arguments.is_empty()).and_then(|code| {
        let spot = Spot { method: subject.entry, code, pc: code.lines.iter().position(|&line| line > 0)? as u32 };
        Some(Waypoint { spot, constraint: arguments.clone(), assumption: arguments, callee: None })
    });
    let calls = story.inputs.iter().filter_map(|input| {
        let call = input.call.as_ref()?;
        let spot = Spot { method: call.routine, code: subject.code.program.code(call.routine)?, pc: call.pc };
        let Instruction::Invoke(invoked) = &spot.code.instructions[call.pc as usize] else { return None };
        let [constraint, assumption] =
            [None, input.variable.as_deref()].map(|name| equation(name.unwrap_or(RESULT), &input.value));
        spot.is_nondet().then(|| Waypoint {
            spot,
            constraint,
            assumption,
            callee: Some(invoked.method.name.name.clone()),
        })
    });
    start.into_iter().chain(calls).collect()
}

fn file_of(spot: Spot) -> &'static str {
    spot.method.class.source().unwrap_or_default()
}

/// The format goes by the extension.
pub fn write(subject: &Subject, property: Property, story: &Story, path: &Path) -> Result<(), Error> {
    let specification =
        format!("CHECK( init({}.{}()), LTL({}) )", subject.class.dotted(), subject.entry.name, formula(property));
    let failure = story.stack.iter().find(|site| is_in_program(site.routine)).and_then(|site| {
        Some(Spot { method: site.routine, code: subject.code.program.code(site.routine)?, pc: site.pc })
    });
    let write = if has_extension(path, &["yml", "yaml"]) { yaml } else { graphml };
    let text = write(subject, &specification, &waypoints(subject, story), failure);
    Ok(output::Output { path, kind: output::Kind::Witness }.write(text)?)
}

fn hash_of(file: &Path) -> String {
    format!("{:x}", Sha256::digest(std::fs::read(file).unwrap_or_default()))
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

fn graphml(subject: &Subject, specification: &str, waypoints: &[Waypoint], failure: Option<Spot>) -> String {
    let data = |key: &str, text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, "");
        format!("<data key=\"{key}\">{text}</data>")
    };
    let program =
        subject.code.source_of(subject.class).or(subject.code.class_path.roots.first()).cloned().unwrap_or_default();
    let facts = [
        ("witness-type", "violation_witness".into()),
        ("sourcecodelang", "Java".into()),
        ("producer", format!("{PRODUCER} {VERSION}")),
        ("specification", specification.into()),
        ("programfile", program.display().to_string()),
        ("programhash", hash_of(&program)),
        ("architecture", "64bit".into()),
        ("creationtime", now()),
    ];
    let key = |id: &str, name: &str, kind: &str, owner: &str| {
        format!("  <key id=\"{id}\" attr.name=\"{name}\" attr.type=\"{kind}\" for=\"{owner}\"/>")
    };
    let mut lines = vec![
        r#"<?xml version="1.0" encoding="UTF-8"?>"#.to_owned(),
        r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#.into(),
    ];
    lines.extend(facts.iter().map(|(id, _)| key(id, id, "string", "graph")));
    lines.extend(
        [("entry", "isEntryNode"), ("violation", "isViolationNode")].map(|(id, name)| key(id, name, "boolean", "node")),
    );
    lines.extend([key("originfile", "originFileName", "string", "edge"), key("startline", "startline", "int", "edge")]);
    lines.extend(
        ["assumption", "assumption.scope", "assumption.resultfunction", "enterFunction"]
            .map(|id| key(id, id, "string", "edge")),
    );
    lines.push(r#"  <graph edgedefault="directed">"#.into());
    lines.extend(facts.iter().map(|(id, text)| format!("    {}", data(id, text))));
    lines.push(format!("    <node id=\"n0\">{}</node>", data("entry", "true")));
    let located = |spot: Spot| vec![data("originfile", file_of(spot)), data("startline", &spot.line().to_string())];
    let edges = waypoints.iter().map(|Waypoint { spot, assumption, callee, .. }| {
        let scope = format!("java::L{};.{}{}", spot.method.class.name, spot.method.name, spot.method.descriptor);
        let role = match callee {
            Some(callee) => assumption.contains(RESULT).then(|| data("assumption.resultfunction", callee)),
            None => Some(data("enterFunction", &spot.method.name)),
        };
        [
            located(*spot),
            vec![data("assumption", assumption), data("assumption.scope", &scope)],
            role.into_iter().collect(),
        ]
        .concat()
    });
    // An exception may be made before the last input is read, but an assertion fails last of all.
    let asserts =
        |spot: &Spot| matches!(spot.code.instructions.get(spot.pc as usize + 1), Some(Instruction::FailAssertion(_)));
    for (number, edge) in edges.chain([failure.filter(asserts).map(located).unwrap_or_default()]).enumerate() {
        let mark = if number == waypoints.len() { data("violation", "true") } else { String::new() };
        lines.push(format!("    <node id=\"n{}\">{mark}</node>", number + 1));
        lines.push(format!("    <edge source=\"n{number}\" target=\"n{}\">", number + 1));
        lines.extend(edge.iter().map(|data| format!("      {data}")).chain(["    </edge>".into()]));
    }
    lines.join("\n") + "\n  </graph>\n</graphml>\n"
}

fn yaml(subject: &Subject, specification: &str, waypoints: &[Waypoint], failure: Option<Spot>) -> String {
    // YAML reads the escapes of a Java literal alike, surrogates apart.
    let quoted = |text: &str| {
        let escape = |letter: char| {
            if letter.is_ascii() { Value::Text(vec![letter as u16]).to_string() } else { format!("\"{letter}\"") }
        };
        format!(
            "\"{}\"",
            text.chars().map(escape).map(|piece| piece[1..piece.len() - 1].to_owned()).collect::<String>()
        )
    };
    let segment = |kind: &str, spot: Spot, column: Option<usize>, constraint: Option<&str>| {
        let column = column.map(|column| format!(", column: {column}")).unwrap_or_default();
        let file =
            subject.code.source_of(spot.method.class).map_or(file_of(spot).into(), |file| file.display().to_string());
        let constraint = constraint
            .map(|text| format!("            constraint: {{value: {}, format: java_expression}}\n", quoted(text)));
        format!(
            "    - segment:\n        - waypoint:\n            type: {kind}\n            action: follow\n            location: {{file_name: {}, line: {}{column}}}\n{}",
            quoted(&file),
            spot.line(),
            constraint.unwrap_or_default(),
        )
    };
    let mut content = String::new();
    for &Waypoint { spot, ref constraint, ref callee, .. } in waypoints {
        let earlier =
            (0..spot.pc).map(|pc| Spot { pc, ..spot }).filter(|other| other.line() == spot.line() && other.is_nondet());
        let column = subject.source_line(spot).and_then(|text| nondet_columns(&text).get(earlier.count()).copied());
        let kind = if callee.is_some() { "function_return" } else { "assumption" };
        content += &segment(kind, spot, column.filter(|_| callee.is_some()), Some(constraint));
    }
    content.extend(failure.map(|spot| segment("target", spot, None, None)));
    let names: Vec<String> = subject.code.sources.iter().map(|file| quoted(&file.display().to_string())).collect();
    let hashes: Vec<String> =
        names.iter().zip(&subject.code.sources).map(|(name, file)| format!("{name}: \"{}\"", hash_of(file))).collect();
    let digest = Sha256::digest([&content[..], &hashes.concat(), &now()].concat());
    let uuid = uuid::Builder::from_random_bytes(digest[..16].try_into().expect("sixteen bytes")).into_uuid();
    format!(
        "- entry_type: violation_sequence
  metadata:
    format_version: \"2.3\"
    uuid: {uuid}
    creation_time: \"{}\"
    producer: {{name: {PRODUCER}, version: \"{VERSION}\"}}
    task:
      input_files: [{}]
      input_file_hashes: {{{}}}
      specification: {}
      data_model: LP64
      language: Java
  content:{}
{content}",
        now(),
        names.join(", "),
        hashes.join(", "),
        quoted(specification),
        if content.is_empty() { " []" } else { "" },
    )
}
