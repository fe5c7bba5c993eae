//! Prompty's second generation: `model.options`, inputs with a `kind`, threads, and strict role lines.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::references::resolved;
use super::run_template;
use crate::model::{InputDeclaration, ProblemCode, RenderedPart, Text, ValueSource};
use crate::prompt_file::header::{FileHeader, listed, members, words};
use crate::prompt_file::jinja::JinjaOptions;
use crate::prompt_file::rendering::{Rendering, SourcePlace, TemplateError, UseKind};

/// The kinds of input that are not printed, and become messages or parts of their own.
const RICH_KINDS: [&str; 4] = ["thread", "image", "file", "audio"];
/// Where Python's `splitlines` ends a line.
const LINE_ENDS: [char; 10] = [
    '\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}',
];

pub static ROLE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let attributes = r#"\[(?:\w+\s*=\s*(?:"[^"]*"|[^",\]]*)\s*,?\s*)+\]"#;
    let pattern = format!(r"(?i)^\s*#?\s*(assistant|developer|system|user)({attributes})?\s*:\s*$");
    Regex::new(&pattern).expect("a valid pattern")
});
static NAME_ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\bname\s*=\s*"?([^",\]]*)"#).expect("a valid pattern"));

/// An input that the template prints as a marker.
struct RichInput {
    name: String,
    is_thread: bool,
    marker: String,
}

pub fn render(
    rendering: &mut Rendering,
    header: &FileHeader,
    mut body: Text,
) -> Result<Vec<RenderedPart>, TemplateError> {
    read_model(rendering, header)?;
    read_tools(rendering, header)?;
    declare_inputs(rendering, header)?;

    // The library marks what is its own with a random word. This one no value can hold either, and it is repeatable.
    let mut values = rendering.values();
    let nonce = format!("{:016x}", xxh3_64(json!(values).to_string().as_bytes()));
    let rich = mark_rich_inputs(rendering, &mut values, &nonce);

    let format = resolved(rendering, header, &["template", "format"])?;
    let is_strict = format["strict"] != false;
    if is_strict {
        body = sign_role_lines(body, &nonce);
    }

    let language = format.as_str().unwrap_or(words(&format["kind"]));
    let options = JinjaOptions {
        keeps_final_newline: true,
        ..JinjaOptions::default()
    };
    let output = run_template(rendering, header, language, &body, values, options)?;
    let messages = split(rendering, &output, is_strict.then_some(&nonce))?;
    Ok(with_rich_inputs(rendering, messages, &rich))
}

fn read_model(rendering: &mut Rendering, header: &FileHeader) -> Result<(), TemplateError> {
    let model = &header.keys["model"];
    let is_shorthand = model.is_string() && !words(model).starts_with("${file:");
    let path: &[&str] = if is_shorthand {
        &["model"]
    } else {
        &["model", "id"]
    };
    let name = resolved(rendering, header, path)?;
    rendering.set_model(words(&name));
    if is_shorthand {
        return Ok(());
    }

    let provider = resolved(rendering, header, &["model", "provider"])?;
    rendering.set_provider(words(&provider));
    let options = resolved(rendering, header, &["model", "options"])?;
    rendering.set_parameters(&options, header, "options");

    if let Some(api) = model["apiType"].as_str().filter(|api| *api != "chat") {
        let message = format!("the file is for the \"{api}\" API, and this is a chat request");
        let place = header.place(&["apiType"]);
        rendering.report(ProblemCode::Unsupported, &place, message);
    }
    Ok(())
}

fn read_tools(rendering: &mut Rendering, header: &FileHeader) -> Result<(), TemplateError> {
    for (name, mut tool) in named(&header.keys["tools"]) {
        if tool["kind"] != "function" {
            let place = header.place(&["tools", &name]);
            rendering.report_unsent(&format!("the tool \"{name}\""), &place);
            continue;
        }

        // A parameter that is bound to an input is not offered to the model.
        let parameters = &tool["parameters"];
        let mut parameters = named(parameters.get("properties").unwrap_or(parameters));
        let bound = named(&tool["bindings"]);
        parameters.retain(|(name, _)| bound.iter().all(|(bound, _)| bound != name));

        tool["name"] = name.into();
        rendering.add_tool(&tool, object_schema(parameters));
    }

    if !named(&resolved(rendering, header, &["outputs"])?).is_empty() {
        rendering.report_unsent("the outputs' schema", &header.place(&["outputs"]));
    }
    Ok(())
}

/// The entries of a list whose items have a `name`, or of a map.
fn named(entries: &Value) -> Vec<(String, Value)> {
    let in_list = listed(entries)
        .iter()
        .map(|entry| (words(&entry["name"]).to_owned(), entry.clone()));
    let in_map = members(entries).map(|(name, entry)| (name.clone(), entry.clone()));
    in_list.chain(in_map).collect()
}

fn object_schema(properties: Vec<(String, Value)>) -> Value {
    let mut schemas = Map::new();
    let mut required = Vec::new();
    for (name, property) in properties {
        schemas.insert(name.clone(), property_schema(&property));
        if property["required"] == true {
            required.push(name);
        }
    }

    let mut schema = json!({ "type": "object", "properties": schemas });
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

fn property_schema(property: &Value) -> Value {
    let mut schema = match words(&property["kind"]) {
        "object" => object_schema(named(&property["properties"])),
        "array" if property["items"].is_object() => {
            json!({ "type": "array", "items": property_schema(&property["items"]) })
        }
        "float" => json!({ "type": "number" }),
        kind @ ("integer" | "number" | "boolean" | "array") => json!({ "type": kind }),
        _ => json!({ "type": "string" }),
    };

    for (own_key, key) in [("description", "description"), ("enumValues", "enum")] {
        if let Some(value) = property.get(own_key) {
            schema[key] = value.clone();
        }
    }
    schema
}

fn declare_inputs(rendering: &mut Rendering, header: &FileHeader) -> Result<(), TemplateError> {
    let inputs = resolved(rendering, header, &["inputs"])?;
    for (name, input) in named(inputs.get("properties").unwrap_or(&inputs)) {
        let place = header.place(&["inputs", &name]);
        if name.is_empty() || (input.is_object() && words(&input["kind"]).is_empty()) {
            let message = "each input needs a name and a kind, such as `kind: string`";
            return Err(TemplateError::new(place, message));
        }

        let default = if input.is_object() {
            &input["default"]
        } else {
            let message = format!(
                "Prompty's specification takes this for a default and its Python library refuses it; give \
                 \"{name}\" a kind and a default"
            );
            rendering.report(ProblemCode::Unsupported, &place, message);
            &input
        };
        if !default.is_null() {
            rendering.fall_back(&name, default.clone(), ValueSource::Default);
        }

        let declaration = InputDeclaration {
            kind: words(&input["kind"]).to_owned(),
            description: words(&input["description"]).to_owned(),
            is_optional: input["required"] == false,
            offset: place.bytes.start,
        };
        rendering.declare(&name, declaration);

        // The scene's chat stands in for a thread.
        let is_chat = input["kind"] == "thread" && rendering.has_chat;
        if input["required"] == true && !rendering.has_value(&name) && !is_chat {
            rendering.report_required(&name, &place);
        }
    }
    Ok(())
}

/// Puts a marker in the place of each rich input's value.
fn mark_rich_inputs(
    rendering: &mut Rendering,
    values: &mut Map<String, Value>,
    nonce: &str,
) -> Vec<RichInput> {
    let mut rich = Vec::new();
    for index in 0..rendering.output.inputs.len() {
        let input = &rendering.output.inputs[index];
        let Some(declared) = &input.declared else {
            continue;
        };
        if !RICH_KINDS.contains(&declared.kind.as_str()) {
            continue;
        }

        let (name, is_thread) = (input.name.clone(), declared.kind == "thread");
        if is_thread {
            // It is sent whether or not it is printed, and may well be empty.
            let place = SourcePlace::in_file(declared.offset);
            rendering.note_use(&name, UseKind::Tested, place);
            rendering.mark_as_history(&name);
        }

        let marker = format!("__PROMPTY_THREAD_{nonce}_{name}__");
        values.insert(name.clone(), marker.clone().into());
        rich.push(RichInput {
            name,
            is_thread,
            marker,
        });
    }
    rich
}

/// The lines of a text, without their ends.
fn lines(text: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text;
    while let Some(end) = rest.find(LINE_ENDS) {
        lines.push(&rest[..end]);
        let mut after = rest[end..].chars();
        after.next();
        rest = rest[end..].strip_prefix("\r\n").unwrap_or(after.as_str());
    }

    if !rest.is_empty() {
        lines.push(rest);
    }
    lines
}

/// Rewrites the template's own role lines to carry the nonce. They lose any attributes of their own.
fn sign_role_lines(body: Text, nonce: &str) -> Text {
    let mut signed = Vec::new();
    for line in lines(&body) {
        let Some(found) = ROLE_LINE.captures(line) else {
            continue;
        };
        let bytes = body.range_of(line);
        let line_end = if bytes.end == body.len() { "\n" } else { "" };

        let role = found[1].to_lowercase();
        let origin = SourcePlace::of(&body, bytes.clone()).origin();
        let line = format!("{role}[nonce=\"{nonce}\"]:{line_end}");
        signed.push((bytes, Text::with_origin(&line, origin)));
    }
    body.spliced(signed)
}

/// With a nonce, a role line that lacks it is refused. A role with no line below it makes no message.
fn split(
    rendering: &mut Rendering,
    output: &Text,
    nonce: Option<&str>,
) -> Result<Vec<RenderedPart>, TemplateError> {
    let lines = lines(output);
    let mut messages = Vec::new();

    for section in lines.chunk_by(|_, next| !ROLE_LINE.is_match(next)) {
        let (mut role, mut name, mut content) = ("system".to_owned(), None, section);
        if let Some(found) = ROLE_LINE.captures(section[0]) {
            content = &section[1..];
            role = found[1].to_lowercase();
            name = NAME_ATTRIBUTE
                .captures(section[0])
                .map(|name| name[1].trim().to_owned());

            let is_signed = nonce.is_some_and(|nonce| section[0].contains(nonce));
            if !is_signed {
                let is_refused = nonce.is_some() && !content.is_empty();
                check_role_line(rendering, &output.part(section[0].trim()), is_refused)?;
            }
        }
        if content.is_empty() {
            continue;
        }

        let mut text = Text::default();
        for line in content {
            let bytes = output.range_of(line);
            text.append_range(output, bytes.clone());
            if let Some(origin) = output.origin_at(bytes.end) {
                text.push("\n", origin);
            }
        }
        let text = text.part(text.trim_matches('\n'));
        messages.push(RenderedPart::Message { role, name, text });
    }
    Ok(messages)
}

/// Looks into a role line that the template may not have written itself.
fn check_role_line(
    rendering: &mut Rendering,
    line: &Text,
    is_refused: bool,
) -> Result<(), TemplateError> {
    let colon_from = rendering.input_behind(line.origin_at(line.len() - 1));
    let colon_from = colon_from.map(str::to_owned);
    if !is_refused {
        if let Some(name) = colon_from {
            rendering.report_role_in_value(&name);
        }
        return Ok(());
    }

    let advice = "which Prompty refuses unless template.format.strict is false";
    Err(match colon_from {
        Some(name) => {
            let message = format!("the value of \"{name}\" starts a new message, {advice}");
            TemplateError::new(rendering.place_of_use(&name), message)
        }
        None => {
            let message = format!("this role line is made by the template's tags, {advice}");
            TemplateError::at(line, line.len() - 1..line.len(), message)
        }
    })
}

/// Splits each message around its first marker. If none has one, the threads go last.
fn with_rich_inputs(
    rendering: &mut Rendering,
    messages: Vec<RenderedPart>,
    rich: &[RichInput],
) -> Vec<RenderedPart> {
    let mut parts = Vec::new();
    let mut is_any_placed = false;
    for message in messages {
        let RenderedPart::Message { role, text, .. } = &message else {
            continue;
        };
        let found = rich
            .iter()
            .find_map(|input| Some((input, text.split_once(&input.marker)?)));
        let Some((input, (before, after))) = found else {
            parts.push(message);
            continue;
        };

        let around = |words: &str| match words.trim() {
            "" => None,
            words => Some(RenderedPart::message(role, text.part(words))),
        };
        parts.extend(around(before));
        add_rich_input(rendering, input, &mut parts);
        parts.extend(around(after));
        is_any_placed = true;
    }

    if !is_any_placed {
        for input in rich.iter().filter(|input| input.is_thread) {
            add_rich_input(rendering, input, &mut parts);
        }
    }
    parts
}

/// A thread's own messages are followed by the scene's chat.
fn add_rich_input(rendering: &mut Rendering, input: &RichInput, parts: &mut Vec<RenderedPart>) {
    let name = &input.name;
    let place = rendering.place_of_use(name);
    if !input.is_thread {
        return rendering.report_unsent(&format!("the media in \"{name}\""), &place);
    }

    let origin = rendering.value_origin(name);
    let (thread, _) = rendering.input(name).value.clone().unzip();
    for turn in listed(&thread.unwrap_or_default()) {
        if !turn.is_object() {
            continue;
        }

        let mut content = words(&turn["content"]).to_owned();
        for part in listed(&turn["content"]) {
            match [part, &part["value"], &part["text"]]
                .into_iter()
                .find_map(Value::as_str)
            {
                Some(text) => content += text,
                None => rendering.report_unsent(&format!("the media in \"{name}\""), &place),
            }
        }
        parts.push(RenderedPart::Message {
            role: turn["role"].as_str().unwrap_or("user").to_owned(),
            name: turn["name"].as_str().map(str::to_owned),
            text: Text::with_origin(&content, origin),
        });
    }

    if !parts.contains(&RenderedPart::Chat) {
        parts.push(RenderedPart::Chat);
    }
}
