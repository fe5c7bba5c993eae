//! Counts the tokens of texts and images. The counts of texts are cached by content.

mod added_tokens;
mod built_in;
mod byte_pairs;
mod claude;
mod converted;
mod encoding;
mod images;
mod margin;
mod packed;
mod patterns;
mod pieces;
mod ranks;
mod sentence_piece;
#[cfg(test)]
mod tests;
mod vocabulary;
mod words;

pub use encoding::Encoding;
pub use images::ImageRule;
pub use margin::Margin;

use std::rc::Rc;

use crate::memo::{Fingerprint, Memo};

#[derive(Clone, Copy)]
struct Token {
    id: u32,
    /// The byte of the text at which it starts.
    start: usize,
}

impl Token {
    /// Tokens of which each starts where the one before it ends.
    fn in_a_row(ids: Vec<u32>, length: impl Fn(u32) -> usize) -> Vec<Self> {
        let mut tokens = Vec::with_capacity(ids.len());
        let mut start = 0;
        for id in ids {
            tokens.push(Self { id, start });
            start += length(id);
        }
        tokens
    }
}

/// Counts tokens, and caches the count of each line.
#[derive(Default)]
pub struct Counter {
    /// Of whole texts, and of their lines.
    counts: Memo<usize>,
    part_counts: Memo<Rc<[usize]>>,
    /// Where each token starts. It is needed only for lines in which two spans meet.
    starts: Memo<Rc<[u32]>>,
}

impl Counter {
    pub fn end_round(&mut self) {
        self.counts.end_round();
        self.part_counts.end_round();
        self.starts.end_round();
    }

    pub fn count(&mut self, encoding: Encoding, text: &str) -> usize {
        let key = key(encoding, text);
        if let Some(known) = self.counts.get(key) {
            return known;
        }

        let pieces = encoding.pieces(text);
        let count = pieces
            .map(|piece| self.count_piece(encoding, &text[piece]))
            .sum();
        self.counts.insert(key, count);
        count
    }

    /// How many tokens start in each part of `text`. `ends` ascend, and the last is the text's length.
    pub fn count_parts(&mut self, encoding: Encoding, text: &str, ends: &[usize]) -> Vec<usize> {
        if ends.len() == 1 {
            return vec![self.count(encoding, text)];
        }

        let key = key(encoding, text).and_value(ends);
        if let Some(known) = self.part_counts.get(key) {
            return known.to_vec();
        }
        let counts = self.share_out(encoding, text, ends);
        self.part_counts.insert(key, counts.as_slice().into());
        counts
    }

    fn share_out(&mut self, encoding: Encoding, text: &str, ends: &[usize]) -> Vec<usize> {
        let mut counts = vec![0; ends.len()];
        let mut part = 0;
        for piece in encoding.pieces(text) {
            part += ends[part..].partition_point(|&end| end <= piece.start);
            if piece.end <= ends[part] {
                counts[part] += self.count_piece(encoding, &text[piece]);
                continue;
            }

            // Two parts meet in this piece, so its tokens are shared out one by one.
            for &start in self.token_starts(encoding, &text[piece.clone()]).iter() {
                while ends[part] <= piece.start + start as usize {
                    part += 1;
                }
                counts[part] += 1;
            }
        }
        counts
    }

    fn count_piece(&mut self, encoding: Encoding, piece: &str) -> usize {
        self.counts.get_or(key(encoding, piece), || {
            encoding.tokens_of_piece(piece).len()
        })
    }

    fn token_starts(&mut self, encoding: Encoding, piece: &str) -> Rc<[u32]> {
        self.starts.get_or(key(encoding, piece), || {
            let tokens = encoding.tokens_of_piece(piece);
            tokens.iter().map(|token| token.start as u32).collect()
        })
    }
}

/// The count of a text that grows by lines, without counting all of it again each time.
#[derive(Default)]
pub struct RunningCount {
    total: usize,
    /// The end of the text, whose tokens may yet join with the next line.
    tail: String,
}

impl RunningCount {
    /// Adds `line` and a line break, and returns the new total.
    pub fn add_line(&mut self, counter: &mut Counter, encoding: Encoding, line: &str) -> usize {
        let line_start = self.tail.len();
        let before = counter.count(encoding, &self.tail);
        self.tail.extend([line, "\n"]);
        let after = counter.count(encoding, &self.tail);
        self.total = (self.total + after).saturating_sub(before);

        if pieces::starts_new_token(line) {
            self.tail.drain(..line_start);
        }
        self.total
    }
}

fn key(encoding: Encoding, piece: &str) -> Fingerprint {
    encoding.fingerprint().and(piece)
}
