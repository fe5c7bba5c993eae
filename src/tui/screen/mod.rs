//! Drawing. `arrange` fits the state to the screen; after that, nothing here changes it.

mod bars;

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
    let alerts = bars::alerts(app, screen.width)
        .len()
        .min(usize::from(screen.height) / 4) as u16;
    let [_, body, alerts, _] = Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(alerts),
        Constraint::Length(2),
    ])
    .areas(screen);
    let [tree, editor, preview] = match screen.width {
        THREE_COLUMNS.. if app.focus == Pane::Chat => {
            Layout::horizontal([3, 4, 3].map(Constraint::Fill)).areas(body)
        }
        THREE_COLUMNS.. => Layout::horizontal([Constraint::Fill(1); 3]).areas(body),
        TWO_COLUMNS.. if body.height >= 14 && app.focus != Pane::Chat => {
            let [tree, right] =
                Layout::horizontal([Constraint::Percentage(48), Constraint::Fill(1)]).areas(body);
            let shares = if app.focus == Pane::Preview {
                [1, 2]
            } else if app.focus == Pane::Editor {
                [3, 2]
            } else {
                [1, 1]
            };
            let [editor, preview] = Layout::vertical(shares.map(Constraint::Fill)).areas(right);
            [tree, editor, preview]
        }
        _ => [Pane::Tree, Pane::Editor, Pane::Preview].map(|pane| {
            if pane == app.focus {
                body
            } else {
                Rect::default()
            }
        }),
    };
    // The chat view takes the editor's column, or else all the room.
    let [editor, chat] = match app.focus {
        Pane::Chat => [
            Rect::default(),
            if editor.is_empty() { body } else { editor },
        ],
        _ => [editor, Rect::default()],
    };
    app.areas = Areas {
        tree,
        editor,
        chat,
        preview,
        alerts,
        preview_rows: inside(preview),
        ..Areas::default()
    };
    tree::draw::arrange(app);
    editor::draw::arrange(app);
    preview::draw::arrange(app);
    chat::draw::arrange(app);
    dialog::draw::arrange(app, body);
}

/// `is_behind` while a newer assembly is on its way.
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
    if privacy::is_on(app) {
        editor::draw_counts_only::draw(app, &mut canvas);
    } else {
        editor::draw::draw(app, &mut canvas);
        chat::draw::draw(app, &mut canvas);
    }
    dialog::draw::draw(app, &mut canvas);
    bars::draw(app, &mut canvas, screen, is_behind);
    if let Some(caret) = canvas.caret {
        frame.set_cursor_position(caret);
    }
}
