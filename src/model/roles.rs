//! Role names, and the role presets that say which of a provider's roles each is sent as.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Preset, Refusal, Role, Setting};

pub type RoleMap = BTreeMap<String, Role>;

/// The role presets that every preset has.
pub const ROLE_PRESETS: [(&str, &[(&str, Role)]); 2] = [
    ("no-system", &[("system", Role::User)]),
    (
        "swapped",
        &[("user", Role::Assistant), ("assistant", Role::User)],
    ),
];

impl Preset {
    /// `None` for a name that is neither a role nor in the preset's table of roles.
    pub fn role(&self, name: &str) -> Option<Role> {
        let usual = match self.roles.get(name) {
            Some(&role) => role,
            None => name.parse().ok()?,
        };
        match self.by_role_preset(name) {
            Some(role) => Some(role),
            None => Some(self.sent_as(usual)),
        }
    }

    /// What the role preset in use makes of a role.
    pub fn sent_as(&self, role: Role) -> Role {
        self.by_role_preset(role.into()).unwrap_or(role)
    }

    fn by_role_preset(&self, name: &str) -> Option<Role> {
        let in_use = self.settings.text(Setting::RolePreset);
        match self.role_presets.get(in_use) {
            Some(own) => own.get(name).copied(),
            None => {
                let (_, built_in) = ROLE_PRESETS.iter().find(|(known, _)| *known == in_use)?;
                built_in
                    .iter()
                    .find(|(known, _)| *known == name)
                    .map(|&(_, role)| role)
            }
        }
    }

    pub fn has_role_preset(&self, name: &str) -> bool {
        self.role_presets.contains_key(name) || ROLE_PRESETS.iter().any(|(known, _)| *known == name)
    }

    /// Whatever had the name takes the role that the name stood for.
    pub(super) fn remove_role(&mut self, name: &str) -> Result<(), Refusal> {
        let Some(role) = self.roles.remove(name) else {
            return Err(Refusal::new("only a role of your own can be removed"));
        };

        for item in &mut self.items {
            if item.role == name {
                Arc::make_mut(item).role = role.to_string();
            }
        }
        for group in &mut self.merges {
            if group.role == name {
                group.role = role.to_string();
            }
        }
        for map in self.role_presets.values_mut() {
            map.remove(name);
        }
        Ok(())
    }
}
