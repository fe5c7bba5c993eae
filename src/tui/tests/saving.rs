//! What a save does to a folder's files, and what becomes of unsaved work when files change or the app dies.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use super::{Driver, launch_on};
use crate::store::{BufferFile, SceneFile};
use crate::tui::app::Event;

const CARD: &str = r#"{"spec": "chara_card_v2", "data": {"name": "Ann", "description": "Old.", "first_mes": "Hi.", "alternate_greetings": []}}"#;

/// The app on a folder with the rows `a`, `link`, `sub` and `sub/b`, and with a card.
fn in_folder() -> Driver {
    let mut driver = Driver::open("plain.json");
    let home = driver.home.path().to_owned();
    let files = [
        ("p/a.md", "\u{feff}One\r\n![[sub/map.txt]]\r\n"),
        ("p/sub/b.md", "Two\n"),
        ("p/sub/map.txt", "A map."),
        ("card.json", CARD),
    ];
    for (name, text) in files {
        crate::store::write_new(&home.join(name), text.as_bytes()).unwrap();
    }
    symlink("sub/b.md", home.join("p/link.md")).unwrap();
    fs::hard_link(home.join("p/a.md"), home.join("other-name")).unwrap();
    fs::set_permissions(home.join("p/sub/b.md"), fs::Permissions::from_mode(0o600)).unwrap();

    driver.path = home.join("p");
    let mut selection = driver
        .app
        .sources
        .selection
        .with_card(&home.join("card.json"));
    selection.preset = driver.path.to_string_lossy().into_owned();
    driver.app = launch_on(selection);
    driver
}

/// Each file below `folder`, with where it leads if it is a link, and else its text and whatever is unusual about it.
fn listing(folder: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (name, path, file) = (
            entry.file_name().into_string().unwrap(),
            entry.path(),
            entry.metadata().unwrap(),
        );

        if file.is_symlink() {
            found.insert(name, format!("-> {}", path.read_link().unwrap().display()));
        } else if file.is_dir() {
            found.insert(format!("{name}/"), String::new());
            found.extend(
                listing(&path)
                    .into_iter()
                    .map(|(inner, text)| (format!("{name}/{inner}"), text)),
            );
        } else if name != ".promptree.toml" {
            let private = if file.mode() & 0o077 == 0 {
                " (private)"
            } else {
                ""
            };
            let shared = if file.nlink() > 1 { " (shared)" } else { "" };
            found.insert(
                name,
                format!("{}{private}{shared}", fs::read_to_string(path).unwrap()),
            );
        }
    }
    found
}

impl Driver {
    fn notice_changes(&mut self) -> String {
        self.send(Event::FilesChanged(crate::tui::reload::watched_paths(
            &self.app,
        )))
    }

    fn restart(&mut self) -> String {
        self.abandon_drafts();
        let mut selection = self.app.sources.selection.clone();
        selection.files.unsaved = Default::default();
        self.app = launch_on(selection);
        self.keys("")
    }

    fn card(&self) -> String {
        fs::read_to_string(self.home.path().join("card.json")).unwrap()
    }
}

#[test]
fn a_save_keeps_what_the_files_are_and_an_undo_brings_all_of_it_back() {
    let a = ("a.md", "\u{feff}One\r\n![[sub/map.txt]]\r\n (shared)");
    let (link, sub) = (("link.md", "-> sub/b.md"), ("sub/", ""));
    let (b, map) = (("sub/b.md", "Two\n (private)"), ("sub/map.txt", "A map."));
    let cases: [(&str, &[(&str, &str)]); 6] = [
        ("d", &[link, sub, b, map]),
        ("jd", &[a, sub, b, map]),
        ("jrnew⏎", &[a, ("new.md", "-> sub/b.md"), sub, b, map]),
        (
            "j⏎!⎋",
            &[a, link, sub, ("sub/b.md", "Two!\n (private)"), map],
        ),
        (
            "Grnew⏎",
            &[
                a,
                ("link.md", "-> sub/new.md"),
                sub,
                ("sub/new.md", b.1),
                map,
            ],
        ),
        (
            "jjrx⏎",
            &[
                ("a.md", "\u{feff}One\r\n![[x/map.txt]]\r\n (shared)"),
                ("link.md", "-> x/b.md"),
                ("x/", ""),
                ("x/b.md", b.1),
                ("x/map.txt", map.1),
            ],
        ),
    ];

    for (keys, expected) in cases {
        let mut driver = in_folder();
        let before = listing(&driver.path);

        let screen = driver.keys(&format!("{keys}\x13"));
        let expected = expected
            .iter()
            .map(|&(name, text)| (name.to_owned(), text.to_owned()));
        assert_eq!(
            listing(&driver.path),
            expected.collect(),
            "{keys}\n{screen}"
        );

        let screen = driver.keys("u\x13");
        assert_eq!(listing(&driver.path), before, "{keys}, undone\n{screen}");
    }
}

#[test]
fn rows_on_one_file_read_alike_and_a_link_outlives_its_file() {
    let mut driver = in_folder();
    driver.keys("j⏎!⎋");
    assert_eq!(
        [driver.text("link"), driver.text("sub/b")],
        ["Two!", "Two!"]
    );

    driver.keys("Gd\x13");
    assert_eq!(listing(&driver.path)["link.md"], "Two!\n (private)");
}

#[test]
fn an_unsaved_move_outlasts_a_file_that_is_away_for_a_moment() {
    let mut driver = in_folder();
    let (place, away) = (driver.path.join("a.md"), driver.home.path().join("away"));
    driver.keys("J");

    fs::rename(&place, &away).unwrap();
    driver.notice_changes();
    fs::rename(&away, &place).unwrap();
    driver.notice_changes();
    assert_eq!(driver.saved_outline(), "link a sub[b]");
}

#[test]
fn a_card_that_changes_while_its_field_is_typed_is_a_conflict() {
    for (answer, kept) in [("⏎", "Old. Mine."), ("↓⏎", "Theirs.")] {
        let mut driver = in_folder();
        driver.keys("F⏎ Mine.");
        fs::write(
            driver.home.path().join("card.json"),
            CARD.replace("Old.", "Theirs."),
        )
        .unwrap();
        driver.notice_changes();

        let screen = driver.keys("\x13");
        assert!(
            screen.contains("The description in card.json was changed both"),
            "{screen}"
        );
        assert_eq!(driver.card(), CARD.replace("Old.", "Theirs."));

        driver.keys(&format!("{answer}\x13"));
        assert_eq!(driver.card(), CARD.replace("Old.", kept));
    }
}

#[test]
fn a_card_has_drafts_earlier_saves_and_undo_past_a_save() {
    let mut driver = in_folder();
    driver.keys("Fa new greeting⏎Yo.⏎⎋");
    assert!(
        driver
            .restart()
            .contains("card.json (alternate greeting 1)")
    );
    assert_eq!(driver.card(), CARD);

    driver.keys("r\x13");
    assert_eq!(driver.card(), CARD.replace("[]", "[\"Yo.\"]"));
    driver.keys("u\x13");
    assert_eq!(driver.card(), CARD);

    driver.keys(":earlier save⏎⏎\x13");
    assert_eq!(driver.card(), CARD.replace("[]", "[\"Yo.\"]"));
}

#[test]
fn what_is_typed_in_a_dialog_comes_back_there_after_a_kill() {
    let mut driver = in_folder();
    driver.keys("F⏎ Typed.");
    assert!(
        driver
            .restart()
            .contains("the text typed in \"description\"")
    );

    driver.keys("r⏎⎋\x13");
    assert_eq!(driver.card(), CARD.replace("Old.", "Old. Typed."));
}

#[test]
fn the_edits_of_a_card_outlast_a_change_of_preset_and_are_asked_about_on_quitting() {
    let mut driver = in_folder();
    assert!(driver.keys("F⏎!⏎⎋Pstarter⏎").contains("starter (built in)"));
    assert!(
        driver
            .keys("q")
            .contains("unsaved changes to: card.json (description)")
    );
}

#[test]
fn stored_earlier_saves_and_drafts_of_format_1_open() {
    let cases = [
        (
            "earlier-save.json",
            "saves",
            ":earlier save⏎⏎",
            "From the save.",
        ),
        (
            "typing-draft.json",
            "drafts",
            "r⏎⎋F",
            "description From the dialog.",
        ),
        (
            "card-draft.json",
            "drafts/.fields",
            "rF",
            "alternate greeting 1 Yo.",
        ),
    ];

    for (name, place, keys, shown) in cases {
        let mut driver = in_folder();
        let folders = &driver.app.sources.selection.folders;
        let folder = match place {
            "saves" => folders.state.join("saves").join(
                driver
                    .app
                    .session
                    .file()
                    .drafts_folder()
                    .file_name()
                    .unwrap(),
            ),
            "drafts" => driver.app.session.file().drafts_folder(),
            _ => SceneFile::drafts_folder_of(&driver.home.path().join("card.json"), folders),
        };
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/fixtures/stored/1")
            .join(name);
        crate::store::write_new(&folder.join("1.json"), &fs::read(fixture).unwrap()).unwrap();

        driver.restart();
        let screen = driver
            .keys(keys)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(screen.contains(shown), "{name}\n{screen}");
    }
}

#[test]
fn greetings_that_another_program_adds_or_removes_are_merged_with_mine() {
    let cases = [
        (
            "\x13",
            r#"["A", "Mine", "Theirs"]"#,
            "u",
            r#"["A", "Theirs"]"#,
        ),
        ("", "[]", "", r#"["Mine"]"#),
    ];

    for (before, theirs, after, expected) in cases {
        let mut driver = in_folder();
        let path = driver.home.path().join("card.json");
        fs::write(&path, CARD.replace("[]", r#"["A"]"#)).unwrap();
        driver.notice_changes();
        driver.keys(&format!("Fa new greeting⏎Mine⏎⎋{before}"));

        fs::write(&path, CARD.replace("[]", theirs)).unwrap();
        driver.notice_changes();
        driver.keys(&format!("{after}\x13"));
        assert_eq!(driver.card(), CARD.replace("[]", expected));
    }
}

#[test]
fn a_file_with_stray_carriage_returns_can_be_saved() {
    let mut driver = in_folder();
    fs::write(driver.path.join("a.md"), "One\r\r\nTwo\n").unwrap();
    driver.notice_changes();

    assert!(driver.keys("⏎!⎋\x13").contains("Saved."));
}

#[test]
fn an_undo_does_not_write_over_a_file_that_changed_while_no_row_had_it() {
    let mut driver = in_folder();
    let (preset, text) = (
        driver.home.path().join("p/own.toml"),
        driver.path.join("a.md"),
    );
    fs::write(&preset, "format = 1\n[[item]]\nid = 'a'\nfile = 'a.md'\n").unwrap();
    driver.app = launch_on(
        driver
            .app
            .sources
            .selection
            .with_preset(preset.to_str().unwrap()),
    );

    driver.keys("d\x13");
    fs::write(&text, "Theirs").unwrap();
    assert!(driver.keys("u\x13").contains("not saved"));
    assert_eq!(fs::read_to_string(text).unwrap(), "Theirs");
}

#[test]
fn a_preset_that_is_away_keeps_its_drafts_and_is_not_taken_for_a_namesake() {
    let mut driver = in_folder();
    let library = driver.home.path().join("config/presets");
    let text = "format = 1\n[[item]]\nid = 'a'\ntext = 'Own.'\n";
    crate::store::write_new(&driver.home.path().join("real/n.toml"), text.as_bytes()).unwrap();
    fs::create_dir_all(library.parent().unwrap()).unwrap();
    symlink("../real", &library).unwrap();
    driver.app = launch_on(driver.app.sources.selection.with_preset("n"));
    let drafts = driver.app.session.file().drafts_folder();

    fs::remove_file(library.join("n.toml")).unwrap();
    fs::write(library.join("n.json"), r#"{"prompts": []}"#).unwrap();
    assert!(driver.notice_changes().contains("last good state"));
    assert_eq!(driver.text("a"), "Own.");
    assert_eq!(driver.app.session.file().drafts_folder(), drafts);
}

#[test]
fn a_state_that_is_only_viewed_stays_no_work_when_the_file_changes() {
    let mut driver = in_folder();
    driver.keys(" ");
    driver.app.session.opened_as = Some(driver.app.preset().clone());

    fs::write(driver.path.join("sub/b.md"), "Theirs").unwrap();
    driver.notice_changes();
    assert!(driver.app.session.is_dirty() && !driver.app.session.has_work());
}

#[test]
fn a_text_that_was_contested_stays_until_its_own_step_is_undone() {
    let mut driver = in_folder();
    driver.keys("G⏎!⎋F⏎!⏎⎋g ");
    fs::write(driver.path.join("sub/b.md"), "Theirs").unwrap();
    fs::write(
        driver.home.path().join("card.json"),
        CARD.replace("Old.", "Theirs."),
    )
    .unwrap();
    driver.notice_changes();
    driver.keys("⏎⏎⏎\x13");

    let expected = [
        ("Two!", "Old.!"),
        ("Two!", "Theirs."),
        ("Theirs", "Theirs."),
    ];
    for (text, description) in expected {
        driver.keys("u\x13");
        assert_eq!(driver.text("sub/b"), text);
        assert_eq!(driver.card(), CARD.replace("Old.", description));
    }
}

#[test]
fn going_back_after_a_restart_moves_a_folder_back_whole() {
    let mut driver = in_folder();
    let before = listing(&driver.path);
    driver.keys("jjrx⏎\x13");

    driver.restart();
    driver.keys(":earlier save⏎⏎\x13");
    assert_eq!(listing(&driver.path), before);
}
