//! Filtering the tree, and replacing across all prompts.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use strum::IntoEnumIterator;

use super::filter::RowFilter;
use crate::memo::Fingerprint;
use crate::model::{Item, Refusal};
use crate::report::counted;
use crate::template::{Pattern, Patterns};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::form::{check_box, next_of};
use crate::tui::dialog::{Input, Menu, MenuEntry, is_leaving_key, list_distance};
use crate::tui::editor::typing;
use crate::tui::navigate;
use crate::tui::text::{clipped, clipped_start};

/// More than this cannot be reviewed, and is likelier a mistake.
const MAX_CHANGES: usize = 20_000;

pub fn filter(app: &mut App) -> Outcome {
    (app.focus, app.tree.filter.is_open) = (Pane::Tree, true);
    search(app);
    Ok(())
}

pub fn narrow(app: &mut App) -> Outcome {
    let entry = |narrowing: RowFilter| {
        MenuEntry::new(narrowing.to_string(), move |app| {
            (app.focus, app.tree.filter.narrowing) = (Pane::Tree, narrowing);
            search(app);
            Ok(())
        })
    };
    app.open(Menu::list(
        "Show which rows?",
        RowFilter::iter().map(entry).collect(),
    ))
}

pub fn search(app: &mut App) {
    let troubled = app
        .problems
        .shown()
        .filter_map(|problem| problem.item.clone())
        .collect();
    let best = app
        .tree
        .filter
        .search(app.session.preset(), app.shown.as_ref(), &troubled);
    if let Some(best) = best.filter(|_| app.tree.filter.is_active()) {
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

struct Replacement {
    item: Arc<Item>,
    range: Range<usize>,
    replacement: String,
    is_wanted: Cell<bool>,
}

pub fn replace(app: &mut App, is_regex: bool) -> Outcome {
    let help = if is_regex {
        "A JavaScript pattern, bare or as /pattern/flags."
    } else {
        "The exact text, with its case."
    };
    let ask = Input::new("Find in all prompts", "", move |app, sought| {
        let sought = sought.to_owned();
        let count = counted(changes(app, &sought, is_regex, "")?.len(), "place");
        let help = format!(
            "Found in {count}. {}Each change is shown first.",
            if is_regex { "$1 inserts a group. " } else { "" }
        );
        let ask = Input::new(
            format!("Replace \"{sought}\" with"),
            "",
            move |app, with| review(app, changes(app, &sought, is_regex, with)?.into()),
        );
        app.open(ask.help(help).lines())
    })
    .step();
    app.open(ask.help(help).lines())
}

fn changes(
    app: &App,
    sought: &str,
    is_regex: bool,
    with: &str,
) -> Result<Vec<Replacement>, Refusal> {
    let (mut patterns, pattern) = (
        Patterns::default(),
        Pattern::from_script(sought).everywhere(),
    );
    let mut changes = Vec::new();
    for item in app
        .preset()
        .items
        .iter()
        .filter(|item| item.has_text() && !sought.is_empty())
    {
        let text = item.editable_text();
        let found: Vec<(Range<usize>, String)> = if is_regex {
            let matches = patterns
                .find(&pattern, text, Fingerprint::of(&**text))
                .map_err(|fault| Refusal(format!("that pattern is no use: {fault}")))?;
            let ranges: Option<Vec<_>> = matches.iter().map(|found| found.bytes.clone()).collect();
            let ranges = ranges.ok_or(Refusal::new(
                "that pattern would cut an emoji in two; add the u flag",
            ))?;
            ranges
                .into_iter()
                .zip(
                    matches
                        .iter()
                        .map(|found| found.fill(with, text, |group| group)),
                )
                .collect()
        } else {
            text.match_indices(sought)
                .map(|(at, _)| (at..at + sought.len(), with.to_owned()))
                .collect()
        };
        changes.extend(found.into_iter().map(|(range, replacement)| Replacement {
            item: item.clone(),
            range,
            replacement,
            is_wanted: Cell::new(true),
        }));
    }
    match changes.len() {
        0 => Err(Refusal::new("no prompt has that text")),
        count if count > MAX_CHANGES => Err(Refusal(format!(
            "that is in more than {MAX_CHANGES} places; look for something longer"
        ))),
        _ => Ok(changes),
    }
}

fn review(app: &mut App, changes: Rc<[Replacement]>) -> Outcome {
    app.open(Menu::form("Replace", app, move |_| {
        let all = changes.clone();
        let wanted = counted(
            changes
                .iter()
                .filter(|change| change.is_wanted.get())
                .count(),
            "change",
        );
        let accept = MenuEntry::new(format!("Make {wanted}"), move |app| apply(app, &all))
            .help("One undo takes them all back. Space on a row below leaves it out.");
        let rows = changes.iter().enumerate().map(
            |(
                index,
                Replacement {
                    item,
                    range,
                    replacement,
                    is_wanted,
                },
            )| {
                let (text, changes) = (item.editable_text(), changes.clone());
                let around = |room: usize| {
                    let (before, after) = (
                        &text[text.floor_char_boundary(range.start.saturating_sub(4 * room))
                            ..range.start],
                        &text[range.end..],
                    );
                    format!(
                        "{}[{} → {replacement}]{}",
                        clipped_start(before, room),
                        &text[range.clone()],
                        clipped(after, room)
                    )
                    .replace('\n', " ")
                };
                let flip = move |_: &mut App| {
                    changes[index].is_wanted.update(|is_wanted| !is_wanted);
                    Ok(())
                };
                MenuEntry::new(
                    format!("{} {}", check_box(is_wanted.get()), clipped(&item.name, 18)),
                    flip,
                )
                .detail(around(12))
                .help(around(50))
            },
        );
        [accept.closing()].into_iter().chain(rows).collect()
    }))
}

fn apply(app: &mut App, changes: &[Replacement]) -> Outcome {
    let wanted: Vec<&Replacement> = changes
        .iter()
        .filter(|change| change.is_wanted.get())
        .collect();
    let mut edits = Vec::new();
    for in_item in wanted.chunk_by(|a, b| a.item.id == b.item.id) {
        let old = in_item[0].item.editable_text();
        let item = app
            .preset()
            .item(&in_item[0].item.id)
            .filter(|item| item.editable_text() == old);
        let item = item.ok_or(Refusal::new(
            "a prompt changed on disk meanwhile, so nothing was replaced; search again",
        ))?;
        let (mut text, mut done) = (String::new(), 0);
        for change in in_item {
            text.extend([&old[done..change.range.start], &change.replacement]);
            done = change.range.end;
        }
        edits.push(
            app.session
                .file()
                .rewrite(item, (text + &old[done..]).into()),
        );
    }
    let message = format!(
        "Made {} in {}.",
        counted(wanted.len(), "change"),
        counted(edits.len(), "prompt")
    );
    app.edit("the replacement", edits)?;
    app.say(message)
}
