//! Lays the screen out and draws it. `arrange` fits the state to the screen, and `draw` then changes nothing.

mod bars;
mod footer;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::app::{App, Pane};
use super::areas::{Areas, inside};
use super::canvas::Canvas;
use super::theme::Tone;
use super::{chat, dialog, editor, layout, preview, privacy, replies, tree};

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

    let [tree, mut editor, preview, reply] = layout::pane_areas(app, body);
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
        reply,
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
    replies::draw::arrange(app);
    dialog::draw::arrange(app, body);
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
        replies::draw::draw(app, &mut canvas);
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
