//! The background job that finds the kept replies to the request on screen, and the correction of its count.

use std::sync::Arc;
use std::time::Duration;

use crate::assemble::{ReceivedTurn, received_turn};
use crate::model::{Answer, RequestId};
use crate::report::{Caches, Report};
use crate::sending::{Destination, correction_key, request_id};
use crate::store::addresses::{self, Correction};
use crate::store::{Folders, replies};
use crate::tui::app::App;
use crate::tui::background::{Delay, Job, JobContext};

/// This is long enough that no job starts between two keystrokes.
const PAUSE: Duration = Duration::from_millis(150);

pub struct KeptReplies {
    pub request: RequestId,
    /// Oldest first.
    pub answers: Vec<(Answer, ReceivedTurn)>,
    pub correction: Option<Correction>,
}

pub struct KeptRepliesJob {
    report: Arc<Report>,
    folders: Folders,
    correction_key: Option<String>,
    wants_replies: bool,
}

impl KeptRepliesJob {
    pub fn new(app: &App, report: Arc<Report>) -> Self {
        let (config, send_to) = (&app.preferences.config, &app.preferences.send_to);
        let destination = Destination::choose(send_to, config, &report.target.provider, "");
        Self {
            correction_key: destination
                .ok()
                .and_then(|destination| correction_key(&report, &destination.address)),
            wants_replies: config.send.keep_replies && !report.scene.privacy.counts_only,
            folders: app.sources.selection.folders.clone(),
            report,
        }
    }

    pub fn find(self, caches: &mut Caches) -> KeptReplies {
        let request = request_id(&self.report.call());
        let mut answers = Vec::new();
        if self.wants_replies {
            for answer in replies::kept_for(&self.folders, request) {
                let turn = received(&self.report, &answer, caches);
                answers.push((answer, turn));
            }
        }

        let correction = self
            .correction_key
            .and_then(|key| addresses::corrections(&self.folders).models.remove(&key));
        KeptReplies {
            request,
            answers,
            correction,
        }
    }
}

/// What the scripts of the request's preset and scene make of its answer.
pub fn received(report: &Report, answer: &Answer, caches: &mut Caches) -> ReceivedTurn {
    let (preset, scene, target) = (&report.preset, &report.scene, &report.target);
    received_turn(&answer.reply.text, preset, scene, target, caches)
}

impl Job for KeptRepliesJob {
    type Output = Box<KeptReplies>;
    type State = ();

    const IS_LOW_PRIORITY: bool = true;

    fn delay(&self, _state: &()) -> Delay {
        Delay::UntilQuiet(PAUSE)
    }

    fn run(self, context: &mut JobContext<Self>) {
        let kept = self.find(&mut context.caches);
        context.deliver(Box::new(kept));
    }
}
