//! Plans and runs the save of a preset: its own file, the files that hold its texts, and its overrides.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::container;
use super::moves::FileMoves;
use super::overrides::Overrides;
use super::text_files::{Expected, TextChange, TextFiles};
use crate::formats::folder::{self, SIDECAR};
use crate::formats::{Decoded, markdown};
use crate::model::{Item, Preset};
use crate::store::files::{self, FileError};
use crate::store::state::snapshot::{self, Snapshot};
use crate::store::{PresetFile, SaveError, SavePlan};

/// A save that has been worked out, and has changed nothing yet.
struct PlannedSave {
    files: TextFiles,
    /// The preset as it will be read afterwards.
    preset: Preset,
    moves: FileMoves,
    /// The new text of the preset's own file, or of a folder's sidecar.
    own_text: Option<String>,
}

impl PresetFile {
    /// Writes `edited`. Afterwards `saved` is what was written, which in a folder may have other ids and paths.
    pub fn save(&mut self, edited: &Preset) -> Result<(), SaveError> {
        let edited = self.with_twins_alike(&self.saved, self.without_idle_overrides(edited));
        self.check(&edited)?;

        let planned = self.plan_save(&edited)?;
        if let Some(text) = &planned.own_text
            && let Err(fault) = self.document.reread(text)
        {
            let message = format!(
                "not saved, because it would not open again: {}",
                fault.message
            );
            return Err(SaveError::Refused(message));
        }

        let mut plan = planned.files.plan;
        let replaced = Snapshot::of(self.text.to_string(), &self.saved);
        let replaced = snapshot::to_json(replaced).map_err(FileError::of(&self.path))?;
        plan.keep_snapshot(self.state_folder("saves"), replaced);
        plan.run()?;

        match planned.own_text {
            // If the folder cannot be read just now, the next reload takes it for changed, which is safe.
            Some(_) if self.is_folder() => {
                self.text = self.whole_sidecar().unwrap_or_default().into()
            }
            Some(text) => {
                self.text = text.into();
                self.is_built_in = false;
                if let Ok(path) = self.path.canonicalize() {
                    self.real_path = path;
                }
            }
            None => {}
        }
        planned.moves.remember(self);
        self.saved = planned.preset;
        self.twins = self.find_twins();
        Ok(())
    }

    /// What a save of `edited` would do to each file.
    pub fn changes(&self, edited: &Preset) -> Result<Vec<TextChange>, SaveError> {
        Ok(self.plan_save(edited)?.files.changes)
    }

    /// After an override was set or reset on purpose: clears away a file that could not be read, or notes that the
    /// override now answers the preset's present text.
    pub fn settle_override(&self, item: &Item) -> Result<(), SaveError> {
        let Some(overrides) = &self.overrides else {
            return Ok(());
        };

        let mut plan = SavePlan::new(&self.folders);
        if item.override_text.is_some() {
            claim_folder(&mut plan, overrides)?;
            let base = markdown::write(&item.text, &Decoded::default());
            plan.write_without_copy(&overrides.base_path(&item.id), base.into())?;
        } else {
            plan.remove(&overrides.path(&item.id))?;
        }
        plan.run()
    }

    /// A new override that says the same as the preset is dropped.
    fn without_idle_overrides(&self, edited: &Preset) -> Preset {
        let mut preset = edited.clone();
        for item in &mut preset.items {
            if item.override_text.as_ref() != Some(&item.text) {
                continue;
            }

            let saved = self.saved.item(&item.id);
            if saved.is_none_or(|saved| saved.override_text != item.override_text) {
                Arc::make_mut(item).override_text = None;
            }
        }
        preset
    }

    fn check(&self, preset: &Preset) -> Result<(), SaveError> {
        if files::is_standard_input(&self.path) {
            let message = "a preset from standard input cannot be changed; give a path";
            return Err(SaveError::Refused(message.to_owned()));
        }

        let indices = self.saved.indices();
        for item in &preset.items {
            let saved = indices.get(&*item.id).map(|&row| &*self.saved.items[row]);
            check_slots(item, saved)?;

            if item.override_text.is_some() && self.overrides.is_none() {
                let message = format!(
                    "\"{}\" has an override, and --no-overrides is given",
                    item.id
                );
                return Err(SaveError::Refused(message));
            }
        }
        self.check_twins(preset)
    }

    fn plan_save(&self, edited: &Preset) -> Result<PlannedSave, SaveError> {
        let filed = self.filed(edited);
        let moves = FileMoves::between(self, edited, &filed);
        let preset = moves.with_attachments_moved(filed);
        let mut files = TextFiles::new(&self.folders);

        if self.is_collection() {
            self.plan_collection(&mut files, &preset)?;
            return Ok(PlannedSave {
                files,
                preset,
                moves,
                own_text: None,
            });
        }

        // Texts are changed where they lie, so that each is checked before anything moves.
        self.plan_changed_texts(&mut files, &preset, &moves)?;
        if self.is_folder() {
            moves.plan(self, &mut files)?;
        }
        self.plan_new_texts(&mut files, &preset, &moves)?;

        if let Some(overrides) = &self.overrides {
            self.plan_overrides(&mut files, overrides, edited, &preset)?;
        }

        let own_text = if self.is_folder() {
            self.plan_sidecar(&mut files, &preset)?
        } else {
            self.plan_own_file(&mut files, &preset)?
        };
        moves.plan_pruning(self, &mut files.plan)?;

        Ok(PlannedSave {
            files,
            preset,
            moves,
            own_text,
        })
    }

    fn plan_changed_texts(
        &self,
        files: &mut TextFiles,
        preset: &Preset,
        moves: &FileMoves,
    ) -> Result<(), SaveError> {
        for (item, source) in preset.items.iter().zip(&moves.sources) {
            if let Some(source) = source
                && source.text != item.text
                && let Some(path) = self.text_path(source)?
            {
                files.write(&path, Expected::Text(&source.text), &item.text)?;
            }
        }
        Ok(())
    }

    fn plan_new_texts(
        &self,
        files: &mut TextFiles,
        preset: &Preset,
        moves: &FileMoves,
    ) -> Result<(), SaveError> {
        for (item, source) in preset.items.iter().zip(&moves.sources) {
            if source.is_none()
                && let Some(path) = self.text_path(item)?
            {
                files.write_unread(&path, &item.name, &item.text)?;
            }
        }
        Ok(())
    }

    /// `edited` has the rows of `preset` under the ids that they had before the save.
    fn plan_overrides(
        &self,
        files: &mut TextFiles,
        overrides: &Overrides,
        edited: &Preset,
        preset: &Preset,
    ) -> Result<(), SaveError> {
        let kept: FxHashSet<_> = edited.items.iter().map(|item| &item.id).collect();
        for deleted in self
            .saved
            .items
            .iter()
            .filter(|item| !kept.contains(&item.id))
        {
            remove_override(files, overrides, deleted)?;
        }

        let indices = self.saved.indices();
        let mut writes_any = false;
        for (item, unfiled) in preset.items.iter().zip(&edited.items) {
            let saved = indices
                .get(&*unfiled.id)
                .map(|&row| &*self.saved.items[row]);
            match (saved, &item.override_text) {
                (Some(saved), None) => remove_override(files, overrides, saved)?,
                (None, None) => {}
                (_, Some(text)) => {
                    writes_any |= write_override(files, overrides, saved, item, text)?
                }
            }
        }

        if writes_any {
            claim_folder(&mut files.plan, overrides)?;
        }
        Ok(())
    }

    /// Returns the file's new text, if it changes.
    fn plan_own_file(
        &self,
        files: &mut TextFiles,
        preset: &Preset,
    ) -> Result<Option<String>, SaveError> {
        let text = self.written(preset)?;
        if *text == *self.text {
            return Ok(None);
        }

        let bytes = files.plan.read(&self.path)?;
        let is_as_read = match &bytes {
            Some(bytes) => {
                container::text_in(bytes, &self.document).is_ok_and(|found| *found == *self.text)
            }
            None => true,
        };
        if is_as_read {
            let wrapped = container::wrapped_in(bytes.as_deref(), &self.document, &text);
            let wrapped = wrapped.map_err(FileError::of(&self.path))?;
            files.plan.write_without_copy(&self.path, wrapped)?;
        } else {
            files.plan.note_outside_change(&self.path);
        }

        files.note(&self.path, Some(&self.text), Some(&text));
        Ok(Some(text))
    }

    /// Returns the sidecar's whole text, if anything but the texts of prompts has changed.
    fn plan_sidecar(
        &self,
        files: &mut TextFiles,
        preset: &Preset,
    ) -> Result<Option<String>, SaveError> {
        if folder::outline(preset) == folder::outline(&self.saved) {
            return Ok(None);
        }

        let path = self.path.join(SIDECAR);
        let old = files.read(&path)?;
        let is_as_read =
            !self.path.exists() || self.whole_sidecar().is_ok_and(|found| *found == *self.text);
        if !is_as_read {
            files.plan.note_outside_change(&path);
        }

        let text = self.written(preset)?;
        if self.needs_sidecar(preset, old.is_some(), &text) {
            files.write_exactly(&path, old.as_ref(), &text)?;
        } else if let Some(old) = old {
            files.plan.remove(&path)?;
            files.note(&path, Some(&old.text), None);
        }
        Ok(Some(text))
    }
}

/// An edit must not take a required slot out of a text. Going back to the preset's own text is always allowed.
fn check_slots(item: &Item, saved: Option<&Item>) -> Result<(), SaveError> {
    let is_edited = saved.is_none_or(|saved| saved.editable_text() != item.editable_text());
    let is_reset =
        item.override_text.is_none() && saved.is_some_and(|saved| saved.text == item.text);
    if !is_edited || is_reset {
        return Ok(());
    }

    let missing = item.slots_missing_from(item.editable_text());
    if missing.is_empty() {
        return Ok(());
    }
    Err(SaveError::Refused(format!(
        "\"{}\" is not saved: its text must keep the required slot {}",
        item.id,
        missing.join(", ")
    )))
}

fn remove_override(
    files: &mut TextFiles,
    overrides: &Overrides,
    saved: &Item,
) -> Result<(), SaveError> {
    if let Some(text) = &saved.override_text {
        files.remove(&overrides.path(&saved.id), Expected::Text(text))?;
        files.remove(&overrides.base_path(&saved.id), Expected::Anything)?;
    }
    Ok(())
}

/// Returns whether that changes any file.
fn write_override(
    files: &mut TextFiles,
    overrides: &Overrides,
    saved: Option<&Item>,
    item: &Item,
    text: &str,
) -> Result<bool, SaveError> {
    let steps_before = files.changes.len();
    let expected = match saved.map(|saved| saved.override_text.as_deref()) {
        Some(Some(old)) => Expected::Text(old),
        Some(None) => Expected::NoFile,
        None => Expected::Anything,
    };

    let mut path = overrides.path(&item.id);
    let base_path = overrides.base_path(&item.id);
    // The file goes by the row's id or name, and would be orphaned by a change of either.
    if let Some(saved) = saved
        && saved.override_text.is_some()
        && (saved.id != item.id || saved.name != item.name)
    {
        path = overrides.path_by_id(&item.id);
        move_if_there(files, &overrides.path(&saved.id), &path)?;
        move_if_there(files, &overrides.base_path(&saved.id), &base_path)?;
    }

    if expected != Expected::Text(text) {
        files.write(&path, expected, text)?;
        files.write_record(&base_path, &item.text)?;
    }
    Ok(files.changes.len() > steps_before)
}

fn move_if_there(files: &mut TextFiles, from: &Path, to: &Path) -> Result<(), SaveError> {
    if from != to && files.plan.exists(from) {
        files.rename(from, to)?;
    }
    Ok(())
}

/// Writes down whose the folder of overrides is, unless another preset has taken it since it was read.
fn claim_folder(plan: &mut SavePlan, overrides: &Overrides) -> Result<(), FileError> {
    if overrides.is_taken() {
        plan.note_outside_change(&overrides.folder);
    } else if let Some((path, bytes)) = overrides.record() {
        plan.write_without_copy(&path, bytes)?;
    }
    Ok(())
}
