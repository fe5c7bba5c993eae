//! Writes a preset in another format, and says what that cannot hold.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{container, folder};
use crate::api_keys;
use crate::convert::{Losses, note_lost_owner};
use crate::formats::codec::{self, CreateOptions, NamedFile, NewFiles};
use crate::formats::folder::SIDECAR;
use crate::formats::{Fault, secrets};
use crate::model::{Preset, PresetFormat, attachment_uses};
use crate::store::files::{self, FileError};
use crate::store::{PresetFile, SaveError, SavePlan};

#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertOptions {
    /// Files that are in the way are replaced.
    pub force: bool,
    /// A TOML preset gets a markdown file for each prompt.
    pub split: bool,
    pub strip_secrets: bool,
}

/// The format that a path's ending asks for.
pub fn format_for(path: &Path, options: ConvertOptions) -> Result<PresetFormat, FileError> {
    let format = if path.to_string_lossy().ends_with(is_separator) || path.is_dir() {
        PresetFormat::Folder
    } else if let Some((_, format)) = container::ending_of(path) {
        format
    } else {
        let endings = codec::list_endings();
        let message = format!("its ending names no kind of preset; use {endings}");
        return Err(FileError::new(path, message));
    };

    if options.split && !format.capabilities().text_files {
        let message = "--split writes TOML; give it a name that ends in .toml";
        return Err(FileError::new(path, message));
    }
    Ok(format)
}

impl PresetFile {
    /// Writes `preset`, a state of this file, in the format that `path` ends in. It writes all the files or none.
    /// Returns what the user should know of the result.
    pub fn write_as(
        &self,
        preset: &Preset,
        path: &Path,
        options: ConvertOptions,
    ) -> Result<Vec<String>, SaveError> {
        let mut plan = SavePlan::new(&self.folders);
        let remarks = self.plan_conversion(&mut plan, preset, path, options)?;
        plan.run()?;
        Ok(remarks)
    }

    /// As `write_as`, for a save that changes other files too.
    pub(in crate::store) fn plan_conversion(
        &self,
        plan: &mut SavePlan,
        preset: &Preset,
        path: &Path,
        options: ConvertOptions,
    ) -> Result<Vec<String>, SaveError> {
        let mut conversion = Conversion {
            source: self,
            path,
            format: format_for(path, options)?,
            options,
            losses: Losses::default(),
        };
        let new_files = conversion.new_files(preset)?;

        if !options.force
            && let Some((taken, _)) = new_files.iter().rfind(|(path, _)| plan.exists(path))
        {
            return Err(SaveError::InTheWay(taken.clone()));
        }
        for (path, bytes) in new_files {
            plan.write(&path, bytes)?;
        }
        Ok(conversion.losses.lines())
    }
}

struct Conversion<'a> {
    source: &'a PresetFile,
    path: &'a Path,
    format: PresetFormat,
    options: ConvertOptions,
    losses: Losses,
}

fn not_converted(fault: Fault) -> SaveError {
    SaveError::Refused(format!("not converted: {}", fault.message))
}

impl Conversion<'_> {
    /// The files to write. The preset's own comes last, so that it never names a file that is missing.
    fn new_files(&mut self, preset: &Preset) -> Result<Vec<(PathBuf, Vec<u8>)>, SaveError> {
        let preset = self.with_texts_inline(preset);
        let NewFiles { text, others } = self.encode(preset).map_err(not_converted)?;
        let own_bytes = match text {
            Some(text) => {
                let text = self.check_secrets(text);
                Some(self.enclosed(text).map_err(not_converted)?)
            }
            None => None,
        };

        let (home, own_path) = match self.format {
            PresetFormat::Folder => (self.path, self.path.join(SIDECAR)),
            _ => (files::folder_of(self.path), self.path.to_owned()),
        };
        let mut new_files: Vec<(PathBuf, Vec<u8>)> = others
            .into_iter()
            .map(|(name, bytes)| (home.join(name), bytes))
            .collect();
        if self.format == PresetFormat::Folder {
            self.check_folder(&new_files)?;
        }

        // An attachment may be there already, as when the two presets share a folder.
        new_files.retain(|(path, bytes)| !holds(path, bytes));
        if let Some(bytes) = own_bytes {
            new_files.push((own_path, bytes));
        }
        Ok(new_files)
    }

    /// Puts each text in force into the preset itself.
    fn with_texts_inline(&mut self, preset: &Preset) -> Preset {
        let mut preset = preset.clone();
        let mut folded = Vec::new();
        let mut cleaned = Vec::new();

        for item in preset.items.iter_mut().map(Arc::make_mut) {
            if item.override_in_force().is_some() {
                folded.push(item.id.clone());
            }
            let mut text = item.text_in_force().to_string();
            if self.options.strip_secrets && remove_api_keys(&mut text) {
                cleaned.push(item.id.clone());
            }

            item.text = text.into();
            item.override_text = None;
            item.file = None;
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

    /// Makes the new preset's own text, and the files that go beside it.
    fn encode(&mut self, preset: Preset) -> Result<NewFiles, Fault> {
        let source = self.source;
        let document = &source.document;
        // A copy that is one file is written over the source's text, and so loses nothing.
        if self.format == document.format && !self.format.capabilities().text_files {
            return Ok(document.write(&preset)?.into());
        }

        note_lost_owner(&preset, &mut self.losses);
        let source_codec = document.format.codec();
        let is_named_like_file = preset.name == container::preset_name(&source.path);
        let options = CreateOptions {
            source: document,
            remainder: source_codec.remainder(document, &preset, &mut self.losses)?,
            stem: &files::stem(self.path),
            split: self.options.split,
            has_own_name: !is_named_like_file && !source.is_folder(),
            has_sidecar: self.path.join(SIDECAR).exists(),
            attachments: &|preset, losses| attached_files(source, preset, losses),
        };

        let codec = self.format.codec();
        codec.create(preset, &options, &mut self.losses)
    }

    /// Strips the secrets in the text if that was asked for, and else warns of them.
    fn check_secrets(&mut self, text: String) -> String {
        let keys: BTreeSet<&str> = secrets::list(&text)
            .iter()
            .map(|secret| secret.key)
            .collect();
        if keys.is_empty() {
            return text;
        }

        let keys = Vec::from_iter(keys).join(", ");
        if self.options.strip_secrets {
            let remark = format!("secrets are removed from {keys}");
            self.losses.remark(&remark, None);
            secrets::stripped(&text)
        } else {
            let remark = format!("it holds secrets in {keys}; --strip-secrets removes them");
            self.losses.remark(&remark, None);
            text
        }
    }

    /// The bytes of the new preset's own file, which may be a picture with the text inside.
    fn enclosed(&self, text: String) -> Result<Vec<u8>, Fault> {
        let Some(container) = self.format.codec().container() else {
            return Ok(text.into_bytes());
        };
        let Some((ending, _)) = container::ending_of(self.path) else {
            return Ok(text.into_bytes());
        };

        let source = if self.source.document.format == self.format {
            files::read(&self.source.path).ok()
        } else {
            None
        };
        container.enclose(text, ending, source)
    }

    /// Any markdown file that is in the folder already would become a prompt.
    fn check_folder(&mut self, new_files: &[(PathBuf, Vec<u8>)]) -> Result<(), SaveError> {
        if files::entries(self.path).is_empty() {
            return Ok(());
        }
        if !self.options.force {
            return Err(SaveError::InTheWay(self.path.to_owned()));
        }
        let Ok((present, _)) = folder::read(self.path) else {
            return Ok(());
        };

        let ours: FxHashSet<&PathBuf> = new_files.iter().map(|(path, _)| path).collect();
        let mut strays = Vec::new();
        for item in &present.preset.items {
            if let Some(file) = item.file.as_deref()
                && !item.is_folder()
                && !ours.contains(&self.path.join(file))
            {
                strays.push(file.into());
            }
        }

        self.losses.remark(
            "markdown files that were there already are prompts too",
            Some(&strays),
        );
        Ok(())
    }
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    path.is_file() && files::read(path).is_ok_and(|found| found == bytes)
}

/// Returns whether there were any.
fn remove_api_keys(text: &mut String) -> bool {
    let keys: Vec<_> = api_keys::find(text).collect();
    for key in keys.iter().rev() {
        text.replace_range(key.clone(), "");
    }
    !keys.is_empty()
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
        match read(name) {
            Ok(bytes) if is_plain_path(name) => files.push((name.to_owned(), bytes)),
            Ok(_) => losses.note(format!("![[{name}]]: its name is not a plain path")),
            Err(cause) => losses.note(format!("![[{name}]]: {cause}")),
        }
    }
    files
}

/// A pack's keys come from a stranger, and could name a hidden file or mean something else on another system.
fn is_plain_path(name: &str) -> bool {
    name.split('/')
        .all(|part| !part.starts_with('.') && !part.is_empty() && !part.contains(['\\', ':']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{TestHome, assert_all_or_nothing};

    #[test]
    fn a_conversion_writes_every_file_or_none() {
        let home = || {
            let home = TestHome::new();
            home.write("out/run.md", "Old.\n");
            home
        };
        let convert = |home: &TestHome| {
            let file = home.selection("coding-agent").open_preset()?;
            let options = ConvertOptions {
                force: true,
                ..ConvertOptions::default()
            };
            let out = home.path("out");
            file.write_as(&file.saved, &out, options)
                .map_err(|error| error.at(&out))
        };

        assert_all_or_nothing(home, convert, |home| {
            let out = home.selection(&home.path("out").to_string_lossy());
            assert!(out.open_preset().unwrap().saved.item("run").is_some());
        });
    }
}
