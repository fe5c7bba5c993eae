//! The file of a group: its members, how they take turns, and its chats.

use serde_json::{Value, json};

use super::card_key;
use crate::formats::Fault;
use crate::formats::json::{LooseJson, Object, carry_changes, fresh, into_object, parse, patch};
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

    Ok(GroupFile {
        id: file["id"].string(),
        group,
        members: file["members"].strings(),
        chats: file["chats"].strings(),
        open_chat: file["chat_id"].non_empty(),
    })
}

/// The text of a new group's file, with the keys that SillyTavern gives one.
pub fn new_group(file: &GroupFile) -> String {
    let mut members = into_object(json!({ "id": file.id, "name": file.group.name }));
    members.extend(written(file, &file.members));
    members.insert("auto_mode_delay".to_owned(), 5.into());
    fresh(&members.into())
}

/// The text of the group's file after a change. Keys that the change leaves alone keep their bytes.
pub fn change_group(text: &str, changed: &GroupFile) -> Result<String, Fault> {
    let before = read_group(text)?;
    let old = parse(text)?;
    let files = [
        &before.members[..],
        &changed.members,
        &old["disabled_members"].strings(),
    ]
    .concat();

    let mut new = old.clone();
    carry_changes(
        &mut new,
        &written(&before, &files),
        written(changed, &files),
    );

    // Older versions kept each chat's metadata here, by its name.
    if let Some((was, is)) = renamed_chat(&before, changed)
        && let Some(Value::Object(past)) = new.get_mut("past_metadata")
        && let Some(metadata) = past.shift_remove(was)
    {
        past.insert(is.clone(), metadata);
    }
    Ok(patch(text, &old, &new))
}

/// The old and the new name, if one chat went and another came.
fn renamed_chat<'g>(
    before: &'g GroupFile,
    after: &'g GroupFile,
) -> Option<(&'g String, &'g String)> {
    let old = before
        .chats
        .iter()
        .find(|chat| !after.chats.contains(chat))?;
    let new = after
        .chats
        .iter()
        .find(|chat| !before.chats.contains(chat))?;
    Some((old, new))
}

/// `files` holds the name of each muted member's file.
fn written(file: &GroupFile, files: &[String]) -> Object {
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
