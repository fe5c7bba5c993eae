//! The mouse. It can do nothing that keys cannot.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::tui::actions::Action;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::chat::ChatRows;
use crate::tui::dialog::{self, Dialog};
use crate::tui::privacy;
use crate::tui::tree::draw::switch_columns;
use crate::tui::tree::structure;
use crate::tui::{lore, navigate};

const WHEEL_ROWS: isize = 3;

/// The row and column within `area`, or the nearest ones.
fn within(area: Rect, at: Position) -> (usize, usize) {
    let row = at.y.saturating_sub(area.y).min(area.height);
    let column = at.x.saturating_sub(area.x);
    (row.into(), column.into())
}

fn pane_at(app: &App, at: Position) -> Option<Pane> {
    let areas = [
        (Pane::Tree, app.areas.tree),
        (Pane::Editor, app.areas.editor),
        (Pane::Preview, app.areas.preview),
        (Pane::Chat, app.areas.chat),
        (Pane::Reply, app.areas.reply),
    ];
    let (pane, _) = areas.into_iter().find(|(_, area)| area.contains(at))?;
    Some(pane)
}

pub fn handle(app: &mut App, event: MouseEvent) -> Outcome {
    let at = Position::new(event.column, event.row);
    match event.kind {
        MouseEventKind::ScrollDown => wheel(app, at, WHEEL_ROWS),
        MouseEventKind::ScrollUp => wheel(app, at, -WHEEL_ROWS),
        MouseEventKind::Down(MouseButton::Left) => return click(app, at),
        MouseEventKind::Drag(MouseButton::Left) => drag(app, at),
        MouseEventKind::Up(MouseButton::Left) => return release(app, at),
        _ => {}
    }
    Ok(())
}

fn wheel(app: &mut App, at: Position, rows: isize) {
    if let Some(dialog) = app.dialogs.last_mut() {
        match dialog {
            Dialog::Menu(menu) => menu.step(rows),
            Dialog::Viewer(viewer) => viewer.scroll_by(rows),
            Dialog::SideBySide(sides) => sides.scroll_by(rows),
            Dialog::Input(_) => {}
        }
        return;
    }

    match (pane_at(app, at), &app.shown) {
        (Some(Pane::Tree), _) => app.tree.scroll_by(rows),
        (Some(Pane::Chat), _) => app.chat.step(&ChatRows::of(&app.sources), rows.signum()),
        (Some(Pane::Reply), _) => app.replies.scroll_by(rows),
        (Some(Pane::Editor), _) => app.editor.field.scroll_by(rows),
        (Some(Pane::Preview), Some(shown)) => app.preview.scroll(shown, rows),
        _ => {}
    }
}

fn click(app: &mut App, at: Position) -> Outcome {
    app.status = None;
    if !app.dialogs.is_empty() {
        return click_dialog(app, at);
    }
    let Some(pane) = pane_at(app, at) else {
        return Ok(());
    };
    if pane != Pane::Tree && privacy::is_on(app) {
        return Ok(());
    }

    let had_focus = app.focus == pane;
    if app.focus != Pane::Chat {
        app.room.held_for = Some(app.focus);
    }
    app.focus = pane;
    app.tree.filter.is_open = false;
    if app.search.is_open {
        app.search.end();
    }
    app.editor.completion = None;

    match pane {
        Pane::Tree => click_tree(app, at),
        Pane::Editor => click_editor(app, at),
        Pane::Preview => click_preview(app, at, had_focus),
        Pane::Chat => click_chat(app, at),
        Pane::Reply => Ok(()),
    }
}

fn click_dialog(app: &mut App, at: Position) -> Outcome {
    let list = app.areas.dialog_list;
    let (row, column) = within(list, at);
    match app.dialogs.last_mut() {
        Some(Dialog::Menu(menu)) if list.contains(at) && menu.scroll + row < menu.matches.len() => {
            menu.cursor = menu.scroll + row;
            dialog::choose(app)
        }
        Some(Dialog::Input(input)) if list.contains(at) => {
            input.text_box.place_at(row, column, false);
            Ok(())
        }
        _ if app.areas.dialog.contains(at) => Ok(()),
        _ => dialog::dismiss(app),
    }
}

fn click_tree(app: &mut App, at: Position) -> Outcome {
    let area = app.areas.tree_rows;
    if !area.contains(at) {
        return Ok(());
    }
    let (row, column) = within(area, at);
    let position = app.tree.scroll + row;
    let Some(clicked) = app.tree.rows.get(position) else {
        return Ok(());
    };

    let switch = switch_columns(&app.tree, clicked, area.width.into());
    let is_folder = clicked.is_folder;
    if !app.tree.selection().contains(&clicked.id) {
        app.tree.select(Vec::new());
    }
    app.tree.click(position);

    if is_folder && (column < switch.start || app.item().is_err()) {
        navigate::enter(app)
    } else if switch.contains(&column) && app.listing.is_preset() {
        structure::toggle(app)
    } else if switch.contains(&column) && lore::commands::is_on_entry(app) {
        lore::commands::toggle_entries(app)
    } else {
        Ok(())
    }
}

/// A click beside the text, such as on the line of properties above it, opens the properties.
fn click_editor(app: &mut App, at: Position) -> Outcome {
    // The line numbers count as part of the text.
    let text = app.areas.editor_text;
    if (text.top()..text.bottom()).contains(&at.y) {
        let (row, column) = within(app.areas.editor_text, at);
        app.editor.field.place_at(row, column, false);
        app.editor.is_placed = true;
        return Ok(());
    }

    app.settle();
    match Action::named("properties") {
        Some(action) => dialog::perform(app, action),
        None => Ok(()),
    }
}

/// A second click on a row goes to its source.
fn click_preview(app: &mut App, at: Position, had_focus: bool) -> Outcome {
    let (row, _) = within(app.areas.preview_rows, at);
    let Some(&(clicked, _)) = app.preview.in_view.get(row) else {
        return Ok(());
    };
    if had_focus && clicked == app.preview.cursor {
        return navigate::to_source(app);
    }
    app.preview.cursor = clicked;
    Ok(())
}

fn click_chat(app: &mut App, at: Position) -> Outcome {
    let (line, _) = within(app.areas.chat_rows, at);
    if let Some(&(row, _)) = app.chat.in_view.get(line) {
        app.chat.go_to(row);
    }
    Ok(())
}

fn drag(app: &mut App, at: Position) {
    match (app.dialogs.last_mut(), app.focus) {
        (Some(Dialog::Input(input)), _) => {
            let (row, column) = within(app.areas.dialog_list, at);
            input.text_box.place_at(row, column, true);
        }
        (None, Pane::Editor) => {
            let (row, column) = within(app.areas.editor_text, at);
            app.editor.field.place_at(row, column, true);
        }
        (None, Pane::Tree) if app.listing.is_preset() => drag_rows(app, at),
        _ => {}
    }
}

fn drag_rows(app: &mut App, at: Position) {
    let area = app.areas.tree_rows;
    let tree = &mut app.tree;
    // Past either edge, the tree scrolls to meet the pointer.
    tree.scroll_by(isize::from(at.y >= area.bottom()) - isize::from(at.y < area.y));

    let (row, _) = within(area, at);
    tree.drop_target = match tree.rows.get(tree.scroll + row).or(tree.rows.last()) {
        Some(target) if target.id != tree.cursor => Some(target.id.clone()),
        _ => None,
    };
}

fn release(app: &mut App, at: Position) -> Outcome {
    app.room.held_for = None;
    match app.tree.drop_target.take() {
        Some(target) if pane_at(app, at) == Some(Pane::Tree) => structure::drop_on(app, &target),
        _ => Ok(()),
    }
}
