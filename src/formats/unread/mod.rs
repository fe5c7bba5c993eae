//! The keys that a preset's file holds and the model does not, such as connection details and other programs' data.
//!
//! `diff` compares these, and `upgrade` merges them into the text that its result is then written over.

mod merge;

pub use merge::merge_json;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::json::LooseJson;
use super::{Document, masked, sillytavern};
use crate::api_keys::HIDDEN;
use crate::model::{PresetFormat, Settings};
use crate::upgrade::{UnreadKey, UpgradeQuestion};

/// Where two files differ in what the model does not hold. Files of two formats have no such keys in common.
pub fn differences([a, b]: [&Document; 2]) -> Vec<UnreadKey> {
    if a.format != b.format {
        return Vec::new();
    }

    let [a, b] = [a, b].map(|document| {
        document
            .format
            .codec()
            .sillytavern_keys(&document.file.text)
    });
    let mut keys = Vec::new();
    compare(&[], [a.as_ref(), b.as_ref()], &mut keys);
    keys
}

fn compare(path: &[String], sides: [Option<&Value>; 2], keys: &mut Vec<UnreadKey>) {
    let [a, b] = sides;
    if a == b || is_script(path) || a.or(b).is_some_and(|value| is_read(path, value)) {
        return;
    }

    // Deep in the file, what only one side has is a single difference.
    let goes_deeper = path.len() < 2 || (a.is_some() && b.is_some());
    if goes_deeper && let Some(parts) = aligned_parts(sides) {
        for (key, sides) in parts {
            compare(&child_path(path, &key), sides, keys);
        }
    } else {
        keys.push(difference(path, sides));
    }
}

/// The three texts of an upgrade.
#[derive(Clone, Copy)]
pub struct VersionTexts<'a> {
    /// The version that the user's file started from, if it is known.
    pub old: Option<&'a str>,
    pub mine: &'a str,
    pub new: &'a str,
}

/// The new file's text with the user's changes to what the model does not hold, and a question for each key that both
/// changed. `flipped` lists the keys for which the user chose the other side. `None` for a format that is not merged.
pub fn carried(
    format: PresetFormat,
    old: Option<&str>,
    [mine, new]: [&str; 2],
    flipped: &[Vec<String>],
) -> Option<(String, Vec<UpgradeQuestion>)> {
    if old == Some(mine) {
        return Some((new.to_owned(), Vec::new()));
    }

    format
        .codec()
        .merge_unread(VersionTexts { old, mine, new }, flipped)
}

fn difference(path: &[String], sides: [Option<&Value>; 2]) -> UnreadKey {
    // An add-on may keep a secret under any name, so only the texts of the top level are shown.
    let is_harmless = matches!(path, [key] if !is_connection(key));

    UnreadKey {
        path: path.to_vec(),
        sides: sides.map(|side| side.map(|value| shown(value, is_harmless))),
    }
}

fn shown(value: &Value, is_harmless: bool) -> String {
    let is_scalar = |item: &Value| !item.is_object() && !item.is_array();
    match value {
        Value::String(text) if is_harmless || text.is_empty() => text.clone(),
        Value::Array(items) if is_harmless && items.iter().all(is_scalar) => value.to_string(),
        Value::String(_) | Value::Array(_) | Value::Object(_) => HIDDEN.to_owned(),
        plain => plain.to_string(),
    }
}

/// Whether the key is one whose value is masked, such as a proxy's address or password.
fn is_connection(key: &str) -> bool {
    let filled = json!({ key: "x" }).to_string();
    masked(&filled) != filled
}

/// Whether the model holds it, so that it is compared and merged there.
fn is_read(path: &[String], value: &Value) -> bool {
    const PROMPT_KEYS: [&str; 6] = [
        "prompts",
        "prompt_order",
        "data",
        "main_prompt",
        "nsfw_prompt",
        "jailbreak_prompt",
    ];

    match path {
        [key] if PROMPT_KEYS.contains(&key.as_str()) => true,
        [key] => sillytavern::read_settings(&json!({ key: value })) != Settings::default(),
        _ => path == ["extensions", "promptree"],
    }
}

/// The model holds all of a script but a flag or two, and says itself where scripts differ.
fn is_script(path: &[String]) -> bool {
    path.get(1).is_some_and(|key| key == "regex_scripts")
}

/// The members of an object, or the elements of a list in which each has an id of its own.
fn parts(value: &Value) -> Option<Vec<(String, &Value)>> {
    if let Value::Object(members) = value {
        return Some(
            members
                .iter()
                .map(|(key, value)| (key.clone(), value))
                .collect(),
        );
    }

    let mut seen = FxHashSet::default();
    let mut parts = Vec::new();
    for element in value.as_array()? {
        let id = element["id"].non_empty()?;
        if !seen.insert(id.clone()) {
            return None;
        }
        parts.push((id, element));
    }
    Some(parts)
}

/// A key or an id, with what each side has for it.
type AlignedPart<'a, const N: usize> = (String, [Option<&'a Value>; N]);

/// Each part that the last two sides have, in the order of the last.
/// `None` unless the sides that are there all have parts, and are all objects or all lists.
fn aligned_parts<const N: usize>(sides: [Option<&Value>; N]) -> Option<Vec<AlignedPart<'_, N>>> {
    let first = sides.iter().flatten().next()?;
    let mut lists = Vec::new();
    for side in sides {
        match side {
            Some(value) if value.is_array() != first.is_array() => return None,
            Some(value) => lists.push(parts(value)?),
            None => lists.push(Vec::new()),
        }
    }
    let tables: Vec<FxHashMap<&String, &Value>> = lists
        .iter()
        .map(|list| list.iter().map(|(key, value)| (key, *value)).collect())
        .collect();

    let mut seen = FxHashSet::default();
    let mut aligned = Vec::new();
    for (key, _) in lists.iter().rev().take(2).flatten() {
        if seen.insert(key) {
            let values = std::array::from_fn(|side| tables[side].get(key).copied());
            aligned.push((key.clone(), values));
        }
    }
    Some(aligned)
}

fn child_path(path: &[String], key: &str) -> Vec<String> {
    [path, &[key.to_owned()]].concat()
}
