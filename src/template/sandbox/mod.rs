//! The QuickJS runtime in which users' patterns and scripts run. It has no files and no network, and can be stopped.

mod matches;
mod pattern;
mod prefilter;

pub use matches::Match;
pub use pattern::{Pattern, Patterns};

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::{Context, Runtime};
use rustc_hash::FxHashMap;

use crate::memo::Fingerprint;

/// The limit for all patterns and scripts of one assembly together.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// Code that was stopped sooner than this may only have come at a bad time, and gets another chance.
const RUNAWAY: Duration = Duration::from_millis(100);
/// QuickJS cannot be stopped inside a long built-in call. If one runs past the limit, the other code still gets this.
const RESERVE: Duration = Duration::from_millis(150);
const MEMORY_LIMIT: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq, strum::Display)]
pub enum SandboxError {
    #[strum(to_string = "it does not compile ({0})")]
    Invalid(String),
    #[strum(to_string = "it ran out of time (all regexes and scripts together get 2 s)")]
    OutOfTime,
    #[strum(to_string = "it failed ({0})")]
    Failed(String),
}

impl From<rquickjs::Error> for SandboxError {
    fn from(error: rquickjs::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

pub struct Sandbox {
    /// It is started on first use, because many presets need none.
    runtime: Option<Runtime>,
    deadline: Rc<Cell<Option<Instant>>>,
    time_left: Duration,
    reserve: Duration,
    /// The code that has failed, which is not tried again until it is edited.
    broken: FxHashMap<Fingerprint, SandboxError>,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self {
            runtime: None,
            deadline: Rc::default(),
            time_left: TIME_LIMIT,
            reserve: RESERVE,
            broken: FxHashMap::default(),
        }
    }
}

impl Sandbox {
    /// Gives the next assembly its full time again.
    pub fn end_round(&mut self) {
        self.time_left = TIME_LIMIT;
        self.reserve = RESERVE;
    }

    /// Tells whether the code that is running is out of time.
    pub(in crate::template) fn alarm(&self) -> impl Fn() -> bool + use<> {
        let deadline = self.deadline.clone();
        move || deadline.get().is_some_and(|end| Instant::now() > end)
    }

    /// A set of globals that no other code has touched.
    pub(in crate::template) fn context(&mut self) -> rquickjs::Result<Context> {
        if let Some(runtime) = &self.runtime {
            return Context::full(runtime);
        }

        let runtime = Runtime::new()?;
        runtime.set_memory_limit(MEMORY_LIMIT);
        runtime.set_interrupt_handler(Some(Box::new(self.alarm())));
        Context::full(self.runtime.insert(runtime))
    }

    /// Runs `work` against the clock. `code` identifies the user's code that it runs.
    pub(in crate::template) fn attempt<T>(
        &mut self,
        code: Fingerprint,
        work: impl FnOnce() -> Result<T, SandboxError>,
    ) -> Result<T, SandboxError> {
        if let Some(error) = self.broken.get(&code) {
            return Err(error.clone());
        }
        // It gets half of what is left, so that one runaway cannot starve the others.
        let allowed = self.time_left / 2;
        if allowed.is_zero() {
            return Err(SandboxError::OutOfTime);
        }

        let started = Instant::now();
        self.deadline.set(Some(started + allowed));
        let result = work();
        self.deadline.set(None);
        let elapsed = started.elapsed();
        self.time_left = match self.time_left.checked_sub(elapsed) {
            Some(left) => left,
            None => std::mem::take(&mut self.reserve),
        };

        let error = match result {
            Ok(value) => return Ok(value),
            Err(_) if elapsed >= allowed => SandboxError::OutOfTime,
            Err(error) => error,
        };
        if error != SandboxError::OutOfTime || allowed >= RUNAWAY {
            self.broken.insert(code, error.clone());
        }
        Err(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_that_cannot_be_stopped_in_time_leaves_the_rest_some() {
        let mut sandbox = Sandbox {
            time_left: Duration::from_millis(2),
            ..Sandbox::default()
        };
        let overrun = || {
            std::thread::sleep(Duration::from_millis(3));
            Err::<(), _>(SandboxError::Failed(String::new()))
        };
        assert_eq!(
            sandbox.attempt(Fingerprint::of("slow"), overrun),
            Err(SandboxError::OutOfTime)
        );
        assert_eq!(sandbox.attempt(Fingerprint::of("quick"), || Ok(1)), Ok(1));
    }
}
