//! Cards and groups on disk: finding them by name, and the edits of a group's members.

use std::path::{Path, PathBuf};

use super::packs;
use crate::formats::sillytavern::{GroupFile, read_card, read_group};
use crate::model::{Card, Refusal};
use crate::store::Selection;
use crate::store::files::{self, FileError, read_text, stem};
use crate::store::tavern::TavernFolder;

/// A character card, or a pack's only card.
pub fn load_card(path: &Path) -> Result<Card, FileError> {
    let bytes = files::read(path)?;
    let Some(pack) = packs::pack_in(path, &bytes)? else {
        return read_card(&bytes, &stem(path)).map_err(FileError::of(path));
    };

    match &pack.cards[..] {
        [only] => Ok(only.card.clone()),
        [] => Err(FileError::new(path, "this pack holds no card")),
        _ => Err(FileError::new(
            path,
            "this pack holds several cards; open it in the app to choose one",
        )),
    }
}

pub fn load_group(path: &Path) -> Result<GroupFile, FileError> {
    read_group(&read_text(path)?.text).map_err(FileError::of(path))
}

/// The edits of a group's members. A member is known by the name of its card's file without the extension.
impl GroupFile {
    pub fn position(&self, key: &str) -> Result<usize, Refusal> {
        let keys: Vec<String> = self
            .members
            .iter()
            .map(|file| stem(file.as_ref()))
            .collect();
        match keys.iter().position(|own| own == key) {
            Some(place) => Ok(place),
            None => Err(Refusal(format!(
                "\"{key}\" is no member; there are {}",
                keys.join(", ")
            ))),
        }
    }

    pub fn add(&mut self, file: &str) -> Result<(), Refusal> {
        let key = stem(file.as_ref());
        if self.position(&key).is_ok() {
            return Err(Refusal(format!("\"{key}\" is a member already")));
        }
        self.members.push(file.to_owned());
        Ok(())
    }

    pub fn remove(&mut self, key: &str) -> Result<(), Refusal> {
        self.mute(key, false)?;
        if self.members.len() == 1 {
            return Err(Refusal::new("a group keeps at least one member"));
        }
        self.members.remove(self.position(key)?);
        Ok(())
    }

    /// A place past the end is the last.
    pub fn shift(&mut self, key: &str, to: usize) -> Result<(), Refusal> {
        let member = self.members.remove(self.position(key)?);
        self.members.insert(to.min(self.members.len()), member);
        Ok(())
    }

    pub fn mute(&mut self, key: &str, is_muted: bool) -> Result<(), Refusal> {
        self.position(key)?;

        let muted = &mut self.group.muted;
        if !is_muted {
            muted.retain(|other| other != key);
        } else if !muted.iter().any(|other| other == key) {
            muted.push(key.to_owned());
        }
        Ok(())
    }
}

impl TavernFolder {
    /// By its path, its file's name, or the name on the card.
    pub(super) fn find_card(&self, given: &Path) -> Result<PathBuf, FileError> {
        self.resolve_or(given, "characters", |path| Some(load_card(path).ok()?.name))
    }

    /// A group's file is named by its id, so its name has to be looked for inside.
    pub(super) fn find_group(&self, given: &Path) -> Result<PathBuf, FileError> {
        self.resolve_or(given, "groups", |path| {
            Some(load_group(path).ok()?.group.name)
        })
    }
}

impl Selection {
    pub fn find_card(&self, given: &Path) -> Result<PathBuf, FileError> {
        self.tavern()?.find_card(given)
    }

    pub fn find_group(&self, given: &Path) -> Result<PathBuf, FileError> {
        self.tavern()?.find_group(given)
    }

    /// What a group's file calls this card. SillyTavern looks for members in its own folder only.
    pub fn member_file(&self, given: &Path) -> Result<String, FileError> {
        let (tavern, path) = (self.tavern()?, self.find_card(given)?);
        load_card(&path)?;
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        match tavern.folder("characters") {
            Some(folder) if !folder.join(&name).is_file() => Err(FileError::new(
                &path,
                format!(
                    "a member's card must be in {}; import it first",
                    folder.display()
                ),
            )),
            _ => Ok(name),
        }
    }
}
