//! What the user has said of models: their tokenizers, and facts to add to the catalogue.

use std::fmt;
use std::sync::Arc;

use strum::VariantNames;

use super::ModelFacts;

/// Returns a file's bytes, or why they cannot be read.
pub type ReadBytes = Arc<dyn Fn() -> Result<Vec<u8>, String> + Send + Sync>;

/// Such files are megabytes long and most go unused, so one is read only when a count needs it.
#[derive(Clone)]
pub struct TokenizerFile {
    /// The file's name, without its folder.
    pub name: String,
    /// Where it is, for a message.
    pub place: String,
    /// Changes when the file does.
    pub stamp: String,
    pub read: ReadBytes,
}

impl PartialEq for TokenizerFile {
    fn eq(&self, other: &Self) -> bool {
        (&self.place, &self.stamp) == (&other.place, &other.stamp)
    }
}

impl fmt::Debug for TokenizerFile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.place)
    }
}

#[derive(Clone, Debug, PartialEq, strum::EnumString)]
pub enum Tokenizer {
    #[strum(serialize = "o200k_base", serialize = "o200k")]
    O200k,
    #[strum(serialize = "cl100k_base", serialize = "cl100k")]
    Cl100k,
    #[strum(disabled)]
    Named(TokenizerName),
    #[strum(disabled)]
    File(TokenizerFile),
}

/// The tokenizers that are built in beside OpenAI's.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Deserialize,
    strum::EnumCount,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(try_from = "String")]
#[strum(serialize_all = "lowercase")]
pub enum TokenizerName {
    #[strum(serialize = "claude-3")]
    Claude3,
    #[strum(serialize = "claude-4.7")]
    Claude4_7,
    DeepSeek,
    Gemma3,
    Gemma4,
    Glm4,
    Glm5,
    Kimi,
    Llama2,
    Llama3,
    Llama4,
    #[strum(serialize = "mistral-v1")]
    MistralV1,
    #[strum(serialize = "mistral-v3")]
    MistralV3,
    Qwen2,
    Qwen3,
    #[strum(serialize = "qwen3.5")]
    Qwen3_5,
    Tekken,
    #[strum(serialize = "tekken-v15")]
    TekkenV15,
}

impl TokenizerName {
    /// It stands for a tokenizer that is not published.
    pub fn is_estimate(self) -> bool {
        matches!(self, Self::Claude3 | Self::Claude4_7)
    }
}

impl TryFrom<String> for TokenizerName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
            .map_err(|_| format!("choose one of {}", Self::VARIANTS.join(", ")))
    }
}

impl Tokenizer {
    pub fn built_in(name: &str) -> Option<Self> {
        match name.parse() {
            Ok(name) => Some(Self::Named(name)),
            Err(_) => name.parse().ok(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelEntry {
    /// Names in lower case, separated by `|`, in which `*` stands for any text.
    pub models: String,
    pub tokenizer: Option<Tokenizer>,
    pub facts: ModelFacts,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct KnownModels {
    /// Wins over the entries.
    pub tokenizer: Option<Tokenizer>,
    /// The most specific first.
    pub entries: Vec<ModelEntry>,
    /// The files that SillyTavern has.
    pub tavern_tokenizers: Vec<TokenizerFile>,
}

impl KnownModels {
    /// Finds the tokenizer that a budget calls by this name.
    pub fn tokenizer_called(&self, name: &str) -> Option<Tokenizer> {
        if let Some(built_in) = Tokenizer::built_in(name) {
            return Some(built_in);
        }

        for entry in &self.entries {
            if let Some(Tokenizer::File(file)) = &entry.tokenizer
                && file.name == name
            {
                return entry.tokenizer.clone();
            }
        }
        Some(Tokenizer::File(self.tavern_tokenizer(name)?.clone()))
    }

    /// Finds one of SillyTavern's files by its name, with or without the extension.
    pub fn tavern_tokenizer(&self, name: &str) -> Option<&TokenizerFile> {
        self.tavern_tokenizers
            .iter()
            .find(|file| file.name == name || file.name.split('.').next() == Some(name))
    }
}
