//! Finds what a lorebook asks for that SillyTavern does not do, so that the user can be told.

use std::collections::BTreeSet;

use serde_json::Value;

use super::BookLayout;
use crate::formats::json::LooseJson;
use crate::model::LoreEntry;

/// The book's own settings. SillyTavern uses the user's in their place.
const BOOK_SETTINGS: [&str; 3] = ["scan_depth", "token_budget", "recursive_scanning"];

/// The names of the keys and decorators that have no effect. `stored` are the entries as the file has them.
pub fn in_book(
    layout: BookLayout,
    holder: &Value,
    stored: &[&Value],
    entries: &[LoreEntry],
) -> Vec<String> {
    let mut names = BTreeSet::new();
    if layout == BookLayout::Card {
        names.extend(
            BOOK_SETTINGS
                .into_iter()
                .filter(|key| holder[key].is_truthy()),
        );
    }
    for entry in stored {
        names.extend(in_entry(layout, entry));
    }

    for line in entries
        .iter()
        .flat_map(|entry| entry.decorator_lines.split('\n'))
    {
        let acts = matches!(
            line,
            "@@activate" | "@@dont_activate" | "@@@activate" | "@@@dont_activate"
        );
        if !acts {
            names.extend(line.split_whitespace().next());
        }
    }
    names.into_iter().map(str::to_owned).collect()
}

/// A key counts only where following it would make a difference.
fn in_entry(layout: BookLayout, entry: &Value) -> Vec<&'static str> {
    let mut names = Vec::new();
    let mut note = |key: &'static str, matters: bool| {
        if matters && entry[key].is_truthy() {
            names.push(key);
        }
    };

    match layout {
        BookLayout::Card => {
            note(
                "case_sensitive",
                entry["extensions"]["case_sensitive"].is_null(),
            );
            note(
                "use_regex",
                entry["keys"]
                    .strings()
                    .iter()
                    .any(|key| is_bare_pattern(key)),
            );
        }
        BookLayout::NovelAi => note("forceActivation", true),
        BookLayout::Risu => note("useRegex", true),
        BookLayout::World | BookLayout::Agnai => {}
    }
    names
}

/// SillyTavern takes a key for a regex only if it stands between slashes.
fn is_bare_pattern(key: &str) -> bool {
    !key.starts_with('/') && key.contains(['\\', '|', '[', '*', '^'])
}
