//! The characters of a chat: one card, or the members of a group.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Card, Group, Preset};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Characters {
    /// In a group, these are its members in order.
    pub cards: Vec<Arc<Card>>,
    /// The index of the card that replies.
    pub speaker: usize,
    pub group: Option<Group>,
    /// By card key. A card that is not here has the default.
    pub participation: BTreeMap<String, Participation>,
}

/// How a card takes part in one chat.
#[derive(Clone, Debug, PartialEq)]
pub struct Participation {
    /// Its prompts go where the preset asks for the cards' prompts.
    pub in_context: bool,
    /// The model writes as it.
    pub replies: bool,
    /// Its own prompts. A card without any gives its fields.
    pub tree: Option<Arc<Preset>>,
}

impl Default for Participation {
    fn default() -> Self {
        Self {
            in_context: true,
            replies: true,
            tree: None,
        }
    }
}

impl Characters {
    pub fn speaker_card(&self) -> Option<&Card> {
        self.cards.get(self.speaker).map(|card| &**card)
    }

    pub fn speaker_name(&self) -> &str {
        match self.speaker_card() {
            Some(card) => &card.name,
            None => "Assistant",
        }
    }

    pub fn participation(&self, card: &Card) -> Participation {
        let own = self.participation.get(&card.key);
        own.cloned().unwrap_or_default()
    }

    pub fn is_muted(&self, card: &Card) -> bool {
        self.group
            .as_ref()
            .is_some_and(|group| group.muted.contains(&card.key))
    }

    /// The cards of a group. A solo chat has no members.
    pub fn members(&self) -> &[Arc<Card>] {
        if self.group.is_some() {
            &self.cards
        } else {
            &[]
        }
    }
}
