//! Items have no parent of their own: their nesting and order are in one of the pack's `libraryTrees`.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::pack::PackJson;
use crate::formats::json::LooseJson;

/// A row's assetId, and its parent's.
pub type Placed<'a> = (&'a str, Option<&'a str>);

fn text<'v>(holder: &'v Value, key: &str) -> &'v str {
    holder.at(key).as_str().unwrap_or("")
}

fn order(node: &Value) -> f64 {
    node.at("order").number().unwrap_or(0.0)
}

/// The index of the manager's tree. The format leaves a tree's type undefined, so it is known by what it holds.
pub fn index_of(pack: &Value, manager: &Value) -> Option<usize> {
    let items: FxHashSet<&str> = manager
        .at("items")
        .items()
        .iter()
        .map(PackJson::asset)
        .collect();
    let trees = pack.at("libraryTrees").items();
    let holds_items = |tree: &Value| {
        tree.at("nodes")
            .items()
            .iter()
            .any(|node| items.contains(text(node, "itemAssetId")))
    };
    let is_owned = |tree: &Value| text(tree, "ownerAssetId") == manager.asset();

    let owned = trees
        .iter()
        .position(|tree| is_owned(tree) && holds_items(tree));
    owned
        .or_else(|| trees.iter().position(holds_items))
        .or_else(|| trees.iter().position(is_owned))
}

/// What the nodes place, with siblings in their order.
pub fn read(tree: &Value) -> Vec<Placed<'_>> {
    let mut nodes: Vec<&Value> = tree.at("nodes").items().iter().collect();
    let placed: FxHashMap<&str, &str> = nodes
        .iter()
        .map(|node| (text(node, "nodeAssetId"), text(node, "itemAssetId")))
        .collect();

    nodes.sort_by(|a, b| order(a).total_cmp(&order(b)));
    nodes
        .into_iter()
        .map(|node| {
            (
                text(node, "itemAssetId"),
                placed.get(text(node, "parentNodeAssetId")).copied(),
            )
        })
        .collect()
}

pub fn blank(manager: &str) -> Value {
    json!({
        "assetId": format!("{manager}:tree"),
        "type": "prompt_manager",
        "ownerType": "prompt_manager",
        "ownerAssetId": manager,
        "nodes": [],
    })
}

/// Changes as few nodes as it takes to place `rows`, which were `before`.
pub fn write(tree: &mut Value, before: &[Placed], rows: &[Placed]) {
    let old_parents: FxHashMap<&str, Option<&str>> = before.iter().copied().collect();
    let kept: FxHashSet<&str> = rows.iter().map(|(asset, _)| *asset).collect();

    let nodes = tree.list("nodes");
    nodes.retain(|node| {
        kept.contains(text(node, "itemAssetId"))
            || !old_parents.contains_key(text(node, "itemAssetId"))
    });
    let mut indices: FxHashMap<String, usize> = nodes
        .iter()
        .enumerate()
        .rev()
        .map(|(index, node)| (text(node, "itemAssetId").to_owned(), index))
        .collect();

    let mut last_orders: FxHashMap<Option<&str>, f64> = FxHashMap::default();
    for &(asset, parent) in rows {
        let is_new = !indices.contains_key(asset);
        if is_new {
            indices.insert(asset.to_owned(), nodes.len());
            nodes.push(json!({
                "nodeAssetId": format!("{asset}:node"),
                "itemType": "prompt_manager_item",
                "itemAssetId": asset,
            }));
        }
        let index = indices[asset];

        if is_new || old_parents.get(asset) != Some(&parent) {
            match parent.map(|parent| nodes[indices[parent]].at("nodeAssetId").clone()) {
                Some(above) => *nodes[index].slot("parentNodeAssetId") = above,
                None => nodes[index].forget("parentNodeAssetId"),
            }
        }

        // A node keeps its number as long as that is above its last sibling's.
        let least = last_orders.get(&parent).map(|last| last.floor() + 1.0);
        if is_new || least.is_some_and(|least| order(&nodes[index]) < least) {
            *nodes[index].slot("order") = (least.unwrap_or(0.0) as i64).into();
        }
        last_orders.insert(parent, order(&nodes[index]));
    }
}
