//! Cards and groups on disk: finding them by name, making a group, and the edits of a group's members.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::packs;
use crate::formats::sillytavern::{GroupFile, new_group, read_card, read_group};
use crate::model::{Card, Diagnostic, Group, ProblemCode, Refusal};
use crate::store::files::{self, FileError, has_extension, read_text, stem};
use crate::store::tavern::TavernFolder;
use crate::store::{Selection, export_new};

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

/// What the user should know about a card that was read from `path`.
pub fn card_notices(path: &Path, card: &Card, has_tree: bool) -> Vec<Diagnostic> {
    let about = format!("{}: the card \"{}\"", path.display(), card.name);
    let mut notices = Vec::new();

    let has_book = card.embedded_book.is_some() || card.linked_book.is_some();
    if card.fields.values().all(String::is_empty) && !has_book && !has_tree {
        let message = format!("{about} has a name and no text in any field that is known");
        notices.push(Diagnostic::new(ProblemCode::NoText, message));
    }
    if !card.ignored.is_empty() {
        let keys = card.ignored.join(", ");
        let message = format!("{about} has fields that are ignored, as in SillyTavern: {keys}");
        notices.push(Diagnostic::new(ProblemCode::IgnoredField, message));
    }
    notices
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

    /// Two of one name could not be told apart by `--group`.
    fn check_no_group_is_named(&self, name: &str) -> Result<(), FileError> {
        for path in self.entries("groups") {
            if load_group(&path).is_ok_and(|file| file.group.name == name) {
                let cause = format!("this group is called \"{name}\" already; choose another name");
                return Err(FileError::new(&path, cause));
            }
        }
        Ok(())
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

    /// Writes the file of a new group of these cards, and returns its path. `name` may be the path of a JSON file.
    pub fn create_group(
        &self,
        name: &str,
        cards: &[PathBuf],
        settings: &Group,
    ) -> Result<PathBuf, FileError> {
        let tavern = self.tavern()?;
        let is_path = has_extension(name.as_ref(), "json");
        let id = Timestamp::now().as_millisecond().to_string();

        let mut file = GroupFile {
            group: settings.clone(),
            chats: vec![id.clone()],
            open_chat: Some(id.clone()),
            id,
            members: Vec::new(),
        };
        file.group.name = if is_path {
            stem(name.as_ref())
        } else {
            name.trim().to_owned()
        };
        for card in cards {
            let added = file.add(&self.member_file(card)?);
            added.map_err(|Refusal(reason)| FileError::new(card, reason))?;
        }

        // SillyTavern names a group's file by its id.
        let path = match tavern.folder("groups") {
            Some(folder) if !is_path && !file.group.name.is_empty() => {
                tavern.check_no_group_is_named(&file.group.name)?;
                folder.join(format!("{}.json", file.id))
            }
            _ => tavern.new_file("groups", name)?,
        };
        export_new(&self.folders, &path, &new_group(&file))?;
        Ok(path)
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
