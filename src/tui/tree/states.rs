//! The form for states, which are named sets of switches.

use crate::model::{Edit, Refusal, State};
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("States", app, entries))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let states = &app.preset().states;
    let mut entries = Vec::new();
    for (name, state) in states.iter() {
        let chosen = name.clone();
        let entry = MenuEntry::new(name, move |app| apply(app, &chosen))
            .detail(summary(app, name, state))
            .help("Applies these switches.");
        entries.push(entry.closing());
    }

    entries.push(
        MenuEntry::new("Save the present switches…", save_as)
            .help("Those of regex scripts too. A name that is taken is saved over."),
    );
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

/// How many items the state has on, and how many switches applying it would change.
fn summary(app: &App, name: &str, state: &State) -> String {
    let preset = app.preset();
    let Ok(applied) = preset.edited([Edit::ApplyState(name.to_owned())]) else {
        return String::new();
    };

    let items = applied.items.iter().zip(&preset.items);
    let scripts = applied.scripts.iter().zip(preset.scripts.iter());
    let changes = items.filter(|(a, b)| a.enabled != b.enabled).count()
        + scripts.filter(|(a, b)| a.enabled != b.enabled).count();

    let on = state.items.iter().filter(|(_, on)| *on).count();
    if changes == 0 {
        format!("{on} on · as now")
    } else {
        format!("{on} on · {} from now", counted(changes, "change"))
    }
}

fn apply(app: &mut App, name: &str) -> Outcome {
    app.edit(
        &format!("applying \"{name}\""),
        [Edit::ApplyState(name.to_owned())],
    )?;
    app.say(format!("Applied \"{name}\"."))
}

pub fn save_as(app: &mut App) -> Outcome {
    app.open(Input::new("Name of the state", "", |app, typed| {
        let name = name(typed)?;
        let verb = if app.preset().states.contains_key(&name) {
            "Replaced"
        } else {
            "Added"
        };
        app.edit("saving the state", [Edit::SaveState(name.clone())])?;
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
