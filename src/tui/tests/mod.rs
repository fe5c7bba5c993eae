//! The driver of the app's tests. It sends key strings through the real state and drawing, with no terminal and no threads.

use std::fs;
use std::path::{Path, PathBuf};

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use proptest::prelude::*;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use tempfile::TempDir;

use super::app::{App, Effect, Event};
use super::chat::display::DisplayJob;
use super::forms::script_trial::ScriptTrialJob;
use super::preferences::Preferences;
use super::preview::assembly::{AssemblyJob, ShownReport};
use super::problems::check;
use super::prompt_files::collection::FileCountsJob;
use super::saving::files;
use super::sources::Sources;
use super::token_changes::TokenChangesJob;
use super::{screen, theme};
use crate::report::Caches;
use crate::store::{Config, Folders, SceneFiles, Selection};

struct Driver {
    app: App,
    path: PathBuf,
    size: (u16, u16),
    caches: Caches,
    checker: check::Checker,
    home: TempDir,
}

fn fixture(name: &str) -> Vec<u8> {
    let presets = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/presets");
    fs::read(presets.join(name)).unwrap()
}

/// Control characters are those keys; `⏎`, `⎋`, `⇥`, `⌫`, `↑`, `↓` and `←` are what they show.
fn key_event(key: char) -> Event {
    let key = match key {
        '⏎' => KeyCode::Enter.into(),
        '⎋' => KeyCode::Esc.into(),
        '⇥' => KeyCode::Tab.into(),
        '⌫' => KeyCode::Backspace.into(),
        '↑' => KeyCode::Up.into(),
        '↓' => KeyCode::Down.into(),
        '←' => KeyCode::Left.into(),
        '\x01'..='\x1a' => {
            let letter = char::from(key as u8 - 1 + b'a');
            KeyEvent::new(KeyCode::Char(letter), KeyModifiers::CONTROL)
        }
        _ => KeyCode::Char(key).into(),
    };
    Event::Terminal(Input::Key(key))
}

fn launch(home: &Path, path: &Path) -> App {
    let selection = Selection {
        folders: Folders {
            config: home.join("config"),
            state: home.join("state"),
        },
        preset: path.to_string_lossy().into_owned(),
        manager: None,
        folder_reading: crate::store::FolderReading::ByContent,
        prompts_dir: Some(home.join("prompts")),
        files: SceneFiles {
            sample_chat: true,
            ..SceneFiles::default()
        },
        staging: Default::default(),
    };
    launch_on(selection)
}

fn launch_on(selection: Selection) -> App {
    let config = Config::load(&selection.folders).unwrap();
    let preferences = Preferences::new(config, &selection.folders, theme::Colors::Indexed).unwrap();
    let file = selection.open_preset().unwrap();
    let mut app = App::new(file, Sources::load(selection).unwrap(), preferences);

    let greeted = files::greet(&mut app);
    app.conclude(greeted);
    app
}

impl Driver {
    fn open(name: &str) -> Self {
        let home = TempDir::new().unwrap();
        let path = home.path().join(name);
        fs::write(&path, fixture(name)).unwrap();
        Self {
            app: launch(home.path(), &path),
            path,
            size: (120, 40),
            caches: Caches::default(),
            checker: Default::default(),
            home,
        }
    }

    /// Handles an event, runs the background jobs that follow from it, and returns the screen.
    fn send(&mut self, event: Event) -> String {
        self.handle(event);

        // The real loop draws before the assembly too.
        self.draw();
        self.assemble_and_check();
        if let Some(job) = TokenChangesJob::next(&mut self.app) {
            let changes = job.changes(&mut self.caches);
            self.app.update(Event::ChangesCounted(changes));
        }
        if let Some(job) = FileCountsJob::next(&mut self.app) {
            let counts = job.counts(&mut Default::default());
            self.app.update(Event::FilesCounted(counts));
        }
        if let Some(job) = DisplayJob::next(&mut self.app) {
            let messages = job.messages(&mut self.caches);
            self.app.update(Event::Displayed(messages));
        }
        if let Some(job) = ScriptTrialJob::next(&mut self.app) {
            self.app.update(Event::Tried(Box::new(job.result())));
        }
        self.draw()
    }

    fn assemble_and_check(&mut self) {
        let job = AssemblyJob::next(&mut self.app, 0);
        let shown = ShownReport::build(job, &mut self.caches);
        self.handle(Event::Assembled(Box::new(shown)));
    }

    /// Handles an event, and then the result of each effect that it has.
    fn handle(&mut self, event: Event) {
        for effect in self.app.update(event) {
            let mut results = Vec::new();
            match effect {
                Effect::Compute(work) => results.push(Event::Computed(work(&mut self.caches))),
                Effect::Check(job) => {
                    results.push(Event::Checked(Box::new(self.checker.check(*job))))
                }
                Effect::Recall(job) => {
                    results.push(Event::Recalled(Box::new(job.find(&mut self.caches))))
                }
                // No request goes from here. A test that wants replies makes them up.
                _ => {}
            }
            for result in results {
                self.handle(result);
            }
        }
    }

    fn draw(&mut self) -> String {
        let (width, height) = self.size;
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        let draw = |frame: &mut ratatui::Frame| {
            screen::arrange(&mut self.app, frame.area());
            screen::draw(&self.app, frame, false);
        };
        let frame = terminal.draw(draw).unwrap();

        let mut screen = String::new();
        for row in frame.buffer.content.chunks(width.max(1).into()) {
            screen.extend(row.iter().map(|cell| cell.symbol()));
            screen.push('\n');
        }
        screen
    }

    /// Presses each key, as `key_event` reads it, and returns the last screen.
    fn keys(&mut self, keys: &str) -> String {
        let mut screen = self.send(Event::Terminal(Input::FocusGained));
        for key in keys.chars() {
            screen = self.send(key_event(key));
        }
        screen
    }

    fn mouse(&mut self, kind: MouseEventKind, column: u16, row: u16) {
        self.send(Event::Terminal(Input::Mouse(MouseEvent {
            kind,
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })));
    }

    fn change_outside(&mut self, old: &str, new: &str) -> String {
        let text = fs::read_to_string(&self.path).unwrap();
        fs::write(&self.path, text.replacen(old, new, 1)).unwrap();
        self.send(Event::FilesChanged(vec![self.path.clone()]))
    }

    /// The listed rows of the file as it is saved: `name` or `-name` if off, and a folder's contents in brackets.
    fn saved_outline(&mut self) -> String {
        self.keys("\x13");
        let preset = self.app.sources.selection.open_preset().unwrap().saved;

        let mut outline = String::new();
        let mut open_folders = 0;
        for (item, depth) in preset.items.iter().zip(preset.depths()) {
            if !item.listed {
                continue;
            }
            outline += &"]".repeat(open_folders - depth);
            outline += if item.enabled { " " } else { " -" };
            outline += &item.name;
            open_folders = depth;
            if item.is_folder() {
                outline += "[";
                open_folders += 1;
            }
        }
        outline += &"]".repeat(open_folders);
        outline.trim().replace("[ ", "[")
    }

    /// Leaves the drafts that a kill would.
    fn abandon_drafts(&self) {
        let drafts = self
            .app
            .session
            .drafts(super::dialog::typed_text(&self.app));
        crate::store::OwnDrafts::default().keep(drafts).unwrap();
    }

    fn text(&self, id: &str) -> &str {
        self.app.preset().item(id).unwrap().editable_text()
    }
}

mod budget;
mod compare;
mod display;
mod editing;
mod explaining;
mod formats;
mod layout;
mod lore;
mod nothing_lost;
mod outside_changes;
mod privacy;
mod problems;
mod prompt_files;
mod remembering;
mod replies;
mod requests;
mod rules;
mod saving;
mod scenes;
mod scripts;
mod searching;
mod settings;
mod typing;
mod variables;
