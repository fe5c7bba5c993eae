//! Who in a group replies next, and why: SillyTavern's group reply strategies.

mod strategies;

use crate::model::{CardField, Characters, ChatMessage, Generation, Role, Scene};
use strategies::SpeakerPicker;

/// Why a member replies, or does not.
#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum TurnReason {
    #[strum(to_string = "forced to speak")]
    Forced,
    #[strum(to_string = "mentioned as \"{0}\"")]
    Mentioned(String),
    #[strum(to_string = "won the roll for a talkativeness of {0}%")]
    Talkative(u32),
    #[strum(to_string = "drawn by lot, since nobody else would speak")]
    Fallback,
    #[strum(to_string = "next in the list")]
    Listed,
    #[strum(to_string = "drawn by lot")]
    Drawn,
    #[strum(to_string = "drawn from those who have not spoken since the user did")]
    Unheard,
    #[strum(to_string = "drawn by lot, since all have spoken since the user did")]
    AllHeard,
    #[strum(to_string = "wrote the last reply")]
    WroteLast,

    #[strum(to_string = "muted")]
    Muted,
    #[strum(to_string = "spoke last, and self-responses are off")]
    Barred,
    #[strum(to_string = "not mentioned, and lost the roll for a talkativeness of {0}%")]
    Quiet(u32),
    #[strum(to_string = "has spoken since the user did")]
    Heard,
    #[strum(to_string = "not drawn")]
    NotDrawn,
    #[strum(to_string = "in manual order, nobody answers the user unasked")]
    Unasked,
    #[strum(to_string = "it is another's turn")]
    NotTheirTurn,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MemberTurn {
    /// An index into the scene's cards.
    pub member: usize,
    pub why: TurnReason,
}

/// The replies that one message brings in a group.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    /// Those who reply, in the order in which they do.
    pub turns: Vec<MemberTurn>,
    /// Everyone else, in the group's order.
    pub silent: Vec<MemberTurn>,
}

impl Round {
    /// Follows the scene's strategy, generation type and seed. Outside a group the round is empty.
    pub fn draw(scene: &Scene) -> Self {
        let characters = &scene.characters;
        let Some(group) = &characters.group else {
            return Self::default();
        };

        let greeting = last_greeting(characters);
        let mut messages = scene.chat.messages.as_slice();
        if messages.is_empty() {
            messages = greeting.as_slice();
        }
        if scene.turn.generation == Generation::Regenerate {
            messages = without_last_round(messages);
        }

        let picker = SpeakerPicker {
            characters,
            group,
            messages,
            input: &scene.turn.input,
            seed: scene.seed,
        };
        let turn = match scene.turn.generation {
            Generation::Normal | Generation::Regenerate => return picker.by_strategy(),
            Generation::Impersonate => picker.anyone(),
            Generation::Continue | Generation::Swipe | Generation::Quiet => {
                picker.last_author().or_else(|| picker.anyone())
            }
        };
        Self::given(characters, Vec::from_iter(turn))
    }

    /// The round in which just these members reply.
    pub fn given(characters: &Characters, turns: Vec<MemberTurn>) -> Self {
        Self::with_reasons(characters, turns, |_| TurnReason::NotTheirTurn)
    }

    /// `why_silent` gives the reason of each member who is not muted and has no turn.
    fn with_reasons(
        characters: &Characters,
        turns: Vec<MemberTurn>,
        why_silent: impl Fn(usize) -> TurnReason,
    ) -> Self {
        let mut silent = Vec::new();
        for (member, card) in characters.cards.iter().enumerate() {
            if turns.iter().any(|turn| turn.member == member) {
                continue;
            }
            let why = if characters.is_muted(card) {
                TurnReason::Muted
            } else {
                why_silent(member)
            };
            silent.push(MemberTurn { member, why });
        }
        Self { turns, silent }
    }
}

/// The message that a fresh chat ends with, once each member's greeting has come in turn.
fn last_greeting(characters: &Characters) -> Option<ChatMessage> {
    let greeting = CardField::Greeting(0);
    let card = characters
        .cards
        .iter()
        .rfind(|card| !card.field(greeting).trim().is_empty())?;
    Some(ChatMessage {
        name: card.name.clone(),
        role: Role::Assistant,
        text: card.field(greeting).replace("{{char}}", &card.name),
        card: Some(card.key.clone()),
        ..ChatMessage::default()
    })
}

/// Regenerating in a group replaces all the replies of the last round.
fn without_last_round(mut messages: &[ChatMessage]) -> &[ChatMessage] {
    let last_round = messages.last().and_then(|last| last.round.as_ref());
    while let [earlier @ .., last] = messages {
        let is_of_another_round = match (last_round, &last.round) {
            (Some(last_round), Some(round)) => round != last_round,
            _ => false,
        };
        if last.role == Role::User || last.hidden || is_of_another_round {
            break;
        }
        messages = earlier;
    }
    messages
}

#[cfg(test)]
mod tests;
