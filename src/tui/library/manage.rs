//! The library's commands, for the preset that is open.

use std::path::Path;

use jiff::tz::TimeZone;

use super::import_export::ask_path;
use super::opening::{adopt, open_preset, read_preset};
use crate::model::Refusal;
use crate::store::RemovedPreset;
use crate::store::{PresetFile, STARTER, bookmarks};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::theme::Tone;

pub fn open(app: &mut App) -> Outcome {
    let entries = vec![
        MenuEntry::new("New preset", new),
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

pub fn add(app: &mut App) -> Outcome {
    ask_path(
        app,
        "Copy which preset into the library?",
        "",
        |app: &mut App, path: &Path| {
            open_path(
                app,
                &app.sources
                    .selection
                    .library()
                    .add(&read_preset(app, &path.to_string_lossy())?, None)?,
            )
        },
    )
}

pub fn duplicate(app: &mut App) -> Outcome {
    let suggested = app
        .sources
        .selection
        .library()
        .name_for_copy(&saved(app)?)?;
    app.open(Input::new(
        "A name for the duplicate",
        &suggested,
        |app, name| {
            open_path(
                app,
                &app.sources
                    .selection
                    .library()
                    .add(&saved(app)?, Some(name))?,
            )
        },
    ))
}

pub fn export(app: &mut App) -> Outcome {
    fn write(app: &mut App, to: &Path, strips: bool) -> Outcome {
        let (path, remarks) = saved(app)?.export(to, strips)?;
        let cautions: String = remarks.iter().map(|remark| format!("; {remark}")).collect();
        app.say(format!("Wrote {}{cautions}.", path.display()))
    }
    let file = saved(app)?;
    let (name, secrets) = (
        file.path.file_name().unwrap_or_default().to_string_lossy(),
        file.secret_keys(),
    );
    ask_path(app, "Export to", &name, move |app: &mut App, to: &Path| {
        if secrets.is_empty() {
            return write(app, to, false);
        }
        let [clean, whole] = [to.to_owned(), to.to_owned()];
        let answers = vec![
            MenuEntry::new("Take them out", move |app| write(app, &clean, true)).keys("ty"),
            MenuEntry::new("Leave them in", move |app| write(app, &whole, false)).keys("ln"),
        ];
        let body = vec![(
            format!("The preset holds secrets, in: {}.", secrets.join(", ")),
            Tone::Warning,
        )];
        app.open(Menu::question("Export without its secrets?", body, answers))
    })
}

pub fn rename(app: &mut App) -> Outcome {
    let ask = Input::new(
        "Rename the preset to",
        &saved(app)?.listed_name(),
        |app, name| {
            let path = app.sources.selection.library().rename(&saved(app)?, name)?;
            adopt(app, read_preset(app, &path.to_string_lossy())?);
            app.say(format!("Renamed to {}.", path.display()))
        },
    );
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
    let entry = |removal: RemovedPreset| {
        let time = removal
            .time
            .to_zoned_datetime(TimeZone::system())
            .strftime("%F %R")
            .to_string();
        MenuEntry::new(removal.name.clone(), move |app| {
            open_path(app, &app.sources.selection.library().restore(&removal)?)
        })
        .detail(time)
    };
    let entries: Vec<MenuEntry> = app
        .sources
        .selection
        .library()
        .removed()?
        .into_iter()
        .map(entry)
        .collect();
    if entries.is_empty() {
        return Err(Refusal::new("no preset has been removed"));
    }
    app.open(Menu::list("Bring back which preset?", entries))
}

pub fn pin(app: &mut App) -> Outcome {
    let (folders, own) = (&app.sources.selection.folders, app.session.file().key());
    let chat = app
        .sources
        .scene
        .places
        .chat
        .as_deref()
        .ok_or(Refusal::new("open a chat's file first"))?;
    let was_pinned = bookmarks::pinned(folders, chat)?.as_ref() == Some(&own);
    bookmarks::pin(folders, chat, (!was_pinned).then_some(own))?;
    let (chat, preset) = (&app.sources.scene.scene.chat.name, &app.preset().name);
    app.say(match was_pinned {
        true => format!("\"{preset}\" is no longer pinned to the chat \"{chat}\"."),
        false => format!(
            "The chat \"{chat}\" now opens with \"{preset}\", unless you name another preset."
        ),
    })
}
