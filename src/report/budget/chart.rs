//! The window as 200 cells, beside a legend. Each cell is a letter, so that it reads without colour.

use std::cmp::Reverse;
use std::iter::repeat_n;

use strum::IntoEnumIterator;

use super::Budget;
use crate::model::Category;
use crate::report::with_commas;

const CELLS: usize = 200;
const ACROSS: usize = 20;
const LEGEND_WIDTH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    Used(Category),
    Free,
    Reserved,
}

/// Pieces of text, each with the share whose colour it takes.
pub type ChartLine = Vec<(String, Option<Share>)>;

impl Share {
    /// In lower case for a category that is less than one cell's worth.
    fn mark(self, is_sliver: bool) -> char {
        let mark = match self {
            Self::Used(Category::Instructions) => 'I',
            Self::Used(Category::Memories) => 'M',
            Self::Used(Category::Notes) => 'N',
            Self::Used(Category::Participants) => 'P',
            Self::Used(Category::Tools) => 'T',
            Self::Used(Category::History) => 'H',
            Self::Used(Category::Media) => 'A',
            Self::Free => '.',
            Self::Reserved => '#',
        };
        if is_sliver {
            mark.to_ascii_lowercase()
        } else {
            mark
        }
    }
}

impl Budget {
    /// Ten lines. In few columns the cells close up, and in fewer only the legend is left.
    pub fn chart(&self, columns: usize) -> Vec<ChartLine> {
        let mut shares: Vec<_> = Category::iter()
            .map(|each| (Share::Used(each), self.category(each)))
            .collect();
        shares.extend(
            self.free()
                .into_iter()
                .flat_map(|free| [(Share::Free, free), (Share::Reserved, self.reserved)]),
        );
        let capacity: usize = shares.iter().map(|(_, tokens)| tokens).sum();
        let mark =
            |&(share, tokens): &(Share, usize)| share.mark(tokens > 0 && tokens * CELLS < capacity);
        let grid: Vec<_> = shares
            .iter()
            .zip(cells(&shares))
            .flat_map(|(share, count)| repeat_n(share, count))
            .collect();
        let cell_width = (columns.saturating_sub(LEGEND_WIDTH + 2) / ACROSS).min(2);
        let line = |(row, cells): (usize, &[&(Share, usize)])| {
            let cell =
                |share: &&(Share, usize)| (format!("{:<cell_width$}", mark(share)), Some(share.0));
            let mut line: ChartLine = cells.iter().filter(|_| cell_width > 0).map(cell).collect();
            if let Some(entry @ &(share, tokens)) = shares.get(row) {
                let (label, figure) = match share {
                    Share::Used(category) => (category.to_string(), self.category_figure(category)),
                    Share::Free => ("free".to_owned(), with_commas(tokens)),
                    Share::Reserved => ("reserved".to_owned(), with_commas(tokens)),
                };
                line.push((
                    format!("{}{}", if cell_width > 0 { "  " } else { "" }, mark(entry)),
                    Some(share),
                ));
                line.push((
                    format!(" {label:<12}{figure:>10}{:>8}", percent(tokens, capacity)),
                    None,
                ));
            }
            line
        };
        grid.chunks(ACROSS)
            .enumerate()
            .map(line)
            .filter(|line| !line.is_empty())
            .collect()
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
    for _ in CELLS..total {
        let fullest = (0..cells.len()).min_by_key(|&at| Reverse(cells[at]));
        fullest.inspect(|&at| cells[at] -= 1);
    }
    let mut by_need: Vec<usize> = (0..cells.len()).collect();
    by_need.sort_by_key(|&at| (cells[at] * capacity) as i64 - (shares[at].1 * CELLS) as i64);
    by_need
        .iter()
        .take(CELLS.saturating_sub(total))
        .for_each(|&at| cells[at] += 1);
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
    format!(
        "{}%",
        format!("{percent:.decimals$}")
            .trim_end_matches('0')
            .trim_end_matches('.')
    )
}
