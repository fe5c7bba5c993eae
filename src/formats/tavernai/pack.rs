//! A pack's JSON, in which keys are matched without regard to case and null is the same as absent.

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::formats::Fault;
use crate::formats::json::{self, Loose, Object};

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

pub trait Keyed {
    /// Null if there is no such member.
    fn at(&self, key: &str) -> &Value;
    /// Makes itself an object, and the member null, where need be.
    fn slot(&mut self, key: &str) -> &mut Value;
    /// The same, for a member that is to be a list.
    fn list(&mut self, key: &str) -> &mut Vec<Value>;
    fn forget(&mut self, key: &str);

    fn asset(&self) -> &str {
        self.at("assetId").as_str().unwrap_or("")
    }

    /// The member of the list `key` that has this assetId.
    fn find(&self, key: &str, asset: &Value) -> Option<&Value> {
        self.at(key)
            .items()
            .iter()
            .find(|entity| asset.as_str() == Some(entity.asset()))
    }

    /// A string member in lower case, or `default`.
    fn word(&self, key: &str, default: &str) -> String {
        self.at(key)
            .non_empty()
            .map_or_else(|| default.to_owned(), |word| word.to_lowercase())
    }
}

fn spelling(holder: &Value, key: &str) -> Option<String> {
    holder
        .members()
        .map(|(own, _)| own)
        .filter(|own| own.eq_ignore_ascii_case(key))
        .last()
        .cloned()
}

impl Keyed for Value {
    fn at(&self, key: &str) -> &Value {
        self.members()
            .filter(|(own, _)| own.eq_ignore_ascii_case(key))
            .last()
            .map_or(&Value::Null, |(_, value)| value)
    }

    fn slot(&mut self, key: &str) -> &mut Value {
        if !self.is_object() {
            *self = Object::new().into();
        }
        let key = spelling(self, key).unwrap_or_else(|| key.to_owned());
        &mut self[key]
    }

    fn list(&mut self, key: &str) -> &mut Vec<Value> {
        let slot = self.slot(key);
        if !slot.is_array() {
            *slot = Value::Array(Vec::new());
        }
        slot.as_array_mut().expect("it was made a list")
    }

    fn forget(&mut self, key: &str) {
        self.as_object_mut()
            .into_iter()
            .for_each(|members| members.retain(|own, _| !own.eq_ignore_ascii_case(key)));
    }
}

/// Makes in `stored` the changes that lead from `old` to `new`, at any depth, and no others.
pub fn carry(stored: &mut Value, old: &Value, new: &Value) {
    match (old, new) {
        _ if old == new => {}
        (Value::Object(_) | Value::Null, Value::Object(members)) => {
            old.members()
                .filter(|(key, _)| !members.contains_key(*key))
                .for_each(|(key, _)| stored.forget(key));
            for (key, value) in members.iter().filter(|(key, value)| old[key] != **value) {
                carry(stored.slot(key), &old[key], value);
            }
        }
        (Value::Array(old), Value::Array(new)) if stored.items().len() == old.len() => {
            let element = |(at, value): (usize, &Value)| {
                let twin = old
                    .iter()
                    .position(|was| was == value)
                    .or((old.len() == new.len()).then_some(at));
                let Some(twin) = twin else {
                    return value.clone();
                };
                let mut kept = stored[twin].clone();
                carry(&mut kept, &old[twin], value);
                kept
            };
            *stored = new.iter().enumerate().map(element).collect();
        }
        _ => *stored = new.clone(),
    }
}

/// Every assetId in the pack, at any depth.
pub fn assets_in(pack: &Value) -> FxHashSet<&str> {
    let (mut assets, mut waiting) = (FxHashSet::default(), vec![pack]);
    while let Some(value) = waiting.pop() {
        assets.insert(value.asset());
        waiting.extend(
            value
                .items()
                .iter()
                .chain(value.members().map(|(_, inner)| inner)),
        );
    }
    assets
}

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
    LISTS
        .iter()
        .try_for_each(|key| check_list(&pack, key, "", &["assetId"]))?;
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
        let mistake = match (kind == "media-tool", item.at("mediaToolConfig").is_null()) {
            _ if !ITEM_TYPES.contains(&kind.as_str()) => {
                format!(
                    "has the itemType \"{kind}\", which is none of {}",
                    ITEM_TYPES.join(", ")
                )
            }
            (true, true) => "is a media-tool with no mediaToolConfig".to_owned(),
            _ if item.at("content").text().is_none() && !item.at("content").is_null() => {
                "has a content that is not text".to_owned()
            }
            _ => continue,
        };
        return Err(broken(format!("{place}items[{index}] {mistake}")));
    }
    Ok(())
}
