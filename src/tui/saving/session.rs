//! Everything that is being edited: a buffer for the preset, one for each card, group and chat, and one undo history.

use std::path::Path;
use std::sync::Arc;

use super::delta::WorkState;
use super::history::{Bookmark, BufferId, TimeDirection, UndoHistory, UndoStep};
use crate::merge::{ConflictKey, merge_presets};
use crate::model::{Preset, Refusal};
use crate::store::fields::Fields;
use crate::store::{
    Buffer, ConflictAnswer, DialogText, Draft, FileError, PendingDraft, PresetFile, SaveError,
    SceneFile, UnsavedFields,
};

pub struct Session {
    preset: Buffer<PresetFile>,
    /// A buffer stays once it is open, because the history knows it by its index.
    scene_files: Vec<Buffer<SceneFile>>,
    history: UndoHistory,
    /// Rises whenever a buffer changes.
    pub revision: u64,
    /// The preset as `--state` opened it. That is a way of looking, and no work to be saved.
    pub opened_as: Option<Preset>,
}

/// What there is, and what is unsaved.
impl Session {
    pub fn new(file: PresetFile) -> Self {
        Self {
            preset: Buffer::new(file),
            scene_files: Vec::new(),
            history: UndoHistory::default(),
            revision: 0,
            opened_as: None,
        }
    }

    pub fn preset(&self) -> &Preset {
        self.preset.current()
    }

    pub fn file(&self) -> &PresetFile {
        &self.preset.file
    }

    pub fn file_mut(&mut self) -> &mut PresetFile {
        &mut self.preset.file
    }

    pub fn preset_buffer(&self) -> &Buffer<PresetFile> {
        &self.preset
    }

    pub fn scene_files(&self) -> &[Buffer<SceneFile>] {
        &self.scene_files
    }

    pub fn find_scene_file(&self, path: &Path) -> Option<usize> {
        self.scene_files
            .iter()
            .position(|buffer| buffer.file.is_at(path))
    }

    pub fn unsaved_scene_files(&self) -> impl Iterator<Item = &Buffer<SceneFile>> {
        self.scene_files.iter().filter(|buffer| buffer.is_dirty())
    }

    /// Whether a save would write anything.
    pub fn is_dirty(&self) -> bool {
        self.preset.is_dirty() || self.unsaved_scene_files().next().is_some()
    }

    pub fn has_work_in_preset(&self) -> bool {
        self.preset.is_dirty() && self.opened_as.as_ref() != Some(self.preset())
    }

    /// Whether quitting would lose anything.
    pub fn has_work(&self) -> bool {
        self.has_work_in_preset() || self.unsaved_scene_files().next().is_some()
    }

    pub fn has_conflicts(&self) -> bool {
        !self.open_conflicts().is_empty()
    }

    fn open_conflicts(&self) -> Vec<(BufferId, ConflictKey)> {
        let mut keys = Vec::new();
        for open in &self.preset.conflicts {
            keys.push((BufferId::Preset, open.conflict.key.clone()));
        }
        for (index, buffer) in self.scene_files.iter().enumerate() {
            for open in &buffer.conflicts {
                keys.push((BufferId::SceneFile(index), open.conflict.key.clone()));
            }
        }
        keys
    }

    pub fn unsaved_fields(&self) -> UnsavedFields {
        let mut unsaved = UnsavedFields::default();
        for buffer in self.unsaved_scene_files() {
            unsaved.add(&buffer.file, buffer.current());
        }
        unsaved
    }

    /// A draft for each buffer that holds work. What is typed in dialogs goes into the preset's.
    pub fn drafts(&self, typing: Vec<DialogText>) -> Vec<PendingDraft> {
        let mut drafts: Vec<_> = self
            .unsaved_scene_files()
            .map(|buffer| buffer.draft(Vec::new()))
            .collect();

        if self.has_work_in_preset() {
            drafts.push(self.preset.draft(typing));
        } else if !typing.is_empty() {
            drafts.push(Buffer::new(self.file().clone()).draft(typing));
        }
        drafts
    }
}

/// Edits, and the way back.
impl Session {
    /// Makes `preset` the present state, as one step that can be undone.
    pub fn advance(&mut self, preset: Preset, label: &str, bookmark: Bookmark) {
        self.step(label, bookmark, |session| session.amend(preset));
    }

    /// Makes `preset` the present state, as part of the last step.
    pub fn amend(&mut self, preset: Preset) {
        if preset != *self.preset() {
            self.preset
                .set(self.file().with_twins_alike(self.preset(), preset));
            self.revision += 1;
        }
    }

    pub fn edit_scene_file(
        &mut self,
        index: usize,
        fields: Fields,
        label: &str,
        bookmark: Bookmark,
    ) {
        self.step(label, bookmark, |session| {
            session.scene_files[index].set(fields)
        });
    }

    /// Changes a file's fields, as part of the last step.
    pub fn amend_scene_file(&mut self, index: usize, fields: Fields) {
        self.scene_files[index].set(fields);
        self.revision += 1;
    }

    /// Goes back to the preset that `file` holds, and to the way in which it is written there.
    pub fn go_back_to(&mut self, file: &PresetFile, bookmark: Bookmark) {
        self.advance(file.saved.clone(), "going back", bookmark);
        self.preset.file.document = file.document.clone();
    }

    pub fn discard_changes(&mut self, bookmark: Bookmark) -> Result<(), FileError> {
        let document = self.file().document_on_disk()?;
        self.step("discarding the changes", bookmark, |session| {
            session.set_state(session.saved_state())
        });
        self.preset.file.document = Arc::new(document);
        Ok(())
    }

    pub fn restore_preset_draft(&mut self, draft: &Draft<PresetFile>, bookmark: Bookmark) {
        self.step("restoring the draft", bookmark, |session| {
            session.preset.merge_in(&draft.base, &draft.edited);
        });
        self.preset
            .file
            .keep_attachments_of_draft(&draft.base, &draft.edited);
    }

    pub fn restore_scene_draft(
        &mut self,
        index: usize,
        draft: &Draft<SceneFile>,
        bookmark: Bookmark,
    ) {
        self.step("restoring the draft", bookmark, |session| {
            session.scene_files[index].merge_in(&draft.base, &draft.edited);
        });
    }

    /// Notes that the user has been shown the buffer's first conflict.
    pub fn mark_asked(&mut self, id: BufferId) {
        match id {
            BufferId::Preset => self.preset.conflicts[0].was_asked = true,
            BufferId::SceneFile(index) => self.scene_files[index].conflicts[0].was_asked = true,
        }
    }

    pub fn settle(
        &mut self,
        id: BufferId,
        key: &ConflictKey,
        answer: ConflictAnswer,
        bookmark: Bookmark,
    ) -> Result<(), Refusal> {
        // The draft changes even if the state does not.
        self.revision += 1;
        self.step("settling the conflict", bookmark, |session| match id {
            BufferId::Preset => session.preset.settle(key, answer),
            BufferId::SceneFile(index) => session.scene_files[index].settle(key, answer),
        })
    }

    /// Takes the last step back as if it had never been made.
    pub fn retract(&mut self) {
        if let Some(state) = self.history.retract() {
            self.set_state(state);
        }
    }

    pub fn undo_label(&self) -> Option<&str> {
        self.history.next_label(TimeDirection::Undo)
    }

    /// Undoes or redoes a step. Returns what it was, and where the user was then.
    pub fn travel(
        &mut self,
        direction: TimeDirection,
        bookmark: Bookmark,
    ) -> Option<(String, Bookmark)> {
        let way_back = self.undo_step(self.history.next_label(direction)?, bookmark);
        let (state, step) = self.history.travel(direction, self.state(), way_back)?;

        self.set_state(state);
        if let Some(document) = step.document {
            self.preset.file.document = document;
        }
        Some((step.label, step.bookmark))
    }

    /// Whatever `change` does to the buffers is one step, unless it does nothing.
    fn step<T>(
        &mut self,
        label: &str,
        bookmark: Bookmark,
        change: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (before, step) = (self.state(), self.undo_step(label, bookmark));
        let outcome = change(self);

        if self.state() != before {
            self.history.record(before, step);
            self.revision += 1;
        }
        outcome
    }

    fn undo_step(&self, label: &str, bookmark: Bookmark) -> UndoStep {
        UndoStep {
            label: label.to_owned(),
            bookmark,
            document: Some(self.file().document.clone()),
        }
    }

    fn state(&self) -> WorkState {
        WorkState {
            preset: self.preset().clone(),
            scene_files: self
                .scene_files
                .iter()
                .map(|buffer| buffer.current().clone())
                .collect(),
        }
    }

    fn saved_state(&self) -> WorkState {
        WorkState {
            preset: self.file().saved.clone(),
            scene_files: self
                .scene_files
                .iter()
                .map(|buffer| buffer.file.saved.clone())
                .collect(),
        }
    }

    /// A file that was opened after `state` was noted had no edits then, and has none now.
    fn set_state(&mut self, state: WorkState) {
        self.preset.set(state.preset);
        for (buffer, fields) in self.scene_files.iter_mut().zip(state.scene_files) {
            buffer.set(fields);
        }
        self.revision += 1;
    }
}

/// The files on disk.
impl Session {
    /// Puts `file` in the place of the open preset, whose unsaved work is dropped. Other files keep theirs.
    pub fn replace_preset(&mut self, file: PresetFile) {
        self.preset = Buffer::new(file);
        self.history = UndoHistory::default();
        self.opened_as = None;
        self.revision += 1;
    }

    /// Returns the index of its buffer.
    pub fn add_scene_file(&mut self, file: SceneFile) -> usize {
        self.scene_files.push(Buffer::new(file));
        self.scene_files.len() - 1
    }

    pub fn follow_rename(&mut self, index: usize, path: &Path) {
        path.clone_into(&mut self.scene_files[index].file.path);
        self.reload_scene_file(index);
    }

    pub fn reload_preset(&mut self, fresh: PresetFile) {
        let generation = self.file().generation;
        let before = self.file().saved.clone();
        let was_only_viewed = self.opened_as.as_ref() == Some(self.preset());
        self.note_outside_change(|session| session.preset.reload(fresh));

        if was_only_viewed {
            // A view holds no work that could conflict with the file.
            self.preset.conflicts.clear();
            self.opened_as = Some(self.preset().clone());
        } else if let Some(view) = &self.opened_as {
            self.opened_as = Some(merge_presets(&before, view, &self.file().saved).0);
        }

        if self.file().generation != generation {
            self.history.forget_documents();
        }
    }

    /// A file that cannot be read stays as it was last seen. The scene or the next save tells what is wrong with it.
    pub fn reload_scene_file(&mut self, index: usize) {
        if let Ok(fresh) = self.scene_files[index].file.reopen() {
            self.note_outside_change(|session| session.scene_files[index].reload(fresh));
        }
    }

    fn note_outside_change(&mut self, reload: impl FnOnce(&mut Self)) {
        let before = self.saved_state();
        reload(self);
        self.revision += 1;

        let after = self.saved_state();
        if after != before {
            self.history
                .note_outside_change(before, after, self.open_conflicts());
        }
    }

    /// One file that cannot be written does not hold up the others. Returns the first failure.
    pub fn save(&mut self, includes_preset: bool) -> Result<(), SaveError> {
        let mut outcome = Ok(());
        if includes_preset {
            outcome = self.preset.save();
            if outcome.is_ok() {
                self.opened_as = None;
            }
        }
        for buffer in self
            .scene_files
            .iter_mut()
            .filter(|buffer| buffer.is_dirty())
        {
            outcome = outcome.and(buffer.save());
        }

        self.revision += 1;
        outcome
    }
}
