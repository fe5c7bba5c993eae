//! Markdown files that each replace one prompt's text: `<prompts dir>/<preset name>/<item id>.md`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::files::{self, has_extension, read_text, read_text_if_any};
use crate::formats::markdown;
use crate::model::{Diagnostic, Item, ItemId, Preset, ProblemCode};

/// A name that is one harmless component of a path on any system.
fn encoded(name: &str) -> String {
    let encode = |(at, c): (usize, char)| {
        let is_unsafe = c.is_control() || r#"/\:*?"<>|%"#.contains(c) || (c == '.' && at == 0);
        if is_unsafe {
            utf8_percent_encode(c.encode_utf8(&mut [0; 4]), NON_ALPHANUMERIC).to_string()
        } else {
            c.into()
        }
    };
    if name.is_empty() {
        "%".to_owned()
    } else {
        name.char_indices().map(encode).collect()
    }
}

pub fn folder_for(prompts_dir: &Path, preset_name: &str) -> PathBuf {
    prompts_dir.join(encoded(preset_name))
}

#[derive(Clone, Debug)]
pub struct Overrides {
    pub folder: PathBuf,
    /// The file that each override was read from.
    found: BTreeMap<ItemId, PathBuf>,
}

impl Overrides {
    /// Puts each file's text on its item.
    pub fn read(prompts_dir: &Path, preset: &mut Preset, notices: &mut Vec<Diagnostic>) -> Self {
        let folder = folder_for(prompts_dir, &preset.name);
        let mut overrides = Self {
            found: BTreeMap::new(),
            folder,
        };
        let is_hidden = |path: &Path| files::stem(path).starts_with('.');
        let mut paths: Vec<PathBuf> = files::entries(&overrides.folder)
            .into_iter()
            .filter(|path| has_extension(path, "md") && !is_hidden(path))
            .collect();
        // A file named by id wins over one named by name.
        paths.sort_by_cached_key(|path| keys(path).iter().all(|key| preset.item(key).is_none()));
        for path in paths {
            match overrides.adopt(&path, preset) {
                Ok(item) => notices.extend(overrides.check_base(item)),
                Err(problem) => notices.push(problem),
            }
        }
        overrides
    }

    fn adopt<'p>(&mut self, path: &Path, preset: &'p mut Preset) -> Result<&'p Item, Diagnostic> {
        let unused = |cause: String| {
            Diagnostic::new(
                ProblemCode::OverrideUnused,
                format!("{} is not used: {cause}", path.display()),
            )
        };
        let matches = keys(path)
            .iter()
            .map(|key| preset.lookup(key))
            .find(|items| !items.is_empty())
            .unwrap_or_default();
        let id = match matches[..] {
            [item] if !item.has_text() => {
                return Err(unused("that item has no text of its own".to_owned()).about(&item.id));
            }
            [item] => item.id.clone(),
            [] => {
                return Err(unused(
                    "it matches no item's id or name; rename or remove it".to_owned(),
                ));
            }
            _ => {
                return Err(unused(format!(
                    "{} items have that name; name the file by the id of one",
                    matches.len()
                )));
            }
        };
        if let Some(other) = self.found.get(&id) {
            return Err(unused(format!("{} overrides the same item", other.display())).about(&id));
        }
        self.found.insert(id.clone(), path.to_owned());
        let file = read_text(path).map_err(|error| unused(error.fault.message).about(&id))?;
        let index = preset.index_of(&id).unwrap_or_default();
        Arc::make_mut(&mut preset.items[index]).override_text = Some(markdown::read(&file).into());
        Ok(&preset.items[index])
    }

    fn check_base(&self, item: &Item) -> Option<Diagnostic> {
        let path = self.base_path(&item.id);
        let has_changed = self.replaced(&item.id)? != item.text.replace("\r\n", "\n");
        let message = format!(
            "the preset's own text has changed since this override was saved; the text it replaced is in {}",
            path.display()
        );
        has_changed.then(|| Diagnostic::new(ProblemCode::OverrideStale, message).about(&item.id))
    }

    /// The text that an item's override replaced, if that was kept.
    pub fn replaced(&self, id: &ItemId) -> Option<String> {
        Some(markdown::read(
            &read_text_if_any(&self.base_path(id)).ok()??,
        ))
    }

    /// Where an item's override is, or would go.
    pub fn path(&self, id: &ItemId) -> PathBuf {
        self.found
            .get(id)
            .cloned()
            .unwrap_or_else(|| self.path_by_id(id))
    }

    pub fn path_by_id(&self, id: &ItemId) -> PathBuf {
        self.folder.join(encoded(id) + ".md")
    }

    /// Where the text that it replaced is kept.
    pub fn base_path(&self, id: &ItemId) -> PathBuf {
        self.folder.join(".base").join(encoded(id) + ".md")
    }

    /// The folder, and the files in it that are links to somewhere else.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        [self.folder.clone()].into_iter().chain(
            self.found
                .values()
                .filter(|path| path.is_symlink())
                .cloned(),
        )
    }
}

/// What a file's name may stand for: decoded, or as it is.
fn keys(path: &Path) -> [String; 2] {
    let stem = files::stem(path);
    [
        percent_decode_str(&stem).decode_utf8_lossy().into_owned(),
        stem,
    ]
}
