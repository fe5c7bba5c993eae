//! How many tokens the unsaved work has added, and how many each state would.
//!
//! Each figure takes an assembly, so they are worked out by a background job that no count ever waits for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::app::App;
use super::background::{Delay, Job, JobContext};
use super::library::other_trees::previewed_with;
use super::saving::saved_state::SavedState;
use super::tree::states;
use crate::model::{Edit, Preset, Scene};
use crate::report::{Caches, Report};

/// This is long enough that no job starts between two keystrokes.
const PAUSE: Duration = Duration::from_millis(120);

/// Like a switch's cost, each figure holds the cut in history still.
#[derive(Default)]
pub struct TokenChanges {
    pub since_save: Option<i64>,
    /// These are worked out only while the list of states is open.
    pub by_state: BTreeMap<String, i64>,
}

#[derive(Default)]
pub struct TokenChangesView {
    /// The figures for an earlier assembly stay until their successors come, so that they do not flicker.
    pub latest: TokenChanges,
    /// The assembly of the last job, and whether the work was unsaved and the list of states open.
    asked: Option<(u64, bool, bool)>,
}

pub struct TokenChangesJob {
    report: Arc<Report>,
    saved: Option<SavedState>,
    states: Vec<(String, (Preset, Scene))>,
}

impl TokenChangesJob {
    /// What is to be worked out, if that has changed. The assembly on screen must be the newest.
    pub fn next(app: &mut App) -> Option<Self> {
        let shown = app.shown.as_ref()?;
        let (is_dirty, lists_states) = (app.session.is_dirty(), states::is_open(app));
        let asked = Some((shown.serial, is_dirty, lists_states));
        if app.token_changes.asked == asked {
            return None;
        }
        app.token_changes.asked = asked;

        let mut job = Self {
            report: shown.report.clone(),
            saved: None,
            states: Vec::new(),
        };
        if is_dirty {
            job.saved = Some(SavedState::of(app));
        } else {
            app.token_changes.latest.since_save = None;
        }
        if lists_states {
            job.states = in_each_state(app);
        } else {
            app.token_changes.latest.by_state.clear();
        }

        if job.saved.is_none() && job.states.is_empty() {
            return None;
        }
        Some(job)
    }

    pub fn changes(self, caches: &mut Caches) -> TokenChanges {
        let mut change_to = |(preset, scene)| {
            let other = self.report.beside(preset, scene, caches);
            other.counts.used as i64 - self.report.counts.used as i64
        };

        let mut changes = TokenChanges::default();
        if let Some(saved) = self.saved.and_then(SavedState::load) {
            changes.since_save = Some(-change_to(saved));
        }
        for (name, applied) in self.states {
            changes.by_state.insert(name, change_to(applied));
        }
        changes
    }
}

fn in_each_state(app: &App) -> Vec<(String, (Preset, Scene))> {
    let mut applied = Vec::new();
    for name in app.preset().states.keys() {
        if let Ok(preset) = app.preset().edited([Edit::ApplyState(name.clone())]) {
            applied.push((name.clone(), previewed_with(app, &preset)));
        }
    }
    applied
}

impl Job for TokenChangesJob {
    type Output = TokenChanges;
    type State = ();

    const IS_LOW_PRIORITY: bool = true;

    /// More keys may follow an edit, but the list of states is being read.
    fn delay(&self, _state: &()) -> Delay {
        if self.states.is_empty() {
            Delay::UntilQuiet(PAUSE)
        } else {
            Delay::None
        }
    }

    fn run(self, context: &mut JobContext<Self>) {
        let changes = self.changes(&mut context.caches);
        context.deliver(changes);
    }
}
