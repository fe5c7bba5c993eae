//! Gives my preset and the old one the ids that the new one uses.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pairs::{MatchedBy, Pairs, are_alike};
use super::{NoteTopic, UpgradeNote};
use crate::model::{Item, ItemId, Kind, Preset, compat};

#[derive(Default)]
pub struct Ids {
    items: FxHashMap<ItemId, ItemId>,
    scripts: FxHashMap<ItemId, ItemId>,
}

impl Ids {
    pub fn item(&self, id: &ItemId) -> ItemId {
        self.items.get(id).unwrap_or(id).clone()
    }

    fn script(&self, id: &str) -> String {
        self.scripts.get(id).map_or(id, |id| id).to_owned()
    }

    fn new(preset: &Preset, mut items: Vec<ItemId>, scripts: Vec<ItemId>) -> Self {
        // A drawn folder's id is made of its header's.
        for (at, folder) in preset
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| matches!(item.kind, Kind::DrawnFolder(_)))
        {
            let prefix = folder
                .id
                .strip_suffix(&*preset.items[at + 1].id)
                .unwrap_or_default();
            items[at] = format!("{prefix}{}", items[at + 1]).into();
        }
        Self {
            items: item_ids(preset).into_iter().zip(items).collect(),
            scripts: script_ids(preset).into_iter().zip(scripts).collect(),
        }
    }

    /// The preset with these ids wherever it names an item or a script. It stands alone, and needs no `file`.
    pub fn given_to(&self, preset: &Preset) -> Preset {
        let mut preset = preset.clone();
        for item in preset.items.iter_mut().map(Arc::make_mut) {
            (item.id, item.parent, item.file) = (
                self.item(&item.id),
                item.parent.as_ref().map(|id| self.item(id)),
                None,
            );
            if let Kind::Repeat(of) = &mut item.kind {
                *of = self.item(of);
                item.name = item.id.to_string();
            }
        }
        preset.merges.iter_mut().for_each(|group| {
            (group.first, group.last) = (self.item(&group.first), self.item(&group.last))
        });
        Arc::make_mut(&mut preset.scripts)
            .iter_mut()
            .for_each(|script| script.id = self.script(&script.id));
        for state in Arc::make_mut(&mut preset.states).values_mut() {
            state
                .items
                .iter_mut()
                .for_each(|(id, _)| *id = self.item(id));
            state
                .scripts
                .iter_mut()
                .for_each(|(id, _)| *id = self.script(id));
        }
        preset
    }
}

fn item_ids(preset: &Preset) -> Vec<ItemId> {
    preset.items.iter().map(|item| item.id.clone()).collect()
}

fn script_ids(preset: &Preset) -> Vec<ItemId> {
    preset
        .scripts
        .iter()
        .map(|script| script.id.as_str().into())
        .collect()
}

/// The ids for the old list and for mine. `is_twin` tells what the author added and I had added already, among the
/// entries that share an id or one of `names`, which are mine and the author's.
fn shared_ids(
    [old, mine, new]: [Vec<ItemId>; 3],
    [to_mine, to_new]: [&Pairs; 2],
    names: [Vec<&str>; 2],
    is_twin: impl Fn(usize, usize) -> bool,
) -> [Vec<ItemId>; 2] {
    let mut added: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for at in (0..new.len()).filter(|&at| to_new.back[at].is_none()) {
        [&*new[at], names[1][at]]
            .into_iter()
            .for_each(|key| added.entry(key).or_default().push(at));
    }
    let mut has_twin = vec![false; new.len()];
    let mut twin = |at: usize| {
        let mut namesakes = [&*mine[at], names[0][at]]
            .into_iter()
            .filter_map(|key| added.get(key))
            .flatten()
            .copied();
        let found = namesakes.find(|&theirs| !has_twin[theirs] && is_twin(at, theirs))?;
        has_twin[found] = true;
        Some(found)
    };
    let mut given: FxHashSet<ItemId> = new.iter().cloned().collect();
    let spoken_for: FxHashSet<&ItemId> = mine.iter().chain(&old).collect();
    let mut free = |id: &ItemId| {
        let numbered = (2..)
            .map(|number| ItemId::from(format!("{id}-{number}")))
            .filter(|id| !spoken_for.contains(id));
        [id.clone()]
            .into_iter()
            .chain(numbered)
            .find(|id| given.insert(id.clone()))
            .unwrap_or_default()
    };
    let my_id = |(at, id): (usize, &ItemId)| {
        let found = to_mine.back[at]
            .and_then(|was| to_new.forward[was])
            .or_else(|| twin(at));
        found.map_or_else(|| free(id), |found| new[found].clone())
    };
    let my_ids: Vec<ItemId> = mine.iter().enumerate().map(my_id).collect();
    let old_id = |(at, id): (usize, &ItemId)| {
        let known = to_new.forward[at]
            .map(|found| &new[found])
            .or(to_mine.forward[at].map(|found| &my_ids[found]));
        known.cloned().unwrap_or_else(|| free(id))
    };
    [old.iter().enumerate().map(old_id).collect(), my_ids]
}

pub struct Alignment {
    pub old: Ids,
    pub mine: Ids,
    pub notes: Vec<UpgradeNote>,
}

pub fn align([old, mine, new]: [&Preset; 3]) -> Alignment {
    let [to_mine, to_new] = [mine, new].map(|side| Pairs::of_items(old, side));
    let twin = |my: usize, their: usize| {
        let (a, b) = (&mine.items[my], &new.items[their]);
        a.kind == b.kind
            && if a.id == b.id {
                a.name == b.name || are_alike(&a.text, &b.text)
            } else {
                (&a.name, &a.text) == (&b.name, &b.text)
            }
    };
    let names = [mine, new].map(|side| side.items.iter().map(|item| &*item.name).collect());
    let [old_items, my_items] = shared_ids(
        [old, mine, new].map(item_ids),
        [&to_mine, &to_new],
        names,
        twin,
    );
    let scripts = [mine, new].map(|side| Pairs::of_scripts(&old.scripts, &side.scripts));
    let twin = |my: usize, their: usize| {
        let (a, b) = (&mine.scripts[my], &new.scripts[their]);
        a.name == b.name && (a.id == b.id || a.find == b.find)
    };
    let names = [mine, new].map(|side| side.scripts.iter().map(|script| &*script.name).collect());
    let [old_scripts, my_scripts] = shared_ids(
        [old, mine, new].map(script_ids),
        scripts.each_ref(),
        names,
        twin,
    );

    let mut notes = Vec::new();
    for (other, pairs) in [(mine, &to_mine), (new, &to_new)] {
        notes.extend(
            strangers(old, other, pairs)
                .map(|message| UpgradeNote::new(NoteTopic::Unrelated, None, message)),
        );
    }
    for (at, found) in to_new.forward.iter().enumerate().filter(|(at, _)| {
        matches!(
            to_new.by[*at],
            MatchedBy::SimilarName | MatchedBy::SimilarText
        )
    }) {
        let (was, is) = (&old.items[at], &new.items[found.unwrap_or_default()]);
        let message = || format!("\"{}\" is now \"{}\"", was.name, is.name);
        notes.extend(
            (was.name != is.name)
                .then(|| UpgradeNote::new(NoteTopic::Guessed, Some(&is.id), message())),
        );
    }
    Alignment {
        old: Ids::new(old, old_items, old_scripts),
        mine: Ids::new(mine, my_items, my_scripts),
        notes,
    }
}

/// Says so if two presets have almost no prompt in common.
fn strangers(a: &Preset, b: &Preset, pairs: &Pairs) -> Option<String> {
    let counts = |preset: &Preset, item: &Item| {
        let is_stock = preset.capabilities().pinned_built_ins
            && compat::built_in(&item.id).is_some_and(|stock| stock.text == item.text);
        item.has_text() && !item.text.is_empty() && !is_stock
    };
    let fewer = [a, b]
        .map(|side| side.items.iter().filter(|item| counts(side, item)).count())
        .into_iter()
        .min()?;
    let matched = a
        .items
        .iter()
        .zip(&pairs.forward)
        .filter_map(|(item, found)| Some((item, &b.items[(*found)?])));
    // Every SillyTavern preset has the built-in ids, and a short id may be shared by chance.
    let is_telling = |was: &Item, is: &Item| {
        !a.is_pinned(was) && (was.id != is.id || was.name == is.name || was.id.len() >= 16)
    };
    let is_shared =
        |was: &Item, is: &Item| fewer < 3 || is_telling(was, is) || are_alike(&was.text, &is.text);
    let shared = matched
        .filter(|(was, is)| counts(a, was) && counts(b, is) && is_shared(was, is))
        .count();
    (fewer > 0 && shared * 4 <= fewer).then(|| {
        format!(
            "\"{}\" and \"{}\" have almost nothing in common: {shared} of {fewer} prompts match",
            a.name, b.name
        )
    })
}
