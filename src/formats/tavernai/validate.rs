//! Parses a pack's text, and refuses one that breaks the published format.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::pack::PackJson;
use crate::formats::Fault;
use crate::formats::json::{self, LooseJson};

pub const FORMAT: &str = "tavernai";
const MAJOR: &str = "1";
const LISTS: [&str; 9] = [
    "cards",
    "promptManagerSets",
    "promptManagers",
    "chatPresets",
    "chats",
    "messages",
    "folders",
    "libraryTrees",
    "files",
];
const ITEM_TYPES: [&str; 4] = ["prompt", "folder", "script", "media-tool"];

pub fn is_pack(file: &Value) -> bool {
    file.word("format", "") == FORMAT
}

pub fn broken(cause: impl std::fmt::Display) -> Fault {
    Fault::new(format!(
        "this TavernAI pack is broken: {cause}; export it again"
    ))
}

pub fn parse(text: &str) -> Result<Value, Fault> {
    let pack = json::parse(text)?;
    if !is_pack(&pack) {
        return Err(Fault::new(format!(
            "this is not a TavernAI pack: it lacks \"format\": \"{FORMAT}\""
        )));
    }

    let version = pack
        .at("version")
        .non_empty()
        .ok_or(broken("it has no version"))?;
    if version.split('.').next() != Some(MAJOR) {
        return Err(Fault::new(format!(
            "this pack has version {version}, and promptree reads major version {MAJOR} only; look for a newer promptree"
        )));
    }

    for key in LISTS {
        check_list(&pack, key, "", &["assetId"])?;
    }
    for (index, manager) in pack.at("promptManagers").items().iter().enumerate() {
        check_items(manager, &format!("promptManagers[{index}]."))?;
    }
    for (index, tree) in pack.at("libraryTrees").items().iter().enumerate() {
        check_list(
            tree,
            "nodes",
            &format!("libraryTrees[{index}]."),
            &["nodeAssetId", "itemAssetId"],
        )?;
    }
    Ok(pack)
}

/// Each element has the `required` strings, and the first of them tells it from the others.
fn check_list(holder: &Value, key: &str, place: &str, required: &[&str]) -> Result<(), Fault> {
    if !holder.at(key).is_null() && !holder.at(key).is_array() {
        return Err(broken(format!("{place}{key} is not a list")));
    }

    let mut seen = FxHashSet::default();
    for (index, element) in holder.at(key).items().iter().enumerate() {
        if let Some(missing) = required
            .iter()
            .find(|field| element.at(field).as_str().is_none_or(str::is_empty))
        {
            return Err(broken(format!("{place}{key}[{index}] has no {missing}")));
        }
        if !seen.insert(element.at(required[0]).as_str()) {
            return Err(broken(format!(
                "{place}{key}[{index}] repeats an earlier {}",
                required[0]
            )));
        }
    }
    Ok(())
}

fn check_items(manager: &Value, place: &str) -> Result<(), Fault> {
    check_list(manager, "items", place, &["assetId"])?;

    for (index, item) in manager.at("items").items().iter().enumerate() {
        let kind = item.word("itemType", "prompt");
        let mistake = if !ITEM_TYPES.contains(&kind.as_str()) {
            let known = ITEM_TYPES.join(", ");
            format!("has the itemType \"{kind}\", which is none of {known}")
        } else if kind == "media-tool" && item.at("mediaToolConfig").is_null() {
            "is a media-tool with no mediaToolConfig".to_owned()
        } else if item.at("content").text().is_none() && !item.at("content").is_null() {
            "has a content that is not text".to_owned()
        } else {
            continue;
        };
        return Err(broken(format!("{place}items[{index}] {mistake}")));
    }
    Ok(())
}
