//! Moving about. Nothing here changes the preset.

use crate::model::{ItemId, Kind, Origin, Refusal, Source};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::chat::ChatRows;
use crate::tui::privacy;
use crate::tui::scene::cards;
use crate::tui::tree::UNUSED;
use crate::tui::tree::filter::Filter;

pub fn by(app: &mut App, rows: isize) -> Outcome {
    match (app.focus, &app.shown) {
        (Pane::Tree, _) => app
            .tree
            .go_to(app.tree.position().saturating_add_signed(rows)),
        (Pane::Preview, Some(shown)) => app.preview.move_cursor(shown, rows),
        (Pane::Chat, _) => app.chat.step(&ChatRows::of(&app.sources), rows),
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
    };
    by(app, pages * (area.height.max(2) as isize - 1))
}

pub fn next_pane(app: &mut App, forward: bool) -> Outcome {
    let has_text = app.item().is_ok_and(|item| item.has_text()) && !privacy::is_on(app);
    match (app.focus, forward) {
        (Pane::Tree, true) | (Pane::Preview, false) if has_text => open_editor(app),
        (Pane::Tree, _) | (Pane::Editor | Pane::Chat, true) => app.focus = Pane::Preview,
        _ => app.focus = Pane::Tree,
    }
    Ok(())
}

pub fn back(app: &mut App) -> Outcome {
    if app.focus != Pane::Tree {
        (app.focus, app.editor.completion) = (Pane::Tree, None);
    } else if !app.tree.selection().is_empty() {
        app.tree.select(Vec::new());
    } else if app.tree.filter.is_active() {
        end_filter(app);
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
    let field = &mut app.editor.field;
    let found = app
        .tree
        .filter
        .in_text
        .as_ref()
        .and_then(|query| query.find(field.text()))
        .map(|found| found.start());
    if !std::mem::replace(&mut app.editor.is_placed, true) {
        // The caret starts where the text in view already is.
        field.place(
            found.unwrap_or(if field.fits() {
                field.text().len()
            } else {
                field.wrapped.row(field.scroll).start
            }),
            false,
        );
    }
}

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
        Kind::CardPrompts if !app.sources.scene.scene.characters.cards.is_empty() => {
            return crate::tui::library::other_trees::enter_node(app);
        }
        _ if item.has_text() => open_editor(app),
        _ if cards::field_of(&item).is_some() && app.sources.scene.scene.card().is_some() => {
            return cards::open(app);
        }
        _ => app.focus = Pane::Preview,
    }
    Ok(())
}

pub fn select(app: &mut App) -> Outcome {
    app.tree.toggle_selecting();
    Ok(())
}

pub fn fold(app: &mut App) -> Outcome {
    let Some(row) = app.tree.row() else {
        return Ok(());
    };
    if row.is_folder && !app.tree.filter.is_active() && !app.tree.is_folded(&row.id) {
        app.tree.folded.insert(app.tree.cursor.clone());
    } else if let Some(folder) = app.tree.rows[..app.tree.position()]
        .iter()
        .rposition(|above| above.depth < row.depth)
    {
        app.tree.go_to(folder);
    }
    Ok(())
}

pub fn unfold(app: &mut App) -> Outcome {
    app.tree.folded.remove(&app.tree.cursor);
    Ok(())
}

pub fn fold_all(app: &mut App) -> Outcome {
    let any_open = app
        .tree
        .rows
        .iter()
        .any(|row| row.is_folder && row.index.is_some() && !app.tree.is_folded(&row.id));
    let folders = app
        .preset()
        .items
        .iter()
        .filter(|item| any_open && item.is_folder())
        .map(|item| item.id.clone());
    app.tree.folded = folders.chain([UNUSED.into()]).collect();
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
    let id = app
        .preset()
        .item(id)
        .ok_or_else(|| Refusal(format!("this preset has no item \"{id}\"")))?
        .id
        .clone();
    to_place(app, &id, None);
    Ok(())
}

/// With an offset, opens the editor there.
pub fn to_place(app: &mut App, id: &ItemId, offset: Option<usize>) {
    app.focus = Pane::Tree;
    app.reveal(id);
    if let Some(offset) = offset {
        (app.focus, app.editor.is_placed) = (Pane::Editor, true);
        app.editor.field.place(offset, false);
    }
}

pub fn to_section(app: &mut App, by: isize) -> Outcome {
    if let Some(shown) = &app.shown {
        let by = if by < 0 && app.preview.cursor.row > 0 {
            0
        } else {
            by
        };
        app.preview
            .go_to_section(shown, app.preview.cursor.section.saturating_add_signed(by));
    }
    Ok(())
}

pub fn to_source(app: &mut App) -> Outcome {
    if let Some(Origin {
        source: Source::Item(row),
        offset,
        ..
    }) = app
        .shown
        .as_ref()
        .and_then(|shown| app.preview.origin(shown))
        && let Some(outcome) = crate::tui::library::other_trees::follow(app, row, offset)
    {
        return outcome;
    }
    let found = app
        .shown
        .as_ref()
        .and_then(|shown| Some((&shown.report, app.preview.origin(shown)?)));
    let (report, origin) = found.ok_or_else(|| {
        Refusal(format!(
            "only messages lead to their sources; {} shows them",
            app.key_for("raw")
        ))
    })?;
    let (id_of, description) = (
        |index: usize| report.preset.items[index].id.clone(),
        report.describe(origin.source),
    );
    match (origin.source, origin.item.map(id_of)) {
        (Source::Item(index), _) => to_place(app, &id_of(index), Some(origin.offset)),
        (Source::Setting(setting), _) => return crate::tui::forms::settings::open_at(app, setting),
        (Source::Chat(index), _) => {
            app.chat
                .go_to(ChatRows::of(&app.sources).greeting_count() + index);
            app.focus = Pane::Chat;
        }
        (_, carrier) => {
            carrier.inspect(|id| to_place(app, id, None));
            return app.say(format!("That text is {description}."));
        }
    }
    Ok(())
}
