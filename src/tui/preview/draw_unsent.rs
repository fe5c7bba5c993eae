//! The band at the top of the preview that stands in for a selected row that is not sent: its reason, and its own text.

use ratatui::layout::Rect;

use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, wrapped_text};
use crate::tui::editor::summary::why_unsent;
use crate::tui::text::clipped;
use crate::tui::theme::{Page, Tone};
use crate::tui::{lore, privacy};

/// The band never has room for more of a text than this, so no more is wrapped.
const MAX_BYTES: usize = 4000;
const FEWEST_ROWS: u16 = 2;

/// Takes the band's rows from those of the request, which keeps at least half of them.
pub fn arrange(app: &mut App) {
    let area = app.areas.preview_rows;
    let room = area.height / 2;
    if room < FEWEST_ROWS {
        return;
    }
    let Some(rows) = rows(app, area.width) else {
        return;
    };

    let height = rows.len().min(room.into()) as u16;
    app.areas.preview_unsent = Rect { height, ..area };
    // One more row goes to the line between the two.
    app.areas.preview_rows.y += height + 1;
    app.areas.preview_rows.height -= height + 1;
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let area = app.areas.preview_unsent;
    if area.is_empty() {
        return;
    }
    canvas.page(area, &rows(app, area.width).unwrap_or_default());

    let with_line = Rect {
        height: area.height + 1,
        ..area
    };
    canvas.separator(with_line, area.height.into());
}

/// `None` if the selected row is sent, or the user is reading the request.
fn rows(app: &App, columns: u16) -> Option<Page> {
    if app.preview.is_raw || !matches!(app.focus, Pane::Tree | Pane::Editor) {
        return None;
    }
    let item = app.item().ok()?;
    let reason = if app.listing.is_scene_texts() {
        format!("Why: {}.", lore::status::cause_of_unsent(app, &item.id)?)
    } else {
        let row = app.shown.as_ref()?.row(&item.id)?;
        if item.is_folder() || !row.is_missing() || !app.listing.is_preset() {
            return None;
        }
        why_unsent(app, &item, row.reason)
    };

    let heading = format!("not sent · {}", item.name);
    let mut page = vec![(clipped(&heading, columns.into()).to_string(), Tone::Warning)];
    page.extend(wrapped_text(&reason, Tone::Text, columns));

    let text = item.text_in_force().trim();
    if !text.is_empty() && !privacy::is_on(app) {
        let start = &text[..text.floor_char_boundary(MAX_BYTES)];
        page.extend(wrapped_text(start, Tone::Quiet, columns));
    }
    Some(page)
}
