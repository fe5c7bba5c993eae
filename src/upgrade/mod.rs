//! Carries my changes to a preset over to its author's next version.
//!
//! The three presets are first given the same ids. `merge` then merges them, between a step that settles which
//! rows there are to be and steps that merge more finely what it found in conflict.

mod align;
mod conflicts;
mod groups;
mod ids;
mod notes;
mod old_version;
mod overrides;
mod pairs;
mod questions;
mod rows;
mod scripts;
mod similarity;
mod text_diff;
mod text_merge;

pub use notes::{NoteTopic, UpgradeNote};
pub use pairs::{MatchedBy, Pairs};
pub use questions::{Resolution, UpgradeAnswer, UpgradeQuestion};
pub use text_diff::changed_words;
pub use text_merge::merge_texts;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::merge::merge_fields;
use crate::model::{ItemId, Preset};

/// For each override, the text that it replaced.
pub type OverriddenTexts = BTreeMap<ItemId, Arc<str>>;

/// A key that two files have differently, and that the model does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnreadKey {
    pub path: Vec<String>,
    /// Each file's value with its secrets hidden, or `None` where the file lacks the key.
    pub sides: [Option<String>; 2],
}

impl UnreadKey {
    pub fn name(&self) -> String {
        self.path.join(".")
    }
}

/// The upgraded preset, with what the user is to be asked and told about it.
#[derive(Clone, Debug, Default)]
pub struct Upgrade {
    pub preset: Preset,
    pub replaced: OverriddenTexts,
    pub questions: Vec<UpgradeQuestion>,
    pub notes: Vec<UpgradeNote>,
    /// The path of each `Resolution::Key` that was taken.
    pub flipped_keys: Vec<Vec<String>>,
}

impl Upgrade {
    /// Without `old`, only my switches, overrides, states and own rows are known to be mine.
    pub fn of(
        old: Option<&Preset>,
        mine: &Preset,
        new: &Preset,
        replaced: &OverriddenTexts,
    ) -> Self {
        let aligned = align::align([old.unwrap_or(mine), mine, new]);
        let mut upgrade = Self {
            notes: aligned.notes,
            ..Self::default()
        };

        let mine = aligned.mine.apply(mine);
        let new = ids::IdMap::default().apply(new);
        let old = match old {
            Some(old) => aligned.old.apply(old),
            None => upgrade.assume_old(&mine, &new),
        };
        let replaced: OverriddenTexts = replaced
            .iter()
            .map(|(id, text)| (aligned.mine.item(id), text.clone()))
            .collect();

        let sides = [&old, &mine, &new];
        upgrade.merge(sides);
        upgrade.mend_rows(sides);
        upgrade.carry_overrides(&mine, &replaced);
        upgrade.keep_choices(sides);
        upgrade.carry_groups(sides);
        upgrade.prune_states(sides);
        upgrade
    }

    /// Runs the three-way merge on the rows that are to stay, and goes through its conflicts.
    fn merge(&mut self, whole: [&Preset; 3]) {
        let [mut old, mut mine, mut new] = whole.map(Preset::clone);
        // What is said of the rows is listed after what is said of the scripts.
        let mut of_rows = Self::default();
        let placed = of_rows.settle_rows(&mut old, &mut mine, &mut new);
        leave_identity_to_author(&old, &mut mine, &new);
        for side in [&mut old, &mut mine, &mut new] {
            // `carry_groups` needs the rows that are gone, and `carry_overrides` needs the merged texts.
            side.merges.clear();
            for item in &mut side.items {
                Arc::make_mut(item).override_text = None;
            }
        }

        let sides = [&old, &mine, &new];
        let (merged, conflicts) = merge_fields(sides, &placed);
        self.preset = merged;

        self.review_scripts(sides, &conflicts);
        self.notes.extend(of_rows.notes);
        self.questions.extend(of_rows.questions);
        self.refine_conflicts(sides, conflicts);
    }

    /// The warning that the presets are hardly versions of one, if they are not.
    pub fn doubt(&self) -> Option<&str> {
        self.notes
            .iter()
            .find(|note| note.topic == NoteTopic::Unrelated)
            .map(|note| &*note.message)
    }

    pub fn note(&mut self, topic: NoteTopic, item: Option<&ItemId>, message: String) {
        self.notes.push(UpgradeNote::new(topic, item, message));
    }

    pub fn conflicts(&self) -> impl Iterator<Item = &UpgradeQuestion> {
        self.questions
            .iter()
            .filter(|question| question.is_conflict())
    }
}

/// The result is the author's next version, so it has that version's name, kind of file and second ids.
fn leave_identity_to_author(old: &Preset, mine: &mut Preset, new: &Preset) {
    mine.name.clone_from(&old.name);
    mine.owner.clone_from(&old.owner);
    mine.format = old.format;

    let old_rows = rows::by_id(old);
    let new_rows = new.indices();
    for item in &mut mine.items {
        if let Some(was) = old_rows.get(&item.id)
            && new_rows.contains_key(&*item.id)
        {
            Arc::make_mut(item).alias.clone_from(&was.alias);
        }
    }
}

#[cfg(test)]
mod tests;
