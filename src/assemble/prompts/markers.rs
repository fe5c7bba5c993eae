//! Fills the markers that stand for the card's fields, the persona and World Info.

use super::{PromptEntry, is_switched_off};
use crate::assemble::card::CardTexts;
use crate::assemble::run::AssemblyRun;
use crate::assemble::{MessageRole, Reason};
use crate::javascript;
use crate::model::{CardField, Kind, Marker, PersonaPosition, Setting, Source, Text};

/// A field of the card in its format template, which names the field by a macro.
pub fn formatted(run: &mut AssemblyRun, field: &Text, format: Setting) -> Text {
    if field.is_empty() || run.target.settings.text(format).is_empty() {
        field.clone()
    } else {
        run.expand_setting(format)
    }
}

pub fn formatted_lore(run: &AssemblyRun, lore: &Text) -> Text {
    let format = run.raw_setting(Setting::LoreFormat);
    if lore.is_empty() || javascript::trim(&format).is_empty() {
        lore.clone()
    } else {
        format.replace_all("{0}", lore)
    }
}

pub fn fill_persona(run: &mut AssemblyRun, entries: &mut Vec<PromptEntry>, card: &CardTexts) {
    let persona = &run.scene.profile.persona;
    if persona.position != PersonaPosition::Marker || persona.description.is_empty() {
        return;
    }

    let text = if run.quirks.expands_twice {
        let written = Text::new(&persona.description, Source::Card(CardField::Persona));
        run.macros.expand(written)
    } else {
        card.persona.clone()
    };
    fill(run, entries, Marker::PersonaDescription, text);
}

pub fn fill(run: &mut AssemblyRun, entries: &mut Vec<PromptEntry>, marker: Marker, text: Text) {
    let kind = Kind::Marker(marker);
    for entry in entries.iter_mut() {
        if entry.item.is_some_and(|item| item.kind == kind) {
            entry.text = charged_to(entry.row, text.clone());
            if run.quirks.markers_filled_once {
                return;
            }
        }
    }
    if !run.quirks.markers_filled_once || text.is_empty() {
        return;
    }

    // Only a switch that is off stops a marker. One that is missing, unlisted or not triggered goes last.
    let row = run.preset.items.iter().position(|item| item.kind == kind);
    if let Some(row) = row {
        if is_switched_off(run, row) {
            return;
        }
        run.ledger.items[row] = Reason::Sent;
    }
    entries.push(PromptEntry::unlisted(
        MessageRole::System,
        charged_to(row, text),
    ));
}

fn charged_to(row: Option<usize>, mut text: Text) -> Text {
    if let Some(row) = row {
        text.claim(row);
    }
    text
}
