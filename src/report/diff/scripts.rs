//! The regex scripts of two presets, pair by pair.

use super::moves::{displaced, in_order};
use super::{DiffEntry, DiffSection, Property};
use crate::model::describe::describe_script;
use crate::model::{ItemId, Preset, RegexScript};
use crate::upgrade::Pairs;

pub fn scripts(sides @ [old, new]: [&Preset; 2]) -> Vec<DiffEntry> {
    let pairs = Pairs::of_scripts(&old.scripts, &new.scripts);
    let new_indices: Vec<usize> = pairs.forward.iter().flatten().copied().collect();
    let moved = displaced(&new_indices);

    let mut changes = Vec::new();
    for pair in in_order(&pairs) {
        let scripts = [0, 1].map(|side| pair[side].map(|at| &sides[side].scripts[at]));
        let Some(script) = scripts[1].or(scripts[0]) else {
            continue;
        };

        let mut properties = Vec::new();
        if pair[1].is_some_and(|at| moved.contains(&at)) {
            let numbers = pair.map(|at| Some(format!("number {}", at? + 1)));
            properties.push(Property::new("place", numbers));
        }
        properties.extend(changed_properties(script, scripts));

        let is_there = scripts.map(|script| script.is_some());
        if let Some(mut change) =
            DiffEntry::of(DiffSection::Scripts, &script.name, is_there, properties)
        {
            change.ids = scripts.map(|script| Some(ItemId::from(&*script?.id)));
            if let [Some(was), Some(_)] = pair {
                change.matched_by = Some(pairs.by[was]);
            }
            changes.push(change);
        }
    }
    changes
}

/// `either` is one of the `sides`. A script that is added or removed shows only its pattern and its replacement.
fn changed_properties(either: &RegexScript, sides: [Option<&RegexScript>; 2]) -> Vec<Property> {
    let is_paired = sides.iter().all(Option::is_some);
    let described = sides.map(|script| script.map(describe_script));

    let mut properties = Vec::new();
    for (at, (label, _)) in describe_script(either).into_iter().enumerate() {
        if is_paired || ["find", "replace"].contains(&label) {
            let values = described
                .each_ref()
                .map(|side| Some(side.as_ref()?[at].1.clone()));
            properties.extend(Property::of(label, values));
        }
    }
    properties
}
