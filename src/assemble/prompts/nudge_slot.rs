//! Finds where SillyTavern puts a message that is continued by a nudge.
//!
//! Each prompt has an index in the request, and the message takes the one after the highest that is filled by then.
//! The examples are filled in later, so the place matters when they come last.

use super::{PromptContent, PromptEntry, is_switched_off};
use crate::assemble::Reason;
use crate::assemble::run::AssemblyRun;
use crate::model::{Kind, Marker, Position};

/// These are given an index after all the listed prompts if the order has none for them, even with no text.
const ALWAYS_PLACED: [Marker; 5] = [
    Marker::WorldInfoBefore,
    Marker::WorldInfoAfter,
    Marker::CharDescription,
    Marker::CharPersonality,
    Marker::Scenario,
];

#[derive(Clone, Copy)]
pub enum NudgeSlot {
    Last,
    BeforeExamples,
    TakenByExamples,
}

impl NudgeSlot {
    pub(super) fn find(run: &AssemblyRun, entries: &[PromptEntry]) -> Self {
        let mut placed = entries
            .iter()
            .rev()
            .filter(|entry| entry.position() == Position::Relative);
        let (Some(last), Some(previous)) = (placed.next(), placed.next()) else {
            return Self::Last;
        };
        if !run.quirks.examples_displace_nudge
            || last.content != PromptContent::Examples
            || ALWAYS_PLACED
                .iter()
                .any(|&marker| is_appended(run, entries, marker))
        {
            return Self::Last;
        }
        let (Some(previous_row), Some(examples_row)) = (previous.row, last.row) else {
            return Self::Last;
        };

        if (previous_row + 1..examples_row).any(|row| has_unfilled_index(run, entries, row)) {
            Self::BeforeExamples
        } else {
            Self::TakenByExamples
        }
    }
}

fn is_appended(run: &AssemblyRun, entries: &[PromptEntry], marker: Marker) -> bool {
    let kind = Kind::Marker(marker);
    let mut listed = entries.iter().filter_map(|entry| entry.item);
    if listed.any(|item| item.kind == kind) {
        return false;
    }
    match run.preset.items.iter().position(|item| item.kind == kind) {
        Some(row) => !is_switched_off(run, row),
        None => true,
    }
}

/// Whether a row between two placed prompts has an index: it goes in the chat, or it was dropped as malformed.
fn has_unfilled_index(run: &AssemblyRun, entries: &[PromptEntry], row: usize) -> bool {
    matches!(run.ledger.items[row], Reason::Misflagged | Reason::Repeated)
        || entries.iter().any(|entry| entry.row == Some(row))
}
