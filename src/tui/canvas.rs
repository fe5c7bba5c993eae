//! The only way onto the screen, so that every text is measured and made harmless in one place.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::text::{TextField, cells, clipped, width, wrap};
use super::theme::{Page, Theme, Tone};

/// Our own marks, and what stands for each with `ascii = true`.
const PLAIN_MARKS: [(&str, &str); 10] = [
    ("┌┐└┘├╔╚", "+"),
    ("─", "-"),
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
    /// Takes the place of every tone, as on the cursor's row.
    wash: Option<Tone>,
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
        for y in area.top()..area.bottom() {
            if let Some(cell) = area
                .x
                .checked_sub(1)
                .and_then(|x| self.buffer.cell_mut((x, y)))
                .filter(|cell| width(cell.symbol()) > 1)
            {
                cell.set_symbol(" ");
            }
        }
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
            wash: None,
        }
    }

    /// A box, with a title on the left of its top edge and a note on the right of its bottom one.
    pub fn frame(&mut self, area: Rect, title: &str, note: &str, has_focus: bool) {
        let (tone, inner, last) = (
            if has_focus { Tone::Focus } else { Tone::Border },
            usize::from(area.width.saturating_sub(2)),
            usize::from(area.height).saturating_sub(1),
        );
        self.clear(area);
        for row in 0..=last {
            let [left, fill, right] = if row == 0 {
                ["┌", "─", "┐"]
            } else if row == last {
                ["└", "─", "┘"]
            } else {
                ["│", "", "│"]
            };
            let mut pen = self.row(area, row);
            pen.write(left, tone).write_right(right, tone);
            if row == 0 {
                pen.write(
                    &format!(" {} ", clipped(title, inner.saturating_sub(2))),
                    if has_focus { Tone::Key } else { Tone::Title },
                );
            } else if row == last && !note.is_empty() {
                pen.write_right(
                    &format!(" {} ", clipped(note, inner.saturating_sub(2))),
                    Tone::Quiet,
                );
            }
            pen.write(&fill.repeat(inner), tone);
        }
    }

    pub fn page(&mut self, area: Rect, rows: &[(String, Tone)]) {
        for (row, (text, tone)) in rows.iter().take(area.height.into()).enumerate() {
            self.row(area, row).write(text, *tone);
        }
    }

    pub fn field(
        &mut self,
        area: Rect,
        field: &TextField,
        has_focus: bool,
        tone_at: impl Fn(usize) -> Tone,
    ) {
        let (wrapped, selection) = (&field.wrapped, field.selection());
        for (line, row) in (field.scroll..wrapped.rows())
            .take(area.height.into())
            .enumerate()
        {
            let bytes = wrapped.row(row);
            let tone_at = |byte: usize| {
                if has_focus && selection.contains(&(bytes.start + byte)) {
                    Tone::Cursor
                } else {
                    tone_at(bytes.start + byte)
                }
            };
            self.row(area, line)
                .write_toned(&field.text()[bytes.clone()], tone_at);
            if has_focus && row == wrapped.row_of(field.caret) {
                self.caret = Some(Position::new(
                    area.x + (wrapped.column_of(field.caret) as u16).min(area.width),
                    area.y + line as u16,
                ));
            }
        }
    }
}

impl Pen<'_, '_> {
    pub fn room(&self) -> usize {
        self.rest.width.into()
    }

    pub fn wash(mut self, tone: Option<Tone>) -> Self {
        if let Some(tone) = tone {
            self.canvas
                .buffer
                .set_style(self.rest, self.canvas.theme.style(tone));
        }
        self.wash = tone;
        self
    }

    pub fn write(&mut self, text: &str, tone: Tone) -> &mut Self {
        self.write_toned(text, |_| tone)
    }

    /// With `…` if it does not fit.
    pub fn write_clipped(&mut self, text: &str, tone: Tone) -> &mut Self {
        self.write(&clipped(text, self.room()), tone)
    }

    pub fn write_toned(&mut self, text: &str, tone_at: impl Fn(usize) -> Tone) -> &mut Self {
        for cell in cells(text) {
            if cell.width > self.room() {
                break;
            }
            let plain = PLAIN_MARKS
                .iter()
                .find(|(marks, _)| self.canvas.is_ascii && marks.contains(&*cell.shown));
            let tone = self.wash.unwrap_or_else(|| {
                if cell.is_mark {
                    Tone::Warning
                } else {
                    tone_at(cell.bytes.start)
                }
            });
            let shown = plain.map_or(&*cell.shown, |(_, plain)| plain);
            self.canvas.buffer.set_stringn(
                self.rest.x,
                self.rest.y,
                shown,
                cell.width,
                self.canvas.theme.style(tone),
            );
            self.skip(cell.width);
        }
        self
    }

    pub fn skip(&mut self, columns: usize) -> &mut Self {
        let columns = columns.min(self.room()) as u16;
        (self.rest.x, self.rest.width) = (self.rest.x + columns, self.rest.width - columns);
        self
    }

    /// At the right end, which then no longer counts as room.
    pub fn write_right(&mut self, text: &str, tone: Tone) -> &mut Self {
        let (start, before) = (self.rest.x, self.room().saturating_sub(width(text)));
        self.skip(before).write(text, tone);
        (self.rest.x, self.rest.width) = (start, before as u16);
        self
    }
}

pub fn wrapped(page: &[(String, Tone)], columns: u16) -> Page {
    page.iter()
        .flat_map(|(text, tone)| {
            wrap(text, usize::from(columns).max(1))
                .into_iter()
                .map(|row| (text[row].to_owned(), *tone))
        })
        .collect()
}
