//! `chat`: converting, listing, branching, renaming and pinning, and who replies in a group.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::{Failure, Invocation, output};
use crate::formats::chats::Speakers;
use crate::formats::chats::links::Fork;
use crate::model::{Characters, ProblemCode};
use crate::reply_order::MemberTurn;
use crate::report::{counted, with_commas};
use crate::store::chats::{self, ChatSummary};
use crate::store::{FileError, Selection, bookmarks};

#[derive(Subcommand)]
pub enum ChatCommand {
    /// Write any program's chat as SillyTavern's, or as plain text. --card and --user name those whom it does not
    Convert {
        #[arg(value_name = "IN")]
        from: PathBuf,
        /// A new file, ending in .jsonl or .txt
        #[arg(value_name = "OUT")]
        to: PathBuf,
    },
    /// List the chats in a folder, or those of the --card, the --group or the whole --tavern
    List {
        folder: Option<PathBuf>,
        #[arg(long)]
        json: bool,
    },
    /// Copy a chat up to a message, as a branch of it
    Branch(ForkArgs),
    /// Copy a chat up to a message, as that message's checkpoint
    Checkpoint(ForkArgs),
    /// Rename a chat, and repair the links to it
    Rename {
        #[command(flatten)]
        chat: ChatName,
        name: String,
    },
    /// Make a preset the one that this chat opens with
    Pin {
        #[command(flatten)]
        chat: ChatName,
        /// A file, or a name
        preset: String,
    },
    /// Take a chat's pin out
    Unpin(ChatName),
    /// Say who in the --group would reply next, and why
    Speakers {
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub struct ChatName {
    /// A file, or with --tavern a name
    #[arg(value_name = "CHAT")]
    file: PathBuf,
}

#[derive(Args)]
pub struct ForkArgs {
    #[command(flatten)]
    chat: ChatName,
    /// The new chat's name [default: the one that SillyTavern would give it]
    name: Option<String>,
    /// The last message to keep, counted from 0 [default: the chat's last]
    #[arg(long, value_name = "N")]
    at: Option<usize>,
}

pub fn run(invocation: &Invocation, command: ChatCommand) -> Result<(), Failure> {
    let selection = invocation.selection_without_preset()?;

    match command {
        ChatCommand::Convert { from, to } => convert(invocation, selection, &from, &to),
        ChatCommand::List { folder, json } => list(invocation, &selection, folder, json),
        ChatCommand::Branch(args) => fork(invocation, &selection, args, Fork::Branch),
        ChatCommand::Checkpoint(args) => fork(invocation, &selection, args, Fork::Checkpoint),
        ChatCommand::Rename { chat, name } => rename(&selection, &chat, &name),
        ChatCommand::Pin { chat, preset } => {
            let file = selection.with_preset(&preset).open_preset()?;
            pin(&selection, &chat, Some(file.key()))
        }
        ChatCommand::Unpin(chat) => pin(&selection, &chat, None),
        ChatCommand::Speakers { json } => speakers(invocation, &selection, json),
    }
}

/// Fails unless the name leads to a chat that can be read.
fn find(selection: &Selection, chat: &ChatName) -> Result<(PathBuf, ChatSummary), FileError> {
    let path = selection.chats().find(&chat.file)?;
    let summary = chats::summary(&path)?;
    Ok((path, summary))
}

fn convert(
    invocation: &Invocation,
    mut selection: Selection,
    from: &Path,
    to: &Path,
) -> Result<(), Failure> {
    let from = selection.chats().find(from)?;

    // The scene gives only the speakers' names and the time.
    selection.files.chat = None;
    let scene = selection.open_scene()?.scene;
    let speakers = Speakers {
        user: scene.user(),
        character: scene.character(),
    };

    let now = scene.now.timestamp();
    let converted = selection.chats().convert(&from, to, &speakers, now)?;
    invocation.problems().warn(&converted.notices)?;
    for (path, count) in converted.written {
        let messages = counted(count, "message");
        output::tell(&format!("wrote {}: {messages}", path.display()));
    }
    Ok(())
}

fn fork(
    invocation: &Invocation,
    selection: &Selection,
    args: ForkArgs,
    kind: Fork,
) -> Result<(), Failure> {
    let (parent, summary) = find(selection, &args.chat)?;
    invocation.problems().warn(&summary.notices)?;

    let name = args.name.unwrap_or_else(|| chats::free_name(&parent, kind));
    let child = selection.chats().fork(&parent, kind, args.at, &name);
    output::print_path(&child.map_err(Failure::refused)?)
}

fn rename(selection: &Selection, chat: &ChatName, name: &str) -> Result<(), Failure> {
    let (path, _) = find(selection, chat)?;
    let renamed = selection.chats().rename(&path, name);
    let renamed = renamed.map_err(Failure::refused)?;

    for path in &renamed.repaired {
        output::tell(&format!("repaired links in {}", path.display()));
    }
    for error in &renamed.unread {
        output::tell(&format!("warning: no links repaired in {error}"));
    }
    output::print_path(&renamed.path)
}

fn pin(selection: &Selection, chat: &ChatName, preset: Option<String>) -> Result<(), Failure> {
    let (path, _) = find(selection, chat)?;
    Ok(bookmarks::pin(&selection.folders, &path, preset)?)
}

struct ListedChat {
    path: PathBuf,
    summary: ChatSummary,
    modified: Option<Timestamp>,
    pinned_preset: Option<String>,
}

fn list(
    invocation: &Invocation,
    selection: &Selection,
    folder: Option<PathBuf>,
    as_json: bool,
) -> Result<(), Failure> {
    let mut listed = Vec::new();
    for path in paths_to_list(selection, folder)? {
        let summary = match chats::summary(&path) {
            Ok(summary) => summary,
            Err(error) => {
                output::tell(&format!("warning: {error}"));
                continue;
            }
        };
        invocation.problems().warn(&summary.notices)?;

        listed.push(ListedChat {
            summary,
            modified: chats::modified(&path),
            pinned_preset: bookmarks::pinned(&selection.folders, &path)?,
            path,
        });
    }

    if as_json {
        let rows: Value = listed.iter().map(ListedChat::json).collect();
        output::print_json(&json!({ "chats": rows }))
    } else {
        output::print(&listed.iter().map(ListedChat::line).collect::<String>())
    }
}

fn paths_to_list(selection: &Selection, folder: Option<PathBuf>) -> Result<Vec<PathBuf>, Failure> {
    match folder {
        Some(folder) if folder.is_dir() => Ok(chats::chats_in(&folder)),
        Some(folder) => Err(FileError::new(&folder, "there is no such folder").into()),
        None if selection.files.tavern.is_some() => Ok(selection.chats().list()?),
        None if selection.has_cast() => Err(Failure::unusable(
            "to list the chats of a card or a group, add --tavern",
        )),
        None => Ok(chats::chats_in(Path::new("."))),
    }
}

impl ListedChat {
    fn json(&self) -> Value {
        json!({
            "name": self.path.file_stem().map(|name| name.to_string_lossy()),
            "path": self.path.to_string_lossy(),
            "messages": self.summary.messages,
            "modified": self.modified.map(|time| format!("{time:.0}")),
            "parent": self.summary.parent,
            "preset": self.pinned_preset,
        })
    }

    fn line(&self) -> String {
        let count = with_commas(self.summary.messages);
        let modified = match self.modified {
            Some(time) => {
                let local = time.to_zoned_datetime(TimeZone::system());
                local.strftime("%F %R").to_string()
            }
            None => String::new(),
        };

        let mut line = format!("{count:>6}  {modified}  {}", self.path.display());
        if let Some(parent) = &self.summary.parent {
            line += &format!("  from \"{parent}\"");
        }
        if let Some(preset) = &self.pinned_preset {
            line += &format!("  pinned to {preset}");
        }
        output::line(&line)
    }
}

fn speakers(invocation: &Invocation, selection: &Selection, as_json: bool) -> Result<(), Failure> {
    let loaded = selection.open_scene()?;
    let (scene, round) = (&loaded.scene, &loaded.round);
    let Some(group) = &scene.characters.group else {
        return Err(Failure::unusable("give --group, or --card twice or more"));
    };

    // That nobody speaks is an answer here, and no problem.
    let notices = loaded.notices.iter();
    let notices = notices.filter(|notice| notice.code != ProblemCode::NoSpeaker);
    invocation.problems().warn(notices)?;

    if as_json {
        return output::print_json(&json!({
            "strategy": group.strategy.to_string(),
            "seed": scene.seed,
            "speakers": turns_json(&scene.characters, &round.turns),
            "silent": turns_json(&scene.characters, &round.silent),
        }));
    }

    let mut text = format!("{} order, --seed {}\n", group.strategy, scene.seed);
    for (index, turn) in round.turns.iter().enumerate() {
        text += &turn_line(&scene.characters, &(index + 1).to_string(), turn);
    }
    for turn in &round.silent {
        text += &turn_line(&scene.characters, "-", turn);
    }
    output::print(&text)
}

fn turns_json(characters: &Characters, turns: &[MemberTurn]) -> Vec<Value> {
    let mut rows = Vec::new();
    for turn in turns {
        let card = &characters.cards[turn.member];
        rows.push(json!({ "name": card.name, "card": card.key, "reason": turn.why.to_string() }));
    }
    rows
}

fn turn_line(characters: &Characters, place: &str, turn: &MemberTurn) -> String {
    let name = &characters.cards[turn.member].name;
    output::line(&format!("{place:>2}  {name}: {}", turn.why))
}
