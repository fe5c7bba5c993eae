//! The only way onto the screen, so that every text is measured and made harmless in one place.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::text::{TextField, cells, clipped, width, wrap};
use super::theme::{Page, Theme, Tone};

/// Our own marks, and what stands for each with `ascii = true`.
const PLAIN_MARKS: [(&str, &str); 10] = [
    ("┌┐└┘├╔╚", "+"),
    ("─−", "-"),
    ("│┃", "|"),
    ("║", ":"),
    ("▾", "v"),
    ("▸→↳", ">"),
    ("•", "*"),
    ("·…░", "."),
    ("█", "#"),
    ("▓▒", "="),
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
    /// This takes the place of every tone, as on the cursor's row.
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

    /// Draws a horizontal line across a row.
    pub fn separator(&mut self, area: Rect, row: usize) {
        self.row(area, row)
            .write(&"─".repeat(area.width.into()), Tone::Border);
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
                pen.write("┌", tone).write_right("┐", tone);
                pen.write(&padded(title), title_tone);
                pen.write(&"─".repeat(inner), tone);
            } else if row == last {
                pen.write("└", tone).write_right("┘", tone);
                if !note.is_empty() {
                    pen.write_right(&padded(note), Tone::Quiet);
                }
                pen.write(&"─".repeat(inner), tone);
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
            let tone_in_row = |byte: usize| {
                if has_focus && selection.contains(&(bytes.start + byte)) {
                    Tone::Cursor
                } else {
                    tone_at(bytes.start + byte)
                }
            };
            self.row(area, line)
                .write_toned(&field.text()[bytes.clone()], tone_in_row);

            if has_focus && row == wrapped.row_of(field.caret) {
                let column = (wrapped.column_of(field.caret) as u16).min(area.width);
                self.caret = Some(Position::new(area.x + column, area.y + line as u16));
            }
        }
    }
}

impl Pen<'_, '_> {
    pub fn room(&self) -> usize {
        self.rest.width.into()
    }

    /// Gives the whole row this tone, whatever is written on it.
    pub fn highlight(&mut self, tone: Tone) {
        self.canvas
            .buffer
            .set_style(self.rest, self.canvas.theme.style(tone));
        self.highlight = Some(tone);
    }

    pub fn write(&mut self, text: &str, tone: Tone) -> &mut Self {
        self.write_toned(text, |_| tone)
    }

    /// Ends the text with `…` if it does not fit.
    pub fn write_clipped(&mut self, text: &str, tone: Tone) -> &mut Self {
        self.write(&clipped(text, self.room()), tone)
    }

    /// `tone_at` is given the byte at which each character starts.
    pub fn write_toned(&mut self, text: &str, tone_at: impl Fn(usize) -> Tone) -> &mut Self {
        for cell in cells(text) {
            if cell.width > self.room() {
                break;
            }

            let tone = match self.highlight {
                Some(tone) => tone,
                None if cell.is_mark => Tone::Warning,
                None => tone_at(cell.bytes.start),
            };
            let symbol = self.canvas.symbol(&cell.shown);
            let style = self.canvas.theme.style(tone);
            let Rect { x, y, .. } = self.rest;
            self.canvas
                .buffer
                .set_stringn(x, y, symbol, cell.width, style);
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
