//! Chat files. Whichever program saved one, it is read as SillyTavern's lines: a header, then a message each.

mod export;
mod foreign;
pub mod links;

pub use export::{Speakers, text_of, to_json_lines, to_plain_text};

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::Fault;
use super::json::{count_values, parse, patch};
use crate::javascript;
use crate::model::{Diagnostic, ProblemCode};

/// With these a chat fits in 2 GB. A long real one has 20,000 lines and a million values.
const MAX_LINES: usize = 500_000;
const MAX_VALUES: usize = 8_000_000;

const NOT_A_CHAT: &str = "this is not a chat; it should be SillyTavern's JSON lines, a JSON list of {role, content}, \
    or an export from TavernAI, Character.AI, Chub, oobabooga, Agnai, KoboldAI Lite or RisuAI";
/// A header or a message has at least one of these.
const LINE_KEYS: [&str; 5] = [
    "mes",
    "chat_metadata",
    "user_name",
    "character_name",
    "is_user",
];

/// The header of a chat, or one of its messages.
pub struct ChatLine<'a> {
    pub value: Value,
    /// As the file spells it.
    text: Cow<'a, str>,
    /// Its bytes in a file of JSON lines.
    span: Range<usize>,
}

impl ChatLine<'_> {
    fn new(value: Value) -> Self {
        Self {
            text: javascript::stringify(&value).into(),
            value,
            span: 0..0,
        }
    }

    /// Its text after a change. What the change leaves alone keeps its bytes.
    fn changed(&self, change: impl FnOnce(&mut Value)) -> String {
        let mut value = self.value.clone();
        change(&mut value);
        patch(&self.text, &self.value, &value)
    }
}

/// A chat file's lines, before they are given a meaning.
#[derive(Default)]
pub struct Transcript<'a> {
    pub header: Option<ChatLine<'a>>,
    pub messages: Vec<ChatLine<'a>>,
    /// The program that saved it, unless it is JSON lines.
    pub program: Option<&'static str>,
    /// The other conversations in the same file.
    pub further: Vec<Transcript<'a>>,
    pub notices: Vec<Diagnostic>,
}

impl<'a> Transcript<'a> {
    pub fn read(text: &'a str) -> Result<Self, Fault> {
        let first_line = text.trim_start().lines().next();
        if first_line.is_none_or(|line| parse(line).is_ok_and(|line| is_chat_line(&line))) {
            return Self::from_lines(text);
        }

        match parse(text) {
            Ok(file) => foreign::read(&file),
            // Reading it line by line reports a broken first line as such.
            Err(_) if looks_like_json_lines(text) => Self::from_lines(text),
            Err(fault) => Err(fault),
        }
    }

    fn from_lines(text: &'a str) -> Result<Self, Fault> {
        let mut transcript = Self::default();
        let mut broken = Vec::new();
        let mut values = 0;
        for (number, span) in line_spans(text) {
            let is_first = transcript.header.is_none() && transcript.messages.is_empty();
            let line = &text[span.clone()];

            values += count_values(line).unwrap_or(0);
            if number > MAX_LINES || values > MAX_VALUES {
                return Err(Fault::new(
                    "this chat has more than 500,000 lines or 8 million values, the most that is read",
                ));
            }

            let value = match parse(line) {
                Ok(value) if is_chat_line(&value) => value,
                Ok(_) => {
                    broken.push(Fault {
                        place: Some((number, 1)),
                        ..Fault::new(NOT_A_CHAT)
                    });
                    continue;
                }
                Err(_) if !is_first && text[span.end..].trim().is_empty() && is_cut_off(line) => {
                    let message = format!(
                        "its last line, line {number}, is cut off in mid-write; the rest is used"
                    );
                    transcript
                        .notices
                        .push(Diagnostic::new(ProblemCode::ChatCutOff, message));
                    break;
                }
                Err(fault) => {
                    broken.push(Fault {
                        place: fault.place.map(|(_, column)| (number, column)),
                        ..fault
                    });
                    continue;
                }
            };

            let line = ChatLine {
                value,
                text: line.into(),
                span,
            };
            if is_first && line.value.get("mes").is_none() {
                transcript.header = Some(line);
            } else {
                transcript.messages.push(line);
            }
        }

        transcript.pass_over(broken)?;
        Ok(transcript)
    }

    /// Lines that cannot be read are left out, as SillyTavern leaves them out. A file that is mostly such lines is no chat.
    fn pass_over(&mut self, mut broken: Vec<Fault>) -> Result<(), Fault> {
        if broken.len() > self.messages.len() + usize::from(self.header.is_some()) {
            return Err(broken.swap_remove(0));
        }
        let Some((line, column)) = broken.first().and_then(|fault| fault.place) else {
            return Ok(());
        };

        let others = match broken.len() {
            1 => String::new(),
            count => format!(", as are {} more", count - 1),
        };
        let message = format!(
            "line {line} is broken at column {column} and is left out{others}; the rest is used"
        );
        self.notices
            .push(Diagnostic::new(ProblemCode::ChatBrokenLine, message));
        Ok(())
    }
}

/// The number and the bytes of each line that is not blank, without its line end.
fn line_spans(text: &str) -> Vec<(usize, Range<usize>)> {
    let mut spans = Vec::new();
    let mut start = 0;
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        let span = start..start + line.trim_end().len();
        if !span.is_empty() {
            spans.push((number, span));
        }
        start += line.len();
    }
    spans
}

fn looks_like_json_lines(text: &str) -> bool {
    !text.starts_with('[') && text.lines().skip(1).any(|line| line.starts_with("{\""))
}

fn is_chat_line(line: &Value) -> bool {
    LINE_KEYS.iter().any(|key| line.get(key).is_some()) && line.get("messages").is_none()
}

fn is_cut_off(line: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(line).is_err_and(|error| error.is_eof())
}
