//! Writes an edited preset as a change to the file it came from.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::extras;
use super::lists::{OLD_TEXTS, PromptLists};
use super::prompt::written_prompt;
use super::read::inherit;
use super::settings::write_settings;
use crate::formats::Fault;
use crate::formats::json::{LooseJson, carry_changes, parse, patch, remove_key, set_at};
use crate::formats::sillytavern::script::write_scripts;
use crate::javascript;
use crate::model::{Item, ItemId, Kind, Preset, compat};

/// Whether the item has an element in the file's `prompts`.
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
    let lists = PromptLists::of(&base);
    let mut file = base.clone();

    let prompts = written_prompts(&lists, &base, old, new);
    if prompts != lists.stored_prompts(&base) {
        set_at(&mut file, lists.prompts, prompts.into());
    }
    write_old_texts(&mut file, old, new);
    write_settings(&mut file, &old.settings, &new.settings);
    if old.scripts != new.scripts {
        let stored = &base["extensions"]["regex_scripts"];
        let scripts = write_scripts(stored, &old.scripts, &new.scripts);
        set_at(&mut file, "/extensions/regex_scripts", scripts);
    }

    // A file that nothing changes does not even gain the lists that it inherits.
    let entries = lists.order_by_id(&base);
    let order = written_order(new, &entries);
    if file == base
        && order == written_order(old, &entries)
        && extras::written(old) == extras::written(new)
    {
        return Ok(text.to_owned());
    }

    lists.set_order(&mut file, order);
    write_extras(&mut file, new);
    Ok(patch(text, &stored, &file))
}

/// An old key that is in use wins over its prompt, so it has to follow the prompt's text.
fn write_old_texts(file: &mut Value, old: &Preset, new: &Preset) {
    for (id, key) in OLD_TEXTS {
        if file[key].is_truthy()
            && let (Some(was), Some(is)) = (old.item(id), new.item(id))
            && was.text != is.text
        {
            file[key] = (*is.text).into();
        }
    }
}

pub fn write_extras(file: &mut Value, preset: &Preset) {
    let stored = &file["extensions"]["promptree"];
    match extras::rewritten(stored, preset) {
        Some(extras) => set_at(file, "/extensions/promptree", extras),
        None if stored.is_null() => {}
        None => {
            remove_key(&mut file["extensions"], "promptree");
            if file["extensions"] == json!({}) {
                remove_key(file, "extensions");
            }
        }
    }
}

fn prompts_by_id(preset: &Preset) -> FxHashMap<&ItemId, &Arc<Item>> {
    preset
        .items
        .iter()
        .filter(|item| is_prompt(item))
        .map(|item| (&item.id, item))
        .collect()
}

/// The file's prompts with the changes from `old` to `new`, and then the added ones.
fn written_prompts(lists: &PromptLists, file: &Value, old: &Preset, new: &Preset) -> Vec<Value> {
    let before = prompts_by_id(old);
    let after = prompts_by_id(new);

    let mut stored_ids = FxHashSet::default();
    let mut prompts = Vec::new();
    for (id, stored) in lists.prompts(file) {
        let mut prompt = stored.clone();
        if let Some(id) = id
            && let Some(was) = before.get(&id)
            && stored_ids.insert(&was.id)
        {
            let Some(is) = after.get(&id) else { continue };
            if !Arc::ptr_eq(was, is) {
                carry_changes(&mut prompt, &written_prompt(was), written_prompt(is));
            }

            // The second of two prompts with one identifier needs its own before anything can refer to it.
            let first: ItemId = stored["identifier"].string().into();
            if first != id && (is.listed || new.item(&first).is_none()) {
                prompt["identifier"] = (*id).into();
            }
        }
        prompts.push(prompt);
    }

    let mut unstored: Vec<&Arc<Item>> = after
        .into_values()
        .filter(|item| !stored_ids.contains(&item.id))
        .collect();
    unstored.sort_by_key(|item| &item.id);
    for item in unstored {
        // A built-in prompt that the file lacks is added only once it differs from the one SillyTavern would restore.
        let prompt = written_prompt(item);
        if before
            .get(&item.id)
            .is_none_or(|was| written_prompt(was) != prompt)
        {
            prompts.push(prompt.into());
        }
    }
    prompts
}

/// The preset's order. Each switch is the one in effect, so that SillyTavern sends what we show.
pub fn written_order(preset: &Preset, stored: &FxHashMap<ItemId, &Value>) -> Value {
    let mut order = Vec::new();
    for (item, silencer) in preset.items.iter().zip(preset.silencers()) {
        if !item.listed || item.is_folder() {
            continue;
        }

        let is_on = item.enabled && silencer.is_none();
        let id = match &item.kind {
            Kind::Repeat(id) | Kind::Dangling(id) => id,
            _ => &item.id,
        };
        let mut entry = match stored.get(&item.id) {
            Some(&entry) => entry.clone(),
            None => json!({ "identifier": **id, "enabled": is_on }),
        };
        if entry["enabled"].is_truthy() != is_on && entry.is_object() {
            entry["enabled"] = is_on.into();
        }
        order.push(entry);
    }
    order.into()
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
    let order = written_order(preset, &FxHashMap::default());

    let export = json!({
        "version": 1,
        "type": "full",
        "data": { "prompts": prompts, "prompt_order": order },
    });
    javascript::escape_halves(&format!("{export:#}\n")).into_owned()
}
