//! The commands and keys of the tree's filter.

use crossterm::event::{KeyCode, KeyEvent};
use rustc_hash::FxHashSet;
use strum::IntoEnumIterator;

use super::filter::RowFilter;
use crate::model::{Item, ItemId, Kind};
use crate::template::syntax;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::form::next_of;
use crate::tui::dialog::{Menu, MenuEntry, is_leaving_key, list_distance};
use crate::tui::editor::typing;
use crate::tui::{lore, navigate};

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
    let passing = passing_rows(app);
    let found_by_key = lore::with_key(app, app.tree.filter.query.text().trim());

    let filter = &mut app.tree.filter;
    let best = filter.search(app.listing.items(&app.session), &passing);
    let best = best.or(found_by_key.first().cloned());
    filter.matches.extend(found_by_key);
    if let Some(best) = best
        && filter.is_active()
    {
        app.tree.cursor = best;
    }
}

/// For each listed item, whether it is of the kind that the filter is narrowed to.
fn passing_rows(app: &App) -> Vec<bool> {
    let problems = app.problems.shown();
    let with_problems: FxHashSet<&ItemId> = problems.flat_map(|problem| &problem.item).collect();

    let mut passing = Vec::new();
    for item in &app.listed().items {
        let row = app.shown.as_ref().and_then(|shown| shown.row(&item.id));
        let is_on = item.enabled && !item.is_folder();
        let is_sent_text = || lore::status::is_sent(app, &item.id);

        passing.push(match app.tree.filter.narrowing {
            RowFilter::All => true,
            RowFilter::On => is_on,
            RowFilter::Sent if app.listing.is_scene_texts() => is_sent_text(),
            RowFilter::Unsent if app.listing.is_scene_texts() => {
                is_on && !item.text.is_empty() && !is_sent_text()
            }
            RowFilter::Sent => !item.is_folder() && row.is_some_and(|row| row.sent),
            RowFilter::Unsent => {
                let is_missing = row.is_some_and(|row| row.is_missing());
                is_on && item.listed && is_missing && !is_divider(item)
            }
            RowFilter::Overridden => item.override_text.is_some(),
            RowFilter::Problems => {
                with_problems.contains(&item.id) || app.file_counts.is_broken(&item.id)
            }
        });
    }
    passing
}

/// Large presets are full of prompts that were never meant to be sent, and only divide the list.
fn is_divider(item: &Item) -> bool {
    item.kind == Kind::Prompt && syntax::is_blank(item.text_in_force())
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
