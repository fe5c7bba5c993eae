//! Removes presets from the library by moving them aside, and brings them back.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::{Library, listed_name, lookup};
use crate::store::files::{self, FileError, folder_of, stem};
use crate::store::state::bookmarks::key;
use crate::store::{PresetFile, SavePlan};

/// Lies beside the presets and beside the overrides. It holds a folder for each removal, named by its time.
const REMOVED: &str = ".removed";

#[derive(Clone)]
pub struct RemovedPreset {
    pub name: String,
    pub time: Timestamp,
    /// Where the preset is kept meanwhile.
    kept: PathBuf,
}

impl Library {
    /// Moves the preset and its overrides aside, where `restore` finds them.
    pub fn remove(&self, file: &PresetFile) -> Result<RemovedPreset, FileError> {
        self.check_movable(file)?;

        let overrides = if self.shares_overrides(file)? {
            None
        } else {
            file.overrides_folder()
        };
        self.set_aside(&file.path, overrides)
    }

    /// Removes the preset that gave this error when it was opened. If that is none of ours, the error stands.
    pub fn remove_unreadable(&self, error: FileError) -> Result<RemovedPreset, FileError> {
        if !self.lists(&key(&error.path))? {
            return Err(error);
        }

        let overrides = match &self.prompts_dir {
            Some(prompts_dir) => prompts_dir.recorded_for(&error.path),
            None => None,
        };
        self.set_aside(&error.path, overrides.as_ref().map(|folder| &*folder.path))
    }

    fn set_aside(&self, path: &Path, overrides: Option<&Path>) -> Result<RemovedPreset, FileError> {
        let time = Timestamp::now();
        let removed = RemovedPreset {
            name: listed_name(path, path.is_dir()),
            time,
            kept: path_aside(path, time),
        };

        let mut plan = SavePlan::new(&self.folders);
        plan.rename(path, &removed.kept)?;
        if let Some(folder) = overrides
            && folder.exists()
        {
            plan.rename(folder, &path_aside(folder, time))?;
        }
        plan.run().map_err(|error| error.at(path))?;
        Ok(removed)
    }

    /// The newest comes first.
    pub fn removed(&self) -> Result<Vec<RemovedPreset>, FileError> {
        let mut removed = Vec::new();
        for folder in lookup::preset_folders(&self.folders, &self.open_tavern()?) {
            for removal in files::entries(&folder.join(REMOVED)) {
                removed.extend(RemovedPreset::read(&removal));
            }
        }

        removed.sort_by_key(|preset| Reverse(preset.time));
        Ok(removed)
    }

    pub fn restore(&self, removed: &RemovedPreset) -> Result<PathBuf, FileError> {
        let mut kept = vec![removed.kept.clone()];
        if let Some(prompts_dir) = &self.prompts_dir {
            let time = folder_of(&removed.kept).file_name().unwrap_or_default();
            kept.extend(files::entries(&prompts_dir.path().join(REMOVED).join(time)));
        }

        let mut plan = SavePlan::new(&self.folders);
        for path in &kept {
            let original = original_path(path);
            if plan.exists(&original) {
                let cause = "it is in the way of what was removed; rename it first";
                return Err(FileError::new(&original, cause));
            }

            plan.rename(path, &original)?;
            for folder in path.ancestors().skip(1).take(2) {
                plan.remove_empty_folder(folder)?;
            }
        }

        let path = original_path(&removed.kept);
        plan.run().map_err(|error| error.at(&path))?;
        Ok(path)
    }
}

impl RemovedPreset {
    /// Reads the folder of one removal.
    fn read(folder: &Path) -> Option<Self> {
        let time = Timestamp::from_microsecond(stem(folder).parse().ok()?).ok()?;
        let kept = files::entries(folder).pop()?;
        Some(Self {
            name: listed_name(&kept, kept.is_dir()),
            time,
            kept,
        })
    }
}

/// Turns `folder/name` into `folder/.removed/<time>/name`.
fn path_aside(path: &Path, time: Timestamp) -> PathBuf {
    folder_of(path)
        .join(REMOVED)
        .join(format!("{:017}", time.as_microsecond()))
        .join(path.file_name().unwrap_or_default())
}

/// The reverse of `path_aside`.
fn original_path(kept: &Path) -> PathBuf {
    let folder = kept.ancestors().nth(3).unwrap_or(kept);
    folder.join(kept.file_name().unwrap_or_default())
}
