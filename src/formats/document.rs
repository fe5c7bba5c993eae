//! A preset file as it was read. Any later state of the preset can be written as a small change to it.

use std::sync::Arc;

use serde_json::Value;

use super::{Decoded, Fault, json, native, tavern, tavernai};
use crate::model::{Diagnostic, Preset, PresetFormat};

#[derive(Debug)]
pub struct Document {
    pub format: PresetFormat,
    pub file: Decoded,
    /// Without overrides, and without the texts that are kept in other files.
    pub preset: Preset,
    pub notices: Vec<Diagnostic>,
    /// The user's `oai_settings`, whose prompts a SillyTavern preset takes if it has none.
    inherited: Arc<Value>,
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
        let (preset, notices) = match format {
            PresetFormat::Toml => (native::read(&file.text, name)?, Vec::new()),
            PresetFormat::SillyTavern => tavern::read_preset(&file.text, name, &inherited)?,
            PresetFormat::Pack => return Self::read_pack(file, name, None),
            PresetFormat::Folder => (
                Preset {
                    format: PresetFormat::Folder,
                    ..native::read(&file.text, name)?
                },
                Vec::new(),
            ),
            PresetFormat::Card => (
                tavern::read_tree(&json::parse(&file.text)?, name)?,
                Vec::new(),
            ),
        };
        let part = (format == PresetFormat::Card).then(|| "own prompts".to_owned());
        Ok(Self {
            format,
            file,
            preset,
            notices,
            inherited,
            manager: None,
            part,
        })
    }

    /// Without `wanted`, the manager that the pack is about.
    pub fn read_pack(file: Decoded, name: &str, wanted: Option<&str>) -> Result<Self, Fault> {
        let (manager, preset, notices) = tavernai::read_preset(&file.text, name, wanted)?;
        Ok(Self {
            format: PresetFormat::Pack,
            file,
            preset,
            notices,
            inherited: Arc::default(),
            manager: Some(manager.id),
            part: Some(manager.name),
        })
    }

    /// Another text of the same file.
    pub fn reread(&self, text: &str) -> Result<Self, Fault> {
        let (file, name) = (self.file.with_text(text), &self.preset.name);
        match &self.manager {
            Some(manager) => Self::read_pack(file, name, Some(manager)),
            None => Self::read(self.format, file, name, self.inherited.clone()),
        }
    }

    /// With the files that a pack took in on the way from `old` to `new`. `None` if that changes nothing.
    pub fn with_files_of(&self, [old, new]: [&str; 2]) -> Option<Self> {
        let text = (self.format == PresetFormat::Pack)
            .then(|| tavernai::with_files_of(&self.file.text, [old, new]));
        self.reread(&text?.ok().filter(|text| *text != self.file.text)?)
            .ok()
    }

    pub fn write(&self, preset: &Preset) -> Result<String, Fault> {
        match self.format {
            PresetFormat::Toml | PresetFormat::Folder => {
                native::write(&self.file.text, &self.preset, preset)
            }
            PresetFormat::SillyTavern => {
                tavern::write_preset(&self.file.text, &self.inherited, &self.preset, preset)
            }
            PresetFormat::Pack => tavernai::write_preset(
                &self.file.text,
                self.manager.as_deref(),
                &self.preset,
                preset,
            ),
            PresetFormat::Card => {
                let stored = json::parse(&self.file.text)?;
                let (old, new) = (
                    native::written_json(&self.preset)?,
                    native::written_json(preset)?,
                );
                let mut tree = stored.clone();
                json::carry_changes(&mut tree, &json::into_object(old), json::into_object(new));
                Ok(json::patch(&self.file.text, &stored, &tree))
            }
        }
    }
}
