//! The tokenizer files that kitoken converts: Hugging Face's `tokenizer.json`, and a SentencePiece model.

use kitoken::convert::{convert_sentencepiece, convert_tokenizers};
use kitoken::{Definition, Fallback, Kitoken, Processing};
use rustc_hash::FxHashMap;

use super::Token;

pub struct ConvertedTokenizer {
    tokenizer: Kitoken,
    /// Hugging Face reads a control token's spelling as that token. SentencePiece reads it as text.
    reads_controls: bool,
    /// How many bytes of text each token stands for.
    lengths: FxHashMap<u32, u32>,
}

impl ConvertedTokenizer {
    pub fn from_hugging_face(bytes: &[u8]) -> Result<Self, String> {
        let definition = convert_tokenizers(bytes).map_err(|cause| cause.to_string())?;
        Self::new(definition, true)
    }

    pub fn from_sentence_piece(bytes: &[u8]) -> Result<Self, String> {
        let definition = convert_sentencepiece(bytes).map_err(|cause| cause.to_string())?;
        Self::new(definition, false)
    }

    fn new(mut definition: Definition, reads_controls: bool) -> Result<Self, String> {
        if definition.model.vocab().is_empty() {
            return Err("it has no tokens".to_owned());
        }

        // These steps fit a text to an encoder's input, and would falsify a count.
        definition
            .config
            .processing
            .retain(|step| !matches!(step, Processing::Pad { .. } | Processing::Truncate { .. }));
        definition.config.fallback.push(Fallback::Skip);

        Ok(Self {
            lengths: token_lengths(&definition),
            tokenizer: Kitoken::from_definition(definition).map_err(|cause| cause.to_string())?,
            reads_controls,
        })
    }

    /// The tokens, without those that would open and close a sequence.
    pub fn encode(&self, text: &str) -> Vec<Token> {
        // With `Fallback::Skip` there is nothing left to fail.
        let ids = self.tokenizer.encode(text, self.reads_controls);
        let length = |id| self.lengths.get(&id).copied().unwrap_or(1).max(1) as usize;
        let mut tokens = Token::in_a_row(ids.unwrap_or_default(), length);

        // What normalising adds or removes is spread evenly over the text.
        let total: usize = tokens.iter().map(|token| length(token.id)).sum();
        for token in &mut tokens {
            token.start = token.start * text.len() / total;
        }
        tokens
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
