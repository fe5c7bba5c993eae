//! Finds the tokenizer files that a flag, the config and SillyTavern offer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::formats::Decoded;
use crate::model::{KnownModels, ModelEntry, Tokenizer, TokenizerFile};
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

/// `followed` gains each file that was named.
pub fn load(
    flag: Option<&Path>,
    table: &ModelTable,
    tavern: &TavernFolder,
    followed: &mut Vec<PathBuf>,
) -> Result<KnownModels, FileError> {
    let mut known = KnownModels {
        tavern_tokenizers: of_tavern(tavern),
        ..KnownModels::default()
    };
    if let Some(given) = flag {
        let found = named(given, &known)
            .or_else(|| given.exists().then(|| follow(given.to_owned(), followed)));
        known.tokenizer = Some(found.ok_or_else(|| unknown(given, &known))?);
    }
    for (models, entry) in &table.entries {
        let resolve = |given: &PathBuf| {
            named(given, &known).unwrap_or_else(|| follow(table.path_of(given), followed))
        };
        known.entries.push(ModelEntry {
            models: models.to_lowercase(),
            tokenizer: entry.tokenizer.as_ref().map(resolve),
            input_price: entry.input_price.map(|price| price.0),
            output_price: entry.output_price.map(|price| price.0),
        });
    }
    let plain_letters = |entry: &ModelEntry| {
        entry
            .models
            .split('|')
            .map(|name| name.replace('*', "").len())
            .min()
    };
    known.entries.sort_by_key(|entry| {
        (
            entry.models.contains('*'),
            std::cmp::Reverse(plain_letters(entry)),
        )
    });
    Ok(known)
}

fn named(given: &Path, known: &KnownModels) -> Option<Tokenizer> {
    let name = given.to_str()?;
    let of_tavern = || {
        known
            .tavern_tokenizer(name)
            .filter(|_| !given.is_file())
            .cloned()
            .map(Tokenizer::File)
    };
    name.parse().ok().or_else(of_tavern)
}

fn unknown(given: &Path, known: &KnownModels) -> FileError {
    let of_tavern = known
        .tavern_tokenizers
        .iter()
        .filter_map(|file| file.name.split('.').next());
    let names: Vec<&str> = ["o200k_base", "cl100k_base"]
        .into_iter()
        .chain(of_tavern)
        .collect();
    let advice = "--tokenizer takes a tokenizer.json, a SentencePiece model, or one of";
    FileError::new(
        given,
        format!("there is no such file; {advice}: {}", names.join(", ")),
    )
}

/// A folder stands for the tokenizer in it, as a downloaded model has one.
fn follow(path: PathBuf, followed: &mut Vec<PathBuf>) -> Tokenizer {
    let inner = ["tokenizer.json", "tokenizer.model"].map(|name| path.join(name));
    let path = inner
        .into_iter()
        .find(|inner| inner.is_file())
        .unwrap_or(path);
    followed.push(path.clone());
    Tokenizer::File(file(path))
}

fn of_tavern(tavern: &TavernFolder) -> Vec<TokenizerFile> {
    let Some(data) = tavern
        .folder("..")
        .and_then(|data| data.canonicalize().ok())
    else {
        return Vec::new();
    };
    let bundled = files::entries(&data.with_file_name("src").join("tokenizers")).into_iter();
    let bundled =
        bundled.filter(|path| has_extension(path, "json") || has_extension(path, "model"));
    let downloaded = DOWNLOADED
        .iter()
        .map(|name| data.join("_cache").join(name))
        .filter(|path| path.is_file());
    bundled.chain(downloaded).map(file).collect()
}

fn file(path: PathBuf) -> TokenizerFile {
    TokenizerFile {
        name: path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned(),
        place: path.display().to_string(),
        stamp: format!(
            "{:?}",
            path.metadata()
                .map(|facts| (facts.len(), facts.modified().ok()))
                .ok()
        ),
        read: Arc::new(move || {
            files::read(&path)
                .map(as_utf8_if_json)
                .map_err(|error| error.fault.message)
        }),
    }
}

fn as_utf8_if_json(bytes: Vec<u8>) -> Vec<u8> {
    let json = Decoded::new(&bytes)
        .ok()
        .filter(|decoded| decoded.text.trim_start().starts_with('{'));
    json.map_or(bytes, |decoded| decoded.text.into_bytes())
}
