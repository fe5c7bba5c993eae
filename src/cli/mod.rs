//! The commands.

mod arguments;
mod budget;
mod cache;
mod cast;
mod chat;
mod check;
#[cfg(test)]
mod conformance;
mod convert;
mod diff;
#[cfg(test)]
mod fuzz;
mod library;
mod manual;
mod output;
mod privacy;
mod prompt;
mod render;
mod snapshot;
mod switch;
mod tree;
mod upgrade;
mod variables;

use std::process::ExitCode;

use clap::Parser;

use crate::formats::markdown;
use crate::model::{Edit, Preset, Refusal};
use crate::store::{
    FileError, PresetFile, STANDARD_INPUT, STARTER, SaveError, Selection, read_text,
};
use crate::tui;
use arguments::{Arguments, Command, Options};

#[derive(Debug)]
enum Failure {
    /// The input fails what was asked.
    Refused(String),
    /// Bad usage, or a file that cannot be read.
    Unusable(String),
    /// The input fails what was asked, and the output has said how.
    Reported,
    /// Whoever was reading the output has gone, which is no error.
    PipeClosed,
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::Unusable(error.to_string())
    }
}

impl From<Refusal> for Failure {
    fn from(Refusal(reason): Refusal) -> Self {
        Self::Refused(reason)
    }
}

impl From<SaveError> for Failure {
    fn from(error: SaveError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl Failure {
    fn report(&self) -> ExitCode {
        let (message, status) = match self {
            Self::Refused(message) => (message, 1),
            Self::Unusable(message) => (message, 2),
            Self::Reported => return ExitCode::FAILURE,
            Self::PipeClosed => return ExitCode::SUCCESS,
        };
        output::tell(&format!("error: {message}"));
        status.into()
    }
}

pub fn run() -> ExitCode {
    let Arguments {
        command,
        preset,
        options,
    } = Arguments::parse();
    if options.is_counts_only() {
        output::withhold_text();
        if let Some(Err(failure)) = command.as_ref().map(privacy::admit) {
            return failure.report();
        }
    }
    let outcome = match command {
        Some(_) if preset.is_some() => Err(Failure::Unusable(
            "the command comes first, as in: promptree render PRESET".to_owned(),
        )),
        Some(Command::Render {
            preset,
            format,
            watch,
        }) => library::preset_for(&options, preset)
            .and_then(|preset| render::run(&options, preset, format, watch)),
        Some(Command::Tree { preset, json }) => library::preset_for(&options, preset)
            .and_then(|preset| tree::run(&options, preset, json)),
        Some(Command::Prompt(command)) => prompt::run(&options, command),
        Some(Command::Enable { preset, items }) => switch::run(&options, preset, &items, true),
        Some(Command::Disable { preset, items }) => switch::run(&options, preset, &items, false),
        Some(Command::Snapshot(arguments)) => snapshot::run(&options, arguments),
        Some(Command::Cache(arguments)) => cache::run(&options, arguments),
        Some(Command::Budget(arguments)) => budget::run(&options, arguments),
        Some(Command::Convert(arguments)) => convert::run(&options, arguments),
        Some(Command::Check(arguments)) => check::run(&options, arguments),
        Some(Command::Variables(arguments)) => variables::run(&options, arguments),
        Some(Command::Diff(arguments)) => diff::run(&options, arguments),
        Some(Command::Upgrade(arguments)) => upgrade::run(&options, arguments),
        Some(Command::Chat(command)) => chat::run(&options, command),
        Some(Command::Card(command)) => cast::run_card(&options, command),
        Some(Command::Group(command)) => cast::run_group(&options, command),
        Some(Command::Library(command)) => library::run(&options, command),
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Man { command }) => manual::page(&command),
        None => open_app(&options, preset),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn open_app(options: &Options, preset: Option<String>) -> Result<(), Failure> {
    let names_preset = preset.is_some();
    let mut selection = options.selection(preset.unwrap_or_else(|| STARTER.to_owned()))?;
    selection.files.sample_chat =
        !names_preset && selection.files.cards.is_empty() && selection.files.group.is_none();
    let launch = tui::Launch {
        selection,
        names_preset,
        state: options.state.clone(),
        config_sets_prompts_dir: options.leaves_prompts_dir_to_config(),
        fixes_time: options.now.is_some(),
    };
    tui::run(launch).map_err(Failure::Unusable)
}

/// A text that is to be saved, read as a markdown file is.
fn standard_input() -> Result<String, Failure> {
    Ok(markdown::read(&read_text(STANDARD_INPUT.as_ref())?))
}

/// The preset as `--state` leaves it.
fn in_state(preset: &Preset, options: &Options) -> Result<Preset, Failure> {
    preset
        .edited(options.state.clone().map(Edit::ApplyState))
        .map_err(|Refusal(reason)| Failure::Unusable(reason))
}

/// By its id, or by a name that only it has.
fn find_item(preset: &Preset, key: &str) -> Result<usize, Failure> {
    let found = preset.lookup(key);
    let ids: Vec<&str> = found.iter().map(|item| &*item.id).collect();
    let mistake = match ids[..] {
        [id] => return Ok(preset.index_of(id).unwrap_or_default()),
        [] => format!(
            "\"{}\" has no item \"{key}\"; `promptree tree` lists them",
            preset.name
        ),
        _ => format!(
            "several items are named \"{key}\"; use one of their ids: {}",
            ids.join(", ")
        ),
    };
    Err(Failure::Unusable(mistake))
}

/// Opens, edits and saves, and starts again if another program saved in between.
fn change(
    selection: &Selection,
    edits: impl Fn(&PresetFile) -> Result<Vec<Edit>, Failure>,
) -> Result<PresetFile, Failure> {
    const ATTEMPTS: usize = 50;
    let mut attempts = 1;

    loop {
        let mut file = selection.open_preset()?;
        let edited = file.saved.edited(edits(&file)?)?;

        match file.save(&edited) {
            Ok(()) => return Ok(file),
            Err(SaveError::ChangedOutside(_)) if attempts < ATTEMPTS => attempts += 1,
            Err(error) => return Err(error.into()),
        }
    }
}
