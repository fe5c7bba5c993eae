//! Reads the lines of a chat as messages, and its header as the chat's metadata.

mod attachments;

pub use attachments::AttachmentReader;

use std::collections::BTreeMap;

use serde_json::Value;

use super::{card_key, guidance};
use crate::formats::Fault;
use crate::formats::chats::{Transcript, text_of};
use crate::formats::json::LooseJson;
use crate::javascript;
use crate::model::{
    CardField, Chat, ChatMessage, ChatMetadata, Diagnostic, Inject, NoteSettings, ProblemCode,
    Role, Swipe, Timer, ToolCall,
};

/// The card's fields that a chat can replace, each with its key in the metadata.
pub const CARD_OVERRIDES: [(CardField, &str); 3] = [
    (CardField::SystemPrompt, "system_prompt"),
    (CardField::Scenario, "scenario"),
    (CardField::Examples, "mes_example"),
];
pub const NOTE_KEYS: [&str; 5] = [
    "note_prompt",
    "note_interval",
    "note_position",
    "note_depth",
    "note_role",
];
pub const INJECT_KEYS: [&str; 5] = ["value", "interval", "position", "depth", "role"];

pub fn read_chat(
    text: &str,
    name: &str,
    in_group: bool,
    attachments: &mut AttachmentReader,
) -> Result<(Chat, Vec<Diagnostic>), Fault> {
    let Transcript {
        header,
        messages,
        program,
        further,
        mut notices,
    } = Transcript::read(text)?;
    let header = header.map(|line| line.value).unwrap_or_default();

    let lacks_header = header.is_null() && program.is_none() && !in_group && !messages.is_empty();
    if lacks_header {
        let message = "it has no header line; as in SillyTavern, its first message is taken for one and is not sent";
        notices.push(Diagnostic::new(ProblemCode::ChatWithoutHeader, message));
    }
    if messages
        .iter()
        .any(|line| line.value["extra"]["memory"].is_truthy())
    {
        let message = "it holds a summary, which SillyTavern's Summarize extension would add; this is the request without it";
        notices.push(Diagnostic::new(ProblemCode::AddOn, message));
    }
    if !further.is_empty() {
        let count = further.len() + 1;
        let message = format!(
            "it holds {count} conversations, and the first is used; `chat convert` writes them all"
        );
        notices.push(Diagnostic::new(ProblemCode::Unsupported, message));
    }

    let mut read = Vec::with_capacity(messages.len());
    // In a group, SillyTavern takes a header without metadata for a message.
    if in_group && header.is_object() && header.get("chat_metadata").is_none() {
        read.push(message(&header, attachments));
    }
    for line in messages.into_iter().skip(usize::from(lacks_header)) {
        read.push(message(&line.value, attachments));
    }

    let chat = Chat {
        name: name.to_owned(),
        user: header["user_name"]
            .non_empty()
            .filter(|name| name != "unused"),
        metadata: metadata(&header["chat_metadata"]),
        messages: read,
        opening: None,
    };
    Ok((chat, notices))
}

/// The message's swipes. There are none if there is nothing to choose from.
fn alternatives(line: &Value) -> Vec<Swipe> {
    let swipes = line["swipes"].items();
    if swipes.len() < 2 {
        return Vec::new();
    }

    swipes
        .iter()
        .enumerate()
        .map(|(index, text)| Swipe {
            text: text_of(text),
            reasoning: line["swipe_info"][index]["extra"]["reasoning"].string(),
        })
        .collect()
}

fn message(line: &Value, attachments: &mut AttachmentReader) -> ChatMessage {
    let extra = &line["extra"];
    let role = if extra["type"] == "narrator" {
        Role::System
    } else if line["is_user"].is_truthy() {
        Role::User
    } else {
        Role::Assistant
    };

    let mut message = ChatMessage {
        name: line["name"].string(),
        role,
        text: text_of(&line["mes"]),
        hidden: line["is_system"].is_truthy(),
        is_compact: extra["isSmallSys"].is_truthy(),
        has_own_avatar: line["force_avatar"].is_truthy(),
        card: line["original_avatar"].as_str().map(card_key),
        sent_at: line["send_date"].text(),
        swipes: line["swipes"]
            .as_array()
            .map(|swipes| (line["swipe_id"].count().unwrap_or(0), swipes.len())),
        alternatives: alternatives(line),
        checkpoint: extra["bookmark_link"].non_empty(),
        branches: extra["branches"].strings(),
        reasoning: extra["reasoning"].string(),
        signature: extra["reasoning_signature"].non_empty(),
        written_by: (extra["api"].string(), extra["model"].string()),
        round: extra["gen_id"].non_empty(),
        tool_calls: extra["tool_invocations"]
            .items()
            .iter()
            .map(tool_call)
            .collect(),
        bias: extra["bias"].string(),
        ..ChatMessage::default()
    };
    attachments.attach(extra, &mut message);
    message
}

fn tool_call(stored: &Value) -> ToolCall {
    let text = |value: &Value| match value {
        Value::Array(_) | Value::Object(_) => javascript::stringify(value),
        _ => value.string(),
    };
    ToolCall {
        id: stored["id"].string(),
        name: stored["name"].string(),
        arguments: text(&stored["parameters"]),
        result: text(&stored["result"]),
        signature: stored["signature"].non_empty(),
    }
}

/// Each value as a macro would first read it.
pub fn variables(stored: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| match value {
        Value::Null | Value::Bool(_) => u8::from(value.is_truthy()).to_string(),
        _ => value.text().unwrap_or_else(|| javascript::stringify(value)),
    };
    stored
        .members()
        .map(|(name, value)| (name.clone(), text(value)))
        .collect()
}

/// The keys are those of the text, the interval, the position, the depth and the role.
pub fn note(stored: &Value, [text, interval, position, depth, role]: [&str; 5]) -> NoteSettings {
    NoteSettings {
        text: stored[text].text(),
        interval: stored[interval].integer(),
        position: stored[position].integer(),
        depth: stored[depth].count(),
        role: stored[role].role(),
    }
}

fn inject((name, stored): (&String, &Value)) -> Inject {
    let placing = note(stored, INJECT_KEYS);
    Inject {
        name: name.clone(),
        placing,
        is_scanned: stored["scan"].is_truthy(),
        has_filter: stored["filter"].is_truthy(),
    }
}

/// The running timers of one kind, by lorebook entry.
fn timers(stored: &Value) -> Vec<Timer> {
    stored
        .members()
        .filter_map(|(_, stored)| timer(stored))
        .collect()
}

fn timer(stored: &Value) -> Option<Timer> {
    Some(Timer {
        entry_hash: stored["hash"].number()? as u64,
        start: stored["start"].count()?,
        end: stored["end"].count()?,
        protected: stored["protected"].is_truthy(),
    })
}

fn metadata(stored: &Value) -> ChatMetadata {
    let main_chat = stored["main_chat"]
        .as_str()
        .map(|name| javascript::hash(name).to_string());
    let reroll = &stored["pick_reroll_seed"];
    let pick_reroll = if reroll.is_truthy() {
        reroll.text()
    } else {
        None
    };

    ChatMetadata {
        fields: CARD_OVERRIDES
            .into_iter()
            .filter_map(|(field, key)| Some((field, stored[key].non_empty()?)))
            .collect(),
        variables: variables(&stored["variables"]),
        note: note(stored, NOTE_KEYS),
        injects: stored["script_injects"].members().map(inject).collect(),
        guidance: guidance::of_chat(stored),
        lorebook: stored["world_info"].non_empty(),
        tainted: stored["tainted"].is_truthy(),
        persona: stored["persona"].non_empty(),
        sticky: timers(&stored["timedWorldInfo"]["sticky"]),
        cooldown: timers(&stored["timedWorldInfo"]["cooldown"]),
        pick_hash: stored["chat_id_hash"]
            .as_f64()
            .map(javascript::print)
            .or(main_chat),
        pick_reroll,
        parent: stored["main_chat"].non_empty(),
        first_included: stored["lastInContextMessageId"].text(),
    }
}
