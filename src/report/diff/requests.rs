//! Two requests, message by message.

use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::{DiffEntry, DiffSection, Property};
use crate::api_keys::HIDDEN;
use crate::assemble::{Content, Message};
use crate::model::Setting;
use crate::report::Report;

/// The keys of a body that hold its messages.
const MESSAGE_KEYS: [&str; 4] = ["messages", "system", "contents", "systemInstruction"];

fn heading_and_text(message: &Message) -> [String; 2] {
    let parts = message.parts.iter().map(|part| match &part.content {
        Content::Text(text) => text[..].to_owned(),
        Content::Media(media, _) => media.to_string(),
    });
    [message.heading(), parts.collect::<Vec<_>>().join("\n")]
}

/// Within a stretch that differs, messages from one source are taken for one message, and the rest pair up in turn.
fn paired(old: &[String], new: &[String]) -> Vec<[Option<usize>; 2]> {
    let pairs = |op: similar::DiffOp| {
        let (mut old, mut new) = (op.old_range(), op.new_range());
        std::iter::from_fn(move || {
            Some([old.next(), new.next()]).filter(|pair| *pair != [None, None])
        })
    };
    capture_diff_slices(Algorithm::Myers, old, new)
        .into_iter()
        .flat_map(pairs)
        .collect()
}

fn messages(reports: [&Report; 2]) -> Vec<DiffEntry> {
    let messages = reports.map(|report| {
        report
            .request
            .messages
            .iter()
            .map(heading_and_text)
            .collect::<Vec<_>>()
    });
    let source = |side: usize, at: usize| {
        reports[side].request.messages[at]
            .origin()
            .map_or(String::new(), |origin| {
                reports[side].describe(origin.source)
            })
    };
    let mut changes = Vec::new();
    for op in capture_diff_slices(Algorithm::Myers, &messages[0], &messages[1])
        .iter()
        .filter(|op| op.tag() != DiffTag::Equal)
    {
        let ranges = [op.old_range(), op.new_range()];
        let sources = [0, 1].map(|side| {
            ranges[side]
                .clone()
                .map(|at| source(side, at))
                .collect::<Vec<_>>()
        });
        for pair in paired(&sources[0], &sources[1]) {
            let sides =
                [0, 1].map(|side| pair[side].map(|at| &messages[side][ranges[side].start + at]));
            let side = usize::from(pair[1].is_some());
            let at = pair[side].unwrap_or_default();
            let number = ranges[side].start + at;
            let name = format!(
                "{} {} · {}",
                number + 1,
                messages[side][number][0],
                sources[side][at]
            );
            let property = |label: &str, part: usize| {
                Property::of(label, sides.map(|message| Some(message?[part].clone())))
            };
            let role = property("role", 0).filter(|_| !pair.contains(&None));
            let properties = role.into_iter().chain(property("text", 1)).collect();
            changes.extend(DiffEntry::of(
                DiffSection::Messages,
                &name,
                pair.map(|at| at.is_some()),
                properties,
            ));
        }
    }
    changes
}

pub fn requests(reports: [&Report; 2]) -> Vec<DiffEntry> {
    let (mut changes, bodies) = (messages(reports), reports.map(Report::body));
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
    let [old, new] = bodies
        .each_ref()
        .map(|body| body.as_object().into_iter().flat_map(|body| body.keys()));
    let explains_messages = !changes.is_empty();
    for key in new.chain(old.filter(|key| bodies[1].get(key).is_none())) {
        if bodies[0].get(key) != bodies[1].get(key)
            && !(explains_messages && MESSAGE_KEYS.contains(&key.as_str()))
        {
            let sides = bodies
                .each_ref()
                .map(|body| body.get(key).map(|value| shown(key, value)));
            changes.extend(DiffEntry::setting(key, sides));
        }
    }
    changes
}
