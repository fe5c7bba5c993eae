//! Bytes to model and back, one module for each format. Nothing here knows a path.

pub mod chats;
pub mod codec;
pub mod collection;
mod containers;
mod document;
mod encoding;
pub mod folder;
mod json;
pub mod limits;
pub mod markdown;
pub mod media;
pub mod native;
pub mod prompt_file;
pub mod secrets;
pub mod sillytavern;
pub mod tavernai;
pub mod tools;
pub mod unread;
pub mod values;

pub use document::Document;
pub use encoding::{Decoded, with_line_ends_of};
pub use json::parse as parse_json;
pub use native::toml_named;
pub use secrets::masked;

use std::ops::Range;

use crate::yaml;

/// The parser takes up to 300 bytes for each.
const MAX_TOML_TOKENS: usize = 4_000_000;

/// Why a file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Line and column, from 1, with columns in characters.
    pub place: Option<(usize, usize)>,
    pub message: String,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            place: None,
            message: message.into(),
        }
    }

    /// A fault at a byte offset of `text`.
    pub fn at(text: &str, byte: usize, message: impl Into<String>) -> Self {
        let before = &text[..text.floor_char_boundary(byte)];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let line = before.matches('\n').count() + 1;
        let column = before[line_start..].chars().count() + 1;

        Self {
            place: Some((line, column)),
            message: message.into(),
        }
    }

    fn in_span(text: &str, span: Option<Range<usize>>, message: &str) -> Self {
        match span {
            Some(span) => Self::at(text, span.start, message),
            None => Self::new(message),
        }
    }

    pub fn newer_format(found: impl std::fmt::Display, known: u64) -> String {
        format!(
            "this is format {found}, and this promptree reads up to format {known}; upgrade promptree"
        )
    }
}

/// Reads TOML into any shape, with the place of a mistake.
pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let is_too_large = text.len() > MAX_TOML_TOKENS
        && toml_parser::Source::new(text).lex().count() > MAX_TOML_TOKENS;
    if is_too_large {
        return Err(Fault::new(format!(
            "this TOML holds more than {} million keys, values and signs, the most that is read",
            MAX_TOML_TOKENS / 1_000_000
        )));
    }

    toml::from_str(text).map_err(|error| Fault::in_span(text, error.span(), error.message()))
}

/// Reads YAML 1.2, in which `no` and `off` are text. `mistake` is what is said of a text that is not YAML.
fn parse_yaml(text: &str, mistake: &str) -> Result<serde_json::Value, Fault> {
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| Fault {
        place: error
            .location()
            .map(|place| (place.line() as usize, place.column() as usize)),
        message: yaml::cause(&error, mistake).to_owned(),
    })
}

#[cfg(test)]
pub mod tests;
