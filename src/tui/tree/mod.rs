//! The tree pane. This file holds its state: the rows that are not folded away, the cursor and the selection.

pub mod caption;
pub mod create;
pub mod draw;
pub mod filter;
pub mod find;
pub mod states;
pub mod structure;
pub mod switch_costs;

use rustc_hash::FxHashSet;

use crate::model::{ItemId, Kind, Preset};
use filter::Filter;

/// The id of the heading above the prompts that are in no order.
pub const UNUSED: &str = "\0unused";
/// Rows kept in view beyond the cursor.
const MARGIN: usize = 2;
/// A preset with more rows than this opens with its folders folded.
const MOST_UNFOLDED: usize = 60;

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
    /// If so, all rows leave room for a fold mark, so that their switches line up.
    pub has_folders: bool,
    pub cursor: ItemId,
    pub scroll: usize,
    pub folded: FxHashSet<ItemId>,
    pub filter: Filter,
    /// The items that were changed from outside, and not looked at since.
    pub changed: FxHashSet<ItemId>,
    /// Where the rows being dragged would land.
    pub drop_target: Option<ItemId>,
    selected: Vec<ItemId>,
    /// While set, the selection runs from here to the cursor.
    anchor: Option<ItemId>,
    position: usize,
    scrolled_for: ScrollTarget,
    /// How many rows there were in the last frame.
    fitted_rows: usize,
}

/// What the view last scrolled to show. While that stays the same, the wheel can leave the cursor behind.
#[derive(Default, PartialEq)]
struct ScrollTarget {
    cursor: ItemId,
    position: usize,
    height: usize,
}

/// Whether the item is the prompt whose name draws the folder around it.
pub fn is_divider(preset: &Preset, index: usize) -> bool {
    index > 0 && preset.items[index - 1].is_drawn_folder()
}

/// A divider with no text does nothing but draw its folder, so the folder's row stands for it.
pub fn is_bare_divider(preset: &Preset, index: usize) -> bool {
    let item = &preset.items[index];
    is_divider(preset, index)
        && item.kind == Kind::Prompt
        && item.text.is_empty()
        && item.override_text.is_none()
        && item.variants.is_empty()
}

impl Tree {
    pub fn new(preset: &Preset) -> Self {
        let mut tree = Self {
            folded: [UNUSED.into()].into_iter().collect(),
            ..Self::default()
        };
        if preset.items.iter().filter(|item| item.listed).count() > MOST_UNFOLDED {
            tree.fold_all(preset);
        }
        tree.refresh(preset);
        tree
    }

    pub fn fold_all(&mut self, preset: &Preset) {
        let folders = preset.items.iter().filter(|item| item.is_folder());
        self.folded.extend(folders.map(|item| item.id.clone()));
    }

    pub fn is_folded(&self, id: &ItemId) -> bool {
        self.folded.contains(id) && !self.filter.is_active()
    }

    /// Lists the rows again, after the preset, the folds or the filter may have changed.
    pub fn refresh(&mut self, preset: &Preset) {
        let above = self.rows.get(..self.position).unwrap_or_default().last();
        let above = above.map(|row| row.id.clone());

        let parents = preset.parents();
        self.rows = self.visible_rows(preset, &parents);
        self.has_folders = self.rows.iter().any(|row| row.is_folder);

        // A cursor that was folded away goes to its folder, and one whose row is gone to the row that took its place.
        let mut position = self.position_of(&self.cursor);
        let mut item = preset.index_of(&self.cursor);
        while let (None, Some(index)) = (position, item) {
            position = self.position_of(&preset.items[index].id);
            item = parents[index];
        }
        if let (None, Some(above)) = (position, above) {
            position = self.position_of(&above).map(|at| at + 1);
        }
        self.go_to(position.unwrap_or(self.position));
    }

    /// For each item, whether it or something inside it passes the filter.
    fn passes_filter(&self, preset: &Preset, parents: &[Option<usize>]) -> Vec<bool> {
        if !self.filter.is_active() {
            return vec![true; preset.items.len()];
        }

        let items = preset.items.iter();
        let mut passes: Vec<bool> = items
            .map(|item| self.filter.matches.contains(&item.id))
            .collect();
        for (index, parent) in parents.iter().enumerate().rev() {
            if let Some(parent) = *parent {
                passes[parent] |= passes[index];
            }
        }
        passes
    }

    fn visible_rows(&self, preset: &Preset, parents: &[Option<usize>]) -> Vec<TreeRow> {
        let passes = self.passes_filter(preset, parents);
        let mut rows = Vec::new();
        let mut has_unused_heading = false;
        // The depth of the folded row whose contents are being skipped.
        let mut folded_depth = None;

        for (index, (item, depth)) in preset.items.iter().zip(preset.depths()).enumerate() {
            let is_wanted = item.id == self.cursor || self.filter.is_active();
            if !passes[index] || (is_bare_divider(preset, index) && !is_wanted) {
                continue;
            }
            if !item.listed && !has_unused_heading {
                has_unused_heading = true;
                let id = ItemId::from(UNUSED);
                folded_depth = if self.is_folded(&id) { Some(0) } else { None };
                rows.push(TreeRow {
                    id,
                    index: None,
                    depth: 0,
                    is_folder: true,
                });
            }

            let depth = depth + usize::from(!item.listed);
            if folded_depth.is_some_and(|folded| depth > folded) {
                continue;
            }
            folded_depth = if self.is_folded(&item.id) {
                Some(depth)
            } else {
                None
            };
            rows.push(TreeRow {
                id: item.id.clone(),
                index: Some(index),
                depth,
                is_folder: item.is_folder(),
            });
        }
        rows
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
        if let Some(row) = self.rows.get(self.position)
            && row.id != self.cursor
        {
            self.changed.remove(&self.cursor);
            self.cursor = row.id.clone();
        }
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.scroll = self.scroll.saturating_add_signed(rows);
    }

    /// Puts the cursor on a row, and opens whatever hides it.
    pub fn reveal(&mut self, preset: &Preset, id: &ItemId) {
        if let Some(index) = preset.index_of(id) {
            let parents = preset.parents();
            let mut folder = parents[index];
            while let Some(at) = folder {
                self.folded.remove(&preset.items[at].id);
                folder = parents[at];
            }
            if !preset.items[index].listed {
                self.folded.remove(UNUSED);
            }
            self.filter.matches.insert(id.clone());
        }

        self.cursor = id.clone();
        self.refresh(preset);
    }

    /// Scrolls the cursor into a view of this height, if either has changed.
    pub fn fit(&mut self, height: usize) {
        let target = ScrollTarget {
            cursor: self.cursor.clone(),
            position: self.position,
            height,
        };
        if target != self.scrolled_for {
            if self.cursor == self.scrolled_for.cursor && self.rows.len() != self.fitted_rows {
                // Rows came or went above the cursor, which keeps its place on screen.
                self.scroll =
                    (self.scroll + self.position).saturating_sub(self.scrolled_for.position);
            }
            let margin = MARGIN.min(height.saturating_sub(1) / 2);
            let most = self.position.saturating_sub(margin);
            let least = (self.position + margin + 1).saturating_sub(height);
            self.scroll = self.scroll.min(most).max(least);
            self.scrolled_for = target;
        }

        self.fitted_rows = self.rows.len();
        self.scroll = self.scroll.min(self.rows.len().saturating_sub(height));
    }

    /// Moves the cursor, and keeps the view still under the pointer.
    pub fn click(&mut self, position: usize) {
        self.go_to(position);
        self.scrolled_for.cursor = self.cursor.clone();
        self.scrolled_for.position = self.position;
    }

    /// Starts a run at the cursor, or ends the one that is growing. Several runs add up.
    pub fn toggle_selecting(&mut self) {
        match self.anchor {
            Some(_) => self.select(self.selection()),
            None => self.anchor = Some(self.cursor.clone()),
        }
    }

    pub fn select(&mut self, ids: Vec<ItemId>) {
        self.selected = ids;
        self.anchor = None;
    }

    pub fn selection(&self) -> Vec<ItemId> {
        let mut ids = self.selected.clone();
        let Some(anchor) = self.anchor.as_ref().and_then(|id| self.position_of(id)) else {
            return ids;
        };

        for row in &self.rows[anchor.min(self.position)..=anchor.max(self.position)] {
            // In a filtered tree a folder is shown for the sake of a match, and would bring its hidden rows along.
            let hides_rows = row.is_folder && self.filter.is_active();
            if row.index.is_some() && !hides_rows && !self.selected.contains(&row.id) {
                ids.push(row.id.clone());
            }
        }
        ids
    }

    /// What an action applies to: the selection, else the row at the cursor.
    pub fn targets(&self) -> Vec<ItemId> {
        let selection = self.selection();
        match self.row() {
            Some(row) if selection.is_empty() && row.index.is_some() => vec![row.id.clone()],
            _ => selection,
        }
    }
}
