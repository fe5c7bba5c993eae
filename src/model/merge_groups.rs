//! Merge groups: runs of rows that are sent as one message.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{ItemId, Preset, Refusal};

/// A run of siblings, ends included, that is sent as one message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergeGroup {
    pub first: ItemId,
    pub last: ItemId,
    pub role: String,
}

impl Preset {
    /// The rows that a merge group covers, if its ends are siblings in the right order.
    pub fn merge_range(&self, group: &MergeGroup) -> Option<Range<usize>> {
        let first = self.index_of(&group.first)?;
        let last = self.index_of(&group.last)?;
        if first > last || self.items[first].parent != self.items[last].parent {
            return None;
        }
        Some(first..self.subtree(last).end)
    }

    /// The index of the innermost group that holds a row.
    pub fn merge_around(&self, row: usize) -> Option<usize> {
        let ranges = self
            .merges
            .iter()
            .enumerate()
            .filter_map(|(at, group)| Some((at, self.merge_range(group)?)));
        ranges
            .filter(|(_, rows)| rows.contains(&row))
            .min_by_key(|(_, rows)| rows.len())
            .map(|(at, _)| at)
    }

    /// A group that shares a sibling with `group`. One inside a folder of the other shares none.
    pub fn overlapping(&self, group: &MergeGroup) -> Option<&MergeGroup> {
        let rows = self.merge_range(group)?;
        self.merges.iter().find(|other| {
            self.merge_range(other).is_some_and(|theirs| {
                self.items[theirs.start].parent == self.items[rows.start].parent
                    && theirs.start < rows.end
                    && rows.start < theirs.end
            })
        })
    }

    pub(super) fn add_merge(&mut self, group: MergeGroup) -> Result<(), Refusal> {
        let capabilities = self.capabilities();
        capabilities.require(capabilities.merge_groups, "merge groups")?;

        while let Some(rival) = self.overlapping(&group).cloned() {
            self.merges.retain(|other| *other != rival);
        }
        self.merges.push(group);
        Ok(())
    }

    pub(super) fn toggle_merge(&mut self, ids: &[ItemId]) -> Result<(), Refusal> {
        let capabilities = self.capabilities();
        capabilities.require(
            capabilities.merge_groups,
            "merge groups; its \"Squash system messages\" setting comes closest",
        )?;

        let rows = self.outermost(ids);
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else {
            return Ok(());
        };
        if let Some(group) = self.merge_to_part(first, last) {
            self.merges.remove(group);
        } else {
            let group = self.new_merge(first, last)?;
            self.merges.push(group);
        }
        Ok(())
    }

    /// The index of the group that holds both rows. Several rows of a folder inside a group ask for one of their own.
    fn merge_to_part(&self, first: usize, last: usize) -> Option<usize> {
        let group = self.merge_around(first)?;
        let group_parent = &self.item(&self.merges[group].first)?.parent;
        let is_on_its_level = first == last || *group_parent == self.items[first].parent;
        if is_on_its_level && self.merge_around(last) == Some(group) {
            Some(group)
        } else {
            None
        }
    }

    fn new_merge(&self, first: usize, last: usize) -> Result<MergeGroup, Refusal> {
        let (top, bottom) = (&self.items[first], &self.items[last]);
        let group = MergeGroup {
            first: top.id.clone(),
            last: bottom.id.clone(),
            role: top.role.clone(),
        };

        if let Some(other) = self.overlapping(&group) {
            return Err(Refusal(format!(
                "that overlaps the merge group from \"{}\" to \"{}\"; part that one first",
                self.items[self.find(&other.first)?].name,
                self.items[self.find(&other.last)?].name,
            )));
        }
        if top.parent != bottom.parent {
            return Err(Refusal::new(
                "the ends of a merge group must be in one folder",
            ));
        }
        if first == last && self.subtree(first).len() == 1 && !top.is_structural() {
            return Err(Refusal::new("select several rows to merge"));
        }
        Ok(group)
    }

    pub(super) fn set_merge_role(&mut self, member: &str, role: String) -> Result<(), Refusal> {
        let Some(group) = self.merge_around(self.find(member)?) else {
            return Err(Refusal::new("it is in no merge group"));
        };
        self.merges[group].role = role;
        Ok(())
    }

    /// Refuses a tree in which a group's ends are no longer siblings in the right order.
    pub(super) fn check_merges(&self) -> Result<(), Refusal> {
        for group in &self.merges {
            if self.merge_range(group).is_none() {
                return Err(Refusal(format!(
                    "that would part the merge group from \"{}\" to \"{}\"",
                    group.first, group.last
                )));
            }
        }
        Ok(())
    }

    /// Moves the ends of merge groups inwards, off rows that are about to go. A group needs two rows to survive that.
    pub fn shrink_merges(&mut self, gone: &FxHashSet<ItemId>) {
        for mut group in std::mem::take(&mut self.merges) {
            if gone.contains(&group.first) || gone.contains(&group.last) {
                let rows = &self.items[self.merge_range(&group).unwrap_or_default()];
                let mut left = rows
                    .iter()
                    .filter(|item| item.parent == rows[0].parent && !gone.contains(&item.id));
                let (Some(first), Some(last)) = (left.next(), left.next_back()) else {
                    continue;
                };
                group.first = first.id.clone();
                group.last = last.id.clone();
            }
            self.merges.push(group);
        }
    }
}
