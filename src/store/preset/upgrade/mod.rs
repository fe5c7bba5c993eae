//! Works out an upgrade from three files: the user's preset, the version it started from, and the next version.
//!
//! The result goes to a fourth file. No file that an upgrade reads is changed.

mod write;

use std::path::{Path, PathBuf};

use crate::convert::{Losses, to_format};
use crate::formats::folder::SIDECAR;
use crate::formats::unread;
use crate::model::{Preset, PresetFormat};
use crate::store::files::{self, FileError};
use crate::store::{ConvertOptions, PresetFile, format_for};
use crate::upgrade::{NoteTopic, OverriddenTexts, Upgrade, UpgradeQuestion};

const MINE: &str = "yours";
const NEW: &str = "the new version";

pub struct UpgradeVersions {
    pub old: Option<PresetFile>,
    pub mine: PresetFile,
    pub new: PresetFile,
}

pub struct UpgradeTarget {
    pub path: PathBuf,
    pub may_replace: bool,
    pub prompts_dir: Option<PathBuf>,
}

/// An upgrade that is worked out, and whose questions can be settled before it is written.
pub struct UpgradePlan {
    pub upgrade: Upgrade,
    pub destination: UpgradeTarget,
    versions: UpgradeVersions,
    /// The version whose text the result is written over.
    template: PresetFile,
}

impl UpgradeVersions {
    fn all(&self) -> impl Iterator<Item = &PresetFile> {
        [&self.new, &self.mine].into_iter().chain(&self.old)
    }

    /// Refuses a target that an upgrade of these may not be written to.
    pub fn check(&self, target: &UpgradeTarget) -> Result<(), FileError> {
        let path = &target.path;
        format_for(path, ConvertOptions::default())?;

        if self.all().any(|version| would_change(version, path)) {
            let cause = "an upgrade never changes a file that it reads; choose another name";
            return Err(FileError::new(path, cause));
        }

        let is_empty_folder = path.is_dir() && files::entries(path).is_empty();
        if path.exists() && !is_empty_folder && !target.may_replace {
            let cause = "it already exists; choose another name (the command also takes --force)";
            return Err(FileError::new(path, cause));
        }
        Ok(())
    }

    /// The version whose format the target asks for. The new one is preferred.
    fn template_for(&self, path: &Path) -> &PresetFile {
        if is_same_kind(&self.mine, path) && !is_same_kind(&self.new, path) {
            &self.mine
        } else {
            &self.new
        }
    }

    /// Merges what the files hold beside the preset. That needs my file and the new one to be of this format.
    fn merged_text(
        &self,
        format: PresetFormat,
        flipped: &[Vec<String>],
    ) -> Option<(String, Vec<UpgradeQuestion>)> {
        let old = self.old.as_ref().and_then(|old| text_in(old, format));
        let mine = text_in(&self.mine, format)?;
        let new = text_in(&self.new, format)?;
        unread::carried(format, old, [mine, new], flipped)
    }

    /// The texts that the overrides in `mine` replaced when they were saved.
    fn overridden_texts(&self, mine: &Preset) -> OverriddenTexts {
        let mut texts = OverriddenTexts::default();
        let Some(overrides) = &self.mine.overrides else {
            return texts;
        };

        for item in &mine.items {
            if item.override_text.is_some()
                && let Some(text) = overrides.replaced(&item.id)
            {
                texts.insert(item.id.clone(), text.into());
            }
        }
        texts
    }
}

impl UpgradePlan {
    /// `mine` is my preset as it is now, which may hold unsaved edits.
    pub fn new(
        versions: UpgradeVersions,
        mine: &Preset,
        destination: UpgradeTarget,
    ) -> Result<Self, FileError> {
        versions.check(&destination)?;

        let template = versions.template_for(&destination.path).clone();
        let mut plan = Self {
            upgrade: merge_as(template.saved.format, &versions, mine),
            destination,
            versions,
            template,
        };
        plan.carry_unread_parts();
        plan.sort_bare_folder();
        Ok(plan)
    }

    /// Asks about what the files hold beside the preset, or says that it is lost.
    fn carry_unread_parts(&mut self) {
        let format = self.template.document.format;
        if let Some((_, questions)) = self.versions.merged_text(format, &[]) {
            self.upgrade.questions.extend(questions);
            return;
        }
        if self.template.is_folder() && is_bare_folder(&self.versions.mine) {
            return;
        }

        let whose = if self.template.path == self.versions.new.path {
            MINE
        } else {
            NEW
        };
        let message = format!(
            "From {whose}: whatever the file holds beside the preset, such as comments and other programs' data"
        );
        self.upgrade.note(NoteTopic::NotCarried, None, message);
    }

    /// Folders with no sidecar have no order but that of their files' names.
    fn sort_bare_folder(&mut self) {
        if !self.versions.all().all(is_bare_folder) {
            return;
        }

        let mut preset = std::mem::take(&mut self.upgrade.preset);
        preset.items.sort_by_cached_key(|item| {
            let ending = if item.is_folder() { "" } else { ".md" };
            format!("{}{ending}", item.name)
        });
        self.upgrade.preset = preset.into_tree_order();
    }
}

/// Brings the three presets into one format and merges them. What the format cannot hold is noted.
fn merge_as(format: PresetFormat, versions: &UpgradeVersions, mine: &Preset) -> Upgrade {
    let mut my_losses = Losses::default();
    let mut new_losses = Losses::default();
    let mine = to_format(mine.clone(), format, &mut my_losses);
    let new = to_format(versions.new.saved.clone(), format, &mut new_losses);
    let old = versions.old.as_ref();
    let old = old.map(|old| to_format(old.saved.clone(), format, &mut Losses::default()));

    let mut upgrade = Upgrade::of(old.as_ref(), &mine, &new, &versions.overridden_texts(&mine));
    for (whose, losses) in [(MINE, my_losses), (NEW, new_losses)] {
        for loss in losses.lines() {
            upgrade.note(NoteTopic::NotCarried, None, format!("From {whose}: {loss}"));
        }
    }
    upgrade
}

/// Whether writing at `path` could replace one of the version's files, or add a prompt to its folder.
fn would_change(version: &PresetFile, path: &Path) -> bool {
    if version.is_folder() && files::is_inside(&version.path, path) {
        return true;
    }
    version
        .paths()
        .iter()
        .any(|input| input.exists() && files::is_inside(path, input))
}

/// Whether `path` asks for a file of this one's kind.
fn is_same_kind(file: &PresetFile, path: &Path) -> bool {
    let format = file.document.format;
    let is_same_format =
        format_for(path, ConvertOptions::default()) == Ok(format) || !format.stands_alone();
    let name = path.to_string_lossy().to_lowercase();
    is_same_format && (file.is_folder() || name.ends_with(&file.ending()))
}

/// Whether it is a folder of markdown files with no sidecar.
fn is_bare_folder(file: &PresetFile) -> bool {
    file.is_folder() && !file.path.join(SIDECAR).exists()
}

fn text_in(file: &PresetFile, format: PresetFormat) -> Option<&str> {
    if file.document.format == format {
        Some(&file.text)
    } else {
        None
    }
}
