//! Chat Completion presets and Prompt Manager exports.

mod extras;
mod folders;
mod lists;
mod notices;
mod other_kinds;
mod prompt;
mod read;
mod remainder;
mod settings;
mod write;

pub use settings::{read_settings, settings_beyond};
pub use write::write_export;

use std::sync::Arc;

use serde_json::Value;

use crate::convert::{Losses, to_sillytavern, to_tree};
use crate::formats::codec::{
    Codec, CreateOptions, NewFiles, ParsedPreset, ReadOptions, Remainder, UnknownFile,
};
use crate::formats::unread::{VersionTexts, merge_json};
use crate::formats::{Decoded, Document, Fault, json};
use crate::model::{Preset, PresetFormat};
use crate::upgrade::UpgradeQuestion;

pub struct SillyTavernCodec;

impl Codec for SillyTavernCodec {
    fn endings(&self) -> &'static [&'static str] {
        &[".json"]
    }

    fn description(&self) -> Option<&'static str> {
        Some("SillyTavern")
    }

    fn recognize(&self, file: &UnknownFile) -> Result<Option<Decoded>, Fault> {
        let Ok(decoded) = Decoded::new(file.bytes) else {
            return Ok(None);
        };

        let is_json = match file.ending {
            Some(".json") => true,
            Some(".toml") => false,
            _ => decoded.text.trim_start().starts_with('{'),
        };
        if is_json { Ok(Some(decoded)) } else { Ok(None) }
    }

    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault> {
        let (preset, notices) = read::read_preset(text, options.name, &options.inherited)?;
        Ok(ParsedPreset {
            notices,
            ..preset.into()
        })
    }

    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault> {
        write::write_preset(
            &document.file.text,
            &document.inherited,
            &document.preset,
            preset,
        )
    }

    fn create(
        &self,
        preset: Preset,
        options: &CreateOptions,
        losses: &mut Losses,
    ) -> Result<NewFiles, Fault> {
        let preset = to_sillytavern(preset, losses);
        Ok(remainder::create(&preset, &options.remainder.keys).into())
    }

    fn remainder(
        &self,
        document: &Document,
        preset: &Preset,
        _: &mut Losses,
    ) -> Result<Remainder, Fault> {
        let tree = to_tree(preset.clone(), PresetFormat::Toml);
        let (keys, settings) = remainder::remainder(&document.write(preset)?, &tree)?;
        Ok(Remainder {
            keys,
            settings: Some(Arc::new(settings)),
        })
    }

    fn sillytavern_keys(&self, text: &str) -> Option<Value> {
        json::parse(text).ok()
    }

    fn merge_unread(
        &self,
        texts: VersionTexts,
        flipped: &[Vec<String>],
    ) -> Option<(String, Vec<UpgradeQuestion>)> {
        Some(merge_json(texts, flipped))
    }
}
