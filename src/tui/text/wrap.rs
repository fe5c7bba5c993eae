//! Soft wrapping. After an edit, only the rows around it are wrapped again.

use std::ops::Range;
use std::sync::Arc;

use super::cells::{cells, width};

/// Where the row after the one at `start` begins. A space may hang one cell past the edge.
fn next_row(text: &str, start: usize, columns: usize) -> Option<usize> {
    let (mut used, mut last_break) = (0, None);
    for cell in cells(&text[start..]) {
        let (from, to) = (start + cell.bytes.start, start + cell.bytes.end);
        let is_space = matches!(&text[from..to], " " | "\t");
        if &text[from..to] == "\n" {
            return Some(to);
        }
        // Scripts of wide characters break anywhere.
        let is_wide = cell.width == 2 && !cell.is_mark;
        if is_wide && from > start {
            last_break = Some(from);
        }
        used += cell.width;
        if used > columns && from > start {
            return Some(
                if is_space && to < text.len() && !text[to..].starts_with('\n') {
                    to
                } else {
                    last_break.unwrap_or(from)
                },
            );
        }
        if is_space || is_wide {
            last_break = Some(to);
        }
    }
    None
}

/// Each row's bytes, without its line break.
pub fn wrap(text: &str, columns: usize) -> Vec<Range<usize>> {
    let starts: Vec<usize> =
        std::iter::successors(Some(0), |&start| next_row(text, start, columns)).collect();
    (0..starts.len())
        .map(|row| row_range(text, &starts, row))
        .collect()
}

fn row_range(text: &str, starts: &[usize], row: usize) -> Range<usize> {
    let end = starts.get(row + 1).map_or(text.len(), |&next| {
        next - usize::from(text[..next].ends_with('\n'))
    });
    starts[row]..end
}

#[derive(Clone)]
pub struct Wrapped {
    text: Arc<str>,
    columns: usize,
    starts: Vec<usize>,
}

impl Default for Wrapped {
    fn default() -> Self {
        Self {
            text: "".into(),
            columns: 80,
            starts: vec![0],
        }
    }
}

impl Wrapped {
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// How many bytes at the start, and at the end, another text shares with this one.
    pub fn shared_with(&self, text: &str) -> (usize, usize) {
        let (old, new) = (self.text.as_bytes(), text.as_bytes());
        let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        (
            start,
            old[start..]
                .iter()
                .rev()
                .zip(new[start..].iter().rev())
                .take_while(|(a, b)| a == b)
                .count(),
        )
    }

    pub fn update(&mut self, text: &Arc<str>, columns: usize) {
        if columns == self.columns && *text == self.text {
            return;
        }
        let (same_start, same_end) = if columns == self.columns {
            self.shared_with(text)
        } else {
            (0, 0)
        };
        // A shortened word may now fit on the row above, and that row's break looked at the next one's start.
        let old_starts = self
            .starts
            .split_off(self.row_of(same_start).saturating_sub(2) + 1);
        while let Some(next) = next_row(text, self.starts[self.starts.len() - 1], columns) {
            let as_before = (next >= text.len() - same_end && same_end > 0)
                .then(|| next + self.text.len() - text.len());
            if let Some(row) = as_before.and_then(|start| old_starts.binary_search(&start).ok()) {
                self.starts.extend(
                    old_starts[row..]
                        .iter()
                        .map(|start| start + text.len() - self.text.len()),
                );
                break;
            }
            self.starts.push(next);
        }
        (self.text, self.columns) = (text.clone(), columns);
    }

    pub fn rows(&self) -> usize {
        self.starts.len()
    }

    pub fn row(&self, row: usize) -> Range<usize> {
        row_range(&self.text, &self.starts, row)
    }

    pub fn row_of(&self, byte: usize) -> usize {
        self.starts.partition_point(|&start| start <= byte) - 1
    }

    pub fn column_of(&self, byte: usize) -> usize {
        width(&self.text[self.starts[self.row_of(byte)]..byte])
    }

    /// The nearest place for a caret that stays on this row.
    pub fn byte_at(&self, row: usize, column: usize) -> usize {
        let (range, mut used) = (self.row(row), 0);
        let is_soft = self.starts.get(row + 1) == Some(&range.end);
        let found = cells(&self.text[range.clone()]).find(|cell| {
            used += cell.width;
            used > column || (is_soft && cell.bytes.end == range.len())
        });
        found.map_or(range.end, |cell| range.start + cell.bytes.start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn rows_break_at_spaces_and_between_wide_characters() {
        let cases: [(&str, &[&str]); 6] = [
            ("one two three", &["one two ", "three"]),
            ("a\n\nb\n", &["a", "", "b", ""]),
            ("unbreakable", &["unbreak", "able"]),
            ("日本語の文章", &["日本語", "の文章"]),
            ("abcde🇯🇵e\u{301}", &["abcde🇯🇵", "e\u{301}"]),
            ("\x1b[31mred", &["\x1b[31mr", "ed"]),
        ];
        for (text, rows) in cases {
            assert_eq!(
                wrap(text, 7)
                    .into_iter()
                    .map(|row| &text[row])
                    .collect::<Vec<_>>(),
                rows
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(2000))]

        #[test]
        fn wrapping_again_equals_wrapping_afresh(parts in prop::array::uniform4("[ab \n語\u{301}]{0,14}"), columns in 1_usize..9) {
            let [start, old, new, end] = parts;
            let mut wrapped = Wrapped::default();
            wrapped.update(&format!("{start}{old}{end}").into(), columns);
            let text: Arc<str> = format!("{start}{new}{end}").into();
            wrapped.update(&text, columns);
            prop_assert_eq!((0..wrapped.rows()).map(|row| wrapped.row(row)).collect::<Vec<_>>(), wrap(&text, columns));
        }
    }
}
