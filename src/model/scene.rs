//! Everything beside the preset that a request is made from.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::ZonedDateTime;
use serde_json::{Map, Value};

use super::{
    Attached, BookScope, Card, Characters, Chat, ChatMessage, Generation, KnownModels, Lorebook,
    Profile, Provider, Settings, Tool,
};

/// Each part has one subject, so that a function can take just the part that it needs. A scene is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub characters: Characters,
    /// A chat with no messages opens with the greeting.
    pub chat: Arc<Chat>,
    pub books: Vec<(BookScope, Arc<Lorebook>)>,
    pub profile: Arc<Profile>,
    pub turn: TurnInput,
    pub connection: Connection,
    pub privacy: PrivacyRules,
    pub now: ZonedDateTime,
    pub seed: u64,
    /// Assembly starts from the variables that a first run leaves behind.
    pub warm: bool,
    /// The regex scripts of the preset and the card run, whether or not SillyTavern has allowed them.
    pub allows_scripts: bool,
}

impl Scene {
    /// The card that replies.
    pub fn card(&self) -> Option<&Card> {
        self.characters.speaker_card()
    }

    /// The name that `{{user}}` stands for.
    pub fn user(&self) -> &str {
        &self.profile.persona.name
    }

    /// The name that `{{char}}` stands for.
    pub fn character(&self) -> &str {
        self.characters.speaker_name()
    }
}

/// What is supplied for this one request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TurnInput {
    pub generation: Generation,
    /// The text in the send box.
    pub input: String,
    /// Messages that are imagined after the input, to see a later turn.
    pub ahead: Vec<ChatMessage>,
    pub slots: BTreeMap<String, String>,
    /// The values in a `--vars` file, if there is one. Those in `slots` win over them.
    pub vars: Option<Arc<Map<String, Value>>>,
    /// Which row of a prompt file's `testData` gives values, counted from 0.
    pub test_row: usize,
    pub attached: Attached,
    /// These are offered beside the preset's own.
    pub tools: Arc<Vec<Tool>>,
}

impl TurnInput {
    /// The names that are given a value, each once.
    pub fn value_names(&self) -> impl Iterator<Item = &String> {
        let in_vars = self.vars.iter().flat_map(|vars| vars.keys());
        let only_in_vars = in_vars.filter(|name| !self.slots.contains_key(*name));
        only_in_vars.chain(self.slots.keys())
    }

    /// A slot's value. A list or a map is written as JSON.
    pub fn slot_value(&self, name: &str) -> Option<String> {
        if let Some(text) = self.slots.get(name) {
            return Some(text.clone());
        }
        match self.vars.as_ref()?.get(name)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }
}

/// Which model the request is for. Whatever is set here wins over the preset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connection {
    pub provider: Option<Provider>,
    pub model: Option<String>,
    pub context: Option<usize>,
    pub settings: Settings,
    pub models: Arc<KnownModels>,
}

/// What must not be sent or shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PrivacyRules {
    /// The names of those whose messages are never sent.
    pub left_out: Vec<String>,
    /// More such names, from the config. They hold for every chat, so it is no mistake if one is not in this chat.
    pub always_left_out: Vec<String>,
    /// Nothing may show a prompt's or a message's text.
    pub counts_only: bool,
}

impl PrivacyRules {
    pub fn leaves_out(&self, name: &str) -> bool {
        let mut names = self.left_out.iter().chain(&self.always_left_out);
        names.any(|listed| is_same_name(listed, name))
    }
}

/// Compares two speakers' names, ignoring case and the white space around them.
pub fn is_same_name(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| name.trim().chars().flat_map(char::to_lowercase));
    a.eq(b)
}
