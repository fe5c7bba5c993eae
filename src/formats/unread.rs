//! What a preset's file holds and the model does not: other programs' keys, connection details, comments.
//! `diff` compares these, and `upgrade` merges them into the text that its result is then written over.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::encoding::with_line_ends_of;
use super::json::{Loose, parse, patch};
use super::{Decoded, Document, masked, sillytavern};
use crate::api_keys::HIDDEN;
use crate::model::PresetFormat;
use crate::upgrade::{Resolution, UnreadKey, UpgradeQuestion, merge_texts};

fn differing(path: &[String], sides: [Option<&Value>; 2]) -> UnreadKey {
    // An add-on may keep a key of its own under any name.
    let is_open = matches!(path, [key] if !is_connection(key));
    let shown = |value: &Value| match value {
        Value::String(text) if is_open || text.is_empty() => text.clone(),
        Value::Array(items)
            if is_open
                && items
                    .iter()
                    .all(|item| !item.is_object() && !item.is_array()) =>
        {
            value.to_string()
        }
        Value::String(_) | Value::Array(_) | Value::Object(_) => HIDDEN.to_owned(),
        plain => plain.to_string(),
    };
    UnreadKey {
        path: path.to_vec(),
        sides: sides.map(|value| value.map(shown)),
    }
}

fn is_connection(key: &str) -> bool {
    let filled = json!({ key: "x" }).to_string();
    masked(&filled) != filled
}

/// Whether the model holds it, so that it is compared and merged there.
fn is_read(path: &[String], value: &Value) -> bool {
    match &path.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [
            "prompts" | "prompt_order" | "data" | "main_prompt" | "nsfw_prompt"
            | "jailbreak_prompt",
        ] => true,
        [key] => sillytavern::read_settings(&json!({ *key: value })) != Default::default(),
        ["extensions", "promptree"] => true,
        _ => false,
    }
}

/// The model holds all of a script but a flag or two, and says itself where scripts differ.
fn is_script(path: &[String]) -> bool {
    path.get(1).is_some_and(|key| key == "regex_scripts")
}

/// The members of an object, or the elements of a list in which each has an id of its own.
fn parts(value: &Value) -> Option<Vec<(String, &Value)>> {
    let mut seen = FxHashSet::default();
    match value {
        Value::Object(members) => Some(
            members
                .iter()
                .map(|(key, value)| (key.clone(), value))
                .collect(),
        ),
        Value::Array(items) => items
            .iter()
            .map(|item| {
                Some((
                    item["id"]
                        .non_empty()
                        .filter(|id| seen.insert(id.clone()))?,
                    item,
                ))
            })
            .collect(),
        _ => None,
    }
}

/// A key or an id, with what each side has for it.
type Part<'a, const N: usize> = (String, [Option<&'a Value>; N]);

/// Each part that the last two sides have, in the order of the last.
/// `None` unless all are alike in shape and have parts.
fn parts_of_all<const N: usize>(sides: [Option<&Value>; N]) -> Option<Vec<Part<'_, N>>> {
    let mut shapes = sides.iter().flatten().map(|value| value.is_array());
    let first = shapes.next()?;
    let lists: Vec<_> = sides
        .iter()
        .map(|side| side.map_or(Some(Vec::new()), parts))
        .collect::<Option<_>>()
        .filter(|_| shapes.all(|shape| shape == first))?;
    let tables: Vec<FxHashMap<&String, &Value>> = lists
        .iter()
        .map(|list| list.iter().map(|(key, value)| (key, *value)).collect())
        .collect();
    let mut seen = FxHashSet::default();
    let keys = lists
        .iter()
        .rev()
        .take(2)
        .flatten()
        .map(|(key, _)| key)
        .filter(|key| seen.insert(*key));
    Some(
        keys.map(|key| {
            (
                key.clone(),
                std::array::from_fn(|side| tables[side].get(key).copied()),
            )
        })
        .collect(),
    )
}

fn inner(path: &[String], key: &str) -> Vec<String> {
    [path, &[key.to_owned()]].concat()
}

/// Where two files differ in what the model does not hold. Files of two formats have no such keys in common.
pub fn differences(documents: [&Document; 2]) -> Vec<UnreadKey> {
    fn compare(path: &[String], sides @ [a, b]: [Option<&Value>; 2], keys: &mut Vec<UnreadKey>) {
        if a == b || is_script(path) || a.or(b).is_some_and(|value| is_read(path, value)) {
            return;
        }
        match parts_of_all(sides).filter(|_| path.len() < 2 || (a.is_some() && b.is_some())) {
            Some(parts) => parts
                .into_iter()
                .for_each(|(key, sides)| compare(&inner(path, &key), sides, keys)),
            None => keys.push(differing(path, sides)),
        }
    }
    let [a, b] = documents.map(
        |Document {
             format,
             file: Decoded { text, .. },
             ..
         }| match format {
            _ if documents[0].format != documents[1].format => None,
            PresetFormat::Toml | PresetFormat::Folder => toml::from_str::<Value>(text)
                .ok()
                .and_then(|mut file| Some(file.get_mut("sillytavern")?.take())),
            PresetFormat::SillyTavern => parse(text).ok(),
            PresetFormat::Pack | PresetFormat::Card => None,
        },
    );
    let mut keys = Vec::new();
    compare(&[], [a.as_ref(), b.as_ref()], &mut keys);
    keys
}

struct Merger<'a> {
    knows_old: bool,
    /// An address and its password must come from one side, or my password would go to the author's host.
    keeps_connection: bool,
    flipped: &'a [Vec<String>],
    questions: Vec<UpgradeQuestion>,
}

impl Merger<'_> {
    fn merge(
        &mut self,
        path: &[String],
        sides @ [old, mine, new]: [Option<&Value>; 3],
    ) -> Option<Value> {
        if mine == new || mine.or(new).is_some_and(|value| is_read(path, value)) {
            return new.cloned();
        }
        let is_mine = self.keeps_connection && matches!(path, [key] if is_connection(key));
        if old == mine && !is_mine {
            return new.cloned();
        }
        if old == new {
            return mine.cloned();
        }
        // SillyTavern writes out every key when it saves, so an empty list in my file is not my choice.
        if old.is_none() && mine == Some(&json!([])) {
            return new.cloned();
        }
        if let Some(parts) = parts_of_all(sides).filter(|_| mine.is_some() && new.is_some()) {
            let merged = parts
                .into_iter()
                .filter_map(|(key, sides)| Some((self.merge(&inner(path, &key), sides)?, key)));
            return Some(match new {
                Some(Value::Array(_)) => merged.map(|(value, _)| value).collect(),
                _ => merged.map(|(value, key)| (key, value)).collect(),
            });
        }
        if is_script(path) {
            return new.or(mine).cloned();
        }
        let is_mine = is_mine || self.knows_old;
        let (key, question) = (
            differing(path, [mine, new]),
            if is_mine {
                UpgradeQuestion::new
            } else {
                UpgradeQuestion::difference
            },
        );
        self.questions.push(question(
            None,
            format!("The key {}", key.name()),
            key.sides,
            Resolution::Key(key.path),
        ));
        let takes_mine = is_mine != self.flipped.iter().any(|flipped| flipped == path);
        if takes_mine { mine } else { new }.cloned()
    }
}

/// The new file's text with my changes to what the model does not hold, and the keys that we both changed.
/// Without `old`, the new file's values stand, except for my connection details. `None` for a format that is not merged.
pub fn carried(
    format: PresetFormat,
    old: Option<&str>,
    [mine, new]: [&str; 2],
    flipped: &[Vec<String>],
) -> Option<(String, Vec<UpgradeQuestion>)> {
    match (format, old) {
        (_, Some(old)) if old == mine => return Some((new.to_owned(), Vec::new())),
        (PresetFormat::Toml | PresetFormat::SillyTavern, Some(old)) if old == new => {
            return Some((mine.to_owned(), Vec::new()));
        }
        (PresetFormat::Toml, Some(old)) => {
            let [old, mine, plain] = [old, mine, new].map(|text| text.replace("\r\n", "\n"));
            let [merged, _] = merge_texts(&old, &mine, &plain);
            return Some((with_line_ends_of(new, &merged), Vec::new()));
        }
        (PresetFormat::Toml, None) => return Some((new.to_owned(), Vec::new())),
        (PresetFormat::SillyTavern, _) => {}
        _ => return None,
    }
    let [was, my, their] = [old, Some(mine), Some(new)].map(|text| parse(text?).ok());
    let is_my_doing = |(key, value): (&String, &Value)| {
        value.is_truthy()
            && was.as_ref().is_none_or(|was| was[key] != *value)
            && is_connection(key)
            && !is_read(&inner(&[], key), value)
    };
    let keeps_connection = my.iter().flat_map(Loose::members).any(is_my_doing);
    let mut merger = Merger {
        knows_old: old.is_some(),
        keeps_connection,
        flipped,
        questions: Vec::new(),
    };
    let merged = merger.merge(&[], [&was, &my, &their].map(Option::as_ref));
    let text = their.zip(merged).map_or_else(
        || new.to_owned(),
        |(their, merged)| patch(new, &their, &merged),
    );
    Some((text, merger.questions))
}

/// The comments that I wrote in a TOML file, and that `written` lacks.
pub fn lost_comments(old: Option<&str>, mine: &str, written: &str) -> Vec<String> {
    fn comments(text: &str) -> Vec<&str> {
        // Strings come first, so that a # inside one is passed over.
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            let pattern =
                r#"(?s:"""(?:[^\\]|\\.)*?"{3,5}|'''.*?'{3,5})|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*"#;
            Regex::new(pattern).expect("a valid pattern")
        });
        TOKEN
            .find_iter(text)
            .map(|token| token.as_str().trim_end())
            .filter(|token| token.starts_with('#'))
            .collect()
    }
    let known: FxHashSet<&str> = old
        .into_iter()
        .chain([written])
        .flat_map(comments)
        .collect();
    comments(mine)
        .into_iter()
        .filter(|comment| !known.contains(comment))
        .map(str::to_owned)
        .collect()
}
