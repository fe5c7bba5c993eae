//! Merges regex scripts one by one, and each property by property.

use rustc_hash::{FxHashMap, FxHashSet};

use super::collections::{choose, merge_order, moved_by_both};
use super::{Conflict, ConflictKey};
use crate::model::describe::describe_script_differences;
use crate::model::{Edit, Preset, RegexScript};

pub fn merge_scripts(sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) -> Vec<RegexScript> {
    let by_id: [FxHashMap<&String, &RegexScript>; 3] = sides.map(|side| {
        let scripts = side.scripts.iter();
        scripts.map(|script| (&script.id, script)).collect()
    });
    let orders = sides.map(|side| side.scripts.iter().map(|script| &script.id).collect());

    let mut merged = Vec::new();
    for id in merge_order(&orders, &FxHashSet::default()) {
        let [base, mine, theirs] = by_id.each_ref().map(|scripts| scripts.get(id).copied());
        let mine_first = merge_script([base, mine, theirs]);
        let theirs_first = merge_script([base, theirs, mine]);
        if mine_first != theirs_first {
            conflicts.extend(script_conflict(mine_first.as_ref(), theirs_first));
        }
        merged.extend(mine_first);
    }

    if !moved_by_both(&orders).is_empty() {
        conflicts.extend(order_conflict(&merged, &sides[2].scripts));
    }
    merged
}

/// The second side wins wherever both changed the same thing.
fn merge_script(versions: [Option<&RegexScript>; 3]) -> Option<RegexScript> {
    let [Some(base), Some(winner), Some(other)] = versions else {
        return choose(versions).value.cloned();
    };
    let sides = [base, winner, other];
    Some(RegexScript {
        id: base.id.clone(),
        name: property(sides, |script| &script.name),
        enabled: property(sides, |script| &script.enabled),
        find: property(sides, |script| &script.find),
        replace: property(sides, |script| &script.replace),
        trim: property(sides, |script| &script.trim),
        targets: property(sides, |script| &script.targets),
        stage: property(sides, |script| &script.stage),
        substitution: property(sides, |script| &script.substitution),
        min_depth: property(sides, |script| &script.min_depth),
        max_depth: property(sides, |script| &script.max_depth),
    })
}

fn property<T: PartialEq + Clone>(sides: [&RegexScript; 3], get: fn(&RegexScript) -> &T) -> T {
    choose(sides.map(get)).value.clone()
}

fn script_conflict(mine: Option<&RegexScript>, theirs: Option<RegexScript>) -> Option<Conflict> {
    let script = mine.or(theirs.as_ref())?;
    let values = describe_script_differences([theirs.as_ref(), mine]);
    Some(Conflict {
        key: ConflictKey::new(&script.id, "script"),
        subject: format!("The script \"{}\"", script.name),
        values: Some(values.map(|value| value.unwrap_or_else(|| "(deleted)".to_owned()))),
        take_theirs: Edit::Script(script.id.clone(), theirs),
    })
}

/// Both sides moved a script. It is a conflict unless the scripts run in their order.
fn order_conflict(merged: &[RegexScript], theirs: &[RegexScript]) -> Option<Conflict> {
    let shared_ids = |own: &[RegexScript], other: &[RegexScript]| -> Vec<String> {
        let ids = own.iter().map(|script| script.id.clone());
        ids.filter(|id| other.iter().any(|script| script.id == *id))
            .collect()
    };
    let their_order = shared_ids(theirs, merged);
    if their_order == shared_ids(merged, theirs) {
        return None;
    }
    Some(Conflict {
        key: ConflictKey::new("", "script order"),
        subject: "The order of the scripts".to_owned(),
        values: None,
        take_theirs: Edit::ScriptOrder(their_order),
    })
}
