//! Character cards, V1 to V3 and those of other programs, and the edits that can be made to them.

mod backyard;
mod file;
mod layout;
pub mod tree;
mod yaml;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use self::file::{change_card_json, is_yaml, read_card_json};
use self::layout::CardLayout;
use crate::formats::Fault;
use crate::formats::encoding::with_line_ends_of;
use crate::formats::json::{LooseJson, object_at};
use crate::formats::sillytavern::lorebook::{BookEntries, EntryChanges, EntrySlot, change_entries};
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

/// A card's JSON. V2 and V3 have their fields under `data`, and the other layouts at the top.
struct CardJson<'a> {
    file: &'a Value,
    /// Null unless the card is V2 or V3.
    data: &'a Value,
    layout: CardLayout,
}

impl<'a> CardJson<'a> {
    /// `bytes` are what `file` was read from.
    fn of(file: &'a Value, bytes: &[u8]) -> Self {
        let layout = CardLayout::of(file, is_yaml(bytes));
        let data = match layout {
            CardLayout::Spec => &file["data"],
            _ => &Value::Null,
        };
        Self { file, data, layout }
    }

    fn field(&self, key: &str) -> &'a Value {
        self.data.get(key).unwrap_or(&self.file[key])
    }

    fn name(&self) -> Option<String> {
        let own = self.field("name").non_empty();
        own.or_else(|| self.file["char_name"].non_empty())
    }

    /// `key` is the field's under `data`.
    fn text(&self, field: CardField, key: &str) -> String {
        let is_only_in_data = field == CardField::CreatorNotes && !self.data.is_null();
        match (self.data.get(key), self.layout.top_key(self.file, field)) {
            (Some(text), _) => text.string(),
            (None, Some(key)) if !is_only_in_data => self.file[key].string(),
            (None, _) => String::new(),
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
        let fields = FIELDS.map(|(field, key)| (field, self.text(field, key)));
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
        Some(Arc::new(BookEntries::of_card(book).read(book, &name)))
    }
}

/// `key` is what chats and groups know the card by.
pub fn read_card(bytes: &[u8], key: &str) -> Result<Card, Fault> {
    let file = read_card_json(bytes)?;
    let card = CardJson::of(&file, bytes);

    let Some(name) = card.name() else {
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
    let fields: BTreeMap<CardField, String> = card.texts().collect();
    let texts: Vec<&String> = fields.values().chain([&name]).collect();
    Ok(Card {
        ignored: card.layout.ignored_keys(&file, &texts),
        key: key.to_owned(),
        version: card.data["character_version"].string(),
        fields,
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

    let is_yaml = is_yaml(bytes);
    let written = change_card_json(bytes, &|file| {
        set_field(file, CardLayout::of(file, is_yaml), field, &text);
    })?;
    if read_card(&written, "")?.field(field) != text {
        return Err(Fault::new(format!(
            "this card has no place for that {}",
            field.label()
        )));
    }
    Ok(written)
}

fn set_field(file: &mut Value, layout: CardLayout, field: CardField, text: &str) {
    let has_data = layout == CardLayout::Spec;
    if let Some(key) = layout.top_key(file, field)
        && (!has_data || file.get(key).is_some())
    {
        file[key] = text.into();
    }
    if !has_data {
        return;
    }

    let key = FIELDS
        .iter()
        .find(|(which, _)| *which == field)
        .map(|(_, key)| *key);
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

/// The file with another chance, from 0 to 1, of speaking unasked.
pub fn write_talkativeness(bytes: &[u8], chance: f64) -> Result<Vec<u8>, Fault> {
    change_card_json(bytes, &|file| {
        let has_data = file.get("spec").is_some();
        if !has_data || file.get("talkativeness").is_some() {
            file["talkativeness"] = chance.into();
        }
        if has_data {
            object_at(object_at(file, "data"), "extensions")["talkativeness"] = chance.into();
        }
    })
}

/// The JSON of each entry of the card's own book.
pub fn embedded_entries(bytes: &[u8]) -> Result<Vec<(EntrySlot, String)>, Fault> {
    let file = read_card_json(bytes)?;
    let book = &CardJson::of(&file, bytes).data["character_book"];
    Ok(BookEntries::of_card(book).stored())
}

/// The file with its book changed. A card that has no book gets one.
pub fn change_embedded_book(bytes: &[u8], changes: &EntryChanges) -> Result<Vec<u8>, Fault> {
    if read_card_json(bytes)?.get("spec").is_none() {
        return Err(Fault::new(
            "only a V2 or V3 card has a place for a lorebook",
        ));
    }

    change_card_json(bytes, &|file| {
        if file.get("spec").is_none() {
            return;
        }
        let book = &mut object_at(file, "data")["character_book"];
        if !book.is_object() {
            *book = json!({ "extensions": {} });
        }
        change_entries(&mut book["entries"], changes);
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
