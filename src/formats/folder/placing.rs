//! Decides which file or directory each row of a preset is kept in.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::{file_name, free_path, joined, own_id, split};
use crate::formats::markdown;
use crate::model::{Item, ItemId, Kind, Preset};

/// Whether the row can be a directory or a markdown file. Any other stays in the sidecar.
fn can_be_filed(item: &Item) -> bool {
    item.is_folder() || (item.kind == Kind::Prompt && markdown::can_hold(&item.text))
}

fn new_ending(item: &Item) -> &'static str {
    if item.is_folder() { "" } else { ".md" }
}

/// Where the rows inside a row go.
#[derive(Clone, Default)]
struct Directory {
    path: String,
    has_moved: bool,
}

/// Gives each prompt and folder the path that its name and place call for, and the id that goes with it.
/// Rows keep their indices. `is_on_disk` is asked with a path and whether a folder is wanted there.
pub fn filed(preset: &Preset, saved: &Preset, is_on_disk: impl Fn(&str, bool) -> bool) -> Preset {
    let mut paths = PathChooser::new(preset, saved, &is_on_disk);
    let inline: FxHashSet<&ItemId> = saved
        .items
        .iter()
        .filter(|item| item.file.is_none())
        .map(|item| &item.id)
        .collect();

    let mut filed = preset.clone();
    let mut directories: Vec<Directory> = Vec::with_capacity(preset.items.len());
    for (index, (item, parent)) in preset.items.iter().zip(preset.parents()).enumerate() {
        let directory = match parent {
            Some(parent) => directories[parent].clone(),
            None => Directory::default(),
        };
        let old = item.file.as_deref();
        if old.is_none() && (!can_be_filed(item) || inline.contains(&item.id)) {
            directories.push(directory);
            continue;
        }

        // An id follows the path, unless the sidecar gave the row another.
        let path = paths.choose(item, &directory);
        let id = own_id(&path, item.is_folder());
        let follows_path = old.is_none_or(|old| own_id(old, item.is_folder()) == &*item.id);
        if follows_path && id != &*item.id && filed.item(id).is_none() {
            filed.change_id(index, id);
        }

        let has_moved = old != Some(&path);
        if has_moved {
            Arc::make_mut(&mut filed.items[index]).file = Some(path.clone());
        }
        directories.push(Directory { path, has_moved });
    }
    filed
}

/// Hands out paths, so that no two rows get the same one and none gets a file that is not the preset's.
struct PathChooser<'a> {
    /// The rows as they were saved, by their paths.
    saved: FxHashMap<&'a str, &'a Item>,
    used: FxHashSet<String>,
    is_on_disk: &'a dyn Fn(&str, bool) -> bool,
}

impl<'a> PathChooser<'a> {
    fn new(preset: &Preset, saved: &'a Preset, is_on_disk: &'a dyn Fn(&str, bool) -> bool) -> Self {
        let saved: FxHashMap<&str, &Item> = saved
            .items
            .iter()
            .filter_map(|item| Some((item.file.as_deref()?, &**item)))
            .collect();
        let used = preset
            .items
            .iter()
            .filter_map(|item| item.file.clone())
            .filter(|file| saved.contains_key(file.as_str()))
            .collect();
        Self {
            saved,
            used,
            is_on_disk,
        }
    }

    fn choose(&mut self, item: &Item, directory: &Directory) -> String {
        let Some(old) = item.file.as_deref() else {
            let stem = joined(&directory.path, &file_name(&item.name));
            return free_path(&stem, new_ending(item), |path| self.claim(path, item));
        };
        let (without_ending, ending) = old.split_at(own_id(old, item.is_folder()).len());
        let (_, old_stem) = split(without_ending);

        // A file is renamed with its row only if the two had the same name.
        let was = self.saved.get(old).copied();
        let is_renamed = was.is_some_and(|was| was.name != item.name && was.name == old_stem);
        if !is_renamed && !directory.has_moved && was.is_some_and(|was| was.parent == item.parent) {
            return old.to_owned();
        }

        let name = if is_renamed {
            file_name(&item.name)
        } else {
            old_stem.to_owned()
        };
        free_path(&joined(&directory.path, &name), ending, |path| {
            (was.is_some() && path == old) || self.claim(path, item)
        })
    }

    /// Takes the path for the item if it is free.
    fn claim(&mut self, path: &str, item: &Item) -> bool {
        let is_vacant = self.saved.contains_key(path) || !(self.is_on_disk)(path, item.is_folder());
        is_vacant && self.used.insert(path.to_owned())
    }
}

/// Gives the rows of another kind of preset their paths, and leaves their ids.
pub fn laid_out(mut preset: Preset) -> Preset {
    let parents = preset.parents();
    let mut children: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
    for (index, item) in preset.items.iter().enumerate() {
        if can_be_filed(item) {
            children.entry(parents[index]).or_default().push(index);
        }
    }

    let mut names = vec![None; parents.len()];
    for rows in children.values() {
        for (&row, name) in rows.iter().zip(sibling_names(&preset, rows)) {
            names[row] = Some(name);
        }
    }

    for (index, name) in names.into_iter().enumerate() {
        let folder = parents[index]
            .and_then(|parent| preset.items[parent].file.clone())
            .unwrap_or_default();
        Arc::make_mut(&mut preset.items[index]).file = name.map(|name| joined(&folder, &name));
    }
    preset
}

/// The names of these rows' files. They get numbers in front if that is what keeps them apart and in order.
fn sibling_names(preset: &Preset, rows: &[usize]) -> Vec<String> {
    let plain: Vec<String> = rows
        .iter()
        .map(|&row| &preset.items[row])
        .map(|item| file_name(&item.name) + new_ending(item))
        .collect();
    let distinct: FxHashSet<String> = plain.iter().map(|name| name.to_lowercase()).collect();
    if plain.is_sorted() && distinct.len() == plain.len() {
        return plain;
    }

    let width = rows.len().to_string().len().max(2);
    plain
        .iter()
        .zip(1..)
        .map(|(name, number)| format!("{number:0width$}-{name}"))
        .collect()
}
