//! Reads a reply from a stream of events, or from one JSON value if the server does not stream. Each API's events have a file.

mod anthropic;
mod cohere;
mod gemini;
mod novelai;
mod openai;

use std::io::{self, BufRead};

use serde_json::Value;

use super::events::EventReader;
use super::writer::ReplyWriter;
use crate::model::StreamFormat;

/// Why a reply is not whole. A text is the server's own.
#[derive(Debug)]
pub enum StreamFault {
    Read(io::Error),
    /// The server sent an error in place of the next event.
    Reported(String),
    NotAReply(String),
    Malformed(String),
    CutShort,
    TooLong,
}

impl From<io::Error> for StreamFault {
    fn from(error: io::Error) -> Self {
        Self::Read(error)
    }
}

/// Goes by how the answer starts, since servers often get the content type wrong.
pub fn read(
    format: StreamFormat,
    input: &mut dyn BufRead,
    writer: &mut ReplyWriter,
) -> Result<(), StreamFault> {
    skip_space(input)?;
    let start = input.fill_buf()?;
    if start.is_empty() {
        return Err(StreamFault::NotAReply("an empty answer".to_owned()));
    }

    // Only a part of the first field's name may have arrived.
    let fields: [&[u8]; 5] = [b"data:", b"event:", b"id:", b"retry:", b":"];
    if fields
        .iter()
        .any(|field| start.starts_with(field) || field.starts_with(start))
    {
        read_events(format, input, writer)
    } else {
        read_whole(format, input, writer)
    }
}

/// Skips white space and a byte order mark.
fn skip_space(input: &mut dyn BufRead) -> io::Result<()> {
    while let Some(b' ' | b'\t' | b'\r' | b'\n' | 0xef | 0xbb | 0xbf) = input.fill_buf()?.first() {
        input.consume(1);
    }
    Ok(())
}

fn read_events(
    format: StreamFormat,
    input: &mut dyn BufRead,
    writer: &mut ReplyWriter,
) -> Result<(), StreamFault> {
    let mut events = EventReader::new(input);
    let mut last_data = String::new();

    while !writer.is_closed {
        let event = match events.next_event() {
            Ok(Some(event)) => event,
            // Only the counts can follow the end of a reply, and it is whole without them.
            Ok(None) | Err(_) if writer.has_finished() => break,
            Ok(None) => return Err(StreamFault::CutShort),
            Err(error) => return Err(error.into()),
        };
        if event.name == "error" {
            return Err(StreamFault::Reported(event.data));
        }
        if event.data.trim() == "[DONE]" {
            break;
        }

        match serde_json::from_str(&event.data) {
            Ok(json) => take(format, &json, writer)?,
            Err(_) if event.name == "ping" => {}
            Err(_) if event.is_unfinished => continue,
            Err(_) => return Err(StreamFault::Malformed(event.data)),
        }
        last_data = event.data;
    }

    if writer.is_empty() {
        return Err(StreamFault::NotAReply(last_data));
    }
    Ok(())
}

fn read_whole(
    format: StreamFormat,
    input: &mut dyn BufRead,
    writer: &mut ReplyWriter,
) -> Result<(), StreamFault> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);

    match serde_json::from_str(&text) {
        // Gemini's events, as it sends them if a relay drops `alt=sse`.
        Ok(Value::Array(events)) => {
            for json in &events {
                take(format, json, writer)?;
            }
        }
        Ok(json) => take(format, &json, writer)?,
        Err(_) => {}
    }

    if writer.is_empty() {
        return Err(StreamFault::NotAReply(text.into_owned()));
    }
    Ok(())
}

fn take(format: StreamFormat, json: &Value, writer: &mut ReplyWriter) -> Result<(), StreamFault> {
    match format {
        StreamFormat::OpenAi => openai::read(json, writer),
        StreamFormat::Anthropic => anthropic::read(json, writer),
        StreamFormat::Gemini => gemini::read(json, writer),
        StreamFormat::Cohere => cohere::read(json, writer),
        StreamFormat::NovelAi => novelai::read(json, writer),
    }

    if let Some(error) = error_in(json) {
        return Err(StreamFault::Reported(error.to_string()));
    }
    if writer.is_too_long() {
        return Err(StreamFault::TooLong);
    }
    Ok(())
}

/// The part of an event that reports a failure, although the status was 200.
fn error_in(json: &Value) -> Option<&Value> {
    for part in [json, &json["choices"][0], &json["delta"]] {
        let has_error = part["error"].is_object()
            || part["error"]
                .as_str()
                .is_some_and(|words| !words.is_empty());
        let ends_in_error = matches!(
            part["finish_reason"].as_str(),
            Some("error" | "ERROR" | "TIMEOUT")
        );
        if has_error || ends_in_error {
            return Some(part);
        }
    }

    // vLLM's way, and MiniMax's.
    let code = json["base_resp"]["status_code"].as_i64().unwrap_or(0);
    (json["object"] == "error" || code != 0).then_some(json)
}

/// The elements of a list, or none if the value is something else.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A number of tokens. Cohere writes them with a decimal point.
fn count(value: &Value) -> Option<usize> {
    let number = value.as_f64()?;
    (0.0..1e9).contains(&number).then_some(number as usize)
}
