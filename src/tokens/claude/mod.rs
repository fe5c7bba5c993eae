//! Estimates Claude's counts. Anthropic publishes no tokenizer, so this follows `ctok`, an unofficial reconstruction.
//!
//! Text is marked with the bounds and the case of its words, and is then covered with as few known pieces as possible.
//! `make-pieces` writes the lists of pieces, which NOTICE.md credits.

mod marking;

use aho_corasick::Input;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::contiguous::NFA;

use super::Token;
use marking::{MarkedText, MarkingRules};

pub struct ClaudeEstimator {
    pieces: NFA,
    rules: MarkingRules,
}

/// The best way found to cover the text up to some byte.
#[derive(Clone, Copy, Default)]
struct Covering {
    tokens: usize,
    /// Where its last token starts.
    last_start: usize,
}

impl ClaudeEstimator {
    pub fn from_version_3() -> Self {
        let rules = MarkingRules {
            straightens_quotes: true,
            marks_capitals: true,
        };
        Self::new(include_bytes!("3.pieces"), rules)
    }

    pub fn from_version_4_7() -> Self {
        let rules = MarkingRules {
            straightens_quotes: false,
            marks_capitals: false,
        };
        Self::new(include_bytes!("4.7.pieces"), rules)
    }

    fn new(list: &[u8], rules: MarkingRules) -> Self {
        let pieces = NFA::builder()
            .prefilter(false)
            .build(list.split(|&byte| byte == 0))
            .expect("the list is far below the automaton's limits");
        Self { pieces, rules }
    }

    /// The ids are all 0, as Claude's are not known.
    pub fn encode(&self, text: &str) -> Vec<Token> {
        let marked = MarkedText::of(text, self.rules);
        let best = self.cover(&marked.bytes);

        let mut tokens = Vec::new();
        let mut end = marked.bytes.len();
        while end > 0 {
            end = best[end].last_start;
            let start = marked.sources[end];
            tokens.push(Token { id: 0, start });
        }
        tokens.reverse();
        tokens
    }

    /// The best covering of each beginning of the bytes.
    fn cover(&self, bytes: &[u8]) -> Vec<Covering> {
        let mut found = self
            .pieces
            .try_find_overlapping_iter(Input::new(bytes))
            .expect("the automaton reports every match")
            .peekable();

        let mut best = vec![Covering::default()];
        for end in 1..=bytes.len() {
            // A byte alone is always a token.
            let mut last_start = end - 1;
            while let Some(piece) = found.next_if(|piece| piece.end() == end) {
                if best[piece.start()].tokens < best[last_start].tokens {
                    last_start = piece.start();
                }
            }

            let tokens = best[last_start].tokens + 1;
            best.push(Covering { tokens, last_start });
        }
        best
    }
}
