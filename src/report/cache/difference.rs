//! Where two requests first differ, and how many tokens lie before that.

use crate::assemble::{Content, Message, MessageRole};
use crate::model::{Origin, Source};
use crate::report::{Caches, Report};

/// A place in a request. Earlier places compare as less.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestOffset {
    pub message: usize,
    pub part: usize,
    pub byte: usize,
}

#[derive(Clone, Copy)]
pub struct Difference {
    /// Where it is in the first request.
    pub place: RequestOffset,
    /// What wrote the first words from there on, in the first request and in the second.
    pub here: Origin,
    pub there: Option<Origin>,
}

struct RequestPart<'a> {
    place: RequestOffset,
    /// The message's role and name, if this is its first part.
    heading: Option<(&'a MessageRole, &'a Option<String>)>,
    content: &'a Content,
}

impl RequestPart<'_> {
    /// The first byte at which `other` differs from this part. The last part of a request may be continued.
    fn first_difference(&self, other: Option<&Self>, is_last: bool) -> Option<usize> {
        let other = match other {
            Some(other) if other.heading == self.heading => other,
            _ => return Some(0),
        };

        match (self.content, other.content) {
            (Content::Text(ours), Content::Text(theirs)) => {
                if ours.as_str() == theirs.as_str() || is_last && theirs.starts_with(ours.as_str())
                {
                    return None;
                }
                let shared = ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b);
                Some(ours.floor_char_boundary(shared.count()))
            }
            (Content::Media(ours, _), Content::Media(theirs, _)) if ours == theirs => None,
            _ => Some(0),
        }
    }

    fn origin_at(&self, byte: usize) -> Option<Origin> {
        match self.content {
            Content::Text(text) => text.origin_at(byte),
            Content::Media(_, origin) => Some(*origin),
        }
    }
}

fn request_parts(messages: &[Message]) -> Vec<RequestPart<'_>> {
    let mut parts = Vec::new();
    for (message_index, message) in messages.iter().enumerate() {
        let mut heading = Some((&message.role, &message.name));
        for (part_index, part) in message.parts.iter().enumerate() {
            parts.push(RequestPart {
                place: RequestOffset {
                    message: message_index,
                    part: part_index,
                    byte: 0,
                },
                heading: heading.take(),
                content: &part.content,
            });
        }
    }
    parts
}

/// What wrote the first words from this byte of the first part on. White space is skipped, because a separator
/// belongs to the text before it and says nothing of what came or went.
fn first_words(parts: &[RequestPart], mut start: usize) -> Option<Origin> {
    for part in parts {
        let text = match part.content {
            Content::Text(text) => text,
            Content::Media(_, origin) => return Some(*origin),
        };
        if let Some(skipped) = text[start..].find(|c: char| !c.is_whitespace())
            && let Some(origin) = text.origin_at(start + skipped)
        {
            return Some(origin);
        }
        start = 0;
    }
    None
}

impl Difference {
    /// `None` if `next` starts with all of `report`.
    pub fn between(report: &Report, next: &Report) -> Option<Self> {
        let ours = request_parts(&report.request.messages);
        let theirs = request_parts(&next.request.messages);
        for (index, part) in ours.iter().enumerate() {
            let is_last = index + 1 == ours.len();
            let Some(byte) = part.first_difference(theirs.get(index), is_last) else {
                continue;
            };

            let here = first_words(&ours[index..], byte).or(part.origin_at(byte));
            return Some(Self {
                place: RequestOffset { byte, ..part.place },
                here: here.unwrap_or(Origin::new(Source::Placeholder)),
                there: theirs.get(index..).and_then(|rest| first_words(rest, byte)),
            });
        }
        None
    }
}

impl Report {
    /// The tokens of the tools, and of the messages up to a place or to their end.
    pub(super) fn tokens_before(&self, place: Option<RequestOffset>, caches: &mut Caches) -> usize {
        let mut tokens = self.target.tools_cost(&mut caches.counter);
        for passage in &self.counts.passages {
            let at = |byte: usize| RequestOffset {
                message: passage.message,
                part: passage.part,
                byte,
            };
            tokens += match (place, self.content(passage.message, passage.part)) {
                (Some(place), _) if place <= at(passage.range.start) => 0,
                (Some(place), Content::Text(text)) if place < at(passage.range.end) => {
                    let rest = &text[place.byte..passage.range.end];
                    let rest = caches.counter.count(self.target.encoding, rest);
                    passage.tokens.saturating_sub(rest)
                }
                _ => passage.tokens,
            };
        }
        tokens
    }

    /// The trimmed texts, and the names of the media, that have a wanted origin.
    fn words(&self, is_wanted: impl Fn(Origin) -> bool) -> Vec<&str> {
        let mut all = Vec::new();
        for passage in &self.counts.passages {
            if !is_wanted(passage.origin) {
                continue;
            }
            let words = match self.content(passage.message, passage.part) {
                Content::Text(text) => text[passage.range.clone()].trim(),
                Content::Media(media, _) => &media.name,
            };
            if !words.is_empty() {
                all.push(words);
            }
        }
        all
    }

    /// All the text that an item pays for. For the chat's item, or for none, it is only what `source` wrote.
    pub(super) fn text_of(&self, source: Source, item: Option<usize>) -> Vec<&str> {
        let is_shared = item.is_none_or(|item| self.preset.items[item].is_history());
        self.words(|origin| origin.item == item && (!is_shared || origin.source == source))
    }

    /// The text of the entry that is `row` in the ledger of `side`.
    pub(super) fn lore_text(&self, side: &Report, row: usize) -> Vec<&str> {
        let wanted = &side.assembly.ledger.lore[row];
        let own = &self.assembly.ledger.lore;
        let own = own
            .iter()
            .position(|own| (&own.book.name, own.index) == (&wanted.book.name, wanted.index));
        self.words(|origin| Some(origin.source) == own.map(Source::Lore))
    }
}
