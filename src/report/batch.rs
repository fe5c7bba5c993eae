//! Works through many prompts on all of the machine's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use super::Caches;

/// Macros and templates recurse, within a limit that this much stack is known to hold.
const STACK_BYTES: usize = 16 << 20;
/// Fewer prompts than this are done before a thread would have started.
const PROMPTS_PER_THREAD: usize = 16;

/// The result of `work` for each input, in the inputs' order. Each thread has caches of its own.
pub fn map<'a, T: Sync, R: Send>(
    inputs: &'a [T],
    work: impl Fn(&'a T, &mut Caches) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_turns = || {
        let mut caches = Caches::default();
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            match inputs.get(index) {
                Some(input) => results.push((index, work(input, &mut caches))),
                None => return results,
            }
        }
    };

    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut results = thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let mut helpers = Vec::new();
        for _ in 1..cores.min(inputs.len() / PROMPTS_PER_THREAD) {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            helpers.extend(builder.spawn_scoped(scope, take_turns));
        }

        let mut results = take_turns();
        for helper in helpers {
            match helper.join() {
                Ok(more) => results.extend(more),
                Err(cause) => panic::resume_unwind(cause),
            }
        }
        results
    });

    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
