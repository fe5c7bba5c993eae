//! The YAML with which a preset adds keys to a custom provider's body, and removes others.

use serde_json::Value;

use crate::model::{Diagnostic, ProblemCode, Setting};
use crate::provider::RequestInput;
use crate::provider::json::JsonObject;

/// Lays the preset's extra keys over the body.
pub fn include(input: RequestInput, body: &mut JsonObject) {
    for members in included(input) {
        body.extend(members);
    }
}

/// The keys that the preset lays over the body.
pub fn included_keys(input: RequestInput) -> Vec<String> {
    let members = included(input).into_iter().flatten();
    members.map(|(key, _)| key).collect()
}

/// The YAML is one object, or a list of them.
fn included(input: RequestInput) -> Vec<JsonObject> {
    match parse_yaml(&input.assembly.body_edits.include) {
        Some(Value::Object(members)) => vec![members],
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_object).cloned().collect(),
        _ => Vec::new(),
    }
}

/// Removes the keys that the preset names in a list, as the keys of an object, or as one word.
pub fn exclude(input: RequestInput, body: &mut JsonObject) {
    match parse_yaml(&input.assembly.body_edits.exclude) {
        Some(Value::Array(names)) => body.retain(|key, _| !names.iter().any(|name| name == key)),
        Some(Value::Object(members)) => body.retain(|key, _| !members.contains_key(key)),
        Some(Value::String(name)) => body.retain(|key, _| *key != name),
        _ => {}
    }
}

pub fn problems(input: RequestInput) -> Vec<Diagnostic> {
    let edits = &input.assembly.body_edits;
    let mut problems = Vec::new();
    for (setting, yaml) in [
        (Setting::IncludeBody, &edits.include),
        (Setting::ExcludeBody, &edits.exclude),
    ] {
        if !yaml.trim().is_empty() && parse_yaml(yaml).is_none() {
            // The parser's own words would quote the text, which may hold a secret.
            let label = setting.label();
            let message = format!("setting \"{label}\" is not valid YAML, and is ignored");
            problems.push(Diagnostic::new(ProblemCode::InvalidYaml, message));
        }
    }
    problems
}

/// Reads YAML 1.2, in which `no` and `off` are text.
fn parse_yaml(yaml: &str) -> Option<Value> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        allow_numeric_underscores: false,
        merge_keys: serde_saphyr::MergeKeyPolicy::AsOrdinary
    };
    serde_saphyr::from_str_with_options(yaml, options).ok()
}
