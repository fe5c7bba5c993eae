//! A file of values for a template's inputs: a map, as JSON, YAML or TOML.

use serde_json::{Map, Value};

use super::{Fault, json, parse_toml, parse_yaml};

const NOT_YAML: &str = "this is not valid YAML; indent with spaces, and let a file of JSON or TOML end in .json or .toml";

/// `extension` is the file's, in lower case. Any but `json` and `toml` is read as YAML, which takes in JSON too.
pub fn read(text: &str, extension: &str) -> Result<Map<String, Value>, Fault> {
    let file = match extension {
        "json" => json::parse(text)?,
        "toml" => from_toml(toml::Value::Table(parse_toml(text)?)),
        _ => parse_yaml(text, NOT_YAML)?,
    };

    match file {
        Value::Object(values) => Ok(values),
        Value::Null => Ok(Map::new()),
        _ => Err(Fault::new(
            "it must be a map from names to values, such as {\"port\": \"Oban\"}",
        )),
    }
}

/// A date becomes the text that it is written as.
fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(on) => on.into(),
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(members) => members
            .into_iter()
            .map(|(key, value)| (key, from_toml(value)))
            .collect(),
    }
}
