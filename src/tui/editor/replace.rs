//! Search and replace across all prompts. Each change is shown first, and can be left out.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::memo::Fingerprint;
use crate::model::{Item, Refusal};
use crate::report::counted;
use crate::template::{Pattern, Patterns};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::check_box;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::text::{clipped, clipped_start};

/// More changes than this cannot be reviewed, and are likelier a mistake.
const MAX_CHANGES: usize = 20_000;

struct SearchQuery {
    text: String,
    is_regex: bool,
}

struct Replacement {
    /// The item as it was when it was searched.
    item: Arc<Item>,
    range: Range<usize>,
    text: String,
    is_wanted: Cell<bool>,
}

impl Replacement {
    fn new(item: &Arc<Item>, range: Range<usize>, text: String) -> Self {
        Self {
            item: item.clone(),
            range,
            text,
            is_wanted: Cell::new(true),
        }
    }

    /// The change on one line, with this many columns of the text on each side.
    fn in_context(&self, room: usize) -> String {
        let text = self.item.editable_text();
        let Range { start, end } = self.range;
        let from = text.floor_char_boundary(start.saturating_sub(4 * room));
        let before = clipped_start(&text[from..start], room);
        let after = clipped(&text[end..], room);
        format!("{before}[{} → {}]{after}", &text[start..end], self.text).replace('\n', " ")
    }
}

pub fn start(app: &mut App, is_regex: bool) -> Outcome {
    let help = if is_regex {
        "A JavaScript pattern, bare or as /pattern/flags."
    } else {
        "The exact text, with its case."
    };
    let ask = Input::new("Find in all prompts", "", move |app, typed| {
        let text = typed.to_owned();
        ask_replacement(app, SearchQuery { text, is_regex })
    });
    app.open(ask.step().help(help).lines())
}

fn ask_replacement(app: &mut App, query: SearchQuery) -> Outcome {
    let places = counted(find(app, &query, "")?.len(), "place");
    let groups = if query.is_regex {
        "$1 inserts a group. "
    } else {
        ""
    };
    let help = format!("Found in {places}. {groups}Each change is shown first.");

    let title = format!("Replace \"{}\" with", query.text);
    let ask = Input::new(title, "", move |app, with| {
        let changes: Rc<[Replacement]> = find(app, &query, with)?.into();
        app.open(Menu::form("Replace", app, move |_| {
            review_entries(&changes)
        }))
    });
    app.open(ask.help(help).lines())
}

/// Every change that replacing the query with `with` would make, in the order of the items.
fn find(app: &App, query: &SearchQuery, with: &str) -> Result<Vec<Replacement>, Refusal> {
    let mut patterns = Patterns::default();
    let pattern = Pattern::from_script(&query.text).everywhere();

    let mut changes = Vec::new();
    for item in &app.preset().items {
        if !item.has_text() || query.text.is_empty() {
            continue;
        }
        let text = item.editable_text();
        if !query.is_regex {
            for (at, found) in text.match_indices(&query.text) {
                changes.push(Replacement::new(
                    item,
                    at..at + found.len(),
                    with.to_owned(),
                ));
            }
            continue;
        }

        let matches = patterns
            .find(&pattern, text, Fingerprint::of(&**text))
            .map_err(|fault| Refusal(format!("that pattern is no use: {fault}")))?;
        for found in matches.iter() {
            let Some(range) = found.bytes.clone() else {
                return Err(Refusal::new(
                    "that pattern would cut an emoji in two; add the u flag",
                ));
            };
            let filled = found.fill(with, text, |group| group);
            changes.push(Replacement::new(item, range, filled));
        }
    }

    match changes.len() {
        0 => Err(Refusal::new("no prompt has that text")),
        count if count > MAX_CHANGES => Err(Refusal(format!(
            "that is in more than {MAX_CHANGES} places; look for something longer"
        ))),
        _ => Ok(changes),
    }
}

fn review_entries(changes: &Rc<[Replacement]>) -> Vec<MenuEntry> {
    let wanted = changes.iter().filter(|change| change.is_wanted.get());
    let label = format!("Make {}", counted(wanted.count(), "change"));
    let all = changes.clone();
    let accept = MenuEntry::new(label, move |app| apply(app, &all))
        .help("One undo takes them all back. Space on a row below leaves it out.")
        .closing();

    let mut entries = vec![accept];
    for (index, change) in changes.iter().enumerate() {
        let name = clipped(&change.item.name, 18);
        let label = format!("{} {name}", check_box(change.is_wanted.get()));
        let all = changes.clone();
        let entry = MenuEntry::new(label, move |_| {
            all[index].is_wanted.update(|is_wanted| !is_wanted);
            Ok(())
        });
        entries.push(
            entry
                .detail(change.in_context(12))
                .help(change.in_context(50)),
        );
    }
    entries
}

fn apply(app: &mut App, changes: &[Replacement]) -> Outcome {
    let wanted: Vec<&Replacement> = changes
        .iter()
        .filter(|change| change.is_wanted.get())
        .collect();

    let mut edits = Vec::new();
    for in_item in wanted.chunk_by(|a, b| a.item.id == b.item.id) {
        let searched = &in_item[0].item;
        let old = searched.editable_text();
        let item = app.preset().item(&searched.id);
        let Some(item) = item.filter(|item| item.editable_text() == old) else {
            return Err(Refusal::new(
                "a prompt changed on disk meanwhile, so nothing was replaced; search again",
            ));
        };

        let mut text = String::new();
        let mut copied = 0;
        for change in in_item {
            text += &old[copied..change.range.start];
            text += &change.text;
            copied = change.range.end;
        }
        text += &old[copied..];
        edits.push(app.session.file().rewrite(item, text.into()));
    }

    let message = format!(
        "Made {} in {}.",
        counted(wanted.len(), "change"),
        counted(edits.len(), "prompt")
    );
    app.edit("the replacement", edits)?;
    app.say(message)
}
