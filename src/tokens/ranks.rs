//! Files in tiktoken's form: a list of ranks such as Meta's `tokenizer.model`, and Mistral's `tekken.json`.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use tiktoken_rs::CoreBPE;

use super::{Token, patterns};

/// A list of ranks does not say how text is split into words. The number of its tokens tells whose it is.
const PATTERNS_BY_SIZE: [(usize, &str); 7] = [
    (100_256, patterns::LLAMA3), // cl100k_base
    (128_000, patterns::LLAMA3),
    (151_329, patterns::LLAMA3), // GLM 4
    (151_643, patterns::QWEN2),
    (163_584, patterns::KIMI),
    (199_998, patterns::LLAMA4), // o200k_base
    (200_000, patterns::LLAMA4),
];

/// The rank of an empty match of the pattern, on which tiktoken would otherwise panic.
const NOTHING: u32 = u32::MAX;

pub struct RankedPairs {
    pairs: CoreBPE,
    /// The id of rank 0. Control tokens may come before it.
    first_id: u32,
    /// The file's pattern is not known, and a common one stands in.
    pub guesses_pattern: bool,
}

#[derive(Deserialize)]
pub struct TekkenFile {
    config: TekkenConfig,
    vocab: Vec<TekkenToken>,
}

#[derive(Deserialize)]
struct TekkenConfig {
    pattern: String,
    default_vocab_size: u32,
    default_num_special_tokens: u32,
}

#[derive(Deserialize)]
struct TekkenToken {
    rank: u32,
    token_bytes: String,
}

impl RankedPairs {
    /// Whether the file starts as a list of ranks does.
    pub fn is_list(bytes: &[u8]) -> bool {
        let first_line = bytes.split(|&byte| byte == b'\n').next();
        ranked_token(&String::from_utf8_lossy(first_line.unwrap_or_default())).is_some()
    }

    pub fn from_list(bytes: &[u8]) -> Result<Self, String> {
        let mut ranks = FxHashMap::default();
        for (line, number) in String::from_utf8_lossy(bytes).lines().zip(1..) {
            match ranked_token(line) {
                Some((token, rank)) => ranks.insert(token, rank),
                None if line.trim().is_empty() => continue,
                None => return Err(format!("line {number} is not a token and its rank")),
            };
        }

        let known = PATTERNS_BY_SIZE.iter().find(|row| row.0 == ranks.len());
        let pattern = match known {
            Some(&(_, pattern)) => pattern,
            None => patterns::LLAMA3,
        };
        Ok(Self {
            pairs: byte_pairs(ranks, pattern)?,
            first_id: 0,
            guesses_pattern: known.is_none(),
        })
    }

    pub fn from_tekken(TekkenFile { config, vocab }: TekkenFile) -> Result<Self, String> {
        // The file lists more tokens than the model has.
        let first_id = config.default_num_special_tokens;
        let size = config.default_vocab_size.saturating_sub(first_id);

        let mut ranks = FxHashMap::default();
        for token in vocab.iter().filter(|token| token.rank < size) {
            let Ok(bytes) = STANDARD.decode(&token.token_bytes) else {
                return Err(format!("the token of rank {} is not base64", token.rank));
            };
            ranks.insert(bytes, token.rank);
        }
        Ok(Self {
            pairs: byte_pairs(ranks, &config.pattern)?,
            first_id,
            guesses_pattern: false,
        })
    }

    pub fn encode(&self, text: &str) -> Vec<Token> {
        let ranks_of = |text: &str| {
            self.pairs
                .encode(text, &HashSet::new())
                .map(|(ranks, _)| ranks)
        };
        // Only a pattern that backtracks without end can fail. Too high a count then does less harm than none.
        let mut ranks = ranks_of(text).unwrap_or_else(|_| {
            let characters = text.split_inclusive(|_| true);
            characters
                .flat_map(|one| ranks_of(one).unwrap_or_default())
                .collect()
        });
        ranks.retain(|&rank| rank != NOTHING);

        let mut tokens = placed(&self.pairs, ranks);
        for token in &mut tokens {
            token.id += self.first_id;
        }
        tokens
    }
}

/// The tokens that these ranks stand for, each after the one before.
fn placed(pairs: &CoreBPE, ranks: Vec<u32>) -> Vec<Token> {
    Token::in_a_row(ranks, |rank| {
        pairs.decode_bytes(&[rank]).unwrap_or_default().len()
    })
}

fn ranked_token(line: &str) -> Option<(Vec<u8>, u32)> {
    let (token, rank) = line.trim_end().split_once(' ')?;
    Some((STANDARD.decode(token).ok()?, rank.parse().ok()?))
}

/// Checks first for what tiktoken would panic on.
fn byte_pairs(mut ranks: FxHashMap<Vec<u8>, u32>, pattern: &str) -> Result<CoreBPE, String> {
    if let Some(byte) = (0..=u8::MAX).find(|&byte| !ranks.contains_key(&[byte][..])) {
        return Err(format!("it has no token for the byte {byte}"));
    }
    ranks.insert(Vec::new(), NOTHING);

    let mut seen = FxHashSet::default();
    for &rank in ranks.values() {
        if !seen.insert(rank) {
            return Err(format!("two tokens have the rank {rank}"));
        }
    }

    // With no control token at all, its search for them would stop at every byte. This one is never allowed.
    let controls = FxHashMap::from_iter([("<|endoftext|>".to_owned(), NOTHING)]);
    CoreBPE::new(ranks, controls, pattern).map_err(|cause| cause.to_string())
}
