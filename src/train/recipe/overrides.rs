//! Changing a recipe's settings by name.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Config;
use crate::files::{Problem, Yaml, fold_case};

/// The settings that are groups of others.
const SECTIONS: [&str; 3] = ["backbone", "head", "sizes"];

/// Those that may name files, and so keep their letter case.
const PATHS: [&str; 2] = ["weights", "backbone_from"];

impl Config {
    /// This recipe, with the settings that a YAML file gives.
    pub fn overridden_by(&self, path: &Path) -> Result<Self, Problem> {
        self.with_all(&Yaml::read(path, &PATHS)?)
    }

    /// This recipe with one setting changed, given as `head.pooling=max`.
    pub fn with_setting(&self, setting: &str) -> Result<Self, String> {
        let (key, value) =
            setting.split_once('=').ok_or_else(|| format!("{setting}: write a setting as NAME=VALUE"))?;
        let value = serde_saphyr::from_str(value).map_err(|error| error.to_string());
        let value = value.and_then(|value| fold_case(&key.trim().to_lowercase(), value, &PATHS));
        value.and_then(|value| self.with(key.trim(), value)).map_err(|message| format!("{key}: {message}"))
    }

    /// This recipe, with the settings in YAML text, which errors say is in `path`.
    pub fn with_yaml(&self, text: &str, path: &Path) -> Result<Self, Problem> {
        self.with_all(&Yaml::parse(text, path, &PATHS)?)
    }

    fn with_all(&self, yaml: &Yaml) -> Result<Self, Problem> {
        let change = |config: Self, (key, value): (String, _)| {
            config.with(&key, value).map_err(|message| yaml.problem(&key, message))
        };
        flattened(yaml.settings.clone()).into_iter().try_fold(self.clone(), change)
    }

    fn with(&self, key: &str, value: Value) -> Result<Self, String> {
        let key = key.to_lowercase();
        if let Some(key) = key.strip_prefix("stages.").filter(|_| self.stages.is_some()) {
            return self.with_in_stage(key, value);
        }
        let mut settings = json!(self);
        if key == "model" && value != settings["model"] {
            return Err(format!("these settings are for another model than {}", self.model));
        }
        let known = Vec::from_iter(self.settings().map(|(key, _)| key));
        let place = settings.pointer_mut(&format!("/{}", key.replace('.', "/"))).filter(|_| known.contains(&key));
        let Some(place) = place else {
            let near = Vec::from_iter(known.iter().filter(|other| other.split('.').any(|part| part == key)).cloned());
            return Err(format!(
                "this model has no such setting; it has {}",
                if near.is_empty() { known } else { near }.join(", ")
            ));
        };
        if value.is_null() {
            return Err("a value is missing".into());
        }
        *place = value;
        serde_json::from_value(settings).map_err(|error| error.to_string().replace("usize", "a whole number"))
    }

    /// Those that its model has, by their full names.
    fn settings(&self) -> impl Iterator<Item = (String, Value)> {
        flattened(fields(self)).into_iter().filter(|(_, value)| !value.is_null())
    }

    /// Where it differs from another, as its own `name: value`.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let [own, others] = [self, other].map(|config| {
            let of_stages = config.stages.iter().flatten().flat_map(|stage| {
                fields(stage).into_iter().map(move |(field, value)| (format!("stages.{}.{field}", stage.name), value))
            });
            let settings = config.settings().filter(|(key, _)| key != "stages");
            let settings = settings.chain(of_stages.filter(|(_, value)| !value.is_null()));
            Vec::from_iter(settings.map(|(key, value)| format!("{key}: {}", shown(&value))))
        });
        let lacking = (own.len() < others.len() && own.iter().all(|setting| others.contains(setting)))
            .then(|| "fewer stages".into());
        own.iter().filter(|setting| !others.contains(setting)).cloned().chain(lacking).collect()
    }

    /// This recipe with one field of a stage changed, given as `STAGE.FIELD`.
    fn with_in_stage(&self, key: &str, value: Value) -> Result<Self, String> {
        let (name, field) = key.split_once('.').ok_or("write it as stages.STAGE.SETTING")?;
        let mut config = self.clone();
        let names = Vec::from_iter(self.stages.iter().flatten().map(|stage| stage.name.as_str())).join(", ");
        let stage = config.stages.iter_mut().flatten().find(|stage| stage.name == name);
        let stage = stage.ok_or_else(|| format!("this model has no such stage; it has {names}"))?;
        let mut fields = json!(stage);
        match field.strip_prefix("rates.") {
            Some(layers) => fields["rates"][layers] = value,
            None => fields[field] = value,
        }
        *stage = serde_json::from_value(fields).map_err(|error| error.to_string())?;
        Ok(config)
    }
}

fn fields(of: &impl Serialize) -> Map<String, Value> {
    json!(of).as_object().cloned().unwrap_or_default()
}

/// Numbers are shown in single precision, as JSON may have cost them their last digit.
fn shown(value: &Value) -> String {
    match value {
        Value::Object(entries) => format!(
            "{{{}}}",
            Vec::from_iter(entries.iter().map(|(key, value)| format!("{key}: {}", shown(value)))).join(", ")
        ),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(shown)).join(", ")),
        Value::String(text) => text.clone(),
        _ => value.as_f64().filter(|_| value.is_f64()).map_or(value.to_string(), |number| (number as f32).to_string()),
    }
}

/// Settings by their full names, such as `head.pooling`.
fn flattened(settings: Map<String, Value>) -> Vec<(String, Value)> {
    let expand = |(key, value): (String, Value)| match value {
        Value::Object(inner) if SECTIONS.contains(&key.to_lowercase().as_str()) => {
            inner.into_iter().map(|(name, value)| (format!("{key}.{name}"), value)).collect()
        }
        value => vec![(key, value)],
    };
    settings.into_iter().flat_map(expand).collect()
}
