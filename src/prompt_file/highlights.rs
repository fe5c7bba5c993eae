//! The parts of a prompt file that an editor colours.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::markdown::{INPUT_TAG, front_matter};
use super::tags::{TemplateTagKind, handlebars_tags, jinja_tags};
use crate::model::PromptFormat;

static YAML_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t]*(?:- )?([\w.?-]+):(?: |$)").expect("a valid pattern"));
static ROLE_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?mi)^[ \t#]*(system|user|assistant|developer)(\[.*\])?[ \t]*:[ \t]*$";
    Regex::new(pattern).expect("a valid pattern")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourcePart {
    HeaderKey,
    /// A line that starts a message.
    Role,
    /// A tag that prints a value.
    Value,
    Statement,
    Comment,
}

/// They are in no order, and may overlap.
pub fn source_parts(format: PromptFormat, text: &str) -> Vec<(Range<usize>, SourcePart)> {
    let header = match format {
        PromptFormat::GitHub => 0..text.len(),
        PromptFormat::Jinja => 0..0,
        _ => front_matter(text).map_or(0..0, |front| front.yaml),
    };
    let mut parts = Vec::new();
    for found in YAML_KEY.captures_iter(&text[header.clone()]) {
        if let Some(key) = found.get(1) {
            let bytes = header.start + key.start()..header.start + key.end();
            parts.push((bytes, SourcePart::HeaderKey));
        }
    }

    let tags = match format {
        PromptFormat::Prompty | PromptFormat::Jinja => jinja_tags(text),
        PromptFormat::Dotprompt | PromptFormat::GitHub => handlebars_tags(text),
        PromptFormat::VsCode | PromptFormat::Markdown => Vec::new(),
    };
    for tag in tags {
        let part = match tag.kind {
            TemplateTagKind::Output if text[tag.inner].starts_with("role ") => SourcePart::Role,
            TemplateTagKind::Output => SourcePart::Value,
            TemplateTagKind::Statement => SourcePart::Statement,
            TemplateTagKind::Comment => SourcePart::Comment,
        };
        parts.push((tag.bytes, part));
    }

    let (pattern, part) = match format {
        PromptFormat::Prompty => (&*ROLE_LINE, SourcePart::Role),
        PromptFormat::VsCode => (&*INPUT_TAG, SourcePart::Value),
        _ => return parts,
    };
    for found in pattern.find_iter(text) {
        if found.start() >= header.end {
            parts.push((found.range(), part));
        }
    }
    parts
}
