//! Drops pieces in a fixed order until the whole prompt, counted as it is written, leaves room for the reply.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::super::RequestInput;
use super::sources::{Piece, Sort};
use super::{layout, model};
use crate::assemble::{Assembly, LoreReason, Reason, Target};
use crate::model::{Origin, Source, Text};
use crate::tokens::Counter;

/// Memories get one part in this many of the window.
const MEMORY_SHARE: usize = 5;
const KEPT_SAMPLES: usize = 1;
const KEPT_EXCHANGES: usize = 2;

#[derive(Clone)]
pub struct Fitting {
    included: Vec<Entry>,
    pub(super) excluded: Vec<Entry>,
    trimmed: Vec<Entry>,
    exchanges_cut: usize,
    tokens_before: usize,
    tokens: usize,
    pub(super) window: usize,
    wanted_cap: usize,
    pub(super) output_cap: usize,
    framing: usize,
    sentence: usize,
    /// How many tokens must go for a reply of one token.
    pub(super) overflow: Option<usize>,
}

#[derive(Clone)]
pub(super) struct Entry {
    id: String,
    sort: Sort,
    origin: Origin,
}

/// The indices of the pieces of one sort, grouped so that each group opens with the user.
fn exchanges(pieces: &[Piece], sort: Sort) -> Vec<Vec<usize>> {
    let turns: Vec<usize> = (0..pieces.len())
        .filter(|&index| pieces[index].sort == sort)
        .collect();
    turns
        .chunk_by(|_, &next| pieces[next].is_reply)
        .map(<[usize]>::to_vec)
        .collect()
}

/// The fewest steps, up to `most`, that are enough. Halving keeps a long chat from being counted once for each.
fn fewest(most: usize, mut is_enough: impl FnMut(usize) -> bool) -> usize {
    if is_enough(0) {
        0
    } else {
        (0..most)
            .collect::<Vec<_>>()
            .partition_point(|&steps| !is_enough(steps))
    }
}

pub fn fit(order: RequestInput, pieces: Vec<Piece>, counter: &mut Counter) -> (Text, Fitting) {
    let (target, model) = (order.target, model(order.target));
    let (window, reserves) = (target.window.unwrap_or(0), model.framing + model.sentence);
    let mut count = |text: &Text| counter.count(target.encoding, text);

    let memories: Vec<usize> = (0..pieces.len())
        .filter(|&index| pieces[index].sort == Sort::Memory)
        .collect();
    let over_share = fewest(memories.len(), |dropped| {
        let kept = Text::join(
            memories[dropped..].iter().map(|&index| &pieces[index].text),
            "\n",
        );
        count(&kept) * MEMORY_SHARE <= window
    });
    let (samples, history) = (
        exchanges(&pieces, Sort::Sample),
        exchanges(&pieces, Sort::History),
    );
    let steps: Vec<&[usize]> = (memories[..over_share].chunks(1))
        .chain(samples.iter().skip(KEPT_SAMPLES).rev().map(Vec::as_slice))
        .chain(memories[over_share..].chunks(1))
        .chain(
            history[..history.len().saturating_sub(KEPT_EXCHANGES)]
                .iter()
                .map(Vec::as_slice),
        )
        .collect();
    let kept_after = |taken: usize| {
        let gone: FxHashSet<usize> = steps[..taken].concat().into_iter().collect();
        let is_kept = |(index, piece): &(usize, &Piece)| {
            piece.sort != Sort::Excluded && !gone.contains(index)
        };
        pieces
            .iter()
            .enumerate()
            .filter(is_kept)
            .map(|(_, piece)| piece)
            .collect::<Vec<_>>()
    };
    let mut tokens_after = |taken: usize| count(&layout::prompt(order, &kept_after(taken)));
    let taken = over_share
        + fewest(steps.len() - over_share, |more| {
            tokens_after(over_share + more) + target.reserved + reserves <= window
        });
    let before_history = steps.len() - history.len().saturating_sub(KEPT_EXCHANGES);
    let taken = match target.held_cut.map(|cut| cut.exchanges) {
        Some(0) => taken.min(before_history),
        Some(held) => steps.len().min(before_history + held),
        None => taken,
    };

    let entry = |piece: &Piece| Entry {
        id: piece.id.clone(),
        sort: piece.sort,
        origin: piece.origin,
    };
    let (kept, tokens) = (kept_after(taken), tokens_after(taken));
    let fitting = Fitting {
        included: kept.iter().copied().map(entry).collect(),
        excluded: pieces
            .iter()
            .filter(|piece| piece.sort == Sort::Excluded)
            .map(entry)
            .collect(),
        trimmed: steps[..taken]
            .concat()
            .into_iter()
            .map(|index| entry(&pieces[index]))
            .collect(),
        exchanges_cut: taken.saturating_sub(before_history),
        tokens_before: tokens_after(0),
        tokens,
        window,
        wanted_cap: target.reserved,
        output_cap: target
            .reserved
            .min(window.saturating_sub(tokens + reserves)),
        framing: model.framing,
        sentence: model.sentence,
        overflow: (tokens + reserves + 1)
            .checked_sub(window)
            .filter(|&over| over > 0),
    };
    (layout::prompt(order, &kept), fitting)
}

impl Fitting {
    fn trimmed_count(&self, sort: Sort) -> usize {
        self.trimmed
            .iter()
            .filter(|entry| entry.sort == sort)
            .count()
    }

    /// Gives the reasons, and the reply's real room, to everything that reads the assembly.
    pub fn record(&self, assembly: &mut Assembly, target: &mut Target) {
        let ledger = &mut assembly.ledger;
        let sent: FxHashSet<usize> = self
            .included
            .iter()
            .filter_map(|entry| entry.origin.item)
            .collect();
        for (entries, reason) in [
            (&self.trimmed, Reason::NoRoom),
            (&self.excluded, Reason::NotAdmitted),
        ] {
            for Entry { origin, sort, .. } in entries {
                match origin.source {
                    Source::Chat(index) if *sort == Sort::History => ledger.chat[index] = reason,
                    Source::Lore(index) => ledger.lore[index].reason = LoreReason::OverBudget,
                    _ => {}
                }
                let row = origin
                    .item
                    .filter(|&row| !sent.contains(&row) && ledger.items[row] == Reason::Sent);
                row.inspect(|&row| ledger.items[row] = reason);
            }
        }
        ledger.dropped = self.trimmed_count(Sort::History);
        ledger
            .cut
            .iter_mut()
            .for_each(|cut| cut.exchanges = self.exchanges_cut);
        assembly.overflow = self.overflow;
        target.reserved = self.output_cap + self.framing + self.sentence;
    }

    pub fn to_json(&self) -> Value {
        let ids = |entries: &[Entry]| {
            let mut seen = FxHashSet::default();
            entries
                .iter()
                .map(|entry| entry.id.clone())
                .filter(|id| seen.insert(id.clone()))
                .collect::<Value>()
        };
        json!({
            "included": ids(&self.included),
            "excluded": ids(&self.excluded),
            "trimmed": ids(&self.trimmed),
            "trimmedCounts": {
                "historyTurns": self.trimmed_count(Sort::History),
                "sampleTurns": self.trimmed_count(Sort::Sample),
                "memories": self.trimmed_count(Sort::Memory),
            },
            "inputTokensBefore": self.tokens_before,
            "inputTokens": self.tokens,
            "window": self.window,
            "desiredOutputCap": self.wanted_cap,
            "outputCap": self.output_cap,
            "framingReserve": self.framing,
            "sentenceReserve": self.sentence,
        })
    }
}
