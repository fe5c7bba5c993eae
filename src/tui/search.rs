//! Searching within a pane: in the editor's text, or in the request. The query is typed in the bottom row.

use std::ops::Range;

use crossterm::event::{KeyCode, KeyEvent};
use regex::Regex;

use super::app::{App, Outcome, Pane};
use super::dialog::{is_leaving_key, list_distance};
use super::editor::typing;
use super::navigate;
use super::text::{TextBox, literal};
use crate::model::Refusal;

/// A section of the request and a byte in it. The editor's text counts as one section.
type SearchPlace = (usize, usize);

#[derive(Default)]
pub struct Search {
    /// The pane whose matches are marked. It is `None` once the search has ended.
    pub pane: Option<Pane>,
    /// Whether the keys go to the query.
    pub is_open: bool,
    /// It stays after the search, for the next one.
    pub query: TextBox,
    /// Which match was last gone to, counted from 1, and how many there were.
    pub tally: (usize, usize),
    pattern: Option<Regex>,
    /// Each change to the query looks again from here.
    began_at: SearchPlace,
    /// The match that was last gone to.
    found_at: Option<SearchPlace>,
}

impl Search {
    pub fn pattern_in(&self, pane: Pane) -> Option<&Regex> {
        self.pattern.as_ref().filter(|_| self.pane == Some(pane))
    }

    pub fn end(&mut self) {
        self.pane = None;
        self.is_open = false;
    }

    /// A search ends when its pane loses the focus.
    pub fn follow(&mut self, focus: Pane) {
        if self.pane != Some(focus) {
            self.end();
        }
    }
}

/// The matches within some bytes of a text.
pub fn matches_in(pattern: Option<&Regex>, text: &str, bytes: Range<usize>) -> Vec<Range<usize>> {
    let mut matches = Vec::new();
    for found in pattern
        .iter()
        .flat_map(|pattern| pattern.find_iter(&text[bytes.clone()]))
    {
        matches.push(bytes.start + found.start()..bytes.start + found.end());
    }
    matches
}

/// The query starts out as the words that are selected, or else as it last was.
pub fn open(app: &mut App) -> Outcome {
    let mut query = app.search.query.text().to_string();
    if app.focus == Pane::Editor {
        navigate::require_editor(app)?;
        let field = &app.editor.field;
        let selected = &field.text()[field.selection()];
        if !selected.is_empty() && !selected.contains('\n') {
            selected.clone_into(&mut query);
        }
    }

    app.search = Search {
        pane: Some(app.focus),
        is_open: true,
        query: TextBox::preselected(&query),
        began_at: place(app),
        ..Search::default()
    };
    look(app);
    Ok(())
}

/// Goes to the first match of the query as it stands.
pub fn look(app: &mut App) {
    app.search.pattern = literal(app.search.query.text());
    let matches = all_matches(app);
    let began_at = app.search.began_at;

    if matches.is_empty() && app.focus == Pane::Editor {
        app.editor.field.place(began_at.1, false);
    }
    let before = matches.partition_point(|(section, bytes)| (*section, bytes.start) < began_at);
    go_to(app, &matches, before);
}

/// Goes to the next match or the previous one, and round at either end.
pub fn step(app: &mut App, is_forward: bool) -> Outcome {
    if !matches!(app.focus, Pane::Editor | Pane::Preview) || app.search.pattern.is_none() {
        return Err(Refusal::new("search in the editor or in the request first"));
    }

    let matches = all_matches(app);
    let here = place(app);
    let before = matches.partition_point(|(section, bytes)| (*section, bytes.start) < here);
    let index = if is_forward {
        before + usize::from(app.search.found_at == Some(here) && starts_at(&matches, before, here))
    } else {
        before + matches.len().saturating_sub(1)
    };
    go_to(app, &matches, index);

    match app.search.tally {
        _ if app.search.is_open => Ok(()),
        (_, 0) => Err(Refusal(format!(
            "\"{}\" is not here",
            app.search.query.text()
        ))),
        (number, count) if app.focus == Pane::Editor => {
            app.say(format!("Match {number} of {count}."))
        }
        _ => {
            app.search.pane = Some(app.focus);
            Ok(())
        }
    }
}

fn starts_at(matches: &[(usize, Range<usize>)], index: usize, place: SearchPlace) -> bool {
    let found = matches.get(index);
    found.is_some_and(|(section, bytes)| (*section, bytes.start) == place)
}

/// Where the caret or the cursor is. A cursor marks a whole row, so on the last match's row it is at that match.
fn place(app: &App) -> SearchPlace {
    if app.focus == Pane::Editor {
        return (0, app.editor.field.selection().start);
    }
    let section = app.preview.cursor.section;
    let row = app.preview.bytes_at_cursor();
    match app.search.found_at {
        Some(found) if found.0 == section && row.contains(&found.1) => found,
        _ => (section, row.start),
    }
}

/// Each match in the pane with the focus, with its section.
fn all_matches(app: &App) -> Vec<(usize, Range<usize>)> {
    let mut matches = Vec::new();
    let mut search = |section: usize, text: &str| {
        for bytes in matches_in(app.search.pattern.as_ref(), text, 0..text.len()) {
            matches.push((section, bytes));
        }
    };

    if app.focus == Pane::Editor {
        search(0, app.editor.field.text());
    } else if let Some(shown) = &app.shown {
        for section in 0..shown.len() {
            search(section, &shown.text(section));
        }
    }
    matches
}

/// An index past the last match goes round to the first.
fn go_to(app: &mut App, matches: &[(usize, Range<usize>)], index: usize) {
    let Some(index) = index.checked_rem(matches.len()) else {
        app.search.tally = (0, 0);
        return;
    };
    let (section, bytes) = matches[index].clone();
    app.search.tally = (index + 1, matches.len());
    app.search.found_at = Some((section, bytes.start));

    if app.focus == Pane::Editor {
        app.editor.field.select(bytes);
    } else if let Some(shown) = &app.shown {
        app.preview.go_to_byte(shown, section, bytes.start);
    }
}

/// Handles a key while the query is open. Enter does not leave it in the editor, where a second one would replace the match.
pub fn key(app: &mut App, key: KeyEvent) -> Outcome {
    if let Some(distance) = list_distance(key, 1) {
        return step_if_any(app, distance > 0);
    }
    match key.code {
        _ if is_leaving_key(key) => app.search.end(),
        KeyCode::Enter if app.focus == Pane::Editor => return step_if_any(app, true),
        KeyCode::Enter if app.search.tally.1 == 0 => app.search.end(),
        KeyCode::Enter => app.search.is_open = false,
        _ => return typing::key(app, key),
    }
    Ok(())
}

fn step_if_any(app: &mut App, is_forward: bool) -> Outcome {
    if app.search.pattern.is_none() {
        return Ok(());
    }
    step(app, is_forward)
}

/// While its matches are marked, a search takes a pager's keys from the pane. Returns whether it took this one.
pub fn steer(app: &mut App, key: KeyEvent) -> Result<bool, Refusal> {
    if app.search.pane.is_none() {
        return Ok(false);
    }
    match key.code {
        KeyCode::Char('n') if key.modifiers.is_empty() => step(app, true)?,
        KeyCode::Char('N') => step(app, false)?,
        KeyCode::Esc => app.search.end(),
        _ => return Ok(false),
    }
    Ok(true)
}
