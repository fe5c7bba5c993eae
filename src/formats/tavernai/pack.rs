//! A pack's JSON, in which keys are matched without regard to case and null is the same as absent.

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::formats::json::{LooseJson, Object};

/// Reads and changes a pack's JSON by the format's rules for keys.
pub trait PackJson {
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
        match self.at(key).non_empty() {
            Some(word) => word.to_lowercase(),
            None => default.to_owned(),
        }
    }
}

/// The last member that has this key in any case.
fn member<'v>(holder: &'v Value, key: &str) -> Option<(&'v String, &'v Value)> {
    holder
        .members()
        .filter(|(own, _)| own.eq_ignore_ascii_case(key))
        .last()
}

impl PackJson for Value {
    fn at(&self, key: &str) -> &Value {
        match member(self, key) {
            Some((_, value)) => value,
            None => &Value::Null,
        }
    }

    fn slot(&mut self, key: &str) -> &mut Value {
        if !self.is_object() {
            *self = Object::new().into();
        }

        let key = match member(self, key) {
            Some((own, _)) => own.clone(),
            None => key.to_owned(),
        };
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
        if let Some(members) = self.as_object_mut() {
            members.retain(|own, _| !own.eq_ignore_ascii_case(key));
        }
    }
}

/// Makes in `stored` the changes that lead from `old` to `new`, at any depth, and no others.
pub fn carry(stored: &mut Value, old: &Value, new: &Value) {
    if old == new {
        return;
    }

    match (old, new) {
        (Value::Object(_) | Value::Null, Value::Object(members)) => {
            for (key, _) in old.members() {
                if !members.contains_key(key) {
                    stored.forget(key);
                }
            }
            for (key, value) in members {
                if old[key] != *value {
                    carry(stored.slot(key), &old[key], value);
                }
            }
        }
        (Value::Array(old), Value::Array(new)) if stored.items().len() == old.len() => {
            *stored = carried_elements(stored.items(), old, new).into();
        }
        _ => *stored = new.clone(),
    }
}

/// An element keeps its stored form if it was there before, or if it was changed in place.
fn carried_elements(stored: &[Value], old: &[Value], new: &[Value]) -> Vec<Value> {
    let mut elements = Vec::with_capacity(new.len());
    for (index, value) in new.iter().enumerate() {
        if let Some(twin) = old.iter().position(|was| was == value) {
            elements.push(stored[twin].clone());
        } else if old.len() == new.len() {
            let mut element = stored[index].clone();
            carry(&mut element, &old[index], value);
            elements.push(element);
        } else {
            elements.push(value.clone());
        }
    }
    elements
}

/// Every assetId in the pack, at any depth.
pub fn assets_in(pack: &Value) -> FxHashSet<&str> {
    let mut assets = FxHashSet::default();
    let mut waiting = vec![pack];
    while let Some(value) = waiting.pop() {
        assets.insert(value.asset());
        waiting.extend(value.items());
        waiting.extend(value.members().map(|(_, inner)| inner));
    }
    assets
}

/// The pack's chats, then its chat presets.
pub fn chats_in(pack: &Value) -> impl Iterator<Item = &Value> {
    pack.at("chats")
        .items()
        .iter()
        .chain(pack.at("chatPresets").items())
}
