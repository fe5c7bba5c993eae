//! Writes the result of an upgrade and its overrides, in one save.

use std::path::Path;
use std::sync::Arc;

use super::{UpgradePlan, is_same_kind, text_in};
use crate::formats::codec::ReadOptions;
use crate::formats::{Decoded, Document, markdown, native, toml_named};
use crate::model::{ItemId, Preset, PresetFormat, attachment_uses};
use crate::store::files::{self, FileError};
use crate::store::preset::container;
use crate::store::preset::overrides::Overrides;
use crate::store::preset::prompts_dir::PromptsDir;
use crate::store::{ConvertOptions, SavePlan};
use crate::upgrade::{NoteTopic, UpgradeNote};

pub struct WrittenUpgrade {
    /// What the file reads as, with its overrides. It is `None` after a conversion, which lists its own losses.
    pub preset: Option<Preset>,
    pub notes: Vec<UpgradeNote>,
}

/// The result on its way to the disk.
struct UpgradedFile {
    text: String,
    /// What `text` reads as.
    preset: Preset,
    notes: Vec<UpgradeNote>,
}

impl UpgradedFile {
    fn note(&mut self, topic: NoteTopic, item: Option<&ItemId>, message: String) {
        self.notes.push(UpgradeNote::new(topic, item, message));
    }
}

impl UpgradePlan {
    pub fn write(&self) -> Result<WrittenUpgrade, FileError> {
        self.versions.check(&self.destination)?;

        if is_same_kind(&self.template, &self.destination.path) && !self.template.is_folder() {
            self.write_over_template()
        } else {
            self.write_converted()
        }
    }

    /// The document that the result is written as a change to.
    fn base_document(&self) -> Arc<Document> {
        let template = &self.template.document;
        let flipped = &self.upgrade.flipped_keys;

        // Two files merged by their lines need not make a preset. What is lost with that is listed.
        if let Some((text, _)) = self.versions.merged_text(template.format, flipped)
            && let Ok(merged) = template.reread(&text)
        {
            return Arc::new(merged);
        }
        template.clone()
    }

    fn write_over_template(&self) -> Result<WrittenUpgrade, FileError> {
        let out = &self.destination.path;
        let folders = &self.versions.mine.folders;
        let base = self.base_document();
        let mut result = self.encode(&base)?;

        let mut plan = SavePlan::new(folders);
        if let Some(dir) = &self.destination.prompts_dir {
            let overrides = self.choose_overrides(&PromptsDir::new(dir, folders), &mut result)?;
            if !self.is_my_folder(&overrides) {
                self.plan_overrides(&mut plan, &overrides, &mut result)?;
            }
        }
        if base.format == PresetFormat::Toml {
            self.note_lost_comments(&mut result);
            note_missing_attachments(files::folder_of(out), &mut result);
        }
        self.note_script_permission(&mut result);

        let bytes = container::wrapped(&self.template.path, &base, &result.text)?;
        plan.write(out, bytes)?;
        plan.run().map_err(|error| error.at(out))?;

        Ok(WrittenUpgrade {
            preset: Some(result.preset),
            notes: result.notes,
        })
    }

    /// SillyTavern allows a preset's regex scripts by its name, so under a new one they stop.
    fn note_script_permission(&self, result: &mut UpgradedFile) {
        let preset = &result.preset;
        let count = preset
            .scripts
            .iter()
            .filter(|script| script.enabled)
            .count();
        let is_renamed = preset.name != self.versions.mine.saved.name;
        if count > 0 && is_renamed && preset.quirks().scripts_need_permission {
            let unit = if count == 1 { "script" } else { "scripts" };
            let message = format!(
                "{count} regex {unit} will not run until you allow that for \"{}\" in SillyTavern, \
                whose permission goes by the preset's name",
                preset.name
            );
            result.note(NoteTopic::NotCarried, None, message);
        }
    }

    /// Writes the upgraded preset as text, and reads that back as its new file would be read.
    fn encode(&self, base: &Document) -> Result<UpgradedFile, FileError> {
        let out = &self.destination.path;
        let text = base.write(&self.upgrade.preset);
        let text = text.map_err(FileError::of(out))?;

        let options = ReadOptions {
            name: &container::preset_name(out),
            manager: base.manager.as_deref(),
            inherited: Arc::default(),
        };
        let read = Document::read_with(base.format, base.file.with_text(&text), options);

        Ok(UpgradedFile {
            text,
            preset: read.map_err(FileError::of(out))?.preset,
            notes: Vec::new(),
        })
    }

    /// Finds the result's folder of overrides, and puts those that are in it already on the result.
    /// A result that would share my folder, and needs other overrides, takes the name of its file.
    fn choose_overrides(
        &self,
        dir: &PromptsDir,
        result: &mut UpgradedFile,
    ) -> Result<Overrides, FileError> {
        let out = &self.destination.path;
        let without_overrides = result.preset.clone();

        let overrides = Overrides::read(dir, out, &mut result.preset, &mut Vec::new());
        if !self.would_change_mine(&overrides, &result.preset) {
            return Ok(overrides);
        }

        let name = files::stem(out);
        result.text = toml_named(&result.text, &name).map_err(|_| self.shared_folder_error())?;
        let message = format!("It is named \"{name}\", as its overrides differ from yours");
        result.note(NoteTopic::Adjusted, None, message);
        result.preset = Preset {
            name,
            ..without_overrides
        };

        let overrides = Overrides::read(dir, out, &mut result.preset, &mut Vec::new());
        if self.would_change_mine(&overrides, &result.preset) {
            return Err(self.shared_folder_error());
        }
        Ok(overrides)
    }

    fn is_my_folder(&self, overrides: &Overrides) -> bool {
        self.versions.mine.overrides_folder() == Some(&overrides.folder)
    }

    /// Whether the folder is my own preset's, and gives `preset` other overrides than the upgrade wants.
    fn would_change_mine(&self, overrides: &Overrides, preset: &Preset) -> bool {
        if !self.is_my_folder(overrides) {
            return false;
        }

        let wanted = &self.upgrade.preset;
        let indices = wanted.indices();
        preset
            .items
            .iter()
            .any(|item| match indices.get(&*item.id) {
                Some(&index) => wanted.items[index].override_text != item.override_text,
                None => false,
            })
    }

    /// Plans the files that give the result its overrides.
    fn plan_overrides(
        &self,
        plan: &mut SavePlan,
        overrides: &Overrides,
        result: &mut UpgradedFile,
    ) -> Result<(), FileError> {
        let indices = self.upgrade.preset.indices();
        let mut has_overrides = false;

        for item in &mut result.preset.items {
            let path = overrides.path(&item.id);
            let wanted = match indices.get(&*item.id) {
                Some(&index) => self.upgrade.preset.items[index].override_text.as_ref(),
                None => None,
            };

            match (wanted, &item.override_text) {
                (Some(text), Some(found)) if text != found && !self.destination.may_replace => {
                    let cause = "it already exists; give the result another name, or pass --force";
                    return Err(FileError::new(&path, cause));
                }
                (Some(text), _) => {
                    let replaced = self.upgrade.replaced.get(&item.id).unwrap_or(&item.text);
                    plan.write(&path, markdown_bytes(text))?;
                    plan.write(&overrides.base_path(&item.id), markdown_bytes(replaced))?;
                    Arc::make_mut(item).override_text = Some(text.clone());
                    has_overrides = true;
                }
                (None, Some(_)) => {
                    let message = format!(
                        "\"{}\" is overridden by {}, which was there already",
                        item.name,
                        path.display()
                    );
                    let note = UpgradeNote::new(NoteTopic::Adjusted, Some(&item.id), message);
                    result.notes.push(note);
                }
                (None, None) => {}
            }
        }

        if has_overrides {
            overrides.location.plan_record(plan)?;
            let message = format!("Your overrides, now also in {}", overrides.folder.display());
            result.note(NoteTopic::Kept, None, message);
        }
        Ok(())
    }

    fn note_lost_comments(&self, result: &mut UpgradedFile) {
        let Some(mine) = text_in(&self.versions.mine, PresetFormat::Toml) else {
            return;
        };

        let old = self.versions.old.as_ref().map(|old| &*old.text);
        for comment in native::lost_comments(old, mine, &result.text) {
            let message = format!("The comment {comment}");
            let note = UpgradeNote::new(NoteTopic::NotCarried, None, message);
            result.notes.push(note);
        }
    }

    /// Writes it as `convert` does, which folds the overrides in.
    fn write_converted(&self) -> Result<WrittenUpgrade, FileError> {
        let out = &self.destination.path;
        let mine = &self.versions.mine.saved;
        let mut source = self.template.clone();
        source.document = self.base_document();

        let mut preset = self.upgrade.preset.clone();
        if mine.items.iter().any(|item| item.override_text.is_some()) {
            if container::preset_name(out) == mine.name {
                return Err(self.shared_folder_error());
            }
            // With no name of its own it goes by its file's, and my overrides do not reach it.
            preset.name = container::preset_name(&source.path);
        }

        let options = ConvertOptions {
            force: self.destination.may_replace,
            ..ConvertOptions::default()
        };
        let remarks = source
            .write_as(&preset, out, options)
            .map_err(|error| FileError::new(out, error.to_string()))?;

        let notes = remarks
            .into_iter()
            .map(|remark| UpgradeNote::new(NoteTopic::Adjusted, None, remark))
            .collect();
        Ok(WrittenUpgrade {
            preset: None,
            notes,
        })
    }

    fn shared_folder_error(&self) -> FileError {
        let folder = self.versions.mine.overrides_folder();
        let message = format!(
            "under this name it would share your overrides in {}; choose another",
            folder.unwrap_or(Path::new("")).display()
        );
        FileError::new(&self.destination.path, message)
    }
}

fn note_missing_attachments(folder: &Path, result: &mut UpgradedFile) {
    for item in &result.preset.items {
        for (_, name) in attachment_uses(item.editable_text()) {
            if files::inside(folder, name).is_some_and(|path| path.exists()) {
                continue;
            }
            let message = format!(
                "\"{}\" attaches {name}; copy that beside the result",
                item.name
            );
            let note = UpgradeNote::new(NoteTopic::NotCarried, Some(&item.id), message);
            result.notes.push(note);
        }
    }
}

fn markdown_bytes(text: &str) -> Vec<u8> {
    markdown::write(text, &Decoded::default()).into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{TestHome, assert_all_or_nothing};
    use crate::store::upgrade::{UpgradeTarget, UpgradeVersions};

    fn home() -> TestHome {
        let home = TestHome::new();
        for (name, text) in [("old", "One line."), ("new", "Two lines.")] {
            let preset = format!("[[item]]\nid = 'system'\ntext = '{text}'\n");
            home.write(&format!("config/presets/{name}.toml"), &preset);
        }
        home.write("config/prompts/old/system.md", "One line. No more.\n");
        home
    }

    fn upgrade(home: &TestHome) -> Result<WrittenUpgrade, FileError> {
        let selection = home.selection("old");
        let versions = UpgradeVersions {
            old: Some(selection.open_published("old")?),
            mine: selection.open_preset()?,
            new: selection.open_published("new")?,
        };
        let target = UpgradeTarget {
            path: home.path("config/presets/next.toml"),
            may_replace: false,
            prompts_dir: selection.prompts_dir,
        };

        let mine = versions.mine.saved.clone();
        UpgradePlan::new(versions, &mine, target)?.write()
    }

    #[test]
    fn an_upgrade_is_written_with_its_overrides_or_not_at_all() {
        assert_all_or_nothing(home, upgrade, |home| {
            let result = home.selection("next").open_preset().unwrap().saved;
            assert_eq!(&**result.items[0].text_in_force(), "Two lines. No more.");
        });
    }
}
