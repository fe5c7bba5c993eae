//! The lists that explain the app itself: the command palette, the help, the macros and the themes.

use crate::store::Config;
use crate::template::{MACROS, Macro};
use crate::tui::actions::{ACTIONS, Action, KeyScope, SCOPES};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::{Menu, MenuEntry, Page, Viewer};
use crate::tui::editor::typing;
use crate::tui::privacy;
use crate::tui::reload::watched_paths;
use crate::tui::theme::{self, Theme, Tone};

/// The actions that the help leads with, and what each is good for.
const FIRST_ACTIONS: [(&str, &str); 10] = [
    ("toggle", "Switch a prompt on or off"),
    ("edit", "Edit its text, or open its folder; Esc comes back"),
    ("find", "Find a prompt by its name or its text"),
    ("next-pane", "Go to the editor, and on to the request"),
    ("send", "Send the request, and read the model's reply"),
    ("open", "Open a preset, a card or a chat"),
    ("budget", "See where the tokens go"),
    ("undo", "Undo"),
    ("save", "Save"),
    ("palette", "Run any command by its name"),
];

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
    (
        "ctrl-up ctrl-down",
        "Back and forward by a paragraph; also alt-{ alt-}",
    ),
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
    ("user asst", "It is sent with that role, and not as system"),
    ("@2", "It is placed at that depth"),
    ("\"storm\"", "What its rule found in the chat"),
    ("╔ ║ ╚", "A merge group: these rows are one message"),
    ("* •", "Unsaved; changed on disk"),
    ("!", "It has a problem, which the editor underlines"),
];

pub fn palette(app: &mut App) -> Outcome {
    let entries = ACTIONS
        .iter()
        .filter(|action| privacy::allows(app, action.name))
        .map(|action| action_entry(app, action));
    app.open(Menu::list("Commands", entries.collect()))
}

fn action_entry(app: &App, action: &'static Action) -> MenuEntry {
    let run = |app: &mut App| {
        if let KeyScope::In(pane) = action.scope {
            app.focus = pane;
        }
        action.perform(app)
    };
    MenuEntry::new(action.label, run)
        .detail(app.preferences.keymap.keys_of(action))
        .help(format!("In config.toml: [keys] {}", action.name))
}

pub fn help(app: &mut App) -> Outcome {
    let heading = |title: &str| [(String::new(), Tone::Text), (title.to_owned(), Tone::Title)];
    let row = |keys: &str, label: &str| (format!("{keys}\t{label}"), Tone::Text);

    let keymap = &app.preferences.keymap;

    let mut page: Page = vec![("Start here".to_owned(), Tone::Title)];
    for (name, label) in FIRST_ACTIONS {
        if let Some(key) = keymap.key_for(name, Pane::Tree) {
            page.push(row(&key.to_string(), label));
        }
    }

    for (title, scope) in SCOPES {
        page.extend(heading(title));
        for action in ACTIONS.iter().filter(|action| action.scope == scope) {
            let keys = keymap.keys_of(action);
            let keys = if keys.is_empty() { "(palette)" } else { &keys };
            page.push(row(keys, action.label));
        }
    }
    page.extend(EDITING_KEYS.map(|(keys, label)| row(keys, label)));

    page.extend(heading("Marks"));
    page.extend(MARKS.iter().map(|(mark, meaning)| row(mark, meaning)));

    page.extend(heading("Watched"));
    for path in watched_paths(app) {
        page.push((format!("  {}", path.display()), Tone::Text));
    }

    page.extend(heading("Drafts and earlier saves"));
    let state = &app.sources.selection.folders.state;
    page.push((format!("  {}", state.display()), Tone::Text));
    app.open(Viewer::glossary("Help", page))
}

pub fn macros(app: &mut App) -> Outcome {
    let entries = MACROS.iter().map(macro_entry).collect();
    app.open(Menu::list("Macros", entries))
}

/// Chosen from the editor, the entry inserts the start of the macro.
fn macro_entry(known: &Macro) -> MenuEntry {
    let mut help = known.help.to_owned();
    if known.names.len() > 1 {
        help += &format!(" Also: {}.", known.names[1..].join(", "));
    }

    let start = format!("{{{{{}{}", known.names[0], known.after_name());
    let insert = move |app: &mut App| match app.focus {
        Pane::Editor => typing::paste(app, &start),
        _ => Ok(()),
    };
    MenuEntry::new(known.usage(), insert)
        .detail(known.help)
        .help(help)
}

pub fn themes(app: &mut App) -> Outcome {
    let mut menu = Menu::form("Themes", app, |_| {
        theme::BUILT_IN.map(|(name, _)| theme_entry(name)).into()
    });
    menu.shows_panes = true;
    app.open(menu)
}

fn theme_entry(name: &'static str) -> MenuEntry {
    let apply = move |app: &mut App| {
        let preferences = &mut app.preferences;
        let colors = preferences.colors.or_as_in(&preferences.config);
        preferences.theme = Theme::load(name, &app.sources.selection.folders, colors)?;
        Ok(Config::keep(&app.sources.selection.folders, "theme", name)?)
    };
    MenuEntry::new(name, apply).help("Enter shows it, and keeps it in config.toml.")
}
