//! SV-COMP's task and property files.

use crate::Error;
use crate::files::read_text;
use everypath_jvm::machine::Property;
use std::path::{Path, PathBuf};
use yaml_rust2::Yaml;

pub fn formula(property: Property) -> &'static str {
    ["G assert", "G ! uncaught(java.lang.RuntimeException)"][property as usize]
}

fn with_formula(text: &str) -> Option<Property> {
    Property::ALL.into_iter().find(|&property| squeezed(formula(property)) == squeezed(text))
}

/// The property of a whole specification, or of its formula.
pub fn specified_by(text: &str) -> Option<Property> {
    Specification::parse(text).map(|specification| specification.property).or_else(|| with_formula(text))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

pub struct Specification {
    pub property: Property,
    pub entry: Option<String>,
}

impl Specification {
    /// `path` may also be the name of a property.
    pub fn read(path: &Path) -> Result<Specification, Error> {
        if let Some(property) = Property::ALL.into_iter().find(|property| path.as_os_str() == property.name()) {
            return Ok(Specification { property, entry: None });
        }
        let text = read_text(path).map_err(|cause| {
            Error(format!("{cause}. A property is a property file, `assert` or `no-runtime-exception`"))
        })?;
        Specification::parse(&text).ok_or_else(|| {
            let [first, second] = Property::ALL.map(formula);
            Error::at(path, format!("unknown property. The known ones are LTL({first}) and LTL({second})"))
        })
    }

    fn parse(text: &str) -> Option<Specification> {
        let text = squeezed(text);
        let (entry, formula) = text.strip_prefix("CHECK(init(")?.strip_suffix("))")?.split_once("()),LTL(")?;
        Some(Specification { property: with_formula(formula)?, entry: Some(entry.into()) })
    }
}

pub struct Task {
    pub inputs: Vec<PathBuf>,
    pub properties: Vec<PathBuf>,
}

/// The first document. Aliases are refused, since a few of them can stand for more than memory holds.
pub fn parse_yaml(text: &str) -> Result<Yaml, String> {
    use yaml_rust2::scanner::{Scanner, TokenType};
    if let Some(alias) = Scanner::new(text.chars()).find(|token| matches!(token.1, TokenType::Alias(_))) {
        return Err(format!("line {}: YAML aliases are not read", alias.0.line()));
    }
    let documents = yaml_rust2::YamlLoader::load_from_str(text).map_err(|cause| cause.to_string())?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

impl Task {
    pub fn read(path: &Path) -> Result<Task, Error> {
        let task = parse_yaml(&read_text(path)?).map_err(|cause| Error::at(path, cause))?;
        let beside = |name: &Yaml| name.as_str().map(|name| path.with_file_name(name));
        let inputs = match &task["input_files"] {
            Yaml::Array(names) => names.iter().map(beside).collect(),
            name => beside(name).map(|only| vec![only]),
        };
        let inputs = inputs.ok_or_else(|| Error::at(path, "a task must list its input_files"))?;
        let listed = task["properties"].as_vec().into_iter().flatten();
        let properties: Option<Vec<PathBuf>> = listed.map(|entry| beside(&entry["property_file"])).collect();
        Ok(Task {
            inputs,
            properties: properties.ok_or_else(|| Error::at(path, "a property lacks its property_file"))?,
        })
    }
}
