//! Moves rows by one step: up, down, out of a folder or into one.

use std::slice;
use std::sync::Arc;

use super::{DividerStyle, Item, ItemId, Kind, Place, Preset, Refusal};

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
    pub(super) fn shift(&mut self, ids: &[ItemId], direction: Direction) -> Result<(), Refusal> {
        let mut rows: Vec<ItemId> = self
            .outermost(ids)
            .iter()
            .map(|&index| self.items[index].id.clone())
            .collect();
        // The row that leads the way goes first, so that the rows keep their order.
        if matches!(direction, Direction::Down | Direction::Out) {
            rows.reverse();
        }

        for id in &rows {
            match direction {
                Direction::Up | Direction::Down => self.step(id, direction == Direction::Down)?,
                Direction::Out => self.outdent(id)?,
                Direction::In => self.indent(id)?,
            }
        }
        Ok(())
    }

    fn sibling(&self, index: usize, below: bool) -> Option<&Arc<Item>> {
        let item = &self.items[index];
        let is_sibling =
            |other: &&Arc<Item>| other.parent == item.parent && other.listed == item.listed;
        if below {
            self.items[index + 1..].iter().find(is_sibling)
        } else {
            self.items[..index].iter().rfind(is_sibling)
        }
    }

    fn step(&mut self, id: &ItemId, down: bool) -> Result<(), Refusal> {
        let other = self.row_to_pass(id, down)?;

        // Trading places with the end of a merge group hands that end over, so the group keeps its rows.
        let (upper, lower) = if down { (id, &other) } else { (&other, id) };
        for group in &mut self.merges {
            if group.first == *upper {
                group.first = lower.clone();
            }
            if group.last == *lower {
                group.last = upper.clone();
            }
        }

        let place = if down {
            Place::After(other)
        } else {
            Place::Before(other)
        };
        self.move_to(slice::from_ref(id), place)
    }

    /// A drawn folder passes a whole sibling. Any other row passes one real row, which may be a divider.
    fn row_to_pass(&self, id: &ItemId, down: bool) -> Result<ItemId, Refusal> {
        let item = &self.items[self.find(id)?];
        if !item.listed {
            return Err(Refusal::new(
                "unused prompts have no order; insert it first",
            ));
        }

        let tree = if item.is_drawn_folder() {
            self
        } else {
            &self.without_drawn_folders()
        };
        let index = tree.find(id)?;
        if let Some(other) = tree.sibling(index, down) {
            return Ok(other.id.clone());
        }

        let edge = if down { "last" } else { "first" };
        Err(match tree.items[index].parent {
            Some(_) => Refusal(format!("it is already {edge} in its folder")),
            None => Refusal(format!("it is already {edge}")),
        })
    }

    fn outdent(&mut self, id: &ItemId) -> Result<(), Refusal> {
        let index = self.find(id)?;
        let Some(parent) = self.items[index].parent.clone() else {
            return Err(Refusal::new("it is not in a folder"));
        };
        let folder_index = self.find(&parent)?;
        let folder = self.items[folder_index].clone();
        let Kind::DrawnFolder(style) = folder.kind else {
            return self.move_to(slice::from_ref(id), Place::After(parent));
        };

        let stuck = Refusal::new("its name draws this folder; rename it, or move the folder");
        let is_last = self.sibling(index, true).is_none();
        if index == folder_index + 1 || (style == DividerStyle::Pair && is_last) {
            return Err(stuck);
        }

        if !is_last {
            self.move_to(slice::from_ref(id), Place::After(parent))?;
        }
        self.end_section_above(id, style)?;
        match self.item(id) {
            Some(item) if item.parent == folder.parent => Ok(()),
            _ => Err(stuck),
        }
    }

    /// A section runs to the next divider unless a row is marked as its end. A pair has a closing row instead.
    fn end_section_above(&mut self, id: &ItemId, style: DividerStyle) -> Result<(), Refusal> {
        let first = match self.real_rows_under(slice::from_ref(id)).first() {
            Some(item) => item.id.clone(),
            None => id.clone(),
        };
        let closes = match style {
            DividerStyle::Pair => None,
            level => Some(level),
        };
        self.reshape(|preset| {
            preset.item_mut(preset.find(&first)?).closes = closes;
            Ok(())
        })
    }

    fn indent(&mut self, id: &ItemId) -> Result<(), Refusal> {
        let folder = match self.sibling(self.find(id)?, false) {
            Some(above) if above.is_folder() => above.id.clone(),
            _ => return Err(Refusal::new("there is no folder directly above it")),
        };

        self.move_to(slice::from_ref(id), Place::Into(folder.clone()))?;
        match (self.index_of(&folder), self.index_of(id)) {
            (Some(folder), Some(index)) if self.subtree(folder).contains(&index) => Ok(()),
            _ => Err(Refusal::new(
                "its name starts a section of its own; rename it first",
            )),
        }
    }
}
