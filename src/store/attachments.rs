//! Reads the files that prompts attach with `![[file]]`. None lies outside the preset's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{LoadedScene, PresetFile, files};
use crate::formats::media::read_attachment;
use crate::model::{Media, Preset, attachment_uses};

/// How many files a picker lists, and how far down it looks.
const MAX_LISTED: usize = 5000;
const MAX_LEVELS: usize = 4;

fn names(preset: &Preset) -> impl Iterator<Item = &str> {
    let items = preset.items.iter().filter(|_| !preset.flat);
    items.flat_map(|item| attachment_uses(item.text_in_force())).map(|(_, name)| name)
}

impl LoadedScene {
    /// Brings the scene's attachments into line with the texts. Returns whether that changed them.
    pub fn attach(&mut self, file: &PresetFile, preset: &Preset) -> bool {
        let trees: Vec<Arc<Preset>> = self.scene.casting.values().filter_map(|casting| casting.tree.clone()).collect();
        let own: BTreeSet<&str> = names(preset).collect();
        let wanted: BTreeSet<&str> = trees.iter().flat_map(|tree| names(tree)).chain(own.iter().copied()).collect();
        if wanted.iter().copied().eq(self.scene.attached.keys().map(String::as_str)) {
            return false;
        }
        let (known, home) = (std::mem::take(&mut self.scene.attached), file.home());
        let mut read = |name: &str| -> Result<Media, String> {
            if !own.contains(name) {
                // A card comes from a stranger, and has no claim on the files beside the preset.
                return Err("the card does not hold that file".to_owned());
            }
            let path = files::inside(&home, name).ok_or("it is outside the preset's folder; move it inside")?;
            self.paths.push(path.clone());
            if !path.is_file() {
                return Err(format!("there is no such file in {}", home.display()));
            }
            Ok(read_attachment(name, &files::read(&path).map_err(|error| error.fault.message)?))
        };
        let attached =
            wanted.iter().map(|&name| (name.to_owned(), known.get(name).cloned().unwrap_or_else(|| read(name))));
        self.scene.attached = Arc::new(attached.collect());
        true
    }
}

impl PresetFile {
    /// The files that a prompt could attach, the nearest first, each with its size.
    pub fn attachable(&self) -> Vec<(String, u64)> {
        let home = self.home();
        let is_plain = |path: &PathBuf| !path.is_symlink() && !files::stem(path).starts_with('.');
        let below = |folders: &Vec<PathBuf>| {
            Some(folders.iter().flat_map(|folder| files::entries(folder)).filter(is_plain).take(MAX_LISTED).collect())
        };
        let listed = |path: &Path| {
            let name = path.strip_prefix(&home).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
            let is_nameable = attachment_uses(&format!("![[{name}]]")).any(|(_, found)| found == name);
            Some((name, path.metadata().ok().filter(|file| file.is_file() && is_nameable && path != self.path)?.len()))
        };
        let levels = std::iter::successors(Some(vec![home.clone()]), below).skip(1).take(MAX_LEVELS);
        levels.flatten().filter_map(|path| listed(&path)).take(MAX_LISTED).collect()
    }
}
