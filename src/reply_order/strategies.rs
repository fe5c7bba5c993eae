//! The four strategies: natural, list, manual and pooled order. A member is an index into the scene's cards.

use super::{MemberTurn, Round, TurnReason};
use crate::memo::Fingerprint;
use crate::model::group::Strategy;
use crate::model::{Characters, ChatMessage, Group, Role};

/// What a strategy goes by.
pub struct SpeakerPicker<'a> {
    pub characters: &'a Characters,
    pub group: &'a Group,
    pub messages: &'a [ChatMessage],
    /// What the user is about to send. It may be empty.
    pub input: &'a str,
    pub seed: u64,
}

impl SpeakerPicker<'_> {
    pub fn by_strategy(&self) -> Round {
        let cards = &self.characters.cards;
        let unmuted: Vec<usize> = (0..cards.len())
            .filter(|&member| !self.characters.is_muted(&cards[member]))
            .collect();

        match self.group.strategy {
            Strategy::Natural => self.natural(&unmuted),
            Strategy::List => self.list(&unmuted),
            Strategy::Manual => self.manual(&unmuted),
            Strategy::Pooled => self.pooled(&unmuted),
        }
    }

    /// Draws one member, muted or not.
    pub fn anyone(&self) -> Option<MemberTurn> {
        let everyone: Vec<usize> = (0..self.characters.cards.len()).collect();
        self.one_of(&everyone, TurnReason::Drawn)
    }

    pub fn last_author(&self) -> Option<MemberTurn> {
        let mut replies = self
            .messages
            .iter()
            .rev()
            .filter(|message| is_reply(message));
        Some(MemberTurn {
            member: replies.find_map(|message| self.author(message))?,
            why: TurnReason::WroteLast,
        })
    }

    /// Those who are mentioned reply first, then those who win a roll, and failing both someone is drawn.
    fn natural(&self, unmuted: &[usize]) -> Round {
        let cards = &self.characters.cards;
        let mut free = unmuted.to_vec();
        free.retain(|&member| !self.is_barred(member));

        let mut candidates = self.mentioned(&free);
        for member in self.shuffled(&free, "order") {
            if self.chance("talk", member) < cards[member].talkativeness {
                let why = TurnReason::Talkative(self.talkativeness_percent(member));
                candidates.push(MemberTurn { member, why });
            }
        }

        let mut turns: Vec<MemberTurn> = Vec::new();
        for turn in candidates {
            if turns.iter().all(|earlier| earlier.member != turn.member) {
                turns.push(turn);
            }
        }

        if turns.is_empty() {
            free.retain(|&member| cards[member].talkativeness > 0.0);
            let pool = if free.is_empty() { unmuted } else { &free };
            turns.extend(self.one_of(pool, TurnReason::Fallback));
        }

        Round::with_reasons(self.characters, turns, |member| {
            if self.is_barred(member) {
                TurnReason::Barred
            } else {
                TurnReason::Quiet(self.talkativeness_percent(member))
            }
        })
    }

    /// The chat's last message, unless the user is about to add one.
    fn answered_message(&self) -> Option<&ChatMessage> {
        if self.input.is_empty() {
            self.messages.last()
        } else {
            None
        }
    }

    /// Whether the member would be answering their own message, and may not.
    fn is_barred(&self, member: usize) -> bool {
        let Some(last) = self.answered_message() else {
            return false;
        };
        !self.group.allows_self_responses
            && last.role != Role::User
            && last.name == self.characters.cards[member].name
    }

    /// For each word of the text that is being answered, the first of `members` who has it in their name.
    fn mentioned(&self, members: &[usize]) -> Vec<MemberTurn> {
        let text = match self.answered_message() {
            Some(last) if !last.hidden => &last.text,
            _ => self.input,
        };

        let mut turns = Vec::new();
        for word in words(text) {
            let named = members.iter().find(|&&member| {
                words(&self.characters.cards[member].name).any(|own| own.eq_ignore_ascii_case(word))
            });
            if let Some(&member) = named {
                let why = TurnReason::Mentioned(word.to_owned());
                turns.push(MemberTurn { member, why });
            }
        }
        turns
    }

    fn talkativeness_percent(&self, member: usize) -> u32 {
        (self.characters.cards[member].talkativeness * 100.0).round() as u32
    }

    fn list(&self, unmuted: &[usize]) -> Round {
        let turns = unmuted.iter().map(|&member| MemberTurn {
            member,
            why: TurnReason::Listed,
        });
        Round::given(self.characters, turns.collect())
    }

    fn manual(&self, unmuted: &[usize]) -> Round {
        if !self.input.is_empty() {
            return Round::with_reasons(self.characters, Vec::new(), |_| TurnReason::Unasked);
        }
        let turn = self.one_of(unmuted, TurnReason::Drawn);
        Round::with_reasons(self.characters, Vec::from_iter(turn), |_| {
            TurnReason::NotDrawn
        })
    }

    /// Everyone speaks once after the user before anyone speaks twice.
    fn pooled(&self, unmuted: &[usize]) -> Round {
        let mut excluded = self.heard_since_user();
        let mut why = TurnReason::Unheard;

        if unmuted.iter().all(|member| excluded.contains(member)) {
            why = TurnReason::AllHeard;
            excluded.clear();
            if unmuted.len() > 1
                && let Some(last) = self.messages.last()
            {
                excluded.extend(self.author_by_card(last));
            }
        }

        let mut pool = unmuted.to_vec();
        pool.retain(|member| !excluded.contains(member));
        let turn = self.one_of(&pool, why);
        Round::with_reasons(self.characters, Vec::from_iter(turn), |member| {
            if excluded.contains(&member) {
                TurnReason::Heard
            } else {
                TurnReason::NotDrawn
            }
        })
    }

    /// A reply that does not name its card counts for nobody.
    fn heard_since_user(&self) -> Vec<usize> {
        if !self.input.is_empty() {
            return Vec::new();
        }
        self.messages
            .iter()
            .rev()
            .take_while(|message| message.role != Role::User)
            .filter(|message| is_reply(message))
            .filter_map(|message| self.author_by_card(message))
            .collect()
    }

    fn author(&self, message: &ChatMessage) -> Option<usize> {
        if message.card.is_some() {
            return self.author_by_card(message);
        }
        let mut cards = self.characters.cards.iter();
        cards.position(|card| card.name == message.name)
    }

    fn author_by_card(&self, message: &ChatMessage) -> Option<usize> {
        let key = message.card.as_ref()?;
        let mut cards = self.characters.cards.iter();
        cards.position(|card| card.key == *key)
    }

    /// A number from 0 up to 1. Each round has its own, and a member's does not depend on who else is in the group.
    fn chance(&self, purpose: &str, member: usize) -> f64 {
        let bits = Fingerprint::of(self.seed.to_le_bytes())
            .and((self.messages.len() as u64).to_le_bytes())
            .and(purpose)
            .and(&self.characters.cards[member].key)
            .short();
        (bits >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn shuffled(&self, members: &[usize], purpose: &str) -> Vec<usize> {
        let mut members = members.to_vec();
        members.sort_by(|&a, &b| self.chance(purpose, a).total_cmp(&self.chance(purpose, b)));
        members
    }

    fn one_of(&self, members: &[usize], why: TurnReason) -> Option<MemberTurn> {
        let member = *self.shuffled(members, "lot").first()?;
        Some(MemberTurn { member, why })
    }
}

fn is_reply(message: &ChatMessage) -> bool {
    message.role == Role::Assistant && !message.hidden
}

/// SillyTavern knows only ASCII letters, digits and `_` as parts of a word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}
