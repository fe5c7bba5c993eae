//! What the app has open beside the buffers: the selection, and the scene that was loaded from it.

use std::time::SystemTime;

use super::file_watch::{FileWatch, SourceKind};
use super::library::other_trees::HostPreset;
use crate::model::Scene;
use crate::store::{FileError, LoadedScene, PresetFile, Selection, UnsavedFields};

pub struct Sources {
    pub selection: Selection,
    pub scene: LoadedScene,
    pub host: Option<HostPreset>,
    /// The user chose the preset, so no pin or namesake takes its place.
    pub preset_is_named: bool,
    /// Rises whenever the scene changes.
    pub revision: u64,
    pub watch: FileWatch,
}

impl Sources {
    pub fn load(selection: Selection) -> Result<Self, FileError> {
        let watch = FileWatch::starting_now();
        Ok(Self {
            scene: selection.open_scene()?,
            selection,
            host: None,
            preset_is_named: true,
            revision: 0,
            watch,
        })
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

    /// Gives a slot or an input a value, in place of one that `--set` read from a file. An empty one is none.
    pub fn set_slot(&mut self, name: &str, value: &str) {
        self.selection.files.slots.retain(|(slot, _)| slot != name);
        self.stage(|scene| {
            if value.is_empty() {
                scene.turn.slots.remove(name);
            } else {
                scene.turn.slots.insert(name.to_owned(), value.to_owned());
            }
        });
    }

    /// Follows a change to the trial, or to who is forced to speak.
    pub fn restage(&mut self) {
        let began = SystemTime::now();
        let known_paths = self.scene.paths.len();
        if self.scene.restage(&self.selection.files).is_err() {
            // That reports the cause, and waits for the file to be mended.
            self.reload_scene();
        }

        if self.scene.paths.len() != known_paths {
            self.watch.read_at = began;
        }
        self.revision += 1;
    }

    /// Has the scene show these edits of its files, in place of those that it shows now.
    pub fn show_unsaved(&mut self, unsaved: UnsavedFields) {
        let old = std::mem::replace(&mut self.selection.files.unsaved, unsaved);
        if self.scene.follow_edits(&old, &self.selection.files.unsaved) {
            self.revision += 1;
        } else {
            self.reload_scene();
        }
    }

    /// A scene that fails to load leaves the last good one.
    pub fn reload_scene(&mut self) {
        self.watch.read_at = SystemTime::now();
        if let Some(scene) = self
            .watch
            .note(SourceKind::Scene, self.selection.open_scene())
        {
            self.scene = scene;
            self.revision += 1;
        }
    }

    /// Nothing changes unless the other scene opens.
    pub fn switch_scene(&mut self, selection: Selection) -> Result<(), FileError> {
        let began = SystemTime::now();
        self.scene = selection.open_scene()?;
        self.selection = selection;
        self.revision += 1;

        self.watch.read_at = began;
        self.watch.clear_fault(SourceKind::Scene);
        Ok(())
    }

    /// From now on, this is the preset that is watched and reloaded.
    pub fn follow_preset(&mut self, file: &PresetFile) {
        self.selection.preset = file.key();
        self.selection.manager = file.manager();
        self.selection.folder_reading = file.folder_reading();
        self.host = None;

        self.watch.read_at = SystemTime::now();
        self.watch.clear_fault(SourceKind::Preset);
        self.watch.clear_fault(SourceKind::Template);
        // Attachments are known by their names within one preset's folder.
        self.scene.scene.turn.attached = Default::default();
    }
}
