//! Prompts, notes and lore that sit at a depth inside the chat history.

use std::collections::BTreeMap;

use super::card::CardTexts;
use super::lore::Lore;
use super::note::{self, Note, NotePlace};
use super::prompts::{Collection, Entry};
use super::run::Run;
use super::{Message, Reason};
use crate::model::{CardField, Kind, Marker, PersonaPosition, Position, Role, Source, Text};

const MAX_DEPTH: usize = 10_000;
/// The order at which text from outside the preset joins in.
const SCENE_ORDER: f64 = 100.0;

#[derive(Clone)]
pub struct Injection {
    pub text: Text,
    pub depth: usize,
    pub role: Role,
}

/// A message that goes before the last `depth` messages of the chat.
pub struct Injected {
    pub depth: usize,
    pub message: Message,
    /// The prompts in it.
    pub rows: Vec<usize>,
}

/// A bare chat node sends the chat alone; SillyTavern's history marker also takes what the scene injects.
pub fn from_scene(
    run: &Run,
    collection: &Collection,
    card: &CardTexts,
    lore: &Lore,
    note: Option<&Note>,
) -> Vec<Injection> {
    let is_marker = |entry: &Entry| {
        entry
            .item
            .is_some_and(|item| item.kind == Kind::Marker(Marker::ChatHistory))
    };
    if !run.preset.quirks().in_chat_without_history && !collection.entries.iter().any(is_marker) {
        return Vec::new();
    }
    let note = note.filter(|note| note.place == NotePlace::InChat);
    let note = note.map(|note| Injection {
        text: note.text.clone(),
        depth: note.depth,
        role: note.role,
    });
    let persona = Some(&run.scene.profile.persona)
        .filter(|persona| persona.position == PersonaPosition::InChat)
        .map(|persona| Injection {
            text: Text::new(&persona.description, Source::Card(CardField::Persona)),
            depth: persona.depth,
            role: persona.role,
        });
    let mut injects: Vec<_> = note::injects(run)
        .filter(|(_, note)| note.place == NotePlace::InChat)
        .collect();
    injects.sort_by_key(|(inject, _)| &inject.name);
    let injects = injects.into_iter().map(
        |(
            _,
            Note {
                text, depth, role, ..
            },
        )| Injection { text, depth, role },
    );
    let all = note
        .into_iter()
        .chain(card.notes.iter().cloned())
        .chain(persona)
        .chain(lore.in_chat.iter().cloned())
        .chain(injects);
    all.filter(|injection| !injection.text.is_empty() && injection.depth <= MAX_DEPTH)
        .collect()
}

#[derive(Default)]
struct Group {
    prompts: Vec<Text>,
    rows: Vec<usize>,
    scene: Text,
}

/// From the top of the history down.
pub fn group(run: &mut Run, collection: &Collection, injections: &[Injection]) -> Vec<Injected> {
    let mut orders: Vec<f64> = collection
        .entries
        .iter()
        .filter_map(|entry| Some(entry.item?.order))
        .chain([SCENE_ORDER])
        .collect();
    orders.sort_by(|a, b| b.total_cmp(a));
    orders.dedup();
    let rank = |order: f64| orders.partition_point(|&higher| higher > order);

    // Keys ascend from the bottom of the history up, which is also the order in which macros run.
    let mut groups: BTreeMap<(usize, usize, Role), Group> = BTreeMap::new();
    for entry in collection
        .entries
        .iter()
        .filter(|entry| entry.position() == Position::InChat && !entry.text.is_empty())
    {
        let Some(item) = entry.item else { continue };
        let role = if item.role.is_empty() && item.kind != Kind::Prompt {
            Some(Role::System)
        } else {
            run.preset.role(&item.role)
        };
        let Some((depth, role)) = item.depth.filter(|&depth| depth <= MAX_DEPTH).zip(role) else {
            entry
                .row
                .inspect(|&row| run.ledger.items[row] = Reason::Unplaceable);
            continue;
        };
        let group = groups.entry((depth, rank(item.order), role)).or_default();
        group.prompts.push(entry.text.clone());
        group.rows.extend(entry.row);
    }
    let mut outside: BTreeMap<(usize, Role), Vec<Text>> = BTreeMap::new();
    for injection in injections {
        outside
            .entry((injection.depth, injection.role))
            .or_default()
            .push(injection.text.clone().trimmed());
    }
    for ((depth, role), texts) in outside {
        groups
            .entry((depth, rank(SCENE_ORDER), role))
            .or_default()
            .scene = run.macros.expand(Text::join(&texts, "\n"));
    }

    let injected = groups.into_iter().rev().map(|((depth, _, role), group)| {
        let halves = [Text::join(&group.prompts, "\n"), group.scene]
            .into_iter()
            .filter(|half| !half.is_empty());
        let text = Text::join(&halves.map(Text::trimmed).collect::<Vec<_>>(), "\n");
        Injected {
            depth,
            message: Message::new(role, text),
            rows: group.rows,
        }
    });
    let (injected, blank): (Vec<_>, Vec<_>) =
        injected.partition(|injected| !injected.message.is_empty());
    blank
        .iter()
        .flat_map(|blank| &blank.rows)
        .for_each(|&row| run.ledger.items[row] = Reason::Empty);
    injected
}

/// SillyTavern reads its injections again for its own records, and their macros run again.
pub fn run_once_more(run: &mut Run, injections: &[Injection], note: Option<&Note>) {
    let relative = note
        .filter(|note| note.place != NotePlace::InChat)
        .map(|note| &note.text);
    for text in relative
        .into_iter()
        .chain(injections.iter().map(|injection| &injection.text))
    {
        if text.contains("{{") {
            run.expand_again(text.clone().trimmed());
        }
    }
}
