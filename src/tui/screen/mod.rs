//! Lays the screen out and draws it. `arrange` fits the state to the screen, and `draw` then changes nothing.

mod bars;
mod footer;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::app::{App, Pane};
use super::areas::{Areas, inside};
use super::canvas::Canvas;
use super::theme::Tone;
use super::{chat, dialog, editor, preview, privacy, tree};

const THREE_COLUMNS: u16 = 120;
const TWO_COLUMNS: u16 = 80;
const SMALLEST: (u16, u16) = (20, 8);

fn is_too_small(screen: Rect) -> bool {
    screen.width < SMALLEST.0 || screen.height < SMALLEST.1
}

pub fn arrange(app: &mut App, screen: Rect) {
    app.areas = Areas::default();
    if is_too_small(screen) {
        return;
    }

    let alert_rows = bars::alerts(app, screen.width)
        .len()
        .min(usize::from(screen.height) / 4);
    let [_header, body, alerts, _footer] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(alert_rows as u16),
        Constraint::Length(2),
    ])
    .areas(screen);

    let favoured = app.room.held_for.unwrap_or(app.focus);
    let [tree, mut editor, preview] = if app.room.is_zoomed {
        one_pane(body, app.focus)
    } else {
        pane_areas(body, favoured)
    };
    // The chat view takes the editor's column, or else all the room.
    let mut chat = Rect::default();
    if app.focus == Pane::Chat {
        chat = if editor.is_empty() { body } else { editor };
        editor = Rect::default();
    }
    app.areas = Areas {
        body,
        tree,
        editor,
        chat,
        preview,
        alerts,
        preview_rows: inside(preview),
        ..Areas::default()
    };

    bars::arrange(app, screen);
    tree::draw::arrange(app);
    editor::draw::arrange(app);
    preview::draw_unsent::arrange(app);
    preview::draw::arrange(app);
    chat::draw::arrange(app);
    dialog::draw::arrange(app, body);
}

/// Where the tree, the editor and the preview go. The one with the focus gets the most room.
fn pane_areas(body: Rect, focus: Pane) -> [Rect; 3] {
    if body.width >= THREE_COLUMNS {
        let shares = match focus {
            Pane::Tree => [36, 32, 32],
            Pane::Editor | Pane::Chat => [25, 45, 30],
            Pane::Preview => [25, 27, 48],
        };
        return Layout::horizontal(shares.map(Constraint::Fill)).areas(body);
    }

    if body.width >= TWO_COLUMNS && body.height >= 14 && focus != Pane::Chat {
        let (columns, rows) = match focus {
            Pane::Preview => ([1, 2], [1, 3]),
            Pane::Editor => ([1, 2], [2, 1]),
            Pane::Tree | Pane::Chat => ([1, 1], [1, 1]),
        };
        let [tree, right] = Layout::horizontal(columns.map(Constraint::Fill)).areas(body);
        let [editor, preview] = Layout::vertical(rows.map(Constraint::Fill)).areas(right);
        return [tree, editor, preview];
    }
    one_pane(body, focus)
}

fn one_pane(body: Rect, focus: Pane) -> [Rect; 3] {
    let hidden = Rect::default();
    match focus {
        Pane::Tree => [body, hidden, hidden],
        Pane::Editor => [hidden, body, hidden],
        Pane::Preview => [hidden, hidden, body],
        Pane::Chat => [hidden; 3],
    }
}

/// `is_behind` is set while a newer assembly is on its way.
pub fn draw(app: &App, frame: &mut Frame, is_behind: bool) {
    let screen = frame.area();
    let mut canvas = Canvas::new(
        frame.buffer_mut(),
        &app.preferences.theme,
        app.preferences.config.ascii.unwrap_or(app.locale_is_ascii),
    );
    canvas.clear(screen);

    if is_too_small(screen) {
        canvas
            .row(screen, 0)
            .write("Too small; enlarge it", Tone::Notice);
        return;
    }

    tree::draw::draw(app, &mut canvas);
    preview::draw::draw(app, &mut canvas);
    preview::draw_unsent::draw(app, &mut canvas);
    if privacy::is_on(app) {
        editor::draw_counts_only::draw(app, &mut canvas);
    } else {
        editor::draw::draw(app, &mut canvas);
        chat::draw::draw(app, &mut canvas);
    }
    if dialog::dims_panes(app) {
        canvas.dim(app.areas.body);
    }
    dialog::draw::draw(app, &mut canvas);
    bars::draw(app, &mut canvas, screen, is_behind);

    if let Some(caret) = canvas.caret {
        frame.set_cursor_position(caret);
    }
}
