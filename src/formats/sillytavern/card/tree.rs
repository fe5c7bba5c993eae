//! A character card's own prompt tree, kept under its `extensions.promptree` in the keys of our TOML.

use std::sync::Arc;

use serde_json::Value;

use super::file::{change_card_json, read_card_json};
use super::read_card;
use crate::convert::Losses;
use crate::formats::codec::{
    Codec, Container, CreateOptions, NewFiles, ParsedPreset, ReadOptions, UnknownFile,
};
use crate::formats::json::{carry_changes, fresh, into_object, object_at, parse, patch};
use crate::formats::{Decoded, Document, Fault, native};
use crate::model::{Card, CardField, Item, Kind, Preset, PresetFormat, Syntax};

/// What `--manager` calls the tree on a character card.
pub const CARD_TREE: &str = "card";
pub const NOT_A_PRESET: &str = "this is a character card, not a preset; pass it with --card, or add --manager card for its own prompts";

/// Its text is the tree's JSON, and the card is the container.
pub struct CardCodec;

impl Codec for CardCodec {
    fn endings(&self) -> &'static [&'static str] {
        &[]
    }

    fn recognize(&self, file: &UnknownFile) -> Result<Option<Decoded>, Fault> {
        if file.manager == Some(CARD_TREE) {
            self.extract(file.bytes)
        } else {
            Ok(None)
        }
    }

    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault> {
        let preset = read_tree(&parse(text)?, options.name)?;
        Ok(ParsedPreset {
            part: Some("own prompts".to_owned()),
            ..preset.into()
        })
    }

    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault> {
        let stored = parse(&document.file.text)?;
        let old = into_object(native::written_json(&document.preset)?);
        let new = into_object(native::written_json(preset)?);

        let mut tree = stored.clone();
        carry_changes(&mut tree, &old, new);
        Ok(patch(&document.file.text, &stored, &tree))
    }

    fn create(&self, _: Preset, _: &CreateOptions, _: &mut Losses) -> Result<NewFiles, Fault> {
        Err(Fault::new("a card's tree exists only on its card"))
    }

    fn container(&self) -> Option<&dyn Container> {
        Some(self)
    }
}

impl Container for CardCodec {
    fn extract(&self, bytes: &[u8]) -> Result<Option<Decoded>, Fault> {
        let card = read_card(bytes, "")?;
        let mut tree = stored_tree(bytes)?;
        if tree.is_null() {
            tree = native::written_json(&tree_from_fields(&card))?;
        }
        Ok(Some(fresh(&tree).as_str().into()))
    }

    fn replace(&self, bytes: &[u8], _: &Document, text: &str) -> Result<Vec<u8>, Fault> {
        let tree = parse(text)?;
        change_card_json(bytes, &|file| {
            let data = if file.get("spec").is_some() {
                object_at(file, "data")
            } else {
                file
            };
            object_at(data, "extensions")["promptree"] = tree.clone();
        })
    }
}

/// Null if the card has no tree.
pub fn stored_tree(bytes: &[u8]) -> Result<Value, Fault> {
    let file = read_card_json(bytes)?;
    let data = if file.get("spec").is_some() {
        &file["data"]
    } else {
        &file
    };
    Ok(data["extensions"]["promptree"].clone())
}

pub fn read_tree(stored: &Value, name: &str) -> Result<Preset, Fault> {
    Ok(Preset {
        format: PresetFormat::Card,
        ..native::read_json(stored, name, "extensions.promptree")?
    })
}

/// What a card without a tree starts from: one that sends what its fields do.
fn tree_from_fields(card: &Card) -> Preset {
    let mut items = Vec::new();
    for field in CardField::IN_PLACE_OF_TREE {
        let text = card.field(field).replace('\r', "");
        if !text.trim().is_empty() {
            items.push(Arc::new(Item {
                text: text.trim().into(),
                ..Item::new(field.label(), Kind::Prompt)
            }));
        }
    }

    Preset {
        items,
        syntax: Syntax::SillyTavern,
        ..Preset::default()
    }
}
