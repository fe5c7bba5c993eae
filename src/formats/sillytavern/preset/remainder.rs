//! What a preset's file holds beyond the model. A converted preset carries it, and gives it back.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::extras;
use super::lists::{LIVE_ORDER, OLD_TEXTS, PromptLists};
use super::prompt::{read_prompt, written_prompt};
use super::settings::{read_settings, take_settings, write_settings};
use super::write::{is_prompt, write_extras, written_order};
use crate::formats::Fault;
use crate::formats::json::{LooseJson, Object, fresh, into_object, members_where, parse, set_at};
use crate::formats::sillytavern::script::{script_remainders, scripts_with_remainders};
use crate::model::{Item, Preset, Settings};

/// The remainder of `text`, which reads as `preset`, and the settings that are no longer in it.
pub fn remainder(text: &str, preset: &Preset) -> Result<(Value, Settings), Fault> {
    let mut file = parse(text)?;
    let settings = take_settings(&mut file);
    let lists = PromptLists::of(&file);
    let prompts = prompt_remainders(&lists, &file, preset);

    // An entry of the order is kept only for the keys that are not in the model.
    if let Some(pointer) = &lists.order
        && let Some(Value::Array(entries)) = file.pointer_mut(pointer)
    {
        entries.retain(|entry| {
            entry
                .members()
                .any(|(key, _)| key != "identifier" && key != "enabled")
        });
    }

    let mut file = into_object(file);
    if lists.prompts.starts_with("/data") {
        file.retain(|key, _| !["data", "type", "version"].contains(&key.as_str()));
    }
    file.insert("prompts".to_owned(), prompts.into());
    if let Some(Value::Object(extensions)) = file.get_mut("extensions") {
        reduce_extensions(extensions, preset);
    }

    file.retain(|key, value| !says_nothing(key, value));
    Ok((file.into(), settings))
}

/// Each prompt's idle keys, and the whole of any prompt that has no identifier.
fn prompt_remainders(lists: &PromptLists, file: &Value, preset: &Preset) -> Vec<Value> {
    let indices = preset.indices();
    let mut remainders = Vec::new();
    for (id, stored) in lists.prompts(file) {
        let Some(id) = id else {
            remainders.push(stored.clone());
            continue;
        };
        if let Some(&index) = indices.get(&*id) {
            remainders.extend(idle_keys(&preset.items[index], stored));
        }
    }
    remainders
}

/// Takes out of `extensions` what the model holds.
fn reduce_extensions(extensions: &mut Object, preset: &Preset) {
    if let Some(scripts) = extensions.get_mut("regex_scripts") {
        *scripts = script_remainders(scripts, &preset.scripts);
    }
    if let Some(stored) = extensions.shift_remove("promptree")
        && let Some(unknown) = extras::rewritten(&stored, &Preset::default())
    {
        extensions.insert("promptree".to_owned(), unknown);
    }
}

fn says_nothing(key: &str, value: &Value) -> bool {
    match key {
        "prompts" => value.items().is_empty(),
        "prompt_order" => *value == json!([{ "character_id": LIVE_ORDER, "order": [] }]),
        _ => false,
    }
}

/// The keys of a stored prompt that change nothing, such as its own `enabled`, and that a new one would not have.
fn idle_keys(item: &Item, stored: &Value) -> Option<Value> {
    let written = written_prompt(item);
    let idle = members_where(stored, |key, value| {
        written.get(key) != Some(value) && is_idle(item, key, value)
    });
    if idle.is_empty() {
        return None;
    }

    let mut keys = into_object(json!({ "identifier": *item.id }));
    keys.extend(idle);
    Some(keys.into())
}

/// Whether the prompt reads the same with this member as without.
fn is_idle(item: &Item, key: &str, value: &Value) -> bool {
    let usual = Value::from(written_prompt(item));
    let mut other = usual.clone();
    other[key] = value.clone();
    key != "identifier" && read_prompt(&item.id, &other) == read_prompt(&item.id, &usual)
}

/// The text of a new file, for a preset that has been fitted to this format.
pub fn create(preset: &Preset, remainder: &Value) -> String {
    let mut file = Value::from(into_object(remainder.clone()));
    write_settings(&mut file, &read_settings(remainder), &preset.settings);
    for (id, key) in OLD_TEXTS {
        if remainder[key].is_truthy() {
            file[key] = match preset.item(id) {
                Some(item) => (*item.text).into(),
                None => "".into(),
            };
        }
    }

    file["prompts"] = prompts_with_remainders(preset, remainder).into();
    let lists = PromptLists::of(&file);
    let order = written_order(preset, &lists.order_by_id(&file));
    lists.set_order(&mut file, order);

    let stored = &remainder["extensions"]["regex_scripts"];
    if !stored.is_null() || !preset.scripts.is_empty() {
        let scripts = scripts_with_remainders(&preset.scripts, stored);
        set_at(&mut file, "/extensions/regex_scripts", scripts);
    }
    write_extras(&mut file, preset);
    fresh(&file)
}

fn prompts_with_remainders(preset: &Preset, remainder: &Value) -> Vec<Value> {
    let kept: FxHashMap<_, _> = PromptLists::of(remainder)
        .prompts(remainder)
        .into_iter()
        .collect();

    let mut prompts = Vec::new();
    for item in preset.items.iter().filter(|item| is_prompt(item)) {
        let mut prompt = written_prompt(item);
        if let Some(stored) = kept.get(&Some(item.id.clone())) {
            prompt.extend(members_where(stored, |key, value| {
                is_idle(item, key, value)
            }));
        }
        prompts.push(prompt.into());
    }

    for prompt in remainder["prompts"].items() {
        if prompt["identifier"].text().is_none() {
            prompts.push(prompt.clone());
        }
    }
    prompts
}
