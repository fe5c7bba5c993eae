//! JSON as a JavaScript program reads and writes it.

mod extent;
mod patch;
mod style;

pub use extent::count_values;
pub use patch::patch;

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Decoded, Fault};
use crate::javascript;
use crate::model::{Generation, Role};

pub type Object = Map<String, Value>;

/// An escaped backslash, a whole surrogate pair, or (captured) half of one.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u(d[89a-f][0-9a-f]{2})")
        .expect("a valid pattern")
});

/// JavaScript allows half a surrogate pair in a string, and Rust does not, so each half gets a stand-in character.
fn with_stand_ins(text: &str) -> Cow<'_, str> {
    let half_in = |escape: &Captures| u16::from_str_radix(escape.get(1)?.as_str(), 16).ok();
    ESCAPE.replace_all(text, |escape: &Captures| match half_in(escape) {
        Some(half) => javascript::stand_in(half).into(),
        None => escape[0].to_owned(),
    })
}

pub fn parse(text: &str) -> Result<Value, Fault> {
    count_values(text)?;
    if let Ok(value) = parse_at_any_depth(text) {
        return Ok(value);
    }

    let text = with_stand_ins(text);
    parse_at_any_depth(&text).map_err(|error| syntax_fault(&text, &error))
}

fn parse_at_any_depth(text: &str) -> serde_json::Result<Value> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let value = Value::deserialize(&mut parser)?;
    parser.end()?;
    Ok(value)
}

fn syntax_fault(text: &str, error: &serde_json::Error) -> Fault {
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();

    let description = error.to_string();
    let cause = match description.rsplit_once(" at line ") {
        Some((cause, _)) => cause,
        None => &description,
    };
    let message = format!("this is not valid JSON ({cause}); correct it there");

    Fault::at(text, line_start + error.column().saturating_sub(1), message)
}

/// A JSON file's bytes after `change`, which is given its top-level object. `None` if that changes nothing.
pub fn changed_file(bytes: &[u8], change: &dyn Fn(&mut Value)) -> Result<Option<Vec<u8>>, Fault> {
    let file = Decoded::new(bytes)?;
    let old = parse(&file.text)?;
    let mut new = old.clone();
    if new.is_object() {
        change(&mut new);
    }

    if new == old {
        return Ok(None);
    }
    Ok(Some(file.encode(&patch(&file.text, &old, &new))))
}

/// A new file's text, indented as SillyTavern indents.
pub fn fresh(value: &Value) -> String {
    style::JsonStyle::of("{\n    \"\": 0\n}").member(None, value, Some("")) + "\n"
}

/// Makes in `target` the changes that lead from `old` to `new`, and no others.
pub fn carry_changes(target: &mut Value, old: &Object, new: Object) {
    let Some(target) = target.as_object_mut() else {
        return;
    };

    target.retain(|key, _| !old.contains_key(key) || new.contains_key(key));
    for (key, value) in new {
        if old.get(&key) != Some(&value) {
            target.insert(key, value);
        }
    }
}

pub fn into_object(value: Value) -> Object {
    if let Value::Object(object) = value {
        object
    } else {
        Object::new()
    }
}

/// The object under `key`, which is made if something else or nothing is there. `holder` must be an object.
pub fn object_at<'v>(holder: &'v mut Value, key: &str) -> &'v mut Value {
    if !holder[key].is_object() {
        holder[key] = Object::new().into();
    }
    &mut holder[key]
}

/// Sets the member at a JSON pointer, and makes its parent an object if it is none.
pub fn set_at(file: &mut Value, pointer: &str, value: Value) {
    let Some((parent, key)) = pointer.rsplit_once('/') else {
        return;
    };

    if let Some(Value::Object(members)) = file.pointer_mut(parent) {
        members.insert(key.to_owned(), value);
    } else {
        set_at(file, parent, json!({ key: value }));
    }
}

/// A copy of those members of an object for which `keep` is true.
pub fn members_where(holder: &Value, keep: impl Fn(&str, &Value) -> bool) -> Object {
    holder
        .members()
        .filter(|(key, value)| keep(key, value))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// Keys that the model does not know, as an item keeps them. `None` if there are none.
pub fn foreign_text(keys: Object) -> Option<Arc<str>> {
    if keys.is_empty() {
        None
    } else {
        Some(Value::from(keys).to_string().into())
    }
}

/// Removes a member if `holder` is an object, and keeps the order of the others.
pub fn remove_key(holder: &mut Value, key: &str) {
    if let Some(members) = holder.as_object_mut() {
        members.shift_remove(key);
    }
}

/// The elements of the array under `key`, to change. There are none if something else or nothing is there.
pub fn items_at<'v>(holder: &'v mut Value, key: &str) -> &'v mut [Value] {
    match holder.get_mut(key) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}

/// Reads values as JavaScript coerces them, because many programs have written these files with the wrong types.
pub trait LooseJson {
    fn is_truthy(&self) -> bool;
    /// A string, or a number as a string.
    fn text(&self) -> Option<String>;
    /// A number, or a string that spells one.
    fn number(&self) -> Option<f64>;
    /// The elements of an array. Any other value has none.
    fn items(&self) -> &[Value];
    /// The members of an object. Any other value has none.
    fn members(&self) -> impl Iterator<Item = (&String, &Value)>;

    fn string(&self) -> String {
        self.text().unwrap_or_default()
    }

    fn non_empty(&self) -> Option<String> {
        self.text().filter(|text| !text.is_empty())
    }

    fn strings(&self) -> Vec<String> {
        self.items().iter().filter_map(Value::text).collect()
    }

    fn integer(&self) -> Option<i64> {
        self.number().map(|number| number as i64)
    }

    fn count(&self) -> Option<usize> {
        self.number()
            .filter(|number| *number >= 0.0)
            .map(|number| number as usize)
    }

    /// A role given by name, or as 0, 1 or 2.
    fn role(&self) -> Option<Role> {
        self.count()
            .and_then(Role::from_repr)
            .or_else(|| self.text()?.parse().ok())
    }

    /// A list of generation types. An empty list means every type, and gives `None`.
    fn triggers(&self) -> Option<Vec<Generation>> {
        if self.items().is_empty() {
            return None;
        }
        let names = self.strings();
        Some(names.iter().filter_map(|name| name.parse().ok()).collect())
    }
}

impl LooseJson for Value {
    fn is_truthy(&self) -> bool {
        match self {
            Value::Null => false,
            Value::Bool(on) => *on,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) => !text.is_empty(),
            Value::Array(_) | Value::Object(_) => true,
        }
    }

    fn text(&self) -> Option<String> {
        self.as_str()
            .map(str::to_owned)
            .or_else(|| self.as_f64().map(javascript::print))
    }

    fn number(&self) -> Option<f64> {
        self.as_f64().or_else(|| javascript::number(self.as_str()?))
    }

    fn items(&self) -> &[Value] {
        match self {
            Value::Array(items) => items,
            _ => &[],
        }
    }

    fn members(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }
}
