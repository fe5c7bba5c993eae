//! Cuts the history of a preset that merges or squashes messages.
//!
//! Joining messages saves tokens that cannot be counted message by message, so whole requests are laid out and measured.

use super::{ContextWindow, cost_of_all};
use crate::assemble::layout;
use crate::assemble::prompts::PromptList;
use crate::assemble::run::AssemblyRun;
use crate::model::Setting;

pub(super) fn decides_the_cut(run: &AssemblyRun) -> bool {
    let joins_messages = !run.preset.merges.is_empty() || run.target.settings.flag(Setting::Squash);
    joins_messages && !run.quirks.cuts_before_merging
}

/// Finds the oldest line that can stay.
pub fn cut_after_merging(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    mut window: ContextWindow,
) -> ContextWindow {
    let has_limit = run.target.window.is_some() && !run.target.api.is_text_completion;
    if !has_limit || !decides_the_cut(run) {
        return window;
    }

    let mut lines: Vec<usize> = window.history.iter().filter_map(|kept| kept.line).collect();
    lines.dedup();
    let dropped = match run.target.held_cut {
        Some(cut) => lines.partition_point(|&line| line < cut.first_line),
        None => lines.partition_point(|&line| {
            cut_and_measure(run, prompts, &mut window, line);
            !window.has_room_for(0)
        }),
    };

    let first_line = lines.get(dropped).copied().unwrap_or(lines.len());
    cut_and_measure(run, prompts, &mut window, first_line);
    window
}

fn cut_and_measure(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    window: &mut ContextWindow,
    first_line: usize,
) {
    window.cut_at(first_line);
    let messages = layout::lay_out(run, prompts, window);
    window.free = window.capacity - cost_of_all(run, &messages) as i64;
}
