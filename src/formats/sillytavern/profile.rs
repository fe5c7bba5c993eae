//! A user folder's `settings.json`. What it lacks is as in a fresh install.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::script::read_global_scripts;
use super::{card_key, chat, guidance, read_settings};
use crate::formats::Fault;
use crate::formats::json::{LooseJson, parse};
use crate::model::{CharacterNote, LoreSettings, Persona, PersonaPosition, Profile, Reasoning};

/// A macro's name after `instruct`, its key in the instruct template, and what the shipped template has there.
const INSTRUCT: [(&str, &str, &str); 11] = [
    ("UserPrefix", "input_sequence", "### Instruction:"),
    ("UserSuffix", "input_suffix", "\n\n"),
    ("AssistantPrefix", "output_sequence", "### Response:"),
    ("AssistantSuffix", "output_suffix", "\n\n"),
    ("SystemPrefix", "system_sequence", "### Input:"),
    ("SystemSuffix", "system_suffix", "\n\n"),
    ("SystemInstructionPrefix", "last_system_sequence", ""),
    ("Stop", "stop_sequence", ""),
    ("UserFiller", "user_alignment_message", ""),
    ("StoryStringPrefix", "story_string_prefix", ""),
    ("StoryStringSuffix", "story_string_suffix", "\n\n"),
];

pub(super) const PERSONA_KEYS: [&str; 5] = ["description", "position", "depth", "role", "lorebook"];
pub(super) const SELECTED_PERSONA_KEYS: [&str; 5] = [
    "persona_description",
    "persona_description_position",
    "persona_description_depth",
    "persona_description_role",
    "persona_description_lorebook",
];
pub(super) const DEFAULT_NOTE_KEYS: [&str; 5] = [
    "default",
    "defaultInterval",
    "defaultPosition",
    "defaultDepth",
    "defaultRole",
];

/// What SillyTavern had open last. A name is empty if it had nothing of that kind.
pub struct ActiveFiles {
    pub preset: String,
    /// The name of its file, with the extension.
    pub card: String,
    pub group: String,
}

#[derive(Default)]
pub struct UserSettings(Value);

impl UserSettings {
    pub fn read(text: &str) -> Result<Self, Fault> {
        parse(text).map(Self)
    }

    /// What a preset takes its missing keys from.
    pub fn chat_completion(&self) -> Arc<Value> {
        Arc::new(self.0["oai_settings"].clone())
    }

    pub fn active(&self) -> ActiveFiles {
        let name = |value: &Value| value.non_empty().unwrap_or_default();
        ActiveFiles {
            preset: name(&self.0["oai_settings"]["preset_settings_openai"]),
            card: name(&self.0["active_character"]),
            group: name(&self.0["active_group"]),
        }
    }

    pub fn shows_galleries(&self) -> bool {
        self.0["power_user"]["media_display"] == "gallery"
    }

    pub fn global_books(&self) -> Vec<String> {
        let linked = &self.0["world_info_settings"]["world_info"];
        // Older versions kept one name here, and then a list.
        [
            linked["globalSelect"].strings(),
            linked.strings(),
            linked.non_empty().into_iter().collect(),
        ]
        .concat()
    }

    pub fn extra_books(&self, card: &str) -> Vec<String> {
        let links = self.0["world_info_settings"]["world_info"]["charLore"].items();
        links
            .iter()
            .find(|link| link["name"] == card)
            .map(|link| link["extraBooks"].strings())
            .unwrap_or_default()
    }

    /// The persona that takes over as a chat opens: the one it is locked to, else one connected to the card or group
    /// with this key, else the default. `None` if the selected one stays.
    pub fn persona_for(
        &self,
        locked: Option<&str>,
        partner: &str,
        exists: impl Fn(&str) -> bool,
    ) -> Option<Persona> {
        let user = &self.0["power_user"];
        let is_connected = |persona: &Value| {
            persona["connections"]
                .items()
                .iter()
                .any(|link| card_key(&link["id"].string()) == partner)
        };
        let connected = user["persona_descriptions"]
            .members()
            .filter(|(_, persona)| is_connected(persona))
            .map(|(avatar, _)| avatar.as_str());
        let avatar = locked
            .into_iter()
            .chain(connected)
            .chain(user["default_persona"].as_str())
            .find(|avatar| exists(avatar))?;

        if avatar == selected_avatar(&self.0) {
            return None;
        }
        let name = user["personas"][avatar].non_empty()?;
        Some(self.stored_persona(avatar, name))
    }

    /// Each persona, after the name of its picture's file, which is what tells two of one name apart.
    pub fn personas(&self) -> impl Iterator<Item = (String, Persona)> {
        let stored = self.0["power_user"]["personas"].members();
        stored.filter_map(|(avatar, name)| {
            Some((
                avatar.clone(),
                self.stored_persona(avatar, name.non_empty()?),
            ))
        })
    }

    fn stored_persona(&self, avatar: &str, name: String) -> Persona {
        let stored = &self.0["power_user"]["persona_descriptions"][avatar];
        persona(avatar, name, stored, PERSONA_KEYS)
    }

    pub fn profile(&self) -> Profile {
        let file = &self.0;
        let user = &file["power_user"];
        let extensions = &file["extension_settings"];
        let shipped = Profile::default();
        let flag = |key: &str, shipped: bool| match user.get(key) {
            Some(value) => value.is_truthy(),
            None => shipped,
        };

        let name = file["username"].non_empty().unwrap_or(shipped.persona.name);
        let logit_biases = match file["oai_settings"].get("bias_presets") {
            Some(lists) => lists
                .members()
                .map(|(name, list)| (name.clone(), biases(list)))
                .collect(),
            None => shipped.logit_biases,
        };
        let reasoning = match user.get("reasoning") {
            Some(stored) => reasoning(stored),
            None => shipped.reasoning,
        };

        Profile {
            persona: persona(selected_avatar(file), name, user, SELECTED_PERSONA_KEYS),
            user_at_opening: None,
            fallback: read_settings(&file["oai_settings"]),
            server: shipped.server,
            prefer_card_prompt: flag("prefer_character_prompt", shipped.prefer_card_prompt),
            prefer_card_post_history: flag(
                "prefer_character_jailbreak",
                shipped.prefer_card_post_history,
            ),
            pin_examples: flag("pin_examples", shipped.pin_examples),
            strip_examples: flag("strip_examples", shipped.strip_examples),
            collapse_newlines: flag("collapse_newlines", shipped.collapse_newlines),
            request_logprobs: flag("request_token_probabilities", shipped.request_logprobs),
            reply_prefix: user["user_prompt_bias"].string(),
            stop_strings: stop_strings(&user["custom_stopping_strings"]),
            expands_stop_strings: flag(
                "custom_stopping_strings_macro",
                shipped.expands_stop_strings,
            ),
            uses_old_macro_engine: !flag("experimental_macro_engine", true),
            logit_biases,
            reasoning,
            variables: chat::variables(&extensions["variables"]["global"]),
            constants: constants(user, shipped.constants),
            disabled_extensions: extensions["disabledExtensions"].strings(),
            scripts: read_global_scripts(&extensions["regex"]),
            presets_with_scripts: extensions
                .get("preset_allowed_regex")
                .map(|allowed| allowed["openai"].strings()),
            cards_with_scripts: extensions.get("character_allowed_regex").map(card_keys),
            lore: lore(&file["world_info_settings"], shipped.lore),
            card_tags: file["tag_map"]
                .members()
                .map(|(file, tags)| (card_key(file), tags.strings()))
                .collect(),
            note: chat::note(&extensions["note"], DEFAULT_NOTE_KEYS),
            guidance: guidance::read(&extensions["cfg"]["global"], ""),
            character_guidance: guidance::of_characters(&extensions["cfg"]["chara"]),
            note_is_scanned: extensions["note"]["allowWIScan"].is_truthy(),
            character_notes: extensions["note"]["chara"]
                .items()
                .iter()
                .rev()
                .map(character_note)
                .collect(),
        }
    }
}

pub(super) fn selected_avatar(file: &Value) -> &str {
    file["user_avatar"].as_str().unwrap_or("user-default.png")
}

fn persona(
    avatar: &str,
    name: String,
    stored: &Value,
    [description, position, depth, role, lorebook]: [&str; 5],
) -> Persona {
    Persona {
        avatar: avatar.to_owned(),
        name,
        description: stored[description].string(),
        position: match stored[position].integer().unwrap_or(0) {
            0 | 1 => PersonaPosition::Marker,
            2 => PersonaPosition::AboveNote,
            3 => PersonaPosition::BelowNote,
            4 => PersonaPosition::InChat,
            _ => PersonaPosition::Nowhere,
        },
        depth: stored[depth]
            .count()
            .unwrap_or(Profile::default().persona.depth),
        role: stored[role].role().unwrap_or_default(),
        lorebook: stored[lorebook].non_empty(),
    }
}

fn card_keys(files: &Value) -> Vec<String> {
    files.strings().iter().map(|file| card_key(file)).collect()
}

/// The note, after the name of its card.
fn character_note(stored: &Value) -> (String, CharacterNote) {
    let note = CharacterNote {
        text: stored["prompt"].string(),
        in_use: stored["useChara"].is_truthy(),
        position: stored["position"].integer().unwrap_or(0),
    };
    (stored["name"].string(), note)
}

/// They are stored as a JSON list inside a string.
fn stop_strings(stored: &Value) -> Vec<String> {
    let list = parse(&stored.string()).unwrap_or_default();
    list.items()
        .iter()
        .filter(|stop| stop.is_string())
        .filter_map(Value::non_empty)
        .collect()
}

fn biases(list: &Value) -> Vec<(String, f64)> {
    list.items()
        .iter()
        .filter_map(|entry| entry["text"].non_empty().zip(entry["value"].number()))
        .collect()
}

fn reasoning(stored: &Value) -> Reasoning {
    let additions = if stored["add_to_prompts"].is_truthy() {
        stored["max_additions"].count().unwrap_or(0)
    } else {
        0
    };

    Reasoning {
        additions,
        prefix: stored["prefix"].string(),
        suffix: stored["suffix"].string(),
        separator: stored["separator"].string(),
    }
}

/// The shipped values of the macros that stand for a setting, with the user's own in their place.
fn constants(user: &Value, mut constants: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let stored = [
        ("chatStart", &user["context"]["chat_start"]),
        ("exampleSeparator", &user["context"]["example_separator"]),
        ("defaultSystemPrompt", &user["sysprompt"]["content"]),
    ];
    for (name, value) in stored {
        if let Some(text) = value.text() {
            constants.insert(name.to_owned(), text);
        }
    }

    if user["sysprompt"]["enabled"] == false {
        constants.remove("defaultSystemPrompt");
    }
    if user["instruct"]["enabled"].is_truthy() {
        add_instruct_constants(&user["instruct"], &mut constants);
    }
    constants
}

fn add_instruct_constants(template: &Value, constants: &mut BTreeMap<String, String>) {
    for (name, key, shipped) in INSTRUCT {
        let plain = template[key].text().unwrap_or_else(|| shipped.to_owned());

        // The first and the last message of each side can have a prefix of their own.
        if key == "input_sequence" || key == "output_sequence" {
            for (end, prefix) in [("First", "first"), ("Last", "last")] {
                let own = template[format!("{prefix}_{key}")].non_empty();
                let text = own.unwrap_or_else(|| plain.clone());
                constants.insert(format!("instruct{end}{name}"), text);
            }
        }
        constants.insert(format!("instruct{name}"), plain);
    }
}

fn lore(stored: &Value, shipped: LoreSettings) -> LoreSettings {
    let value = |key: &str| &stored[format!("world_info_{key}")];
    let flag = |key: &str, shipped: bool| {
        if value(key).is_null() {
            shipped
        } else {
            value(key).is_truthy()
        }
    };

    LoreSettings {
        depth: value("depth").integer().unwrap_or(shipped.depth),
        budget_percent: value("budget")
            .number()
            .filter(|&percent| percent <= 100.0)
            .unwrap_or(shipped.budget_percent),
        budget_cap: value("budget_cap").count().unwrap_or(shipped.budget_cap),
        include_names: flag("include_names", shipped.include_names),
        recursive: flag("recursive", shipped.recursive),
        case_sensitive: flag("case_sensitive", shipped.case_sensitive),
        whole_words: flag("match_whole_words", shipped.whole_words),
        strategy: value("character_strategy")
            .integer()
            .unwrap_or(shipped.strategy),
        min_activations: value("min_activations")
            .count()
            .unwrap_or(shipped.min_activations),
        max_depth: value("min_activations_depth_max")
            .integer()
            .unwrap_or(shipped.max_depth),
        max_passes: value("max_recursion_steps")
            .count()
            .unwrap_or(shipped.max_passes),
        group_scoring: flag("use_group_scoring", shipped.group_scoring),
    }
}
