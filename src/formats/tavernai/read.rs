//! Reads a prompt manager as a preset.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::item::{guess, read_item};
use super::manager::{Manager, belongs_to, choose, summary};
use super::pack::PackJson;
use super::validate::{broken, parse};
use super::{merges, tree};
use crate::formats::json::{self, LooseJson, Object, foreign_text, into_object};
use crate::formats::{Fault, native};
use crate::model::{
    Diagnostic, Item, ItemId, MAX_NESTING, MergeGroup, Preset, PresetFormat, ProblemCode, Role,
    Syntax,
};

/// In a manager's `settings`, the key of what the format has no field for.
pub const OURS: &str = "promptree";

/// A manager as a preset, with what a save needs to find each part again.
pub struct ParsedManager {
    pub preset: Preset,
    pub notices: Vec<Diagnostic>,
    /// The assetId of each item.
    pub assets: FxHashMap<ItemId, String>,
    /// What each of the stored merge groups was read as.
    pub groups: Vec<Option<MergeGroup>>,
}

/// Reads the manager that `wanted` names, and says which one that was.
pub fn read_preset(
    text: &str,
    name: &str,
    wanted: Option<&str>,
) -> Result<(Manager, Preset, Vec<Diagnostic>), Fault> {
    let pack = parse(text)?;
    let managers = pack.at("promptManagers").items();
    let manager = &managers[choose(&pack, wanted)?];
    let ParsedManager {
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

/// One of a manager's items, or one of the pack's `folders`.
struct StoredRow<'v> {
    value: &'v Value,
    /// The assetId of its parent.
    parent: Option<&'v str>,
    is_pack_folder: bool,
}

/// The rows that the manager's tree places, then the items that it leaves out.
fn stored_rows<'v>(pack: &'v Value, manager: &'v Value) -> Vec<StoredRow<'v>> {
    let items = manager.at("items").items();
    let mut waiting = FxHashMap::default();
    for folder in pack.at("folders").items() {
        waiting.insert(folder.asset(), (folder, true));
    }
    for item in items {
        waiting.insert(item.asset(), (item, false));
    }

    let mut places = match tree::index_of(pack, manager) {
        Some(index) => tree::read(&pack.at("libraryTrees")[index]),
        None => Vec::new(),
    };
    places.extend(items.iter().map(|item| (item.asset(), None)));

    let mut rows = Vec::new();
    for (asset, parent) in places {
        if let Some((value, is_pack_folder)) = waiting.remove(asset) {
            rows.push(StoredRow {
                value,
                parent,
                is_pack_folder,
            });
        }
    }
    rows
}

/// The id of each row, by its assetId. It is the uid if there is one, because that outlasts another export.
fn item_ids<'v>(rows: &[StoredRow<'v>], manager: &Value) -> FxHashMap<&'v str, ItemId> {
    let own_prefix = format!("{}:", manager.asset());
    let mut taken = FxHashSet::default();
    let mut ids = FxHashMap::default();

    for row in rows {
        let asset = row.value.asset();
        let wanted = match row.value.at("uid").non_empty() {
            Some(uid) => uid,
            None => asset.strip_prefix(&own_prefix).unwrap_or(asset).to_owned(),
        };
        let numbered = (2..).map(|number| format!("{asset}#{number}"));
        for candidate in [wanted, asset.to_owned()].into_iter().chain(numbered) {
            if !candidate.is_empty() && taken.insert(candidate.clone()) {
                ids.insert(asset, candidate.into());
                break;
            }
        }
    }
    ids
}

pub fn read_manager(pack: &Value, manager: &Value, name: &str) -> Result<ParsedManager, Fault> {
    let ours = native::read_json(manager.at("settings").at(OURS), name, "settings.promptree")?;
    let rows = stored_rows(pack, manager);
    let ids = item_ids(&rows, manager);

    let mut notices = Vec::new();
    let items = read_items(&rows, &ids, &ours, &mut notices);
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
    for (index, group) in groups.iter().enumerate() {
        if group.is_none() {
            let message = format!(
                "mergeGroups[{index}] is not used: its items are missing, or it overlaps another group"
            );
            notices.push(Diagnostic::new(ProblemCode::PackGuess, message));
        }
    }
    define_unknown_roles(&mut preset, &mut notices);

    let assets = ids
        .into_iter()
        .map(|(asset, id)| (id, asset.to_owned()))
        .collect();
    Ok(ParsedManager {
        preset,
        notices,
        assets,
        groups,
    })
}

/// `ours` is what the manager keeps under `settings.promptree`.
fn read_items(
    rows: &[StoredRow],
    ids: &FxHashMap<&str, ItemId>,
    ours: &Preset,
    notices: &mut Vec<Diagnostic>,
) -> Vec<Arc<Item>> {
    let our_indices = ours.indices();
    let mut items = Vec::with_capacity(rows.len());
    for row in rows {
        let mut item = read_item(&ids[row.value.asset()], row.value, row.is_pack_folder);
        if let Some(guess) = guess(&item, row.value) {
            notices.push(Diagnostic::new(ProblemCode::PackGuess, guess).about(&item.id));
        }

        item.parent = row.parent.and_then(|parent| ids.get(parent)).cloned();
        if let Some(&index) = our_indices.get(&*item.id) {
            item = with_ours(item, &ours.items[index]);
        }
        items.push(Arc::new(item));
    }
    items
}

fn define_unknown_roles(preset: &mut Preset, notices: &mut Vec<Diagnostic>) {
    let of_items = preset.items.iter().map(|item| item.role.clone());
    let of_groups = preset.merges.iter().map(|group| group.role.clone());
    let roles: Vec<String> = of_items.chain(of_groups).collect();

    for role in roles {
        if preset.role(&role).is_none() {
            let message = format!(
                "a pack does not say what the role \"{role}\" is sent as; it is system until you choose"
            );
            notices.push(Diagnostic::new(ProblemCode::PackGuess, message));
            preset.roles.insert(role, Role::System);
        }
    }
}

/// `item` with those fields of `ours` that a pack has no place for.
pub fn with_ours(item: Item, ours: &Item) -> Item {
    let mut foreign = Object::new();
    for stored in [&ours.foreign, &item.foreign].into_iter().flatten() {
        if let Ok(keys) = json::parse(stored) {
            foreign.extend(into_object(keys));
        }
    }

    Item {
        pick_one: ours.pick_one,
        forbid_overrides: ours.forbid_overrides,
        category: ours.category,
        limit: ours.limit,
        cache: ours.cache,
        ignore: ours.ignore.clone(),
        variant: ours.variant.clone(),
        variants: ours.variants.clone(),
        foreign: foreign_text(foreign),
        ..item
    }
}
