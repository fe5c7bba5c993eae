//! Inserts, moves and removes rows of the tree.
//!
//! Drawn folders only picture a flat list. So each edit is put in terms of real rows and made with the drawn folders
//! erased, and then they are drawn afresh.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{DividerStyle, Item, ItemId, Kind, MAX_NESTING, Preset, Refusal};

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Before(ItemId),
    After(ItemId),
    /// Last in a folder.
    Into(ItemId),
    /// Last in the tree.
    End,
    /// Out of a flat preset's order.
    Unused,
}

impl Preset {
    /// The given rows in tree order, without those that are inside another of them.
    pub fn outermost(&self, ids: &[ItemId]) -> Vec<usize> {
        let wanted: FxHashSet<&ItemId> = ids.iter().collect();
        let mut found = Vec::new();
        let mut index = 0;
        while index < self.items.len() {
            if wanted.contains(&self.items[index].id) {
                found.push(index);
                index = self.subtree(index).end;
            } else {
                index += 1;
            }
        }
        found
    }

    /// The real rows at and below `ids`.
    pub(super) fn real_rows_under(&self, ids: &[ItemId]) -> Vec<&Item> {
        self.outermost(ids)
            .into_iter()
            .flat_map(|index| &self.items[self.subtree(index)])
            .map(|item| &**item)
            .filter(|item| !item.is_drawn_folder())
            .collect()
    }

    /// The same place, named by a real row.
    fn anchored(&self, place: Place) -> Result<Place, Refusal> {
        let (Place::Before(id) | Place::After(id) | Place::Into(id)) = &place else {
            return Ok(place);
        };
        let index = self.find(id)?;
        let Kind::DrawnFolder(drawn) = self.items[index].kind else {
            return Ok(place);
        };

        let last_child = self.items[self.subtree(index)]
            .iter()
            .rfind(|item| item.parent.as_ref() == Some(id));
        let last = match last_child {
            Some(item) => item.id.clone(),
            None => id.clone(),
        };

        // The last child may itself be a drawn folder.
        self.anchored(match (&place, drawn) {
            (Place::Before(_), _) => Place::Before(self.items[index + 1].id.clone()),
            (Place::Into(_), DividerStyle::Pair) => Place::Before(last),
            _ => Place::After(last),
        })
    }

    /// Runs `change` on the tree of real rows.
    pub(super) fn reshape(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let before = self.clone();
        let off = self.erase_drawn();
        change(self)?;
        if self.depths().into_iter().any(|depth| depth > MAX_NESTING) {
            return Err(Refusal(format!("folders nest at most {MAX_NESTING} deep")));
        }

        self.draw_folders(&off);
        self.keep_drawn_notes(&before);
        self.switch_off_freed_rows(&before);
        Ok(())
    }

    /// When a folder that was off is no longer there, the rows that it held back must not all be sent.
    fn switch_off_freed_rows(&mut self, before: &Preset) {
        let indices = self.indices();
        let mut freed = Vec::new();
        for (item, silencer) in before.items.iter().zip(before.silencers()) {
            if let Some(folder) = silencer
                && !indices.contains_key(&*before.items[folder].id)
                && let Some(&index) = indices.get(&*item.id)
            {
                freed.push(index);
            }
        }

        for index in freed {
            self.item_mut(index).enabled = false;
        }
    }

    /// Takes these rows out of the tree.
    fn take(&mut self, ids: &FxHashSet<ItemId>) -> Vec<Arc<Item>> {
        let mut taken = Vec::new();
        let mut section_end = None;
        for mut item in std::mem::take(&mut self.items) {
            if ids.contains(&item.id) {
                // The end of a section stays where it is, on the row that follows.
                if item.closes.is_some() {
                    section_end = Arc::make_mut(&mut item).closes.take();
                }
                taken.push(item);
            } else {
                if let Some(level) = section_end.take() {
                    Arc::make_mut(&mut item).closes.get_or_insert(level);
                }
                self.items.push(item);
            }
        }
        taken
    }

    /// Puts rows, given in tree order, into the tree. One whose folder is among them stays in that folder.
    fn put(&mut self, mut rows: Vec<Arc<Item>>, place: &Place) -> Result<(), Refusal> {
        let (start, parent, listed) = self.resolve(place)?;
        if !listed {
            for row in &rows {
                self.check_unlistable(row)?;
            }
        }

        let moving: FxHashSet<ItemId> = rows.iter().map(|item| item.id.clone()).collect();
        let mut newcomers = Vec::new();
        for (offset, row) in rows.iter_mut().enumerate() {
            let row = Arc::make_mut(row);
            let is_outermost = row.parent.as_ref().is_none_or(|old| !moving.contains(old));
            if is_outermost && row.parent != parent {
                row.parent.clone_from(&parent);
                newcomers.push(start + offset);
            }
            row.listed = listed;
            row.enabled &= listed;
        }
        self.items.splice(start..start, rows);

        // A row that joins a pick-one folder must not give it a second choice.
        if self.is_pick_one(parent.as_ref()) {
            for index in newcomers.into_iter().rev() {
                if self.items[index].enabled && self.has_enabled_rival(index) {
                    self.item_mut(index).enabled = false;
                }
            }
        }
        Ok(())
    }

    /// The index, the parent and the `listed` flag of a row that is put at `place`.
    fn resolve(&self, place: &Place) -> Result<(usize, Option<ItemId>, bool), Refusal> {
        let id = match place {
            Place::End => return Ok((self.items.partition_point(|item| item.listed), None, true)),
            Place::Unused => return Ok((self.items.len(), None, false)),
            Place::Before(id) | Place::After(id) | Place::Into(id) => id,
        };
        // The anchor is missing only if it is among the rows that were taken out.
        let Some(index) = self.index_of(id) else {
            return Err(Refusal::new("a folder cannot go inside itself"));
        };

        let anchor = &self.items[index];
        match place {
            Place::Before(_) => Ok((index, anchor.parent.clone(), anchor.listed)),
            Place::After(_) => Ok((
                self.subtree(index).end,
                anchor.parent.clone(),
                anchor.listed,
            )),
            _ if anchor.is_folder() => Ok((self.subtree(index).end, Some(id.clone()), true)),
            _ => Err(Refusal::new("only a folder can hold other rows")),
        }
    }

    fn check_unlistable(&self, item: &Item) -> Result<(), Refusal> {
        let can_be_unused = item.kind == Kind::Prompt
            && !self.is_pinned(item)
            && self.capabilities().unused_prompts;
        if item.listed && !can_be_unused {
            return Err(Refusal(format!(
                "\"{}\" has to stay in the order; switch it off instead",
                item.name
            )));
        }
        Ok(())
    }

    fn has_enabled_rival(&self, index: usize) -> bool {
        let rivals = self.rivals(index);
        rivals.into_iter().any(|rival| self.items[rival].enabled)
    }

    pub(super) fn move_to(&mut self, ids: &[ItemId], place: Place) -> Result<(), Refusal> {
        let place = self.anchored(place)?;
        let moving = self
            .real_rows_under(ids)
            .iter()
            .map(|item| item.id.clone())
            .collect();
        self.reshape(|preset| {
            let rows = preset.take(&moving);
            preset.put(rows, &place)
        })
    }

    /// Adds rows, given in tree order, under the ids they carry.
    pub(super) fn insert(&mut self, rows: Vec<Item>, place: Place) -> Result<(), Refusal> {
        if let Some(taken) = rows.iter().find(|row| self.item(&row.id).is_some()) {
            return Err(Refusal(format!("the id \"{}\" is taken", taken.id)));
        }
        let place = self.anchored(place)?;
        self.reshape(|preset| preset.put(rows.into_iter().map(Arc::new).collect(), &place))
    }

    pub(super) fn remove(&mut self, ids: &[ItemId]) -> Result<(), Refusal> {
        let covered = self.real_rows_under(ids);
        if let Some(pinned) = covered.iter().find(|item| self.is_pinned(item)) {
            return Err(Refusal(format!(
                "\"{}\" is pinned: it can be switched off but not deleted",
                pinned.name
            )));
        }

        let mut gone: FxHashSet<ItemId> = covered.iter().map(|item| item.id.clone()).collect();
        for item in &self.items {
            if let Kind::Repeat(original) = &item.kind
                && gone.contains(original)
            {
                gone.insert(item.id.clone());
            }
        }

        self.shrink_merges(&gone);
        self.reshape(|preset| {
            preset.take(&gone);
            Ok(())
        })
    }
}
