//! A pack's prompt managers: whose each is, and which one is meant.

use serde_json::Value;

use super::pack::{Keyed, parse};
use crate::formats::Fault;
use crate::formats::json::Loose;

pub struct Manager {
    pub id: String,
    pub name: String,
    /// The name of the card, chat or set that it belongs to.
    pub owner: String,
    pub item_count: usize,
}

/// Only a uid outlasts another export.
pub fn lasting_id(entity: &Value) -> String {
    entity
        .at("uid")
        .non_empty()
        .unwrap_or_else(|| entity.asset().to_owned())
}

/// Its lasting id, unless another manager has that too.
pub fn manager_id(pack: &Value, manager: &Value) -> String {
    let namesakes = pack
        .at("promptManagers")
        .items()
        .iter()
        .filter(|other| lasting_id(other) == lasting_id(manager));
    if namesakes.count() == 1 {
        lasting_id(manager)
    } else {
        manager.asset().to_owned()
    }
}

/// The manager in use in the set of a card or a chat.
pub fn manager_of<'v>(pack: &'v Value, owner: &Value) -> Option<&'v Value> {
    active_in(pack, owner.at("promptManagerSetAssetId"))
}

fn active_in<'v>(pack: &'v Value, set: &Value) -> Option<&'v Value> {
    let active = pack
        .find("promptManagerSets", set)
        .map(|set| set.at("activePromptManagerAssetId"));
    let first = || {
        pack.at("promptManagers")
            .items()
            .iter()
            .find(|manager| set.is_string() && manager.at("setAssetId") == set)
    };
    active
        .and_then(|asset| pack.find("promptManagers", asset))
        .or_else(first)
}

pub fn belongs_to(pack: &Value, manager: &Value, owner: &Value) -> bool {
    let set = manager.at("setAssetId");
    (set.is_string() && owner.at("promptManagerSetAssetId") == set)
        || manager_of(pack, owner).is_some_and(|active| active.asset() == manager.asset())
}

pub fn summary(pack: &Value, manager: &Value) -> Manager {
    let set = manager.at("setAssetId");
    let mut owners = ["cards", "chats", "chatPresets"]
        .into_iter()
        .flat_map(|key| pack.at(key).items());
    let owner = owners.find(|owner| belongs_to(pack, manager, owner));
    Manager {
        id: manager_id(pack, manager),
        name: manager
            .at("name")
            .non_empty()
            .unwrap_or_else(|| lasting_id(manager)),
        owner: owner
            .or(pack.find("promptManagerSets", set))
            .map(|owner| owner.at("name").string())
            .unwrap_or_default(),
        item_count: manager.at("items").items().len(),
    }
}

pub fn managers(text: &str) -> Result<Vec<Manager>, Fault> {
    let pack = parse(text)?;
    Ok(pack
        .at("promptManagers")
        .items()
        .iter()
        .map(|manager| summary(&pack, manager))
        .collect())
}

/// The index of the manager with this id or name, or of the one that a card or chat of this name uses.
/// Without `wanted`: that of what the pack is about, else of its first chat, else the first.
pub fn choose(pack: &Value, wanted: Option<&str>) -> Result<usize, Fault> {
    let managers = pack.at("promptManagers").items();
    let index_of = |chosen: &Value| {
        managers
            .iter()
            .position(|manager| manager.asset() == chosen.asset())
    };
    let owners = || {
        ["chats", "chatPresets", "cards"]
            .into_iter()
            .flat_map(|key| pack.at(key).items())
    };
    if managers.is_empty() {
        return Err(Fault::new(
            "this pack holds no prompt manager; pass it with --card or --chat",
        ));
    }
    let Some(wanted) = wanted else {
        let primary = pack.at("pack").at("primaryAssetId");
        let owner = owners()
            .find(|owner| primary == owner.asset())
            .into_iter()
            .chain(owners());
        let chosen = pack
            .find("promptManagers", primary)
            .or_else(|| active_in(pack, primary));
        return Ok(chosen
            .into_iter()
            .chain(owner.filter_map(|owner| manager_of(pack, owner)))
            .find_map(index_of)
            .unwrap_or(0));
    };
    let having = |key: &str| {
        managers
            .iter()
            .filter(|manager| manager.at(key) == wanted)
            .collect::<Vec<_>>()
    };
    let owned = owners()
        .filter(|owner| owner.at("name") == wanted)
        .filter_map(|owner| manager_of(pack, owner))
        .collect();
    let found = [having("uid"), having("assetId"), having("name"), owned]
        .into_iter()
        .find(|found| !found.is_empty());
    let list = |managers: &mut dyn Iterator<Item = &Value>| {
        let named = managers
            .map(|manager| summary(pack, manager))
            .map(|Manager { id, name, .. }| format!("\"{name}\" ({id})"));
        named.collect::<Vec<_>>().join(", ")
    };
    match found.as_deref() {
        Some([only]) => Ok(index_of(only).unwrap_or(0)),
        Some(several) => Err(Fault::new(format!(
            "several managers are named \"{wanted}\"; give the id of one: {}",
            list(&mut several.iter().copied())
        ))),
        None => Err(Fault::new(format!(
            "this pack has no manager \"{wanted}\"; it has {}",
            list(&mut managers.iter())
        ))),
    }
}
