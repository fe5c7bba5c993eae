//! Sorts the active entries into the places that they ask for.

use std::collections::BTreeMap;

use super::super::LoreReason;
use super::super::in_chat::Injection;
use super::super::run::Run;
use super::super::scripts::{Chain, Occasion};
use crate::model::{LoreEntry, LorePosition, Role, ScriptTarget, Text};

pub struct Lore {
    pub before: Text,
    pub after: Text,
    pub above_note: Text,
    pub below_note: Text,
    pub in_chat: Vec<Injection>,
    pub above_examples: Vec<Text>,
    pub below_examples: Vec<Text>,
}

pub fn place(
    run: &mut Run,
    scripts: &Chain,
    entries: &[&LoreEntry],
    mut active: Vec<(usize, Text)>,
) -> Lore {
    active.sort_by(|a, b| entries[a.0].by_falling_order(entries[b.0]));
    let mut falling: Vec<(&LoreEntry, Text)> = Vec::new();
    for (rank, text) in active {
        let entry = entries[rank];
        let depth = (entry.position == Some(LorePosition::AtDepth)).then_some(entry.depth as f64);
        let text = scripts.apply(run, text, ScriptTarget::Lore, Occasion::Sending(depth));
        match entry.position {
            _ if text.is_empty() => run.ledger.lore[rank].reason = LoreReason::Empty,
            Some(position) if position != LorePosition::Outlet || !entry.outlet.is_empty() => {
                falling.push((entry, text))
            }
            _ => run.ledger.lore[rank].reason = LoreReason::Unplaced,
        }
    }
    let at = |position: LorePosition| {
        falling
            .iter()
            .filter(move |(entry, _)| entry.position == Some(position))
    };
    let joined =
        |position: LorePosition| Text::join(at(position).rev().map(|(_, text)| text), "\n");

    let mut depths: BTreeMap<(usize, Role), Vec<&Text>> = BTreeMap::new();
    at(LorePosition::AtDepth).rev().for_each(|(entry, text)| {
        depths
            .entry((entry.depth, entry.role))
            .or_default()
            .push(text)
    });
    let mut outlets: BTreeMap<&String, Vec<&Text>> = BTreeMap::new();
    at(LorePosition::Outlet)
        .for_each(|(entry, text)| outlets.entry(&entry.outlet).or_default().push(text));
    run.macros.outlets = outlets
        .into_iter()
        .map(|(name, texts)| (name.clone(), Text::join(texts, "\n")))
        .collect();

    let mut examples = |position: LorePosition| -> Vec<Text> {
        at(position)
            .rev()
            .map(|(_, text)| run.macros.card_pass(text.clone(), None))
            .collect()
    };
    Lore {
        before: joined(LorePosition::Before),
        after: joined(LorePosition::After),
        above_note: joined(LorePosition::NoteTop),
        below_note: joined(LorePosition::NoteBottom),
        in_chat: depths
            .into_iter()
            .map(|((depth, role), texts)| Injection {
                text: Text::join(texts, "\n"),
                depth,
                role,
            })
            .collect(),
        above_examples: examples(LorePosition::ExamplesTop)
            .into_iter()
            .rev()
            .collect(),
        below_examples: examples(LorePosition::ExamplesBottom),
    }
}
