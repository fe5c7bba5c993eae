//! What a fresh install of SillyTavern 1.19.0 uses where a preset says nothing.
//!
//! The short texts here are SillyTavern's own defaults, as its recorded requests show them. A request cannot equal
//! SillyTavern's without them.

use std::collections::BTreeMap;

use super::{Item, Kind, Setting, SettingValue, Settings};

pub const VERSION: &str = "1.19.0";
pub const MAIN: &str = "main";
pub const AUXILIARY: &str = "nsfw";
pub const POST_HISTORY: &str = "jailbreak";
pub const PLACEHOLDER_TURN: &str = "[Start a new chat]";
pub const TOOL_ANNOUNCEMENT: &str = "I'm going to call a tool for that: ";
pub const TEXT_COMPLETION_SYSTEM_PROMPT: &str =
    "Write {{char}}'s next reply in a fictional chat between {{char}} and {{user}}.";
pub const DEPTH: usize = 4;

/// Id, name, switch and text, in the default order.
const BUILT_INS: [(&str, &str, bool, &str); 12] = [
    (
        MAIN,
        "Main Prompt",
        true,
        "Write {{char}}'s next reply in a fictional chat between {{charIfNotGroup}} and {{user}}.",
    ),
    ("worldInfoBefore", "World Info (before)", true, ""),
    ("personaDescription", "Persona Description", true, ""),
    ("charDescription", "Char Description", true, ""),
    ("charPersonality", "Char Personality", true, ""),
    ("scenario", "Scenario", true, ""),
    (
        "enhanceDefinitions",
        "Enhance Definitions",
        false,
        "If you have more knowledge of {{char}}, add to the character's lore and personality to enhance them but keep \
         the Character Sheet's definitions absolute.",
    ),
    (AUXILIARY, "Auxiliary Prompt", true, ""),
    ("worldInfoAfter", "World Info (after)", true, ""),
    ("dialogueExamples", "Chat Examples", true, ""),
    ("chatHistory", "Chat History", true, ""),
    (POST_HISTORY, "Post-History Instructions", true, ""),
];

const TEXTS: [(Setting, &str); 17] = [
    (Setting::Provider, "openai"),
    (Setting::ReasoningEffort, "auto"),
    (Setting::Verbosity, "auto"),
    (Setting::ImageQuality, "auto"),
    (Setting::MiddleOut, "on"),
    (Setting::Access, "authenticated"),
    (Setting::Names, "default"),
    (Setting::ContinuePostfix, " "),
    (Setting::LoreFormat, "{0}"),
    (Setting::ScenarioFormat, "{{scenario}}"),
    (Setting::PersonalityFormat, "{{personality}}"),
    (Setting::NewChat, "[Start a new Chat]"),
    (Setting::NewExampleChat, "[Example Chat]"),
    (
        Setting::NewGroupChat,
        "[Start a new group chat. Group members: {{group}}]",
    ),
    (
        Setting::GroupNudge,
        "[Write the next reply only as {{char}}.]",
    ),
    (
        Setting::ContinueNudge,
        "[Continue your last message without repeating its original content.]",
    ),
    (
        Setting::Impersonation,
        "[Write your next reply from the point of view of {{user}}, using the chat history so far as a guideline for \
         the writing style of {{user}}. Write 1 reply only in internet RP style. Don't write as {{char}} or system. \
         Don't describe actions of {{char}}.]",
    ),
];

const NUMBERS: [(Setting, f64); 12] = [
    (Setting::Context, 4095.0),
    (Setting::MaxOutput, 300.0),
    (Setting::Temperature, 1.0),
    (Setting::TopP, 1.0),
    (Setting::TopK, 0.0),
    (Setting::MinP, 0.0),
    (Setting::TopA, 0.0),
    (Setting::RepetitionPenalty, 1.0),
    (Setting::FrequencyPenalty, 0.0),
    (Setting::PresencePenalty, 0.0),
    (Setting::Seed, -1.0),
    (Setting::Replies, 1.0),
];

const SWITCHED_ON: [Setting; 4] = [
    Setting::Stream,
    Setting::ShowThoughts,
    Setting::SendMedia,
    Setting::AllowFallbacks,
];

const EMPTY_LISTS: [Setting; 2] = [Setting::RouteProviders, Setting::Quantizations];

const ANTI_BOND: [(&str, f64); 4] = [
    (" bond", -50.0),
    (" future", -50.0),
    (" bonding", -50.0),
    (" connection", -25.0),
];

pub fn logit_biases() -> BTreeMap<String, Vec<(String, f64)>> {
    [(
        "Anti-bond".to_owned(),
        ANTI_BOND.map(|(text, bias)| (text.to_owned(), bias)).into(),
    )]
    .into()
}

/// Each provider's default model is in its row of `provider/table.rs`.
pub fn default_settings() -> Settings {
    let texts = TEXTS.map(|(setting, text)| (setting, SettingValue::Text(text.to_owned())));
    let numbers = NUMBERS.map(|(setting, number)| (setting, SettingValue::Number(number)));
    let flags = SWITCHED_ON.map(|setting| (setting, SettingValue::Flag(true)));
    let lists = EMPTY_LISTS.map(|setting| (setting, SettingValue::List(Vec::new())));
    let values = texts.into_iter().chain(numbers).chain(flags).chain(lists);
    Settings {
        values: values.collect(),
        models: BTreeMap::new(),
    }
}

/// The built-in prompts and markers, in the default order.
pub fn built_ins() -> impl Iterator<Item = Item> {
    BUILT_INS.iter().filter_map(|(id, ..)| built_in(id))
}

pub fn built_in(id: &str) -> Option<Item> {
    let &(id, name, enabled, text) = BUILT_INS.iter().find(|built_in| built_in.0 == id)?;
    let kind = match id.parse() {
        Ok(marker) => Kind::Marker(marker),
        Err(_) => Kind::Prompt,
    };
    Some(Item {
        name: name.to_owned(),
        enabled,
        text: text.into(),
        depth: None,
        ..Item::new(id, kind)
    })
}
