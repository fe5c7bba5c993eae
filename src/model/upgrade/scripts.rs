//! Regex scripts, merged property by property. Words do not merge in a pattern, or in the markup that replaces it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dispute, Step, Topic, Upgrade, describe_script};
use crate::model::RegexScript;
use crate::model::reconcile::{choose, merge_order};

/// With `first`'s value where both changed one.
fn blend(was: &RegexScript, first: &RegexScript, second: &RegexScript) -> RegexScript {
    macro_rules! chosen {
        ($($field:ident),*) => { RegexScript { $($field: Clone::clone(choose(&was.$field, &first.$field, &second.$field).0),)* } };
    }
    chosen!(
        id,
        name,
        enabled,
        find,
        replace,
        trim,
        targets,
        stage,
        substitution,
        min_depth,
        max_depth
    )
}

/// What each has that the other does not.
fn shown(sides: [Option<&RegexScript>; 2]) -> [Option<String>; 2] {
    let [my, their] = sides.map(|script| script.map(describe_script));
    [(&my, &their), (&their, &my)].map(|(own, other)| {
        let differing = own
            .as_ref()?
            .iter()
            .filter(|property| other.as_ref().is_none_or(|other| !other.contains(property)));
        Some(
            differing
                .map(|(label, value)| format!("{label}: {value}"))
                .collect::<Vec<_>>()
                .join("\n"),
        )
    })
}

fn differ_beyond_switch(a: &RegexScript, b: &RegexScript) -> bool {
    *a != RegexScript {
        enabled: a.enabled,
        name: a.name.clone(),
        ..b.clone()
    }
}

fn subject(script: &RegexScript) -> String {
    format!("The script \"{}\"", script.name)
}

impl Upgrade {
    pub(super) fn assume_old_scripts(
        &mut self,
        mine: &[RegexScript],
        new: &[RegexScript],
    ) -> Vec<RegexScript> {
        let assume = |my: &RegexScript| {
            let their = new.iter().find(|their| their.id == my.id)?;
            if differ_beyond_switch(my, their) {
                let step = Step::Script(my.id.clone(), Some(my.clone()));
                self.disputes.push(Dispute::difference(
                    None,
                    subject(my),
                    shown([Some(my), Some(their)]),
                    step,
                ));
            }
            Some(RegexScript {
                enabled: their.enabled,
                ..my.clone()
            })
        };
        mine.iter().filter_map(assume).collect()
    }

    pub(super) fn merge_scripts(&mut self, sides: [&[RegexScript]; 3]) -> Vec<RegexScript> {
        let by_id: [FxHashMap<_, _>; 3] =
            sides.map(|side| side.iter().map(|script| (&script.id, script)).collect());
        let order = merge_order(
            sides.map(|side| side.iter().map(|script| &script.id).collect()),
            &FxHashSet::default(),
        );
        let merge = |id: &String| {
            let [was, my, their] = by_id.each_ref().map(|scripts| scripts.get(id).copied());
            let [kept, other] = match (was, my, their) {
                (Some(was), Some(my), Some(their)) => {
                    [blend(was, my, their), blend(was, their, my)].map(Some)
                }
                (None, Some(my), Some(their)) => [
                    my.clone(),
                    RegexScript {
                        enabled: my.enabled,
                        ..their.clone()
                    },
                ]
                .map(Some),
                (Some(was), ..)
                    if my
                        .or(their)
                        .is_some_and(|left| differ_beyond_switch(was, left)) =>
                {
                    [my.cloned(), their.cloned()]
                }
                (Some(was), Some(my), None) if my.enabled && !was.enabled => {
                    [my.clone(), my.clone()].map(Some)
                }
                (Some(_), ..) => [None, None],
                (None, ..) => [my.or(their).cloned(), my.or(their).cloned()],
            };
            let script = my.or(their)?;
            let topic = match (was, my) {
                _ if kept != other => None,
                (None, None) => Some(Topic::Added),
                (_, Some(_)) if kept.is_none() => Some(Topic::Removed),
                _ => (was != my).then_some(Topic::Kept),
            };
            let deleted = if was.is_some() && my.is_none() {
                ": deleted"
            } else {
                ""
            };
            topic
                .into_iter()
                .for_each(|topic| self.note(topic, None, subject(script) + deleted));
            if kept != other {
                let sides = shown([kept.as_ref(), other.as_ref()]);
                self.disputes.push(Dispute::new(
                    None,
                    subject(script),
                    sides,
                    Step::Script(id.clone(), other),
                ));
            }
            kept
        };
        order.into_iter().filter_map(merge).collect()
    }
}
