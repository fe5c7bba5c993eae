//! The user's own texts in `settings.json` and in a chat's header, for editing: personas, Author's Notes and the like.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::chat::{CARD_OVERRIDES, INJECT_KEYS, NOTE_KEYS};
use super::profile::{DEFAULT_NOTE_KEYS, PERSONA_KEYS, SELECTED_PERSONA_KEYS, selected_avatar};
use crate::formats::encoding::with_line_ends_of;
use crate::formats::json::{LooseJson, changed_file, object_at, parse, remove_key};
use crate::formats::{Decoded, Fault};
use crate::model::CardField;

/// Whose text it is. Drafts hold these names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoteOwner {
    /// By its avatar. This and the next three are in the settings, and the rest in a chat.
    Persona(String),
    DefaultNote,
    /// The user's private note for the card with this key.
    CharacterNote(String),
    ReplyPrefix,
    ChatNote,
    /// By its name.
    Inject(String),
    /// What the chat sends in place of this field of the card.
    CardOverride(CardField),
}

/// Drafts hold these names. All but the text are numbers, as SillyTavern stores them.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum NotePart {
    Text,
    Interval,
    Position,
    Depth,
    Role,
}

/// In the order of the tables of keys.
const NOTE_PARTS: [NotePart; 5] = [
    NotePart::Text,
    NotePart::Interval,
    NotePart::Position,
    NotePart::Depth,
    NotePart::Role,
];
const PERSONA_PARTS: [NotePart; 4] = [
    NotePart::Text,
    NotePart::Position,
    NotePart::Depth,
    NotePart::Role,
];

pub type NoteValues = BTreeMap<(NoteOwner, NotePart), String>;

impl NoteOwner {
    pub fn label(&self) -> String {
        match self {
            Self::Persona(avatar) => format!("persona {avatar}"),
            Self::DefaultNote => "default Author's Note".to_owned(),
            Self::CharacterNote(card) => format!("Author's Note for {card}"),
            Self::ReplyPrefix => "reply prefix".to_owned(),
            Self::ChatNote => "Author's Note".to_owned(),
            Self::Inject(name) => format!("/inject \"{name}\""),
            Self::CardOverride(field) => format!("{} override", field.label()),
        }
    }

    pub fn is_in_chat(&self) -> bool {
        matches!(
            self,
            Self::ChatNote | Self::Inject(_) | Self::CardOverride(_)
        )
    }

    /// The keys that lead to each copy of a part, from the top of the settings or of the chat's metadata. The first is read.
    fn paths(&self, part: NotePart, file: &Value) -> Vec<Vec<String>> {
        let key_in = |parts: &[NotePart], keys: [&'static str; 5]| {
            Some(keys[parts.iter().position(|known| *known == part)?])
        };
        let if_text = |key: &'static str| Some(key).filter(|_| part == NotePart::Text);

        let mut paths = Vec::new();
        let mut add = |holder: &[&str], key: Option<&str>| {
            if let Some(key) = key {
                paths.push(
                    holder
                        .iter()
                        .chain([&key])
                        .map(|&key| key.to_owned())
                        .collect(),
                );
            }
        };
        match self {
            Self::Persona(avatar) => {
                // The selected persona is kept twice, and choosing it again brings the second copy back.
                let is_selected = avatar == selected_avatar(file);
                if is_selected {
                    add(
                        &["power_user"],
                        key_in(&PERSONA_PARTS, SELECTED_PERSONA_KEYS),
                    );
                }
                if !is_selected || file["power_user"]["persona_descriptions"][avatar].is_object() {
                    let holder = ["power_user", "persona_descriptions", avatar];
                    add(&holder, key_in(&PERSONA_PARTS, PERSONA_KEYS));
                }
            }
            Self::DefaultNote => {
                add(
                    &["extension_settings", "note"],
                    key_in(&NOTE_PARTS, DEFAULT_NOTE_KEYS),
                );
            }
            Self::CharacterNote(card) => {
                let notes = file["extension_settings"]["note"]["chara"].items();
                if let Some(index) = notes.iter().position(|note| note["name"] == **card) {
                    let holder = ["extension_settings", "note", "chara", &index.to_string()];
                    add(&holder, if_text("prompt"));
                }
            }
            Self::ReplyPrefix => add(&["power_user"], if_text("user_prompt_bias")),
            Self::ChatNote => add(&[], key_in(&NOTE_PARTS, NOTE_KEYS)),
            Self::Inject(name) => add(&["script_injects", name], key_in(&NOTE_PARTS, INJECT_KEYS)),
            Self::CardOverride(field) => {
                let found = CARD_OVERRIDES.iter().find(|(known, _)| known == field);
                add(&[], found.and_then(|(_, key)| if_text(key)));
            }
        }
        paths
    }
}

pub fn notes_in_settings(bytes: &[u8]) -> Result<NoteValues, Fault> {
    let file = parse(&Decoded::new(bytes)?.text)?;

    let mut owners = vec![
        NoteOwner::Persona(selected_avatar(&file).to_owned()),
        NoteOwner::DefaultNote,
        NoteOwner::ReplyPrefix,
    ];
    for (avatar, _) in file["power_user"]["persona_descriptions"].members() {
        owners.push(NoteOwner::Persona(avatar.clone()));
    }
    for note in file["extension_settings"]["note"]["chara"].items() {
        owners.push(NoteOwner::CharacterNote(note["name"].string()));
    }
    Ok(values_of(&file, owners))
}

pub fn notes_in_chat(metadata: &Value) -> NoteValues {
    let mut owners = vec![NoteOwner::ChatNote];
    owners.extend(CARD_OVERRIDES.map(|(field, _)| NoteOwner::CardOverride(field)));
    for (name, _) in metadata["script_injects"].members() {
        owners.push(NoteOwner::Inject(name.clone()));
    }
    values_of(metadata, owners)
}

fn values_of(file: &Value, owners: Vec<NoteOwner>) -> NoteValues {
    let mut values = NoteValues::new();
    for owner in owners {
        for part in NOTE_PARTS {
            if let Some(path) = owner.paths(part, file).first()
                && let Some(value) = value_at(file, path).text()
            {
                values.insert((owner.clone(), part), value);
            }
        }
    }
    values
}

fn value_at<'v>(mut holder: &'v Value, path: &[String]) -> &'v Value {
    for key in path {
        holder = match (holder, key.parse::<usize>()) {
            (Value::Array(_), Ok(index)) => &holder[index],
            _ => &holder[key],
        };
    }
    holder
}

/// Makes the changes in the settings, or in a chat's metadata. A text has LF line ends, and an empty number is removed.
pub fn change_notes(file: &mut Value, changes: &NoteValues) {
    for ((owner, part), text) in changes {
        for path in owner.paths(*part, file) {
            let value = match (owner, part) {
                (NoteOwner::CardOverride(_), _) if text.is_empty() => None,
                // An empty note stays, or else the default one would take its place.
                (_, NotePart::Text) => {
                    Some(with_line_ends_of(&value_at(file, &path).string(), text).into())
                }
                _ => text.parse::<i64>().ok().map(|number| json!(number)),
            };
            set(file, &path, value);
        }
    }
}

/// Objects on the way are made if they are missing. `holder` must be an object.
fn set(holder: &mut Value, path: &[String], value: Option<Value>) {
    match (path, value) {
        ([], _) => {}
        ([key], Some(value)) => holder[key] = value,
        ([key], None) => remove_key(holder, key),
        ([key, next, rest @ ..], value) => {
            let index = next.parse::<usize>().ok();
            match index.and_then(|index| holder.get_mut(key)?.get_mut(index)) {
                Some(element) if element.is_object() => set(element, rest, value),
                _ => set(object_at(holder, key), &path[1..], value),
            }
        }
    }
}

/// The bytes of `settings.json` after the changes. Every other byte stays.
pub fn change_settings(bytes: &[u8], changes: &NoteValues) -> Result<Vec<u8>, Fault> {
    let changed = changed_file(bytes, &|file| change_notes(file, changes))?;
    Ok(changed.unwrap_or_else(|| bytes.to_vec()))
}
