//! The library's commands, for the preset that is open.

use std::path::Path;

use jiff::tz::TimeZone;

use super::opening::{adopt, open_preset, read_preset};
use crate::model::Refusal;
use crate::store::RemovedPreset;
use crate::store::{PresetFile, STARTER, bookmarks};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{ask_path, file_name};
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::theme::Tone;

pub fn open(app: &mut App) -> Outcome {
    let entries = vec![
        MenuEntry::new("New preset", new),
        MenuEntry::new("New SillyTavern preset", new_for_sillytavern),
        MenuEntry::new("Add a preset's file", add),
        MenuEntry::new("Export this preset", export),
        MenuEntry::new("Rename this preset", rename),
        MenuEntry::new("Duplicate this preset", duplicate),
        MenuEntry::new("Remove this preset", remove),
        MenuEntry::new("Undo a removal", restore),
        MenuEntry::new("Pin this preset to the chat, or take the pin out", pin),
    ];
    app.open(Menu::list(
        format!("Library, with \"{}\" open", app.preset().name),
        entries,
    ))
}

/// The open preset as it is on disk, which is what these commands work on.
fn saved(app: &App) -> Result<PresetFile, Refusal> {
    if app.session.has_work_in_preset() {
        return Err(Refusal(format!(
            "first save the changes with {}, or discard them from the palette",
            app.key_for("save")
        )));
    }
    Ok(app.sources.selection.open_preset()?)
}

fn open_path(app: &mut App, path: &Path) -> Outcome {
    open_preset(app, &path.to_string_lossy())
}

pub fn new(app: &mut App) -> Outcome {
    app.open(Input::new("A name for the new preset", "", |app, name| {
        open_path(app, &app.sources.selection.library().create(name)?)
    }))
}

pub fn new_for_sillytavern(app: &mut App) -> Outcome {
    let ask = Input::new("A name for the new SillyTavern preset", "", |app, name| {
        let library = app.sources.selection.library();
        open_path(app, &library.create_for_sillytavern(name)?)
    });
    app.open(
        ask.help("It goes in SillyTavern's folder if that is open, and otherwise in the library."),
    )
}

pub fn add(app: &mut App) -> Outcome {
    let title = "Copy which preset into the library?";
    ask_path(app, title, "", |app, path| {
        let file = read_preset(app, &path.to_string_lossy())?;
        let copy = app.sources.selection.library().add(&file, None)?;
        open_path(app, &copy)
    })
}

pub fn duplicate(app: &mut App) -> Outcome {
    let file = saved(app)?;
    let suggested = app.sources.selection.library().name_for_copy(&file)?;
    let ask = Input::new("A name for the duplicate", &suggested, |app, name| {
        let file = saved(app)?;
        let copy = app.sources.selection.library().add(&file, Some(name))?;
        open_path(app, &copy)
    });
    app.open(ask)
}

pub fn export(app: &mut App) -> Outcome {
    let file = saved(app)?;
    let secrets = file.secret_keys().join(", ");
    ask_path(app, "Export to", &file_name(&file.path), move |app, to| {
        if secrets.is_empty() {
            export_to(app, to, false)
        } else {
            ask_about_secrets(app, to, &secrets)
        }
    })
}

fn ask_about_secrets(app: &mut App, to: &Path, secrets: &str) -> Outcome {
    let answer = |label: &str, strips_secrets: bool| {
        let to = to.to_owned();
        MenuEntry::new(label, move |app| export_to(app, &to, strips_secrets))
    };
    let answers = vec![
        answer("Take them out", true).keys("ty"),
        answer("Leave them in", false).keys("ln"),
    ];

    let warning = format!("The preset holds secrets, in: {secrets}.");
    let body = vec![(warning, Tone::Warning)];
    app.open(Menu::question("Export without its secrets?", body, answers))
}

fn export_to(app: &mut App, to: &Path, strips_secrets: bool) -> Outcome {
    let (path, remarks) = saved(app)?.export(to, strips_secrets)?;
    let cautions: String = remarks.iter().map(|remark| format!("; {remark}")).collect();
    app.say(format!("Wrote {}{cautions}.", path.display()))
}

pub fn rename(app: &mut App) -> Outcome {
    let present = saved(app)?.listed_name();
    let ask = Input::new("Rename the preset to", &present, |app, name| {
        let path = app.sources.selection.library().rename(&saved(app)?, name)?;
        adopt(app, read_preset(app, &path.to_string_lossy())?);
        app.say(format!("Renamed to {}.", path.display()))
    });
    app.open(ask.help("Its overrides, pins and earlier saves follow it."))
}

pub fn remove(app: &mut App) -> Outcome {
    let name = app.sources.selection.library().remove(&saved(app)?)?.name;
    adopt(app, read_preset(app, STARTER)?);
    app.sources.preset_is_named = false;
    app.say(format!(
        "Removed \"{name}\". To bring it back, press {} and type \"undo a removal\".",
        app.key_for("palette")
    ))
}

pub fn restore(app: &mut App) -> Outcome {
    let removed = app.sources.selection.library().removed()?;
    if removed.is_empty() {
        return Err(Refusal::new("no preset has been removed"));
    }
    let entries = removed.into_iter().map(restore_entry).collect();
    app.open(Menu::list("Bring back which preset?", entries))
}

fn restore_entry(removed: RemovedPreset) -> MenuEntry {
    let time = removed.time.to_zoned_datetime(TimeZone::system());
    let entry = MenuEntry::new(removed.name.clone(), move |app| {
        let path = app.sources.selection.library().restore(&removed)?;
        open_path(app, &path)
    });
    entry.detail(time.strftime("%F %R"))
}

/// Pins the preset to the open chat, or takes that pin out.
pub fn pin(app: &mut App) -> Outcome {
    let Some(path) = &app.sources.scene.places.chat else {
        return Err(Refusal::new("open a chat's file first"));
    };
    let folders = &app.sources.selection.folders;
    let key = app.session.file().key();
    let chat = &app.sources.scene.scene.chat.name;
    let preset = &app.preset().name;

    let message = if bookmarks::pinned(folders, path)?.as_ref() == Some(&key) {
        bookmarks::pin(folders, path, None)?;
        format!("\"{preset}\" is no longer pinned to the chat \"{chat}\".")
    } else {
        bookmarks::pin(folders, path, Some(key))?;
        format!("The chat \"{chat}\" now opens with \"{preset}\", unless you name another preset.")
    };
    app.say(message)
}
