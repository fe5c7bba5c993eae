//! Short descriptions of how two states differ, for telling them apart at a glance.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::session::Session;
use crate::model::{Item, Preset};
use crate::store::fields::{Fields, changes_between};

const NO_DIFFERENCE: &str = "no difference";
const MAX_NAMES: usize = 3;

pub fn local_time(time: Timestamp) -> String {
    let local = time.to_zoned_datetime(TimeZone::system());
    local.strftime("%a %-d %b %H:%M:%S").to_string()
}

pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn listed(names: &[String]) -> String {
    match names.len() {
        0 => NO_DIFFERENCE.to_owned(),
        1..=MAX_NAMES => names.join(", "),
        count => format!(
            "{} and {} more",
            names[..MAX_NAMES].join(", "),
            count - MAX_NAMES
        ),
    }
}

/// The rows of `to` that are new or changed.
pub fn changed_rows<'a>(from: &Preset, to: &'a Preset) -> Vec<&'a Item> {
    let old = from.indices();
    let is_changed = |item: &&Item| match old.get(&*item.id) {
        Some(&index) => *from.items[index] != **item,
        None => true,
    };
    to.items
        .iter()
        .map(|item| &**item)
        .filter(is_changed)
        .collect()
}

/// The names of the rows that differ.
pub fn differences(from: &Preset, to: &Preset) -> String {
    let kept = to.indices();
    let removed = from
        .items
        .iter()
        .map(|item| &**item)
        .filter(|item| !kept.contains_key(&*item.id));
    let rows = changed_rows(from, to).into_iter().chain(removed);
    let names: Vec<String> = rows.map(|item| item.name.clone()).collect();

    if names.is_empty() && from != to {
        "the order or the settings".to_owned()
    } else {
        listed(&names)
    }
}

/// The names of the fields that differ.
pub fn field_differences(from: &Fields, to: &Fields) -> String {
    let labels: Vec<String> = changes_between(from, to)
        .keys()
        .map(|field| field.label_in([to, from]))
        .collect();
    listed(&labels)
}

/// What is unsaved, in every buffer.
pub fn unsaved_work(session: &Session) -> String {
    let mut parts = Vec::new();
    if session.has_work_in_preset() {
        parts.push(differences(&session.file().saved, session.preset()));
    }
    for buffer in session.unsaved_scene_files() {
        let fields = field_differences(&buffer.file.saved, buffer.current());
        parts.push(format!("{} ({fields})", file_name(&buffer.file.path)));
    }
    parts.join("; ")
}
