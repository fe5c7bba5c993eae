//! Checks the preset on a thread of its own, and only in a pause, so that no count waits for it.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use super::app::Event;
use super::problems::Findings;
use crate::assemble::owners;
use crate::formats::secrets;
use crate::model::Diagnostic;
use crate::report::{Report, check};
use crate::store::PresetFile;

/// Long enough that a macro is not called a mistake between two of its keystrokes.
const PAUSE: Duration = Duration::from_millis(200);

pub struct Examination {
    pub report: Arc<Report>,
    pub file: PresetFile,
    /// From reading the scene's files.
    pub notices: Vec<Diagnostic>,
}

impl Examination {
    pub fn run(self, caches: &mut check::Caches) -> Findings {
        let Self { report, file, notices } = self;
        let (mut preset, mut owners) = (report.preset.clone(), owners(&report.preset).into_iter());
        preset.items.retain(|_| owners.next().flatten().is_none());
        let secrets = file.written(&preset).map(|text| secrets::problems(&text, &preset)).unwrap_or_default();
        let mut problems = check::problems(&report, &[file.notices, notices, secrets].concat(), caches);
        report.preset.drop_silenced(&mut problems);
        Findings { problems, preset }
    }
}

pub fn spawn(events: Sender<Event>) -> Sender<Box<Examination>> {
    let (sender, examinations) = channel::<Box<Examination>>();
    std::thread::spawn(move || {
        let (mut caches, mut pause) = (check::Caches::default(), Duration::ZERO);
        while let Ok(first) = examinations.recv() {
            let newest = std::iter::from_fn(|| examinations.recv_timeout(pause).ok()).last().unwrap_or(first);
            _ = events.send(Event::Checked(Box::new(newest.run(&mut caches))));
            pause = PAUSE;
        }
    });
    sender
}
