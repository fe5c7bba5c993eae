//! What the user has said of models: their tokenizers, and facts to add to the catalogue.

use std::fmt;
use std::sync::Arc;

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
    File(TokenizerFile),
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
    /// Finds one of SillyTavern's files by its name, with or without the extension.
    pub fn tavern_tokenizer(&self, name: &str) -> Option<&TokenizerFile> {
        self.tavern_tokenizers
            .iter()
            .find(|file| file.name == name || file.name.split('.').next() == Some(name))
    }
}
