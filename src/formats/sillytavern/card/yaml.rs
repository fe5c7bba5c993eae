//! A card that is written in YAML, as oobabooga's web UI keeps its characters.

use std::ops::Range;

use serde_json::Value;

use crate::formats::json::LooseJson;
use crate::formats::{Fault, parse_yaml};

/// Whether a line starts with the key of a card's name. JSON has none that does.
pub fn is_yaml(text: &str) -> bool {
    let has_name = ["name", "char_name"]
        .iter()
        .any(|key| lines_of(text, key).is_some());
    has_name && !text.trim_start().starts_with(['{', '['])
}

pub fn parse(text: &str) -> Result<Value, Fault> {
    parse_yaml(text, "this is not valid YAML; correct it there")
}

/// The text with the lines of each top-level key that differs written anew. `text` must read as `old`.
pub fn patch(text: &str, old: &Value, new: &Value) -> Result<String, Fault> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut written = text.to_owned();

    for (key, value) in new.members().filter(|(key, value)| old[key] != **value) {
        let lines = member(key, value).replace('\n', newline);
        match lines_of(&written, key) {
            Some(range) => written.replace_range(range, &lines),
            None if written.ends_with('\n') => written += &lines,
            None => written += &format!("{newline}{lines}"),
        }
    }

    if parse(&written).as_ref() != Ok(new) {
        return Err(Fault::new(
            "this YAML cannot be changed without rewriting more of it; edit the file itself",
        ));
    }
    Ok(written)
}

/// A text of several lines is written as a block, if that reads back the same. JSON is YAML too, and serves for the rest.
fn member(key: &str, value: &Value) -> String {
    if let Some(text) = value.as_str()
        && text.contains('\n')
    {
        let chomping = if text.ends_with('\n') { "" } else { "-" };
        let mut block = format!("{key}: |{chomping}\n");
        for line in text.lines() {
            let indent = if line.is_empty() { "" } else { "  " };
            block += &format!("{indent}{line}\n");
        }

        if parse(&block).is_ok_and(|read| read[key] == *value) {
            return block;
        }
    }
    format!("{key}: {value}\n")
}

/// The bytes of a top-level key's line, and of the indented ones that belong to it.
fn lines_of(text: &str, key: &str) -> Option<Range<usize>> {
    let mut found: Option<Range<usize>> = None;
    let mut start = 0;

    for line in text.split_inclusive('\n') {
        let end = start + line.len();
        match &mut found {
            None if starts_member(line, key) => found = Some(start..end),
            Some(_) if line.trim().is_empty() => {}
            Some(range) if line.starts_with([' ', '\t']) => range.end = end,
            Some(_) => break,
            None => {}
        }
        start = end;
    }
    found
}

fn starts_member(line: &str, key: &str) -> bool {
    let Some((written, _)) = line.split_once(':') else {
        return false;
    };
    written.trim_end().trim_matches(['"', '\'']) == key
}
