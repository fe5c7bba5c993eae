//! Named sets of switches.

use crate::model::{Edit, Refusal, State};
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("States", app, |app| {
        let states = app.preset().states.iter().map(|(name, state)| {
            let (detail, name) = (summary(app, name, state), name.clone());
            MenuEntry::new(name.clone(), move |app| apply(app, &name))
                .detail(detail)
                .help("Applies these switches.")
                .closing()
        });
        let mut entries: Vec<MenuEntry> = states.collect();
        let has_states = !entries.is_empty();
        entries.push(
            MenuEntry::new("Save the present switches…", save_as)
                .help("Those of regex scripts too. A name that is taken is saved over."),
        );
        if has_states {
            entries.push(MenuEntry::new("Rename a state…", |app| {
                pick(app, "Rename which state?", rename)
            }));
            entries.push(MenuEntry::new("Delete a state…", |app| {
                pick(app, "Delete which state?", |app, name| {
                    app.edit("deleting the state", [Edit::State(name, None)])
                })
            }));
        }
        entries
    }))
}

fn summary(app: &App, name: &str, state: &State) -> String {
    let Ok(applied) = app.preset().edited([Edit::ApplyState(name.to_owned())]) else {
        return String::new();
    };
    let items = applied
        .items
        .iter()
        .zip(&app.preset().items)
        .filter(|(a, b)| a.enabled != b.enabled)
        .count();
    let flips = items
        + applied
            .scripts
            .iter()
            .zip(app.preset().scripts.iter())
            .filter(|(a, b)| a.enabled != b.enabled)
            .count();
    let on = state.items.iter().filter(|(_, on)| *on).count();
    if flips == 0 {
        format!("{on} on · as now")
    } else {
        format!("{on} on · {} from now", counted(flips, "change"))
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
    app.open(
        Input::new("New name of the state", &old.clone(), move |app, typed| {
            let (new, state) = (name(typed)?, app.preset().states.get(&old).cloned());
            if new != old && app.preset().states.contains_key(&new) {
                return Err(Refusal(format!("\"{new}\" is taken")));
            }
            app.edit(
                "renaming the state",
                [Edit::State(old.clone(), None), Edit::State(new, state)],
            )
        })
        .value(),
    )
}
