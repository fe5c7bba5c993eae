//! SentencePiece's merging of pairs, for the built-in vocabularies of Gemma, Llama 2 and Mistral's earlier models.
//!
//! Their crates hold only data. It is read in place, which is several times quicker than loading a model file.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::FxHashMap;
use splintr_vocab_gemma4::{GEMMA4_MERGES_PACKED, GEMMA4_VOCAB_PACKED};

use super::{Token, packed};

/// How a space is written in a piece.
const SPACE: char = '▁';

pub struct SentencePiece {
    pieces: FxHashMap<Cow<'static, [u8]>, PieceEntry>,
    /// A space is put before the text.
    leads_with_space: bool,
    /// The id of the byte 0, which the other bytes follow. They spell a character that has no piece.
    first_byte: u32,
}

#[derive(Clone, Copy)]
struct PieceEntry {
    id: u32,
    /// The pair that makes the lowest is merged first. No merge makes a piece without one.
    rank: Option<u32>,
}

/// A stretch of the text that is one piece so far.
struct Symbol {
    /// Its bytes, in the text as pieces spell it. One that was merged into the symbol before it is empty.
    start: usize,
    end: usize,
    /// Where it starts in the text as it was given.
    source: usize,
    previous: Option<usize>,
    next: usize,
}

/// A pair that can be merged: its rank, its left symbol and the byte at which it ends.
type PairQueue = BinaryHeap<Reverse<(u32, usize, usize)>>;

impl SentencePiece {
    pub fn gemma() -> Self {
        let mut entries = Vec::new();
        for (piece, id) in packed::pieces(GEMMA4_VOCAB_PACKED).into_iter().zip(0..) {
            entries.push((Cow::from(piece), PieceEntry { id, rank: None }));
        }
        for (id, rank) in packed::merged_ids(GEMMA4_MERGES_PACKED)
            .into_iter()
            .zip(0..)
        {
            entries[id].1.rank = Some(rank);
        }
        Self::new(entries, false)
    }

    /// Each line is a piece in base64 and its score. The pair that makes the highest score is merged first.
    pub fn from_scores(lines: &[u8]) -> Self {
        let mut entries = Vec::new();
        for (line, id) in String::from_utf8_lossy(lines).lines().zip(0..) {
            let (piece, score) = line.split_once(' ').expect("a line has two fields");
            let piece = STANDARD.decode(piece).expect("a piece is in base64");
            let score: f32 = score.parse().expect("a score is a number");

            // Control tokens and bytes come first, with a score of 0.
            let rank = if score < 0.0 {
                Some(-score as u32)
            } else {
                None
            };
            entries.push((Cow::from(piece), PieceEntry { id, rank }));
        }
        Self::new(entries, true)
    }

    fn new(entries: Vec<(Cow<'static, [u8]>, PieceEntry)>, leads_with_space: bool) -> Self {
        let pieces: FxHashMap<_, _> = entries.into_iter().collect();
        Self {
            first_byte: pieces[&b"<0x00>"[..]].id,
            pieces,
            leads_with_space,
        }
    }

    pub fn encode(&self, text: &str) -> Vec<Token> {
        let (spelt, mut symbols) = self.characters(text);
        let spelt = spelt.as_bytes();
        self.merge(spelt, &mut symbols);

        let mut tokens = Vec::new();
        for symbol in symbols.iter().filter(|symbol| symbol.start < symbol.end) {
            let start = symbol.source;
            let bytes = &spelt[symbol.start..symbol.end];
            match self.pieces.get(bytes) {
                Some(&PieceEntry { id, .. }) => tokens.push(Token { id, start }),
                None => tokens.extend(bytes.iter().map(|&byte| Token {
                    id: self.first_byte + u32::from(byte),
                    start,
                })),
            }
        }
        tokens
    }

    /// The text as pieces spell it, and a symbol for each of its characters.
    fn characters(&self, text: &str) -> (String, Vec<Symbol>) {
        let mut lead = None;
        if self.leads_with_space && !text.is_empty() {
            lead = Some((0, ' '));
        }

        let mut spelt = String::new();
        let mut symbols = Vec::new();
        for (index, (source, c)) in lead.into_iter().chain(text.char_indices()).enumerate() {
            let start = spelt.len();
            spelt.push(if c == ' ' { SPACE } else { c });
            symbols.push(Symbol {
                start,
                end: spelt.len(),
                source,
                previous: index.checked_sub(1),
                next: index + 1,
            });
        }
        (spelt, symbols)
    }

    fn merge(&self, spelt: &[u8], symbols: &mut [Symbol]) {
        let mut queue = PairQueue::new();
        for left in 0..symbols.len() {
            self.offer_pair(spelt, symbols, left, &mut queue);
        }

        while let Some(Reverse((_, left, end))) = queue.pop() {
            // One of the two may have been merged with another since the pair was offered.
            let right = symbols[left].next;
            let is_left_gone = symbols[left].start == symbols[left].end;
            if is_left_gone || symbols.get(right).is_none_or(|right| right.end != end) {
                continue;
            }

            let next = symbols[right].next;
            symbols[right].start = end;
            symbols[left].end = end;
            symbols[left].next = next;
            if let Some(following) = symbols.get_mut(next) {
                following.previous = Some(left);
            }

            self.offer_pair(spelt, symbols, left, &mut queue);
            if let Some(previous) = symbols[left].previous {
                self.offer_pair(spelt, symbols, previous, &mut queue);
            }
        }
    }

    fn offer_pair(&self, spelt: &[u8], symbols: &[Symbol], left: usize, queue: &mut PairQueue) {
        if let Some(right) = symbols.get(symbols[left].next)
            && let Some(piece) = self.pieces.get(&spelt[symbols[left].start..right.end])
            && let Some(rank) = piece.rank
        {
            queue.push(Reverse((rank, left, right.end)));
        }
    }
}
