//! A pack's cards and its chat.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::item::read_role;
use super::manager::{lasting_id, manager_id, manager_of};
use super::pack::{Keyed, parse};
use super::read::read_manager;
use crate::formats::Fault;
use crate::formats::json::{Loose, patch};
use crate::model::{
    Card, CardField, Chat, ChatMessage, Diagnostic, Participation, Preset, PresetFormat, Role,
    Severity, compat,
};

pub struct PackScene {
    /// In the chat's order.
    pub cards: Vec<CastCard>,
    pub chat: Option<Chat>,
    pub notices: Vec<Diagnostic>,
}

pub struct CastCard {
    pub card: Card,
    pub casting: Participation,
    /// The id of the manager that its tree is.
    pub manager: Option<String>,
}

/// A pack that is about one card gives that card. Any other gives its chat, with the cards in it.
pub fn read_scene(text: &str) -> Result<PackScene, Fault> {
    let pack = &parse(text)?;
    let primary = pack.at("pack").at("primaryAssetId");
    let chats = || {
        ["chats", "chatPresets"]
            .into_iter()
            .flat_map(|key| pack.at(key).items())
    };
    let main_card = pack.find("cards", primary);
    let chat = chats()
        .find(|chat| primary == chat.asset())
        .or(chats().next());
    let seated = |seat| {
        Some((
            pack.find("cards", Keyed::at(seat, "cardAssetId"))?,
            Some(seat),
        ))
    };
    let mut cast: Vec<(&Value, Option<&Value>)> = chat
        .iter()
        .flat_map(|chat| chat.at("chatCards").items())
        .filter_map(seated)
        .collect();
    if cast.is_empty() || main_card.is_some_and(|main| cast.iter().all(|(card, _)| *card != main)) {
        cast = main_card
            .map_or_else(
                || pack.at("cards").items().iter().collect(),
                |card| vec![card],
            )
            .into_iter()
            .map(|card| (card, None))
            .collect();
    }
    let is = |seat: Option<&Value>, key: &str| seat.is_none_or(|seat| seat.at(key) == true);
    let user = cast
        .iter()
        .find(|(_, seat)| seat.is_some() && is(*seat, "isSelectedForInput"))
        .map(|(card, _)| name_of(card));
    let (mut cards, mut notices) = (Vec::new(), Vec::new());
    for &(stored, seat) in &cast {
        let (name, manager) = (name_of(stored), manager_of(pack, stored));
        let reading = manager
            .map(|manager| read_manager(pack, manager, &name))
            .transpose()?;
        let about_card = |notice: &Diagnostic| {
            Diagnostic::new(notice.code, format!("in the card \"{name}\": {notice}"))
                .with_severity(Severity::Warning)
        };
        notices.extend(
            reading
                .iter()
                .flat_map(|reading| &reading.notices)
                .map(about_card),
        );
        let tree = reading.map(|reading| {
            Arc::new(Preset {
                format: PresetFormat::Card,
                ..reading.preset
            })
        });
        let casting = Participation {
            in_context: is(seat, "isSelectedForContext"),
            replies: is(seat, "isSelectedForGenerated"),
            tree,
        };
        let card = Card {
            key: key_of(pack, stored),
            version: stored.at("metadata").at("version").string(),
            fields: [(CardField::Description, stored.at("description").string())].into(),
            note_depth: compat::DEPTH,
            name,
            ..Card::default()
        };
        cards.push(CastCard {
            card,
            casting,
            manager: manager.map(|manager| manager_id(pack, manager)),
        });
    }
    let chat = chat.map(|chat| Chat {
        name: name_of(chat),
        user,
        messages: messages(pack, chat),
        ..Chat::default()
    });
    Ok(PackScene {
        cards,
        chat,
        notices,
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

fn name_of(entity: &Value) -> String {
    entity
        .at("name")
        .non_empty()
        .unwrap_or_else(|| "Unnamed".to_owned())
}

/// Its name, unless another card has that too.
fn key_of(pack: &Value, card: &Value) -> String {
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

/// The active path: from the root, along each active child, to the end.
fn messages(pack: &Value, chat: &Value) -> Vec<ChatMessage> {
    let stored: FxHashMap<&str, &Value> = pack
        .at("messages")
        .items()
        .iter()
        .map(|message| (message.asset(), message))
        .collect();
    let owned = chat.at("messageOwnerships").items();
    let mut unvisited: FxHashMap<&str, &Value> = owned
        .iter()
        .filter_map(|entry| Some((entry.at("messageAssetId").as_str()?, entry)))
        .collect();
    let first = owned
        .iter()
        .find(|entry| entry.at("structuralParentMessageAssetId").is_null());
    let mut next = chat
        .at("activeRootMessageAssetId")
        .as_str()
        .or_else(|| first?.at("messageAssetId").as_str());
    let mut messages = Vec::new();
    while let Some((asset, entry)) = next.and_then(|asset| unvisited.remove_entry(asset)) {
        let sent_at = entry.at("createdAt").non_empty();
        messages.extend(stored.get(asset).map(|stored| ChatMessage {
            sent_at,
            ..message(pack, stored)
        }));
        next = entry
            .at("activeChildMessageAssetId")
            .as_str()
            .filter(|_| chat.at("activeEndMessageAssetId") != asset);
    }
    messages
}

fn message(pack: &Value, stored: &Value) -> ChatMessage {
    let contents = stored.at("contents").items();
    let named = contents
        .iter()
        .position(|content| stored.at("activeContentAssetId") == content.asset());
    let active = named
        .or_else(|| {
            contents
                .iter()
                .position(|content| content.at("isActive") != false)
        })
        .unwrap_or(0);
    let blocks = |kind: &str| {
        let blocks = contents
            .get(active)
            .into_iter()
            .flat_map(|content| content.at("blocks").items());
        blocks
            .filter(|block| block.word("type", "text") == kind)
            .map(|block| block.at("content").string())
            .collect::<Vec<_>>()
            .join("\n")
    };
    let speaker = stored
        .at("participantAssetIds")
        .items()
        .iter()
        .find_map(|asset| pack.find("participants", asset));
    let card = speaker.and_then(|speaker| pack.find("cards", speaker.at("cardAssetId")));
    let by_origin = if stored.word("origin", "input") == "input" {
        Role::User
    } else {
        Role::Assistant
    };
    ChatMessage {
        name: speaker
            .and_then(|speaker| speaker.at("name").non_empty())
            .or(card.map(name_of))
            .unwrap_or_default(),
        role: read_role(stored).parse().unwrap_or(by_origin),
        text: blocks("text"),
        reasoning: blocks("thinking"),
        hidden: stored.at("excludedFromContext") == true,
        card: card.map(|card| key_of(pack, card)),
        swipes: (contents.len() > 1).then_some((active, contents.len())),
        ..ChatMessage::default()
    }
}
