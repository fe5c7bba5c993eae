//! States: named sets of switches.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{ItemId, Preset, Refusal};

/// Switches of items and scripts, by id. Applying it leaves those that it does not name as they are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub items: Vec<(ItemId, bool)>,
    pub scripts: Vec<(String, bool)>,
}

impl State {
    pub fn len(&self) -> usize {
        self.items.len() + self.scripts.len()
    }

    /// Keeps only the switches that `other` lacks, or has the other way.
    pub fn without(mut self, other: &State) -> Self {
        let items: FxHashSet<_> = other.items.iter().collect();
        self.items.retain(|switch| !items.contains(switch));
        self.scripts
            .retain(|switch| !other.scripts.contains(switch));
        self
    }
}

impl Preset {
    /// All of its switches, as they stand.
    pub fn switches(&self) -> State {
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
        state
    }

    /// How many switches applying the state would flip.
    pub fn distance_to(&self, state: &str) -> usize {
        let mut applied = self.clone();
        if applied.apply_state(state).is_err() {
            return 0;
        }

        let items = applied.items.iter().zip(&self.items);
        let scripts = applied.scripts.iter().zip(self.scripts.iter());
        items.filter(|(a, b)| a.enabled != b.enabled).count()
            + scripts.filter(|(a, b)| a.enabled != b.enabled).count()
    }

    /// The names of the states whose switches all stand as they say.
    pub fn states_in_force(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (name, state) in self.states.iter() {
            if state.len() > 0 && self.distance_to(name) == 0 {
                names.push(name.as_str());
            }
        }
        names
    }

    pub(super) fn save_state(&mut self, name: String) {
        let state = self.switches();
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
