//! Merges what a preset holds beside its tree and scripts: its name, settings, states, roles, tools and default rule.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::collections::{choose, merge_maps, merge_order};
use super::{Conflict, ConflictKey};
use crate::model::describe::{describe_roles, describe_rule, describe_tool};
use crate::model::{Edit, Preset, Role, RoleMap, Rule, Setting, Settings, State, Syntax, Tool};

/// Merges one property of the preset itself.
fn merge_property<T: PartialEq + Clone>(
    field: &'static str,
    sides: [&T; 3],
    describe: fn(&T) -> String,
    edit: fn(T) -> Edit,
    conflicts: &mut Vec<Conflict>,
) -> T {
    let [_, mine, theirs] = sides;
    let chosen = choose(sides);
    if chosen.is_conflict {
        conflicts.push(Conflict {
            key: ConflictKey::new("", field),
            subject: format!("The {field}"),
            values: Some([describe(theirs), describe(mine)]),
            take_theirs: edit(theirs.clone()),
        });
    }
    chosen.value.clone()
}

pub fn merge_name(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> String {
    let names = sides.map(|side| &side.name);
    merge_property("preset's name", names, String::clone, Edit::Name, conflicts)
}

pub fn merge_syntax(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> Syntax {
    let syntaxes = sides.map(|side| &side.syntax);
    merge_property(
        "syntax",
        syntaxes,
        Syntax::to_string,
        Edit::Syntax,
        conflicts,
    )
}

pub fn merge_default_rule(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> Rule {
    let rules = sides.map(|side| &side.default_rule);
    merge_property(
        "default rule",
        rules,
        describe_rule,
        Edit::DefaultRule,
        conflicts,
    )
}

/// A kind of thing that a preset keeps by name.
struct NamedTable<V> {
    /// For a conflict's key. It differs from every label of an item's field.
    field: &'static str,
    noun: &'static str,
    describe: fn(&V) -> String,
    edit: fn(String, Option<V>) -> Edit,
}

const ROLES: NamedTable<Role> = NamedTable {
    field: "declared role",
    noun: "role",
    describe: Role::to_string,
    edit: Edit::Role,
};

const ROLE_PRESETS: NamedTable<RoleMap> = NamedTable {
    field: "role preset",
    noun: "role preset",
    describe: describe_roles,
    edit: Edit::RolePreset,
};

const TOOLS: NamedTable<Tool> = NamedTable {
    field: "tool",
    noun: "tool",
    describe: describe_tool,
    edit: Edit::Tool,
};

impl<V: PartialEq + Clone> NamedTable<V> {
    fn merge(
        &self,
        sides: [&BTreeMap<String, V>; 3],
        conflicts: &mut Vec<Conflict>,
    ) -> BTreeMap<String, V> {
        merge_maps(sides, |name, theirs| {
            conflicts.push(self.conflict(name, sides[1].get(name), theirs));
        })
    }

    fn conflict(&self, name: &str, mine: Option<&V>, theirs: Option<&V>) -> Conflict {
        let values = [theirs, mine].map(|value| match value {
            Some(value) => (self.describe)(value),
            None => "(deleted)".to_owned(),
        });
        Conflict {
            key: ConflictKey::new(name, self.field),
            subject: format!("The {} \"{name}\"", self.noun),
            values: Some(values),
            take_theirs: (self.edit)(name.to_owned(), theirs.cloned()),
        }
    }
}

pub fn merge_roles(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> RoleMap {
    ROLES.merge(sides.map(|side| &side.roles), conflicts)
}

pub fn merge_role_presets(
    sides: [&Preset; 3],
    conflicts: &mut Vec<Conflict>,
) -> BTreeMap<String, RoleMap> {
    ROLE_PRESETS.merge(sides.map(|side| &side.role_presets), conflicts)
}

pub fn merge_tools(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> Vec<Tool> {
    let by_name: [BTreeMap<String, Tool>; 3] = sides.map(|side| {
        let tools = side.tools.iter();
        tools
            .map(|tool| (tool.name.clone(), tool.clone()))
            .collect()
    });
    let mut merged = TOOLS.merge(by_name.each_ref(), conflicts);

    let orders = sides.map(|side| side.tools.iter().map(|tool| &tool.name).collect());
    merge_order(&orders, &FxHashSet::default())
        .into_iter()
        .filter_map(|name| merged.remove(name))
        .collect()
}

/// A role that one side removed stays if the other side put it to use, since the saved file would not open without it.
pub fn keep_roles_in_use(
    merged: &mut Preset,
    [_, mine, theirs]: [&Preset; 3],
    conflicts: &mut Vec<Conflict>,
) {
    for (name, role) in mine.roles.iter().chain(&theirs.roles) {
        let is_used = merged.items.iter().any(|item| item.role == *name)
            || merged.merges.iter().any(|group| group.role == *name);
        if !is_used || merged.role(name).is_some() {
            continue;
        }

        merged.roles.insert(name.clone(), *role);
        if mine.roles.contains_key(name) {
            conflicts.push(ROLES.conflict(name, Some(role), None));
        }
    }
}

pub fn merge_settings(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> Settings {
    let mine = &sides[1].settings;

    let values = merge_maps(
        sides.map(|side| &side.settings.values),
        |&setting, theirs| {
            let (table, key) = setting.key();
            let values = [theirs, mine.values.get(&setting)]
                .map(|value| value.map(ToString::to_string).unwrap_or_default());
            // The extra body may hold a secret.
            let values = if setting == Setting::IncludeBody {
                None
            } else {
                Some(values)
            };
            conflicts.push(Conflict {
                key: ConflictKey::new(&format!("{table}.{key}"), "setting"),
                subject: setting.label().to_owned(),
                values,
                take_theirs: Edit::Setting(setting, theirs.cloned()),
            });
        },
    );

    let models = merge_maps(
        sides.map(|side| &side.settings.models),
        |provider, theirs| {
            let values = theirs.cloned().zip(mine.models.get(provider).cloned());
            conflicts.push(Conflict {
                key: ConflictKey::new(&provider.to_string(), "model"),
                subject: format!("Model for {provider}"),
                values: values.map(Into::into),
                take_theirs: Edit::ModelFor(provider.clone(), theirs.cloned()),
            });
        },
    );

    Settings { values, models }
}

pub fn merge_states(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> BTreeMap<String, State> {
    merge_maps(sides.map(|side| &*side.states), |name, theirs| {
        conflicts.push(Conflict {
            key: ConflictKey::new(name, "state"),
            subject: format!("State \"{name}\""),
            values: None,
            take_theirs: Edit::State(name.clone(), theirs.cloned()),
        });
    })
}
