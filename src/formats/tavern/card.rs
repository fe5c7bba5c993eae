//! Character cards, V1 to V3, as JSON or inside a PNG.

use std::io::Cursor;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use serde_json::Value;

use super::lorebook::read_embedded_book;
use super::script::read_scripts;
use crate::formats::json::{Loose, parse};
use crate::formats::{Decoded, Fault};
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

fn json_in_picture(bytes: &[u8]) -> Result<Vec<u8>, Fault> {
    let damaged =
        |error: png::DecodingError| Fault::new(format!("this PNG is damaged ({error}); export the card again"));
    let mut picture = png::Decoder::new(Cursor::new(bytes)).read_info().map_err(damaged)?;
    // The card usually comes after the image data.
    picture.finish().map_err(damaged)?;
    let chunk = |keyword: &str| {
        picture.info().uncompressed_latin1_text.iter().find(|chunk| chunk.keyword.eq_ignore_ascii_case(keyword))
    };
    let chunk = chunk("ccv3")
        .or(chunk("chara"))
        .ok_or(Fault::new("this picture holds no character card; export the card again as PNG or JSON"))?;
    let digits: String = chunk.text.chars().filter(|c| !c.is_whitespace() && *c != '=').collect();
    BASE64_STANDARD_NO_PAD
        .decode(digits)
        .map_err(|_| Fault::new("the card in this picture is not valid base64; export it again"))
}

pub fn read_card(bytes: &[u8], key: &str) -> Result<Card, Fault> {
    let file = match bytes {
        [0x89, b'P', b'N', b'G', ..] => parse(&Decoded::new(&json_in_picture(bytes)?)?.text)?,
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
