//! What JUnit does to name the rows of a parameterized test, as far as that can change an outcome.

use super::marks::{Framework, Marks};
use super::settings::Settings;
use everypath_jvm::program::class::Method;
use everypath_jvm::program::value::Value;

const DEFAULT: &str = "{default_display_name}";

/// `everypath.Names` reads it.
#[derive(Clone, Default)]
pub struct Naming {
    parameters: usize,
    /// JUnit calls `toString` of so many arguments, from the first.
    shown: usize,
    /// Whether it depends on the version how often.
    is_unclear: bool,
    /// Whether the name of a set of arguments stands for them.
    is_default: bool,
    /// If the pattern has no text of its own, the arguments in it. A blank name fails the test.
    only: Vec<usize>,
}

impl Naming {
    /// `None` if some version of JUnit might reject the pattern, which is a `MessageFormat`.
    pub fn of((test, marks): &(&'static Method, Marks), settings: &Settings) -> Option<Naming> {
        let text = |annotation: &str, element: &str| marks.find(Framework::Jupiter, annotation)?.text(element);
        let parameters = test.signature().0.len();
        let Some(pattern) = text("ParameterizedTest", "name").filter(|it| it != DEFAULT).or(settings.pattern.clone())
        else {
            return Some(Naming { parameters, shown: parameters, is_default: true, ..Naming::default() });
        };
        // Older versions read the display name as a part of the pattern.
        let title = text("DisplayName", "value").filter(|it| !it.trim().is_empty()).unwrap_or(test.name.clone());
        let is_title_a_pattern = pattern.contains("{displayName}") && title.contains('{');
        let pattern = pattern.replace("{displayName}", &format!("{{index}}{title}{{index}}")).replace("''", "_");

        // Newer ones format each part between two words by itself.
        let (mut pieces, mut parts, mut has_text) = (pattern.split('{'), vec![Vec::new()], false);
        let is_text = |text: &str| text.chars().any(|letter| letter > ' ' && letter != '\'' && !letter.is_whitespace());
        has_text |= is_text(pieces.next()?);
        for piece in pieces {
            let (word, rest) = piece.split_once('}')?;
            match word {
                "index" => parts.push(Vec::new()),
                "arguments" | "argumentsWithNames" => parts.extend([(0..parameters).collect(), Vec::new()]),
                _ if word.starts_with('+') => return None,
                _ => parts.last_mut()?.push(word.parse::<u8>().ok()?.into()),
            }
            has_text |= is_text(rest) || word == "index" || (word.starts_with("arguments") && parameters > 1);
        }
        parts.retain(|part| !part.is_empty());
        let arguments: Vec<usize> = parts.concat();
        (has_text || !arguments.is_empty()).then(|| Naming {
            parameters,
            shown: arguments.iter().max().map_or(0, |last| parameters.min(last + 1)),
            is_unclear: parts.len() > 1 || pattern.contains('\'') || is_title_a_pattern,
            is_default: false,
            only: if has_text { Vec::new() } else { arguments },
        })
    }

    pub fn data(&self) -> Value {
        let (Naming { parameters, shown, is_unclear, is_default, only }, number) =
            (self, |&it: &usize| (it as i32).into());
        let only = Value::list(only.iter().map(number));
        Value::list([number(parameters), number(shown), (*is_unclear).into(), (*is_default).into(), only])
    }
}
