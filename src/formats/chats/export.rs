//! Writes any chat as JSON lines that SillyTavern imports, or as plain text.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{ChatLine, Transcript};
use crate::formats::json::{LooseJson, items_at, object_at};

/// The keys of a message's `extra` that hold its attachments, today's and the retired ones.
const ATTACHMENTS: [&str; 6] = ["files", "media", "file", "image", "image_swipes", "video"];
/// The keys that describe attachments, and mean nothing without them.
const ABOUT_ATTACHMENTS: [&str; 4] = ["fileLength", "media_index", "media_display", "inline_image"];

/// Who speaks where the file does not say.
pub struct Speakers<'a> {
    pub user: &'a str,
    pub character: &'a str,
}

impl Speakers<'_> {
    fn name_of(&self, message: &Value) -> String {
        let unnamed = if is_narration(message) {
            "System"
        } else if message["is_user"].is_truthy() {
            self.user
        } else {
            self.character
        };
        message["name"]
            .non_empty()
            .unwrap_or_else(|| unnamed.to_owned())
    }
}

impl ChatLine<'_> {
    pub fn has_attachments(&self) -> bool {
        let is_filled = |held: &Value| match held {
            Value::Array(items) => !items.is_empty(),
            other => other.is_truthy(),
        };
        ATTACHMENTS
            .iter()
            .any(|key| is_filled(&self.value["extra"][key]))
    }
}

/// Chub wraps a message's text, and each swipe's, in an object.
pub fn text_of(stored: &Value) -> String {
    stored.text().unwrap_or_else(|| stored["message"].string())
}

fn drop_attachments(holder: &mut Value) {
    if let Some(extra) = holder.get_mut("extra").and_then(Value::as_object_mut) {
        extra.retain(|key, _| {
            !ATTACHMENTS.contains(&key.as_str()) && !ABOUT_ATTACHMENTS.contains(&key.as_str())
        });
    }
}

fn is_narration(message: &Value) -> bool {
    message["extra"]["type"] == "narrator"
}

/// `now` is the date of each message that has none.
pub fn to_json_lines(transcript: &Transcript, speakers: &Speakers, now: Timestamp) -> String {
    let new_header = new_header(transcript, speakers);
    let header = transcript.header.as_ref().unwrap_or(&new_header);

    let mut lines = vec![header.changed(|header| {
        object_at(header, "chat_metadata");
    })];
    for line in &transcript.messages {
        lines.push(line.changed(|message| make_importable(message, speakers, now)));
    }
    lines.join("\n")
}

/// A header that names the first speaker on each side.
fn new_header<'a>(transcript: &Transcript, speakers: &Speakers) -> ChatLine<'a> {
    let first_name = |is_user: bool| {
        let mut messages = transcript.messages.iter().map(|line| &line.value);
        let first = messages
            .find(|message| message["is_user"].is_truthy() == is_user && !is_narration(message))?;
        first["name"].non_empty()
    };

    ChatLine::new(json!({
        "user_name": first_name(true).as_deref().unwrap_or(speakers.user),
        "character_name": first_name(false).as_deref().unwrap_or(speakers.character),
    }))
}

/// Gives a message the name, plain texts and date that SillyTavern expects, and drops its attachments.
fn make_importable(message: &mut Value, speakers: &Speakers, now: Timestamp) {
    message["name"] = speakers.name_of(message).into();
    message["mes"] = text_of(&message["mes"]).into();
    for swipe in items_at(message, "swipes") {
        if swipe.is_object() {
            *swipe = text_of(swipe).into();
        }
    }

    for info in items_at(message, "swipe_info") {
        drop_attachments(info);
    }
    drop_attachments(message);

    if message.get("send_date").is_none() {
        message["send_date"] = format!("{now:.3}").into();
    }
}

/// Hidden messages are left out, as SillyTavern leaves them out.
pub fn to_plain_text(transcript: &Transcript, speakers: &Speakers) -> String {
    let mut text = String::new();
    for line in &transcript.messages {
        let message = &line.value;
        if !message["is_system"].is_truthy() {
            let name = speakers.name_of(message);
            text += &format!("{name}: {}\n\n", text_of(&message["mes"]));
        }
    }
    text
}
