//! A SillyTavern user folder, if one was given.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{self, FileError, read_text_if_any};
use crate::formats::sillytavern::UserSettings;

#[derive(Clone, Default)]
pub struct TavernFolder {
    root: Option<PathBuf>,
    pub settings: Arc<UserSettings>,
}

/// The users' folders in an install or in its `data` folder. None if `given` is itself a user's.
pub fn tavern_users(given: &Path) -> Vec<PathBuf> {
    let is_user = |folder: &PathBuf| {
        let is_internal = folder
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"));
        folder.is_dir()
            && !is_internal
            && (folder.ends_with("default-user") || folder.join("settings.json").is_file())
    };
    let data = Some(given.join("data"))
        .filter(|data| data.is_dir())
        .unwrap_or_else(|| given.to_owned());
    let is_own = ["settings.json", "characters", "OpenAI Settings"]
        .iter()
        .any(|name| data.join(name).exists());
    if is_own {
        Vec::new()
    } else {
        files::entries(&data).into_iter().filter(is_user).collect()
    }
}

impl TavernFolder {
    /// `given` is an install, its `data` folder or a user's folder.
    pub fn open(given: &Path) -> Result<Self, FileError> {
        if !given.is_dir() {
            return Err(FileError::new(
                given,
                "there is no such folder; --tavern takes SillyTavern's folder, or a user's folder in it",
            ));
        }
        let root = match &tavern_users(given)[..] {
            [] => given.to_owned(),
            [only] => only.clone(),
            several => {
                let folders: Vec<_> = several
                    .iter()
                    .map(|folder| folder.to_string_lossy())
                    .collect();
                let message = format!(
                    "it has several users; give --tavern the folder of one: {}",
                    folders.join(", ")
                );
                return Err(FileError::new(given, message));
            }
        };
        let path = root.join("settings.json");
        let settings = read_text_if_any(&path)?
            .map(|file| UserSettings::read(&file.text))
            .transpose()
            .map_err(FileError::of(&path))?;
        Ok(Self {
            root: Some(root),
            settings: Arc::new(settings.unwrap_or_default()),
        })
    }

    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.root.as_ref().map(|root| root.join(name))
    }

    /// In name order.
    pub fn entries(&self, folder: &str) -> Vec<PathBuf> {
        self.folder(folder)
            .map_or(Vec::new(), |folder| files::entries(&folder))
    }

    /// A file that a chat, card, group or setting names. It cannot lead out of the user's folder.
    pub fn file(&self, folder: &str, name: &str) -> Option<PathBuf> {
        files::inside(
            self.root.as_ref()?,
            format!("{folder}/{name}").trim_start_matches('/'),
        )
    }

    /// What a flag names: a path, or else a file in `folder`, with or without its extension.
    pub fn resolve(&self, given: &Path, folder: &str) -> Result<PathBuf, FileError> {
        self.resolve_or(given, folder, |_| None)
    }

    /// As `resolve`, and failing that, the file whose `inner_name` it is.
    pub fn resolve_or(
        &self,
        given: &Path,
        folder: &str,
        inner_name: impl Fn(&Path) -> Option<String>,
    ) -> Result<PathBuf, FileError> {
        let Some(place) = self.folder(folder).filter(|_| !files::is_input(given)) else {
            return Ok(given.to_owned());
        };
        let stored = files::entries(&place);
        let by_file = stored.iter().find(|path| {
            (path.file_stem() == Some(given.as_os_str()) || path.ends_with(given)) && path.is_file()
        });
        let is_named =
            |path: &&PathBuf| inner_name(path).is_some_and(|name| Path::new(&name) == given);
        let found: Vec<&PathBuf> = by_file.map_or_else(
            || stored.iter().filter(is_named).collect(),
            |path| vec![path],
        );
        let cause = match found[..] {
            [only] => return Ok(only.clone()),
            [] => format!(
                "there is no such file, and nothing of that name in {}",
                place.display()
            ),
            _ => {
                let names: Vec<String> = found.into_iter().map(|path| files::stem(path)).collect();
                format!(
                    "several in {} have that name; give the file of one: {}",
                    place.display(),
                    names.join(", ")
                )
            }
        };
        Err(FileError::new(given, cause))
    }
}
