//! The forms for a preset's own role names, and for role presets.

use strum::IntoEnumIterator;

use crate::model::{Edit, Preset, ROLE_PRESETS, Refusal, Role, RoleMap, Setting, SettingValue};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{name, next_of};
use crate::tui::dialog::{Input, Menu, MenuEntry};

/// The three roles, then the preset's own.
pub fn names(preset: &Preset) -> Vec<String> {
    Role::iter()
        .map(|role| role.to_string())
        .chain(preset.roles.keys().cloned())
        .collect()
}

/// The name after `present`, and round to the first again.
pub fn next_name(preset: &Preset, present: &str) -> String {
    let mut names = names(preset);
    names.swap_remove(
        names
            .iter()
            .position(|known| known == present)
            .map_or(0, |at| (at + 1) % names.len()),
    )
}

fn editing(label: impl Into<String>, edit: Edit) -> MenuEntry {
    MenuEntry::new(label, move |app| {
        app.edit("the change of roles", [edit.clone()])
    })
}

fn using(name: Option<&str>) -> Edit {
    Edit::Setting(
        Setting::RolePreset,
        name.map(|name| SettingValue::Text(name.to_owned())),
    )
}

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("Roles", app, |app| {
        let preset = app.preset();
        let mut entries = vec![MenuEntry::new("New role name", new_role).help("A name of your own, such as narrator.")];
        for (name, &role) in &preset.roles {
            entries.push(
                editing(name, Edit::Role(name.clone(), Some(next_of(role)))).detail(format!("stands for {role}")),
            );
            let removal = editing(format!("  remove {name}"), Edit::Role(name.clone(), None));
            entries.push(removal.help(format!("Its items take the role {role}.")));
        }
        entries
            .push(MenuEntry::new("New role preset", new_role_preset).help("A table of which role each name is sent as."));
        let in_use = preset.settings.text(Setting::RolePreset);
        let built_in =
            ROLE_PRESETS.iter().map(|(name, _)| *name).filter(|name| !preset.role_presets.contains_key(*name));
        entries.extend(built_in.chain(preset.role_presets.keys().map(String::as_str)).map(|name| {
            let (mark, edit) = if name == in_use { ("(•)", using(None)) } else { ("( )", using(Some(name))) };
            let (switch, own) = (editing(format!("{mark} {name}"), edit), name.to_owned());
            let pairs = table(preset, name).into_iter().map(|(name, role)| format!("{name} as {role}"));
            let entry = match preset.role_presets.contains_key(name) {
                true => MenuEntry {
                    switch: Some(switch.run),
                    ..MenuEntry::new(switch.label, move |app| open_role_preset(app, own.clone()))
                }
                .help("Space puts it in use or out of use. Enter edits it."),
                false => switch
                    .help("Space puts it in use or out of use. A new role preset starts as a copy of the one in use."),
            };
            entry.detail(pairs.collect::<Vec<_>>().join(", "))
        }));
        entries
    }))
}

fn table(preset: &Preset, name: &str) -> RoleMap {
    let built_in = ROLE_PRESETS
        .iter()
        .filter(|(known, _)| *known == name)
        .flat_map(|(_, pairs)| *pairs);
    let built_in = || {
        built_in
            .map(|&(name, role)| (name.to_owned(), role))
            .collect()
    };
    preset
        .role_presets
        .get(name)
        .cloned()
        .unwrap_or_else(built_in)
}

fn new_role(app: &mut App) -> Outcome {
    app.open(Input::new(
        "Name of the new role",
        "narrator",
        |app, typed| match name(typed)? {
            name if names(app.preset()).contains(&name) => {
                Err(Refusal(format!("there is a role \"{name}\" already")))
            }
            name => app.edit("the new role", [Edit::Role(name, Some(Role::System))]),
        },
    ))
}

fn new_role_preset(app: &mut App) -> Outcome {
    app.open(Input::new(
        "Name of the new role preset",
        "mine",
        |app, typed| {
            let (name, preset) = (name(typed)?, app.preset());
            if preset.has_role_preset(&name) {
                return Err(Refusal(format!(
                    "there is a role preset \"{name}\" already"
                )));
            }
            let copy = table(preset, preset.settings.text(Setting::RolePreset));
            app.edit(
                "the new role preset",
                [
                    Edit::RolePreset(name.clone(), Some(copy)),
                    using(Some(&name)),
                ],
            )?;
            if app.preset().has_role_preset(&name) {
                open_role_preset(app, name)
            } else {
                Ok(())
            }
        },
    ))
}

fn open_role_preset(app: &mut App, title: String) -> Outcome {
    app.open(Menu::form(
        format!("Role preset \"{title}\""),
        app,
        move |app| {
            let (preset, pairs) = (app.preset(), table(app.preset(), &title));
            let entry = |name: String| {
                let usual = preset
                    .roles
                    .get(&name)
                    .copied()
                    .or(name.parse().ok())
                    .unwrap_or_default();
                let role = pairs
                    .get(&name)
                    .or(pairs.get(<&str>::from(usual)))
                    .copied()
                    .unwrap_or(usual);
                let next = pairs
                    .clone()
                    .into_iter()
                    .chain([(name.clone(), next_of(role))])
                    .collect();
                editing(name, Edit::RolePreset(title.clone(), Some(next)))
                    .detail(format!("is sent as {role}"))
            };
            let removal = editing(
                "Delete this role preset",
                Edit::RolePreset(title.clone(), None),
            )
            .closing();
            names(preset)
                .into_iter()
                .map(entry)
                .chain([removal])
                .collect()
        },
    ))
}
