//! Writes any chat as JSON lines that SillyTavern imports, or as plain text.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Line, Transcript};
use crate::formats::json::{Loose, object_at};

/// The keys of a message's `extra` that hold its attachments, today's and the retired ones.
const ATTACHMENTS: [&str; 6] = ["files", "media", "file", "image", "image_swipes", "video"];
/// These mean nothing without them.
const ABOUT_ATTACHMENTS: [&str; 4] = ["fileLength", "media_index", "media_display", "inline_image"];

/// Who speaks where the file does not say.
pub struct Speakers<'a> {
    pub user: &'a str,
    pub character: &'a str,
}

impl Speakers<'_> {
    fn name_of(&self, message: &Value) -> String {
        let unnamed = match message["is_user"].is_truthy() {
            _ if message["extra"]["type"] == "narrator" => "System",
            true => self.user,
            false => self.character,
        };
        message["name"]
            .non_empty()
            .unwrap_or_else(|| unnamed.to_owned())
    }
}

impl Line<'_> {
    pub fn has_attachments(&self) -> bool {
        let is_filled = |held: &Value| {
            held.as_array()
                .map_or(held.is_truthy(), |items| !items.is_empty())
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

fn items_at<'v>(holder: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    holder
        .get_mut(key)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}

/// `now` is the date of each message that has none.
pub fn to_json_lines(transcript: &Transcript, speakers: &Speakers, now: Timestamp) -> String {
    let first_name = |is_user: bool, otherwise: &str| {
        let mut spoken = transcript.messages.iter().map(|line| &line.value);
        let first = spoken.find(|line| {
            line["is_user"].is_truthy() == is_user && line["extra"]["type"] != "narrator"
        });
        first
            .and_then(|line| line["name"].non_empty())
            .unwrap_or_else(|| otherwise.to_owned())
    };
    let fresh = Line::new(json!({
        "user_name": first_name(true, speakers.user),
        "character_name": first_name(false, speakers.character),
    }));
    let header = transcript
        .header
        .as_ref()
        .unwrap_or(&fresh)
        .changed(|header| _ = object_at(header, "chat_metadata"));
    let convert = |message: &mut Value| {
        message["name"] = speakers.name_of(message).into();
        message["mes"] = text_of(&message["mes"]).into();
        items_at(message, "swipes")
            .filter(|swipe| swipe.is_object())
            .for_each(|swipe| *swipe = text_of(swipe).into());
        items_at(message, "swipe_info").for_each(drop_attachments);
        drop_attachments(message);
        if message.get("send_date").is_none() {
            message["send_date"] = format!("{now:.3}").into();
        }
    };
    let messages = transcript.messages.iter().map(|line| line.changed(convert));
    [header]
        .into_iter()
        .chain(messages)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Hidden messages are left out, as SillyTavern leaves them out.
pub fn to_plain_text(transcript: &Transcript, speakers: &Speakers) -> String {
    let visible = transcript
        .messages
        .iter()
        .map(|line| &line.value)
        .filter(|line| !line["is_system"].is_truthy());
    visible
        .map(|message| {
            format!(
                "{}: {}\n\n",
                speakers.name_of(message),
                text_of(&message["mes"])
            )
        })
        .collect()
}
