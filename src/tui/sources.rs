//! What the app reads beside the preset, and reloading any of it. What fails to load leaves the last good state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use super::app::App;
use super::dialog::Dialog;
use super::keymap::Keymap;
use super::library::other_trees::HostPreset;
use super::saving::summary;
use super::theme::{Colors, Theme};
use crate::model::Scene;
use crate::report::counted;
use crate::store::{Config, FileError, LoadedScene, PresetFile, Selection};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceKind {
    Preset,
    Scene,
    Config,
    Draft,
}

pub struct Sources {
    pub selection: Selection,
    pub scene: LoadedScene,
    pub host: Option<HostPreset>,
    /// The user chose the preset, so no pin or namesake takes its place.
    pub preset_is_named: bool,
    /// The files that have changed and are not reloaded yet.
    pub changed: BTreeSet<PathBuf>,
    /// Rises whenever the scene changes.
    pub revision: u64,
    pub config: Config,
    pub theme: Theme,
    pub keymap: Keymap,
    /// Each stays in view until its cause is gone.
    pub faults: BTreeMap<SourceKind, String>,
    /// Files that failed to load, which may not exist yet.
    awaited: BTreeMap<SourceKind, PathBuf>,
    pub read_at: SystemTime,
    /// How many of the files that are watched exist.
    pub watched_count: usize,
    pub colors: Colors,
    /// The flag or the config has set counts-only mode, so the app cannot end it.
    pub is_bound_to_counts: bool,
    config_sets_prompts_dir: bool,
}

fn look(
    config: &Config,
    selection: &Selection,
    colors: Colors,
) -> Result<(Theme, Keymap), FileError> {
    let theme = Theme::load(
        config.theme.as_deref().unwrap_or("default"),
        &selection.folders,
        colors.or_as_in(config),
    )?;
    Ok((
        theme,
        Keymap::new(&config.keys)
            .map_err(|mistake| FileError::new(&selection.folders.config_file(), mistake))?,
    ))
}

impl Sources {
    pub fn load(
        selection: Selection,
        config: Config,
        config_sets_prompts_dir: bool,
        colors: Colors,
    ) -> Result<Self, FileError> {
        let read_at = SystemTime::now();
        let (theme, keymap) = look(&config, &selection, colors)?;
        Ok(Self {
            scene: selection.open_scene()?,
            preset_is_named: true,
            changed: BTreeSet::new(),
            host: None,
            revision: 0,
            is_bound_to_counts: selection.staging.privacy.counts_only,
            watched_count: 0,
            faults: BTreeMap::new(),
            awaited: BTreeMap::new(),
            selection,
            config,
            theme,
            keymap,
            read_at,
            colors,
            config_sets_prompts_dir,
        })
    }

    pub fn set_fault(&mut self, part: SourceKind, fault: Option<String>) {
        match fault {
            Some(fault) => self.faults.insert(part, fault),
            None => self.faults.remove(&part),
        };
    }

    fn noted<T>(&mut self, part: SourceKind, loaded: Result<T, FileError>) -> Option<T> {
        self.set_fault(
            part,
            loaded
                .as_ref()
                .err()
                .map(|error| format!("{error} (showing the last good state)")),
        );
        self.awaited.remove(&part);
        loaded
            .inspect_err(|error| drop(self.awaited.insert(part, error.path.clone())))
            .ok()
    }

    pub fn config_paths(&self) -> [PathBuf; 2] {
        let folders = &self.selection.folders;
        [
            folders.config_file(),
            Theme::path(self.config.theme.as_deref().unwrap_or("default"), folders),
        ]
    }

    /// Changes a part of the scene that comes from no file.
    pub fn stage(&mut self, change: impl Fn(&mut Scene)) {
        change(&mut self.selection.staging);
        change(&mut self.scene.scene);
        self.revision += 1;
        // In a group, the input, the type and the seed decide who speaks.
        if self.scene.scene.characters.group.is_some() {
            self.restage();
        }
    }

    /// After a change to the trial, or to who is forced to speak.
    pub fn restage(&mut self) {
        let (began, known) = (SystemTime::now(), self.scene.paths.len());
        if self.scene.restage(&self.selection.files).is_err() {
            // That reports the cause, and waits for the file to be mended.
            self.reload_scene();
        }
        self.read_at = if self.scene.paths.len() == known {
            self.read_at
        } else {
            began
        };
        self.revision += 1;
    }

    pub fn reload_scene(&mut self) {
        let began = SystemTime::now();
        if let Some(scene) = self.noted(SourceKind::Scene, self.selection.open_scene()) {
            self.scene = scene;
            self.revision += 1;
        }
        self.read_at = began;
    }

    /// Nothing changes unless the other scene opens.
    pub fn switch_scene(&mut self, selection: Selection) -> Result<(), FileError> {
        let began = SystemTime::now();
        self.scene = selection.open_scene()?;
        (self.selection, self.read_at, self.revision) = (selection, began, self.revision + 1);
        self.noted(SourceKind::Scene, Ok(()));
        Ok(())
    }

    /// From now on, this is the preset that is watched and reloaded.
    pub fn follow_preset(&mut self, file: &PresetFile) {
        (self.selection.preset, self.read_at) = (file.key(), SystemTime::now());
        (self.selection.manager, self.host) = (file.manager(), None);
        self.noted(SourceKind::Preset, Ok(()));
        // Attachments are known by their names within one preset's folder.
        self.scene.scene.turn.attached = Default::default();
    }

    fn reload_config(&mut self) {
        let Some(config) = self.noted(SourceKind::Config, Config::load(&self.selection.folders))
        else {
            return;
        };
        if let Some(loaded) = self.noted(
            SourceKind::Config,
            look(&config, &self.selection, self.colors),
        ) {
            (self.theme, self.keymap) = loaded;
        }
        if self.config_sets_prompts_dir {
            self.selection.prompts_dir = Some(config.prompts_dir(&self.selection.folders));
        }
        let models = config.models(&self.selection.folders);
        if std::mem::replace(&mut self.selection.files.models, models)
            != self.selection.files.models
        {
            self.reload_scene();
        }
        if config.privacy != self.config.privacy {
            self.is_bound_to_counts |= config.privacy.counts_only;
            self.stage(|scene| {
                scene.privacy.counts_only |= config.privacy.counts_only;
                scene
                    .privacy
                    .always_left_out
                    .clone_from(&config.privacy.leave_out);
            });
        }
        self.config = config;
    }
}

pub fn watched(app: &App) -> Vec<PathBuf> {
    let mut paths = app.session.file().paths();
    paths.extend(
        app.session
            .scene_files()
            .iter()
            .map(|buffer| buffer.file.path.clone()),
    );
    paths.extend(app.sources.scene.paths.iter().cloned());
    paths.extend(app.sources.config_paths());
    paths.extend(app.sources.awaited.values().cloned());
    paths
}

/// Reloads the files that have changed, unless a text is being typed in a dialog. That text started from what the
/// files held before, so it has to be accepted first to be merged with their changes.
pub fn reload_when_free(app: &mut App) {
    let is_typing = app
        .dialogs
        .iter()
        .any(|dialog| matches!(dialog, Dialog::Input(_)));
    if !is_typing && !app.sources.changed.is_empty() {
        let changed = std::mem::take(&mut app.sources.changed);
        reload(app, &changed);
    }
}

fn reload(app: &mut App, changed: &BTreeSet<PathBuf>) {
    app.sources.read_at = SystemTime::now();
    let touches = |paths: &[PathBuf]| paths.iter().any(|path| changed.contains(path));

    if touches(&app.sources.config_paths()) || app.sources.faults.contains_key(&SourceKind::Config)
    {
        app.sources.reload_config();
    }

    for index in 0..app.session.scene_files().len() {
        if changed.contains(&app.session.scene_files()[index].file.path) {
            app.session.reload_scene_file(index);
        }
    }
    if touches(&app.sources.scene.paths) || app.sources.faults.contains_key(&SourceKind::Scene) {
        reload_scene(app);
    }

    reload_preset(app);
}

fn reload_scene(app: &mut App) {
    let mut before = app.sources.scene.scene.clone();
    let messages_before = app.sources.scene.stored_chat.messages.len();
    app.sources.selection.files.unsaved = app.session.unsaved_fields();
    app.sources.reload_scene();

    let loaded = &app.sources.scene;
    // These are read after the rest.
    before.turn.attached = loaded.scene.turn.attached.clone();
    let added = loaded
        .stored_chat
        .messages
        .len()
        .saturating_sub(messages_before);

    if added > 0 {
        _ = app.say(format!(
            "Reloaded the scene: {}.",
            counted(added, "new message")
        ));
    } else if loaded.scene != before {
        _ = app.say("Reloaded the scene.");
    }
}

pub fn reload_preset(app: &mut App) {
    let opened = app.sources.selection.open_preset();
    let Some(fresh) = app.sources.noted(SourceKind::Preset, opened) else {
        return;
    };

    let before = app.session.file().saved.clone();
    app.session.reload_preset(fresh);
    let after = &app.session.file().saved;
    if *after == before {
        return;
    }

    let changed = summary::changed_rows(&before, after);
    let what = match &changed[..] {
        [] => "the preset".to_owned(),
        [only] => format!("\"{}\"", only.name),
        _ => counted(changed.len(), "item"),
    };
    app.tree
        .changed
        .extend(changed.iter().map(|item| item.id.clone()));
    _ = app.say(format!("Reloaded: {what} changed on disk."));
}
