//! What-ifs laid over a chat. None of them is ever written to its file.

use std::collections::{BTreeMap, BTreeSet};

use super::round::Turn;
use super::{Card, Chat, ChatMessage, Role};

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
    pub waiting: Vec<Turn>,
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
            let message = &mut messages[index];
            if let Some(swipe) = message.alternatives.get(number).cloned() {
                (message.text, message.reasoning, message.signature) =
                    (swipe.text, swipe.reasoning, None);
                message.swipes = Some((number, message.alternatives.len()));
            }
        }
        self.flipped
            .range(..kept)
            .for_each(|&index| messages[index].hidden ^= true);
        let offered = card.map(greetings).unwrap_or_default();
        let greeting = self.greeting.filter(|&number| number < offered.len());
        if let Some((first, number)) = messages
            .first_mut()
            .filter(|first| first.role == Role::Assistant)
            .zip(greeting)
        {
            (first.text, first.swipes) =
                (offered[number].to_owned(), Some((number, offered.len())));
        }
        let opening = messages.is_empty().then_some(greeting.unwrap_or(0));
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
