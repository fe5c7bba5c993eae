//! TOML presets as a [`Codec`].

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::comments;
use crate::convert::{Losses, to_tree};
use crate::formats::codec::{
    Codec, CreateOptions, NamedFile, NewFiles, ParsedPreset, ReadOptions, Remainder, UnknownFile,
};
use crate::formats::folder::{file_name, free_path};
use crate::formats::unread::VersionTexts;
use crate::formats::{Decoded, Document, Fault, markdown, sillytavern};
use crate::model::{Kind, Preset, PresetFormat};
use crate::upgrade::UpgradeQuestion;

pub struct TomlCodec;

impl Codec for TomlCodec {
    fn endings(&self) -> &'static [&'static str] {
        &[".toml"]
    }

    fn recognize(&self, file: &UnknownFile) -> Result<Option<Decoded>, Fault> {
        Ok(Decoded::new(file.bytes).ok())
    }

    fn read(&self, text: &str, options: &ReadOptions) -> Result<ParsedPreset, Fault> {
        Ok(super::read(text, options.name)?.into())
    }

    fn write(&self, document: &Document, preset: &Preset) -> Result<String, Fault> {
        super::write::write(&document.file.text, &document.preset, preset)
    }

    fn create(
        &self,
        preset: Preset,
        options: &CreateOptions,
        losses: &mut Losses,
    ) -> Result<NewFiles, Fault> {
        let mut preset = to_tree(preset, PresetFormat::Toml);
        if options.split {
            split_into_files(&mut preset, options.stem, losses);
        }
        let others = files_beside(&preset, options, losses);

        // A copy is written over the source's text, so that it keeps the comments.
        let text = if options.source.format == PresetFormat::Toml {
            options.source.write(&preset)?
        } else {
            new_text(preset, options)?
        };
        Ok(NewFiles {
            text: Some(text),
            others,
        })
    }

    fn remainder(
        &self,
        document: &Document,
        _: &Preset,
        _: &mut Losses,
    ) -> Result<Remainder, Fault> {
        Ok(Remainder {
            keys: super::read::remainder(&document.file.text)?,
            settings: None,
        })
    }

    fn sillytavern_keys(&self, text: &str) -> Option<Value> {
        let mut file: Value = toml::from_str(text).ok()?;
        Some(file.get_mut("sillytavern")?.take())
    }

    fn merge_unread(
        &self,
        texts: VersionTexts,
        _: &[Vec<String>],
    ) -> Option<(String, Vec<UpgradeQuestion>)> {
        Some((comments::merged(texts), Vec::new()))
    }
}

/// Gives each prompt a markdown file, in a folder that is named after the preset's own file.
fn split_into_files(preset: &mut Preset, stem: &str, losses: &mut Losses) {
    let folder = file_name(stem);
    let mut taken = FxHashSet::default();
    let mut inline = Vec::new();

    for item in &mut preset.items {
        if item.kind != Kind::Prompt {
            continue;
        }
        if markdown::can_hold(&item.text) {
            let stem = format!("{folder}/{}", file_name(&item.name));
            let path = free_path(&stem, ".md", |path| taken.insert(path.to_lowercase()));
            Arc::make_mut(item).file = Some(path);
        } else {
            inline.push(item.id.clone());
        }
    }

    losses.remark(
        "texts stay in the TOML where a markdown file would change their line ends",
        Some(&inline),
    );
}

/// The preset's attachments, and the markdown files of its prompts.
pub fn files_beside(
    preset: &Preset,
    options: &CreateOptions,
    losses: &mut Losses,
) -> Vec<NamedFile> {
    let mut files = (options.attachments)(preset, losses);
    for item in &preset.items {
        if let Some(path) = &item.file
            && !item.is_folder()
        {
            let text = markdown::write(&item.text, &Decoded::default());
            files.push((path.clone(), text.into_bytes()));
        }
    }
    files
}

/// The text of a new TOML file. It is read back, so that nothing is written that would not open.
pub fn new_text(preset: Preset, options: &CreateOptions) -> Result<String, Fault> {
    let Remainder { keys, settings } = &options.remainder;
    let settings = match settings {
        Some(settings) => settings.clone(),
        None => Arc::new(sillytavern::settings_beyond(keys, &preset.settings)),
    };

    let text = super::write::create(&Preset { settings, ..preset }, options.has_own_name, keys)?;
    super::read(&text, "")?;
    Ok(text)
}
