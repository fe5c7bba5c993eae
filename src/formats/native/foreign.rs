//! Another program's JSON inside TOML. A value that TOML cannot hold, such as null, is `{ "$json" = "null" }`.

use serde_json::{Value, json};

use crate::formats::json::parse;

const RAW: &str = "$json";
/// Well within what a TOML parser takes.
const MAX_DEPTH: usize = 24;

pub fn for_toml(value: &Value) -> Value {
    fn at(depth: usize, value: &Value) -> Value {
        match value {
            Value::Array(items) if depth < MAX_DEPTH => {
                items.iter().map(|item| at(depth + 1, item)).collect()
            }
            Value::Object(members) if depth < MAX_DEPTH && !members.contains_key(RAW) => members
                .iter()
                .map(|(key, value)| (key, at(depth + 1, value)))
                .collect(),
            Value::Number(number) if number.is_i64() || number.is_f64() => value.clone(),
            Value::Bool(_) | Value::String(_) => value.clone(),
            _ => json!({ RAW: value.to_string() }),
        }
    }
    at(0, value)
}

pub fn from_toml(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(from_toml).collect(),
        Value::Object(members) => {
            if let Some(raw) = value[RAW].as_str()
                && let Ok(parsed) = parse(raw)
            {
                return parsed;
            }
            members
                .iter()
                .map(|(key, value)| (key, from_toml(value)))
                .collect()
        }
        _ => value.clone(),
    }
}
