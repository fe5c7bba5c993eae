//! A group of characters.

use serde_json::{Value, json};

use super::card_key;
use crate::formats::Fault;
use crate::formats::json::{Loose, Object, carry_changes, into_object, parse, patch};
use crate::model::group::Strategy;
use crate::model::{Group, GroupMode};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupFile {
    pub id: String,
    pub group: Group,
    /// The names of their cards' files.
    pub members: Vec<String>,
    /// The names of its chats, and of the one that SillyTavern opens.
    pub chats: Vec<String>,
    pub open_chat: Option<String>,
}

pub fn read_group(text: &str) -> Result<GroupFile, Fault> {
    let file: Value = parse(text)?;
    let members = file["members"].strings();
    if !file["members"].is_array() {
        return Err(Fault::new("this is not a group: it has no members"));
    }
    let group = Group {
        name: file["name"].string(),
        muted: file["disabled_members"]
            .strings()
            .iter()
            .map(|file| card_key(file))
            .collect(),
        mode: file["generation_mode"]
            .count()
            .and_then(GroupMode::from_repr)
            .unwrap_or_default(),
        prefix: file["generation_mode_join_prefix"].string(),
        suffix: file["generation_mode_join_suffix"].string(),
        strategy: file["activation_strategy"]
            .count()
            .and_then(Strategy::from_repr)
            .unwrap_or_default(),
        allows_self_responses: file["allow_self_responses"].is_truthy(),
    };
    let (chats, open_chat) = (file["chats"].strings(), file["chat_id"].non_empty());
    Ok(GroupFile {
        id: file["id"].string(),
        group,
        members,
        chats,
        open_chat,
    })
}

/// The text of the group's file after a change. Keys that the change leaves alone keep their bytes.
pub fn change_group(text: &str, changed: &GroupFile) -> Result<String, Fault> {
    let (before, old) = (read_group(text)?, parse(text)?);
    let files = [
        &before.members[..],
        &changed.members,
        &old["disabled_members"].strings(),
    ]
    .concat();
    let mut new = old.clone();
    carry_changes(&mut new, &keys(&before, &files), keys(changed, &files));
    if let (Some(was), Some(is)) = (
        before
            .chats
            .iter()
            .find(|chat| !changed.chats.contains(chat)),
        renamed(&before, changed),
    ) && let Some(past) = new.get_mut("past_metadata").and_then(Value::as_object_mut)
        && let Some(metadata) = past.shift_remove(was)
    {
        // Older versions kept each chat's metadata here, by its name.
        past.insert(is.clone(), metadata);
    }
    Ok(patch(text, &old, &new))
}

fn renamed<'g>(before: &GroupFile, after: &'g GroupFile) -> Option<&'g String> {
    after.chats.iter().find(|chat| !before.chats.contains(chat))
}

/// `files` holds the name of each muted member's file.
fn keys(file: &GroupFile, files: &[String]) -> Object {
    let group = &file.group;
    let muted: Vec<_> = group
        .muted
        .iter()
        .filter_map(|key| files.iter().find(|file| card_key(file) == *key))
        .collect();
    into_object(json!({
        "members": file.members,
        "disabled_members": muted,
        "generation_mode": group.mode as u8,
        "generation_mode_join_prefix": group.prefix,
        "generation_mode_join_suffix": group.suffix,
        "activation_strategy": group.strategy as u8,
        "allow_self_responses": group.allows_self_responses,
        "chats": file.chats,
        "chat_id": file.open_chat,
    }))
}
