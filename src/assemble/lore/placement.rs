//! Sorts the active entries into the places that they ask for.

use std::collections::BTreeMap;

use super::ActiveEntry;
use crate::assemble::LoreReason;
use crate::assemble::chat::scripts::{ScriptChain, ScriptPhase};
use crate::assemble::prompts::in_chat::Injection;
use crate::assemble::run::AssemblyRun;
use crate::model::{LorePosition, Role, ScriptTarget, Text};

/// The texts of the active entries, by where they go. Those for outlets are given to the macros.
pub struct PlacedLore {
    pub before: Text,
    pub after: Text,
    pub above_note: Text,
    pub below_note: Text,
    pub in_chat: Vec<Injection>,
    pub above_examples: Vec<Text>,
    pub below_examples: Vec<Text>,
}

pub fn place(
    run: &mut AssemblyRun,
    scripts: &ScriptChain,
    mut active: Vec<ActiveEntry>,
) -> PlacedLore {
    active.sort_by(|a, b| a.entry.by_falling_order(b.entry));
    let falling = run_scripts(run, scripts, active);
    run.macros.outlets = outlets(&falling);

    // The macros of examples run in rising order, but those above the card's own are sent in falling order.
    let mut above_examples = examples(run, &falling, LorePosition::ExamplesTop);
    above_examples.reverse();
    let below_examples = examples(run, &falling, LorePosition::ExamplesBottom);

    PlacedLore {
        before: joined(&falling, LorePosition::Before),
        after: joined(&falling, LorePosition::After),
        above_note: joined(&falling, LorePosition::NoteTop),
        below_note: joined(&falling, LorePosition::NoteBottom),
        in_chat: injections(&falling),
        above_examples,
        below_examples,
    }
}

/// Runs the regex scripts on each entry, and keeps those that then have a text and a place.
fn run_scripts<'a>(
    run: &mut AssemblyRun,
    scripts: &ScriptChain,
    active: Vec<ActiveEntry<'a>>,
) -> Vec<ActiveEntry<'a>> {
    let mut kept = Vec::new();
    for ActiveEntry { rank, entry, text } in active {
        let depth = match entry.position {
            Some(LorePosition::AtDepth) => Some(entry.depth as f64),
            _ => None,
        };
        let text = scripts.apply(run, text, ScriptTarget::Lore, ScriptPhase::Sending(depth));
        let has_place = match entry.position {
            Some(LorePosition::Outlet) => !entry.outlet.is_empty(),
            position => position.is_some(),
        };

        if text.is_empty() {
            run.ledger.lore[rank].reason = LoreReason::Empty;
        } else if !has_place {
            run.ledger.lore[rank].reason = LoreReason::Unplaced;
        } else {
            kept.push(ActiveEntry { rank, entry, text });
        }
    }
    kept
}

fn at<'a>(
    entries: &'a [ActiveEntry],
    position: LorePosition,
) -> impl DoubleEndedIterator<Item = &'a ActiveEntry<'a>> {
    entries
        .iter()
        .filter(move |active| active.entry.position == Some(position))
}

fn joined(falling: &[ActiveEntry], position: LorePosition) -> Text {
    Text::join(at(falling, position).rev().map(|active| &active.text), "\n")
}

fn examples(run: &mut AssemblyRun, falling: &[ActiveEntry], position: LorePosition) -> Vec<Text> {
    let mut texts = Vec::new();
    for active in at(falling, position).rev() {
        texts.push(run.macros.card_pass(active.text.clone(), None));
    }
    texts
}

/// One for each depth and role.
fn injections(falling: &[ActiveEntry]) -> Vec<Injection> {
    let mut places: BTreeMap<(usize, Role), Vec<&Text>> = BTreeMap::new();
    for ActiveEntry { entry, text, .. } in at(falling, LorePosition::AtDepth).rev() {
        places
            .entry((entry.depth, entry.role))
            .or_default()
            .push(text);
    }

    places
        .into_iter()
        .map(|((depth, role), texts)| Injection {
            text: Text::join(texts, "\n"),
            depth,
            role,
        })
        .collect()
}

fn outlets(falling: &[ActiveEntry]) -> BTreeMap<String, Text> {
    let mut outlets: BTreeMap<&String, Vec<&Text>> = BTreeMap::new();
    for ActiveEntry { entry, text, .. } in at(falling, LorePosition::Outlet) {
        outlets.entry(&entry.outlet).or_default().push(text);
    }

    outlets
        .into_iter()
        .map(|(name, texts)| (name.clone(), Text::join(texts, "\n")))
        .collect()
}
