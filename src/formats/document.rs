//! A preset file as it was read. Any later state of the preset can be written as a small change to it.

use std::sync::Arc;

use serde_json::Value;

use super::codec::{ParsedPreset, ReadOptions};
use super::{Decoded, Fault, tavernai};
use crate::model::{AttachmentStorage, Diagnostic, Preset, PresetFormat};

#[derive(Debug)]
pub struct Document {
    pub format: PresetFormat,
    pub file: Decoded,
    /// Without overrides, and without the texts that are kept in other files.
    pub preset: Preset,
    pub notices: Vec<Diagnostic>,
    /// The user's `oai_settings`, whose prompts a SillyTavern preset takes if it has none.
    pub(super) inherited: Arc<Value>,
    /// In a pack, the id of the manager that is read.
    pub manager: Option<String>,
    /// What it is called within its file, if it is not all of that.
    pub part: Option<String>,
}

impl Document {
    /// `name` is used unless the preset names itself.
    pub fn read(
        format: PresetFormat,
        file: Decoded,
        name: &str,
        inherited: Arc<Value>,
    ) -> Result<Self, Fault> {
        let options = ReadOptions {
            name,
            manager: None,
            inherited,
        };
        Self::read_with(format, file, options)
    }

    pub fn read_with(
        format: PresetFormat,
        file: Decoded,
        options: ReadOptions,
    ) -> Result<Self, Fault> {
        let ParsedPreset {
            preset,
            notices,
            manager,
            part,
        } = format.codec().read(&file.text, &options)?;

        Ok(Self {
            format,
            file,
            preset,
            notices,
            inherited: options.inherited,
            manager,
            part,
        })
    }

    /// Reads another text of the same file.
    pub fn reread(&self, text: &str) -> Result<Self, Fault> {
        let options = ReadOptions {
            name: &self.preset.name,
            manager: self.manager.as_deref(),
            inherited: self.inherited.clone(),
        };
        Self::read_with(self.format, self.file.with_text(text), options)
    }

    /// The document with the files that were embedded on the way from `old` to `new`. `None` if that changes nothing.
    pub fn with_files_of(&self, [old, new]: [&str; 2]) -> Option<Self> {
        if self.format.capabilities().attachments != Some(AttachmentStorage::Embedded) {
            return None;
        }

        let text = tavernai::with_files_of(&self.file.text, [old, new]).ok()?;
        if text == self.file.text {
            return None;
        }
        self.reread(&text).ok()
    }

    /// The file's text, changed no more than it takes to hold `preset`.
    pub fn write(&self, preset: &Preset) -> Result<String, Fault> {
        self.format.codec().write(self, preset)
    }
}
