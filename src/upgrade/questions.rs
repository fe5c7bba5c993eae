//! What an upgrade asks the user, and what each answer does.

use std::sync::Arc;

use super::Upgrade;
use crate::api_keys;
use crate::merge::place_after;
use crate::model::{Edit, Field, Item, ItemId, Preset, Refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpgradeAnswer {
    Mine,
    Theirs,
    /// Both sides' edits, with mine where they clash.
    MineFirst,
    TheirsFirst,
}

/// What an answer does to the upgraded preset.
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
    /// My value and the author's with their secrets hidden, or `None` where a side has none.
    pub sides: [Option<String>; 2],
    /// The first is what the preset holds now.
    pub answers: Vec<(UpgradeAnswer, Resolution)>,
}

impl UpgradeQuestion {
    pub(super) fn with_answers(
        item: Option<&ItemId>,
        subject: String,
        mut sides: [Option<String>; 2],
        answers: Vec<(UpgradeAnswer, Resolution)>,
    ) -> Self {
        for side in sides.iter_mut().flatten() {
            api_keys::hide(side);
        }
        Self {
            item: item.cloned(),
            subject,
            sides,
            answers,
        }
    }

    /// A conflict, in which my value stands until it is answered.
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

    /// A difference, in which the author's value stands because nothing tells who changed it.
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

    /// Whether both sides are known to have changed it.
    pub fn is_conflict(&self) -> bool {
        self.answers[0].0 == UpgradeAnswer::Mine
    }
}

impl Upgrade {
    /// Carries out one of a question's answers, and takes the question off the list.
    pub fn settle(&mut self, question: usize, answer: usize) -> Result<(), Refusal> {
        match self.questions[question].answers[answer].1.clone() {
            Resolution::Nothing => {}
            Resolution::Edit(edit) => self.preset = self.preset.edited([edit])?,
            Resolution::Override(id, text) => self.set_override(id, text)?,
            Resolution::Restore(new, index) => {
                let row = Item::clone(&new.items[index]);
                let place = place_after(&self.preset, &row, &new.items[..index]);
                self.preset = self.preset.edited([Edit::Insert(vec![row], place)])?;
            }
            Resolution::Key(path) => self.flipped_keys.push(path),
        }

        self.questions.remove(question);
        Ok(())
    }

    /// A text that equals the row's own needs no override.
    fn set_override(&mut self, id: ItemId, text: Arc<str>) -> Result<(), Refusal> {
        let own = self.preset.items[self.preset.find(&id)?].text.clone();
        let override_text = if text == own { None } else { Some(text) };
        let edit = Edit::Set(id.clone(), Field::Override(override_text));

        self.preset = self.preset.edited([edit])?;
        self.replaced.insert(id, own);
        Ok(())
    }
}
