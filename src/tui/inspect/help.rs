//! Lists and pages that explain: the palette, help and lore.

use crate::model::{Refusal, Source};
use crate::report::Report;
use crate::template::{MACROS, Macro};
use crate::tui::actions::{ACTIONS, Action, KeyScope, SCOPES};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::{Menu, MenuEntry, Page, Viewer};
use crate::tui::privacy;
use crate::tui::reload::watched_paths;
use crate::tui::theme::{self, Theme, Tone};

const EDITING_KEYS: [(&str, &str); 8] = [
    ("arrows", "Move; with Ctrl by word; with Shift select"),
    (
        "home end",
        "Start and end of the row; with Ctrl, of the text",
    ),
    ("^W ^K", "Erase the word before, the line after"),
    (
        "{{ or {",
        "List macros and variables, or slots; Tab completes",
    ),
    ("^J", "A line break in a form's text, where Enter accepts"),
    ("alt-b alt-f", "Back and forward by a word"),
    ("alt-d", "Erase the word after"),
    ("alt-a", "Select the whole text"),
];

const MARKS: &[(&str, &str)] = &[
    (
        "[x] [ ]",
        "On, off. Round brackets: only one of its group can be on",
    ),
    (
        "~120",
        "An estimate: the model's own tokenizer or rule is not at hand",
    ),
    (
        "+120",
        "What switching it on would add; the editor says how",
    ),
    ("md", "Its text is in an override"),
    ("@2", "It is placed at that depth"),
    ("\"storm\"", "What its rule found in the chat"),
    ("╔ ║ ╚", "A merge group: these rows are one message"),
    ("* •", "Unsaved; changed on disk"),
    ("!", "It has a problem, which the editor underlines"),
];

fn report(app: &App) -> Result<&Report, Refusal> {
    app.shown
        .as_ref()
        .map(|shown| &*shown.report)
        .ok_or(Refusal::new("the request is still being assembled"))
}

pub fn palette(app: &mut App) -> Outcome {
    let entry = |action: &'static Action| {
        let run = |app: &mut App| {
            if let KeyScope::In(pane) = action.scope {
                app.focus = pane;
            }
            action.perform(app)
        };
        MenuEntry::new(action.label, run)
            .detail(app.preferences.keymap.keys_of(action))
            .help(format!("In config.toml: [keys] {}", action.name))
    };
    app.open(Menu::list(
        "Commands",
        ACTIONS
            .iter()
            .filter(|action| privacy::allows(app, action.name))
            .map(entry)
            .collect(),
    ))
}

pub fn help(app: &mut App) -> Outcome {
    let row = |keys: &str, label: &str| (format!("  {keys:<15} {label}"), Tone::Text);
    let mut page = Page::new();
    for (title, scope) in SCOPES {
        page.push((title.to_owned(), Tone::Title));
        let keyed = ACTIONS
            .iter()
            .filter(|action| action.scope == scope)
            .map(|action| (app.preferences.keymap.keys_of(action), action.label));
        page.extend(
            keyed
                .map(|(keys, label)| row(if keys.is_empty() { "(palette)" } else { &keys }, label)),
        );
    }
    page.extend(EDITING_KEYS.map(|(keys, label)| row(keys, label)));
    page.push(("Marks".to_owned(), Tone::Title));
    page.extend(MARKS.iter().map(|(mark, meaning)| row(mark, meaning)));
    page.push(("Watched".to_owned(), Tone::Title));
    page.extend(
        watched_paths(app)
            .iter()
            .map(|path| (format!("  {}", path.display()), Tone::Text)),
    );
    page.push(("Drafts and earlier saves".to_owned(), Tone::Title));
    page.push((
        format!("  {}", app.sources.selection.folders.state.display()),
        Tone::Text,
    ));
    app.open(Viewer::new("Help", page))
}

pub fn macros(app: &mut App) -> Outcome {
    let entry = |known: &Macro| {
        let start = format!("{{{{{}{}", known.names[0], known.after_name());
        let insert = move |app: &mut App| {
            if app.focus == Pane::Editor {
                crate::tui::editor::typing::paste(app, &start)
            } else {
                Ok(())
            }
        };
        let aliases = if known.names.len() > 1 {
            format!(" Also: {}.", known.names[1..].join(", "))
        } else {
            String::new()
        };
        MenuEntry::new(known.usage(), insert)
            .detail(known.help)
            .help(format!("{}{aliases}", known.help))
    };
    app.open(Menu::list("Macros", MACROS.iter().map(entry).collect()))
}

/// Shows the first section of the request that `source` wrote.
fn show_source(source: Source) -> impl Fn(&mut App) -> Outcome {
    move |app| {
        let found = app.shown.as_ref().and_then(|shown| {
            Some((
                shown,
                shown
                    .sections
                    .iter()
                    .position(|section| section.origin.source == source)?,
            ))
        });
        if let Some((shown, section)) = found {
            app.preview.go_to_section(shown, section);
            app.focus = Pane::Preview;
        }
        Ok(())
    }
}

pub fn lore(app: &mut App) -> Outcome {
    let report = report(app)?;
    let mut rows: Vec<_> = report
        .assembly
        .ledger
        .lore
        .iter()
        .zip(&report.counts.lore)
        .enumerate()
        .collect();
    if rows.is_empty() {
        return app
            .say("The scene has no lorebook. Add --lorebook, --tavern or a card that has one.");
    }
    rows.sort_by_key(|(_, (row, _))| !row.is_active());
    let entries = rows.into_iter().map(|(index, (row, &tokens))| {
        let cost = if tokens > 0 {
            report.figure(tokens)
        } else {
            "-".to_owned()
        };
        let place = row
            .entry()
            .position
            .map_or(String::new(), |position| format!(", {position}"));
        let unsent = if row.is_active() && tokens == 0 {
            ", but its place is not sent"
        } else {
            ""
        };
        let help = format!(
            "{}{unsent}. In {}{place}. Keys: {}",
            row.reason,
            row.book.name,
            row.entry().keys.join(", ")
        );
        MenuEntry::new(row.title(), show_source(Source::Lore(index)))
            .detail(format!("{cost:>6}  {}{unsent}", row.reason))
            .help(help)
    });
    app.open(Menu::list("World Info", entries.collect()))
}

pub fn toggle_raw(app: &mut App) -> Outcome {
    app.preview.is_raw = !app.preview.is_raw;
    if app.areas.preview.is_empty() {
        app.focus = Pane::Preview;
    }
    Ok(())
}

pub fn themes(app: &mut App) -> Outcome {
    let entry = |(name, _): (&'static str, &str)| {
        let apply = move |app: &mut App| {
            app.preferences.theme = Theme::load(
                name,
                &app.sources.selection.folders,
                app.preferences.colors.or_as_in(&app.preferences.config),
            )?;
            Ok(())
        };
        MenuEntry::new(name, apply).help(format!(
            "To keep it, put theme = \"{name}\" in config.toml."
        ))
    };
    app.open(Menu::form("Themes", app, move |_| {
        theme::BUILT_IN.map(entry).into()
    }))
}
