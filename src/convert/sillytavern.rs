//! Fits a preset to SillyTavern's flat list of prompts.

use std::sync::Arc;

use strum::IntoEnumIterator;

use super::{Losses, change_syntax, convert_items, fill_slots};
use crate::javascript;
use crate::model::{
    DividerStyle, Item, Kind, Marker, Position, Preset, PresetFormat, Role, Rule, Setting,
    SettingType, SettingValue, Settings, Syntax, attachment_uses, compat,
};

pub fn to_sillytavern(mut preset: Preset, losses: &mut Losses) -> Preset {
    if preset.format == PresetFormat::SillyTavern {
        return preset;
    }
    change_syntax(&mut preset, Syntax::SillyTavern, losses);

    let original = preset.clone();
    let mut markers = Vec::new();
    convert_items(&mut preset, |item| {
        convert_fields(item, &original, losses);
        convert_kind(item, &mut markers, losses)
    });
    add_card_markers(&mut preset, &original, &markers);
    for built_in in compat::built_ins() {
        restore_built_in(&mut preset, built_in);
    }

    drop_tables(&mut preset, losses);
    let settings = Arc::make_mut(&mut preset.settings);
    convert_settings(settings, losses);
    if !preset.compat {
        switch_off_defaults(settings, losses);
    }

    preset.format = PresetFormat::SillyTavern;
    preset.compat = true;
    preset.owner = None;
    preset.default_rule = Rule::default();
    redraw_folders(&mut preset);
    preset
}

fn convert_fields(item: &mut Item, original: &Preset, losses: &mut Losses) {
    fill_slots(item, losses);
    if let Some(role) = original.role(&item.role) {
        item.role = role.to_string();
    }
    if item.trim {
        item.trim = false;
        item.text = javascript::trim(&item.text).into();
    }
    if item.position == Position::AtDepth {
        item.position = Position::InChat;
        losses.of(item, "the at-depth position; it is now in-chat");
    }

    let rule = std::mem::take(&mut item.rule);
    if !rule.when.is_empty() && item.kind != Kind::Replace {
        losses.of(item, "activation rules; it is now always sent");
    }
    if item.cache.take().is_some() {
        losses.of(item, "cache points");
    }
    if attachment_uses(&item.text).next().is_some() {
        losses.of(item, "attachments; ![[…]] is sent as text");
    }

    if item.is_structural() {
        let placeholder = original.item(&item.id).map(Item::placeholder);
        if item.text.len() > placeholder.unwrap_or_default().len() {
            losses.of(item, "the text around a structural node");
        }
        item.text = "".into();
    }
}

/// Returns false if SillyTavern has no such item. `markers` are those that have been met so far.
fn convert_kind(item: &mut Item, markers: &mut Vec<Marker>, losses: &mut Losses) -> bool {
    match item.kind {
        Kind::Chat => item.kind = Kind::Marker(Marker::ChatHistory),
        Kind::CardPrompts => item.kind = Kind::Marker(Marker::CharDescription),
        Kind::Folder => {
            if item.triggers.take().is_some() {
                losses.of(item, "a folder's triggers");
            }
            item.role = Role::System.to_string();
            item.position = Position::Relative;
        }
        _ => {}
    }

    let lost = match item.kind {
        Kind::Replace => "replace rules",
        Kind::Script | Kind::MediaTool => "script and media-tool items",
        Kind::Marker(marker) if markers.contains(&marker) => "a second node for the same content",
        Kind::Marker(marker) => {
            markers.push(marker);
            return true;
        }
        _ => return true,
    };
    losses.of(item, lost);
    false
}

/// The card-prompts node has become the description's marker, so the card's other two fields go after it.
fn add_card_markers(preset: &mut Preset, original: &Preset, present: &[Marker]) {
    let was_card_prompts = |item: &Arc<Item>| {
        let was = original.item(&item.id);
        was.is_some_and(|was| was.kind == Kind::CardPrompts)
    };
    let Some(mut index) = preset.items.iter().position(was_card_prompts) else {
        return;
    };

    let node = preset.items[index].clone();
    for marker in [Marker::CharPersonality, Marker::Scenario] {
        if !present.contains(&marker)
            && let Some(built_in) = compat::built_in(marker.into())
        {
            let item = Item {
                // A prompt may have the marker's id, until `restore_built_in` takes it away.
                id: format!("\0{}", built_in.id).into(),
                parent: node.parent.clone(),
                enabled: node.enabled,
                ..built_in
            };
            index += 1;
            preset.items.insert(index, Arc::new(item));
        }
    }
}

/// SillyTavern knows its built-in prompts by their ids, and restores any that the order leaves out.
fn restore_built_in(preset: &mut Preset, built_in: Item) {
    if let Some(index) = preset.index_of(&built_in.id)
        && preset.items[index].kind != built_in.kind
    {
        preset.change_id(index, &built_in.id);
    }

    let found = match &built_in.kind {
        marker @ Kind::Marker(_) => preset.items.iter().position(|item| item.kind == *marker),
        _ => preset.index_of(&built_in.id),
    };
    match found {
        Some(index) if preset.items[index].id == built_in.id => {}
        Some(index) => preset.change_id(index, &built_in.id),
        None => {
            let end = preset.items.partition_point(|item| item.listed);
            let switched_off = Item {
                enabled: false,
                ..built_in
            };
            preset.items.insert(end, Arc::new(switched_off));
        }
    }
}

fn drop_tables(preset: &mut Preset, losses: &mut Losses) {
    if !preset.merges.is_empty() {
        preset.merges.clear();
        losses.note("merge groups; their parts are sent apart");
    }
    if !preset.roles.is_empty() {
        preset.roles.clear();
        losses.note("role names; items have the roles that they stood for");
    }
    if !preset.role_presets.is_empty() {
        preset.role_presets.clear();
        losses.note("role presets");
    }
    if !preset.tools.is_empty() {
        preset.tools = Arc::default();
        losses.note("tool definitions");
    }
}

fn convert_settings(settings: &mut Settings, losses: &mut Losses) {
    for setting in Setting::iter() {
        if !setting.is_sillytaverns() && settings.values.remove(&setting).is_some() {
            losses.note(format!("the setting {}", setting.key().1));
        }
    }

    if let Some(model) = settings.values.remove(&Setting::Model) {
        let provider = settings.provider();
        settings.models.insert(provider, model.to_string());
    }
}

/// Sets whatever SillyTavern would fill with a default that changes the messages.
fn switch_off_defaults(settings: &mut Settings, losses: &mut Losses) {
    losses.note("leaving a parameter unset; SillyTavern sends its own default for each");

    let text = |text: &str| SettingValue::Text(text.to_owned());
    let mut neutral = vec![
        (Setting::Names, text("none")),
        (Setting::Provider, text(&settings.provider().to_string())),
        (Setting::UseSystemPrompt, SettingValue::Flag(true)),
        (Setting::ContextUnlocked, SettingValue::Flag(true)),
    ];
    for setting in Setting::iter() {
        if setting.is_utility() && setting.value_type() == SettingType::Text {
            neutral.push((setting, text("")));
        }
    }

    for (setting, value) in neutral {
        settings.values.entry(setting).or_insert(value);
    }
}

/// A folder that was drawn by a divider is drawn again. One that is off stays real, so that it silences the same rows.
fn redraw_folders(preset: &mut Preset) {
    for index in 0..preset.items.len() {
        let item = preset.items[index].clone();
        if item.kind != Kind::Folder || !item.id.starts_with("folder:") {
            continue;
        }
        if item.enabled {
            preset.item_mut(index).kind = Kind::DrawnFolder(DividerStyle::Section);
        } else {
            preset.change_id(index, &item.id.replacen(':', "-", 1));
        }
    }

    let before = preset.clone();
    let off = preset.erase_drawn();
    preset.draw_folders(&off);
    preset.keep_drawn_notes(&before);
}
