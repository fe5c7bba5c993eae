//! Creates, copies and renames the library's presets. Each is one save, so it happens whole or not at all.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Library, listed_name};
use crate::formats::{Decoded, toml_named};
use crate::store::file_names::unused_path;
use crate::store::files::{self, FileError, folder_of, has_extension};
use crate::store::preset::prompts_dir::{OverrideFolder, OverrideOwner};
use crate::store::state::bookmarks;
use crate::store::{PresetFile, SavePlan, export_new, preset_name};

const BLANK: &str = include_str!("../../../presets/blank.toml");
const BLANK_FOR_SILLYTAVERN: &str = include_str!("../../../presets/blank.json");

impl Library {
    pub fn create(&self, name: &str) -> Result<PathBuf, FileError> {
        let path = self.free_path(&self.folders.library(), name, "toml")?;
        export_new(&self.folders, &path, BLANK)?;
        Ok(path)
    }

    /// It goes where SillyTavern finds it, if there is such a folder, and otherwise into the library.
    pub fn create_for_sillytavern(&self, name: &str) -> Result<PathBuf, FileError> {
        let folder = self.open_tavern()?.folder("OpenAI Settings");
        let path = self.free_path(
            &folder.unwrap_or_else(|| self.folders.library()),
            name,
            "json",
        )?;
        export_new(&self.folders, &path, BLANK_FOR_SILLYTAVERN)?;
        Ok(path)
    }

    /// Puts a copy of the preset in the library, and copies its overrides.
    pub fn add(&self, file: &PresetFile, name: Option<&str>) -> Result<PathBuf, FileError> {
        let own_name = file.listed_name();
        let path = self.free_path(
            &self.folders.library(),
            name.unwrap_or(&own_name),
            &extension_of(file),
        )?;
        let new_name = match name {
            Some(_) => listed_name(&path, file.is_folder()),
            None => file.saved.name.clone(),
        };
        let new_overrides = self.new_overrides_folder(file, &new_name, &path)?;

        // The overrides stay overrides, where an export would fold them in.
        let mut preset = file.saved.clone();
        for item in &mut preset.items {
            Arc::make_mut(item).override_text = None;
        }

        let mut plan = SavePlan::new(&self.folders);
        file.plan_standalone_copy(&mut plan, &preset, &path, false)?;
        if name.is_some() && !file.is_folder() {
            plan_name_change(&mut plan, &path, &new_name)?;
        }
        if let (Some(from), Some(to)) = (file.overrides_folder(), &new_overrides) {
            plan_folder_copy(&mut plan, from, &to.path)?;
            to.plan_record(&mut plan)?;
        }
        plan.run().map_err(|error| error.at(&path))?;
        Ok(path)
    }

    /// A name for a duplicate that no preset has.
    pub fn name_for_copy(&self, file: &PresetFile) -> Result<String, FileError> {
        let taken = self.presets()?;
        let first = format!("{} copy", file.listed_name());

        let mut name = first.clone();
        let mut number = 1;
        while taken.iter().any(|preset| preset.name == name) {
            number += 1;
            name = format!("{first} {number}");
        }
        Ok(name)
    }

    /// Its overrides, pins, drafts and earlier saves follow it.
    pub fn rename(&self, file: &PresetFile, name: &str) -> Result<PathBuf, FileError> {
        self.check_movable(file)?;
        let path = self.free_path(folder_of(&file.path), name, &extension_of(file))?;
        let new_name = listed_name(&path, file.is_folder());
        let new_overrides = self.new_overrides_folder(file, &new_name, &path)?;
        let old_key = file.key();

        let mut plan = SavePlan::new(&self.folders);
        if !file.is_folder() {
            plan_name_change(&mut plan, &file.path, &new_name)?;
        }
        plan.rename(&file.path, &path)?;

        if let (Some(from), Some(to)) = (file.overrides_folder(), &new_overrides) {
            if self.shares_overrides(file)? || to.path.exists() {
                plan_folder_copy(&mut plan, from, &to.path)?;
            } else {
                plan.rename(from, &to.path)?;
            }
            to.plan_record(&mut plan)?;
        }

        self.plan_state_move(&mut plan, &file.path, &path)?;
        bookmarks::plan_pins_rename(&mut plan, &self.folders, &old_key, &path)?;
        plan.run().map_err(|error| error.at(&file.path))?;

        bookmarks::rename_in_recent(&self.folders, &old_key, &path);
        Ok(path)
    }

    /// The path for a new preset in `folder`. Two there cannot share a name, whatever their formats.
    fn free_path(&self, folder: &Path, name: &str, extension: &str) -> Result<PathBuf, FileError> {
        let path = unused_path(&folder.join("new"), name, extension)?;
        let new_name = if extension.is_empty() {
            name.trim().to_owned()
        } else {
            preset_name(&path)
        };

        for preset in self.presets()? {
            if let Some(other) = &preset.path
                && preset.name == new_name
                && folder_of(other) == folder
            {
                let cause = "it has that name already; choose another";
                return Err(FileError::new(other, cause));
            }
        }
        Ok(path)
    }

    /// Where the preset's overrides have to be once it has this name and path. It is `None` if none need move.
    fn new_overrides_folder(
        &self,
        file: &PresetFile,
        name: &str,
        path: &Path,
    ) -> Result<Option<OverrideFolder>, FileError> {
        let (Some(prompts_dir), Some(overrides)) = (&self.prompts_dir, &file.overrides) else {
            return Ok(None);
        };

        let applies_by_name =
            overrides.location.owner == OverrideOwner::Unrecorded && name == file.saved.name;
        // The user's copy of a built-in preset takes over its overrides where they are.
        let takes_over = file.is_built_in && path == file.path;
        if applies_by_name || takes_over || !overrides.folder.exists() {
            return Ok(None);
        }
        Ok(Some(prompts_dir.vacant_folder_for(name, path)?))
    }

    /// Drafts and earlier saves go by the preset's real path, which renaming a link does not change.
    fn plan_state_move(
        &self,
        plan: &mut SavePlan,
        from: &Path,
        to: &Path,
    ) -> Result<(), FileError> {
        if from.is_symlink() {
            return Ok(());
        }

        let to = files::resolved(to).unwrap_or_else(|| to.to_owned());
        for kind in ["saves", "drafts"] {
            let old_folder = self.folders.state_of(kind, from);
            plan_folder_merge(plan, &old_folder, &self.folders.state_of(kind, &to))?;
        }
        Ok(())
    }
}

/// The extension without its dot. A folder has none.
fn extension_of(file: &PresetFile) -> String {
    file.ending().trim_start_matches(['.', '/']).to_owned()
}

/// A TOML preset may name itself, and its overrides go by that name.
fn plan_name_change(plan: &mut SavePlan, path: &Path, name: &str) -> Result<(), FileError> {
    if has_extension(path, "toml")
        && let Some(bytes) = plan.read(path)?
    {
        let file = Decoded::new(&bytes).map_err(FileError::of(path))?;
        let text = toml_named(&file.text, name).map_err(FileError::of(path))?;
        plan.write_without_copy(path, file.encode(&text))?;
    }
    Ok(())
}

/// Links to folders are not followed.
fn plan_folder_copy(plan: &mut SavePlan, from: &Path, to: &Path) -> Result<(), FileError> {
    for path in files::entries(from) {
        let target = to.join(path.file_name().unwrap_or_default());
        if !path.is_dir() {
            plan.write(&target, files::read(&path)?)?;
        } else if !path.is_symlink() {
            plan_folder_copy(plan, &path, &target)?;
        }
    }
    Ok(())
}

/// Moves what is in `from` into `to`, which an earlier preset of that name may have left behind.
fn plan_folder_merge(plan: &mut SavePlan, from: &Path, to: &Path) -> Result<(), FileError> {
    for path in files::entries(from) {
        let target = to.join(path.file_name().unwrap_or_default());
        if !plan.exists(&target) {
            plan.rename(&path, &target)?;
        } else if path.is_dir() {
            plan_folder_merge(plan, &path, &target)?;
        }
    }
    Ok(())
}
