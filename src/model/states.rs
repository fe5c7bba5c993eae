//! States: named sets of switches.

use std::sync::Arc;

use super::{ItemId, Preset, Refusal};

/// The switch of each item and script, by id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub items: Vec<(ItemId, bool)>,
    pub scripts: Vec<(String, bool)>,
}

impl Preset {
    pub(super) fn save_state(&mut self, name: String) {
        let mut state = State::default();
        for item in self.items.iter().filter(|item| item.listed) {
            state.items.push((item.id.clone(), item.enabled));
        }
        for script in self.scripts.iter() {
            state.scripts.push((script.id.clone(), script.enabled));
        }

        // Files list what is on, then what is off.
        state.items.sort_by_key(|&(_, on)| !on);
        state.scripts.sort_by_key(|&(_, on)| !on);
        Arc::make_mut(&mut self.states).insert(name, state);
    }

    pub(super) fn apply_state(&mut self, name: &str) -> Result<(), Refusal> {
        let states = self.states.clone();
        let Some(state) = states.get(name) else {
            return Err(self.no_such_state(name));
        };

        self.switch_items(&state.items);
        for (id, on) in &state.scripts {
            let mut scripts = self.scripts.iter();
            if let Some(index) =
                scripts.position(|script| script.id == *id && script.enabled != *on)
            {
                Arc::make_mut(&mut self.scripts)[index].enabled = *on;
            }
        }
        Ok(())
    }

    fn switch_items(&mut self, switches: &[(ItemId, bool)]) {
        let indices = self.indices();
        let switches: Vec<(usize, bool)> = switches
            .iter()
            .filter_map(|(id, on)| Some((*indices.get(&**id)?, *on)))
            .collect();

        for &(index, on) in &switches {
            if !self.items[index].listed || self.items[index].enabled == on {
                continue;
            }
            if on {
                for rival in self.rivals(index) {
                    if !switches.contains(&(rival, true)) {
                        self.item_mut(rival).enabled = false;
                    }
                }
            }
            self.item_mut(index).enabled = on;
        }
    }

    fn no_such_state(&self, name: &str) -> Refusal {
        let mut known: Vec<&str> = self.states.keys().map(String::as_str).collect();
        if known.is_empty() {
            known.push("none");
        }
        Refusal(format!(
            "there is no state \"{name}\"; this preset has {}",
            known.join(", ")
        ))
    }
}
