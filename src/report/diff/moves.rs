//! Which entries of two matched lists have moved, and the order in which to list them.

use std::collections::BTreeMap;

use crate::model::{Item, Kind, Preset};
use crate::upgrade::Pairs;

/// An entry's index in the old list and in the new one, where it has one.
pub type IndexPair = [Option<usize>; 2];

/// Each entry of either list with its match. They are in the new order, and a removed entry is after the one it followed.
pub fn in_order(pairs: &Pairs) -> Vec<IndexPair> {
    let mut all = Vec::new();
    for (new, &old) in pairs.back.iter().enumerate() {
        all.push((Some(new), [old, Some(new)]));
    }

    let mut follows = None;
    for (old, &new) in pairs.forward.iter().enumerate() {
        match new {
            Some(_) => follows = new,
            None => all.push((follows, [Some(old), None])),
        }
    }

    all.sort_by_key(|&(place, _)| place);
    all.into_iter().map(|(_, pair)| pair).collect()
}

/// The fewest entries that must have moved: those outside a longest increasing subsequence. The entries come in their
/// old order, and each is given by its new index.
pub fn displaced(new_indices: &[usize]) -> Vec<usize> {
    // For each length, the entry that ends the best subsequence of that length.
    let mut ends: Vec<usize> = Vec::new();
    // For each entry, the one before it in its subsequence.
    let mut previous: Vec<Option<usize>> = Vec::new();
    for (at, index) in new_indices.iter().enumerate() {
        let length = ends.partition_point(|&end| new_indices[end] < *index);
        previous.push(ends[..length].last().copied());
        if length == ends.len() {
            ends.push(at);
        } else {
            ends[length] = at;
        }
    }

    let mut stayed = vec![false; new_indices.len()];
    let mut next = ends.last().copied();
    while let Some(at) = next {
        stayed[at] = true;
        next = previous[at];
    }

    let moved = (0..new_indices.len()).filter(|&at| !stayed[at]);
    moved.map(|at| new_indices[at]).collect()
}

/// A drawn folder only pictures the order, and so has no place of its own.
pub fn is_drawn(item: &Item) -> bool {
    matches!(item.kind, Kind::DrawnFolder(_))
}

/// Where an item is in its tree, by the indices of other items.
#[derive(Clone, Copy)]
pub struct TreePosition {
    /// The real folder that it is in.
    folder: Option<usize>,
    /// The sibling above it.
    above: Option<usize>,
}

impl TreePosition {
    /// The position of each item.
    pub fn all_in(preset: &Preset) -> Vec<Self> {
        let mut positions: Vec<Self> = Vec::new();
        let mut last_in_folder = BTreeMap::new();
        for (index, parent) in preset.parents().into_iter().enumerate() {
            let folder = match parent {
                Some(parent) if is_drawn(&preset.items[parent]) => positions[parent].folder,
                parent => parent,
            };
            let mut above = None;
            if !is_drawn(&preset.items[index]) {
                above = last_in_folder.insert(folder, index);
            }
            positions.push(Self { folder, above });
        }
        positions
    }

    pub fn describe(self, preset: &Preset) -> String {
        let among_siblings = match self.above {
            Some(above) => format!("after \"{}\"", preset.items[above].name),
            None => "first".to_owned(),
        };
        match self.folder {
            Some(folder) => format!("{among_siblings} in \"{}\"", preset.items[folder].name),
            None => among_siblings,
        }
    }
}

/// For each item of the new preset, whether it has moved. A folder takes its items along, and they have not moved.
pub fn moved_items(
    [old, new]: [&Preset; 2],
    pairs: &Pairs,
    positions: &[Vec<TreePosition>; 2],
) -> Vec<bool> {
    let mut moved = vec![false; new.items.len()];
    // The items that are still in the same folder, in their old order.
    let mut stayed_in: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
    for (was, &is) in pairs.forward.iter().enumerate() {
        let Some(is) = is else { continue };
        if is_drawn(&new.items[is]) {
            continue;
        }

        let folder = positions[1][is].folder;
        let same_folder = match (positions[0][was].folder, folder) {
            (Some(old_folder), Some(_)) => pairs.forward[old_folder] == folder,
            (None, None) => true,
            _ => false,
        };
        let listed = new.items[is].listed;
        if !same_folder || old.items[was].listed != listed {
            moved[is] = true;
        } else if listed {
            stayed_in.entry(folder).or_default().push(is);
        }
    }

    for siblings in stayed_in.values() {
        for index in displaced(siblings) {
            moved[index] = true;
        }
    }
    moved
}
