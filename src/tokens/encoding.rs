//! The tokenizers: OpenAI's two encodings, the others that are built in, and any from a file.

use std::fmt;
use std::ops::Range;
use std::sync::{LazyLock, Once};

use strum::EnumCount;
use tiktoken_vocab_openai::{CL100K_BASE, O200K_BASE};

use super::built_in::BuiltInTokenizer;
use super::byte_pairs::BytePairs;
use super::vocabulary::Vocabulary;
use super::{Token, patterns, pieces};
use crate::memo::Fingerprint;
use crate::model::{Tokenizer, TokenizerName};

static O200K: LazyLock<BytePairs> =
    LazyLock::new(|| BytePairs::from_packed(&[O200K_BASE], patterns::LLAMA4));
static CL100K: LazyLock<BytePairs> =
    LazyLock::new(|| BytePairs::from_packed(&[CL100K_BASE], patterns::CL100K));

#[derive(Clone, Copy)]
pub enum Encoding {
    O200k,
    Cl100k,
    Named(TokenizerName),
    File(&'static Vocabulary),
}

impl Encoding {
    /// A file is loaded the first time, which takes up to half a second. The error names it and the cause.
    pub fn of(tokenizer: &Tokenizer) -> Result<Self, String> {
        match tokenizer {
            Tokenizer::O200k => Ok(Self::O200k),
            Tokenizer::Cl100k => Ok(Self::Cl100k),
            Tokenizer::Named(name) => Ok(Self::Named(*name)),
            Tokenizer::File(file) => Vocabulary::of(file).map(Self::File),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
            Self::Named(name) => name.into(),
            Self::File(vocabulary) => &vocabulary.name,
        }
    }

    /// Its counts are not exact for any model.
    pub fn is_estimate(self) -> bool {
        match self {
            Self::O200k | Self::Cl100k => false,
            Self::Named(name) => name.is_estimate(),
            Self::File(vocabulary) => vocabulary.is_estimate(),
        }
    }

    pub fn ids(self, text: &str) -> Vec<u32> {
        self.pieces(text)
            .flat_map(|piece| self.ids_of_piece(&text[piece]))
            .collect()
    }

    /// A built-in encoding takes tens of milliseconds to load. This overlaps that with the work before a count.
    pub fn preload(self) {
        const BUILT_IN: usize = 2 + TokenizerName::COUNT;
        static STARTED: [Once; BUILT_IN] = [const { Once::new() }; BUILT_IN];
        let started = match self {
            Self::O200k => &STARTED[0],
            Self::Cl100k => &STARTED[1],
            Self::Named(name) => &STARTED[2 + name as usize],
            Self::File(_) => return,
        };
        started.call_once(|| {
            std::thread::spawn(move || self.ids_of_piece(""));
        });
    }

    pub(super) fn ids_of_piece(self, piece: &str) -> Vec<u32> {
        let tokens = self.tokens_of_piece(piece);
        tokens.iter().map(|token| token.id).collect()
    }

    pub(super) fn tokens_of_piece(self, piece: &str) -> Vec<Token> {
        match self {
            Self::O200k => O200K.encode(piece),
            Self::Cl100k => CL100K.encode(piece),
            Self::Named(name) => BuiltInTokenizer::get(name).encode(piece),
            Self::File(vocabulary) => vocabulary.encode(piece),
        }
    }

    pub(super) fn fingerprint(self) -> Fingerprint {
        match self {
            Self::O200k | Self::Cl100k | Self::Named(_) => Fingerprint::of(self.name()),
            Self::File(vocabulary) => vocabulary.fingerprint,
        }
    }

    /// Cuts text into pieces that can be tokenized one by one.
    pub(super) fn pieces(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let rest = &text[start..];
            if rest.is_empty() {
                return None;
            }

            let length = if self.splits_at_lines() {
                pieces::first_line(rest)
            } else {
                pieces::until_overlong_run(rest)
            };
            let piece = start..start + length;
            start = piece.end;
            Some(piece)
        })
    }

    /// A line counts the same alone as in its text. That is not so where a space is put before each text.
    fn splits_at_lines(self) -> bool {
        use TokenizerName::{Llama2, MistralV1, MistralV3};
        !matches!(
            self,
            Self::File(_) | Self::Named(Llama2 | MistralV1 | MistralV3)
        )
    }
}

impl PartialEq for Encoding {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
