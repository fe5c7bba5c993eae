//! The collection: each prompt that got through the gate, expanded in tree order, with the markers filled.

use super::card::CardTexts;
use super::lore::Lore;
use super::note::{self, Note, NotePlace};
use super::run::Run;
use super::turn::TurnTexts;
use super::{Message, MessageRole, Reason, gate, walk};
use crate::javascript;
use crate::model::{
    CardField, Generation, Item, Kind, Marker, PersonaPosition, Position, Setting, Source, Text,
    compat,
};
use crate::template::PassOptions;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Text,
    History,
    Examples,
}

#[derive(Clone)]
pub struct Entry<'a> {
    /// Its row in the tree; `None` if SillyTavern adds it unasked.
    pub row: Option<usize>,
    /// What gives it its position.
    pub item: Option<&'a Item>,
    pub fill: Fill,
    pub role: MessageRole,
    pub text: Text,
}

impl Entry<'_> {
    pub fn position(&self) -> Position {
        self.item
            .filter(|_| self.fill == Fill::Text)
            .map_or(Position::Relative, |item| item.position)
    }

    pub fn message(&self) -> Message {
        Message::new(self.role.clone(), self.text.clone())
    }
}

pub struct Collection<'a> {
    pub entries: Vec<Entry<'a>>,
    pub group_nudge: Message,
    /// The impersonation or quiet prompt.
    pub instruction: Option<Message>,
}

impl Collection<'_> {
    pub fn count(&self, fill: Fill) -> usize {
        self.entries
            .iter()
            .filter(|entry| entry.fill == fill)
            .count()
    }
}

pub fn collect<'a>(
    run: &mut Run<'a>,
    card: &CardTexts,
    lore: &Lore,
    note: Option<&Note>,
    turn: TurnTexts,
) -> Collection<'a> {
    let scenario = formatted(run, &card.scenario, Setting::ScenarioFormat);
    let personality = formatted(run, &card.personality, Setting::PersonalityFormat);
    let group_nudge = run.setting(Setting::GroupNudge);
    let impersonation = run.setting(Setting::Impersonation);

    let mut entries = walk::expand_in_order(run, card);
    for (marker, text) in [
        (Marker::WorldInfoBefore, wrapped_lore(run, &lore.before)),
        (Marker::WorldInfoAfter, wrapped_lore(run, &lore.after)),
        (Marker::CharDescription, card.description.clone()),
        (Marker::CharPersonality, personality),
        (Marker::Scenario, scenario),
    ] {
        let text = run.expand_again(text);
        fill_marker(run, &mut entries, marker, text);
    }
    let impersonation = reserved(
        run,
        &mut entries,
        "impersonate",
        MessageRole::System,
        impersonation,
    );
    let quiet = reserved(
        run,
        &mut entries,
        "quietPrompt",
        MessageRole::System,
        turn.quiet_prompt,
    );
    let group_nudge = reserved(
        run,
        &mut entries,
        "groupNudge",
        MessageRole::System,
        group_nudge,
    );
    let reply_prefix = reserved(
        run,
        &mut entries,
        "bias",
        MessageRole::Assistant,
        turn.reply_prefix,
    );
    if !javascript::trim(&reply_prefix.text).is_empty()
        && reply_prefix.position() == Position::Relative
    {
        let listed = reply_prefix
            .row
            .and_then(|row| entries.iter().position(|entry| entry.row == Some(row)));
        entries.insert(
            listed.unwrap_or(entries.len()),
            Entry {
                row: None,
                item: None,
                ..reply_prefix
            },
        );
    }
    let note = note.filter(|note| !note.text.is_empty());
    let note = note.map(|note| {
        (
            note.place,
            reserved(
                run,
                &mut entries,
                "authorsNote",
                note.role.into(),
                note.text.clone(),
            ),
        )
    });
    let persona = &run.scene.profile.persona;
    if persona.position == PersonaPosition::Marker && !persona.description.is_empty() {
        let text = if run.preset.quirks().expands_twice {
            run.macros.expand(Text::new(
                &persona.description,
                Source::Card(CardField::Persona),
            ))
        } else {
            card.persona.clone()
        };
        fill_marker(run, &mut entries, Marker::PersonaDescription, text);
    }
    let injects: Vec<_> = note::injects(run)
        .filter(|(_, note)| note.is_relative())
        .collect();
    let inject = |(
        _,
        Note {
            text, place, role, ..
        },
    )| {
        (
            place,
            Entry {
                row: None,
                item: None,
                fill: Fill::Text,
                role: role.into(),
                text: run.macros.expand(text),
            },
        )
    };
    let relative = injects.into_iter().map(inject);
    let by_main: Vec<_> = note.into_iter().chain(relative).collect();
    if run.preset.quirks().card_overrides {
        override_from_card(run, &mut entries, compat::MAIN, &card.system_prompt);
        override_from_card(run, &mut entries, compat::POST_HISTORY, &card.post_history);
    }
    if run.preset.quirks().drops_malformed_prompts {
        drop_unsendable(run, &mut entries);
    }
    record_empty(run, &entries);
    place_by_main(&mut entries, by_main);
    let instruction = match run.macros.generation {
        Generation::Impersonate => Some(impersonation.message()),
        Generation::Quiet => Some(quiet.message()),
        _ => None,
    };
    Collection {
        entries,
        group_nudge: group_nudge.message().alone(),
        instruction,
    }
}

fn formatted(run: &mut Run, field: &Text, format: Setting) -> Text {
    if field.is_empty() || run.target.settings.text(format).is_empty() {
        field.clone()
    } else {
        run.setting(format)
    }
}

fn wrapped_lore(run: &Run, lore: &Text) -> Text {
    let format = run.raw_setting(Setting::LoreFormat);
    if lore.is_empty() || javascript::trim(&format).is_empty() {
        lore.clone()
    } else {
        format.replace_all("{0}", lore)
    }
}

fn find<'e, 'a>(entries: &'e mut [Entry<'a>], id: &str) -> Option<&'e mut Entry<'a>> {
    entries
        .iter_mut()
        .find(|entry| entry.item.is_some_and(|item| *item.id == *id))
}

fn is_switched_off(run: &Run, row: usize) -> bool {
    matches!(run.ledger.items[row], Reason::Off | Reason::FolderOff)
}

fn fill_marker(run: &mut Run, entries: &mut Vec<Entry>, marker: Marker, text: Text) {
    let claimed = |row: Option<usize>| {
        let mut text = text.clone();
        row.inspect(|&row| text.claim(row));
        text
    };
    let mut filled = false;
    for entry in entries.iter_mut().filter(|entry| {
        entry
            .item
            .is_some_and(|item| item.kind == Kind::Marker(marker))
    }) {
        if !(filled && run.preset.quirks().markers_filled_once) {
            entry.text = claimed(entry.row);
        }
        filled = true;
    }
    let row = run
        .preset
        .items
        .iter()
        .position(|item| item.kind == Kind::Marker(marker));
    if !filled
        && run.preset.quirks().markers_filled_once
        && !text.is_empty()
        && !row.is_some_and(|row| is_switched_off(run, row))
    {
        // Only a switch that is off stops a marker. One that is unlisted or not triggered goes last.
        row.inspect(|&row| run.ledger.items[row] = Reason::Sent);
        entries.push(Entry {
            row: None,
            item: None,
            fill: Fill::Text,
            role: MessageRole::System,
            text: claimed(row),
        });
    }
}

/// One of SillyTavern's own prompts. A custom prompt that has its id is replaced by it, and lends it its role and depth.
fn reserved<'a>(
    run: &mut Run,
    entries: &mut [Entry<'a>],
    id: &str,
    role: MessageRole,
    text: Text,
) -> Entry<'a> {
    let text = run.expand_again(text);
    let Some(custom) = find(entries, id).filter(|_| run.preset.quirks().reserved_ids) else {
        return Entry {
            row: None,
            item: None,
            fill: Fill::Text,
            role,
            text,
        };
    };
    custom
        .row
        .inspect(|&row| run.ledger.items[row] = Reason::ReservedId);
    custom.text = if custom.position() == Position::InChat {
        text.clone()
    } else {
        Text::default()
    };
    Entry {
        text,
        ..custom.clone()
    }
}

fn override_from_card(run: &mut Run, entries: &mut [Entry], id: &str, own: &Text) {
    let Some((entry, row)) = find(entries, id).zip(run.preset.index_of(id)) else {
        return;
    };
    if own.is_empty() || run.preset.items[row].forbid_overrides || is_switched_off(run, row) {
        return;
    }
    let original = Some(std::mem::take(&mut entry.text));
    entry.text = run.macros.expand_with(
        own.clone(),
        PassOptions {
            original,
            ..PassOptions::default()
        },
    );
    entry.text.claim(row);
    run.ledger.items[row] = Reason::Overridden;
}

/// Relative prompts whose macros SillyTavern runs, and which it then leaves out.
fn drop_unsendable(run: &mut Run, entries: &mut Vec<Entry>) {
    let mut placed = vec![false; run.preset.items.len()];
    entries.retain(|entry| {
        let (Some(row), Some(item), Position::Relative) = (entry.row, entry.item, entry.position())
        else {
            return true;
        };
        let first = gate::original(run.preset, row);
        let is_barred = entry.fill == Fill::Text && first != row && is_switched_off(run, first);
        let reason = match std::mem::replace(&mut placed[first], true) {
            _ if item.misflagged => Reason::Misflagged,
            was_placed if was_placed || is_barred => Reason::Repeated,
            _ => return true,
        };
        run.ledger.items[row] = reason;
        false
    });
}

fn record_empty(run: &mut Run, entries: &[Entry]) {
    for same_row in entries.chunk_by(|a, b| a.row == b.row) {
        let is_empty = same_row
            .iter()
            .all(|entry| entry.fill == Fill::Text && entry.text.is_empty());
        if let Some(row) = same_row[0]
            .row
            .filter(|&row| is_empty && run.ledger.items[row] == Reason::Sent)
        {
            run.ledger.items[row] = Reason::Empty;
        }
    }
}

/// Each goes further from the main prompt than the one before it.
fn place_by_main<'a>(entries: &mut Vec<Entry<'a>>, notes: Vec<(NotePlace, Entry<'a>)>) {
    let Some(at) = entries
        .iter()
        .position(|entry| entry.item.is_some_and(|item| *item.id == *compat::MAIN))
    else {
        return;
    };
    let (main, mut end) = (entries[at].clone(), at + 1);
    for (place, note) in notes {
        let role = if main.position() == Position::InChat {
            main.role.clone()
        } else {
            note.role
        };
        let entry = Entry {
            row: None,
            item: main.item,
            fill: Fill::Text,
            role,
            text: note.text,
        };
        match place {
            NotePlace::BeforeMain => entries.insert(at, entry),
            NotePlace::AfterMain => entries.insert(end, entry),
            NotePlace::InChat | NotePlace::Nowhere => continue,
        }
        end += 1;
    }
}
