//! A manager's `mergeGroups`.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::item::{read_role, written_role};
use super::pack::{PackJson, carry};
use crate::formats::json::LooseJson;
use crate::model::{ItemId, Kind, MergeGroup, Preset};

/// Adds the stored groups to `preset`, and returns what each was read as: `None` if its items are missing, or if it
/// overlaps an earlier one. `ids` is by assetId.
pub fn read(
    stored: &Value,
    preset: &mut Preset,
    ids: &FxHashMap<&str, ItemId>,
) -> Vec<Option<MergeGroup>> {
    let mut groups = Vec::new();
    for stored in stored.items() {
        let group =
            read_group(stored, preset, ids).filter(|group| preset.overlapping(group).is_none());
        preset.merges.extend(group.clone());
        groups.push(group);
    }
    groups
}

fn read_group(
    stored: &Value,
    preset: &Preset,
    ids: &FxHashMap<&str, ItemId>,
) -> Option<MergeGroup> {
    let row = |asset: &Value| preset.index_of(ids.get(asset.as_str()?)?);
    let members = || stored.at("itemAssetIds").items().iter().filter_map(row);
    let start = row(stored.at("startItemAssetId")).or_else(|| members().min())?;
    let end = row(stored.at("endItemAssetId")).or_else(|| members().max())?;

    // Where only its prompts are listed, an end may lie inside a folder.
    let (first, last) = enclosing_siblings(preset, start.min(end), start.max(end))?;
    Some(MergeGroup {
        first: preset.items[first].id.clone(),
        last: preset.items[last].id.clone(),
        role: read_role(stored),
    })
}

/// The innermost two siblings that are these rows or hold them.
fn enclosing_siblings(preset: &Preset, start: usize, end: usize) -> Option<(usize, usize)> {
    let parents = preset.parents();
    let upwards = |row: usize| std::iter::successors(Some(row), |&row| parents[row]);

    for first in upwards(start) {
        if let Some(last) = upwards(end).find(|&last| parents[last] == parents[first]) {
            return Some((first, last));
        }
    }
    None
}

fn written(group: &MergeGroup, preset: &Preset, assets: &FxHashMap<ItemId, String>) -> Value {
    let rows = &preset.items[preset.merge_range(group).unwrap_or_default()];
    let members = rows
        .iter()
        .filter(|item| item.kind == Kind::Prompt || item.is_structural());
    json!({
        "itemAssetIds": members.map(|item| assets[&item.id].as_str()).collect::<Value>(),
        "startItemAssetId": assets[&group.first],
        "endItemAssetId": assets[&group.last],
        "chatRolePlaceholder": written_role(&group.role),
    })
}

/// `read` is what `stored` was read as, in `old`.
pub fn write(
    stored: &Value,
    read: &[Option<MergeGroup>],
    [old, new]: [&Preset; 2],
    assets: &FxHashMap<ItemId, String>,
) -> Vec<Value> {
    let mut waiting: Vec<&MergeGroup> = new.merges.iter().collect();
    let mut groups = Vec::new();

    for (stored, was) in stored.items().iter().zip(read) {
        let mut stored = stored.clone();
        if let Some(was) = was {
            // A group is still the same one if it has kept either end.
            let same = waiting
                .iter()
                .position(|is| is.first == was.first || is.last == was.last);
            let Some(same) = same else { continue };
            let is = waiting.remove(same);
            carry(
                &mut stored,
                &written(was, old, assets),
                &written(is, new, assets),
            );
        }
        groups.push(stored);
    }

    for group in waiting {
        let asset = format!("{}:{}:merge", assets[&group.first], assets[&group.last]);
        let mut added = json!({ "assetId": asset });
        carry(&mut added, &Value::Null, &written(group, new, assets));
        groups.push(added);
    }
    groups
}
