//! A character card's own prompt tree, kept under its `extensions.promptree` in the keys of our TOML.

use std::sync::Arc;

use serde_json::Value;

use super::card_file::{change_card_json, read_card_json};
use super::read_card;
use crate::formats::json::{fresh, object_at, parse};
use crate::formats::{Decoded, Fault, native};
use crate::model::{CardField, Item, Kind, Preset, PresetFormat, Syntax};

pub const NOT_A_PRESET: &str = "this is a character card, not a preset; pass it with --card, or add --manager card for its own prompts";

/// Null if the card has no tree.
pub fn stored_tree(bytes: &[u8]) -> Result<Value, Fault> {
    let file = read_card_json(bytes)?;
    Ok(if file.get("spec").is_some() {
        &file["data"]
    } else {
        &file
    }["extensions"]["promptree"]
        .clone())
}

pub fn read_tree(stored: &Value, name: &str) -> Result<Preset, Fault> {
    Ok(Preset {
        format: PresetFormat::Card,
        ..native::read_json(stored, name, "extensions.promptree")?
    })
}

/// The card's tree as a text of its own. A card that has none starts from one that sends what its fields do.
pub fn tree_text(bytes: &[u8]) -> Result<Decoded, Fault> {
    let (card, mut tree) = (read_card(bytes, "")?, stored_tree(bytes)?);
    if tree.is_null() {
        let prompt = |field: &CardField| {
            let text = card.field(*field).replace('\r', "");
            (!text.trim().is_empty()).then(|| {
                Arc::new(Item {
                    text: text.trim().into(),
                    ..Item::new(field.label(), Kind::Prompt)
                })
            })
        };
        let items = CardField::IN_PLACE_OF_TREE
            .iter()
            .filter_map(prompt)
            .collect();
        tree = native::written_json(&Preset {
            items,
            syntax: Syntax::SillyTavern,
            ..Preset::default()
        })?;
    }
    Ok(fresh(&tree).as_str().into())
}

/// The card's file, with the tree that `text` spells.
pub fn with_tree(bytes: &[u8], text: &str) -> Result<Vec<u8>, Fault> {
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
