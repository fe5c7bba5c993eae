//! The only way onto the screen, so that every text is measured and made harmless in one place.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use super::text::{TextField, cells, clipped, width, wrap};
use super::theme::{Page, Theme, Tone};

/// Our own marks, and what stands for each with `ascii = true`.
const PLAIN_MARKS: [(&str, &str); 10] = [
    ("╭╮╰╯├┤╔╚", "+"),
    ("─−", "-"),
    ("│┃", "|"),
    ("║", ":"),
    ("▾", "v"),
    ("▸→↳", ">"),
    ("•", "*"),
    ("·…░", "."),
    ("█■▐", "#"),
    ("▓▒━", "="),
];

pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    is_ascii: bool,
    pub caret: Option<Position>,
}

/// Writes along one row, and stops at its end.
pub struct Pen<'c, 'a> {
    canvas: &'c mut Canvas<'a>,
    rest: Rect,
    /// This marks all that is written, as on the cursor's row.
    highlight: Option<Tone>,
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, theme: &'a Theme, is_ascii: bool) -> Self {
        Self {
            buffer,
            theme,
            is_ascii,
            caret: None,
        }
    }

    pub fn clear(&mut self, area: Rect) {
        let style = self.theme.style(Tone::Text);
        for at in area.intersection(self.buffer.area).positions() {
            self.buffer[at].reset();
            self.buffer[at].set_style(style);
        }

        // A wide character just outside would spill into the area.
        let Some(x) = area.x.checked_sub(1) else {
            return;
        };
        for y in area.top()..area.bottom() {
            if let Some(cell) = self.buffer.cell_mut((x, y))
                && width(cell.symbol()) > 1
            {
                cell.set_symbol(" ");
            }
        }
    }

    /// Writes one mark in the column to the left of a row.
    pub fn margin_mark(&mut self, area: Rect, row: usize, mark: &str, tone: Tone) {
        let x = area.x.saturating_sub(1);
        self.row(Rect { x, ..area }, row).write(mark, tone);
    }

    /// Draws a horizontal line across a row. Within a frame, it joins the frame's sides.
    pub fn separator(&mut self, area: Rect, row: usize) {
        let Some(line) = area.rows().nth(row) else {
            return;
        };
        let side = self.symbol("│");
        let ends = [line.x.saturating_sub(2), line.right() + 1];
        let is_framed = ends.iter().all(|&x| {
            let cell = self.buffer.cell((x, line.y));
            cell.is_some_and(|cell| cell.symbol() == side)
        });
        if !is_framed {
            self.row(line, 0).fill("─", Tone::Border);
            return;
        }

        let between_sides = Rect {
            x: ends[0] + 1,
            width: line.width + 2,
            ..line
        };
        self.row(between_sides, 0).fill("─", Tone::Border);
        for (x, joint) in ends.into_iter().zip(["├", "┤"]) {
            let joint = self.symbol(joint);
            self.buffer[(x, line.y)].set_symbol(joint);
        }
    }

    /// Fades all that is drawn in an area, so that what goes above it stands out.
    pub fn dim(&mut self, area: Rect) {
        let style = Style::reset().patch(self.theme.style(Tone::Backdrop));
        self.buffer.set_style(area, style);
    }

    /// Shows which part of a whole is in view, on a frame's right side, level with `rows`. If all is, it shows nothing.
    pub fn scrollbar(&mut self, frame: Rect, rows: Rect, in_view: Range<usize>, whole: usize) {
        let x = frame.right().saturating_sub(1);
        let symbol = self.symbol("▐");
        for row in thumb(in_view, whole, rows.height.into()) {
            // The cell keeps the frame's colour, which says whether the pane has the focus.
            if let Some(cell) = self.buffer.cell_mut((x, rows.y + row as u16)) {
                cell.set_symbol(symbol);
            }
        }
    }

    /// A scrollbar for a list of `count` rows, of which the one at `scroll` is the first in view.
    pub fn list_scrollbar(&mut self, frame: Rect, rows: Rect, scroll: usize, count: usize) {
        self.scrollbar(
            frame,
            rows,
            scroll..scroll + usize::from(rows.height),
            count,
        );
    }

    /// The text to print for a cell, which differs only for our own marks with `ascii = true`.
    fn symbol<'s>(&self, shown: &'s str) -> &'s str {
        if self.is_ascii {
            for (marks, plain) in PLAIN_MARKS {
                if marks.contains(shown) {
                    return plain;
                }
            }
        }
        shown
    }

    pub fn row(&mut self, area: Rect, row: usize) -> Pen<'_, 'a> {
        let rest = area
            .rows()
            .nth(row)
            .unwrap_or_default()
            .intersection(self.buffer.area);
        Pen {
            canvas: self,
            rest,
            highlight: None,
        }
    }

    /// Draws a box, with a title on the left of its top edge and a note on the right of its bottom one.
    pub fn frame(&mut self, area: Rect, title: &str, note: &str, has_focus: bool) {
        let (tone, title_tone) = if has_focus {
            (Tone::Focus, Tone::Key)
        } else {
            (Tone::Border, Tone::Title)
        };
        let inner = usize::from(area.width.saturating_sub(2));
        let last = usize::from(area.height).saturating_sub(1);
        let padded = |text: &str| format!(" {} ", clipped(text, inner.saturating_sub(2)));

        self.clear(area);
        for row in 0..=last {
            let mut pen = self.row(area, row);
            if row == 0 {
                pen.write("╭", tone).write_right("╮", tone);
                pen.write(&padded(title), title_tone);
                pen.fill("─", tone);
            } else if row == last {
                pen.write("╰", tone).write_right("╯", tone);
                if !note.is_empty() {
                    pen.write_right(&padded(note), Tone::Quiet);
                }
                pen.fill("─", tone);
            } else {
                pen.write("│", tone).write_right("│", tone);
            }
        }
    }

    pub fn page(&mut self, area: Rect, rows: &[(String, Tone)]) {
        for (row, (text, tone)) in rows.iter().take(area.height.into()).enumerate() {
            self.row(area, row).write(text, *tone);
        }
    }

    /// Draws lines that are made of pieces, each in one tone.
    pub fn chart(&mut self, area: Rect, lines: &[Page]) {
        for (row, line) in lines.iter().take(area.height.into()).enumerate() {
            let mut pen = self.row(area, row);
            for (text, tone) in line {
                pen.write(text, *tone);
            }
        }
    }

    /// Draws the rows of a field that are in view. With the focus, its selection and its caret show too.
    pub fn field(
        &mut self,
        area: Rect,
        field: &TextField,
        has_focus: bool,
        tone_at: impl Fn(usize) -> Tone,
    ) {
        let wrapped = &field.wrapped;
        let selection = field.selection();
        let in_view = (field.scroll..wrapped.rows()).take(area.height.into());

        for (line, row) in in_view.enumerate() {
            let bytes = wrapped.row(row);
            let tones = |byte: usize| {
                let byte = bytes.start + byte;
                let is_selected = has_focus && selection.contains(&byte);
                (tone_at(byte), is_selected.then_some(Tone::Cursor))
            };
            self.row(area, line)
                .write_marked(&field.text()[bytes.clone()], tones);

            if has_focus && row == wrapped.row_of(field.caret) {
                let column = (wrapped.column_of(field.caret) as u16).min(area.width);
                self.caret = Some(Position::new(area.x + column, area.y + line as u16));
            }
        }
    }
}

/// The rows of a track that stand for the part in view. They touch an end of the track only at that end of the whole.
fn thumb(in_view: Range<usize>, whole: usize, track: usize) -> Range<usize> {
    if track < 3 || (in_view.start == 0 && in_view.end >= whole) {
        return 0..0;
    }

    let length = (in_view.len() * track / whole.max(1)).clamp(1, track - 2);
    let travel = track - length;
    let start = if in_view.start == 0 {
        0
    } else if in_view.end >= whole {
        travel
    } else {
        (in_view.start * travel / (whole - in_view.len())).clamp(1, travel - 1)
    };
    start..start + length
}

impl Pen<'_, '_> {
    pub fn room(&self) -> usize {
        self.rest.width.into()
    }

    /// Marks the rest of the row with this tone, and all that is then written on it.
    pub fn highlight(&mut self, tone: Tone) {
        self.canvas
            .buffer
            .set_style(self.rest, self.canvas.theme.style(tone));
        self.highlight = Some(tone);
    }

    /// As `highlight`, but a row that is marked already stays as it is.
    pub fn highlight_rest(&mut self, tone: Tone) {
        if self.highlight.is_none() {
            self.highlight(tone);
        }
    }

    pub fn write(&mut self, text: &str, tone: Tone) -> &mut Self {
        self.write_toned(text, |_| tone)
    }

    /// Repeats a mark up to the end of the row.
    pub fn fill(&mut self, mark: &str, tone: Tone) -> &mut Self {
        self.write(&mark.repeat(self.room()), tone)
    }

    /// Ends the text with `…` if it does not fit.
    pub fn write_clipped(&mut self, text: &str, tone: Tone) -> &mut Self {
        self.write(&clipped(text, self.room()), tone)
    }

    /// `tone_at` is given the byte at which each character starts.
    pub fn write_toned(&mut self, text: &str, tone_at: impl Fn(usize) -> Tone) -> &mut Self {
        self.write_marked(text, |byte| (tone_at(byte), None))
    }

    /// As `write_toned`, where a character may have a second tone that marks it, such as that of a selection.
    pub fn write_marked(
        &mut self,
        text: &str,
        tones_at: impl Fn(usize) -> (Tone, Option<Tone>),
    ) -> &mut Self {
        for cell in cells(text) {
            if cell.width > self.room() {
                break;
            }

            let (tone, mark) = tones_at(cell.bytes.start);
            let tone = if cell.is_mark { Tone::Warning } else { tone };
            let style = match self.highlight.or(mark) {
                // What a search found shows on any row, unless it is the selection too.
                Some(_) if tone == Tone::Match && mark != Some(Tone::Cursor) => {
                    self.canvas.theme.style(tone)
                }
                Some(mark) if tone == Tone::Match => self.canvas.theme.style(mark),
                Some(mark) => self.canvas.theme.style_on(tone, mark),
                None => self.canvas.theme.style(tone),
            };
            let style = Style::reset().patch(style);
            let symbol = self.canvas.symbol(&cell.shown);
            let Rect { x, y, .. } = self.rest;
            let buffer = &mut self.canvas.buffer;
            if cell.width == 1
                && let Some(place) = buffer.cell_mut((x, y))
            {
                // Nearly all are of this kind, and need not be split into characters and measured again.
                place.set_symbol(symbol).set_style(style);
            } else {
                buffer.set_stringn(x, y, symbol, cell.width, style);
            }
            self.skip(cell.width);
        }
        self
    }

    pub fn skip(&mut self, columns: usize) -> &mut Self {
        let columns = columns.min(self.room()) as u16;
        self.rest.x += columns;
        self.rest.width -= columns;
        self
    }

    /// Writes at the right end, which then no longer counts as room.
    pub fn write_right(&mut self, text: &str, tone: Tone) -> &mut Self {
        let start = self.rest.x;
        let room_before = self.room().saturating_sub(width(text));
        self.skip(room_before).write(text, tone);

        self.rest.x = start;
        self.rest.width = room_before as u16;
        self
    }
}

pub fn wrapped(page: &[(String, Tone)], columns: u16) -> Page {
    let mut rows = Page::new();
    for (text, tone) in page {
        rows.extend(wrapped_text(text, *tone, columns));
    }
    rows
}

pub fn wrapped_text(text: &str, tone: Tone, columns: u16) -> Page {
    let rows = wrap(text, usize::from(columns).max(1));
    rows.into_iter()
        .map(|row| (text[row].to_owned(), tone))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thumb_touches_an_end_only_at_that_end() {
        let cases = [
            (0..10, 10, 0..0),
            (0..10, 100, 0..1),
            (1..11, 100, 1..2),
            (45..55, 100, 4..5),
            (89..99, 100, 8..9),
            (90..100, 100, 9..10),
            (1..11, 12, 1..9),
        ];
        for (in_view, whole, expected) in cases {
            assert_eq!(thumb(in_view.clone(), whole, 10), expected, "{in_view:?}");
        }
    }
}
