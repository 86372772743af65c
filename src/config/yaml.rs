//! `examen.yaml`, and errors that name the key at fault and its nearest valid spelling.

use std::{fmt::Display, path::PathBuf};

use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use serde_yaml::{Mapping, Value};

use super::{
    file::{decode_file, read_file},
    names::{is_secret, nearest, variable_names, yaml_key},
    yaml_size,
};
use crate::text::{clip, one_line, secrets::Redactor};

const GROUPS: [&str; 7] = ["limits", "prices", "learning", "housekeeping", "web", "backups", "mcpServers"];

#[derive(Default)]
pub(super) struct Yaml {
    path: PathBuf,
    root: Mapping,
}

impl Yaml {
    pub fn read(path: PathBuf) -> Result<Self> {
        let text = undo_paste_damage(&decode_file(&path, &read_file(&path)?)?);
        if let Some(excess) = yaml_size::excess(&text) {
            return Err(anyhow!("{} {excess}", path.display()));
        }
        let root = serde_yaml::from_str::<Value>(&text).and_then(|mut root| root.apply_merge().map(|()| root));
        let root = match root {
            Ok(Value::Mapping(root)) => root,
            Ok(Value::Null) => Mapping::new(),
            Ok(_) => return Err(anyhow!("{} holds no settings; write each as `key: value`", path.display())),
            Err(error) => {
                let cause = shown(&error.to_string());
                let remedy = "indent with spaces, and quote a value that begins with * or @";
                return Err(anyhow!("{} is not valid YAML: {cause}; {remedy}", path.display()));
            }
        };
        let yaml = Self { path, root };
        yaml.check_keys()?;
        Ok(yaml)
    }

    fn check_keys(&self) -> Result<()> {
        let (secrets, plain): (Vec<String>, Vec<String>) =
            variable_names().into_iter().partition(|name| is_secret(name));
        let singles: Vec<String> = plain.iter().map(|name| yaml_key(name)).collect();
        for (key, value) in &self.root {
            let key = text_of(key).unwrap_or_default();
            if let Some(name) = secrets.iter().find(|name| yaml_key(name) == yaml_key(&key)) {
                return Err(self.wrong(&key, format!("is a secret; remove it here and set {name} in .env")));
            }
            if singles.contains(&key) {
                text_of(value).ok_or_else(|| self.wrong(&key, "takes a single value; write it on the same line"))?;
            } else if !GROUPS.contains(&key.as_str()) {
                let meant = nearest(&yaml_key(&key), singles.iter().map(String::as_str).chain(GROUPS));
                return Err(self.wrong(&key, format!("is not a setting; did you mean {meant}?")));
            }
        }
        Ok(())
    }

    pub fn place(&self, key: &str) -> String {
        format!("{}: {}", self.path.display(), shown(key))
    }

    pub fn wrong(&self, key: &str, problem: impl Display) -> Error {
        anyhow!("{} {problem}", self.place(key))
    }

    pub fn single(&self, key: &str) -> Option<String> {
        text_of(self.root.get(key)?)
    }

    pub fn entries(&self, key: &str) -> Result<Mapping> {
        self.mapping(key, self.root.get(key).unwrap_or(&Value::Null))
    }

    pub fn group<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        self.fields(key, self.root.get(key).unwrap_or(&Value::Null))
    }

    /// A struct whose fields all have defaults. Each key is first tried alone, to know which one is at fault.
    pub fn fields<T: DeserializeOwned>(&self, path: &str, value: &Value) -> Result<T> {
        let mut fields = self.mapping(path, value)?;
        fields.retain(|_, value| !value.is_null());
        for (key, value) in &mut fields {
            let alone = |value: &Value| {
                serde_yaml::from_value::<T>(Value::Mapping(Mapping::from_iter([(key.clone(), value.clone())])))
            };
            let Err(error) = alone(value) else { continue };
            let path = format!("{path}.{}", text_of(key).unwrap_or_default());
            *value = retyped(value)
                .filter(|value| alone(value).is_ok())
                .ok_or_else(|| self.wrong(&path, explain(&error)))?;
        }
        serde_yaml::from_value(Value::Mapping(fields)).map_err(|error| self.wrong(path, explain(&error)))
    }

    fn mapping(&self, path: &str, value: &Value) -> Result<Mapping> {
        match value {
            Value::Null => Ok(Mapping::new()),
            Value::Mapping(mapping) => Ok(mapping.clone()),
            _ => Err(self.wrong(path, "is a group of settings; write its keys on indented lines below it")),
        }
    }
}

/// Undoes what pasting from a page or a chat does: a code fence, no-break spaces, and indentation by tabs alone.
fn undo_paste_damage(text: &str) -> String {
    // Where spaces indent too, there is no telling how wide a tab is.
    let tab = if text.lines().any(|line| line.starts_with(' ')) { "\t" } else { "  " };
    let line = |line: &str| {
        let body = line.trim_start_matches([' ', '\t', '\u{a0}']);
        let indent = line.strip_suffix(body).unwrap_or_default().replace('\u{a0}', " ").replace('\t', tab);
        match body.split_once(':').map(|(key, value)| (key.trim_end(), value.strip_prefix('\u{a0}'))) {
            _ if line.starts_with("```") => "\n".into(),
            Some((key, Some(value))) if !key.contains(['"', '\'']) => format!("{indent}{key}: {value}\n"),
            _ => format!("{indent}{body}\n"),
        }
    };
    text.lines().map(line).collect()
}

/// The number or the switch that a text spells.
fn retyped(value: &Value) -> Option<Value> {
    match value.as_str()?.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true.into()),
        "false" | "no" | "off" => Some(false.into()),
        text => text.replace('_', "").parse().ok().map(Value::Number),
    }
}

/// A value as a variable would hold it: a list is joined by commas.
pub(super) fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::Bool(value) => Some(value.to_string()),
        Value::Number(value) => Some(value.to_string()),
        Value::String(value) => Some(value.clone()),
        Value::Sequence(items) => Some(items.iter().map(text_of).collect::<Option<Vec<_>>>()?.join(",")),
        Value::Mapping(_) | Value::Tagged(_) => None,
    }
}

fn shown(text: &str) -> String {
    clip(&one_line(&Redactor::default().redact(text)), 200)
}

/// Serde's message quotes the value, so only the part that says what was expected is used.
fn explain(error: &serde_yaml::Error) -> String {
    let message = error.to_string();
    let (found, expected) = message.rsplit_once(", expected ").unwrap_or_default();
    let choices: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let meant = nearest(found.split('`').nth(1).unwrap_or_default(), choices.iter().copied());
    match expected {
        _ if found.starts_with("unknown field") => format!("is not a setting; did you mean {meant}?"),
        _ if found.starts_with("unknown variant") => {
            format!("takes only {}; did you mean {meant}?", choices.join(", "))
        }
        "u32" | "u64" | "usize" => "must be a whole number, 0 or more".into(),
        "f64" => "must be a number".into(),
        "a boolean" => "must be true or false".into(),
        "a string" | "path string" => "must be text; put it in quotes".into(),
        _ if expected.contains("sequence") => "must be a list, such as [a, b]".into(),
        _ => "has the wrong form; see docs/settings.md".into(),
    }
}
