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
    toml::from_str(text).map_err(|error| Fault::in_span(text, error.span(), error.message()))
}

#[cfg(test)]
pub mod tests;
