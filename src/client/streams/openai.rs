//! OpenAI's chat and text completions, and what the APIs that copy them add.

use serde_json::Value;

use super::{count, list};
use crate::client::writer::ReplyWriter;
use crate::model::{Finish, Usage};

const FINISHES: [(&str, Finish); 8] = [
    ("stop", Finish::Stop),
    ("eos", Finish::Stop),
    ("length", Finish::Length),
    ("model_length", Finish::Length),
    ("tool_calls", Finish::ToolCalls),
    ("function_call", Finish::ToolCalls),
    ("content_filter", Finish::ContentFilter),
    ("sensitive", Finish::ContentFilter),
];

pub fn read(chunk: &Value, writer: &mut ReplyWriter) {
    for choice in list(&chunk["choices"]) {
        if choice["index"].as_u64().unwrap_or(0) > 0 {
            writer.omit("another choice of reply");
            continue;
        }

        // Perplexity sends both, and its `message` is everything so far.
        match &choice["delta"] {
            Value::Null => read_message(&choice["message"], writer),
            delta => read_message(delta, writer),
        }
        if choice["delta"]["content"].is_null() {
            writer.text(&choice["text"]);
        }
        writer.finish(&choice["finish_reason"], &FINISHES);
    }

    // The second place is Groq's, and the third Moonshot's.
    for usage in [
        &chunk["usage"],
        &chunk["x_groq"]["usage"],
        &chunk["choices"][0]["usage"],
    ] {
        writer.usage(read_usage(usage));
    }
}

fn read_message(message: &Value, writer: &mut ReplyWriter) {
    // Some servers send the same words under both names.
    match message["reasoning_content"].as_str() {
        None | Some("") => writer.reasoning(&message["reasoning"]),
        Some(_) => writer.reasoning(&message["reasoning_content"]),
    }

    writer.text(&message["content"]);
    // Mistral's reasoning models send a list of parts.
    for part in list(&message["content"]) {
        for thought in list(&part["thinking"]) {
            writer.reasoning(&thought["text"]);
        }
        writer.text(&part["text"]);
    }
    writer.refusal(&message["refusal"]);

    for call in list(&message["tool_calls"]) {
        let function = &call["function"];
        writer.tool_call(
            &call["index"],
            &call["id"],
            &function["name"],
            &function["arguments"],
        );
    }
    if !list(&message["images"]).is_empty() {
        writer.omit("a picture");
    }
}

fn read_usage(usage: &Value) -> Usage {
    let input = count(&usage["prompt_tokens"]);
    // xAI counts reasoning in the total alone.
    let beyond_input = match (count(&usage["total_tokens"]), input) {
        (Some(total), Some(input)) => total.checked_sub(input),
        _ => None,
    };
    let cached = [
        &usage["prompt_tokens_details"]["cached_tokens"],
        &usage["prompt_cache_hit_tokens"],
        &usage["cached_tokens"],
    ];

    Usage {
        input,
        output: count(&usage["completion_tokens"]).max(beyond_input),
        cached: cached.into_iter().find_map(count),
        charged: usage["cost"].as_f64().filter(|cost| *cost >= 0.0),
    }
}
