//! Reads a Chat Completion preset, or a Prompt Manager export.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::prompt::read_prompt;
use super::{extras, read_settings};
use crate::formats::Fault;
use crate::formats::json::{Loose, parse};
use crate::formats::sillytavern::NOT_A_PRESET;
use crate::formats::sillytavern::script::read_scripts;
use crate::model::{
    Diagnostic, Item, ItemId, Kind, Preset, PresetFormat, ProblemCode, Syntax, compat,
};

/// The `character_id` of the one order that SillyTavern uses.
pub const LIVE_ORDER: u32 = 100_001;
/// Keys from before the Prompt Manager. One that is not empty wins over its prompt's content.
pub const OLD_TEXTS: [(&str, &str); 3] = [
    (compat::MAIN, "main_prompt"),
    (compat::AUXILIARY, "nsfw_prompt"),
    (compat::POST_HISTORY, "jailbreak_prompt"),
];

/// Where a file keeps its prompts and their order, as JSON pointers.
pub struct Lists {
    pub prompts: &'static str,
    pub order: Option<String>,
}

impl Lists {
    pub fn of(file: &Value) -> Self {
        if file["data"]["prompts"].is_array() && file.get("prompts").is_none() {
            return Self {
                prompts: "/data/prompts",
                order: Some("/data/prompt_order".to_owned()),
            };
        }
        let live = file["prompt_order"]
            .items()
            .iter()
            .position(|order| order["character_id"].text() == Some(LIVE_ORDER.to_string()));
        Self {
            prompts: "/prompts",
            order: live.map(|index| format!("/prompt_order/{index}/order")),
        }
    }

    /// Each prompt with the id it has here. A second prompt with one identifier is `identifier#2`.
    pub fn prompts<'v>(&self, file: &'v Value) -> Vec<(Option<ItemId>, &'v Value)> {
        let mut seen = FxHashMap::default();
        let prompts = file.pointer(self.prompts).map_or(&[][..], Value::items);
        prompts
            .iter()
            .map(|prompt| {
                (
                    prompt["identifier"]
                        .text()
                        .map(|id| numbered(&mut seen, id, "#")),
                    prompt,
                )
            })
            .collect()
    }

    /// Each entry of the order with the id of its row, if there is an order.
    pub fn order<'v>(&self, file: &'v Value) -> Option<Vec<(ItemId, &'v Value)>> {
        let mut seen = FxHashMap::default();
        let entries = file
            .pointer(self.order.as_ref()?)
            .map_or(&[][..], Value::items);
        Some(
            entries
                .iter()
                .map(|entry| {
                    (
                        numbered(&mut seen, entry["identifier"].string(), "#again"),
                        entry,
                    )
                })
                .collect(),
        )
    }
}

fn numbered(seen: &mut FxHashMap<String, usize>, id: String, mark: &str) -> ItemId {
    match *seen
        .entry(id.clone())
        .and_modify(|count| *count += 1)
        .or_insert(1)
    {
        1 => id.into(),
        count => format!("{id}{mark}{count}").into(),
    }
}

/// Selecting a preset keeps whatever it has no key for.
pub fn inherit(file: &mut Value, inherited: &Value) {
    for key in ["prompts", "prompt_order"] {
        if file.get(key).is_none() && file.get("data").is_none() && inherited[key].is_array() {
            file[key] = inherited[key].clone();
        }
    }
}

fn check_kind(file: &Value, has_settings: bool) -> Result<(), Fault> {
    let has = |key: &str| file.get(key).is_some();
    let is_preset = has_settings
        || has("prompts")
        || has("prompt_order")
        || has("extensions")
        || file["data"]["prompts"].is_array();
    let mistake = match file.as_object() {
        None => {
            "this is not a preset, which is a JSON object; a list of messages goes after --chat"
        }
        _ if !has("prompts") && (has("first_mes") || file["data"].get("first_mes").is_some()) => {
            NOT_A_PRESET
        }
        _ if !has("prompts") && has("entries") => {
            "this is a lorebook, not a preset; pass it with --lorebook"
        }
        Some(keys)
            if !keys.is_empty() && !is_preset && !OLD_TEXTS.iter().any(|(_, key)| has(key)) =>
        {
            "this is not a SillyTavern Chat Completion preset: it has no prompts and none of its settings"
        }
        _ if ["prompts", "prompt_order"]
            .iter()
            .any(|key| !file[key].is_null() && !file[key].is_array()) =>
        {
            "\"prompts\" and \"prompt_order\" must be lists"
        }
        _ => return Ok(()),
    };
    Err(Fault::new(mistake))
}

pub fn read_preset(
    text: &str,
    name: &str,
    inherited: &Value,
) -> Result<(Preset, Vec<Diagnostic>), Fault> {
    let mut file = parse(text)?;
    let settings = read_settings(&file);
    check_kind(
        &file,
        !settings.values.is_empty() || !settings.models.is_empty(),
    )?;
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
    let lists = Lists::of(file);
    let stored = lists
        .prompts(file)
        .into_iter()
        .filter_map(|(id, prompt)| Some(read_prompt(&id?, prompt)));
    let mut prompts: Vec<Option<Item>> = Vec::new();
    let mut indices: FxHashMap<ItemId, usize> = FxHashMap::default();
    for mut prompt in stored.chain(compat::built_ins()) {
        let old_text = OLD_TEXTS
            .iter()
            .find(|(id, _)| **id == *prompt.id && name != "Default")
            .and_then(|(_, key)| file[key].non_empty());
        prompt.text = old_text.map_or(prompt.text, Into::into);
        if !indices.contains_key(&prompt.id) {
            indices.insert(prompt.id.clone(), prompts.len());
            prompts.push(Some(prompt));
        }
    }
    let order: Vec<(ItemId, ItemId, bool)> = match lists.order(file) {
        Some(entries) => entries
            .into_iter()
            .map(|(row, entry)| {
                (
                    row,
                    entry["identifier"].string().into(),
                    entry["enabled"].is_truthy(),
                )
            })
            .collect(),
        None => compat::built_ins()
            .map(|item| (item.id.clone(), item.id, item.enabled))
            .collect(),
    };
    let mut rows = Vec::with_capacity(prompts.len());
    for (row, id, enabled) in order {
        let item = match indices.get(&id) {
            Some(&index) => prompts[index]
                .take()
                .unwrap_or_else(|| Item::new(&row, Kind::Repeat(id))),
            None => Item::new(&row, Kind::Dangling(id)),
        };
        rows.push(Item { enabled, ..item });
    }
    rows.extend(prompts.into_iter().flatten().map(|item| Item {
        listed: false,
        enabled: false,
        ..item
    }));
    rows
}

fn is_filled(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => members.values().any(is_filled),
        other => other.is_truthy(),
    }
}

fn notices(file: &Value) -> Vec<Diagnostic> {
    let extensions = &file["extensions"];
    let add_on = |message: &str| {
        Diagnostic::new(
            ProblemCode::AddOn,
            format!("{message}; this is the request without that add-on"),
        )
    };
    let mut notices = Vec::new();
    if is_filled(&extensions["SPreset"]) {
        let squashes = extensions["SPreset"]["ChatSquash"]["enabled"].is_truthy();
        notices.push(add_on(if squashes {
            "SPreset's ChatSquash would rewrite the request"
        } else {
            "this preset holds settings for SPreset"
        }));
    }
    if is_filled(&extensions["tavern_helper"]) {
        notices.push(add_on(
            "this preset holds scripts or variables for tavern_helper, which are never run",
        ));
    }
    let stubs: FxHashSet<String> = file["prompts"]
        .items()
        .iter()
        .filter(|prompt| prompt["nemoPromptBody"].is_truthy())
        .map(|prompt| prompt["identifier"].string())
        .collect();
    if !stubs.is_empty() || extensions["nemoRecipeRuntime"].is_truthy() {
        let mut stubs: Vec<String> = stubs.into_iter().collect();
        stubs.sort();
        notices.extend(extensions["nemoRecipeRuntime"].is_truthy().then(|| {
            add_on("NemoPresetExt keeps some texts outside this preset (nemoRecipeRuntime)")
        }));
        notices.extend(stubs.into_iter().map(|id| {
            add_on("this is a stub; NemoPresetExt keeps its text elsewhere (nemoPromptBody)")
                .about(&id.into())
        }));
    }
    if file["wrap_in_quotes"].is_truthy() {
        notices.push(Diagnostic::new(
            ProblemCode::RetiredSetting,
            format!(
                "wrap_in_quotes is on, but does nothing in SillyTavern {}",
                compat::VERSION
            ),
        ));
    }
    notices
}
