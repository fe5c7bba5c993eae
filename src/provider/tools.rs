//! The functions that a model is offered: what their definitions share in every API, and which names are refused.

use serde_json::Value;

use super::RequestInput;
use super::json::{JsonObject, object};
use super::spec::ToolNameRule;
use crate::model::{Diagnostic, ProblemCode, Tool};

/// A tool's definition, with its schema under the key that the API has for it.
pub fn definition(tool: &Tool, schema_key: &str) -> JsonObject {
    object([
        ("name", Some(tool.name.as_str().into())),
        ("description", tool.description.as_deref().map(Value::from)),
        (schema_key, Some(tool.parameters.clone())),
        ("strict", tool.strict.map(Value::from)),
    ])
}

/// A stored call's arguments as a value. What is not JSON stays a string.
pub fn arguments(written: &str) -> Value {
    serde_json::from_str(written).unwrap_or_else(|_| written.into())
}

pub fn problems(input: RequestInput) -> Vec<Diagnostic> {
    let target = input.target;
    if target.tools.is_empty() && !input.scene.turn.tools.is_empty() {
        let cause = if target.api.is_text_completion {
            format!("{} takes none", input.spec().title)
        } else {
            "function calling is off".to_owned()
        };
        let message = format!("the tools are not sent, because {cause}");
        return vec![Diagnostic::new(ProblemCode::UnusedInput, message)];
    }

    let Some(rules) = input.spec().rules else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for tool in target.tools.iter() {
        if !is_allowed(&tool.name, rules.tool_names) {
            let message = format!(
                "{} refuses the tool \"{}\": {}",
                target.provider,
                tool.name,
                describe(rules.tool_names)
            );
            problems.push(Diagnostic::new(ProblemCode::ToolRefused, message));
        }
    }
    problems
}

fn is_allowed(name: &str, rule: ToolNameRule) -> bool {
    let has_allowed_characters = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || rule.marks.contains(c));
    let starts_as_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');

    name.len() <= rule.longest
        && has_allowed_characters
        && (starts_as_identifier || !rule.is_identifier)
}

fn describe(rule: ToolNameRule) -> String {
    let ToolNameRule { longest, marks, .. } = rule;
    let mut words = format!("a name has up to {longest} ASCII letters, digits and \"{marks}\"");
    if rule.is_identifier {
        words.push_str(", and starts with a letter or _");
    }
    words
}
