//! A pack's prompt managers, each of which is a preset.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::item::{foreign_keys, guess, read_item, written_item};
use super::pack::{Keyed, assets_in, broken, carry, parse};
use super::{merges, tree};
use crate::formats::json::{Loose, into_object, patch};
use crate::formats::{Fault, native};
use crate::model::{Diagnostic, Item, ItemId, Kind, MAX_NESTING, Medium, MergeGroup, Preset, Role, Syntax};

/// In a manager's `settings`, the key of what the format has no field for.
const OURS: &str = "promptree";

pub struct Manager {
    pub id: String,
    pub name: String,
    /// The name of the card, chat or set that it belongs to.
    pub owner: String,
    pub item_count: usize,
}

/// Only a uid outlasts another export.
pub fn lasting_id(entity: &Value) -> String {
    entity.at("uid").non_empty().unwrap_or_else(|| entity.asset().to_owned())
}

/// Its lasting id, unless another manager has that too.
pub fn manager_id(pack: &Value, manager: &Value) -> String {
    let namesakes = pack.at("promptManagers").items().iter().filter(|other| lasting_id(other) == lasting_id(manager));
    if namesakes.count() == 1 { lasting_id(manager) } else { manager.asset().to_owned() }
}

/// The manager in use in the set of a card or a chat.
pub fn manager_of<'v>(pack: &'v Value, owner: &Value) -> Option<&'v Value> {
    active_in(pack, owner.at("promptManagerSetAssetId"))
}

fn active_in<'v>(pack: &'v Value, set: &Value) -> Option<&'v Value> {
    let active = pack.find("promptManagerSets", set).map(|set| set.at("activePromptManagerAssetId"));
    let first =
        || pack.at("promptManagers").items().iter().find(|manager| set.is_string() && manager.at("setAssetId") == set);
    active.and_then(|asset| pack.find("promptManagers", asset)).or_else(first)
}

fn belongs_to(pack: &Value, manager: &Value, owner: &Value) -> bool {
    let set = manager.at("setAssetId");
    (set.is_string() && owner.at("promptManagerSetAssetId") == set)
        || manager_of(pack, owner).is_some_and(|active| active.asset() == manager.asset())
}

fn summary(pack: &Value, manager: &Value) -> Manager {
    let set = manager.at("setAssetId");
    let mut owners = ["cards", "chats", "chatPresets"].into_iter().flat_map(|key| pack.at(key).items());
    let owner = owners.find(|owner| belongs_to(pack, manager, owner));
    Manager {
        id: manager_id(pack, manager),
        name: manager.at("name").non_empty().unwrap_or_else(|| lasting_id(manager)),
        owner: owner.or(pack.find("promptManagerSets", set)).map(|owner| owner.at("name").string()).unwrap_or_default(),
        item_count: manager.at("items").items().len(),
    }
}

pub fn managers(text: &str) -> Result<Vec<Manager>, Fault> {
    let pack = parse(text)?;
    Ok(pack.at("promptManagers").items().iter().map(|manager| summary(&pack, manager)).collect())
}

/// The index of the manager with this id or name, or of the one that a card or chat of this name uses.
/// Without `wanted`: that of what the pack is about, else of its first chat, else the first.
pub fn choose(pack: &Value, wanted: Option<&str>) -> Result<usize, Fault> {
    let managers = pack.at("promptManagers").items();
    let index_of = |chosen: &Value| managers.iter().position(|manager| manager.asset() == chosen.asset());
    let owners = || ["chats", "chatPresets", "cards"].into_iter().flat_map(|key| pack.at(key).items());
    if managers.is_empty() {
        return Err(Fault::new("this pack holds no prompt manager; pass it with --card or --chat"));
    }
    let Some(wanted) = wanted else {
        let primary = pack.at("pack").at("primaryAssetId");
        let owner = owners().find(|owner| primary == owner.asset()).into_iter().chain(owners());
        let chosen = pack.find("promptManagers", primary).or_else(|| active_in(pack, primary));
        return Ok(chosen
            .into_iter()
            .chain(owner.filter_map(|owner| manager_of(pack, owner)))
            .find_map(index_of)
            .unwrap_or(0));
    };
    let having = |key: &str| managers.iter().filter(|manager| manager.at(key) == wanted).collect::<Vec<_>>();
    let owned =
        owners().filter(|owner| owner.at("name") == wanted).filter_map(|owner| manager_of(pack, owner)).collect();
    let found = [having("uid"), having("assetId"), having("name"), owned].into_iter().find(|found| !found.is_empty());
    let list = |managers: &mut dyn Iterator<Item = &Value>| {
        let named =
            managers.map(|manager| summary(pack, manager)).map(|Manager { id, name, .. }| format!("\"{name}\" ({id})"));
        named.collect::<Vec<_>>().join(", ")
    };
    match found.as_deref() {
        Some([only]) => Ok(index_of(only).unwrap_or(0)),
        Some(several) => Err(Fault::new(format!(
            "several managers are named \"{wanted}\"; give the id of one: {}",
            list(&mut several.iter().copied())
        ))),
        None => {
            Err(Fault::new(format!("this pack has no manager \"{wanted}\"; it has {}", list(&mut managers.iter()))))
        }
    }
}

pub struct Reading {
    pub preset: Preset,
    pub notices: Vec<Diagnostic>,
    assets: FxHashMap<ItemId, String>,
    groups: Vec<Option<MergeGroup>>,
}

/// Also the manager that was chosen.
pub fn read_preset(text: &str, name: &str, wanted: Option<&str>) -> Result<(Manager, Preset, Vec<Diagnostic>), Fault> {
    let pack = parse(text)?;
    let managers = pack.at("promptManagers").items();
    let manager = &managers[choose(&pack, wanted)?];
    let Reading { preset, notices, .. } = read_manager(&pack, manager, name)?;
    let card = pack.at("cards").items().iter().find(|card| belongs_to(&pack, manager, card));
    let owner = card.and_then(|card| card.at("name").non_empty());
    Ok((summary(&pack, manager), Preset { owner, ..preset }, notices))
}

/// The rows in their stored order, each with its parent's assetId, and whether it is one of the pack's `folders`.
fn stored_rows<'v>(pack: &'v Value, manager: &'v Value) -> Vec<(&'v Value, Option<&'v str>, bool)> {
    let (items, folders) = (manager.at("items").items(), pack.at("folders").items());
    let entities = folders.iter().map(|folder| (folder, true)).chain(items.iter().map(|item| (item, false)));
    let mut waiting: FxHashMap<&str, (&Value, bool)> = entities.map(|entity| (entity.0.asset(), entity)).collect();
    let placed =
        tree::index_of(pack, manager).map(|index| tree::read(&pack.at("libraryTrees")[index])).unwrap_or_default();
    let rows = placed.into_iter().chain(items.iter().map(|item| (item.asset(), None)));
    rows.filter_map(|(asset, parent)| waiting.remove(asset).map(|(stored, is_folder)| (stored, parent, is_folder)))
        .collect()
}

pub fn read_manager(pack: &Value, manager: &Value, name: &str) -> Result<Reading, Fault> {
    let ours = native::read_json(manager.at("settings").at(OURS), name, "settings.promptree")?;
    let (rows, own_prefix) = (stored_rows(pack, manager), format!("{}:", manager.asset()));
    let (mut taken, mut ids, mut notices) = (FxHashSet::default(), FxHashMap::default(), Vec::new());
    for (stored, ..) in &rows {
        let asset = stored.asset();
        let wanted =
            stored.at("uid").non_empty().unwrap_or_else(|| asset.strip_prefix(&own_prefix).unwrap_or(asset).to_owned());
        let candidates = [wanted, asset.to_owned()].into_iter().chain((2..).map(|number| format!("{asset}#{number}")));
        ids.extend(
            candidates.map(ItemId::from).find(|id| !id.is_empty() && taken.insert(id.clone())).map(|id| (asset, id)),
        );
    }
    let beside = ours.indices();
    let item = |&(stored, parent, is_folder): &(&Value, Option<&str>, bool)| {
        let item = read_item(&ids[stored.asset()], stored, is_folder);
        notices.extend(guess(&item, stored).map(|guess| Diagnostic::warning("pack-guess", guess).about(&item.id)));
        let item = Item { parent: parent.and_then(|parent| ids.get(parent)).cloned(), ..item };
        Arc::new(match beside.get(&*item.id) {
            Some(&index) => with_ours(item, &ours.items[index]),
            None => item,
        })
    };
    let items = rows.iter().map(item).collect();
    let mut preset =
        Preset { syntax: Syntax::TavernAi, medium: Medium::Pack, compat: false, items, merges: Vec::new(), ..ours }
            .into_tree_order();
    if preset.depths().into_iter().any(|depth| depth > MAX_NESTING) {
        return Err(broken(format!("its folders nest more than {MAX_NESTING} deep")));
    }
    let groups = merges::read(manager.at("mergeGroups"), &mut preset, &ids);
    for (index, _) in groups.iter().enumerate().filter(|(_, group)| group.is_none()) {
        let message = format!("mergeGroups[{index}] is not used: its items are missing, or it overlaps another group");
        notices.push(Diagnostic::warning("pack-guess", message));
    }
    let roles = preset.items.iter().map(|item| &item.role).chain(preset.merges.iter().map(|group| &group.role));
    for role in roles.cloned().collect::<Vec<_>>() {
        if preset.role(&role).is_none() {
            let message =
                format!("a pack does not say what the role \"{role}\" is sent as; it is system until you choose");
            notices.push(Diagnostic::warning("pack-guess", message));
            preset.roles.insert(role, Role::System);
        }
    }
    let assets = ids.into_iter().map(|(asset, id)| (id, asset.to_owned())).collect();
    Ok(Reading { preset, notices, assets, groups })
}

/// `item` with those fields of `ours` that a pack has no place for.
fn with_ours(item: Item, ours: &Item) -> Item {
    let Item { pick_one, forbid_overrides, category, limit, cache, ignore, variant, variants, .. } = ours.clone();
    let stored =
        [&ours.foreign, &item.foreign].into_iter().flatten().filter_map(|keys| crate::formats::json::parse(keys).ok());
    let foreign = Some(Value::from_iter(stored.flat_map(into_object))).filter(|keys| *keys != json!({}));
    let foreign = foreign.map(|keys| keys.to_string().into());
    Item { pick_one, forbid_overrides, category, limit, cache, ignore, variant, variants, foreign, ..item }
}

/// What the format has no field for, in the keys of our TOML.
pub fn ours(preset: &Preset) -> Result<Value, Fault> {
    let beyond = |item: &Arc<Item>| {
        let (blank, others) = (Item::new(&item.id, Kind::Prompt), foreign_keys(item).1);
        let foreign = (!others.is_empty()).then(|| Value::from(others).to_string().into());
        Some(with_ours(blank.clone(), &Item { foreign, ..Item::clone(item) }))
            .filter(|ours| *ours != blank)
            .map(Arc::new)
    };
    let items = preset.items.iter().filter_map(beyond).collect();
    let mut ours =
        native::written_json(&Preset { items, merges: Vec::new(), syntax: Syntax::Plain, ..preset.clone() })?;
    ours.get_mut("item").and_then(Value::as_array_mut).into_iter().flatten().for_each(|item| item.forget("text"));
    Ok(ours)
}

/// `old` is what `text` reads as.
pub fn write_preset(text: &str, manager: Option<&str>, old: &Preset, new: &Preset) -> Result<String, Fault> {
    let stored = parse(text)?;
    let index = choose(&stored, manager)?;
    let was = &stored.at("promptManagers")[index];
    let Reading { mut assets, groups, .. } = read_manager(&stored, was, "")?;
    let taken = assets_in(&stored);
    for item in &new.items {
        // A new row's id is its assetId, which must be unique in the whole pack.
        let fresh =
            || if taken.contains(&*item.id) { format!("{}:{}", was.asset(), item.id) } else { item.id.to_string() };
        assets.entry(item.id.clone()).or_insert_with(fresh);
    }
    let (mut pack, mut manager) = (stored.clone(), was.clone());
    let [before, after] = [old, new].map(|preset| {
        preset.items.iter().map(|item| (assets[&item.id].as_str(), &**item)).collect::<FxHashMap<_, _>>()
    });
    let update = |stored: &mut Value| match (before.get(stored.asset()), after.get(stored.asset())) {
        (Some(was), Some(is)) => (carry(stored, &written_item(was), &written_item(is)), true).1,
        (was, _) => was.is_none(),
    };
    if !stored.at("folders").items().is_empty() {
        pack.list("folders").retain_mut(update);
    }
    let mut items = was.at("items").items().to_vec();
    items.retain_mut(update);
    for item in new.items.iter().filter(|item| !before.contains_key(assets[&item.id].as_str())) {
        let added = items.push_mut(json!({ "assetId": assets[&item.id] }));
        carry(added, &Value::Null, &written_item(item));
    }
    let [old_rows, new_rows] = [old, new].map(|preset| {
        let place =
            |item: &Arc<Item>| (assets[&item.id].as_str(), item.parent.as_ref().map(|parent| assets[parent].as_str()));
        preset.items.iter().map(place).collect::<Vec<_>>()
    });
    match tree::index_of(&stored, was) {
        _ if old_rows == new_rows => {}
        Some(index) => tree::write(&mut pack.list("libraryTrees")[index], &old_rows, &new_rows),
        None => {
            let places: FxHashMap<&str, usize> =
                new_rows.iter().enumerate().map(|(place, row)| (row.0, place)).collect();
            items.sort_by_key(|item| places.get(item.asset()).copied());
            if old_rows.is_empty() || new_rows.iter().any(|(_, parent)| parent.is_some()) {
                tree::write(pack.list("libraryTrees").push_mut(tree::blank(was.asset())), &old_rows, &new_rows);
            }
        }
    }
    let groups = merges::write(was.at("mergeGroups"), &groups, [old, new], &assets);
    for (key, list) in
        [("items", items), ("mergeGroups", groups)].into_iter().filter(|(key, list)| was.at(key).items() != list)
    {
        *manager.slot(key) = list.into();
    }
    let [had_scripts, has_scripts] = [old, new].map(|preset| preset.items.iter().any(|item| item.kind == Kind::Script));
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
