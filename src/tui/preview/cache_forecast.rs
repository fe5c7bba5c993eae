//! The background job that finds the prefix that a provider could cache between this turn and the next.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use crate::report::Report;
use crate::report::cache::Prefix;
use crate::tui::background::{Delay, Job, JobContext};

/// This is longer than the gap between two keys of someone typing.
const PAUSE: Duration = Duration::from_millis(400);

pub struct CacheForecastJob {
    pub report: Arc<Report>,
}

pub struct Forecast {
    /// The report that it is about, which may no longer be the one shown.
    pub report: Arc<Report>,
    pub prefix: Prefix,
}

impl Job for CacheForecastJob {
    type Output = Box<Forecast>;
    type State = ();

    const IS_LOW_PRIORITY: bool = true;

    fn delay(&self, _state: &()) -> Delay {
        Delay::UntilQuiet(PAUSE)
    }

    fn run(self, context: &mut JobContext<Self>) {
        let report = self.report;
        let found = Prefix::unless(&report, &mut context.caches, || {
            if context.queue.is_superseded() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });

        if let ControlFlow::Continue(prefix) = found {
            context.deliver(Box::new(Forecast { report, prefix }));
        }
    }
}
