//! Key strings through the real state and drawing, with no terminal and no threads.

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
use super::preferences::Preferences;
use super::preview::assembly::{AssemblyJob, ShownReport};
use super::problems::check;
use super::saving::files;
use super::sources::Sources;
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
    fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures/presets")
            .join(name),
    )
    .unwrap()
}

fn launch(home: &Path, path: &Path) -> App {
    let selection = Selection {
        folders: Folders {
            config: home.join("config"),
            state: home.join("state"),
        },
        preset: path.to_string_lossy().into_owned(),
        manager: None,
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

    fn send(&mut self, event: Event) -> String {
        for effect in self.app.update(event) {
            if let Effect::Compute(work) = effect {
                self.app.update(Event::Computed(work(&mut self.caches)));
            }
        }
        // Drawn before the assembly too, as the real loop does.
        self.draw();
        let job = AssemblyJob::next(&mut self.app, 0);
        for effect in self
            .app
            .update(Event::Assembled(Box::new(ShownReport::build(
                job,
                &mut self.caches,
            ))))
        {
            if let Effect::Check(job) = effect {
                self.app
                    .update(Event::Checked(Box::new(self.checker.check(*job))));
            }
        }
        if let Some(job) = DisplayJob::next(&mut self.app) {
            self.app
                .update(Event::Displayed(job.messages(&mut self.caches)));
        }
        self.draw()
    }

    fn draw(&mut self) -> String {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        let draw = |frame: &mut ratatui::Frame| {
            screen::arrange(&mut self.app, frame.area());
            screen::draw(&self.app, frame, false);
        };
        terminal.draw(draw).unwrap();
        terminal
            .backend()
            .buffer()
            .content
            .chunks(self.size.0.max(1).into())
            .map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>() + "\n")
            .collect()
    }

    /// Control characters are those keys; `⏎`, `⎋`, `⇥`, `⌫`, `↑`, `↓` and `←` are what they show.
    fn keys(&mut self, keys: &str) -> String {
        let key = |c: char| match c {
            '⏎' => KeyCode::Enter.into(),
            '⎋' => KeyCode::Esc.into(),
            '⇥' => KeyCode::Tab.into(),
            '⌫' => KeyCode::Backspace.into(),
            '↑' => KeyCode::Up.into(),
            '↓' => KeyCode::Down.into(),
            '←' => KeyCode::Left.into(),
            '\x01'..='\x1a' => KeyEvent::new(
                KeyCode::Char(char::from(c as u8 + 96)),
                KeyModifiers::CONTROL,
            ),
            _ => KeyCode::Char(c).into(),
        };
        let screen = self.send(Event::Terminal(Input::FocusGained));
        keys.chars().fold(screen, |_, c| {
            self.send(Event::Terminal(Input::Key(key(c))))
        })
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
        fs::write(
            &self.path,
            fs::read_to_string(&self.path)
                .unwrap()
                .replacen(old, new, 1),
        )
        .unwrap();
        self.send(Event::FilesChanged(vec![self.path.clone()]))
    }

    /// The listed rows of the file as it is saved: `name` or `-name` if off, and a folder's contents in brackets.
    fn saved_outline(&mut self) -> String {
        self.keys("\x13");
        let preset = self.app.sources.selection.open_preset().unwrap().saved;
        let (mut outline, mut open) = (String::new(), 0);
        for (item, depth) in preset
            .items
            .iter()
            .zip(preset.depths())
            .filter(|(item, _)| item.listed)
        {
            outline += &format!(
                "{} {}{}{}",
                "]".repeat(open - depth),
                if item.enabled { "" } else { "-" },
                item.name,
                if item.is_folder() { "[" } else { "" }
            );
            open = depth + usize::from(item.is_folder());
        }
        (outline + &"]".repeat(open)).trim().replace("[ ", "[")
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

#[test]
fn keys_reshape_the_saved_tree() {
    let cases = [
        ("plain.json", " J", "Style -Main History"),
        ("plain.json", "jaOwn⏎text⎋K", "Main Own Style History"),
        ("plain.json", "vjABoth⏎ ", "-Both[Main Style] History"),
        ("plain.json", "ABox⏎j>", "Main Box[Style] History"),
        ("plain.json", "vjABoth⏎j<", "Both[Style] Main History"),
        ("plain.json", "jyGp", "Main Style History Style"),
        ("plain.json", "jdgp", "Main Style History"),
        ("plain.json", "d", "Main Style History"),
        ("plain.json", "jx", "Main History"),
        ("plain.json", "jx/style⏎xtop⏎⎋", "-Style Main History"),
        ("plain.json", "jr== Part⏎", "Main == Part[== Part History]"),
        ("plain.json", "vj  ", "Main Style History"),
        ("plain.json", " s⏎quiet⏎⎋ j s⏎", "-Main Style History"),
        ("plain.json", " j uu\x12", "-Main Style History"),
        ("commented.toml", "jj ", "style[-tone terse] -storm chat"),
        (
            "commented.toml",
            "jaNew⏎⎋",
            "style[tone -New -terse] -storm chat",
        ),
        (
            "plain.json",
            "r== Part⏎ABox⏎<g ",
            "-== Part[== Part Style History] Box[]",
        ),
        ("plain.json", "r== Part⏎g rPart⏎", "-Part -Style -History"),
        ("plain.json", "i⏎Typed", "Typed Style History"),
        (
            "commented.toml",
            "GMin style⏎",
            "style[tone -terse -chat] -storm",
        ),
        ("commented.toml", "GMtop⏎", "chat style[tone -terse] -storm"),
    ];
    for (name, keys, outline) in cases {
        let mut driver = Driver::open(name);
        driver.keys(keys);
        assert_eq!(driver.saved_outline(), outline, "{keys}");
    }
}

#[test]
fn keys_change_the_text() {
    let cases = [
        ("⏎ 🇯🇵e\u{301}⌫⌫!", "Tell a calm story. !"),
        ("⏎\x17tale⏎Go.\x15", "Tell a calm tale\n"),
        ("⏎{{lastU⇥", "Tell a calm story.{{lastUserMessage}}"),
        (
            "⏎{{setv⇥mood::x}}{{getvar::m⇥",
            "Tell a calm story.{{setvar::mood::x}}{{getvar::mood}}",
        ),
        ("%l⏎L⏎↓ ↑⏎", "TelL a caLm story."),
        ("%l⏎L⏎⏎u", "Tell a calm story."),
        (":regular⏎(c\\w+) (\\w+)⏎$2 $1⏎⏎", "Tell a story calm."),
        ("V↓⏎long⏎ More.⎋V↓⏎", "Tell a calm story."),
        ("V↓⏎long⏎ More.⎋V↓⏎V↓⏎", "Tell a calm story. More."),
        ("⏎!⎋oR", "Tell a calm story."),
    ];
    for (keys, text) in cases {
        let mut driver = Driver::open("plain.json");
        driver.keys(keys);
        assert_eq!(driver.text("main"), text, "{keys}");
    }
}

#[test]
fn the_screen_explains() {
    let cases = [
        ("plain.json", "tt", "impersonate"),
        ("plain.json", "t⇥⇥G", "setting \"Continue nudge\""),
        (
            "plain.json",
            ":another provider⏎anthropic⏎w",
            "\"model\": \"claude-sonnet-5\"",
        ),
        ("plain.json", ",tempe⏎0.5⏎⎋D", "+     \"temperature\": 0.5,"),
        (
            "plain.json",
            "X⏎Loud⏎↓↓↓⏎ferry⏎↓⏎BOAT⏎↑↑↑⏎",
            "+ Is the BOAT running tonight?",
        ),
        ("plain.json", "d", "pinned"),
        ("plain.json", "m", "no merge groups"),
        ("plain.json", "⇥⇥]j⏎", "┌ Style "),
        ("mistakes.json", "!", "{{weather_panel}}"),
        ("control-characters.json", "j", "^G"),
        ("dangling-and-unlisted.json", "", "no prompt"),
        ("commented.toml", "j", "slots: {request}"),
    ];
    for (name, keys, shown) in cases {
        let screen = Driver::open(name).keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn each_assembly_reads_the_clock_and_time_alone_starts_none() {
    let mut driver = Driver::open("plain.json");
    driver.app.clock = Some(|| "2031-05-06T07:08:00Z".parse().unwrap());
    assert!(driver.keys("⏎ {{isodate}}⎋").contains("story. 2031-05-06"));

    let revisions = |app: &App| [app.session.revision, app.sources.revision];
    let before = revisions(&driver.app);
    driver.app.clock = Some(|| "2032-05-06T07:08:00Z".parse().unwrap());
    assert!(driver.keys("").contains("story. 2032-05-06"));
    assert_eq!(revisions(&driver.app), before);

    // With `--now` there is no clock, and a reload keeps the time too.
    driver.app.clock = None;
    driver.app.sources.reload_scene();
    assert!(driver.keys("").contains("story. 2032-05-06"));
}

#[test]
fn a_review_of_changes_shows_no_secret() {
    let mut driver = Driver::open("connection-fields.json");
    let file: serde_json::Value =
        serde_json::from_slice(&fixture("connection-fields.json")).unwrap();
    let screen = driver.keys(",seed⏎7⏎⎋D");
    assert!(screen.contains("(hidden)"), "{screen}");
    assert!(
        ["proxy_password", "reverse_proxy", "custom_url"]
            .iter()
            .all(|key| !screen.contains(file[key].as_str().unwrap())),
        "{screen}"
    );
}

#[test]
fn a_row_is_dragged_and_its_switch_clicked() {
    let mut driver = Driver::open("plain.json");
    driver.keys("");
    driver.mouse(MouseEventKind::Down(MouseButton::Left), 12, 2);
    driver.mouse(MouseEventKind::Drag(MouseButton::Left), 12, 4);
    driver.mouse(MouseEventKind::Up(MouseButton::Left), 12, 4);
    driver.mouse(MouseEventKind::Down(MouseButton::Left), 3, 2);
    assert_eq!(driver.saved_outline(), "-Style History Main");
}

#[test]
fn undo_takes_back_my_edit_and_not_the_outside_one() {
    let mut driver = Driver::open("plain.json");
    driver.keys("⏎!⎋");
    assert!(driver.change_outside("short", "long").contains("Reloaded"));
    driver.keys("u");
    assert_eq!(
        [driver.text("main"), driver.text("style")],
        ["Tell a calm story.", "Use long sentences."]
    );
    assert!(!driver.app.session.is_dirty());
}

#[test]
fn a_conflict_keeps_both_texts() {
    for (answer, in_use, other) in [
        ("⏎", "Tell a calm story.!", "Tell a wild story."),
        ("↓⏎", "Tell a wild story.", "Tell a calm story.!"),
    ] {
        let mut driver = Driver::open("plain.json");
        driver.keys("⏎!⎋");
        assert!(driver.change_outside("calm", "wild").contains("Use mine"));
        driver.keys(answer);
        let variants: Vec<&str> = driver.app.preset().items[0]
            .variants
            .values()
            .map(|text| &**text)
            .collect();
        assert_eq!((driver.text("main"), variants), (in_use, vec![other]));
    }
}

#[test]
fn two_items_with_one_name_keep_separate_conflicts() {
    let mut driver = Driver::open("plain.json");
    driver.change_outside("\"Style\"", "\"Main\"");
    driver.keys("⏎!⎋j⏎!⎋");
    driver.change_outside("calm", "wild");
    driver.change_outside("short", "long");

    driver.keys("↓⏎");
    driver.keys("↓⏎");
    assert_eq!(
        [driver.text("main"), driver.text("style")],
        ["Tell a wild story.", "Use long sentences."]
    );
}

#[test]
fn a_broken_file_leaves_the_last_good_state_and_is_not_overwritten() {
    let mut driver = Driver::open("plain.json");
    let screen = driver.change_outside("\"Main\"", "\"Main");
    assert!(
        screen.contains("plain.json:") && screen.contains("Tell a calm story."),
        "{screen}"
    );
    assert!(driver.keys(" \x13").contains("not saved"));
    assert!(
        !driver
            .change_outside("\"Main", "\"Main\"")
            .contains("last good state")
    );
}

#[test]
fn undo_leaves_a_text_that_someone_else_has_written_over() {
    let mut driver = Driver::open("plain.json");
    driver.keys("⏎!⎋\x13");
    driver.change_outside("calm", "wild");
    driver.keys("u");
    assert_eq!(driver.text("main"), "Tell a wild story.!");
}

#[test]
fn an_override_stays_an_override() {
    let mut driver = Driver::open("plain.json");
    driver.keys("jo\x13⏎!⎋\x13dkp\x13");
    assert_eq!(
        fs::read_to_string(driver.home.path().join("prompts/plain/style.md")).unwrap(),
        "Use short sentences.!\n"
    );
    assert_eq!(fs::read(&driver.path).unwrap(), fixture("plain.json"));
}

#[test]
fn an_earlier_save_comes_back() {
    let mut driver = Driver::open("hand-edited.json");
    driver.keys("jd\x13");
    driver.app = launch(driver.home.path(), &driver.path);
    driver.keys(":earlier⏎⏎");
    driver.keys("\x13");
    assert_eq!(fs::read(&driver.path).unwrap(), fixture("hand-edited.json"));
}

#[test]
fn prompts_travel_between_presets() {
    let mut driver = Driver::open("plain.json");
    let (export, other) = (
        driver.home.path().join("export.json"),
        driver.home.path().join("other.json"),
    );
    driver.keys(&format!("jKy:export prompts⏎{}⏎", export.display()));
    for (keys, outline) in [
        ("jp".to_owned(), "Main Prompt Style"),
        (
            format!(":import⏎{}⏎", export.display()),
            "Style Main Prompt",
        ),
    ] {
        fs::write(
            &other,
            r#"{"prompt_order": [{"character_id": 100001, "order": [{"identifier": "main", "enabled": true}]}]}"#,
        )
        .unwrap();
        driver.app = launch(driver.home.path(), &other);
        driver.keys(&keys);
        assert!(driver.saved_outline().starts_with(outline), "{keys}");
        assert_eq!(driver.text("style"), "Use short sentences.");
    }
}

#[test]
fn rebinding_changes_the_key_and_the_footer() {
    let mut driver = Driver::open("plain.json");
    let config = driver.app.sources.selection.folders.config_file();
    crate::store::write_new(&config, b"[keys]\ntoggle = 'x'\n").unwrap();
    assert!(
        driver
            .send(Event::FilesChanged(vec![config]))
            .contains("x toggle")
    );
    driver.keys("xj ");
    assert_eq!(driver.saved_outline(), "-Main Style History");
}

proptest! {
    #![proptest_config(crate::seeded(32))]

    #[test]
    fn any_keys_at_any_size_can_be_undone_to_the_first_bytes(
        name in prop::sample::select(&["dividers.json", "hand-edited.json", "duplicate-id.json", "legacy-2023.json", "commented.toml"][..]),
        size in prop_oneof![(0_u16..30, 0_u16..12), (20_u16..140, 8_u16..40)],
        keys in "([jjkkgGhlzJK<> aAdypvmxMirVsXoRuftwb!?/%,c{語⏎⏎⏎⎋⎋⎋⇥⌫↑↓←\x13\x12]){1,70}",
    ) {
        let mut driver = Driver::open(name);
        driver.size = size;
        driver.keys(&format!("{keys}⎋⎋⎋⎋⎋"));
        // Esc alone does not leave a dialog that was typed in.
        driver.app.dialogs.clear();
        while super::saving::undo::undo(&mut driver.app).is_ok() {}
        driver.keys("\x13");
        prop_assert_eq!(String::from_utf8(fs::read(&driver.path).unwrap()), String::from_utf8(fixture(name)));
    }
}

mod budget;
mod compare;
mod kinds;
mod nothing_lost;
mod privacy;
mod problems;
mod requests;
mod rules;
mod saving;
mod scenes;
mod typing;
mod variables;
