//! A SillyTavern user folder, if one was given.

use std::path::{Path, PathBuf};

use super::files::{self, FileError, read_text_if_any};
use crate::formats::tavern::UserSettings;

#[derive(Default)]
pub struct Tavern {
    root: Option<PathBuf>,
    pub settings: UserSettings,
}

impl Tavern {
    /// `given` is an install, its `data` folder or a user's folder.
    pub fn open(given: &Path) -> Result<Self, FileError> {
        if !given.is_dir() {
            return Err(FileError::new(
                given,
                "there is no such folder; --tavern takes SillyTavern's folder, or a user's folder in it",
            ));
        }
        let inner = ["data/default-user", "default-user"]
            .into_iter()
            .map(|inner| given.join(inner))
            .find(|inner| inner.is_dir());
        let root = inner.unwrap_or_else(|| given.to_owned());
        let path = root.join("settings.json");
        let settings = read_text_if_any(&path)?
            .map(|file| UserSettings::read(&file.text))
            .transpose()
            .map_err(FileError::of(&path))?;
        Ok(Self { root: Some(root), settings: settings.unwrap_or_default() })
    }

    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.root.as_ref().map(|root| root.join(name))
    }

    /// A file that a chat, card, group or setting names. It cannot lead out of the user's folder.
    pub fn file(&self, folder: &str, name: &str) -> Option<PathBuf> {
        files::inside(self.root.as_ref()?, format!("{folder}/{name}").trim_start_matches('/'))
    }

    /// What a flag names: a path, or else a file in `folder`, with or without its extension.
    pub fn resolve(&self, given: &Path, folder: &str) -> PathBuf {
        let is_named =
            |path: &PathBuf| path.is_file() && (path.file_stem() == Some(given.as_os_str()) || path.ends_with(given));
        let named = || files::entries(&self.folder(folder)?).into_iter().find(is_named);
        if given.exists() && !given.is_dir() { given.to_owned() } else { named().unwrap_or_else(|| given.to_owned()) }
    }
}
