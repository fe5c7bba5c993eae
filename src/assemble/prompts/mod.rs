//! The list of prompts: each item that is in, expanded in tree order, with the markers filled and the notes placed.

mod built_in;
pub mod examples;
mod expand;
mod from_file;
pub mod in_chat;
mod markers;
mod nudge_slot;
pub mod slots;

pub use nudge_slot::NudgeSlot;

use super::authors_note::{self, NotePosition, PlacedNote};
use super::card::CardTexts;
use super::chat::turn::TurnTexts;
use super::lore::PlacedLore;
use super::run::AssemblyRun;
use super::{Message, MessageRole, Reason, tree};
use crate::model::{Generation, Item, Marker, Position, Setting, Text};

pub struct PromptList<'a> {
    pub entries: Vec<PromptEntry<'a>>,
    pub group_nudge: Message,
    /// The impersonation or quiet prompt.
    pub instruction: Option<Message>,
    pub nudge_slot: NudgeSlot,
}

impl<'a> PromptList<'a> {
    pub fn at(&self, position: Position) -> impl Iterator<Item = &PromptEntry<'a>> {
        self.entries
            .iter()
            .filter(move |entry| entry.position() == position)
    }

    /// How many times the history, or the examples, are sent.
    pub fn count(&self, content: PromptContent) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.content == content)
            .count()
    }

    pub fn rows_of(&self, content: PromptContent) -> impl Iterator<Item = usize> {
        self.entries
            .iter()
            .filter(move |entry| entry.content == content)
            .filter_map(|entry| entry.row)
    }
}

#[derive(Clone)]
pub struct PromptEntry<'a> {
    /// Its row in the tree; `None` if SillyTavern adds it unasked.
    pub row: Option<usize>,
    /// The item that gives it its position.
    pub item: Option<&'a Item>,
    pub content: PromptContent,
    pub role: MessageRole,
    pub text: Text,
    pub name: Option<String>,
    /// It makes a message even if it has no text.
    pub is_sent_empty: bool,
}

/// What is sent at an entry's place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PromptContent {
    /// The entry's own text.
    Text,
    History,
    Examples,
}

impl PromptEntry<'_> {
    /// A text that has no row in the tree.
    fn unlisted(role: impl Into<MessageRole>, text: Text) -> Self {
        Self {
            row: None,
            item: None,
            content: PromptContent::Text,
            role: role.into(),
            text,
            name: None,
            is_sent_empty: false,
        }
    }

    fn has_id(&self, id: &str) -> bool {
        self.item.is_some_and(|item| *item.id == *id)
    }

    pub fn position(&self) -> Position {
        match self.item {
            Some(item) if self.content == PromptContent::Text => item.position,
            _ => Position::Relative,
        }
    }

    pub fn message(&self) -> Message {
        Message {
            name: self.name.clone(),
            is_sent_empty: self.is_sent_empty,
            ..Message::new(self.role.clone(), self.text.clone())
        }
    }
}

pub fn collect<'a>(
    run: &mut AssemblyRun<'a>,
    card: &CardTexts,
    lore: &PlacedLore,
    note: Option<&PlacedNote>,
    turn: TurnTexts,
) -> PromptList<'a> {
    // The macros of the utility prompts run before those of the tree.
    let scenario = markers::formatted(run, &card.scenario, Setting::ScenarioFormat);
    let personality = markers::formatted(run, &card.personality, Setting::PersonalityFormat);
    let group_nudge = run.expand_setting(Setting::GroupNudge);
    let impersonation = run.expand_setting(Setting::Impersonation);
    let mut entries = match run.preset.rendered() {
        Some(rendered) => from_file::entries(run, rendered),
        None => expand::in_tree_order(run, card),
    };

    // Fill the markers.
    for (marker, text) in [
        (
            Marker::WorldInfoBefore,
            markers::formatted_lore(run, &lore.before),
        ),
        (
            Marker::WorldInfoAfter,
            markers::formatted_lore(run, &lore.after),
        ),
        (Marker::CharDescription, card.description.clone()),
        (Marker::CharPersonality, personality),
        (Marker::Scenario, scenario),
    ] {
        let text = run.expand_again(text);
        markers::fill(run, &mut entries, marker, text);
    }

    // Make the prompts that SillyTavern adds itself.
    let impersonation = built_in::system_prompt(run, &mut entries, "impersonate", impersonation);
    let quiet = built_in::system_prompt(run, &mut entries, "quietPrompt", turn.quiet_prompt);
    let group_nudge = built_in::system_prompt(run, &mut entries, "groupNudge", group_nudge);
    built_in::add_reply_prefix(run, &mut entries, turn.reply_prefix);
    let mut notes = Vec::new();
    notes.extend(built_in::authors_note(run, &mut entries, note));
    markers::fill_persona(run, &mut entries, card);
    notes.extend(injects_by_main_prompt(run));

    // Settle what is sent.
    if run.quirks.card_overrides {
        built_in::override_from_card(run, &mut entries, card);
    }
    if run.quirks.drops_malformed_prompts {
        entries = without_malformed(run, entries);
    }
    record_empty(run, &entries);
    let nudge_slot = NudgeSlot::find(run, &entries);
    built_in::place_by_main_prompt(&mut entries, notes);

    let instruction = match run.macros.generation {
        Generation::Impersonate => Some(impersonation.message()),
        Generation::Quiet => Some(quiet.message()),
        _ => None,
    };
    PromptList {
        entries,
        group_nudge: group_nudge.message().alone(),
        instruction,
        nudge_slot,
    }
}

fn injects_by_main_prompt<'a>(run: &mut AssemblyRun) -> Vec<(NotePosition, PromptEntry<'a>)> {
    let mut injects = Vec::new();
    for (_, inject) in authors_note::injects(run) {
        if inject.is_by_main_prompt() {
            let text = run.macros.expand(inject.text);
            injects.push((inject.position, PromptEntry::unlisted(inject.role, text)));
        }
    }
    injects
}

fn is_switched_off(run: &AssemblyRun, row: usize) -> bool {
    matches!(run.ledger.items[row], Reason::Off | Reason::FolderOff)
}

/// Drops the relative prompts whose macros SillyTavern runs, and which it then leaves out.
fn without_malformed<'a>(
    run: &mut AssemblyRun,
    entries: Vec<PromptEntry<'a>>,
) -> Vec<PromptEntry<'a>> {
    let mut is_placed = vec![false; run.preset.items.len()];
    let mut kept = Vec::with_capacity(entries.len());

    for entry in entries {
        let (Some(row), Some(item), Position::Relative) = (entry.row, entry.item, entry.position())
        else {
            kept.push(entry);
            continue;
        };

        // A prompt that is listed twice is sent once, and a text not at all if its first listing is off.
        let first = tree::original(run.preset, row);
        let first_is_off =
            entry.content == PromptContent::Text && first != row && is_switched_off(run, first);
        if item.misflagged {
            run.ledger.items[row] = Reason::Misflagged;
        } else if is_placed[first] || first_is_off {
            run.ledger.items[row] = Reason::Repeated;
        } else {
            kept.push(entry);
        }
        is_placed[first] = true;
    }
    kept
}

/// Gives its reason to each row whose entries have come to no text.
fn record_empty(run: &mut AssemblyRun, entries: &[PromptEntry]) {
    for same_row in entries.chunk_by(|a, b| a.row == b.row) {
        let is_empty = same_row
            .iter()
            .all(|entry| entry.content == PromptContent::Text && entry.text.is_empty());
        if let Some(row) = same_row[0].row
            && is_empty
            && run.ledger.items[row] == Reason::Sent
        {
            run.ledger.items[row] = Reason::Empty;
        }
    }
}
