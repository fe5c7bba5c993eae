//! A user folder's `settings.json`. What it lacks is as in a fresh install.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::script::read_global_scripts;
use super::{card_key, chat, read_settings};
use crate::formats::Fault;
use crate::formats::json::{Loose, parse};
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
        let name = user["personas"][avatar]
            .non_empty()
            .filter(|_| avatar != self.0["user_avatar"].as_str().unwrap_or("user-default.png"))?;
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
        persona(
            name,
            stored,
            ["description", "position", "depth", "role", "lorebook"],
        )
    }

    pub fn profile(&self) -> Profile {
        let (file, shipped) = (&self.0, Profile::default());
        let (user, extensions) = (&file["power_user"], &file["extension_settings"]);
        let flag = |key: &str, shipped: bool| user.get(key).map_or(shipped, Value::is_truthy);
        let character_note = |note: &Value| {
            let (text, in_use, position) = (
                note["prompt"].string(),
                note["useChara"].is_truthy(),
                note["position"].integer().unwrap_or(0),
            );
            (
                note["name"].string(),
                CharacterNote {
                    text,
                    in_use,
                    position,
                },
            )
        };
        let stop_strings = parse(&user["custom_stopping_strings"].string()).unwrap_or_default();
        let keys = [
            "persona_description",
            "persona_description_position",
            "persona_description_depth",
            "persona_description_role",
            "persona_description_lorebook",
        ];
        Profile {
            persona: persona(
                file["username"].non_empty().unwrap_or(shipped.persona.name),
                user,
                keys,
            ),
            user_at_opening: None,
            fallback: read_settings(&file["oai_settings"]),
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
            stop_strings: stop_strings
                .items()
                .iter()
                .filter(|stop| stop.is_string())
                .filter_map(Value::non_empty)
                .collect(),
            expands_stop_strings: flag(
                "custom_stopping_strings_macro",
                shipped.expands_stop_strings,
            ),
            uses_old_macro_engine: !flag("experimental_macro_engine", true),
            logit_biases: file["oai_settings"]
                .get("bias_presets")
                .map_or(shipped.logit_biases, |lists| {
                    lists.members().map(biases).collect()
                }),
            reasoning: user.get("reasoning").map_or(shipped.reasoning, reasoning),
            variables: chat::variables(&extensions["variables"]["global"]),
            constants: constants(user, shipped.constants),
            disabled_extensions: extensions["disabledExtensions"].strings(),
            scripts: read_global_scripts(&extensions["regex"]),
            presets_with_scripts: extensions
                .get("preset_allowed_regex")
                .map(|allowed| allowed["openai"].strings()),
            cards_with_scripts: extensions.get("character_allowed_regex").map(|allowed| {
                allowed
                    .strings()
                    .iter()
                    .map(|file| card_key(file))
                    .collect()
            }),
            lore: lore(&file["world_info_settings"], shipped.lore),
            card_tags: file["tag_map"]
                .members()
                .map(|(file, tags)| (card_key(file), tags.strings()))
                .collect(),
            note: chat::note(
                &extensions["note"],
                [
                    "default",
                    "defaultInterval",
                    "defaultPosition",
                    "defaultDepth",
                    "defaultRole",
                ],
            ),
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

fn persona(
    name: String,
    stored: &Value,
    [description, position, depth, role, lorebook]: [&str; 5],
) -> Persona {
    Persona {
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

fn biases((name, list): (&String, &Value)) -> (String, Vec<(String, f64)>) {
    (
        name.clone(),
        list.items()
            .iter()
            .filter_map(|entry| entry["text"].non_empty().zip(entry["value"].number()))
            .collect(),
    )
}

fn reasoning(stored: &Value) -> Reasoning {
    Reasoning {
        additions: stored["max_additions"]
            .count()
            .filter(|_| stored["add_to_prompts"].is_truthy())
            .unwrap_or(0),
        prefix: stored["prefix"].string(),
        suffix: stored["suffix"].string(),
        separator: stored["separator"].string(),
    }
}

fn constants(user: &Value, mut constants: BTreeMap<String, String>) -> BTreeMap<String, String> {
    let stored = [
        ("chatStart", &user["context"]["chat_start"]),
        ("exampleSeparator", &user["context"]["example_separator"]),
        ("defaultSystemPrompt", &user["sysprompt"]["content"]),
    ];
    constants.extend(
        stored
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value.text()?))),
    );
    if user["sysprompt"]["enabled"] == false {
        constants.remove("defaultSystemPrompt");
    }
    let template = &user["instruct"];
    for (name, key, shipped) in INSTRUCT
        .into_iter()
        .filter(|_| template["enabled"].is_truthy())
    {
        let plain = template[key].text().unwrap_or_else(|| shipped.to_owned());
        for (end, prefix) in [("First", "first"), ("Last", "last")]
            .into_iter()
            .filter(|_| key.ends_with("put_sequence"))
        {
            constants.insert(
                format!("instruct{end}{name}"),
                template[format!("{prefix}_{key}")]
                    .non_empty()
                    .unwrap_or_else(|| plain.clone()),
            );
        }
        constants.insert(format!("instruct{name}"), plain);
    }
    constants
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
