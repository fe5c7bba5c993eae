//! The commands and keys of the tree's filter.

use crossterm::event::{KeyCode, KeyEvent};
use strum::IntoEnumIterator;

use super::filter::RowFilter;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::form::next_of;
use crate::tui::dialog::{Menu, MenuEntry, is_leaving_key, list_distance};
use crate::tui::editor::typing;
use crate::tui::navigate;

pub fn filter(app: &mut App) -> Outcome {
    app.focus = Pane::Tree;
    app.tree.filter.is_open = true;
    search(app);
    Ok(())
}

pub fn narrow(app: &mut App) -> Outcome {
    let mut entries = Vec::new();
    for narrowing in RowFilter::iter() {
        entries.push(MenuEntry::new(narrowing.to_string(), move |app| {
            app.focus = Pane::Tree;
            app.tree.filter.narrowing = narrowing;
            search(app);
            Ok(())
        }));
    }
    app.open(Menu::list("Show which rows?", entries))
}

/// Applies the filter as it stands, and puts the cursor on the best match.
pub fn search(app: &mut App) {
    let problems = app.problems.shown();
    let with_problems = problems
        .filter_map(|problem| problem.item.clone())
        .collect();

    let filter = &mut app.tree.filter;
    let best = filter.search(app.session.preset(), app.shown.as_ref(), &with_problems);
    if let Some(best) = best
        && filter.is_active()
    {
        app.tree.cursor = best;
    }
}

/// Handles a key while the filter's query is open.
pub fn key(app: &mut App, key: KeyEvent) -> Outcome {
    let filter = &mut app.tree.filter;
    if let Some(rows) = list_distance(key, app.areas.tree_rows.height as isize) {
        return navigate::by(app, rows);
    } else if is_leaving_key(key) {
        navigate::end_filter(app);
    } else if key.code == KeyCode::Enter {
        filter.is_open = false;
    } else if key.code == KeyCode::Tab {
        filter.narrowing = next_of(filter.narrowing);
        search(app);
    } else {
        return typing::key(app, key);
    }
    Ok(())
}
