//! Decides which folder of the prompts dir holds a preset's overrides.
//!
//! Folders go by the preset's name, and presets can share a name. So a folder that we write in records its preset's
//! path, and a second preset of that name gets `<name>~<hash>`.

use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::memo::Fingerprint;
use crate::store::files::{self, FileError, folder_of, has_extension};
use crate::store::library::lookup;
use crate::store::{Folders, SavePlan};

/// The file that holds the path of a folder's preset, as one line.
const RECORD: &str = ".preset";

#[derive(Clone, Debug)]
pub struct PromptsDir {
    path: PathBuf,
    /// A built-in preset is recorded by the path that a copy of it would have here.
    library: PathBuf,
}

/// What a folder's record says, as one preset sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OverrideOwner {
    /// There is no record, so the folder applies by name.
    Unrecorded,
    ThisPreset,
    /// Nothing is at the recorded path. This preset may be the one that was there.
    Missing(PathBuf),
    Other(PathBuf),
}

/// A folder of overrides, as one preset sees it. It need not exist.
#[derive(Clone, Debug)]
pub struct OverrideFolder {
    pub path: PathBuf,
    /// As it was when the folder was looked up.
    pub owner: OverrideOwner,
    preset: PathBuf,
    dir: PromptsDir,
}

impl PromptsDir {
    pub fn new(path: &Path, folders: &Folders) -> Self {
        Self {
            path: path.to_owned(),
            library: folders.library(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder that the preset called `name`, at the path `preset`, reads and writes.
    pub fn folder_for(&self, name: &str, preset: &Path) -> OverrideFolder {
        let namesakes = self.namesakes(name, preset);
        let by_name = &namesakes[0];

        if let Some(own) = namesakes.iter().find(|folder| folder.is_recorded()) {
            return own.clone();
        }
        if by_name.owner == OverrideOwner::Unrecorded && by_name.has_overrides() {
            return by_name.clone();
        }
        match left_behind_by_move(&namesakes) {
            Some(folder) => folder.clone(),
            None => by_name.or_alternative(),
        }
    }

    /// Where overrides can be put for a preset that is about to be given this name and path.
    pub fn vacant_folder_for(
        &self,
        name: &str,
        preset: &Path,
    ) -> Result<OverrideFolder, FileError> {
        let namesakes = self.namesakes(name, preset);
        let by_name = &namesakes[0];
        let folder = match namesakes.iter().find(|folder| folder.is_recorded()) {
            Some(own) => own.clone(),
            None if by_name.owner == OverrideOwner::Unrecorded => by_name.clone(),
            None => by_name.or_alternative(),
        };

        if folder.has_overrides() {
            return Err(FileError::new(
                &folder.path,
                "overrides for a preset of that name are there already; move them away first",
            ));
        }
        Ok(folder)
    }

    /// The folder called `name`, and then those that other presets of that name were given.
    pub fn namesakes(&self, name: &str, preset: &Path) -> Vec<OverrideFolder> {
        let name = encoded(name);
        let prefix = format!("{name}~");
        let mut folders = vec![self.look_at(self.path.join(&name), preset)];

        for path in files::entries(&self.path) {
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            if file_name.strip_prefix(&prefix).is_some_and(is_hash) {
                folders.push(self.look_at(path, preset));
            }
        }
        folders
    }

    /// Finds the folder of a preset whose name is not known, because it does not open.
    pub fn recorded_for(&self, preset: &Path) -> Option<OverrideFolder> {
        files::entries(&self.path)
            .into_iter()
            .map(|path| self.look_at(path, preset))
            .find(OverrideFolder::is_recorded)
    }

    pub fn look_at(&self, path: PathBuf, preset: &Path) -> OverrideFolder {
        let preset = resolved(preset);
        OverrideFolder {
            owner: self.owner_of(&path, &preset),
            path,
            preset,
            dir: self.clone(),
        }
    }

    fn owner_of(&self, folder: &Path, preset: &Path) -> OverrideOwner {
        let Some(recorded) = read_record(&folder.join(RECORD)) else {
            return OverrideOwner::Unrecorded;
        };
        let recorded = resolved(&self.base().join(recorded));

        // A path that cannot be looked at is not known to be empty.
        let exists = recorded.try_exists().unwrap_or(true);
        if recorded == preset {
            OverrideOwner::ThisPreset
        } else if exists || self.is_built_in(&recorded) {
            OverrideOwner::Other(recorded)
        } else {
            OverrideOwner::Missing(recorded)
        }
    }

    fn is_built_in(&self, preset: &Path) -> bool {
        lookup::built_in_paths(&self.library).any(|path| resolved(&path) == preset)
    }

    /// Paths below this are recorded relative to it, so that each copy of a project keeps its own overrides.
    fn base(&self) -> PathBuf {
        folder_of(&resolved(&self.path)).to_owned()
    }
}

impl OverrideFolder {
    /// Whether its record names the preset that it was looked up for.
    pub fn is_recorded(&self) -> bool {
        self.owner == OverrideOwner::ThisPreset
    }

    /// The markdown files in it, in name order.
    pub fn override_files(&self) -> Vec<PathBuf> {
        let mut paths = files::entries(&self.path);
        paths.retain(|path| has_extension(path, "md") && !files::stem(path).starts_with('.'));
        paths
    }

    pub fn has_overrides(&self) -> bool {
        !self.override_files().is_empty()
    }

    /// The same folder, with its record read again.
    pub fn refreshed(&self) -> Self {
        self.dir.look_at(self.path.clone(), &self.preset)
    }

    pub fn record_path(&self) -> PathBuf {
        self.path.join(RECORD)
    }

    /// The content of a record that makes the folder this preset's.
    pub fn record_bytes(&self) -> Vec<u8> {
        let base = self.dir.base();
        let path = match self.preset.strip_prefix(&base) {
            Ok(_) if self.preset == base => Path::new("."),
            Ok(relative) if base.parent().is_some() => relative,
            _ => &self.preset,
        };
        [path.as_os_str().as_encoded_bytes(), b"\n"].concat()
    }

    /// Plans the record that makes the folder this preset's.
    pub fn plan_record(&self, plan: &mut SavePlan) -> Result<(), FileError> {
        plan.write_without_copy(&self.record_path(), self.record_bytes())?;
        Ok(())
    }

    /// The folder beside this one that the preset gets when this one is taken.
    pub fn alternative(&self) -> Self {
        let hash = Fingerprint::of(self.preset.as_os_str().as_encoded_bytes()).short() as u32;
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();

        // The first may belong to a preset that was at this path and has moved on.
        let mut offset = 0;
        loop {
            let path = self
                .path
                .with_file_name(format!("{name}~{:08x}", hash.wrapping_add(offset)));
            let folder = self.dir.look_at(path, &self.preset);
            if matches!(
                folder.owner,
                OverrideOwner::Unrecorded | OverrideOwner::ThisPreset
            ) {
                return folder;
            }
            offset += 1;
        }
    }

    fn or_alternative(&self) -> Self {
        if matches!(self.owner, OverrideOwner::Other(_)) || self.has_overrides() {
            self.alternative()
        } else {
            self.clone()
        }
    }
}

/// Of the folders whose presets are missing, the one whose path ended most like this preset's. A tie chooses none.
fn left_behind_by_move(namesakes: &[OverrideFolder]) -> Option<&OverrideFolder> {
    let mut candidates = Vec::new();
    for folder in namesakes {
        if let OverrideOwner::Missing(old_path) = &folder.owner
            && folder.has_overrides()
        {
            candidates.push((common_ending(old_path, &folder.preset), folder));
        }
    }

    candidates.sort_by_key(|(likeness, _)| *likeness);
    match candidates[..] {
        [.., (second, _), (best, _)] if second == best => None,
        [.., (_, folder)] => Some(folder),
        [] => None,
    }
}

/// A path whose links go round in a circle stands for itself.
fn resolved(path: &Path) -> PathBuf {
    files::resolved(path).unwrap_or_else(|| path.to_owned())
}

/// How many components two paths share at their ends.
fn common_ending(a: &Path, b: &Path) -> usize {
    a.components()
        .rev()
        .zip(b.components().rev())
        .take_while(|(a, b)| a == b)
        .count()
}

fn is_hash(text: &str) -> bool {
    text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn read_record(path: &Path) -> Option<PathBuf> {
    // Reading a named pipe would wait for ever.
    if !path.is_file() {
        return None;
    }
    let bytes = fs::read(path).ok()?;
    let line = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    if line.is_empty() || line.contains(&0) {
        return None;
    }

    #[cfg(unix)]
    let recorded = <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(line);
    #[cfg(not(unix))]
    let recorded = String::from_utf8_lossy(line).into_owned();
    Some(PathBuf::from(recorded))
}

/// Percent-encodes a name so that it is one harmless component of a path on any system.
pub fn encoded(name: &str) -> String {
    if name.is_empty() {
        return "%".to_owned();
    }

    let mut safe = String::new();
    for (at, c) in name.char_indices() {
        if c.is_control() || r#"/\:*?"<>|%"#.contains(c) || (c == '.' && at == 0) {
            safe.extend(utf8_percent_encode(&c.to_string(), NON_ALPHANUMERIC));
        } else {
            safe.push(c);
        }
    }

    // A file's name has at most 255 bytes, with its ending.
    if safe.len() + ".md".len() > 255 {
        safe.truncate(safe.floor_char_boundary(200));
        safe += &format!("~{:016x}", Fingerprint::of(name).short());
    }
    safe
}
