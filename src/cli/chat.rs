//! `chat`: converting, listing, branching, renaming and pinning, and who replies in a group.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::arguments::Options;
use super::{Failure, output};
use crate::formats::chats::Speakers;
use crate::formats::chats::links::Fork;
use crate::model::{Diagnostic, ProblemCode};
use crate::reply_order::MemberTurn;
use crate::report::{counted, with_commas};
use crate::store::{FileError, Selection, bookmarks, chats};
use crate::visible;

#[derive(Subcommand)]
pub enum Command {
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
    Branch(Forking),
    /// Copy a chat up to a message, as that message's checkpoint
    Checkpoint(Forking),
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
pub struct Forking {
    #[command(flatten)]
    chat: ChatName,
    /// The new chat's name [default: the one that SillyTavern would give it]
    name: Option<String>,
    /// The last message to keep, counted from 0 [default: the chat's last]
    #[arg(long, value_name = "N")]
    at: Option<usize>,
}

pub fn run(options: &Options, command: Command) -> Result<(), Failure> {
    let selection = options.selection(String::new())?;
    let find = |chat: &ChatName| {
        let path = selection.chats().find(&chat.file)?;
        chats::summary(&path).map(|summary| (path, summary.notices))
    };
    match command {
        Command::Convert { from, to } => convert(selection, &from, &to),
        Command::List { folder, json } => list(&selection, folder, json),
        Command::Branch(forking) => fork(&selection, find(&forking.chat)?, forking, Fork::Branch),
        Command::Checkpoint(forking) => {
            fork(&selection, find(&forking.chat)?, forking, Fork::Checkpoint)
        }
        Command::Rename { chat, name } => {
            let renamed = selection
                .chats()
                .rename(&find(&chat)?.0, &name)
                .map_err(refused)?;
            renamed
                .repaired
                .iter()
                .for_each(|path| output::tell(&format!("repaired links in {}", path.display())));
            renamed
                .unread
                .iter()
                .for_each(|error| output::tell(&format!("warning: no links repaired in {error}")));
            print_path(&renamed.path)
        }
        Command::Pin { chat, preset } => {
            let file = Selection {
                preset,
                ..selection.clone()
            }
            .open_preset()?;
            Ok(bookmarks::pin(
                &selection.folders,
                &find(&chat)?.0,
                Some(file.key()),
            )?)
        }
        Command::Unpin(chat) => Ok(bookmarks::pin(&selection.folders, &find(&chat)?.0, None)?),
        Command::Speakers { json } => speakers(&selection, json),
    }
}

/// For a change to a file that could be read.
pub(super) fn refused(error: FileError) -> Failure {
    Failure::Refused(error.to_string())
}

pub(super) fn print_path(path: &Path) -> Result<(), Failure> {
    output::print(&format!("{}\n", visible::line(&path.to_string_lossy())))
}

fn convert(mut selection: Selection, from: &Path, to: &Path) -> Result<(), Failure> {
    let from = selection.chats().find(from)?;
    selection.files.chat = None;
    let scene = selection.open_scene()?.scene;
    let speakers = Speakers {
        user: scene.user(),
        character: scene.character(),
    };
    let converted = selection
        .chats()
        .convert(&from, to, &speakers, scene.now.timestamp())?;
    output::report(&converted.notices, false)?;
    for (path, count) in converted.written {
        output::tell(&format!(
            "wrote {}: {}",
            path.display(),
            counted(count, "message")
        ));
    }
    Ok(())
}

fn fork(
    selection: &Selection,
    (parent, notices): (PathBuf, Vec<Diagnostic>),
    forking: Forking,
    kind: Fork,
) -> Result<(), Failure> {
    output::report(&notices, false)?;
    let name = forking
        .name
        .unwrap_or_else(|| chats::free_name(&parent, kind));
    print_path(
        &selection
            .chats()
            .fork(&parent, kind, forking.at, &name)
            .map_err(refused)?,
    )
}

fn list(selection: &Selection, folder: Option<PathBuf>, as_json: bool) -> Result<(), Failure> {
    let paths = match folder {
        Some(folder) if !folder.is_dir() => {
            return Err(FileError::new(&folder, "there is no such folder").into());
        }
        None if selection.files.tavern.is_some() => selection.chats().list()?,
        None if !selection.files.cards.is_empty() || selection.files.group.is_some() => {
            return Err(Failure::Unusable(
                "to list the chats of a card or a group, add --tavern".to_owned(),
            ));
        }
        folder => chats::chats_in(folder.as_deref().unwrap_or(Path::new("."))),
    };
    let (mut rows, mut text) = (Vec::new(), String::new());
    for path in paths {
        let Ok(summary) =
            chats::summary(&path).inspect_err(|error| output::tell(&format!("warning: {error}")))
        else {
            continue;
        };
        output::report(&summary.notices, false)?;
        let (modified, preset) = (
            chats::modified(&path),
            bookmarks::pinned(&selection.folders, &path)?,
        );
        let local = modified.map(|time| {
            time.to_zoned_datetime(TimeZone::system())
                .strftime("%F %R")
                .to_string()
        });
        let parent = summary
            .parent
            .iter()
            .map(|parent| format!("  from \"{parent}\""));
        let remarks: String = parent
            .chain(preset.iter().map(|preset| format!("  pinned to {preset}")))
            .collect();
        let count = with_commas(summary.messages);
        let line = format!(
            "{count:>6}  {}  {}{remarks}",
            local.unwrap_or_default(),
            path.display()
        );
        _ = writeln!(text, "{}", visible::line(&line));
        rows.push(json!({
            "name": path.file_stem().map(|name| name.to_string_lossy()),
            "path": path.to_string_lossy(),
            "messages": summary.messages,
            "modified": modified.map(|time| format!("{time:.0}")),
            "parent": summary.parent,
            "preset": preset,
        }));
    }
    output::print(&if as_json {
        output::json(&json!({ "chats": rows }))
    } else {
        text
    })
}

fn speakers(selection: &Selection, as_json: bool) -> Result<(), Failure> {
    let loaded = selection.open_scene()?;
    let (scene, round) = (&loaded.scene, &loaded.round);
    let group = scene.characters.group.as_ref().ok_or(Failure::Unusable(
        "give --group, or --card twice or more".to_owned(),
    ))?;
    output::report(
        loaded
            .notices
            .iter()
            .filter(|notice| notice.code != ProblemCode::NoSpeaker),
        false,
    )?;
    if as_json {
        let row = |MemberTurn { member, why }: &MemberTurn| {
            let card = &scene.characters.cards[*member];
            json!({ "name": card.name, "card": card.key, "reason": why.to_string() })
        };
        let [speakers, silent] =
            [&round.turns, &round.silent].map(|turns| turns.iter().map(row).collect::<Value>());
        let strategy = group.strategy.to_string();
        return output::print(&output::json(
            &json!({ "strategy": strategy, "seed": scene.seed, "speakers": speakers, "silent": silent }),
        ));
    }
    let mut text = format!("{} order, --seed {}\n", group.strategy, scene.seed);
    let replying = round
        .turns
        .iter()
        .zip(1..)
        .map(|(turn, place): (_, usize)| (place.to_string(), turn));
    for (place, turn) in replying.chain(round.silent.iter().map(|turn| ("-".to_owned(), turn))) {
        _ = writeln!(
            text,
            "{place:>2}  {}",
            visible::line(&format!(
                "{}: {}",
                scene.characters.cards[turn.member].name, turn.why
            ))
        );
    }
    output::print(&text)
}
