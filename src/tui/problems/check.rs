//! The background job that checks the preset. It runs only in a pause, so that no count waits for it.

use std::sync::Arc;
use std::time::Duration;

use super::CheckResult;
use crate::assemble::card_owners;
use crate::formats::secrets;
use crate::model::{Diagnostic, Preset, Severity};
use crate::report::{Report, check, variables};
use crate::store::PresetFile;
use crate::tui::background::{Delay, Job, JobContext};

/// This is long enough that a macro is not called a mistake between two of its keystrokes.
const PAUSE: Duration = Duration::from_millis(200);

pub struct CheckJob {
    pub report: Arc<Report>,
    pub file: PresetFile,
    /// What reading the scene's files found.
    pub notices: Vec<Diagnostic>,
    /// A card's tree, if that is what is open. The preset around it is then not the user's concern.
    pub card_tree: Option<Preset>,
}

/// The secrets in the file as it would be saved.
struct FoundSecrets {
    generation: u64,
    preset: Preset,
    problems: Vec<Diagnostic>,
}

/// What one check leaves for the next.
#[derive(Default)]
pub struct Checker {
    caches: check::CheckCaches,
    secrets: Option<FoundSecrets>,
}

impl Checker {
    pub fn check(&mut self, job: CheckJob) -> CheckResult {
        let report = &job.report;
        let preset = match &job.card_tree {
            Some(tree) => with_texts_as_assembled(tree, &report.preset),
            None => without_card_rows(&report.preset),
        };
        let secrets = self.secrets(&job.file, &preset);

        let notices = [job.file.notices, job.notices, secrets].concat();
        let mut problems = check::problems(report, &notices, &mut self.caches);
        report.preset.drop_silenced(&mut problems);
        if job.card_tree.is_some() {
            problems.retain(|problem| match &problem.item {
                Some(id) => preset.item(id).is_some(),
                None => problem.severity == Severity::Error,
            });
        }
        CheckResult {
            problems,
            preset,
            unsent_reasons: variables::unsent_reasons(report),
        }
    }

    /// Writing a large file out takes longer than all other checks, so a switch or a keystroke does not repeat it.
    /// A key in a text that is in force is found by the check of its item.
    fn secrets(&mut self, file: &PresetFile, preset: &Preset) -> Vec<Diagnostic> {
        if let Some(found) = &self.secrets
            && found.generation == file.generation
            && hiding_places(&found.preset) == hiding_places(preset)
        {
            return found.problems.clone();
        }

        let problems = match file.written(preset) {
            Ok(text) => secrets::problems(&text, preset),
            Err(_) => Vec::new(),
        };
        self.secrets = Some(FoundSecrets {
            generation: file.generation,
            preset: preset.clone(),
            problems: problems.clone(),
        });
        problems
    }
}

/// The parts of a preset that can hold a secret and that no other check reads.
fn hiding_places(preset: &Preset) -> impl PartialEq {
    let unused_texts: Vec<_> = preset
        .items
        .iter()
        .map(|item| (item.override_text.is_some(), &item.variants))
        .collect();
    (&preset.settings, &preset.scripts, unused_texts)
}

/// The tree may be a keystroke ahead of the request, whose texts the problems are placed in.
fn with_texts_as_assembled(tree: &Preset, whole: &Preset) -> Preset {
    let mut preset = tree.clone();
    for item in &mut preset.items {
        if let Some(assembled) = whole.item(&item.id) {
            Arc::make_mut(item).text = assembled.text.clone();
        }
    }
    preset
}

fn without_card_rows(whole: &Preset) -> Preset {
    let mut preset = whole.clone();
    preset.items.clear();
    for (item, owner) in whole.items.iter().zip(card_owners(whole)) {
        if owner.is_none() {
            preset.items.push(item.clone());
        }
    }
    preset
}

impl Job for CheckJob {
    type Output = Box<CheckResult>;
    type State = Checker;

    const IS_LOW_PRIORITY: bool = true;

    /// The first check follows no keystroke, and so does not wait.
    fn delay(&self, checker: &Checker) -> Delay {
        match checker.secrets {
            None => Delay::None,
            Some(_) => Delay::UntilQuiet(PAUSE),
        }
    }

    fn run(self, context: &mut JobContext<Self>) {
        let result = context.state.check(self);
        context.deliver(Box::new(result));
    }
}
