//! Making and parting merge groups.

use super::{ItemId, MergeGroup, Preset, Refusal};

impl Preset {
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
        let (top, bottom) = (&self.items[first], &self.items[last]);
        let group = MergeGroup {
            first: top.id.clone(),
            last: bottom.id.clone(),
            role: top.role.clone(),
        };
        // Several rows in a folder inside a group are asking for a group of their own.
        let is_level = |at: &usize| {
            first == last
                || self
                    .item(&self.merges[*at].first)
                    .is_some_and(|end| end.parent == top.parent)
        };
        let around = self
            .merge_around(first)
            .filter(|&at| self.merge_around(last) == Some(at))
            .filter(is_level);
        match (around, self.overlapping(&group)) {
            (Some(at), _) => drop(self.merges.remove(at)),
            (_, Some(other)) => {
                let [first, last] = [&other.first, &other.last]
                    .map(|id| self.item(id).map_or("", |item| &item.name));
                return Err(Refusal(format!(
                    "that overlaps the merge group from \"{first}\" to \"{last}\"; part that one first"
                )));
            }
            _ if top.parent != bottom.parent => {
                return Err(Refusal::new(
                    "the ends of a merge group must be in one folder",
                ));
            }
            _ if first == last && self.subtree(first).len() == 1 && !top.is_structural() => {
                return Err(Refusal::new("select several rows to merge"));
            }
            _ => self.merges.push(group),
        }
        Ok(())
    }
}
