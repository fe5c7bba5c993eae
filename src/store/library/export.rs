//! Copies of a preset in its own format that stand alone, for sharing or for the library.

use std::path::{Path, PathBuf, is_separator};

use crate::formats::secrets;
use crate::model::Preset;
use crate::store::{ConvertOptions, FileError, PresetFile, SavePlan};

impl PresetFile {
    /// The keys under which its file holds secrets.
    pub fn secret_keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = secrets::list(&self.text)
            .iter()
            .map(|secret| secret.key.to_owned())
            .collect();
        keys.dedup();
        keys
    }

    /// Writes the preset as it is saved, with its overrides folded in, under a new name or into a folder.
    /// Returns the copy's path, and what the user should know before sharing it.
    pub fn export(
        &self,
        to: &Path,
        strip_secrets: bool,
    ) -> Result<(PathBuf, Vec<String>), FileError> {
        let ends_in_slash = to.to_string_lossy().ends_with(is_separator);
        let path = if to.is_dir() || (ends_in_slash && !self.is_folder()) {
            to.join(self.path.file_name().unwrap_or_default())
        } else {
            to.to_owned()
        };

        let ending = self.ending();
        if !self.is_folder() && !path.to_string_lossy().to_lowercase().ends_with(&ending) {
            let message = format!(
                "end the name in {ending}; `promptree convert` writes other kinds of preset"
            );
            return Err(FileError::new(&path, message));
        }

        let mut plan = SavePlan::new(&self.folders);
        let remarks = self.plan_standalone_copy(&mut plan, &self.saved, &path, strip_secrets)?;
        plan.run().map_err(|error| error.at(&path))?;
        Ok((path, remarks))
    }

    /// Returns what the user should know of the copy.
    pub(super) fn plan_standalone_copy(
        &self,
        plan: &mut SavePlan,
        preset: &Preset,
        path: &Path,
        strip_secrets: bool,
    ) -> Result<Vec<String>, FileError> {
        if plan.exists(path) {
            let cause = "it already exists; choose another name";
            return Err(FileError::new(path, cause));
        }
        if !self.document.format.stands_alone() {
            let cause = "this is a card's tree; `promptree convert` makes a preset of it";
            return Err(FileError::new(&self.path, cause));
        }

        // A final slash is what asks for a folder of markdown.
        let target = if self.is_folder() {
            path.join("")
        } else {
            path.to_owned()
        };
        let options = ConvertOptions {
            strip_secrets,
            ..ConvertOptions::default()
        };
        self.plan_conversion(plan, preset, &target, options)
            .map_err(|error| error.at(path))
    }
}
