//! Finds the tools whose schemas an API refuses.

use serde_json::Value;

use crate::model::{Diagnostic, ProblemCode};
use crate::provider::RequestInput;
use crate::provider::spec::SchemaRule;

const ALTERNATIVES: [&str; 3] = ["anyOf", "oneOf", "allOf"];
/// The keywords that hold schemas by name.
const NAMED_SCHEMAS: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
/// Those that hold one schema, or a list of them.
const INNER_SCHEMAS: [&str; 6] = [
    "items",
    "prefixItems",
    "additionalProperties",
    "anyOf",
    "oneOf",
    "allOf",
];

pub fn problems(input: RequestInput) -> Vec<Diagnostic> {
    let Some(rule) = input.spec().rules.and_then(|rules| rules.tool_schemas) else {
        return Vec::new();
    };

    let mut problems = Vec::new();
    for tool in input.target.tools.iter() {
        if let Some(fault) = fault(rule, &tool.parameters) {
            let provider = &input.target.provider;
            let message = format!("{provider} refuses the tool \"{}\": {fault}", tool.name);
            problems.push(Diagnostic::new(ProblemCode::SchemaRefused, message));
        }
    }
    problems
}

fn fault(rule: SchemaRule, schema: &Value) -> Option<String> {
    match rule {
        SchemaRule::ArraysHaveItems => {
            let place = array_without_items(schema)?;
            Some(format!(
                "the array at #{place} has no \"items\"; say what it holds"
            ))
        }
        SchemaRule::NoAlternativesAtRoot => {
            let keyword = ALTERNATIVES.iter().find(|key| schema.get(key).is_some())?;
            Some(format!(
                "its schema has \"{keyword}\" at the root; move that into a property"
            ))
        }
    }
}

/// The path to the first such array.
fn array_without_items(schema: &Value) -> Option<String> {
    let is_array = match &schema["type"] {
        Value::Array(types) => types.iter().any(|name| name == "array"),
        name => name == "array",
    };
    if is_array && schema.get("items").is_none() {
        return Some(String::new());
    }

    inner_schemas(schema)
        .into_iter()
        .find_map(|(step, inner)| Some(format!("/{step}{}", array_without_items(inner)?)))
}

/// The schemas directly inside one, each with the path to it. Defaults and examples are data, and are passed over.
fn inner_schemas(schema: &Value) -> Vec<(String, &Value)> {
    let mut inner = Vec::new();
    for keyword in NAMED_SCHEMAS {
        for (name, schema) in schema[keyword].as_object().into_iter().flatten() {
            inner.push((format!("{keyword}/{name}"), schema));
        }
    }
    for keyword in INNER_SCHEMAS {
        match &schema[keyword] {
            Value::Array(schemas) => {
                for (index, schema) in schemas.iter().enumerate() {
                    inner.push((format!("{keyword}/{index}"), schema));
                }
            }
            schema @ Value::Object(_) => inner.push((keyword.to_owned(), schema)),
            _ => {}
        }
    }
    inner
}
