//! Finds the limits file that governs each prompt, and the limits in it that guard nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::walk::{entries, relative_path};
use crate::formats::collection::FileKind;
use crate::formats::limits::{self, LIMITS_FILE, LimitRule};
use crate::model::Ceiling;
use crate::store::files::{self, FileError, folder_of};

/// A ceiling, and where it is written.
#[derive(Clone)]
pub struct Limit {
    pub ceiling: Ceiling,
    pub pattern: String,
}

/// A limit that nothing was held against, and that is not for a file elsewhere either.
pub struct IdleLimit {
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
}

struct LimitsFile {
    /// The real folder that its patterns start from.
    home: PathBuf,
    rules: Vec<LimitRule>,
    /// For each rule, whether it has matched a prompt.
    has_matched: Vec<bool>,
}

/// The limits files that one run has met.
#[derive(Default)]
pub struct Limits {
    /// The one that the user named, which stands in for all others.
    given: Option<PathBuf>,
    files: BTreeMap<PathBuf, LimitsFile>,
    /// For each real folder that was asked about, the file that governs it.
    nearest: FxHashMap<PathBuf, Option<PathBuf>>,
}

impl Limits {
    pub fn new(given: Option<&Path>) -> Result<Self, FileError> {
        let mut limits = Self {
            given: given.map(Path::to_owned),
            ..Self::default()
        };
        if let Some(path) = given {
            limits.load(path)?;
        }
        Ok(limits)
    }

    fn load(&mut self, path: &Path) -> Result<&mut LimitsFile, FileError> {
        if !self.files.contains_key(path) {
            let rules = limits::read(&files::read_text(path)?.text).map_err(FileError::of(path))?;
            let file = LimitsFile {
                home: real_folder(folder_of(path)),
                has_matched: vec![false; rules.len()],
                rules,
            };
            self.files.insert(path.to_owned(), file);
        }
        Ok(self.files.get_mut(path).expect("it was just put in"))
    }

    /// The limits file in this real folder or the nearest above it, within the repository.
    fn governing(&mut self, folder: &Path) -> Option<PathBuf> {
        if self.given.is_some() {
            return self.given.clone();
        }
        if let Some(known) = self.nearest.get(folder) {
            return known.clone();
        }

        let candidate = folder.join(LIMITS_FILE);
        let found = if candidate.exists() {
            Some(from_here(&candidate))
        } else if folder.join(".git").exists() {
            None
        } else {
            folder.parent().and_then(|parent| self.governing(parent))
        };
        self.nearest.insert(folder.to_owned(), found.clone());
        found
    }

    /// Reads the file that governs a folder, so that its limits are missed even if no prompt asks for them.
    pub fn enter(&mut self, folder: &Path) -> Result<(), FileError> {
        if let Some(file) = self.governing(&real_folder(folder)) {
            self.load(&file)?;
        }
        Ok(())
    }

    /// The limits of the prompt in these files, or this folder: the last that matches in tokens, and the last in money.
    pub fn of(&mut self, paths: &[PathBuf]) -> Result<Vec<Limit>, FileError> {
        let Some(first) = paths.first().filter(|path| path.exists()) else {
            return Ok(Vec::new());
        };
        let is_folder = first.is_dir();
        let folder = real_folder(if is_folder { first } else { folder_of(first) });
        let Some(file) = self.governing(&folder) else {
            return Ok(Vec::new());
        };
        let file = self.load(&file)?;
        let Some(within) = file.relative(&folder) else {
            return Ok(Vec::new());
        };

        let mut relatives = Vec::new();
        for path in paths {
            let name = path.file_name().filter(|_| !is_folder).unwrap_or_default();
            let relative = format!("{within}/{}", name.to_string_lossy());
            relatives.push(relative.trim_matches('/').to_owned());
        }
        Ok(file.limits_of(&relatives, is_folder))
    }

    /// `folders` are those that the run was given, and `are_joined` says that each was counted as one request.
    pub fn idle(&self, folders: &[PathBuf], are_joined: bool) -> Vec<IdleLimit> {
        let folders: Vec<PathBuf> = folders.iter().map(|each| real_folder(each)).collect();
        let mut idle = Vec::new();
        for (path, file) in &self.files {
            for (rule, cause) in file.idle_rules(&folders, are_joined) {
                idle.push(IdleLimit {
                    file: path.clone(),
                    line: rule.line,
                    message: format!("the limit for \"{}\" {cause}", rule.pattern),
                });
            }
        }
        idle
    }
}

impl LimitsFile {
    fn relative(&self, real: &Path) -> Option<String> {
        real.starts_with(&self.home)
            .then(|| relative_path(&self.home, real))
    }

    fn limits_of(&mut self, paths: &[String], is_folder: bool) -> Vec<Limit> {
        let mut in_tokens = None;
        let mut in_money = None;
        for (rule, has_matched) in self.rules.iter().zip(&mut self.has_matched) {
            if !paths.iter().any(|path| rule.matches(path, is_folder)) {
                continue;
            }

            *has_matched = true;
            for &ceiling in &rule.ceilings {
                let slot = match ceiling {
                    Ceiling::Tokens(_) => &mut in_tokens,
                    Ceiling::Dollars(_) => &mut in_money,
                };
                let pattern = rule.pattern.clone();
                *slot = Some(Limit { ceiling, pattern });
            }
        }
        in_tokens.into_iter().chain(in_money).collect()
    }

    /// The rules that guard nothing, each with the reason. One that matches a file outside this run is left to another.
    fn idle_rules(&self, folders: &[PathBuf], are_joined: bool) -> Vec<(&LimitRule, String)> {
        if !self.has_matched.contains(&false) {
            return Vec::new();
        }

        let mut inside = Vec::new();
        let mut outside = Vec::new();
        for entry in entries(&self.home).flatten() {
            if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                continue;
            }
            let relative = relative_path(&self.home, entry.path());
            if folders.iter().any(|each| entry.path().starts_with(each)) {
                inside.push(relative);
            } else {
                outside.push(relative);
            }
        }
        inside.sort();

        let mut idle = Vec::new();
        let rules = self.rules.iter().zip(&self.has_matched);
        for (rule, _) in rules.filter(|(_, has_matched)| !**has_matched) {
            let mut passed_over = inside.iter().filter(|path| rule.matches(path, false));
            let is_prompt = |path: &&String| FileKind::of_path(path) == FileKind::Prompt;

            if are_joined && let Some(path) = passed_over.clone().find(is_prompt) {
                let cause = format!("is for {path}, which is not counted by itself; give --each");
                idle.push((rule, cause));
            } else if outside.iter().any(|path| rule.matches(path, false)) {
                continue;
            } else if let Some(path) = passed_over.next() {
                let cause = format!("matches only what is skipped, such as {path}");
                idle.push((rule, cause));
            } else {
                let cause = "matches no file; correct it, or remove it";
                idle.push((rule, cause.to_owned()));
            }
        }
        idle
    }
}

fn real_folder(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}

/// The path as someone in the working folder would write it.
fn from_here(real: &Path) -> PathBuf {
    let here = real_folder(Path::new("."));
    real.strip_prefix(here).unwrap_or(real).to_owned()
}
