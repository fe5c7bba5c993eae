//! The preview pane. This file holds its cursor and scroll in the request. Only the sections in view are ever wrapped.

pub mod assembly;
pub mod cache_forecast;
pub mod draw;
pub mod draw_unsent;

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

impl PreviewPosition {
    fn heading_of(section: usize) -> Self {
        Self { section, row: 0 }
    }
}

/// The bytes of each row of a section's text.
fn wrap_section(shown: &ShownReport, section: usize, columns: usize) -> Vec<Range<usize>> {
    let text = shown.text(section);
    let wrapped = wrap(&text, columns.max(1));

    // Macros leave long runs of empty lines behind. Each run gets one row, which says how long it is.
    let mut rows = Vec::new();
    for run in wrapped.chunk_by(|a, b| a.is_empty() && b.is_empty()) {
        match run {
            [first, _, .., last] => rows.push(first.start..last.end),
            _ => rows.extend_from_slice(run),
        }
    }

    let next = shown.sections.get(section + 1);
    if next.is_some_and(|next| next.opens_message) && !text.ends_with('\n') {
        rows.push(text.len()..text.len());
    }
    rows
}

/// The nearest section of `new` that has the same source as this section of `old`.
fn same_section(old: &ShownReport, section: usize, new: &ShownReport) -> Option<usize> {
    let source = old.source_in(new, old.sections.get(section)?.origin.source)?;
    (0..new.sections.len())
        .filter(|&index| new.sections[index].origin.source == source)
        .min_by_key(|index| index.abs_diff(section))
}

#[derive(Default)]
pub struct Preview {
    pub is_raw: bool,
    pub cursor: PreviewPosition,
    /// The rows on screen, each with the bytes of its section's text that it shows, unless it is a heading.
    pub in_view: Vec<(PreviewPosition, Option<Range<usize>>)>,
    top: PreviewPosition,
    columns: usize,
    height: usize,
    /// The rows of the sections that have been wrapped.
    rows: FxHashMap<usize, Rc<[Range<usize>]>>,
    /// The source, and the byte in it, that the view last went to.
    followed: Option<(Source, Option<usize>)>,
}

impl Preview {
    fn rows(&mut self, shown: &ShownReport, section: usize) -> Rc<[Range<usize>]> {
        let entry = self.rows.entry(section);
        entry
            .or_insert_with(|| wrap_section(shown, section, self.columns).into())
            .clone()
    }

    fn end_of(&mut self, shown: &ShownReport, section: usize) -> PreviewPosition {
        let row = self.rows(shown, section).len();
        PreviewPosition { section, row }
    }

    /// How many rows the bottom of the view is below its top.
    fn span(&self) -> isize {
        self.height.saturating_sub(1) as isize
    }

    /// The position so many rows further. The least and the greatest distance go to the ends, and wrap nothing between.
    fn moved(
        &mut self,
        shown: &ShownReport,
        mut at: PreviewPosition,
        by: isize,
    ) -> PreviewPosition {
        let last_section = shown.len().saturating_sub(1);
        match by {
            isize::MIN => return PreviewPosition::default(),
            isize::MAX => return self.end_of(shown, last_section),
            _ => {}
        }

        let is_down = by > 0;
        for _ in 0..by.unsigned_abs() {
            if is_down && at.row < self.rows(shown, at.section).len() {
                at.row += 1;
            } else if is_down && at.section < last_section {
                at = PreviewPosition::heading_of(at.section + 1);
            } else if !is_down && at.row > 0 {
                at.row -= 1;
            } else if !is_down && at.section > 0 {
                at = self.end_of(shown, at.section - 1);
            } else {
                break;
            }
        }
        at
    }

    /// Stays on the same content in a new assembly.
    pub fn carry_over(&mut self, old: Option<&ShownReport>, new: &ShownReport) {
        self.rows.clear();
        match old {
            Some(old) if old.raw.is_some() == new.raw.is_some() => {
                self.top = self.carried(self.top, old, new);
                self.cursor = self.carried(self.cursor, old, new);
            }
            _ => {
                self.top = PreviewPosition::default();
                self.cursor = PreviewPosition::default();
                self.followed = None;
            }
        }
    }

    fn carried(
        &mut self,
        at: PreviewPosition,
        old: &ShownReport,
        new: &ShownReport,
    ) -> PreviewPosition {
        let last_section = new.len().saturating_sub(1);
        let section = same_section(old, at.section, new).unwrap_or(at.section.min(last_section));
        let row = at.row.min(self.rows(new, section).len());
        PreviewPosition { section, row }
    }

    /// With another width, the top and the cursor stay at their bytes.
    pub fn resize(&mut self, shown: &ShownReport, columns: usize, height: usize) {
        self.height = height;
        if columns == self.columns {
            return;
        }

        let top_byte = self.byte_at(self.top);
        let cursor_byte = self.byte_at(self.cursor);
        self.columns = columns;
        self.rows.clear();
        self.top = self.position_of(shown, self.top.section, top_byte);
        self.cursor = self.position_of(shown, self.cursor.section, cursor_byte);
    }

    /// Where a row starts in its section's text. A heading has no such byte.
    fn byte_at(&self, at: PreviewPosition) -> Option<usize> {
        let rows = self.rows.get(&at.section)?;
        Some(rows.get(at.row.checked_sub(1)?)?.start)
    }

    fn position_of(
        &mut self,
        shown: &ShownReport,
        section: usize,
        byte: Option<usize>,
    ) -> PreviewPosition {
        let Some(byte) = byte else {
            return PreviewPosition::heading_of(section);
        };
        let row = self
            .rows(shown, section)
            .partition_point(|row| row.start <= byte);
        PreviewPosition { section, row }
    }

    /// Brings a source's text into view, at the byte being edited if there is one. It waits for the text to be sent.
    pub fn follow(&mut self, shown: &ShownReport, source: Source, caret: Option<usize>) {
        let goal = Some((source, caret));
        if goal == self.followed {
            return;
        }
        let Some((section, byte)) = shown.locate(source, caret) else {
            self.followed = None;
            return;
        };
        self.followed = goal;
        self.cursor = match byte {
            0 => PreviewPosition::heading_of(section),
            _ => self.position_of(shown, section, Some(byte)),
        };

        // The view stays if it shows the caret's row, or else enough of the section.
        let wanted_rows = match caret {
            Some(_) => 1,
            None => self.rows(shown, section).len().min(self.height / 2) + 1,
        };
        let lowest = self.moved(
            shown,
            self.top,
            self.height.saturating_sub(wanted_rows) as isize,
        );
        if !(self.top..=lowest).contains(&self.cursor) {
            let rows_above = if self.cursor.row > 0 {
                self.height / 2
            } else {
                0
            };
            self.top = self.moved(shown, self.cursor, -(rows_above as isize));
        }
    }

    pub fn move_cursor(&mut self, shown: &ShownReport, by: isize) {
        self.cursor = self.moved(shown, self.cursor, by);
        let highest_top = self.moved(shown, self.cursor, -self.span());
        self.top = self.top.clamp(highest_top, self.cursor);
    }

    pub fn go_to_section(&mut self, shown: &ShownReport, section: usize) {
        self.cursor = PreviewPosition::heading_of(section.min(shown.len().saturating_sub(1)));
        self.top = self.cursor;
    }

    /// The bytes of its section's text that the cursor's row shows. A heading shows none.
    pub fn bytes_at_cursor(&self) -> Range<usize> {
        let rows = self.rows.get(&self.cursor.section);
        let row = rows.and_then(|rows| rows.get(self.cursor.row.checked_sub(1)?));
        row.cloned().unwrap_or_default()
    }

    /// Puts the cursor on a byte's row. If that is out of view, it comes to the middle.
    pub fn go_to_byte(&mut self, shown: &ShownReport, section: usize, byte: usize) {
        self.cursor = self.position_of(shown, section, Some(byte));
        let bottom = self.moved(shown, self.top, self.span());
        if !(self.top..=bottom).contains(&self.cursor) {
            self.top = self.moved(shown, self.cursor, -self.span() / 2);
        }
    }

    pub fn scroll(&mut self, shown: &ShownReport, by: isize) {
        self.top = self.moved(shown, self.top, by);
        let bottom = self.moved(shown, self.top, self.span());
        self.cursor = self.cursor.clamp(self.top, bottom);
    }

    /// Works out the rows on screen, and leaves no room empty below the end.
    pub fn lay_out(&mut self, shown: &ShownReport) {
        let bottom = self.moved(shown, self.top, self.span());
        self.top = self.moved(shown, bottom, -self.span());
        self.in_view.clear();
        if shown.len() == 0 {
            return;
        }

        let mut at = self.top;
        loop {
            let bytes = match at.row {
                0 => None,
                row => self.rows(shown, at.section).get(row - 1).cloned(),
            };
            self.in_view.push((at, bytes));
            if at >= bottom {
                return;
            }
            at = self.moved(shown, at, 1);
        }
    }

    /// Where the text at the cursor came from.
    pub fn origin(&self, shown: &ShownReport) -> Option<Origin> {
        match self.main_origin_on_row(shown) {
            Some(origin) => Some(origin),
            None => Some(shown.sections.get(self.cursor.section)?.origin),
        }
    }

    /// The first origin on the cursor's row whose source also wrote the longest span there.
    fn main_origin_on_row(&self, shown: &ShownReport) -> Option<Origin> {
        let (_, bytes) = self.in_view.iter().find(|(at, _)| *at == self.cursor)?;
        let spans = shown.spans(self.cursor.section, bytes.clone()?);

        let (_, longest) = spans.iter().max_by_key(|(range, _)| range.len())?;
        let (_, first) = spans
            .iter()
            .find(|(_, origin)| origin.source == longest.source)?;
        Some(*first)
    }
}
