//! Warns of what a preset holds for SillyTavern's add-ons, and of settings that no longer do anything.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::formats::json::LooseJson;
use crate::model::{Diagnostic, ProblemCode, compat};

pub fn notices(file: &Value) -> Vec<Diagnostic> {
    let extensions = &file["extensions"];
    let mut notices = Vec::new();

    if is_filled(&extensions["SPreset"]) {
        let message = if extensions["SPreset"]["ChatSquash"]["enabled"].is_truthy() {
            "SPreset's ChatSquash would rewrite the request"
        } else {
            "this preset holds settings for SPreset"
        };
        notices.push(add_on(message));
    }
    if is_filled(&extensions["tavern_helper"]) {
        notices.push(add_on(
            "this preset holds scripts or variables for tavern_helper, which are never run",
        ));
    }
    if extensions["nemoRecipeRuntime"].is_truthy() {
        notices.push(add_on(
            "NemoPresetExt keeps some texts outside this preset (nemoRecipeRuntime)",
        ));
    }

    let stubs: BTreeSet<String> = file["prompts"]
        .items()
        .iter()
        .filter(|prompt| prompt["nemoPromptBody"].is_truthy())
        .map(|prompt| prompt["identifier"].string())
        .collect();
    for id in stubs {
        let notice =
            add_on("this is a stub; NemoPresetExt keeps its text elsewhere (nemoPromptBody)");
        notices.push(notice.about(&id.into()));
    }

    if file["wrap_in_quotes"].is_truthy() {
        let message = format!(
            "wrap_in_quotes is on, but does nothing in SillyTavern {}",
            compat::VERSION
        );
        notices.push(Diagnostic::new(ProblemCode::RetiredSetting, message));
    }
    notices
}

fn add_on(message: &str) -> Diagnostic {
    let message = format!("{message}; this is the request without that add-on");
    Diagnostic::new(ProblemCode::AddOn, message)
}

/// Whether it holds anything but empty lists and values that are off.
fn is_filled(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => members.values().any(is_filled),
        other => other.is_truthy(),
    }
}
