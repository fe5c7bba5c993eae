//! GitHub Models' `.prompt.yml`: messages in YAML, in which exactly `{{name}}` is replaced.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::MAX_OUTPUT;
use super::header::{FileHeader, byte_of, listed, members, parse_yaml, words};
use super::rendering::{Rendering, SourcePlace, TemplateError, UseKind};
use crate::model::{InputDeclaration, ProblemCode, RenderedPart, Text, ValueSource};

/// How far beyond one line of a message the next is looked for in the file.
const MAX_INDENT: usize = 200;

pub static VALUE_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{( *[\w.-][\w. -]*)\}\}").expect("a valid pattern"));

#[derive(Deserialize)]
struct GitHubFile {
    messages: Vec<GitHubMessage>,
}

#[derive(Deserialize)]
struct GitHubMessage {
    role: Spanned<String>,
    content: Option<Spanned<String>>,
}

pub fn render(rendering: &mut Rendering, text: Text) -> Result<Vec<RenderedPart>, TemplateError> {
    let header = FileHeader::read(text.clone())?;
    header.require_map()?;
    rendering.set_model(words(&header.keys["model"]));
    rendering.set_parameters(&header.keys["modelParameters"], &header, "modelParameters");
    check_response_format(rendering, &header)?;
    take_test_row(rendering, &header)?;

    let file: GitHubFile = parse_yaml(&text).map_err(|error| {
        let message =
            "the file needs `messages`: a list, each with a role and a text as its content";
        TemplateError::new(error.place, message)
    })?;

    let mut parts = Vec::new();
    let mut room = MAX_OUTPUT;
    for message in file.messages {
        let role = message.role.value.to_lowercase();
        if !matches!(role.as_str(), "system" | "user" | "assistant") {
            let at = byte_of(&text, &message.role.defined);
            let advice = "a role must be system, user or assistant";
            return Err(TemplateError::at(&text, at..at, advice));
        }

        let content = match &message.content {
            Some(content) => located(&text, content),
            None => Text::default(),
        };
        let content = fill(rendering, content, &mut room)?;
        parts.push(RenderedPart::message(&role, content));
    }
    Ok(parts)
}

fn check_response_format(
    rendering: &mut Rendering,
    header: &FileHeader,
) -> Result<(), TemplateError> {
    let place = header.place(&["responseFormat"]);
    let schema: Value = serde_json::from_str(words(&header.keys["jsonSchema"])).unwrap_or_default();
    let has_schema = schema.get("name").is_some() && schema.get("schema").is_some();

    match header.keys["responseFormat"].as_str() {
        None | Some("text") => {}
        Some("json_schema") if !has_schema => {
            let message =
                "json_schema needs `jsonSchema`: JSON in a string, with a name and a schema";
            return Err(TemplateError::new(place, message));
        }
        Some("json_object" | "json_schema") => {
            rendering.report_unsent("the response format", &place)
        }
        Some(_) => {
            let message = "responseFormat must be text, json_object or json_schema";
            return Err(TemplateError::new(place, message));
        }
    }
    Ok(())
}

fn take_test_row(rendering: &mut Rendering, header: &FileHeader) -> Result<(), TemplateError> {
    let rows = listed(&header.keys["testData"]);
    rendering.output.test_rows = rows.len();
    if rows.is_empty() {
        return Ok(());
    }

    let number = rendering.turn.test_row + 1;
    let Some(row) = rows.get(number - 1) else {
        let message = format!("there is no row {number}; testData has {}", rows.len());
        return Err(TemplateError::new(header.place(&["testData"]), message));
    };

    let evaluators = header.keys["evaluators"].to_string();
    for (name, value) in members(row) {
        let place = header.place(&["testData", name]);
        rendering.fall_back(name, value.clone(), ValueSource::TestRow(number));
        let declaration = InputDeclaration {
            offset: place.bytes.start,
            ..InputDeclaration::default()
        };
        rendering.declare(name, declaration);

        // These are for judging the reply.
        if name == "expected" || evaluators.contains(&format!("{{{{{name}}}}}")) {
            rendering.note_use(name, UseKind::Possible, place);
        }
    }
    Ok(())
}

/// A message's content, each line of which knows its place in the file. One that YAML has folded or unescaped gets the
/// place at which it starts.
fn located(file: &Text, content: &Spanned<String>) -> Text {
    let mut from = byte_of(file, &content.defined);
    let mut text = Text::default();
    for line in content.value.split_inclusive('\n') {
        let words = line.trim_end_matches('\n');
        let reach = file.ceil_char_boundary(from + words.len() + MAX_INDENT);
        let mut rest = line;
        if let Some(at) = file[from..reach].find(words) {
            text.append_range(file, from + at..from + at + words.len());
            from += at + words.len();
            rest = &line[words.len()..];
        }
        text.push(rest, SourcePlace::of(file, from..from).origin());
    }
    text
}

fn fill(rendering: &mut Rendering, content: Text, room: &mut usize) -> Result<Text, TemplateError> {
    let mut values = Vec::new();
    for tag in VALUE_TAG.captures_iter(&content) {
        let (bytes, name) = (tag.get_match().range(), &tag[1]);
        let place = SourcePlace::of(&content, bytes.clone());
        if name != name.trim() {
            let name = name.trim();
            let message = format!(
                "a tag with spaces in it is sent as written; write {{{{{name}}}}} for the input \"{name}\""
            );
            rendering.note_use(name, UseKind::Possible, place.clone());
            rendering.report(ProblemCode::InputMissing, &place, message);
            continue;
        }

        rendering.note_use(name, UseKind::Replaced, place.clone());
        let Some((value, _)) = &rendering.input(name).value else {
            continue;
        };
        let printed = print_as_go(value);
        *room = room
            .checked_sub(printed.len())
            .ok_or(TemplateError::too_large(place))?;
        let origin = rendering.value_origin(name);
        values.push((bytes, Text::with_origin(&printed, origin)));
    }
    Ok(content.spliced(values))
}

/// What Go's `%v` makes of a value.
fn print_as_go(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or(0.0).to_string(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(print_as_go).collect();
            format!("[{}]", items.join(" "))
        }
        Value::Object(map) => {
            let mut sorted = Vec::from_iter(map);
            sorted.sort_by_key(|(key, _)| *key);
            let pairs: Vec<String> = sorted
                .into_iter()
                .map(|(key, value)| format!("{key}:{}", print_as_go(value)))
                .collect();
            format!("map[{}]", pairs.join(" "))
        }
    }
}
