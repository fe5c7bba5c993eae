//! A pack's prompt managers: whose each is, and which one is meant.

use serde_json::Value;

use super::pack::{PackJson, chats_in};
use super::validate::parse;
use crate::formats::Fault;
use crate::formats::json::LooseJson;

pub struct Manager {
    pub id: String,
    pub name: String,
    /// The name of the card, chat or set that it belongs to.
    pub owner: String,
    pub item_count: usize,
}

/// Its uid, which outlasts another export, or else its assetId.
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

/// The active manager of the set with this assetId, or else its first.
fn active_in<'v>(pack: &'v Value, set: &Value) -> Option<&'v Value> {
    if let Some(stored) = pack.find("promptManagerSets", set)
        && let Some(active) = pack.find("promptManagers", stored.at("activePromptManagerAssetId"))
    {
        return Some(active);
    }

    let mut managers = pack.at("promptManagers").items().iter();
    managers.find(|manager| set.is_string() && manager.at("setAssetId") == set)
}

pub fn belongs_to(pack: &Value, manager: &Value, owner: &Value) -> bool {
    let set = manager.at("setAssetId");
    (set.is_string() && owner.at("promptManagerSetAssetId") == set)
        || manager_of(pack, owner).is_some_and(|active| active.asset() == manager.asset())
}

pub fn summary(pack: &Value, manager: &Value) -> Manager {
    let set = manager.at("setAssetId");
    let mut owners = pack.at("cards").items().iter().chain(chats_in(pack));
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
    if managers.is_empty() {
        return Err(Fault::new(
            "this pack holds no prompt manager; pass it with --card or --chat",
        ));
    }

    let chosen = match wanted {
        Some(wanted) => named(pack, wanted)?,
        None => primary(pack).unwrap_or(&managers[0]),
    };
    let index = managers
        .iter()
        .position(|manager| manager.asset() == chosen.asset());
    Ok(index.unwrap_or(0))
}

/// Everything that can have a set of managers.
fn owners(pack: &Value) -> impl Iterator<Item = &Value> {
    chats_in(pack).chain(pack.at("cards").items())
}

/// The manager of what the pack is about, or else of the first chat or card that has one.
fn primary(pack: &Value) -> Option<&Value> {
    let asset = pack.at("pack").at("primaryAssetId");
    if let Some(manager) = pack
        .find("promptManagers", asset)
        .or(active_in(pack, asset))
    {
        return Some(manager);
    }

    let primary_owner = owners(pack).find(|owner| asset == owner.asset());
    primary_owner
        .into_iter()
        .chain(owners(pack))
        .find_map(|owner| manager_of(pack, owner))
}

fn named<'v>(pack: &'v Value, wanted: &str) -> Result<&'v Value, Fault> {
    let managers = pack.at("promptManagers").items();
    match answering_to(pack, wanted)[..] {
        [only] => Ok(only),
        [] => Err(Fault::new(format!(
            "this pack has no manager \"{wanted}\"; it has {}",
            listed(pack, managers)
        ))),
        ref several => Err(Fault::new(format!(
            "several managers are named \"{wanted}\"; give the id of one: {}",
            listed(pack, several.iter().copied())
        ))),
    }
}

/// The managers with this uid, else with this assetId, else with this name, else those of an owner with this name.
fn answering_to<'v>(pack: &'v Value, wanted: &str) -> Vec<&'v Value> {
    for key in ["uid", "assetId", "name"] {
        let managers = pack.at("promptManagers").items().iter();
        let found: Vec<&Value> = managers
            .filter(|manager| manager.at(key) == wanted)
            .collect();
        if !found.is_empty() {
            return found;
        }
    }

    owners(pack)
        .filter(|owner| owner.at("name") == wanted)
        .filter_map(|owner| manager_of(pack, owner))
        .collect()
}

/// The names and ids of managers, for a message.
fn listed<'v>(pack: &Value, managers: impl IntoIterator<Item = &'v Value>) -> String {
    let entries: Vec<String> = managers
        .into_iter()
        .map(|manager| summary(pack, manager))
        .map(|Manager { id, name, .. }| format!("\"{name}\" ({id})"))
        .collect();
    entries.join(", ")
}
