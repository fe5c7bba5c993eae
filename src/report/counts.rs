//! Counts the final request, and says who pays for each token.

use std::ops::Range;

use crate::assemble::{Content, Ledger, Target};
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
        let mut passages = Vec::new();
        for (index, message) in request.messages.iter().enumerate() {
            let mut framing = target.framing(message, counter);
            for (part, content) in message.parts.iter().map(|part| &part.content).enumerate() {
                let (stretches, tokens) = match content {
                    Content::Media(media, origin) => (
                        vec![(0..0, *origin)],
                        vec![target.media_cost(media, counter)],
                    ),
                    Content::Text(text) => {
                        let stretches = stretches(text);
                        let ends: Vec<usize> =
                            stretches.iter().map(|(range, _)| range.end).collect();
                        (stretches, counter.count_parts(target.encoding, text, &ends))
                    }
                };
                let exact = target.counts_exactly
                    && !matches!(content, Content::Media(media, _) if !target.costs_exactly(media));
                for ((range, origin), tokens) in stretches.into_iter().zip(tokens) {
                    passages.push(Passage {
                        message: index,
                        part,
                        range,
                        origin,
                        exact,
                        tokens: tokens + std::mem::take(&mut framing),
                    });
                }
            }
        }
        let (mut items, mut lore) = (vec![0; ledger.items.len()], vec![0; ledger.lore.len()]);
        for passage in &passages {
            passage
                .origin
                .item
                .inspect(|&item| items[item] += passage.tokens);
            if let Source::Lore(entry) = passage.origin.source {
                lore[entry] += passage.tokens;
            }
        }
        let tools = target.tools_cost(counter);
        Self {
            exact: target.counts_exactly
                && tools == 0
                && passages.iter().all(|passage| passage.exact),
            tools,
            used: target.reply_framing()
                + tools
                + passages.iter().map(|passage| passage.tokens).sum::<usize>(),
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

/// The text's spans, with neighbours of one source and payer run together.
fn stretches(text: &Text) -> Vec<(Range<usize>, Origin)> {
    let mut stretches: Vec<(Range<usize>, Origin)> = Vec::new();
    for (range, origin) in text.spans() {
        match stretches
            .last_mut()
            .filter(|(_, last)| (last.source, last.item) == (origin.source, origin.item))
        {
            Some((last, _)) => last.end = range.end,
            None => stretches.push((range, origin)),
        }
    }
    if stretches.is_empty() {
        vec![(0..0, Origin::new(Source::Placeholder))]
    } else {
        stretches
    }
}
