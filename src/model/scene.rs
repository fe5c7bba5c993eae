//! What a preset is assembled against: who speaks, to whom, after what, and when.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::ZonedDateTime;

use super::{
    Attached, BookScope, Chat, ChatMessage, Generation, Group, LoreSettings, Lorebook,
    NoteSettings, Preset, Provider, RegexScript, Role, Settings, Tool, compat,
};

/// The texts that describe the two sides, in the order in which their macros run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
}

impl Card {
    pub fn field(&self, field: CardField) -> &str {
        self.fields.get(&field).map_or("", String::as_str)
    }

    /// Those that a chat can open with. An empty first message is none, though an empty alternate is.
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

/// The part that a card plays in one chat.
#[derive(Clone, Debug, PartialEq)]
pub struct Casting {
    /// Its prompts go where the preset asks for the cards'.
    pub in_context: bool,
    /// The model writes as it.
    pub replies: bool,
    /// Its own prompts. A card without any gives its fields.
    pub tree: Option<Arc<Preset>>,
}

impl Default for Casting {
    fn default() -> Self {
        Self {
            in_context: true,
            replies: true,
            tree: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PersonaPosition {
    #[default]
    Marker,
    AboveNote,
    BelowNote,
    InChat,
    Nowhere,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Persona {
    pub name: String,
    pub description: String,
    pub position: PersonaPosition,
    pub depth: usize,
    pub role: Role,
    pub lorebook: Option<String>,
}

/// How earlier reasoning is put back into the history.
#[derive(Clone, Debug, PartialEq)]
pub struct Reasoning {
    /// For how many of the newest messages.
    pub additions: usize,
    pub prefix: String,
    pub suffix: String,
    pub separator: String,
}

/// The user's private note for one character.
#[derive(Clone, Debug, PartialEq)]
pub struct CharacterNote {
    pub text: String,
    pub in_use: bool,
    /// 0 replaces the Author's Note, 1 goes before it, 2 after.
    pub position: i64,
}

/// The user's settings outside any preset. Maps are by card key.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    pub persona: Persona,
    /// Who the user was as the chat opened, if a persona then took over.
    pub user_at_opening: Option<String>,
    /// For the keys that a SillyTavern preset lacks.
    pub fallback: Settings,
    pub prefer_card_prompt: bool,
    pub prefer_card_post_history: bool,
    pub pin_examples: bool,
    pub strip_examples: bool,
    pub collapse_newlines: bool,
    pub request_logprobs: bool,
    pub reply_prefix: String,
    pub stop_strings: Vec<String>,
    pub expands_stop_strings: bool,
    pub uses_old_macro_engine: bool,
    /// Lists of texts and their bias, by name.
    pub logit_biases: BTreeMap<String, Vec<(String, f64)>>,
    pub reasoning: Reasoning,
    pub variables: BTreeMap<String, String>,
    /// Values that only macros read, by the macro's name.
    pub constants: BTreeMap<String, String>,
    pub disabled_extensions: Vec<String>,
    pub scripts: Vec<RegexScript>,
    /// Whose scripts the user has allowed; `None` is everyone's.
    pub presets_with_scripts: Option<Vec<String>>,
    pub cards_with_scripts: Option<Vec<String>>,
    pub lore: LoreSettings,
    pub card_tags: BTreeMap<String, Vec<String>>,
    pub note: NoteSettings,
    pub note_is_scanned: bool,
    pub character_notes: BTreeMap<String, CharacterNote>,
}

impl Default for Profile {
    fn default() -> Self {
        let constants = [
            ("defaultSystemPrompt", compat::TEXT_COMPLETION_SYSTEM_PROMPT),
            ("chatStart", "***"),
            ("exampleSeparator", "***"),
        ];
        Self {
            persona: Persona {
                name: "User".to_owned(),
                depth: 2,
                ..Persona::default()
            },
            user_at_opening: None,
            fallback: Settings::default(),
            prefer_card_prompt: true,
            prefer_card_post_history: true,
            pin_examples: false,
            strip_examples: false,
            collapse_newlines: false,
            request_logprobs: false,
            reply_prefix: String::new(),
            stop_strings: Vec::new(),
            expands_stop_strings: true,
            uses_old_macro_engine: false,
            logit_biases: compat::logit_biases(),
            reasoning: Reasoning {
                additions: 0,
                prefix: "<think>".to_owned(),
                suffix: "</think>".to_owned(),
                separator: "\n".to_owned(),
            },
            variables: BTreeMap::new(),
            constants: constants
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .into(),
            disabled_extensions: Vec::new(),
            scripts: Vec::new(),
            presets_with_scripts: None,
            cards_with_scripts: None,
            lore: LoreSettings::default(),
            card_tags: BTreeMap::new(),
            note: NoteSettings::default(),
            note_is_scanned: false,
            character_notes: BTreeMap::new(),
        }
    }
}

/// Cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// In a group, its members in order.
    pub cards: Vec<Arc<Card>>,
    /// An index into `cards`.
    pub speaker: usize,
    pub group: Option<Group>,
    /// By card key. A card that is not here has the default.
    pub casting: BTreeMap<String, Casting>,
    pub attached: Attached,
    /// With no messages, a fresh chat that opens with the greeting.
    pub chat: Arc<Chat>,
    /// Messages that are imagined after the input, to see a later turn.
    pub ahead: Vec<ChatMessage>,
    pub books: Vec<(BookScope, Arc<Lorebook>)>,
    pub profile: Arc<Profile>,
    pub generation: Generation,
    pub input: String,
    pub slots: BTreeMap<String, String>,
    /// Offered beside the preset's own.
    pub tools: Arc<Vec<Tool>>,
    /// The names of those whose messages are never sent.
    pub left_out: Vec<String>,
    /// More of them, for every chat, so that it is no mistake if one is not in this.
    pub always_left_out: Vec<String>,
    /// Nothing may show a prompt's or a message's text.
    pub counts_only: bool,
    /// These four win over the preset.
    pub settings: Settings,
    pub provider: Option<Provider>,
    pub model: Option<String>,
    pub context: Option<usize>,
    pub models: Arc<super::KnownModels>,
    pub now: ZonedDateTime,
    pub seed: u64,
    /// Start from the variables that a first run leaves behind.
    pub warm: bool,
}

impl Scene {
    pub fn card(&self) -> Option<&Card> {
        self.cards.get(self.speaker).map(|card| &**card)
    }

    pub fn user(&self) -> &str {
        &self.profile.persona.name
    }

    pub fn character(&self) -> &str {
        self.card().map_or("Assistant", |card| &card.name)
    }

    pub fn casting(&self, card: &Card) -> Casting {
        self.casting.get(&card.key).cloned().unwrap_or_default()
    }

    pub fn is_same_name(a: &str, b: &str) -> bool {
        a.trim()
            .chars()
            .flat_map(char::to_lowercase)
            .eq(b.trim().chars().flat_map(char::to_lowercase))
    }

    pub fn leaves_out(&self, name: &str) -> bool {
        self.left_out
            .iter()
            .chain(&self.always_left_out)
            .any(|listed| Self::is_same_name(listed, name))
    }

    pub fn is_muted(&self, card: &Card) -> bool {
        self.group
            .as_ref()
            .is_some_and(|group| group.muted.contains(&card.key))
    }

    /// The cards of a group; none in a solo chat.
    pub fn members(&self) -> &[Arc<Card>] {
        if self.group.is_some() {
            &self.cards
        } else {
            &[]
        }
    }
}
