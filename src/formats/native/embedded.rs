//! A preset in the keys of our TOML, as JSON inside another program's file.

use serde_json::{Value, json};

use super::schema::FORMAT;
use super::{read, write};
use crate::formats::Fault;
use crate::formats::json::LooseJson;
use crate::model::Preset;

/// Leaves out each member for which `is_absent` is true, at any depth.
fn without(value: &Value, is_absent: fn(&str, &Value) -> bool) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| without(item, is_absent)).collect(),
        Value::Object(members) => {
            let kept = members.iter().filter(|(key, value)| !is_absent(key, value));
            kept.map(|(key, value)| (key, without(value, is_absent)))
                .collect()
        }
        _ => value.clone(),
    }
}

/// `place` names where `stored` is, for a message.
pub fn read_json(stored: &Value, name: &str, place: &str) -> Result<Preset, Fault> {
    let damaged = |cause: String| Fault::new(format!("{place}: {cause}"));
    let text = match stored {
        Value::Null => String::new(),
        Value::Object(_) => toml::to_string(&without(stored, |_, value| value.is_null()))
            .map_err(|error| damaged(format!("{error}; correct or remove it")))?,
        _ => {
            return Err(damaged(
                "it must be an object; correct or remove it".to_owned(),
            ));
        }
    };
    read(&text, name).map_err(|fault| damaged(fault.message))
}

pub fn written_json(preset: &Preset) -> Result<Value, Fault> {
    let table = serde_json::to_value(write::table(preset)?)
        .map_err(|error| Fault::new(error.to_string()))?;
    let table = without(&table, |key, value| {
        key == "variants" && value.members().count() == 0
    });

    let mut written = json!({ "format": FORMAT });
    for (key, value) in table.members() {
        if *value != json!([]) && *value != json!({}) {
            written[key] = value.clone();
        }
    }
    Ok(written)
}
