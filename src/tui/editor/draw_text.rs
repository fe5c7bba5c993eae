//! Draws a text that is being edited: line numbers, colours, what a search found, and a scrollbar.

use std::ops::Range;

use ratatui::layout::Rect;

use crate::tui::app::{App, Pane};
use crate::tui::canvas::Canvas;
use crate::tui::search::matches_in;
use crate::tui::text::{Markup, TextField, width};
use crate::tui::theme::Tone;

/// In fewer columns the text gets them all.
const NARROWEST_WITH_NUMBERS: u16 = 30;

/// What the line numbers leave of an area. They begin in the pane's padding.
pub fn beside_numbers(field: &TextField, area: Rect) -> Rect {
    if area.width < NARROWEST_WITH_NUMBERS {
        return area;
    }
    let digits = field.lines().to_string().len().max(2) as u16;
    Rect {
        x: area.x + digits,
        width: area.width - digits,
        ..area
    }
}

/// The caret's line and column, for the pane's bottom edge.
pub fn caret_note(app: &App) -> String {
    let field = &app.editor.field;
    match app.caret() {
        Some(caret) => format!("{}:{}", field.line_of(caret), field.caret_column()),
        None => String::new(),
    }
}

/// Writes on the left of the pane's bottom edge. `text_for` is given the columns that the note on the right leaves.
pub fn draw_on_edge(app: &App, canvas: &mut Canvas, text_for: impl Fn(usize) -> String) {
    let pane = app.areas.editor;
    // The note gets a fixed share, so that the text does not jitter as the caret moves.
    let note = match width(&caret_note(app)) {
        0 => 0,
        columns => columns.max(7) + 3,
    };
    let room = usize::from(pane.width).saturating_sub(note + 4);
    if room > 12 {
        let mut pen = canvas.row(pane, usize::from(pane.height) - 1);
        pen.skip(1)
            .write(&format!(" {} ", text_for(room)), Tone::Quiet);
    }
}

/// `underlines` are the bytes that have a problem.
pub fn draw(app: &App, canvas: &mut Canvas, underlines: &[Range<usize>]) {
    let area = app.areas.editor_text;
    let field = &app.editor.field;
    let in_view = field.in_view();
    let markup = Markup::of_markdown(field.text(), in_view.clone());

    let sought = app.search.pattern_in(Pane::Editor);
    let sought = sought.or(app.tree.filter.in_text.as_ref());
    let matches = matches_in(sought, field.text(), in_view);

    let has_focus = app.focus == Pane::Editor && app.dialogs.is_empty();
    canvas.field(area, field, has_focus, |byte| {
        if matches.iter().any(|found| found.contains(&byte)) {
            return Tone::Match;
        }
        if underlines.iter().any(|place| place.contains(&byte)) {
            return Tone::Mistake;
        }
        match app.editor.tone_at(byte) {
            Tone::Text => markup.tone_at(byte),
            tone => tone,
        }
    });

    draw_line_numbers(app, canvas);
    canvas.list_scrollbar(app.areas.editor, area, field.scroll, field.wrapped.rows());
}

/// A row that only continues a line has no number.
fn draw_line_numbers(app: &App, canvas: &mut Canvas) {
    let text_area = app.areas.editor_text;
    let x = app.areas.editor.x + 1;
    let width = text_area.x.saturating_sub(x + 1);
    let area = Rect {
        x,
        width,
        ..text_area
    };
    if area.is_empty() {
        return;
    }

    let field = &app.editor.field;
    let caret_line = app.caret().map(|caret| field.line_of(caret));
    let mut line = field.line_of(field.in_view().start);
    let rows = (field.scroll..field.wrapped.rows()).take(area.height.into());
    for (on_screen, row) in rows.enumerate() {
        let start = field.wrapped.row(row).start;
        if start > 0 && !field.text()[..start].ends_with('\n') {
            continue;
        }
        line += usize::from(on_screen > 0);

        let tone = if caret_line == Some(line) {
            Tone::Focus
        } else {
            Tone::Border
        };
        canvas
            .row(area, on_screen)
            .write_right(&line.to_string(), tone);
    }
}
