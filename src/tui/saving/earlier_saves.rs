//! Going back to what the preset, a card, a group or a chat was before one of its saves.

use super::scene_files;
use super::summary::{differences, field_differences, file_name, local_time};
use crate::model::Refusal;
use crate::store::{BufferFile, EarlierSave};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry};

pub fn open(app: &mut App) -> Outcome {
    let mut entries = Vec::new();
    for save in app.session.file().earlier_saves() {
        entries.push((save.time, preset_entry(app, save)));
    }

    for (path, kind) in scene_files::in_scene(app) {
        let Ok(index) = scene_files::open(app, &path, kind) else {
            continue;
        };
        for save in app.session.scene_files()[index].file.earlier_saves() {
            entries.push((save.time, scene_file_entry(app, index, save)));
        }
    }
    if entries.is_empty() {
        return Err(Refusal::new(
            "this preset has not been saved from promptree yet",
        ));
    }

    entries.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    let entries = entries.into_iter().map(|(_, entry)| entry).collect();
    app.open(Menu::list(
        "Earlier saves, and how each differs from now",
        entries,
    ))
}

fn preset_entry(app: &App, save: EarlierSave) -> MenuEntry {
    let label = format!("Before the save of {}", local_time(save.time));
    let detail = match app.session.file().as_before(&save) {
        Ok(earlier) => differences(app.preset(), &earlier.saved),
        Err(error) => error.fault.message,
    };

    let go_back = move |app: &mut App| {
        let earlier = app.session.file().as_before(&save)?;
        if earlier.saved == *app.preset() {
            return say_unchanged(app);
        }

        app.session.go_back_to(&earlier, app.bookmark());
        say_went_back(app)
    };
    MenuEntry::new(label, go_back).detail(detail)
}

fn scene_file_entry(app: &App, index: usize, save: EarlierSave) -> MenuEntry {
    let buffer = &app.session.scene_files()[index];
    let label = format!(
        "Before {}: {}",
        local_time(save.time),
        file_name(&buffer.file.path)
    );
    let detail = match buffer.file.as_before(&save) {
        Ok(earlier) => field_differences(buffer.current(), &earlier.saved),
        Err(error) => error.fault.message,
    };

    let go_back = move |app: &mut App| {
        let buffer = &app.session.scene_files()[index];
        let fields = buffer
            .file
            .as_stored(&buffer.file.as_before(&save)?.saved)?;
        if fields == *buffer.current() {
            return say_unchanged(app);
        }

        app.session
            .edit_scene_file(index, fields, "going back", app.bookmark());
        say_went_back(app)
    };
    MenuEntry::new(label, go_back).detail(detail)
}

fn say_unchanged(app: &mut App) -> Outcome {
    app.say("That is no different from now.")
}

fn say_went_back(app: &mut App) -> Outcome {
    app.say(format!(
        "Went back. Nothing is written until you press {}.",
        app.key_for("save")
    ))
}
