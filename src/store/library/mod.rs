//! The presets that go by a name: the user's own, SillyTavern's and the built-in ones.

mod export;
pub mod lookup;
mod manage;
mod removed;

pub use removed::RemovedPreset;

use std::path::{Path, PathBuf};

use super::files::{self, FileError, folder_of, has_extension, stem};
use super::preset::prompts_dir::{OverrideOwner, PromptsDir};
use super::state::bookmarks::key;
use super::tavern::TavernFolder;
use super::{Folders, PresetFile, preset_name};
use crate::formats::folder::SIDECAR;

/// Lists, adds, renames and removes named presets. A preset's overrides go where it goes.
pub struct Library {
    pub(super) folders: Folders,
    pub(super) tavern: Option<PathBuf>,
    /// It is `None` when overrides are ignored.
    pub(super) prompts_dir: Option<PromptsDir>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum PresetSource {
    #[strum(to_string = "SillyTavern")]
    Tavern,
    #[strum(to_string = "library")]
    Library,
    #[strum(to_string = "built in")]
    BuiltIn,
}

#[derive(Clone)]
pub struct ListedPreset {
    pub name: String,
    pub source: PresetSource,
    /// It is `None` for a built-in preset.
    pub path: Option<PathBuf>,
}

impl ListedPreset {
    /// What opens it from any working folder.
    pub fn key(&self) -> String {
        match &self.path {
            Some(path) => key(path),
            None => self.name.clone(),
        }
    }
}

impl Library {
    /// Lists the presets in the order in which a name is looked for.
    pub fn presets(&self) -> Result<Vec<ListedPreset>, FileError> {
        let own_folder = self.folders.library();
        let mut paths = lookup::named_presets(&self.folders, &self.open_tavern()?);
        for path in files::entries(&own_folder) {
            if is_preset_folder(&path) {
                paths.push(path);
            }
        }

        let mut presets = Vec::new();
        for path in paths {
            let source = if folder_of(&path) == own_folder {
                PresetSource::Library
            } else {
                PresetSource::Tavern
            };
            presets.push(ListedPreset {
                name: listed_name(&path, path.is_dir()),
                source,
                path: Some(path),
            });
        }

        for (name, _) in lookup::BUILT_IN {
            if presets.iter().all(|preset| preset.name != name) {
                presets.push(ListedPreset {
                    name: name.to_owned(),
                    source: PresetSource::BuiltIn,
                    path: None,
                });
            }
        }
        Ok(presets)
    }

    fn open_tavern(&self) -> Result<TavernFolder, FileError> {
        TavernFolder::open_if_given(self.tavern.as_deref())
    }

    fn lists(&self, key: &str) -> Result<bool, FileError> {
        Ok(self.presets()?.iter().any(|preset| preset.key() == key))
    }

    /// Only what is in the library or in SillyTavern's folder is ours to rename or remove.
    fn check_movable(&self, file: &PresetFile) -> Result<(), FileError> {
        let is_listed = self.lists(&file.key())?;

        if file.is_built_in {
            let cause = "it is built in; duplicate it to have a copy of your own";
            return Err(FileError::new(file.saved.name.as_ref(), cause));
        }
        if !is_listed {
            let cause = "it is not in the library or the --tavern folder";
            return Err(FileError::new(&file.path, cause));
        }
        if self.prompts_dir.is_none() {
            let cause = "its overrides have to go with it; leave out --no-overrides";
            return Err(FileError::new(&file.path, cause));
        }
        Ok(())
    }

    /// Whether another preset would lose its overrides with this one's.
    fn shares_overrides(&self, file: &PresetFile) -> Result<bool, FileError> {
        if let Some(overrides) = &file.overrides
            && overrides.location.owner != OverrideOwner::Unrecorded
        {
            return Ok(false);
        }

        let has_namesake = self.presets()?.iter().any(|other| {
            other.name == file.saved.name && other.path.is_some() && other.key() != file.key()
        });
        Ok(has_namesake)
    }
}

impl PresetFile {
    /// What the library calls it.
    pub fn listed_name(&self) -> String {
        listed_name(&self.path, self.path.is_dir())
    }
}

/// The name by which the preset at `path` is asked for. A folder's name may hold a dot.
fn listed_name(path: &Path, is_folder: bool) -> String {
    if is_folder {
        let name = path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    } else {
        preset_name(path)
    }
}

/// Tells a folder of prompts from a folder of some preset's attachments.
fn is_preset_folder(path: &Path) -> bool {
    let is_hidden = stem(path).starts_with('.');
    let has_prompts = files::entries(path)
        .iter()
        .any(|file| has_extension(file, "md") || file.ends_with(SIDECAR));
    has_prompts && !is_hidden
}

#[cfg(test)]
mod tests;
