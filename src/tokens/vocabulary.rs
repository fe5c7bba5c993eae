//! A tokenizer from a file, of whichever form.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::Token;
use super::converted::ConvertedTokenizer;
use super::ranks::RankedPairs;
use crate::memo::Fingerprint;
use crate::model::TokenizerFile;

type LoadResult = Result<&'static Vocabulary, String>;

/// Each version of a file is loaded once, and kept for as long as the built-in encodings are.
static LOADED: Mutex<BTreeMap<(String, String), LoadResult>> = Mutex::new(BTreeMap::new());

pub struct Vocabulary {
    pub name: String,
    pub(super) fingerprint: Fingerprint,
    form: FileForm,
}

enum FileForm {
    Converted(Box<ConvertedTokenizer>),
    Ranked(Box<RankedPairs>),
}

impl Vocabulary {
    pub fn of(file: &TokenizerFile) -> LoadResult {
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        loaded
            .entry((file.place.clone(), file.stamp.clone()))
            .or_insert_with(|| Self::load(file))
            .clone()
    }

    fn load(file: &TokenizerFile) -> LoadResult {
        match (file.read)().and_then(|bytes| Self::parse(&file.name, &bytes)) {
            Ok(vocabulary) => Ok(Box::leak(Box::new(vocabulary))),
            Err(cause) => Err(format!("{}: {cause}", file.place)),
        }
    }

    fn parse(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let converted = |tokenizer| FileForm::Converted(Box::new(tokenizer));
        let ranked = |pairs| FileForm::Ranked(Box::new(pairs));

        let (form, kind) = if RankedPairs::is_list(bytes) {
            let form = RankedPairs::from_list(bytes).map(ranked);
            (form, "a list of tiktoken's ranks that can be read")
        } else if !bytes.trim_ascii_start().starts_with(b"{") {
            let form = ConvertedTokenizer::from_sentence_piece(bytes).map(converted);
            (form, "a tokenizer.json or a SentencePiece model")
        } else if memchr::memmem::find(bytes, b"\"token_bytes\"").is_some()
            && let Ok(tekken) = serde_json::from_slice(bytes)
        {
            let form = RankedPairs::from_tekken(tekken).map(ranked);
            (form, "a tekken.json that can be read")
        } else {
            let form = ConvertedTokenizer::from_hugging_face(bytes).map(converted);
            (form, "a Hugging Face tokenizer.json that can be read")
        };

        Ok(Self {
            name: name.to_owned(),
            fingerprint: Fingerprint::of(bytes),
            form: form.map_err(|cause| format!("it is not {kind} ({cause})"))?,
        })
    }

    /// The file does not say all that a count depends on.
    pub(super) fn is_estimate(&self) -> bool {
        matches!(&self.form, FileForm::Ranked(pairs) if pairs.guesses_pattern)
    }

    pub(super) fn encode(&self, text: &str) -> Vec<Token> {
        match &self.form {
            FileForm::Converted(tokenizer) => tokenizer.encode(text),
            FileForm::Ranked(pairs) => pairs.encode(text),
        }
    }
}
