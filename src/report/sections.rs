//! The request cut up for reading: a section for each message, and for each source that starts a line within one.

use std::ops::Range;

use super::{Passage, Report};
use crate::assemble::Content;
use crate::model::{Origin, Source};

pub struct Section {
    pub message: usize,
    pub part: usize,
    pub range: Range<usize>,
    /// That of its longest passage.
    pub origin: Origin,
    pub tokens: usize,
    pub exact: bool,
    pub opens_message: bool,
}

impl Report {
    pub fn content(&self, message: usize, part: usize) -> &Content {
        &self.request.messages[message].parts[part].content
    }

    pub fn sections(&self) -> Vec<Section> {
        // A script's replacement reads as part of the message around it.
        let is_patch = |passage: &Passage| matches!(passage.origin.source, Source::Script(_));
        let continues = |last: &Passage, next: &Passage| {
            let starts_line = matches!(self.content(next.message, next.part), Content::Text(text) if text[..next.range.start].ends_with('\n'));
            (last.message, last.part) == (next.message, next.part)
                && (!starts_line || is_patch(last) || is_patch(next))
        };
        let section = |passages: &[Passage]| {
            let (first, last) = (passages.first()?, passages.last()?);
            let longest = passages
                .iter()
                .max_by_key(|passage| (!is_patch(passage), passage.range.len()))?;
            Some(Section {
                message: first.message,
                part: first.part,
                range: first.range.start..last.range.end,
                origin: longest.origin,
                tokens: passages.iter().map(|passage| passage.tokens).sum(),
                exact: first.exact,
                opens_message: first.part == 0 && first.range.start == 0,
            })
        };
        self.counts
            .passages
            .chunk_by(continues)
            .filter_map(section)
            .collect()
    }
}
