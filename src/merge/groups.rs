//! Carries both sides' merge groups over to the merged tree.

use rustc_hash::FxHashSet;

use super::{Conflict, ConflictKey};
use crate::model::{Edit, ItemId, MergeGroup, Preset};

/// Adds each group that neither side parted to `merged`, mine first. A group that does not fit is a conflict.
pub fn merge_groups(merged: &mut Preset, [base, mine, theirs]: [&Preset; 3]) -> Vec<Conflict> {
    let is_untouched = mine.merges == base.merges;
    let mut conflicts = Vec::new();

    for group in &mine.merges {
        let is_kept = theirs.merges.contains(group) || !base.merges.contains(group);
        if !is_untouched && is_kept && !add_group(merged, group, mine) {
            let values = [ROWS_APART.to_owned(), describe(group)];
            conflicts.push(conflict(group, values, Edit::RemoveMerge(group.clone())));
        }
    }

    for group in &theirs.merges {
        let is_new = !base.merges.contains(group) && !mine.merges.contains(group);
        if (is_untouched || is_new) && !add_group(merged, group, theirs) {
            conflicts.push(conflict_over_theirs(merged, group, theirs));
        }
    }
    conflicts
}

const ROWS_APART: &str = "no group, as its rows are gone or apart";

/// Returns whether the group, or what is left of it, fits.
fn add_group(merged: &mut Preset, group: &MergeGroup, side: &Preset) -> bool {
    for candidate in candidates(merged, group, side) {
        if merged.overlapping(&candidate).is_none() {
            merged.merges.push(candidate);
            return true;
        }
    }
    false
}

/// The group as it is, and then shrunk to the rows that are left, each if its ends are still siblings.
fn candidates(merged: &Preset, group: &MergeGroup, side: &Preset) -> Vec<MergeGroup> {
    [Some(group.clone()), shrunk(merged, group, side)]
        .into_iter()
        .flatten()
        .filter(|candidate| merged.merge_range(candidate).is_some())
        .collect()
}

fn shrunk(merged: &Preset, group: &MergeGroup, side: &Preset) -> Option<MergeGroup> {
    let rows = &side.items[side.merge_range(group)?];
    let members: FxHashSet<&ItemId> = rows
        .iter()
        .filter(|row| row.parent == rows[0].parent)
        .map(|row| &row.id)
        .collect();

    let first = merged.items.iter().find(|row| members.contains(&row.id))?;
    let last = merged.items.iter().rfind(|row| members.contains(&row.id))?;
    Some(MergeGroup {
        first: first.id.clone(),
        last: last.id.clone(),
        role: group.role.clone(),
    })
}

fn conflict_over_theirs(merged: &Preset, group: &MergeGroup, theirs: &Preset) -> Conflict {
    for candidate in candidates(merged, group, theirs) {
        if let Some(rival) = merged.overlapping(&candidate) {
            let values = [describe(&candidate), describe(rival)];
            return conflict(group, values, Edit::AddMerge(candidate));
        }
    }
    let values = [describe(group), ROWS_APART.to_owned()];
    conflict(group, values, Edit::RemoveMerge(group.clone()))
}

fn describe(MergeGroup { first, last, role }: &MergeGroup) -> String {
    format!("\"{first}\" to \"{last}\" as {role}")
}

fn conflict(group: &MergeGroup, values: [String; 2], take_theirs: Edit) -> Conflict {
    Conflict {
        key: ConflictKey::new(&describe(group), "merge group"),
        subject: format!(
            "The merge group from \"{}\" to \"{}\"",
            group.first, group.last
        ),
        values: Some(values),
        take_theirs,
    }
}
