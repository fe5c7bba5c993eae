//! Two texts side by side, above the panes.

use ratatui::layout::{Constraint, Layout, Rect};

use super::side_by_side::{SideBySide, SideBySideRow};
use crate::report::counted;
use crate::tui::areas::inside;
use crate::tui::canvas::Canvas;
use crate::tui::theme::Tone;

const TONES: [Tone; 2] = [Tone::Removed, Tone::Added];
/// Before each side's text: a sign on the rows that differ, which needs no colour.
const SIGNS: [&str; 2] = ["- ", "+ "];

/// The headings, the texts and the answers, two to a row.
fn parts(sides: &SideBySide, area: Rect) -> [Rect; 3] {
    let answers = if sides.answers.is_empty() {
        0
    } else {
        sides.answers.len().div_ceil(2) as u16 + 1
    };
    Layout::vertical([
        Constraint::Length(2),
        Constraint::Min(1),
        Constraint::Length(answers),
    ])
    .areas(inside(area))
}

fn halves(area: Rect) -> [Rect; 2] {
    let width = area.width.saturating_sub(3) / 2;
    [
        Rect { width, ..area },
        Rect {
            x: area.x + width + 3,
            width,
            ..area
        },
    ]
}

/// Returns where the texts go.
pub fn arrange(sides: &mut SideBySide, area: Rect) -> Rect {
    let [_, texts, _] = parts(sides, area);
    sides.resize(usize::from(halves(texts)[0].width).saturating_sub(2).max(1));
    sides.scroll = sides
        .scroll
        .min(sides.rows.len().saturating_sub(texts.height.into()));
    texts
}

pub fn draw(sides: &SideBySide, canvas: &mut Canvas, area: Rect, texts: Rect) {
    let [headings, _, answers] = parts(sides, area);
    let (columns, rule) = (halves(texts), "─".repeat(texts.width.into()));
    let is_long = sides.rows.len() > texts.height.into();
    canvas.frame(
        area,
        &sides.title,
        &if is_long {
            format!("{}/{}", sides.scroll + 1, sides.rows.len())
        } else {
            String::new()
        },
        true,
    );
    for (heading, half) in sides.headings.iter().zip(halves(headings)) {
        canvas
            .row(half, 0)
            .skip(2)
            .write_clipped(heading, Tone::Title);
    }
    canvas.row(headings, 1).write(&rule, Tone::Border);
    for line in 0..usize::from(texts.height) {
        match sides.rows.get(sides.scroll + line) {
            Some(SideBySideRow::Fold(count)) => {
                canvas.row(texts, line).skip(2).write(
                    &format!("… {} the same", counted(*count, "row")),
                    Tone::Quiet,
                );
                continue;
            }
            Some(SideBySideRow::Texts(row)) => {
                for (side, bytes) in row.iter().enumerate() {
                    let tone_at = |byte: usize| {
                        if sides.differs_at(side, bytes.start + byte) {
                            TONES[side]
                        } else {
                            Tone::Text
                        }
                    };
                    let sign =
                        if sides.differs_in(side, &(bytes.start..bytes.end.max(bytes.start + 1))) {
                            SIGNS[side]
                        } else {
                            "  "
                        };
                    let text = sides.texts[side].get(bytes.clone()).unwrap_or_default();
                    canvas
                        .row(columns[side], line)
                        .write(sign, TONES[side])
                        .write_toned(text, tone_at);
                }
            }
            None => {}
        }
        canvas
            .row(texts, line)
            .skip(usize::from(columns[0].width) + 1)
            .write("│", Tone::Border);
    }
    canvas.row(answers, 0).write(&rule, Tone::Border);
    for (at, answer) in sides.answers.iter().enumerate() {
        canvas
            .row(halves(answers)[at % 2], at / 2 + 1)
            .write(answer.keys, Tone::Key)
            .skip(1)
            .write_clipped(&answer.label, Tone::Text);
    }
}
