//! Two requests, message by message.

use std::ops::Range;

use serde_json::{Map, Value};
use similar::DiffTag;

use super::moves::IndexPair;
use super::{DiffEntry, DiffSection, Property};
use crate::api_keys::HIDDEN;
use crate::assemble::{Content, Message};
use crate::model::Setting;
use crate::myers;
use crate::report::Report;

/// The keys of a body that hold its messages.
const MESSAGE_KEYS: [&str; 4] = ["messages", "system", "contents", "systemInstruction"];

/// A message as it is compared.
#[derive(PartialEq, Eq, Hash)]
struct ComparedMessage {
    heading: String,
    text: String,
}

impl ComparedMessage {
    fn of(message: &Message) -> Self {
        let parts = message.parts.iter().map(|part| match &part.content {
            Content::Text(text) => match &part.tool {
                Some(tool) => format!("({tool})\n{}", text.as_str()),
                None => text[..].to_owned(),
            },
            Content::Media(media, _) => media.to_string(),
        });
        Self {
            heading: message.heading(),
            text: parts.collect::<Vec<_>>().join("\n"),
        }
    }
}

pub fn requests(reports: [&Report; 2]) -> Vec<DiffEntry> {
    let mut changes = changed_messages(reports);
    let messages_differ = !changes.is_empty();
    changes.extend(changed_keys(reports, messages_differ));
    changes
}

/// What wrote a message.
fn source_of(report: &Report, index: usize) -> String {
    match report.request.messages[index].origin() {
        Some(origin) => report.describe(origin.source),
        None => String::new(),
    }
}

/// Pairs the messages of a stretch that differs. Those from one source are taken for one message, and the rest pair
/// up in turn.
fn paired(reports: [&Report; 2], ranges: [Range<usize>; 2]) -> Vec<IndexPair> {
    let [old_sources, new_sources] = [0, 1].map(|side| {
        let indices = ranges[side].clone();
        indices
            .map(|index| source_of(reports[side], index))
            .collect::<Vec<_>>()
    });

    let mut pairs = Vec::new();
    for op in myers::diff(&old_sources, &new_sources) {
        let mut old = op.old_range().map(|at| ranges[0].start + at);
        let mut new = op.new_range().map(|at| ranges[1].start + at);
        for _ in 0..old.len().max(new.len()) {
            pairs.push([old.next(), new.next()]);
        }
    }
    pairs
}

fn changed_messages(reports: [&Report; 2]) -> Vec<DiffEntry> {
    let messages: [Vec<ComparedMessage>; 2] = reports.map(|report| {
        report
            .request
            .messages
            .iter()
            .map(ComparedMessage::of)
            .collect()
    });

    let mut pairs = Vec::new();
    for op in myers::diff(&messages[0], &messages[1]) {
        if op.tag() != DiffTag::Equal {
            pairs.extend(paired(reports, [op.old_range(), op.new_range()]));
        }
    }

    let mut changes = Vec::new();
    for pair in pairs {
        let (side, index) = match pair {
            [_, Some(index)] => (1, index),
            [Some(index), None] => (0, index),
            [None, None] => continue,
        };
        let heading = &messages[side][index].heading;
        let name = format!(
            "{} {heading} · {}",
            index + 1,
            source_of(reports[side], index)
        );

        let sides = [0, 1].map(|side| pair[side].map(|index| &messages[side][index]));
        let mut properties = Vec::new();
        if let [Some(old), Some(new)] = sides {
            let headings = [old, new].map(|message| Some(message.heading.clone()));
            properties.extend(Property::of("role", headings));
        }
        let texts = sides.map(|message| Some(message?.text.clone()));
        properties.extend(Property::of("text", texts));

        let is_there = pair.map(|index| index.is_some());
        changes.extend(DiffEntry::of(
            DiffSection::Messages,
            &name,
            is_there,
            properties,
        ));
    }
    changes
}

/// The keys of the two bodies that differ. Those that hold messages are left out if the messages are listed.
fn changed_keys(reports: [&Report; 2], messages_differ: bool) -> Vec<DiffEntry> {
    // The extra body keys may hold a password.
    let hides = reports
        .iter()
        .any(|report| !report.preset.settings.text(Setting::IncludeBody).is_empty());
    let shown = |key: &str, value: &Value| match value {
        _ if MESSAGE_KEYS.contains(&key) => "(the same words, in another form)".to_owned(),
        Value::String(_) | Value::Array(_) | Value::Object(_) if hides && key != "model" => {
            HIDDEN.to_owned()
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };

    let [old, new] = reports.map(|report| match report.body() {
        Value::Object(body) => body,
        _ => Map::new(),
    });
    let removed_keys = old.keys().filter(|key| !new.contains_key(*key));

    let mut changes = Vec::new();
    for key in new.keys().chain(removed_keys) {
        let values = [old.get(key), new.get(key)];
        let is_listed = messages_differ && MESSAGE_KEYS.contains(&key.as_str());
        if values[0] != values[1] && !is_listed {
            let sides = values.map(|value| Some(shown(key, value?)));
            changes.extend(DiffEntry::setting(key, sides));
        }
    }
    changes
}
