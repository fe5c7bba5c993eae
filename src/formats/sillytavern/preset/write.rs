//! Writes an edited preset as a change to the file it came from.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::extras;
use super::prompt::written_prompt;
use super::read::{LIVE_ORDER, Lists, OLD_TEXTS, inherit};
use super::settings::write_settings;
use crate::formats::Fault;
use crate::formats::json::{Loose, carry_changes, parse, patch};
use crate::formats::sillytavern::script::write_scripts;
use crate::javascript;
use crate::model::{Item, ItemId, Kind, Preset, compat};

pub fn is_prompt(item: &Item) -> bool {
    matches!(item.kind, Kind::Prompt | Kind::Marker(_))
}

/// `old` is what `text` reads as.
pub fn write_preset(
    text: &str,
    inherited: &Value,
    old: &Preset,
    new: &Preset,
) -> Result<String, Fault> {
    let stored = parse(text)?;
    let mut base = stored.clone();
    inherit(&mut base, inherited);
    let (lists, mut file) = (Lists::of(&base), base.clone());

    let prompts = prompts(&lists, &base, old, new);
    if prompts != base.pointer(lists.prompts).map_or(&[][..], Value::items) {
        set(&mut file, lists.prompts, prompts.into());
    }
    for (id, key) in OLD_TEXTS
        .into_iter()
        .filter(|(_, key)| base[key].is_truthy())
    {
        if let Some((_, item)) = old
            .item(id)
            .zip(new.item(id))
            .filter(|(was, is)| was.text != is.text)
        {
            file[key] = (*item.text).into();
        }
    }
    write_settings(&mut file, &old.settings, &new.settings);
    if old.scripts != new.scripts {
        set(
            &mut file,
            "/extensions/regex_scripts",
            write_scripts(
                &base["extensions"]["regex_scripts"],
                &old.scripts,
                &new.scripts,
            ),
        );
    }
    let entries = lists.order(&base).unwrap_or_default().into_iter().collect();
    let new_order = order(new, &entries);
    if file == base
        && new_order == order(old, &entries)
        && extras::written(old) == extras::written(new)
    {
        return Ok(text.to_owned());
    }
    match &lists.order {
        Some(pointer) => set(&mut file, pointer, new_order),
        None => {
            let live = json!({ "character_id": LIVE_ORDER, "order": new_order });
            file["prompt_order"] = base["prompt_order"]
                .items()
                .iter()
                .cloned()
                .chain([live])
                .collect();
        }
    }
    write_extras(&mut file, new);
    Ok(patch(text, &stored, &file))
}

/// Sets a member, and makes its parent an object if it is none.
pub fn set(file: &mut Value, pointer: &str, value: Value) {
    let Some((parent, key)) = pointer.rsplit_once('/') else {
        return;
    };
    match file.pointer_mut(parent).and_then(Value::as_object_mut) {
        Some(object) => drop(object.insert(key.to_owned(), value)),
        None => set(file, parent, json!({ key: value })),
    }
}

pub fn write_extras(file: &mut Value, preset: &Preset) {
    let stored = &file["extensions"]["promptree"];
    match extras::rewritten(stored, preset) {
        Some(extras) => set(file, "/extensions/promptree", extras),
        None if stored.is_null() => {}
        None => {
            file["extensions"]
                .as_object_mut()
                .map(|extensions| extensions.shift_remove("promptree"));
            if file["extensions"] == json!({}) {
                file.as_object_mut()
                    .map(|file| file.shift_remove("extensions"));
            }
        }
    }
}

fn prompts(lists: &Lists, file: &Value, old: &Preset, new: &Preset) -> Vec<Value> {
    let [was, is] = [old, new].map(|preset| {
        preset
            .items
            .iter()
            .filter(|item| is_prompt(item))
            .map(|item| (&item.id, item))
            .collect::<FxHashMap<_, _>>()
    });
    let mut stored_ids = FxHashSet::default();
    let mut prompts = Vec::new();
    for (id, stored) in lists.prompts(file) {
        let mut prompt = stored.clone();
        if let Some((id, was)) = id
            .as_ref()
            .and_then(|id| was.get_key_value(id))
            .filter(|(id, _)| stored_ids.insert(**id))
        {
            let Some(is) = is.get(id) else { continue };
            if !Arc::ptr_eq(was, is) {
                carry_changes(&mut prompt, &written_prompt(was), written_prompt(is));
            }
            // The second of two prompts with one identifier needs its own before anything can refer to it.
            let first: ItemId = stored["identifier"].string().into();
            if first != **id && (is.listed || new.item(&first).is_none()) {
                prompt["identifier"] = (***id).into();
            }
        }
        prompts.push(prompt);
    }
    // A built-in prompt that the file lacks is added only once it differs from the one SillyTavern would restore.
    let is_added = |item: &&Arc<Item>| {
        !stored_ids.contains(&item.id)
            && was
                .get(&item.id)
                .is_none_or(|was| written_prompt(was) != written_prompt(item))
    };
    let mut added: Vec<&Arc<Item>> = is.values().copied().filter(is_added).collect();
    added.sort_by_key(|item| &item.id);
    prompts.extend(
        added
            .into_iter()
            .map(|item| Value::from(written_prompt(item))),
    );
    prompts
}

/// Each switch is the one in effect, so that SillyTavern sends what we show.
pub fn order(preset: &Preset, stored: &FxHashMap<ItemId, &Value>) -> Value {
    let entry = |(item, silencer): (&Arc<Item>, Option<usize>)| {
        let is_on = item.enabled && silencer.is_none();
        let id = if let Kind::Repeat(id) | Kind::Dangling(id) = &item.kind {
            id
        } else {
            &item.id
        };
        let mut entry = stored.get(&item.id).map_or_else(
            || json!({ "identifier": **id, "enabled": is_on }),
            |&entry| entry.clone(),
        );
        if entry["enabled"].is_truthy() != is_on && entry.is_object() {
            entry["enabled"] = is_on.into();
        }
        entry
    };
    preset
        .items
        .iter()
        .zip(preset.silencers())
        .filter(|(item, _)| item.listed && !item.is_folder())
        .map(entry)
        .collect()
}

/// What SillyTavern's Prompt Manager imports: the custom prompts and the order.
pub fn write_export(preset: &Preset) -> String {
    let custom = preset
        .items
        .iter()
        .filter(|item| item.kind == Kind::Prompt && compat::built_in(&item.id).is_none());
    let prompts: Value = custom
        .map(|item| {
            written_prompt(&Item {
                text: item.text_in_force().clone(),
                ..Item::clone(item)
            })
        })
        .collect();
    let export = json!({ "version": 1, "type": "full", "data": { "prompts": prompts, "prompt_order": order(preset, &FxHashMap::default()) } });
    javascript::escape_halves(&format!("{export:#}\n")).into_owned()
}
