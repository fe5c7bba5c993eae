//! Prompty: front matter, then Jinja or Mustache, whose output is split into messages at its role lines.
//!
//! There are two generations. The older is as version 0.1.50 of its library runs it, and the newer as 2.1.0 does.

mod newer;
mod older;
mod references;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::header::{FileHeader, FrontMatter, members};
use super::jinja::{self, JinjaOptions};
use super::mustache;
use super::rendering::{Rendering, SourcePlace, TemplateError};
use crate::model::{ProblemCode, RenderedPart, Text};

/// The first `---` or `+++` closes the front matter, even in the middle of a line.
static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)\A\s*(?:---|\+\+\+)(.*?)(?:---|\+\+\+)\s*(.)").expect("a valid pattern")
});

pub fn front_matter(text: &str) -> Option<FrontMatter> {
    let found = FRONT_MATTER.captures(text)?;
    Some(FrontMatter {
        yaml: found.get(1)?.range(),
        body_start: found.get(2)?.start(),
    })
}

pub fn render(rendering: &mut Rendering, text: Text) -> Result<Vec<RenderedPart>, TemplateError> {
    let (header, body) = read(&text)?;
    if is_older(&header.keys) {
        older::render(rendering, &header, body)
    } else {
        newer::render(rendering, &header, body)
    }
}

/// The header and the template.
fn read(text: &Text) -> Result<(FileHeader, Text), TemplateError> {
    if let Some(front) = front_matter(text) {
        let header = FileHeader::read_as_python(text.slice(front.yaml))?;
        header.require_map()?;
        return Ok((header, text.slice(front.body_start..text.len())));
    }

    // The library reads such a file as YAML, and so takes only a plain text or a map that has the template in it.
    let origin = SourcePlace::of(text, 0..0).origin();
    if !text.trim_start().starts_with("---")
        && let Ok(header) = FileHeader::read_as_python(text.clone())
    {
        if let Some(body) = header.keys.as_str() {
            return Ok((FileHeader::default(), Text::with_origin(body, origin)));
        }
        if let Some(body) = header.keys["instructions"].as_str() {
            let body = Text::with_origin(body, origin);
            return Ok((header, body));
        }
    }
    let message = "a Prompty file starts with front matter between two lines of ---, and then has its template";
    Err(TemplateError::at(text, 0..0, message))
}

fn is_older(keys: &Value) -> bool {
    let has_any = |map: &Value, names: &[&str]| names.iter().any(|name| map.get(name).is_some());
    let has_typed_input = members(&keys["inputs"])
        .any(|(_, input)| input.get("type").is_some() && input.get("kind").is_none());

    has_any(keys, &["sample", "base"])
        || has_any(&keys["model"], &["api", "configuration", "parameters"])
        || has_any(&keys["template"], &["type"])
        || keys["template"].is_string()
        || has_typed_input
}

/// Runs the template in the language that the header names.
fn run_template(
    rendering: &mut Rendering,
    header: &FileHeader,
    language: &str,
    body: &Text,
    values: Map<String, Value>,
    options: JinjaOptions,
) -> Result<Text, TemplateError> {
    match language {
        "" | "*" | "jinja2" => jinja::render(rendering, body, values, options),
        "nunjucks" => {
            let message = "this is run as Jinja, from which Nunjucks differs in some filters and in how it prints values";
            rendering.hint(
                ProblemCode::Unsupported,
                &header.place(&["template"]),
                message.to_owned(),
            );
            jinja::render(rendering, body, values, options)
        }
        "mustache" => mustache::render(rendering, body, values),
        _ => {
            let message = "a template's format must be jinja2, nunjucks or mustache";
            Err(TemplateError::new(header.place(&["template"]), message))
        }
    }
}
