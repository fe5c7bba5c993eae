//! Copies rows out of one preset, and readies them for insertion into another or the same.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Item, ItemId, Kind, Preset, Role};

impl Preset {
    /// The real rows at and below `ids`, with no links to any other row.
    pub fn copy(&self, ids: &[ItemId]) -> Vec<Item> {
        let rows = self.real_rows_under(ids);
        let wanted: FxHashSet<&ItemId> = rows.iter().map(|item| &item.id).collect();

        let mut copies = Vec::new();
        for item in &self.without_drawn_folders().items {
            let is_order_entry = matches!(item.kind, Kind::Repeat(_) | Kind::Dangling(_));
            if wanted.contains(&item.id) && !is_order_entry {
                copies.push(Item {
                    closes: None,
                    listed: true,
                    parent: item.parent.clone().filter(|parent| wanted.contains(parent)),
                    ..Item::clone(item)
                });
            }
        }
        copies
    }

    /// Gives copied rows ids that are free here. `invent` proposes one for an id that is taken.
    pub fn adopt(&self, rows: &[Item], mut invent: impl FnMut(&Item) -> String) -> Vec<Item> {
        let mut scratch = self.clone();
        let mut new_ids: FxHashMap<&ItemId, ItemId> = FxHashMap::default();
        for original in rows {
            // A row whose id is free was cut, and is only being moved.
            let mut row = original.clone();
            if scratch.item(&row.id).is_some() {
                row = original.standing_alone();
                row.id = scratch.unused_id(&invent(original));
            }

            row.parent = row.parent.and_then(|parent| new_ids.get(&parent).cloned());
            if self.role(&row.role).is_none() {
                row.role = Role::System.to_string();
            }

            new_ids.insert(&original.id, row.id.clone());
            scratch.items.push(Arc::new(row));
        }

        let adopted = scratch.items.split_off(self.items.len());
        adopted.into_iter().map(Arc::unwrap_or_clone).collect()
    }
}
