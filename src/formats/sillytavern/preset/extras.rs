//! What SillyTavern has no field for, kept under `extensions.promptree`.
//!
//! SillyTavern may have changed the order since, and knows nothing of this. Where the two disagree, the order wins.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::formats::Fault;
use crate::formats::json::{Loose, Object, into_object};
use crate::formats::native::{StateTable, is_default};
use crate::model::{Item, ItemId, Kind, MAX_NESTING, Preset};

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
/// How many prompts in a row SillyTavern may have put among a folder's own without ending it.
const MAX_STRAYS: usize = 2;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// Each before those inside it.
    #[serde(skip_serializing_if = "is_default")]
    folders: Vec<Folder>,
    /// Folders that are off, those drawn in names too.
    #[serde(skip_serializing_if = "is_default")]
    off: Vec<ItemId>,
    /// Prompts that are off in the order only because a folder is.
    #[serde(skip_serializing_if = "is_default")]
    remembered: Vec<ItemId>,
    #[serde(skip_serializing_if = "is_default")]
    section_ends: BTreeMap<ItemId, String>,
    #[serde(skip_serializing_if = "is_default")]
    variants: BTreeMap<ItemId, Variants>,
    #[serde(skip_serializing_if = "is_default")]
    states: BTreeMap<String, StateTable>,
    #[serde(skip_serializing_if = "is_default")]
    notes: BTreeMap<ItemId, Notes>,
    #[serde(skip_serializing_if = "is_default")]
    ignore: Vec<String>,
}

/// What only our own reports read of a row.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    #[serde(skip_serializing_if = "is_default")]
    category: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    limit: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    ignore: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Folder {
    id: ItemId,
    name: String,
    #[serde(skip_serializing_if = "is_default")]
    parent: Option<ItemId>,
    #[serde(skip_serializing_if = "is_default")]
    pick_one: bool,
    /// All that are inside it, at any depth.
    prompts: Vec<ItemId>,
    /// For a folder with no prompts to place it: its next sibling.
    #[serde(skip_serializing_if = "is_default")]
    before: Option<ItemId>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Variants {
    in_use: Option<String>,
    others: BTreeMap<String, Arc<str>>,
}

pub fn written(preset: &Preset) -> Extras {
    let mut real = preset.clone();
    real.erase_drawn();
    let folder = |(index, item): (usize, &Arc<Item>)| {
        let rows = real.subtree(index);
        let prompts: Vec<ItemId> = real.items[rows.clone()]
            .iter()
            .filter(|row| !row.is_folder())
            .map(|row| row.id.clone())
            .collect();
        let next = real
            .items
            .get(rows.end)
            .filter(|next| prompts.is_empty() && next.listed && next.parent == item.parent);
        let (id, name, parent) = (item.id.clone(), item.name.clone(), item.parent.clone());
        Folder {
            id,
            name,
            parent,
            pick_one: item.pick_one,
            before: next.map(|next| next.id.clone()),
            prompts,
        }
    };
    let items = || preset.items.iter();
    let silenced = items()
        .zip(preset.silencers())
        .filter(|(item, silencer)| item.enabled && !item.is_folder() && silencer.is_some());
    let with_variants = items().filter(|item| item.variant.is_some() || !item.variants.is_empty());
    let notes = |item: &Arc<Item>| {
        let category = item.category.map(|category| category.to_string());
        (
            item.id.clone(),
            Notes {
                category,
                limit: item.limit,
                ignore: item.ignore.clone(),
            },
        )
    };
    Extras {
        notes: items()
            .map(notes)
            .filter(|(_, notes)| !is_default(notes))
            .collect(),
        ignore: preset.ignore.clone(),
        folders: real
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.is_folder())
            .map(folder)
            .collect(),
        off: items()
            .filter(|item| item.is_folder() && !item.enabled)
            .map(|item| item.id.clone())
            .collect(),
        remembered: silenced.map(|(item, _)| item.id.clone()).collect(),
        section_ends: items()
            .filter_map(|item| Some((item.id.clone(), item.closes?.to_string())))
            .collect(),
        variants: with_variants
            .map(|item| {
                (
                    item.id.clone(),
                    Variants {
                        in_use: item.variant.clone(),
                        others: item.variants.clone(),
                    },
                )
            })
            .collect(),
        states: preset
            .states
            .iter()
            .map(|(name, state)| (name.clone(), state.into()))
            .collect(),
    }
}

/// `None` if there is nothing to keep.
pub fn rewritten(stored: &Value, preset: &Preset) -> Option<Value> {
    let mut extras: Object = into_object(serde_json::to_value(written(preset)).unwrap_or_default());
    extras.extend(
        stored
            .members()
            .filter(|(key, _)| !OWN_KEYS.contains(&key.as_str()))
            .map(|(key, value)| (key.clone(), value.clone())),
    );
    (!extras.is_empty()).then(|| {
        [("format".to_owned(), FORMAT.into())]
            .into_iter()
            .chain(extras)
            .collect()
    })
}

/// Turns the flat rows of `preset` into its tree.
pub fn read(stored: &Value, preset: &mut Preset) -> Result<(), Fault> {
    if let Some(format) = stored["format"].as_u64().filter(|&format| format > FORMAT) {
        return Err(Fault::new(format!(
            "extensions.promptree: {}",
            Fault::newer_format(format, FORMAT)
        )));
    }
    let extras = Option::<Extras>::deserialize(stored).map_err(|error| {
        Fault::new(format!(
            "extensions.promptree is damaged ({error}); correct or remove it"
        ))
    })?;
    let mut extras = extras.unwrap_or_default();
    let off: FxHashSet<ItemId> = extras.off.into_iter().collect();
    add_folders(preset, &extras.folders, &off);
    for item in &mut preset.items {
        let item = Arc::make_mut(item);
        item.closes = extras
            .section_ends
            .get(&item.id)
            .and_then(|level| level.parse().ok());
        if let Some(Variants { in_use, others }) = extras.variants.remove(&item.id) {
            (item.variant, item.variants) = (in_use, others);
        }
    }
    if preset.depths().into_iter().any(|depth| depth > MAX_NESTING) {
        return Err(Fault::new(format!(
            "extensions.promptree nests folders more than {MAX_NESTING} deep"
        )));
    }
    preset.draw_folders(&off);

    let mut holds_one_on = vec![false; preset.items.len()];
    for (index, parent) in preset.parents().into_iter().enumerate().rev() {
        let item = Arc::make_mut(&mut preset.items[index]);
        item.enabled |= holds_one_on[index];
        if let Some(Notes {
            category,
            limit,
            ignore,
        }) = extras.notes.remove(&item.id)
        {
            (item.category, item.limit, item.ignore) =
                (category.and_then(|name| name.parse().ok()), limit, ignore);
        }
        if let Some(parent) = parent {
            holds_one_on[parent] |= holds_one_on[index] || (item.enabled && !item.is_folder());
        }
    }
    let remembered: FxHashSet<ItemId> = extras.remembered.into_iter().collect();
    for (silencer, item) in preset.silencers().into_iter().zip(&mut preset.items) {
        Arc::make_mut(item).enabled |= silencer.is_some() && remembered.contains(&item.id);
    }
    preset.ignore = extras.ignore;
    preset.states = Arc::new(
        extras
            .states
            .into_iter()
            .map(|(name, state)| (name, state.into()))
            .collect(),
    );
    Ok(())
}

fn add_folders(preset: &mut Preset, folders: &[Folder], off: &FxHashSet<ItemId>) {
    let mut taken: FxHashSet<ItemId> = preset.items.iter().map(|item| item.id.clone()).collect();
    let folders: Vec<&Folder> = folders
        .iter()
        .filter(|folder| taken.insert(folder.id.clone()))
        .collect();
    let row = |folder: &Folder, parent: Option<ItemId>| {
        let blank = Item::new(&folder.id, Kind::Folder);
        Arc::new(Item {
            name: folder.name.clone(),
            parent,
            pick_one: folder.pick_one,
            enabled: !off.contains(&folder.id),
            ..blank
        })
    };
    let mut placed: FxHashSet<&ItemId> = FxHashSet::default();
    for folder in &folders {
        let parent = folder
            .parent
            .clone()
            .filter(|parent| placed.contains(parent));
        if let Some(run) = longest_run(preset, folder, parent.as_ref()) {
            preset.items[run.clone()]
                .iter_mut()
                .for_each(|item| Arc::make_mut(item).parent = Some(folder.id.clone()));
            preset.items.insert(run.start, row(folder, parent));
            placed.insert(&folder.id);
        }
    }
    // Last first, since an empty folder may be placed by the empty folder after it.
    let known: FxHashMap<&ItemId, usize> = folders
        .iter()
        .enumerate()
        .map(|(index, folder)| (&folder.id, index))
        .collect();
    for (index, folder) in folders
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, folder)| !placed.contains(&folder.id))
    {
        let parent = folder
            .parent
            .clone()
            .filter(|parent| known.get(parent).is_some_and(|&outer| outer < index));
        let at = folder
            .before
            .as_ref()
            .and_then(|next| preset.index_of(next));
        preset
            .items
            .insert(at.unwrap_or(preset.items.len()), row(folder, parent));
    }
    *preset = std::mem::take(preset).into_tree_order();
}

/// The longest stretch of `parent`'s children that are still together, of those the folder lists.
fn longest_run(preset: &Preset, folder: &Folder, parent: Option<&ItemId>) -> Option<Range<usize>> {
    let members: FxHashSet<&ItemId> = folder.prompts.iter().collect();
    let is_free = |item: &Item| item.listed && !item.is_folder() && item.parent.as_ref() == parent;
    let found: Vec<usize> = (0..preset.items.len())
        .filter(|&at| is_free(&preset.items[at]) && members.contains(&preset.items[at].id))
        .collect();
    let runs = found.chunk_by(|&a, &b| {
        b - a <= MAX_STRAYS + 1 && preset.items[a..b].iter().all(|item| is_free(item))
    });
    runs.rev()
        .max_by_key(|run| run.len())
        .map(|run| run[0]..run[run.len() - 1] + 1)
}
