//! The messages of a pack's chat. They are stored as a tree, of which one path is active.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::item::read_role;
use super::pack::PackJson;
use super::scene::{key_of, name_of};
use crate::formats::json::LooseJson;
use crate::model::{ChatMessage, Role};

/// The active path: from the root, along each active child, to the end.
pub fn active_messages(pack: &Value, chat: &Value) -> Vec<ChatMessage> {
    let stored: FxHashMap<&str, &Value> = pack
        .at("messages")
        .items()
        .iter()
        .map(|message| (message.asset(), message))
        .collect();
    // A link is removed once it is followed, so that a cycle ends.
    let mut links: FxHashMap<&str, &Value> = chat
        .at("messageOwnerships")
        .items()
        .iter()
        .filter_map(|link| Some((link.at("messageAssetId").as_str()?, link)))
        .collect();

    let mut messages = Vec::new();
    let mut next = root(chat);
    while let Some(asset) = next
        && let Some(link) = links.remove(asset)
    {
        if let Some(stored) = stored.get(asset) {
            messages.push(ChatMessage {
                sent_at: link.at("createdAt").non_empty(),
                ..message(pack, stored)
            });
        }
        if chat.at("activeEndMessageAssetId") == asset {
            break;
        }
        next = link.at("activeChildMessageAssetId").as_str();
    }
    messages
}

/// The assetId of the active root, or else of the first message that has no parent.
fn root(chat: &Value) -> Option<&str> {
    if let Some(active) = chat.at("activeRootMessageAssetId").as_str() {
        return Some(active);
    }

    let mut links = chat.at("messageOwnerships").items().iter();
    let first = links.find(|link| link.at("structuralParentMessageAssetId").is_null())?;
    first.at("messageAssetId").as_str()
}

fn message(pack: &Value, stored: &Value) -> ChatMessage {
    let contents = stored.at("contents").items();
    let active = active_content(stored);
    let content = contents.get(active).unwrap_or(&Value::Null);
    let swipes = if contents.len() > 1 {
        Some((active, contents.len()))
    } else {
        None
    };

    let speaker = stored
        .at("participantAssetIds")
        .items()
        .iter()
        .find_map(|asset| pack.find("participants", asset));
    let card = speaker.and_then(|speaker| pack.find("cards", speaker.at("cardAssetId")));
    let own_name = speaker.and_then(|speaker| speaker.at("name").non_empty());
    let by_origin = if stored.word("origin", "input") == "input" {
        Role::User
    } else {
        Role::Assistant
    };

    ChatMessage {
        name: own_name.or(card.map(name_of)).unwrap_or_default(),
        role: read_role(stored).parse().unwrap_or(by_origin),
        text: text_of_blocks(content, "text"),
        reasoning: text_of_blocks(content, "thinking"),
        hidden: stored.at("excludedFromContext") == true,
        card: card.map(|card| key_of(pack, card)),
        swipes,
        ..ChatMessage::default()
    }
}

/// The index of the swipe that is shown.
fn active_content(message: &Value) -> usize {
    let contents = message.at("contents").items();
    let named = contents
        .iter()
        .position(|content| message.at("activeContentAssetId") == content.asset());
    let flagged = contents
        .iter()
        .position(|content| content.at("isActive") != false);
    named.or(flagged).unwrap_or(0)
}

fn text_of_blocks(content: &Value, kind: &str) -> String {
    let texts: Vec<String> = content
        .at("blocks")
        .items()
        .iter()
        .filter(|block| block.word("type", "text") == kind)
        .map(|block| block.at("content").string())
        .collect();
    texts.join("\n")
}
