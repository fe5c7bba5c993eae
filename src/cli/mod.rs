//! The command line. Each command has a module with its arguments and a `run`, which is handed the `Invocation`.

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
mod failure;
#[cfg(test)]
mod fuzz;
mod invocation;
mod library;
mod manual;
mod output;
mod privacy;
mod problems;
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
use crate::model::{Edit, Preset};
use crate::store::{PresetFile, STANDARD_INPUT, STARTER, SaveError, Selection, read_text};
use crate::tui;
use arguments::{Cli, Command};
use failure::Failure;
use invocation::Invocation;

pub fn run() -> ExitCode {
    match start(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn start(cli: Cli) -> Result<(), Failure> {
    match cli.command {
        Some(_) if cli.preset.is_some() => Err(Failure::unusable(
            "the command comes first, as in: promptree render PRESET",
        )),
        // These two work even when the config cannot be read.
        Some(Command::Completions { shell }) => manual::completions(shell),
        Some(Command::Man { command }) => manual::page(&command),
        Some(command) => run_command(&Invocation::load(cli.options)?, command),
        None => open_app(Invocation::load(cli.options)?, cli.preset),
    }
}

fn run_command(invocation: &Invocation, command: Command) -> Result<(), Failure> {
    if invocation.is_counts_only() {
        privacy::check_shows_no_text(&command)?;
    }

    match command {
        Command::Render(args) => render::run(invocation, args),
        Command::Tree(args) => tree::run(invocation, args),
        Command::Budget(args) => budget::run(invocation, args),
        Command::Prompt(command) => prompt::run(invocation, command),
        Command::Snapshot(args) => snapshot::run(invocation, args),
        Command::Cache(args) => cache::run(invocation, args),
        Command::Check(args) => check::run(invocation, args),
        Command::Variables(args) => variables::run(invocation, args),
        Command::Diff(args) => diff::run(invocation, args),
        Command::Upgrade(args) => upgrade::run(invocation, args),
        Command::Chat(command) => chat::run(invocation, command),
        Command::Card(command) => cast::run_card(invocation, command),
        Command::Group(command) => cast::run_group(invocation, command),
        Command::Library(command) => library::run(invocation, command),
        Command::Convert(args) => convert::run(invocation, args),
        Command::Enable(args) => switch::run(invocation, args, true),
        Command::Disable(args) => switch::run(invocation, args, false),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { command } => manual::page(&command),
    }
}

fn open_app(invocation: Invocation, preset: Option<String>) -> Result<(), Failure> {
    let names_preset = preset.is_some();
    let mut selection = invocation.selection(preset.as_deref().unwrap_or(STARTER))?;
    selection.files.sample_chat = !names_preset && !selection.has_cast();

    let launch = tui::Launch {
        selection,
        names_preset,
        config_sets_prompts_dir: invocation.config_sets_prompts_dir(),
        fixes_time: invocation.options.now.is_some(),
        config: invocation.config,
        state: invocation.options.state,
    };
    tui::run(launch).map_err(Failure::Unusable)
}

/// A text that is to be saved, read as a markdown file is.
fn standard_input() -> Result<String, Failure> {
    Ok(markdown::read(&read_text(STANDARD_INPUT.as_ref())?))
}

/// Finds an item's index by its id, or by a name that only it has.
fn find_item(preset: &Preset, key: &str) -> Result<usize, Failure> {
    let found = preset.lookup(key);
    let ids: Vec<&str> = found.iter().map(|item| &*item.id).collect();

    match ids[..] {
        [id] => Ok(preset.index_of(id).unwrap_or_default()),
        [] => Err(Failure::Unusable(format!(
            "\"{}\" has no item \"{key}\"; `promptree tree` lists them",
            preset.name
        ))),
        _ => Err(Failure::Unusable(format!(
            "several items are named \"{key}\"; use one of their ids: {}",
            ids.join(", ")
        ))),
    }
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
