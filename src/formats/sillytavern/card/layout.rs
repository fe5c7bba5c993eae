//! The ways in which programs lay a card out, and what each of them holds that has no effect.

use serde_json::Value;

use crate::formats::json::LooseJson;
use crate::model::CardField;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CardLayout {
    /// V2 and V3, whose fields are under `data`.
    Spec,
    V1,
    /// Pygmalion's, which early versions of oobabooga's web UI wrote too.
    Pygmalion,
    Oobabooga,
}

const IN_V1: &[(CardField, &str)] = &[
    (CardField::Description, "description"),
    (CardField::Personality, "personality"),
    (CardField::Scenario, "scenario"),
    (CardField::Examples, "mes_example"),
    (CardField::Greeting(0), "first_mes"),
    (CardField::Note, "depth_prompt_prompt"),
    (CardField::CreatorNotes, "creatorcomment"),
];
const IN_PYGMALION: &[(CardField, &str)] = &[
    (CardField::Description, "char_persona"),
    (CardField::Scenario, "world_scenario"),
    (CardField::Examples, "example_dialogue"),
    (CardField::Greeting(0), "char_greeting"),
    (CardField::CreatorNotes, "creatorcomment"),
];
const IN_OOBABOOGA: &[(CardField, &str)] = &[
    (CardField::Description, "context"),
    (CardField::Greeting(0), "greeting"),
];

/// These count only under a V2 or V3 card's `data`.
const ONLY_IN_DATA: [&str; 4] = [
    "system_prompt",
    "post_history_instructions",
    "alternate_greetings",
    "character_book",
];
/// The fields of V3 that would change a request, and that SillyTavern does not read.
const UNREAD_IN_V3: [&str; 2] = ["nickname", "group_only_greetings"];

impl CardLayout {
    pub fn of(file: &Value, is_yaml: bool) -> Self {
        let has = |key: &str| file.get(key).is_some();
        let has_v1_texts = has("description") || has("first_mes");

        if has("spec") {
            Self::Spec
        } else if has("char_name") && !(has("name") && has_v1_texts) {
            Self::Pygmalion
        } else if (has("context") || has("greeting")) && (is_yaml || !has_v1_texts) {
            Self::Oobabooga
        } else {
            Self::V1
        }
    }

    /// The key of a field at the top of the file. Many V2 and V3 cards repeat V1's, for programs that read only those.
    pub fn top_key(self, file: &Value, field: CardField) -> Option<&'static str> {
        let keys = match self {
            Self::Spec | Self::V1 => IN_V1,
            Self::Pygmalion => IN_PYGMALION,
            Self::Oobabooga => IN_OOBABOOGA,
        };

        let (_, key) = keys.iter().find(|(known, _)| *known == field)?;
        let has_other_spelling = file[key].is_null() && !file["creator_notes"].is_null();
        if field == CardField::CreatorNotes && has_other_spelling {
            return Some("creator_notes");
        }
        Some(key)
    }

    /// The keys that hold something, and are not read. `texts` are those that are.
    pub fn ignored_keys(self, file: &Value, texts: &[&String]) -> Vec<String> {
        let (holder, keys) = if self == Self::Spec {
            (&file["data"], UNREAD_IN_V3.to_vec())
        } else {
            let of_any_layout = [IN_V1, IN_PYGMALION, IN_OOBABOOGA].concat();
            let keys = of_any_layout.into_iter().map(|(_, key)| key);
            (file, keys.chain(ONLY_IN_DATA).collect())
        };

        let mut ignored = Vec::new();
        for key in keys {
            let holds_more = match &holder[key] {
                Value::String(text) => !text.is_empty() && !texts.contains(&text),
                Value::Array(items) => !items.is_empty(),
                other => other.members().next().is_some(),
            };
            if holds_more && !ignored.iter().any(|known| known == key) {
                ignored.push(key.to_owned());
            }
        }
        ignored
    }
}
