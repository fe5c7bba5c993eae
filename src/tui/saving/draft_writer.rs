//! The background job that keeps unsaved work on disk as a draft.

use std::time::Duration;

use crate::store::{DraftPath, OwnDrafts, PendingDraft};
use crate::tui::background::{Delay, Job, JobContext};

/// How long edits are gathered before a draft is written.
const GATHER: Duration = Duration::from_millis(300);

pub struct DraftJob {
    /// A draft for each file that has unsaved work.
    pub drafts: Vec<PendingDraft>,
    /// Older drafts, to be deleted once these hold their work.
    pub retired: Vec<DraftPath>,
}

#[derive(Default)]
pub struct DraftWriter {
    drafts: OwnDrafts,
    /// These wait for a write that succeeds.
    retired: Vec<DraftPath>,
    has_failed: bool,
}

impl Job for DraftJob {
    /// Why the draft could not be written, or `None` once it can be again.
    type Output = Option<String>;
    type State = DraftWriter;

    fn delay(&self, _writer: &DraftWriter) -> Delay {
        Delay::AtMost(GATHER)
    }

    fn followed_by(self, mut newer: Self) -> Self {
        newer.retired.extend(self.retired);
        newer
    }

    fn run(self, context: &mut JobContext<Self>) {
        let writer = &mut context.state;
        writer.retired.extend(self.retired);

        let written = writer.drafts.keep(self.drafts);
        if written.is_ok() {
            for draft in writer.retired.drain(..) {
                draft.discard();
            }
        }

        let had_failed = writer.has_failed;
        writer.has_failed = written.is_err();
        match written {
            Err(error) => context.deliver(Some(error.to_string())),
            Ok(()) if had_failed => context.deliver(None),
            Ok(()) => {}
        }
    }
}
