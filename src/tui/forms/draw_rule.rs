//! Draws what the selected item's rule finds in the chat, in the editor and below a condition that is being typed.

use ratatui::layout::Rect;

use crate::assemble::Finding;
use crate::model::{ProblemCode, Source};
use crate::report::Report;
use crate::tui::app::App;
use crate::tui::canvas::Canvas;
use crate::tui::text::{clipped_start, width};
use crate::tui::theme::Tone;

fn finding(app: &App) -> Option<&Finding> {
    let shown = app.shown.as_ref()?;
    shown
        .report
        .assembly
        .ledger
        .findings
        .get(&shown.index_of(&app.tree.cursor)?)
}

pub fn rows(app: &App) -> usize {
    match finding(app) {
        Some(finding) => finding.hits.len(),
        None => 0,
    }
}

/// Draws a line for each place, with the words that matched marked.
pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    let Some(finding) = finding(app) else {
        return;
    };
    for (row, (source, found)) in finding.hits.iter().enumerate() {
        let mut pen = canvas.row(area, row);
        match source {
            Source::Chat(index) => pen.write(&format!("#{index} "), Tone::Quiet),
            _ => pen.write("new ", Tone::Quiet),
        };

        let room_before = pen.room().saturating_sub(width(&found.words) + 2) / 2;
        pen.write(&clipped_start(&found.before, room_before), Tone::Text);
        pen.write(&format!("[{}]", found.words), Tone::Highlight);
        pen.write_clipped(&found.after, Tone::Text);
    }
}

/// Draws the rule's verdict, and then the places.
pub fn draw_with_verdict(app: &App, canvas: &mut Canvas, area: Rect) {
    let Some(shown) = &app.shown else {
        return;
    };
    let Some(row) = shown.index_of(&app.tree.cursor) else {
        return;
    };

    let (line, tone) = verdict(&shown.report, row);
    canvas.separator(area, 0);
    canvas.row(area, 1).write_clipped(&line, tone);

    let places = Rect {
        y: area.y + 2,
        height: area.height.saturating_sub(2),
        ..area
    };
    draw(app, canvas, places);
}

fn verdict(report: &Report, row: usize) -> (String, Tone) {
    let item = &report.preset.items[row];
    for problem in report.diagnostics() {
        if problem.code == ProblemCode::RegexSkipped && problem.item.as_ref() == Some(&item.id) {
            return (problem.message.clone(), Tone::Warning);
        }
    }

    let ledger = &report.assembly.ledger;
    let reason = ledger.items[row];
    let line = if let Some(verdict) = ledger.verdict(row) {
        format!("{}: {verdict}", reason.label())
    } else if item.rule.when.is_empty() {
        "What it finds in the chat shows here.".to_owned()
    } else if ledger.findings.contains_key(&row) {
        "It finds nothing in the chat.".to_owned()
    } else {
        format!("{} So its rule is not tested.", reason.explanation())
    };
    (line, Tone::Quiet)
}
