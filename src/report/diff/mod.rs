//! How two presets, or their two requests, differ.

mod items;
pub(super) mod listing;
mod requests;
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
        (sides[0] != sides[1]).then(|| Self {
            label: label.to_owned(),
            sides,
        })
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffEntry {
    pub section: DiffSection,
    pub name: String,
    /// For an item or a script, on each side that has it.
    pub ids: [Option<ItemId>; 2],
    pub matched_by: Option<MatchedBy>,
    pub verbs: Vec<Verb>,
    pub properties: Vec<Property>,
    /// For an item, once the requests are counted.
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
        properties
            .iter_mut()
            .flat_map(|property| &mut property.sides)
            .flatten()
            .for_each(api_keys::hide);
        let mut verbs: Vec<Verb> = match is_there {
            [false, _] => vec![Verb::Added],
            [_, false] => vec![Verb::Removed],
            _ => properties.iter().map(Property::verb).collect(),
        };
        verbs.sort_by_key(|&verb| verb as u8);
        verbs.dedup();
        let (name, ids) = (name.to_owned(), [None, None]);
        (!verbs.is_empty()).then_some(Self {
            section,
            name,
            ids,
            matched_by: None,
            verbs,
            properties,
            tokens: None,
        })
    }

    /// One value with a name. The caller knows that it differs, since two hidden values look the same.
    fn setting(name: &str, sides: [Option<String>; 2]) -> Option<Self> {
        Self::of(
            DiffSection::Settings,
            name,
            [true; 2],
            vec![Property {
                label: "value".to_owned(),
                sides,
            }],
        )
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
        let is_one_kind = sides[0].format == sides[1].format;
        // What is only a matter of how each kind keeps a preset is no difference.
        let sides = sides.map(|side| {
            if is_one_kind {
                side.clone()
            } else {
                to_tree(side.clone(), PresetFormat::Toml)
            }
        });
        let sides = sides.each_ref();
        let (mut changes, pairs) = items::items(sides, is_one_kind);
        changes.extend(items::scripts(sides));
        changes.extend(settings::settings(sides, &pairs, is_one_kind));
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

    /// With what the two requests, and each changed item in them, come to.
    pub fn counted(mut self, reports: [&Report; 2]) -> Self {
        let indices = reports.map(|report| report.preset.indices());
        for change in self
            .changes
            .iter_mut()
            .filter(|change| change.section == DiffSection::Items)
        {
            let tokens = |side: usize| {
                Some(reports[side].rows[*indices[side].get(&**change.ids[side].as_ref()?)?].tokens)
            };
            change.tokens = Some([0, 1].map(|side| tokens(side).unwrap_or(0)));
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
