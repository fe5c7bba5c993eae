//! A tokenizer from a file: Hugging Face's `tokenizer.json`, or a SentencePiece model.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use kitoken::convert::{convert_sentencepiece, convert_tokenizers};
use kitoken::{Definition, Fallback, Kitoken, Processing};
use rustc_hash::FxHashMap;

use crate::memo::Fingerprint;
use crate::model::TokenizerFile;

type LoadResult = Result<&'static Vocabulary, String>;

/// Each version of a file is loaded once, and kept for as long as the built-in encodings are.
static LOADED: Mutex<BTreeMap<(String, String), LoadResult>> = Mutex::new(BTreeMap::new());

pub struct Vocabulary {
    pub name: String,
    pub(super) fingerprint: Fingerprint,
    tokenizer: Kitoken,
    /// Hugging Face reads a control token's spelling as that token. SentencePiece reads it as text.
    reads_controls: bool,
    /// How many bytes of text each token stands for.
    lengths: FxHashMap<u32, u32>,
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
        let is_json = bytes.trim_ascii_start().starts_with(b"{");
        let (definition, kind) = if is_json {
            (
                convert_tokenizers(bytes),
                "a Hugging Face tokenizer.json that can be read",
            )
        } else {
            (
                convert_sentencepiece(bytes),
                "a tokenizer.json or a SentencePiece model",
            )
        };
        let mut definition = definition.map_err(|cause| format!("it is not {kind} ({cause})"))?;
        if definition.model.vocab().is_empty() {
            return Err(format!("it is not {kind} (it has no tokens)"));
        }

        // These steps fit a text to an encoder's input, and would falsify a count.
        definition
            .config
            .processing
            .retain(|step| !matches!(step, Processing::Pad { .. } | Processing::Truncate { .. }));
        definition.config.fallback.push(Fallback::Skip);

        let lengths = token_lengths(&definition);
        let tokenizer = Kitoken::from_definition(definition)
            .map_err(|cause| format!("it is not {kind} ({cause})"))?;
        Ok(Self {
            name: name.to_owned(),
            fingerprint: Fingerprint::of(bytes),
            tokenizer,
            reads_controls: is_json,
            lengths,
        })
    }

    /// The token ids, without the tokens that would open and close a sequence.
    pub(super) fn ids(&self, text: &str) -> Vec<u32> {
        // With `Fallback::Skip` there is nothing left to fail.
        self.tokenizer
            .encode(text, self.reads_controls)
            .unwrap_or_default()
    }

    /// Where each token starts. What normalising adds or removes is spread evenly over the text.
    pub(super) fn starts(&self, text: &str) -> Vec<u32> {
        let length = |id: &u32| u64::from(self.lengths.get(id).copied().unwrap_or(1).max(1));
        let lengths: Vec<u64> = self.ids(text).iter().map(length).collect();
        let total: u64 = lengths.iter().sum();

        let mut starts = Vec::with_capacity(lengths.len());
        let mut done = 0;
        for length in lengths {
            starts.push((done * text.len() as u64 / total) as u32);
            done += length;
        }
        starts
    }
}

/// How many bytes of text each token stands for.
fn token_lengths(definition: &Definition) -> FxHashMap<u32, u32> {
    // SentencePiece writes a space as this character, which is two bytes longer.
    let spaces = memchr::memmem::Finder::new("▁");
    let length = |bytes: &[u8]| (bytes.len() - 2 * spaces.find_iter(bytes).count()) as u32;

    let mut lengths = FxHashMap::default();
    for token in definition.model.vocab() {
        lengths.insert(token.id, length(&token.bytes));
    }
    for token in &definition.specials {
        lengths.insert(token.id, length(&token.bytes));
    }
    lengths
}
