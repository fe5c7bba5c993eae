//! Regex scripts, as presets, cards and the settings all store them.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::formats::json::{LooseJson, Object, carry_changes, into_object, members_where};
use crate::model::{RegexScript, ScriptStage, ScriptTarget, SettingValue, Substitution};

const PLACEMENTS: [(ScriptTarget, u64); 5] = [
    (ScriptTarget::User, 1),
    (ScriptTarget::Assistant, 2),
    (ScriptTarget::Commands, 3),
    (ScriptTarget::Lore, 5),
    (ScriptTarget::Reasoning, 6),
];

/// One script for each element of the list, in its order. No two have the same id.
pub fn read_scripts(list: &Value) -> Vec<RegexScript> {
    let mut taken = FxHashSet::default();
    let mut scripts = Vec::new();
    for (index, stored) in list.items().iter().enumerate() {
        let mut script = read_script(stored);
        if !taken.insert(script.id.clone()) {
            script.id = format!("{}#{index}", script.id);
        }
        scripts.push(script);
    }
    scripts
}

fn read_script(stored: &Value) -> RegexScript {
    let name = stored["scriptName"].string();
    let placements = stored["placement"].items();
    let targets = PLACEMENTS
        .into_iter()
        .filter(|&(_, number)| {
            placements
                .iter()
                .any(|place| place.as_f64() == Some(number as f64))
        })
        .map(|(target, _)| target)
        .collect();
    let stage = match (
        stored["promptOnly"].is_truthy(),
        stored["markdownOnly"].is_truthy(),
    ) {
        (false, false) => ScriptStage::Stored,
        (true, false) => ScriptStage::Request,
        (false, true) => ScriptStage::Display,
        (true, true) => ScriptStage::Both,
    };
    let substitution = match stored["substituteRegex"].number() {
        Some(2.0) => Substitution::Escaped,
        Some(1.0) => Substitution::Raw,
        _ if stored["substituteRegex"] == true => Substitution::Raw,
        _ => Substitution::None,
    };

    RegexScript {
        id: stored["id"].non_empty().unwrap_or_else(|| name.clone()),
        name,
        enabled: !stored["disabled"].is_truthy(),
        find: stored["findRegex"].string(),
        replace: stored["replaceString"].string(),
        trim: stored["trimStrings"].strings(),
        targets,
        stage,
        substitution,
        min_depth: stored["minDepth"].number(),
        max_depth: stored["maxDepth"].number(),
    }
}

/// The user's own scripts, in which the retired placement 0 still has a meaning.
pub fn read_global_scripts(list: &Value) -> Vec<RegexScript> {
    let mut scripts = read_scripts(list);
    for (script, stored) in scripts.iter_mut().zip(list.items()) {
        let placements = stored["placement"].items();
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
    let mut scripts: Vec<Value> = Vec::new();
    for script in new {
        let known = old
            .iter()
            .zip(list.items())
            .find(|(was, _)| was.id == script.id);
        let Some((was, stored)) = known else {
            scripts.push(written(script).into());
            continue;
        };

        let mut stored = stored.clone();
        carry_changes(&mut stored, &written(was), written(script));
        if stored["id"].non_empty().is_none() && was.name != script.name && stored.is_object() {
            // Its name served as its id, and states know it by that.
            stored["id"] = script.id.as_str().into();
        }
        scripts.push(stored);
    }
    scripts.into()
}

/// For each script in `list` that has them, the keys that the model has no place for.
pub fn script_remainders(list: &Value, scripts: &[RegexScript]) -> Value {
    let mut remainders: Vec<Value> = Vec::new();
    for (stored, script) in list.items().iter().zip(scripts) {
        let known = written(script);
        let beyond = members_where(stored, |key, value| match known.get(key) {
            Some(usual) => key == "runOnEdit" && usual != value,
            None => true,
        });

        if !beyond.is_empty() {
            let mut remainder = into_object(json!({ "id": script.id }));
            remainder.extend(beyond);
            remainders.push(remainder.into());
        }
    }
    remainders.into()
}

/// The list for a new file, in which each script has its remainder back.
pub fn scripts_with_remainders(scripts: &[RegexScript], remainders: &Value) -> Value {
    let mut list: Vec<Value> = Vec::new();
    for script in scripts {
        let mut whole = written(script);
        let mut remainders = remainders.items().iter();
        if let Some(remainder) = remainders.find(|kept| kept["id"] == script.id.as_str()) {
            whole.extend(into_object(remainder.clone()));
        }
        list.push(whole.into());
    }
    list.into()
}
