//! Finds the stable prefix on a thread of its own. It starts only in a pause, and gives way to a newer request.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use crate::report::cache::Prefix;
use crate::report::{Caches, Report};
use crate::tui::app::Event;
use crate::tui::background;

/// Longer than the gap between two keys of someone typing.
const PAUSE: Duration = Duration::from_millis(400);

pub struct Forecast {
    /// What it is about, which may no longer be what is shown.
    pub report: Arc<Report>,
    pub prefix: Prefix,
}

pub fn spawn(events: Sender<Event>) -> Sender<Arc<Report>> {
    background::spawn::<Arc<Report>>(move |reports| {
        background::give_way();
        let (mut caches, mut waiting) = (Caches::default(), None);
        while let Some(first) = waiting.take().or_else(|| reports.recv().ok()) {
            let report = background::newest(first, &reports, PAUSE);
            let newer = || {
                reports
                    .try_recv()
                    .map_or(ControlFlow::Continue(()), ControlFlow::Break)
            };
            match Prefix::unless(&report, &mut caches, newer) {
                ControlFlow::Continue(prefix) => {
                    _ = events.send(Event::Forecast(Box::new(Forecast { report, prefix })))
                }
                ControlFlow::Break(newer) => waiting = Some(newer),
            }
        }
    })
}
