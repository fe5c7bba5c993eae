//! Finds and reads the chats on disk.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::cards::load_group;
use crate::formats::chats::Transcript;
use crate::formats::chats::links::Fork;
use crate::formats::sillytavern::GroupFile;
use crate::formats::{Decoded, Fault};
use crate::model::{Diagnostic, ProblemCode};
use crate::store::files::{self, FileError, folder_of, has_extension, stem};
use crate::store::tavern::{TavernFolder, is_named};
use crate::store::{Folders, SceneFiles};

pub(super) const GROUP_CHATS: &str = "group chats";

/// A chat that is cut off in mid-write may end within a character. Returns its text, and the bytes of that character.
pub(super) fn decode(bytes: &[u8]) -> Result<(Decoded, &[u8]), Fault> {
    if imagesize::image_type(bytes).is_ok() && std::str::from_utf8(bytes).is_err() {
        return Err(Fault::new(
            "this is a picture, and no chat; a character card is given with --card",
        ));
    }

    let end = match std::str::from_utf8(bytes) {
        Err(error) if error.error_len().is_none() => error.valid_up_to(),
        _ => bytes.len(),
    };
    let (whole, rest) = bytes.split_at(end);
    Ok((Decoded::new(whole)?, rest))
}

pub(in crate::store) fn read_text(path: &Path) -> Result<Decoded, FileError> {
    let bytes = files::read(path)?;
    let (file, _) = decode(&bytes).map_err(FileError::of(path))?;
    Ok(file)
}

/// Puts the file's name before each message.
pub(in crate::store) fn naming(
    path: &Path,
    notices: Vec<Diagnostic>,
) -> impl Iterator<Item = Diagnostic> {
    notices.into_iter().map(|notice| Diagnostic {
        message: format!("{}: {}", path.display(), notice.message),
        ..notice
    })
}

pub fn chats_in(folder: &Path) -> Vec<PathBuf> {
    files::entries(folder)
        .into_iter()
        .filter(|path| has_extension(path, "jsonl"))
        .collect()
}

pub fn modified(path: &Path) -> Option<Timestamp> {
    let time = fs::metadata(path).ok()?.modified().ok()?;
    time.try_into().ok()
}

/// The chat beside `path` that a link in it names.
pub fn linked(path: &Path, name: &str) -> Result<PathBuf, FileError> {
    for other in chats_in(folder_of(path)) {
        if stem(&other) == name {
            return Ok(other);
        }
    }
    let message = format!("it links to the chat \"{name}\", which is not in its folder");
    Err(FileError::new(path, message))
}

pub struct ChatSummary {
    pub messages: usize,
    pub parent: Option<String>,
    pub notices: Vec<Diagnostic>,
}

pub fn summary(path: &Path) -> Result<ChatSummary, FileError> {
    let file = read_text(path)?;
    let mut chat = Transcript::read(&file.text).map_err(FileError::of(path))?;
    chat.notices
        .retain(|notice| notice.code == ProblemCode::ChatCutOff);

    let parent = match &chat.header {
        Some(header) => header.value["chat_metadata"]["main_chat"].as_str(),
        None => None,
    };
    Ok(ChatSummary {
        messages: chat.messages.len(),
        parent: parent.map(str::to_owned),
        notices: naming(path, chat.notices).collect(),
    })
}

/// The name that a new branch or checkpoint of this chat gets, unless it is given one.
pub fn free_name(parent: &Path, kind: Fork) -> String {
    let is_free = |name: &String| !parent.with_file_name(format!("{name}.jsonl")).exists();
    kind.names(&stem(parent)).find(is_free).unwrap_or_default()
}

/// The folder that holds the chat, even if its path does not spell that out.
fn home_of(chat: &Path) -> PathBuf {
    folder_of(chat)
        .canonicalize()
        .unwrap_or_else(|_| folder_of(chat).to_owned())
}

pub(super) fn is_group_chat(chat: &Path) -> bool {
    home_of(chat).ends_with(GROUP_CHATS)
}

/// The card that a chat in a user's folder belongs to: `chats/NAME/` goes with `characters/NAME.png`.
pub(in crate::store) fn card_of(chat: &Path) -> Option<PathBuf> {
    let home = home_of(chat);
    let chats = home.parent()?;
    if !chats.ends_with("chats") {
        return None;
    }

    let name = format!("{}.png", home.file_name()?.to_str()?);
    let card = chats.with_file_name("characters").join(name);
    if card.is_file() { Some(card) } else { None }
}

/// The group that lists a chat in a user's folder.
pub(in crate::store) fn group_of(chat: &Path) -> Option<PathBuf> {
    if !is_group_chat(chat) {
        return None;
    }

    files::entries(&home_of(chat).with_file_name("groups"))
        .into_iter()
        .find(|path| load_group(path).is_ok_and(|group| lists(&group, chat)))
}

fn lists(group: &GroupFile, chat: &Path) -> bool {
    let name = stem(chat);
    group.chats.contains(&name) || group.open_chat == Some(name)
}

/// The chats that go with the selected card or group.
pub struct ChatStore<'a> {
    pub(super) folders: &'a Folders,
    pub(super) files: &'a SceneFiles,
}

impl<'a> ChatStore<'a> {
    pub(in crate::store) fn new(folders: &'a Folders, files: &'a SceneFiles) -> Self {
        Self { folders, files }
    }

    /// The chats of the group or the card. With neither, all those in the user's folder.
    pub fn list(&self) -> Result<Vec<PathBuf>, FileError> {
        let tavern = self.open_tavern()?;

        let mut paths = Vec::new();
        if let Some(given) = &self.files.group {
            let group = load_group(&tavern.find_group(given)?)?;
            paths = tavern.entries(GROUP_CHATS);
            paths.retain(|path| lists(&group, path));
        } else if let [card] = &self.files.cards[..] {
            let name = stem(&tavern.find_card(card)?);
            paths = tavern.entries(&format!("chats/{name}"));
        } else {
            for folder in tavern.entries("chats") {
                paths.extend(files::entries(&folder));
            }
            paths.extend(tavern.entries(GROUP_CHATS));
        }

        paths.retain(|path| has_extension(path, "jsonl"));
        Ok(paths)
    }

    /// Finds a chat by its path, or by its name among those that `list` gives.
    pub fn find(&self, given: &Path) -> Result<PathBuf, FileError> {
        if given.is_file() || self.files.tavern.is_none() {
            return Ok(given.to_owned());
        }

        let mut paths = self.list()?;
        paths.retain(|path| is_named(path, given));
        let cause = match &paths[..] {
            [only] => return Ok(only.clone()),
            [] => "there is no such file or chat; `promptree chat list` lists them",
            _ => "several chats have that name; add --card or --group",
        };
        Err(FileError::new(given, cause))
    }

    pub(super) fn open_tavern(&self) -> Result<TavernFolder, FileError> {
        TavernFolder::open_if_given(self.files.tavern.as_deref())
    }
}
