//! Keeps unsaved work on disk, away from the thread that draws.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crate::model::Preset;
use crate::store::{Draft, Drafts, FileError, PresetFile};
use crate::tui::app::Event;

/// How long edits are gathered before a draft is written.
const GATHER: Duration = Duration::from_millis(300);

enum DraftJob {
    /// `None` if nothing is unsaved.
    Keep(Option<Box<(PresetFile, Preset)>>),
    Retire(Arc<Draft>),
}

pub struct DraftWriter {
    orders: Sender<DraftJob>,
    thread: JoinHandle<Result<(), FileError>>,
}

impl DraftWriter {
    pub fn spawn(events: Sender<Event>) -> Self {
        let (orders, received) = channel();
        let thread = std::thread::spawn(move || {
            let (mut drafts, mut outcome, mut retired) = (Drafts::default(), Ok(()), Vec::new());
            while let Ok(first) = received.recv() {
                let deadline = Instant::now() + GATHER;
                let rest = std::iter::from_fn(|| {
                    received
                        .recv_timeout(deadline.checked_duration_since(Instant::now())?)
                        .ok()
                });
                let mut newest = None;
                for order in [first].into_iter().chain(rest) {
                    match order {
                        DraftJob::Keep(work) => newest = Some(work),
                        DraftJob::Retire(draft) => retired.push(draft),
                    }
                }
                let had_failed = outcome.is_err();
                match newest {
                    Some(Some(work)) => outcome = drafts.keep(&work.0, &work.1),
                    Some(None) => {
                        drafts.clear();
                        outcome = Ok(());
                    }
                    None => {}
                }
                if outcome.is_ok() {
                    retired.drain(..).for_each(|draft| draft.discard());
                }
                if had_failed || outcome.is_err() {
                    _ = events.send(Event::Drafted(
                        outcome
                            .as_ref()
                            .err()
                            .map(|error| format!("unsaved work has no draft: {error}")),
                    ));
                }
            }
            outcome
        });
        Self { orders, thread }
    }

    pub fn keep(&self, work: Option<(PresetFile, Preset)>) {
        _ = self.orders.send(DraftJob::Keep(work.map(Box::new)));
    }

    pub fn retire(&self, draft: Arc<Draft>) {
        _ = self.orders.send(DraftJob::Retire(draft));
    }

    /// Writes what is waiting, at once.
    pub fn finish(self) -> Result<(), FileError> {
        drop(self.orders);
        self.thread.join().unwrap_or(Ok(()))
    }
}
