//! Draws the context window as 200 cells, beside a legend. Each cell is a letter, so that it reads without colour.

use std::cmp::Reverse;
use std::iter::repeat_n;

use strum::IntoEnumIterator;

use super::Budget;
use crate::model::Category;
use crate::report::with_commas;

const CELLS: usize = 200;
const ACROSS: usize = 20;
const LEGEND_WIDTH: usize = 32;

/// A part of the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Used(Category),
    Free,
    Reserved,
}

/// Pieces of text, each with the share whose colour it takes.
pub type ChartLine = Vec<(String, Option<Share>)>;

impl Budget {
    /// The parts of the window with their tokens. With no window known, there is only what is used.
    pub fn shares(&self) -> Vec<(Share, usize)> {
        let mut shares: Vec<_> = Category::iter()
            .map(|each| (Share::Used(each), self.category(each)))
            .collect();
        if let Some(free) = self.free() {
            shares.extend([(Share::Free, free), (Share::Reserved, self.reserved)]);
        }
        shares
    }

    /// Whether what is used would not fill one row of the grid.
    pub fn is_nearly_empty(&self) -> bool {
        self.window
            .is_some_and(|window| self.used * CELLS < window * ACROSS)
    }

    pub fn label(&self, share: Share) -> String {
        match share {
            Share::Used(category) => category.label(self.in_sillytavern_words),
            Share::Free => "free".to_owned(),
            Share::Reserved => "reserved".to_owned(),
        }
    }

    pub fn figure(&self, share: Share, tokens: usize) -> String {
        match share {
            Share::Used(category) => self.category_figure(category),
            Share::Free | Share::Reserved => with_commas(tokens),
        }
    }

    /// A share's letter.
    pub fn mark(&self, share: Share) -> char {
        match share {
            Share::Used(Category::Instructions) => 'I',
            Share::Used(Category::Memories) if self.in_sillytavern_words => 'W',
            Share::Used(Category::Memories) => 'M',
            Share::Used(Category::Notes) => 'N',
            Share::Used(Category::Participants) => 'P',
            Share::Used(Category::Tools) => 'T',
            Share::Used(Category::History) => 'H',
            Share::Used(Category::Media) => 'A',
            Share::Free => '.',
            Share::Reserved => '#',
        }
    }

    /// Ten lines. In few columns the cells close up, and in fewer only the legend is left.
    pub fn chart(&self, columns: usize) -> Vec<ChartLine> {
        let shares = self.shares();
        let capacity: usize = shares.iter().map(|(_, tokens)| tokens).sum();
        // A share that is less than one cell's worth is in lower case.
        let mark = |share: Share, tokens: usize| {
            if tokens > 0 && tokens * CELLS < capacity {
                self.mark(share).to_ascii_lowercase()
            } else {
                self.mark(share)
            }
        };

        let mut grid = Vec::with_capacity(CELLS);
        for (&(share, tokens), count) in shares.iter().zip(cells(&shares)) {
            grid.extend(repeat_n((share, mark(share, tokens)), count));
        }

        let cell_width = (columns.saturating_sub(LEGEND_WIDTH + 2) / ACROSS).min(2);
        let mut lines = Vec::new();
        for (row, cells) in grid.chunks(ACROSS).enumerate() {
            let mut line = ChartLine::new();
            if cell_width > 0 {
                for &(share, mark) in cells {
                    line.push((format!("{mark:<cell_width$}"), Some(share)));
                }
            }
            if let Some(&(share, tokens)) = shares.get(row) {
                let gap = if cell_width > 0 { "  " } else { "" };
                line.push((format!("{gap}{}", mark(share, tokens)), Some(share)));
                line.push((self.legend_entry(share, tokens, capacity), None));
            }
            if !line.is_empty() {
                lines.push(line);
            }
        }
        lines
    }

    fn legend_entry(&self, share: Share, tokens: usize, capacity: usize) -> String {
        let label = self.label(share);
        let figure_columns = 22 - label.len();
        let figure = self.figure(share, tokens);
        format!(
            " {label}{figure:>figure_columns$}{:>8}",
            percent(tokens, capacity)
        )
    }
}

/// How many cells each share gets. Any that has tokens gets one, except what is free.
pub(super) fn cells(shares: &[(Share, usize)]) -> Vec<usize> {
    let capacity = shares
        .iter()
        .map(|(_, tokens)| tokens)
        .sum::<usize>()
        .max(1);
    let least = |share: Share, tokens: usize| usize::from(tokens > 0 && share != Share::Free);
    let mut cells: Vec<usize> = shares
        .iter()
        .map(|&(share, tokens)| (tokens * CELLS / capacity).max(least(share, tokens)))
        .collect();
    let total: usize = cells.iter().sum();

    // Any cells too many are taken from the largest shares.
    for _ in CELLS..total {
        if let Some(largest) = cells.iter_mut().min_by_key(|count| Reverse(**count)) {
            *largest -= 1;
        }
    }

    // Any that are left go to the shares that were rounded down the most.
    let mut by_need: Vec<usize> = (0..cells.len()).collect();
    by_need.sort_by_key(|&at| (cells[at] * capacity) as i64 - (shares[at].1 * CELLS) as i64);
    for &at in by_need.iter().take(CELLS.saturating_sub(total)) {
        cells[at] += 1;
    }
    cells
}

/// At most one decimal, or two significant digits under 1%.
pub(super) fn percent(part: usize, whole: usize) -> String {
    let percent = 100.0 * part as f64 / whole.max(1) as f64;
    let decimals = if part > 0 && percent < 1.0 {
        (1.0 - percent.log10().floor()).min(4.0) as usize
    } else {
        1
    };
    let digits = format!("{percent:.decimals$}");
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}
