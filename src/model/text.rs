//! A string in which every byte knows where it came from.

use std::ops::{Deref, Range};

use super::{CardField, Setting};
use crate::javascript;
use crate::memo::Fingerprint;

/// Who wrote a piece of text. Indices are those of the preset and scene that were assembled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Item(usize),
    Card(CardField),
    Chat(usize),
    /// The send box, or the quiet prompt.
    Input,
    /// An index into the ledger's lore rows.
    Lore(usize),
    Note,
    /// An index into the chat's injects.
    Inject(usize),
    Setting(Setting),
    /// An index into the ledger's script rows.
    Script(usize),
    ReplyPrefix,
    StopStrings,
    /// A turn that exists only because the API demands one.
    Placeholder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub source: Source,
    /// The row of the tree that this text's tokens count towards.
    pub item: Option<usize>,
    /// The byte in the source's own text where this starts, or where the macro that made it does.
    pub offset: usize,
    /// Copied unchanged, so offsets inside it map one to one.
    pub verbatim: bool,
}

impl Origin {
    pub fn new(source: Source) -> Self {
        let item = match source {
            Source::Item(index) => Some(index),
            _ => None,
        };
        Self {
            source,
            item,
            offset: 0,
            verbatim: true,
        }
    }

    /// The origin of text computed at this place.
    pub fn derived(self) -> Self {
        Self {
            verbatim: false,
            ..self
        }
    }

    /// The origin of the text that comes `bytes` later in the same span.
    fn advanced(mut self, bytes: usize) -> Self {
        if self.verbatim {
            self.offset += bytes;
        }
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Span {
    start: usize,
    origin: Origin,
}

/// Spans are never empty, and together cover the string.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    string: String,
    spans: Vec<Span>,
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.string
    }
}

impl Text {
    pub fn new(string: &str, source: Source) -> Self {
        Self::with_origin(string, Origin::new(source))
    }

    pub fn with_origin(string: &str, origin: Origin) -> Self {
        let mut text = Self::default();
        text.push(string, origin);
        text
    }

    pub fn as_str(&self) -> &str {
        &self.string
    }

    /// Stands for the string and its origins.
    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of(&self.string).and_value(&self.spans)
    }

    /// Roughly the memory it takes, in bytes.
    pub fn weight(&self) -> usize {
        self.len() + self.spans.len() * size_of::<Span>()
    }

    pub fn spans(&self) -> impl Iterator<Item = (Range<usize>, Origin)> {
        self.spans_in(0..self.len())
    }

    /// The spans that overlap `range`, cut to it.
    pub fn spans_in(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Origin)> {
        let first = self
            .spans
            .partition_point(|span| span.start <= range.start)
            .saturating_sub(1);

        (first..self.spans.len()).map_while(move |index| {
            let span = self.spans[index];
            let span_end = match self.spans.get(index + 1) {
                Some(next) => next.start,
                None => self.len(),
            };

            let overlap = span.start.max(range.start)..span_end.min(range.end);
            if overlap.is_empty() {
                return None;
            }
            let origin = span.origin.advanced(overlap.start - span.start);
            Some((overlap, origin))
        })
    }

    /// The origin of the byte at `offset`, or of the last byte if there is none there.
    pub fn origin_at(&self, offset: usize) -> Option<Origin> {
        let offset = offset.min(self.len().checked_sub(1)?);
        self.spans_in(offset..offset + 1)
            .next()
            .map(|(_, origin)| origin)
    }

    pub fn push(&mut self, string: &str, origin: Origin) {
        if string.is_empty() {
            return;
        }

        let start = self.string.len();
        let continues_last_span = self
            .spans
            .last()
            .is_some_and(|last| last.origin.advanced(start - last.start) == origin);
        if !continues_last_span {
            self.spans.push(Span { start, origin });
        }
        self.string.push_str(string);
    }

    pub fn append(&mut self, other: &Text) {
        self.append_range(other, 0..other.len());
    }

    pub fn append_range(&mut self, other: &Text, range: Range<usize>) {
        self.string.reserve(range.len());
        for (range, origin) in other.spans_in(range) {
            self.push(&other[range], origin);
        }
    }

    /// Appends a separator and then `next`. The separator belongs to the text before it or, if there is none, to `next`.
    pub fn glue(&mut self, separator: &str, next: &Text) {
        let origin = self.origin_at(usize::MAX).or(next.origin_at(0));
        self.push(
            separator,
            origin.unwrap_or(Origin::new(Source::Placeholder)).derived(),
        );
        self.append(next);
    }

    pub fn prefixed(&self, prefix: &str) -> Text {
        let mut text = Text::default();
        text.glue(prefix, self);
        text
    }

    pub fn join<'a>(texts: impl IntoIterator<Item = &'a Text>, separator: &str) -> Text {
        let mut texts = texts.into_iter();
        let mut joined = texts.next().cloned().unwrap_or_default();
        for text in texts {
            joined.glue(separator, text);
        }
        joined
    }

    pub fn slice(&self, range: Range<usize>) -> Text {
        let mut text = Text::default();
        text.append_range(self, range);
        text
    }

    /// The part of this text that `part`, a subslice of its string, covers.
    pub fn part(&self, part: &str) -> Text {
        self.slice(self.range_of(part))
    }

    /// The bytes that `part`, a subslice of its string, covers.
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.string.as_ptr().addr();
        start..start + part.len()
    }

    pub fn trimmed(self) -> Text {
        let trimmed = javascript::trim(&self);
        if trimmed.len() == self.len() {
            self
        } else {
            self.part(trimmed)
        }
    }

    /// Replaces ranges, which ascend and do not overlap.
    pub fn spliced(self, replacements: impl IntoIterator<Item = (Range<usize>, Text)>) -> Text {
        let mut replacements = replacements.into_iter().peekable();
        if replacements.peek().is_none() {
            return self;
        }

        let mut result = Text {
            string: String::with_capacity(self.len()),
            spans: Vec::with_capacity(self.spans.len() + 2 * replacements.size_hint().0),
        };
        let mut done = 0;
        for (range, replacement) in replacements {
            result.append_range(&self, done..range.start);
            result.append(&replacement);
            done = range.end;
        }
        result.append_range(&self, done..self.len());
        result
    }

    pub fn without(self, ranges: Vec<Range<usize>>) -> Text {
        self.spliced(ranges.into_iter().map(|range| (range, Text::default())))
    }

    pub fn replace_all(self, pattern: &str, replacement: &Text) -> Text {
        let found: Vec<usize> = memchr::memmem::find_iter(self.as_bytes(), pattern).collect();
        self.spliced(
            found
                .into_iter()
                .map(|at| (at..at + pattern.len(), replacement.clone())),
        )
    }

    pub fn without_carriage_returns(self) -> Text {
        self.replace_all("\r", &Text::default())
    }

    /// Counts towards `item` whatever does not count towards a row yet.
    pub fn claim(&mut self, item: usize) {
        for span in &mut self.spans {
            span.origin.item.get_or_insert(item);
        }
    }
}
