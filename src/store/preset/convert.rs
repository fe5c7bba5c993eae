//! Writes a preset as another kind of file, and says what that cannot hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::container;
use crate::api_keys;
use crate::convert::{Losses, note_lost_owner};
use crate::formats::codec::{self, CreateOptions, NamedFile, NewFiles};
use crate::formats::folder::SIDECAR;
use crate::formats::{Fault, secrets};
use crate::model::{Preset, PresetFormat, attachment_uses};
use crate::store::files;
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
    let is_folder = path.to_string_lossy().ends_with(std::path::is_separator) || path.is_dir();
    let format = match container::ending_of(path) {
        _ if is_folder => PresetFormat::Folder,
        Some((_, format)) => format,
        None => {
            let endings = codec::list_endings();
            return Err(files::FileError::new(
                path,
                format!("its ending names no kind of preset; use {endings}"),
            ));
        }
    };

    if manner.split && !format.capabilities().text_files {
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
        };
        let preset = conversion.standing_alone(preset);
        let cannot = |fault: Fault| SaveError::Refused(format!("not converted: {}", fault.message));
        let NewFiles { text, others } = conversion.files(preset, format).map_err(cannot)?;
        let text = text.map(|text| conversion.without_secrets(text));
        let (home, own) = match format {
            PresetFormat::Folder => (path, path.join(SIDECAR)),
            _ => (files::folder_of(path), path.to_owned()),
        };
        let bytes = text
            .map(|text| conversion.enclosed(text, format))
            .transpose()
            .map_err(cannot)?;
        let others = others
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
            let keys: Vec<_> = api_keys::find(&text)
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

    /// The new preset's own text, and the files that go beside it.
    fn files(&mut self, preset: Preset, format: PresetFormat) -> Result<NewFiles, Fault> {
        let source = self.source;
        let document = &source.document;
        // A copy that is one file is written over the source's text, and so loses nothing.
        if format == document.format && !format.capabilities().text_files {
            return Ok(document.write(&preset)?.into());
        }

        note_lost_owner(&preset, &mut self.losses);
        let options = CreateOptions {
            source: document,
            remainder: document
                .format
                .codec()
                .remainder(document, &preset, &mut self.losses)?,
            stem: &files::stem(self.path),
            split: self.manner.split,
            has_own_name: preset.name != container::preset_name(&source.path)
                && !source.is_folder(),
            has_sidecar: self.path.join(SIDECAR).exists(),
            attachments: &|preset, losses| attached_files(source, preset, losses),
        };
        format.codec().create(preset, &options, &mut self.losses)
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

    /// The bytes of the new preset's own file.
    fn enclosed(&self, text: String, format: PresetFormat) -> Result<Vec<u8>, Fault> {
        let (Some(container), Some((ending, _))) =
            (format.codec().container(), container::ending_of(self.path))
        else {
            return Ok(text.into_bytes());
        };

        let source = if self.source.document.format == format {
            files::read(&self.source.path).ok()
        } else {
            None
        };
        container.enclose(text, ending, source)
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

/// The files that `preset`, a state of `source`, attaches. One that cannot be read is a loss.
fn attached_files(source: &PresetFile, preset: &Preset, losses: &mut Losses) -> Vec<NamedFile> {
    if !source.saved.has_attachment_syntax() {
        return Vec::new();
    }

    let names: BTreeSet<&str> = preset
        .items
        .iter()
        .flat_map(|item| item.variants.values().chain([&item.text]))
        .flat_map(|text| attachment_uses(text))
        .map(|(_, name)| name)
        .collect();

    let read = source.attachment_reader();
    let mut files = Vec::new();
    for name in names {
        // A pack's keys come from a stranger, and need not be harmless paths.
        let is_harmless = name
            .split('/')
            .all(|part| !part.starts_with('.') && !part.is_empty() && !part.contains(['\\', ':']));
        match read(name) {
            Ok(bytes) if is_harmless => files.push((name.to_owned(), bytes)),
            Ok(_) => losses.note(format!("![[{name}]]: its name is not a plain path")),
            Err(cause) => losses.note(format!("![[{name}]]: {cause}")),
        }
    }
    files
}
