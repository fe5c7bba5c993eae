//! What an upgrade makes of the merged regex scripts. A script's switch and name alone are never worth a question.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{NoteTopic, Resolution, Upgrade, UpgradeQuestion};
use crate::merge::{Conflict, merge_order};
use crate::model::describe::describe_script_differences;
use crate::model::{Edit, Preset, RegexScript};

fn find<'a>(scripts: &'a [RegexScript], id: &str) -> Option<&'a RegexScript> {
    scripts.iter().find(|script| script.id == id)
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

/// What the merge offers in place of my script, if the two are in conflict.
fn offered<'a>(conflicts: &'a [Conflict], id: &str) -> Option<&'a Option<RegexScript>> {
    conflicts
        .iter()
        .find_map(|conflict| match &conflict.take_theirs {
            Edit::Script(script_id, theirs) if script_id == id => Some(theirs),
            _ => None,
        })
}

impl Upgrade {
    /// The old scripts, if my switches and my own scripts are all that I changed.
    pub(super) fn assume_old_scripts(
        &mut self,
        mine: &[RegexScript],
        new: &[RegexScript],
    ) -> Vec<RegexScript> {
        let mut old = Vec::new();
        for my in mine {
            let Some(their) = find(new, &my.id) else {
                continue;
            };
            if differ_beyond_switch(my, their) {
                self.questions.push(UpgradeQuestion::difference(
                    None,
                    subject(my),
                    describe_script_differences([Some(my), Some(their)]),
                    Resolution::Edit(Edit::Script(my.id.clone(), Some(my.clone()))),
                ));
            }
            old.push(RegexScript {
                enabled: their.enabled,
                ..my.clone()
            });
        }
        old
    }

    /// Settles the scripts' slight conflicts, lists the others, and notes what became of each script.
    pub(super) fn review_scripts(&mut self, sides: [&Preset; 3], conflicts: &[Conflict]) {
        let orders = sides.map(|side| side.scripts.iter().map(|script| &script.id).collect());
        for id in merge_order(&orders, &FxHashSet::default()) {
            let versions = sides.map(|side| find(&side.scripts, id));
            let is_settled = match offered(conflicts, id) {
                Some(offer) => self.settle_script(id, versions, offer.clone()),
                None => true,
            };
            if is_settled {
                self.note_script(id, versions);
            }
        }
    }

    /// Returns false if the user has to be asked.
    fn settle_script(
        &mut self,
        id: &str,
        versions: [Option<&RegexScript>; 3],
        mut offer: Option<RegexScript>,
    ) -> bool {
        match versions {
            // We both added it, and the switch is mine.
            [None, Some(my), Some(their)] => {
                offer = Some(RegexScript {
                    enabled: my.enabled,
                    ..their.clone()
                });
            }
            // The author removed it, and it stays only if I switched it on.
            [Some(was), Some(my), None] if !differ_beyond_switch(was, my) => {
                if was.enabled || !my.enabled {
                    Arc::make_mut(&mut self.preset.scripts).retain(|script| script.id != id);
                }
                return true;
            }
            [Some(was), None, Some(their)] if !differ_beyond_switch(was, their) => return true,
            _ => {}
        }

        let kept = find(&self.preset.scripts, id);
        if kept == offer.as_ref() {
            return true;
        }
        let [_, my, their] = versions;
        self.questions.push(UpgradeQuestion::new(
            None,
            my.or(their).map(subject).unwrap_or_default(),
            describe_script_differences([kept, offer.as_ref()]),
            Resolution::Edit(Edit::Script(id.to_owned(), offer)),
        ));
        false
    }

    fn note_script(&mut self, id: &str, versions: [Option<&RegexScript>; 3]) {
        let is_kept = find(&self.preset.scripts, id).is_some();
        match versions {
            [None, None, Some(their)] => self.note(NoteTopic::Added, None, subject(their)),
            [Some(_), None, Some(their)] => {
                self.note(NoteTopic::Kept, None, subject(their) + ": deleted");
            }
            [_, Some(my), _] if !is_kept => self.note(NoteTopic::Removed, None, subject(my)),
            [was, Some(my), _] if was != Some(my) => self.note(NoteTopic::Kept, None, subject(my)),
            _ => {}
        }
    }
}
