//! Writes a preset as another kind of file, and says what that cannot hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::container;
use crate::formats::folder::{SIDECAR, file_name, free_path, laid_out, needs_sidecar};
use crate::formats::{Decoded, Fault, markdown, native, secrets, tavern, tavernai};
use crate::model::{Diagnostic, Item, Kind, Losses, Preset, PresetFormat, attachment_uses};
use crate::store::files::{self, has_extension};
use crate::store::{PresetFile, SaveError};

#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertOptions {
    /// Files that are in the way are replaced.
    pub force: bool,
    /// TOML with a markdown file for each prompt.
    pub split: bool,
    pub strip_secrets: bool,
}

/// The kind of preset that a path's ending asks for.
pub fn format_for(path: &Path, manner: ConvertOptions) -> Result<PresetFormat, files::FileError> {
    let format = match () {
        _ if path.to_string_lossy().ends_with(std::path::is_separator) || path.is_dir() => {
            PresetFormat::Folder
        }
        _ if has_extension(path, "toml") => PresetFormat::Toml,
        _ if container::is_named_as_pack(path) || has_extension(path, "png") => PresetFormat::Pack,
        _ if has_extension(path, "json") => PresetFormat::SillyTavern,
        _ => {
            let endings = ".toml, .json (SillyTavern), .tai.json or .png (TavernAI), or / (a folder of markdown)";
            return Err(files::FileError::new(
                path,
                format!("its ending names no kind of preset; use {endings}"),
            ));
        }
    };
    if manner.split && !matches!(format, PresetFormat::Toml | PresetFormat::Folder) {
        return Err(files::FileError::new(
            path,
            "--split writes TOML; give it a name that ends in .toml",
        ));
    }
    Ok(format)
}

struct Conversion<'a> {
    source: &'a PresetFile,
    path: &'a Path,
    manner: ConvertOptions,
    losses: Losses,
    /// The files beside the preset's own.
    others: Vec<(String, Vec<u8>)>,
}

impl PresetFile {
    /// Writes `preset`, a state of this file, as the kind that `path` ends in. Returns what the user should know of the
    /// result. Nothing is written if any file is in the way.
    pub fn write_as(
        &self,
        preset: &Preset,
        path: &Path,
        manner: ConvertOptions,
    ) -> Result<Vec<String>, SaveError> {
        let format = format_for(path, manner)?;
        let mut conversion = Conversion {
            source: self,
            path,
            manner,
            losses: Losses::default(),
            others: Vec::new(),
        };
        let preset = conversion.standing_alone(preset);
        let cannot = |fault: Fault| SaveError::Refused(format!("not converted: {}", fault.message));
        let text = conversion
            .text(preset, format)
            .map_err(cannot)?
            .map(|text| conversion.without_secrets(text));
        let (home, own) = match format {
            PresetFormat::Folder => (path, path.join(SIDECAR)),
            _ => (files::folder_of(path), path.to_owned()),
        };
        let bytes = text
            .map(|text| conversion.wrapped(text))
            .transpose()
            .map_err(cannot)?;
        let others = std::mem::take(&mut conversion.others)
            .into_iter()
            .map(|(name, bytes)| (home.join(name), bytes));
        let mut written: Vec<(PathBuf, Vec<u8>)> = others.collect();
        if format == PresetFormat::Folder {
            conversion.check_folder(&written)?;
        }
        // An attachment may be there already, as when the two presets share a folder.
        written.retain(|(path, bytes)| !path.is_file() || files::read(path).as_ref() != Ok(bytes));
        // The preset comes last, so that it never names a file that is missing.
        written.extend(bytes.map(|bytes| (own, bytes)));
        if let Some((taken, _)) = written
            .iter()
            .rfind(|(path, _)| !manner.force && path.symlink_metadata().is_ok())
        {
            return Err(SaveError::InTheWay(taken.clone()));
        }
        written
            .iter()
            .try_for_each(|(path, bytes)| files::write_atomically(path, bytes))?;
        Ok(conversion.losses.lines())
    }
}

impl Conversion<'_> {
    /// With each text in the preset itself.
    fn standing_alone(&mut self, preset: &Preset) -> Preset {
        let (mut preset, mut folded, mut cleaned) = (preset.clone(), Vec::new(), Vec::new());
        for item in preset.items.iter_mut().map(Arc::make_mut) {
            folded.extend(item.override_in_force().map(|_| item.id.clone()));
            let mut text = item.text_in_force().to_string();
            let keys: Vec<_> = Diagnostic::keys_in(&text)
                .filter(|_| self.manner.strip_secrets)
                .collect();
            cleaned.extend(keys.first().map(|_| item.id.clone()));
            keys.into_iter()
                .rev()
                .for_each(|key| text.replace_range(key, ""));
            (item.text, item.override_text, item.file) = (text.into(), None, None);
        }
        self.losses.remark(
            "overrides are folded in, as the preset's own texts",
            Some(&folded),
        );
        self.losses.remark(
            "what looks like an API key is removed from texts",
            Some(&cleaned),
        );
        preset
    }

    /// The text of the new preset's own file, if it needs one.
    fn text(&mut self, preset: Preset, format: PresetFormat) -> Result<Option<String>, Fault> {
        let document = &self.source.document;
        let is_same_kind = format == document.format;
        if is_same_kind && matches!(format, PresetFormat::SillyTavern | PresetFormat::Pack) {
            return document.write(&preset).map(Some);
        }
        preset.note_owner(&mut self.losses);
        if document.format == PresetFormat::Pack {
            tavernai::note_left_behind(document, &mut self.losses)?;
        }
        let (remainder, own_settings) = match document.format {
            PresetFormat::SillyTavern => {
                let tree = preset.clone().unflattened(PresetFormat::Toml);
                let (remainder, settings) = tavern::remainder(&document.write(&preset)?, &tree)?;
                (remainder, Some(Arc::new(settings)))
            }
            PresetFormat::Toml | PresetFormat::Folder => {
                (native::remainder(&document.file.text)?, None)
            }
            PresetFormat::Pack | PresetFormat::Card => (Value::Null, None),
        };
        let preset = match format {
            PresetFormat::SillyTavern => {
                return Ok(Some(tavern::create(
                    &preset.into_flat(&mut self.losses),
                    &remainder,
                )));
            }
            PresetFormat::Pack => return self.pack(preset, &remainder).map(Some),
            PresetFormat::Folder => self.in_files(preset),
            PresetFormat::Toml | PresetFormat::Card => {
                self.split(preset.unflattened(PresetFormat::Toml))
            }
        };
        let attachments = self.attachments(&preset);
        self.others.extend(attachments);
        let texts = preset
            .items
            .iter()
            .filter(|item| !item.is_folder())
            .filter_map(|item| {
                Some((
                    item.file.clone()?,
                    markdown::write(&item.text, &Decoded::default()).into_bytes(),
                ))
            });
        self.others.extend(texts);
        if is_same_kind && format == PresetFormat::Toml {
            return document.write(&preset).map(Some);
        }
        if format == PresetFormat::Folder
            && !needs_sidecar(&preset)
            && !self.path.join(SIDECAR).exists()
        {
            return Ok(None);
        }
        let settings = own_settings
            .unwrap_or_else(|| Arc::new(tavern::settings_beyond(&remainder, &preset.settings)));
        let is_named =
            preset.name != container::preset_name(&self.source.path) && !self.source.is_folder();
        let text = native::create(&Preset { settings, ..preset }, is_named, &remainder)?;
        native::read(&text, "").map(|_| Some(text))
    }

    fn split(&mut self, mut preset: Preset) -> Preset {
        let (folder, mut taken, mut inline) = (
            file_name(&files::stem(self.path)),
            FxHashSet::default(),
            Vec::new(),
        );
        let prompts = preset
            .items
            .iter_mut()
            .filter(|item| self.manner.split && item.kind == Kind::Prompt);
        for item in prompts.map(Arc::make_mut) {
            if markdown::can_hold(&item.text) {
                let stem = format!("{folder}/{}", file_name(&item.name));
                item.file = Some(free_path(&stem, ".md", |path| {
                    taken.insert(path.to_lowercase())
                }));
            } else {
                inline.push(item.id.clone());
            }
        }
        self.losses.remark(
            "texts stay in the TOML where a markdown file would change their line ends",
            Some(&inline),
        );
        preset
    }

    fn in_files(&mut self, preset: Preset) -> Preset {
        let mut preset = preset.unflattened(PresetFormat::Folder);
        for item in preset
            .items
            .iter_mut()
            .filter(|item| item.kind == Kind::Prompt && item.text.contains("\r\n"))
        {
            self.losses.of(item, "CRLF line ends; they are now LF");
            *item = Arc::new(Item {
                text: item.text.replace("\r\n", "\n").into(),
                ..Item::clone(item)
            });
        }
        laid_out(preset)
    }

    fn pack(&mut self, preset: Preset, remainder: &Value) -> Result<String, Fault> {
        if remainder.as_object().is_some_and(|keys| !keys.is_empty()) {
            self.losses
                .note("SillyTavern's other keys, such as its connection and its extensions' data");
        }
        let attachments = self.attachments(&preset);
        tavernai::create(
            preset.into_pack(&mut self.losses),
            &attachments,
            &mut self.losses,
        )
    }

    fn attachments(&mut self, preset: &Preset) -> Vec<(String, Vec<u8>)> {
        let items = preset
            .items
            .iter()
            .filter(|_| self.source.saved.has_attachment_syntax());
        let texts = items.flat_map(|item| item.variants.values().chain([&item.text]));
        let names: BTreeSet<&str> = texts
            .flat_map(|text| attachment_uses(text))
            .map(|(_, name)| name)
            .collect();
        let read = self.source.attachment_reader();
        let found = |name: &str| {
            // A pack's keys come from a stranger, and need not be harmless paths.
            let is_harmless = name.split('/').all(|part| {
                !part.starts_with('.') && !part.is_empty() && !part.contains(['\\', ':'])
            });
            let bytes = read(name).and_then(|bytes| {
                is_harmless
                    .then_some(bytes)
                    .ok_or("its name is not a plain path".to_owned())
            });
            bytes
                .map(|bytes| (name.to_owned(), bytes))
                .map_err(|cause| self.losses.note(format!("![[{name}]]: {cause}")))
                .ok()
        };
        names.into_iter().filter_map(found).collect()
    }

    fn without_secrets(&mut self, text: String) -> String {
        let keys: BTreeSet<&str> = secrets::list(&text)
            .iter()
            .map(|secret| secret.key)
            .collect();
        let keys = Vec::from_iter(keys).join(", ");
        if keys.is_empty() {
            text
        } else if self.manner.strip_secrets {
            self.losses
                .remark(&format!("secrets are removed from {keys}"), None);
            secrets::stripped(&text)
        } else {
            self.losses.remark(
                &format!("it holds secrets in {keys}; --strip-secrets removes them"),
                None,
            );
            text
        }
    }

    fn wrapped(&self, text: String) -> Result<Vec<u8>, Fault> {
        if !has_extension(self.path, "png") || self.path.is_dir() {
            return Ok(text.into_bytes());
        }
        let is_pack = self.source.document.format == PresetFormat::Pack;
        tavernai::in_picture(
            files::read(&self.source.path).ok().filter(|_| is_pack),
            &text,
        )
    }

    /// Any markdown file that is there already would become a prompt.
    fn check_folder(&mut self, written: &[(PathBuf, Vec<u8>)]) -> Result<(), SaveError> {
        if !self.manner.force && !files::entries(self.path).is_empty() {
            return Err(SaveError::InTheWay(self.path.to_owned()));
        }
        let ours: FxHashSet<&PathBuf> = written.iter().map(|(path, _)| path).collect();
        let present = self
            .path
            .is_dir()
            .then(|| super::folder::read(self.path).ok())
            .flatten();
        let prompts = present
            .iter()
            .flat_map(|(document, _)| &document.preset.items)
            .filter(|item| !item.is_folder());
        let strays = prompts
            .filter_map(|item| item.file.as_deref())
            .filter(|file| !ours.contains(&self.path.join(file)));
        let strays: Vec<_> = strays.map(Into::into).collect();
        self.losses.remark(
            "markdown files that were there already are prompts too",
            Some(&strays),
        );
        Ok(())
    }
}
