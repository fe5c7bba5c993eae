//! A manager's `mergeGroups`.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::item::{read_role, written_role};
use super::pack::{Keyed, carry};
use crate::formats::json::Loose;
use crate::model::{ItemId, Kind, MergeGroup, Preset};

/// One for each of `stored`: `None` if its ends are no siblings, or it overlaps an earlier one. `ids` is by assetId.
pub fn read(
    stored: &Value,
    preset: &mut Preset,
    ids: &FxHashMap<&str, ItemId>,
) -> Vec<Option<MergeGroup>> {
    let group = |stored: &Value| {
        let row = |asset: &Value| preset.index_of(ids.get(asset.as_str()?)?);
        let members = || stored.at("itemAssetIds").items().iter().filter_map(row);
        let ends = [
            row(stored.at("startItemAssetId")).or_else(|| members().min())?,
            row(stored.at("endItemAssetId")).or_else(|| members().max())?,
        ];
        // Where only its prompts are listed, an end may lie inside a folder.
        let parents = preset.parents();
        let upwards = |row: usize| std::iter::successors(Some(row), |&row| parents[row]);
        let mut pairs = upwards(ends[0].min(ends[1]))
            .flat_map(|first| upwards(ends[0].max(ends[1])).map(move |last| [first, last]));
        let [first, last] = pairs
            .find(|&[first, last]| parents[first] == parents[last])?
            .map(|row| preset.items[row].id.clone());
        let group = MergeGroup {
            first,
            last,
            role: read_role(stored),
        };
        preset
            .overlapping(&group)
            .is_none()
            .then(|| preset.merges.push_mut(group).clone())
    };
    stored.items().iter().map(group).collect()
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
    let kept = |(stored, was): (&Value, &Option<MergeGroup>)| {
        let mut stored = stored.clone();
        if let Some(was) = was {
            let is = waiting.remove(
                waiting
                    .iter()
                    .position(|is| is.first == was.first || is.last == was.last)?,
            );
            let (was, is) = (written(was, old, assets), written(is, new, assets));
            carry(&mut stored, &was, &is);
        }
        Some(stored)
    };
    let mut groups: Vec<Value> = stored.items().iter().zip(read).filter_map(kept).collect();
    for group in waiting {
        let mut added =
            json!({ "assetId": format!("{}:{}:merge", assets[&group.first], assets[&group.last]) });
        carry(&mut added, &Value::Null, &written(group, new, assets));
        groups.push(added);
    }
    groups
}
