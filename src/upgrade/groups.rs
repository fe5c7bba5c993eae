//! What holds between rows: pick-one groups, folders that are off, merge groups and states.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rows::by_id;
use super::{NoteTopic, Upgrade};
use crate::merge::merge_groups;
use crate::model::{Item, ItemId, Preset};

/// The rows that a folder which is off holds back.
fn silenced(preset: &Preset) -> FxHashSet<ItemId> {
    preset
        .items
        .iter()
        .zip(preset.silencers())
        .filter_map(|(item, folder)| folder.map(|_| item.id.clone()))
        .collect()
}

impl Upgrade {
    /// Keeps off what my switches kept off, though the author has regrouped it or chosen otherwise.
    pub(super) fn keep_choices(&mut self, [old, mine, _]: [&Preset; 3]) {
        let ([was, my], preset) = ([old, mine].map(by_id), self.preset.clone());
        let [silenced_before, silenced_by_me, silenced_now] = [old, mine, &preset].map(silenced);
        let pick_folders: FxHashSet<&ItemId> = preset
            .items
            .iter()
            .filter(|item| item.pick_one)
            .map(|item| &item.id)
            .collect();
        let groups = |item: &Item| {
            let folder = item
                .parent
                .as_ref()
                .filter(|parent| pick_folders.contains(parent));
            [
                folder.map(|id| (true, id.to_string())),
                item.exclusive_group().map(|name| (false, name.to_owned())),
            ]
            .into_iter()
            .flatten()
        };
        let is_on = |item: Option<&Arc<Item>>| item.is_some_and(|item| item.enabled);
        let chosen = preset
            .items
            .iter()
            .filter(|item| item.enabled && is_on(my.get(&item.id)) && !is_on(was.get(&item.id)));
        let chosen: FxHashMap<_, &str> = chosen
            .flat_map(|item| groups(item).map(|group| (group, &*item.name)))
            .collect();
        for (at, item) in preset
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.enabled)
        {
            let id = &item.id;
            let reason = if silenced_by_me.contains(id)
                && !silenced_before.contains(id)
                && !silenced_now.contains(id)
                && !item.is_folder()
            {
                "it has left a folder that you switched off".to_owned()
            } else if let Some(choice) = groups(item)
                .find_map(|group| chosen.get(&group))
                .filter(|_| !is_on(my.get(id)))
            {
                format!("you picked \"{choice}\"")
            } else {
                continue;
            };
            self.preset.item_mut(at).enabled = false;
            self.note(
                NoteTopic::Adjusted,
                Some(id),
                format!("\"{}\" is off, as {reason}", item.name),
            );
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
