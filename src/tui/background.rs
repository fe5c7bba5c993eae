//! The threads that work while the app draws.
//!
//! Each kind of [`Job`] has one [`Worker`], which waits, keeps only the newest job and runs it. The workers own the
//! caches, a set each: a shared set would make a count wait for slower work.

use std::io;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::report::Caches;

/// Macros recurse, within a limit that this much stack is known to hold.
const STACK_BYTES: usize = 16 << 20;

/// How long a worker waits for a newer job before it starts on the one that it has.
#[derive(Clone, Copy)]
pub enum Delay {
    /// It takes the newest of those that are queued already.
    None,
    /// It starts once no job has come for this long.
    UntilQuiet(Duration),
    /// It starts this long after the first job, however many follow.
    AtMost(Duration),
}

pub trait Job: Sized + Send + 'static {
    type Output;
    /// What the worker remembers from one job to the next, besides its caches.
    type State: Default;

    /// Whether the thread gives way to those that the user is waiting for.
    const IS_LOW_PRIORITY: bool = false;

    fn delay(&self, _state: &Self::State) -> Delay {
        Delay::None
    }

    /// Joins a job that has not started with a newer one. Usually only the newer one is worth doing.
    fn followed_by(self, newer: Self) -> Self {
        newer
    }

    fn run(self, context: &mut JobContext<Self>);
}

/// A handle to the thread that runs one kind of job.
pub struct Worker<J: Job> {
    /// `None` cancels the jobs before it.
    queue: Sender<Option<J>>,
    thread: JoinHandle<()>,
}

impl<J: Job> Worker<J> {
    /// `deliver` is called on the worker's thread, with each output.
    pub fn spawn(deliver: impl Fn(J::Output) + Send + 'static) -> io::Result<Self> {
        let (queue, jobs) = channel();
        let thread = spawn_thread(move || {
            if J::IS_LOW_PRIORITY {
                lower_priority();
            }
            let mut context = JobContext::<J> {
                caches: Caches::default(),
                state: J::State::default(),
                deliver: Box::new(deliver),
                queue: JobQueue {
                    jobs,
                    received: None,
                },
            };
            while let Some(job) = context.queue.next_job(&context.state) {
                job.run(&mut context);
            }
        })?;
        Ok(Self { queue, thread })
    }

    pub fn send(&self, job: J) {
        _ = self.queue.send(Some(job));
    }

    /// Drops the job that waits, and supersedes the one that runs.
    pub fn cancel(&self) {
        _ = self.queue.send(None);
    }

    /// Runs the job that waits without any more delay, and returns when it is done.
    pub fn finish(self) {
        drop(self.queue);
        _ = self.thread.join();
    }
}

/// What a running job has at hand.
pub struct JobContext<J: Job> {
    pub caches: Caches,
    pub state: J::State,
    pub queue: JobQueue<J>,
    deliver: Box<dyn Fn(J::Output)>,
}

impl<J: Job> JobContext<J> {
    pub fn deliver(&self, output: J::Output) {
        (self.deliver)(output);
    }
}

/// The jobs that wait for a worker.
pub struct JobQueue<J> {
    jobs: Receiver<Option<J>>,
    /// What `is_superseded` took from the channel.
    received: Option<Option<J>>,
}

impl<J: Job> JobQueue<J> {
    /// Whether a newer job or a cancellation has come. A long job asks between its steps, and stops if so.
    pub fn is_superseded(&mut self) -> bool {
        if self.received.is_none() {
            self.received = self.jobs.try_recv().ok();
        }
        self.received.is_some()
    }

    /// Sleeps until a job is due. Returns `None` once the worker's handle is gone.
    fn next_job(&mut self, state: &J::State) -> Option<J> {
        loop {
            let message = match self.received.take() {
                Some(message) => message,
                None => self.jobs.recv().ok()?,
            };
            if let Some(first) = message
                && let Some(job) = self.wait_for_newer(first, state)
            {
                return Some(job);
            }
        }
    }

    /// Returns the job to run after the delay, or `None` if it is cancelled meanwhile.
    fn wait_for_newer(&self, mut job: J, state: &J::State) -> Option<J> {
        let began = Instant::now();
        loop {
            let timeout = match job.delay(state) {
                Delay::None => Duration::ZERO,
                Delay::UntilQuiet(pause) => pause,
                Delay::AtMost(longest) => longest.saturating_sub(began.elapsed()),
            };
            match self.jobs.recv_timeout(timeout) {
                Ok(Some(newer)) => job = job.followed_by(newer),
                Ok(None) => return None,
                Err(_) => return Some(job),
            }
        }
    }
}

/// Runs work that the user asked for once, on a thread and with caches of its own.
pub fn run_once(work: impl FnOnce(&mut Caches) + Send + 'static) {
    _ = spawn_thread(|| work(&mut Caches::default()));
}

fn spawn_thread(work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work)
}

/// Call before the first thread starts. glibc would give each a heap of its own, in which the memory of its last job
/// stays, of no use to the others. With only one heap, they would wait for its lock.
pub fn share_heaps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this takes two numbers, and only sets a limit inside the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 2);
    }
}

fn lower_priority() {
    // Only on Linux does this change the one thread and not the whole process.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(5);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// So long that only `finish` ends it.
    const LONG: Duration = Duration::from_secs(600);

    /// Delivers its letters, and those of the jobs that it was joined with.
    struct Letters {
        letters: String,
        delay: Delay,
        runs_until_superseded: bool,
    }

    impl Letters {
        fn new(letters: &str, delay: Delay) -> Self {
            Self {
                letters: letters.to_owned(),
                delay,
                runs_until_superseded: false,
            }
        }
    }

    impl Job for Letters {
        type Output = String;
        type State = ();

        fn delay(&self, _state: &()) -> Delay {
            self.delay
        }

        fn followed_by(mut self, newer: Self) -> Self {
            self.letters += &newer.letters;
            self
        }

        fn run(self, context: &mut JobContext<Self>) {
            context.deliver(self.letters);
            while self.runs_until_superseded && !context.queue.is_superseded() {
                thread::yield_now();
            }
        }
    }

    fn spawn() -> (Worker<Letters>, Receiver<String>) {
        let (sender, outputs) = channel();
        let worker = Worker::spawn(move |output| sender.send(output).unwrap());
        (worker.unwrap(), outputs)
    }

    #[test]
    fn jobs_that_wait_are_joined_and_run_before_the_worker_ends() {
        for delay in [Delay::UntilQuiet(LONG), Delay::AtMost(LONG)] {
            let (worker, outputs) = spawn();
            worker.send(Letters::new("a", delay));
            worker.cancel();
            worker.send(Letters::new("b", delay));
            worker.send(Letters::new("c", delay));
            worker.finish();
            assert_eq!(outputs.iter().collect::<Vec<_>>(), ["bc"]);
        }
    }

    #[test]
    fn the_job_that_supersedes_another_runs_next() {
        let (worker, outputs) = spawn();
        worker.send(Letters {
            runs_until_superseded: true,
            ..Letters::new("a", Delay::None)
        });
        assert_eq!(outputs.recv().unwrap(), "a");

        worker.send(Letters::new("b", Delay::None));
        assert_eq!(outputs.recv().unwrap(), "b");
    }
}
