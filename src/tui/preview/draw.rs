//! Draws the preview pane.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use regex::Regex;

use super::PreviewPosition;
use super::assembly::ShownReport;
use crate::assemble::MessageRole;
use crate::model::Source;
use crate::report::cache::BreakCause;
use crate::report::{Report, Section, figure};
use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, Pen, wrapped_text};
use crate::tui::search::matches_in;
use crate::tui::text::{Markup, clipped, width};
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
    if follows && let Some(source) = selected_source(app, shown) {
        app.preview.follow(shown, source, app.caret());
    }
    app.preview.lay_out(shown);
}

/// What the row at the tree's cursor is in this request.
fn selected_source(app: &App, shown: &ShownReport) -> Option<Source> {
    match app.lore.text(&app.tree.cursor) {
        Some(text) => text.source_in(&shown.report),
        None => shown.index_of(&app.tree.cursor).map(Source::Item),
    }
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
            Some(_) if app.preset().capabilities().is_one_text => "Nothing would be sent.",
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
    draw_scrollbar(app, canvas, shown);
}

/// Only what is in view is wrapped, so the bar goes by bytes and not by rows.
fn draw_scrollbar(app: &App, canvas: &mut Canvas, shown: &ShownReport) {
    let in_view = &app.preview.in_view;
    let (Some((top, first)), Some((bottom, last))) = (in_view.first(), in_view.last()) else {
        return;
    };

    // A heading counts as one byte.
    let before = |section: usize| -> usize {
        match &shown.raw {
            Some(raw) => section * (raw.len() + 1),
            None => (0..section).map(|at| shown.text(at).len() + 1).sum(),
        }
    };
    let start = before(top.section) + first.as_ref().map_or(0, |bytes| bytes.start + 1);
    let end = before(bottom.section) + last.as_ref().map_or(0, |bytes| bytes.end) + 1;
    let (pane, rows) = (app.areas.preview, app.areas.preview_rows);
    canvas.scrollbar(pane, rows, start..end, before(shown.len()));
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
    let selected = selected_source(app, shown);

    let mut line = 0;
    let by_section = app
        .preview
        .in_view
        .chunk_by(|a, b| a.0.section == b.0.section);
    for rows in by_section {
        let view = SectionView::of(shown, rows, selected, app.search.pattern_in(Pane::Preview));
        for (position, bytes) in rows {
            let mut pen = canvas.row(area, line);
            if app.focus == Pane::Preview && *position == app.preview.cursor {
                pen.highlight(Tone::Cursor);
            }

            match (bytes, shown.sections.get(position.section)) {
                (Some(bytes), section) => {
                    if view.draw_row(&mut pen, bytes)
                        && let Some(section) = section
                    {
                        canvas.margin_mark(area, line, "┃", role_tone(report, section));
                    }
                }
                (None, Some(section)) => draw_heading(&mut pen, report, section),
                (None, None) => {
                    let target = &report.target;
                    let raw_heading = format!("{} · {}", target.provider, target.model);
                    pen.write_clipped(&raw_heading, Tone::System);
                }
            }
            line += 1;
        }
    }
}

/// A section's text, and what is marked in the part of it that is in view.
struct SectionView<'a> {
    text: Cow<'a, str>,
    markup: Markup,
    /// The bytes that the selected items wrote.
    selected: Vec<Range<usize>>,
    matches: Vec<Range<usize>>,
}

impl<'a> SectionView<'a> {
    fn of(
        shown: &'a ShownReport,
        rows: &[(PreviewPosition, Option<Range<usize>>)],
        selected_source: Option<Source>,
        sought: Option<&Regex>,
    ) -> Self {
        let section = rows[0].0.section;
        let text = shown.text(section);
        let with_text = rows.iter().filter_map(|(_, bytes)| bytes.clone());
        let in_view = with_text.reduce(|first, next| first.start..next.end);
        let in_view = in_view.unwrap_or_default();

        let markup = match shown.raw {
            Some(_) => Markup::of_json(&text, in_view.clone()),
            None => Markup::of_markdown(&text, in_view.clone()),
        };
        let matches = matches_in(sought, &text, in_view.clone());
        let mut selected = Vec::new();
        if let Some(source) = selected_source {
            let is_selected = shown.written_by(source);
            for (bytes, origin) in shown.spans(section, in_view) {
                if is_selected(origin) {
                    selected.push(bytes);
                }
            }
        }
        Self {
            text,
            markup,
            selected,
            matches,
        }
    }

    /// Returns whether the row holds any text of the selected items, which is highlighted.
    fn draw_row(&self, pen: &mut Pen, bytes: &Range<usize>) -> bool {
        let row = &self.text[bytes.clone()];
        if row.starts_with('\n') {
            pen.write(&format!("({} empty lines)", row.len() + 1), Tone::Quiet);
            return false;
        }

        let is_selected = |byte: usize| self.selected.iter().any(|span| span.contains(&byte));
        pen.write_marked(row, |byte| {
            let byte = bytes.start + byte;
            let mark = is_selected(byte).then_some(Tone::Highlight);
            if self.matches.iter().any(|found| found.contains(&byte)) {
                return (Tone::Match, mark);
            }
            (self.markup.tone_at(byte), mark)
        });

        // An empty row stands for its line break. A span that ends the row is highlighted up to the edge.
        let last = bytes.end.saturating_sub(1).max(bytes.start);
        if is_selected(last) {
            pen.highlight_rest(Tone::Highlight);
        }
        (bytes.start..=last).any(is_selected)
    }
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

fn role_tone(report: &Report, section: &Section) -> Tone {
    match report.request.messages[section.message].role {
        MessageRole::System => Tone::System,
        MessageRole::User => Tone::User,
        _ => Tone::Assistant,
    }
}

fn draw_heading(pen: &mut Pen, report: &Report, section: &Section) {
    let tokens = figure(section.tokens, section.exact);
    pen.write_right(&format!(" {tokens}"), Tone::Quiet);

    let message = &report.request.messages[section.message];
    let tone = role_tone(report, section);
    let mut source = report.describe(section.origin.source);
    if let Some(tool) = report.tool_link(section.message, section.part) {
        source = format!("{tool} · {source}");
    }
    if section.opens_message {
        pen.write(&message.heading(), tone)
            .write(" · ", Tone::Quiet);
        pen.write_clipped(&source, Tone::Title);
        pen.skip(1).fill("─", Tone::Border);
    } else {
        pen.write("↳ ", tone);
        pen.write_clipped(&source, Tone::Quiet);
    }
}
