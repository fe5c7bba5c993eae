//! The events of Anthropic's Messages API.

use serde_json::Value;

use super::{count, list};
use crate::client::writer::ReplyWriter;
use crate::model::{Finish, Usage};

const FINISHES: [(&str, Finish); 6] = [
    ("end_turn", Finish::Stop),
    ("stop_sequence", Finish::Stop),
    ("max_tokens", Finish::Length),
    ("model_context_window_exceeded", Finish::Length),
    ("tool_use", Finish::ToolCalls),
    ("refusal", Finish::Refusal),
];

pub fn read(event: &Value, writer: &mut ReplyWriter) {
    let (index, delta) = (&event["index"], &event["delta"]);
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => read_usage(&event["message"]["usage"], writer),
        "content_block_start" => read_block(index, &event["content_block"], writer),
        "content_block_delta" => {
            writer.reasoning(&delta["thinking"]);
            writer.text(&delta["text"]);
            if delta["type"] == "input_json_delta" && writer.has_call(index) {
                writer.tool_call(index, &Value::Null, &Value::Null, &delta["partial_json"]);
            }
        }
        "message_delta" => {
            read_ending(delta, writer);
            read_usage(&event["usage"], writer);
        }
        "message_stop" => writer.is_closed = true,
        // A reply that is not streamed.
        "message" => {
            for (index, block) in list(&event["content"]).iter().enumerate() {
                read_block(&index.into(), block, writer);
            }
            read_ending(event, writer);
            read_usage(&event["usage"], writer);
        }
        _ => {}
    }
}

fn read_block(index: &Value, block: &Value, writer: &mut ReplyWriter) {
    match block["type"].as_str().unwrap_or_default() {
        "text" => writer.text(&block["text"]),
        "thinking" => writer.reasoning(&block["thinking"]),
        "redacted_thinking" => writer.omit("encrypted reasoning"),
        "tool_use" => {
            // In a stream the block starts with an empty input, and the real one follows as text.
            let input = match block["input"].as_object() {
                Some(members) if !members.is_empty() => &block["input"],
                _ => &Value::Null,
            };
            writer.tool_call(index, &block["id"], &block["name"], input);
        }
        _ => writer.omit("the work of one of the provider's own tools"),
    }
}

fn read_ending(ending: &Value, writer: &mut ReplyWriter) {
    writer.finish(&ending["stop_reason"], &FINISHES);
    writer.refusal(&ending["stop_details"]["explanation"]);
}

/// `input_tokens` leaves out what was read from the cache and what was written to it.
fn read_usage(usage: &Value, writer: &mut ReplyWriter) {
    let mut reported = Usage {
        output: count(&usage["output_tokens"]),
        ..Usage::default()
    };

    let cached = count(&usage["cache_read_input_tokens"]);
    let written = count(&usage["cache_creation_input_tokens"]);
    if let Some(fresh) = count(&usage["input_tokens"]) {
        // The counts only grow, and a later report may repeat `input_tokens` without the other two.
        let whole = fresh + cached.unwrap_or(0) + written.unwrap_or(0);
        reported.input = writer.usage_so_far().input.max(Some(whole));
        reported.cached = cached;
    }
    writer.usage(reported);
}
