//! The terminal app. This file starts it, and `runtime` is its loop.
//!
//! There is a folder for each subject, with its state, its commands and its drawing. `actions` lists every key.

mod actions;
mod app;
mod areas;
mod background;
mod canvas;
mod chat;
mod compare;
mod dialog;
mod editor;
mod file_watch;
mod forms;
mod input;
mod inspect;
mod keymap;
mod layout;
mod library;
mod listing;
mod lore;
mod navigate;
mod preferences;
mod preview;
mod privacy;
mod problems;
mod prompt_files;
mod reload;
mod replies;
mod runtime;
mod saving;
mod scene;
mod screen;
mod search;
mod sources;
mod terminal;
mod text;
mod theme;
mod token_changes;
mod tree;

use std::io::{self, IsTerminal};

use crate::model::Refusal;
use crate::store::{Config, FileError, Selection, SendTo, finish_interrupted_saves};
use app::App;
use library::{opening, resume};
use preferences::Preferences;
use sources::Sources;
pub use text::{width, wrap};

/// What the command line asked the app to open.
pub struct Launch {
    pub selection: Selection,
    pub config: Config,
    /// The user chose the preset, so no pin or namesake takes its place.
    pub names_preset: bool,
    pub state: Option<String>,
    pub send_to: SendTo,
    /// No flag or variable names the prompts folder, so a change to the config may move it.
    pub config_sets_prompts_dir: bool,
    /// `--now` was given, so the app does not read the clock.
    pub fixes_time: bool,
}

pub fn run(launch: Launch) -> Result<(), String> {
    background::share_heaps();
    let left_out = finish_interrupted_saves(&launch.selection.folders);
    let stand_in = opening::stand_in(&launch.selection);
    let asks_user = stand_in.is_some();
    let selection = match stand_in {
        Some(stand_in) => Ok(stand_in),
        None => launch.selection.clone().with_what_tavern_had_open(),
    };
    let loaded = selection.and_then(|selection| load(&selection, &launch));
    let mut app = loaded.map_err(|error| error.to_string())?;

    if !has_terminal() {
        return Err(
            "the app needs a terminal; without one, use `promptree render` or `promptree tree`"
                .to_owned(),
        );
    }

    let is_bare = launch.selection.files.sample_chat && launch.selection.files.chat.is_none();
    let begun = if asks_user {
        opening::begin_for_user(&mut app, launch.selection, launch.state)
    } else if is_bare && launch.state.is_none() {
        opening::begin(&mut app, None).and_then(|()| resume::offer(&mut app))
    } else {
        opening::begin(&mut app, launch.state)
    };
    begun.map_err(|Refusal(reason)| reason)?;

    match left_out.into_iter().next() {
        Some(error) => app.conclude(Err(error.into())),
        None => app.conclude(Ok(())),
    };
    runtime::run(&mut app)
}

/// Reads the preset and the scene side by side, because a long chat takes as long as a large preset.
fn load(selection: &Selection, launch: &Launch) -> Result<App, FileError> {
    let colors = theme::Colors::of_terminal();
    let mut preferences = Preferences::new(launch.config.clone(), &selection.folders, colors)?;
    preferences.is_bound_to_counts = selection.staging.privacy.counts_only;
    preferences.send_to = launch.send_to.clone();
    preferences.config_sets_prompts_dir = launch.config_sets_prompts_dir;

    let (sources, file) = std::thread::scope(|scope| {
        let reader = scope.spawn(|| selection.open_preset());
        let sources = Sources::load(selection.clone());
        match reader.join() {
            Ok(file) => (sources, file),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    });

    let sources = sources?;
    let mut app = App::new(file?, sources, preferences);
    app.locale_is_ascii = theme::locale_is_ascii();
    app.sources.preset_is_named = launch.names_preset;
    if !launch.fixes_time {
        app.clock = Some(jiff::Timestamp::now);
    }
    Ok(app)
}

fn has_terminal() -> bool {
    let is_dumb = std::env::var("TERM").is_ok_and(|name| name == "dumb");
    io::stdin().is_terminal() && io::stdout().is_terminal() && !is_dumb
}

#[cfg(test)]
mod tests;
