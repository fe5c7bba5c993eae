//! The forms for what goes with a text: an entry's keys, position and the rest, and where a note or the persona is sent.

use super::SceneText;
use super::commands::set_field;
use super::outline::id_of;
use super::status;
use crate::formats::sillytavern::lorebook::{LORE_FIELDS, LoreField, StoredEntry};
use crate::formats::sillytavern::{NoteOwner, NotePart};
use crate::model::Refusal;
use crate::store::entries::entry_in;
use crate::store::fields::{SceneField, put, text_of};
use crate::tui::app::{App, Outcome};
use crate::tui::canvas::wrapped_text;
use crate::tui::dialog::form::{number, or_empty, typed};
use crate::tui::dialog::{Chart, Menu, MenuEntry};
use crate::tui::saving::{scene_files, undo};
use crate::tui::theme::Tone;

/// The numbers that SillyTavern stores, and what each means.
type Meanings = &'static [(&'static str, &'static str)];

const ROLES: Meanings = &[("0", "system"), ("1", "user"), ("2", "assistant")];
const NOTE_POSITIONS: Meanings = &[
    ("1", "in the chat"),
    ("2", "before the main prompt"),
    ("0", "after the main prompt"),
];
const PERSONA_POSITIONS: Meanings = &[
    ("0", "at its marker"),
    ("2", "above the Author's Note"),
    ("3", "below the Author's Note"),
    ("4", "in the chat"),
    ("9", "nowhere"),
];

pub fn open(app: &mut App, text: SceneText) -> Outcome {
    let id = id_of(&text.path, &text.field.label());
    let title = app.listed().item(&id).map(|item| item.name.clone());
    let title = title.unwrap_or_default();

    let mut menu = match text.field.clone() {
        SceneField::Entry(_) => Menu::form(title, app, move |app| entry_lines(app, &text)),
        SceneField::Note(
            owner @ (NoteOwner::Persona(_)
            | NoteOwner::ChatNote
            | NoteOwner::DefaultNote
            | NoteOwner::Inject(_)),
            _,
        ) => Menu::form(title, app, move |app| note_lines(app, &text, &owner)),
        _ => return Err(Refusal::new("this text has no settings")),
    };
    menu.chart = Some(verdict);
    app.open(menu)
}

/// Whether the text is sent, which follows each change in the form.
fn verdict(app: &App, columns: usize) -> Chart {
    let Ok(item) = app.item() else {
        return Chart::new();
    };
    let is_sent = status::is_sent(app, &item.id);
    let tone = if is_sent { Tone::Added } else { Tone::Warning };

    // The form would jump if the number of rows changed.
    let mut rows = wrapped_text(&status::caption(app, &item), tone, columns as u16);
    rows.resize(2, (String::new(), tone));
    rows.into_iter().map(|row| vec![row]).collect()
}

fn stored(app: &App, text: &SceneText) -> Option<StoredEntry> {
    entry_in(scene_files::fields_of(app, &text.path)?, &text.field).ok()
}

pub(super) fn value_of(app: &App, text: &SceneText, field: &LoreField) -> String {
    or_empty(stored(app, text).map(|entry| entry.get(field)))
}

fn entry_lines(app: &App, text: &SceneText) -> Vec<MenuEntry> {
    let Some(entry) = stored(app, text) else {
        return Vec::new();
    };

    let mut lines = Vec::new();
    for field in &LORE_FIELDS {
        if field != LoreField::CONTENT && entry.can_hold(field) {
            lines.push(field_line(text.clone(), field, entry.get(field)));
        }
    }
    lines.extend(undo::entry(app));
    lines
}

fn field_line(text: SceneText, field: &'static LoreField, value: String) -> MenuEntry {
    let label = field.name.replace('_', " ");
    let set =
        move |app: &mut App, value: &str| set_field(app, std::slice::from_ref(&text), field, value);
    let Some(choices) = field.choices() else {
        return typed(&label, value, field.help, false, set);
    };

    let present = choices.iter().position(|choice| *choice == value);
    let next = choices[present.map_or(0, |index| (index + 1) % choices.len())];
    MenuEntry::new(label, move |app| set(app, next))
        .detail(value)
        .help(field.help)
}

fn note_lines(app: &App, text: &SceneText, owner: &NoteOwner) -> Vec<MenuEntry> {
    let part_of = |part| SceneText {
        field: SceneField::Note(owner.clone(), part),
        ..text.clone()
    };
    let positions = match owner {
        NoteOwner::Persona(_) => PERSONA_POSITIONS,
        _ => NOTE_POSITIONS,
    };

    let depth_help = "In the chat: how many messages come after it.";
    let mut lines = vec![
        choice_line(app, "position", part_of(NotePart::Position), positions),
        number_line(app, "depth", part_of(NotePart::Depth), depth_help),
        choice_line(app, "role", part_of(NotePart::Role), ROLES),
    ];
    if matches!(owner, NoteOwner::ChatNote | NoteOwner::DefaultNote) {
        let help =
            "It is sent with every so many of the user's messages. 1 is always, and 0 never.";
        lines.push(number_line(
            app,
            "interval",
            part_of(NotePart::Interval),
            help,
        ));
    }
    lines.extend(undo::entry(app));
    lines
}

fn part_value<'a>(app: &'a App, part: &SceneText) -> &'a str {
    scene_files::fields_of(app, &part.path).map_or("", |fields| text_of(fields, &part.field))
}

fn set_part(app: &mut App, part: &SceneText, value: &str) -> Outcome {
    scene_files::edit(app, &part.path, part.kind, |fields| {
        put(fields, part.field.clone(), value);
        Ok(())
    })
}

fn choice_line(app: &App, label: &str, part: SceneText, meanings: Meanings) -> MenuEntry {
    let value = part_value(app, &part);
    let present = meanings.iter().position(|(stored, _)| *stored == value);
    let (next, _) = meanings[present.map_or(0, |index| (index + 1) % meanings.len())];

    let detail = present.map_or("the default", |index| meanings[index].1);
    MenuEntry::new(label, move |app| set_part(app, &part, next)).detail(detail)
}

fn number_line(app: &App, label: &str, part: SceneText, help: &str) -> MenuEntry {
    let value = part_value(app, &part);
    typed(label, value, help, false, move |app, typed| {
        set_part(app, &part, &or_empty(number::<u32>(typed)?))
    })
}
