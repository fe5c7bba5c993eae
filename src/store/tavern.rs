//! A SillyTavern user's folder, in which cards, chats and presets are found by name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::UnsavedFields;
use super::file_names::unused_path;
use super::files::{self, FileError, has_extension, read_text_if_any};
use crate::formats::Decoded;
use crate::formats::sillytavern::{UserSettings, read_server_config};
use crate::model::ServerConfig;

/// The default stands for no folder, and holds nothing.
#[derive(Clone, Default)]
pub struct TavernFolder {
    root: Option<PathBuf>,
    pub settings: Arc<UserSettings>,
}

/// The users' folders in an install or in its `data` folder. There are none if `given` is itself a user's.
pub fn tavern_users(given: &Path) -> Vec<PathBuf> {
    let mut data = given.join("data");
    if !data.is_dir() {
        data = given.to_owned();
    }

    let holds_user_files = ["settings.json", "characters", "OpenAI Settings"]
        .iter()
        .any(|name| data.join(name).exists());
    if holds_user_files {
        return Vec::new();
    }

    let mut folders = files::entries(&data);
    folders.retain(|folder| is_user_folder(folder));
    folders
}

/// Whether `given` is an install, its `data` folder or a user's folder, and so no folder of prompts.
pub fn is_tavern_folder(given: &Path) -> bool {
    let mut folders = tavern_users(given);
    folders.extend([given.to_owned(), given.join("data")]);
    folders
        .iter()
        .any(|folder| folder.join("OpenAI Settings").is_dir())
}

fn is_user_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    let is_internal = name.as_encoded_bytes().starts_with(b"_");
    let has_user = name == "default-user" || folder.join("settings.json").is_file();
    folder.is_dir() && has_user && !is_internal
}

/// Whether the file is where SillyTavern keeps a user's cards, groups, lorebooks or chats.
pub(super) fn is_in_user_folder(path: &Path) -> bool {
    const FOLDERS: [&str; 5] = ["characters", "groups", "worlds", "chats", "group chats"];

    let path = std::path::absolute(path).unwrap_or_default();
    // A card's chats are one folder further down.
    let mut folders = path.ancestors().skip(1).take(2);
    folders.any(|folder| {
        FOLDERS.iter().any(|name| folder.ends_with(name))
            && folder.with_file_name("settings.json").is_file()
    })
}

/// The one user's folder that `given` is or holds.
fn user_folder(given: &Path) -> Result<PathBuf, FileError> {
    if !given.is_dir() {
        return Err(FileError::new(
            given,
            "there is no such folder; --tavern takes SillyTavern's folder, or a user's folder in it",
        ));
    }

    match &tavern_users(given)[..] {
        [] => Ok(given.to_owned()),
        [only] => Ok(only.clone()),
        several => {
            let folders: Vec<_> = several.iter().map(|path| path.to_string_lossy()).collect();
            let message = format!(
                "it has several users; give --tavern the folder of one: {}",
                folders.join(", ")
            );
            Err(FileError::new(given, message))
        }
    }
}

impl TavernFolder {
    /// `given` is an install, its `data` folder or a user's folder.
    pub fn open_if_given(given: Option<&Path>) -> Result<Self, FileError> {
        Self::open_as_if_saved(given, &UnsavedFields::default())
    }

    pub fn open_as_if_saved(
        given: Option<&Path>,
        unsaved: &UnsavedFields,
    ) -> Result<Self, FileError> {
        let Some(given) = given else {
            return Ok(Self::default());
        };
        let root = user_folder(given)?;

        let path = root.join("settings.json");
        let settings = match files::read_if_any(&path)? {
            Some(bytes) => Decoded::new(&unsaved.applied_to(&path, bytes)?)
                .and_then(|file| UserSettings::read(&file.text))
                .map_err(FileError::of(&path))?,
            None => UserSettings::default(),
        };

        Ok(Self {
            root: Some(root),
            settings: Arc::new(settings),
        })
    }

    /// Where the install's `config.yaml` may be, the likeliest first. Docker keeps it in `config/`.
    pub fn config_paths(&self) -> Vec<PathBuf> {
        let mut paths = Vec::from_iter(self.folder("config.yaml"));
        if let Some(Ok(data)) = self.folder("..").map(|data| data.canonicalize())
            && let Some(install) = data.parent()
            && (data.ends_with("data") || install.join("server.js").is_file())
        {
            paths.push(install.join("config.yaml"));
            paths.push(install.join("config/config.yaml"));
        }
        paths
    }

    pub fn server_config(&self) -> Result<ServerConfig, FileError> {
        for path in self.config_paths() {
            if let Some(file) = read_text_if_any(&path)? {
                return read_server_config(&file.text).map_err(FileError::of(&path));
            }
        }
        Ok(ServerConfig::default())
    }

    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        self.root.as_ref().map(|root| root.join(name))
    }

    /// Lists one of its folders, in name order.
    pub fn entries(&self, folder: &str) -> Vec<PathBuf> {
        match self.folder(folder) {
            Some(folder) => files::entries(&folder),
            None => Vec::new(),
        }
    }

    /// A file that a chat, card, group or setting names. It cannot lead out of the user's folder.
    pub fn file(&self, folder: &str, name: &str) -> Option<PathBuf> {
        let relative = format!("{folder}/{name}");
        files::inside(self.root.as_ref()?, relative.trim_start_matches('/'))
    }

    /// Where a new JSON file goes: at `name` if that is a path to one, else in `folder`, else in the working folder.
    pub fn new_file(&self, folder: &str, name: &str) -> Result<PathBuf, FileError> {
        if has_extension(name.as_ref(), "json") {
            return Ok(name.into());
        }
        let folder = self.folder(folder).unwrap_or_default();
        unused_path(&folder.join("new"), name, "json")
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
        let folder = match self.folder(folder) {
            Some(folder) if !files::is_input(given) => folder,
            _ => return Ok(given.to_owned()),
        };

        let mut paths = files::entries(&folder);
        for path in &paths {
            if is_named(path, given) && path.is_file() {
                return Ok(path.clone());
            }
        }

        paths.retain(|path| inner_name(path).is_some_and(|name| Path::new(&name) == given));
        let folder = folder.display();
        let cause = match &paths[..] {
            [only] => return Ok(only.clone()),
            [] => format!("there is no such file, and nothing of that name in {folder}"),
            several => {
                let names: Vec<String> = several.iter().map(|path| files::stem(path)).collect();
                let names = names.join(", ");
                format!("several in {folder} have that name; give the file of one: {names}")
            }
        };
        Err(FileError::new(given, cause))
    }
}

/// Whether `given` is the file's name, with or without its extension.
pub fn is_named(path: &Path, given: &Path) -> bool {
    path.file_stem() == Some(given.as_os_str()) || path.ends_with(given)
}
