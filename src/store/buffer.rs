//! A buffer is one file that the app edits: what is saved, what it is now, and where the two sides disagree.
//!
//! Presets, cards, groups and chats all go through it. A new kind of file implements [`BufferFile`].

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{DialogText, EarlierSave, FileError, PendingDraft, SaveError};
use crate::formats::Fault;
use crate::merge::{Conflict, ConflictKey};
use crate::model::{ItemId, Refusal};

/// A file as it was last read or written.
pub trait BufferFile: Clone + Send + 'static {
    /// The part of the file that can be edited.
    type State: Clone + PartialEq + Send;
    /// What puts the file's side of a conflict in place of mine.
    type Edit: Clone + PartialEq;
    /// A state in the form in which a draft keeps it.
    type Snapshot: Serialize + DeserializeOwned;

    fn saved(&self) -> &Self::State;

    /// Writes `state`, unless another program has changed what that would replace.
    fn save(&mut self, state: &Self::State) -> Result<(), SaveError>;

    /// Takes over from an earlier reading of the same file.
    fn succeed(&mut self, _earlier: &Self) {}

    /// The sides are base, mine and theirs. Where they conflict, the result holds mine.
    fn merge(sides: [&Self::State; 3]) -> (Self::State, Vec<OpenConflict<Self::Edit>>);

    fn settle(
        state: &Self::State,
        conflict: &OpenConflict<Self::Edit>,
        answer: ConflictAnswer,
    ) -> Result<Self::State, Refusal>;

    fn drafts_folder(&self) -> PathBuf;

    fn snapshot(&self, state: &Self::State) -> Result<Self::Snapshot, FileError>;

    /// The file as it would be with the snapshot saved in it.
    fn restore(&self, snapshot: Self::Snapshot) -> Result<Self, Fault>;

    /// The newest comes first.
    fn earlier_saves(&self) -> Vec<EarlierSave>;

    /// The file as it was before that save.
    fn as_before(&self, save: &EarlierSave) -> Result<Self, FileError>;
}

/// A conflict that waits for an answer.
#[derive(Clone)]
pub struct OpenConflict<Edit> {
    pub conflict: Conflict<Edit>,
    /// For a prompt's text: its item, and the variant in which their text is kept meanwhile.
    pub kept_as: Option<(ItemId, String)>,
    pub was_asked: bool,
}

impl<Edit> OpenConflict<Edit> {
    pub fn new(conflict: Conflict<Edit>) -> Self {
        Self {
            conflict,
            kept_as: None,
            was_asked: false,
        }
    }
}

#[derive(Clone, Copy)]
pub struct ConflictAnswer {
    pub takes_theirs: bool,
    /// The text that is not used stays as a variant.
    pub keeps_other: bool,
}

pub struct Buffer<F: BufferFile> {
    pub file: F,
    current: F::State,
    pub conflicts: Vec<OpenConflict<F::Edit>>,
    /// The file as it was before the oldest open conflict arose.
    before_conflicts: Option<F>,
    last_edit: Option<LastEdit<F>>,
}

/// The buffer as the user last left it, kept while outside changes follow one another. Each is merged with this, and
/// not with the result of the one before, so that a change that comes and goes leaves no trace.
struct LastEdit<F: BufferFile> {
    saved: F::State,
    current: F::State,
    conflicts: Vec<OpenConflict<F::Edit>>,
}

impl<F: BufferFile> Buffer<F> {
    pub fn new(file: F) -> Self {
        Self {
            current: file.saved().clone(),
            file,
            conflicts: Vec::new(),
            before_conflicts: None,
            last_edit: None,
        }
    }

    pub fn current(&self) -> &F::State {
        &self.current
    }

    pub fn is_dirty(&self) -> bool {
        self.current != *self.file.saved()
    }

    pub fn set(&mut self, state: F::State) {
        self.current = state;
        self.last_edit = None;

        if !self.conflicts.is_empty() && !self.is_dirty() {
            self.conflicts.clear();
        }
    }

    pub fn save(&mut self) -> Result<(), SaveError> {
        self.file.save(&self.current)?;
        self.set(self.file.saved().clone());
        Ok(())
    }

    /// Takes in the file as it is now, and merges what has changed in it with the unsaved work.
    pub fn reload(&mut self, mut fresh: F) {
        fresh.succeed(&self.file);
        let earlier = std::mem::replace(&mut self.file, fresh);
        if earlier.saved() == self.file.saved() {
            return;
        }
        if self.last_edit.is_none() && self.current == *earlier.saved() {
            self.set(self.file.saved().clone());
            return;
        }

        let last_edit = self.last_edit.take().unwrap_or_else(|| LastEdit {
            saved: earlier.saved().clone(),
            current: self.current.clone(),
            conflicts: self.conflicts.clone(),
        });
        let known = std::mem::replace(&mut self.conflicts, last_edit.conflicts.clone());
        if known.is_empty() {
            self.before_conflicts = Some(earlier);
        }

        let (merged, conflicts) =
            F::merge([&last_edit.saved, &last_edit.current, self.file.saved()]);
        self.add_conflicts(conflicts);
        for open in &mut self.conflicts {
            open.was_asked = known
                .iter()
                .any(|old| old.was_asked && old.conflict == open.conflict);
        }
        self.set(merged);
        self.last_edit = Some(last_edit);
    }

    /// Makes the changes from `base` to `edited`, as those of a draft.
    pub fn merge_in(&mut self, base: &F, edited: &F) {
        let (merged, conflicts) = F::merge([base.saved(), edited.saved(), &self.current]);
        if self.conflicts.is_empty() {
            self.before_conflicts = Some(base.clone());
        }

        self.add_conflicts(conflicts);
        self.set(merged);
    }

    /// Whether the changes from `base` to `edited` are all here already.
    pub fn holds_changes(&self, base: &F, edited: &F) -> bool {
        F::merge([base.saved(), edited.saved(), &self.current]).0 == self.current
    }

    fn add_conflicts(&mut self, conflicts: Vec<OpenConflict<F::Edit>>) {
        for new in conflicts {
            self.conflicts
                .retain(|open| open.conflict.key != new.conflict.key);
            self.conflicts.push(new);
        }
    }

    pub fn settle(&mut self, key: &ConflictKey, answer: ConflictAnswer) -> Result<(), Refusal> {
        let is_answered =
            |open: &OpenConflict<F::Edit>| open.was_asked && open.conflict.key == *key;
        let Some(index) = self.conflicts.iter().position(is_answered) else {
            return Err(Refusal::new(
                "the file has changed again since that question was asked",
            ));
        };

        let settled = F::settle(&self.current, &self.conflicts[index], answer)?;
        self.conflicts.remove(index);
        self.set(settled);
        Ok(())
    }

    /// A draft that is made during a conflict starts from before it, so that the conflict is asked about again.
    pub fn draft(&self, typing: Vec<DialogText>) -> PendingDraft {
        let base = match &self.before_conflicts {
            Some(before) if !self.conflicts.is_empty() => before,
            _ => &self.file,
        };
        PendingDraft::new(
            base.clone(),
            self.file.clone(),
            self.current.clone(),
            typing,
        )
    }
}
