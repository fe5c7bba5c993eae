//! A character card.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Lorebook, RegexScript, Role};

/// The texts that describe the character and the user, in the order in which their macros run.
/// Drafts hold these names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum CardField {
    SystemPrompt,
    Examples,
    Description,
    Personality,
    /// The user's own description. It is not on the card, but is treated as if it were.
    Persona,
    Scenario,
    PostHistory,
    Note,
    CreatorNotes,
    /// 0 is the first message, the rest are alternates.
    Greeting(usize),
}

impl CardField {
    /// What a card without a tree of its own gives.
    pub const IN_PLACE_OF_TREE: [Self; 3] = [Self::Description, Self::Personality, Self::Scenario];

    pub fn label(self) -> &'static str {
        match self {
            Self::SystemPrompt => "system prompt",
            Self::Examples => "example dialogue",
            Self::Description => "description",
            Self::Personality => "personality",
            Self::Persona => "persona",
            Self::Scenario => "scenario",
            Self::PostHistory => "post-history instructions",
            Self::Note => "character's note",
            Self::CreatorNotes => "creator's notes",
            Self::Greeting(_) => "greeting",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    /// What groups, chats and settings know it by: its file's name without the extension.
    pub key: String,
    pub name: String,
    pub version: String,
    pub fields: BTreeMap<CardField, String>,
    pub note_depth: usize,
    pub note_role: Role,
    /// In a group, its chance from 0 to 1 of speaking unasked.
    pub talkativeness: f64,
    pub scripts: Vec<RegexScript>,
    pub linked_book: Option<String>,
    pub embedded_book: Option<Arc<Lorebook>>,
    /// The keys in its file that hold something, and have no effect.
    pub ignored: Vec<String>,
}

impl Card {
    pub fn field(&self, field: CardField) -> &str {
        match self.fields.get(&field) {
            Some(text) => text,
            None => "",
        }
    }

    /// The greetings that a chat can open with. An empty first message does not count, but an empty alternate does.
    pub fn openings(&self) -> impl Iterator<Item = CardField> {
        self.greetings()
            .filter(|&field| field != CardField::Greeting(0) || !self.field(field).is_empty())
    }

    pub fn greetings(&self) -> impl Iterator<Item = CardField> {
        self.fields
            .keys()
            .copied()
            .filter(|field| matches!(field, CardField::Greeting(_)))
    }
}
