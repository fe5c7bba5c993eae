//! Editing cards, groups, chats, lorebooks and the settings through their buffers.

use std::path::{Path, PathBuf};

use super::summary::{field_differences, file_name};
use crate::model::Refusal;
use crate::store::SceneFile;
use crate::store::fields::{Fields, SceneFileKind};
use crate::tui::app::{App, Outcome};

/// The files of the present scene that have fields to edit.
pub fn in_scene(app: &App) -> Vec<(PathBuf, SceneFileKind)> {
    let places = &app.sources.scene.places;
    let mut files: Vec<_> = places
        .cards
        .iter()
        .map(|path| (path.clone(), SceneFileKind::Card))
        .collect();
    // The cards of a pack share one file.
    files.dedup();

    if let Some(path) = &places.group {
        files.push((path.clone(), SceneFileKind::Group));
    }
    if let Some(path) = &places.chat {
        let in_group = places.group.is_some();
        files.push((path.clone(), SceneFileKind::Chat { in_group }));
    }
    for book in &places.books {
        if files.iter().all(|(path, _)| *path != book.path) {
            files.push((book.path.clone(), book.kind));
        }
    }
    if let Some(path) = &places.settings {
        files.push((path.clone(), SceneFileKind::Settings));
    }
    files
}

/// Returns the index of the file's buffer. A form opens its files before it shows their texts, so that a change from
/// outside after that is merged and not written over.
pub fn open(app: &mut App, path: &Path, kind: SceneFileKind) -> Result<usize, Refusal> {
    if let Some(index) = app.session.find_scene_file(path) {
        return Ok(index);
    }

    let file = SceneFile::open(path, kind, &app.sources.selection.folders)?;
    Ok(app.session.add_scene_file(file))
}

/// The fields of a file that is open, with the unsaved edits.
pub fn fields_of<'a>(app: &'a App, path: &Path) -> Option<&'a Fields> {
    let index = app.session.find_scene_file(path)?;
    Some(app.session.scene_files()[index].current())
}

/// Changes a file's fields, as one step that can be undone.
pub fn edit(
    app: &mut App,
    path: &Path,
    kind: SceneFileKind,
    change: impl FnOnce(&mut Fields) -> Outcome,
) -> Outcome {
    let index = open(app, path, kind)?;
    let buffer = &app.session.scene_files()[index];

    let mut fields = buffer.current().clone();
    change(&mut fields)?;
    let fields = buffer.file.as_stored(&fields)?;
    if fields == *buffer.current() {
        return Ok(());
    }

    let name = file_name(path);
    let label = format!(
        "the change to {name} ({})",
        field_differences(buffer.current(), &fields)
    );
    app.session
        .edit_scene_file(index, fields, &label, app.bookmark());
    app.say(format!("Changed {name}. {} saves.", app.key_for("save")))
}

/// Has the scene show the unsaved edits of its files.
pub fn show_unsaved(app: &mut App) {
    let unsaved = app.session.unsaved_fields();
    if unsaved != app.sources.selection.files.unsaved {
        app.sources.show_unsaved(unsaved);
    }
}
