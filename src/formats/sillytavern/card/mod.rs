//! Character cards, V1 to V3, and the edits that can be made to them.

mod file;
pub mod tree;

use std::sync::Arc;

use serde_json::Value;

use self::file::{change_card_json, read_card_json};
use crate::formats::Fault;
use crate::formats::encoding::with_line_ends_of;
use crate::formats::json::{LooseJson, object_at};
use crate::formats::sillytavern::lorebook::read_embedded_book;
use crate::formats::sillytavern::script::read_scripts;
use crate::model::{Card, CardField, Lorebook, compat};

const FIELDS: [(CardField, &str); 8] = [
    (CardField::Description, "description"),
    (CardField::Personality, "personality"),
    (CardField::Scenario, "scenario"),
    (CardField::Examples, "mes_example"),
    (CardField::Greeting(0), "first_mes"),
    (CardField::SystemPrompt, "system_prompt"),
    (CardField::PostHistory, "post_history_instructions"),
    (CardField::CreatorNotes, "creator_notes"),
];

/// Other files that can have a name, by the key that gives each away.
const LOOKALIKES: [(&str, &str); 3] = [
    ("members", "a group"),
    ("entries", "a lorebook"),
    ("prompt_order", "a preset"),
];

/// The fields that every card can have, each with its key in the file.
pub fn card_field_keys() -> impl Iterator<Item = (CardField, &'static str)> {
    FIELDS
        .into_iter()
        .chain([(CardField::Note, "depth_prompt")])
}

/// A card's JSON. V1 has its fields at the top, and later versions have them under `data`.
struct CardJson<'a> {
    file: &'a Value,
    /// Null in a V1 card.
    data: &'a Value,
}

impl<'a> CardJson<'a> {
    fn of(file: &'a Value) -> Self {
        let data = if file.get("spec").is_some() {
            &file["data"]
        } else {
            &Value::Null
        };
        Self { file, data }
    }

    fn field(&self, key: &str) -> &'a Value {
        match key {
            "creator_notes" if self.data.is_null() => &self.file["creatorcomment"],
            "system_prompt" | "post_history_instructions" | "creator_notes" => &self.data[key],
            _ => self.data.get(key).unwrap_or(&self.file[key]),
        }
    }

    /// A part of the Character's Note.
    fn note(&self, key: &str) -> &'a Value {
        if self.data.is_null() {
            &self.file[format!("depth_prompt_{key}")]
        } else {
            &self.data["extensions"]["depth_prompt"][key]
        }
    }

    fn texts(&self) -> impl Iterator<Item = (CardField, String)> {
        let fields = FIELDS.map(|(field, key)| (field, self.field(key).string()));
        let alternates = (1..)
            .map(CardField::Greeting)
            .zip(self.data["alternate_greetings"].strings());
        let note = (CardField::Note, self.note("prompt").string());
        fields.into_iter().chain(alternates).chain([note])
    }

    fn embedded_book(&self, card_name: &str) -> Option<Arc<Lorebook>> {
        let book = &self.data["character_book"];
        if !book.is_object() {
            return None;
        }

        let name = book["name"]
            .non_empty()
            .unwrap_or_else(|| format!("{card_name}'s Lorebook"));
        Some(Arc::new(read_embedded_book(book, &name)))
    }
}

/// `key` is what chats and groups know the card by.
pub fn read_card(bytes: &[u8], key: &str) -> Result<Card, Fault> {
    let file = read_card_json(bytes)?;
    let card = CardJson::of(&file);

    let Some(name) = card.field("name").non_empty() else {
        return Err(Fault::new("this is not a character card: it has no name"));
    };
    for (key, kind) in LOOKALIKES {
        if !card.field(key).is_null() && card.field("first_mes").is_null() {
            return Err(Fault::new(format!(
                "this is {kind}, and not a character card"
            )));
        }
    }

    let extensions = &card.data["extensions"];
    Ok(Card {
        key: key.to_owned(),
        version: card.data["character_version"].string(),
        fields: card.texts().collect(),
        note_depth: card.note("depth").count().unwrap_or(compat::DEPTH),
        note_role: card.note("role").role().unwrap_or_default(),
        talkativeness: extensions["talkativeness"]
            .number()
            .or(file["talkativeness"].number())
            .unwrap_or(0.5),
        scripts: read_scripts(&extensions["regex_scripts"]),
        linked_book: extensions["world"].non_empty(),
        embedded_book: card.embedded_book(&name),
        name,
    })
}

/// The file with a new text in one field. `text` has LF line ends, and takes those of the text that it replaces.
pub fn write_card_field(bytes: &[u8], field: CardField, text: &str) -> Result<Vec<u8>, Fault> {
    let before = read_card(bytes, "")?;
    let text = with_line_ends_of(before.field(field), text);
    if text == before.field(field) {
        return Ok(bytes.to_vec());
    }

    let written = change_card_json(bytes, &|file| set_field(file, field, &text))?;
    if read_card(&written, "")?.field(field) != text {
        return Err(Fault::new(format!(
            "this card has no place for that {}",
            field.label()
        )));
    }
    Ok(written)
}

fn set_field(file: &mut Value, field: CardField, text: &str) {
    let is_v1 = file.get("spec").is_none();
    let key = FIELDS
        .iter()
        .find(|(which, _)| *which == field)
        .map(|(_, key)| *key);
    let v1_key = match field {
        CardField::SystemPrompt | CardField::PostHistory => None,
        CardField::CreatorNotes => Some("creatorcomment"),
        CardField::Note => Some("depth_prompt_prompt"),
        _ => key,
    };

    // Many V2 and V3 cards repeat the V1 fields, for programs that read only those.
    if let Some(key) = v1_key
        && (is_v1 || file.get(key).is_some())
    {
        file[key] = text.into();
    }
    if is_v1 {
        return;
    }

    let data = object_at(file, "data");
    match (field, key) {
        (_, Some(key)) => data[key] = text.into(),
        (CardField::Note, _) => {
            object_at(object_at(data, "extensions"), "depth_prompt")["prompt"] = text.into()
        }
        (CardField::Greeting(number), _) => {
            let mut greetings = data["alternate_greetings"].items().to_vec();
            let mut texts = greetings
                .iter_mut()
                .filter(|greeting| greeting.text().is_some());
            match texts.nth(number - 1) {
                Some(greeting) => *greeting = text.into(),
                None => greetings.push(text.into()),
            }
            data["alternate_greetings"] = greetings.into();
        }
        _ => {}
    }
}

/// The file without the alternate greeting of this number. The first alternate is 1.
pub fn remove_greeting(bytes: &[u8], number: usize) -> Result<Vec<u8>, Fault> {
    change_card_json(bytes, &|file| {
        let Some(Value::Array(greetings)) = file.pointer_mut("/data/alternate_greetings") else {
            return;
        };

        // What is not a text is no greeting, and has no number.
        let mut texts = 0;
        greetings.retain(|greeting| {
            let is_text = greeting.text().is_some();
            texts += usize::from(is_text);
            !is_text || texts != number
        });
    })
}

/// The file with the chat that SillyTavern opens for this card renamed, if that is `old`.
pub fn relink_card(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Fault> {
    change_card_json(bytes, &|file| {
        if file["chat"] == old {
            file["chat"] = new.into();
        }
    })
}
