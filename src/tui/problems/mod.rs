//! The last check's problems, kept at their places while the texts change under them.

pub mod check;
pub mod list;

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::text::shared_ends;
use crate::model::{Diagnostic, ItemId, Preset, Severity};

pub struct CheckResult {
    pub problems: Vec<Diagnostic>,
    /// The preset whose texts the problems are placed in. It lacks the rows that cards bring.
    pub preset: Preset,
    /// Why each prompt that only works on variables sends nothing.
    pub unsent_reasons: FxHashMap<ItemId, String>,
}

#[derive(Default)]
pub struct Problems {
    /// This is `None` until the first check is done.
    pub last_check: Option<CheckResult>,
    pub shows_hints: bool,
}

impl Problems {
    pub fn all(&self) -> &[Diagnostic] {
        match &self.last_check {
            Some(result) => &result.problems,
            None => &[],
        }
    }

    pub fn unsent_reason(&self, id: &ItemId) -> Option<&String> {
        self.last_check.as_ref()?.unsent_reasons.get(id)
    }

    /// The problems that the user wants to see: errors first, and then in tree order.
    pub fn shown(&self) -> impl Iterator<Item = &Diagnostic> {
        self.all()
            .iter()
            .take_while(|problem| self.shows_hints || problem.severity != Severity::Hint)
    }

    /// Moves each place along with its text. A problem whose place was edited is gone until the next check.
    pub fn follow(&mut self, now: &Preset) {
        let Some(CheckResult {
            problems, preset, ..
        }) = &mut self.last_check
        else {
            return;
        };
        if preset == now {
            return;
        }

        let (old_indices, new_indices) = (preset.indices(), now.indices());
        // One item may have many problems, and its texts are compared only once.
        let mut changes = FxHashMap::default();
        for mut problem in std::mem::take(problems) {
            if let Some(id) = &problem.item
                && let Some(&old_index) = old_indices.get(&**id)
            {
                let Some(&new_index) = new_indices.get(&**id) else {
                    continue;
                };
                let old = preset.items[old_index].text_in_force();
                let new = now.items[new_index].text_in_force();

                if let Some(place) = problem.place()
                    && old != new
                {
                    let changed = changes
                        .entry(old_index)
                        .or_insert_with(|| changed_bytes(old, new));
                    if place.start >= changed.end {
                        problem.offset = Some(place.start + new.len() - old.len());
                    } else if place.end > changed.start {
                        continue;
                    }
                }
            }
            problems.push(problem);
        }

        now.drop_silenced(problems);
        *preset = now.clone();
    }
}

/// What is left of `old` without the start and the end that `new` shares.
fn changed_bytes(old: &str, new: &str) -> Range<usize> {
    let (start, end) = shared_ends(old, new);
    start..old.len() - end
}
