//! The user's folders, and `config.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use directories::{BaseDirs, ProjectDirs};
use serde::Deserialize;

use super::SavePlan;
use super::endpoints::{Endpoint, SendConfig};
use super::files::{FileError, read_text_if_any, stem};
use crate::formats::native::patch_toml;
use crate::formats::{Decoded, Fault, parse_toml};
use crate::memo::Fingerprint;
use crate::model::ModelFacts;

#[derive(Clone, Debug)]
pub struct Folders {
    pub config: PathBuf,
    pub state: PathBuf,
}

impl Folders {
    /// The system's usual folders, unless a variable names another. Only Linux has such variables of its own.
    pub fn of_user() -> Option<Self> {
        let usual = ProjectDirs::from("", "", "promptree")?;
        let named_by = |variable: &str, usual: &Path| match std::env::var_os(variable) {
            Some(folder) if !folder.is_empty() => PathBuf::from(folder),
            _ => usual.to_owned(),
        };

        let state = usual.state_dir().unwrap_or(usual.data_local_dir());
        Some(Self {
            config: named_by("PROMPTREE_CONFIG_DIR", usual.config_dir()),
            state: named_by("PROMPTREE_STATE_DIR", state),
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn library(&self) -> PathBuf {
        self.config.join("presets")
    }

    pub fn themes(&self) -> PathBuf {
        self.config.join("themes")
    }

    pub fn clipboard(&self) -> PathBuf {
        self.state.join("clipboard.json")
    }

    /// Where things of one `kind` are kept for the preset at `path`.
    pub(super) fn state_of(&self, kind: &str, path: &Path) -> PathBuf {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let label: String = stem(&real)
            .chars()
            .filter(|c| c.is_alphanumeric())
            .take(24)
            .collect();
        let hash = Fingerprint::of(real.as_os_str().as_encoded_bytes()).short();

        self.state.join(kind).join(format!("{label}-{hash:016x}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Colors {
    #[serde(rename = "none")]
    None,
    #[serde(rename = "16")]
    Sixteen,
    #[serde(rename = "256")]
    Indexed,
    #[serde(rename = "truecolor")]
    True,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub autosave: bool,
    pub theme: Option<String>,
    pub mouse: Option<bool>,
    /// Draw with ASCII characters only. `None` follows the locale.
    pub ascii: Option<bool>,
    /// `None` follows the environment.
    pub colors: Option<Colors>,
    /// SillyTavern's folder, for when no flag names one.
    tavern: Option<PathBuf>,
    pub prompts: PromptsConfig,
    pub privacy: PrivacyConfig,
    /// By the name of the action.
    pub keys: BTreeMap<String, Keys>,
    /// By the models' names.
    models: BTreeMap<String, ModelFacts>,
    /// The endpoint to use when no flag says where to send.
    pub endpoint: Option<String>,
    pub endpoints: BTreeMap<String, Endpoint>,
    pub send: SendConfig,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PromptsConfig {
    dir: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PrivacyConfig {
    pub counts_only: bool,
    pub leave_out: Vec<String>,
}

/// The config's entries for models, and the folder that their paths start from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelTable {
    folder: PathBuf,
    pub(super) entries: BTreeMap<String, ModelFacts>,
}

impl ModelTable {
    pub(super) fn path_of(&self, given: &Path) -> PathBuf {
        self.folder.join(expand_home(given))
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "expected a key in quotes, or a list of them")]
pub enum Keys {
    One(String),
    Several(Vec<String>),
}

impl Keys {
    pub fn names(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

impl Config {
    pub fn load(folders: &Folders) -> Result<Self, FileError> {
        let path = folders.config_file();
        match read_text_if_any(&path)? {
            Some(file) => parse_toml(&file.text).map_err(FileError::of(&path)),
            None => Ok(Self::default()),
        }
    }

    /// Sets one of the file's top-level keys, and leaves the rest of its text as it is.
    pub fn keep(folders: &Folders, key: &str, value: &str) -> Result<(), FileError> {
        Self::change(folders, |table| {
            _ = table.insert(key.to_owned(), value.into())
        })
    }

    pub(super) fn change(
        folders: &Folders,
        change: impl FnOnce(&mut toml::Table),
    ) -> Result<(), FileError> {
        let path = folders.config_file();
        let mut plan = SavePlan::new(folders);
        let bytes = plan.read(&path)?.unwrap_or_default();

        let changed = changed_file(&bytes, change).map_err(FileError::of(&path))?;
        plan.write(&path, changed)?;
        plan.run().map_err(|error| error.at(&path))
    }

    pub fn models(&self, folders: &Folders) -> ModelTable {
        ModelTable {
            folder: folders.config.clone(),
            entries: self.models.clone(),
        }
    }

    pub fn tavern(&self, folders: &Folders) -> Option<PathBuf> {
        self.tavern
            .as_deref()
            .map(|folder| folders.config.join(expand_home(folder)))
    }

    pub fn prompts_dir(&self, folders: &Folders) -> PathBuf {
        let dir = self.prompts.dir.as_deref().unwrap_or(Path::new("prompts"));
        folders.config.join(expand_home(dir))
    }
}

fn changed_file(bytes: &[u8], change: impl FnOnce(&mut toml::Table)) -> Result<Vec<u8>, Fault> {
    let file = Decoded::new(bytes)?;
    let old: toml::Table = parse_toml(&file.text)?;
    let mut new = old.clone();
    change(&mut new);

    let text = if file.text.is_empty() {
        new.to_string()
    } else {
        patch_toml(&file.text, &old, &new)?
    };
    Ok(file.encode(&text))
}

/// Puts the user's home folder in place of a leading `~`.
pub fn expand_home(path: &Path) -> PathBuf {
    if let Ok(rest) = path.strip_prefix("~")
        && let Some(user) = BaseDirs::new()
    {
        return user.home_dir().join(rest);
    }
    path.to_owned()
}

/// The reverse of `expand_home`.
pub fn abbreviate_home(path: &Path) -> PathBuf {
    if let Some(user) = BaseDirs::new()
        && let Ok(rest) = path.strip_prefix(user.home_dir())
    {
        return Path::new("~").join(rest);
    }
    path.to_owned()
}
