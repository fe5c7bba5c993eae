//! What SillyTavern has no field for, kept under `extensions.promptree`.
//!
//! SillyTavern may have changed the order since, and knows nothing of this. Where the two disagree, the order wins.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::folders::{self, StoredFolder};
use crate::formats::Fault;
use crate::formats::json::{into_object, members_where};
use crate::formats::native::{StateTable, is_default};
use crate::model::{Item, ItemId, MAX_NESTING, Preset};

const FORMAT: u64 = 1;
const OWN_KEYS: [&str; 9] = [
    "format",
    "folders",
    "off",
    "remembered",
    "section_ends",
    "variants",
    "states",
    "notes",
    "ignore",
];

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// Each before those inside it.
    #[serde(skip_serializing_if = "is_default")]
    folders: Vec<StoredFolder>,
    /// Folders that are off, those drawn in names too.
    #[serde(skip_serializing_if = "is_default")]
    off: Vec<ItemId>,
    /// Prompts that are off in the order only because a folder is.
    #[serde(skip_serializing_if = "is_default")]
    remembered: Vec<ItemId>,
    #[serde(skip_serializing_if = "is_default")]
    section_ends: BTreeMap<ItemId, String>,
    #[serde(skip_serializing_if = "is_default")]
    variants: BTreeMap<ItemId, StoredVariants>,
    #[serde(skip_serializing_if = "is_default")]
    states: BTreeMap<String, StateTable>,
    #[serde(skip_serializing_if = "is_default")]
    notes: BTreeMap<ItemId, ItemNotes>,
    #[serde(skip_serializing_if = "is_default")]
    ignore: Vec<String>,
}

/// What only we read of a row.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct ItemNotes {
    /// For a folder that is drawn in names. A stored folder has its own key for it.
    #[serde(skip_serializing_if = "is_default")]
    pick_one: bool,
    #[serde(skip_serializing_if = "is_default")]
    category: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    limit: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    ignore: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct StoredVariants {
    in_use: Option<String>,
    others: BTreeMap<String, Arc<str>>,
}

pub fn written(preset: &Preset) -> Extras {
    let mut extras = Extras {
        folders: folders::written(preset),
        states: preset
            .states
            .iter()
            .map(|(name, state)| (name.clone(), state.into()))
            .collect(),
        ignore: preset.ignore.clone(),
        ..Extras::default()
    };
    for (item, silencer) in preset.items.iter().zip(preset.silencers()) {
        extras.add_item(item, silencer.is_some());
    }
    extras
}

impl Extras {
    /// `is_silenced` if a folder above the item is off.
    fn add_item(&mut self, item: &Item, is_silenced: bool) {
        let id = &item.id;
        if item.is_folder() && !item.enabled {
            self.off.push(id.clone());
        }
        if !item.is_folder() && item.enabled && is_silenced {
            self.remembered.push(id.clone());
        }
        if let Some(level) = item.closes {
            self.section_ends.insert(id.clone(), level.to_string());
        }
        if item.variant.is_some() || !item.variants.is_empty() {
            let variants = StoredVariants {
                in_use: item.variant.clone(),
                others: item.variants.clone(),
            };
            self.variants.insert(id.clone(), variants);
        }

        let notes = ItemNotes {
            pick_one: item.pick_one && item.is_drawn_folder(),
            category: item.category.map(|category| category.to_string()),
            limit: item.limit,
            ignore: item.ignore.clone(),
        };
        if !is_default(&notes) {
            self.notes.insert(id.clone(), notes);
        }
    }
}

/// The preset's extras, with the keys of `stored` that we do not know. `None` if there is nothing to keep.
pub fn rewritten(stored: &Value, preset: &Preset) -> Option<Value> {
    let mut members = into_object(serde_json::to_value(written(preset)).unwrap_or_default());
    members.extend(members_where(stored, |key, _| !OWN_KEYS.contains(&key)));
    if members.is_empty() {
        return None;
    }

    let mut extras = into_object(json!({ "format": FORMAT }));
    extras.extend(members);
    Some(extras.into())
}

/// Turns the flat rows of `preset` into its tree.
pub fn read(stored: &Value, preset: &mut Preset) -> Result<(), Fault> {
    let mut extras = parse(stored)?;
    let off: FxHashSet<ItemId> = extras.off.into_iter().collect();

    folders::add(preset, &extras.folders, &off);
    if preset.depths().into_iter().any(|depth| depth > MAX_NESTING) {
        return Err(Fault::new(format!(
            "extensions.promptree nests folders more than {MAX_NESTING} deep"
        )));
    }

    // The ends of sections must be known before folders are drawn from the names.
    for item in preset.items.iter_mut().map(Arc::make_mut) {
        item.closes = extras
            .section_ends
            .get(&item.id)
            .and_then(|level| level.parse().ok());
        if let Some(variants) = extras.variants.remove(&item.id) {
            item.variant = variants.in_use;
            item.variants = variants.others;
        }
    }
    preset.draw_folders(&off);

    // Drawn folders can have notes too.
    for item in preset.items.iter_mut().rev().map(Arc::make_mut) {
        if let Some(notes) = extras.notes.remove(&item.id) {
            item.category = notes.category.and_then(|name| name.parse().ok());
            item.pick_one |= notes.pick_one && item.is_drawn_folder();
            item.limit = notes.limit;
            item.ignore = notes.ignore;
        }
    }

    switch_on_folders_in_use(preset);
    switch_on_remembered(preset, &extras.remembered.into_iter().collect());
    preset.ignore = extras.ignore;
    let states = extras.states.into_iter();
    preset.states = Arc::new(states.map(|(name, state)| (name, state.into())).collect());
    Ok(())
}

fn parse(stored: &Value) -> Result<Extras, Fault> {
    if let Some(format) = stored["format"].as_u64()
        && format > FORMAT
    {
        let cause = Fault::newer_format(format, FORMAT);
        return Err(Fault::new(format!("extensions.promptree: {cause}")));
    }

    match Option::<Extras>::deserialize(stored) {
        Ok(extras) => Ok(extras.unwrap_or_default()),
        Err(error) => Err(Fault::new(format!(
            "extensions.promptree is damaged ({error}); correct or remove it"
        ))),
    }
}

/// A prompt that is on in the order is sent by SillyTavern, so no folder above it can be off.
fn switch_on_folders_in_use(preset: &mut Preset) {
    let mut holds_one_on = vec![false; preset.items.len()];
    for (index, parent) in preset.parents().into_iter().enumerate().rev() {
        let item = Arc::make_mut(&mut preset.items[index]);
        item.enabled |= holds_one_on[index];
        if let Some(parent) = parent {
            holds_one_on[parent] |= holds_one_on[index] || (item.enabled && !item.is_folder());
        }
    }
}

/// Gives their own switches back to the prompts that are off in the order only because a folder still is.
fn switch_on_remembered(preset: &mut Preset, remembered: &FxHashSet<ItemId>) {
    for (silencer, item) in preset.silencers().into_iter().zip(&mut preset.items) {
        if silencer.is_some() && remembered.contains(&item.id) {
            Arc::make_mut(item).enabled = true;
        }
    }
}
