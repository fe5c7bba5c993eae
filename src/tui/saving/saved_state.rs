//! The preset and the scene as their files hold them, to compare the unsaved work with.

use crate::model::{Preset, Scene};
use crate::store::Selection;
use crate::tui::app::App;
use crate::tui::library::other_trees::previewed_with;

pub struct SavedState {
    preset: Preset,
    scene: Scene,
    /// What reads the scene from disk, if `scene` has unsaved edits in it.
    on_disk: Option<Selection>,
}

impl SavedState {
    pub fn of(app: &App) -> Self {
        let (preset, scene) = previewed_with(app, &app.session.file().saved);

        let mut on_disk = None;
        if app.session.unsaved_scene_files().next().is_some() {
            let mut selection = app.sources.selection.clone();
            selection.files.unsaved = Default::default();
            on_disk = Some(selection);
        }
        Self {
            preset,
            scene,
            on_disk,
        }
    }

    /// This may read files, so it belongs on a worker. It is `None` while one of them is broken.
    pub fn load(self) -> Option<(Preset, Scene)> {
        let Some(selection) = self.on_disk else {
            return Some((self.preset, self.scene));
        };

        // These two come from the open preset, and not from the scene's files.
        let mut scene = selection.open_scene().ok()?.scene;
        scene.turn.attached = self.scene.turn.attached;
        scene.characters.participation = self.scene.characters.participation;
        Some((self.preset, scene))
    }
}
