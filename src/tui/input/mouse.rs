//! The mouse. It can do nothing that keys cannot.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use crate::tui::actions::ACTIONS;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::chat::ChatRows;
use crate::tui::dialog::{self, Dialog};
use crate::tui::navigate;
use crate::tui::privacy;
use crate::tui::tree::draw::switch_columns;
use crate::tui::tree::structure;

const WHEEL_ROWS: isize = 3;

/// The row and column within `area`, or the nearest ones.
fn within(area: Rect, at: Position) -> (usize, usize) {
    (
        at.y.saturating_sub(area.y).min(area.height).into(),
        at.x.saturating_sub(area.x).into(),
    )
}

pub fn handle(app: &mut App, event: MouseEvent) -> Outcome {
    let at = Position::new(event.column, event.row);
    let areas = [
        (Pane::Tree, app.areas.tree),
        (Pane::Editor, app.areas.editor),
        (Pane::Preview, app.areas.preview),
        (Pane::Chat, app.areas.chat),
    ];
    let pane = areas
        .into_iter()
        .find(|(_, area)| area.contains(at))
        .map(|(pane, _)| pane);
    match event.kind {
        MouseEventKind::ScrollDown => wheel(app, pane, WHEEL_ROWS),
        MouseEventKind::ScrollUp => wheel(app, pane, -WHEEL_ROWS),
        MouseEventKind::Down(MouseButton::Left) => {
            app.status = None;
            return if app.dialogs.is_empty() {
                click(app, pane, at)
            } else {
                click_overlay(app, at)
            };
        }
        MouseEventKind::Drag(MouseButton::Left) => match app.dialogs.last_mut() {
            None => drag(app, at),
            Some(Dialog::Input(input)) => {
                let (row, column) = within(app.areas.dialog_list, at);
                input.text_box.place_at(row, column, true);
            }
            Some(_) => {}
        },
        MouseEventKind::Up(MouseButton::Left) => {
            if let Some(target) = app
                .tree
                .drop_target
                .take()
                .filter(|_| pane == Some(Pane::Tree))
            {
                return structure::drop_on(app, &target);
            }
        }
        _ => {}
    }
    Ok(())
}

fn wheel(app: &mut App, pane: Option<Pane>, rows: isize) {
    match (app.dialogs.last_mut(), pane, &app.shown) {
        (Some(Dialog::Menu(menu)), ..) => menu.step(rows),
        (Some(Dialog::Viewer(viewer)), ..) => {
            viewer.scroll = viewer.scroll.saturating_add_signed(rows)
        }
        (Some(Dialog::SideBySide(sides)), ..) => {
            sides.scroll = sides.scroll.saturating_add_signed(rows)
        }
        (None, Some(Pane::Tree), _) => {
            app.tree.scroll = app.tree.scroll.saturating_add_signed(rows)
        }
        (None, Some(Pane::Chat), _) => app.chat.step(&ChatRows::of(&app.sources), rows.signum()),
        (None, Some(Pane::Editor), _) => app.editor.field.scroll_by(rows),
        (None, Some(Pane::Preview), Some(shown)) => app.preview.scroll(shown, rows),
        _ => {}
    }
}

fn click_overlay(app: &mut App, at: Position) -> Outcome {
    let list = app.areas.dialog_list;
    match app.dialogs.last_mut() {
        Some(Dialog::Menu(menu))
            if list.contains(at) && menu.scroll + within(list, at).0 < menu.matches.len() =>
        {
            menu.cursor = menu.scroll + within(list, at).0;
            return dialog::choose(app);
        }
        Some(Dialog::Input(input)) if list.contains(at) => {
            let (row, column) = within(list, at);
            input.text_box.place_at(row, column, false);
        }
        _ if !app.areas.dialog.contains(at) => return dialog::dismiss(app),
        _ => {}
    }
    Ok(())
}

fn click(app: &mut App, pane: Option<Pane>, at: Position) -> Outcome {
    let Some(pane) = pane.filter(|&pane| pane == Pane::Tree || !privacy::is_on(app)) else {
        return Ok(());
    };
    let had_focus = std::mem::replace(&mut app.focus, pane) == pane;
    (app.tree.filter.is_open, app.editor.completion) = (false, None);
    match pane {
        Pane::Tree if app.areas.tree_rows.contains(at) => {
            let (row, column) = within(app.areas.tree_rows, at);
            let Some(clicked) = app.tree.rows.get(app.tree.scroll + row) else {
                return Ok(());
            };
            let (switch, is_folder) = (
                switch_columns(clicked, app.areas.tree_rows.width.into()),
                clicked.is_folder,
            );
            if !app.tree.selection().contains(&clicked.id) {
                app.tree.select(Vec::new());
            }
            app.tree.click(app.tree.scroll + row);
            if is_folder && (column < switch.start || app.item().is_err()) {
                return navigate::enter(app);
            } else if switch.contains(&column) {
                return structure::toggle(app);
            }
        }
        Pane::Editor if app.areas.editor_text.contains(at) => {
            let (row, column) = within(app.areas.editor_text, at);
            app.editor.field.place_at(row, column, false);
            app.editor.is_placed = true;
        }
        Pane::Editor => {
            app.settle();
            if let Some(action) = ACTIONS.iter().find(|action| action.name == "properties") {
                return dialog::perform(app, action);
            }
        }
        Pane::Preview => {
            let spot = app
                .preview
                .in_view
                .get(within(app.areas.preview_rows, at).0)
                .map(|(spot, _)| *spot);
            if spot.is_some_and(|spot| std::mem::replace(&mut app.preview.cursor, spot) == spot)
                && had_focus
            {
                return navigate::to_source(app);
            }
        }
        Pane::Chat => {
            let clicked = app
                .chat
                .in_view
                .get(within(app.areas.chat_rows, at).0)
                .map(|(row, _)| *row);
            clicked.inspect(|&row| app.chat.go_to(row));
        }
        Pane::Tree => {}
    }
    Ok(())
}

fn drag(app: &mut App, at: Position) {
    match app.focus {
        Pane::Tree => {
            let rows = app.areas.tree_rows;
            // Past either edge, the tree scrolls to meet the pointer.
            app.tree.scroll = app.tree.scroll.saturating_add_signed(
                isize::from(at.y >= rows.bottom()) - isize::from(at.y < rows.y),
            );
            let target = app
                .tree
                .rows
                .get(app.tree.scroll + within(rows, at).0)
                .or(app.tree.rows.last());
            app.tree.drop_target = target
                .map(|row| row.id.clone())
                .filter(|id| *id != app.tree.cursor);
        }
        Pane::Editor => {
            let (row, column) = within(app.areas.editor_text, at);
            app.editor.field.place_at(row, column, true);
        }
        Pane::Preview | Pane::Chat => {}
    }
}
