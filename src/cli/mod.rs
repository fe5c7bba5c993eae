//! The command line. Each command has a module with its arguments and a `run`, which is handed the `Invocation`.

mod annotation;
mod arguments;
mod asking;
mod budget;
mod cache;
mod card;
mod chat;
mod check;
mod compare;
#[cfg(test)]
mod conformance;
mod convert;
mod diff;
mod editing;
mod failure;
#[cfg(test)]
mod fuzz;
mod group;
mod invocation;
mod library;
mod lore;
mod manual;
mod output;
mod privacy;
mod problems;
mod prompt;
mod render;
mod send;
mod snapshot;
mod subjects;
mod switch;
mod tree;
mod upgrade;
mod variables;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::store::{FolderReading, STARTER, finish_interrupted_saves, is_tavern_folder};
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
    if cli.options.input.len() > 1 && !matches!(cli.command, Some(Command::Compare(_))) {
        return Err(Failure::unusable("only `compare` takes several --input"));
    }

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
    // Else the command would read files of which only some have been saved.
    for left_out in finish_interrupted_saves(&invocation.folders) {
        output::tell(&format!("warning: {left_out}"));
    }

    match command {
        Command::Render(args) => render::run(invocation, args),
        Command::Send(args) => send::run(invocation, args),
        Command::Compare(args) => compare::run(invocation, args),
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
        Command::Card(command) => card::run(invocation, command),
        Command::Group(command) => group::run(invocation, command),
        Command::Lore(command) => lore::run(invocation, command),
        Command::Library(command) => library::run(invocation, command),
        Command::Convert(args) => convert::run(invocation, args),
        Command::Enable(args) => switch::run(invocation, args, true),
        Command::Disable(args) => switch::run(invocation, args, false),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man { command } => manual::page(&command),
    }
}

fn open_app(mut invocation: Invocation, mut preset: Option<String>) -> Result<(), Failure> {
    if let Some(given) = &mut preset
        && is_tavern_folder(Path::new(given))
    {
        // With no preset's name, the app opens what SillyTavern had open.
        invocation.options.tavern = Some(std::mem::take(given).into());
    }

    let names_preset = preset.is_some();
    let mut selection = invocation.selection(preset.as_deref().unwrap_or(STARTER))?;
    selection.files.sample_chat = !names_preset && !selection.has_cast();
    if !invocation.options.each {
        selection.folder_reading = FolderReading::ByContent;
    }

    let launch = tui::Launch {
        selection,
        names_preset,
        send_to: invocation.send_to(),
        config_sets_prompts_dir: invocation.config_sets_prompts_dir(),
        fixes_time: invocation.options.now.is_some(),
        config: invocation.config,
        state: invocation.options.state,
    };
    tui::run(launch).map_err(Failure::Unusable)
}
