//! The differences in what two presets hold besides items and scripts: settings, roles, tools and states.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use super::DiffEntry;
use crate::model::describe::{describe_roles, describe_rule, describe_setting, describe_tool};
use crate::model::{ItemId, Preset, RegexScript, Setting, SettingValue, State};
use crate::upgrade::Pairs;

/// The name of each item by its id. An item that both presets have is called by its new name in both.
type ItemNames<'a> = FxHashMap<&'a ItemId, &'a String>;

fn item_name(names: &ItemNames, id: &ItemId) -> String {
    match names.get(id) {
        Some(&name) => name.clone(),
        None => id.to_string(),
    }
}

/// Everything but the `Setting`s, as a label and a value in words.
fn labelled_values(
    preset: &Preset,
    names: &ItemNames,
    lists_models: bool,
) -> BTreeMap<String, String> {
    // Every field is named, so that a new field must be given a place.
    let Preset {
        syntax,
        compat,
        settings,
        scripts,
        states,
        roles,
        role_presets,
        merges,
        default_rule,
        tools,
        ignore,
        name: _,
        format: _,
        prompt_file: _,
        owner: _,
        items: _,
    } = preset;

    let mut values = BTreeMap::from([
        ("Syntax".to_owned(), syntax.to_string()),
        (
            "SillyTavern's defaults and quirks".to_owned(),
            SettingValue::Flag(*compat).to_string(),
        ),
        ("Default rule".to_owned(), describe_rule(default_rule)),
        ("Ignored problems".to_owned(), ignore.join(", ")),
    ]);
    if lists_models {
        for (provider, model) in &settings.models {
            values.insert(format!("Model for {provider}"), model.clone());
        }
    }
    for group in merges {
        let first = item_name(names, &group.first);
        let last = item_name(names, &group.last);
        values.insert(
            format!("Merge group from \"{first}\" to \"{last}\""),
            group.role.clone(),
        );
    }
    for (name, role) in roles {
        values.insert(format!("Role \"{name}\""), role.to_string());
    }
    for (name, map) in role_presets {
        values.insert(format!("Role preset \"{name}\""), describe_roles(map));
    }
    for tool in tools.iter() {
        values.insert(format!("Tool \"{}\"", tool.name), describe_tool(tool));
    }
    for (name, state) in states.iter() {
        values.insert(
            format!("State \"{name}\""),
            describe_state(state, scripts, names),
        );
    }
    values
}

/// A state's switches, one to a line and sorted by name.
fn describe_state(state: &State, scripts: &[RegexScript], names: &ItemNames) -> String {
    let line = |name: &str, on: bool| format!("{name}: {}\n", SettingValue::Flag(on));
    let mut lines = BTreeSet::new();
    for (id, on) in &state.items {
        lines.insert(line(&item_name(names, id), *on));
    }
    for (id, on) in &state.scripts {
        let name = match scripts.iter().find(|script| script.id == *id) {
            Some(script) => &script.name,
            None => id,
        };
        lines.insert(line(name, *on));
    }
    lines.into_iter().collect()
}

fn changed_setting(setting: Setting, sides: [&Preset; 2], same_format: bool) -> Option<DiffEntry> {
    let [old, new] = sides.map(|Preset { settings, .. }| match setting {
        // One format names a model for each provider, and another only the one in use.
        Setting::Model if !same_format => {
            let model = settings.model(&settings.provider());
            Some(SettingValue::Text(model.to_owned()))
        }
        _ => settings.values.get(&setting).cloned(),
    });

    let shown = [&old, &new].map(|value| Some(describe_setting(setting, value.as_ref()?)));
    let differs_unseen = setting == Setting::IncludeBody && old != new;
    if shown[0] == shown[1] && !differs_unseen {
        return None;
    }
    DiffEntry::setting(setting.label(), shown)
}

pub fn settings(
    sides @ [old, new]: [&Preset; 2],
    pairs: &Pairs,
    same_format: bool,
) -> Vec<DiffEntry> {
    let mut changes: Vec<DiffEntry> = Setting::iter()
        .filter_map(|setting| changed_setting(setting, sides, same_format))
        .collect();

    let mut old_names = ItemNames::default();
    for (item, matched) in old.items.iter().zip(&pairs.forward) {
        let name = match matched {
            Some(index) => &new.items[*index].name,
            None => &item.name,
        };
        old_names.insert(&item.id, name);
    }
    let new_names = new
        .items
        .iter()
        .map(|item| (&item.id, &item.name))
        .collect();

    let old_values = labelled_values(old, &old_names, same_format);
    let new_values = labelled_values(new, &new_names, same_format);
    let labels: BTreeSet<&String> = old_values.keys().chain(new_values.keys()).collect();
    for label in labels {
        let values = [
            old_values.get(label).cloned(),
            new_values.get(label).cloned(),
        ];
        if values[0] != values[1] {
            changes.extend(DiffEntry::setting(label, values));
        }
    }
    changes
}
