//! YAML as people type it: in any letter case, and indented with tabs.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::Problem;

/// The largest YAML file. The parser refuses what is nested more than 64 deep, or has aliases that multiply.
pub const MAX_YAML_BYTES: u64 = 1 << 20;

/// Named settings, whose names and words are in lower case.
pub struct Yaml {
    /// By name.
    pub settings: Map<String, Value>,
    text: String,
    path: PathBuf,
}

impl Yaml {
    /// The values of the `verbatim` settings keep their case.
    pub fn read(path: &Path, verbatim: &[&str]) -> Result<Self, Problem> {
        Self::parse(&super::read::decode(path, MAX_YAML_BYTES)?, path, verbatim)
    }

    /// The same for text, which errors say is in `path`.
    pub fn parse(text: &str, path: &Path, verbatim: &[&str]) -> Result<Self, Problem> {
        let text = text.replace('\t', "    ");
        let settings: Option<Map<String, Value>> = serde_saphyr::from_str(&text).map_err(|error| {
            let message =
                format!("this is not YAML settings, as in \"name: value\": {}", in_words(error.without_snippet()));
            Problem { line: error.location().map(|location| location.line() as usize), ..Problem::new(path, message) }
        })?;
        let settings =
            fold_names(settings.unwrap_or_default(), verbatim).map_err(|message| Problem::new(path, message))?;
        Ok(Self { settings, text: text.to_lowercase(), path: path.into() })
    }

    /// A problem with a setting such as `head.pooling` or `classes[2].side`, at its line as nearly as that can be told.
    pub fn problem(&self, setting: &str, message: impl std::fmt::Display) -> Problem {
        let lines = Vec::from_iter(self.text.lines().map(|line| line.split('#').next().unwrap_or(line)));
        let steps =
            setting.split(['.', '[']).map(|step| match step.strip_suffix(']').and_then(|index| index.parse().ok()) {
                Some(index) => ("- ".to_owned(), index),
                None => (format!("{step}:"), 0),
            });
        let line = steps.fold(None, |found: Option<usize>, (mark, index)| {
            (found.unwrap_or(0)..lines.len()).filter(|&line| lines[line].contains(&mark)).nth(index).or(found)
        });
        Problem {
            line: line.map(|index| index + 1),
            ..Problem::new(&self.path, format!("{setting}: {}", in_words(message)))
        }
    }
}

/// Puts a setting's value in lower case, unless its name is among the `verbatim` ones.
pub fn fold_case(name: &str, value: Value, verbatim: &[&str]) -> Result<Value, String> {
    Ok(match value {
        Value::String(text) if !verbatim.iter().any(|kept| name.rsplit('.').next() == Some(kept)) => {
            text.to_lowercase().into()
        }
        // YAML takes 01 for a fraction.
        Value::Number(number) => {
            match number.as_f64().filter(|value| number.is_f64() && value.fract() == 0.0 && (0.0..1e9).contains(value))
            {
                Some(whole) => (whole as u64).into(),
                None => number.into(),
            }
        }
        Value::Array(items) => {
            items.into_iter().map(|item| fold_case(name, item, verbatim)).collect::<Result<_, _>>()?
        }
        Value::Object(settings) => fold_names(settings, verbatim)?.into(),
        other => other,
    })
}

/// A parser's message, without its words for programmers.
fn in_words(message: impl std::fmt::Display) -> String {
    message
        .to_string()
        .replace(", set DuplicateKeyPolicy in Options if acceptable", "")
        .replace("u32", "a whole number")
        .replace("i32", "a whole number")
}

fn fold_names(settings: Map<String, Value>, verbatim: &[&str]) -> Result<Map<String, Value>, String> {
    let mut folded = Map::new();
    for (name, value) in settings {
        let name = name.to_lowercase();
        if folded.insert(name.clone(), fold_case(&name, value, verbatim)?).is_some() {
            return Err(format!("{name} is given twice"));
        }
    }
    Ok(folded)
}
