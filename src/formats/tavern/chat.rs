//! Chats: SillyTavern's JSON lines, or a JSON list of `{role, content}`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Attachments, card_key};
use crate::formats::Fault;
use crate::formats::json::{Loose, parse};
use crate::model::{
    CardField, Chat, ChatMessage, ChatMetadata, Diagnostic, Inject, MediaKind, NoteSettings, Role, Timer, javascript,
};

const NOT_A_CHAT: &str = "this is not a chat; it should be SillyTavern's JSON lines, or a JSON list of {role, content}";

pub fn read_chat(
    text: &str,
    name: &str,
    in_group: bool,
    attachments: &mut Attachments,
) -> Result<(Chat, Vec<Diagnostic>), Fault> {
    let mut chat = Chat { name: name.to_owned(), ..Chat::default() };
    let mut notices = Vec::new();
    let first_line = text.trim_start().lines().next().unwrap_or("{}");
    if !parse(first_line).is_ok_and(|line| line.is_object() && line.get("messages").is_none()) && !is_json_lines(text) {
        let file = parse(text)?;
        let list = file.get("messages").unwrap_or(&file).as_array().ok_or(Fault::new(NOT_A_CHAT))?;
        for (index, message) in list.iter().enumerate() {
            let message = api_message(message, attachments)
                .ok_or_else(|| Fault::new(format!("message {index} has no role; {NOT_A_CHAT}")))?;
            if message.hidden {
                notices.push(Diagnostic::warning(
                    "unsupported",
                    format!("message {index} of the chat is not from the system, user or assistant, and is left out"),
                ));
            }
            chat.messages.push(message);
        }
        return Ok((chat, notices));
    }
    for (position, (number, line)) in text
        .lines()
        .zip(1..)
        .map(|(line, number)| (number, line))
        .filter(|(_, line)| !line.trim().is_empty())
        .enumerate()
    {
        let line =
            parse(line).map_err(|fault| Fault { place: fault.place.map(|(_, column)| (number, column)), ..fault })?;
        let is_message = line.get("mes").is_some();
        if !is_message
            && !["chat_metadata", "user_name", "character_name", "is_user"].iter().any(|key| line.get(key).is_some())
        {
            return Err(Fault { place: Some((number, 1)), ..Fault::new(NOT_A_CHAT) });
        }
        if position > 0 || (in_group && line.get("chat_metadata").is_none()) {
            if line["extra"]["memory"].is_truthy() && notices.is_empty() {
                notices.push(Diagnostic::warning("add-on", "the chat holds a summary, which SillyTavern's Summarize extension would add; this is the request without it"));
            }
            chat.messages.push(message(&line, attachments));
        } else if is_message {
            notices.push(Diagnostic::warning(
                "chat-without-header",
                "the chat has no header line; as in SillyTavern, its first message is taken for one and is not sent",
            ));
        } else {
            chat.user = line["user_name"].non_empty().filter(|name| name != "unused");
            chat.metadata = metadata(&line["chat_metadata"]);
        }
    }
    Ok((chat, notices))
}

/// Whether a later line starts a message, so that a broken first line is reported as such.
fn is_json_lines(text: &str) -> bool {
    text.trim_start().starts_with('{') && text.lines().skip(1).any(|line| line.starts_with("{\""))
}

fn api_message(message: &Value, attachments: &mut Attachments) -> Option<ChatMessage> {
    let role = match &*message["role"].as_str()?.to_lowercase() {
        "developer" => Some(Role::System),
        "model" => Some(Role::Assistant),
        name => name.parse().ok(),
    };
    let parts = message["content"].items();
    let texts: Vec<String> = parts.iter().filter_map(|part| part["text"].text()).collect();
    Some(ChatMessage {
        name: message["name"].string(),
        role: role.unwrap_or_default(),
        hidden: role.is_none(),
        text: message["content"].text().unwrap_or_else(|| texts.join("\n")),
        media: parts
            .iter()
            .filter_map(|part| Some(attachments.media(MediaKind::Image, part["image_url"]["url"].as_str()?)))
            .collect(),
        ..ChatMessage::default()
    })
}

fn message(line: &Value, attachments: &mut Attachments) -> ChatMessage {
    let extra = &line["extra"];
    let mut message = ChatMessage {
        name: line["name"].string(),
        role: match line["is_user"].is_truthy() {
            _ if extra["type"] == "narrator" => Role::System,
            true => Role::User,
            false => Role::Assistant,
        },
        text: line["mes"].text().unwrap_or_else(|| line["mes"]["message"].string()),
        hidden: line["is_system"].is_truthy(),
        has_own_avatar: line["force_avatar"].is_truthy(),
        card: line["original_avatar"].as_str().map(card_key),
        sent_at: line["send_date"].text(),
        swipes: line["swipes"].as_array().map(|swipes| (line["swipe_id"].count().unwrap_or(0), swipes.len())),
        reasoning: extra["reasoning"].string(),
        signature: extra["reasoning_signature"].non_empty(),
        written_by: (extra["api"].string(), extra["model"].string()),
        round: extra["gen_id"].non_empty(),
        has_tool_calls: !extra["tool_invocations"].items().is_empty(),
        bias: extra["bias"].string(),
        ..ChatMessage::default()
    };
    attachments.attach(extra, &mut message);
    message
}

/// Each value as a macro would first read it.
pub fn variables(stored: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| match value {
        Value::Null | Value::Bool(_) => u8::from(value.is_truthy()).to_string(),
        _ => value.text().unwrap_or_else(|| javascript::stringify(value)),
    };
    stored.members().map(|(name, value)| (name.clone(), text(value))).collect()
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
    let placing = note(stored, ["value", "interval", "position", "depth", "role"]);
    Inject {
        name: name.clone(),
        placing,
        is_scanned: stored["scan"].is_truthy(),
        has_filter: stored["filter"].is_truthy(),
    }
}

fn metadata(stored: &Value) -> ChatMetadata {
    let fields = [
        (CardField::SystemPrompt, "system_prompt"),
        (CardField::Scenario, "scenario"),
        (CardField::Examples, "mes_example"),
    ];
    let timer = |(_, timer): (&String, &Value)| {
        let (start, end) = (timer["start"].count()?, timer["end"].count()?);
        Some(Timer {
            entry_hash: timer["hash"].number()? as u64,
            start,
            end,
            protected: timer["protected"].is_truthy(),
        })
    };
    let timers = |kind: &str| stored["timedWorldInfo"][kind].members().filter_map(timer).collect();
    let main_chat = stored["main_chat"].as_str().map(|name| javascript::hash(name).to_string());
    ChatMetadata {
        fields: fields.into_iter().filter_map(|(field, key)| Some((field, stored[key].non_empty()?))).collect(),
        variables: variables(&stored["variables"]),
        note: note(stored, ["note_prompt", "note_interval", "note_position", "note_depth", "note_role"]),
        injects: stored["script_injects"].members().map(inject).collect(),
        lorebook: stored["world_info"].non_empty(),
        tainted: stored["tainted"].is_truthy(),
        persona: stored["persona"].non_empty(),
        sticky: timers("sticky"),
        cooldown: timers("cooldown"),
        pick_hash: stored["chat_id_hash"].as_f64().map(javascript::print).or(main_chat),
        pick_reroll: stored["pick_reroll_seed"].text().filter(|_| stored["pick_reroll_seed"].is_truthy()),
        first_included: stored["lastInContextMessageId"].text(),
    }
}
