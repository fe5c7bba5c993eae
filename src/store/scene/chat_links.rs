//! Branches and renames chats. The chats, groups and cards that link to one change in the same save.

use std::path::{Path, PathBuf};

use super::chats::{ChatStore, card_of, chats_in, decode, group_of, is_group_chat, read_text};
use crate::formats::chats::Transcript;
use crate::formats::chats::links::{EditableChat, Fork, relinked};
use crate::formats::sillytavern::{GroupFile, change_group, read_group, relink_card};
use crate::formats::{Decoded, Fault};
use crate::store::SavePlan;
use crate::store::file_names::unused_path;
use crate::store::files::{self, FileError, folder_of, stem};
use crate::store::state::bookmarks;

pub struct RenamedChat {
    pub path: PathBuf,
    /// The chats, the group and the card that named it.
    pub repaired: Vec<PathBuf>,
    /// The files that could not be looked through for links.
    pub unread: Vec<FileError>,
}

impl RenamedChat {
    fn note(&mut self, path: PathBuf, has_changed: Result<bool, FileError>) {
        match has_changed {
            Ok(true) => self.repaired.push(path),
            Ok(false) => {}
            Err(error) => self.unread.push(error),
        }
    }
}

impl ChatStore<'_> {
    /// Makes a chat beside `parent` that ends with its message `at`, or with its last. Returns the new chat's path.
    pub fn fork(
        &self,
        parent: &Path,
        kind: Fork,
        at: Option<usize>,
        name: &str,
    ) -> Result<PathBuf, FileError> {
        let path = unused_path(parent, name, "jsonl")?;
        let name = stem(&path);
        let group = self.group_that_lists(parent)?;
        let in_group = group.is_some() || is_group_chat(parent);

        let mut plan = SavePlan::new(self.folders);
        let bytes = match plan.read(parent)? {
            Some(bytes) => bytes,
            // This says why there is nothing to read.
            None => files::read(parent)?,
        };
        let (file, cut_off) = decode(&bytes).map_err(FileError::of(parent))?;
        let chat = EditableChat::read(&file.text, in_group).map_err(FileError::of(parent))?;
        let at = fork_point(chat.message_count(), at).map_err(FileError::of(parent))?;

        let child = chat.fork(at, &stem(parent), &uuid::Uuid::new_v4().to_string());
        plan.create(&path, file.encode(&child))?;
        let linked = file.encode(&chat.with_link(at, kind, &name));
        plan.write(parent, [&linked, cut_off].concat())?;

        if let Some(group) = &group {
            plan_chat_list_change(&mut plan, group, |group| {
                if !group.chats.contains(&name) {
                    group.chats.push(name);
                }
            })?;
        }
        bookmarks::plan_pin_copy(&mut plan, self.folders, parent, &path)?;

        plan.run().map_err(|error| error.at(&path))?;
        Ok(path)
    }

    /// Renames the file, and everything that names it.
    pub fn rename(&self, old_path: &Path, name: &str) -> Result<RenamedChat, FileError> {
        // Only a chat is renamed.
        Transcript::read(&read_text(old_path)?.text).map_err(FileError::of(old_path))?;

        let extension = old_path.extension().unwrap_or_default().to_string_lossy();
        let mut renamed = RenamedChat {
            path: unused_path(old_path, name, &extension)?,
            repaired: Vec::new(),
            unread: Vec::new(),
        };
        let old = stem(old_path);
        let new = stem(&renamed.path);
        let old_key = bookmarks::key(old_path);

        let mut plan = SavePlan::new(self.folders);
        for chat in chats_in(folder_of(old_path)) {
            let has_changed = plan.change(&chat, |bytes| relink_chat(bytes, &old, &new));
            renamed.note(chat, has_changed);
        }
        if let Some(group) = self.group_that_lists(old_path)?
            && plan_chat_list_change(&mut plan, &group, |group| relist(group, &old, &new))?
        {
            renamed.repaired.push(group);
        }
        if let Some(card) = card_of(old_path) {
            let has_changed = plan.change(&card, |bytes| relink_card(bytes, &old, &new));
            renamed.note(card, has_changed);
        }

        plan.rename(old_path, &renamed.path)?;
        bookmarks::plan_pins_rename(&mut plan, self.folders, &old_key, &renamed.path)?;
        plan.run().map_err(|error| error.at(old_path))?;

        bookmarks::rename_in_recent(self.folders, &old_key, &renamed.path);
        Ok(renamed)
    }

    /// The group in the chat's own user folder, else the one that is selected.
    fn group_that_lists(&self, chat: &Path) -> Result<Option<PathBuf>, FileError> {
        match (group_of(chat), &self.files.group) {
            (Some(group), _) => Ok(Some(group)),
            (None, Some(given)) => Ok(Some(self.open_tavern()?.find_group(given)?)),
            (None, None) => Ok(None),
        }
    }
}

/// The index of the last message that a fork keeps.
fn fork_point(message_count: usize, wanted: Option<usize>) -> Result<usize, Fault> {
    let Some(last) = message_count.checked_sub(1) else {
        return Err(Fault::new("it has no messages yet"));
    };

    match wanted {
        Some(at) if at > last => Err(Fault::new(format!(
            "it has no message {at}; they are numbered from 0 to {last}"
        ))),
        Some(at) => Ok(at),
        None => Ok(last),
    }
}

fn relink_chat(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>, Fault> {
    let (file, cut_off) = decode(bytes)?;
    let text = relinked(&file.text, old, new);
    Ok([&file.encode(&text), cut_off].concat())
}

fn relist(group: &mut GroupFile, old: &str, new: &str) {
    for name in group.chats.iter_mut().chain(&mut group.open_chat) {
        if name == old {
            *name = new.to_owned();
        }
    }
}

/// Returns whether the group's file changes.
fn plan_chat_list_change(
    plan: &mut SavePlan,
    group: &Path,
    change: impl FnOnce(&mut GroupFile),
) -> Result<bool, FileError> {
    plan.change(group, |bytes| {
        let file = Decoded::new(bytes)?;
        let mut group = read_group(&file.text)?;
        change(&mut group);
        Ok(file.encode(&change_group(&file.text, &group)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{TestHome, assert_all_or_nothing};

    const FIRST: &str = "user/group chats/first.jsonl";
    const GROUP: &str = "user/groups/1.json";

    fn home() -> TestHome {
        let home = TestHome::new();
        home.write(
            FIRST,
            "{\"name\":\"Ann\",\"is_user\":true,\"mes\":\"Hi\"}\n",
        );
        home.write(
            GROUP,
            r#"{"id":"1","name":"Crew","members":["a.png"],"chats":["first"],"chat_id":"first"}"#,
        );
        home
    }

    #[test]
    fn a_branch_is_linked_and_listed_or_not_made() {
        let branch = |home: &TestHome| {
            let selection = home.selection("");
            let parent = home.path(FIRST);
            selection
                .chats()
                .fork(&parent, Fork::Branch, None, "second")
        };

        assert_all_or_nothing(home, branch, |home| {
            assert!(home.read("user/group chats/second.jsonl").contains("Hi"));
            assert!(home.read(FIRST).contains("second"));
            assert!(home.read(GROUP).contains("second"));
        });
    }

    #[test]
    fn a_chat_is_renamed_in_its_group_too_or_not_at_all() {
        let rename = |home: &TestHome| home.selection("").chats().rename(&home.path(FIRST), "new");

        assert_all_or_nothing(home, rename, |home| {
            assert!(home.read("user/group chats/new.jsonl").contains("Hi"));
            assert!(!home.path(FIRST).exists());
            assert!(!home.read(GROUP).contains("first"));
        });
    }
}
