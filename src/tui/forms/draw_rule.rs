//! What the selected item's rule finds in the chat.

use ratatui::layout::Rect;

use crate::assemble::Finding;
use crate::model::{ProblemCode, Source};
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
    finding(app).map_or(0, |finding| finding.hits.len())
}

/// A line for each place, with the words that matched marked.
pub fn draw(app: &App, canvas: &mut Canvas, area: Rect) {
    for (row, (source, found)) in finding(app)
        .iter()
        .flat_map(|finding| &finding.hits)
        .enumerate()
    {
        let place = if let Source::Chat(index) = source {
            format!("#{index} ")
        } else {
            "new ".to_owned()
        };
        let mut pen = canvas.row(area, row);
        let room = pen
            .write(&place, Tone::Quiet)
            .room()
            .saturating_sub(width(&found.words) + 2)
            / 2;
        pen.write(&clipped_start(&found.before, room), Tone::Text)
            .write(&format!("[{}]", found.words), Tone::Highlight)
            .write_clipped(&found.after, Tone::Text);
    }
}

/// Under a condition that is being typed: the verdict, then the places.
pub fn draw_with_verdict(app: &App, canvas: &mut Canvas, area: Rect) {
    let assembled = app
        .shown
        .as_ref()
        .and_then(|shown| Some((&shown.report, shown.index_of(&app.tree.cursor)?)));
    let Some((report, row)) = assembled else {
        return;
    };
    let (ledger, id) = (&report.assembly.ledger, &report.preset.items[row].id);
    let fault = report.diagnostics().find(|problem| {
        problem.code == ProblemCode::RegexSkipped && problem.item.as_ref() == Some(id)
    });
    let (line, tone) = match (fault, ledger.verdict(row)) {
        (Some(fault), _) => (fault.message.clone(), Tone::Warning),
        (None, Some(verdict)) => (
            format!("{}: {verdict}", ledger.items[row].label()),
            Tone::Quiet,
        ),
        (None, None) if report.preset.items[row].rule.when.is_empty() => (
            "What it finds in the chat shows here.".to_owned(),
            Tone::Quiet,
        ),
        (None, None) if finding(app).is_some() => {
            ("It finds nothing in the chat.".to_owned(), Tone::Quiet)
        }
        (None, None) => (
            format!(
                "{} So its rule is not tested.",
                ledger.items[row].explanation()
            ),
            Tone::Quiet,
        ),
    };
    canvas
        .row(area, 0)
        .write(&"─".repeat(area.width.into()), Tone::Border);
    canvas.row(area, 1).write_clipped(&line, tone);
    draw(
        app,
        canvas,
        Rect {
            y: area.y + 2,
            height: area.height.saturating_sub(2),
            ..area
        },
    );
}
