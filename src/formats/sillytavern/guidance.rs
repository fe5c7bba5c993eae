//! Reads the CFG settings of a chat, and those in `settings.json`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::formats::json::LooseJson;
use crate::model::{ChatGuidance, Guidance, GuidanceScope};

/// A chat has `cfg_` before each key.
pub fn read(stored: &Value, prefix: &str) -> Guidance {
    let member = |key: &str| &stored[format!("{prefix}{key}")];
    Guidance {
        is_on: member("guidance_scale")
            .number()
            .is_some_and(|scale| scale != 1.0),
        negative: member("negative_prompt").string(),
        positive: member("positive_prompt").string(),
    }
}

/// By card key. Of two for one card, the first counts.
pub fn of_characters(stored: &Value) -> BTreeMap<String, Guidance> {
    let last_first = stored.items().iter().rev();
    last_first
        .map(|own| (own["name"].string(), read(own, "")))
        .collect()
}

pub fn of_chat(metadata: &Value) -> ChatGuidance {
    let combined = metadata["cfg_prompt_combine"].items().iter();
    // The separator is stored as JSON, so that it can hold a line break.
    let separator = serde_json::from_str(&metadata["cfg_prompt_separator"].string());
    ChatGuidance {
        own: read(metadata, "cfg_"),
        is_by_member: metadata["cfg_groupchat_individual_chars"].is_truthy(),
        combined: combined.filter_map(scope).collect(),
        separator: separator.ok(),
    }
}

fn scope(number: &Value) -> Option<GuidanceScope> {
    match number.integer()? {
        0 => Some(GuidanceScope::Chat),
        1 => Some(GuidanceScope::Character),
        2 => Some(GuidanceScope::Global),
        _ => None,
    }
}
