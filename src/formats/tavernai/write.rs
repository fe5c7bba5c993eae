//! Writes an edited preset as a change to the manager that it came from.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::item::{foreign_keys, written_item};
use super::manager::choose;
use super::merges;
use super::pack::{PackJson, assets_in, carry};
use super::read::{OURS, ParsedManager, read_manager, with_ours};
use super::tree::{self, Placed};
use super::validate::parse;
use crate::formats::json::{LooseJson, foreign_text, items_at, patch};
use crate::formats::{Fault, native};
use crate::model::{Item, ItemId, Kind, Preset, Syntax};

/// What the format has no field for, in the keys of our TOML.
pub fn ours(preset: &Preset) -> Result<Value, Fault> {
    let mut items = Vec::new();
    for item in &preset.items {
        let (_, other_keys) = foreign_keys(item);
        let item = Item {
            foreign: foreign_text(other_keys),
            ..Item::clone(item)
        };
        let blank = Item::new(&item.id, Kind::Prompt);
        let ours = with_ours(blank.clone(), &item);
        if ours != blank {
            items.push(Arc::new(ours));
        }
    }

    let mut ours = native::written_json(&Preset {
        items,
        merges: Vec::new(),
        syntax: Syntax::Plain,
        ..preset.clone()
    })?;
    for item in items_at(&mut ours, "item") {
        item.forget("text");
    }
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
    let ParsedManager {
        mut assets, groups, ..
    } = read_manager(&stored, was, "")?;
    add_new_assets(&mut assets, new, &stored, was);
    let before = PackRows::of(old, &assets);
    let after = PackRows::of(new, &assets);

    let mut pack = stored.clone();
    if !stored.at("folders").items().is_empty() {
        update_rows(pack.list("folders"), &before, &after);
    }
    let mut items = was.at("items").items().to_vec();
    update_rows(&mut items, &before, &after);
    add_rows(&mut items, &before, &after);
    if before.places != after.places {
        let tree = tree::index_of(&stored, was);
        write_places(
            &mut pack,
            tree,
            was.asset(),
            &mut items,
            [&before.places, &after.places],
        );
    }

    let mut manager = was.clone();
    let groups = merges::write(was.at("mergeGroups"), &groups, [old, new], &assets);
    for (key, list) in [("items", items), ("mergeGroups", groups)] {
        if was.at(key).items() != list {
            *manager.slot(key) = list.into();
        }
    }
    if has_scripts(old) != has_scripts(new) {
        *manager.slot("hasScripts") = has_scripts(new).into();
    }
    write_ours(&mut manager, old, new)?;

    pack.list("promptManagers")[index] = manager;
    Ok(patch(text, &stored, &pack))
}

/// A new row's id is its assetId, unless something else in the pack has that.
fn add_new_assets(
    assets: &mut FxHashMap<ItemId, String>,
    preset: &Preset,
    pack: &Value,
    manager: &Value,
) {
    let taken = assets_in(pack);
    for item in &preset.items {
        if assets.contains_key(&item.id) {
            continue;
        }

        let asset = if taken.contains(&*item.id) {
            format!("{}:{}", manager.asset(), item.id)
        } else {
            item.id.to_string()
        };
        assets.insert(item.id.clone(), asset);
    }
}

/// A preset's rows under their assetIds.
struct PackRows<'a> {
    items: FxHashMap<&'a str, &'a Item>,
    /// In the order of the tree.
    places: Vec<Placed<'a>>,
}

impl<'a> PackRows<'a> {
    fn of(preset: &'a Preset, assets: &'a FxHashMap<ItemId, String>) -> Self {
        let mut items = FxHashMap::default();
        let mut places = Vec::new();
        for item in &preset.items {
            let asset = assets[&item.id].as_str();
            let parent = item.parent.as_ref().map(|parent| assets[parent].as_str());
            items.insert(asset, &**item);
            places.push((asset, parent));
        }
        Self { items, places }
    }
}

/// Changes and removes the stored rows as the preset's were. Those of other managers are left alone.
fn update_rows(stored: &mut Vec<Value>, before: &PackRows, after: &PackRows) {
    stored.retain(|row| {
        after.items.contains_key(row.asset()) || !before.items.contains_key(row.asset())
    });

    for row in stored {
        if let Some(was) = before.items.get(row.asset())
            && let Some(is) = after.items.get(row.asset())
        {
            carry(row, &written_item(was), &written_item(is));
        }
    }
}

fn add_rows(stored: &mut Vec<Value>, before: &PackRows, after: &PackRows) {
    for (asset, _) in &after.places {
        if !before.items.contains_key(asset) {
            let mut row = json!({ "assetId": asset });
            carry(&mut row, &Value::Null, &written_item(after.items[asset]));
            stored.push(row);
        }
    }
}

/// Writes the rows' nesting and order. `tree` is the index of the manager's tree, if it has one.
fn write_places(
    pack: &mut Value,
    tree: Option<usize>,
    manager: &str,
    items: &mut [Value],
    [old, new]: [&[Placed]; 2],
) {
    if let Some(index) = tree {
        tree::write(&mut pack.list("libraryTrees")[index], old, new);
        return;
    }

    // Without a tree, the order is that of the items themselves.
    let positions: FxHashMap<&str, usize> = new
        .iter()
        .enumerate()
        .map(|(position, &(asset, _))| (asset, position))
        .collect();
    items.sort_by_key(|item| positions.get(item.asset()).copied());

    if old.is_empty() || new.iter().any(|(_, parent)| parent.is_some()) {
        let mut added = tree::blank(manager);
        tree::write(&mut added, old, new);
        pack.list("libraryTrees").push(added);
    }
}

fn has_scripts(preset: &Preset) -> bool {
    preset.items.iter().any(|item| item.kind == Kind::Script)
}

fn write_ours(manager: &mut Value, old: &Preset, new: &Preset) -> Result<(), Fault> {
    let (old, new) = (ours(old)?, ours(new)?);
    if old == new {
        return Ok(());
    }

    let has_only_format = new.members().count() == 1;
    if has_only_format {
        manager.slot("settings").forget(OURS);
    } else {
        *manager.slot("settings").slot(OURS) = new;
    }
    Ok(())
}
