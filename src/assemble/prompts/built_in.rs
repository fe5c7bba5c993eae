//! The prompts that SillyTavern knows by their ids: those that it adds itself, and those that a card may override.

use super::{PromptEntry, is_switched_off};
use crate::assemble::authors_note::{NotePosition, PlacedNote};
use crate::assemble::card::CardTexts;
use crate::assemble::run::AssemblyRun;
use crate::assemble::{MessageRole, Reason};
use crate::javascript;
use crate::model::{Position, Text, compat};
use crate::template::PassOptions;

pub fn system_prompt<'a>(
    run: &mut AssemblyRun,
    entries: &mut [PromptEntry<'a>],
    id: &str,
    text: Text,
) -> PromptEntry<'a> {
    prompt(run, entries, id, MessageRole::System, text)
}

/// One of SillyTavern's own prompts. A custom prompt that has its id is replaced by it, and lends it its role and depth.
fn prompt<'a>(
    run: &mut AssemblyRun,
    entries: &mut [PromptEntry<'a>],
    id: &str,
    role: MessageRole,
    text: Text,
) -> PromptEntry<'a> {
    let text = run.expand_again(text);
    let custom = match entries.iter_mut().find(|entry| entry.has_id(id)) {
        Some(custom) if run.quirks.reserved_ids => custom,
        _ => return PromptEntry::unlisted(role, text),
    };

    if let Some(row) = custom.row {
        run.ledger.items[row] = Reason::ReservedId;
    }
    custom.text = if custom.position() == Position::InChat {
        text.clone()
    } else {
        Text::default()
    };
    PromptEntry {
        text,
        ..custom.clone()
    }
}

/// It goes last, or at the place of a custom prompt that has its id.
pub fn add_reply_prefix(run: &mut AssemblyRun, entries: &mut Vec<PromptEntry>, text: Text) {
    let prefix = prompt(run, entries, "bias", MessageRole::Assistant, text);
    if javascript::trim(&prefix.text).is_empty() || prefix.position() != Position::Relative {
        return;
    }

    let listed_at = prefix
        .row
        .and_then(|row| entries.iter().position(|entry| entry.row == Some(row)));
    let entry = PromptEntry::unlisted(prefix.role, prefix.text);
    entries.insert(listed_at.unwrap_or(entries.len()), entry);
}

/// The note as a prompt for `place_by_main_prompt`, if it has any text.
pub fn authors_note<'a>(
    run: &mut AssemblyRun,
    entries: &mut [PromptEntry<'a>],
    note: Option<&PlacedNote>,
) -> Option<(NotePosition, PromptEntry<'a>)> {
    let note = note?;
    if note.text.is_empty() {
        return None;
    }
    let entry = prompt(
        run,
        entries,
        "authorsNote",
        note.role.into(),
        note.text.clone(),
    );
    Some((note.position, entry))
}

/// Puts the card's system prompt and post-history instructions in place of the preset's.
pub fn override_from_card(run: &mut AssemblyRun, entries: &mut [PromptEntry], card: &CardTexts) {
    for (id, own) in [
        (compat::MAIN, &card.system_prompt),
        (compat::POST_HISTORY, &card.post_history),
    ] {
        let entry = entries.iter_mut().find(|entry| entry.has_id(id));
        let (Some(entry), Some(row)) = (entry, run.preset.index_of(id)) else {
            continue;
        };
        if own.is_empty() || run.preset.items[row].forbid_overrides || is_switched_off(run, row) {
            continue;
        }

        let options = PassOptions {
            original: Some(std::mem::take(&mut entry.text)),
            ..PassOptions::default()
        };
        entry.text = run.macros.expand_with(own.clone(), options);
        entry.text.claim(row);
        run.ledger.items[row] = Reason::Overridden;
    }
}

/// Each note goes further from the main prompt than the one before it. It follows the main prompt into the chat.
pub fn place_by_main_prompt<'a>(
    entries: &mut Vec<PromptEntry<'a>>,
    notes: Vec<(NotePosition, PromptEntry<'a>)>,
) {
    let Some(start) = entries.iter().position(|entry| entry.has_id(compat::MAIN)) else {
        return;
    };
    let main_item = entries[start].item;
    let main_role = entries[start].role.clone();
    let main_is_in_chat = entries[start].position() == Position::InChat;

    let mut end = start + 1;
    for (position, note) in notes {
        let role = if main_is_in_chat {
            main_role.clone()
        } else {
            note.role
        };
        let entry = PromptEntry {
            item: main_item,
            ..PromptEntry::unlisted(role, note.text)
        };
        match position {
            NotePosition::BeforeMain => entries.insert(start, entry),
            NotePosition::AfterMain => entries.insert(end, entry),
            NotePosition::InChat | NotePosition::Nowhere => continue,
        }
        end += 1;
    }
}
