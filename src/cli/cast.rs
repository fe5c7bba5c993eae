//! `card` and `group`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use strum::VariantNames;

use super::{Failure, Invocation, output, standard_input};
use crate::formats::sillytavern::{GroupFile, card_field_keys};
use crate::model::group::Strategy;
use crate::model::{CardField, Group, GroupMode, Refusal};
use crate::store::cards::{load_card, load_group};
use crate::store::fields::{
    Fields, SceneField, SceneFileKind, field_of_card, group_fields, group_from,
};
use crate::store::{FileError, Folders, SavePlan, SceneFile, Selection, stem};
use crate::visible;

#[derive(Subcommand)]
pub enum CardCommand {
    /// Print a card's fields, or one of them
    Show {
        /// A file, or with --tavern a name
        #[arg(value_name = "CARD")]
        file: PathBuf,
        #[arg(value_parser = field)]
        field: Option<CardField>,
    },
    /// Save standard input as one of its fields. The picture and everything else stay
    Set {
        /// A file, or with --tavern a name
        #[arg(value_name = "CARD")]
        file: PathBuf,
        /// As `card show` names it
        #[arg(value_parser = field)]
        field: CardField,
    },
}

#[derive(Args)]
pub struct Members {
    /// A file, or with --tavern a name
    #[arg(value_name = "GROUP")]
    file: PathBuf,
    #[arg(required = true, value_name = "CARD")]
    members: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum GroupCommand {
    /// Print a group's members and settings
    Show {
        #[arg(value_name = "GROUP")]
        file: PathBuf,
    },
    /// Put cards last in the group
    Add(Members),
    /// Take members out of the group
    Remove(Members),
    /// Keep members from replying
    Mute(Members),
    /// Let members reply again
    Unmute(Members),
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
    #[arg(long, value_parser = PossibleValuesParser::new(Strategy::VARIANTS).try_map(|name| name.parse::<Strategy>()))]
    strategy: Option<Strategy>,
    /// Whose cards are sent
    #[arg(long, value_parser = PossibleValuesParser::new(GroupMode::VARIANTS).try_map(|name| name.parse::<GroupMode>()))]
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

const GREETING: &str = "greeting_";

fn field(name: &str) -> Result<CardField, String> {
    let known = card_field_keys()
        .find(|(_, key)| *key == name)
        .map(|(field, _)| field);
    known
        .or_else(|| {
            Some(CardField::Greeting(
                name.strip_prefix(GREETING)?.parse().ok()?,
            ))
        })
        .ok_or_else(|| {
            let keys: Vec<&str> = card_field_keys().map(|(_, key)| key).collect();
            format!(
                "it is one of {}, or {GREETING}N for an alternate greeting",
                keys.join(", ")
            )
        })
}

fn name_of(field: CardField) -> String {
    match (card_field_keys().find(|(known, _)| *known == field), field) {
        (None, CardField::Greeting(number)) => format!("{GREETING}{number}"),
        (known, _) => known.map_or(field.label(), |(_, key)| key).to_owned(),
    }
}

pub fn run_card(invocation: &Invocation, command: CardCommand) -> Result<(), Failure> {
    let (CardCommand::Show { file, .. } | CardCommand::Set { file, .. }) = &command;
    let selection = invocation.selection_without_preset()?;
    let (path, folders) = (selection.find_card(file)?, selection.folders);
    let card = load_card(&path)?;
    match command {
        CardCommand::Show {
            field: Some(field), ..
        } => output::print(&format!("{}\n", output::prompt_text(card.field(field)))),
        CardCommand::Show { field: None, .. } => {
            let mut text = format!("{}\n", visible::line(&card.name));
            for (field, words) in card.fields.iter().filter(|(_, words)| !words.is_empty()) {
                _ = writeln!(
                    text,
                    "\n[{}]\n{}",
                    name_of(*field),
                    output::prompt_text(&words.replace("\r\n", "\n"))
                );
            }
            output::print(&text)
        }
        CardCommand::Set { field, .. } => {
            let file = SceneFile::open(&path, SceneFileKind::Card, &folders)?;
            let mut fields = file.saved.clone();
            fields.insert(
                field_of_card(&fields, &card, field),
                standard_input()?.into(),
            );
            save_all(&folders, &[(file, fields)])
        }
    }
}

/// Saves all of these files, or none.
fn save_all(folders: &Folders, edited: &[(SceneFile, Fields)]) -> Result<(), Failure> {
    let mut plan = SavePlan::new(folders);
    for (file, fields) in edited {
        file.plan_save(&mut plan, fields)
            .map_err(Failure::refused)?;
    }

    let (first, _) = &edited[0];
    plan.run()
        .map_err(|error| Failure::refused(error.at(&first.path)))
}

fn edited_group(
    folders: &Folders,
    path: &Path,
    change: &dyn Fn(&mut GroupFile) -> Result<(), Refusal>,
) -> Result<(SceneFile, Fields), Failure> {
    let file = SceneFile::open(path, SceneFileKind::Group, folders)?;
    let mut group = group_from(&file.saved);
    change(&mut group).map_err(|Refusal(reason)| Failure::refused(FileError::new(path, reason)))?;
    Ok((file, group_fields(&group)))
}

pub fn run_group(invocation: &Invocation, command: GroupCommand) -> Result<(), Failure> {
    let selection = invocation.selection_without_preset()?;
    let folders = &selection.folders;
    let open = |given: &Path| {
        selection
            .find_group(given)
            .and_then(|path| Ok((load_group(&path)?, path)))
    };
    let save = |path: &Path, change: &dyn Fn(&mut GroupFile) -> Result<(), Refusal>| {
        save_all(folders, &[edited_group(folders, path, change)?])
    };
    let for_each =
        |Members { file, members }: Members,
         change: &dyn Fn(&mut GroupFile, &str) -> Result<(), Refusal>| {
            let (group, path) = open(&file)?;
            save(&path, &|changed| {
                members
                    .iter()
                    .try_for_each(|member| change(changed, &key(&selection, &group, member)))
            })
        };
    match command {
        GroupCommand::Show { file } => output::print(&described(&open(&file)?.0)),
        GroupCommand::Add(Members { file, members }) => {
            let files = members
                .iter()
                .map(|card| selection.member_file(card))
                .collect::<Result<Vec<_>, _>>()?;
            save(&open(&file)?.1, &|group| {
                files.iter().try_for_each(|file| group.add(file))
            })
        }
        GroupCommand::Remove(members) => for_each(members, &GroupFile::remove),
        GroupCommand::Mute(members) => for_each(members, &|group, key| group.mute(key, true)),
        GroupCommand::Unmute(members) => for_each(members, &|group, key| group.mute(key, false)),
        GroupCommand::Move {
            file,
            member,
            place,
        } => for_each(
            Members {
                file,
                members: vec![member],
            },
            &|group, key| group.shift(key, place as usize - 1),
        ),
        GroupCommand::Set { file, settings } => {
            let (group, path) = open(&file)?;
            let mut edited = vec![edited_group(folders, &path, &|file| {
                settings.apply_to(&mut file.group);
                Ok(())
            })?];

            if let Some(scenario) = &settings.scenario {
                let Some(chat) = selection
                    .files
                    .chat
                    .clone()
                    .or(group.open_chat.map(PathBuf::from))
                else {
                    return Err(Failure::Unusable(
                        "a scenario is kept in a chat; add --chat".to_owned(),
                    ));
                };

                let chat = selection.with_group(&path).chats().find(&chat)?;
                let chat = SceneFile::open(&chat, SceneFileKind::Chat { in_group: true }, folders)
                    .map_err(Failure::refused)?;
                edited.push((
                    chat,
                    Fields::from([(SceneField::Scenario, scenario.as_str().into())]),
                ));
            }
            save_all(folders, &edited)
        }
    }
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

/// A member can be named by its file, even if that is missing, or by the name on its card.
fn key(selection: &Selection, group: &GroupFile, given: &Path) -> String {
    let spelt = [given.to_string_lossy().into_owned(), stem(given)];
    let listed = spelt
        .iter()
        .find(|key| group.position(key).is_ok())
        .cloned();
    listed
        .or_else(|| selection.find_card(given).ok().map(|path| stem(&path)))
        .unwrap_or_else(|| spelt[0].clone())
}

fn described(GroupFile { group, members, .. }: &GroupFile) -> String {
    let member = |(file, place): (&String, usize)| {
        let is_muted = group.muted.contains(&stem(Path::new(file)));
        format!(
            "{place:>2}  {file}{}",
            if is_muted { "  muted" } else { "" }
        )
    };
    let settings = [
        format!("strategy: {}", group.strategy),
        format!("mode: {}", group.mode),
        format!("prefix: {:?}", group.prefix),
        format!("suffix: {:?}", group.suffix),
        format!("self-responses: {}", group.allows_self_responses),
    ];
    let lines = [group.name.clone()]
        .into_iter()
        .chain(members.iter().zip(1..).map(member))
        .chain(settings);
    lines
        .map(|line| format!("{}\n", visible::line(&line)))
        .collect()
}
