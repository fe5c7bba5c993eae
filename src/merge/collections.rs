//! Three-way merges of single values, lines, maps, sets and orders. The sides are always base, mine and theirs.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{DiffOp, TextMerge};

use crate::myers;

pub struct Chosen<T> {
    pub value: T,
    /// Both sides changed the value, differently.
    pub is_conflict: bool,
}

/// Chooses their value, unless I changed mine.
pub fn choose<T: PartialEq>([base, mine, theirs]: [T; 3]) -> Chosen<T> {
    if mine == base {
        return Chosen {
            value: theirs,
            is_conflict: false,
        };
    }
    Chosen {
        is_conflict: theirs != base && theirs != mine,
        value: mine,
    }
}

/// For a fact about the file, which no edit changes. The result is written to their file, so theirs wins a clash.
pub fn choose_or_theirs<T: PartialEq + Clone>([base, mine, theirs]: [&T; 3]) -> T {
    choose([base, theirs, mine]).value.clone()
}

/// The text with both sides' changes. `None` if they changed the same lines differently.
pub fn merge_lines([base, mine, theirs]: [&str; 3]) -> Option<String> {
    let merge = TextMerge::from_lines(base, mine, theirs);
    if merge.is_conflicted() {
        None
    } else {
        Some(merge.to_string())
    }
}

/// Merges entry by entry. `on_conflict` is given the key and their value.
pub fn merge_maps<K: Ord + Clone, V: PartialEq + Clone>(
    [base, mine, theirs]: [&BTreeMap<K, V>; 3],
    mut on_conflict: impl FnMut(&K, Option<&V>),
) -> BTreeMap<K, V> {
    let keys: BTreeSet<&K> = mine.keys().chain(theirs.keys()).collect();
    let mut merged = BTreeMap::new();
    for key in keys {
        let chosen = choose([base.get(key), mine.get(key), theirs.get(key)]);
        if chosen.is_conflict {
            on_conflict(key, theirs.get(key));
        }
        if let Some(value) = chosen.value {
            merged.insert(key.clone(), value.clone());
        }
    }
    merged
}

/// What either side added, without what either took out.
pub fn merge_sets([base, mine, theirs]: [&[String]; 3]) -> Vec<String> {
    if base == theirs {
        return mine.to_vec();
    }
    let kept = theirs
        .iter()
        .filter(|word| mine.contains(word) || !base.contains(word));
    let added = mine
        .iter()
        .filter(|word| !base.contains(word) && !theirs.contains(word));
    kept.chain(added).cloned().collect()
}

/// The ids that `side` added or moved.
fn displaced<'a, Id: Eq + Hash>(base: &[&'a Id], side: &[&'a Id]) -> FxHashSet<&'a Id> {
    let mut displaced: FxHashSet<&Id> = side.iter().copied().collect();
    for op in myers::diff(base, side) {
        if let DiffOp::Equal { .. } = op {
            for id in &side[op.new_range()] {
                displaced.remove(id);
            }
        }
    }
    displaced
}

/// The ids that were in the base, and that both sides moved.
pub fn moved_by_both<'a, Id: Eq + Hash>(
    [base, mine, theirs]: &[Vec<&'a Id>; 3],
) -> FxHashSet<&'a Id> {
    let by_me = displaced(base, mine);
    if by_me.is_empty() {
        return by_me;
    }
    let by_them = displaced(base, theirs);
    base.iter()
        .copied()
        .filter(|id| by_me.contains(id) && by_them.contains(id))
        .collect()
}

/// Their order, in which each id that I moved, that they lack or that is in `placed` follows the id that it follows
/// in mine. Ids that one side deleted are still in it.
pub fn merge_order<'a, Id: Eq + Hash>(
    [base, mine, theirs]: &[Vec<&'a Id>; 3],
    placed: &FxHashSet<Id>,
) -> Vec<&'a Id> {
    let known: FxHashSet<&Id> = theirs.iter().copied().collect();
    let mut moved = displaced(base, mine);
    for &id in mine {
        if !known.contains(id) || placed.contains(id) {
            moved.insert(id);
        }
    }

    let mut followers: FxHashMap<Option<&Id>, Vec<&Id>> = FxHashMap::default();
    let mut anchor = None;
    for &id in mine {
        if moved.contains(id) {
            followers.entry(anchor).or_default().push(id);
        } else {
            anchor = Some(id);
        }
    }

    let mut order = followers.remove(&None).unwrap_or_default();
    for &id in theirs {
        if !moved.contains(id) {
            order.push(id);
            order.extend(followers.remove(&Some(id)).unwrap_or_default());
        }
    }
    order
}
