//! The stop strings that keep a text model from writing anyone else's turn.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::models::StoryFormat;
use super::{model, speaker};
use crate::assemble::Reason;
use crate::provider::RequestInput;

const SEPARATOR_STOPS: [&str; 2] = ["\n---\n", "\n***\n"];
const GLM_STOPS: [&str; 4] = ["<|user|>", "<|observation|>", "<|system|>", "</think>"];
/// Llama 3 has single tokens for these with a line break after them, so a stop must be listed behind each.
const STOP_PREFIXES: [&str; 12] = [
    ".", "!", "?", "*", "\"", "_", "...", ".\"", "?\"", "!\"", ".*", ")",
];
const MAX_STOP_SEQUENCES: usize = 1024;

pub fn strings(input: RequestInput) -> Vec<String> {
    let mut stops = Vec::from(SEPARATOR_STOPS.map(str::to_owned));
    for name in other_speakers(input) {
        stops.push(format!("\n{name}:"));
        stops.push(format!("\n{name}："));
    }
    if model(input.target).format != StoryFormat::Story {
        stops.extend(GLM_STOPS.map(str::to_owned));
    }
    stops.extend_from_slice(&input.assembly.stop_strings);

    let mut seen = FxHashSet::default();
    stops.retain(|stop| !stop.is_empty() && seen.insert(stop.clone()));
    stops
}

/// Each stop string as a list of token ids.
pub fn token_sequences(input: RequestInput) -> Value {
    let joins_line_breaks = model(input.target).joins_line_breaks;
    let mut spellings = Vec::new();
    for stop in strings(input) {
        spellings.push(stop.clone());
        if joins_line_breaks && stop.starts_with('\n') {
            spellings.extend(STOP_PREFIXES.map(|prefix| format!("{prefix}{stop}")));
        }
    }

    spellings
        .iter()
        .take(MAX_STOP_SEQUENCES)
        .map(|stop| Value::from(input.target.encoding.ids(stop)))
        .collect()
}

/// Everyone but the speaker whose turn the model might start. A name may come more than once.
fn other_speakers<'a>(input: RequestInput<'a>) -> Vec<&'a str> {
    let scene = input.scene;
    let mut names = vec!["User", "Assistant", "System", scene.user()];
    names.extend(scene.characters.cards.iter().map(|card| &*card.name));
    for (message, reason) in scene.chat.messages.iter().zip(&input.assembly.ledger.chat) {
        if matches!(reason, Reason::Sent | Reason::NoRoom) {
            names.push(&message.name);
        }
    }

    names.retain(|name| {
        !name.is_empty() && *name != speaker(input) && !scene.privacy.leaves_out(name)
    });
    names
}
