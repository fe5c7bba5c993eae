//! Chats on disk: listing, converting, branching and renaming. No chat is ever written over by another.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::cards::{Rewrite, load_group, plan_group_change};
use crate::formats::chats::links::{Editable, Fork, relinked};
use crate::formats::chats::{Speakers, Transcript, to_json_lines, to_plain_text};
use crate::formats::sillytavern::{GroupFile, relink_card};
use crate::formats::{Decoded, Fault};
use crate::model::{Diagnostic, ProblemCode};
use crate::store::Selection;
use crate::store::file_names::renamed;
use crate::store::files::{self, FileError, folder_of, has_extension, stem};
use crate::store::state::bookmarks;

pub(super) const GROUP_CHATS: &str = "group chats";

/// A chat that is cut off in mid-write may end within a character. Returns its text, and the bytes of that character.
fn decode(bytes: &[u8]) -> Result<(Decoded, &[u8]), Fault> {
    let cut = std::str::from_utf8(bytes)
        .err()
        .filter(|error| error.error_len().is_none());
    let (whole, rest) = bytes.split_at(cut.map_or(bytes.len(), |error| error.valid_up_to()));
    Ok((Decoded::new(whole)?, rest))
}

pub(in crate::store) fn read_text(path: &Path) -> Result<Decoded, FileError> {
    Ok(decode(&files::read(path)?).map_err(FileError::of(path))?.0)
}

fn plan(
    path: &Path,
    change: impl FnOnce(&Decoded) -> Result<String, Fault>,
) -> Result<Rewrite, FileError> {
    Rewrite::plan(path, |bytes| {
        let (file, rest) = decode(bytes)?;
        Ok([&file.encode(&change(&file)?), rest].concat())
    })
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
    fs::metadata(path)
        .and_then(|file| file.modified())
        .ok()?
        .try_into()
        .ok()
}

/// The chat beside `path` that a link in it names.
pub fn linked(path: &Path, name: &str) -> Result<PathBuf, FileError> {
    let is_linked = |other: &PathBuf| stem(other) == name;
    let absent = || {
        FileError::new(
            path,
            format!("it links to the chat \"{name}\", which is not in its folder"),
        )
    };
    chats_in(folder_of(path))
        .into_iter()
        .find(is_linked)
        .ok_or_else(absent)
}

pub struct ChatSummary {
    pub messages: usize,
    pub parent: Option<String>,
    pub notices: Vec<Diagnostic>,
}

pub fn summary(path: &Path) -> Result<ChatSummary, FileError> {
    let file = read_text(path)?;
    let Transcript {
        header,
        messages,
        mut notices,
        ..
    } = Transcript::read(&file.text).map_err(FileError::of(path))?;
    notices.retain(|notice| notice.code == ProblemCode::ChatCutOff);
    Ok(ChatSummary {
        parent: header.and_then(|header| {
            Some(
                header.value["chat_metadata"]["main_chat"]
                    .as_str()?
                    .to_owned(),
            )
        }),
        notices: naming(path, notices).collect(),
        messages: messages.len(),
    })
}

pub struct ConvertedChat {
    /// Each file that was written, and how many messages it holds.
    pub written: Vec<(PathBuf, usize)>,
    pub notices: Vec<Diagnostic>,
}

/// Writes JSON lines or plain text, by the ending of `to`. Further conversations in the file get numbered names.
pub fn convert(
    from: &Path,
    to: &Path,
    speakers: &Speakers,
    now: Timestamp,
) -> Result<ConvertedChat, FileError> {
    let is_plain = has_extension(to, "txt");
    if !is_plain && !has_extension(to, "jsonl") {
        return Err(FileError::new(
            to,
            "end the name in .jsonl for SillyTavern, or in .txt for plain text",
        ));
    }
    let file = read_text(from)?;
    let first = Transcript::read(&file.text).map_err(FileError::of(from))?;
    if first.header.is_none() && first.messages.is_empty() && first.further.is_empty() {
        return Err(FileError::new(
            from,
            "this is not a chat: it holds no messages",
        ));
    }
    let extension = to.extension().unwrap_or_default().to_string_lossy();
    let numbered =
        (2..).map(|number| to.with_file_name(format!("{} {number}.{extension}", stem(to))));
    let outputs: Vec<(&Transcript, PathBuf)> = [(&first, to.to_owned())]
        .into_iter()
        .chain(first.further.iter().zip(numbered))
        .collect();
    if let Some((_, taken)) = outputs.iter().find(|(_, path)| path.exists()) {
        return Err(FileError::new(
            taken,
            "it already exists, and no chat is written over; choose another name",
        ));
    }
    let mut notices = first.notices.clone();
    let attached = first
        .messages
        .iter()
        .filter(|line| line.has_attachments())
        .count();
    if attached > 0 {
        let message = format!("attachments are left out, from {attached} of its messages");
        notices.push(Diagnostic::new(ProblemCode::Attachments, message));
    }
    let mut written = Vec::new();
    for (chat, path) in outputs {
        let text = if is_plain {
            to_plain_text(chat, speakers)
        } else {
            to_json_lines(chat, speakers, now)
        };
        files::write_new(&path, text.as_bytes())?;
        written.push((path, chat.messages.len()));
    }
    Ok(ConvertedChat {
        written,
        notices: naming(from, notices).collect(),
    })
}

/// Makes the chat's scenario replace its cards'. An empty text ends that.
pub fn save_scenario(path: &Path, in_group: bool, text: &str) -> Result<Rewrite, FileError> {
    let scenario = Some(text).filter(|text| !text.is_empty());
    plan(path, |file| {
        Ok(Editable::read(&file.text, in_group)?.with_metadata("scenario", scenario))
    })?
    .apply()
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

/// The card that a chat in a user's folder belongs to.
pub(super) fn card_of(chat: &Path) -> Option<PathBuf> {
    let home = home_of(chat);
    let user = home
        .parent()
        .filter(|chats| chats.ends_with("chats"))?
        .parent()?;
    let name = format!("{}.png", home.file_name()?.to_str()?);
    Some(user.join("characters").join(name)).filter(|card| card.is_file())
}

/// The group that lists a chat in a user's folder.
pub(super) fn group_of(chat: &Path) -> Option<PathBuf> {
    let (home, name) = (home_of(chat), stem(chat));
    let lists_it =
        |group: GroupFile| group.chats.contains(&name) || group.open_chat.as_ref() == Some(&name);
    let groups = files::entries(
        &home
            .parent()
            .filter(|_| home.ends_with(GROUP_CHATS))?
            .join("groups"),
    );
    groups
        .into_iter()
        .find(|path| load_group(path).is_ok_and(lists_it))
}

/// Makes all the changes, or takes back those that it has made.
fn apply_all(changes: Vec<Rewrite>) -> Result<Vec<PathBuf>, FileError> {
    let mut done: Vec<Rewrite> = Vec::new();
    for change in changes.into_iter().filter(Rewrite::changes_anything) {
        match change.apply() {
            Ok(change) => done.push(change),
            Err(error) => {
                done.into_iter().for_each(|change| _ = change.undo());
                return Err(error);
            }
        }
    }
    Ok(done.into_iter().map(|change| change.path).collect())
}

pub struct RenamedChat {
    pub path: PathBuf,
    /// The chats, the group and the card that named it.
    pub repaired: Vec<PathBuf>,
    /// Chats beside it that could not be looked through.
    pub unread: Vec<FileError>,
}

impl Selection {
    /// The chats of the group or the card. With neither, all in the user's folder.
    pub fn chats(&self) -> Result<Vec<PathBuf>, FileError> {
        let tavern = self.tavern()?;
        let within = |folder: &str| {
            tavern
                .folder(folder)
                .map_or(Vec::new(), |folder| chats_in(&folder))
        };
        if let Some(given) = &self.files.group {
            let GroupFile {
                chats, open_chat, ..
            } = load_group(&tavern.find_group(given)?)?;
            let is_listed = |path: &PathBuf| {
                chats
                    .iter()
                    .chain(&open_chat)
                    .any(|name| *name == stem(path))
            };
            return Ok(within(GROUP_CHATS).into_iter().filter(is_listed).collect());
        }
        Ok(match &self.files.cards[..] {
            [card] => within(&format!("chats/{}", stem(&tavern.find_card(card)?))),
            _ => tavern
                .entries("chats")
                .iter()
                .flat_map(|folder| chats_in(folder))
                .chain(within(GROUP_CHATS))
                .collect(),
        })
    }

    /// By its path, or by its name among `chats`.
    pub fn find_chat(&self, given: &Path) -> Result<PathBuf, FileError> {
        if given.is_file() || self.files.tavern.is_none() {
            return Ok(given.to_owned());
        }
        let is_named =
            |path: &PathBuf| path.file_stem() == Some(given.as_os_str()) || path.ends_with(given);
        match &self
            .chats()?
            .into_iter()
            .filter(is_named)
            .collect::<Vec<_>>()[..]
        {
            [only] => Ok(only.clone()),
            [] => Err(FileError::new(
                given,
                "there is no such file or chat; `promptree chat list` lists them",
            )),
            _ => Err(FileError::new(
                given,
                "several chats have that name; add --card or --group",
            )),
        }
    }

    fn group_listing(&self, chat: &Path) -> Result<Option<PathBuf>, FileError> {
        group_of(chat)
            .map(Ok)
            .or_else(|| {
                self.files
                    .group
                    .as_deref()
                    .map(|given| self.find_group(given))
            })
            .transpose()
    }

    /// A new chat beside `parent` that ends with its message `at`, or with its last. Returns the new chat's path.
    pub fn fork_chat(
        &self,
        parent: &Path,
        kind: Fork,
        at: Option<usize>,
        name: &str,
    ) -> Result<PathBuf, FileError> {
        let (path, group) = (renamed(parent, name, "jsonl")?, self.group_listing(parent)?);
        let (name, in_group) = (
            stem(&path),
            group.is_some() || home_of(parent).ends_with(GROUP_CHATS),
        );
        let mut child = Vec::new();
        let link = plan(parent, |file| {
            let chat = Editable::read(&file.text, in_group)?;
            let last = chat
                .message_count()
                .checked_sub(1)
                .ok_or(Fault::new("it has no messages yet"))?;
            let at = at.unwrap_or(last);
            if at > last {
                return Err(Fault::new(format!(
                    "it has no message {at}; they are numbered from 0 to {last}"
                )));
            }
            child = file.encode(&chat.fork(at, &stem(parent), &uuid::Uuid::new_v4().to_string()));
            Ok(chat.with_link(at, kind, &name))
        })?;
        let list = |file: &mut GroupFile| {
            file.chats
                .extend((!file.chats.contains(&name)).then(|| name.clone()));
            Ok(())
        };
        let listing = group
            .map(|group| plan_group_change(&group, list))
            .transpose()?;
        files::write_new(&path, &child)?;
        apply_all([link].into_iter().chain(listing).collect())
            .inspect_err(|_| _ = fs::remove_file(&path))?;
        bookmarks::share_pin(&self.folders, parent, &path)?;
        Ok(path)
    }

    /// Renames the file, and everything that names it.
    pub fn rename_chat(&self, old_path: &Path, name: &str) -> Result<RenamedChat, FileError> {
        Transcript::read(&read_text(old_path)?.text).map_err(FileError::of(old_path))?;
        let path = renamed(
            old_path,
            name,
            &old_path.extension().unwrap_or_default().to_string_lossy(),
        )?;
        let (old, new) = (stem(old_path), stem(&path));
        let (mut changes, mut unread) = (Vec::new(), Vec::new());
        for chat in chats_in(folder_of(old_path)) {
            match plan(&chat, |file| {
                Ok(relinked(&file.text, &old, &new).into_owned())
            }) {
                Ok(change) => changes.extend(Some(change).filter(Rewrite::changes_anything)),
                Err(error) => unread.push(error),
            }
        }
        let relist = |file: &mut GroupFile| {
            let names = file.chats.iter_mut().chain(&mut file.open_chat);
            names
                .filter(|name| **name == old)
                .for_each(|name| name.clone_from(&new));
            Ok(())
        };
        changes.extend(
            self.group_listing(old_path)?
                .map(|group| plan_group_change(&group, relist))
                .transpose()?,
        );
        match card_of(old_path)
            .map(|card| Rewrite::plan(&card, |bytes| relink_card(bytes, &old, &new)))
            .transpose()
        {
            Ok(change) => changes.extend(change),
            Err(error) => unread.push(error),
        }
        let (known_as, undoing) = (bookmarks::key(old_path), changes.clone());
        let repaired = apply_all(changes)?;
        if let Err(error) = fs::rename(old_path, &path) {
            undoing.into_iter().for_each(|change| _ = change.undo());
            return Err(FileError::io(old_path, "rename", &error));
        }
        bookmarks::follow_rename(&self.folders, &known_as, &path)?;
        Ok(RenamedChat {
            path,
            repaired,
            unread,
        })
    }
}
