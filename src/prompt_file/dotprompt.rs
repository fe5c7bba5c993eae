//! Dotprompt: optional front matter, then Handlebars, whose output is split into messages at the markers in it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::handlebars;
use super::header::{FileHeader, FrontMatter, UnclosedFrontMatter, listed, members, words};
use super::rendering::{Rendering, SourcePlace, TemplateError};
use crate::model::{InputDeclaration, ProblemCode, RenderedPart, Text, ValueSource};

static MESSAGE_MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<<<dotprompt:(?:role:([a-z]+)|history)>>>").expect("a valid pattern")
});
static PART_MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"<<<dotprompt:(media:url|section).*?>>>").expect("a valid pattern")
});

/// Comments may stand above it.
pub fn front_matter(text: &str) -> Result<Option<FrontMatter>, UnclosedFrontMatter> {
    FrontMatter::find(text, |line| line.trim().is_empty() || line.starts_with('#'))
}

pub fn render(
    rendering: &mut Rendering,
    text: Text,
    has_crlf: bool,
) -> Result<Vec<RenderedPart>, TemplateError> {
    let mut body = match front_matter(&text) {
        Ok(Some(front)) => {
            let header = FileHeader::read_as_python(text.slice(front.yaml))?;
            header.require_map()?;
            read_header(rendering, &header);
            text.part(text[front.body_start..].trim())
        }
        Ok(None) => text,
        Err(UnclosedFrontMatter(at)) => {
            let message = "this front matter is never closed; end it with a line of ---";
            return Err(TemplateError::at(&text, at..at + 3, message));
        }
    };
    if has_crlf {
        body = with_crlf(body);
    }

    let output = handlebars::render(rendering, &body)?;
    let mut parts = split(rendering, &output)?;

    let ends_on_user =
        matches!(parts.last(), Some(RenderedPart::Message { role, .. }) if role == "user");
    if ends_on_user && !parts.contains(&RenderedPart::Chat) {
        parts.insert(parts.len() - 1, RenderedPart::Chat);
    }
    Ok(parts)
}

/// Dotprompt sends the file's line ends as they are.
fn with_crlf(body: Text) -> Text {
    let mut returns = Vec::new();
    for (at, _) in body.match_indices('\n') {
        let origin = SourcePlace::of(&body, at..at).origin();
        returns.push((at..at, Text::with_origin("\r", origin)));
    }
    body.spliced(returns)
}

fn read_header(rendering: &mut Rendering, header: &FileHeader) {
    let keys = &header.keys;
    rendering.set_model(words(&keys["model"]));
    rendering.set_parameters(&keys["config"], header, "config");

    for (name, value) in members(&keys["input"]["default"]) {
        rendering.fall_back(name, value.clone(), ValueSource::Default);
    }
    declare_inputs(rendering, header);

    if !keys["output"]["schema"].is_null() || keys["output"]["format"] == "json" {
        rendering.report_unsent("the output's format", &header.place(&["output"]));
    }
    for tool in listed(&keys["toolDefs"]) {
        rendering.add_tool(tool, tool["inputSchema"].clone());
    }
    if !listed(&keys["tools"]).is_empty() && rendering.turn.tools.is_empty() {
        let message = "the file only names its tools, so they are not sent or counted; --tools FILE defines them";
        let place = header.place(&["tools"]);
        rendering.report(ProblemCode::Unsupported, &place, message.to_owned());
    }
}

/// The schema is JSON Schema, or Picoschema as in `day?: string, the day of travel` and `stops(array): string`.
fn declare_inputs(rendering: &mut Rendering, header: &FileHeader) {
    let input = &header.keys["input"];
    let schema = &input["schema"];
    let is_json_schema = schema["properties"].is_object() || schema["type"] == "object";
    let properties = if is_json_schema {
        &schema["properties"]
    } else {
        schema
    };

    // A schema that is only named, or that has a wildcard, allows any input.
    if schema.is_string() || properties.get("(*)").is_some() {
        return;
    }
    for (key, property) in members(properties) {
        let (name, mut declaration) = if is_json_schema {
            let declaration = InputDeclaration {
                kind: words(&property["type"]).to_owned(),
                description: words(&property["description"]).to_owned(),
                is_optional: !listed(&schema["required"]).iter().any(|name| name == key),
                offset: 0,
            };
            (key.as_str(), declaration)
        } else {
            read_picoschema(key, property)
        };
        declaration.offset = header.place(&["schema", name]).bytes.start;
        rendering.declare(name, declaration);
    }

    for (name, _) in members(&input["default"]) {
        let declaration = InputDeclaration {
            offset: header.place(&["default", name]).bytes.start,
            ..InputDeclaration::default()
        };
        rendering.declare(name, declaration);
    }
}

fn read_picoschema<'a>(key: &'a str, property: &Value) -> (&'a str, InputDeclaration) {
    let (name, about) = match key.split_once('(') {
        Some((name, about)) => (name, about.trim_end_matches(')')),
        None if property.is_object() => (key, "object"),
        None => (key, words(property)),
    };
    let (kind, description) = about.split_once(',').unwrap_or((about, ""));

    let declaration = InputDeclaration {
        kind: kind.trim().to_owned(),
        description: description.trim().to_owned(),
        is_optional: name.ends_with('?'),
        offset: 0,
    };
    (name.trim_end_matches('?'), declaration)
}

fn split(rendering: &mut Rendering, output: &Text) -> Result<Vec<RenderedPart>, TemplateError> {
    let mut parts = Vec::new();
    let mut role = "user";
    let mut start = 0;

    for marker in MESSAGE_MARKER.captures_iter(output) {
        let bytes = marker.get_match().range();
        parts.extend(message(rendering, role, output.slice(start..bytes.start)));
        start = bytes.end;

        let mut place = SourcePlace::of(output, bytes.clone());
        if let Some(name) = rendering.input_behind(output.origin_at(bytes.start)) {
            let name = name.to_owned();
            place = rendering.place_of_use(&name);
            rendering.report_role_in_value(&name);
        }

        role = match marker.get(1).map(|role| role.as_str()) {
            Some("model") => "assistant",
            Some(role @ ("system" | "user" | "tool")) => role,
            Some(other) => {
                let message = format!("there is no role \"{other}\"; use system, user or model");
                return Err(TemplateError::new(place, message));
            }
            None => {
                parts.push(RenderedPart::Chat);
                "assistant"
            }
        };
    }

    parts.extend(message(rendering, role, output.slice(start..output.len())));
    Ok(parts)
}

/// A blank message is none, and neither is a blank stretch beside a section or a picture.
fn message(rendering: &mut Rendering, role: &str, whole: Text) -> Option<RenderedPart> {
    if whole.trim().is_empty() {
        return None;
    }

    let mut text = Text::default();
    for piece in PART_MARKER.split(&whole) {
        if !piece.trim().is_empty() {
            text.append(&whole.part(piece));
        }
    }
    if let Some(at) = whole.find("<<<dotprompt:media:url") {
        rendering.report_unsent("the media", &SourcePlace::of(&whole, at..at));
    }
    Some(RenderedPart::message(role, text))
}
