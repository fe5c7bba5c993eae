//! A group of characters.

use serde_json::Value;

use super::card_key;
use crate::formats::Fault;
use crate::formats::json::{Loose, parse};
use crate::model::{Group, GroupMode};

pub struct GroupFile {
    pub id: String,
    pub group: Group,
    /// The names of their cards' files.
    pub members: Vec<String>,
}

pub fn read_group(text: &str) -> Result<GroupFile, Fault> {
    let file: Value = parse(text)?;
    let members = file["members"].strings();
    if members.is_empty() {
        return Err(Fault::new("this is not a group: it has no members"));
    }
    let group = Group {
        name: file["name"].string(),
        muted: file["disabled_members"].strings().iter().map(|file| card_key(file)).collect(),
        mode: file["generation_mode"].count().and_then(GroupMode::from_repr).unwrap_or_default(),
        prefix: file["generation_mode_join_prefix"].string(),
        suffix: file["generation_mode_join_suffix"].string(),
    };
    Ok(GroupFile { id: file["id"].string(), group, members })
}
