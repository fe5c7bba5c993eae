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
    let names = names(preset);
    let next = match names.iter().position(|known| known == present) {
        Some(at) => (at + 1) % names.len(),
        None => 0,
    };
    names[next].clone()
}

fn editing(label: impl Into<String>, edit: Edit) -> MenuEntry {
    MenuEntry::editing(label, "the change of roles", edit)
}

/// The edit that puts a role preset in use, or with `None`, none.
fn using(name: Option<&str>) -> Edit {
    let value = name.map(|name| SettingValue::Text(name.to_owned()));
    Edit::Setting(Setting::RolePreset, value)
}

pub fn open(app: &mut App) -> Outcome {
    app.open(Menu::form("Roles", app, entries))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let preset = app.preset();
    let new = MenuEntry::new("New role name", |app| {
        app.open(Input::new("Name of the new role", "narrator", add_role))
    });
    let mut entries = vec![new.help("A name of your own, such as narrator.")];
    for (name, &role) in &preset.roles {
        let step = editing(name, Edit::Role(name.clone(), Some(next_of(role))));
        entries.push(step.detail(format!("stands for {role}")));
        let removal = editing(format!("  remove {name}"), Edit::Role(name.clone(), None));
        entries.push(removal.help(format!("Its items take the role {role}.")));
    }

    let new = MenuEntry::new("New role preset", |app| {
        app.open(Input::new(
            "Name of the new role preset",
            "mine",
            add_role_preset,
        ))
    });
    entries.push(new.help("A table of which role each name is sent as."));
    for (name, _) in ROLE_PRESETS {
        if !preset.role_presets.contains_key(name) {
            entries.push(role_preset_entry(preset, name));
        }
    }
    for name in preset.role_presets.keys() {
        entries.push(role_preset_entry(preset, name));
    }
    entries
}

fn role_preset_entry(preset: &Preset, name: &str) -> MenuEntry {
    let switch = if name == preset.settings.text(Setting::RolePreset) {
        editing(format!("(•) {name}"), using(None))
    } else {
        editing(format!("( ) {name}"), using(Some(name)))
    };
    let pairs: Vec<String> = table(preset, name)
        .into_iter()
        .map(|(name, role)| format!("{name} as {role}"))
        .collect();
    let detail = pairs.join(", ");

    // A built-in one cannot be edited, so Enter switches it too.
    if !preset.role_presets.contains_key(name) {
        let help = "Space puts it in use or out of use. A new role preset starts as a copy of the one in use.";
        return switch.detail(detail).help(help);
    }

    let name = name.to_owned();
    let mut entry = MenuEntry::new(switch.label, move |app| open_role_preset(app, name.clone()))
        .detail(detail)
        .help("Space puts it in use or out of use. Enter edits it.");
    entry.switch = Some(switch.run);
    entry
}

/// The preset's own role preset of that name, or else the built-in one.
fn table(preset: &Preset, name: &str) -> RoleMap {
    if let Some(own) = preset.role_presets.get(name) {
        return own.clone();
    }
    ROLE_PRESETS
        .iter()
        .filter(|(known, _)| *known == name)
        .flat_map(|(_, pairs)| *pairs)
        .map(|&(name, role)| (name.to_owned(), role))
        .collect()
}

fn add_role(app: &mut App, typed: &str) -> Outcome {
    let name = name(typed)?;
    if names(app.preset()).contains(&name) {
        return Err(Refusal(format!("there is a role \"{name}\" already")));
    }
    app.edit("the new role", [Edit::Role(name, Some(Role::System))])
}

fn add_role_preset(app: &mut App, typed: &str) -> Outcome {
    let name = name(typed)?;
    let preset = app.preset();
    if preset.has_role_preset(&name) {
        return Err(Refusal(format!(
            "there is a role preset \"{name}\" already"
        )));
    }

    let copy = table(preset, preset.settings.text(Setting::RolePreset));
    let edits = [
        Edit::RolePreset(name.clone(), Some(copy)),
        using(Some(&name)),
    ];
    app.edit("the new role preset", edits)?;
    if app.preset().has_role_preset(&name) {
        open_role_preset(app, name)?;
    }
    Ok(())
}

fn open_role_preset(app: &mut App, name: String) -> Outcome {
    let title = format!("Role preset \"{name}\"");
    app.open(Menu::form(title, app, move |app| {
        mapping_entries(app.preset(), &name)
    }))
}

fn mapping_entries(preset: &Preset, role_preset: &str) -> Vec<MenuEntry> {
    let table = table(preset, role_preset);
    let mut entries = Vec::new();
    for name in names(preset) {
        let role = sent_as(preset, &table, &name);
        let mut next = table.clone();
        next.insert(name.clone(), next_of(role));
        let edit = Edit::RolePreset(role_preset.to_owned(), Some(next));
        entries.push(editing(name, edit).detail(format!("is sent as {role}")));
    }

    let removal = Edit::RolePreset(role_preset.to_owned(), None);
    entries.push(editing("Delete this role preset", removal).closing());
    entries
}

/// A name that the table lacks goes the way of the role that it stands for.
fn sent_as(preset: &Preset, table: &RoleMap, name: &str) -> Role {
    let usual = match preset.roles.get(name) {
        Some(&role) => role,
        None => name.parse().unwrap_or_default(),
    };
    let mapped = table.get(name).or(table.get(<&str>::from(usual)));
    mapped.copied().unwrap_or(usual)
}
