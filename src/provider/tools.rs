//! The functions that a model is offered, in each API's shape.

use std::sync::Arc;

use serde_json::{Value, json};

use super::RequestInput;
use super::parameters::object;
use crate::model::{Diagnostic, Preset, ProblemCode, Provider, Scene, Setting, Settings, Tool};

/// What a tool's name may be, by each vendor's request types and error messages.
struct NameRule {
    longest: usize,
    /// Beside ASCII letters and digits.
    marks: &'static str,
    /// It starts with a letter or `_`.
    is_identifier: bool,
}

const PLAIN_NAMES: NameRule = NameRule {
    longest: 64,
    marks: "_-",
    is_identifier: false,
};
const ANTHROPIC_NAMES: NameRule = NameRule {
    longest: 128,
    ..PLAIN_NAMES
};
const GEMINI_NAMES: NameRule = NameRule {
    longest: 128,
    marks: "_-.:",
    is_identifier: true,
};

pub fn in_force(preset: &Preset, scene: &Scene, settings: &Settings) -> Arc<Vec<Tool>> {
    if settings.flag(Setting::FunctionCalling) {
        Tool::joined(&preset.tools, &scene.turn.tools)
    } else {
        Arc::default()
    }
}

/// A body's `tools`: the functions, then the provider's own tool if that is asked for.
pub fn listed(provider: &Provider, tools: &[Tool], own: Option<Value>) -> Option<Value> {
    let function = |tool: &Tool, schema_key: &str| {
        Value::from(object([
            ("name", Some(tool.name.as_str().into())),
            ("description", tool.description.as_deref().map(Value::from)),
            (schema_key, Some(tool.parameters.clone())),
            (
                "strict",
                tool.strict
                    .filter(|_| *provider != Provider::Gemini)
                    .map(Value::from),
            ),
        ]))
    };
    let functions =
        |schema_key: &'static str| tools.iter().map(move |tool| function(tool, schema_key));
    let mut list: Vec<Value> = match provider {
        _ if tools.is_empty() => Vec::new(),
        Provider::Anthropic => functions("input_schema").collect(),
        // Gemini's `parameters` takes only a subset of OpenAPI, and would refuse most schemas from MCP.
        Provider::Gemini => {
            vec![
                json!({ "functionDeclarations": functions("parametersJsonSchema").collect::<Value>() }),
            ]
        }
        _ => functions("parameters")
            .map(|function| json!({ "type": "function", "function": function }))
            .collect(),
    };
    list.extend(own);
    (!list.is_empty()).then(|| list.into())
}

pub fn problems(order: RequestInput) -> Vec<Diagnostic> {
    let (provider, tools) = (&order.target.provider, &order.target.tools);
    if tools.is_empty() && !order.scene.turn.tools.is_empty() {
        let cause = if order.target.is_flat() {
            "NovelAI takes none"
        } else {
            "function calling is off"
        };
        return vec![Diagnostic::new(
            ProblemCode::UnusedInput,
            format!("the tools are not sent, because {cause}"),
        )];
    }
    let NameRule {
        longest,
        marks,
        is_identifier,
    } = match provider {
        Provider::OpenAi => PLAIN_NAMES,
        Provider::Anthropic => ANTHROPIC_NAMES,
        Provider::Gemini => GEMINI_NAMES,
        _ => return Vec::new(),
    };
    let is_refused = |Tool { name, .. }: &&Tool| {
        name.len() > longest
            || name.contains(|c: char| !c.is_ascii_alphanumeric() && !marks.contains(c))
            || (is_identifier && !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
    };
    let start = if is_identifier {
        ", and starts with a letter or _"
    } else {
        ""
    };
    let problem = |Tool { name, .. }: &Tool| {
        let rule =
            format!("a name has up to {longest} ASCII letters, digits and \"{marks}\"{start}");
        Diagnostic::new(
            ProblemCode::ToolRefused,
            format!("{provider} refuses the tool \"{name}\": {rule}"),
        )
    };
    tools.iter().filter(is_refused).map(problem).collect()
}
