//! Guesses the author's old version, where the user has none.
//!
//! The guess credits me with my switches and with whatever only I have, and the author with every other difference.
//! Those differences are listed, since any of them may be my work.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::rows::{by_id, tools_by_name};
use super::{Resolution, Upgrade, UpgradeQuestion};
use crate::model::describe::{
    describe_field, describe_roles, describe_rule, describe_setting, describe_tool,
};
use crate::model::{Edit, Field, Item, Preset, Role, Settings};

/// What an upgrade calls the default rule.
pub const DEFAULT_RULE: &str = "The rule \"default\"";

impl Upgrade {
    pub(super) fn assume_old(&mut self, mine: &Preset, new: &Preset) -> Preset {
        let mut old = mine.clone();
        self.assume_old_rows(&mut old, new);
        self.assume_old_settings(Arc::make_mut(&mut old.settings), &new.settings);
        old.scripts = Arc::new(self.assume_old_scripts(&mine.scripts, &new.scripts));
        self.assume_old_tables(&mut old, new);

        old.merges.retain(|group| new.merges.contains(group));
        old.states = Arc::default();
        old.ignore.clear();
        old
    }

    /// `old` starts as a copy of mine, here and in the steps below.
    fn assume_old_rows(&mut self, old: &mut Preset, new: &Preset) {
        let theirs = by_id(new);
        let my_real_rows = by_id(&old.without_drawn_folders());
        let their_real_rows = by_id(&new.without_drawn_folders());
        old.items
            .retain(|item| theirs.contains_key(&item.id) || item.is_drawn_folder());

        for item in old.items.iter_mut().map(Arc::make_mut) {
            let their = theirs.get(&item.id);
            item.enabled = their.is_none_or(|their| their.enabled);
            let (Some(my), Some(their)) = (my_real_rows.get(&item.id), their) else {
                // On a drawn folder, what either side has set is its own.
                item.category = None;
                item.limit = None;
                item.ignore.clear();
                continue;
            };

            item.listed = their.listed;
            item.override_text = None;
            self.list_field_differences(item, their);

            // What I put in a folder of my own stays there.
            let is_in_my_folder = my
                .parent
                .as_ref()
                .is_some_and(|id| !theirs.contains_key(id));
            if is_in_my_folder {
                let their_row = their_real_rows.get(&item.id);
                item.parent = their_row.and_then(|row| row.parent.clone());
            }
        }
    }

    fn list_field_differences(&mut self, item: &mut Item, their_item: &Item) {
        for (my, their) in item.fields().into_iter().zip(their_item.fields()) {
            match my {
                _ if my == their => {}
                Field::Name(_) | Field::Closes(_) => {}
                // Variants are a user's doing, and go with the text that is in use.
                Field::Variants(_) if their_item.variants.is_empty() => item.set(their),
                _ => self.questions.push(UpgradeQuestion::difference(
                    Some(&item.id),
                    format!("The {} of \"{}\"", my.label(), item.name),
                    [Some(describe_field(&my)), Some(describe_field(&their))],
                    Resolution::Edit(Edit::Set(item.id.clone(), my)),
                )),
            }
        }
    }

    fn assume_old_settings(&mut self, old: &mut Settings, new: &Settings) {
        for (&setting, my, their) in keep_shared(&mut old.values, &new.values) {
            let sides = [my, their].map(|value| describe_setting(setting, value));
            let take_mine = Edit::Setting(setting, Some(my.clone()));
            self.list_difference(setting.label().to_owned(), sides, take_mine);
        }
        for (provider, my, their) in keep_shared(&mut old.models, &new.models) {
            let sides = [my.clone(), their.clone()];
            let take_mine = Edit::ModelFor(provider.clone(), Some(my.clone()));
            self.list_difference(format!("Model for {provider}"), sides, take_mine);
        }
    }

    fn assume_old_tables(&mut self, old: &mut Preset, new: &Preset) {
        for (name, my, their) in keep_shared(&mut old.roles, &new.roles) {
            let sides = [my, their].map(Role::to_string);
            let take_mine = Edit::Role(name.clone(), Some(*my));
            self.list_difference(format!("The role \"{name}\""), sides, take_mine);
        }

        for (name, my, their) in keep_shared(&mut old.role_presets, &new.role_presets) {
            let sides = [my, their].map(describe_roles);
            let take_mine = Edit::RolePreset(name.clone(), Some(my.clone()));
            self.list_difference(format!("The role preset \"{name}\""), sides, take_mine);
        }

        if old.default_rule != new.default_rule {
            let sides = [&old.default_rule, &new.default_rule].map(describe_rule);
            let take_mine = Edit::DefaultRule(old.default_rule.clone());
            self.list_difference(DEFAULT_RULE.to_owned(), sides, take_mine);
        }

        let their_tools = tools_by_name(new);
        for (name, my, their) in keep_shared(&mut tools_by_name(old), &their_tools) {
            let sides = [my, their].map(describe_tool);
            let take_mine = Edit::Tool(name.clone(), Some(my.clone()));
            self.list_difference(format!("The tool \"{name}\""), sides, take_mine);
        }
        Arc::make_mut(&mut old.tools).retain(|tool| their_tools.contains_key(&tool.name));
    }

    fn list_difference(&mut self, subject: String, sides: [String; 2], take_mine: Edit) {
        let difference = UpgradeQuestion::difference(
            None,
            subject,
            sides.map(Some),
            Resolution::Edit(take_mine),
        );
        self.questions.push(difference);
    }
}

/// Takes out of `old` the entries that only I have. Returns the key, my value and the author's wherever we differ.
fn keep_shared<'a, K: Ord, V: PartialEq>(
    old: &'a mut BTreeMap<K, V>,
    new: &'a BTreeMap<K, V>,
) -> Vec<(&'a K, &'a V, &'a V)> {
    old.retain(|key, _| new.contains_key(key));
    old.iter()
        .map(|(key, my)| (key, my, &new[key]))
        .filter(|(_, my, their)| my != their)
        .collect()
}
