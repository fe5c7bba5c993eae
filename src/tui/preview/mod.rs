//! A place in the assembled request. Only the sections in view are ever wrapped.

pub mod assembly;
pub mod cache_forecast;
pub mod draw;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::text::wrap;
use crate::model::{Origin, Source};
use assembly::ShownReport;

/// A row on screen. Row 0 of a section is its heading, and its last row is blank.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PreviewPosition {
    pub section: usize,
    pub row: usize,
}

#[derive(Default)]
pub struct Preview {
    pub is_raw: bool,
    pub cursor: PreviewPosition,
    /// The rows on screen, each with the bytes of its section's text that it shows, unless it is a heading.
    pub in_view: Vec<(PreviewPosition, Option<Range<usize>>)>,
    top: PreviewPosition,
    size: (usize, usize),
    rows: FxHashMap<usize, Rc<[Range<usize>]>>,
    /// The item, and the byte in it, that the view last went to.
    followed: Option<(Source, Option<usize>)>,
}

impl Preview {
    fn rows(&mut self, shown: &ShownReport, section: usize) -> Rc<[Range<usize>]> {
        let wrapped = || {
            let text = shown.text(section);
            let rows = wrap(&text, self.size.0.max(1));
            // Macros leave long runs of empty lines behind. Each run gets one row, which says how long it is.
            let runs = rows.chunk_by(|a, b| a.is_empty() && b.is_empty());
            let shortened = |run: &[Range<usize>]| match run {
                [first, _, .., last] => std::iter::once(first.start..last.end).collect(),
                _ => run.to_vec(),
            };
            let mut rows: Vec<_> = runs.flat_map(shortened).collect();
            if !text.ends_with('\n')
                && shown
                    .sections
                    .get(section + 1)
                    .is_some_and(|next| next.opens_message)
            {
                rows.push(text.len()..text.len());
            }
            rows.into()
        };
        self.rows.entry(section).or_insert_with(wrapped).clone()
    }

    fn moved(
        &mut self,
        shown: &ShownReport,
        mut spot: PreviewPosition,
        by: isize,
    ) -> PreviewPosition {
        let last = shown.len().saturating_sub(1);
        match by {
            isize::MIN => return PreviewPosition::default(),
            isize::MAX => {
                return PreviewPosition {
                    section: last,
                    row: self.rows(shown, last).len(),
                };
            }
            _ => {}
        }
        for _ in 0..by.unsigned_abs() {
            spot = match (by > 0, spot) {
                (true, PreviewPosition { section, row })
                    if row < self.rows(shown, section).len() =>
                {
                    PreviewPosition {
                        section,
                        row: row + 1,
                    }
                }
                (true, PreviewPosition { section, .. }) if section < last => PreviewPosition {
                    section: section + 1,
                    row: 0,
                },
                (
                    false,
                    PreviewPosition {
                        section,
                        row: row @ 1..,
                    },
                ) => PreviewPosition {
                    section,
                    row: row - 1,
                },
                (
                    false,
                    PreviewPosition {
                        section: section @ 1..,
                        ..
                    },
                ) => PreviewPosition {
                    section: section - 1,
                    row: self.rows(shown, section - 1).len(),
                },
                _ => break,
            };
        }
        spot
    }

    /// Stays on the same content in a new assembly.
    pub fn carry_over(&mut self, old: Option<&ShownReport>, new: &ShownReport) {
        self.rows.clear();
        [self.top, self.cursor] = [self.top, self.cursor].map(|spot| {
            let source = old
                .and_then(|old| old.source_in(new, old.sections.get(spot.section)?.origin.source));
            let same = (0..new.sections.len())
                .filter(|&index| Some(new.sections[index].origin.source) == source);
            let section = same
                .min_by_key(|index| index.abs_diff(spot.section))
                .unwrap_or(spot.section.min(new.len().saturating_sub(1)));
            PreviewPosition {
                section,
                row: spot.row.min(self.rows(new, section).len()),
            }
        });
        if old.is_none_or(|old| old.raw.is_some() != new.raw.is_some()) {
            (self.top, self.cursor, self.followed) = Default::default();
        }
    }

    pub fn resize(&mut self, shown: &ShownReport, size: (usize, usize)) {
        if size.0 != self.size.0 {
            let old_rows = std::mem::take(&mut self.rows);
            let bytes = [self.top, self.cursor].map(|spot| {
                (
                    spot.section,
                    spot.row
                        .checked_sub(1)
                        .and_then(|row| Some(old_rows.get(&spot.section)?.get(row)?.start)),
                )
            });
            self.size = size;
            [self.top, self.cursor] =
                bytes.map(|(section, byte)| self.spot_of(shown, section, byte));
        }
        self.size = size;
    }

    fn spot_of(
        &mut self,
        shown: &ShownReport,
        section: usize,
        byte: Option<usize>,
    ) -> PreviewPosition {
        PreviewPosition {
            section,
            row: byte.map_or(0, |byte| {
                self.rows(shown, section)
                    .partition_point(|row| row.start <= byte)
            }),
        }
    }

    /// Brings an item's text into view, at the byte being edited if there is one. It waits for the item to be sent.
    pub fn follow(&mut self, shown: &ShownReport, item: usize, caret: Option<usize>) {
        let goal = Some((Source::Item(item), caret));
        if goal == self.followed {
            return;
        }
        let found = shown.locate(item, caret);
        self.followed = goal.filter(|_| found.is_some());
        let Some((section, byte)) = found else { return };
        self.cursor = self.spot_of(shown, section, Some(byte).filter(|&byte| byte > 0));
        let room = if caret.is_some() {
            1
        } else {
            self.rows(shown, section).len().min(self.size.1 / 2) + 1
        };
        let lowest = self.moved(shown, self.top, self.size.1.saturating_sub(room) as isize);
        if !(self.top..=lowest).contains(&self.cursor) {
            let above = if self.cursor.row > 0 {
                self.size.1 / 2
            } else {
                0
            };
            self.top = self.moved(shown, self.cursor, -(above as isize));
        }
    }

    pub fn move_cursor(&mut self, shown: &ShownReport, by: isize) {
        self.cursor = self.moved(shown, self.cursor, by);
        self.top = self.top.clamp(
            self.moved(
                shown,
                self.cursor,
                -(self.size.1.saturating_sub(1) as isize),
            ),
            self.cursor,
        );
    }

    pub fn go_to_section(&mut self, shown: &ShownReport, section: usize) {
        self.cursor = PreviewPosition {
            section: section.min(shown.len().saturating_sub(1)),
            row: 0,
        };
        self.top = self.cursor;
    }

    pub fn scroll(&mut self, shown: &ShownReport, by: isize) {
        self.top = self.moved(shown, self.top, by);
        self.cursor = self.cursor.clamp(
            self.top,
            self.moved(shown, self.top, self.size.1.saturating_sub(1) as isize),
        );
    }

    /// Works out the rows on screen, and leaves no room empty below the end.
    pub fn lay_out(&mut self, shown: &ShownReport) {
        let span = self.size.1.saturating_sub(1) as isize;
        let bottom = self.moved(shown, self.top, span);
        self.top = self.moved(shown, bottom, -span);
        self.in_view.clear();
        let mut spot = self.top;
        while shown.len() > 0 && self.in_view.last().is_none_or(|(last, _)| *last < bottom) {
            let bytes = spot
                .row
                .checked_sub(1)
                .and_then(|row| self.rows(shown, spot.section).get(row).cloned());
            self.in_view.push((spot, bytes));
            spot = self.moved(shown, spot, 1);
        }
    }

    /// Where the text at the cursor came from.
    pub fn origin(&self, shown: &ShownReport) -> Option<Origin> {
        let bytes = self
            .in_view
            .iter()
            .find(|(spot, _)| *spot == self.cursor)
            .and_then(|(_, bytes)| bytes.clone());
        let on_row = bytes.and_then(|bytes| {
            let spans = shown.spans(self.cursor.section, bytes);
            let longest = spans.iter().max_by_key(|(range, _)| range.len())?.1.source;
            spans
                .into_iter()
                .map(|(_, origin)| origin)
                .find(|origin| origin.source == longest)
        });
        on_row.or(shown
            .sections
            .get(self.cursor.section)
            .map(|section| section.origin))
    }
}
