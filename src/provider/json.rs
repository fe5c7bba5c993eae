//! JSON objects in which a member without a value is left out.

use serde_json::{Map, Value};

pub type JsonObject = Map<String, Value>;

/// An object of the members that have a value.
pub fn object<const N: usize>(members: [(&str, Option<Value>); N]) -> JsonObject {
    let mut object = JsonObject::new();
    for (key, value) in members {
        put(&mut object, key, value);
    }
    object
}

/// Sets a member if there is a value for it.
pub fn put(object: &mut JsonObject, key: &str, value: impl Into<Option<Value>>) {
    if let Some(value) = value.into() {
        object.insert(key.to_owned(), value);
    }
}

/// `None` for an empty array or object.
pub fn unless_empty(value: impl Into<Value>) -> Option<Value> {
    match value.into() {
        Value::Array(items) if items.is_empty() => None,
        Value::Object(members) if members.is_empty() => None,
        value => Some(value),
    }
}
