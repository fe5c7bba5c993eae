//! Which files a save of a folder of markdown renames and removes, and what has to follow them.
//!
//! Paths that are strings are relative to the folder, with `/` between their parts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::text_files::{Expected, TextFiles};
use crate::model::{Item, Preset, attachment_uses};
use crate::store::files::{self, FileError};
use crate::store::save::disk;
use crate::store::state::snapshot;
use crate::store::{PresetFile, SavePlan};

/// Where earlier saves have moved files to, so that a save after an undo, or after going back, moves them back.
#[derive(Default, Serialize, Deserialize)]
struct PastRenames {
    places: BTreeMap<String, String>,
}

impl PastRenames {
    fn path(file: &PresetFile) -> PathBuf {
        file.state_folder("saves").join("renames.json")
    }

    /// Without them, a file is written anew in place of being moved.
    fn load(file: &PresetFile) -> Self {
        snapshot::load(&Self::path(file)).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct FileMoves {
    /// For each row, the saved row whose file it takes over.
    pub sources: Vec<Option<Arc<Item>>>,
    /// The old and new paths of prompts' files.
    files: BTreeMap<String, String>,
    /// The old and new paths of directories.
    folders: BTreeMap<String, String>,
    /// The saved prompts whose files no row takes over.
    dropped: Vec<Arc<Item>>,
    /// The prompts' files that are symbolic links, each with the file that it leads to.
    links: BTreeMap<String, String>,
    /// The files and directories beside the prompts that move with their directory.
    others: BTreeMap<String, String>,
}

impl FileMoves {
    /// `filed` has the rows of `edited`, with the paths that they are to have.
    pub fn between(file: &PresetFile, edited: &Preset, filed: &Preset) -> Self {
        let mut moves = Self {
            sources: find_sources(file, edited, filed),
            ..Self::default()
        };
        if !file.is_folder() {
            return moves;
        }

        moves.find_dropped(&file.saved);
        moves.find_links(&file.path);
        for (item, source) in filed.items.iter().zip(&moves.sources) {
            let old = source.as_ref().and_then(|source| source.file.as_ref());
            if let (Some(old), Some(new)) = (old, &item.file)
                && old != new
            {
                let kind = if item.is_folder() {
                    &mut moves.folders
                } else {
                    &mut moves.files
                };
                kind.insert(old.clone(), new.clone());
            }
        }
        moves.find_others(file);
        moves
    }

    /// Notes the renames, once they are made.
    pub fn remember(&self, file: &PresetFile) {
        if self.files.is_empty() && self.folders.is_empty() {
            return;
        }

        let mut past = PastRenames::load(file);
        for place in past.places.values_mut() {
            if let Some(new) = self.files.get(place).or(self.folders.get(place)) {
                place.clone_from(new);
            }
        }
        past.places.extend(self.files.clone());
        past.places.extend(self.folders.clone());
        _ = snapshot::store(&PastRenames::path(file), past);
    }

    fn find_dropped(&mut self, saved: &Preset) {
        let kept: FxHashSet<_> = self
            .sources
            .iter()
            .flatten()
            .map(|source| &source.file)
            .collect();
        let prompts = saved
            .items
            .iter()
            .filter(|item| !item.is_folder() && item.file.is_some());
        self.dropped = prompts
            .filter(|item| !kept.contains(&item.file))
            .cloned()
            .collect();
    }

    /// A link whose file is about to be removed cannot stay a link, so its row gets a new file.
    fn find_links(&mut self, home: &Path) {
        let dropped: FxHashSet<String> = self
            .dropped
            .iter()
            .filter_map(|item| item.file.clone())
            .collect();

        for source in &mut self.sources {
            let Some(link) = source.as_ref().and_then(|source| source.file.clone()) else {
                continue;
            };
            let Some(target) = link_target_in(home, &link) else {
                continue;
            };

            if dropped.contains(&target) {
                self.dropped.extend(source.take());
            } else {
                self.links.insert(link, target);
            }
        }
        // A link is checked through its file, so it goes before that.
        self.dropped
            .sort_by_cached_key(|item| !home.join(item.file.as_deref().unwrap_or("")).is_symlink());
    }

    fn find_others(&mut self, file: &PresetFile) {
        let rows = file.saved.items.iter();
        let prompts: Vec<&str> = rows
            .filter(|item| !item.is_folder())
            .filter_map(|item| item.file.as_deref())
            .collect();
        // A sidecar can call anything a folder, so only the directories that prompts were found in count.
        let directories: FxHashSet<&str> = prompts
            .iter()
            .flat_map(|prompt| folders_above(prompt))
            .collect();
        let prompts: FxHashSet<&str> = prompts.into_iter().collect();
        self.folders
            .retain(|old, _| directories.contains(old.as_str()));

        for (old, new) in &self.folders {
            for entry in files::entries(&file.path.join(old)) {
                let Some(name) = entry.file_name().and_then(|name| name.to_str()) else {
                    continue;
                };

                let (from, to) = (format!("{old}/{name}"), format!("{new}/{name}"));
                let is_row = prompts.contains(&*from) || directories.contains(&*from);
                let has_room = file.path.join(&to).symlink_metadata().is_err()
                    && !Path::new(&to).starts_with(&from);
                if !is_row && has_room {
                    self.others.insert(from, to);
                }
            }
        }
    }

    /// Where the file at `old` will be.
    fn new_place(&self, old: &str) -> Option<String> {
        if let Some(new) = self.files.get(old) {
            return Some(new.clone());
        }

        let moved = folders_above(old)
            .chain([old])
            .find(|path| self.others.contains_key(*path))?;
        Some(format!("{}{}", self.others[moved], &old[moved.len()..]))
    }

    /// Makes each `![[file]]` follow a file that moves with its directory.
    pub fn with_attachments_moved(&self, mut preset: Preset) -> Preset {
        if self.others.is_empty() {
            return preset;
        }

        for item in &mut preset.items {
            if let Some(text) = self.text_with_new_places(&item.text) {
                Arc::make_mut(item).text = text;
            }
            if let Some(old) = &item.override_text
                && let Some(text) = self.text_with_new_places(old)
            {
                Arc::make_mut(item).override_text = Some(text);
            }
        }
        preset
    }

    fn text_with_new_places(&self, text: &str) -> Option<Arc<str>> {
        let mut new = String::new();
        let mut copied = 0;
        for (range, name) in attachment_uses(text) {
            if let Some(place) = self.new_place(name) {
                new += &format!("{}![[{place}]]", &text[copied..range.start]);
                copied = range.end;
            }
        }

        if copied == 0 {
            return None;
        }
        Some((new + &text[copied..]).into())
    }

    /// Plans the removals, and then the renames, which may take the names that those have freed.
    pub fn plan(&self, file: &PresetFile, files: &mut TextFiles) -> Result<(), FileError> {
        for item in &self.dropped {
            if let Some(path) = file.text_path(item)? {
                files.remove(&path, Expected::Text(&item.text))?;
            }
        }

        let mut folders: Vec<_> = self.folders.iter().collect();
        folders.sort_by_key(|(_, new)| *new);
        for (old, new) in folders {
            let path = file.path_inside(new)?;
            if !files.plan.exists(&path) {
                files
                    .plan
                    .create_folder(&path, disk::mode_of(&file.path.join(old)))?;
            }
        }

        for (old, new) in self.files.iter().chain(&self.others) {
            if !self.links.contains_key(old) {
                files.rename(&file.path.join(old), &file.path_inside(new)?)?;
            }
        }
        self.plan_links(file, files)
    }

    /// A link is made anew if it moves or its file does, because it holds the way from one to the other.
    fn plan_links(&self, file: &PresetFile, files: &mut TextFiles) -> Result<(), FileError> {
        for (link, target) in &self.links {
            let (new_link, new_target) = (self.new_place(link), self.new_place(target));
            if new_link.is_none() && new_target.is_none() {
                continue;
            }

            let new_link = new_link.as_ref().unwrap_or(link);
            let way = way_between(new_link, new_target.as_ref().unwrap_or(target));
            let (from, to) = (file.path.join(link), file.path_inside(new_link)?);
            files.plan.remove(&from)?;
            files.plan.create_link(&to, way)?;
            if from != to {
                files.note_rename(&from, &to);
            }
        }
        Ok(())
    }

    /// Takes away the directories that the save leaves empty, the deepest first.
    pub fn plan_pruning(&self, file: &PresetFile, plan: &mut SavePlan) -> Result<(), FileError> {
        let dropped = self.dropped.iter().filter_map(|item| item.file.as_ref());
        let left: BTreeSet<&str> = dropped
            .chain(self.files.keys())
            .flat_map(|old| folders_above(old))
            .collect();

        for folder in left.into_iter().rev() {
            plan.remove_empty_folder(&file.path.join(folder))?;
        }
        Ok(())
    }
}

fn find_sources(file: &PresetFile, edited: &Preset, filed: &Preset) -> Vec<Option<Arc<Item>>> {
    let rows = file.saved.items.iter();
    let saved: FxHashMap<&str, &Arc<Item>> = rows
        .filter_map(|item| Some((item.file.as_deref()?, item)))
        .collect();
    let mut taken: FxHashSet<&str> = filed
        .items
        .iter()
        .filter_map(|item| item.file.as_deref())
        .collect();

    let past = PastRenames::load(file);
    let mut sources = Vec::new();
    for (item, unfiled) in filed.items.iter().zip(&edited.items) {
        let mut old = unfiled.file.as_deref().unwrap_or_default();
        if !saved.contains_key(old)
            && let Some(renamed) = past.places.get(old)
        {
            old = renamed;
        }

        let stays = item.file.as_deref() == Some(old);
        match saved.get(old) {
            Some(&source)
                if source.is_folder() == item.is_folder() && (stays || taken.insert(old)) =>
            {
                sources.push(Some(source.clone()));
            }
            _ => sources.push(None),
        }
    }
    sources
}

/// `a` and `a/b` for `a/b/c.md`.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(at, _)| &path[..at])
}

/// The file in `home` that a symbolic link there leads to.
fn link_target_in(home: &Path, link: &str) -> Option<String> {
    let path = home.join(link);
    if !path.is_symlink() {
        return None;
    }

    let target = files::resolved(&path)?;
    let relative = target.strip_prefix(files::resolved(home)?).ok()?;
    Some(relative.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// What a link at `link` has to hold to lead to `target`.
fn way_between(link: &str, target: &str) -> PathBuf {
    let mut way = PathBuf::new();
    for folder in folders_above(link).collect::<Vec<_>>().into_iter().rev() {
        if let Ok(rest) = Path::new(target).strip_prefix(folder) {
            return way.join(rest);
        }
        way.push("..");
    }
    way.join(target)
}
