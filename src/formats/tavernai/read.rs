//! Reads a prompt manager as a preset.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::item::{guess, read_item};
use super::manager::{Manager, belongs_to, choose, summary};
use super::pack::{Keyed, broken, parse};
use super::{merges, tree};
use crate::formats::json::{Loose, into_object};
use crate::formats::{Fault, native};
use crate::model::{
    Diagnostic, Item, ItemId, MAX_NESTING, MergeGroup, Preset, PresetFormat, ProblemCode, Role,
    Syntax,
};

/// In a manager's `settings`, the key of what the format has no field for.
pub const OURS: &str = "promptree";

pub struct Reading {
    pub preset: Preset,
    pub notices: Vec<Diagnostic>,
    pub assets: FxHashMap<ItemId, String>,
    pub groups: Vec<Option<MergeGroup>>,
}

/// Also the manager that was chosen.
pub fn read_preset(
    text: &str,
    name: &str,
    wanted: Option<&str>,
) -> Result<(Manager, Preset, Vec<Diagnostic>), Fault> {
    let pack = parse(text)?;
    let managers = pack.at("promptManagers").items();
    let manager = &managers[choose(&pack, wanted)?];
    let Reading {
        preset, notices, ..
    } = read_manager(&pack, manager, name)?;
    let card = pack
        .at("cards")
        .items()
        .iter()
        .find(|card| belongs_to(&pack, manager, card));
    let owner = card.and_then(|card| card.at("name").non_empty());
    Ok((summary(&pack, manager), Preset { owner, ..preset }, notices))
}

/// The rows in their stored order, each with its parent's assetId, and whether it is one of the pack's `folders`.
fn stored_rows<'v>(pack: &'v Value, manager: &'v Value) -> Vec<(&'v Value, Option<&'v str>, bool)> {
    let (items, folders) = (manager.at("items").items(), pack.at("folders").items());
    let entities = folders
        .iter()
        .map(|folder| (folder, true))
        .chain(items.iter().map(|item| (item, false)));
    let mut waiting: FxHashMap<&str, (&Value, bool)> =
        entities.map(|entity| (entity.0.asset(), entity)).collect();
    let placed = tree::index_of(pack, manager)
        .map(|index| tree::read(&pack.at("libraryTrees")[index]))
        .unwrap_or_default();
    let rows = placed
        .into_iter()
        .chain(items.iter().map(|item| (item.asset(), None)));
    rows.filter_map(|(asset, parent)| {
        waiting
            .remove(asset)
            .map(|(stored, is_folder)| (stored, parent, is_folder))
    })
    .collect()
}

pub fn read_manager(pack: &Value, manager: &Value, name: &str) -> Result<Reading, Fault> {
    let ours = native::read_json(manager.at("settings").at(OURS), name, "settings.promptree")?;
    let (rows, own_prefix) = (stored_rows(pack, manager), format!("{}:", manager.asset()));
    let (mut taken, mut ids, mut notices) =
        (FxHashSet::default(), FxHashMap::default(), Vec::new());
    for (stored, ..) in &rows {
        let asset = stored.asset();
        let wanted = stored
            .at("uid")
            .non_empty()
            .unwrap_or_else(|| asset.strip_prefix(&own_prefix).unwrap_or(asset).to_owned());
        let candidates = [wanted, asset.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{asset}#{number}")));
        ids.extend(
            candidates
                .map(ItemId::from)
                .find(|id| !id.is_empty() && taken.insert(id.clone()))
                .map(|id| (asset, id)),
        );
    }
    let beside = ours.indices();
    let item = |&(stored, parent, is_folder): &(&Value, Option<&str>, bool)| {
        let item = read_item(&ids[stored.asset()], stored, is_folder);
        notices.extend(
            guess(&item, stored)
                .map(|guess| Diagnostic::new(ProblemCode::PackGuess, guess).about(&item.id)),
        );
        let item = Item {
            parent: parent.and_then(|parent| ids.get(parent)).cloned(),
            ..item
        };
        Arc::new(match beside.get(&*item.id) {
            Some(&index) => with_ours(item, &ours.items[index]),
            None => item,
        })
    };
    let items = rows.iter().map(item).collect();
    let mut preset = Preset {
        syntax: Syntax::TavernAi,
        format: PresetFormat::Pack,
        compat: false,
        items,
        merges: Vec::new(),
        ..ours
    }
    .into_tree_order();
    if preset.depths().into_iter().any(|depth| depth > MAX_NESTING) {
        return Err(broken(format!(
            "its folders nest more than {MAX_NESTING} deep"
        )));
    }
    let groups = merges::read(manager.at("mergeGroups"), &mut preset, &ids);
    for (index, _) in groups
        .iter()
        .enumerate()
        .filter(|(_, group)| group.is_none())
    {
        let message = format!(
            "mergeGroups[{index}] is not used: its items are missing, or it overlaps another group"
        );
        notices.push(Diagnostic::new(ProblemCode::PackGuess, message));
    }
    let roles = preset
        .items
        .iter()
        .map(|item| &item.role)
        .chain(preset.merges.iter().map(|group| &group.role));
    for role in roles.cloned().collect::<Vec<_>>() {
        if preset.role(&role).is_none() {
            let message = format!(
                "a pack does not say what the role \"{role}\" is sent as; it is system until you choose"
            );
            notices.push(Diagnostic::new(ProblemCode::PackGuess, message));
            preset.roles.insert(role, Role::System);
        }
    }
    let assets = ids
        .into_iter()
        .map(|(asset, id)| (id, asset.to_owned()))
        .collect();
    Ok(Reading {
        preset,
        notices,
        assets,
        groups,
    })
}

/// `item` with those fields of `ours` that a pack has no place for.
pub fn with_ours(item: Item, ours: &Item) -> Item {
    let Item {
        pick_one,
        forbid_overrides,
        category,
        limit,
        cache,
        ignore,
        variant,
        variants,
        ..
    } = ours.clone();
    let stored = [&ours.foreign, &item.foreign]
        .into_iter()
        .flatten()
        .filter_map(|keys| crate::formats::json::parse(keys).ok());
    let foreign =
        Some(Value::from_iter(stored.flat_map(into_object))).filter(|keys| *keys != json!({}));
    let foreign = foreign.map(|keys| keys.to_string().into());
    Item {
        pick_one,
        forbid_overrides,
        category,
        limit,
        cache,
        ignore,
        variant,
        variants,
        foreign,
        ..item
    }
}
