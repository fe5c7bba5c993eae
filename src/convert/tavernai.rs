//! Fits a preset to a TavernAI pack.

use std::sync::Arc;

use super::{Losses, change_syntax, convert_items, fill_slots, to_tree};
use crate::model::{
    Item, Kind, Marker, Position, Preset, PresetFormat, Role, Scan, Setting, SettingValue,
    Settings, Syntax,
};

pub fn to_pack(preset: Preset, losses: &mut Losses) -> Preset {
    let mut preset = to_tree(preset, PresetFormat::Pack);
    if preset.compat {
        preset.compat = false;
        losses.note("SillyTavern's defaults and quirks");
    }
    change_syntax(&mut preset, Syntax::TavernAi, losses);

    convert_items(&mut preset, |item| {
        convert_fields(item, losses);
        convert_kind(item, losses)
    });

    if !preset.scripts.is_empty() {
        preset.scripts = Arc::default();
        losses.note("regex scripts");
    }
    convert_settings(Arc::make_mut(&mut preset.settings), losses);
    declare_unknown_roles(&mut preset);
    preset
}

fn convert_fields(item: &mut Item, losses: &mut Losses) {
    fill_slots(item, losses);
    if item.position == Position::InChat {
        item.position = Position::AtDepth;
        losses.of(item, "the in-chat position; it is now at-depth");
    }
    if item.rule.scan == Some(Scan::LastUser) {
        item.rule.scan = Some(Scan::Last);
        losses.of(
            item,
            "the scan of the user's last message; it now reads the last message",
        );
    }

    // A pack has only the switch to say that an item is never sent.
    match item.triggers.take() {
        Some(types) if types.is_empty() => item.enabled = false,
        Some(_) => losses.of(item, "triggers; it is sent for every type"),
        None => {}
    }
    if item.depth.is_none() {
        item.enabled = false;
        item.depth = Some(0);
    }
    if item.misflagged && item.position == Position::Relative {
        item.enabled = false;
    }

    item.misflagged = false;
    item.listed = true;
    if item.role.is_empty() {
        item.role = Role::System.to_string();
    }
}

/// Returns false if a pack has no such item.
fn convert_kind(item: &mut Item, losses: &mut Losses) -> bool {
    match item.kind {
        Kind::Marker(Marker::ChatHistory) => item.kind = Kind::Chat,
        Kind::Marker(Marker::CharDescription) => item.kind = Kind::CardPrompts,
        Kind::Marker(Marker::CharPersonality | Marker::Scenario) => {
            losses.of(
                item,
                "the places of the card's other fields; they follow its description",
            );
            return false;
        }
        Kind::Marker(_) | Kind::Repeat(_) | Kind::Dangling(_) => {
            losses.of(
                item,
                "SillyTavern's other markers, and stray entries of its order",
            );
            return false;
        }
        _ => {}
    }
    true
}

fn convert_settings(settings: &mut Settings, losses: &mut Losses) {
    let model = match settings.model(&settings.provider()) {
        "" => None,
        name => Some(SettingValue::Text(name.to_owned())),
    };
    settings.set(Setting::Model, model);
    settings.models.clear();

    let mut had_utility = false;
    for (setting, value) in std::mem::take(&mut settings.values) {
        if setting.is_utility() {
            had_utility = true;
        } else if let Ok(valid) = setting.parse(&value.to_string()) {
            settings.values.insert(setting, valid);
        }
    }
    if had_utility {
        losses.note("utility prompts and formats");
    }
}

/// SillyTavern allows any text as a role, and a pack has to say what each is sent as.
fn declare_unknown_roles(preset: &mut Preset) {
    for item in &preset.items {
        if preset.role(&item.role).is_none() {
            preset.roles.insert(item.role.clone(), Role::System);
        }
    }
}
