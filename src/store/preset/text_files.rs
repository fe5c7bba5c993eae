//! The markdown files in a save's plan: each is checked against what was read, and keeps its encoding and line ends.

use std::path::{Path, PathBuf};

use crate::formats::{Decoded, markdown};
use crate::store::files::{self, FileError, folder_of};
use crate::store::save::disk;
use crate::store::{Folders, SaveError, SavePlan};

/// What a save does to one file, for the user to review. `None` is no file.
pub struct TextChange {
    pub path: PathBuf,
    pub old: Option<String>,
    pub new: Option<String>,
    /// A rename has neither text.
    pub renamed_from: Option<PathBuf>,
}

/// What a file held when the preset was read.
#[derive(Clone, Copy, PartialEq)]
pub enum Expected<'a> {
    Text(&'a str),
    NoFile,
    /// It was not read, so whatever is there gets a copy among the earlier saves.
    Anything,
}

pub struct TextFiles {
    pub plan: SavePlan,
    pub changes: Vec<TextChange>,
}

fn reads_as(file: &Decoded, text: &str) -> bool {
    let read = markdown::read(file);
    read == text || read == text.replace("\r\n", "\n")
}

impl TextFiles {
    pub fn new(folders: &Folders) -> Self {
        Self {
            plan: SavePlan::new(folders),
            changes: Vec::new(),
        }
    }

    pub fn note(&mut self, path: &Path, old: Option<&str>, new: Option<&str>) {
        self.changes.push(TextChange {
            path: path.to_owned(),
            old: old.map(str::to_owned),
            new: new.map(str::to_owned),
            renamed_from: None,
        });
    }

    pub fn note_rename(&mut self, from: &Path, to: &Path) {
        self.changes.push(TextChange {
            path: to.to_owned(),
            old: None,
            new: None,
            renamed_from: Some(from.to_owned()),
        });
    }

    /// The file as the steps so far leave it.
    pub fn read(&self, path: &Path) -> Result<Option<Decoded>, FileError> {
        match self.plan.read(path)? {
            Some(bytes) => Ok(Some(Decoded::new(&bytes).map_err(FileError::of(path))?)),
            None => Ok(None),
        }
    }

    /// Makes the file read as `text`.
    pub fn write(&mut self, path: &Path, expected: Expected, text: &str) -> Result<(), SaveError> {
        if text.contains('\0') {
            let cause = "its text has a NUL character, which a markdown file cannot hold";
            return Err(FileError::new(path, cause).into());
        }
        let Some(old) = self.read(path)? else {
            return Ok(self.create(path, text)?);
        };
        if reads_as(&old, text) {
            return Ok(());
        }

        self.check(path, &old, expected);
        let new = markdown::write(text, &old);
        if expected == Expected::Anything {
            self.plan.write(path, old.encode(&new))?;
        } else {
            self.plan.write_without_copy(path, old.encode(&new))?;
        }
        self.note(path, Some(&old.text), Some(&new));
        Ok(())
    }

    /// Gives a row a file that was not read with the preset. Another text that is in it by now is not written over.
    pub fn write_unread(&mut self, path: &Path, row: &str, text: &str) -> Result<(), SaveError> {
        if self
            .read(path)?
            .is_some_and(|found| !reads_as(&found, text))
        {
            let cause = format!(
                "it holds another text than \"{row}\" does; move it away, or remove that row again"
            );
            return Err(FileError::new(path, cause).into());
        }
        self.write(path, Expected::NoFile, text)
    }

    /// Writes a file that only promptree writes, and that is neither checked nor reviewed.
    pub fn write_record(&mut self, path: &Path, text: &str) -> Result<(), FileError> {
        let bytes = markdown::write(text, &Decoded::default()).into_bytes();
        self.plan.write_without_copy(path, bytes)?;
        Ok(())
    }

    /// Writes a text that has its line ends already, in place of `old`, of which a copy is kept.
    pub fn write_exactly(
        &mut self,
        path: &Path,
        old: Option<&Decoded>,
        text: &str,
    ) -> Result<(), FileError> {
        match old {
            Some(old) if old.text == text => return Ok(()),
            Some(old) => {
                self.plan.write(path, old.encode(text))?;
            }
            None => self.bring_back(path, |_| text.to_owned())?,
        }
        self.note(path, old.map(|old| &*old.text), Some(text));
        Ok(())
    }

    pub fn remove(&mut self, path: &Path, expected: Expected) -> Result<(), FileError> {
        if let Some(old) = self.read(path)? {
            self.check(path, &old, expected);
            self.note(path, Some(&old.text), None);
        }
        self.plan.remove(path)
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> Result<(), FileError> {
        self.note_rename(from, to);
        self.plan.rename(from, to)
    }

    fn check(&mut self, path: &Path, found: &Decoded, expected: Expected) {
        let is_as_read = match expected {
            Expected::Text(text) => reads_as(found, text),
            Expected::NoFile => false,
            Expected::Anything => true,
        };
        if !is_as_read {
            self.plan.note_outside_change(path);
        }
    }

    fn create(&mut self, path: &Path, text: &str) -> Result<(), FileError> {
        self.note(path, None, Some(text));

        // A link that leads to no file yet is written through.
        if self.plan.exists(path) {
            let bytes = markdown::write(text, &Decoded::default()).into_bytes();
            return self.plan.write(path, bytes);
        }
        // A link whose file this save removes becomes a file like that one.
        if path.is_symlink()
            && let Ok(model) = files::read_text(path)
        {
            let bytes = model.encode(&markdown::write(text, &model));
            return self.plan.create_with_mode(path, bytes, disk::mode_of(path));
        }

        self.bring_back(path, |model| {
            if reads_as(model, text) && !model.text.is_empty() {
                model.text.clone()
            } else {
                markdown::write(text, model)
            }
        })
    }

    /// Creates a file. If a save once removed one from this path, as before an undo, the new one takes after it.
    /// `text_like` gives the file's text in the manner of a model.
    fn bring_back(
        &mut self,
        path: &Path,
        text_like: impl Fn(&Decoded) -> String,
    ) -> Result<(), FileError> {
        let Some(removed) = self.plan.last_removed(path) else {
            return self
                .plan
                .create(path, text_like(&Decoded::default()).into_bytes());
        };

        let model = match &removed.link {
            Some(target) => self.read(&folder_of(path).join(target)).unwrap_or_default(),
            None => files::read_text(&removed.aside).ok(),
        };
        let text = text_like(model.as_ref().unwrap_or(&Decoded::default()));
        // A file that has other names is shared again only if that changes nothing in it.
        let is_unchanged = model.as_ref().is_some_and(|model| model.text == text);

        match removed.link {
            Some(target) if is_unchanged => self.plan.create_link(path, target),
            None if is_unchanged && removed.has_hard_links => {
                self.plan.rename(&removed.aside, path)
            }
            _ => {
                let bytes = model.unwrap_or_default().encode(&text);
                self.plan.create_with_mode(path, bytes, removed.mode)
            }
        }
    }
}
