//! An upgrade from three files to a fourth, with its overrides. No file that it reads is changed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{self, FileError};
use super::overrides::Overrides;
use super::{PresetFile, Selection};
use crate::formats::unread::{self, Disputed};
use crate::formats::{Decoded, Document, PresetFormat, markdown};
use crate::model::upgrade::{Dispute, Note, Replaced, Step, Topic, Upgrade};
use crate::model::{Losses, Medium, Preset};

impl Selection {
    /// Another preset as its author wrote it, without overrides.
    pub fn open_published(&self, preset: &str) -> Result<PresetFile, FileError> {
        Self { preset: preset.to_owned(), prompts_dir: None, ..self.clone() }.open_preset()
    }
}

pub struct Versions {
    pub old: Option<PresetFile>,
    pub mine: PresetFile,
    pub new: PresetFile,
}

pub struct Destination {
    pub path: PathBuf,
    pub may_replace: bool,
    pub prompts_dir: Option<PathBuf>,
}

/// An upgrade that is worked out, and whose disputes can be settled before it is written.
pub struct Plan {
    pub upgrade: Upgrade,
    pub destination: Destination,
    versions: Versions,
    /// The document that the result is written over.
    template: Arc<Document>,
}

pub struct Written {
    /// What the file reads as, with its overrides.
    pub preset: Preset,
    pub notes: Vec<Note>,
}

/// `preset`, as the kind of file that `like` is kept in would hold it.
fn recast(preset: &Preset, like: &Preset, losses: &mut Losses) -> Preset {
    match preset.clone() {
        same if (same.flat, same.medium) == (like.flat, like.medium) => same,
        other if like.flat => other.into_flat(losses),
        other if like.medium == Medium::Pack => other.into_pack(losses),
        other => other.unflattened(like.medium),
    }
}

impl Versions {
    fn all(&self) -> impl Iterator<Item = &PresetFile> {
        [&self.new, &self.mine].into_iter().chain(&self.old)
    }

    /// The version whose kind of file the result is to be.
    fn template_for(&self, Destination { path, may_replace, .. }: &Destination) -> Result<&PresetFile, FileError> {
        let real = |path: &Path| path.canonicalize().ok();
        if path.exists() && self.all().flat_map(PresetFile::paths).any(|input| real(&input) == real(path)) {
            return Err(FileError::new(path, "an upgrade never changes a file that it reads; choose another name"));
        }
        if path.exists() && !may_replace {
            return Err(FileError::new(path, "it already exists; choose another name, or pass --force"));
        }
        let ending = |file: &PresetFile| file.document.format.extension();
        self.all().take(2).find(|file| files::has_extension(path, ending(file))).ok_or_else(|| {
            FileError::new(
                path,
                format!("end it in .{}, as the new version does; `convert` makes other kinds", ending(&self.new)),
            )
        })
    }

    /// What the result is written over, if my file and the new one are of its kind.
    fn carried(&self, format: PresetFormat, flipped: &[Vec<String>]) -> Option<(String, Vec<Disputed>)> {
        let [old, mine, new] = [self.old.as_ref(), Some(&self.mine), Some(&self.new)]
            .map(|file| file.filter(|file| file.document.format == format).map(|file| &*file.text));
        Some(unread::carried(format, old, [mine?, new?], flipped))
    }
}

impl Plan {
    /// `mine` is my preset as it is now, which may hold unsaved edits.
    pub fn new(versions: Versions, mine: &Preset, destination: Destination) -> Result<Self, FileError> {
        let like = versions.template_for(&destination)?;
        let mut losses = [Losses::default(), Losses::default()];
        let old = versions.old.as_ref().map(|old| recast(&old.saved, &like.saved, &mut Losses::default()));
        let (mine, new) =
            (recast(mine, &like.saved, &mut losses[0]), recast(&versions.new.saved, &like.saved, &mut losses[1]));
        let overridden = mine.items.iter().filter(|item| item.override_text.is_some());
        let replaced: Replaced = overridden
            .filter_map(|item| Some((item.id.clone(), versions.mine.overrides.as_ref()?.replaced(&item.id)?.into())))
            .collect();

        let mut upgrade = Upgrade::of(old.as_ref(), &mine, &new, &replaced);
        for (losses, whose) in losses.into_iter().zip(["yours", "the new version"]) {
            losses
                .lines()
                .into_iter()
                .for_each(|loss| upgrade.note(Topic::NotCarried, None, format!("From {whose}: {loss}")));
        }
        let format = like.document.format;
        match versions.carried(format, &[]) {
            Some((_, disputed)) => upgrade.disputes.extend(disputed.into_iter().map(|Disputed { key, is_mine }| {
                let dispute = if is_mine { Dispute::new } else { Dispute::difference };
                dispute(None, format!("The key {}", key.name()), key.sides, Step::Key(key.path))
            })),
            None => {
                let whose = if versions.mine.document.format == format { "the new version" } else { "yours" };
                let message =
                    format!("From {whose}, which is another kind of file: any comments and keys of other programs");
                upgrade.note(Topic::NotCarried, None, message);
            }
        }
        Ok(Self { upgrade, destination, template: like.document.clone(), versions })
    }

    fn read(&self, text: &str) -> Result<Document, FileError> {
        let (path, template) = (&self.destination.path, &self.template);
        Document::read(template.format, template.file.with_text(text), &files::stem(path), Arc::default())
            .map_err(FileError::of(path))
    }

    fn text(&self) -> Result<String, FileError> {
        // Two files merged by their lines need not make a preset. What is lost with that is listed.
        let carried = self.versions.carried(self.template.format, &self.upgrade.flipped_keys);
        let carried = carried.and_then(|(text, _)| self.template.reread(&text).ok());
        let base = carried.as_ref().unwrap_or(&self.template);
        base.write(&self.upgrade.preset).map_err(FileError::of(&self.destination.path))
    }

    /// Puts the overrides that are already in `preset`'s folder on it. Returns whether that folder is my own preset's,
    /// and would have to change.
    fn would_change_mine(&self, dir: &Path, preset: &mut Preset) -> (Overrides, bool) {
        let overrides = Overrides::read(dir, preset, &mut Vec::new());
        let wanted = self.upgrade.preset.indices();
        let differs = preset.items.iter().any(|item| {
            wanted.get(&*item.id).is_some_and(|&at| self.upgrade.preset.items[at].override_text != item.override_text)
        });
        let is_mine = self.versions.mine.overrides_folder() == Some(&overrides.folder);
        (overrides, is_mine && differs)
    }

    /// The files that give `preset` its overrides. It takes the name of its file if it cannot share my folder.
    fn place_overrides(
        &self,
        dir: &Path,
        text: &mut String,
        written: &mut Written,
    ) -> Result<Vec<(PathBuf, Arc<str>)>, FileError> {
        let (out, bare) = (&self.destination.path, written.preset.clone());
        let (mut overrides, mut clashes) = self.would_change_mine(dir, &mut written.preset);
        if let Some(renamed) = unread::renamed(text, &files::stem(out)).filter(|_| clashes) {
            (*text, written.preset) = (renamed, Preset { name: files::stem(out), ..bare });
            (overrides, clashes) = self.would_change_mine(dir, &mut written.preset);
            let message = format!("It is named \"{}\", as its overrides differ from yours", written.preset.name);
            written.notes.push(Note::new(Topic::Adjusted, None, message));
        }
        if clashes {
            let folder = overrides.folder.display();
            return Err(FileError::new(
                out,
                format!("under this name its overrides would replace yours in {folder}; choose another"),
            ));
        }
        let (is_shared, wanted) =
            (self.versions.mine.overrides_folder() == Some(&overrides.folder), self.upgrade.preset.indices());
        let mut files = Vec::new();
        for item in written.preset.items.iter_mut().filter(|_| !is_shared) {
            let path = overrides.path(&item.id);
            match (
                wanted.get(&*item.id).and_then(|&at| self.upgrade.preset.items[at].override_text.clone()),
                &item.override_text,
            ) {
                (Some(text), Some(there)) if text != *there && !self.destination.may_replace => {
                    return Err(FileError::new(
                        &path,
                        "it already exists; give the result another name, or pass --force",
                    ));
                }
                (Some(text), _) => {
                    let replaced = self.upgrade.replaced.get(&item.id).unwrap_or(&item.text).clone();
                    files.extend([(path, text.clone()), (overrides.base_path(&item.id), replaced)]);
                    Arc::make_mut(item).override_text = Some(text);
                }
                (None, Some(_)) => {
                    let message =
                        format!("\"{}\" is overridden by {}, which was there already", item.name, path.display());
                    written.notes.push(Note::new(Topic::Adjusted, Some(&item.id), message));
                }
                (None, None) => {}
            }
        }
        if !files.is_empty() {
            written.notes.push(Note::new(
                Topic::Kept,
                None,
                format!("Your overrides, now also in {}", overrides.folder.display()),
            ));
        }
        Ok(files)
    }

    pub fn write(&self) -> Result<Written, FileError> {
        let Versions { old, mine, .. } = &self.versions;
        self.versions.template_for(&self.destination)?;
        let mut text = self.text()?;
        let mut written = Written { preset: self.read(&text)?.preset, notes: Vec::new() };
        let overrides = match &self.destination.prompts_dir {
            Some(dir) => self.place_overrides(dir, &mut text, &mut written)?,
            None => Vec::new(),
        };
        if mine.document.format == PresetFormat::Toml && self.template.format == PresetFormat::Toml {
            let lost = unread::lost_comments(old.as_ref().map(|old| &*old.text), &mine.text, &text);
            written.notes.extend(
                lost.into_iter().map(|comment| Note::new(Topic::NotCarried, None, format!("The comment {comment}"))),
            );
        }
        for (path, text) in overrides {
            files::write_atomically(&path, markdown::write(&text, &Decoded::default()).as_bytes())?;
        }
        files::write_atomically(&self.destination.path, &self.template.file.encode(&text))?;
        Ok(written)
    }
}
