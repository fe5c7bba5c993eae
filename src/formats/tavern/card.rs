//! Character cards, V1 to V3, as JSON or inside a PNG.

use std::sync::Arc;

use serde_json::Value;

use super::lorebook::read_embedded_book;
use super::script::read_scripts;
use crate::formats::json::{Loose, parse};
use crate::formats::{Decoded, Fault, picture};
use crate::model::{Card, CardField, compat};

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

pub fn read_card(bytes: &[u8], key: &str) -> Result<Card, Fault> {
    let file = match bytes {
        _ if picture::is_png(bytes) => {
            let absent = Fault::new("this picture holds no character card; export the card again as PNG or JSON");
            parse(&Decoded::new(&picture::read(bytes, &["ccv3", "chara"])?.ok_or(absent)?)?.text)?
        }
        [b'P', b'K', 3, 4, ..] => {
            return Err(Fault::new("this is a CHARX archive, which is not read; export the card as PNG or JSON"));
        }
        _ => parse(&Decoded::new(bytes)?.text)?,
    };
    let data = if file.get("spec").is_some() { &file["data"] } else { &Value::Null };
    let field = |key: &str| match key {
        "creator_notes" if data.is_null() => &file["creatorcomment"],
        "system_prompt" | "post_history_instructions" | "creator_notes" => &data[key],
        _ => data.get(key).unwrap_or(&file[key]),
    };
    let note = |key: &str| {
        if data.is_null() { &file[format!("depth_prompt_{key}")] } else { &data["extensions"]["depth_prompt"][key] }
    };
    let name = field("name").non_empty().ok_or(Fault::new("this is not a character card: it has no name"))?;
    let extensions = &data["extensions"];
    let alternates = data["alternate_greetings"]
        .strings()
        .into_iter()
        .zip(1..)
        .map(|(text, number)| (CardField::Greeting(number), text));
    let texts = FIELDS.iter().map(|&(which, key)| (which, field(key).string()));
    Ok(Card {
        key: key.to_owned(),
        version: data["character_version"].string(),
        fields: texts.chain(alternates).chain([(CardField::Note, note("prompt").string())]).collect(),
        note_depth: note("depth").count().unwrap_or(compat::DEPTH),
        note_role: note("role").role().unwrap_or_default(),
        talkativeness: extensions["talkativeness"].number().or(file["talkativeness"].number()).unwrap_or(0.5),
        scripts: read_scripts(&extensions["regex_scripts"]),
        linked_book: extensions["world"].non_empty(),
        embedded_book: data.get("character_book").filter(|book| book.is_object()).map(|book| {
            Arc::new(read_embedded_book(
                book,
                &book["name"].non_empty().unwrap_or_else(|| format!("{name}'s Lorebook")),
            ))
        }),
        name,
    })
}
