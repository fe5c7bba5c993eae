//! A caret and a selection in wrapped text. A field proposes changes; its owner makes them.

use std::ops::Range;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

use super::Wrapped;

pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn applied_to(&self, text: &str) -> Arc<str> {
        [
            &text[..self.range.start],
            &self.text,
            &text[self.range.end..],
        ]
        .concat()
        .into()
    }

    pub fn end(&self) -> usize {
        self.range.start + self.text.len()
    }
}

pub enum Response {
    Ignored,
    Moved,
    Change(Splice),
}

#[derive(Clone, Default)]
pub struct Field {
    pub wrapped: Wrapped,
    pub caret: usize,
    /// The other end of the selection.
    anchor: Option<usize>,
    /// The column that moving up and down tries to keep.
    goal: Option<usize>,
    pub scroll: usize,
    height: usize,
}

impl Field {
    pub fn with_text(text: &str) -> Self {
        let mut field = Self::default();
        field.show(&text.into());
        field.place(text.len(), false);
        field
    }

    pub fn text(&self) -> &Arc<str> {
        self.wrapped.text()
    }

    /// Takes up a changed text. The caret stays with the words it was at.
    pub fn show(&mut self, text: &Arc<str>) {
        if text != self.text() {
            let (same_start, same_end) = self.wrapped.shared_with(text);
            let from_end = self.text().len() - self.caret;
            let caret = if self.caret <= same_start {
                self.caret
            } else {
                text.len() - from_end.min(same_end)
            };
            self.wrapped.update(text, self.wrapped.columns());
            (self.caret, self.anchor) = (text.floor_char_boundary(caret), None);
            self.scroll = self.scroll.min(self.wrapped.rows() - 1);
        }
    }

    /// One column is kept free for the caret.
    pub fn resize(&mut self, columns: usize, height: usize) {
        let top = self.wrapped.row(self.scroll).start;
        self.wrapped
            .update(&self.text().clone(), columns.saturating_sub(1).max(1));
        self.height = height;
        self.scroll = self
            .wrapped
            .row_of(top)
            .min(self.wrapped.rows().saturating_sub(height.max(1)));
    }

    pub fn fits(&self) -> bool {
        self.wrapped.rows() <= self.height
    }

    pub fn shows_caret(&self) -> bool {
        (self.scroll..self.scroll + self.height.max(1)).contains(&self.wrapped.row_of(self.caret))
    }

    pub fn reveal_caret(&mut self) {
        let row = self.wrapped.row_of(self.caret);
        self.scroll = self
            .scroll
            .clamp(row.saturating_sub(self.height.saturating_sub(1)), row);
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.scroll = self
            .scroll
            .saturating_add_signed(rows)
            .min(self.wrapped.rows().saturating_sub(self.height.max(1)));
    }

    pub fn place(&mut self, byte: usize, selects: bool) {
        self.anchor = selects.then(|| self.anchor.unwrap_or(self.caret));
        (self.caret, self.goal) = (self.text().floor_char_boundary(byte), None);
        self.reveal_caret();
    }

    /// `row` is counted from the top of what is on screen.
    pub fn place_at(&mut self, row: usize, column: usize, selects: bool) {
        self.place(
            self.wrapped
                .byte_at((self.scroll + row).min(self.wrapped.rows() - 1), column),
            selects,
        );
    }

    pub fn selection(&self) -> Range<usize> {
        let anchor = self.anchor.unwrap_or(self.caret);
        anchor.min(self.caret)..anchor.max(self.caret)
    }

    pub fn insertion(&self, text: &str) -> Splice {
        Splice {
            range: self.selection(),
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
        }
    }

    /// For a field that owns its text.
    pub fn apply(&mut self, splice: &Splice) {
        self.show(&splice.applied_to(self.text()));
        self.place(splice.end(), false);
    }

    fn step(&self, forward: bool, by_word: bool) -> usize {
        let (before, after) = self.text().split_at(self.caret);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        match (forward, by_word) {
            (true, false) => self.caret + after.graphemes(true).next().map_or(0, str::len),
            (false, false) => self.caret - before.graphemes(true).next_back().map_or(0, str::len),
            (true, true) => {
                self.text().len()
                    - after
                        .trim_start_matches(|c| !is_word(c))
                        .trim_start_matches(is_word)
                        .len()
            }
            (false, true) => before
                .trim_end_matches(|c| !is_word(c))
                .trim_end_matches(is_word)
                .len(),
        }
    }

    fn climb(&mut self, rows: isize, selects: bool) -> Response {
        let goal = self
            .goal
            .unwrap_or_else(|| self.wrapped.column_of(self.caret));
        let row = self.wrapped.row_of(self.caret).checked_add_signed(rows);
        self.place(
            row.map_or(0, |row| {
                if row < self.wrapped.rows() {
                    self.wrapped.byte_at(row, goal)
                } else {
                    self.text().len()
                }
            }),
            selects,
        );
        self.goal = Some(goal);
        Response::Moved
    }

    pub fn key(&mut self, key: KeyEvent) -> Response {
        let has = |modifier: KeyModifiers| key.modifiers.contains(modifier);
        let (control, alt, selects) = (
            has(KeyModifiers::CONTROL),
            has(KeyModifiers::ALT),
            has(KeyModifiers::SHIFT),
        );
        let (row, page) = (
            self.wrapped.row_of(self.caret),
            self.height.saturating_sub(1).max(1) as isize,
        );
        let erase = |to: usize| {
            let range = Some(self.selection())
                .filter(|selection| !selection.is_empty())
                .unwrap_or(to.min(self.caret)..to.max(self.caret));
            Response::Change(Splice {
                range,
                text: String::new(),
            })
        };
        let to = match key.code {
            // Both at once is how Windows reports AltGr.
            KeyCode::Char(c) if control == alt => {
                return Response::Change(self.insertion(c.encode_utf8(&mut [0; 4])));
            }
            KeyCode::Enter | KeyCode::Char('j')
                if control || key.code == KeyCode::Enter && !alt =>
            {
                return Response::Change(self.insertion("\n"));
            }
            KeyCode::Backspace => return erase(self.step(false, control || alt)),
            KeyCode::Char('h') if control => return erase(self.step(false, false)),
            KeyCode::Char('w') if control => return erase(self.step(false, true)),
            KeyCode::Char('k') if control => {
                return erase(
                    self.text()[self.caret..]
                        .find('\n')
                        .map_or(self.text().len(), |at| self.caret + at.max(1)),
                );
            }
            KeyCode::Delete => return erase(self.step(true, control || alt)),
            KeyCode::Up => return self.climb(-1, selects),
            KeyCode::Down => return self.climb(1, selects),
            KeyCode::PageUp => return self.climb(-page, selects),
            KeyCode::PageDown => return self.climb(page, selects),
            KeyCode::Left | KeyCode::Right => self.step(key.code == KeyCode::Right, control || alt),
            KeyCode::Home if control => 0,
            KeyCode::End if control => self.text().len(),
            KeyCode::Home | KeyCode::Char('a') if !alt => self.wrapped.row(row).start,
            KeyCode::End | KeyCode::Char('e') if !alt => self.wrapped.byte_at(row, usize::MAX),
            _ => return Response::Ignored,
        };
        self.place(to, selects);
        Response::Moved
    }
}
