//! What is remembered about users' files, and outside them: the presets pinned to chats, and the recent scenes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::snapshot;
use crate::store::files::{FileError, folder_of, link_target, stem};
use crate::store::save::disk::PRIVATE_MODE;
use crate::store::{Folders, PresetFile, SavePlan};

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
    /// Whether it has a card or a chat, and is more than a preset.
    pub fn has_chat(&self) -> bool {
        self.chat.is_some() || self.group.is_some() || !self.cards.is_empty()
    }

    pub fn label(&self) -> String {
        let chat = match &self.chat {
            Some(chat) => stem(Path::new(chat)),
            None => "a new chat".to_owned(),
        };
        if self.title.is_empty() {
            chat
        } else {
            format!("{}: {chat}", self.title)
        }
    }

    pub fn is_same_chat(&self, other: &Self) -> bool {
        self.cards == other.cards && self.group == other.group && self.chat == other.chat
    }
}

#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
struct RecentScenes {
    /// The newest comes first.
    scenes: Vec<RecentScene>,
}

/// A name for a file that is the same from any working folder. A file that is a link keeps its own name.
pub fn key(path: &Path) -> String {
    let absolute = match (folder_of(path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
    };
    absolute.to_string_lossy().into_owned()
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

fn pins_file(folders: &Folders) -> PathBuf {
    folders.config.join("pins.json")
}

pub fn pinned(folders: &Folders, chat: &Path) -> Result<Option<String>, FileError> {
    let Pins { mut pins } = snapshot::load_if_any(&pins_file(folders))?;
    Ok(pins.remove(&key(chat)))
}

/// `None` takes the pin out.
pub fn pin(folders: &Folders, chat: &Path, preset: Option<String>) -> Result<(), FileError> {
    let mut plan = SavePlan::new(folders);
    plan_pin(&mut plan, folders, chat, preset)?;
    plan.run().map_err(|error| error.at(&pins_file(folders)))
}

/// Gives a new branch the pin of its parent.
pub(in crate::store) fn plan_pin_copy(
    plan: &mut SavePlan,
    folders: &Folders,
    parent: &Path,
    child: &Path,
) -> Result<(), FileError> {
    plan_pin(plan, folders, child, pinned(folders, parent)?)
}

fn plan_pin(
    plan: &mut SavePlan,
    folders: &Folders,
    chat: &Path,
    preset: Option<String>,
) -> Result<(), FileError> {
    plan_pins_change(plan, folders, |pins| {
        match preset {
            Some(preset) => pins.insert(key(chat), preset),
            None => pins.remove(&key(chat)),
        };
    })
}

/// Makes the pins follow the chat or preset with the key `old` to `path`.
pub(in crate::store) fn plan_pins_rename(
    plan: &mut SavePlan,
    folders: &Folders,
    old: &str,
    path: &Path,
) -> Result<(), FileError> {
    let new = key(path);
    plan_pins_change(plan, folders, |pins| {
        if let Some(preset) = pins.remove(old) {
            pins.insert(new.clone(), preset);
        }
        for preset in pins.values_mut() {
            if preset == old {
                preset.clone_from(&new);
            }
        }
    })
}

fn plan_pins_change(
    plan: &mut SavePlan,
    folders: &Folders,
    change: impl FnOnce(&mut BTreeMap<String, String>),
) -> Result<(), FileError> {
    let path = pins_file(folders);
    // The plan reads the file first, so that it notices any later change to it.
    let exists = plan.read(&path)?.is_some();
    let old: Pins = snapshot::load_if_any(&path)?;

    let mut new = old.clone();
    change(&mut new.pins);
    if new == old {
        return Ok(());
    }

    let bytes = snapshot::to_bytes(&path, new)?;
    if exists {
        plan.write_without_copy(&path, bytes)?;
    } else {
        plan.create_with_mode(&link_target(&path), bytes, Some(PRIVATE_MODE))?;
    }
    Ok(())
}

fn recent_file(folders: &Folders) -> PathBuf {
    folders.state.join("recent.json")
}

pub fn recent(folders: &Folders) -> Result<Vec<RecentScene>, FileError> {
    let RecentScenes { scenes } = snapshot::load_if_any(&recent_file(folders))?;
    Ok(scenes)
}

pub fn remember(folders: &Folders, scene: RecentScene) -> Result<(), FileError> {
    change_recent(folders, |scenes| {
        scenes.retain(|earlier| !earlier.is_same_chat(&scene));
        scenes.insert(0, scene);
        scenes.truncate(RECENT_KEPT);
    })
}

/// Makes the recent scenes follow the chat or preset with the key `old` to `path`.
pub(in crate::store) fn rename_in_recent(folders: &Folders, old: &str, path: &Path) {
    let new = key(path);
    // Recent scenes are a convenience, and no reason to fail.
    _ = change_recent(folders, |scenes| {
        for scene in scenes {
            if scene.chat.as_deref() == Some(old) {
                scene.chat = Some(new.clone());
            }
            if scene.preset == old {
                scene.preset.clone_from(&new);
            }
        }
    });
}

fn change_recent(
    folders: &Folders,
    change: impl FnOnce(&mut Vec<RecentScene>),
) -> Result<(), FileError> {
    let old = recent(folders)?;
    let mut scenes = old.clone();
    change(&mut scenes);

    if scenes == old {
        return Ok(());
    }
    snapshot::store(&link_target(&recent_file(folders)), RecentScenes { scenes })
}
