//! The preset's tree: which of its items are in, and what can be told of each from its place.

pub mod card_trees;
pub mod categories;
pub mod conditions;
pub mod finding;
pub mod replace_folders;
pub mod switches;

use crate::model::{Kind, Preset};

/// The item whose text a row stands for. It is the row's own, unless the prompt order lists an item twice.
pub fn original(preset: &Preset, row: usize) -> usize {
    match &preset.items[row].kind {
        Kind::Repeat(id) => preset.index_of(id).unwrap_or(row),
        _ => row,
    }
}
