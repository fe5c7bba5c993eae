//! The events of Cohere's chat API, version 2.

use serde_json::Value;

use super::{count, list};
use crate::client::writer::ReplyWriter;
use crate::model::{Finish, Usage};

const FINISHES: [(&str, Finish); 4] = [
    ("COMPLETE", Finish::Stop),
    ("STOP_SEQUENCE", Finish::Stop),
    ("MAX_TOKENS", Finish::Length),
    ("TOOL_CALL", Finish::ToolCalls),
];

pub fn read(event: &Value, writer: &mut ReplyWriter) {
    // A reply that is not streamed has the same members at its top, with lists where an event has one value.
    let delta = event.get("delta").unwrap_or(event);
    let message = &delta["message"];

    writer.reasoning(&message["tool_plan"]);
    for content in one_or_several(&message["content"]) {
        writer.reasoning(&content["thinking"]);
        writer.text(&content["text"]);
    }
    for call in one_or_several(&message["tool_calls"]) {
        let function = &call["function"];
        writer.tool_call(
            &event["index"],
            &call["id"],
            &function["name"],
            &function["arguments"],
        );
    }

    writer.finish(&delta["finish_reason"], &FINISHES);
    let usage = &delta["usage"];
    let tokens = usage.get("tokens").unwrap_or(&usage["billed_units"]);
    writer.usage(Usage {
        input: count(&tokens["input_tokens"]),
        output: count(&tokens["output_tokens"]),
        cached: count(&usage["cached_tokens"]),
        charged: None,
    });
    writer.is_closed = event["type"] == "message-end";
}

fn one_or_several(value: &Value) -> &[Value] {
    if value.is_object() {
        std::slice::from_ref(value)
    } else {
        list(value)
    }
}
