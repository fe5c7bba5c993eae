//! The dialog that shows a page to read. `/` leaves only the lines that have some words, each under its heading.

use crossterm::event::{KeyCode, KeyEvent};

use super::{Chart, Dialog, Page, is_leaving_key, list_distance, pager_distance};
use crate::tui::app::{App, Outcome};
use crate::tui::canvas::wrapped_text;
use crate::tui::editor::typing;
use crate::tui::text::{TextBox, width};
use crate::tui::theme::Tone;

/// The columns before the meanings in a glossary.
const TERM_COLUMNS: usize = 20;

pub struct Viewer {
    pub title: String,
    pub scroll: usize,
    pub query: TextBox,
    /// Whether the keys go to the query.
    pub is_typing: bool,
    /// The lines that the query leaves, wrapped to `columns`.
    pub rows: Chart,
    /// How many rows there are with no query. The dialog keeps that size.
    pub most_rows: usize,
    page: Page,
    is_glossary: bool,
    columns: u16,
}

impl From<Viewer> for Dialog {
    fn from(viewer: Viewer) -> Self {
        Self::Viewer(viewer)
    }
}

impl Viewer {
    pub fn new(title: impl Into<String>, page: Page) -> Self {
        Self {
            title: title.into(),
            scroll: 0,
            query: TextBox::default(),
            is_typing: false,
            rows: Chart::new(),
            most_rows: 0,
            page,
            is_glossary: false,
            columns: 0,
        }
    }

    /// In a glossary, a line with a tab is a term and its meaning. The meanings stand in a column of their own.
    pub fn glossary(title: impl Into<String>, page: Page) -> Self {
        Self {
            is_glossary: true,
            ..Self::new(title, page)
        }
    }

    pub fn shows_query(&self) -> bool {
        self.is_typing || !self.query.text().is_empty()
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.scroll = self.scroll.saturating_add_signed(rows).min(self.rows.len());
    }

    pub fn resize(&mut self, columns: u16) {
        if self.columns != columns {
            self.columns = columns;
            self.wrap();
        }
    }

    /// Follows a change to the query.
    pub fn filter(&mut self) {
        self.scroll = 0;
        self.wrap();
    }

    fn wrap(&mut self) {
        let query = self.query.text().to_lowercase();
        let mut rows = Chart::new();
        let mut heading = None;

        for (line, tone) in &self.page {
            if query.trim().is_empty() {
                rows.extend(self.rows_of(line, *tone));
            } else if has_words(line, &query) {
                if let Some(heading) = heading.take().filter(|_| *tone != Tone::Title) {
                    rows.extend(self.rows_of(heading, Tone::Title));
                }
                rows.extend(self.rows_of(line, *tone));
            } else if *tone == Tone::Title {
                heading = Some(line.as_str());
            }
        }

        if query.is_empty() {
            self.most_rows = rows.len();
        }
        self.rows = rows;
    }

    fn rows_of(&self, line: &str, tone: Tone) -> Chart {
        let Some((term, meaning)) = line.split_once('\t').filter(|_| self.is_glossary) else {
            let rows = wrapped_text(line, tone, self.columns);
            return rows.into_iter().map(|row| vec![row]).collect();
        };

        let indent = TERM_COLUMNS
            .min(usize::from(self.columns) / 2)
            .max(width(term) + 3);
        let mut lead = format!("  {term}{}", " ".repeat(indent - width(term) - 2));
        let mut rows = Chart::new();
        for row in wrapped_text(meaning, tone, self.columns.saturating_sub(indent as u16)) {
            rows.push(vec![(lead, Tone::Key), row]);
            lead = " ".repeat(indent);
        }
        rows
    }
}

/// `query` is in lower case.
fn has_words(line: &str, query: &str) -> bool {
    let line = line.to_lowercase();
    query.split_whitespace().all(|word| line.contains(word))
}

pub(super) fn key(app: &mut App, key: KeyEvent, page: isize) -> Outcome {
    let Some(Dialog::Viewer(viewer)) = app.dialogs.last_mut() else {
        return Ok(());
    };

    match key.code {
        _ if is_leaving_key(key) => {
            viewer.query = TextBox::default();
            viewer.is_typing = false;
            viewer.filter();
        }
        KeyCode::Enter if viewer.is_typing => viewer.is_typing = false,
        _ if viewer.is_typing => match list_distance(key, page) {
            Some(distance) => viewer.scroll_by(distance),
            None => return typing::key(app, key),
        },
        KeyCode::Char('/') => viewer.is_typing = true,
        KeyCode::Enter | KeyCode::Char('q' | '?') => _ = app.dialogs.pop(),
        _ => viewer.scroll_by(pager_distance(key, page)),
    }
    Ok(())
}
