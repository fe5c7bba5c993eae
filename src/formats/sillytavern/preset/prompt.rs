//! One element of a preset's `prompts`.

use serde_json::{Value, json};

use crate::formats::json::{LooseJson, Object, foreign_text, into_object, members_where, parse};
use crate::javascript;
use crate::model::{Item, Kind, Position, SettingValue, compat};

const KNOWN_KEYS: [&str; 12] = [
    "identifier",
    "name",
    "system_prompt",
    "marker",
    "role",
    "content",
    "injection_position",
    "injection_depth",
    "injection_order",
    "injection_trigger",
    "forbid_overrides",
    "enabled",
];

pub fn read_prompt(id: &str, prompt: &Value) -> Item {
    let (kind, misflagged) = match compat::built_in(id) {
        Some(built_in) => (built_in.kind, false),
        None => (Kind::Prompt, prompt["system_prompt"] != false),
    };
    let position = if prompt["injection_position"].as_f64() == Some(1.0) {
        Position::InChat
    } else {
        Position::Relative
    };

    let foreign = members_where(prompt, |key, _| !KNOWN_KEYS.contains(&key));

    Item {
        name: prompt["name"].text().unwrap_or_else(|| id.to_owned()),
        role: prompt["role"].string(),
        text: prompt["content"].string().into(),
        position,
        depth: prompt["injection_depth"]
            .as_f64()
            .filter(|depth| *depth >= 0.0 && depth.fract() == 0.0)
            .map(|depth| depth as usize),
        order: read_order(&prompt["injection_order"]),
        triggers: prompt["injection_trigger"].triggers(),
        forbid_overrides: prompt["forbid_overrides"] == true,
        misflagged,
        foreign: foreign_text(foreign),
        ..Item::new(id, kind)
    }
}

/// SillyTavern groups orders as text, so "020" is a group of its own just above 20.
fn read_order(stored: &Value) -> f64 {
    let order = stored.number().unwrap_or(100.0);
    match stored.as_str() {
        Some(text) if text != javascript::print(order) => order.next_down(),
        _ => order,
    }
}

pub fn written_prompt(item: &Item) -> Object {
    let is_marker = matches!(item.kind, Kind::Marker(_));
    let triggers: Value = match &item.triggers {
        // An empty list means every type, and an unknown name none.
        Some(types) if types.is_empty() => json!(["never"]),
        types => types.iter().flatten().map(ToString::to_string).collect(),
    };
    let content = if is_marker && item.text.is_empty() {
        None
    } else {
        Some(&*item.text)
    };

    let mut prompt = into_object(json!({
        "identifier": *item.id,
        "name": item.name,
        "system_prompt": item.misflagged || compat::built_in(&item.id).is_some(),
        "marker": is_marker,
        "role": item.role,
        "content": content,
        "injection_position": u8::from(item.position == Position::InChat),
        "injection_depth": item.depth,
        "injection_order": SettingValue::Number(item.order).to_json(),
        "injection_trigger": triggers,
        "forbid_overrides": item.forbid_overrides,
    }));
    prompt.retain(|_, value| !value.is_null());

    if let Some(foreign) = &item.foreign
        && let Ok(keys) = parse(foreign)
    {
        prompt.extend(into_object(keys));
    }
    prompt
}
