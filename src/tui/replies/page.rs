//! Lays a reply, or a pair of them, out in rows of a given width.

use super::Replies;
use crate::model::Answer;
use crate::sending::{ReplyComparison, wording};
use crate::tui::dialog::Chart;
use crate::tui::text::{Markup, width, wrap};
use crate::tui::theme::{Page, Tone};

/// In fewer columns, one reply of a pair stands above the other.
const TWO_COLUMNS: usize = 96;
const GUTTER: &str = " │ ";

#[derive(Default)]
pub struct ReplyPage {
    pub columns: usize,
    /// The prefix that was expected to be cached, which `below` names.
    pub forecast: Option<usize>,
    /// Only `body` scrolls.
    pub above: Chart,
    pub body: Chart,
    pub below: Chart,
}

impl ReplyPage {
    pub fn new(replies: &Replies, columns: usize, forecast: Option<usize>) -> Self {
        let mut page = Self {
            columns,
            forecast,
            ..Self::default()
        };
        match (&replies.comparison, replies.answers.get(replies.position)) {
            (Some(comparison), _) => page.add_pair(replies, comparison),
            (None, Some(answer)) => page.add_single(replies, answer),
            (None, None) => {}
        }
        page
    }

    fn add_single(&mut self, replies: &Replies, answer: &Answer) {
        self.body = answer_rows(replies, replies.position, answer, self.columns);

        if answer.reply.finish.is_some() && answer.reply.error.is_none() {
            // A low pane shows only the first rows, and the counts matter more than the cost.
            let mut figures = wording::length_and_time(answer);
            figures.extend(wording::billing(answer, self.forecast));
            figures.extend(wording::cost(&[answer]));
            self.below = rows(&packed(&figures, self.columns), Tone::Quiet, self.columns);
        }
    }

    fn add_pair(&mut self, replies: &Replies, comparison: &ReplyComparison) {
        self.above = rows(&comparison.difference, Tone::Notice, self.columns);

        if self.columns < TWO_COLUMNS {
            self.body = column_rows(replies, comparison, 0, self.columns);
            self.body.push(Page::new());
            self.body
                .extend(column_rows(replies, comparison, 1, self.columns));
        } else {
            let columns = (self.columns - width(GUTTER)) / 2;
            let sides = [0, 1].map(|column| column_rows(replies, comparison, column, columns));
            self.body = side_by_side(sides, columns);
        }

        // With one pair, each column has its own figures already.
        let mut totals = Vec::new();
        if comparison.pairings.len() > 1 && !comparison.hides_totals() {
            totals.extend([comparison.totals(0), comparison.totals(1)]);
        }
        totals.extend(comparison.tally_line());
        for line in totals {
            self.below.extend(rows(&line, Tone::Quiet, self.columns));
        }
    }
}

/// As many figures on each line as fit whole.
fn packed(figures: &[String], columns: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for figure in figures {
        match lines.last_mut() {
            Some(line) if width(line) + width(figure) + 3 <= columns => {
                *line += &format!(" · {figure}")
            }
            _ => lines.push(figure.clone()),
        }
    }
    lines.join("\n")
}

fn column_rows(
    replies: &Replies,
    comparison: &ReplyComparison,
    column: usize,
    columns: usize,
) -> Chart {
    let pairing = &comparison.pairings[replies.position];
    let mut heading = comparison.heading(pairing, column);
    if !comparison.hides(pairing) {
        heading = format!("{} · {heading}", column + 1);
    }
    let mut chart = rows(&heading, Tone::Assistant, columns);

    let Some(answer) = &pairing.answers[column] else {
        let state = if replies.is_running() {
            "waits its turn"
        } else {
            "not sent"
        };
        chart.extend(rows(state, Tone::Quiet, columns));
        return chart;
    };
    if answer.reply.finish.is_some() && answer.reply.error.is_none() && !comparison.hides(pairing) {
        chart.extend(rows(&wording::measures(answer), Tone::Quiet, columns));
    }
    chart.extend(answer_rows(
        replies,
        2 * replies.position + column,
        answer,
        columns,
    ));
    chart
}

fn side_by_side([left, right]: [Chart; 2], columns: usize) -> Chart {
    let height = left.len().max(right.len());
    let (mut left, mut right) = (left.into_iter(), right.into_iter());

    let mut chart = Chart::new();
    for _ in 0..height {
        let mut row = left.next().unwrap_or_default();
        let used: usize = row.iter().map(|(text, _)| width(text)).sum();
        row.push((
            " ".repeat(columns.saturating_sub(used)) + GUTTER,
            Tone::Border,
        ));
        row.extend(right.next().unwrap_or_default());
        chart.push(row);
    }
    chart
}

/// `index` is the answer's key in `received`.
fn answer_rows(replies: &Replies, index: usize, answer: &Answer, columns: usize) -> Chart {
    let reply = &answer.reply;
    let mut chart = Chart::new();
    if !reply.reasoning.is_empty() {
        chart.extend(rows("[reasoning]", Tone::Tag, columns));
        chart.extend(rows(reply.reasoning.trim(), Tone::Quiet, columns));
        chart.push(Page::new());
    }

    // The scripts are made for a whole reply, so one that is still arriving is shown raw.
    let text = match replies.received.get(&index) {
        Some(turn) if !replies.shows_raw => &turn.shown,
        _ => &reply.text,
    };
    chart.extend(markdown_rows(text.trim(), columns));

    for (heading, text) in wording::other_parts(reply) {
        chart.extend(rows(&format!("[{heading}]"), Tone::Tag, columns));
        chart.extend(rows(text, Tone::Text, columns));
    }
    for note in wording::ending(reply).iter().chain(&reply.notes) {
        chart.extend(rows(&format!("({note})"), Tone::Warning, columns));
    }
    if let Some(error) = &reply.error {
        chart.extend(rows(error, Tone::Error, columns));
    }
    if reply.finish.is_none() && reply.is_empty() {
        let waiting = replies
            .waiting
            .as_deref()
            .unwrap_or("Waiting for the model…");
        chart.extend(rows(waiting, Tone::Quiet, columns));
    }
    chart
}

fn rows(text: &str, tone: Tone, columns: usize) -> Chart {
    let text = text.replace("\r\n", "\n");
    let wrapped = wrap(&text, columns.max(1)).into_iter();
    wrapped
        .map(|row| vec![(text[row].to_owned(), tone)])
        .collect()
}

fn markdown_rows(text: &str, columns: usize) -> Chart {
    if text.is_empty() {
        return Chart::new();
    }
    let text = text.replace("\r\n", "\n");
    let markup = Markup::of_markdown(&text, 0..text.len());

    let mut chart = Chart::new();
    for bytes in wrap(&text, columns.max(1)) {
        let mut row = Page::new();
        // A space that ends a row may lie beyond its width.
        for (at, character) in text[bytes.clone()].trim_end().char_indices() {
            let tone = markup.tone_at(bytes.start + at);
            match row.last_mut() {
                Some((piece, last)) if *last == tone => piece.push(character),
                _ => row.push((character.to_string(), tone)),
            }
        }
        chart.push(row);
    }
    chart
}
