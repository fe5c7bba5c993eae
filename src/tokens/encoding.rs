//! The tokenizers: OpenAI's two built-in encodings, and any from a file.

use std::fmt;
use std::ops::Range;
use std::sync::Once;

use tiktoken_rs::{cl100k_base_singleton, o200k_base_singleton};

use super::pieces;
use super::vocabulary::Vocabulary;
use crate::memo::Fingerprint;
use crate::model::Tokenizer;

#[derive(Clone, Copy)]
pub enum Encoding {
    O200k,
    Cl100k,
    File(&'static Vocabulary),
}

impl Encoding {
    /// A file is loaded the first time, which takes up to half a second. The error names it and the cause.
    pub fn of(tokenizer: &Tokenizer) -> Result<Self, String> {
        match tokenizer {
            Tokenizer::O200k => Ok(Self::O200k),
            Tokenizer::Cl100k => Ok(Self::Cl100k),
            Tokenizer::File(file) => Vocabulary::of(file).map(Self::File),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
            Self::File(vocabulary) => &vocabulary.name,
        }
    }

    pub fn ids(self, text: &str) -> Vec<u32> {
        self.pieces(text)
            .flat_map(|piece| self.ids_of_piece(&text[piece]))
            .collect()
    }

    /// A built-in encoding takes a few hundred milliseconds to load. This overlaps that with the work before a count.
    pub fn preload(self) {
        static STARTED: [Once; 2] = [Once::new(), Once::new()];
        let started = match self {
            Self::O200k => &STARTED[0],
            Self::Cl100k => &STARTED[1],
            Self::File(_) => return,
        };
        started.call_once(|| {
            std::thread::spawn(move || self.ids_of_piece(""));
        });
    }

    pub(super) fn ids_of_piece(self, piece: &str) -> Vec<u32> {
        match self {
            Self::O200k => o200k_base_singleton().encode_ordinary(piece),
            Self::Cl100k => cl100k_base_singleton().encode_ordinary(piece),
            Self::File(vocabulary) => vocabulary.ids(piece),
        }
    }

    /// The byte at which each token starts.
    pub(super) fn starts_in_piece(self, piece: &str) -> Vec<u32> {
        let tokenizer = match self {
            Self::O200k => o200k_base_singleton(),
            Self::Cl100k => cl100k_base_singleton(),
            Self::File(vocabulary) => return vocabulary.starts(piece),
        };

        let mut starts = Vec::new();
        let mut next = 0;
        for token in tokenizer.encode_ordinary(piece) {
            starts.push(next);
            if let Ok(bytes) = tokenizer.decode_bytes(&[token]) {
                next += bytes.len() as u32;
            }
        }
        starts
    }

    pub(super) fn fingerprint(self) -> Fingerprint {
        match self {
            Self::O200k | Self::Cl100k => Fingerprint::of(self.name()),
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

            let length = match self {
                Self::O200k | Self::Cl100k => pieces::first_line(rest),
                Self::File(_) => pieces::until_overlong_run(rest),
            };
            let piece = start..start + length;
            start = piece.end;
            Some(piece)
        })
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
