//! What every preset format implements, and the one place where each is registered.

use std::sync::Arc;

use serde_json::Value;
use strum::IntoEnumIterator;

use super::collection::CollectionCodec;
use super::folder::FolderCodec;
use super::native::TomlCodec;
use super::prompt_file::PromptFileCodec;
use super::sillytavern::{self, CardCodec, SillyTavernCodec};
use super::tavernai::PackCodec;
use super::unread::VersionTexts;
use super::{Decoded, Document, Fault};
use crate::convert::Losses;
use crate::model::{Diagnostic, Preset, PresetFormat, Settings};
use crate::upgrade::UpgradeQuestion;

impl PresetFormat {
    /// The code that reads and writes this format.
    pub fn codec(self) -> &'static dyn Codec {
        match self {
            Self::Toml => &TomlCodec,
            Self::SillyTavern => &SillyTavernCodec,
            Self::Card => &CardCodec,
            Self::Pack => &PackCodec,
            Self::Folder => &FolderCodec,
            Self::PromptFile => &PromptFileCodec,
            Self::Collection => &CollectionCodec,
        }
    }

    /// Whether a preset of this format can be a file or a folder of its own.
    pub fn stands_alone(self) -> bool {
        !self.codec().endings().is_empty()
    }
}

/// How the presets of one format are recognised, read, saved and created.
pub trait Codec {
    /// What the names of its files end in. There are none if it is only ever a part of another kind of file.
    fn endings(&self) -> &'static [&'static str];

    /// What a list of endings says about this format's, unless they speak for themselves.
    fn description(&self) -> Option<&'static str> {
        None
    }

    /// The preset's text, if the file is of this format.
    fn recognize(&self, file: &UnknownFile) -> Result<Option<Decoded>, Fault>;

    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault>;

    /// The document's text, changed no more than it takes to hold `preset`.
    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault>;

    /// The files of a new preset that was converted from another.
    fn create(
        &self,
        preset: Preset,
        options: &CreateOptions,
        losses: &mut Losses,
    ) -> Result<NewFiles, Fault>;

    /// What a conversion carries over from the document besides `preset`. What it cannot carry goes into `losses`.
    fn remainder(
        &self,
        _document: &Document,
        _preset: &Preset,
        _losses: &mut Losses,
    ) -> Result<Remainder, Fault> {
        Ok(Remainder::default())
    }

    /// The keys of a SillyTavern preset that the text holds, for a diff of those that the model does not read.
    fn sillytavern_keys(&self, _text: &str) -> Option<Value> {
        None
    }

    /// Merges what the model does not hold, as [`super::unread::carried`] describes.
    fn merge_unread(
        &self,
        _texts: VersionTexts,
        _flipped: &[Vec<String>],
    ) -> Option<(String, Vec<UpgradeQuestion>)> {
        None
    }

    /// How the text is kept inside a larger file, for a format where it can be.
    fn container(&self) -> Option<&dyn Container> {
        None
    }
}

/// A file, such as a picture, of which a preset's text is only a part.
pub trait Container {
    /// The preset's text. `None` if the file no longer holds one.
    fn extract(&self, bytes: &[u8]) -> Result<Option<Decoded>, Fault>;

    /// The file with `text` in place of the document's own.
    fn replace(&self, bytes: &[u8], document: &Document, text: &str) -> Result<Vec<u8>, Fault>;

    /// A new file with this ending around `text`. `source` is the file of the same format that it is a copy of.
    fn enclose(
        &self,
        text: String,
        _ending: &str,
        _source: Option<Vec<u8>>,
    ) -> Result<Vec<u8>, Fault> {
        Ok(text.into_bytes())
    }
}

/// A file whose format is yet to be found.
pub struct UnknownFile<'a> {
    pub bytes: &'a [u8],
    /// What its name ends in, if that is an ending of any format.
    pub ending: Option<&'a str>,
    /// What the user gave as `--manager`.
    pub manager: Option<&'a str>,
}

pub struct ReadOptions<'a> {
    /// The preset's name, unless it names itself.
    pub name: &'a str,
    /// Which of a pack's managers is wanted. Without it, the one that the pack is about.
    pub manager: Option<&'a str>,
    /// The user's `oai_settings`, whose prompts a SillyTavern preset takes if it has none.
    pub inherited: Arc<Value>,
}

/// What a text reads as. The fields are those of a [`Document`].
#[derive(Default)]
pub struct ParsedPreset {
    pub preset: Preset,
    pub notices: Vec<Diagnostic>,
    pub manager: Option<String>,
    pub part: Option<String>,
}

impl From<Preset> for ParsedPreset {
    fn from(preset: Preset) -> Self {
        Self {
            preset,
            ..Self::default()
        }
    }
}

/// What a SillyTavern preset holds beyond the model. A converted preset keeps it, so that converting back loses nothing.
#[derive(Default)]
pub struct Remainder {
    /// Null if there are none.
    pub keys: Value,
    /// The settings that are not among `keys`, if that is known already.
    pub settings: Option<Arc<Settings>>,
}

/// A file's path relative to the preset's folder, and its bytes.
pub type NamedFile = (String, Vec<u8>);

/// What is known about a preset that is about to be created.
pub struct CreateOptions<'a> {
    /// What it is converted from.
    pub source: &'a Document,
    pub remainder: Remainder,
    /// The new file's name without its ending.
    pub stem: &'a str,
    /// Each prompt goes into a markdown file of its own.
    pub split: bool,
    /// The preset has a name that is not just its file's, and keeps it.
    pub has_own_name: bool,
    /// The folder that it goes into has a sidecar already.
    pub has_sidecar: bool,
    /// Reads the files that a preset attaches. One that cannot be read is a loss.
    pub attachments: &'a dyn Fn(&Preset, &mut Losses) -> Vec<NamedFile>,
}

pub struct NewFiles {
    /// The text of the preset's own file, if it needs one.
    pub text: Option<String>,
    /// The files that go beside it.
    pub others: Vec<NamedFile>,
}

impl From<String> for NewFiles {
    fn from(text: String) -> Self {
        Self {
            text: Some(text),
            others: Vec::new(),
        }
    }
}

/// The format of a file, and the preset's text in it.
pub fn detect(file: &UnknownFile) -> Result<(PresetFormat, Decoded), Fault> {
    // The most particular format is asked first. TOML is the last, and takes any text.
    for format in PresetFormat::iter().rev() {
        if let Some(text) = format.codec().recognize(file)? {
            return Ok((format, text));
        }
    }

    if sillytavern::read_card(file.bytes, "").is_ok() {
        Err(Fault::new(sillytavern::NOT_A_PRESET))
    } else if file.ending == Some(".png") {
        Err(Fault::new("this picture holds no TavernAI pack"))
    } else {
        // It is no text, and decoding it says why.
        Ok((PresetFormat::Toml, Decoded::new(file.bytes)?))
    }
}

/// The longest of all formats' endings that a file's name has, whatever its case, and the format that this stands for.
pub fn ending_of(file_name: &str) -> Option<(&'static str, PresetFormat)> {
    let file_name = file_name.to_ascii_lowercase();
    PresetFormat::iter()
        .flat_map(|format| {
            format
                .codec()
                .endings()
                .iter()
                .map(move |&ending| (ending, format))
        })
        .filter(|(ending, _)| file_name.len() > ending.len() && file_name.ends_with(ending))
        .max_by_key(|(ending, _)| ending.len())
}

/// Every format's endings, as a phrase for a message.
pub fn list_endings() -> String {
    let mut phrases = Vec::new();
    for codec in PresetFormat::iter().map(PresetFormat::codec) {
        let endings = codec.endings().join(" or ");
        match codec.description() {
            _ if endings.is_empty() => {}
            Some(description) => phrases.push(format!("{endings} ({description})")),
            None => phrases.push(endings),
        }
    }

    let last = phrases.pop().unwrap_or_default();
    format!("{}, or {last}", phrases.join(", "))
}
