//! Gives a preset's items and scripts other ids.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::{ItemId, Kind, Preset};

/// The new id for each old one. An id that is not in the map stays.
#[derive(Default)]
pub struct IdMap {
    items: FxHashMap<ItemId, ItemId>,
    scripts: FxHashMap<ItemId, ItemId>,
}

impl IdMap {
    /// `items` and `scripts` are the new ids, in the order of the preset's own.
    pub fn new(preset: &Preset, mut items: Vec<ItemId>, scripts: Vec<ItemId>) -> Self {
        // A drawn folder's id is made from that of its divider, which is the next row.
        for (index, item) in preset.items.iter().enumerate() {
            if item.is_drawn_folder() {
                let divider = &preset.items[index + 1];
                let prefix = item.id.strip_suffix(&*divider.id).unwrap_or_default();
                items[index] = format!("{prefix}{}", items[index + 1]).into();
            }
        }

        Self {
            items: item_ids(preset).into_iter().zip(items).collect(),
            scripts: script_ids(preset).into_iter().zip(scripts).collect(),
        }
    }

    pub fn item(&self, id: &ItemId) -> ItemId {
        self.items.get(id).unwrap_or(id).clone()
    }

    fn script(&self, id: &str) -> String {
        match self.scripts.get(id) {
            Some(new) => new.to_string(),
            None => id.to_owned(),
        }
    }

    /// The preset with these ids wherever it names an item or a script. Its items hold their own texts, with no `file`.
    pub fn apply(&self, preset: &Preset) -> Preset {
        let mut preset = preset.clone();
        for item in preset.items.iter_mut().map(Arc::make_mut) {
            item.id = self.item(&item.id);
            item.parent = item.parent.as_ref().map(|id| self.item(id));
            item.file = None;
            if let Kind::Repeat(original) = &mut item.kind {
                *original = self.item(original);
                item.name = item.id.to_string();
            }
        }

        for group in &mut preset.merges {
            group.first = self.item(&group.first);
            group.last = self.item(&group.last);
        }
        for script in Arc::make_mut(&mut preset.scripts) {
            script.id = self.script(&script.id);
        }
        for state in Arc::make_mut(&mut preset.states).values_mut() {
            for (id, _) in &mut state.items {
                *id = self.item(id);
            }
            for (id, _) in &mut state.scripts {
                *id = self.script(id);
            }
        }
        preset
    }
}

pub fn item_ids(preset: &Preset) -> Vec<ItemId> {
    preset.items.iter().map(|item| item.id.clone()).collect()
}

pub fn script_ids(preset: &Preset) -> Vec<ItemId> {
    let scripts = preset.scripts.iter();
    scripts.map(|script| script.id.as_str().into()).collect()
}
