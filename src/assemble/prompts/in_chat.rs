//! Prompts, notes and lore that sit at a depth inside the chat history.

use std::collections::BTreeMap;

use super::PromptList;
use crate::assemble::authors_note::{self, NotePosition, PlacedNote};
use crate::assemble::card::CardTexts;
use crate::assemble::lore::PlacedLore;
use crate::assemble::run::AssemblyRun;
use crate::assemble::{Message, Reason};
use crate::model::{CardField, Item, Kind, Marker, PersonaPosition, Position, Role, Source, Text};

const MAX_DEPTH: usize = 10_000;
/// The order that injections have among in-chat prompts.
const INJECTION_ORDER: f64 = 100.0;

/// A text from outside the preset that goes in the chat.
#[derive(Clone)]
pub struct Injection {
    pub text: Text,
    pub depth: usize,
    pub role: Role,
}

/// A message that goes before the last `depth` messages of the chat.
pub struct InChatMessage {
    pub depth: usize,
    pub message: Message,
    /// The rows of the prompts in it.
    pub rows: Vec<usize>,
}

/// What the scene injects. SillyTavern's history marker takes it, but a bare chat item sends the chat alone.
pub fn injections(
    run: &AssemblyRun,
    prompts: &PromptList,
    card: &CardTexts,
    lore: &PlacedLore,
    note: Option<&PlacedNote>,
) -> Vec<Injection> {
    let mut items = prompts.entries.iter().filter_map(|entry| entry.item);
    let has_marker = items.any(|item| item.kind == Kind::Marker(Marker::ChatHistory));
    if !has_marker && !run.quirks.in_chat_without_history {
        return Vec::new();
    }

    let mut injections = Vec::new();
    injections.extend(note.and_then(PlacedNote::injection));
    injections.extend_from_slice(&card.notes);

    let persona = &run.scene.profile.persona;
    if persona.position == PersonaPosition::InChat {
        injections.push(Injection {
            text: Text::new(&persona.description, Source::Card(CardField::Persona)),
            depth: persona.depth,
            role: persona.role,
        });
    }
    injections.extend_from_slice(&lore.in_chat);

    let mut injects = authors_note::injects(run);
    injects.sort_by_key(|(inject, _)| &inject.name);
    injections.extend(injects.iter().filter_map(|(_, note)| note.injection()));

    injections.retain(|injection| !injection.text.is_empty() && injection.depth <= MAX_DEPTH);
    injections
}

/// Texts that share one are sent as one message. These sort from the bottom of the history up.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct InChatPlace {
    depth: usize,
    /// How many of the orders in use are higher than this one's.
    rank: usize,
    role: Role,
}

#[derive(Default)]
struct InChatTexts {
    prompts: Vec<Text>,
    rows: Vec<usize>,
    injections: Vec<Text>,
}

/// Joins the in-chat prompts and the injections into messages, from the top of the history down.
pub fn messages(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    injections: &[Injection],
) -> Vec<InChatMessage> {
    let mut messages = Vec::new();

    // Macros run from the bottom of the history up.
    for (place, texts) in by_place(run, prompts, injections) {
        let own = Text::join(&texts.prompts, "\n");
        let mut injected = Text::default();
        if !texts.injections.is_empty() {
            injected = run.macros.expand(Text::join(&texts.injections, "\n"));
        }
        let halves: Vec<Text> = [own, injected]
            .into_iter()
            .filter(|half| !half.is_empty())
            .map(Text::trimmed)
            .collect();

        let text = Text::join(&halves, "\n");
        if text.is_empty() {
            for row in texts.rows {
                run.ledger.items[row] = Reason::Empty;
            }
        } else {
            messages.push(InChatMessage {
                depth: place.depth,
                message: Message::new(place.role, text),
                rows: texts.rows,
            });
        }
    }

    messages.reverse();
    messages
}

fn by_place(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    injections: &[Injection],
) -> BTreeMap<InChatPlace, InChatTexts> {
    let orders = falling_orders(prompts);
    let place = |depth: usize, order: f64, role: Role| InChatPlace {
        depth,
        rank: orders.partition_point(|&higher| higher > order),
        role,
    };
    let mut places: BTreeMap<InChatPlace, InChatTexts> = BTreeMap::new();

    for entry in prompts.at(Position::InChat) {
        let Some(item) = entry.item else {
            continue;
        };
        if entry.text.is_empty() {
            continue;
        }
        match (item.depth, role_of(run, item)) {
            (Some(depth), Some(role)) if depth <= MAX_DEPTH => {
                let texts = places.entry(place(depth, item.order, role)).or_default();
                texts.prompts.push(entry.text.clone());
                texts.rows.extend(entry.row);
            }
            _ => {
                if let Some(row) = entry.row {
                    run.ledger.items[row] = Reason::Unplaceable;
                }
            }
        }
    }

    for Injection { text, depth, role } in injections {
        let texts = places
            .entry(place(*depth, INJECTION_ORDER, *role))
            .or_default();
        texts.injections.push(text.clone().trimmed());
    }
    places
}

fn falling_orders(prompts: &PromptList) -> Vec<f64> {
    let items = prompts.entries.iter().filter_map(|entry| entry.item);
    let mut orders: Vec<f64> = items.map(|item| item.order).collect();
    orders.push(INJECTION_ORDER);
    orders.sort_by(|a, b| b.total_cmp(a));
    orders.dedup();
    orders
}

/// A marker that names no role is the system's. A prompt must name one.
fn role_of(run: &AssemblyRun, item: &Item) -> Option<Role> {
    if item.role.is_empty() && item.kind != Kind::Prompt {
        Some(Role::System)
    } else {
        run.preset.role(&item.role)
    }
}

/// SillyTavern reads its injections again for its own records, and their macros run again.
pub fn expand_once_more(
    run: &mut AssemblyRun,
    injections: &[Injection],
    note: Option<&PlacedNote>,
) {
    let mut texts = Vec::new();
    if let Some(note) = note
        && note.position != NotePosition::InChat
    {
        texts.push(&note.text);
    }
    texts.extend(injections.iter().map(|injection| &injection.text));

    for text in texts {
        if text.contains("{{") {
            run.expand_again(text.clone().trimmed());
        }
    }
}
