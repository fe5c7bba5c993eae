//! Finds the tags in a template without running it, even in one that is half typed.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateTagKind {
    /// It prints a value.
    Output,
    /// A loop, a condition, an include and the like.
    Statement,
    Comment,
}

#[derive(Clone, Debug)]
pub struct TemplateTag {
    pub kind: TemplateTagKind,
    pub bytes: Range<usize>,
    /// What is between its delimiters, without the marks that trim white space.
    pub inner: Range<usize>,
}

impl TemplateTag {
    /// The tag that starts at `start` and has two bytes of delimiter at each end. `None` if it has no end.
    fn new(text: &str, kind: TemplateTagKind, start: usize, end: Option<usize>) -> Option<Self> {
        let end = end?;
        let inner = text.get(start + 2..end - 2)?;
        let trimmed = inner.trim_start_matches(['-', '+', '~']).trim_start();
        let inner_start = end - 2 - trimmed.len();
        let length = trimmed.trim_end_matches(['-', '+', '~']).trim_end().len();

        Some(Self {
            kind,
            bytes: start..end,
            inner: inner_start..inner_start + length,
        })
    }
}

/// The byte after the first `closing` at or beyond `from`.
fn end_of(text: &str, from: usize, closing: &str) -> Option<usize> {
    Some(from + text[from..].find(closing)? + closing.len())
}

/// The tags up to the first that is not closed.
pub fn jinja_tags(text: &str) -> Vec<TemplateTag> {
    let mut tags = Vec::new();
    let mut at = 0;
    let mut is_raw = false;
    while let Some(found) = text[at..].find('{') {
        let start = at + found;
        let (kind, closing) = match text.as_bytes().get(start + 1) {
            Some(b'%') => (TemplateTagKind::Statement, "%}"),
            Some(b'{') if !is_raw => (TemplateTagKind::Output, "}}"),
            Some(b'#') if !is_raw => (TemplateTagKind::Comment, "#}"),
            _ => {
                at = start + 1;
                continue;
            }
        };
        let Some(tag) = TemplateTag::new(text, kind, start, end_of(text, start + 2, closing))
        else {
            break;
        };

        at = tag.bytes.end;
        let inner = &text[tag.inner.clone()];
        if !is_raw || inner == "endraw" {
            is_raw = kind == TemplateTagKind::Statement && inner == "raw";
            tags.push(tag);
        }
    }
    tags
}

/// The tags of Handlebars or Mustache, up to the first that is not closed.
pub fn handlebars_tags(text: &str) -> Vec<TemplateTag> {
    let mut tags = Vec::new();
    let mut at = 0;
    while let Some(found) = text[at..].find("{{") {
        let start = at + found;
        let (before, rest) = (&text[..start], text[start + 2..].trim_start_matches('~'));
        if before.ends_with('\\') && !before.ends_with("\\\\") {
            at = start + 2;
            continue;
        }

        let mut end = end_of(text, start + 2, "}}");
        let kind = if rest.starts_with("{{") {
            // A raw block is taken whole.
            end = end_of(text, start, "{{{{/").and_then(|close| end_of(text, close, "}}}}"));
            TemplateTagKind::Output
        } else if rest.starts_with('{') {
            end = end.map(|end| end + usize::from(text[end..].starts_with('}')));
            TemplateTagKind::Output
        } else if rest.starts_with('!') {
            while let Some(early) = end
                && rest.starts_with("!--")
                && !text[..early - 2].trim_end_matches('~').ends_with("--")
            {
                end = end_of(text, early - 1, "}}");
            }
            TemplateTagKind::Comment
        } else if rest.starts_with(['#', '/', '^', '>']) || rest.starts_with("else") {
            TemplateTagKind::Statement
        } else {
            TemplateTagKind::Output
        };

        let Some(tag) = TemplateTag::new(text, kind, start, end) else {
            break;
        };
        at = tag.bytes.end;
        tags.push(tag);
    }
    tags
}
