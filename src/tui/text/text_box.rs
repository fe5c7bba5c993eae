//! A field that owns its text and its undo history. Dialogs, menu queries and the tree's filter each have one.

use std::collections::VecDeque;
use std::sync::Arc;

use crossterm::event::KeyEvent;

use super::{KeyResponse, Splice, TextField};

/// Past this many bytes of history the oldest steps are forgotten. The newest one always stays.
const MAX_UNDO_BYTES: usize = 1 << 20;

/// The splices that take one step back, to be applied last to first.
type TextUndoStep = Vec<Splice>;

/// While the next keystroke is of the same kind and at this caret, it joins the last undo step.
#[derive(Clone, Copy, PartialEq)]
struct KeystrokeRun {
    caret: usize,
    erases: bool,
}

#[derive(Default)]
pub struct TextBox {
    pub field: TextField,
    pub takes_lines: bool,
    /// The selection is the one that the box opened with, and not the user's.
    is_preselected: bool,
    undo_steps: VecDeque<TextUndoStep>,
    undo_bytes: usize,
    redo_steps: Vec<TextUndoStep>,
    run: Option<KeystrokeRun>,
}

impl TextBox {
    /// The text starts out selected, so that typing replaces it and an arrow key keeps it.
    pub fn preselected(text: &str) -> Self {
        let mut field = TextField::default();
        field.show(&text.into());
        field.select_all();
        Self {
            field,
            is_preselected: true,
            ..Self::default()
        }
    }

    pub fn text(&self) -> &Arc<str> {
        self.field.text()
    }

    pub fn has_user_selection(&self) -> bool {
        !self.is_preselected && !self.field.selection().is_empty()
    }

    pub fn select_all(&mut self) {
        self.is_preselected = false;
        self.field.select_all();
    }

    /// `row` is counted from the top of what is on screen.
    pub fn place_at(&mut self, row: usize, column: usize, selects: bool) {
        self.is_preselected = false;
        self.field.place_at(row, column, selects);
    }

    /// Returns whether the text changed.
    pub fn key(&mut self, key: KeyEvent) -> bool {
        match self.field.key(key) {
            KeyResponse::Ignored => false,
            KeyResponse::Moved => {
                self.is_preselected = false;
                false
            }
            KeyResponse::Change(splice) if splice.text == "\n" && !self.takes_lines => false,
            KeyResponse::Change(splice) => self.keystroke(&splice),
        }
    }

    /// As in the editor, keystrokes of one kind in a row are one undo step, up to the end of a line.
    fn keystroke(&mut self, splice: &Splice) -> bool {
        let erases = splice.erases();
        let caret = self.field.caret;
        let joins = self.run == Some(KeystrokeRun { caret, erases });
        if !self.record(splice, joins) {
            return false;
        }

        if splice.text != "\n" {
            let caret = splice.end();
            self.run = Some(KeystrokeRun { caret, erases });
        }
        true
    }

    /// In a box of one line, line breaks become spaces. Returns whether the text changed.
    pub fn paste(&mut self, text: &str) -> bool {
        let mut splice = self.field.insertion(text);
        if !self.takes_lines {
            splice.text = splice.text.trim_end_matches('\n').replace('\n', " ");
        }
        self.change(&splice)
    }

    pub fn replace_all(&mut self, text: &str) {
        self.change(&Splice {
            range: 0..self.text().len(),
            text: text.to_owned(),
        });
    }

    /// Makes the change as an undo step of its own. Returns whether the text changed.
    pub fn change(&mut self, splice: &Splice) -> bool {
        self.record(splice, false)
    }

    fn record(&mut self, splice: &Splice, joins_last_step: bool) -> bool {
        self.run = None;
        let inverse = self.apply(splice);
        if inverse.text == splice.text {
            return false;
        }

        self.redo_steps.clear();
        self.undo_bytes += cost(&inverse);
        match self.undo_steps.back_mut() {
            Some(step) if joins_last_step => step.push(inverse),
            _ => self.undo_steps.push_back(vec![inverse]),
        }

        while self.undo_bytes > MAX_UNDO_BYTES && self.undo_steps.len() > 1 {
            let oldest = self.undo_steps.pop_front().unwrap_or_default();
            self.undo_bytes -= oldest.iter().map(cost).sum::<usize>();
        }
        true
    }

    /// Returns whether there was something to undo.
    pub fn undo(&mut self) -> bool {
        let Some(step) = self.undo_steps.pop_back() else {
            return false;
        };
        self.undo_bytes -= step.iter().map(cost).sum::<usize>();

        let inverse = self.apply_step(&step);
        self.redo_steps.push(inverse);
        true
    }

    /// Returns whether there was something to redo.
    pub fn redo(&mut self) -> bool {
        let Some(step) = self.redo_steps.pop() else {
            return false;
        };

        let inverse = self.apply_step(&step);
        self.undo_bytes += inverse.iter().map(cost).sum::<usize>();
        self.undo_steps.push_back(inverse);
        true
    }

    /// Returns the step that takes this one back.
    fn apply_step(&mut self, step: &TextUndoStep) -> TextUndoStep {
        self.run = None;
        let mut inverse = Vec::new();
        for splice in step.iter().rev() {
            inverse.push(self.apply(splice));
        }
        inverse
    }

    /// Returns the splice that takes this one back.
    fn apply(&mut self, splice: &Splice) -> Splice {
        let inverse = Splice {
            range: splice.range.start..splice.end(),
            text: self.text()[splice.range.clone()].to_owned(),
        };
        self.field.show(&splice.applied_to(self.text()));
        self.field.place(splice.end(), false);
        self.is_preselected = false;
        inverse
    }
}

fn cost(splice: &Splice) -> usize {
    size_of::<Splice>() + splice.text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_history_forgets_its_oldest_steps_and_keeps_the_newest() {
        let text = |letter: &str| letter.repeat(MAX_UNDO_BYTES * 2 / 5);
        let mut text_box = TextBox::default();
        for letter in ["a", "b", "c", "d", "e"] {
            text_box.replace_all(&text(letter));
        }
        while text_box.undo() {}
        assert!(**text_box.text() == text("c"));

        let huge = "x".repeat(MAX_UNDO_BYTES + 1);
        text_box.replace_all(&huge);
        text_box.replace_all("");
        assert!(text_box.undo() && **text_box.text() == huge);
    }
}
