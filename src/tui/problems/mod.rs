//! The last check's problems, kept at their places while the texts change under them.

pub mod check;
pub mod list;

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::model::{Diagnostic, Preset, Severity};

pub struct CheckResult {
    pub problems: Vec<Diagnostic>,
    /// Places are bytes in its texts. It lacks the rows that cards bring.
    pub preset: Preset,
}

#[derive(Default)]
pub struct Problems {
    /// `None` until the first check is done.
    pub findings: Option<CheckResult>,
    pub shows_hints: bool,
}

impl Problems {
    pub fn all(&self) -> &[Diagnostic] {
        self.findings
            .as_ref()
            .map_or(&[], |findings| &findings.problems)
    }

    /// Errors first, then in tree order.
    pub fn shown(&self) -> impl Iterator<Item = &Diagnostic> {
        self.all()
            .iter()
            .take_while(|problem| self.shows_hints || problem.severity != Severity::Hint)
    }

    /// Moves each place along with its text. A problem whose place was edited is gone until the next check.
    pub fn follow(&mut self, now: &Preset) {
        let Some(CheckResult { problems, preset }) =
            self.findings.as_mut().filter(|found| found.preset != *now)
        else {
            return;
        };
        let (before, after) = (preset.indices(), now.indices());
        let mut changes = FxHashMap::default();
        problems.retain_mut(|problem| {
            let Some((id, &old)) = problem
                .item
                .as_ref()
                .and_then(|id| before.get_key_value(&**id))
            else {
                return true;
            };
            let Some(&new) = after.get(id) else {
                return false;
            };
            let (old, new) = (
                preset.items[old].text_in_force(),
                now.items[new].text_in_force(),
            );
            let Some(place) = problem.place().filter(|_| old != new) else {
                return true;
            };
            let changed = changes
                .entry(*id)
                .or_insert_with(|| changed_bytes(old, new));
            if place.start >= changed.end {
                problem.offset = Some(place.start + new.len() - old.len());
            }
            place.start >= changed.end || place.end <= changed.start
        });
        now.drop_silenced(problems);
        *preset = now.clone();
    }
}

/// What is left of `old` without the start and the end that `new` shares.
fn changed_bytes(old: &str, new: &str) -> Range<usize> {
    let start = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(old, new)| old == new)
        .count();
    let [old_rest, new_rest] = [old, new].map(|text| text.as_bytes()[start..].iter().rev());
    start
        ..old.len()
            - old_rest
                .zip(new_rest)
                .take_while(|(old, new)| old == new)
                .count()
}
