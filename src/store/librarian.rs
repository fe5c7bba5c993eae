//! Keeps the library: lists, adds, copies, renames and removes presets. Their overrides go where they go.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::bookmarks::{self, key};
use super::files::{self, FileError, folder_of, stem};
use super::naming::renamed;
use super::{PresetFile, Selection, library, overrides};
use crate::formats::{PresetFormat, secrets, toml_named};
use crate::model::attachment_uses;

const BLANK: &str = include_str!("../../presets/blank.toml");
/// Beside removed presets, and beside their overrides: a folder for each removal, named by its time.
const REMOVED: &str = ".removed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Shelf {
    #[strum(to_string = "SillyTavern")]
    Tavern,
    #[strum(to_string = "library")]
    Library,
    #[strum(to_string = "built in")]
    BuiltIn,
}

#[derive(Clone)]
pub struct Listed {
    pub name: String,
    pub shelf: Shelf,
    /// `None` if it is built in.
    pub path: Option<PathBuf>,
}

impl Listed {
    /// What opens it from any working folder.
    pub fn key(&self) -> String {
        self.path.as_deref().map_or_else(|| self.name.clone(), key)
    }
}

#[derive(Clone)]
pub struct Removal {
    pub name: String,
    pub time: Timestamp,
    /// Where the preset is kept meanwhile.
    kept: PathBuf,
}

/// What an exported preset holds, or lacks, that its reader would not expect.
pub struct Exported {
    /// The keys of its secrets, whether or not they were stripped.
    pub secrets: Vec<String>,
    pub overrides: usize,
}

fn relocate(from: &Path, to: &Path) -> Result<(), FileError> {
    fs::create_dir_all(folder_of(to))
        .and_then(|()| fs::rename(from, to))
        .map_err(|error| FileError::io(from, "move", &error))
}

/// Links to folders are not followed.
fn copy_folder(from: &Path, to: &Path) -> Result<(), FileError> {
    files::entries(from).into_iter().try_for_each(|path| {
        let target = to.join(path.file_name().unwrap_or_default());
        match path.is_dir() {
            true if path.is_symlink() => Ok(()),
            true => copy_folder(&path, &target),
            false => files::write_new(&target, &files::read(&path)?),
        }
    })
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().into_owned()
}

impl PresetFile {
    fn named(&self, text: String, name: &str) -> Result<String, FileError> {
        match self.document.format {
            PresetFormat::Toml => toml_named(&text, name).map_err(FileError::of(&self.path)),
            _ => Ok(text),
        }
    }

    /// Its text with its `file` texts written into it, so that a copy needs none of them.
    fn standing_alone(&self) -> Result<String, FileError> {
        let mut whole = self.saved.clone();
        whole.items.iter_mut().filter(|item| item.file.is_some()).for_each(|item| Arc::make_mut(item).file = None);
        self.written(&whole)
    }

    /// Writes `text` as a new preset, and puts the files that its prompts attach beside it.
    fn write_copy(&self, text: &str, path: &Path) -> Result<(), FileError> {
        let items = self.saved.items.iter().filter(|_| !self.saved.flat);
        let mut copies = Vec::new();
        for (_, name) in items.flat_map(|item| attachment_uses(&item.text)) {
            let Some(from) = files::inside(&self.home(), name).filter(|from| from.is_file()) else { continue };
            fs::create_dir_all(folder_of(path)).map_err(|error| FileError::io(path, "write", &error))?;
            let Some(to) = files::inside(folder_of(path), name) else { continue };
            let bytes = files::read(&from)?;
            if !to.exists() {
                copies.push((to, bytes));
            } else if files::read(&to)? != bytes {
                return Err(FileError::new(&to, "the preset attaches another file of this name; rename one of them"));
            }
        }
        files::write_new(path, &self.document.file.encode(text))?;
        copies.into_iter().try_for_each(|(to, bytes)| files::write_atomically(&to, &bytes))
    }

    /// The keys under which a copy would hold secrets.
    pub fn secret_keys(&self) -> Result<Vec<String>, FileError> {
        let text = self.standing_alone()?;
        let mut keys: Vec<String> = secrets::list(&text).iter().map(|secret| secret.key.to_owned()).collect();
        keys.dedup();
        Ok(keys)
    }

    /// Writes the preset as it is saved, without its overrides, to a new file or into a folder.
    pub fn export(&self, to: &Path, strips_secrets: bool) -> Result<(PathBuf, Exported), FileError> {
        let path = if to.is_dir() { to.join(self.path.file_name().unwrap_or_default()) } else { to.to_owned() };
        let ending = self.document.format.extension();
        if !files::has_extension(&path, ending) {
            let message = format!("end the name in .{ending}; `promptree convert` writes other kinds of preset");
            return Err(FileError::new(&path, message));
        }
        let text = self.standing_alone()?;
        self.write_copy(&if strips_secrets { secrets::stripped(&text) } else { text }, &path)?;
        let overrides = self.saved.items.iter().filter(|item| item.override_text.is_some()).count();
        Ok((path, Exported { secrets: self.secret_keys()?, overrides }))
    }
}

impl Selection {
    /// In the order in which a name is looked for.
    pub fn presets(&self) -> Result<Vec<Listed>, FileError> {
        let stored = |path: PathBuf| {
            let shelf = if path.starts_with(self.folders.library()) { Shelf::Library } else { Shelf::Tavern };
            Listed { name: stem(&path), shelf, path: Some(path) }
        };
        let mut listed: Vec<Listed> = library::named_presets(&self.folders, &self.tavern()?).map(stored).collect();
        for (name, _) in library::BUILT_IN {
            if listed.iter().all(|own| own.name != name) {
                listed.push(Listed { name: name.to_owned(), shelf: Shelf::BuiltIn, path: None });
            }
        }
        Ok(listed)
    }

    /// For a new preset beside `neighbour`. Two there cannot share a name, whatever their kinds.
    fn free_path(&self, neighbour: &Path, name: &str, extension: &str) -> Result<PathBuf, FileError> {
        let path = renamed(neighbour, name, extension)?;
        let mut stored = self.presets()?.into_iter().filter_map(|listed| listed.path);
        match stored.find(|other| stem(other) == stem(&path) && folder_of(other) == folder_of(&path)) {
            Some(other) => Err(FileError::new(&other, "it has that name already; choose another")),
            None => Ok(path),
        }
    }

    fn in_library(&self, name: &str, extension: &str) -> Result<PathBuf, FileError> {
        self.free_path(&self.folders.library().join("new"), name, extension)
    }

    /// Where the overrides of `file` are, and where they belong once it is called `name`. `None` if nothing is to move.
    fn override_route(&self, file: &PresetFile, name: &str) -> Result<Option<[PathBuf; 2]>, FileError> {
        let folder = |name: &str| Some(overrides::folder_for(self.prompts_dir.as_deref()?, name));
        match folder(&file.saved.name).zip(folder(name)).filter(|(from, to)| from != to && from.exists()) {
            Some((_, to)) if !files::entries(&to).is_empty() => {
                Err(FileError::new(&to, "overrides for a preset of that name are there already; move them away first"))
            }
            route => Ok(route.map(Into::into)),
        }
    }

    /// Whether another preset would lose its overrides with this one's.
    fn shares_overrides(&self, file: &PresetFile) -> Result<bool, FileError> {
        let is_other = |listed: &Listed| listed.path.is_some() && listed.key() != file.key();
        Ok(self.presets()?.iter().any(|listed| listed.name == file.saved.name && is_other(listed)))
    }

    /// Only what is in the library or the user's folder is ours to rename or remove.
    fn check_shelved(&self, file: &PresetFile) -> Result<(), FileError> {
        let cause = match self.presets()?.iter().any(|listed| listed.key() == file.key()) {
            _ if file.is_built_in => "it is built in; duplicate it to have a copy of your own",
            false => "it is not in the library or the --tavern folder",
            true if self.prompts_dir.is_none() => "its overrides have to go with it; leave out --no-overrides",
            true => return Ok(()),
        };
        Err(FileError::new(if file.is_built_in { file.saved.name.as_ref() } else { &file.path }, cause))
    }

    pub fn new_preset(&self, name: &str) -> Result<PathBuf, FileError> {
        let path = self.in_library(name, "toml")?;
        files::write_new(&path, BLANK.as_bytes()).map(|()| path)
    }

    /// Puts a copy in the library. Under a new name, it gets a copy of the overrides too.
    pub fn copy_to_library(&self, file: &PresetFile, name: Option<&str>) -> Result<PathBuf, FileError> {
        let path = self.in_library(name.unwrap_or(&stem(&file.path)), file.document.format.extension())?;
        let (mut text, mut route) = (file.standing_alone()?, None);
        if name.is_some() {
            (text, route) = (file.named(text, &stem(&path))?, self.override_route(file, &stem(&path))?);
        }
        file.write_copy(&text, &path)?;
        route.map_or(Ok(()), |[from, to]| copy_folder(&from, &to)).map(|()| path)
    }

    /// A name for a duplicate that no preset has.
    pub fn name_for_copy(&self, file: &PresetFile) -> Result<String, FileError> {
        let (taken, first) = (self.presets()?, format!("{} copy", stem(&file.path)));
        let mut names = [first.clone()].into_iter().chain((2..).map(|number| format!("{first} {number}")));
        Ok(names.find(|name| taken.iter().all(|listed| listed.name != *name)).unwrap_or_default())
    }

    /// Its overrides, pins, drafts and earlier saves follow it.
    pub fn rename_preset(&self, file: &PresetFile, name: &str) -> Result<PathBuf, FileError> {
        self.check_shelved(file)?;
        let path = self.free_path(&file.path, name, &extension(&file.path))?;
        let (route, is_shared) = (self.override_route(file, &stem(&path))?, self.shares_overrides(file)?);
        let (known_as, text) = (file.key(), file.named(file.text.to_string(), &stem(&path))?);
        let states = ["saves", "drafts"].map(|kind| (kind, self.folders.state_of(kind, &file.path)));
        relocate(&file.path, &path)?;
        if *text != *file.text {
            let written = files::write_atomically(&path, &file.document.file.encode(&text));
            written.inspect_err(|_| _ = relocate(&path, &file.path))?;
        }
        route.map_or(Ok(()), |[from, to]| if is_shared { copy_folder(&from, &to) } else { relocate(&from, &to) })?;
        for (kind, folder) in states.into_iter().filter(|(_, folder)| folder.exists()) {
            relocate(&folder, &self.folders.state_of(kind, &path))?;
        }
        bookmarks::follow_rename(&self.folders, &known_as, &path).map(|()| path)
    }

    /// Moves it and its overrides aside, where `restore` finds them. A preset that does not open can be removed too.
    pub fn remove_preset(&self, wanted: &str) -> Result<Removal, FileError> {
        let opened = Self { preset: wanted.to_owned(), ..self.clone() }.open_preset();
        let path = match &opened {
            Ok(file) => self.check_shelved(file).map(|()| file.path.clone())?,
            Err(error) if self.presets()?.iter().any(|listed| listed.key() == key(&error.path)) => error.path.clone(),
            Err(error) => return Err(error.clone()),
        };
        let time = Timestamp::now();
        let aside = |path: &Path| {
            let folder = folder_of(path).join(REMOVED).join(format!("{:017}", time.as_microsecond()));
            folder.join(path.file_name().unwrap_or_default())
        };
        let own = opened.as_ref().ok().filter(|file| self.shares_overrides(file) == Ok(false));
        let own = own.and_then(PresetFile::overrides_folder).filter(|folder| folder.exists());
        relocate(&path, &aside(&path))?;
        own.map_or(Ok(()), |folder| relocate(folder, &aside(folder)))?;
        Ok(Removal { name: stem(&path), time, kept: aside(&path) })
    }

    /// Newest first.
    pub fn removals(&self) -> Result<Vec<Removal>, FileError> {
        let shelves = self.tavern()?.folder("OpenAI Settings").into_iter().chain([self.folders.library()]);
        let removal = |folder: PathBuf| {
            let time = Timestamp::from_microsecond(stem(&folder).parse().ok()?).ok()?;
            files::entries(&folder).pop().map(|kept| Removal { name: stem(&kept), time, kept })
        };
        let mut removals: Vec<Removal> =
            shelves.flat_map(|shelf| files::entries(&shelf.join(REMOVED))).filter_map(removal).collect();
        removals.sort_by_key(|removal| std::cmp::Reverse(removal.time));
        Ok(removals)
    }

    pub fn restore(&self, removal: &Removal) -> Result<PathBuf, FileError> {
        let home = |kept: &Path| kept.ancestors().nth(3).unwrap_or(kept).join(kept.file_name().unwrap_or_default());
        let time = folder_of(&removal.kept).file_name().unwrap_or_default();
        let overrides = self.prompts_dir.iter().flat_map(|dir| files::entries(&dir.join(REMOVED).join(time)));
        let kept: Vec<PathBuf> = [removal.kept.clone()].into_iter().chain(overrides).collect();
        if let Some(taken) = kept.iter().map(|kept| home(kept)).find(|path| path.symlink_metadata().is_ok()) {
            return Err(FileError::new(&taken, "it is in the way of what was removed; rename it first"));
        }
        for path in &kept {
            relocate(path, &home(path))?;
            // These go only if they are empty.
            path.ancestors().skip(1).take(2).for_each(|folder| _ = fs::remove_dir(folder));
        }
        Ok(home(&removal.kept))
    }
}

impl Exported {
    /// What the user should know before sharing it. `remedy` is how to leave secrets out.
    pub fn cautions(&self, were_stripped: bool, remedy: &str) -> Vec<String> {
        let keys = self.secrets.join(", ");
        let secrets = match were_stripped {
            true => format!("secrets were taken out of: {keys}"),
            false => format!("it holds secrets, in: {keys}; {remedy}"),
        };
        let overrides = format!("it has the preset's own texts, and not the overrides in force ({})", self.overrides);
        (!keys.is_empty()).then_some(secrets).into_iter().chain((self.overrides > 0).then_some(overrides)).collect()
    }
}
