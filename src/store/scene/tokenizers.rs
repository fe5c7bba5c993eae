//! Finds the tokenizer files that a flag, the config and SillyTavern offer.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use strum::VariantNames;

use crate::formats::Decoded;
use crate::model::{KnownModels, ModelEntry, Tokenizer, TokenizerFile, TokenizerName};
use crate::store::config::ModelTable;
use crate::store::files::{self, FileError, has_extension};
use crate::store::tavern::TavernFolder;

/// What SillyTavern downloads on first use, into a folder that holds other things too.
const DOWNLOADED: [&str; 5] = [
    "command-a.json",
    "command-r.json",
    "deepseek.json",
    "nemo.json",
    "qwen2.json",
];

const IN_A_FOLDER: [&str; 4] = [
    "tokenizer.json",
    "tokenizer.model",
    "tekken.json",
    "tiktoken.model",
];

/// Each file that the flag or the config names is added to `watched`.
pub fn load(
    flag: Option<&Path>,
    table: &ModelTable,
    tavern: &TavernFolder,
    watched: &mut Vec<PathBuf>,
) -> Result<KnownModels, FileError> {
    let mut known = KnownModels {
        tavern_tokenizers: tavern_tokenizers(tavern),
        ..KnownModels::default()
    };

    if let Some(given) = flag {
        known.tokenizer = match by_name(given, given, &known) {
            Some(tokenizer) => Some(tokenizer),
            None if given.exists() => Some(at_path(given, watched)),
            None => return Err(unknown(given, &known)),
        };
    }

    for (models, entry) in &table.entries {
        let mut facts = entry.clone();
        let mut tokenizer = None;
        if let Some(given) = facts.tokenizer.take() {
            let given = Path::new(&given);
            let path = table.path_of(given);
            tokenizer = match by_name(given, &path, &known) {
                Some(tokenizer) => Some(tokenizer),
                None => Some(at_path(&path, watched)),
            };
        }
        known.entries.push(ModelEntry {
            models: models.to_lowercase(),
            tokenizer,
            facts,
        });
    }

    known.entries.sort_by_key(precedence);
    Ok(known)
}

/// Exact names come before patterns, and a pattern that spells out more before one that spells out less.
fn precedence(entry: &ModelEntry) -> (bool, Reverse<Option<usize>>) {
    let names = entry.models.split('|');
    let spelt_out = names.map(|name| name.replace('*', "").len()).min();
    (entry.models.contains('*'), Reverse(spelt_out))
}

/// A built-in tokenizer, or one of SillyTavern's. Only OpenAI's names win over a tokenizer at `path`.
fn by_name(given: &Path, path: &Path, known: &KnownModels) -> Option<Tokenizer> {
    let name = given.to_str()?;
    if let Ok(openai) = name.parse() {
        return Some(openai);
    }
    if file_at(path).is_file() {
        return None;
    }

    match known.tavern_tokenizer(name) {
        Some(file) => Some(Tokenizer::File(file.clone())),
        None => Tokenizer::built_in(name),
    }
}

/// A folder stands for the tokenizer in it, as a downloaded model has one.
fn file_at(path: &Path) -> PathBuf {
    IN_A_FOLDER
        .into_iter()
        .map(|name| path.join(name))
        .find(|inner| inner.is_file())
        .unwrap_or_else(|| path.to_owned())
}

fn at_path(path: &Path, watched: &mut Vec<PathBuf>) -> Tokenizer {
    let path = file_at(path);
    watched.push(path.clone());
    Tokenizer::File(tokenizer_file(path))
}

fn unknown(given: &Path, known: &KnownModels) -> FileError {
    let mut names = vec!["o200k_base", "cl100k_base"];
    names.extend(TokenizerName::VARIANTS);
    for file in &known.tavern_tokenizers {
        names.extend(file.name.split('.').next());
    }

    let advice = "--tokenizer takes a tokenizer.json, a SentencePiece model, a file in tiktoken's form, or one of";
    let message = format!("there is no such file; {advice}: {}", names.join(", "));
    FileError::new(given, message)
}

fn tavern_tokenizers(tavern: &TavernFolder) -> Vec<TokenizerFile> {
    let Some(Ok(data)) = tavern.folder("..").map(|data| data.canonicalize()) else {
        return Vec::new();
    };

    let mut paths = files::entries(&data.with_file_name("src").join("tokenizers"));
    paths.retain(|path| has_extension(path, "json") || has_extension(path, "model"));

    for name in DOWNLOADED {
        let path = data.join("_cache").join(name);
        if path.is_file() {
            paths.push(path);
        }
    }
    paths.into_iter().map(tokenizer_file).collect()
}

/// The file is read only when something has to be counted with it.
fn tokenizer_file(path: PathBuf) -> TokenizerFile {
    let name = path.file_name().unwrap_or_default();
    let metadata = path.metadata().ok();
    let size_and_time = metadata.map(|file| (file.len(), file.modified().ok()));

    TokenizerFile {
        name: name.to_string_lossy().into_owned(),
        place: path.display().to_string(),
        stamp: format!("{size_and_time:?}"),
        read: Arc::new(move || match files::read(&path) {
            Ok(bytes) => Ok(as_utf8_if_json(bytes)),
            Err(error) => Err(error.fault.message),
        }),
    }
}

fn as_utf8_if_json(bytes: Vec<u8>) -> Vec<u8> {
    match Decoded::new(&bytes) {
        Ok(decoded) if decoded.text.trim_start().starts_with('{') => decoded.text.into_bytes(),
        _ => bytes,
    }
}
