//! What an item's rule found in the chat, and what it missed.

use std::sync::Arc;

use crate::model::{Scan, Source};
use crate::template::Match;

/// How many messages are kept in evidence for a condition.
pub const MAX_EXCERPTS: usize = 4;
/// How many bytes are kept on each side of a match.
const SURROUNDINGS: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub scan: Scan,
    /// For each condition in turn, the newest messages first.
    pub hits: Vec<(Source, Arc<Excerpt>)>,
    /// The conditions that found nothing.
    pub lacking: Vec<String>,
}

/// The words that matched, and a little of what stands around them.
#[derive(Debug)]
pub struct Excerpt {
    pub before: String,
    pub words: String,
    pub after: String,
}

impl Excerpt {
    pub(in crate::assemble) fn of(text: &str, found: &Match) -> Self {
        let start = found.start_in(text);
        let end = match &found.bytes {
            Some(bytes) => bytes.end,
            None => start,
        };

        Self {
            before: on_one_line(text, start.saturating_sub(SURROUNDINGS), start),
            words: on_one_line(text, start, end.min(start + SURROUNDINGS)),
            after: on_one_line(text, end, end + SURROUNDINGS),
        }
    }
}

fn on_one_line(text: &str, from: usize, to: usize) -> String {
    text[text.floor_char_boundary(from)..text.floor_char_boundary(to)].replace('\n', " ")
}
