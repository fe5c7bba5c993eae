//! What is remembered about users' files, and outside them: the presets pinned to chats, and the recent scenes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::snapshot;
use crate::store::files::{FileError, folder_of, stem};
use crate::store::{Folders, PresetFile};

const RECENT_KEPT: usize = 20;

#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Pins {
    /// By the chat's key: a preset's key, or the name of a built-in one.
    pins: BTreeMap<String, String>,
}

/// Files are named by their keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecentScene {
    /// The card's or the group's name.
    pub title: String,
    pub preset: String,
    pub tavern: Option<String>,
    pub cards: Vec<String>,
    pub group: Option<String>,
    pub chat: Option<String>,
    pub persona: Option<String>,
    pub lorebooks: Vec<String>,
}

impl RecentScene {
    pub fn is_same_chat(&self, other: &Self) -> bool {
        (&self.cards, &self.group, &self.chat) == (&other.cards, &other.group, &other.chat)
    }
}

#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct Recent {
    /// Newest first.
    scenes: Vec<RecentScene>,
}

/// The same for a file from any working folder. A file that is a link keeps its own name.
pub fn key(path: &Path) -> String {
    let within = folder_of(path)
        .canonicalize()
        .ok()
        .zip(path.file_name())
        .map(|(folder, name)| folder.join(name));
    within
        .or_else(|| path.canonicalize().ok())
        .unwrap_or_else(|| path.to_owned())
        .to_string_lossy()
        .into_owned()
}

fn pins_file(folders: &Folders) -> PathBuf {
    folders.config.join("pins.json")
}

fn recent_file(folders: &Folders) -> PathBuf {
    folders.state.join("recent.json")
}

fn load<T: Default + DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    if path.exists() {
        snapshot::load(path)
    } else {
        Ok(T::default())
    }
}

fn update<T>(path: &Path, change: impl FnOnce(&mut T)) -> Result<(), FileError>
where
    T: Clone + Default + PartialEq + Serialize + DeserializeOwned,
{
    let old: T = load(path)?;
    let mut new = old.clone();
    change(&mut new);
    if new == old {
        Ok(())
    } else {
        snapshot::store(&crate::store::files::link_target(path), new)
    }
}

pub fn pinned(folders: &Folders, chat: &Path) -> Result<Option<String>, FileError> {
    Ok(load::<Pins>(&pins_file(folders))?.pins.remove(&key(chat)))
}

/// `None` takes the pin out.
pub fn pin(folders: &Folders, chat: &Path, preset: Option<String>) -> Result<(), FileError> {
    update(&pins_file(folders), |Pins { pins }| match preset {
        Some(preset) => _ = pins.insert(key(chat), preset),
        None => _ = pins.remove(&key(chat)),
    })
}

pub(in crate::store) fn share_pin(
    folders: &Folders,
    parent: &Path,
    child: &Path,
) -> Result<(), FileError> {
    pin(folders, child, pinned(folders, parent)?)
}

pub fn recent(folders: &Folders) -> Result<Vec<RecentScene>, FileError> {
    Ok(load::<Recent>(&recent_file(folders))?.scenes)
}

pub fn remember(folders: &Folders, scene: RecentScene) -> Result<(), FileError> {
    update(&recent_file(folders), |Recent { scenes }| {
        scenes.retain(|earlier| !earlier.is_same_chat(&scene));
        scenes.insert(0, scene);
        scenes.truncate(RECENT_KEPT);
    })
}

/// After the chat or preset with the key `old` has moved to `path`.
pub(in crate::store) fn follow_rename(
    folders: &Folders,
    old: &str,
    path: &Path,
) -> Result<(), FileError> {
    let new = key(path);
    let follow = |name: &mut String| {
        if name == old {
            name.clone_from(&new);
        }
    };
    // Recent scenes are a convenience, and no reason to fail.
    _ = update(&recent_file(folders), |Recent { scenes }| {
        scenes
            .iter_mut()
            .flat_map(|scene| scene.chat.iter_mut().chain([&mut scene.preset]))
            .for_each(follow);
    });
    update(&pins_file(folders), |Pins { pins }| {
        let moved = pins.remove(old);
        pins.extend(moved.map(|preset| (new.clone(), preset)));
        pins.values_mut().for_each(follow);
    })
}

impl PresetFile {
    /// What opens this preset again from any working folder.
    pub fn key(&self) -> String {
        if self.is_built_in {
            stem(&self.path)
        } else {
            key(&self.path)
        }
    }
}
