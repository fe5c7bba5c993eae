//! Each strategy, by how often each round comes up over many seeds.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::*;
use crate::model::group::Strategy;
use crate::model::{Card, Group};

const SEEDS: u64 = 2000;
const NAMES: [&str; 3] = ["Ann Lee", "Bo", "Cy Lee"];

/// `authors` has a letter for each message: a member's initial, or `u` for the user. The last has the text `last`.
fn scene(
    strategy: Strategy,
    talkativeness: [f64; 3],
    authors: &str,
    last: &str,
    input: &str,
) -> Scene {
    let mut scene = Scene::default();
    scene.turn.input = input.to_owned();
    scene.characters.group = Some(Group {
        strategy,
        ..Group::default()
    });
    for (name, talkativeness) in NAMES.into_iter().zip(talkativeness) {
        scene.characters.cards.push(Arc::new(Card {
            key: name[..1].to_owned(),
            name: name.to_owned(),
            talkativeness,
            ..Card::default()
        }));
    }

    let messages = &mut Arc::make_mut(&mut scene.chat).messages;
    messages.extend(authors.chars().map(message));
    if let Some(message) = messages.last_mut() {
        message.text = last.to_owned();
    }
    scene
}

fn message(initial: char) -> ChatMessage {
    match NAMES.into_iter().find(|name| name.starts_with(initial)) {
        Some(name) => ChatMessage {
            name: name.to_owned(),
            role: Role::Assistant,
            card: Some(initial.to_string()),
            ..ChatMessage::default()
        },
        None => ChatMessage {
            name: "User".to_owned(),
            role: Role::User,
            ..ChatMessage::default()
        },
    }
}

fn with(mut scene: Scene, change: impl Fn(&mut Group)) -> Scene {
    change(scene.characters.group.as_mut().unwrap());
    scene
}

/// `expected` has each round that comes up, as its members' initials, with its share of the seeds.
fn check(mut scene: Scene, expected: &[(&str, f64)]) {
    let mut shares: BTreeMap<String, f64> = BTreeMap::new();
    for seed in 0..SEEDS {
        scene.seed = seed;
        let round = Round::draw(&scene);
        assert_eq!(
            round.turns.len() + round.silent.len(),
            NAMES.len(),
            "everyone has one reason: {round:?}"
        );

        let initials = round.turns.iter().map(|turn| &NAMES[turn.member][..1]);
        *shares.entry(initials.collect()).or_default() += 1.0 / SEEDS as f64;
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
    let typed = |generation| {
        let mut scene = scene(Strategy::Pooled, SHY, "AuCB", "", "");
        scene.turn.generation = generation;
        scene
    };
    for generation in [Generation::Swipe, Generation::Continue, Generation::Quiet] {
        check(typed(generation), &[("B", 1.0)]);
    }
    check(typed(Generation::Impersonate), &ANYONE);
    check(typed(Generation::Regenerate), &ANYONE);
}
