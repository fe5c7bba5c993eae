//! Who in a group replies next, and why.

use super::group::Strategy;
use super::{CardField, ChatMessage, Generation, Group, Role, Scene};
use crate::memo::Fingerprint;

/// Why a member replies, or does not.
#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum Why {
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
pub struct Turn {
    /// An index into the scene's cards.
    pub member: usize,
    pub why: Why,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    /// In the order in which they reply.
    pub turns: Vec<Turn>,
    /// Everyone else, in the group's order.
    pub silent: Vec<Turn>,
}

impl Round {
    /// As the scene's strategy, generation type and seed have it. Empty outside a group.
    pub fn draw(scene: &Scene) -> Self {
        let Some(group) = &scene.group else {
            return Self::default();
        };
        let greeting = last_greeting(scene);
        let messages = if scene.chat.messages.is_empty() {
            greeting.as_slice()
        } else {
            &scene.chat.messages
        };
        let messages = if scene.generation == Generation::Regenerate {
            without_last_round(messages)
        } else {
            messages
        };
        let table = Table {
            scene,
            group,
            messages,
        };
        let everyone: Vec<usize> = (0..scene.cards.len()).collect();
        let drawn = || table.one_of(&everyone, Why::Drawn);
        let last = messages
            .iter()
            .rev()
            .filter(|message| is_reply(message))
            .find_map(|message| table.author(message));
        let last = last.map(|member| Turn {
            member,
            why: Why::WroteLast,
        });
        match scene.generation {
            Generation::Normal | Generation::Regenerate => table.by_strategy(),
            Generation::Impersonate => Self::given(scene, drawn().into_iter().collect()),
            _ => Self::given(scene, last.or_else(drawn).into_iter().collect()),
        }
    }

    /// The round in which just these members reply.
    pub fn given(scene: &Scene, turns: Vec<Turn>) -> Self {
        Self::with_reasons(scene, turns, |_| Why::NotTheirTurn)
    }

    fn with_reasons(scene: &Scene, turns: Vec<Turn>, why_not: impl Fn(usize) -> Why) -> Self {
        let silent =
            (0..scene.cards.len()).filter(|member| turns.iter().all(|turn| turn.member != *member));
        let explained = |member: usize| {
            let why = if scene.is_muted(&scene.cards[member]) {
                Why::Muted
            } else {
                why_not(member)
            };
            Turn { member, why }
        };
        Self {
            silent: silent.map(explained).collect(),
            turns,
        }
    }
}

fn is_reply(message: &ChatMessage) -> bool {
    message.role == Role::Assistant && !message.hidden
}

/// What a fresh chat ends with: each member's greeting comes in turn.
fn last_greeting(scene: &Scene) -> Option<ChatMessage> {
    let card = scene
        .cards
        .iter()
        .rfind(|card| !card.field(CardField::Greeting(0)).trim().is_empty())?;
    Some(ChatMessage {
        name: card.name.clone(),
        role: Role::Assistant,
        text: card
            .field(CardField::Greeting(0))
            .replace("{{char}}", &card.name),
        card: Some(card.key.clone()),
        ..ChatMessage::default()
    })
}

fn without_last_round(messages: &[ChatMessage]) -> &[ChatMessage] {
    let round = messages.last().and_then(|last| last.round.as_ref());
    let stays = |message: &ChatMessage| {
        message.role == Role::User
            || message.hidden
            || round
                .zip(message.round.as_ref())
                .is_some_and(|(a, b)| a != b)
    };
    &messages[..messages.iter().rposition(stays).map_or(0, |at| at + 1)]
}

/// SillyTavern knows only ASCII letters, digits and `_` as parts of a word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

struct Table<'a> {
    scene: &'a Scene,
    group: &'a Group,
    messages: &'a [ChatMessage],
}

impl Table<'_> {
    /// From 0 up to 1. Each round has draws of its own, and no member's depend on who else is in the group.
    fn chance(&self, purpose: &str, member: usize) -> f64 {
        let round = Fingerprint::of(self.scene.seed.to_le_bytes())
            .and((self.messages.len() as u64).to_le_bytes());
        let bits = round
            .and(purpose)
            .and(&self.scene.cards[member].key)
            .short();
        (bits >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn shuffled(&self, members: &[usize], purpose: &str) -> Vec<usize> {
        let mut members = members.to_vec();
        members.sort_by(|&a, &b| self.chance(purpose, a).total_cmp(&self.chance(purpose, b)));
        members
    }

    fn one_of(&self, members: &[usize], why: Why) -> Option<Turn> {
        self.shuffled(members, "lot")
            .first()
            .map(|&member| Turn { member, why })
    }

    fn author(&self, message: &ChatMessage) -> Option<usize> {
        let mut cards = self.scene.cards.iter();
        cards.position(|card| {
            message
                .card
                .as_ref()
                .map_or(card.name == message.name, |key| card.key == *key)
        })
    }

    fn has_input(&self) -> bool {
        !self.scene.input.is_empty()
    }

    fn by_strategy(&self) -> Round {
        let scene = self.scene;
        let unmuted: Vec<usize> = (0..scene.cards.len())
            .filter(|&at| !scene.is_muted(&scene.cards[at]))
            .collect();
        match self.group.strategy {
            Strategy::Natural => self.natural(&unmuted),
            Strategy::List => Round::given(
                scene,
                unmuted
                    .iter()
                    .map(|&member| Turn {
                        member,
                        why: Why::Listed,
                    })
                    .collect(),
            ),
            Strategy::Manual if self.has_input() => {
                Round::with_reasons(scene, Vec::new(), |_| Why::Unasked)
            }
            Strategy::Manual => Round::with_reasons(
                scene,
                self.one_of(&unmuted, Why::Drawn).into_iter().collect(),
                |_| Why::NotDrawn,
            ),
            Strategy::Pooled => self.pooled(&unmuted),
        }
    }

    fn natural(&self, unmuted: &[usize]) -> Round {
        let (cards, last) = (
            &self.scene.cards,
            self.messages.last().filter(|_| !self.has_input()),
        );
        let barred =
            last.filter(|last| last.role != Role::User && !self.group.allows_self_responses);
        let is_barred = |member: usize| barred.is_some_and(|last| last.name == cards[member].name);
        let free: Vec<usize> = unmuted
            .iter()
            .copied()
            .filter(|&member| !is_barred(member))
            .collect();
        let percent = |member: usize| (cards[member].talkativeness * 100.0).round() as u32;

        let heard = last
            .filter(|last| !last.hidden)
            .map_or(&self.scene.input, |last| &last.text);
        let mention = |word: &str| {
            let is_named = |member: &&usize| {
                words(&cards[**member].name).any(|own| own.eq_ignore_ascii_case(word))
            };
            free.iter().find(is_named).map(|&member| Turn {
                member,
                why: Why::Mentioned(word.to_owned()),
            })
        };
        let talkative = self
            .shuffled(&free, "order")
            .into_iter()
            .filter_map(|member| {
                let why = Why::Talkative(percent(member));
                (self.chance("talk", member) < cards[member].talkativeness)
                    .then_some(Turn { member, why })
            });
        let mut turns: Vec<Turn> = Vec::new();
        for turn in words(heard).filter_map(mention).chain(talkative) {
            if turns.iter().all(|earlier| earlier.member != turn.member) {
                turns.push(turn);
            }
        }
        if turns.is_empty() {
            let willing: Vec<usize> = free
                .iter()
                .copied()
                .filter(|&at| cards[at].talkativeness > 0.0)
                .collect();
            turns.extend(self.one_of(
                if willing.is_empty() {
                    unmuted
                } else {
                    &willing
                },
                Why::Fallback,
            ));
        }
        Round::with_reasons(self.scene, turns, |at| {
            if is_barred(at) {
                Why::Barred
            } else {
                Why::Quiet(percent(at))
            }
        })
    }

    fn pooled(&self, unmuted: &[usize]) -> Round {
        let since_user = self
            .messages
            .iter()
            .rev()
            .take_while(|turn| turn.role != Role::User && !self.has_input());
        // A reply that does not name its card counts for nobody.
        let named =
            |message: &ChatMessage| message.card.as_ref().and_then(|_| self.author(message));
        let heard: Vec<usize> = since_user
            .filter(|message| is_reply(message))
            .filter_map(named)
            .collect();
        let unheard: Vec<usize> = unmuted
            .iter()
            .copied()
            .filter(|member| !heard.contains(member))
            .collect();
        let last = self
            .messages
            .last()
            .and_then(named)
            .filter(|_| unmuted.len() > 1);
        let others: Vec<usize> = unmuted
            .iter()
            .copied()
            .filter(|&member| Some(member) != last)
            .collect();
        let turn = self
            .one_of(&unheard, Why::Unheard)
            .or_else(|| self.one_of(&others, Why::AllHeard));
        Round::with_reasons(
            self.scene,
            turn.into_iter().collect(),
            |member| match unheard.is_empty() {
                true if Some(member) == last => Why::Heard,
                false if heard.contains(&member) => Why::Heard,
                _ => Why::NotDrawn,
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::sync::Arc;

    use super::*;
    use crate::model::{Card, Chat};

    const SEEDS: u64 = 2000;
    const NAMES: [&str; 3] = ["Ann Lee", "Bo", "Cy Lee"];

    /// `said` has a letter for each message: a member's initial, or `u` for the user. The last one has the text `last`.
    fn scene(
        strategy: Strategy,
        talkativeness: [f64; 3],
        said: &str,
        last: &str,
        input: &str,
    ) -> Scene {
        let card = |(name, talkativeness): (&str, f64)| {
            Arc::new(Card {
                key: name[..1].to_owned(),
                name: name.to_owned(),
                talkativeness,
                ..Card::default()
            })
        };
        let message = |(at, who): (usize, char)| {
            let name = NAMES.into_iter().find(|name| name.starts_with(who));
            ChatMessage {
                name: name.unwrap_or("User").to_owned(),
                role: if name.is_some() {
                    Role::Assistant
                } else {
                    Role::User
                },
                card: name.map(|_| who.to_string()),
                text: if at + 1 == said.len() { last } else { "" }.to_owned(),
                ..ChatMessage::default()
            }
        };
        Scene {
            cards: NAMES.into_iter().zip(talkativeness).map(card).collect(),
            group: Some(Group {
                strategy,
                ..Group::default()
            }),
            chat: Arc::new(Chat {
                messages: said.char_indices().map(message).collect(),
                ..Chat::default()
            }),
            input: input.to_owned(),
            ..Scene::default()
        }
    }

    fn with(mut scene: Scene, change: impl Fn(&mut Group)) -> Scene {
        scene.group.iter_mut().for_each(change);
        scene
    }

    /// Each round that comes up over many seeds, as its members' initials, and its share of them.
    fn check(scene: Scene, expected: &[(&str, f64)]) {
        let mut shares: BTreeMap<String, f64> = BTreeMap::new();
        for seed in 0..SEEDS {
            let round = Round::draw(&Scene {
                seed,
                ..scene.clone()
            });
            assert_eq!(
                round.turns.len() + round.silent.len(),
                NAMES.len(),
                "everyone has one reason: {round:?}"
            );
            let initials = round
                .turns
                .iter()
                .map(|turn| &NAMES[turn.member][..1])
                .collect();
            *shares.entry(initials).or_default() += 1.0 / SEEDS as f64;
        }
        let is_near = |(round, share): &(&str, f64)| {
            shares
                .get(*round)
                .is_some_and(|seen| (seen - share).abs() < 0.04)
        };
        assert!(
            shares.len() == expected.len() && expected.iter().all(is_near),
            "{shares:?} is not {expected:?}"
        );
    }

    const SHY: [f64; 3] = [0.0; 3];
    const ANYONE: [(&str, f64); 3] = [("A", 0.33), ("B", 0.33), ("C", 0.33)];

    #[test]
    fn natural_order_goes_by_mentions_and_then_by_talkativeness() {
        let natural = |talk, said, last, input| scene(Strategy::Natural, talk, said, last, input);
        check(natural(SHY, "A", "Ann?", "cy, ask BO, Cy"), &[("CB", 1.0)]);
        check(natural(SHY, "u", "Mrs Lee", ""), &[("A", 1.0)]);
        check(natural(SHY, "u", "A bold Annex", ""), &ANYONE);
        check(natural([1.0, 0.0, 0.0], "", "", "Bo"), &[("BA", 1.0)]);
        check(
            natural([1.0, 1.0, 0.0], "u", "", ""),
            &[("AB", 0.5), ("BA", 0.5)],
        );
        check(
            natural([0.25, 0.0, 0.0], "", "", "Bo"),
            &[("B", 0.75), ("BA", 0.25)],
        );
        check(natural([0.01, 0.0, 0.0], "u", "", ""), &[("A", 1.0)]);
        check(
            with(natural([1.0, 1.0, 0.0], "", "", "Ann"), |group| {
                group.muted.push("A".into())
            }),
            &[("B", 1.0)],
        );
    }

    #[test]
    fn the_last_speaker_answers_only_if_allowed_or_asked() {
        let own_words = |input| scene(Strategy::Natural, [1.0, 0.0, 0.0], "A", "Lee here", input);
        check(own_words(""), &[("C", 1.0)]);
        check(own_words("Well?"), &[("A", 1.0)]);
        check(
            with(own_words(""), |group| group.allows_self_responses = true),
            &[("A", 1.0)],
        );
    }

    #[test]
    fn list_and_manual_order_pass_over_the_muted() {
        let muted = |strategy, input| {
            with(scene(strategy, SHY, "A", "Bo", input), |group| {
                group.muted.push("B".into())
            })
        };
        check(muted(Strategy::List, "Cy"), &[("AC", 1.0)]);
        check(muted(Strategy::Manual, "Cy"), &[("", 1.0)]);
        check(muted(Strategy::Manual, ""), &[("A", 0.5), ("C", 0.5)]);
    }

    #[test]
    fn pooled_order_hears_everyone_before_anyone_twice() {
        let pooled = |said, input| scene(Strategy::Pooled, SHY, said, "", input);
        check(pooled("BCuA", ""), &[("B", 0.5), ("C", 0.5)]);
        check(pooled("uCA", ""), &[("B", 1.0)]);
        check(pooled("uCAB", ""), &[("A", 0.5), ("C", 0.5)]);
        check(pooled("uCA", "Next?"), &ANYONE);
    }

    #[test]
    fn other_generation_types_have_rules_of_their_own() {
        let typed = |generation| Scene {
            generation,
            ..scene(Strategy::Pooled, SHY, "AuCB", "", "")
        };
        for generation in [Generation::Swipe, Generation::Continue, Generation::Quiet] {
            check(typed(generation), &[("B", 1.0)]);
        }
        check(typed(Generation::Impersonate), &ANYONE);
        check(typed(Generation::Regenerate), &ANYONE);
    }
}
