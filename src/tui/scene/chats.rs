//! What the chat view does to chats' files: branches, checkpoints, renaming and export.

use std::path::{Path, PathBuf};

use crate::formats::chats::Speakers;
use crate::formats::chats::links::Fork;
use crate::model::{ChatMessage, Refusal};
use crate::report::counted;
use crate::store::chats;
use crate::tui::app::{App, Outcome};
use crate::tui::chat::trials::stored_index;
use crate::tui::dialog::form::ask_path;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::library::pickers::open_chat;

fn chat_path(app: &App) -> Result<PathBuf, Refusal> {
    match &app.sources.scene.places.chat {
        Some(path) => Ok(path.clone()),
        None => {
            let key = app.key_for("open");
            Err(Refusal(format!("this chat has no file; {key} opens one")))
        }
    }
}

/// As in SillyTavern, a branch is opened and a checkpoint is not.
pub fn fork(app: &mut App, kind: Fork) -> Outcome {
    let parent = chat_path(app)?;
    let at = stored_index(app)?;
    let title = format!("{kind} at message {at}");
    let suggested = chats::free_name(&parent, kind);

    let ask = Input::new(title, &suggested, move |app, name| {
        let selection = &app.sources.selection;
        let child = selection.chats().fork(&parent, kind, Some(at), name)?;
        if kind == Fork::Branch {
            return open_chat(app, &child);
        }
        app.sources.reload_scene();
        app.say(format!("Wrote {}.", child.display()))
    });
    app.open(
        ask.help("A name for the new chat. It copies this one's file, and none of the trials."),
    )
}

pub fn rename(app: &mut App) -> Outcome {
    let old = chat_path(app)?;
    let present = &app.sources.scene.scene.chat.name;
    let ask = Input::new("Rename the chat to", present, move |app, name| {
        rename_to(app, &old, name)
    });
    app.open(ask)
}

fn rename_to(app: &mut App, old: &Path, name: &str) -> Outcome {
    let buffer = app.session.find_scene_file(old);
    let renamed = app.sources.selection.chats().rename(old, name)?;
    if let Some(index) = buffer {
        app.session.follow_rename(index, &renamed.path);
    }
    app.sources.selection.files.chat = Some(renamed.path);
    app.sources.reload_scene();

    let files = counted(renamed.repaired.len(), "file");
    let mut message = format!("Renamed, and repaired the links in {files}.");
    for error in &renamed.unread {
        message += &format!(" None in {error}.");
    }
    app.say(message)
}

/// The chats that were made from a message.
fn links(message: &ChatMessage) -> impl Iterator<Item = (&String, Fork)> {
    let checkpoint = message
        .checkpoint
        .iter()
        .map(|name| (name, Fork::Checkpoint));
    let branches = message.branches.iter().map(|name| (name, Fork::Branch));
    checkpoint.chain(branches)
}

fn open_linked(app: &mut App, name: &str) -> Outcome {
    let path = chats::linked(&chat_path(app)?, name)?;
    open_chat(app, &path)
}

/// Opens the parent chat, at the message that this one was made from.
pub fn to_parent(app: &mut App) -> Outcome {
    let child = app.sources.scene.stored_chat.clone();
    let Some(parent) = &child.metadata.parent else {
        return Err(Refusal::new(
            "this chat is no branch or checkpoint of another",
        ));
    };
    open_linked(app, parent)?;

    let leads_to_child =
        |message: &ChatMessage| links(message).any(|(name, _)| *name == child.name);
    let messages = &app.sources.scene.stored_chat.messages;
    if let Some(index) = messages.iter().rposition(leads_to_child) {
        app.chat.go_to(index);
    }
    Ok(())
}

pub fn follow_link(app: &mut App, index: usize) -> Outcome {
    let mut entries = Vec::new();
    for (name, kind) in links(&app.sources.scene.stored_chat.messages[index]) {
        let linked = name.clone();
        entries.push(MenuEntry::new(name, move |app| open_linked(app, &linked)).detail(kind));
    }

    if entries.is_empty() {
        return Err(Refusal::new(
            "this message has no branch or checkpoint to open",
        ));
    }
    let title = format!("Chats made from message {index}");
    app.open(Menu::list(title, entries))
}

pub fn export(app: &mut App) -> Outcome {
    let from = chat_path(app)?;
    let title = "Write the chat to a .jsonl or .txt file";
    let suggested = format!("{}.jsonl", app.sources.scene.scene.chat.name);
    ask_path(app, title, &suggested, move |app, to| {
        convert(app, &from, to)
    })
}

fn convert(app: &mut App, from: &Path, to: &Path) -> Outcome {
    let scene = &app.sources.scene.scene;
    let speakers = Speakers {
        user: scene.user(),
        character: scene.character(),
    };
    let chats = app.sources.selection.chats();
    let converted = chats.convert(from, to, &speakers, scene.now.timestamp())?;

    let written = converted.written.iter();
    let paths: Vec<_> = written.map(|(path, _)| path.to_string_lossy()).collect();
    let mut message = format!("Wrote {}.", paths.join(", "));
    for notice in &converted.notices {
        message += &format!(" {notice}.");
    }
    app.say(message)
}
