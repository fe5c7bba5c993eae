//! Fits a preset to another kind of file, and says what that kind cannot hold.

mod import;
mod losses;
mod sillytavern;
mod tavernai;

pub use import::{check_exportable, import_prompts};
pub use losses::Losses;
pub use sillytavern::to_sillytavern;
pub use tavernai::to_pack;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::model::{Item, Kind, Position, Preset, PresetFormat, Role, Syntax};

/// The preset as a file of `format` would hold it.
pub fn to_format(preset: Preset, format: PresetFormat, losses: &mut Losses) -> Preset {
    match format {
        _ if format == preset.format => preset,
        // Nothing is converted to one.
        PresetFormat::PromptFile | PresetFormat::Collection => preset,
        PresetFormat::SillyTavern => to_sillytavern(preset, losses),
        PresetFormat::Pack => to_pack(preset, losses),
        PresetFormat::Toml | PresetFormat::Folder | PresetFormat::Card => to_tree(preset, format),
    }
}

/// Makes a tree with real folders, which TOML holds without loss.
pub fn to_tree(mut preset: Preset, format: PresetFormat) -> Preset {
    if preset.capabilities().folders_from_names {
        for item in &mut preset.items {
            unflatten_item(Arc::make_mut(item));
        }

        // SillyTavern allows an empty id, and our own files do not.
        if let Some(index) = preset.index_of("") {
            preset.change_id(index, "prompt");
        }
        for script in Arc::make_mut(&mut preset.scripts) {
            if script.id.is_empty() {
                script.id = "#".to_owned();
            }
        }
    }

    preset.format = format;
    preset.owner = None;
    preset.prompt_file = None;
    preset
}

fn unflatten_item(item: &mut Item) {
    if item.is_folder() {
        item.kind = Kind::Folder;
    }
    item.closes = None;

    // An in-chat prompt without a role or a depth is never sent, so it has to go on lacking them.
    let is_in_chat = item.position == Position::InChat;
    if item.role.is_empty() && !(is_in_chat && item.kind == Kind::Prompt) {
        item.role = Role::System.to_string();
    }
    if item.depth.is_none() && !is_in_chat {
        item.depth = Some(0);
    }
}

/// Notes the items whose macros name the card that the preset belongs to.
pub fn note_lost_owner(preset: &Preset, losses: &mut Losses) {
    let Some(owner) = &preset.owner else {
        return;
    };
    let what = format!(
        "belonging to the card \"{owner}\", which {{{{char}}}} and {{{{this_card}}}} named"
    );
    for item in &preset.items {
        if item.text.contains("{{char}}") || item.text.contains("{{this_card}}") {
            losses.of(item, &what);
        }
    }
}

/// Changes each item with `convert`, and removes those for which it returns false.
fn convert_items(preset: &mut Preset, mut convert: impl FnMut(&mut Item) -> bool) {
    let mut gone = FxHashSet::default();
    for item in &mut preset.items {
        let item = Arc::make_mut(item);
        if !convert(item) {
            gone.insert(item.id.clone());
        }
    }

    preset.shrink_merges(&gone);
    preset.items.retain(|item| !gone.contains(&item.id));
}

/// Sets the syntax, and notes the items whose macros will be read differently.
fn change_syntax(preset: &mut Preset, new: Syntax, losses: &mut Losses) {
    let old = std::mem::replace(&mut preset.syntax, new);
    if old == new {
        return;
    }

    let what = format!("the {old} syntax; {{{{…}}}} is now read as {new}");
    let involves_tavernai = old == Syntax::TavernAi || new == Syntax::TavernAi;
    for item in &preset.items {
        let has_macros =
            item.text.contains("{{") || (involves_tavernai && item.text.contains("<%"));
        if has_macros && !item.is_structural() {
            losses.of(item, &what);
        }
    }
}

/// Replaces each slot with its default.
fn fill_slots(item: &mut Item, losses: &mut Losses) {
    if item.slots.is_empty() {
        return;
    }

    let mut text = item.text.to_string();
    for (range, name) in item.slot_uses(&item.text).into_iter().rev() {
        if let Some(default) = &item.slots[name].default {
            text.replace_range(range, default);
        }
    }

    item.text = text.into();
    item.slots.clear();
    losses.of(item, "slots; their defaults are written in");
}
