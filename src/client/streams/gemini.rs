//! Gemini's `streamGenerateContent`, each of whose events is a small response of its own.

use serde_json::Value;

use super::{count, list};
use crate::client::writer::ReplyWriter;
use crate::model::{Finish, Usage};

const FINISHES: [(&str, Finish); 11] = [
    ("STOP", Finish::Stop),
    ("MAX_TOKENS", Finish::Length),
    ("SAFETY", Finish::ContentFilter),
    ("RECITATION", Finish::ContentFilter),
    ("BLOCKLIST", Finish::ContentFilter),
    ("PROHIBITED_CONTENT", Finish::ContentFilter),
    ("SPII", Finish::ContentFilter),
    ("MODEL_ARMOR", Finish::ContentFilter),
    ("IMAGE_SAFETY", Finish::ContentFilter),
    ("IMAGE_PROHIBITED_CONTENT", Finish::ContentFilter),
    ("IMAGE_RECITATION", Finish::ContentFilter),
];

pub fn read(response: &Value, writer: &mut ReplyWriter) {
    for candidate in list(&response["candidates"]) {
        if candidate["index"].as_u64().unwrap_or(0) > 0 {
            writer.omit("another choice of reply");
            continue;
        }
        for part in list(&candidate["content"]["parts"]) {
            read_part(part, writer);
        }
        writer.finish(&candidate["finishReason"], &FINISHES);
    }

    // A request that is blocked has no candidate, whatever the reason.
    let blocked = &response["promptFeedback"]["blockReason"];
    if let Some(reason) = blocked.as_str() {
        writer.finish(blocked, &[(reason, Finish::ContentFilter)]);
        writer.refusal(&response["promptFeedback"]["blockReasonMessage"]);
    }

    let usage = &response["usageMetadata"];
    let outputs = [&usage["candidatesTokenCount"], &usage["thoughtsTokenCount"]];
    writer.usage(Usage {
        input: count(&usage["promptTokenCount"]),
        output: outputs.into_iter().filter_map(count).reduce(|a, b| a + b),
        cached: count(&usage["cachedContentTokenCount"]),
        charged: None,
    });
}

fn read_part(part: &Value, writer: &mut ReplyWriter) {
    if part["thought"] == true {
        writer.reasoning(&part["text"]);
    } else {
        writer.text(&part["text"]);
    }

    let call = &part["functionCall"];
    if call.is_object() {
        writer.tool_call(&Value::Null, &call["id"], &call["name"], &call["args"]);
    }
    if let Some(kind) = part["inlineData"]["mimeType"].as_str() {
        writer.omit(&format!("a file ({kind})"));
    }
}
