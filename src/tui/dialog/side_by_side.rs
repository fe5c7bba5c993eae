//! Two texts side by side, kept level, with the words that differ marked.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Dialog, MenuEntry, pager_distance};
use crate::tui::app::{App, Outcome};
use crate::tui::text::wrap;
use crate::upgrade::changed_words;

/// Rows that both texts share are folded, but for this many beside each change.
const CONTEXT: usize = 3;

/// The bytes of a side that has nothing on a row.
const PAST_END: Range<usize> = usize::MAX - 1..usize::MAX - 1;

pub enum SideBySideRow {
    /// Bytes of each text. A side with nothing on this row has `PAST_END`.
    Texts([Range<usize>; 2]),
    /// So many shared rows are left out.
    Fold(usize),
}

pub struct SideBySide {
    pub title: String,
    pub headings: [String; 2],
    pub texts: [String; 2],
    /// What differs in each text, in order. The two lists are equally long.
    changes: [Vec<Range<usize>>; 2],
    /// Each is chosen by its key.
    pub answers: Vec<MenuEntry>,
    pub rows: Vec<SideBySideRow>,
    pub scroll: usize,
    /// The width of a side that `rows` are wrapped for.
    columns: usize,
}

impl From<SideBySide> for Dialog {
    fn from(sides: SideBySide) -> Self {
        Self::SideBySide(sides)
    }
}

impl SideBySide {
    pub fn new(
        title: String,
        headings: [String; 2],
        texts: [String; 2],
        answers: Vec<MenuEntry>,
    ) -> Self {
        let changes: (Vec<_>, Vec<_>) = changed_words(&texts[0], &texts[1])
            .into_iter()
            .map(|hunk| (hunk.old, hunk.new))
            .unzip();
        Self {
            title,
            headings,
            texts,
            changes: changes.into(),
            answers,
            rows: Vec::new(),
            scroll: 0,
            columns: 0,
        }
    }

    pub fn differs_at(&self, side: usize, byte: usize) -> bool {
        self.differs_in(side, &(byte..byte + 1))
    }

    pub fn differs_in(&self, side: usize, bytes: &Range<usize>) -> bool {
        let changes = &self.changes[side];
        let first = changes.partition_point(|change| change.end <= bytes.start);
        changes[first..]
            .iter()
            .take_while(|change| change.start < bytes.end)
            .any(|change| !change.is_empty())
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.scroll = self.scroll.saturating_add_signed(rows).min(self.rows.len());
    }

    /// The pairs of bytes that are drawn level: where both texts start a line within what they share, and their ends.
    fn levels(&self) -> Vec<[usize; 2]> {
        let [left, right] = &self.texts;
        let at_the_end = (&(left.len()..left.len()), &(right.len()..right.len()));
        let changes = self.changes[0].iter().zip(&self.changes[1]);

        let mut levels = vec![[0, 0]];
        let mut shared_from = [0, 0];
        for (left_change, right_change) in changes.chain([at_the_end]) {
            let [left_from, right_from] = shared_from;
            if left[..left_from].ends_with('\n') && right[..right_from].ends_with('\n') {
                levels.push(shared_from);
            }
            for (at, _) in left[left_from..left_change.start].match_indices('\n') {
                levels.push([left_from + at + 1, right_from + at + 1]);
            }
            shared_from = [left_change.end, right_change.end];
        }

        levels.push([left.len(), right.len()]);
        levels.dedup();
        levels
    }

    fn is_changed(&self, row: &SideBySideRow) -> bool {
        let SideBySideRow::Texts([left, right]) = row else {
            return false;
        };
        // The byte after a row may be a line break that differs.
        self.differs_in(0, &(left.start..left.end + 1))
            || self.differs_in(1, &(right.start..right.end + 1))
    }

    pub fn resize(&mut self, columns: usize) {
        if self.columns == columns {
            return;
        }
        self.columns = columns;

        let mut rows = Vec::new();
        for pair in self.levels().windows(2) {
            let [left, right] =
                [0, 1].map(|side| self.wrap_side(side, pair[0][side]..pair[1][side]));
            for at in 0..left.len().max(right.len()) {
                let row = [&left, &right].map(|side| side.get(at).cloned().unwrap_or(PAST_END));
                rows.push(SideBySideRow::Texts(row));
            }
        }
        self.rows = self.fold_shared(rows);
    }

    fn wrap_side(&self, side: usize, bytes: Range<usize>) -> Vec<Range<usize>> {
        let text = &self.texts[side][bytes.clone()];
        if text.is_empty() {
            return Vec::new();
        }
        wrap(text.strip_suffix('\n').unwrap_or(text), self.columns)
            .into_iter()
            .map(|row| bytes.start + row.start..bytes.start + row.end)
            .collect()
    }

    /// Folds the rows that are not near a change. Two equal texts are shown whole.
    fn fold_shared(&self, rows: Vec<SideBySideRow>) -> Vec<SideBySideRow> {
        if self.changes[0].is_empty() {
            return rows;
        }

        let changed: Vec<bool> = rows.iter().map(|row| self.is_changed(row)).collect();
        let mut folded = Vec::new();
        for (at, row) in rows.into_iter().enumerate() {
            let nearby = at.saturating_sub(CONTEXT)..changed.len().min(at + CONTEXT + 1);
            if changed[nearby].contains(&true) {
                folded.push(row);
            } else if let Some(SideBySideRow::Fold(count)) = folded.last_mut() {
                *count += 1;
            } else {
                folded.push(SideBySideRow::Fold(1));
            }
        }
        folded
    }

    fn go_to_change(&mut self, forward: bool) {
        let starts = (0..self.rows.len()).filter(|&at| {
            self.is_changed(&self.rows[at]) && (at == 0 || !self.is_changed(&self.rows[at - 1]))
        });
        let mut tops = starts.map(|at| at.saturating_sub(CONTEXT));
        let top = if forward {
            tops.find(|&top| top > self.scroll)
        } else {
            tops.rfind(|&top| top < self.scroll)
        };
        self.scroll = top.unwrap_or(self.scroll);
    }
}

pub fn key(app: &mut App, key: KeyEvent, page: isize) -> Outcome {
    let Some(Dialog::SideBySide(sides)) = app.dialogs.last_mut() else {
        return Ok(());
    };
    let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
    let typed = if is_plain { key.code.as_char() } else { None };

    if let Some(typed) = typed
        && let Some(answer) = sides
            .answers
            .iter()
            .find(|answer| answer.keys.contains(typed))
    {
        let run = answer.run.clone();
        app.dialogs.pop();
        return run(app);
    }

    match (typed, key.code) {
        (Some('n'), _) => sides.go_to_change(true),
        (Some('N'), _) => sides.go_to_change(false),
        (Some('q'), _) | (_, KeyCode::Enter) => {
            app.dialogs.pop();
        }
        _ => sides.scroll_by(pager_distance(key, page)),
    }
    Ok(())
}
