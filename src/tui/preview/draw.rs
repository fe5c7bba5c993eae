//! The preview pane.

use std::sync::Arc;

use ratatui::layout::Rect;

use super::cache_forecast::Forecast;
use crate::assemble::MessageRole;
use crate::model::{Origin, Source};
use crate::report::cache::BreakCause;
use crate::report::{Report, Section, figure};
use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, Pen, wrapped};
use crate::tui::text::{clipped, width};
use crate::tui::theme::Tone;

const SHORTEST_CACHE_LINE: usize = 12;

pub fn arrange(app: &mut App) {
    let area = app.areas.preview_rows;
    let Some(shown) = app.shown.as_ref().filter(|_| !area.is_empty()) else {
        return;
    };
    app.preview
        .resize(shown, (area.width.into(), area.height.into()));
    if let Some(item) = shown.index_of(&app.tree.cursor) {
        let is_alone = app.areas.tree.is_empty();
        if app.focus != Pane::Preview || is_alone {
            app.preview.follow(
                shown,
                item,
                (app.focus == Pane::Editor).then_some(app.editor.field.caret),
            );
        }
    }
    app.preview.lay_out(shown);
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (pane, area, has_focus) = (
        app.areas.preview,
        app.areas.preview_rows,
        app.focus == Pane::Preview,
    );
    let title = if app.preview.is_raw {
        "Assembled: raw body"
    } else {
        "Assembled"
    };
    if pane.is_empty() {
        return;
    }
    let Some(shown) = app.shown.as_ref().filter(|shown| shown.len() > 0) else {
        canvas.frame(pane, title, "", has_focus);
        let message = if app.shown.is_some() {
            "Nothing would be sent. Switch a prompt on."
        } else {
            "Assembling…"
        };
        return canvas.page(
            area,
            &wrapped(&[(message.to_owned(), Tone::Quiet)], area.width),
        );
    };
    let report = &shown.report;
    let top = app
        .preview
        .in_view
        .first()
        .and_then(|(spot, _)| shown.sections.get(spot.section));
    let note = match app.preview.origin(shown).filter(|_| has_focus) {
        Some(origin) => format!("from {}", report.describe(origin.source)),
        None => top.map_or(String::new(), |top| {
            format!("{}/{}", top.message + 1, report.request.messages.len())
        }),
    };
    canvas.frame(pane, title, &note, has_focus);
    cache_line(app, canvas, report, &note);

    let selected = shown
        .index_of(&app.tree.cursor)
        .map_or(0..0, |index| report.preset.subtree(index));
    let is_selected = |origin: Origin| {
        origin.item.is_some_and(|item| selected.contains(&item))
            || matches!(origin.source, Source::Item(item) if selected.contains(&item))
    };
    for (line, (spot, bytes)) in app.preview.in_view.iter().enumerate() {
        let wash = (has_focus && *spot == app.preview.cursor).then_some(Tone::Cursor);
        let Some(bytes) = bytes else {
            let mut pen = canvas.row(area, line).wash(wash);
            match shown.sections.get(spot.section) {
                Some(section) => heading(&mut pen, report, section),
                None => {
                    _ = pen.write_clipped(
                        &format!("{} · {}", report.target.provider, report.target.model),
                        Tone::System,
                    )
                }
            }
            continue;
        };
        let text = shown.text(spot.section);
        if text[bytes.clone()].starts_with('\n') {
            canvas
                .row(area, line)
                .wash(wash)
                .write(&format!("({} empty lines)", bytes.len() + 1), Tone::Quiet);
            continue;
        }
        let mut spans = shown.spans(spot.section, bytes.clone());
        spans.retain(|(_, origin)| is_selected(*origin));
        let tone_at = |byte: usize| {
            if spans
                .iter()
                .any(|(range, _)| range.contains(&(bytes.start + byte)))
            {
                Tone::Highlight
            } else {
                Tone::Text
            }
        };
        canvas
            .row(area, line)
            .wash(wash)
            .write_toned(&text[bytes.clone()], tone_at);
        if !spans.is_empty() {
            canvas
                .row(
                    Rect {
                        x: area.x - 1,
                        ..area
                    },
                    line,
                )
                .write("┃", Tone::Highlight);
        }
    }
}

/// On the bottom edge, left of the note. A `…` ends it while it is about an earlier request.
fn cache_line(app: &App, canvas: &mut Canvas, report: &Arc<Report>, note: &str) {
    let (
        Some(Forecast {
            report: about,
            prefix,
        }),
        pane,
    ) = (&app.forecast, app.areas.preview)
    else {
        return;
    };
    let room = usize::from(pane.width).saturating_sub(width(note) + 8);
    let is_broken = prefix
        .broken
        .as_ref()
        .is_some_and(|broken| broken.cause != BreakCause::AfterHistory);
    let line = format!(
        " {}{}",
        clipped(&prefix.line(about), room),
        if Arc::ptr_eq(about, report) {
            " "
        } else {
            "…"
        }
    );
    if room >= SHORTEST_CACHE_LINE {
        let mut pen = canvas.row(pane, usize::from(pane.height) - 1);
        pen.skip(1).write(
            &line,
            if is_broken {
                Tone::Warning
            } else {
                Tone::Quiet
            },
        );
    }
}

fn heading(pen: &mut Pen, report: &Report, section: &Section) {
    let message = &report.request.messages[section.message];
    let tone = match message.role {
        MessageRole::System => Tone::System,
        MessageRole::User => Tone::User,
        _ => Tone::Assistant,
    };
    pen.write_right(
        &format!(" {}", figure(section.tokens, section.exact)),
        Tone::Quiet,
    );
    pen.write(
        &if section.opens_message {
            format!("{} · ", message.heading())
        } else {
            "↳ ".to_owned()
        },
        tone,
    );
    pen.write_clipped(
        &report.describe(section.origin.source),
        if section.opens_message {
            tone
        } else {
            Tone::Quiet
        },
    );
}
