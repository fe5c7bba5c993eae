//! The user's persona, and the other settings that SillyTavern keeps outside any preset.

use std::collections::BTreeMap;

use super::{
    Guidance, LoreSettings, NoteSettings, RegexScript, Role, ServerConfig, Settings, compat,
};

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
    /// The name of its picture's file, which is what SillyTavern's settings know it by.
    pub avatar: String,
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
    pub server: ServerConfig,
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
    pub guidance: Guidance,
    pub character_guidance: BTreeMap<String, Guidance>,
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
            server: ServerConfig::default(),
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
            guidance: Guidance::default(),
            character_guidance: BTreeMap::new(),
        }
    }
}
