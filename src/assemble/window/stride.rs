//! Cuts old history in batches, so that the request starts the same way for many turns and its cached prefix holds.

use std::ops::Range;

use super::ContextWindow;
use crate::assemble::chat::history::History;
use crate::assemble::run::AssemblyRun;
use crate::model::{Role, Setting};

/// How many messages a batch has, or 0 if the history is not cut in batches.
pub(super) fn length(run: &AssemblyRun) -> usize {
    run.target.settings.number(Setting::Stride).unwrap_or(0.0) as usize
}

pub fn cut_to_stride(
    run: &AssemblyRun,
    history: &History,
    mut window: ContextWindow,
) -> ContextWindow {
    let stride = length(run);
    if stride == 0 || window.first_line == 0 {
        return window;
    }

    if let Some(newest) = window.history.iter().rev().find_map(|kept| kept.line) {
        let is_users = |line: usize| history.stored(run, line).role == Role::User;
        window.first_line = first_batch_start(window.first_line..newest + 1, stride, is_users);
    }
    window
}

/// The first of the lines that fit at which a batch starts.
///
/// Batches count from the chat's start, so the same line is found turn after turn, and each opens with the user.
fn first_batch_start(
    fitting: Range<usize>,
    stride: usize,
    is_users: impl Fn(usize) -> bool,
) -> usize {
    if fitting.is_empty() {
        return fitting.start;
    }
    let start_of = |batch: usize| {
        let start = batch.saturating_mul(stride);
        let end = start.saturating_add(stride).min(fitting.end);
        (start..end).find(|&line| is_users(line)).unwrap_or(start)
    };

    // The batch that the cut falls in can stay only if it has not lost its opening.
    let batch = fitting.start / stride;
    let start = if batch > 0 && start_of(batch) >= fitting.start {
        start_of(batch)
    } else {
        start_of(batch + 1)
    };

    // The user's newest message always stays.
    let newest = fitting.clone().rfind(|&line| is_users(line));
    start.min(newest.unwrap_or(fitting.end - 1))
}
