//! Edits that change the shape of the tree.
//!
//! Drawn folders only picture a flat list. So each edit is put in terms of real rows, made with the drawn folders
//! erased, and they are then drawn afresh.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
    /// Out of its folder.
    Out,
    /// Into the folder above it.
    In,
}

impl Preset {
    /// The given rows in tree order, less those inside another of them.
    pub fn outermost(&self, ids: &[ItemId]) -> Vec<usize> {
        let wanted: FxHashSet<&ItemId> = ids.iter().collect();
        let mut covered = 0;
        let mut is_outermost = |index: usize| {
            let found = index >= covered && wanted.contains(&self.items[index].id);
            covered = if found {
                self.subtree(index).end
            } else {
                covered
            };
            found
        };
        (0..self.items.len())
            .filter(|&index| is_outermost(index))
            .collect()
    }

    /// The real rows at and below `ids`.
    fn covered(&self, ids: &[ItemId]) -> Vec<&Item> {
        let rows = self
            .outermost(ids)
            .into_iter()
            .flat_map(|index| &self.items[self.subtree(index)]);
        rows.map(|item| &**item)
            .filter(|item| !matches!(item.kind, Kind::DrawnFolder(_)))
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
        let last = self.items[self.subtree(index)]
            .iter()
            .rfind(|item| item.parent.as_ref() == Some(id));
        let last = last.map_or(id, |item| &item.id).clone();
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
        let silenced = self
            .items
            .iter()
            .zip(self.silencers())
            .filter_map(|(item, folder)| Some((item.id.clone(), self.items[folder?].id.clone())));
        let silenced: Vec<(ItemId, ItemId)> = silenced.collect();
        let before = self.clone();
        let off = self.erase_drawn();
        change(self)?;
        if self.depths().into_iter().any(|depth| depth > MAX_NESTING) {
            return Err(Refusal(format!("folders nest at most {MAX_NESTING} deep")));
        }
        self.draw_folders(&off);
        self.keep_drawn_notes(&before);
        // A folder that is off and is no longer drawn must not let all that it held back in.
        let indices = self.indices();
        let freed: Vec<usize> = silenced
            .iter()
            .filter(|(_, folder)| !indices.contains_key(&**folder))
            .filter_map(|(id, _)| indices.get(&**id).copied())
            .collect();
        freed
            .into_iter()
            .for_each(|index| self.item_mut(index).enabled = false);
        Ok(())
    }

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

    fn put(&mut self, mut rows: Vec<Arc<Item>>, place: &Place) -> Result<(), Refusal> {
        let anchor = |id: &ItemId| {
            self.find(id)
                .map_err(|_| Refusal::new("a folder cannot go inside itself"))
        };
        let beside = |index: usize, at: usize| {
            (
                at,
                self.items[index].parent.clone(),
                self.items[index].listed,
            )
        };
        let (at, parent, listed) = match place {
            Place::Before(id) => beside(anchor(id)?, anchor(id)?),
            Place::After(id) => beside(anchor(id)?, self.subtree(anchor(id)?).end),
            Place::Into(id) if self.items[anchor(id)?].is_folder() => {
                (self.subtree(anchor(id)?).end, Some(id.clone()), true)
            }
            Place::Into(_) => return Err(Refusal::new("only a folder can hold other rows")),
            Place::End => (self.items.partition_point(|item| item.listed), None, true),
            Place::Unused => (self.items.len(), None, false),
        };
        let moving: FxHashSet<ItemId> = rows.iter().map(|item| item.id.clone()).collect();
        let changes_folder = |row: &&Arc<Item>| {
            row.parent != parent && row.parent.as_ref().is_none_or(|old| !moving.contains(old))
        };
        let is_pick_one = parent
            .as_ref()
            .and_then(|id| self.item(id))
            .is_some_and(|folder| folder.pick_one);
        let is_new_here: FxHashSet<ItemId> = rows
            .iter()
            .filter(|row| is_pick_one && changes_folder(row))
            .map(|row| row.id.clone())
            .collect();
        for item in &mut rows {
            if !listed
                && item.listed
                && (item.kind != Kind::Prompt
                    || self.is_pinned(item)
                    || !self.capabilities().unused_prompts)
            {
                return Err(Refusal(format!(
                    "\"{}\" has to stay in the order; switch it off instead",
                    item.name
                )));
            }
            let item = Arc::make_mut(item);
            if item
                .parent
                .as_ref()
                .is_none_or(|parent| !moving.contains(parent))
            {
                item.parent = parent.clone();
            }
            (item.listed, item.enabled) = (listed, item.enabled && listed);
        }
        // A row that joins a pick-one group must not give it a second choice.
        let joining: Vec<usize> = (at..)
            .zip(&rows)
            .filter(|(_, row)| row.enabled && is_new_here.contains(&row.id))
            .map(|(index, _)| index)
            .collect();
        self.items.splice(at..at, rows);
        for index in joining.into_iter().rev() {
            if self
                .rivals(index)
                .into_iter()
                .any(|rival| self.items[rival].enabled)
            {
                self.item_mut(index).enabled = false;
            }
        }
        Ok(())
    }

    pub(super) fn move_to(&mut self, ids: &[ItemId], place: Place) -> Result<(), Refusal> {
        let place = self.anchored(place)?;
        let moving = self
            .covered(ids)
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
        let covered = self.covered(ids);
        if let Some(pinned) = covered.iter().find(|item| self.is_pinned(item)) {
            return Err(Refusal(format!(
                "\"{}\" is pinned: it can be switched off but not deleted",
                pinned.name
            )));
        }
        let mut gone: FxHashSet<ItemId> = covered.iter().map(|item| item.id.clone()).collect();
        let repeats = self
            .items
            .iter()
            .filter(|item| matches!(&item.kind, Kind::Repeat(of) if gone.contains(of)));
        gone.extend(repeats.map(|item| item.id.clone()).collect::<Vec<_>>());
        self.shrink_merges(&gone);
        self.reshape(|preset| {
            preset.take(&gone);
            Ok(())
        })
    }

    /// Moves the ends of merge groups inwards, off rows that are about to go.
    pub fn shrink_merges(&mut self, gone: &FxHashSet<ItemId>) {
        let mut merges = std::mem::take(&mut self.merges);
        merges.retain_mut(|group| {
            if !gone.contains(&group.first) && !gone.contains(&group.last) {
                return true;
            }
            let rows = &self.items[self.merge_range(group).unwrap_or_default()];
            let mut left = rows
                .iter()
                .filter(|item| item.parent == rows[0].parent && !gone.contains(&item.id));
            let Some((first, last)) = left.next().zip(left.next_back()) else {
                return false;
            };
            (group.first, group.last) = (first.id.clone(), last.id.clone());
            true
        });
        self.merges = merges;
    }

    pub(super) fn shift(&mut self, ids: &[ItemId], direction: Direction) -> Result<(), Refusal> {
        let mut rows: Vec<ItemId> = self
            .outermost(ids)
            .iter()
            .map(|&index| self.items[index].id.clone())
            .collect();
        if matches!(direction, Direction::Down | Direction::Out) {
            rows.reverse();
        }
        rows.iter().try_for_each(|id| match direction {
            Direction::Up | Direction::Down => self.step(id, direction == Direction::Down),
            Direction::Out => self.outdent(id),
            Direction::In => self.indent(id),
        })
    }

    fn sibling(&self, index: usize, below: bool) -> Option<&Item> {
        let item = &self.items[index];
        let is_sibling =
            |other: &&Arc<Item>| other.parent == item.parent && other.listed == item.listed;
        let found = if below {
            self.items[index + 1..].iter().find(is_sibling)
        } else {
            self.items[..index].iter().rfind(is_sibling)
        };
        found.map(|item| &**item)
    }

    /// A drawn folder passes a whole sibling; any other row goes one real row, across headers too.
    fn step(&mut self, id: &ItemId, down: bool) -> Result<(), Refusal> {
        let mut seen = self.clone();
        if !self.items[self.find(id)?].listed {
            return Err(Refusal::new(
                "unused prompts have no order; insert it first",
            ));
        }
        if !matches!(self.items[self.find(id)?].kind, Kind::DrawnFolder(_)) {
            seen.erase_drawn();
        }
        let index = seen.find(id)?;
        let Some(other) = seen.sibling(index, down).map(|item| item.id.clone()) else {
            let (edge, folder) = (
                if down { "last" } else { "first" },
                seen.items[index].parent.is_some(),
            );
            return Err(Refusal(format!(
                "it is already {edge}{}",
                if folder { " in its folder" } else { "" }
            )));
        };
        // Trading places with the end of a merge group hands that end over, so the group keeps its rows.
        for group in &mut self.merges {
            let (upper, lower) = if down { (id, &other) } else { (&other, id) };
            if group.first == *upper {
                group.first = lower.clone();
            }
            if group.last == *lower {
                group.last = upper.clone();
            }
        }
        self.move_to(
            std::slice::from_ref(id),
            if down {
                Place::After(other)
            } else {
                Place::Before(other)
            },
        )
    }

    fn outdent(&mut self, id: &ItemId) -> Result<(), Refusal> {
        let parent = self.items[self.find(id)?]
            .parent
            .clone()
            .ok_or(Refusal::new("it is not in a folder"))?;
        let at = self.find(&parent)?;
        let (kind, outer) = (self.items[at].kind.clone(), self.items[at].parent.clone());
        let Kind::DrawnFolder(drawn) = kind else {
            return self.move_to(std::slice::from_ref(id), Place::After(parent));
        };
        let stuck = Refusal::new("its name draws this folder; rename it, or move the folder");
        let is_last = self.sibling(self.find(id)?, true).is_none();
        if self.items[at + 1].id == *id || (drawn == DividerStyle::Pair && is_last) {
            return Err(stuck);
        }
        if !is_last {
            self.move_to(std::slice::from_ref(id), Place::After(parent))?;
        }
        let first = self
            .covered(std::slice::from_ref(id))
            .first()
            .map_or(id, |item| &item.id)
            .clone();
        self.reshape(|preset| {
            preset.item_mut(preset.find(&first)?).closes =
                Some(drawn).filter(|&drawn| drawn != DividerStyle::Pair);
            Ok(())
        })?;
        if self.item(id).is_some_and(|item| item.parent == outer) {
            Ok(())
        } else {
            Err(stuck)
        }
    }

    fn indent(&mut self, id: &ItemId) -> Result<(), Refusal> {
        let folder = self
            .sibling(self.find(id)?, false)
            .filter(|above| above.is_folder())
            .map(|above| above.id.clone());
        let folder = folder.ok_or(Refusal::new("there is no folder directly above it"))?;
        self.move_to(std::slice::from_ref(id), Place::Into(folder.clone()))?;
        match (self.index_of(&folder), self.index_of(id)) {
            (Some(folder), Some(index)) if self.subtree(folder).contains(&index) => Ok(()),
            _ => Err(Refusal::new(
                "its name starts a section of its own; rename it first",
            )),
        }
    }

    /// The real rows at and below `ids`, ready to be inserted anywhere.
    pub fn copy(&self, ids: &[ItemId]) -> Vec<Item> {
        let wanted: FxHashSet<&ItemId> =
            self.covered(ids).into_iter().map(|item| &item.id).collect();
        let mut real = self.clone();
        real.erase_drawn();
        let rows = real.items.iter().filter(|item| wanted.contains(&item.id));
        let detach = |item: &Arc<Item>| Item {
            closes: None,
            listed: true,
            parent: item.parent.clone().filter(|parent| wanted.contains(parent)),
            ..Item::clone(item)
        };
        rows.filter(|item| !matches!(item.kind, Kind::Repeat(_) | Kind::Dangling(_)))
            .map(detach)
            .collect()
    }

    /// Gives copied rows ids that are free here. `invent` proposes one for an id that is taken.
    pub fn adopt(&self, rows: &[Item], mut invent: impl FnMut(&Item) -> String) -> Vec<Item> {
        let mut scratch = self.clone();
        let mut renamed: FxHashMap<&ItemId, ItemId> = FxHashMap::default();
        for row in rows {
            let id = if scratch.item(&row.id).is_some() {
                scratch.unused_id(&invent(row))
            } else {
                row.id.clone()
            };
            let parent = row
                .parent
                .as_ref()
                .and_then(|parent| renamed.get(parent))
                .cloned();
            renamed.insert(&row.id, id.clone());
            let role = if self.role(&row.role).is_some() {
                row.role.clone()
            } else {
                "system".to_owned()
            };
            // A row that keeps its id was cut, and is only being moved.
            let row = if id == row.id {
                row.clone()
            } else {
                row.standing_alone()
            };
            scratch.items.push(Arc::new(Item {
                id,
                parent,
                role,
                ..row
            }));
        }
        scratch
            .items
            .split_off(self.items.len())
            .into_iter()
            .map(Arc::unwrap_or_clone)
            .collect()
    }
}
