//! What two presets hold around their items.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use super::DiffEntry;
use crate::model::describe::{describe_roles, describe_rule, describe_setting, describe_tool};
use crate::model::{ItemId, Preset, Setting, SettingValue, State};
use crate::upgrade::Pairs;

/// What a preset keeps by name, each in words. `name_of` gives items the same names on both sides.
fn named(
    preset: &Preset,
    name_of: impl Fn(&ItemId) -> String,
    lists_models: bool,
) -> BTreeMap<String, String> {
    // Spelled out, so that a new field must be given a place.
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
        owner: _,
        items: _,
    } = preset;
    let state = |state: &State| {
        let script = |id: &String| {
            scripts
                .iter()
                .find(|script| script.id == *id)
                .map_or(id, |script| &script.name)
                .clone()
        };
        let switches = state
            .items
            .iter()
            .map(|(id, on)| (name_of(id), on))
            .chain(state.scripts.iter().map(|(id, on)| (script(id), on)));
        let lines: BTreeSet<String> = switches
            .map(|(name, &on)| format!("{name}: {}\n", SettingValue::Flag(on)))
            .collect();
        lines.into_iter().collect::<String>()
    };
    let models = settings
        .models
        .iter()
        .filter(|_| lists_models)
        .map(|(provider, model)| (format!("Model for {provider}"), model.clone()));
    let whole = [
        ("Syntax", syntax.to_string()),
        (
            "SillyTavern's defaults and quirks",
            SettingValue::Flag(*compat).to_string(),
        ),
        ("Default rule", describe_rule(default_rule)),
        ("Ignored problems", ignore.join(", ")),
    ];
    let groups = merges.iter().map(|group| {
        (
            format!(
                "Merge group from \"{}\" to \"{}\"",
                name_of(&group.first),
                name_of(&group.last)
            ),
            group.role.clone(),
        )
    });
    models
        .chain(whole.map(|(name, value)| (name.to_owned(), value)))
        .chain(groups)
        .chain(
            roles
                .iter()
                .map(|(name, role)| (format!("Role \"{name}\""), role.to_string())),
        )
        .chain(
            role_presets
                .iter()
                .map(|(name, map)| (format!("Role preset \"{name}\""), describe_roles(map))),
        )
        .chain(
            tools
                .iter()
                .map(|tool| (format!("Tool \"{}\"", tool.name), describe_tool(tool))),
        )
        .chain(
            states
                .iter()
                .map(|(name, each)| (format!("State \"{name}\""), state(each))),
        )
        .collect()
}

pub fn settings(sides @ [a, b]: [&Preset; 2], pairs: &Pairs, is_one_kind: bool) -> Vec<DiffEntry> {
    let setting = |setting: Setting| {
        let [old, new] = sides.map(|Preset { settings, .. }| match setting {
            // One kind names a model for each provider, and another only the one in use.
            Setting::Model if !is_one_kind => Some(SettingValue::Text(
                settings.model(&settings.provider()).to_owned(),
            )),
            _ => settings.values.get(&setting).cloned(),
        });
        let shown =
            [&old, &new].map(|value| value.as_ref().map(|value| describe_setting(setting, value)));
        let differs = shown[0] != shown[1] || (setting == Setting::IncludeBody && old != new);
        differs.then(|| DiffEntry::setting(setting.label(), shown))?
    };
    let names: [FxHashMap<&ItemId, &String>; 2] = [
        a.items
            .iter()
            .zip(&pairs.forward)
            .map(|(item, found)| (&item.id, found.map_or(&item.name, |at| &b.items[at].name)))
            .collect(),
        b.items.iter().map(|item| (&item.id, &item.name)).collect(),
    ];
    let tables = [0, 1].map(|side| {
        named(
            sides[side],
            |id| {
                names[side]
                    .get(id)
                    .map_or(id.to_string(), |&name| name.clone())
            },
            is_one_kind,
        )
    });
    let keys: BTreeSet<&String> = tables.iter().flat_map(BTreeMap::keys).collect();
    let entries = keys
        .into_iter()
        .filter(|key| tables[0].get(*key) != tables[1].get(*key));
    let entries = entries.filter_map(|key| {
        DiffEntry::setting(key, tables.each_ref().map(|table| table.get(key).cloned()))
    });
    Setting::iter().filter_map(setting).chain(entries).collect()
}
