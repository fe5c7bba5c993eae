//! The cache markers that SillyTavern's server sets for Claude, by its `config.yaml`.

use super::RequestInput;
use super::caching::CacheMarker;
use crate::assemble::{Message, MessageRole};

/// The second marker in the history is this many turns before the first, where the last request had its own.
const TURNS_BETWEEN_MARKERS: usize = 2;

/// The markers in the order of the request. `system_prompt` is the message and the part that end the system prompt.
///
/// A preset's own cache points take their place.
pub fn markers(
    input: RequestInput,
    messages: &[Message],
    system_prompt: Option<(usize, usize)>,
) -> Vec<CacheMarker> {
    if input.preset.items.iter().any(|item| item.cache.is_some()) {
        return Vec::new();
    }
    let server = input.server();

    let mut places = Vec::new();
    if server.caches_system_prompt {
        places.extend(system_prompt);
    }
    if let Some(depth) = server.cache_depth {
        let ends = turn_ends(messages).into_iter().skip(depth);
        for message in ends.step_by(TURNS_BETWEEN_MARKERS).take(2) {
            if let Some(last) = messages[message].parts.len().checked_sub(1) {
                places.push((message, last));
            }
        }
    }
    places.sort_unstable();

    let marker = |(message, part)| CacheMarker {
        message,
        part,
        item: None,
        lifetime: server.cache_lifetime,
    };
    places.into_iter().map(marker).collect()
}

/// The last message of each run of one role, from the newest. A prefill and system messages are not counted.
fn turn_ends(messages: &[Message]) -> Vec<usize> {
    let newest_first = messages.iter().enumerate().rev();
    let mut ends = Vec::new();
    let mut later_role = None;
    for (index, message) in
        newest_first.skip_while(|(_, message)| message.role == MessageRole::Assistant)
    {
        if message.role != MessageRole::System && later_role != Some(&message.role) {
            ends.push(index);
            later_role = Some(&message.role);
        }
    }
    ends
}
