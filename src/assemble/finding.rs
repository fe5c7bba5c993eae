//! What a rule found in the chat, and what it missed.

use std::sync::Arc;

use crate::model::{Scan, Source};
use crate::template::Match;

/// How many messages are kept in evidence for a condition.
pub const MAX_EXCERPTS: usize = 4;
/// In bytes.
const SURROUNDINGS: usize = 60;

/// The words that matched, and a little of what stands around them.
#[derive(Debug)]
pub struct Excerpt {
    pub before: String,
    pub words: String,
    pub after: String,
}

impl Excerpt {
    pub(super) fn of(text: &str, found: &Match) -> Self {
        let start = found.start_in(text);
        let end = found.bytes.as_ref().map_or(start, |bytes| bytes.end);
        let cut = |from: usize, to: usize| {
            text[text.floor_char_boundary(from)..text.floor_char_boundary(to)].replace('\n', " ")
        };
        Self {
            before: cut(start.saturating_sub(SURROUNDINGS), start),
            words: cut(start, end.min(start + SURROUNDINGS)),
            after: cut(end, end + SURROUNDINGS),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub scan: Scan,
    /// For each condition in turn, the newest messages first.
    pub hits: Vec<(Source, Arc<Excerpt>)>,
    /// The conditions that found nothing.
    pub lacking: Vec<String>,
}
