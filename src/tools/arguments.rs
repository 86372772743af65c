//! Reads a call's arguments the way smaller models write them.

use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

pub fn parse(text: &str) -> Result<Value> {
    if text.trim().is_empty() {
        return Ok(Map::new().into());
    }
    match serde_json::from_str(text) {
        Ok(Value::Null) => Ok(Map::new().into()),
        Ok(object @ Value::Object(_)) => Ok(object),
        _ => bail!(
            "the arguments are not a complete JSON object, so nothing was run; send them again, shorter if \
             they were cut off"
        ),
    }
}

/// Mends what has one obvious meaning: a number in quotes, a word in capitals, a blank for "not given".
pub fn coerce(mut arguments: Value, schema: &Value) -> Value {
    let Some(fields) = arguments.as_object_mut() else { return arguments };
    let required = |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|it| it == name));
    fields.retain(|name, value| {
        required(name) || !(value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty()))
    });
    for (name, value) in fields {
        let property = &schema["properties"][name];
        let mended = match (property["type"].as_str(), &*value) {
            (_, Value::String(word)) if property.get("enum").is_some() => Some(word.trim().to_lowercase().into()),
            (Some("integer"), Value::String(text)) => {
                text.trim().trim_start_matches('#').parse::<i64>().ok().map(Value::from)
            }
            (Some("integer"), Value::Number(number)) if number.is_f64() => {
                number.as_f64().map(|it| (it.round() as i64).into())
            }
            (Some("boolean"), Value::String(word)) => word.trim().to_lowercase().parse::<bool>().ok().map(Value::from),
            (Some("string"), Value::Number(number)) => Some(number.to_string().into()),
            (Some("array"), Value::String(text)) => Some(text.split(',').map(str::trim).collect()),
            _ => None,
        };
        if let Some(mended) = mended {
            *value = mended;
        }
    }
    arguments
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn obvious_slips_are_mended_and_required_blanks_stay() {
        let schema = json!({"required": ["new"], "properties": {
            "id": {"type": "integer"}, "kind": {"type": "string", "enum": ["rule"]}, "tags": {"type": "array"},
            "new": {"type": "string"}, "cron": {"type": "string"}}});
        let given = json!({"id": "#7", "kind": "Rule", "tags": "a, b", "new": "", "cron": " "});
        assert_eq!(coerce(given, &schema), json!({"id": 7, "kind": "rule", "tags": ["a", "b"], "new": ""}));
    }

    #[test]
    fn arguments_cut_off_are_refused() {
        assert!(parse(r#"{"path": "memories/no"#).is_err());
        assert_eq!(parse("").unwrap(), json!({}));
    }
}
