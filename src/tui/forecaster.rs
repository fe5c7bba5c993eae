//! Finds the stable prefix on a thread of its own. It starts only in a pause, and gives way to a newer request.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use super::app::Event;
use super::worker::STACK;
use crate::report::cache::Prefix;
use crate::report::{Caches, Report};

/// Longer than the gap between two keys of someone typing.
const PAUSE: Duration = Duration::from_millis(400);

pub struct Forecast {
    /// What it is about, which may no longer be what is shown.
    pub report: Arc<Report>,
    pub prefix: Prefix,
}

pub fn spawn(events: Sender<Event>) -> Sender<Arc<Report>> {
    let (sender, reports) = channel::<Arc<Report>>();
    _ = std::thread::Builder::new().stack_size(STACK).spawn(move || {
        let (mut caches, mut waiting) = (Caches::default(), None);
        while let Some(first) = waiting.take().or_else(|| reports.recv().ok()) {
            let report = std::iter::from_fn(|| reports.recv_timeout(PAUSE).ok()).last().unwrap_or(first);
            let newer = || reports.try_recv().map_or(ControlFlow::Continue(()), ControlFlow::Break);
            match Prefix::unless(&report, &mut caches, newer) {
                ControlFlow::Continue(prefix) => {
                    _ = events.send(Event::Forecast(Box::new(Forecast { report, prefix })))
                }
                ControlFlow::Break(newer) => waiting = Some(newer),
            }
        }
    });
    sender
}
