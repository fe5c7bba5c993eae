//! Draws the preview pane.

use std::ops::Range;
use std::sync::Arc;

use super::PreviewPosition;
use super::assembly::ShownReport;
use crate::assemble::MessageRole;
use crate::model::{Origin, Source};
use crate::report::cache::BreakCause;
use crate::report::{Report, Section, figure};
use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, Pen, wrapped_text};
use crate::tui::text::{clipped, width};
use crate::tui::theme::Tone;

const SHORTEST_CACHE_LINE: usize = 12;

pub fn arrange(app: &mut App) {
    let area = app.areas.preview_rows;
    let Some(shown) = &app.shown else {
        return;
    };
    if area.is_empty() {
        return;
    }
    app.preview
        .resize(shown, area.width.into(), area.height.into());

    // The preview follows the tree's cursor, unless the user is moving about in it.
    let follows = app.focus != Pane::Preview || app.areas.tree.is_empty();
    if follows && let Some(item) = shown.index_of(&app.tree.cursor) {
        app.preview.follow(shown, item, app.caret());
    }
    app.preview.lay_out(shown);
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let pane = app.areas.preview;
    if pane.is_empty() {
        return;
    }
    let title = if app.preview.is_raw {
        "Assembled: raw body"
    } else {
        "Assembled"
    };
    let has_focus = app.focus == Pane::Preview;

    let Some(shown) = app.shown.as_ref().filter(|shown| shown.len() > 0) else {
        canvas.frame(pane, title, "", has_focus);
        let message = match app.shown {
            Some(_) => "Nothing would be sent. Switch a prompt on.",
            None => "Assembling…",
        };
        let area = app.areas.preview_rows;
        canvas.page(area, &wrapped_text(message, Tone::Quiet, area.width));
        return;
    };

    let note = frame_note(app, shown);
    canvas.frame(pane, title, &note, has_focus);
    draw_cache_line(app, canvas, &shown.report, &note);
    draw_rows(app, canvas, shown);
}

/// The source of the line at the cursor, or without the focus, which message is at the top.
fn frame_note(app: &App, shown: &ShownReport) -> String {
    if app.focus == Pane::Preview
        && let Some(origin) = app.preview.origin(shown)
    {
        return format!("from {}", shown.report.describe(origin.source));
    }
    if let Some((top, _)) = app.preview.in_view.first()
        && let Some(section) = shown.sections.get(top.section)
    {
        let count = shown.report.request.messages.len();
        return format!("{}/{count}", section.message + 1);
    }
    String::new()
}

fn draw_rows(app: &App, canvas: &mut Canvas, shown: &ShownReport) {
    let area = app.areas.preview_rows;
    let report = &shown.report;
    let selected = match shown.index_of(&app.tree.cursor) {
        Some(index) => report.preset.subtree(index),
        None => 0..0,
    };

    for (line, (position, bytes)) in app.preview.in_view.iter().enumerate() {
        let mut pen = canvas.row(area, line);
        if app.focus == Pane::Preview && *position == app.preview.cursor {
            pen.highlight(Tone::Cursor);
        }

        match (bytes, shown.sections.get(position.section)) {
            (Some(bytes), _) => {
                if draw_text(&mut pen, shown, *position, bytes, &selected) {
                    canvas.margin_mark(area, line, "┃", Tone::Highlight);
                }
            }
            (None, Some(section)) => draw_heading(&mut pen, report, section),
            (None, None) => {
                let raw_heading = format!("{} · {}", report.target.provider, report.target.model);
                pen.write_clipped(&raw_heading, Tone::System);
            }
        }
    }
}

/// Returns whether the row holds any text of the `selected` items, which is highlighted.
fn draw_text(
    pen: &mut Pen,
    shown: &ShownReport,
    position: PreviewPosition,
    bytes: &Range<usize>,
    selected: &Range<usize>,
) -> bool {
    let text = shown.text(position.section);
    let row = &text[bytes.clone()];
    if row.starts_with('\n') {
        pen.write(&format!("({} empty lines)", row.len() + 1), Tone::Quiet);
        return false;
    }

    let mut spans = shown.spans(position.section, bytes.clone());
    spans.retain(|(_, origin)| belongs_to(*origin, selected));
    pen.write_toned(row, |byte| {
        let byte = bytes.start + byte;
        if spans.iter().any(|(range, _)| range.contains(&byte)) {
            Tone::Highlight
        } else {
            Tone::Text
        }
    });
    !spans.is_empty()
}

/// Whether one of the items wrote the text, or is charged for it.
fn belongs_to(origin: Origin, items: &Range<usize>) -> bool {
    origin.item.is_some_and(|item| items.contains(&item))
        || matches!(origin.source, Source::Item(item) if items.contains(&item))
}

/// The line goes on the bottom edge, left of the note. A `…` ends it while it is about an earlier request.
fn draw_cache_line(app: &App, canvas: &mut Canvas, report: &Arc<Report>, note: &str) {
    let pane = app.areas.preview;
    let room = usize::from(pane.width).saturating_sub(width(note) + 8);
    let Some(forecast) = &app.forecast else {
        return;
    };
    if room < SHORTEST_CACHE_LINE {
        return;
    }

    let line = clipped(&forecast.prefix.line(&forecast.report), room);
    let ending = if Arc::ptr_eq(&forecast.report, report) {
        " "
    } else {
        "…"
    };
    let tone = match &forecast.prefix.broken {
        Some(broken) if broken.cause != BreakCause::AfterHistory => Tone::Warning,
        _ => Tone::Quiet,
    };
    let mut pen = canvas.row(pane, usize::from(pane.height) - 1);
    pen.skip(1).write(&format!(" {line}{ending}"), tone);
}

fn draw_heading(pen: &mut Pen, report: &Report, section: &Section) {
    let tokens = figure(section.tokens, section.exact);
    pen.write_right(&format!(" {tokens}"), Tone::Quiet);

    let message = &report.request.messages[section.message];
    let tone = match message.role {
        MessageRole::System => Tone::System,
        MessageRole::User => Tone::User,
        _ => Tone::Assistant,
    };
    let mut source = report.describe(section.origin.source);
    if let Some(tool) = report.tool_link(section.message, section.part) {
        source = format!("{tool} · {source}");
    }
    if section.opens_message {
        pen.write(&format!("{} · ", message.heading()), tone);
        pen.write_clipped(&source, tone);
    } else {
        pen.write("↳ ", tone);
        pen.write_clipped(&source, Tone::Quiet);
    }
}
