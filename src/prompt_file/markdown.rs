//! Markdown and text. The front matter configures some host program, and the rest is one system message.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::MAX_OUTPUT;
use super::header::{FileHeader, FrontMatter, members, words};
use super::parameters::setting_named;
use super::rendering::{Rendering, SourcePlace, TemplateError, UseKind};
use crate::model::{ProblemCode, PromptFormat, RenderedPart, Text};

/// VS Code's `${input:name}` and `${input:name:placeholder}`.
pub static INPUT_TAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{input:([\w-]+)[^{}\n]*\}").expect("a valid pattern"));

/// A `---` that nothing closes is a rule across the page.
pub fn front_matter(text: &str) -> Option<FrontMatter> {
    FrontMatter::find(text, |line| line.trim().is_empty()).ok()?
}

pub fn render(
    rendering: &mut Rendering,
    text: Text,
    format: PromptFormat,
) -> Result<Vec<RenderedPart>, TemplateError> {
    let mut body = text.as_str();
    if let Some(front) = front_matter(&text) {
        read_header(rendering, text.slice(front.yaml));
        body = text[front.body_start..].trim_start_matches('\n');
    }

    let mut body = text.part(body.strip_suffix('\n').unwrap_or(body));
    if format == PromptFormat::VsCode {
        body = fill_inputs(rendering, body)?;
    }
    if body.is_empty() {
        return Ok(Vec::new());
    }
    Ok(vec![RenderedPart::message("system", body)])
}

/// What a `user.md` sends. It is often there and blank.
pub fn user_message(text: &Text) -> Option<RenderedPart> {
    if text.trim().is_empty() {
        return None;
    }
    let body = text.part(text.strip_suffix('\n').unwrap_or(text));
    Some(RenderedPart::message("user", body))
}

fn read_header(rendering: &mut Rendering, yaml: Text) {
    let header = match FileHeader::read(yaml) {
        Ok(header) => header,
        // Editors take such headers, as with `globs: **/*`, and most of their rule files have one.
        Err(error) => {
            let message = "the front matter is not valid YAML, so no model is taken from it";
            return rendering.hint(ProblemCode::InvalidYaml, &error.place, message.to_owned());
        }
    };

    if let Err(error) = header.require_map() {
        let message = "what stands between the first two lines of --- is taken for front matter, and is not sent; \
                       if it is text, remove the first";
        return rendering.report(ProblemCode::Unsupported, &error.place, message.to_owned());
    }

    // A host also takes its own words for a model, such as `inherit` or `Claude Sonnet 4`, which no API knows.
    let model = words(&header.keys["model"]);
    if model.contains(|c: char| c.is_ascii_digit()) && !model.contains(' ') {
        rendering.set_model(&model.to_ascii_lowercase());
    } else if !header.keys["model"].is_null() {
        let message = "this is not the id of a model, so it is not used; --model names one";
        let place = header.place(&["model"]);
        rendering.hint(ProblemCode::Unsupported, &place, message.to_owned());
    }

    for (key, value) in members(&header.keys) {
        if let Some(setting) = setting_named(key)
            && (value.is_number() || value.is_string())
        {
            rendering.set_parameter(setting, key, value, &header.place(&[key]));
        }
    }
}

fn fill_inputs(rendering: &mut Rendering, body: Text) -> Result<Text, TemplateError> {
    let mut values = Vec::new();
    let mut length = body.len();
    for tag in INPUT_TAG.captures_iter(&body) {
        let (bytes, name) = (tag.get_match().range(), &tag[1]);
        let place = SourcePlace::of(&body, bytes.clone());
        rendering.note_use(name, UseKind::Replaced, place.clone());

        let printed = match &rendering.input(name).value {
            Some((Value::String(text), _)) => text.clone(),
            Some((other, _)) => other.to_string(),
            None => continue,
        };
        length += printed.len();
        if length > MAX_OUTPUT {
            return Err(TemplateError::too_large(place));
        }
        let origin = rendering.value_origin(name);
        values.push((bytes, Text::with_origin(&printed, origin)));
    }
    Ok(body.spliced(values))
}
