//! Draws two texts side by side, above the panes.

use std::ops::Range;

use ratatui::layout::{Constraint, Layout, Rect};

use super::draw::position_note;
use super::side_by_side::{SideBySide, SideBySideRow};
use crate::report::counted;
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, Pen};
use crate::tui::theme::Tone;

const TONES: [Tone; 2] = [Tone::Removed, Tone::Added];
/// These stand before the rows that differ, so that a difference shows without colour.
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
    let note = position_note(sides.scroll, sides.rows.len(), texts);
    canvas.frame(area, &sides.title, &note, true);

    let [headings, _, answers] = parts(sides, area);
    for (heading, half) in sides.headings.iter().zip(halves(headings)) {
        canvas
            .row(half, 0)
            .skip(2)
            .write_clipped(heading, Tone::Title);
    }
    canvas.separator(headings, 1);

    for line in 0..usize::from(texts.height) {
        draw_row(sides, canvas, texts, line);
    }

    canvas.list_scrollbar(area, texts, sides.scroll, sides.rows.len());

    canvas.separator(answers, 0);
    for (at, answer) in sides.answers.iter().enumerate() {
        let mut pen = canvas.row(halves(answers)[at % 2], at / 2 + 1);
        pen.write(answer.keys, Tone::Key).skip(1);
        pen.write_clipped(&answer.label, Tone::Text);
    }
}

fn draw_row(sides: &SideBySide, canvas: &mut Canvas, texts: Rect, line: usize) {
    let columns = halves(texts);
    match sides.rows.get(sides.scroll + line) {
        Some(SideBySideRow::Fold(count)) => {
            let note = format!("… {} the same", counted(*count, "row"));
            canvas.row(texts, line).skip(2).write(&note, Tone::Quiet);
            return;
        }
        Some(SideBySideRow::Texts(row)) => {
            for (side, bytes) in row.iter().enumerate() {
                draw_text(sides, side, bytes, &mut canvas.row(columns[side], line));
            }
        }
        None => {}
    }

    let middle = usize::from(columns[0].width) + 1;
    canvas
        .row(texts, line)
        .skip(middle)
        .write("│", Tone::Border);
}

fn draw_text(sides: &SideBySide, side: usize, bytes: &Range<usize>, pen: &mut Pen) {
    // An empty row stands for its line break.
    let at_least_one = bytes.start..bytes.end.max(bytes.start + 1);
    let sign = if sides.differs_in(side, &at_least_one) {
        SIGNS[side]
    } else {
        "  "
    };
    pen.write(sign, TONES[side]);

    let text = sides.texts[side].get(bytes.clone()).unwrap_or_default();
    pen.write_toned(text, |byte| {
        if sides.differs_at(side, bytes.start + byte) {
            TONES[side]
        } else {
            Tone::Text
        }
    });
}
