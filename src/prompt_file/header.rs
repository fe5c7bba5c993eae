//! The YAML at the head of a prompt file: where it ends, what it says, and where it says it.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::rendering::{SourcePlace, TemplateError};
use crate::model::Text;

/// The parts of a file that has front matter.
pub struct FrontMatter {
    /// The YAML, without the lines around it.
    pub yaml: Range<usize>,
    pub body_start: usize,
}

/// A `---` line that opens front matter, and has no second one to close it.
pub struct UnclosedFrontMatter(pub usize);

impl FrontMatter {
    /// Finds YAML between two `---` lines. Only lines that `may_precede` accepts come before the first.
    pub fn find(
        text: &str,
        may_precede: fn(&str) -> bool,
    ) -> Result<Option<Self>, UnclosedFrontMatter> {
        let mut opening: Option<Range<usize>> = None;
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            let end = start + line.len();
            match (&opening, line.trim_end() == "---") {
                (None, true) => opening = Some(start..end),
                (None, false) if !may_precede(line) => return Ok(None),
                (Some(opening), true) => {
                    return Ok(Some(Self {
                        yaml: opening.end..start,
                        body_start: end,
                    }));
                }
                (_, false) => {}
            }
            start = end;
        }

        match opening {
            Some(opening) => Err(UnclosedFrontMatter(opening.start)),
            None => Ok(None),
        }
    }
}

#[derive(Default)]
pub struct FileHeader {
    /// Null if the YAML is empty.
    pub keys: Value,
    yaml: Text,
}

impl FileHeader {
    /// Reads YAML 1.2.
    pub fn read(yaml: Text) -> Result<Self, TemplateError> {
        let keys = parse_yaml(&yaml)?;
        Ok(Self { keys, yaml })
    }

    /// Reads YAML as Python does, to which `yes`, `no`, `on` and `off` are true and false.
    pub fn read_as_python(yaml: Text) -> Result<Self, TemplateError> {
        let mut header = Self::read(yaml)?;
        if let Ok(older) = serde_saphyr::from_str(&header.yaml) {
            take_booleans(&mut header.keys, older);
        }
        Ok(header)
    }

    pub fn require_map(&self) -> Result<(), TemplateError> {
        if self.keys.is_object() || self.keys.is_null() {
            return Ok(());
        }
        let message = "this must be YAML keys and values, such as `model: gpt-4o`";
        Err(TemplateError::at(&self.yaml, 0..0, message))
    }

    /// Where the last of these words stands, when each is looked for after the one before it.
    pub fn place(&self, path: &[&str]) -> SourcePlace {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let mut found = 0..0;
        for word in path {
            let from = found.end;
            let mut matches = self.yaml[from..]
                .match_indices(word)
                .map(|(at, _)| from + at);
            if let Some(at) = matches.find(|&at| {
                let after = &self.yaml[at + word.len()..];
                !self.yaml[..at].ends_with(is_in_word)
                    && after.starts_with([':', '?', '(', '"', '\'', ',', '}', '\r', '\n'])
            }) {
                found = at..at + word.len();
            }
        }
        SourcePlace::of(&self.yaml, found)
    }
}

pub fn parse_yaml<T: DeserializeOwned>(yaml: &Text) -> Result<T, TemplateError> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins
    };
    serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let at = error.location().map_or(0, |place| byte_of(yaml, &place));
        let mistake = "the YAML is not valid here; check the indentation, and put quotes around a value that has `: ` \
                       or starts with a symbol";
        TemplateError::at(yaml, at..at, crate::yaml::cause(&error, mistake))
    })
}

pub fn byte_of(yaml: &str, place: &serde_saphyr::Location) -> usize {
    match place.span().byte_offset() {
        Some(byte) => yaml.floor_char_boundary(byte as usize),
        None => {
            let character = yaml.char_indices().nth(place.span().offset() as usize);
            character.map_or(yaml.len(), |(at, _)| at)
        }
    }
}

/// `older` is the same YAML read as version 1.1. Python follows that, but leaves `y` and `n` as text.
fn take_booleans(value: &mut Value, older: Value) {
    match (value, older) {
        (Value::Array(items), Value::Array(older)) => {
            for (item, older) in items.iter_mut().zip(older) {
                take_booleans(item, older);
            }
        }
        (Value::Object(members), Value::Object(older)) => {
            for (member, (_, older)) in members.values_mut().zip(older) {
                take_booleans(member, older);
            }
        }
        (value, Value::Bool(on)) if value.as_str().is_some_and(|word| word.len() > 1) => {
            *value = on.into();
        }
        _ => {}
    }
}

/// The members of a map. Anything else has none.
pub fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The items of a list. Anything else has none.
pub fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A text's words. Anything else has none.
pub fn words(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
