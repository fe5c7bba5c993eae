//! Changes that are tried out on a chat, to see the request. None of them is ever written to the chat's file.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Card, Chat, ChatMessage, Role};
use crate::reply_order::MemberTurn;

/// Indices are those of the stored messages.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trial {
    /// How many messages are left after a rewind.
    pub kept: Option<usize>,
    pub swipes: BTreeMap<usize, usize>,
    /// An index into the card's `greetings`.
    pub greeting: Option<usize>,
    /// Hidden messages that are shown, and shown ones that are hidden.
    pub flipped: BTreeSet<usize>,
    pub added: Vec<ChatMessage>,
    /// While stepping through a group's round, those who have yet to reply.
    pub waiting: Vec<MemberTurn>,
}

/// The texts that a chat with this card can open with.
pub fn greetings(card: &Card) -> Vec<&str> {
    card.openings().map(|field| card.field(field)).collect()
}

impl Trial {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// `card` is the one whose greetings are on offer.
    pub fn applied_to(&self, stored: &Chat, card: Option<&Card>) -> Chat {
        let kept = self.kept.unwrap_or(usize::MAX).min(stored.messages.len());
        let mut messages = stored.messages[..kept].to_vec();
        for (&index, &number) in self.swipes.range(..kept) {
            use_swipe(&mut messages[index], number);
        }
        for &index in self.flipped.range(..kept) {
            messages[index].hidden = !messages[index].hidden;
        }

        let offered = card.map(greetings).unwrap_or_default();
        let greeting = self.greeting.filter(|&number| number < offered.len());
        let mut opening = None;
        match (messages.first_mut(), greeting) {
            (None, _) => opening = Some(greeting.unwrap_or(0)),
            (Some(first), Some(number)) if first.role == Role::Assistant => {
                first.text = offered[number].to_owned();
                first.swipes = Some((number, offered.len()));
            }
            _ => {}
        }

        messages.extend(self.added.iter().cloned());
        Chat {
            name: stored.name.clone(),
            user: stored.user.clone(),
            metadata: stored.metadata.clone(),
            messages,
            opening,
        }
    }
}

fn use_swipe(message: &mut ChatMessage, number: usize) {
    let Some(swipe) = message.alternatives.get(number).cloned() else {
        return;
    };
    message.text = swipe.text;
    message.reasoning = swipe.reasoning;
    message.signature = None;
    message.swipes = Some((number, message.alternatives.len()));
}
