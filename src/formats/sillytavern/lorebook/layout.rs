//! The ways in which programs lay a lorebook out, and where each keeps what a World Info file has a key for.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::entry::ALSO_SCANS;
use crate::formats::json::{LooseJson, into_object, set_at};

/// Drafts hold these names.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
pub enum BookLayout {
    #[strum(to_string = "a World Info file")]
    World,
    /// That of the book in a card, which some programs also save as a file of its own.
    #[strum(to_string = "a card's lorebook")]
    Card,
    #[strum(to_string = "a NovelAI lorebook")]
    NovelAi,
    #[strum(to_string = "an Agnai memory book")]
    Agnai,
    #[strum(to_string = "a RisuAI lorebook")]
    Risu,
}

/// A World Info file's key, and the JSON pointer to the same value in another layout's entry.
type KeyPlaces = &'static [(&'static str, &'static str)];

const IN_CARD: KeyPlaces = &[
    ("key", "/keys"),
    ("keysecondary", "/secondary_keys"),
    ("comment", "/comment"),
    ("content", "/content"),
    ("constant", "/constant"),
    ("selective", "/selective"),
    ("order", "/insertion_order"),
    ("position", "/extensions/position"),
    ("depth", "/extensions/depth"),
    ("role", "/extensions/role"),
    ("outletName", "/extensions/outlet_name"),
    ("selectiveLogic", "/extensions/selectiveLogic"),
    ("scanDepth", "/extensions/scan_depth"),
    ("caseSensitive", "/extensions/case_sensitive"),
    ("matchWholeWords", "/extensions/match_whole_words"),
    ("useGroupScoring", "/extensions/use_group_scoring"),
    ("probability", "/extensions/probability"),
    ("useProbability", "/extensions/useProbability"),
    ("excludeRecursion", "/extensions/exclude_recursion"),
    ("preventRecursion", "/extensions/prevent_recursion"),
    ("delayUntilRecursion", "/extensions/delay_until_recursion"),
    ("group", "/extensions/group"),
    ("groupOverride", "/extensions/group_override"),
    ("groupWeight", "/extensions/group_weight"),
    ("sticky", "/extensions/sticky"),
    ("cooldown", "/extensions/cooldown"),
    ("delay", "/extensions/delay"),
    ("triggers", "/extensions/triggers"),
    ("ignoreBudget", "/extensions/ignore_budget"),
];
const IN_NOVELAI: KeyPlaces = &[
    ("key", "/keys"),
    ("comment", "/displayName"),
    ("content", "/text"),
    ("order", "/contextConfig/budgetPriority"),
];
const IN_AGNAI: KeyPlaces = &[
    ("key", "/keywords"),
    ("comment", "/name"),
    ("content", "/entry"),
    ("order", "/weight"),
];
const IN_RISU: KeyPlaces = &[
    ("key", "/key"),
    ("keysecondary", "/secondkey"),
    ("comment", "/comment"),
    ("content", "/content"),
    ("constant", "/alwaysActive"),
    ("selective", "/selective"),
    ("order", "/insertorder"),
    ("probability", "/activationPercent"),
];

impl BookLayout {
    /// The layout of a lorebook's file, and the JSON pointer to its entries.
    pub(super) fn of(file: &Value) -> Option<(Self, &'static str)> {
        if file["type"] == "risu" && file["data"].is_array() {
            return Some((Self::Risu, "/data"));
        }

        let pointer = match file.get("entries") {
            Some(_) => "/entries",
            None => "/data/entries",
        };
        let entries = file.pointer(pointer)?;
        let any_has = |key: &str| {
            let members = entries.members().map(|(_, entry)| entry);
            let mut all = entries.items().iter().chain(members);
            all.any(|entry| entry.get(key).is_some())
        };

        let layout = match entries {
            Value::Array(_) | Value::Object(_) if any_has("key") => Self::World,
            Value::Array(_) if file.get("lorebookVersion").is_some() => Self::NovelAi,
            Value::Array(_) if file["kind"] == "memory" => Self::Agnai,
            Value::Array(_) => Self::Card,
            Value::Object(_) if any_has("keys") => Self::Card,
            Value::Object(_) => Self::World,
            _ => return None,
        };
        Some((layout, pointer))
    }

    fn key_places(self) -> KeyPlaces {
        match self {
            Self::World => &[],
            Self::Card => IN_CARD,
            Self::NovelAi => IN_NOVELAI,
            Self::Agnai => IN_AGNAI,
            Self::Risu => IN_RISU,
        }
    }

    /// The entry in the keys of a World Info file, as SillyTavern imports it.
    pub(super) fn imported(self, uid: &str, entry: &Value) -> Value {
        if self == Self::World {
            return entry.clone();
        }

        let is_after_card = self == Self::Card && entry["position"] != "before_char";
        let mut imported = into_object(json!({
            "uid": uid,
            "disable": self != Self::Risu && !entry["enabled"].is_truthy(),
            "position": u8::from(is_after_card),
            "probability": 100,
            "useProbability": true,
        }));
        if self == Self::NovelAi {
            imported.insert("order".to_owned(), 0.into());
        }

        let mut copy = |key: &str, value: Option<&Value>| {
            if let Some(value) = value.filter(|value| !value.is_null()) {
                imported.insert(key.to_owned(), value.clone());
            }
        };
        for (key, pointer) in self.key_places() {
            copy(key, entry.pointer(pointer));
        }
        if self == Self::Card {
            for (_, key, own_key) in ALSO_SCANS {
                copy(key, entry["extensions"].get(own_key));
            }
        }

        let mut imported = Value::from(imported);
        if self == Self::Risu {
            imported["key"] = split_at_commas(&entry["key"]);
            imported["keysecondary"] = split_at_commas(&entry["secondkey"]);
            // A chance of 0 stands for no roll at all.
            imported["useProbability"] = imported["probability"].is_truthy().into();
        }
        imported
    }

    /// Puts in `entry` what a World Info file has under `key`. Returns false if this layout has no place for it.
    pub(super) fn store(self, entry: &mut Value, key: &str, value: Value) -> bool {
        let also_scans = ALSO_SCANS.iter().find(|(_, known, _)| *known == key);

        match (self, key, also_scans) {
            (Self::World, ..) => entry[key] = value,
            (Self::Risu, "disable", _) => return false,
            (_, "disable", _) => entry["enabled"] = (!value.is_truthy()).into(),
            (Self::Risu, "useProbability", _) => {}
            (Self::Card, _, Some((.., own_key))) => {
                set_at(entry, &format!("/extensions/{own_key}"), value);
            }
            _ => return self.store_at_pointer(entry, key, value),
        }
        true
    }

    fn store_at_pointer(self, entry: &mut Value, key: &str, mut value: Value) -> bool {
        let Some((_, pointer)) = self.key_places().iter().find(|(known, _)| *known == key) else {
            return false;
        };

        if self == Self::Risu && value.is_array() {
            value = value.strings().join(", ").into();
        }
        // Other programs know only these two positions.
        if self == Self::Card && key == "position" {
            let side = if value == 0 { "before" } else { "after" };
            entry["position"] = format!("{side}_char").into();
        }
        set_at(entry, pointer, value);
        true
    }

    /// Whether a new entry is given an id.
    pub(super) fn numbers_entries(self) -> bool {
        matches!(self, Self::World | Self::Card)
    }

    /// A new entry, which is on and has no keys and no text.
    pub(super) fn blank_entry(self, id: usize) -> Value {
        match self {
            Self::World => json!({
                "uid": id, "key": [], "keysecondary": [], "comment": "", "content": "", "constant": false,
                "selective": true, "selectiveLogic": 0, "order": 100, "position": 0, "disable": false,
                "probability": 100, "useProbability": true, "depth": 4, "role": 0, "displayIndex": id,
            }),
            Self::Card => json!({
                "id": id, "keys": [], "secondary_keys": [], "comment": "", "content": "", "constant": false,
                "selective": true, "insertion_order": 100, "enabled": true, "position": "before_char",
                "use_regex": false, "extensions": {},
            }),
            Self::NovelAi => json!({ "text": "", "displayName": "", "keys": [], "enabled": true }),
            Self::Agnai => json!({
                "name": "", "entry": "", "keywords": [], "priority": 100, "weight": 100, "enabled": true,
            }),
            Self::Risu => json!({
                "key": "", "secondkey": "", "insertorder": 100, "comment": "", "content": "", "mode": "normal",
                "alwaysActive": false, "selective": false,
            }),
        }
    }
}

fn split_at_commas(keys: &Value) -> Value {
    let keys = keys.string();
    let keys = keys.split(',').map(str::trim);
    keys.filter(|key| !key.is_empty()).collect()
}
