//! Two texts side by side, kept level, with the words that differ marked.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Dialog, MenuEntry, pager_distance};
use crate::tui::app::{App, Outcome};
use crate::tui::text::wrap;
use crate::upgrade::changed_words;

/// Rows that both texts share are folded, but for this many beside each change.
const CONTEXT: usize = 3;

pub enum SideBySideRow {
    /// Bytes of each text. A side with nothing on this row has a range past its end.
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
        let from_here =
            changes[changes.partition_point(|change| change.end <= bytes.start)..].iter();
        from_here
            .take_while(|change| change.start < bytes.end)
            .any(|change| !change.is_empty())
    }

    /// The places where both texts start a line within what they share, and their two ends.
    fn levels(&self) -> Vec<[usize; 2]> {
        let ends = self.texts.each_ref().map(String::len);
        let (mut levels, mut from) = (vec![[0, 0]], [0, 0]);
        let changes = self.changes[0]
            .iter()
            .cloned()
            .zip(self.changes[1].iter().map(|change| change.end));
        for (old, new_end) in changes.chain([(ends[0]..ends[0], ends[1])]) {
            let starts_line = [0, 1]
                .iter()
                .all(|&side| self.texts[side][..from[side]].ends_with('\n'));
            let breaks = self.texts[0][from[0]..old.start]
                .match_indices('\n')
                .map(|(at, _)| at + 1);
            levels.extend(
                starts_line
                    .then_some(0)
                    .into_iter()
                    .chain(breaks)
                    .map(|at| from.map(|start| start + at)),
            );
            from = [old.end, new_end];
        }
        levels.push(ends);
        levels.dedup();
        levels
    }

    fn is_changed(&self, row: &SideBySideRow) -> bool {
        // The byte after a row may be a line break that differs.
        matches!(row, SideBySideRow::Texts(bytes) if [0, 1].iter().any(|&side| self.differs_in(side, &(bytes[side].start..bytes[side].end + 1))))
    }

    pub fn resize(&mut self, columns: usize) {
        if std::mem::replace(&mut self.columns, columns) == columns {
            return;
        }
        let mut rows = Vec::new();
        for pair in self.levels().windows(2) {
            let [mut left, mut right] = [0, 1].map(|side| {
                let (start, text) = (
                    pair[0][side],
                    &self.texts[side][pair[0][side]..pair[1][side]],
                );
                let rows = if text.is_empty() {
                    Vec::new()
                } else {
                    wrap(text.strip_suffix('\n').unwrap_or(text), columns)
                };
                rows.into_iter()
                    .map(move |row| start + row.start..start + row.end)
            });
            let past_end = usize::MAX - 1..usize::MAX - 1;
            while let row @ ([Some(_), _] | [_, Some(_)]) = [left.next(), right.next()] {
                rows.push(SideBySideRow::Texts(
                    row.map(|bytes| bytes.unwrap_or(past_end.clone())),
                ));
            }
        }
        let changed: Vec<bool> = rows.iter().map(|row| self.is_changed(row)).collect();
        let is_near = |at: usize| {
            changed[at.saturating_sub(CONTEXT)..changed.len().min(at + CONTEXT + 1)].contains(&true)
        };
        self.rows.clear();
        for (at, row) in rows.into_iter().enumerate() {
            match self.rows.last_mut() {
                _ if is_near(at) || self.changes[0].is_empty() => self.rows.push(row),
                Some(SideBySideRow::Fold(count)) => *count += 1,
                _ => self.rows.push(SideBySideRow::Fold(1)),
            }
        }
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
    let typed = key
        .code
        .as_char()
        .filter(|_| (key.modifiers - KeyModifiers::SHIFT).is_empty());
    if let Some(run) = sides
        .answers
        .iter()
        .find(|answer| typed.is_some_and(|c| answer.keys.contains(c)))
        .map(|answer| answer.run.clone())
    {
        app.dialogs.pop();
        return run(app);
    }
    match (typed, key.code) {
        (Some(c @ ('n' | 'N')), _) => sides.go_to_change(c == 'n'),
        (Some('q'), _) | (_, KeyCode::Enter) => drop(app.dialogs.pop()),
        _ => {
            sides.scroll = sides
                .scroll
                .saturating_add_signed(pager_distance(key, page))
                .min(sides.rows.len())
        }
    }
    Ok(())
}
