//! The request cut up for reading: a section for each message, and for each source that starts a line within one.

use std::ops::Range;

use super::{Passage, Report};
use crate::assemble::{Content, ToolLink};
use crate::model::{Origin, Source};

pub struct Section {
    pub message: usize,
    pub part: usize,
    pub range: Range<usize>,
    /// The origin of its longest passage.
    pub origin: Origin,
    pub tokens: usize,
    pub exact: bool,
    pub opens_message: bool,
}

impl Report {
    pub fn content(&self, message: usize, part: usize) -> &Content {
        &self.request.messages[message].parts[part].content
    }

    /// The tool call that a part belongs to, if any.
    pub fn tool_link(&self, message: usize, part: usize) -> Option<&ToolLink> {
        self.request.messages[message].parts[part].tool.as_ref()
    }

    pub fn sections(&self) -> Vec<Section> {
        self.counts
            .passages
            .chunk_by(|last, next| self.in_one_section(last, next))
            .filter_map(Section::of)
            .collect()
    }

    fn in_one_section(&self, last: &Passage, next: &Passage) -> bool {
        if (last.message, last.part) != (next.message, next.part) {
            return false;
        }

        // A template's values and loops would cut a message into many scraps.
        if self.preset.prompt_file.is_some() {
            return true;
        }

        let starts_line = match self.content(next.message, next.part) {
            Content::Text(text) => text[..next.range.start].ends_with('\n'),
            Content::Media(..) => false,
        };
        !starts_line || is_replacement(last) || is_replacement(next)
    }
}

impl Section {
    fn of(passages: &[Passage]) -> Option<Self> {
        let first = passages.first()?;
        let last = passages.last()?;
        let longest = passages
            .iter()
            .max_by_key(|passage| (!is_replacement(passage), passage.range.len()))?;
        Some(Self {
            message: first.message,
            part: first.part,
            range: first.range.start..last.range.end,
            origin: longest.origin,
            tokens: passages.iter().map(|passage| passage.tokens).sum(),
            exact: first.exact,
            opens_message: first.part == 0 && first.range.start == 0,
        })
    }
}

/// A regex script's replacement reads as part of the message around it.
fn is_replacement(passage: &Passage) -> bool {
    matches!(passage.origin.source, Source::Script(_))
}
