//! Spends the context window: first on what must be sent, then on the history from its end, then on examples.
//!
//! Each stage here takes the `ContextWindow` that the one before it returned.

mod examples;
mod history;
mod merged;
mod record;
mod required;
mod stride;

pub use examples::{fit_other_examples, fit_pinned_examples};
pub use history::fit_history;
pub use merged::cut_after_merging;
pub use record::record;
pub use required::reserve_required;
pub use stride::cut_to_stride;

use super::run::AssemblyRun;
use super::{Message, attachments};

/// What has been given room beside the prompts, and how much room is left.
#[derive(Default)]
pub struct ContextWindow {
    /// The tokens that messages may take in all, after the tools and the reply.
    capacity: i64,
    /// What is left of those. It is negative if the messages that cannot be cut are too long.
    free: i64,
    /// What is left free because the counts are estimates. Only what cannot be cut may take it.
    margin: i64,

    pub examples: Vec<Message>,
    /// The message being continued and its nudge, where they do not go in the tail.
    pub before_examples: Vec<Message>,
    /// Oldest first. A later cut moves `first_line`, and leaves this as it is.
    history: Vec<HistoryMessage>,
    /// What follows every prompt.
    pub tail: Vec<Message>,

    /// Lines of the chat before this one are not sent.
    first_line: usize,
    /// The first line that fits, which a stride may have moved `first_line` past.
    first_fitting_line: usize,
    /// What did not fit was a prompt placed before that line.
    is_cut_at_prompt: bool,
}

/// A message of the history block.
struct HistoryMessage {
    message: Message,
    /// Its line, if it is from the chat.
    line: Option<usize>,
}

impl ContextWindow {
    /// The messages of the history block that are not cut, oldest first.
    pub fn sent_history(&self) -> impl Iterator<Item = &Message> {
        self.history
            .iter()
            .filter(|kept| kept.line.is_none_or(|line| line >= self.first_line))
            .map(|kept| &kept.message)
    }

    /// By how many tokens the messages that cannot be cut are too long.
    pub fn overflow(&self) -> Option<usize> {
        if self.free < 0 {
            Some(self.free.unsigned_abs() as usize)
        } else {
            None
        }
    }

    fn has_room_for(&self, cost: usize) -> bool {
        cost as i64 <= self.free - self.margin
    }

    fn spend(&mut self, cost: usize) {
        self.free -= cost as i64;
    }

    fn cut_at(&mut self, line: usize) {
        self.first_line = line;
        self.first_fitting_line = line;
    }
}

/// What a message takes from the window, with the files that it attaches.
fn cost(run: &mut AssemblyRun, message: &Message) -> usize {
    if message.is_empty() {
        return 0;
    }
    if !attachments::may_change(run, message) {
        return run.target.cost(message, &mut run.caches.counter);
    }

    let mut cost = 0;
    for sent in attachments::attach(run, message.clone()) {
        cost += run.target.cost(&sent, &mut run.caches.counter);
    }
    cost
}

fn cost_of_all(run: &mut AssemblyRun, messages: &[Message]) -> usize {
    messages.iter().map(|message| cost(run, message)).sum()
}
