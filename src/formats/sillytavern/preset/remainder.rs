//! What a preset's file holds beyond the model. A converted preset carries it, and gives it back.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::extras;
use super::prompt::{read_prompt, written_prompt};
use super::read::{LIVE_ORDER, Lists, OLD_TEXTS};
use super::settings::{read_settings, take_settings, write_settings};
use super::write::{is_prompt, order, set, write_extras};
use crate::formats::Fault;
use crate::formats::json::{Loose, fresh, into_object, parse};
use crate::formats::sillytavern::script::{script_remainders, scripts_with_remainders};
use crate::model::{Item, ItemId, Preset, Settings};

/// The remainder of `text`, which reads as `preset`, and the settings that are no longer in it.
pub fn remainder(text: &str, preset: &Preset) -> Result<(Value, Settings), Fault> {
    let mut file = parse(text)?;
    let (settings, lists) = (take_settings(&mut file), Lists::of(&file));
    let indices = preset.indices();
    let of_prompt = |(id, stored): (Option<ItemId>, &Value)| match id {
        Some(id) => idle_keys(&preset.items[*indices.get(&*id)?], stored),
        None => Some(stored.clone()),
    };
    let prompts: Value = lists
        .prompts(&file)
        .into_iter()
        .filter_map(of_prompt)
        .collect();
    if let Some(Value::Array(entries)) = lists
        .order
        .as_ref()
        .and_then(|pointer| file.pointer_mut(pointer))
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
    file.insert("prompts".to_owned(), prompts);
    if let Some(Value::Object(extensions)) = file.get_mut("extensions") {
        if let Some(scripts) = extensions.get_mut("regex_scripts") {
            *scripts = script_remainders(scripts, &preset.scripts);
        }
        let ours = extensions.shift_remove("promptree");
        let unknown = ours.and_then(|stored| extras::rewritten(&stored, &Preset::default()));
        extensions.extend(unknown.map(|unknown| ("promptree".to_owned(), unknown)));
    }
    let says_nothing = |key: &str, value: &Value| match key {
        "prompts" => value.items().is_empty(),
        "prompt_order" => *value == json!([{ "character_id": LIVE_ORDER, "order": [] }]),
        _ => false,
    };
    file.retain(|key, value| !says_nothing(key, value));
    Ok((file.into(), settings))
}

/// The keys of a stored prompt that change nothing, such as its own `enabled`, and that a new one would not have.
fn idle_keys(item: &Item, stored: &Value) -> Option<Value> {
    let written = written_prompt(item);
    let idle = stored
        .members()
        .filter(|(key, value)| written.get(*key) != Some(value) && is_idle(item, key, value));
    let idle: Vec<(String, Value)> = idle
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    (!idle.is_empty()).then(|| {
        [("identifier".to_owned(), (*item.id).into())]
            .into_iter()
            .chain(idle)
            .collect()
    })
}

fn is_idle(item: &Item, key: &str, value: &Value) -> bool {
    let usual = Value::from(written_prompt(item));
    let mut other = usual.clone();
    other[key] = value.clone();
    key != "identifier" && read_prompt(&item.id, &other) == read_prompt(&item.id, &usual)
}

/// A new file for a flat preset.
pub fn create(preset: &Preset, remainder: &Value) -> String {
    let mut file = Value::from(into_object(remainder.clone()));
    write_settings(&mut file, &read_settings(remainder), &preset.settings);
    for (id, key) in OLD_TEXTS
        .into_iter()
        .filter(|(_, key)| remainder[key].is_truthy())
    {
        file[key] = preset.item(id).map_or("", |item| &item.text).into();
    }
    let kept: FxHashMap<_, _> = Lists::of(remainder)
        .prompts(remainder)
        .into_iter()
        .collect();
    let prompt = |item: &Arc<Item>| {
        let stored = kept
            .get(&Some(item.id.clone()))
            .into_iter()
            .flat_map(|stored| stored.members());
        let idle = stored
            .filter(|(key, value)| is_idle(item, key, value))
            .map(|(key, value)| (key.clone(), value.clone()));
        Value::from_iter(written_prompt(item).into_iter().chain(idle))
    };
    let unnamed = remainder["prompts"]
        .items()
        .iter()
        .filter(|prompt| prompt["identifier"].text().is_none())
        .cloned();
    file["prompts"] = preset
        .items
        .iter()
        .filter(|item| is_prompt(item))
        .map(prompt)
        .chain(unnamed)
        .collect();
    let lists = Lists::of(&file);
    let order = order(
        preset,
        &lists.order(&file).unwrap_or_default().into_iter().collect(),
    );
    match &lists.order {
        Some(pointer) => set(&mut file, pointer, order),
        None => {
            let live = json!({ "character_id": LIVE_ORDER, "order": order });
            file["prompt_order"] = remainder["prompt_order"]
                .items()
                .iter()
                .cloned()
                .chain([live])
                .collect();
        }
    }
    let stored = &remainder["extensions"]["regex_scripts"];
    if !stored.is_null() || !preset.scripts.is_empty() {
        set(
            &mut file,
            "/extensions/regex_scripts",
            scripts_with_remainders(&preset.scripts, stored),
        );
    }
    write_extras(&mut file, preset);
    fresh(&file)
}
