//! Text that remembers how its file was encoded.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::DiffTag;

use super::Fault;
use crate::myers;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decoded {
    pub text: String,
    /// What its byte order mark said, if it had one.
    marked_as: Option<&'static Encoding>,
}

impl From<&str> for Decoded {
    fn from(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            marked_as: None,
        }
    }
}

impl Decoded {
    pub fn new(bytes: &[u8]) -> Result<Self, Fault> {
        let (text, encoding, is_malformed) = UTF_8.decode(bytes);
        if is_malformed {
            let message = format!(
                "this is not valid {} text; save the file as UTF-8",
                encoding.name()
            );
            let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
            return Err(Fault::at(&text, at, message));
        }
        if let Some(at) = text.find('\0') {
            return Err(Fault::at(
                &text,
                at,
                "this holds a zero byte: it is not text, or is UTF-16 with no byte order mark; save it as UTF-8",
            ));
        }

        Ok(Self {
            text: text.into_owned(),
            marked_as: Encoding::for_bom(bytes).map(|(encoding, _)| encoding),
        })
    }

    pub fn with_text(&self, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            marked_as: self.marked_as,
        }
    }

    /// The bytes of `text`, with this file's encoding and byte order mark.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let marked = || format!("\u{feff}{text}");
        match self.marked_as {
            None => text.into(),
            Some(encoding) if encoding == UTF_16LE => {
                marked().encode_utf16().flat_map(u16::to_le_bytes).collect()
            }
            Some(encoding) if encoding == UTF_16BE => {
                marked().encode_utf16().flat_map(u16::to_be_bytes).collect()
            }
            Some(_) => marked().into(),
        }
    }
}

/// Gives `new`, which has LF line ends, the line ends of `old`. A line that both have keeps its own.
pub fn with_line_ends_of(old: &str, new: &str) -> String {
    if !old.contains("\r\n") {
        return new.to_owned();
    }

    let plain = old.replace("\r\n", "\n");
    let originals = lines_with_ends(old);
    let new_lines = lines_with_ends(new);

    let mut written = String::new();
    for op in myers::diff(&lines_with_ends(&plain), &new_lines) {
        if op.tag() == DiffTag::Equal {
            written += &originals[op.old_range()].concat();
        } else {
            written += &new_lines[op.new_range()].concat().replace('\n', "\r\n");
        }
    }
    written
}

pub fn lines_with_ends(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}
