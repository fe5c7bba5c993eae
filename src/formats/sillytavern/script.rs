//! Regex scripts, as presets, cards and the settings all store them.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::formats::json::{Loose, Object, carry_changes, into_object};
use crate::model::{RegexScript, ScriptStage, ScriptTarget, SettingValue, Substitution};

const PLACEMENTS: [(ScriptTarget, u64); 5] = [
    (ScriptTarget::User, 1),
    (ScriptTarget::Assistant, 2),
    (ScriptTarget::Commands, 3),
    (ScriptTarget::Lore, 5),
    (ScriptTarget::Reasoning, 6),
];

/// One for each element of the list, in its order.
pub fn read_scripts(list: &Value) -> Vec<RegexScript> {
    let mut taken = FxHashSet::default();
    let read = |(index, script): (usize, &Value)| {
        let id = script["id"]
            .non_empty()
            .unwrap_or_else(|| script["scriptName"].string());
        let is_placed = |number: u64| {
            script["placement"]
                .items()
                .iter()
                .any(|place| place.as_f64() == Some(number as f64))
        };
        let depth = |key: &str| script[key].number();
        RegexScript {
            id: if taken.insert(id.clone()) {
                id
            } else {
                format!("{id}#{index}")
            },
            name: script["scriptName"].string(),
            enabled: !script["disabled"].is_truthy(),
            find: script["findRegex"].string(),
            replace: script["replaceString"].string(),
            trim: script["trimStrings"].strings(),
            targets: PLACEMENTS
                .iter()
                .filter(|(_, number)| is_placed(*number))
                .map(|&(target, _)| target)
                .collect(),
            stage: match (
                script["promptOnly"].is_truthy(),
                script["markdownOnly"].is_truthy(),
            ) {
                (false, false) => ScriptStage::Stored,
                (true, false) => ScriptStage::Request,
                (false, true) => ScriptStage::Display,
                (true, true) => ScriptStage::Both,
            },
            substitution: match script["substituteRegex"].number() {
                Some(2.0) => Substitution::Escaped,
                number if number == Some(1.0) || script["substituteRegex"] == true => {
                    Substitution::Raw
                }
                _ => Substitution::None,
            },
            min_depth: depth("minDepth"),
            max_depth: depth("maxDepth"),
        }
    };
    list.items().iter().enumerate().map(read).collect()
}

/// The user's own scripts, in which the retired placement 0 still has a meaning.
pub fn read_global_scripts(list: &Value) -> Vec<RegexScript> {
    let mut scripts = read_scripts(list);
    for (script, placements) in scripts.iter_mut().zip(
        list.items()
            .iter()
            .map(|script| script["placement"].items()),
    ) {
        if placements.contains(&0.into()) {
            script.stage = ScriptStage::Both;
            if placements.len() == 1 {
                script.targets = PLACEMENTS.map(|(target, _)| target).into();
            }
        }
    }
    scripts
}

fn written(script: &RegexScript) -> Object {
    let placements = PLACEMENTS
        .iter()
        .filter(|(target, _)| script.targets.contains(target))
        .map(|(_, number)| *number);
    let depth = |depth: Option<f64>| depth.map(|depth| SettingValue::Number(depth).to_json());
    into_object(json!({
        "id": script.id,
        "scriptName": script.name,
        "findRegex": script.find,
        "replaceString": script.replace,
        "trimStrings": script.trim,
        "placement": placements.collect::<Value>(),
        "disabled": !script.enabled,
        "markdownOnly": matches!(script.stage, ScriptStage::Display | ScriptStage::Both),
        "promptOnly": script.changes_request(),
        "runOnEdit": true,
        "substituteRegex": script.substitution as u8,
        "minDepth": depth(script.min_depth),
        "maxDepth": depth(script.max_depth),
    }))
}

/// `old` is what `list` reads as.
pub fn write_scripts(list: &Value, old: &[RegexScript], new: &[RegexScript]) -> Value {
    let write = |script: &RegexScript| match old
        .iter()
        .zip(list.items())
        .find(|(was, _)| was.id == script.id)
    {
        Some((was, stored)) => {
            let mut stored = stored.clone();
            carry_changes(&mut stored, &written(was), written(script));
            if stored["id"].non_empty().is_none() && was.name != script.name && stored.is_object() {
                // Its name served as its id, and states know it by that.
                stored["id"] = script.id.as_str().into();
            }
            stored
        }
        None => written(script).into(),
    };
    new.iter().map(write).collect()
}

/// For each script in `list` that has them, the keys that the model has no place for.
pub fn script_remainders(list: &Value, scripts: &[RegexScript]) -> Value {
    let remainder = |(stored, script): (&Value, &RegexScript)| {
        let known = written(script);
        let is_beyond = |key: &str, value: &Value| {
            known
                .get(key)
                .is_none_or(|usual| key == "runOnEdit" && usual != value)
        };
        let beyond = stored
            .members()
            .filter(|(key, value)| is_beyond(key, value));
        let beyond: Object = beyond
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect();
        (!beyond.is_empty()).then(|| {
            Value::from_iter(
                [("id".to_owned(), script.id.as_str().into())]
                    .into_iter()
                    .chain(beyond),
            )
        })
    };
    list.items()
        .iter()
        .zip(scripts)
        .filter_map(remainder)
        .collect()
}

pub fn scripts_with_remainders(scripts: &[RegexScript], remainders: &Value) -> Value {
    let whole = |script: &RegexScript| {
        let remainder = remainders
            .items()
            .iter()
            .find(|remainder| remainder["id"] == script.id.as_str());
        Value::from_iter(
            written(script)
                .into_iter()
                .chain(remainder.cloned().into_iter().flat_map(into_object)),
        )
    };
    scripts.iter().map(whole).collect()
}
