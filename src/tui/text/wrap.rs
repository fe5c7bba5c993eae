//! Soft wrapping. After an edit, only the rows around it are wrapped again.

use std::ops::Range;
use std::sync::Arc;

use super::cells::{cells, width};

/// Where the row after the one at `start` begins. A space may hang one cell past the edge.
fn next_row(text: &str, start: usize, columns: usize) -> Option<usize> {
    let mut used = 0;
    let mut last_break = None;

    for cell in cells(&text[start..]) {
        let from = start + cell.bytes.start;
        let to = start + cell.bytes.end;
        if &text[from..to] == "\n" {
            return Some(to);
        }

        // Scripts of wide characters break anywhere.
        let is_wide = cell.width == 2 && !cell.is_mark;
        let is_space = matches!(&text[from..to], " " | "\t");
        if is_wide && from > start {
            last_break = Some(from);
        }

        used += cell.width;
        if used > columns && from > start {
            let hangs = is_space && to < text.len() && !text[to..].starts_with('\n');
            return Some(if hangs {
                to
            } else {
                last_break.unwrap_or(from)
            });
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
    let end = match starts.get(row + 1) {
        Some(&next) if text[..next].ends_with('\n') => next - 1,
        Some(&next) => next,
        None => text.len(),
    };
    starts[row]..end
}

/// How many bytes two texts share at their start, and how many more at their end.
pub fn shared_ends(old: &str, new: &str) -> (usize, usize) {
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();

    let from_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = from_end.take_while(|(a, b)| a == b).count();
    (start, end)
}

/// A text, and the byte at which each of its rows starts.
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

    pub fn update(&mut self, text: &Arc<str>, columns: usize) {
        if columns == self.columns && *text == self.text {
            return;
        }
        let (same_start, same_end) = if columns == self.columns {
            shared_ends(&self.text, text)
        } else {
            (0, 0)
        };

        // A shortened word may now fit on the row above, and that row's break looked at the next one's start.
        let kept_rows = self.row_of(same_start).saturating_sub(2) + 1;
        let old_starts = self.starts.split_off(kept_rows);
        let (old_len, new_len) = (self.text.len(), text.len());

        while let Some(next) = next_row(text, self.starts[self.starts.len() - 1], columns) {
            // Once a row in the shared end starts where one did before, so do all after it.
            let is_in_shared_end = same_end > 0 && next >= new_len - same_end;
            if is_in_shared_end
                && let Ok(row) = old_starts.binary_search(&(next + old_len - new_len))
            {
                let shifted = old_starts[row..]
                    .iter()
                    .map(|start| start + new_len - old_len);
                self.starts.extend(shifted);
                break;
            }
            self.starts.push(next);
        }

        self.text = text.clone();
        self.columns = columns;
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
        let range = self.row(row);
        // The end of a row that only wraps is the start of the next, so the caret stops one cell before it.
        let only_wraps = self.starts.get(row + 1) == Some(&range.end);

        let mut used = 0;
        for cell in cells(&self.text[range.clone()]) {
            used += cell.width;
            if used > column || (only_wraps && cell.bytes.end == range.len()) {
                return range.start + cell.bytes.start;
            }
        }
        range.end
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
