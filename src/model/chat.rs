//! A chat: its messages, and what it remembers beside them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{CardField, ChatGuidance, Media, Role};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChatMessage {
    pub name: String,
    /// `System` is the narrator.
    pub role: Role,
    pub text: String,
    pub hidden: bool,
    /// SillyTavern shows it as a small notice, which cannot be swiped.
    pub is_compact: bool,
    /// Sent as someone other than the chat's own character.
    pub has_own_avatar: bool,
    /// The card that spoke it, by its key.
    pub card: Option<String>,
    pub sent_at: Option<String>,
    /// The index of the swipe in use, and how many there are.
    pub swipes: Option<(usize, usize)>,
    /// Each swipe, if there are several.
    pub alternatives: Vec<Swipe>,
    /// The names of the chats that were made from this message.
    pub checkpoint: Option<String>,
    pub branches: Vec<String>,
    pub reasoning: String,
    pub signature: Option<String>,
    /// The provider and model that wrote it.
    pub written_by: (String, String),
    /// The texts of attached files.
    pub files: Vec<String>,
    /// Captions that are sent after the text.
    pub titles: Vec<String>,
    pub media: Vec<Media>,
    /// Shared by the replies of one round in a group.
    pub round: Option<String>,
    pub bias: String,
    /// A message that holds any is hidden, and they are sent in its place where the API takes them.
    pub tool_calls: Vec<ToolCall>,
}

impl ChatMessage {
    /// Its text, or its tool calls and their results. SillyTavern stores HTML as the text of those.
    pub fn readable_text(&self) -> Cow<'_, str> {
        if self.tool_calls.is_empty() {
            return Cow::Borrowed(&self.text);
        }
        let calls = self.tool_calls.iter();
        let lines: Vec<String> = calls
            .map(|call| format!("{}({})\n→ {}", call.name, call.arguments, call.result))
            .collect();
        Cow::Owned(lines.join("\n"))
    }
}

/// A function that the model called, and what came back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// JSON as the model wrote it, which may be broken.
    pub arguments: String,
    pub result: String,
    pub signature: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Swipe {
    pub text: String,
    pub reasoning: String,
}

/// An Author's Note. What a chat leaves out comes from the user's defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NoteSettings {
    pub text: Option<String>,
    pub interval: Option<i64>,
    /// 0 after the main prompt, 1 in the chat, 2 before the main prompt.
    pub position: Option<i64>,
    pub depth: Option<usize>,
    pub role: Option<Role>,
}

/// A text that the `/inject` command left in a chat.
#[derive(Clone, Debug, PartialEq)]
pub struct Inject {
    pub name: String,
    pub placing: NoteSettings,
    pub is_scanned: bool,
    /// A script decides whether it is sent.
    pub has_filter: bool,
}

/// A lorebook entry's sticky or cooldown period, in message counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Timer {
    pub entry_hash: u64,
    pub start: usize,
    pub end: usize,
    pub protected: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChatMetadata {
    /// Replacements for the card's fields.
    pub fields: BTreeMap<CardField, String>,
    pub variables: BTreeMap<String, String>,
    pub note: NoteSettings,
    pub injects: Vec<Inject>,
    pub guidance: ChatGuidance,
    pub lorebook: Option<String>,
    /// Someone has written in it.
    pub tainted: bool,
    /// The persona that the chat is locked to.
    pub persona: Option<String>,
    pub sticky: Vec<Timer>,
    pub cooldown: Vec<Timer>,
    /// What `pick` is seeded with, if not the hash of the chat's name.
    pub pick_hash: Option<String>,
    pub pick_reroll: Option<String>,
    pub first_included: Option<String>,
    /// The name of the chat that this is a branch or a checkpoint of.
    pub parent: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chat {
    pub name: String,
    /// The user's name in the chat's header.
    pub user: Option<String>,
    pub metadata: ChatMetadata,
    pub messages: Vec<ChatMessage>,
    /// For a fresh chat, which of the card's greetings comes before the messages. With no messages, absent is the first.
    pub opening: Option<usize>,
}
