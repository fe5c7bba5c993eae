//! Writes an edited preset as a change to the manager that it came from.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::item::{foreign_keys, written_item};
use super::manager::choose;
use super::pack::{Keyed, assets_in, carry, parse};
use super::read::{OURS, Reading, read_manager, with_ours};
use super::{merges, tree};
use crate::formats::json::{Loose, patch};
use crate::formats::{Fault, native};
use crate::model::{Item, Kind, Preset, Syntax};

/// What the format has no field for, in the keys of our TOML.
pub fn ours(preset: &Preset) -> Result<Value, Fault> {
    let beyond = |item: &Arc<Item>| {
        let (blank, others) = (Item::new(&item.id, Kind::Prompt), foreign_keys(item).1);
        let foreign = (!others.is_empty()).then(|| Value::from(others).to_string().into());
        Some(with_ours(
            blank.clone(),
            &Item {
                foreign,
                ..Item::clone(item)
            },
        ))
        .filter(|ours| *ours != blank)
        .map(Arc::new)
    };
    let items = preset.items.iter().filter_map(beyond).collect();
    let mut ours = native::written_json(&Preset {
        items,
        merges: Vec::new(),
        syntax: Syntax::Plain,
        ..preset.clone()
    })?;
    ours.get_mut("item")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
        .for_each(|item| item.forget("text"));
    Ok(ours)
}

/// `old` is what `text` reads as.
pub fn write_preset(
    text: &str,
    manager: Option<&str>,
    old: &Preset,
    new: &Preset,
) -> Result<String, Fault> {
    let stored = parse(text)?;
    let index = choose(&stored, manager)?;
    let was = &stored.at("promptManagers")[index];
    let Reading {
        mut assets, groups, ..
    } = read_manager(&stored, was, "")?;
    let taken = assets_in(&stored);
    for item in &new.items {
        // A new row's id is its assetId, which must be unique in the whole pack.
        let fresh = || {
            if taken.contains(&*item.id) {
                format!("{}:{}", was.asset(), item.id)
            } else {
                item.id.to_string()
            }
        };
        assets.entry(item.id.clone()).or_insert_with(fresh);
    }
    let (mut pack, mut manager) = (stored.clone(), was.clone());
    let [before, after] = [old, new].map(|preset| {
        preset
            .items
            .iter()
            .map(|item| (assets[&item.id].as_str(), &**item))
            .collect::<FxHashMap<_, _>>()
    });
    let update = |stored: &mut Value| match (before.get(stored.asset()), after.get(stored.asset()))
    {
        (Some(was), Some(is)) => {
            carry(stored, &written_item(was), &written_item(is));
            true
        }
        (was, _) => was.is_none(),
    };
    if !stored.at("folders").items().is_empty() {
        pack.list("folders").retain_mut(update);
    }
    let mut items = was.at("items").items().to_vec();
    items.retain_mut(update);
    for item in new
        .items
        .iter()
        .filter(|item| !before.contains_key(assets[&item.id].as_str()))
    {
        let added = items.push_mut(json!({ "assetId": assets[&item.id] }));
        carry(added, &Value::Null, &written_item(item));
    }
    let [old_rows, new_rows] = [old, new].map(|preset| {
        let place = |item: &Arc<Item>| {
            (
                assets[&item.id].as_str(),
                item.parent.as_ref().map(|parent| assets[parent].as_str()),
            )
        };
        preset.items.iter().map(place).collect::<Vec<_>>()
    });
    match tree::index_of(&stored, was) {
        _ if old_rows == new_rows => {}
        Some(index) => tree::write(&mut pack.list("libraryTrees")[index], &old_rows, &new_rows),
        None => {
            let places: FxHashMap<&str, usize> = new_rows
                .iter()
                .enumerate()
                .map(|(place, row)| (row.0, place))
                .collect();
            items.sort_by_key(|item| places.get(item.asset()).copied());
            if old_rows.is_empty() || new_rows.iter().any(|(_, parent)| parent.is_some()) {
                tree::write(
                    pack.list("libraryTrees").push_mut(tree::blank(was.asset())),
                    &old_rows,
                    &new_rows,
                );
            }
        }
    }
    let groups = merges::write(was.at("mergeGroups"), &groups, [old, new], &assets);
    for (key, list) in [("items", items), ("mergeGroups", groups)]
        .into_iter()
        .filter(|(key, list)| was.at(key).items() != list)
    {
        *manager.slot(key) = list.into();
    }
    let [had_scripts, has_scripts] =
        [old, new].map(|preset| preset.items.iter().any(|item| item.kind == Kind::Script));
    if had_scripts != has_scripts {
        *manager.slot("hasScripts") = has_scripts.into();
    }
    match (ours(old)?, ours(new)?) {
        (old, new) if old == new => {}
        (_, new) if new.members().count() == 1 => manager.slot("settings").forget(OURS),
        (_, new) => *manager.slot("settings").slot(OURS) = new,
    }
    pack.list("promptManagers")[index] = manager;
    Ok(patch(text, &stored, &pack))
}
