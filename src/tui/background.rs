//! The threads that work while the app draws. Each has a queue, of which only the newest job is worth doing.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

/// Macros recurse, within a limit that this much stack is known to hold.
const STACK: usize = 16 << 20;

pub fn spawn<Job: Send + 'static>(
    serve: impl FnOnce(Receiver<Job>) + Send + 'static,
) -> Sender<Job> {
    let (sender, jobs) = channel();
    run(move || serve(jobs));
    sender
}

pub fn run(work: impl FnOnce() + Send + 'static) {
    _ = std::thread::Builder::new().stack_size(STACK).spawn(work);
}

/// For a thread whose results can wait for the counts.
pub fn give_way() {
    // Only on Linux is this one thread's own priority.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}

/// The last job to come before a pause of this length.
pub fn newest<Job>(first: Job, jobs: &Receiver<Job>, pause: Duration) -> Job {
    std::iter::from_fn(|| jobs.recv_timeout(pause).ok())
        .last()
        .unwrap_or(first)
}
