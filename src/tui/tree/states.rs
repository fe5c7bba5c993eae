//! The form for states, which are named sets of switches.

use rustc_hash::FxHashSet;

use crate::model::{Edit, Refusal, State};
use crate::report::budget::signed;
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Dialog, Input, Menu, MenuEntry};

const TITLE: &str = "States";

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form(TITLE, app, entries))
}

pub fn is_open(app: &App) -> bool {
    matches!(app.dialogs.first(), Some(Dialog::Menu(menu)) if menu.title == TITLE)
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let states = &app.preset().states;
    let mut entries = Vec::new();
    for (name, state) in states.iter() {
        let chosen = name.clone();
        let entry = MenuEntry::new(name, move |app| apply(app, &chosen))
            .detail(summary(app, name, state))
            .help("Applies these switches, and leaves any others as they are.");
        entries.push(entry.closing());
    }

    entries.push(
        MenuEntry::new("Save the present switches…", save_as)
            .help("Those of regex scripts too. A name that is taken is saved over."),
    );
    entries.extend(partial_entries(app));
    if !states.is_empty() {
        entries.push(MenuEntry::new("Rename a state…", |app| {
            pick(app, "Rename which state?", rename)
        }));
        entries.push(MenuEntry::new("Delete a state…", |app| {
            pick(app, "Delete which state?", delete)
        }));
    }
    entries
}

/// The entries that save a state of only some switches.
fn partial_entries(app: &App) -> Vec<MenuEntry> {
    let saved = app.session.file().saved.switches();
    let changed = app.preset().switches().without(&saved);
    let choices = [
        ("Save only those flipped since the last save…", changed),
        (
            "Save only those of the selected rows…",
            selected_switches(app),
        ),
    ];

    let mut entries = Vec::new();
    for (label, state) in choices {
        if state.len() == 0 {
            continue;
        }
        let size = switch_count(&state);
        let ask = move |app: &mut App| {
            let state = state.clone();
            ask_name(app, move |name| Edit::State(name, Some(state.clone())))
        };
        let help =
            "Such a state leaves all other switches alone, so several can be in force at once.";
        entries.push(MenuEntry::new(label, ask).detail(size).help(help));
    }
    entries
}

/// The switches of the selected rows, and of all that is inside them.
fn selected_switches(app: &App) -> State {
    let preset = app.preset();
    let mut selected = FxHashSet::default();
    for index in preset.outermost(&app.tree.targets()) {
        for item in &preset.items[preset.subtree(index)] {
            selected.insert(&item.id);
        }
    }

    let mut state = preset.switches();
    state.items.retain(|(id, _)| selected.contains(id));
    state.scripts.clear();
    state
}

fn switch_count(state: &State) -> String {
    match state.len() {
        1 => "1 switch".to_owned(),
        count => format!("{count} switches"),
    }
}

/// How many items the state has on, and what applying it would change.
fn summary(app: &App, name: &str, state: &State) -> String {
    let on = state.items.iter().filter(|(_, on)| *on).count();
    let size = format!("{on} on of {}", state.items.len());
    let changes = app.preset().distance_to(name);
    if changes == 0 {
        return format!("{size} · as now");
    }

    let mut summary = format!("{size} · {} from now", counted(changes, "change"));
    if let Some(&tokens) = app.token_changes.latest.by_state.get(name)
        && let Some(shown) = &app.shown
    {
        let tokens = signed(tokens, shown.report.target.counts_exactly);
        summary += &format!(" · {tokens} tokens");
    }
    summary
}

fn apply(app: &mut App, name: &str) -> Outcome {
    app.edit(
        &format!("applying \"{name}\""),
        [Edit::ApplyState(name.to_owned())],
    )?;
    app.say(format!("Applied \"{name}\"."))
}

pub fn save_as(app: &mut App) -> Outcome {
    ask_name(app, Edit::SaveState)
}

fn ask_name(app: &mut App, edit_for: impl Fn(String) -> Edit + 'static) -> Outcome {
    app.open(Input::new("Name of the state", "", move |app, typed| {
        let name = name(typed)?;
        let verb = if app.preset().states.contains_key(&name) {
            "Replaced"
        } else {
            "Added"
        };
        app.edit("saving the state", [edit_for(name.clone())])?;
        app.say(format!(
            "{verb} the state \"{name}\". It is written with the preset."
        ))
    }))
}

fn pick(app: &mut App, title: &str, run: fn(&mut App, String) -> Outcome) -> Outcome {
    let entries = app
        .preset()
        .states
        .keys()
        .cloned()
        .map(|name| MenuEntry::new(name.clone(), move |app| run(app, name.clone())));
    app.open(Menu::list(title, entries.collect()))
}

fn rename(app: &mut App, old: String) -> Outcome {
    let ask = Input::new("New name of the state", &old.clone(), move |app, typed| {
        let new = name(typed)?;
        let states = &app.preset().states;
        if new != old && states.contains_key(&new) {
            return Err(Refusal(format!("\"{new}\" is taken")));
        }

        let state = states.get(&old).cloned();
        let edits = [Edit::State(old.clone(), None), Edit::State(new, state)];
        app.edit("renaming the state", edits)
    });
    app.open(ask.value())
}

fn delete(app: &mut App, name: String) -> Outcome {
    app.edit("deleting the state", [Edit::State(name, None)])
}
