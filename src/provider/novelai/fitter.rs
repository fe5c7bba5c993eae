//! Drops pieces in a fixed order until the whole prompt, counted as it is written, leaves room for the reply.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::pieces::{Piece, PieceKind};
use super::{model, prompt};
use crate::assemble::{Assembly, LoreReason, Reason, Target};
use crate::model::{Origin, Source, Text};
use crate::provider::RequestInput;
use crate::tokens::Counter;

/// Memories get one part in this many of the window.
const MEMORY_SHARE: usize = 5;
/// How many exchanges are never dropped: the first of the examples, and the last of the chat.
const KEPT_EXAMPLES: usize = 1;
const KEPT_EXCHANGES: usize = 2;

/// What the fitter kept and dropped, and the room that it left for the reply.
#[derive(Clone)]
pub struct Fitting {
    included: Vec<PieceRecord>,
    pub(super) excluded: Vec<PieceRecord>,
    trimmed: Vec<PieceRecord>,
    exchanges_cut: usize,
    tokens_before: usize,
    tokens: usize,
    pub(super) window: usize,
    wanted_cap: usize,
    pub(super) output_cap: usize,
    framing: usize,
    sentence_room: usize,
    /// How many tokens must go for a reply of one token.
    pub(super) overflow: Option<usize>,
}

/// A piece without its text.
#[derive(Clone)]
pub(super) struct PieceRecord {
    id: String,
    kind: PieceKind,
    origin: Origin,
}

fn records<'a>(pieces: impl IntoIterator<Item = &'a Piece>) -> Vec<PieceRecord> {
    let record = |piece: &Piece| PieceRecord {
        id: piece.id.clone(),
        kind: piece.kind,
        origin: piece.origin,
    };
    pieces.into_iter().map(record).collect()
}

pub fn fit(input: RequestInput, pieces: &[Piece], counter: &mut Counter) -> (Text, Fitting) {
    let target = input.target;
    let model = model(target);
    let window = target.window.unwrap_or(0);
    let overhead = model.framing + model.sentence_room;

    // Take as few steps as leave room for the reply.
    let order = DropOrder::new(pieces, target, counter);
    let mut tokens_after = |taken: usize| {
        let prompt = prompt::write(input, &order.kept_after(taken));
        counter.count(target.encoding, &prompt)
    };
    let further = fewest_steps(order.steps.len() - order.required, |further| {
        tokens_after(order.required + further) + target.reserved + overhead <= window
    });
    let needed = order.required + further;
    let taken = match target.held_cut.map(|cut| cut.exchanges) {
        None => needed,
        Some(0) => needed.min(order.before_history),
        Some(held) => order.steps.len().min(order.before_history + held),
    };

    let kept = order.kept_after(taken);
    let excluded = pieces
        .iter()
        .filter(|piece| piece.kind == PieceKind::Excluded);
    let trimmed = order.dropped_by(taken).map(|index| &pieces[index]);
    let tokens = tokens_after(taken);
    let overflow = match (tokens + overhead + 1).saturating_sub(window) {
        0 => None,
        over => Some(over),
    };
    let fitting = Fitting {
        included: records(kept.iter().copied()),
        excluded: records(excluded),
        trimmed: records(trimmed),
        exchanges_cut: taken.saturating_sub(order.before_history),
        tokens_before: tokens_after(0),
        tokens,
        window,
        wanted_cap: target.reserved,
        output_cap: target
            .reserved
            .min(window.saturating_sub(tokens + overhead)),
        framing: model.framing,
        sentence_room: model.sentence_room,
        overflow,
    };
    (prompt::write(input, &kept), fitting)
}

/// The order in which pieces go: memories over their share, examples, the other memories, then the oldest history.
struct DropOrder<'a> {
    pieces: &'a [Piece],
    /// Each step drops the pieces with these indices.
    steps: Vec<Vec<usize>>,
    /// How many steps are taken even if everything would fit.
    required: usize,
    /// How many steps come before the first that drops history.
    before_history: usize,
}

impl<'a> DropOrder<'a> {
    fn new(pieces: &'a [Piece], target: &Target, counter: &mut Counter) -> Self {
        let memories = indices_of(pieces, PieceKind::Memory);
        let over_share = fewest_steps(memories.len(), |dropped| {
            let kept = memories[dropped..].iter().map(|&index| &pieces[index].text);
            let tokens = counter.count(target.encoding, &Text::join(kept, "\n"));
            tokens * MEMORY_SHARE <= target.window.unwrap_or(0)
        });

        let mut steps = Vec::new();
        steps.extend(memories[..over_share].iter().map(|&index| vec![index]));
        let examples = exchanges(pieces, PieceKind::Example);
        steps.extend(examples.into_iter().skip(KEPT_EXAMPLES).rev());
        steps.extend(memories[over_share..].iter().map(|&index| vec![index]));

        let before_history = steps.len();
        let mut history = exchanges(pieces, PieceKind::History);
        history.truncate(history.len().saturating_sub(KEPT_EXCHANGES));
        steps.extend(history);

        Self {
            pieces,
            steps,
            required: over_share,
            before_history,
        }
    }

    fn dropped_by(&self, taken: usize) -> impl Iterator<Item = usize> {
        self.steps[..taken].iter().flatten().copied()
    }

    fn kept_after(&self, taken: usize) -> Vec<&'a Piece> {
        let dropped: FxHashSet<usize> = self.dropped_by(taken).collect();
        let mut kept = Vec::new();
        for (index, piece) in self.pieces.iter().enumerate() {
            if piece.kind != PieceKind::Excluded && !dropped.contains(&index) {
                kept.push(piece);
            }
        }
        kept
    }
}

fn indices_of(pieces: &[Piece], kind: PieceKind) -> Vec<usize> {
    (0..pieces.len())
        .filter(|&index| pieces[index].kind == kind)
        .collect()
}

/// The indices of the pieces of one kind, grouped so that each group opens with the user.
fn exchanges(pieces: &[Piece], kind: PieceKind) -> Vec<Vec<usize>> {
    indices_of(pieces, kind)
        .chunk_by(|_, &next| pieces[next].is_reply)
        .map(<[usize]>::to_vec)
        .collect()
}

/// The fewest steps, up to `most`, that are enough. A binary search keeps a long chat from being counted once for each.
fn fewest_steps(most: usize, mut is_enough: impl FnMut(usize) -> bool) -> usize {
    if is_enough(0) {
        return 0;
    }
    let candidates: Vec<usize> = (0..most).collect();
    candidates.partition_point(|&steps| !is_enough(steps))
}

impl Fitting {
    fn trimmed_count(&self, kind: PieceKind) -> usize {
        self.trimmed
            .iter()
            .filter(|piece| piece.kind == kind)
            .count()
    }

    /// Gives the reasons, and the reply's real room, to everything that reads the assembly.
    pub fn record(&self, assembly: &mut Assembly, target: &mut Target) {
        let ledger = &mut assembly.ledger;
        let sent_rows: FxHashSet<usize> = self
            .included
            .iter()
            .filter_map(|piece| piece.origin.item)
            .collect();

        for (pieces, reason) in [
            (&self.trimmed, Reason::NoRoom),
            (&self.excluded, Reason::NotAdmitted),
        ] {
            for piece in pieces {
                match piece.origin.source {
                    Source::Chat(index) if piece.kind == PieceKind::History => {
                        ledger.chat[index] = reason;
                    }
                    Source::Lore(index) => ledger.lore[index].reason = LoreReason::OverBudget,
                    _ => {}
                }
                if let Some(row) = piece.origin.item
                    && !sent_rows.contains(&row)
                    && ledger.items[row] == Reason::Sent
                {
                    ledger.items[row] = reason;
                }
            }
        }

        ledger.dropped = self.trimmed_count(PieceKind::History);
        if let Some(cut) = &mut ledger.cut {
            cut.exchanges = self.exchanges_cut;
        }
        assembly.overflow = self.overflow;
        target.reserved = self.output_cap + self.framing + self.sentence_room;
    }

    pub fn to_json(&self) -> Value {
        json!({
            "included": distinct_ids(&self.included),
            "excluded": distinct_ids(&self.excluded),
            "trimmed": distinct_ids(&self.trimmed),
            "trimmedCounts": {
                "historyTurns": self.trimmed_count(PieceKind::History),
                "sampleTurns": self.trimmed_count(PieceKind::Example),
                "memories": self.trimmed_count(PieceKind::Memory),
            },
            "inputTokensBefore": self.tokens_before,
            "inputTokens": self.tokens,
            "window": self.window,
            "desiredOutputCap": self.wanted_cap,
            "outputCap": self.output_cap,
            "framingReserve": self.framing,
            "sentenceReserve": self.sentence_room,
        })
    }
}

fn distinct_ids(pieces: &[PieceRecord]) -> Vec<&str> {
    let mut seen = FxHashSet::default();
    let mut ids = Vec::new();
    for piece in pieces {
        if seen.insert(&piece.id) {
            ids.push(piece.id.as_str());
        }
    }
    ids
}
