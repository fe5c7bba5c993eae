//! The folders that a user made in a SillyTavern preset. Each is stored as a list of its prompts, and is found again
//! wherever those are in the order.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::formats::native::is_default;
use crate::model::{Item, ItemId, Kind, Preset};

/// How many prompts in a row SillyTavern may have put among a folder's own without ending it.
const MAX_STRAYS: usize = 2;

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredFolder {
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

impl StoredFolder {
    fn item(&self, parent: Option<ItemId>, off: &FxHashSet<ItemId>) -> Arc<Item> {
        Arc::new(Item {
            name: self.name.clone(),
            parent,
            pick_one: self.pick_one,
            enabled: !off.contains(&self.id),
            ..Item::new(&self.id, Kind::Folder)
        })
    }
}

/// The preset's folders, but for those that its names draw.
pub fn written(preset: &Preset) -> Vec<StoredFolder> {
    let mut preset = preset.clone();
    preset.erase_drawn();

    let mut folders = Vec::new();
    for (index, item) in preset.items.iter().enumerate() {
        if !item.is_folder() {
            continue;
        }

        let rows = preset.subtree(index);
        let prompts: Vec<ItemId> = preset.items[rows.clone()]
            .iter()
            .filter(|row| !row.is_folder())
            .map(|row| row.id.clone())
            .collect();
        let before = match preset.items.get(rows.end) {
            Some(next) if prompts.is_empty() && next.listed && next.parent == item.parent => {
                Some(next.id.clone())
            }
            _ => None,
        };
        folders.push(StoredFolder {
            id: item.id.clone(),
            name: item.name.clone(),
            parent: item.parent.clone(),
            pick_one: item.pick_one,
            prompts,
            before,
        });
    }
    folders
}

/// Puts the stored folders around the flat rows of `preset`.
pub fn add(preset: &mut Preset, stored: &[StoredFolder], off: &FxHashSet<ItemId>) {
    let mut taken: FxHashSet<ItemId> = preset.items.iter().map(|item| item.id.clone()).collect();
    let mut folders = Vec::new();
    for folder in stored {
        if taken.insert(folder.id.clone()) {
            folders.push(folder);
        }
    }

    let mut placed: FxHashSet<&ItemId> = FxHashSet::default();
    for folder in &folders {
        let parent = folder
            .parent
            .clone()
            .filter(|parent| placed.contains(parent));
        let Some(run) = longest_run(preset, folder, parent.as_ref()) else {
            continue;
        };

        for item in &mut preset.items[run.clone()] {
            Arc::make_mut(item).parent = Some(folder.id.clone());
        }
        preset.items.insert(run.start, folder.item(parent, off));
        placed.insert(&folder.id);
    }

    // The rest are empty. The last goes first, since an empty folder may be placed by the empty folder after it.
    let indices: FxHashMap<&ItemId, usize> = folders
        .iter()
        .enumerate()
        .map(|(index, folder)| (&folder.id, index))
        .collect();
    for (index, folder) in folders.iter().enumerate().rev() {
        if placed.contains(&folder.id) {
            continue;
        }

        let parent = folder
            .parent
            .clone()
            .filter(|parent| indices.get(parent).is_some_and(|&outer| outer < index));
        let next = folder.before.as_ref().and_then(|id| preset.index_of(id));
        let at = next.unwrap_or(preset.items.len());
        preset.items.insert(at, folder.item(parent, off));
    }

    *preset = std::mem::take(preset).into_tree_order();
}

/// The longest stretch of `parent`'s children that are still together, of those the folder lists.
fn longest_run(
    preset: &Preset,
    folder: &StoredFolder,
    parent: Option<&ItemId>,
) -> Option<Range<usize>> {
    let members: FxHashSet<&ItemId> = folder.prompts.iter().collect();
    let is_free = |item: &Item| item.listed && !item.is_folder() && item.parent.as_ref() == parent;
    let found: Vec<usize> = (0..preset.items.len())
        .filter(|&at| is_free(&preset.items[at]) && members.contains(&preset.items[at].id))
        .collect();

    let runs = found.chunk_by(|&a, &b| {
        b - a <= MAX_STRAYS + 1 && preset.items[a..b].iter().all(|item| is_free(item))
    });
    // Of two that are equally long, the first wins.
    let longest = runs.rev().max_by_key(|run| run.len())?;
    Some(longest[0]..longest[longest.len() - 1] + 1)
}
