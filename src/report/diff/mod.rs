//! How two presets, or their two requests, differ.

pub(super) mod excerpt;
mod items;
pub mod lines;
pub(super) mod listing;
mod moves;
mod requests;
mod scripts;
mod settings;

pub use listing::{DiffLine, Mark, plain};

use super::{Report, budget};
use crate::api_keys;
use crate::convert::to_tree;
use crate::model::{ItemId, Preset, PresetFormat};
use crate::upgrade::{MatchedBy, UnreadKey};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum DiffSection {
    Items,
    Scripts,
    Messages,
    Settings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Verb {
    Added,
    Removed,
    Moved,
    Renamed,
    Switched,
    /// Its text differs.
    Edited,
    Changed,
}

/// One value on both sides, fit to be shown. `None` where a side has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Property {
    pub label: String,
    pub sides: [Option<String>; 2],
}

impl Property {
    /// `None` if the two are the same.
    fn of(label: &str, sides: [Option<String>; 2]) -> Option<Self> {
        if sides[0] == sides[1] {
            return None;
        }
        Some(Self::new(label, sides))
    }

    fn new(label: &str, sides: [Option<String>; 2]) -> Self {
        Self {
            label: label.to_owned(),
            sides,
        }
    }

    fn verb(&self) -> Verb {
        match &*self.label {
            "name" => Verb::Renamed,
            "switch" => Verb::Switched,
            "place" => Verb::Moved,
            "text" | "override" => Verb::Edited,
            _ => Verb::Changed,
        }
    }
}

/// One item, script, message or setting that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffEntry {
    pub section: DiffSection,
    pub name: String,
    /// The id of an item or a script, on each side that has it.
    pub ids: [Option<ItemId>; 2],
    pub matched_by: Option<MatchedBy>,
    pub verbs: Vec<Verb>,
    pub properties: Vec<Property>,
    /// An item's tokens on each side, once the requests are counted.
    pub tokens: Option<[usize; 2]>,
}

impl DiffEntry {
    /// `None` if both sides have it, and nothing differs.
    fn of(
        section: DiffSection,
        name: &str,
        is_there: [bool; 2],
        mut properties: Vec<Property>,
    ) -> Option<Self> {
        for property in &mut properties {
            for value in property.sides.iter_mut().flatten() {
                api_keys::hide(value);
            }
        }

        let mut verbs: Vec<Verb> = match is_there {
            [false, _] => vec![Verb::Added],
            [_, false] => vec![Verb::Removed],
            _ => properties.iter().map(Property::verb).collect(),
        };
        verbs.sort_by_key(|&verb| verb as u8);
        verbs.dedup();
        if verbs.is_empty() {
            return None;
        }

        Some(Self {
            section,
            name: name.to_owned(),
            ids: [None, None],
            matched_by: None,
            verbs,
            properties,
            tokens: None,
        })
    }

    /// One value with a name. The caller knows that it differs, since two hidden values look the same.
    fn setting(name: &str, sides: [Option<String>; 2]) -> Option<Self> {
        let properties = vec![Property::new("value", sides)];
        Self::of(DiffSection::Settings, name, [true; 2], properties)
    }

    pub fn summary(&self) -> String {
        self.verbs
            .iter()
            .map(<&str>::from)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TokenTotals {
    pub used: [usize; 2],
    pub dropped_messages: [usize; 2],
    pub are_exact: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    pub changes: Vec<DiffEntry>,
    pub tokens: Option<TokenTotals>,
}

impl Diff {
    /// `keys` are the differences in what the two files hold beside the model.
    pub fn of_presets(sides: [&Preset; 2], keys: Vec<UnreadKey>) -> Self {
        let same_format = sides[0].format == sides[1].format;
        // What is only a matter of how each kind keeps a preset is no difference.
        let sides = sides.map(|side| {
            if same_format {
                side.clone()
            } else {
                to_tree(side.clone(), PresetFormat::Toml)
            }
        });
        let sides = sides.each_ref();

        let (mut changes, pairs) = items::items(sides, same_format);
        changes.extend(scripts::scripts(sides));
        changes.extend(settings::settings(sides, &pairs, same_format));
        changes.extend(
            keys.into_iter()
                .filter_map(|key| DiffEntry::setting(&key.name(), key.sides)),
        );
        Self {
            changes,
            tokens: None,
        }
    }

    pub fn of_requests(reports: [&Report; 2]) -> Self {
        Self {
            changes: requests::requests(reports),
            tokens: None,
        }
        .counted(reports)
    }

    /// Adds the token counts of the two requests, and of each changed item in them.
    pub fn counted(mut self, reports: [&Report; 2]) -> Self {
        let indices = reports.map(|report| report.preset.indices());
        for change in &mut self.changes {
            if change.section != DiffSection::Items {
                continue;
            }
            let mut tokens = [0, 0];
            for side in [0, 1] {
                if let Some(id) = &change.ids[side]
                    && let Some(&row) = indices[side].get(&**id)
                {
                    tokens[side] = reports[side].rows[row].tokens;
                }
            }
            change.tokens = Some(tokens);
        }

        self.tokens = Some(TokenTotals {
            used: reports.map(|report| report.counts.used),
            dropped_messages: reports.map(|report| report.assembly.ledger.dropped),
            are_exact: reports.iter().all(|report| report.counts.exact),
        });
        self
    }
}

/// `+12`, `-1,200`.
fn signed([old, new]: [usize; 2]) -> String {
    budget::signed(new as i64 - old as i64, true)
}

#[cfg(test)]
mod tests;
