//! What the chat view does to chats' files: branches, checkpoints, renaming and export.

use std::path::{Path, PathBuf};

use crate::formats::chats::Speakers;
use crate::formats::chats::links::Fork;
use crate::model::Refusal;
use crate::report::counted;
use crate::store::chats;
use crate::tui::app::{App, Outcome};
use crate::tui::chat::trials::stored_index;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::library::import_export::ask_path;
use crate::tui::library::pickers::open_chat;

fn path(app: &App) -> Result<PathBuf, Refusal> {
    let absent = || {
        Refusal(format!(
            "this chat has no file; {} opens one",
            app.key_for("open")
        ))
    };
    app.sources.scene.places.chat.clone().ok_or_else(absent)
}

/// As in SillyTavern, a branch is opened and a checkpoint is not.
pub fn fork(app: &mut App, kind: Fork) -> Outcome {
    let (parent, at) = (path(app)?, stored_index(app)?);
    let suggested = chats::free_name(&parent, kind);
    let ask = Input::new(
        format!("{kind} at message {at}"),
        &suggested,
        move |app, name| {
            let child = app
                .sources
                .selection
                .chats()
                .fork(&parent, kind, Some(at), name)?;
            if kind == Fork::Branch {
                return open_chat(app, &child);
            }
            app.sources.reload_scene();
            app.say(format!("Wrote {}.", child.display()))
        },
    );
    app.open(
        ask.help("A name for the new chat. It copies this one's file, and none of the trials."),
    )
}

pub fn rename(app: &mut App) -> Outcome {
    let old = path(app)?;
    let ask = Input::new(
        "Rename the chat to",
        &app.sources.scene.scene.chat.name,
        move |app, name| {
            let buffer = app.session.find_scene_file(&old);
            let renamed = app.sources.selection.chats().rename(&old, name)?;
            if let Some(index) = buffer {
                app.session.follow_rename(index, &renamed.path);
            }
            app.sources.selection.files.chat = Some(renamed.path);
            app.sources.reload_scene();
            let unread: String = renamed
                .unread
                .iter()
                .map(|error| format!(" None in {error}."))
                .collect();
            app.say(format!(
                "Renamed, and repaired the links in {}.{unread}",
                counted(renamed.repaired.len(), "file")
            ))
        },
    );
    app.open(ask)
}

pub fn to_parent(app: &mut App) -> Outcome {
    let chat = app.sources.scene.stored_chat.clone();
    let parent = chat.metadata.parent.as_ref().ok_or(Refusal::new(
        "this chat is no branch or checkpoint of another",
    ))?;
    open_chat(app, &chats::linked(&path(app)?, parent)?)?;
    let mut messages = app.sources.scene.stored_chat.messages.iter();
    let origin = messages.rposition(|message| {
        message
            .checkpoint
            .iter()
            .chain(&message.branches)
            .any(|name| *name == chat.name)
    });
    origin.inspect(|&index| app.chat.go_to(index));
    Ok(())
}

pub fn follow_link(app: &mut App, index: usize) -> Outcome {
    let message = &app.sources.scene.stored_chat.messages[index];
    let links = message
        .checkpoint
        .iter()
        .map(|name| (name, Fork::Checkpoint));
    let entry = |(name, kind): (&String, Fork)| {
        let linked = name.clone();
        MenuEntry::new(name, move |app| {
            open_chat(app, &chats::linked(&path(app)?, &linked)?)
        })
        .detail(kind)
    };
    let entries: Vec<MenuEntry> = links
        .chain(message.branches.iter().map(|name| (name, Fork::Branch)))
        .map(entry)
        .collect();
    if entries.is_empty() {
        return Err(Refusal::new(
            "this message has no branch or checkpoint to open",
        ));
    }
    app.open(Menu::list(
        format!("Chats made from message {index}"),
        entries,
    ))
}

pub fn export(app: &mut App) -> Outcome {
    let (from, suggested) = (
        path(app)?,
        format!("{}.jsonl", app.sources.scene.scene.chat.name),
    );
    ask_path(
        app,
        "Write the chat to a .jsonl or .txt file",
        &suggested,
        move |app: &mut App, to: &Path| {
            let scene = &app.sources.scene.scene;
            let speakers = Speakers {
                user: scene.user(),
                character: scene.character(),
            };
            let converted = app.sources.selection.chats().convert(
                &from,
                to,
                &speakers,
                scene.now.timestamp(),
            )?;
            let written: Vec<_> = converted
                .written
                .iter()
                .map(|(path, _)| path.to_string_lossy())
                .collect();
            let notices: String = converted
                .notices
                .iter()
                .map(|notice| format!(" {notice}."))
                .collect();
            app.say(format!("Wrote {}.{notices}", written.join(", ")))
        },
    )
}
