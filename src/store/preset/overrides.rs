//! Markdown files that each replace one prompt's text: `<prompts dir>/<preset name>/<item id>.md`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::prompts_dir::{OverrideFolder, OverrideOwner, PromptsDir, encoded};
use crate::formats::markdown;
use crate::model::{Diagnostic, Item, ItemId, Preset, ProblemCode};
use crate::store::files::{self, read_text, read_text_if_any};

/// One preset's overrides.
#[derive(Clone, Debug)]
pub struct Overrides {
    pub folder: PathBuf,
    pub(in crate::store) location: OverrideFolder,
    /// The file that each override was read from.
    found: BTreeMap<ItemId, PathBuf>,
}

impl Overrides {
    /// Puts each file's text on its item in `preset`, which is kept at `preset_path`. It writes nothing.
    pub fn read(
        dir: &PromptsDir,
        preset_path: &Path,
        preset: &mut Preset,
        notices: &mut Vec<Diagnostic>,
    ) -> Self {
        let location = dir.folder_for(&preset.name, preset_path);
        let mut paths = location.override_files();
        if paths.is_empty() && !location.is_recorded() {
            for namesake in dir.namesakes(&preset.name, preset_path) {
                notices.extend(namesake_notice(&namesake, &location.path));
            }
        }

        let mut overrides = Self {
            folder: location.path.clone(),
            location,
            found: BTreeMap::new(),
        };
        // A file named by id wins over one named by name.
        paths.sort_by_cached_key(|path| keys(path).iter().all(|key| preset.item(key).is_none()));
        for path in paths {
            match overrides.adopt(&path, preset) {
                Ok(item) => notices.extend(overrides.staleness(item)),
                Err(problem) => notices.push(problem),
            }
        }
        overrides
    }

    fn adopt<'p>(&mut self, path: &Path, preset: &'p mut Preset) -> Result<&'p Item, Diagnostic> {
        let id = item_for(path, preset)?;
        if let Some(other) = self.found.get(&id) {
            let cause = format!("{} overrides the same item", other.display());
            return Err(unused(path, &cause).about(&id));
        }
        self.found.insert(id.clone(), path.to_owned());

        let file =
            read_text(path).map_err(|error| unused(path, &error.fault.message).about(&id))?;
        let index = preset.index_of(&id).unwrap_or_default();
        let item = Arc::make_mut(&mut preset.items[index]);
        item.override_text = Some(markdown::read(&file).into());
        Ok(item)
    }

    fn staleness(&self, item: &Item) -> Option<Diagnostic> {
        if self.replaced(&item.id)? == item.text.replace("\r\n", "\n") {
            return None;
        }
        let message = format!(
            "the preset's own text has changed since this override was saved; the text it replaced is in {}",
            self.base_path(&item.id).display()
        );
        Some(Diagnostic::new(ProblemCode::OverrideStale, message).about(&item.id))
    }

    /// The file that ties the folder to its preset, to be written with any override. `None` if it is right already.
    pub fn record(&self) -> Option<(PathBuf, Vec<u8>)> {
        if self.location.refreshed().is_recorded() {
            return None;
        }
        Some((self.location.record_path(), self.location.record_bytes()))
    }

    /// Whether another preset has taken the folder since it was read. Nothing may then be written in it.
    pub fn is_taken(&self) -> bool {
        matches!(self.location.refreshed().owner, OverrideOwner::Other(_))
    }

    /// The text that an item's override replaced, if that was kept.
    pub fn replaced(&self, id: &ItemId) -> Option<String> {
        let file = read_text_if_any(&self.base_path(id)).ok()??;
        Some(markdown::read(&file))
    }

    /// Where an item's override is, or would go.
    pub fn path(&self, id: &ItemId) -> PathBuf {
        match self.found.get(id) {
            Some(path) => path.clone(),
            None => self.path_by_id(id),
        }
    }

    pub fn path_by_id(&self, id: &ItemId) -> PathBuf {
        self.folder.join(encoded(id) + ".md")
    }

    /// Where the text that an item's override replaced is kept.
    pub fn base_path(&self, id: &ItemId) -> PathBuf {
        self.folder.join(".base").join(encoded(id) + ".md")
    }

    /// What to watch: the folder, and the files in it that are links to somewhere else.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let links = self.found.values().filter(|path| path.is_symlink());
        [&self.folder].into_iter().chain(links).cloned()
    }
}

fn unused(path: &Path, cause: &str) -> Diagnostic {
    let message = format!("{} is not used: {cause}", path.display());
    Diagnostic::new(ProblemCode::OverrideUnused, message)
}

/// Says why a folder that has the preset's name is passed over.
fn namesake_notice(namesake: &OverrideFolder, own_folder: &Path) -> Option<Diagnostic> {
    let cause = match &namesake.owner {
        _ if !namesake.has_overrides() => return None,
        OverrideOwner::Unrecorded | OverrideOwner::ThisPreset => return None,
        OverrideOwner::Other(preset) => format!(
            "its overrides belong to another preset of this name, {}; this one's go in {}",
            preset.display(),
            own_folder.display()
        ),
        OverrideOwner::Missing(preset) => format!(
            "its overrides belong to {}, one of several presets of this name that have moved; \
             if this is that preset, write its path in {}",
            preset.display(),
            namesake.record_path().display()
        ),
    };
    Some(unused(&namesake.path, &cause))
}

/// The item that an override's file is named after.
fn item_for(path: &Path, preset: &Preset) -> Result<ItemId, Diagnostic> {
    let mut matches = keys(path)
        .iter()
        .map(|key| preset.lookup(key))
        .find(|items| !items.is_empty())
        .unwrap_or_default();

    // The name for a very long id is shortened, and cannot be decoded.
    let stem = files::stem(path);
    if matches.is_empty() && stem.contains('~') {
        let items = preset.items.iter().map(|item| &**item);
        matches.extend(items.filter(|item| encoded(&item.id) == stem));
    }

    match matches[..] {
        [item] if item.has_text() => Ok(item.id.clone()),
        [item] => Err(unused(path, "that item has no text of its own").about(&item.id)),
        [] => Err(unused(
            path,
            "it matches no item's id or name; rename or remove it",
        )),
        _ => {
            let count = matches.len();
            let cause = format!("{count} items have that name; name the file by the id of one");
            Err(unused(path, &cause))
        }
    }
}

/// What a file's name may stand for: decoded, or as it is.
fn keys(path: &Path) -> [String; 2] {
    let stem = files::stem(path);
    let decoded = percent_decode_str(&stem).decode_utf8_lossy().into_owned();
    [decoded, stem]
}
