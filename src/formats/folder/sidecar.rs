//! Joins what the sidecar says with the files that are really in the folder.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::paths::{free_path, own_id, split};
use crate::formats::Fault;
use crate::model::{Edit, Item, ItemId, Kind, Preset, PresetFormat};

/// A markdown file, or a directory that holds one.
struct FolderEntry<'a> {
    path: &'a str,
    is_folder: bool,
}

/// The sidecar's preset, less the rows whose files have gone, and with a row for each file that it does not know.
pub fn with_files(sidecar: &Preset, files: &[String]) -> Result<Preset, Fault> {
    let entries = entries(files);
    let mut preset = without_missing(sidecar, &entries)?;
    add_unknown(&mut preset, &entries);

    Ok(Preset {
        format: PresetFormat::Folder,
        ..preset.into_tree_order()
    })
}

/// The files, with each directory before the first file in it.
fn entries(files: &[String]) -> Vec<FolderEntry<'_>> {
    let mut seen = FxHashSet::default();
    let mut entries = Vec::new();
    for file in files {
        let folders = file.match_indices('/').map(|(at, _)| (&file[..at], true));
        for (path, is_folder) in folders.chain([(file.as_str(), false)]) {
            if seen.insert(path) {
                entries.push(FolderEntry { path, is_folder });
            }
        }
    }
    entries
}

fn without_missing(sidecar: &Preset, entries: &[FolderEntry]) -> Result<Preset, Fault> {
    let present: FxHashSet<&str> = entries.iter().map(|entry| entry.path).collect();
    let is_missing = |item: &Arc<Item>| {
        item.file
            .as_deref()
            .is_some_and(|file| !present.contains(file))
    };

    let mut gone = Vec::new();
    for (index, item) in sidecar.items.iter().enumerate() {
        // A folder that was saved empty has no directory, and stays.
        let rows = &sidecar.items[sidecar.subtree(index)];
        if rows.iter().all(is_missing) && rows.iter().any(|row| !row.is_folder()) {
            gone.push(item.id.clone());
        }
    }
    sidecar
        .edited([Edit::Remove(gone)])
        .map_err(|refusal| Fault::new(refusal.0))
}

/// Adds a row for each entry that has none. The rows are left grouped by their parents, and not in tree order.
fn add_unknown(preset: &mut Preset, entries: &[FolderEntry]) {
    let mut taken: FxHashSet<ItemId> = preset.items.iter().map(|item| item.id.clone()).collect();
    let mut ids_by_path: FxHashMap<String, ItemId> = preset
        .items
        .iter()
        .filter_map(|item| Some((item.file.clone()?, item.id.clone())))
        .collect();
    let prompt_ids: FxHashSet<&str> = entries
        .iter()
        .filter(|entry| !entry.is_folder)
        .map(|entry| own_id(entry.path, false))
        .collect();
    let mut children: FxHashMap<Option<ItemId>, Vec<Arc<Item>>> = FxHashMap::default();
    for item in std::mem::take(&mut preset.items) {
        children.entry(item.parent.clone()).or_default().push(item);
    }

    for &FolderEntry { path, is_folder } in entries {
        if ids_by_path.contains_key(path) {
            continue;
        }

        // Of `style/` and `style.md`, the file gets the plain id.
        let wanted = own_id(path, is_folder);
        let mark = if is_folder && prompt_ids.contains(wanted) {
            "/"
        } else {
            ""
        };
        let id: ItemId = free_path(wanted, mark, |id| taken.insert(id.into())).into();

        let (folder, _) = split(path);
        let (_, name) = split(wanted);
        let kind = if is_folder {
            Kind::Folder
        } else {
            Kind::Prompt
        };
        let row = Item {
            name: name.to_owned(),
            parent: ids_by_path.get(folder).cloned(),
            file: Some(path.to_owned()),
            ..Item::new(&id, kind)
        };
        insert_by_path(children.entry(row.parent.clone()).or_default(), row);
        ids_by_path.insert(path.to_owned(), id);
    }
    preset.items = children.into_values().flatten().collect();
}

/// Puts the row after the last sibling whose path sorts before its own.
fn insert_by_path(siblings: &mut Vec<Arc<Item>>, row: Item) {
    let above = siblings
        .iter()
        .rposition(|other| other.file.is_some() && other.file < row.file);
    let at = match above {
        Some(above) => above + 1,
        None => 0,
    };
    siblings.insert(at, Arc::new(row));
}

/// All of a preset but the texts in its files and overrides.
pub fn outline(preset: &Preset) -> Preset {
    let mut outline = preset.clone();
    for item in outline.items.iter_mut().map(Arc::make_mut) {
        item.override_text = None;
        if item.file.is_some() {
            item.text = "".into();
        }
    }
    outline
}

/// Whether the files alone would read as another preset.
pub fn needs_sidecar(preset: &Preset) -> bool {
    let prompts = preset.items.iter().filter(|item| !item.is_folder());
    let mut files: Vec<String> = prompts.filter_map(|item| item.file.clone()).collect();
    files.sort_by(|a, b| a.split('/').cmp(b.split('/')));

    let blank = Preset {
        name: preset.name.clone(),
        ..Preset::default()
    };
    with_files(&blank, &files) != Ok(outline(preset))
}
