//! An upgrade from three files to a fourth, with its overrides. No file that it reads is changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::container;
use super::overrides::Overrides;
use super::prompts_dir::PromptsDir;
use crate::convert::{Losses, to_format};
use crate::formats::codec::ReadOptions;
use crate::formats::{Decoded, Document, folder, markdown, toml_named, unread};
use crate::model::{Preset, PresetFormat, attachment_uses};
use crate::store::files::{self, FileError};
use crate::store::{ConvertOptions, PresetFile, Selection, format_for};
use crate::upgrade::{NoteTopic, OverriddenTexts, Upgrade, UpgradeNote, UpgradeQuestion};

impl Selection {
    /// Another preset as its author wrote it, without overrides.
    pub fn open_published(&self, preset: &str) -> Result<PresetFile, FileError> {
        Self {
            preset: preset.to_owned(),
            prompts_dir: None,
            ..self.clone()
        }
        .open_preset()
    }
}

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
    /// The version that the result is written over.
    template: PresetFile,
}

pub struct WrittenUpgrade {
    /// What the file reads as, with its overrides. `None` after a conversion, which lists its own losses.
    pub preset: Option<Preset>,
    pub notes: Vec<UpgradeNote>,
}

/// `preset`, as the kind of file that `like` is kept in would hold it.
fn recast(preset: &Preset, like: &Preset, losses: &mut Losses) -> Preset {
    to_format(preset.clone(), like.format, losses)
}

impl UpgradeVersions {
    fn all(&self) -> impl Iterator<Item = &PresetFile> {
        [&self.new, &self.mine].into_iter().chain(&self.old)
    }

    /// Refuses a destination that an upgrade of these may not be written to.
    pub fn check(
        &self,
        UpgradeTarget {
            path, may_replace, ..
        }: &UpgradeTarget,
    ) -> Result<(), FileError> {
        format_for(path, ConvertOptions::default())?;
        let real = |path: &Path| path.canonicalize().ok();
        let folders = self
            .all()
            .filter(|file| file.is_folder())
            .filter_map(|file| real(&file.path));
        let nearest = Path::new(".")
            .join(path)
            .ancestors()
            .find_map(real)
            .unwrap_or_default();
        let holds_input = path.exists()
            && self
                .all()
                .flat_map(PresetFile::paths)
                .filter_map(|input| real(&input))
                .any(|input| input.starts_with(&nearest));
        if holds_input
            || folders
                .into_iter()
                .any(|folder| nearest.starts_with(folder))
        {
            return Err(FileError::new(
                path,
                "an upgrade never changes a file that it reads; choose another name",
            ));
        }
        if !may_replace && path.exists() && !(path.is_dir() && files::entries(path).is_empty()) {
            return Err(FileError::new(
                path,
                "it already exists; choose another name (the command also takes --force)",
            ));
        }
        Ok(())
    }

    /// What the result is written over, if my file and the new one are of its kind.
    fn carried(
        &self,
        format: PresetFormat,
        flipped: &[Vec<String>],
    ) -> Option<(String, Vec<UpgradeQuestion>)> {
        let [old, mine, new] = [self.old.as_ref(), Some(&self.mine), Some(&self.new)].map(|file| {
            file.filter(|file| file.document.format == format)
                .map(|file| &*file.text)
        });
        unread::carried(format, old, [mine?, new?], flipped)
    }
}

/// Whether `path` asks for a file of this one's kind.
fn is_like(file: &PresetFile, path: &Path) -> bool {
    let is_same_format = format_for(path, ConvertOptions::default()) == Ok(file.document.format)
        || !file.document.format.stands_alone();
    is_same_format
        && (file.is_folder()
            || path
                .to_string_lossy()
                .to_lowercase()
                .ends_with(&file.ending()))
}

impl UpgradePlan {
    /// `mine` is my preset as it is now, which may hold unsaved edits.
    pub fn new(
        versions: UpgradeVersions,
        mine: &Preset,
        destination: UpgradeTarget,
    ) -> Result<Self, FileError> {
        versions.check(&destination)?;
        let like = versions
            .all()
            .take(2)
            .find(|file| is_like(file, &destination.path))
            .unwrap_or(&versions.new);
        let mut losses = [Losses::default(), Losses::default()];
        let old = versions
            .old
            .as_ref()
            .map(|old| recast(&old.saved, &like.saved, &mut Losses::default()));
        let (mine, new) = (
            recast(mine, &like.saved, &mut losses[0]),
            recast(&versions.new.saved, &like.saved, &mut losses[1]),
        );
        let overridden = mine
            .items
            .iter()
            .filter(|item| item.override_text.is_some());
        let replaced: OverriddenTexts = overridden
            .filter_map(|item| {
                Some((
                    item.id.clone(),
                    versions.mine.overrides.as_ref()?.replaced(&item.id)?.into(),
                ))
            })
            .collect();

        let mut upgrade = Upgrade::of(old.as_ref(), &mine, &new, &replaced);
        for (losses, whose) in losses.into_iter().zip(["yours", "the new version"]) {
            losses.lines().into_iter().for_each(|loss| {
                upgrade.note(NoteTopic::NotCarried, None, format!("From {whose}: {loss}"))
            });
        }
        let format = like.document.format;
        match versions.carried(format, &[]) {
            Some((_, questions)) => upgrade.questions.extend(questions),
            None if like.is_folder()
                && versions.mine.is_folder()
                && !versions.mine.path.join(folder::SIDECAR).exists() => {}
            None => {
                let whose = if like.path == versions.new.path {
                    "yours"
                } else {
                    "the new version"
                };
                let message = format!(
                    "From {whose}: whatever the file holds beside the preset, such as comments and other programs' data"
                );
                upgrade.note(NoteTopic::NotCarried, None, message);
            }
        }
        // Folders with no sidecar have no order but that of their names.
        if versions
            .all()
            .all(|file| file.is_folder() && !file.path.join(folder::SIDECAR).exists())
        {
            upgrade.preset.items.sort_by_cached_key(|item| {
                format!("{}{}", item.name, if item.is_folder() { "" } else { ".md" })
            });
            upgrade.preset = upgrade.preset.into_tree_order();
        }
        Ok(Self {
            upgrade,
            destination,
            template: like.clone(),
            versions,
        })
    }

    fn base(&self) -> Arc<Document> {
        // Two files merged by their lines need not make a preset. What is lost with that is listed.
        let document = &self.template.document;
        let carried = self
            .versions
            .carried(document.format, &self.upgrade.flipped_keys);
        carried
            .and_then(|(text, _)| document.reread(&text).ok())
            .map_or_else(|| document.clone(), Arc::new)
    }

    fn shared_folder_error(&self) -> FileError {
        let folder = self
            .versions
            .mine
            .overrides_folder()
            .unwrap_or(Path::new(""))
            .display();
        FileError::new(
            &self.destination.path,
            format!("under this name it would share your overrides in {folder}; choose another"),
        )
    }

    /// Puts the overrides that are already in `preset`'s folder on it. Returns whether that folder is my own preset's,
    /// and would have to change.
    fn would_change_mine(&self, dir: &PromptsDir, preset: &mut Preset) -> (Overrides, bool) {
        let overrides = Overrides::read(dir, &self.destination.path, preset, &mut Vec::new());
        let wanted = self.upgrade.preset.indices();
        let differs = preset.items.iter().any(|item| {
            wanted.get(&*item.id).is_some_and(|&at| {
                self.upgrade.preset.items[at].override_text != item.override_text
            })
        });
        let is_mine = self.versions.mine.overrides_folder() == Some(&overrides.folder);
        (overrides, is_mine && differs)
    }

    /// The files that give `preset` its overrides. It takes the name of its file if it cannot share my folder.
    fn place_overrides(
        &self,
        dir: &PromptsDir,
        text: &mut String,
        preset: &mut Preset,
        notes: &mut Vec<UpgradeNote>,
    ) -> Result<Vec<(PathBuf, Arc<str>)>, FileError> {
        let (out, bare) = (&self.destination.path, preset.clone());
        let (mut overrides, mut clashes) = self.would_change_mine(dir, preset);
        if clashes && let Ok(renamed) = toml_named(text, &files::stem(out)) {
            (*text, *preset) = (
                renamed,
                Preset {
                    name: files::stem(out),
                    ..bare
                },
            );
            (overrides, clashes) = self.would_change_mine(dir, preset);
            let message = format!(
                "It is named \"{}\", as its overrides differ from yours",
                preset.name
            );
            notes.push(UpgradeNote::new(NoteTopic::Adjusted, None, message));
        }
        if clashes {
            return Err(self.shared_folder_error());
        }
        let (is_shared, wanted) = (
            self.versions.mine.overrides_folder() == Some(&overrides.folder),
            self.upgrade.preset.indices(),
        );
        let mut files = Vec::new();
        for item in preset.items.iter_mut().filter(|_| !is_shared) {
            let path = overrides.path(&item.id);
            match (
                wanted
                    .get(&*item.id)
                    .and_then(|&at| self.upgrade.preset.items[at].override_text.clone()),
                &item.override_text,
            ) {
                (Some(text), Some(there)) if text != *there && !self.destination.may_replace => {
                    return Err(FileError::new(
                        &path,
                        "it already exists; give the result another name, or pass --force",
                    ));
                }
                (Some(text), _) => {
                    let replaced = self
                        .upgrade
                        .replaced
                        .get(&item.id)
                        .unwrap_or(&item.text)
                        .clone();
                    files.extend([
                        (path, text.clone()),
                        (overrides.base_path(&item.id), replaced),
                    ]);
                    Arc::make_mut(item).override_text = Some(text);
                }
                (None, Some(_)) => {
                    let message = format!(
                        "\"{}\" is overridden by {}, which was there already",
                        item.name,
                        path.display()
                    );
                    notes.push(UpgradeNote::new(
                        NoteTopic::Adjusted,
                        Some(&item.id),
                        message,
                    ));
                }
                (None, None) => {}
            }
        }
        if !files.is_empty() {
            if let Some((record, bytes)) = overrides.record() {
                files::write_atomically(&record, &bytes)?;
            }
            notes.push(UpgradeNote::new(
                NoteTopic::Kept,
                None,
                format!("Your overrides, now also in {}", overrides.folder.display()),
            ));
        }
        Ok(files)
    }

    /// As a change to the template's text.
    fn write_in_kind(&self) -> Result<WrittenUpgrade, FileError> {
        let (out, base, mut notes) = (&self.destination.path, self.base(), Vec::new());
        let mut text = base
            .write(&self.upgrade.preset)
            .map_err(FileError::of(out))?;
        let (file, name) = (base.file.with_text(&text), container::preset_name(out));
        let options = ReadOptions {
            name: &name,
            manager: base.manager.as_deref(),
            inherited: Arc::default(),
        };
        let read = Document::read_with(base.format, file, options);
        let mut preset = read.map_err(FileError::of(out))?.preset;
        let overrides = match &self.destination.prompts_dir {
            Some(dir) => self.place_overrides(
                &PromptsDir::new(dir, &self.versions.mine.folders),
                &mut text,
                &mut preset,
                &mut notes,
            )?,
            None => Vec::new(),
        };
        if base.format == PresetFormat::Toml {
            let UpgradeVersions { old, mine, .. } = &self.versions;
            let comments = Some(mine)
                .filter(|mine| mine.document.format == base.format)
                .into_iter();
            let comments = comments.flat_map(|mine| {
                unread::lost_comments(old.as_ref().map(|old| &*old.text), &mine.text, &text)
            });
            notes.extend(comments.map(|comment| {
                UpgradeNote::new(
                    NoteTopic::NotCarried,
                    None,
                    format!("The comment {comment}"),
                )
            }));
            for item in &preset.items {
                let is_missing = |name: &&str| {
                    !files::inside(files::folder_of(out), name).is_some_and(|path| path.exists())
                };
                let missing = attachment_uses(item.editable_text())
                    .map(|(_, name)| name)
                    .filter(is_missing);
                let message = |name| {
                    format!(
                        "\"{}\" attaches {name}; copy that beside the result",
                        item.name
                    )
                };
                notes.extend(missing.map(|name| {
                    UpgradeNote::new(NoteTopic::NotCarried, Some(&item.id), message(name))
                }));
            }
        }
        let bytes = container::wrapped(&self.template.path, &base, &text)?;
        for (path, text) in overrides {
            files::write_atomically(
                &path,
                markdown::write(&text, &Decoded::default()).as_bytes(),
            )?;
        }
        files::write_atomically(out, &bytes)?;
        Ok(WrittenUpgrade {
            preset: Some(preset),
            notes,
        })
    }

    /// As `convert` does, which folds the overrides in.
    fn write_converted(&self) -> Result<WrittenUpgrade, FileError> {
        let (out, mut source, mut preset) = (
            &self.destination.path,
            self.template.clone(),
            self.upgrade.preset.clone(),
        );
        if self
            .versions
            .mine
            .saved
            .items
            .iter()
            .any(|item| item.override_text.is_some())
        {
            if container::preset_name(out) == self.versions.mine.saved.name {
                return Err(self.shared_folder_error());
            }
            // With no name of its own it goes by its file's, and my overrides do not reach it.
            preset.name = container::preset_name(&source.path);
        }
        source.document = self.base();
        let manner = ConvertOptions {
            force: self.destination.may_replace,
            ..ConvertOptions::default()
        };
        let remarks = source
            .write_as(&preset, out, manner)
            .map_err(|error| FileError::new(out, error.to_string()))?;
        Ok(WrittenUpgrade {
            preset: None,
            notes: remarks
                .into_iter()
                .map(|remark| UpgradeNote::new(NoteTopic::Adjusted, None, remark))
                .collect(),
        })
    }

    pub fn write(&self) -> Result<WrittenUpgrade, FileError> {
        self.versions.check(&self.destination)?;
        if is_like(&self.template, &self.destination.path) && !self.template.is_folder() {
            self.write_in_kind()
        } else {
            self.write_converted()
        }
    }
}
