//! Keeps the library: lists, adds, copies, renames and removes presets. Their overrides go where they go.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::lookup;
use crate::formats::folder::SIDECAR;
use crate::formats::{secrets, toml_named};
use crate::model::Preset;
use crate::store::file_names::renamed;
use crate::store::files::{self, FileError, folder_of, has_extension, stem};
use crate::store::preset::prompts_dir::{OverrideFolder, OverrideOwner};
use crate::store::state::bookmarks::{self, key};
use crate::store::{ConvertOptions, PresetFile, SaveError, Selection, preset_name};

const BLANK: &str = include_str!("../../../presets/blank.toml");
/// Beside removed presets, and beside their overrides: a folder for each removal, named by its time.
const REMOVED: &str = ".removed";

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
    /// `None` if it is built in.
    pub path: Option<PathBuf>,
}

impl ListedPreset {
    /// What opens it from any working folder.
    pub fn key(&self) -> String {
        self.path.as_deref().map_or_else(|| self.name.clone(), key)
    }
}

#[derive(Clone)]
pub struct RemovedPreset {
    pub name: String,
    pub time: Timestamp,
    /// Where the preset is kept meanwhile.
    kept: PathBuf,
}

fn relocate(from: &Path, to: &Path) -> Result<(), FileError> {
    fs::create_dir_all(folder_of(to))
        .and_then(|()| fs::rename(from, to))
        .map_err(|error| FileError::io(from, "move", &error))
}

/// Links to folders are not followed.
fn copy_folder(from: &Path, to: &Path) -> Result<(), FileError> {
    files::entries(from).into_iter().try_for_each(|path| {
        let target = to.join(path.file_name().unwrap_or_default());
        match path.is_dir() {
            true if path.is_symlink() => Ok(()),
            true => copy_folder(&path, &target),
            false => files::write_atomically(&target, &files::read(&path)?),
        }
    })
}

/// What a preset on a shelf is asked for by.
fn name_of(path: &Path) -> String {
    if path.is_dir() {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    } else {
        preset_name(path)
    }
}

/// A folder of prompts, and not one of a preset's attachments.
fn is_preset_folder(path: &Path) -> bool {
    let is_prompt = |file: &PathBuf| has_extension(file, "md") || file.ends_with(SIDECAR);
    !stem(path).starts_with('.') && files::entries(path).iter().any(is_prompt)
}

/// A TOML preset may name itself, and its overrides go by that name.
fn write_own_name(path: &Path) -> Result<(), FileError> {
    if !has_extension(path, "toml") || path.is_dir() {
        return Ok(());
    }
    let file = files::read_text(path)?;
    let text = toml_named(&file.text, &name_of(path)).map_err(FileError::of(path))?;
    if text == file.text {
        Ok(())
    } else {
        files::write_atomically(path, &file.encode(&text))
    }
}

impl PresetFile {
    /// What the library calls it.
    pub fn listed_name(&self) -> String {
        name_of(&self.path)
    }

    /// Without the dot. A folder has none.
    fn extension(&self) -> String {
        self.ending().trim_start_matches(['.', '/']).to_owned()
    }

    /// Writes a copy that stands alone, of this preset's own kind. Returns what the user should know of it.
    fn write_copy(
        &self,
        preset: &Preset,
        path: &Path,
        strip_secrets: bool,
    ) -> Result<Vec<String>, FileError> {
        if path.symlink_metadata().is_ok() {
            return Err(FileError::new(
                path,
                "it already exists; choose another name",
            ));
        }
        if !self.document.format.stands_alone() {
            return Err(FileError::new(
                &self.path,
                "this is a card's tree; `promptree convert` makes a preset of it",
            ));
        }
        let target = if self.is_folder() {
            path.join("")
        } else {
            path.to_owned()
        };
        self.write_as(
            preset,
            &target,
            ConvertOptions {
                strip_secrets,
                ..ConvertOptions::default()
            },
        )
        .map_err(|error| match error {
            SaveError::File(error) => error,
            refusal => FileError::new(path, refusal.to_string()),
        })
    }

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
    /// Returns where, and what the user should know before sharing it.
    pub fn export(
        &self,
        to: &Path,
        strip_secrets: bool,
    ) -> Result<(PathBuf, Vec<String>), FileError> {
        let is_into = to.is_dir()
            || !self.is_folder() && to.to_string_lossy().ends_with(std::path::is_separator);
        let path = if is_into {
            to.join(self.path.file_name().unwrap_or_default())
        } else {
            to.to_owned()
        };
        if !self.is_folder()
            && !path
                .to_string_lossy()
                .to_lowercase()
                .ends_with(&self.ending())
        {
            let message = format!(
                "end the name in {}; `promptree convert` writes other kinds of preset",
                self.ending()
            );
            return Err(FileError::new(&path, message));
        }
        self.write_copy(&self.saved, &path, strip_secrets)
            .map(|remarks| (path, remarks))
    }
}

fn name_of_new(file: &PresetFile, path: &Path) -> String {
    if file.is_folder() {
        path.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    } else {
        preset_name(path)
    }
}

fn carry_overrides(
    file: &PresetFile,
    target: Option<OverrideFolder>,
    keeps_old: bool,
) -> Result<(), FileError> {
    let (Some(own), Some(target)) = (&file.overrides, target) else {
        return Ok(());
    };
    if keeps_old || target.path.exists() {
        copy_folder(&own.folder, &target.path)?;
    } else {
        relocate(&own.folder, &target.path)?;
    }
    files::write_atomically(&target.record_path(), &target.record_bytes())
}

impl Selection {
    /// In the order in which a name is looked for.
    pub fn presets(&self) -> Result<Vec<ListedPreset>, FileError> {
        let stored = |path: PathBuf| {
            let source = if path.starts_with(self.folders.library()) {
                PresetSource::Library
            } else {
                PresetSource::Tavern
            };
            ListedPreset {
                name: name_of(&path),
                source,
                path: Some(path),
            }
        };
        let folders = files::entries(&self.folders.library())
            .into_iter()
            .filter(|path| is_preset_folder(path));
        let paths = lookup::named_presets(&self.folders, &self.tavern()?)
            .into_iter()
            .chain(folders);
        let mut listed: Vec<ListedPreset> = paths.map(stored).collect();
        for (name, _) in lookup::BUILT_IN {
            if listed.iter().all(|own| own.name != name) {
                listed.push(ListedPreset {
                    name: name.to_owned(),
                    source: PresetSource::BuiltIn,
                    path: None,
                });
            }
        }
        Ok(listed)
    }

    /// For a new preset beside `neighbour`. Two there cannot share a name, whatever their kinds.
    fn free_path(
        &self,
        neighbour: &Path,
        name: &str,
        extension: &str,
    ) -> Result<PathBuf, FileError> {
        let path = renamed(neighbour, name, extension)?;
        let new_name = if extension.is_empty() {
            name.trim().to_owned()
        } else {
            preset_name(&path)
        };
        let mut stored = self.presets()?.into_iter().filter_map(|listed| listed.path);
        match stored
            .find(|other| name_of(other) == new_name && folder_of(other) == folder_of(&path))
        {
            Some(other) => Err(FileError::new(
                &other,
                "it has that name already; choose another",
            )),
            None => Ok(path),
        }
    }

    fn in_library(&self, name: &str, extension: &str) -> Result<PathBuf, FileError> {
        self.free_path(&self.folders.library().join("new"), name, extension)
    }

    fn new_overrides_folder(
        &self,
        file: &PresetFile,
        name: &str,
        path: &Path,
    ) -> Result<Option<OverrideFolder>, FileError> {
        let (Some(dir), Some(own)) = (self.overrides_dir(), &file.overrides) else {
            return Ok(None);
        };
        let applies_by_name =
            own.location.owner == OverrideOwner::Unrecorded && name == file.saved.name;
        if applies_by_name || !own.folder.exists() {
            return Ok(None);
        }
        dir.vacant_folder_for(name, path).map(Some)
    }

    /// Whether another preset would lose its overrides with this one's.
    fn shares_overrides(&self, file: &PresetFile) -> Result<bool, FileError> {
        if file
            .overrides
            .as_ref()
            .is_some_and(|own| own.location.owner != OverrideOwner::Unrecorded)
        {
            return Ok(false);
        }
        let is_other = |listed: &ListedPreset| listed.path.is_some() && listed.key() != file.key();
        Ok(self
            .presets()?
            .iter()
            .any(|listed| listed.name == file.saved.name && is_other(listed)))
    }

    /// Only what is in the library or the user's folder is ours to rename or remove.
    fn check_shelved(&self, file: &PresetFile) -> Result<(), FileError> {
        let cause = match self
            .presets()?
            .iter()
            .any(|listed| listed.key() == file.key())
        {
            _ if file.is_built_in => "it is built in; duplicate it to have a copy of your own",
            false => "it is not in the library or the --tavern folder",
            true if self.prompts_dir.is_none() => {
                "its overrides have to go with it; leave out --no-overrides"
            }
            true => return Ok(()),
        };
        Err(FileError::new(
            if file.is_built_in {
                file.saved.name.as_ref()
            } else {
                &file.path
            },
            cause,
        ))
    }

    pub fn new_preset(&self, name: &str) -> Result<PathBuf, FileError> {
        let path = self.in_library(name, "toml")?;
        files::write_new(&path, BLANK.as_bytes()).map(|()| path)
    }

    /// Puts a copy in the library, with a copy of the overrides if it goes by another name.
    pub fn copy_to_library(
        &self,
        file: &PresetFile,
        name: Option<&str>,
    ) -> Result<PathBuf, FileError> {
        let path = self.in_library(name.unwrap_or(&file.listed_name()), &file.extension())?;
        let new_name = match name {
            Some(_) => name_of_new(file, &path),
            None => file.saved.name.clone(),
        };
        let target = self.new_overrides_folder(file, &new_name, &path)?;
        let mut own = file.saved.clone();
        own.items
            .iter_mut()
            .for_each(|item| Arc::make_mut(item).override_text = None);
        file.write_copy(&own, &path, false)?;
        name.map_or(Ok(()), |_| write_own_name(&path))?;
        carry_overrides(file, target, true).map(|()| path)
    }

    /// A name for a duplicate that no preset has.
    pub fn name_for_copy(&self, file: &PresetFile) -> Result<String, FileError> {
        let (taken, first) = (self.presets()?, format!("{} copy", file.listed_name()));
        let mut names = [first.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{first} {number}")));
        Ok(names
            .find(|name| taken.iter().all(|listed| listed.name != *name))
            .unwrap_or_default())
    }

    /// Its overrides, pins, drafts and earlier saves follow it.
    pub fn rename_preset(&self, file: &PresetFile, name: &str) -> Result<PathBuf, FileError> {
        self.check_shelved(file)?;
        let path = self.free_path(&file.path, name, &file.extension())?;
        let target = self.new_overrides_folder(file, &name_of_new(file, &path), &path)?;
        let (known_as, is_shared) = (file.key(), self.shares_overrides(file)?);
        let states =
            ["saves", "drafts"].map(|kind| (kind, self.folders.state_of(kind, &file.path)));
        relocate(&file.path, &path)?;
        write_own_name(&path).inspect_err(|_| _ = relocate(&path, &file.path))?;
        carry_overrides(file, target, is_shared)?;
        for (kind, folder) in states {
            let to = self.folders.state_of(kind, &path);
            files::entries(&folder).iter().try_for_each(|kept| {
                relocate(kept, &to.join(kept.file_name().unwrap_or_default()))
            })?;
        }
        bookmarks::follow_rename(&self.folders, &known_as, &path).map(|()| path)
    }

    /// Moves it and its overrides aside, where `restore` finds them. A preset that does not open can be removed too.
    pub fn remove_preset(&self, wanted: &str) -> Result<RemovedPreset, FileError> {
        let opened = Self {
            preset: wanted.to_owned(),
            ..self.clone()
        }
        .open_preset();
        let path = match &opened {
            Ok(file) => self.check_shelved(file).map(|()| file.path.clone())?,
            Err(error)
                if self
                    .presets()?
                    .iter()
                    .any(|listed| listed.key() == key(&error.path)) =>
            {
                error.path.clone()
            }
            Err(error) => return Err(error.clone()),
        };
        let time = Timestamp::now();
        let aside = |path: &Path| {
            let folder = folder_of(path)
                .join(REMOVED)
                .join(format!("{:017}", time.as_microsecond()));
            folder.join(path.file_name().unwrap_or_default())
        };
        let own = opened
            .as_ref()
            .ok()
            .filter(|file| self.shares_overrides(file) == Ok(false));
        let recorded = self.overrides_dir().and_then(|dir| dir.recorded_for(&path));
        let own = own
            .and_then(PresetFile::overrides_folder)
            .or(recorded.as_ref().map(|folder| &*folder.path))
            .filter(|folder| folder.exists());
        relocate(&path, &aside(&path))?;
        own.map_or(Ok(()), |folder| relocate(folder, &aside(folder)))?;
        Ok(RemovedPreset {
            name: name_of(&aside(&path)),
            time,
            kept: aside(&path),
        })
    }

    /// Newest first.
    pub fn removals(&self) -> Result<Vec<RemovedPreset>, FileError> {
        let shelves = self
            .tavern()?
            .folder("OpenAI Settings")
            .into_iter()
            .chain([self.folders.library()]);
        let removal = |folder: PathBuf| {
            let time = Timestamp::from_microsecond(stem(&folder).parse().ok()?).ok()?;
            files::entries(&folder).pop().map(|kept| RemovedPreset {
                name: name_of(&kept),
                time,
                kept,
            })
        };
        let mut removals: Vec<RemovedPreset> = shelves
            .flat_map(|source| files::entries(&source.join(REMOVED)))
            .filter_map(removal)
            .collect();
        removals.sort_by_key(|removal| std::cmp::Reverse(removal.time));
        Ok(removals)
    }

    pub fn restore(&self, removal: &RemovedPreset) -> Result<PathBuf, FileError> {
        let home = |kept: &Path| {
            kept.ancestors()
                .nth(3)
                .unwrap_or(kept)
                .join(kept.file_name().unwrap_or_default())
        };
        let time = folder_of(&removal.kept).file_name().unwrap_or_default();
        let overrides = self
            .prompts_dir
            .iter()
            .flat_map(|dir| files::entries(&dir.join(REMOVED).join(time)));
        let kept: Vec<PathBuf> = [removal.kept.clone()]
            .into_iter()
            .chain(overrides)
            .collect();
        if let Some(taken) = kept
            .iter()
            .map(|kept| home(kept))
            .find(|path| path.symlink_metadata().is_ok())
        {
            return Err(FileError::new(
                &taken,
                "it is in the way of what was removed; rename it first",
            ));
        }
        for path in &kept {
            relocate(path, &home(path))?;
            // These go only if they are empty.
            path.ancestors()
                .skip(1)
                .take(2)
                .for_each(|folder| _ = fs::remove_dir(folder));
        }
        Ok(home(&removal.kept))
    }
}
