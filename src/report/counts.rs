//! Counts the tokens of the final request, and charges each to the item that it came from.

use std::ops::Range;

use crate::assemble::{Content, Ledger, Target, tool_framing};
use crate::model::{Origin, Source, Text};
use crate::provider::ProviderRequest;
use crate::tokens::Counter;

/// A stretch of one part of one message, which one row of the tree pays for.
#[derive(Clone, Debug)]
pub struct Passage {
    pub message: usize,
    pub part: usize,
    pub range: Range<usize>,
    pub origin: Origin,
    pub tokens: usize,
    pub exact: bool,
}

pub struct Counts {
    /// The tokens of the whole request.
    pub used: usize,
    /// No part of `used` is an estimate.
    pub exact: bool,
    pub tools: usize,
    /// By item, without what is inside a folder.
    pub items: Vec<usize>,
    /// By lorebook entry. These are also counted under the item that carries them.
    pub lore: Vec<usize>,
    /// In the order of the request.
    pub passages: Vec<Passage>,
}

impl Counts {
    pub fn of(
        request: &ProviderRequest,
        target: &Target,
        ledger: &Ledger,
        counter: &mut Counter,
    ) -> Self {
        let passages = count_passages(request, target, counter);

        let mut items = vec![0; ledger.items.len()];
        let mut lore = vec![0; ledger.lore.len()];
        for passage in &passages {
            if let Some(item) = passage.origin.item {
                items[item] += passage.tokens;
            }
            if let Source::Lore(entry) = passage.origin.source {
                lore[entry] += passage.tokens;
            }
        }

        let tools = target.tools_cost(counter);
        let messages: usize = passages.iter().map(|passage| passage.tokens).sum();
        Self {
            used: target.reply_framing() + tools + messages,
            exact: target.counts_exactly
                && tools == 0
                && passages.iter().all(|passage| passage.exact),
            tools,
            items,
            lore,
            passages,
        }
    }

    /// What no row pays for: the reply's framing, tools, nudges, prefills and placeholders.
    pub fn other(&self) -> usize {
        self.used - self.items.iter().sum::<usize>()
    }
}

fn count_passages(
    request: &ProviderRequest,
    target: &Target,
    counter: &mut Counter,
) -> Vec<Passage> {
    let mut passages = Vec::new();
    for (message_index, message) in request.messages.iter().enumerate() {
        // The first passage of a message pays for its role and delimiters.
        let mut framing = target.framing(message, counter);
        for (part_index, part) in message.parts.iter().enumerate() {
            framing += tool_framing(target.encoding, part, counter);
            let mut add = |range, origin, tokens: usize, exact| {
                passages.push(Passage {
                    message: message_index,
                    part: part_index,
                    range,
                    origin,
                    tokens: tokens + std::mem::take(&mut framing),
                    exact,
                });
            };
            match &part.content {
                Content::Media(media, origin) => {
                    let exact = target.counts_exactly && target.costs_exactly(media);
                    add(0..0, *origin, target.media_cost(media, counter), exact);
                }
                Content::Text(text) => {
                    let spans = merged_spans(text);
                    let ends: Vec<usize> = spans.iter().map(|(range, _)| range.end).collect();
                    let counts = counter.count_parts(target.encoding, text, &ends);
                    for ((range, origin), tokens) in spans.into_iter().zip(counts) {
                        add(
                            range,
                            origin,
                            tokens,
                            target.counts_exactly && part.tool.is_none(),
                        );
                    }
                }
            }
        }
    }
    passages
}

/// The text's spans, with neighbours of the same source and item run together. There is always at least one.
fn merged_spans(text: &Text) -> Vec<(Range<usize>, Origin)> {
    let mut spans: Vec<(Range<usize>, Origin)> = Vec::new();
    for (range, origin) in text.spans() {
        match spans.last_mut() {
            Some((last_range, last))
                if (last.source, last.item) == (origin.source, origin.item) =>
            {
                last_range.end = range.end;
            }
            _ => spans.push((range, origin)),
        }
    }

    if spans.is_empty() {
        spans.push((0..0, Origin::new(Source::Placeholder)));
    }
    spans
}
