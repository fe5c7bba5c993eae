//! A pack's cards and its chat.

use std::sync::Arc;

use serde_json::Value;

use super::chat::active_messages;
use super::manager::{lasting_id, manager_id, manager_of};
use super::pack::{PackJson, chats_in};
use super::read::read_manager;
use super::validate::parse;
use crate::formats::Fault;
use crate::formats::json::{LooseJson, patch};
use crate::model::{
    Card, CardField, Chat, Diagnostic, Participation, Preset, PresetFormat, Severity, compat,
};

pub struct PackScene {
    /// In the chat's order.
    pub cards: Vec<PackCard>,
    pub chat: Option<Chat>,
    pub notices: Vec<Diagnostic>,
}

pub struct PackCard {
    pub card: Card,
    pub participation: Participation,
    /// The id of the manager that its tree is.
    pub manager: Option<String>,
}

/// A pack that is about one card gives that card. Any other gives its chat, with the cards in it.
pub fn read_scene(text: &str) -> Result<PackScene, Fault> {
    let pack = &parse(text)?;
    let primary = pack.at("pack").at("primaryAssetId");
    let chat = chats_in(pack)
        .find(|chat| primary == chat.asset())
        .or(chats_in(pack).next());
    let members = members(pack, chat, pack.find("cards", primary));

    let mut notices = Vec::new();
    let mut cards = Vec::new();
    for member in &members {
        cards.push(read_member(pack, member, &mut notices)?);
    }

    let user = members
        .iter()
        .find(|member| member.in_chat.is_some() && member.is("isSelectedForInput"));
    let chat = chat.map(|chat| Chat {
        name: name_of(chat),
        user: user.map(|member| name_of(member.card)),
        messages: active_messages(pack, chat),
        ..Chat::default()
    });
    Ok(PackScene {
        cards,
        chat,
        notices,
    })
}

/// A card that takes part in the scene.
struct StoredMember<'v> {
    card: &'v Value,
    /// Its element of the chat's `chatCards`, if it is there through the chat.
    in_chat: Option<&'v Value>,
}

impl StoredMember<'_> {
    /// One of its switches in the chat. Outside a chat they are all on.
    fn is(&self, key: &str) -> bool {
        self.in_chat.is_none_or(|entry| entry.at(key) == true)
    }
}

/// The chat's cards, unless the card that the pack is about is not among them. With neither, all of the pack's cards.
fn members<'v>(
    pack: &'v Value,
    chat: Option<&'v Value>,
    main_card: Option<&'v Value>,
) -> Vec<StoredMember<'v>> {
    let mut members = Vec::new();
    for entry in chat.iter().flat_map(|chat| chat.at("chatCards").items()) {
        if let Some(card) = pack.find("cards", entry.at("cardAssetId")) {
            members.push(StoredMember {
                card,
                in_chat: Some(entry),
            });
        }
    }

    let alone = |card| StoredMember {
        card,
        in_chat: None,
    };
    match main_card {
        Some(main) if members.iter().all(|member| member.card != main) => vec![alone(main)],
        None if members.is_empty() => pack.at("cards").items().iter().map(alone).collect(),
        _ => members,
    }
}

fn read_member(
    pack: &Value,
    member: &StoredMember,
    notices: &mut Vec<Diagnostic>,
) -> Result<PackCard, Fault> {
    let stored = member.card;
    let name = name_of(stored);
    let manager = manager_of(pack, stored);

    let mut tree = None;
    if let Some(manager) = manager {
        let parsed = read_manager(pack, manager, &name)?;
        for notice in parsed.notices {
            let message = format!("in the card \"{name}\": {notice}");
            notices.push(Diagnostic::new(notice.code, message).with_severity(Severity::Warning));
        }
        tree = Some(Arc::new(Preset {
            format: PresetFormat::Card,
            ..parsed.preset
        }));
    }

    Ok(PackCard {
        card: Card {
            key: key_of(pack, stored),
            version: stored.at("metadata").at("version").string(),
            fields: [(CardField::Description, stored.at("description").string())].into(),
            note_depth: compat::DEPTH,
            name,
            ..Card::default()
        },
        participation: Participation {
            in_context: member.is("isSelectedForContext"),
            replies: member.is("isSelectedForGenerated"),
            tree,
        },
        manager: manager.map(|manager| manager_id(pack, manager)),
    })
}

/// The pack, with another text in a field of the card that has this key.
pub fn with_card_field(
    text: &str,
    key: &str,
    field: CardField,
    words: &str,
) -> Result<String, Fault> {
    if field != CardField::Description {
        return Err(Fault::new(format!(
            "a card in a pack has a description and prompts, and no {}",
            field.label()
        )));
    }

    let stored = parse(text)?;
    let index = stored
        .at("cards")
        .items()
        .iter()
        .position(|card| key_of(&stored, card) == key);
    let index = index.ok_or_else(|| Fault::new(format!("this pack has no card \"{key}\"")))?;

    let mut pack = stored.clone();
    *pack.list("cards")[index].slot("description") = words.into();
    Ok(patch(text, &stored, &pack))
}

pub(super) fn name_of(entity: &Value) -> String {
    entity
        .at("name")
        .non_empty()
        .unwrap_or_else(|| "Unnamed".to_owned())
}

/// Its name, unless another card has that too.
pub(super) fn key_of(pack: &Value, card: &Value) -> String {
    let namesakes = pack
        .at("cards")
        .items()
        .iter()
        .filter(|other| name_of(other) == name_of(card))
        .count();
    if namesakes == 1 {
        name_of(card)
    } else {
        lasting_id(card)
    }
}
