//! `group`: makes a group, and shows and changes its members and settings.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::arguments::variant_parser;
use super::editing::save_scene_files;
use super::{Failure, Invocation, output};
use crate::formats::sillytavern::GroupFile;
use crate::model::group::Strategy;
use crate::model::{Group, GroupMode, Refusal};
use crate::store::cards::load_group;
use crate::store::fields::{SceneField, SceneFileKind, group_fields, group_from, put};
use crate::store::{FileError, SceneFile, Selection, stem};

#[derive(Args)]
pub struct MemberArgs {
    /// A file, or with --tavern a name
    #[arg(value_name = "GROUP")]
    file: PathBuf,
    #[arg(required = true, value_name = "CARD")]
    members: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum GroupCommand {
    /// Make a group of cards, in the --tavern folder if there is one, and print its path
    #[command(mut_group("GroupSettings", |settings| settings.required(false)))]
    New {
        /// A name, or a path that ends in .json
        name: String,
        #[arg(required = true, value_name = "CARD")]
        members: Vec<PathBuf>,
        #[command(flatten)]
        settings: GroupSettings,
    },
    /// Print a group's members and settings
    Show {
        #[arg(value_name = "GROUP")]
        file: PathBuf,
    },
    /// Put cards last in the group
    Add(MemberArgs),
    /// Take members out of the group
    Remove(MemberArgs),
    /// Keep members from replying
    Mute(MemberArgs),
    /// Let members reply again
    Unmute(MemberArgs),
    /// Give a member another place in the list
    Move {
        #[arg(value_name = "GROUP")]
        file: PathBuf,
        #[arg(value_name = "CARD")]
        member: PathBuf,
        /// Counted from 1
        #[arg(value_parser = clap::value_parser!(u32).range(1..))]
        place: u32,
    },
    /// Change its settings
    Set {
        #[arg(value_name = "GROUP")]
        file: PathBuf,
        #[command(flatten)]
        settings: GroupSettings,
    },
}

#[derive(Args)]
#[group(required = true)]
pub struct GroupSettings {
    /// How those who reply are chosen
    #[arg(long, value_parser = variant_parser::<Strategy>())]
    strategy: Option<Strategy>,
    /// Whose cards are sent
    #[arg(long, value_parser = variant_parser::<GroupMode>())]
    mode: Option<GroupMode>,
    /// Goes before each member's part of a joined field
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prefix: Option<String>,
    /// Goes after it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    suffix: Option<String>,
    /// Whether a member may answer their own message, in natural order
    #[arg(long, value_name = "BOOL")]
    self_responses: Option<bool>,
    /// Replaces the cards' scenarios in the --chat, or else in the group's open chat. Empty ends that
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    scenario: Option<String>,
}

impl GroupSettings {
    fn apply_to(&self, group: &mut Group) {
        group.strategy = self.strategy.unwrap_or(group.strategy);
        group.mode = self.mode.unwrap_or(group.mode);
        group.allows_self_responses = self.self_responses.unwrap_or(group.allows_self_responses);

        if let Some(prefix) = &self.prefix {
            group.prefix.clone_from(prefix);
        }
        if let Some(suffix) = &self.suffix {
            group.suffix.clone_from(suffix);
        }
    }
}

pub fn run(invocation: &Invocation, command: GroupCommand) -> Result<(), Failure> {
    let selection = &invocation.selection_without_preset()?;

    match command {
        GroupCommand::New {
            name,
            members,
            settings,
        } => new(selection, &name, &members, &settings),
        GroupCommand::Show { file } => {
            let group = load_group(&selection.find_group(&file)?)?;
            output::print(&description(&group))
        }
        GroupCommand::Add(args) => add(selection, &args),
        GroupCommand::Remove(args) => change_members(selection, &args, GroupFile::remove),
        GroupCommand::Mute(args) => {
            change_members(selection, &args, |group, key| group.mute(key, true))
        }
        GroupCommand::Unmute(args) => {
            change_members(selection, &args, |group, key| group.mute(key, false))
        }
        GroupCommand::Move {
            file,
            member,
            place,
        } => {
            let members = vec![member];
            let index = place as usize - 1;
            change_members(selection, &MemberArgs { file, members }, |group, key| {
                group.shift(key, index)
            })
        }
        GroupCommand::Set { file, settings } => set(selection, &file, &settings),
    }
}

fn new(
    selection: &Selection,
    name: &str,
    members: &[PathBuf],
    settings: &GroupSettings,
) -> Result<(), Failure> {
    if settings.scenario.is_some() {
        return Err(Failure::unusable(
            "a scenario is kept in a chat, and a new group has none; `group set` adds it later",
        ));
    }
    // A card that cannot be read is bad usage, where a name that is taken is a refusal.
    for card in members {
        selection.member_file(card)?;
    }

    let mut group = Group::default();
    settings.apply_to(&mut group);
    let path = selection.create_group(name, members, &group);
    output::print_path(&path.map_err(Failure::refused)?)
}

/// Returns the group's file, and the group as it is saved there.
fn open(selection: &Selection, given: &Path) -> Result<(SceneFile, GroupFile), FileError> {
    let path = selection.find_group(given)?;
    let file = SceneFile::open(&path, SceneFileKind::Group, &selection.folders)?;
    let group = group_from(&file.saved);
    Ok((file, group))
}

fn refused_for(file: &SceneFile, Refusal(reason): Refusal) -> Failure {
    Failure::refused(FileError::new(&file.path, reason))
}

fn add(selection: &Selection, args: &MemberArgs) -> Result<(), Failure> {
    let mut names = Vec::new();
    for card in &args.members {
        names.push(selection.member_file(card)?);
    }

    let (file, mut group) = open(selection, &args.file)?;
    for name in names {
        group
            .add(&name)
            .map_err(|refusal| refused_for(&file, refusal))?;
    }
    save_scene_files(&selection.folders, &[(file, group_fields(&group))])
}

/// Makes the change to each member, who is given to it by their key.
fn change_members(
    selection: &Selection,
    args: &MemberArgs,
    change: impl Fn(&mut GroupFile, &str) -> Result<(), Refusal>,
) -> Result<(), Failure> {
    let (file, mut group) = open(selection, &args.file)?;
    let keys: Vec<String> = args
        .members
        .iter()
        .map(|given| member_key(selection, &group, given))
        .collect();

    for key in keys {
        change(&mut group, &key).map_err(|refusal| refused_for(&file, refusal))?;
    }
    save_scene_files(&selection.folders, &[(file, group_fields(&group))])
}

/// A member can be named by its file, even if that is missing, or by the name on its card.
fn member_key(selection: &Selection, group: &GroupFile, given: &Path) -> String {
    let typed = given.to_string_lossy().into_owned();
    for key in [typed.clone(), stem(given)] {
        if group.position(&key).is_ok() {
            return key;
        }
    }

    match selection.find_card(given) {
        Ok(path) => stem(&path),
        Err(_) => typed,
    }
}

fn set(selection: &Selection, given: &Path, settings: &GroupSettings) -> Result<(), Failure> {
    let (file, mut group) = open(selection, given)?;
    let path = file.path.clone();
    settings.apply_to(&mut group.group);
    let mut edited = vec![(file, group_fields(&group))];

    if let Some(scenario) = &settings.scenario {
        let chat = open_chat(selection, &path)?;
        let mut fields = chat.saved.clone();
        put(&mut fields, SceneField::Scenario, scenario);
        edited.push((chat, fields));
    }
    save_scene_files(&selection.folders, &edited)
}

/// Opens the chat that `--chat` names, or else the one that the group has open.
fn open_chat(selection: &Selection, group: &Path) -> Result<SceneFile, Failure> {
    let name = match (&selection.files.chat, load_group(group)?.open_chat) {
        (Some(given), _) => given.clone(),
        (None, Some(open)) => PathBuf::from(open),
        (None, None) => {
            return Err(Failure::unusable(
                "a scenario is kept in a chat; add --chat",
            ));
        }
    };

    let path = selection.with_group(group).chats().find(&name)?;
    let kind = SceneFileKind::Chat { in_group: true };
    SceneFile::open(&path, kind, &selection.folders).map_err(Failure::refused)
}

fn description(file: &GroupFile) -> String {
    let group = &file.group;
    let mut lines = vec![group.name.clone()];

    for (index, member) in file.members.iter().enumerate() {
        let is_muted = group.muted.contains(&stem(Path::new(member)));
        let remark = if is_muted { "  muted" } else { "" };
        lines.push(format!("{:>2}  {member}{remark}", index + 1));
    }

    lines.extend([
        format!("strategy: {}", group.strategy),
        format!("mode: {}", group.mode),
        format!("prefix: {:?}", group.prefix),
        format!("suffix: {:?}", group.suffix),
        format!("self-responses: {}", group.allows_self_responses),
    ]);
    lines.iter().map(|line| output::line(line)).collect()
}
