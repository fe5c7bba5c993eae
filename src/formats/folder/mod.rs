//! A folder of markdown files as a preset. What the files cannot say is in a sidecar, which is a TOML preset whose
//! items name them. Paths here are relative, with `/` between their parts.

mod codec;

pub use codec::FolderCodec;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fault, markdown};
use crate::model::{Edit, Item, ItemId, Kind, Preset, PresetFormat};

pub const SIDECAR: &str = ".promptree.toml";
pub const NEW_SIDECAR: &str =
    "# What the markdown files here cannot say: order, switches, roles and settings.\nformat = 1\n";
const ENDING: &str = ".md";
/// In bytes. File systems allow 255.
const MAX_NAME: usize = 120;
const WINDOWS_DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

/// The id that a row at this path has, unless the sidecar gives it another.
fn own_id(path: &str, is_folder: bool) -> &str {
    path.rsplit_once('.')
        .filter(|_| !is_folder)
        .map_or(path, |(stem, _)| stem)
}

/// As much of `name` as any system takes in a file's name.
pub fn file_name(name: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    let name = name
        .split(|c: char| is_unsafe(c) || c == ' ')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    let name = name[..name.floor_char_boundary(MAX_NAME)].trim_matches(['.', ' ']);
    let device = name
        .split('.')
        .next()
        .unwrap_or(name)
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .to_lowercase();
    match name {
        "" => "prompt".to_owned(),
        _ if WINDOWS_DEVICES.contains(&device.as_str()) => format!("_{name}"),
        _ => name.to_owned(),
    }
}

/// The first of `stem`, `stem 2` and so on, each with `ending`, that is free.
pub fn free_path(stem: &str, ending: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{stem} {number}{ending}"));
    [format!("{stem}{ending}")]
        .into_iter()
        .chain(numbered)
        .find(|path| is_free(path))
        .unwrap_or_default()
}

/// The sidecar's preset, less the rows whose files have gone, and with a row for each file that it does not know.
pub fn with_files(sidecar: &Preset, files: &[String]) -> Result<Preset, Fault> {
    let folders_of = |file: &'_ String| {
        file.match_indices('/')
            .map(|(at, _)| (file[..at].to_owned(), true))
            .collect::<Vec<_>>()
    };
    let mut present = FxHashSet::default();
    let entries = files
        .iter()
        .flat_map(|file| folders_of(file).into_iter().chain([(file.clone(), false)]));
    let entries: Vec<(String, bool)> = entries
        .filter(|(path, _)| present.insert(path.clone()))
        .collect();
    let is_missing = |item: &Arc<Item>| {
        item.file
            .as_ref()
            .is_some_and(|file| !present.contains(file))
    };
    // A folder that was saved empty has no directory, and stays.
    let is_gone = |&index: &usize| {
        let rows = &sidecar.items[sidecar.subtree(index)];
        rows.iter().all(is_missing) && rows.iter().any(|row| !row.is_folder())
    };
    let gone = (0..sidecar.items.len())
        .filter(is_gone)
        .map(|index| sidecar.items[index].id.clone());
    let mut preset = sidecar
        .edited([Edit::Remove(gone.collect())])
        .map_err(|refusal| Fault::new(refusal.0))?;

    let mut taken: FxHashSet<ItemId> = preset.items.iter().map(|item| item.id.clone()).collect();
    let mut ids: FxHashMap<String, ItemId> = preset
        .items
        .iter()
        .filter_map(|item| Some((item.file.clone()?, item.id.clone())))
        .collect();
    let prompt_ids: FxHashSet<&str> = files.iter().map(|file| own_id(file, false)).collect();
    let mut families: FxHashMap<Option<ItemId>, Vec<Arc<Item>>> = FxHashMap::default();
    for item in std::mem::take(&mut preset.items) {
        families.entry(item.parent.clone()).or_default().push(item);
    }
    for (path, is_folder) in entries {
        if ids.contains_key(&path) {
            continue;
        }
        let wanted = own_id(&path, is_folder);
        let mark = if is_folder && prompt_ids.contains(wanted) {
            "/"
        } else {
            ""
        };
        let id: ItemId = free_path(wanted, mark, |id| taken.insert(id.into())).into();
        let row = Item {
            name: split(wanted).1.to_owned(),
            parent: ids.get(split(&path).0).cloned(),
            file: Some(path.clone()),
            ..Item::new(
                &id,
                if is_folder {
                    Kind::Folder
                } else {
                    Kind::Prompt
                },
            )
        };
        let siblings = families.entry(row.parent.clone()).or_default();
        let above = siblings
            .iter()
            .rposition(|other| other.file.as_ref().is_some_and(|file| *file < path));
        siblings.insert(above.map_or(0, |above| above + 1), Arc::new(row));
        ids.insert(path, id);
    }
    preset.items = families.into_values().flatten().collect();
    Ok(Preset {
        format: PresetFormat::Folder,
        ..preset.into_tree_order()
    })
}

/// All of a preset but the texts in its files and overrides.
pub fn outline(preset: &Preset) -> Preset {
    let bare = |item: &Arc<Item>| {
        let text = if item.file.is_some() {
            "".into()
        } else {
            item.text.clone()
        };
        Arc::new(Item {
            text,
            override_text: None,
            ..Item::clone(item)
        })
    };
    Preset {
        items: preset.items.iter().map(bare).collect(),
        ..preset.clone()
    }
}

pub fn needs_sidecar(preset: &Preset) -> bool {
    let prompts = preset.items.iter().filter(|item| !item.is_folder());
    let mut files: Vec<String> = prompts.filter_map(|item| item.file.clone()).collect();
    files.sort_by(|a, b| a.split('/').cmp(b.split('/')));
    with_files(
        &Preset {
            name: preset.name.clone(),
            ..Preset::default()
        },
        &files,
    ) != Ok(outline(preset))
}

/// Gives each prompt and folder the path that its name and place call for, and the id that goes with it.
/// Rows keep their indices. `is_on_disk` is asked with a path and whether a folder is wanted there.
pub fn filed(preset: &Preset, saved: &Preset, is_on_disk: impl Fn(&str, bool) -> bool) -> Preset {
    let before: FxHashMap<&str, &Item> = saved
        .items
        .iter()
        .filter_map(|item| Some((item.file.as_deref()?, &**item)))
        .collect();
    let inline: FxHashSet<&ItemId> = saved
        .items
        .iter()
        .filter(|item| item.file.is_none())
        .map(|item| &item.id)
        .collect();
    let kept = preset
        .items
        .iter()
        .filter_map(|item| item.file.clone())
        .filter(|file| before.contains_key(&**file));
    let mut used: FxHashSet<String> = kept.collect();
    let mut filed = preset.clone();
    // For each row: the directory of what is inside it, and whether that has changed.
    let mut places: Vec<(String, bool)> = Vec::with_capacity(preset.items.len());
    for (index, (item, parent)) in preset.items.iter().zip(preset.parents()).enumerate() {
        let (folder, has_moved) = parent
            .map(|parent| places[parent].clone())
            .unwrap_or_default();
        let (is_folder, old) = (item.is_folder(), item.file.as_deref());
        let can_be_filed =
            is_folder || (item.kind == Kind::Prompt && markdown::can_hold(&item.text));
        if old.is_none() && (!can_be_filed || inline.contains(&item.id)) {
            places.push((folder, has_moved));
            continue;
        }
        let was = old.and_then(|old| before.get(old));
        let old_stem = old.map(|old| split(own_id(old, is_folder)).1);
        let is_renamed =
            was.is_some_and(|was| was.name != item.name && Some(&*was.name) == old_stem);
        let stem = old_stem
            .filter(|_| !is_renamed)
            .map_or_else(|| file_name(&item.name), str::to_owned);
        let ending = old.map_or(if is_folder { "" } else { ENDING }, |old| {
            &old[own_id(old, is_folder).len()..]
        });
        let path = match old.zip(was) {
            Some((old, was)) if !has_moved && !is_renamed && was.parent == item.parent => {
                old.to_owned()
            }
            _ => free_path(&joined(&folder, &stem), ending, |path| {
                let is_vacant = before.contains_key(path) || !is_on_disk(path, is_folder);
                (was.is_some() && old == Some(path)) || (is_vacant && used.insert(path.to_owned()))
            }),
        };
        let id = own_id(&path, is_folder);
        if old.is_none_or(|old| own_id(old, is_folder) == &*item.id)
            && id != &*item.id
            && filed.item(id).is_none()
        {
            filed.change_id(index, id);
        }
        places.push((path.clone(), old != Some(&path)));
        if old != Some(&path) {
            Arc::make_mut(&mut filed.items[index]).file = Some(path);
        }
    }
    filed
}

/// Gives the rows of another kind of preset their paths, and leaves their ids. Numbers in front keep their order.
pub fn laid_out(mut preset: Preset) -> Preset {
    let parents = preset.parents();
    let mut families: FxHashMap<Option<usize>, Vec<usize>> = FxHashMap::default();
    for (index, item) in preset.items.iter().enumerate() {
        if item.is_folder() || (item.kind == Kind::Prompt && markdown::can_hold(&item.text)) {
            families.entry(parents[index]).or_default().push(index);
        }
    }
    let mut names = vec![None; parents.len()];
    for rows in families.values() {
        let ending = |item: &Item| if item.is_folder() { "" } else { ENDING };
        let plain: Vec<String> = rows
            .iter()
            .map(|&row| file_name(&preset.items[row].name) + ending(&preset.items[row]))
            .collect();
        let distinct: FxHashSet<String> = plain.iter().map(|name| name.to_lowercase()).collect();
        let (is_in_order, width) = (
            plain.is_sorted() && distinct.len() == plain.len(),
            rows.len().to_string().len().max(2),
        );
        for ((&row, name), number) in rows.iter().zip(plain).zip(1..) {
            names[row] = Some(if is_in_order {
                name
            } else {
                format!("{number:0width$}-{name}")
            });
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
