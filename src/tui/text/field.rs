//! The text-editing widget of the editor and of every dialog: a caret and a selection in wrapped text.
//!
//! A field only proposes changes. Its owner makes them, because the owner keeps the text and its undo history.

use std::ops::Range;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use unicode_segmentation::UnicodeSegmentation;

use super::{Wrapped, shared_ends, steps};

/// A change to a text: `text` takes the place of the bytes in `range`.
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn erasing(range: Range<usize>) -> Self {
        Self {
            range,
            text: String::new(),
        }
    }

    pub fn applied_to(&self, text: &str) -> Arc<str> {
        let before = &text[..self.range.start];
        let after = &text[self.range.end..];
        [before, &self.text, after].concat().into()
    }

    /// Where the caret belongs afterwards.
    pub fn end(&self) -> usize {
        self.range.start + self.text.len()
    }

    pub fn erases(&self) -> bool {
        self.text.is_empty()
    }
}

pub enum KeyResponse {
    Ignored,
    Moved,
    Change(Splice),
}

/// A place in the text, relative to the caret.
#[derive(Clone, Copy)]
enum Motion {
    PreviousCharacter,
    NextCharacter,
    PreviousWord,
    NextWord,
    PreviousParagraph,
    NextParagraph,
    RowStart,
    RowEnd,
    LineEnd,
    TextStart,
    TextEnd,
}

/// What a key means in any text.
enum TextCommand {
    Insert(char),
    Erase(Motion),
    Move(Motion),
    MoveRows(isize),
    MovePages(isize),
}

impl TextCommand {
    fn of(key: KeyEvent) -> Option<Self> {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        let alt = key.modifiers.contains(KeyModifiers::ALT);
        let (back, forward) = if control || alt {
            (Motion::PreviousWord, Motion::NextWord)
        } else {
            (Motion::PreviousCharacter, Motion::NextCharacter)
        };

        match key.code {
            KeyCode::Char(character) => Self::of_character(character, control, alt),
            KeyCode::Enter if !alt => Some(Self::Insert('\n')),
            KeyCode::Backspace => Some(Self::Erase(back)),
            KeyCode::Delete => Some(Self::Erase(forward)),
            KeyCode::Left => Some(Self::Move(back)),
            KeyCode::Right => Some(Self::Move(forward)),
            KeyCode::Up if control || alt => Some(Self::Move(Motion::PreviousParagraph)),
            KeyCode::Down if control || alt => Some(Self::Move(Motion::NextParagraph)),
            KeyCode::Up => Some(Self::MoveRows(-1)),
            KeyCode::Down => Some(Self::MoveRows(1)),
            KeyCode::PageUp => Some(Self::MovePages(-1)),
            KeyCode::PageDown => Some(Self::MovePages(1)),
            KeyCode::Home if control => Some(Self::Move(Motion::TextStart)),
            KeyCode::End if control => Some(Self::Move(Motion::TextEnd)),
            KeyCode::Home => Some(Self::Move(Motion::RowStart)),
            KeyCode::End => Some(Self::Move(Motion::RowEnd)),
            _ => None,
        }
    }

    fn of_character(character: char, control: bool, alt: bool) -> Option<Self> {
        // Windows reports AltGr as Ctrl and Alt together.
        let is_alt_gr = control && alt && cfg!(windows);
        match (character, control, alt) {
            ('\0', ..) => None,
            (_, false, false) => Some(Self::Insert(character)),
            _ if is_alt_gr => Some(Self::Insert(character)),
            ('a', true, false) => Some(Self::Move(Motion::RowStart)),
            ('e', true, false) => Some(Self::Move(Motion::RowEnd)),
            ('h', true, false) => Some(Self::Erase(Motion::PreviousCharacter)),
            ('j', true, false) => Some(Self::Insert('\n')),
            ('k', true, false) => Some(Self::Erase(Motion::LineEnd)),
            ('w', true, false) => Some(Self::Erase(Motion::PreviousWord)),
            ('b' | 'B', false, true) => Some(Self::Move(Motion::PreviousWord)),
            ('d', false, true) => Some(Self::Erase(Motion::NextWord)),
            ('f' | 'F', false, true) => Some(Self::Move(Motion::NextWord)),
            ('{', false, true) => Some(Self::Move(Motion::PreviousParagraph)),
            ('}', false, true) => Some(Self::Move(Motion::NextParagraph)),
            // Some terminals send this for Alt-Backspace.
            ('h', true, true) => Some(Self::Erase(Motion::PreviousWord)),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
pub struct TextField {
    pub wrapped: Wrapped,
    pub caret: usize,
    /// The other end of the selection.
    anchor: Option<usize>,
    /// The column that moving up and down tries to keep.
    goal_column: Option<usize>,
    pub scroll: usize,
    height: usize,
}

impl TextField {
    /// Whether the key moves the caret or changes the text.
    pub fn knows(key: KeyEvent) -> bool {
        TextCommand::of(key).is_some()
    }

    pub fn text(&self) -> &Arc<str> {
        self.wrapped.text()
    }

    /// Takes up a changed text. The caret stays with the words that it was at.
    pub fn show(&mut self, text: &Arc<str>) {
        if text == self.text() {
            return;
        }

        let (same_start, same_end) = shared_ends(self.text(), text);
        let caret = if self.caret <= same_start {
            self.caret
        } else {
            let from_end = self.text().len() - self.caret;
            text.len() - from_end.min(same_end)
        };

        self.wrapped.update(text, self.wrapped.columns());
        self.caret = text.floor_char_boundary(caret);
        self.anchor = None;
        self.scroll = self.scroll.min(self.wrapped.rows() - 1);
    }

    /// One column is kept free for the caret.
    pub fn resize(&mut self, columns: usize, height: usize) {
        let top = self.wrapped.row(self.scroll).start;
        let text = self.text().clone();
        self.wrapped.update(&text, columns.saturating_sub(1).max(1));
        self.height = height;
        self.scroll = self.wrapped.row_of(top).min(self.last_scroll());
    }

    fn last_scroll(&self) -> usize {
        self.wrapped.rows().saturating_sub(self.height.max(1))
    }

    pub fn fits(&self) -> bool {
        self.wrapped.rows() <= self.height
    }

    pub fn shows_caret(&self) -> bool {
        let in_view = self.scroll..self.scroll + self.height.max(1);
        in_view.contains(&self.wrapped.row_of(self.caret))
    }

    pub fn reveal_caret(&mut self) {
        let row = self.wrapped.row_of(self.caret);
        let lowest = row.saturating_sub(self.height.saturating_sub(1));
        self.scroll = self.scroll.clamp(lowest, row);
    }

    pub fn scroll_by(&mut self, rows: isize) {
        let scroll = self.scroll.saturating_add_signed(rows);
        self.scroll = scroll.min(self.last_scroll());
    }

    /// Moves the caret. With `selects` the selection grows to it, and otherwise the selection ends.
    pub fn place(&mut self, byte: usize, selects: bool) {
        if selects {
            self.anchor.get_or_insert(self.caret);
        } else {
            self.anchor = None;
        }
        self.caret = self.text().floor_char_boundary(byte);
        self.goal_column = None;
        self.reveal_caret();
    }

    /// `row` is counted from the top of what is on screen.
    pub fn place_at(&mut self, row: usize, column: usize, selects: bool) {
        let row = (self.scroll + row).min(self.wrapped.rows() - 1);
        self.place(self.wrapped.byte_at(row, column), selects);
    }

    pub fn select_all(&mut self) {
        self.place(0, false);
        self.place(self.text().len(), true);
    }

    /// Selects some bytes. If they are out of view, they come to its middle.
    pub fn select(&mut self, bytes: Range<usize>) {
        let row = self.wrapped.row_of(bytes.start);
        if !(self.scroll..self.scroll + self.height).contains(&row) {
            self.scroll = row.saturating_sub(self.height / 2).min(self.last_scroll());
        }
        self.place(bytes.start, false);
        self.place(bytes.end, !bytes.is_empty());
    }

    /// The bytes of the rows in view.
    pub fn in_view(&self) -> Range<usize> {
        let last_row = (self.scroll + self.height).min(self.wrapped.rows() - 1);
        self.wrapped.row(self.scroll).start..self.wrapped.row(last_row).end
    }

    /// The number of the line that holds a byte. The first is 1.
    pub fn line_of(&self, byte: usize) -> usize {
        memchr::memchr_iter(b'\n', &self.text().as_bytes()[..byte]).count() + 1
    }

    pub fn lines(&self) -> usize {
        self.line_of(self.text().len())
    }

    /// The caret's place in its line, in characters. The first is 1.
    pub fn caret_column(&self) -> usize {
        let before = &self.text()[..self.caret];
        let line = before.rsplit('\n').next().unwrap_or(before);
        line.chars().count() + 1
    }

    /// Goes to the start of a line, or of the last one.
    pub fn go_to_line(&mut self, line: usize) {
        let breaks = memchr::memchr_iter(b'\n', self.text().as_bytes());
        let start = match breaks.take(line.saturating_sub(1)).last() {
            Some(line_break) => line_break + 1,
            None => 0,
        };
        self.select(start..start);
    }

    pub fn selection(&self) -> Range<usize> {
        let anchor = self.anchor.unwrap_or(self.caret);
        anchor.min(self.caret)..anchor.max(self.caret)
    }

    /// Puts `text` in place of the selection. NUL is left out, because a file that holds one is not read as text.
    pub fn insertion(&self, text: &str) -> Splice {
        let text = text.replace('\0', "");
        Splice {
            range: self.selection(),
            text: text.replace("\r\n", "\n").replace('\r', "\n"),
        }
    }

    pub fn key(&mut self, key: KeyEvent) -> KeyResponse {
        let Some(command) = TextCommand::of(key) else {
            return KeyResponse::Ignored;
        };
        let selects = key.modifiers.contains(KeyModifiers::SHIFT);

        match command {
            TextCommand::Insert(character) => {
                return KeyResponse::Change(self.insertion(&character.to_string()));
            }
            TextCommand::Erase(motion) => return KeyResponse::Change(self.erasure(motion)),
            TextCommand::Move(motion) => self.place(self.target(motion), selects),
            TextCommand::MoveRows(rows) => self.move_rows(rows, selects),
            TextCommand::MovePages(pages) => {
                let page = self.height.saturating_sub(1).max(1) as isize;
                self.move_rows(pages * page, selects);
            }
        }
        KeyResponse::Moved
    }

    /// Erases the selection, or else as far as the motion goes.
    fn erasure(&self, motion: Motion) -> Splice {
        let selection = self.selection();
        if !selection.is_empty() {
            return Splice::erasing(selection);
        }
        let target = self.target(motion);
        Splice::erasing(target.min(self.caret)..target.max(self.caret))
    }

    fn target(&self, motion: Motion) -> usize {
        let (before, after) = self.text().split_at(self.caret);
        let row = self.wrapped.row_of(self.caret);

        match motion {
            Motion::PreviousCharacter => {
                self.caret - before.graphemes(true).next_back().unwrap_or("").len()
            }
            Motion::NextCharacter => self.caret + after.graphemes(true).next().unwrap_or("").len(),
            Motion::PreviousWord => steps::previous_word(self.text(), self.caret),
            Motion::NextWord => steps::next_word(self.text(), self.caret),
            Motion::PreviousParagraph => steps::previous_paragraph(self.text(), self.caret),
            Motion::NextParagraph => steps::next_paragraph(self.text(), self.caret),
            Motion::RowStart => self.wrapped.row(row).start,
            Motion::RowEnd => self.wrapped.byte_at(row, usize::MAX),
            // At the end of a line this steps over the line break, so that Ctrl-K joins two lines.
            Motion::LineEnd => match after.find('\n') {
                Some(offset) => self.caret + offset.max(1),
                None => self.text().len(),
            },
            Motion::TextStart => 0,
            Motion::TextEnd => self.text().len(),
        }
    }

    fn move_rows(&mut self, rows: isize, selects: bool) {
        let column = self
            .goal_column
            .unwrap_or_else(|| self.wrapped.column_of(self.caret));
        let byte = match self.wrapped.row_of(self.caret).checked_add_signed(rows) {
            None => 0,
            Some(row) if row < self.wrapped.rows() => self.wrapped.byte_at(row, column),
            Some(_) => self.text().len(),
        };
        self.place(byte, selects);
        self.goal_column = Some(column);
    }
}
