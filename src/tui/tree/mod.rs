//! The rows of the tree that are in view, the cursor and the selection.

pub mod draw;
pub mod filter;
pub mod find;
pub mod states;
pub mod structure;
pub mod switch_costs;

use rustc_hash::FxHashSet;

use crate::model::{ItemId, Preset};
use filter::Filter;

/// The id of the heading above the prompts that are in no order.
pub const UNUSED: &str = "\0unused";
/// Rows kept in view beyond the cursor.
const MARGIN: usize = 2;

pub struct TreeRow {
    pub id: ItemId,
    /// `None` for the heading of the unused prompts.
    pub index: Option<usize>,
    pub depth: usize,
    pub is_folder: bool,
}

#[derive(Default)]
pub struct Tree {
    pub rows: Vec<TreeRow>,
    pub cursor: ItemId,
    pub scroll: usize,
    pub folded: FxHashSet<ItemId>,
    pub filter: Filter,
    /// Changed from outside, and not looked at since.
    pub changed: FxHashSet<ItemId>,
    /// Where the rows being dragged would land.
    pub drop_target: Option<ItemId>,
    selected: Vec<ItemId>,
    /// While set, the selection runs from here to the cursor.
    anchor: Option<ItemId>,
    position: usize,
    /// The cursor and the height as they were last scrolled for, so that the wheel can leave the cursor behind.
    scrolled_for: (ItemId, usize, usize),
    fitted_rows: usize,
}

impl Tree {
    pub fn new(preset: &Preset) -> Self {
        let mut tree = Self {
            folded: [UNUSED.into()].into_iter().collect(),
            ..Self::default()
        };
        tree.refresh(preset);
        tree
    }

    pub fn is_folded(&self, id: &ItemId) -> bool {
        self.folded.contains(id) && !self.filter.is_active()
    }

    pub fn refresh(&mut self, preset: &Preset) {
        let parents = preset.parents();
        let mut wanted: Vec<bool> = preset
            .items
            .iter()
            .map(|item| !self.filter.is_active() || self.filter.matches.contains(&item.id))
            .collect();
        for (index, parent) in parents.iter().enumerate().rev() {
            parent.inspect(|&parent| wanted[parent] |= wanted[index]);
        }
        let cursor_above = self
            .rows
            .get(..self.position)
            .unwrap_or_default()
            .last()
            .map(|row| row.id.clone());
        self.rows.clear();
        let (mut hidden_below, mut has_heading) = (usize::MAX, false);
        for (index, (item, depth)) in preset
            .items
            .iter()
            .zip(preset.depths())
            .enumerate()
            .filter(|(index, _)| wanted[*index])
        {
            let depth = depth + usize::from(!item.listed);
            if !item.listed && !std::mem::replace(&mut has_heading, true) {
                self.rows.push(TreeRow {
                    id: UNUSED.into(),
                    index: None,
                    depth: 0,
                    is_folder: true,
                });
                hidden_below = if self.is_folded(&UNUSED.into()) {
                    0
                } else {
                    usize::MAX
                };
            }
            if depth <= hidden_below {
                hidden_below = if self.is_folded(&item.id) {
                    depth
                } else {
                    usize::MAX
                };
                self.rows.push(TreeRow {
                    id: item.id.clone(),
                    index: Some(index),
                    depth,
                    is_folder: item.is_folder(),
                });
            }
        }
        // A cursor that was folded away goes to its folder, and one whose row is gone to the row that took its place.
        let mut outwards =
            std::iter::successors(preset.index_of(&self.cursor), |&index| parents[index]);
        let found = self
            .position_of(&self.cursor)
            .or_else(|| outwards.find_map(|index| self.position_of(&preset.items[index].id)));
        let in_its_place = cursor_above.and_then(|above| Some(self.position_of(&above)? + 1));
        self.go_to(found.or(in_its_place).unwrap_or(self.position));
    }

    fn position_of(&self, id: &ItemId) -> Option<usize> {
        self.rows.iter().position(|row| row.id == *id)
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn row(&self) -> Option<&TreeRow> {
        self.rows.get(self.position)
    }

    pub fn go_to(&mut self, position: usize) {
        self.position = position.min(self.rows.len().saturating_sub(1));
        if let Some(row) = self
            .rows
            .get(self.position)
            .filter(|row| row.id != self.cursor)
        {
            self.changed.remove(&self.cursor);
            self.cursor = row.id.clone();
        }
    }

    /// Puts the cursor on a row, and opens whatever hides it.
    pub fn reveal(&mut self, preset: &Preset, id: &ItemId) {
        if let Some(index) = preset.index_of(id) {
            let parents = preset.parents();
            std::iter::successors(parents[index], |&parent| parents[parent])
                .for_each(|parent| _ = self.folded.remove(&preset.items[parent].id));
            if !preset.items[index].listed {
                self.folded.remove(UNUSED);
            }
            self.filter.matches.insert(id.clone());
        }
        self.cursor = id.clone();
        self.refresh(preset);
    }

    pub fn fit(&mut self, height: usize) {
        let state = (self.cursor.clone(), self.position, height);
        if state != self.scrolled_for {
            if state.0 == self.scrolled_for.0 && self.rows.len() != self.fitted_rows {
                // Rows came or went above the cursor, which keeps its place on screen.
                self.scroll = (self.scroll + state.1).saturating_sub(self.scrolled_for.1);
            }
            let margin = MARGIN.min(height.saturating_sub(1) / 2);
            self.scroll = self
                .scroll
                .min(self.position.saturating_sub(margin))
                .max((self.position + margin + 1).saturating_sub(height));
            self.scrolled_for = state;
        }
        self.fitted_rows = self.rows.len();
        self.scroll = self.scroll.min(self.rows.len().saturating_sub(height));
    }

    /// Keeps the view still under the pointer.
    pub fn click(&mut self, position: usize) {
        self.go_to(position);
        self.scrolled_for = (self.cursor.clone(), self.position, self.scrolled_for.2);
    }

    /// Starts a run at the cursor, or ends the one that is growing. Several runs add up.
    pub fn toggle_selecting(&mut self) {
        match self.anchor {
            Some(_) => self.select(self.selection()),
            None => self.anchor = Some(self.cursor.clone()),
        }
    }

    pub fn select(&mut self, ids: Vec<ItemId>) {
        (self.selected, self.anchor) = (ids, None);
    }

    pub fn selection(&self) -> Vec<ItemId> {
        let run = self
            .anchor
            .as_ref()
            .and_then(|anchor| self.position_of(anchor))
            .map_or(0..0, |at| at.min(self.position)..at.max(self.position) + 1);
        // In a filtered tree a folder is shown for the sake of a match, and would bring its hidden rows along.
        let is_wanted =
            |row: &&TreeRow| row.index.is_some() && !(row.is_folder && self.filter.is_active());
        let run = self.rows[run]
            .iter()
            .filter(is_wanted)
            .map(|row| &row.id)
            .filter(|id| !self.selected.contains(id));
        self.selected.iter().chain(run).cloned().collect()
    }

    /// What an action applies to: the selection, else the row at the cursor.
    pub fn targets(&self) -> Vec<ItemId> {
        let selection = self.selection();
        if selection.is_empty() {
            self.row()
                .filter(|row| row.index.is_some())
                .map(|row| row.id.clone())
                .into_iter()
                .collect()
        } else {
            selection
        }
    }
}
