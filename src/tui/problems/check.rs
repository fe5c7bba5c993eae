//! Checks the preset on a thread of its own, and only in a pause, so that no count waits for it.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use super::CheckResult;
use crate::assemble::owners;
use crate::formats::secrets;
use crate::model::{Diagnostic, Preset};
use crate::report::{Report, check};
use crate::store::PresetFile;
use crate::tui::app::Event;
use crate::tui::background;

/// Long enough that a macro is not called a mistake between two of its keystrokes.
const PAUSE: Duration = Duration::from_millis(200);

pub struct CheckJob {
    pub report: Arc<Report>,
    pub file: PresetFile,
    /// From reading the scene's files.
    pub notices: Vec<Diagnostic>,
}

#[derive(Default)]
pub struct CheckJobCaches {
    check: check::CheckCaches,
    /// The secrets in the file as it would be saved, with its generation and the preset that they were found in.
    secrets: Option<(u64, Preset, Vec<Diagnostic>)>,
}

impl CheckJobCaches {
    /// Writing a large file out takes longer than all other checks, and a switch or a keystroke does not call for it:
    /// keys in the texts in force are found at their item.
    fn secrets(&mut self, file: &PresetFile, preset: &Preset) -> Vec<Diagnostic> {
        fn hiding_places(preset: &Preset) -> impl PartialEq {
            let unread = preset
                .items
                .iter()
                .map(|item| (item.override_text.is_some(), &item.variants));
            (
                &preset.settings,
                &preset.scripts,
                unread.collect::<Vec<_>>(),
            )
        }
        self.secrets.take_if(|(generation, was, _)| {
            *generation != file.generation || hiding_places(was) != hiding_places(preset)
        });
        let found = || {
            file.written(preset)
                .map(|text| secrets::problems(&text, preset))
                .unwrap_or_default()
        };
        self.secrets
            .get_or_insert_with(|| (file.generation, preset.clone(), found()))
            .2
            .clone()
    }
}

impl CheckJob {
    pub fn run(self, caches: &mut CheckJobCaches) -> CheckResult {
        let Self {
            report,
            file,
            notices,
        } = self;
        let (mut preset, mut owners) = (report.preset.clone(), owners(&report.preset).into_iter());
        preset.items.retain(|_| owners.next().flatten().is_none());
        let secrets = caches.secrets(&file, &preset);
        let mut problems = check::problems(
            &report,
            &[file.notices, notices, secrets].concat(),
            &mut caches.check,
        );
        report.preset.drop_silenced(&mut problems);
        CheckResult { problems, preset }
    }
}

pub fn spawn(events: Sender<Event>) -> Sender<Box<CheckJob>> {
    background::spawn::<Box<CheckJob>>(move |examinations| {
        background::give_way();
        let (mut caches, mut pause) = (CheckJobCaches::default(), Duration::ZERO);
        while let Ok(first) = examinations.recv() {
            let findings = background::newest(first, &examinations, pause).run(&mut caches);
            _ = events.send(Event::Checked(Box::new(findings)));
            pause = PAUSE;
        }
    })
}
