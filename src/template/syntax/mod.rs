//! Finds the `{{…}}` tags in a text, in one pass and without recursion.

mod uses;

pub use uses::{Operation, VariableUse, comments, is_blank, is_shorthand_name, uses};

use std::ops::Range;

use crate::javascript::{is_space, trim};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum VariableScope {
    Local,
    Global,
}

/// A local and a global variable may have the same name, so both parts identify one.
pub type VariableName<'a> = (VariableScope, &'a str);

/// What a tag begins with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TagHead<'a> {
    /// A macro's name.
    Call(&'a str),
    /// `.name` or `$name`, and its operator if it has one.
    Variable(VariableScope, &'a str, &'static str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag<'a> {
    /// From `{{` to `}}`, both included.
    pub range: Range<usize>,
    pub head: TagHead<'a>,
    /// Where each argument is, without the white space around it.
    pub args: Vec<Range<usize>>,
    /// It has the `/` flag, as in `{{/if}}`.
    pub closing: bool,
    /// It has the `#` flag.
    pub keeps_whitespace: bool,
}

/// The operators of variable shorthands. Where one begins another, the longer comes first.
const OPERATORS: [&str; 15] = [
    "++", "--", "??=", "??", "||=", "||", "-=", "==", "!=", ">=", ">", "<=", "<", "+=", "=",
];

/// A tag that still waits for its `}}`.
struct OpenTag<'a> {
    tag: Tag<'a>,
    /// Where the argument being read starts, if the tag takes any.
    arg_start: Option<usize>,
    /// Whether `::` separates its arguments.
    splits_args: bool,
}

/// Every well-formed tag, in order of position, so a tag comes directly before those nested in it.
pub fn parse(text: &str) -> Vec<Tag<'_>> {
    parse_with_unclosed(text).0
}

/// The same as `parse`, and then the tags whose `}}` never comes, each as far as its first argument.
pub fn parse_with_unclosed(text: &str) -> (Vec<Tag<'_>>, Vec<Tag<'_>>) {
    let bytes = text.as_bytes();
    let mut tags: Vec<Tag> = Vec::new();
    let mut open: Vec<OpenTag> = Vec::new();
    let mut at = 0;
    while let Some(skipped) = memchr::memchr3(b'{', b'}', b':', &bytes[at..]) {
        at += skipped;
        at = match (&bytes[at..], open.last_mut()) {
            ([b'{', b'{', b'{', ..], None) => at + 1,
            ([b'{', b'{', ..], _) => match read_head(text, at) {
                Some(opened) => {
                    let end = opened.tag.range.end;
                    open.push(opened);
                    end
                }
                None => at + 2,
            },
            ([b':', b':', ..], Some(top)) if top.splits_args => {
                top.end_arg(text, at);
                top.arg_start = Some(at + 2);
                at + 2
            }
            ([b'}', b'}', ..], Some(top)) => {
                top.end_arg(text, at);
                top.tag.range.end = at + 2;
                tags.extend(open.pop().map(|closed| closed.tag));
                at + 2
            }
            _ => at + 1,
        };
    }

    tags.sort_by_key(|tag| tag.range.start);
    (tags, open.into_iter().map(|open| open.tag).collect())
}

impl OpenTag<'_> {
    fn end_arg(&mut self, text: &str, end: usize) {
        if let Some(start) = self.arg_start {
            let start = end - text[start..end].trim_start_matches(is_space).len();
            self.tag
                .args
                .push(start..start + trim(&text[start..end]).len());
        }
    }
}

/// The name that the text starts with, which may be empty.
fn name_at(text: &str) -> &str {
    let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let length = text.len() - text.trim_start_matches(is_name).len();
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) {
        &text[..length]
    } else {
        ""
    }
}

/// Reads from a `{{` up to where its first argument would start. For now the tag's range ends there.
fn read_head(text: &str, start: usize) -> Option<OpenTag<'_>> {
    let (flags, rest) = split_flags(&text[start + 2..]);
    let mut closing = flags.contains('/');

    let (head, mut rest) = if rest.starts_with(['.', '$']) {
        read_shorthand(rest)?
    } else {
        read_macro_name(rest)?
    };
    let mut takes_args = true;
    let mut splits_args = false;
    if let TagHead::Call(name) = head {
        closing |= name == "//" && rest.starts_with('/');
        takes_args = !rest.starts_with("}}");
        splits_args = rest.starts_with("::");
        rest = rest
            .strip_prefix("::")
            .or(rest.strip_prefix(':'))
            .unwrap_or(rest);
    }

    let end = text.len() - rest.len();
    let tag = Tag {
        range: start..end,
        head,
        args: Vec::new(),
        closing,
        keeps_whitespace: flags.contains('#'),
    };
    Some(OpenTag {
        tag,
        arg_start: if takes_args { Some(end) } else { None },
        splits_args,
    })
}

/// Splits off the flags and spaces before a tag's name. Two slashes are a name: that of a comment.
fn split_flags(text: &str) -> (&str, &str) {
    for (at, c) in text.char_indices() {
        let is_flag = is_space(c) || "!?~>#/".contains(c);
        if !is_flag || text[at..].starts_with("//") {
            return text.split_at(at);
        }
    }
    (text, "")
}

/// Reads `.name` or `$name` and its operator, and gives the text after them.
fn read_shorthand(text: &str) -> Option<(TagHead<'_>, &str)> {
    let rest = text[1..].trim_start_matches(is_space);
    let name = name_at(rest).trim_end_matches('-');
    if name.is_empty() && !rest.starts_with("}}") {
        return None;
    }

    let rest = rest[name.len()..].trim_start_matches(is_space);
    let operator = OPERATORS
        .into_iter()
        .find(|operator| rest.starts_with(operator))
        .unwrap_or("");
    let is_word = |c: char| c.is_ascii_alphabetic() || c == '!';
    if operator.is_empty() && !rest.starts_with("}}") && !rest.starts_with(is_word) {
        return None;
    }

    let head = TagHead::Variable(shorthand_scope(text), name, operator);
    Some((head, &rest[operator.len()..]))
}

/// `.name` is local, and `$name` is global.
fn shorthand_scope(shorthand: &str) -> VariableScope {
    if shorthand.starts_with('.') {
        VariableScope::Local
    } else {
        VariableScope::Global
    }
}

/// Reads a macro's name, and gives the text after it and its spaces.
fn read_macro_name(text: &str) -> Option<(TagHead<'_>, &str)> {
    if let Some(rest) = text.strip_prefix("//") {
        return Some((TagHead::Call("//"), rest.trim_start_matches(is_space)));
    }

    let name = name_at(text);
    if name.is_empty() {
        return None;
    }
    // Characters glued to a name are skipped: `{{char's}}` is `{{char}}`.
    let rest = text[name.len()..].trim_start_matches(|c: char| !is_space(c) && !":|}".contains(c));
    Some((TagHead::Call(name), rest.trim_start_matches(is_space)))
}

/// The tags that start within `range`.
pub fn within<'t, 'a>(tags: &'t [Tag<'a>], range: &Range<usize>) -> &'t [Tag<'a>] {
    let first_from = |at: usize| tags.partition_point(|tag| tag.range.start < at);
    &tags[first_from(range.start)..first_from(range.end)]
}

/// The tags that are not nested in another of `tags`.
pub fn outermost<'t, 'a>(mut tags: &'t [Tag<'a>]) -> impl Iterator<Item = &'t Tag<'a>> {
    std::iter::from_fn(move || {
        let (first, rest) = tags.split_first()?;
        tags = &rest[rest.partition_point(|tag| tag.range.start < first.range.end)..];
        Some(first)
    })
}
