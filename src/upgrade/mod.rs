//! Carries my changes to a preset over to its author's next version.
//!
//! The three presets are first given the same ids. `merge` then merges them, between a step that settles which
//! rows there are to be and steps that merge more finely what it found in conflict.

mod align;
mod assume;
mod groups;
mod pairs;
mod rows;
mod scripts;
mod values;
mod words;

pub use pairs::{MatchedBy, Pairs};
pub use words::{changed_words, merge_texts};

use crate::api_keys;
use crate::merge::{merge_fields, place_after};
use crate::model::{Edit, Field, Item, ItemId, Preset, Refusal};
use std::collections::BTreeMap;
use std::sync::Arc;

/// For each override, the text that it replaced.
pub type OverriddenTexts = BTreeMap<ItemId, Arc<str>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum NoteTopic {
    /// The presets hardly look like versions of one.
    Unrelated,
    Added,
    Removed,
    /// Paired by likeness alone.
    Guessed,
    Kept,
    Merged,
    /// Changed so that something else still holds.
    Adjusted,
    NotCarried,
}

impl NoteTopic {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Unrelated => "Warning",
            Self::Added => "New from the author",
            Self::Removed => "Removed by the author",
            Self::Guessed => "Matched by likeness",
            Self::Kept => "Yours, kept",
            Self::Merged => "Merged from both sides",
            Self::Adjusted => "Adjusted",
            Self::NotCarried => "Not carried over",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct UpgradeNote {
    pub topic: NoteTopic,
    pub item: Option<ItemId>,
    pub message: String,
}

impl UpgradeNote {
    pub fn new(topic: NoteTopic, item: Option<&ItemId>, mut message: String) -> Self {
        api_keys::hide(&mut message);
        Self {
            topic,
            item: item.cloned(),
            message,
        }
    }
}

/// A key that two files have differently, and that the model does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnreadKey {
    pub path: Vec<String>,
    /// Fit to be shown. `None` where a file lacks it.
    pub sides: [Option<String>; 2],
}

impl UnreadKey {
    pub fn name(&self) -> String {
        self.path.join(".")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpgradeAnswer {
    Mine,
    Theirs,
    /// Both sides' edits, with mine where they clash.
    MineFirst,
    TheirsFirst,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Resolution {
    Nothing,
    Edit(Edit),
    Override(ItemId, Arc<str>),
    /// Puts back the row that the author's version has at this index.
    Restore(Arc<Preset>, usize),
    /// Takes the other side's value for a key of the file that the model does not hold.
    Key(Vec<String>),
}

/// Something that the two sides have differently, and that no rule can settle.
#[derive(Clone, Debug, PartialEq)]
pub struct UpgradeQuestion {
    pub item: Option<ItemId>,
    pub subject: String,
    /// Mine and the author's, fit to be shown. `None` where a side has none.
    pub sides: [Option<String>; 2],
    /// The first is what the preset holds now.
    pub answers: Vec<(UpgradeAnswer, Resolution)>,
}

impl UpgradeQuestion {
    fn with_answers(
        item: Option<&ItemId>,
        subject: String,
        mut sides: [Option<String>; 2],
        answers: Vec<(UpgradeAnswer, Resolution)>,
    ) -> Self {
        sides.iter_mut().flatten().for_each(api_keys::hide);
        Self {
            item: item.cloned(),
            subject,
            sides,
            answers,
        }
    }

    /// One in which mine stands.
    pub fn new(
        item: Option<&ItemId>,
        subject: String,
        sides: [Option<String>; 2],
        take_theirs: Resolution,
    ) -> Self {
        Self::with_answers(
            item,
            subject,
            sides,
            vec![
                (UpgradeAnswer::Mine, Resolution::Nothing),
                (UpgradeAnswer::Theirs, take_theirs),
            ],
        )
    }

    /// One in which the author's stands, as nothing tells who changed it.
    pub fn difference(
        item: Option<&ItemId>,
        subject: String,
        sides: [Option<String>; 2],
        take_mine: Resolution,
    ) -> Self {
        Self::with_answers(
            item,
            subject,
            sides,
            vec![
                (UpgradeAnswer::Theirs, Resolution::Nothing),
                (UpgradeAnswer::Mine, take_mine),
            ],
        )
    }

    /// Both sides are known to have changed it.
    pub fn is_conflict(&self) -> bool {
        self.answers[0].0 == UpgradeAnswer::Mine
    }
}

#[derive(Clone, Debug, Default)]
pub struct Upgrade {
    pub preset: Preset,
    pub replaced: OverriddenTexts,
    pub questions: Vec<UpgradeQuestion>,
    pub notes: Vec<UpgradeNote>,
    /// The path of each `Step::Key` that was taken.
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
        let mine = aligned.mine.given_to(mine);
        let new = align::Ids::default().given_to(new);
        let old = match old {
            Some(old) => aligned.old.given_to(old),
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
        self.merge_finely(sides, conflicts);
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

    /// Takes one of a question's answers, and the question off the list.
    pub fn settle(&mut self, question: usize, answer: usize) -> Result<(), Refusal> {
        match self.questions[question].answers[answer].1.clone() {
            Resolution::Nothing => {}
            Resolution::Edit(edit) => self.preset = self.preset.edited([edit])?,
            Resolution::Override(id, text) => {
                let own = self.preset.items[self.preset.find(&id)?].text.clone();
                self.preset = self.preset.edited([Edit::Set(
                    id.clone(),
                    Field::Override((text != own).then_some(text)),
                )])?;
                self.replaced.insert(id, own);
            }
            Resolution::Restore(new, at) => {
                let place = place_after(&self.preset, &new.items[at], &new.items[..at]);
                self.preset = self
                    .preset
                    .edited([Edit::Insert(vec![Item::clone(&new.items[at])], place)])?;
            }
            Resolution::Key(path) => self.flipped_keys.push(path),
        }
        self.questions.remove(question);
        Ok(())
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
