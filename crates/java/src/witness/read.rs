//! Reads violation witnesses, as GraphML or YAML, into lists of assumptions.

use crate::input::{parse_yaml, specified_by};
use everypath_jvm::machine::Property;
use roxmltree::{Document, Node};
use rustc_hash::{FxHashMap, FxHashSet};
use yaml_rust2::Yaml;

/// When an assumption holds, relative to its line.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Timing {
    #[default]
    After,
    Before,
}

#[derive(Clone, Default)]
pub struct Assumption {
    pub file: Option<String>,
    pub line: Option<u16>,
    /// Of the closing parenthesis of a call.
    pub column: Option<usize>,
    pub text: String,
    pub scope: String,
    /// The function whose result it is about.
    pub function: Option<String>,
    pub timing: Timing,
    /// Why it cannot be used, if that is plain already.
    pub flaw: Option<&'static str>,
}

#[derive(Default)]
pub struct Witness {
    pub producer: String,
    pub property: Option<Property>,
    /// Each way from the entry to a violation.
    pub paths: Vec<Vec<Assumption>>,
    /// Whether there are more ways than those: too many, or loops that hold assumptions.
    pub has_other_paths: bool,
    pub target: Option<(String, u16)>,
}

const MOST_PATHS: usize = 16;
const MOST_EDGE_VISITS: usize = 2_000_000;

pub fn parse(text: &str) -> Result<Witness, String> {
    if text.trim_start().starts_with('<') { graphml(&escape_literals(text.trim_start())) } else { yaml(text) }
}

/// SPF writes string literals into the XML as they are. Markup in one is escaped here, and control characters.
fn escape_literals(text: &str) -> String {
    let (mut escaped, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(".equals(\"") {
        escaped.extend([before, ".equals(\""]);
        let is_character_data = escaped.rsplit_once("<data").is_some_and(|(_, content)| content.contains("<![CDATA["));
        let (literal, later) = after.split_at(after.find("</data>").filter(|_| !is_character_data).unwrap_or(0));
        let end = literal.trim_end().len();
        for (position, letter) in literal.char_indices() {
            let is_entity = ["&lt;", "&gt;", "&amp;", "&quot;", "&apos;", "&#"]
                .iter()
                .any(|entity| literal[position..].starts_with(entity));
            match letter {
                '<' | '>' => escaped.push_str(if letter == '<' { "&lt;" } else { "&gt;" }),
                '&' if !is_entity => escaped.push_str("&amp;"),
                '\0'..' ' | '\u{fffe}' | '\u{ffff}' if position < end => {
                    escaped.push_str(&format!("\\u{:04x}", u32::from(letter)))
                }
                _ => escaped.push(letter),
            }
        }
        rest = later;
    }
    escaped + rest
}

struct Graph<'d> {
    /// From a key's id to its `attr.name`.
    names: FxHashMap<&'d str, &'d str>,
    edges: FxHashMap<&'d str, Vec<Node<'d, 'd>>>,
}

impl<'d> Graph<'d> {
    /// A key is known by its usual id, or by its usual `attr.name`.
    fn data(&self, element: Node<'d, 'd>, spellings: &[&str]) -> Option<String> {
        let is_it =
            |key: &str| [Some(key), self.names.get(key).copied()].iter().flatten().any(|name| spellings.contains(name));
        let data =
            element.children().find(|child| child.has_tag_name("data") && child.attribute("key").is_some_and(is_it))?;
        Some(data.children().filter(Node::is_text).filter_map(|text| text.text()).collect::<String>().trim().into())
    }

    fn assumption(&self, edge: Node<'d, 'd>) -> Option<Assumption> {
        let (text, flaw) = match self.data(edge, &["assumption"]).filter(|text| !text.is_empty()) {
            Some(text) => (text, None),
            None => (self.data(edge, &["control"])?, Some("the outcomes of branches are not followed")),
        };
        Some(Assumption {
            file: self.data(edge, &["originfile", "originFileName"]).filter(|file| !file.is_empty()),
            line: self.data(edge, &["startline"]).and_then(|line| line.parse().ok()),
            column: None,
            text,
            scope: self.data(edge, &["assumption.scope"]).unwrap_or_default(),
            function: self.data(edge, &["assumption.resultfunction"]),
            timing: if self.data(edge, &["enterFunction"]).is_some() { Timing::Before } else { Timing::After },
            flaw,
        })
    }

    fn add_paths(&self, entry: &'d str, violations: &FxHashSet<&str>, witness: &mut Witness) {
        // Each node on the way, with how many of its edges were taken.
        let (mut way, mut on_way) = (vec![(entry, 0)], FxHashSet::from_iter([entry]));
        let edge = |&(node, taken): &(&str, usize)| self.edges.get(node)?.get(taken.checked_sub(1)?).copied();
        for _ in 0..MOST_EDGE_VISITS {
            let Some(last) = way.last_mut() else { return };
            let node = last.0;
            last.1 += 1;
            match edge(last)
                .filter(|_| !violations.contains(node))
                .map(|edge| (edge, edge.attribute("target").unwrap_or("")))
            {
                Some((_, next)) if on_way.insert(next) => way.push((next, 0)),
                Some((back, next)) => witness.has_other_paths |= next != node || self.assumption(back).is_some(),
                None if violations.contains(node) && witness.paths.len() == MOST_PATHS => break,
                None => {
                    way.pop();
                    on_way.remove(node);
                    if violations.contains(node) {
                        witness.paths.push(way.iter().filter_map(|step| self.assumption(edge(step)?)).collect());
                    }
                }
            }
        }
        witness.has_other_paths = true;
    }
}

fn graphml(text: &str) -> Result<Witness, String> {
    // The parser refuses a DTD, and with it every entity but XML's own.
    let document = Document::parse(text).map_err(|cause| format!("the XML cannot be read: {cause}"))?;
    let elements = |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    let root = elements("graph").next().ok_or("it has no graph")?;
    let names = elements("key").filter_map(|key| Some((key.attribute("id")?, key.attribute("attr.name")?))).collect();
    let mut graph = Graph { names, edges: FxHashMap::default() };
    for edge in elements("edge") {
        graph.edges.entry(edge.attribute("source").unwrap_or_default()).or_default().push(edge);
    }
    if let Some(kind) = graph.data(root, &["witness-type"]).filter(|kind| kind != "violation_witness") {
        return Err(format!("its type is {kind}"));
    }
    let marked = |spellings: &[&str]| -> Vec<&str> {
        let is_marked =
            |&node: &Node<'_, '_>| graph.data(node, spellings).is_some_and(|mark| mark.eq_ignore_ascii_case("true"));
        elements("node").filter(is_marked).filter_map(|node| node.attribute("id")).collect()
    };
    let entry = *marked(&["entry", "isEntryNode"]).first().ok_or("it has no entry node")?;
    let mut witness = Witness {
        producer: graph.data(root, &["producer"]).unwrap_or_default(),
        property: graph.data(root, &["specification"]).and_then(|text| specified_by(&text)),
        ..Witness::default()
    };
    graph.add_paths(entry, &marked(&["violation", "isViolationNode"]).into_iter().collect(), &mut witness);
    if witness.paths.is_empty() {
        Err("no edges lead from its entry node to a violation node".into())
    } else {
        Ok(witness)
    }
}

fn scalar(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        Yaml::Boolean(truth) => Some(truth.to_string()),
        _ => None,
    }
}

fn yaml(text: &str) -> Result<Witness, String> {
    let entries = parse_yaml(text).map_err(|cause| format!("it is neither GraphML nor YAML: {cause}"))?;
    let is_violation = |entry: &&Yaml| entry["entry_type"].as_str() == Some("violation_sequence");
    let entry = entries.as_vec().into_iter().flatten().find(is_violation).ok_or("it has no violation_sequence")?;
    let mut witness = Witness {
        producer: scalar(&entry["metadata"]["producer"]["name"]).unwrap_or_default(),
        property: entry["metadata"]["task"]["specification"].as_str().and_then(specified_by),
        ..Witness::default()
    };
    let mut path = Vec::new();
    for segment in entry["content"].as_vec().ok_or("its violation_sequence has no content")? {
        for waypoint in segment["segment"].as_vec().ok_or("an item of its content is no segment")? {
            let waypoint = &waypoint["waypoint"];
            let (kind, location) = (waypoint["type"].as_str().ok_or("a waypoint has no type")?, &waypoint["location"]);
            let (file, line) =
                (scalar(&location["file_name"]), location["line"].as_i64().and_then(|line| line.try_into().ok()));
            let flaw = match (kind, waypoint["action"].as_str()) {
                ("target", _) => {
                    witness.target = file.zip(line);
                    continue;
                }
                (_, Some("avoid")) => Some("waypoints to avoid are not followed"),
                ("assumption" | "function_return", _) => None,
                _ => Some("only waypoints with assumptions and results are followed"),
            };
            path.push(Assumption {
                file,
                line,
                column: location["column"].as_i64().and_then(|column| column.try_into().ok()),
                text: scalar(&waypoint["constraint"]["value"]).unwrap_or_else(|| kind.into()),
                scope: String::new(),
                function: None,
                timing: if kind == "assumption" { Timing::Before } else { Timing::After },
                flaw,
            });
        }
    }
    witness.paths.push(path);
    Ok(witness)
}
