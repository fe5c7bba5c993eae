//! Where two requests part, and how many tokens lie before that.

use crate::assemble::{Content, Message, MessageRole};
use crate::model::{Origin, Source};
use crate::report::{Caches, Passage, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestOffset {
    pub message: usize,
    pub part: usize,
    pub byte: usize,
}

#[derive(Clone, Copy)]
pub struct Difference {
    /// In the first request.
    pub place: RequestOffset,
    /// What wrote the first words from there on, in the first request and in the second.
    pub here: Origin,
    pub there: Option<Origin>,
}

struct RequestPart<'a> {
    place: RequestOffset,
    /// If it opens its message.
    heading: Option<(&'a MessageRole, &'a Option<String>)>,
    content: &'a Content,
}

fn blocks(messages: &[Message]) -> Vec<RequestPart<'_>> {
    let blocks = messages.iter().enumerate().flat_map(|(index, message)| {
        message
            .parts
            .iter()
            .enumerate()
            .map(move |(part, each)| RequestPart {
                place: RequestOffset {
                    message: index,
                    part,
                    byte: 0,
                },
                heading: (part == 0).then_some((&message.role, &message.name)),
                content: &each.content,
            })
    });
    blocks.collect()
}

/// A separator belongs to the text before it, and says nothing of what came or went.
fn first_words(blocks: &[RequestPart], byte: usize) -> Option<Origin> {
    let mut starts = [byte].into_iter().chain(std::iter::repeat(0));
    blocks
        .iter()
        .zip(&mut starts)
        .find_map(|(block, start)| match block.content {
            Content::Text(text) => {
                text.origin_at(start + text[start..].find(|c: char| !c.is_whitespace())?)
            }
            Content::Media(_, origin) => Some(*origin),
        })
}

impl Difference {
    /// `None` if `next` starts with all of `report`.
    pub fn between(report: &Report, next: &Report) -> Option<Self> {
        let (ours, theirs) = (
            blocks(&report.request.messages),
            blocks(&next.request.messages),
        );
        let parting = |(index, block): (usize, &RequestPart)| {
            let other = theirs
                .get(index)
                .filter(|other| other.heading == block.heading);
            let byte = match (block.content, other.map(|other| other.content)) {
                (Content::Text(a), Some(Content::Text(b))) if a.as_str() == b.as_str() => {
                    return None;
                }
                (Content::Text(a), Some(Content::Text(b))) => {
                    let shared = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
                    if shared == a.len() && index + 1 == ours.len() {
                        return None;
                    }
                    a.floor_char_boundary(shared)
                }
                (Content::Media(a, _), Some(Content::Media(b, _))) if a == b => return None,
                _ => 0,
            };
            Some((index, byte))
        };
        let (index, byte) = ours.iter().enumerate().find_map(parting)?;
        let last_words = || match ours[index].content {
            Content::Text(text) => text.origin_at(byte),
            Content::Media(_, origin) => Some(*origin),
        };
        Some(Self {
            place: RequestOffset {
                byte,
                ..ours[index].place
            },
            here: first_words(&ours[index..], byte)
                .or_else(last_words)
                .unwrap_or(Origin::new(Source::Placeholder)),
            there: theirs.get(index..).and_then(|rest| first_words(rest, byte)),
        })
    }
}

impl Report {
    /// The tools, and the messages up to a place or to their end.
    pub(super) fn tokens_before(&self, place: Option<RequestOffset>, caches: &mut Caches) -> usize {
        let mut stable = |passage: &Passage| {
            let at = |byte: usize| RequestOffset {
                message: passage.message,
                part: passage.part,
                byte,
            };
            match (place, self.content(passage.message, passage.part)) {
                (Some(place), _) if place <= at(passage.range.start) => 0,
                (Some(place), Content::Text(text)) if place < at(passage.range.end) => {
                    let rest = caches
                        .counter
                        .count(self.target.encoding, &text[place.byte..passage.range.end]);
                    passage.tokens.saturating_sub(rest)
                }
                _ => passage.tokens,
            }
        };
        let messages: usize = self.counts.passages.iter().map(&mut stable).sum();
        self.target.tools_cost(&mut caches.counter) + messages
    }

    fn words(&self, is_wanted: impl Fn(Origin) -> bool) -> Vec<&str> {
        let passages = self
            .counts
            .passages
            .iter()
            .filter(|passage| is_wanted(passage.origin));
        let words = passages.map(
            |passage| match self.content(passage.message, passage.part) {
                Content::Text(text) => text[passage.range.clone()].trim(),
                Content::Media(media, _) => &media.name,
            },
        );
        words.filter(|words| !words.is_empty()).collect()
    }

    /// All that a row pays for; within the chat's row, or outside any, all that one source wrote.
    pub(super) fn text_of(&self, source: Source, item: Option<usize>) -> Vec<&str> {
        let is_shared = item.is_none_or(|item| self.preset.items[item].is_history());
        self.words(|origin| origin.item == item && (!is_shared || origin.source == source))
    }

    /// The text of the entry that is `row` in the ledger of `side`.
    pub(super) fn lore_text(&self, side: &Report, row: usize) -> Vec<&str> {
        let (wanted, own) = (&side.assembly.ledger.lore[row], &self.assembly.ledger.lore);
        let own = own
            .iter()
            .position(|own| (&own.book.name, own.index) == (&wanted.book.name, wanted.index));
        self.words(|origin| Some(origin.source) == own.map(Source::Lore))
    }
}
