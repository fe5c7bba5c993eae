//! The app's loop: start the background jobs that are due, draw once, wait, and handle everything that is queued.

use std::io;
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use super::app::{App, Effect, Event};
use super::background::{self, Job, Worker};
use super::chat::display::DisplayJob;
use super::forms::script_trial::ScriptTrialJob;
use super::preview::assembly::AssemblyJob;
use super::preview::cache_forecast::CacheForecastJob;
use super::problems::check::CheckJob;
use super::prompt_files::collection::FileCountsJob;
use super::replies::kept::KeptRepliesJob;
use super::saving::draft_writer::DraftJob;
use super::saving::files;
use super::terminal::Screen;
use super::token_changes::TokenChangesJob;
use super::tree::switch_costs::SwitchCostJob;
use super::{dialog, reload, screen};
use crate::model::ItemId;
use crate::store::{DialogText, Watcher, edit_externally};

/// How long after the last edit `autosave` saves.
const AUTOSAVE_PAUSE: Duration = Duration::from_millis(500);

/// Takes the terminal over, and runs the app until it quits.
pub fn run(app: &mut App) -> Result<(), String> {
    let (sender, events) = channel();
    let screen = Screen::open(sender.clone())
        .map_err(|error| format!("cannot use the terminal: {error}"))?;
    let workers =
        Workers::spawn(&sender).map_err(|error| format!("cannot start a thread: {error}"))?;
    let changes = sender.clone();
    let mut runtime = Runtime {
        screen,
        workers,
        watcher: Watcher::new(move |paths| _ = changes.send(Event::FilesChanged(paths))),
        events: sender,
        assembled: None,
        serial: 0,
        drafted: (0, Vec::new()),
        includes: 0,
        autosave_at: None,
    };

    // A terminal that cannot be written has hung up, and then the unsaved work stays.
    let keeps_draft = runtime.serve(app, &events).unwrap_or(true);
    let mut last_draft = draft_job(app);
    if !keeps_draft {
        last_draft.drafts.clear();
    }
    write_last_draft(runtime.workers.drafts, last_draft, &events)
}

fn draft_job(app: &App) -> DraftJob {
    DraftJob {
        drafts: app.session.drafts(dialog::typed_text(app)),
        retired: Vec::new(),
    }
}

fn write_last_draft(
    worker: Worker<DraftJob>,
    job: DraftJob,
    events: &Receiver<Event>,
) -> Result<(), String> {
    worker.send(job);
    worker.finish();

    let mut last_failure = None;
    for event in events.try_iter() {
        if let Event::Drafted(failure) = event {
            last_failure = failure;
        }
    }
    match last_failure {
        Some(error) => Err(format!("the unsaved work could not be kept: {error}")),
        None => Ok(()),
    }
}

struct Workers {
    assembly: Worker<AssemblyJob>,
    switch_costs: Worker<SwitchCostJob>,
    token_changes: Worker<TokenChangesJob>,
    check: Worker<CheckJob>,
    cache_forecast: Worker<CacheForecastJob>,
    chat_display: Worker<DisplayJob>,
    script_trial: Worker<ScriptTrialJob>,
    file_counts: Worker<FileCountsJob>,
    kept_replies: Worker<KeptRepliesJob>,
    drafts: Worker<DraftJob>,
}

impl Workers {
    fn spawn(events: &Sender<Event>) -> io::Result<Self> {
        Ok(Self {
            assembly: spawn_worker(events, Event::Assembled)?,
            switch_costs: spawn_worker(events, Event::Costed)?,
            token_changes: spawn_worker(events, Event::ChangesCounted)?,
            check: spawn_worker(events, Event::Checked)?,
            cache_forecast: spawn_worker(events, Event::Forecast)?,
            chat_display: spawn_worker(events, Event::Displayed)?,
            script_trial: spawn_worker(events, Event::Tried)?,
            file_counts: spawn_worker(events, Event::FilesCounted)?,
            kept_replies: spawn_worker(events, Event::Recalled)?,
            drafts: spawn_worker(events, Event::Drafted)?,
        })
    }
}

/// Each output of the worker comes back to the loop as an event.
fn spawn_worker<J: Job>(
    events: &Sender<Event>,
    event: fn(J::Output) -> Event,
) -> io::Result<Worker<J>> {
    let events = events.clone();
    Worker::spawn(move |output| _ = events.send(event(output)))
}

/// When one of these changes, the request is assembled again.
#[derive(Clone, Copy, PartialEq)]
struct Revisions {
    session: u64,
    scene: u64,
    is_raw: bool,
    read_at: SystemTime,
}

struct Runtime {
    screen: Screen,
    workers: Workers,
    watcher: Watcher,
    events: Sender<Event>,
    /// What the last assembly was started for.
    assembled: Option<Revisions>,
    /// The serial number of that assembly.
    serial: u64,
    /// The session's revision and the typing that the drafts were last made from.
    drafted: (u64, Vec<DialogText>),
    /// How many of a template's includes are watched.
    includes: usize,
    autosave_at: Option<Instant>,
}

impl Runtime {
    /// Returns whether unsaved work is to stay as a draft.
    fn serve(&mut self, app: &mut App, events: &Receiver<Event>) -> io::Result<bool> {
        loop {
            self.follow_changes(app);
            self.draw(app)?;

            let first = self.wait(app, events);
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

    /// Sleeps until the next event. Returns `None` if it is time to autosave first.
    fn wait(&self, app: &App, events: &Receiver<Event>) -> Option<Event> {
        match self.autosave_at {
            // A save reloads the files, which must wait for a text that is being typed.
            Some(due) if !dialog::is_typing(app) => events
                .recv_timeout(due.saturating_duration_since(Instant::now()))
                .ok(),
            _ => Some(events.recv().unwrap_or(Event::HangUp)),
        }
    }

    /// Draws a frame, and then starts the jobs that depend on which rows are in view.
    fn draw(&mut self, app: &mut App) -> io::Result<()> {
        let is_behind = app
            .shown
            .as_ref()
            .is_none_or(|shown| shown.serial < self.serial);
        let wants_mouse = app.preferences.config.mouse.unwrap_or(true);
        self.screen.draw(wants_mouse, |frame| {
            screen::arrange(app, frame.area());
            screen::draw(app, frame, is_behind);
        })?;
        if let Some(job) = ScriptTrialJob::next(app) {
            self.workers.script_trial.send(job);
        }
        if is_behind {
            return Ok(());
        }

        if let Some(job) = SwitchCostJob::next(app) {
            self.workers.switch_costs.send(job);
        }
        if let Some(job) = TokenChangesJob::next(app) {
            self.workers.token_changes.send(job);
        }
        if let Some(job) = FileCountsJob::next(app) {
            self.workers.file_counts.send(job);
        }
        if let Some(job) = DisplayJob::next(app) {
            self.workers.chat_display.send(job);
        }
        Ok(())
    }

    /// If the preset or the scene has changed, starts an assembly and a draft, and sets the time for autosave.
    fn follow_changes(&mut self, app: &mut App) {
        self.update_drafts(app);

        // Which files a template includes is known only once it has run.
        let includes = app.session.file().include_count();
        if std::mem::replace(&mut self.includes, includes) != includes {
            self.watch_files(app);
        }

        let now = Revisions {
            session: app.session.revision,
            scene: app.sources.revision,
            is_raw: app.preview.is_raw,
            read_at: app.sources.watch.read_at,
        };
        let before = self.assembled.replace(now);
        if before == Some(now) {
            return;
        }

        self.serial += 1;
        self.workers.switch_costs.cancel();
        self.workers
            .assembly
            .send(AssemblyJob::next(app, self.serial));

        if before.is_none_or(|before| before.read_at != now.read_at) {
            self.watch_files(app);
        }

        self.autosave_at = if app.preferences.config.autosave && app.session.has_work() {
            Some(Instant::now() + AUTOSAVE_PAUSE)
        } else {
            None
        };
    }

    fn update_drafts(&mut self, app: &App) {
        let now = (app.session.revision, dialog::typed_text(app));
        if now != self.drafted {
            self.workers.drafts.send(draft_job(app));
            self.drafted = now;
        }
    }

    fn watch_files(&self, app: &mut App) {
        let paths = reload::watched_paths(app);
        let files = paths.iter().filter(|path| path.is_file());
        let items = app.session.file().saved.items.iter();
        let overrides = items.filter(|item| item.override_text.is_some());

        app.sources.watch.count = files.count() + overrides.count();
        self.watcher.follow(paths, app.sources.watch.read_at);
    }

    /// Breaks with whether unsaved work is to stay as a draft, if the effect ends the app.
    fn perform(&mut self, app: &mut App, effect: Effect) -> io::Result<ControlFlow<bool>> {
        self.follow_changes(app);
        match effect {
            Effect::Quit { keeps_draft } => return Ok(ControlFlow::Break(keeps_draft)),
            Effect::Repaint => self.screen.repaint()?,
            Effect::Copy(text) => self.screen.copy(&text)?,
            Effect::Compute(work) => {
                let events = self.events.clone();
                background::run_once(move |caches| _ = events.send(Event::Computed(work(caches))));
            }
            Effect::Check(job) => {
                let report = job.report.clone();
                self.workers
                    .cache_forecast
                    .send(CacheForecastJob { report });
                self.workers.check.send(*job);
            }
            Effect::Ask(job) => {
                let events = self.events.clone();
                let mut deliver = move |update| _ = events.send(Event::Asked(Box::new(update)));
                background::run_once(move |caches| job.run(caches, &mut deliver));
            }
            Effect::Recall(job) => self.workers.kept_replies.send(*job),
            Effect::RetireDraft(draft) => {
                let mut job = draft_job(app);
                job.retired.push(draft);
                self.workers.drafts.send(job);
            }
            Effect::Suspend => {
                let ((), retaken) = self.screen.lend(suspend);
                retaken?;
            }
            Effect::EditOutside(id, text) => self.edit_outside(app, id, &text)?,
        }
        Ok(ControlFlow::Continue(()))
    }

    fn edit_outside(&mut self, app: &mut App, id: ItemId, text: &str) -> io::Result<()> {
        let (edited, retaken) = self.screen.lend(|| edit_externally(&id, text));
        let edited = match edited {
            Ok(edited) => Ok(edited.text),
            // An editor that died with the terminal has not failed: what it wrote is unsaved work.
            Err(failure) if retaken.is_err() => failure.text.ok_or(failure.message),
            Err(failure) => Err(failure.message),
        };

        app.update(Event::EditedOutside(id, edited));
        retaken
    }
}

/// Stops the whole job, so that `cargo run` or a wrapper script gives the shell back too.
fn suspend() {
    #[cfg(unix)]
    {
        _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
    }
}
