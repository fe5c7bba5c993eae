//! One element of a preset's `prompts`.

use serde_json::{Value, json};

use crate::formats::json::{Loose, Object, into_object, parse};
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
    let built_in = compat::built_in(id);
    let foreign: Object = prompt
        .members()
        .filter(|(key, _)| !KNOWN_KEYS.contains(&key.as_str()))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let written_order = &prompt["injection_order"];
    let order = written_order.number().unwrap_or(100.0);
    Item {
        name: prompt["name"].text().unwrap_or_else(|| id.to_owned()),
        role: prompt["role"].string(),
        text: prompt["content"].string().into(),
        position: if prompt["injection_position"].as_f64() == Some(1.0) {
            Position::InChat
        } else {
            Position::Relative
        },
        depth: prompt["injection_depth"]
            .as_f64()
            .filter(|depth| *depth >= 0.0 && depth.fract() == 0.0)
            .map(|depth| depth as usize),
        // SillyTavern groups orders as text, so "020" is a group of its own just above 20.
        order: if written_order
            .as_str()
            .is_some_and(|text| text != javascript::print(order))
        {
            order.next_down()
        } else {
            order
        },
        triggers: prompt["injection_trigger"].triggers(),
        forbid_overrides: prompt["forbid_overrides"] == true,
        misflagged: built_in.is_none() && prompt["system_prompt"] != false,
        foreign: (!foreign.is_empty()).then(|| Value::from(foreign).to_string().into()),
        ..Item::new(id, built_in.map_or(Kind::Prompt, |built_in| built_in.kind))
    }
}

pub fn written_prompt(item: &Item) -> Object {
    let is_marker = matches!(item.kind, Kind::Marker(_));
    let triggers: Value = match &item.triggers {
        // An empty list means every type, and an unknown name none.
        Some(types) if types.is_empty() => json!(["never"]),
        types => types.iter().flatten().map(ToString::to_string).collect(),
    };
    let mut prompt = into_object(json!({
        "identifier": *item.id,
        "name": item.name,
        "system_prompt": item.misflagged || compat::built_in(&item.id).is_some(),
        "marker": is_marker,
        "role": item.role,
        "content": (!is_marker || !item.text.is_empty()).then_some(&*item.text),
        "injection_position": u8::from(item.position == Position::InChat),
        "injection_depth": item.depth,
        "injection_order": SettingValue::Number(item.order).to_json(),
        "injection_trigger": triggers,
        "forbid_overrides": item.forbid_overrides,
    }));
    prompt.retain(|_, value| !value.is_null());
    prompt.extend(
        item.foreign
            .iter()
            .filter_map(|foreign| parse(foreign).ok())
            .flat_map(into_object),
    );
    prompt
}
