//! A preset file as it was read. Any later state of the preset can be written as a small change to it.

use std::sync::Arc;

use serde_json::Value;

use super::{Decoded, Fault, native, tavern};
use crate::model::{Diagnostic, Preset};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PresetFormat {
    Toml,
    SillyTavern,
}

impl PresetFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Toml => "toml",
            Self::SillyTavern => "json",
        }
    }
}

#[derive(Debug)]
pub struct Document {
    pub format: PresetFormat,
    pub file: Decoded,
    /// Without overrides, and without the texts that are kept in other files.
    pub preset: Preset,
    pub notices: Vec<Diagnostic>,
    /// The user's `oai_settings`, whose prompts a SillyTavern preset takes if it has none.
    inherited: Arc<Value>,
}

impl Document {
    /// `name` is used unless the preset names itself.
    pub fn read(format: PresetFormat, file: Decoded, name: &str, inherited: Arc<Value>) -> Result<Self, Fault> {
        let (preset, notices) = match format {
            PresetFormat::Toml => (native::read(&file.text, name)?, Vec::new()),
            PresetFormat::SillyTavern => tavern::read_preset(&file.text, name, &inherited)?,
        };
        Ok(Self { format, file, preset, notices, inherited })
    }

    /// Another text of the same file.
    pub fn reread(&self, text: &str) -> Result<Self, Fault> {
        Self::read(self.format, self.file.with_text(text), &self.preset.name, self.inherited.clone())
    }

    pub fn write(&self, preset: &Preset) -> Result<String, Fault> {
        match self.format {
            PresetFormat::Toml => native::write(&self.file.text, &self.preset, preset),
            PresetFormat::SillyTavern => tavern::write_preset(&self.file.text, &self.inherited, &self.preset, preset),
        }
    }
}
