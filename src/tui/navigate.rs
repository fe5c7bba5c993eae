//! The commands that move a cursor or the focus. None of them changes the preset.

use std::sync::Arc;

use super::app::{App, Outcome, Pane};
use super::areas::inside;
use super::chat::ChatRows;
use super::dialog::Input;
use super::dialog::form::number;
use super::forms::settings;
use super::library::other_trees;
use super::prompt_files::{self, inputs};
use super::replies::{asking, reading};
use super::scene::cards;
use super::tree::UNUSED;
use super::tree::filter::Filter;
use super::{lore, privacy};
use crate::model::{CardField, ItemId, Kind, Marker, Origin, Refusal, Source};
use crate::report::{Report, counted};

pub fn by(app: &mut App, rows: isize) -> Outcome {
    match (app.focus, &app.shown) {
        (Pane::Tree, _) => app
            .tree
            .go_to(app.tree.position().saturating_add_signed(rows)),
        (Pane::Preview, Some(shown)) => app.preview.move_cursor(shown, rows),
        (Pane::Chat, _) => app.chat.step(&ChatRows::of(&app.sources), rows),
        (Pane::Reply, _) => app.replies.scroll_by(rows),
        _ => app.editor.field.scroll_by(rows),
    }
    Ok(())
}

pub fn by_page(app: &mut App, pages: isize) -> Outcome {
    let area = match app.focus {
        Pane::Tree => app.areas.tree_rows,
        Pane::Editor => app.areas.editor_text,
        Pane::Preview => app.areas.preview_rows,
        Pane::Chat => app.areas.chat_rows,
        Pane::Reply => inside(app.areas.reply),
    };
    by(app, pages * (area.height.max(2) as isize - 1))
}

pub fn next_pane(app: &mut App, forward: bool) -> Outcome {
    let has_text = app.item().is_ok_and(|item| item.has_text()) && !privacy::is_on(app);
    match (app.focus, forward) {
        (Pane::Tree, true) | (Pane::Preview, false) if has_text => open_editor(app),
        (Pane::Preview, true) | (Pane::Tree, false) if app.replies.is_open => {
            app.focus = Pane::Reply
        }
        (Pane::Tree, _) | (Pane::Editor | Pane::Chat, true) | (Pane::Reply, false) => {
            app.focus = Pane::Preview
        }
        _ => app.focus = Pane::Tree,
    }
    Ok(())
}

pub fn zoom(app: &mut App) -> Outcome {
    app.room.is_zoomed = !app.room.is_zoomed;
    Ok(())
}

/// Takes one step back: out of a request, to the tree, and then out of whatever the tree has open.
pub fn back(app: &mut App) -> Outcome {
    // In the editor, Esc is the way out, and a reply may go on meanwhile.
    if app.replies.is_running() && app.focus != Pane::Editor {
        return asking::stop(app);
    }

    if app.focus != Pane::Tree {
        app.focus = Pane::Tree;
        app.editor.completion = None;
    } else if !app.tree.selection().is_empty() {
        app.tree.select(Vec::new());
    } else if app.tree.filter.is_active() {
        end_filter(app);
    } else if app.room.is_zoomed {
        app.room.is_zoomed = false;
    } else if app.listing.is_scene_texts() {
        lore::set_open(app, false);
    } else if app.replies.is_open {
        return reading::toggle_pane(app);
    }
    Ok(())
}

/// The cursor stays on the row that was found.
pub fn end_filter(app: &mut App) {
    app.tree.filter = Filter::default();
    app.reveal(&app.tree.cursor.clone());
}

pub fn open_editor(app: &mut App) {
    app.focus = Pane::Editor;
    if app.editor.is_placed {
        return;
    }
    app.editor.is_placed = true;

    // The caret starts at what the filter found, or else where the text in view already is.
    let field = &mut app.editor.field;
    let caret = match app.tree.filter.first_match(field.text()) {
        Some(found) => found,
        None if field.fits() => field.text().len(),
        None => field.wrapped.row(field.scroll).start,
    };
    field.place(caret, false);
}

/// For a command on the editor's text, which the palette can also run on a row that has none.
pub fn require_editor(app: &mut App) -> Outcome {
    app.settle();
    if app.focus != Pane::Editor {
        return Err(Refusal::new("there is no text here"));
    }
    app.editor.is_placed = true;
    app.editor.completion = None;
    Ok(())
}

pub fn to_line(app: &mut App) -> Outcome {
    require_editor(app)?;
    let input = Input::new("Go to line", "", |app, typed| {
        if let Some(line) = number(typed)? {
            app.editor.field.go_to_line(line);
        }
        Ok(())
    });
    let lines = counted(app.editor.field.lines(), "line");
    app.open(input.help(format!("The text has {lines}.")))
}

/// Opens what the row at the cursor stands for: a folder, a text, a card's field or its place in the request.
pub fn enter(app: &mut App) -> Outcome {
    if app.tree.row().is_some_and(|row| row.is_folder) {
        return if app.tree.is_folded(&app.tree.cursor) {
            unfold(app)
        } else {
            fold(app)
        };
    }

    let item = app.item()?;
    match &item.kind {
        Kind::Repeat(original) => app.reveal(original),
        Kind::Input => return inputs::edit_row(app, &item),
        Kind::Include => return prompt_files::open_included(app, &item),
        Kind::CardPrompts if !app.sources.scene.scene.characters.cards.is_empty() => {
            return other_trees::enter_card_prompts(app);
        }
        _ if item.has_text() => open_editor(app),
        _ if cards::field_of(&item).is_some() && app.sources.scene.scene.card().is_some() => {
            return cards::open(app);
        }
        Kind::Marker(Marker::PersonaDescription) => {
            return lore::edit_source(app, Source::Card(CardField::Persona), "", 0);
        }
        Kind::Marker(Marker::WorldInfoBefore | Marker::WorldInfoAfter) => return lore::toggle(app),
        _ => app.focus = Pane::Preview,
    }
    Ok(())
}

pub fn select(app: &mut App) -> Outcome {
    app.tree.toggle_selecting();
    Ok(())
}

/// Folds the folder at the cursor. On any other row, this goes to the folder around it.
pub fn fold(app: &mut App) -> Outcome {
    let tree = &mut app.tree;
    let Some(row) = tree.row() else {
        return Ok(());
    };
    if row.is_folder && !tree.filter.is_active() && !tree.is_folded(&row.id) {
        tree.folded.insert(tree.cursor.clone());
        return Ok(());
    }

    let above = &tree.rows[..tree.position()];
    if let Some(folder) = above.iter().rposition(|other| other.depth < row.depth) {
        tree.go_to(folder);
    }
    Ok(())
}

pub fn unfold(app: &mut App) -> Outcome {
    app.tree.folded.remove(&app.tree.cursor);
    Ok(())
}

/// Folds every folder if any is open, and otherwise unfolds them all.
pub fn fold_all(app: &mut App) -> Outcome {
    let mut folders = app
        .tree
        .rows
        .iter()
        .filter(|row| row.is_folder && row.index.is_some());
    let is_any_open = folders.any(|row| !app.tree.is_folded(&row.id));

    app.tree.folded = [UNUSED.into()].into_iter().collect();
    if is_any_open {
        app.tree.fold_all(app.listing.items(&app.session));
    }
    Ok(())
}

pub fn to_folder(app: &mut App, forward: bool) -> Outcome {
    let (rows, position) = (&app.tree.rows, app.tree.position());
    let is_folder = |at: &usize| rows[*at].is_folder;
    let found = if forward {
        (position + 1..rows.len()).find(is_folder)
    } else {
        (0..position).rfind(is_folder)
    };
    app.tree.go_to(found.unwrap_or(position));
    Ok(())
}

pub fn to_item(app: &mut App, id: &str) -> Outcome {
    let Some(item) = app.preset().item(id) else {
        return Err(Refusal(format!("this preset has no item \"{id}\"")));
    };
    let id = item.id.clone();
    to_place(app, &id, None);
    Ok(())
}

/// Goes to an item. With an offset, this opens the editor there.
pub fn to_place(app: &mut App, id: &ItemId, offset: Option<usize>) {
    app.focus = Pane::Tree;
    app.reveal(id);
    if let Some(offset) = offset {
        app.focus = Pane::Editor;
        app.editor.is_placed = true;
        app.editor.field.place(offset, false);
    }
}

pub fn to_section(app: &mut App, by: isize) -> Outcome {
    let Some(shown) = &app.shown else {
        return Ok(());
    };
    let cursor = app.preview.cursor;
    // From within a section, the first step back goes to its own heading.
    let section = if by < 0 && cursor.row > 0 {
        cursor.section
    } else {
        cursor.section.saturating_add_signed(by)
    };
    app.preview.go_to_section(shown, section);
    Ok(())
}

/// Goes to whatever wrote the line at the preview's cursor.
pub fn to_source(app: &mut App) -> Outcome {
    let Some((report, origin)) = origin_at_cursor(app) else {
        let key = app.key_for("raw");
        return Err(Refusal(format!(
            "only messages lead to their sources; {key} shows them"
        )));
    };

    match origin.source {
        Source::Item(row) => match other_trees::follow(app, row, origin.offset) {
            Some(outcome) => return outcome,
            None => to_place(app, &report.preset.items[row].id, Some(origin.offset)),
        },
        Source::Setting(setting) => return settings::open_at(app, setting),
        Source::Chat(index) => {
            let greetings = ChatRows::of(&app.sources).greeting_count();
            app.chat.go_to(greetings + index);
            app.focus = Pane::Chat;
        }
        source if lore::has_source(app, source) => {
            let line = line_at_cursor(app);
            return lore::edit_source(app, source, &line, origin.offset);
        }
        source => {
            if let Some(row) = origin.item {
                to_place(app, &report.preset.items[row].id, None);
            }
            return app.say(format!("That text is {}.", report.describe(source)));
        }
    }
    Ok(())
}

fn origin_at_cursor(app: &App) -> Option<(Arc<Report>, Origin)> {
    let shown = app.shown.as_ref()?;
    Some((shown.report.clone(), app.preview.origin(shown)?))
}

fn line_at_cursor(app: &App) -> String {
    let Some(shown) = &app.shown else {
        return String::new();
    };
    let text = shown.text(app.preview.cursor.section);
    let line = text.get(app.preview.bytes_at_cursor());
    line.unwrap_or_default().trim().to_owned()
}
