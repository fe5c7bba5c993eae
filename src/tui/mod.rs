//! The app. This file is its loop: wait, handle everything that is queued, draw once.

mod actions;
mod app;
mod background;
mod canvas;
mod chat;
mod compare;
mod dialog;
mod editor;
mod forms;
mod input;
mod inspect;
mod library;
mod preview;
mod privacy;
mod problems;
mod saving;
mod scene;
mod screen;
mod sources;
mod terminal;
mod text;
mod theme;
mod tree;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use crate::model::{Preset, Refusal};
use crate::report::Report;
use crate::store::{PresetFile, Selection, Watcher, edit_externally};
use app::{App, Effect, Event};
use chat::display;
use library::{opening, other_trees};
use preview::assembly::{self, AssemblyJob};
use preview::cache_forecast;
use problems::check::{self, CheckJob};
use saving::draft_writer::DraftWriter;
use saving::files;
use sources::Sources;
use terminal::Screen;
use tree::switch_costs;

/// How long after the last edit `autosave` saves.
const AUTOSAVE_PAUSE: Duration = Duration::from_millis(500);

pub struct Launch {
    pub selection: Selection,
    /// The user chose the preset, so no pin or namesake takes its place.
    pub names_preset: bool,
    pub state: Option<String>,
    /// No flag or variable names the prompts folder, so a change to the config may move it.
    pub config_sets_prompts_dir: bool,
}

pub fn run(launch: Launch) -> Result<(), String> {
    let stand_in = opening::stand_in(&launch.selection);
    let selection = stand_in.clone().unwrap_or_else(|| launch.selection.clone());
    // Both are read before the first frame, and a long chat takes as long as a large preset.
    let (sources, file) = std::thread::scope(|scope| {
        let file = scope.spawn(|| selection.open_preset());
        let sources = Sources::load(
            selection.clone(),
            launch.config_sets_prompts_dir,
            theme::Colors::of_terminal(),
        );
        (
            sources,
            file.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let sources = sources.map_err(|error| error.to_string())?;
    let mut app = App::new(file.map_err(|error| error.to_string())?, sources);
    app.locale_is_ascii = theme::locale_is_ascii();
    app.sources.preset_is_named = launch.names_preset;
    let begun = match stand_in {
        Some(_) => opening::begin_for_user(&mut app, launch.selection, launch.state),
        None => opening::begin(&mut app, launch.state),
    };
    begun.map_err(|Refusal(reason)| reason)?;
    if !io::stdin().is_terminal()
        || !io::stdout().is_terminal()
        || std::env::var("TERM").is_ok_and(|name| name == "dumb")
    {
        return Err(
            "the app needs a terminal; without one, use `promptree render` or `promptree tree`"
                .to_owned(),
        );
    }
    app.conclude(Ok(()));

    let (sender, events) = channel();
    let changes = sender.clone();
    let mut runtime = Runtime {
        screen: Screen::open(sender.clone())
            .map_err(|error| format!("cannot use the terminal: {error}"))?,
        worker: assembly::spawn(sender.clone()),
        switches: switch_costs::spawn(sender.clone()),
        checker: check::spawn(sender.clone()),
        forecaster: cache_forecast::spawn(sender.clone()),
        reader: display::spawn(sender.clone()),
        draft_writer: DraftWriter::spawn(sender.clone()),
        events: sender,
        watcher: Watcher::new(move |paths| _ = changes.send(Event::FilesChanged(paths))),
        known: None,
        serial: 0,
        autosave_at: None,
    };
    // A terminal that cannot be written has hung up.
    let keeps_draft = runtime.serve(&mut app, &events).unwrap_or(true);
    runtime
        .draft_writer
        .keep(unsaved(&app).filter(|_| keeps_draft));
    runtime
        .draft_writer
        .finish()
        .map_err(|error| format!("the unsaved work could not be kept: {error}"))
}

fn unsaved(app: &App) -> Option<(PresetFile, Preset)> {
    app.session
        .unsaved_work()
        .map(|(file, preset)| (file.clone(), preset.clone()))
}

/// What the threads were last told of.
#[derive(Clone, Copy, PartialEq)]
struct Revisions {
    session: u64,
    scene: u64,
    is_raw: bool,
    read_at: SystemTime,
}

struct Runtime {
    screen: Screen,
    events: Sender<Event>,
    worker: Sender<AssemblyJob>,
    switches: Sender<Option<switch_costs::SwitchCostJob>>,
    checker: Sender<Box<CheckJob>>,
    forecaster: Sender<Arc<Report>>,
    reader: Sender<display::DisplayJob>,
    draft_writer: DraftWriter,
    watcher: Watcher,
    known: Option<Revisions>,
    serial: u64,
    autosave_at: Option<Instant>,
}

impl Runtime {
    /// Returns whether unsaved work is to stay as a draft.
    fn serve(&mut self, app: &mut App, events: &Receiver<Event>) -> io::Result<bool> {
        loop {
            self.tell_threads(app);
            let is_behind = app
                .shown
                .as_ref()
                .is_none_or(|shown| shown.serial < self.serial);
            self.screen
                .draw(app.sources.config.mouse.unwrap_or(true), |frame| {
                    screen::arrange(app, frame.area());
                    screen::draw(app, frame, is_behind);
                })?;
            if !is_behind && let Some(inquiry) = switch_costs::inquire(app) {
                _ = self.switches.send(Some(inquiry));
            }
            if !is_behind && let Some(request) = display::request(app) {
                _ = self.reader.send(request);
            }
            let first = match self.autosave_at {
                Some(due) => events
                    .recv_timeout(due.saturating_duration_since(Instant::now()))
                    .ok(),
                None => Some(events.recv().unwrap_or(Event::HangUp)),
            };
            if first.is_none() {
                self.autosave_at = None;
                let saved = files::autosave(app);
                app.conclude(saved);
            }
            for event in first.into_iter().chain(events.try_iter()) {
                for effect in app.update(event) {
                    if let ControlFlow::Break(keeps_draft) = self.perform(app, effect)? {
                        return Ok(keeps_draft);
                    }
                }
            }
        }
    }

    fn tell_threads(&mut self, app: &mut App) {
        let now = Revisions {
            session: app.session.revision,
            scene: app.sources.revision,
            is_raw: app.preview.is_raw,
            read_at: app.sources.read_at,
        };
        let before = self.known.replace(now);
        if before == Some(now) {
            return;
        }
        self.serial += 1;
        _ = self.switches.send(None);
        let (preset, scene) = other_trees::previewed(app);
        _ = self.worker.send(AssemblyJob {
            serial: self.serial,
            preset,
            scene,
            wants_raw: now.is_raw,
        });
        if before.is_none_or(|before| before.read_at != now.read_at) {
            let paths = sources::watched(app);
            app.sources.watched_count = paths.iter().filter(|path| path.is_file()).count()
                + app
                    .session
                    .file
                    .saved
                    .items
                    .iter()
                    .filter(|item| item.override_text.is_some())
                    .count();
            self.watcher.follow(paths, now.read_at);
        }
        let work = unsaved(app);
        self.autosave_at = (app.sources.config.autosave && work.is_some())
            .then(|| Instant::now() + AUTOSAVE_PAUSE);
        self.draft_writer.keep(work);
    }

    fn perform(&mut self, app: &mut App, effect: Effect) -> io::Result<ControlFlow<bool>> {
        self.tell_threads(app);
        match effect {
            Effect::Quit { keeps_draft } => return Ok(ControlFlow::Break(keeps_draft)),
            Effect::Repaint => self.screen.repaint()?,
            Effect::Copy(text) => self.screen.copy(&text)?,
            Effect::Compute(work) => {
                let events = self.events.clone();

                background::run(move || _ = events.send(Event::Computed(work())));
            }
            Effect::Check(examination) => {
                _ = self.forecaster.send(examination.report.clone());
                _ = self.checker.send(examination);
            }
            Effect::RetireDraft(draft) => self.draft_writer.retire(draft),
            Effect::Suspend => self.screen.lend(suspend).1?,
            Effect::EditOutside(id, text) => {
                let (edited, retaken) = self
                    .screen
                    .lend(|| edit_externally(&id, &text).map(|edited| edited.text));
                // An editor that died with the terminal has not failed: what it wrote is unsaved work.
                let edited = edited.or_else(|failure| {
                    failure
                        .text
                        .filter(|_| retaken.is_err())
                        .ok_or(failure.message)
                });
                app.update(Event::EditedOutside(id, edited));
                retaken?;
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Stops the whole job, so that `cargo run` or a wrapper script gives the shell back too.
fn suspend() {
    #[cfg(unix)]
    {
        _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
    }
}

#[cfg(test)]
mod tests;
