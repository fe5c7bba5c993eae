//! Reads a Chat Completion preset, or a Prompt Manager export.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::lists::{OLD_TEXTS, PromptLists};
use super::notices::notices;
use super::other_kinds::other_kind;
use super::prompt::read_prompt;
use super::{extras, read_settings};
use crate::formats::Fault;
use crate::formats::json::{LooseJson, parse};
use crate::formats::sillytavern::NOT_A_PRESET;
use crate::formats::sillytavern::script::read_scripts;
use crate::model::{Diagnostic, Item, ItemId, Kind, Preset, PresetFormat, Syntax, compat};

/// Fills in the lists that the file lacks, as SillyTavern keeps its present ones when such a preset is selected.
pub fn inherit(file: &mut Value, inherited: &Value) {
    for key in ["prompts", "prompt_order"] {
        if file.get(key).is_none() && file.get("data").is_none() && inherited[key].is_array() {
            file[key] = inherited[key].clone();
        }
    }
}

/// Refuses a file that is no preset, and says what it is if that can be told.
fn check_is_preset(file: &Value, has_settings: bool) -> Result<(), Fault> {
    let Some(keys) = file.as_object() else {
        return Err(Fault::new(
            "this is not a preset, which is a JSON object; a list of messages goes after --chat",
        ));
    };

    let has = |key: &str| keys.contains_key(key);
    if !has("prompts") && (has("first_mes") || file["data"].get("first_mes").is_some()) {
        return Err(Fault::new(NOT_A_PRESET));
    }
    if !has("prompts") && has("entries") {
        return Err(Fault::new(
            "this is a lorebook, not a preset; pass it with --lorebook",
        ));
    }

    if let Some(kind) = other_kind(file) {
        return Err(Fault::new(format!(
            "this is a SillyTavern {kind}, not a Chat Completion preset; those are in the folder \"OpenAI Settings\""
        )));
    }

    let is_preset = has_settings
        || has("prompts")
        || has("prompt_order")
        || has("extensions")
        || file["data"]["prompts"].is_array()
        || OLD_TEXTS.iter().any(|(_, key)| has(key));
    if !keys.is_empty() && !is_preset {
        return Err(Fault::new(
            "this is not a SillyTavern Chat Completion preset: it has no prompts and none of its settings",
        ));
    }

    for key in ["prompts", "prompt_order"] {
        if !file[key].is_null() && !file[key].is_array() {
            return Err(Fault::new("\"prompts\" and \"prompt_order\" must be lists"));
        }
    }
    Ok(())
}

pub fn read_preset(
    text: &str,
    name: &str,
    inherited: &Value,
) -> Result<(Preset, Vec<Diagnostic>), Fault> {
    let mut file = parse(text)?;
    let settings = read_settings(&file);
    let has_settings = !settings.values.is_empty() || !settings.models.is_empty();
    check_is_preset(&file, has_settings)?;
    inherit(&mut file, inherited);

    let mut preset = Preset {
        name: name.to_owned(),
        syntax: Syntax::SillyTavern,
        compat: true,
        format: PresetFormat::SillyTavern,
        items: rows(&file, name).into_iter().map(Arc::new).collect(),
        settings: Arc::new(settings),
        scripts: Arc::new(read_scripts(&file["extensions"]["regex_scripts"])),
        ..Preset::default()
    };
    extras::read(&file["extensions"]["promptree"], &mut preset)?;
    Ok((preset, notices(&file)))
}

/// The order's rows, then the prompts that it leaves out.
fn rows(file: &Value, name: &str) -> Vec<Item> {
    let lists = PromptLists::of(file);
    let prompts = prompts(&lists, file, name);
    let indices: FxHashMap<ItemId, usize> = prompts
        .iter()
        .enumerate()
        .map(|(index, prompt)| (prompt.id.clone(), index))
        .collect();
    let mut unplaced: Vec<Option<Item>> = prompts.into_iter().map(Some).collect();

    let mut rows = Vec::with_capacity(unplaced.len());
    for OrderEntry {
        row,
        prompt,
        enabled,
    } in order(&lists, file)
    {
        let item = match indices.get(&prompt) {
            Some(&index) => match unplaced[index].take() {
                Some(item) => item,
                None => Item::new(&row, Kind::Repeat(prompt)),
            },
            None => Item::new(&row, Kind::Dangling(prompt)),
        };
        rows.push(Item { enabled, ..item });
    }

    for item in unplaced.into_iter().flatten() {
        rows.push(Item {
            listed: false,
            enabled: false,
            ..item
        });
    }
    rows
}

/// The file's prompts, then the built-in ones that it lacks.
fn prompts(lists: &PromptLists, file: &Value, name: &str) -> Vec<Item> {
    let stored = lists
        .prompts(file)
        .into_iter()
        .filter_map(|(id, prompt)| Some(read_prompt(&id?, prompt)));

    let mut seen = FxHashSet::default();
    let mut prompts = Vec::new();
    for mut prompt in stored.chain(compat::built_ins()) {
        if name != "Default"
            && let Some((_, key)) = OLD_TEXTS.iter().find(|(id, _)| **id == *prompt.id)
            && let Some(old_text) = file[key].non_empty()
        {
            prompt.text = old_text.into();
        }
        if seen.insert(prompt.id.clone()) {
            prompts.push(prompt);
        }
    }
    prompts
}

struct OrderEntry {
    /// The id of its row, which differs from the prompt's where the order names that again.
    row: ItemId,
    prompt: ItemId,
    enabled: bool,
}

/// The file's order, or the default one if it has none.
fn order(lists: &PromptLists, file: &Value) -> Vec<OrderEntry> {
    match lists.order(file) {
        Some(entries) => entries
            .into_iter()
            .map(|(row, entry)| OrderEntry {
                row,
                prompt: entry["identifier"].string().into(),
                enabled: entry["enabled"].is_truthy(),
            })
            .collect(),
        None => compat::built_ins()
            .map(|item| OrderEntry {
                row: item.id.clone(),
                prompt: item.id,
                enabled: item.enabled,
            })
            .collect(),
    }
}
