//! Works out how to give my preset and the old one the ids that the new one uses.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::{IdMap, item_ids, script_ids};
use super::pairs::{MatchedBy, Pairs};
use super::similarity::are_alike;
use super::{NoteTopic, UpgradeNote};
use crate::model::{Item, ItemId, Preset, RegexScript, compat};

pub struct Alignment {
    pub old: IdMap,
    pub mine: IdMap,
    pub notes: Vec<UpgradeNote>,
}

pub fn align(sides: [&Preset; 3]) -> Alignment {
    let [old, mine, new] = sides;

    let item_pairs = [mine, new].map(|side| Pairs::of_items(old, side));
    let [old_items, my_items] = shared_ids(
        sides.map(item_ids),
        &item_pairs,
        [mine, new].map(|side| side.items.iter().map(|item| &*item.name).collect()),
        |my, their| is_same_item(&mine.items[my], &new.items[their]),
    );

    let [old_scripts, my_scripts] = shared_ids(
        sides.map(script_ids),
        &[mine, new].map(|side| Pairs::of_scripts(&old.scripts, &side.scripts)),
        [mine, new].map(|side| side.scripts.iter().map(|script| &*script.name).collect()),
        |my, their| is_same_script(&mine.scripts[my], &new.scripts[their]),
    );

    let [to_mine, to_new] = &item_pairs;
    let mut notes = Vec::new();
    notes.extend(warn_if_unrelated(old, mine, to_mine));
    notes.extend(warn_if_unrelated(old, new, to_new));
    notes.extend(note_guesses(old, new, to_new));

    Alignment {
        old: IdMap::new(old, old_items, old_scripts),
        mine: IdMap::new(mine, my_items, my_scripts),
        notes,
    }
}

/// Whether an item that I added is one that the author has added too.
fn is_same_item(mine: &Item, theirs: &Item) -> bool {
    if mine.kind != theirs.kind {
        false
    } else if mine.id == theirs.id {
        mine.name == theirs.name || are_alike(&mine.text, &theirs.text)
    } else {
        mine.name == theirs.name && mine.text == theirs.text
    }
}

fn is_same_script(mine: &RegexScript, theirs: &RegexScript) -> bool {
    mine.name == theirs.name && (mine.id == theirs.id || mine.find == theirs.find)
}

/// The new ids for the old list and for mine.
///
/// `is_same` recognises an entry that both of us added. It is given my index and the author's, for entries that share
/// an id or a name.
fn shared_ids(
    [old, mine, new]: [Vec<ItemId>; 3],
    [to_mine, to_new]: &[Pairs; 2],
    [my_names, new_names]: [Vec<&str>; 2],
    is_same: impl Fn(usize, usize) -> bool,
) -> [Vec<ItemId>; 2] {
    let mut added_by_author: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, id) in new.iter().enumerate() {
        if to_new.back[index].is_none() {
            added_by_author.entry(id).or_default().push(index);
            added_by_author
                .entry(new_names[index])
                .or_default()
                .push(index);
        }
    }

    let mut pool = IdPool {
        given: new.iter().cloned().collect(),
        reserved: mine.iter().chain(&old).collect(),
    };
    let mut claimed = FxHashSet::default();
    let mut my_ids = Vec::new();
    for (index, id) in mine.iter().enumerate() {
        if let Some(was) = to_mine.back[index]
            && let Some(theirs) = to_new.forward[was]
        {
            my_ids.push(new[theirs].clone());
            continue;
        }

        let namesakes = [&**id, my_names[index]].map(|key| added_by_author.get(key));
        let mut namesakes = namesakes.into_iter().flatten().flatten().copied();
        match namesakes.find(|&theirs| !claimed.contains(&theirs) && is_same(index, theirs)) {
            Some(theirs) => {
                claimed.insert(theirs);
                my_ids.push(new[theirs].clone());
            }
            None => my_ids.push(pool.take(id)),
        }
    }

    let mut old_ids = Vec::new();
    for (index, id) in old.iter().enumerate() {
        old_ids.push(match (to_new.forward[index], to_mine.forward[index]) {
            (Some(theirs), _) => new[theirs].clone(),
            (None, Some(my)) => my_ids[my].clone(),
            (None, None) => pool.take(id),
        });
    }
    [old_ids, my_ids]
}

/// Hands out ids for the entries that the new version lacks.
struct IdPool<'a> {
    given: FxHashSet<ItemId>,
    /// Ids that their owners may still ask for, so that no numbered id takes one.
    reserved: FxHashSet<&'a ItemId>,
}

impl IdPool<'_> {
    /// `wanted`, or the first of `wanted-2`, `wanted-3` and so on that is free.
    fn take(&mut self, wanted: &ItemId) -> ItemId {
        let mut id = wanted.clone();
        let mut number = 2;
        while self.given.contains(&id) || (id != *wanted && self.reserved.contains(&id)) {
            id = format!("{wanted}-{number}").into();
            number += 1;
        }
        self.given.insert(id.clone());
        id
    }
}

/// Lists the renamed items that were matched by likeness alone.
fn note_guesses(old: &Preset, new: &Preset, pairs: &Pairs) -> Vec<UpgradeNote> {
    let mut notes = Vec::new();
    for (index, was) in old.items.iter().enumerate() {
        let Some(found) = pairs.forward[index] else {
            continue;
        };
        let is = &new.items[found];
        let is_guess = matches!(
            pairs.by[index],
            MatchedBy::SimilarName | MatchedBy::SimilarText
        );
        if is_guess && was.name != is.name {
            let message = format!("\"{}\" is now \"{}\"", was.name, is.name);
            notes.push(UpgradeNote::new(NoteTopic::Guessed, Some(&is.id), message));
        }
    }
    notes
}

/// Warns if two presets have at most a quarter of their prompts in common.
fn warn_if_unrelated(a: &Preset, b: &Preset, pairs: &Pairs) -> Option<UpgradeNote> {
    let fewer = count_written_prompts(a).min(count_written_prompts(b));

    let mut shared = 0;
    for (was, found) in a.items.iter().zip(&pairs.forward) {
        let Some(found) = *found else {
            continue;
        };
        let is = &b.items[found];
        if !is_written_prompt(a, was) || !is_written_prompt(b, is) {
            continue;
        }

        // Every SillyTavern preset has the built-in ids, and a short id may be shared by chance.
        let may_be_chance =
            a.is_pinned(was) || (was.id == is.id && was.name != is.name && was.id.len() < 16);
        if fewer < 3 || !may_be_chance || are_alike(&was.text, &is.text) {
            shared += 1;
        }
    }

    if fewer == 0 || shared * 4 > fewer {
        return None;
    }
    let message = format!(
        "\"{}\" and \"{}\" have almost nothing in common: {shared} of {fewer} prompts match",
        a.name, b.name
    );
    Some(UpgradeNote::new(NoteTopic::Unrelated, None, message))
}

fn count_written_prompts(preset: &Preset) -> usize {
    let items = preset.items.iter();
    items.filter(|item| is_written_prompt(preset, item)).count()
}

/// Whether an item has a text, and not just the one that SillyTavern ships.
fn is_written_prompt(preset: &Preset, item: &Item) -> bool {
    let is_stock = preset.capabilities().pinned_built_ins
        && compat::built_in(&item.id).is_some_and(|stock| stock.text == item.text);
    item.has_text() && !item.text.is_empty() && !is_stock
}
