//! Names the item that ends the stable prefix, and why it does.

use super::difference::Difference;
use crate::assemble::Reason;
use crate::model::{CardField, Kind, Marker, Origin, Position, Source};
use crate::report::Report;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum BreakCause {
    Chance,
    Time,
    Depth,
    AfterHistory,
    Rule,
    Cut,
    /// A variable or a macro that follows the chat.
    Dynamic,
    /// An old message reads differently as it moves up.
    Rewritten,
}

#[derive(Clone, Debug)]
pub struct PrefixBreak {
    pub cause: BreakCause,
    /// The item that pays for the text, if any does.
    pub item: Option<usize>,
    /// What wrote the text.
    pub source: String,
    /// The message in which the two requests first differ.
    pub message: usize,
}

impl PrefixBreak {
    /// `known` is the cause, if only one thing differs between the two scenes.
    pub(super) fn explain(
        report: &Report,
        other: &Report,
        found: &Difference,
        known: Option<BreakCause>,
    ) -> Self {
        let blame = |cause, side: &Report, origin: Origin| {
            let source = match origin.item {
                // A cut is the doing of the whole item, and not of the message that fell off.
                Some(item) if cause == BreakCause::Cut => Source::Item(item),
                _ => origin.source,
            };
            Self {
                cause,
                item: origin.item,
                source: side.describe(source),
                message: found.place.message,
            }
        };
        let mut suspects = vec![(report, found.here)];
        // A prompt file's rows follow from the scene, so the other request may have one that this one lacks.
        if let Some(there) = found.there
            && there
                .item
                .is_none_or(|item| is_same_row(report, other, item))
        {
            suspects.push((other, there));
        }

        for &(side, origin) in &suspects {
            if has_changed(report, other, side, origin) {
                let cause = known.unwrap_or(why_changed(report, other, origin));
                return blame(cause, side, origin);
            }
        }

        // No text has changed, so it has been cut or has moved.
        if report.assembly.ledger.dropped != other.assembly.ledger.dropped {
            for &(_, origin) in &suspects {
                if is_in_history(report, origin) {
                    return blame(BreakCause::Cut, report, origin);
                }
            }
        }
        let cause = known.unwrap_or(why_moved(report, found.here));
        blame(cause, report, found.here)
    }
}

fn is_same_row(report: &Report, other: &Report, row: usize) -> bool {
    let [own, others] = [report, other].map(|side| side.preset.items.get(row).map(|item| &item.id));
    own == others
}

fn is_in_history(report: &Report, origin: Origin) -> bool {
    origin
        .item
        .is_some_and(|item| report.preset.items[item].is_history())
}

/// Whether it is part of a chat message, and not a prompt that is placed among them.
fn is_chat_message(report: &Report, origin: Origin) -> bool {
    let is_spoken = matches!(
        origin.source,
        Source::Chat(_)
            | Source::Input
            | Source::Script(_)
            | Source::Placeholder
            | Source::Card(CardField::Greeting(_))
    );
    is_spoken && is_in_history(report, origin)
}

/// Whether the text from this origin differs between the two requests. The origin is one of `side`.
fn has_changed(report: &Report, other: &Report, side: &Report, origin: Origin) -> bool {
    match origin.source {
        Source::Lore(row) => report.lore_text(side, row) != other.lore_text(side, row),
        _ if is_chat_message(report, origin) => false,
        source => report.text_of(source, origin.item) != other.text_of(source, origin.item),
    }
}

fn why_changed(report: &Report, other: &Report, origin: Origin) -> BreakCause {
    if matches!(origin.source, Source::Lore(_)) {
        return BreakCause::Rule;
    }
    let Some(item) = origin.item else {
        return BreakCause::Dynamic;
    };

    let mut rows = [report, other]
        .into_iter()
        .filter_map(|side| side.rows.get(item));
    if rows.any(|row| row.reason == Reason::NoMatch) {
        BreakCause::Rule
    } else if report.preset.items[item].kind == Kind::Marker(Marker::DialogueExamples) {
        BreakCause::Cut
    } else {
        BreakCause::Dynamic
    }
}

fn why_moved(report: &Report, origin: Origin) -> BreakCause {
    let item = origin.item.map(|item| &report.preset.items[item]);
    let is_at_depth =
        item.is_some_and(|item| item.is_history() || item.position != Position::Relative);
    if is_chat_message(report, origin) {
        BreakCause::Rewritten
    } else if is_at_depth && !matches!(origin.source, Source::Setting(_)) {
        BreakCause::Depth
    } else {
        BreakCause::AfterHistory
    }
}
