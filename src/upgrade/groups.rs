//! Keeps up what holds between rows: pick-one groups, folders that are off, merge groups and states.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::{Rows, by_id};
use super::{NoteTopic, Upgrade};
use crate::merge::merge_groups;
use crate::model::{Item, ItemId, Preset};

/// The rows that a folder which is off holds back.
fn silenced(preset: &Preset) -> FxHashSet<ItemId> {
    let rows = preset.items.iter().zip(preset.silencers());
    rows.filter(|(_, folder)| folder.is_some())
        .map(|(item, _)| item.id.clone())
        .collect()
}

/// A set of rows of which only one may be on.
#[derive(PartialEq, Eq, Hash)]
enum ChoiceGroup<'a> {
    Folder(&'a ItemId),
    /// A comment in each member's text gives this name.
    Declared(&'a str),
}

fn choice_groups<'a>(item: &'a Item, rows: &Rows) -> Vec<ChoiceGroup<'a>> {
    let mut groups = Vec::new();
    if let Some(parent) = &item.parent
        && rows
            .get(parent)
            .is_some_and(|folder| folder.offers_choice(item))
    {
        groups.push(ChoiceGroup::Folder(parent));
    }
    if let Some(name) = item.exclusive_group() {
        groups.push(ChoiceGroup::Declared(name));
    }
    groups
}

fn is_on(rows: &Rows, id: &ItemId) -> bool {
    rows.get(id).is_some_and(|item| item.enabled)
}

impl Upgrade {
    /// Keeps off what my switches kept off, though the author has regrouped it or chosen otherwise.
    pub(super) fn keep_choices(&mut self, [old, mine, _]: [&Preset; 3]) {
        let preset = self.preset.clone();
        let [old_rows, my_rows, rows] = [old, mine, &preset].map(by_id);
        let [silenced_before, silenced_by_me, silenced_now] = [old, mine, &preset].map(silenced);

        let mut my_picks: FxHashMap<ChoiceGroup, &str> = FxHashMap::default();
        for item in &preset.items {
            if item.enabled && is_on(&my_rows, &item.id) && !is_on(&old_rows, &item.id) {
                for group in choice_groups(item, &rows) {
                    my_picks.insert(group, &item.name);
                }
            }
        }

        for (index, item) in preset.items.iter().enumerate() {
            if !item.enabled {
                continue;
            }
            let id = &item.id;
            let has_escaped = silenced_by_me.contains(id)
                && !silenced_before.contains(id)
                && !silenced_now.contains(id);
            let groups = choice_groups(item, &rows);

            let reason = if has_escaped && !item.is_folder() {
                "it has left a folder that you switched off".to_owned()
            } else if !is_on(&my_rows, id)
                && let Some(pick) = groups.iter().find_map(|group| my_picks.get(group))
            {
                format!("you picked \"{pick}\"")
            } else {
                continue;
            };

            self.preset.item_mut(index).enabled = false;
            let message = format!("\"{}\" is off, as {reason}", item.name);
            self.note(NoteTopic::Adjusted, Some(id), message);
        }
    }

    pub(super) fn carry_groups(&mut self, sides: [&Preset; 3]) {
        for conflict in merge_groups(&mut self.preset, sides) {
            let message = format!(
                "{}: its rows are gone, apart or in another",
                conflict.subject
            );
            self.note(NoteTopic::NotCarried, None, message);
        }

        for index in 0..self.preset.merges.len() {
            if let Some(role) = self.lost_role(&self.preset.merges[index].role, sides) {
                self.preset.merges[index].role = role;
            }
        }
    }

    /// Takes out of my states what the author removed.
    pub(super) fn prune_states(&mut self, [old, mine, _]: [&Preset; 3]) {
        let preset = self.preset.clone();
        let [had, has] = [mine, &preset].map(Preset::indices);
        let has_script =
            |side: &Preset, id: &str| side.scripts.iter().any(|script| script.id == id);

        for (name, state) in Arc::make_mut(&mut self.preset.states) {
            if old.states.get(name) != mine.states.get(name) {
                state
                    .items
                    .retain(|(id, _)| has.contains_key(&**id) || !had.contains_key(&**id));
                state
                    .scripts
                    .retain(|(id, _)| has_script(&preset, id) || !has_script(mine, id));
            }
        }
    }
}
