//! The tokenizers that are built in beside OpenAI's. Each is loaded when it first counts.

use std::sync::OnceLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use splintr_vocab_llama2::LLAMA2_SPM_VOCAB;
use splintr_vocab_mistral::{MISTRAL_SPM_VOCAB, MISTRAL_V2_SPM_VOCAB};
use strum::EnumCount;
use tiktoken_vocab_deepseek::DEEPSEEK_V3;
use tiktoken_vocab_meta::{LLAMA3_TAIL, LLAMA4};
use tiktoken_vocab_mistral::{MISTRAL_V3, MISTRAL_V15};
use tiktoken_vocab_moonshot::KIMI_K2;
use tiktoken_vocab_openai::CL100K_BASE;
use tiktoken_vocab_qwen::{QWEN2, QWEN3_5};
use tiktoken_vocab_zhipu::{GLM4, GLM5_TAIL};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::added_tokens::{self, AddedTokens};
use super::byte_pairs::BytePairs;
use super::claude::ClaudeEstimator;
use super::sentence_piece::SentencePiece;
use super::{Token, patterns};
use crate::model::TokenizerName;

pub struct BuiltInTokenizer {
    algorithm: Algorithm,
    /// Text is put in Unicode's composed form first.
    composes: bool,
    added: FxHashMap<&'static str, u32>,
    /// Finds the added tokens, and whatever else no token may reach into or out of.
    apart: Option<Regex>,
}

enum Algorithm {
    Ranked(BytePairs),
    Pieces(SentencePiece),
    Claude(Box<ClaudeEstimator>),
}

impl BuiltInTokenizer {
    pub fn get(name: TokenizerName) -> &'static Self {
        static LOADED: [OnceLock<BuiltInTokenizer>; TokenizerName::COUNT] =
            [const { OnceLock::new() }; TokenizerName::COUNT];
        LOADED[name as usize].get_or_init(|| Self::load(name))
    }

    fn load(name: TokenizerName) -> Self {
        use TokenizerName::{DeepSeek, Qwen2, Qwen3, Qwen3_5, TekkenV15};

        let mut added = FxHashMap::default();
        for &(first_id, spellings) in added_tokens_of(name) {
            added.extend(spellings.split_whitespace().zip(first_id..));
        }

        let mut alternatives: Vec<String> = added.keys().map(|tag| regex::escape(tag)).collect();
        match name {
            DeepSeek => alternatives.push(patterns::DEEPSEEK_APART.to_owned()),
            TekkenV15 => alternatives.push(patterns::TEKKEN_V15_APART.to_owned()),
            _ => {}
        }
        let mut apart = None;
        if !alternatives.is_empty() {
            apart = Some(Regex::new(&alternatives.join("|")).expect("the patterns are valid"));
        }

        Self {
            algorithm: Algorithm::of(name),
            composes: name.is_estimate() || matches!(name, Qwen2 | Qwen3 | Qwen3_5),
            added,
            apart,
        }
    }

    pub fn encode(&self, text: &str) -> Vec<Token> {
        if !self.composes || is_nfc(text) {
            return self.encode_in_parts(text);
        }

        // What composing adds or removes is spread evenly over the text.
        let composed: String = text.nfc().collect();
        let mut tokens = self.encode_in_parts(&composed);
        for token in &mut tokens {
            token.start = token.start * text.len() / composed.len();
        }
        tokens
    }

    fn encode_in_parts(&self, text: &str) -> Vec<Token> {
        let mut bounds = vec![0];
        if let Some(apart) = &self.apart {
            for found in apart.find_iter(text) {
                bounds.extend([found.start(), found.end()]);
            }
        }
        bounds.push(text.len());
        bounds.dedup();

        let mut tokens = Vec::new();
        for &[start, end] in bounds.array_windows() {
            let part = &text[start..end];
            if let Some(&id) = self.added.get(part) {
                tokens.push(Token { id, start });
                continue;
            }
            for mut token in self.algorithm.encode(part) {
                token.start += start;
                tokens.push(token);
            }
        }
        tokens
    }
}

impl Algorithm {
    fn of(name: TokenizerName) -> Self {
        use TokenizerName as Name;
        let ranked =
            |parts: &[&[u8]], pattern| Self::Ranked(BytePairs::from_packed(parts, pattern));
        let scored = |lines| Self::Pieces(SentencePiece::from_scores(lines));

        match name {
            Name::Claude3 => Self::Claude(Box::new(ClaudeEstimator::from_version_3())),
            Name::Claude4_7 => Self::Claude(Box::new(ClaudeEstimator::from_version_4_7())),
            Name::DeepSeek => ranked(&[DEEPSEEK_V3], patterns::DEEPSEEK),
            Name::Gemma3 | Name::Gemma4 => Self::Pieces(SentencePiece::gemma()),
            Name::Glm4 => ranked(&[GLM4], patterns::LLAMA3),
            Name::Glm5 => ranked(&[GLM4, GLM5_TAIL], patterns::LLAMA3),
            Name::Kimi => ranked(&[KIMI_K2], patterns::KIMI),
            Name::Llama2 => scored(LLAMA2_SPM_VOCAB),
            Name::Llama3 => ranked(&[CL100K_BASE, LLAMA3_TAIL], patterns::LLAMA3),
            Name::Llama4 => ranked(&[LLAMA4], patterns::LLAMA4),
            Name::MistralV1 => scored(MISTRAL_SPM_VOCAB),
            Name::MistralV3 => scored(MISTRAL_V2_SPM_VOCAB),
            Name::Qwen2 | Name::Qwen3 => ranked(&[QWEN2], patterns::QWEN2),
            Name::Qwen3_5 => ranked(&[QWEN3_5], patterns::QWEN3_5),
            Name::Tekken => ranked(&[MISTRAL_V3], patterns::TEKKEN),
            Name::TekkenV15 => ranked(&[MISTRAL_V15], patterns::TEKKEN_V15),
        }
    }

    fn encode(&self, text: &str) -> Vec<Token> {
        match self {
            Self::Ranked(pairs) => pairs.encode(text),
            Self::Pieces(pieces) => pieces.encode(text),
            Self::Claude(estimator) => estimator.encode(text),
        }
    }
}

fn added_tokens_of(name: TokenizerName) -> AddedTokens {
    match name {
        TokenizerName::DeepSeek => added_tokens::DEEPSEEK,
        TokenizerName::Gemma3 => added_tokens::GEMMA3,
        TokenizerName::Gemma4 => added_tokens::GEMMA4,
        TokenizerName::Glm4 => added_tokens::GLM4,
        TokenizerName::Glm5 => added_tokens::GLM5,
        TokenizerName::Kimi => added_tokens::KIMI,
        TokenizerName::Qwen2 => added_tokens::QWEN2,
        TokenizerName::Qwen3 => added_tokens::QWEN3,
        TokenizerName::Qwen3_5 => added_tokens::QWEN3_5,
        _ => &[],
    }
}
